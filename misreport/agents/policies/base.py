"""The kinds of policy, and all that each is shown.

A policy gets nothing but its view, so what is not in the view is private.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from misreport.agents.turnover import follow_turnover
from misreport.arrays import Array
from misreport.guards import Guarded, guarded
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

    def resize(self, kept: Array, added: int, rng: np.random.Generator) -> None:
        """Drop the state of the agents that `kept` marks false, and make room for `added` more.

        By default this follows whatever `reset` makes with one entry for each agent.
        """
        follow_turnover(self, kept, added, rng)

    @property
    def learns(self) -> bool:
        """Whether it has a `learn` of its own, from wherever, and so is told how rounds went."""
        unused = ReporterPolicy.learn, LearnerPolicy.learn, LabelerPolicy.learn
        return getattr(getattr(self, "learn"), "__func__", None) not in unused  # noqa: B009


@dataclass(frozen=True, eq=False)
class View(Guarded):
    """What a cohort knows. In each array of a view, row i belongs to agent `agents[i]`.

    Args:
        agents: The agents' rows in the model's columns.

    Example:
        >>> import numpy as np
        >>> misreport.View(np.array([3, 5, 8])).part(slice(2)).agents.tolist()
        [3, 5]
    """

    agents: Array

    def __post_init__(self) -> None:
        fields = self.__dict__
        for name, value in fields.items():
            if isinstance(value, np.ndarray):
                fields[name] = guarded(value)

    def _arrays(self) -> list[str]:
        return [name for name, value in vars(self).items() if isinstance(value, np.ndarray)]

    def part(self, rows: Array | slice) -> Self:
        """The view of just these rows' agents."""
        return replace(self, **{name: getattr(self, name)[rows] for name in self._arrays()})

    def among(self, kept: Array) -> Self:
        """The view once only the model's agents that `kept` marks are left, numbered afresh."""
        staying = self.part(kept[self.agents])
        return replace(staying, agents=(kept.cumsum() - 1)[staying.agents])


class ReporterPolicy(Policy):
    """The base of a game's own policies. A subclass that sets `noun` starts their family.

    Example:
        >>> class RaterPolicy(misreport.ReporterPolicy):
        ...     noun = "rater policy"
        >>> RaterPolicy.known()
        {}
    """

    @abstractmethod
    def report(self, view: Any) -> Array:
        """One report for each agent in the view."""

    def learn(self, view: Any, reports: Array, utilities: Array) -> None:
        """Hear how the round of this view went, possibly some rounds later."""


@dataclass(frozen=True, eq=False)
class UserView(View):
    """What a cohort of users knows. Column 0 is the conflict axis, and `rule` is how their learner
    responds this round.

    Example:
        >>> class Peek(misreport.UserPolicy):
        ...     name = "peek"
        ...
        ...     def report(self, view):
        ...         print(view.wanted.shape, view.game.bias)
        ...         return view.truth
        >>> keys = {"users": [{"policy": "peek", "count": 3}], "bias": 0.1}
        >>> misreport.build_model("crawford-sobel", **keys).step()
        (3, 1) 0.1
    """

    truth: Array
    bias: Array
    rule: Rule
    game: Game
    rng: np.random.Generator

    @property
    def wanted(self) -> Array:
        return self.truth + self.bias


class UserPolicy(ReporterPolicy):
    """How users of cheap talk report. A subclass writes `report`, and may write `learn`.

    Example:
        >>> class Modest(misreport.UserPolicy):
        ...     name = "modest"
        ...
        ...     def report(self, view):
        ...         return view.truth + view.bias / 2
        >>> misreport.testing.check(Modest)
    """

    noun = "user policy"

    @abstractmethod
    def report(self, view: UserView) -> Array:
        """One report for each row of `view.truth`."""


class LearnerPolicy(Policy):
    """How a learner of cheap talk responds. A subclass writes `rule`, and may write `learn`.

    Each learner has its own copy of its policy.

    Example:
        >>> class ByTheBook(misreport.LearnerPolicy):
        ...     name = "by-the-book"
        ...
        ...     def rule(self, game):
        ...         return game.equilibrium.play
        >>> misreport.testing.check(ByTheBook)
    """

    noun = "learner policy"

    @abstractmethod
    def rule(self, game: Game) -> Rule:
        """How the learner will respond this round. It has seen no type and no report yet."""

    def learn(self, game: Game, heard: Array, truth: Array) -> None:
        """See the types behind the reports, after having acted on them."""


@dataclass(frozen=True, eq=False)
class LabelerView(View):
    """What a cohort of labelers knows.

    `honest` is what each would report if truthful, and `wishes` its true loss from any concept.
    `table` holds everyone's public reports, and is None for a policy that reports blind.

    Example:
        >>> class Peek(misreport.LabelerPolicy):
        ...     name = "peek"
        ...
        ...     def report(self, view):
        ...         print(view.honest.tolist(), view.table)
        ...         return view.honest
        >>> vote = {"game": "vote", "profile": {"counts": [[3, 1], [0, 2]]}}
        >>> misreport.build_model(vote, labelers=[{"policy": "peek"}]).step()
        [[0.75], [0.0]] None
    """

    honest: Array
    wishes: Costs
    concepts: ConceptClass
    mechanism: Mechanism
    lying_cost: float
    table: Poll | None
    rng: np.random.Generator

    def part(self, rows: Array | slice) -> Self:
        return replace(super().part(rows), wishes=self.wishes[rows])

    def among(self, kept: Array) -> Self:
        table = self.table and self.table.among(kept)
        return replace(super().among(kept), table=table, concepts=self.concepts.among(kept))


class LabelerPolicy(Policy):
    """How labelers or representatives report. A subclass writes `report`, and may write `learn`.

    Example:
        >>> class Contrary(misreport.LabelerPolicy):
        ...     name = "contrary"
        ...
        ...     def report(self, view):
        ...         return 1 - view.honest
        >>> misreport.testing.check(Contrary)
    """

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
