"""The Mesa agents of cheap talk."""

from collections.abc import Mapping
from typing import Any

from misreport.agents.players import ColumnValue, Player, Reporter
from misreport.agents.roster import checked_rows, ready
from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.guards import guarded
from misreport.games.cheap_talk.policies.base import LearnerPolicy, UserPolicy
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.rules import Rule


class User(Reporter):
    """Holds a private dataset, and wants the model that it would train plus a bias.

    Example:
        >>> class Modest(misreport.User):
        ...     def step(self):
        ...         self.report = self.truth + self.bias / 2
        >>> model = misreport.build_model("crawford-sobel")
        >>> (user,) = model.add_agents(1, policy=Modest)
        >>> model.step()
        >>> user.report > user.truth
        True
    """

    family = UserPolicy
    deployed, learner, bias = ColumnValue(), ColumnValue(), ColumnValue(settable=True)


class Learner(Player):
    """Deploys a model for each of its users. `utility` is its mean over them in the last round.

    `number` is what a user's `learner` holds. No two learners ever share one.
    """

    def __init__(self, model: Any, group: str, policy: LearnerPolicy, number: int) -> None:
        super().__init__(model)
        self.group, self._policy, self.number, self.users = group, policy, number, 0

    def remove(self) -> None:
        """Leave the game. From the next round its users go to the other learners."""
        self.model.dismiss_learner(self)
        super().remove()

    def adopt(self, policy: str | LearnerPolicy, options: Mapping[str, Any] | None = None) -> None:
        self._policy = ready(LearnerPolicy, policy, options, 1, self.model.streams.policies)

    def announce(self, game: Game) -> Rule:
        """How it will respond this round."""
        rule = self._policy.rule(game)
        if not isinstance(rule, Rule):
            raise InputError(f"the policy '{self._policy}' must return a Rule; got {rule!r}.")
        return rule

    def respond(self, rule: Rule, heard: Array) -> Array:
        return checked_rows(self._policy, "models", rule.respond(guarded(heard)), heard)

    @property
    def policy(self) -> LearnerPolicy:
        return self._policy

    @policy.setter
    def policy(self, policy: str | LearnerPolicy) -> None:
        self.adopt(policy)
