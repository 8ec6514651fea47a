"""The Mesa agents of a signaling game."""

from collections.abc import Mapping
from typing import Any

from misreport.agents.players import ColumnValue, Player, Reporter
from misreport.agents.roster import ready
from misreport.base.errors import InputError
from misreport.games.signaling.policies import SignalingLearnerPolicy, SignalingUserPolicy
from misreport.mechanisms.signaling.game import SignalingGame
from misreport.mechanisms.signaling.rules import SignalingRule


class SignalingUser(Reporter):
    """Its `truth`, `report` and `action` are places in the lists of types, messages and actions.

    Example:
        >>> model = misreport.build_model("prosecutor", **{"users.policy": "truthful"})
        >>> model.step()
        >>> model.users[0].report == model.users[0].truth
        True
    """

    family = SignalingUserPolicy
    action = ColumnValue()


class SignalingLearner(Player):
    """Answers every user. `policy` may be set at any time, to a name or an instance."""

    def __init__(self, model: Any, group: str, policy: str, options: Mapping[str, Any]) -> None:
        super().__init__(model)
        self.group = group
        self.adopt(policy, options)

    def remove(self) -> None:
        raise InputError("the game needs its learner. Change its policy instead.")

    def adopt(self, policy: Any, options: Mapping[str, Any] | None = None) -> None:
        rng = self.model.streams.policies
        self._policy = ready(
            SignalingLearnerPolicy, policy, options, len(self.model.groups.of), rng
        )

    @property
    def policy(self) -> SignalingLearnerPolicy:
        return self._policy

    @policy.setter
    def policy(self, policy: str | SignalingLearnerPolicy) -> None:
        self.adopt(policy)

    def announce(self, game: SignalingGame) -> SignalingRule:
        """How it will answer this round."""
        if not isinstance(rule := self._policy.rule(game), SignalingRule):
            raise InputError(
                f"the policy '{self._policy}' must return a SignalingRule; got {rule!r}."
            )
        return rule
