"""The three kinds of policy, and all that each is shown.

A policy gets nothing but its view, so what is not in the view is private.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from misreport.arrays import Array
from misreport.guards import protect
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.rules import Rule
from misreport.mechanisms.classification.concepts import ConceptClass, Costs
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Poll
from misreport.naming import Named


class Policy(Named, ABC):
    """A way to play. State lives in arrays that `reset` makes, with one row for each agent."""

    def reset(self, count: int, rng: np.random.Generator) -> None:
        """Forget everything, and make room for `count` agents."""

    @property
    def learns(self) -> bool:
        """Whether it has a `learn` of its own, from wherever, and so is told how rounds went."""
        unused = UserPolicy.learn, LearnerPolicy.learn, LabelerPolicy.learn
        return getattr(getattr(self, "learn"), "__func__", None) not in unused  # noqa: B009


@dataclass(frozen=True, eq=False)
class UserView:
    """What a cohort of users knows. Row i belongs to user `agents[i]`; column 0 is the conflict
    axis. `rule` is how their learner responds this round."""

    agents: Array
    truth: Array
    bias: Array
    rule: Rule
    game: Game
    rng: np.random.Generator

    def __post_init__(self) -> None:
        protect(self, "agents", "truth", "bias")

    @property
    def wanted(self) -> Array:
        return self.truth + self.bias


class UserPolicy(Policy):
    noun = "user policy"

    @abstractmethod
    def report(self, view: UserView) -> Array:
        """One report for each row of `view.truth`."""

    def learn(self, view: UserView, reports: Array, utilities: Array) -> None:
        """Hear how the round of this view went, possibly some rounds later."""


class LearnerPolicy(Policy):
    """Each learner has its own copy of its policy."""

    noun = "learner policy"

    @abstractmethod
    def rule(self, game: Game) -> Rule:
        """How the learner will respond this round. It has seen no type and no report yet."""

    def learn(self, game: Game, heard: Array, truth: Array) -> None:
        """See the types behind the reports, after having acted on them."""


@dataclass(frozen=True, eq=False)
class LabelerView:
    """What a cohort of labelers knows. Row i belongs to labeler `agents[i]`.

    `honest` is what each would report if truthful, and `wishes` its true loss from any concept.
    `table` holds everyone's public reports, and is None for a policy that reports blind.
    """

    agents: Array
    honest: Array
    wishes: Costs
    concepts: ConceptClass
    mechanism: Mechanism
    lying_cost: float
    table: Poll | None
    rng: np.random.Generator

    def __post_init__(self) -> None:
        protect(self, "agents", "honest")


class LabelerPolicy(Policy):
    noun = "labeler policy"
    # It sees the table once, after those who report blind.
    watches: ClassVar[bool] = False
    # It sees the table, moves in turn, and may move again.
    sequential: ClassVar[bool] = False

    @abstractmethod
    def report(self, view: LabelerView) -> Array:
        """One report for each row of `view.honest`."""

    def learn(self, view: LabelerView, utilities: Array) -> None:
        """Hear how a round went. Its final reports are in `view.table`."""
