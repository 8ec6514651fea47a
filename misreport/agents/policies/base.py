"""The kinds of policy, and all that each is shown.

A policy gets nothing but its view, so what is not in the view is private.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from misreport.agents.turnover import follow_turnover
from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.guards import Guarded, guarded
from misreport.base.naming import Named
from misreport.mechanisms.incentives.stage import Stage


class Policy(Named, ABC):
    """A way to play. State lives in arrays that `reset` makes, with one row for each agent."""

    # The methods that a game calls, with their parameters.
    hooks: ClassVar[Mapping[str, tuple[str, ...]]] = {}

    @classmethod
    def admits(cls, policy: object) -> bool:
        """Whether this is a policy of the family."""
        return isinstance(policy, cls)

    def reset(self, count: int, rng: np.random.Generator) -> None:
        """Forget everything, and make room for `count` agents."""

    def resize(self, kept: Array, added: int, rng: np.random.Generator) -> None:
        """Drop the state of the agents that `kept` marks false, and make room for `added` more.

        By default this follows whatever `reset` makes with one entry for each agent.
        """
        follow_turnover(self, kept, added, rng)

    def learn(self, *lesson: Any, **named: Any) -> None:
        """Hear how a round went, possibly some rounds later. Each family says what it is told."""

    @property
    def learns(self) -> bool:
        """Whether it has a `learn` of its own, and so is told how rounds went."""
        return getattr(self.learn, "__func__", None) is not Policy.learn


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


@dataclass(frozen=True, eq=False)
class EntryView(View):
    """For agents who each give several answers. Every array but `agents` has a row for each answer.

    An answer's owner is a place in `agents`.
    """

    owners: Array

    def part(self, rows: Array | slice) -> Self:
        kept = np.zeros(len(self.agents), bool)
        kept[rows] = True
        own = kept[self.owners]
        entries = {name: getattr(self, name)[own] for name in self._arrays() if name != "agents"}
        entries["owners"] = (kept.cumsum() - 1)[entries["owners"]]
        return replace(self, agents=self.agents[kept], **entries)


class ReporterPolicy(Policy):
    """The base of a game's own policies. A subclass that sets `noun` starts their family.

    A policy writes `report`. It may write `learn(view, reports, utilities)`, to hear what its
    agents sent and got in the round of that view.

    Example:
        >>> class RaterPolicy(misreport.ReporterPolicy):
        ...     noun = "rater policy"
        >>> list(RaterPolicy.known())
        ['best-response', 'hedge', 'q-learning']
    """

    # If true, the family has the common policies too, wherever it has none of the same name.
    takes_common: ClassVar[bool] = True
    # If true, its lies are made for one rule. Under another, the dashboard has it best respond.
    suits_one_rule: ClassVar[bool] = False
    hooks: ClassVar = {"report": ("view",), "learn": ("view", "reports", "utilities")}

    @classmethod
    def known(cls) -> dict[str, Any]:
        own: dict[str, Any] = super().known()
        common = CommonPolicy.known() if cls.takes_common else {}
        return own | {name: member for name, member in common.items() if name not in own}

    @classmethod
    def admits(cls, policy: object) -> bool:
        return super().admits(policy) or (cls.takes_common and isinstance(policy, CommonPolicy))

    @abstractmethod
    def report(self, view: Any) -> Array:
        """One report for each agent in the view."""


class EntryPolicy(ReporterPolicy):
    """For agents who each give several answers. `report` gives one for each entry of the view."""

    takes_common = False
    # If true, the policy sees the others' reports before it makes its own.
    watches: ClassVar[bool] = False

    def choices(self, view: Any) -> Array:
        """A row for each agent on the report just made. `learn` gets it back in place of reports,
        which may be some rounds later."""
        return np.zeros(len(view.agents))


@dataclass(frozen=True, eq=False)
class CommonView(View):
    """What a common policy is shown. `honest` is the possible report nearest to the truth.

    The stage holds the latest reports, and `is_repeated` says that the private data is as it was.
    `kinds` and `hindsight` are a learning policy's own notes on the round.
    """

    honest: Array
    stage: Stage | None
    is_repeated: bool
    rng: np.random.Generator
    kinds: Array | None = None
    hindsight: Array | None = None


class CommonPolicy(ReporterPolicy):
    """A policy for any game that states its `report_space` and its `utilities`."""

    noun, takes_common = "common policy", False
    sequential: ClassVar[bool] = False  # if true, it sees the others' reports of this round
    searches: ClassVar[bool] = False  # if true, it asks what other reports would pay

    def report(self, view: Any) -> Array:
        if not isinstance(view, CommonView):
            raise InputError(
                f"the policy '{self}' needs the game's model to have `report_space` and "
                "`utilities`. Add both, or name another policy."
            )
        return self.choose(view)

    @abstractmethod
    def choose(self, view: CommonView) -> Array: ...

    def review(self, view: CommonView) -> CommonView:
        """The view that `learn` will get, given one whose stage has the round's final reports."""
        return view
