"""The Mesa agents. Users and labelers are windows on their model's columns."""

from collections.abc import Mapping
from typing import Any

import mesa
import numpy as np

from misreport.agents.policies import LearnerPolicy, Policy
from misreport.agents.roster import checked_rows, ready
from misreport.arrays import Array
from misreport.errors import InputError
from misreport.guards import guarded
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.rules import Rule
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Lottery


class Column:
    """An attribute that is the agent's row of one of the model's columns; None before round 1."""

    def __init__(self, settable: bool = False) -> None:
        self._settable = settable

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, agent: Any, owner: type) -> Any:
        return self if agent is None else agent.model.read(self._name, agent.index)

    def __set__(self, agent: Any, value: Any) -> None:
        if not self._settable:
            raise AttributeError(f"{self._name} is a result of play, so it cannot be set")
        agent.model.write(self._name, agent.index, value)


class Player(mesa.Agent):
    def remove(self) -> None:
        raise InputError("a model's players are fixed. Change this one's policy instead.")


class Reporter(Player):
    """One who supplies data. `policy` may be set at any time, to a name or an instance."""

    truth, report, utility, regret = Column(), Column(), Column(), Column()

    def __init__(self, model: Any, index: int) -> None:
        super().__init__(model)
        self.index = index

    @property
    def group(self) -> str:
        return self.model.groups.names[self.model.groups.of[self.index]]

    @property
    def policy(self) -> Policy:
        return self.model.roster.policies[self.model.roster.places[self.index]]

    @policy.setter
    def policy(self, policy: str | Policy) -> None:
        self.model.roster.assign(self.index, self.model.roster.enlist(policy))


class User(Reporter):
    """Holds a private dataset, and wants the model that it would train plus a bias."""

    deployed, learner, bias = Column(), Column(), Column(settable=True)


class Labeler(Reporter):
    """Holds labels or a head count, and wants the concept that fits them best."""

    name, weight, lied, pivotal = Column(), Column(), Column(), Column()


class Learner(Player):
    """Deploys a model for each of its users. `utility` is its mean over them in the last round."""

    def __init__(self, model: Any, group: str, policy: str, options: Mapping[str, Any]) -> None:
        super().__init__(model)
        self.group, self.users = group, 0
        self.utility: float | None = None
        self.adopt(policy, options)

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


class Committee(Player):
    """Runs the mechanism on the reports. `mechanism` may be set to a name or an instance."""

    def __init__(self, model: Any, game: str, mechanism: str) -> None:
        super().__init__(model)
        self._game = game
        self.mechanism = mechanism
        self.lottery: Lottery | None = None
        self.concept: Array | None = None
        self.dictator: int | None = None

    @property
    def mechanism(self) -> Any:
        return self._mechanism

    @mechanism.setter
    def mechanism(self, mechanism: str | Mechanism) -> None:
        made = Mechanism.create(mechanism) if isinstance(mechanism, str) else mechanism
        if self._game not in getattr(made, "games", ()):
            raise InputError(f"'{made}' is no mechanism for the {self._game} game. Choose another.")
        self._mechanism = made

    def draw(self, lottery: Lottery, rng: np.random.Generator) -> Array:
        """Settle on one concept of the mechanism's lottery."""
        row = lottery.draw(rng.random())
        self.lottery, self.concept = lottery, lottery.concepts[row]
        self.dictator = row if lottery.dictated else None
        return lottery.concepts[row]
