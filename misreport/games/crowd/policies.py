"""How a crowd's labelers play. Each reports one label for each item that it really labelled."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from misreport.agents.policies.base import EntryPolicy, EntryView
from misreport.agents.policies.choice import mostly_greedy, updated
from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame
from misreport.base.ranges import Share
from misreport.mechanisms.crowds.aggregator import Aggregator
from misreport.mechanisms.crowds.labels import CrowdLabels
from misreport.mechanisms.crowds.lies import best_lie

if TYPE_CHECKING:
    from misreport.games.crowd.item_table import ItemTable

Segment = Annotated[str | dict[str, Any], Field(min_length=1)]


@dataclass(frozen=True, eq=False)
class CrowdView(EntryView):
    """What a cohort knows. `owners`, `items` and `labels` have an entry for each real label.

    The crowd gives the `commonest` class most, and hardly any but the `usual` ones.
    `is_known` and `table` are None unless the policy `spots_known` or `watches`.
    """

    items: Array
    labels: Array
    is_known: Array | None
    classes: Sequence[str]
    usual: tuple[int, ...]
    commonest: int
    mechanism: Aggregator
    table: CrowdLabels | None
    rng: np.random.Generator
    item_table: "ItemTable | None" = None  # if the scenario has a learner


class CrowdPolicy(EntryPolicy):
    """How a crowd's labelers report. A subclass writes `report`, and may write `effort`.

    Example:
        >>> class Lazy(misreport.CrowdPolicy):
        ...     name = "lazy"
        ...
        ...     def report(self, view):
        ...         return 0 * view.labels + view.commonest
        >>> misreport.testing.check(Lazy)
    """

    noun = "crowd policy"
    # If true, the policy sees which of its items the mechanism knows the answer to.
    spots_known: ClassVar[bool] = False

    @abstractmethod
    def report(self, view: CrowdView) -> Array:
        """A class's place for each entry of `view.labels`."""

    def effort(self, view: CrowdView) -> Array | float:
        """For the report just made: 1 for each label whose item had to be looked at, else 0."""
        return 1.0


def place_of(label: Any, names: Sequence[str], noun: str = "class") -> int:
    from misreport.scenarios.readers.labels import places_of  # `list` must not import pandas

    return places_of(label, names, noun)[0]


def _flipped(view: CrowdView) -> Array:
    return np.take(view.usual, np.searchsorted(view.usual, view.labels, "right"), mode="wrap")


def _guessed(view: CrowdView) -> Array:
    return view.rng.choice(view.usual, len(view.labels))


class Truthful(CrowdPolicy, built_in=True):
    """Replays its real labels."""

    name = "truthful"

    def report(self, view: CrowdView) -> Array:
        return view.labels


class Flip(CrowdPolicy, built_in=True):
    """Gives the next class after the one that it really gave."""

    name = "flip"

    def report(self, view: CrowdView) -> Array:
        return _flipped(view)


class Push(CrowdPolicy, built_in=True):
    """Gives one class to every item: that of `label`, or else the crowd's commonest."""

    name = "push"

    def __init__(self, label: str | int | float | None = None) -> None:
        self.label = label

    def report(self, view: CrowdView) -> Array:
        with blame("the policy 'push': label"):
            place = view.commonest if self.label is None else place_of(self.label, view.classes)
        return np.full(len(view.labels), place)

    def effort(self, view: CrowdView) -> float:
        return 0.0


class Random(CrowdPolicy, built_in=True):
    """Gives any class, with equal chances."""

    name = "random"

    def report(self, view: CrowdView) -> Array:
        return _guessed(view)

    def effort(self, view: CrowdView) -> float:
        return 0.0


class Copy(CrowdPolicy, built_in=True):
    """On each item, all in the group copy one of them, who guesses unless it `works`."""

    name = "copy"

    def __init__(self, works: bool = False) -> None:
        self.works = works

    def report(self, view: CrowdView) -> Array:
        _, firsts, shared = np.unique(view.items, return_index=True, return_inverse=True)
        return (view.labels if self.works else _guessed(view))[firsts][shared]

    def effort(self, view: CrowdView) -> Array:
        firsts = np.unique(view.items, return_index=True)[1]
        return np.bincount(firsts, minlength=len(view.items)) * float(self.works)


class Collude(CrowdPolicy, built_in=True):
    """All in the group give its commonest real label, but flip that on the share `lies` of items.

    Being right on the rest earns it trust, and makes it hard to tell from a group of experts.
    """

    name = "collude"

    def __init__(self, lies: Share = 0.5) -> None:
        self.lies = lies

    def report(self, view: CrowdView) -> Array:
        items, shared = np.unique(view.items, return_inverse=True)
        votes = view.rng.random((len(items), len(view.classes)))  # breaks ties
        np.add.at(votes, (shared, view.labels), 1)
        agreed = replace(view, labels=votes.argmax(axis=1))
        is_lie = view.rng.random(len(items)) < self.lies
        return np.where(is_lie, _flipped(agreed), agreed.labels)[shared]


class Sleeper(CrowdPolicy, built_in=True):
    """Gives its real label on the known items that it `spots`, and flips all the others."""

    name = "sleeper"
    spots_known = True

    def __init__(self, spots: Share = 1.0) -> None:
        self.spots = spots

    def report(self, view: CrowdView) -> Array:
        assert view.is_known is not None
        spotted = view.is_known & (view.rng.random(len(view.labels)) < self.spots)
        return np.where(spotted, view.labels, _flipped(view))


class Steer(CrowdPolicy, built_in=True):
    """Gives `label` to the items of one `segment`, and its real labels to all others.

    The segment is a keyword, or a table from one column to its value.
    """

    name = "steer"

    def __init__(self, segment: Segment, label: str | int | float) -> None:
        self.segment, self.label = segment, label

    def aim(self, table: "ItemTable | None") -> tuple[str, Array]:
        """The segment's name, and its items."""
        with blame("the policy 'steer': segment"):
            if table is None:
                raise InputError("it needs a table of the items. Give one in `learner`.")
            if not isinstance(self.segment, str) and len(self.segment) > 1:
                raise InputError("it names several columns. Give one.")
            return table.segment(self.segment)

    def class_among(self, classes: Sequence[str]) -> int:
        with blame("the policy 'steer': label"):
            return place_of(self.label, classes)

    def report(self, view: CrowdView) -> Array:
        inside = self.aim(view.item_table)[1][view.items]
        return np.where(inside, self.class_among(view.classes), view.labels)


class BestResponse(CrowdPolicy, built_in=True):
    """In turn, each takes the best report that it finds for getting its real labels adopted."""

    name = "best-response"
    watches = True

    def report(self, view: CrowdView) -> Array:
        table, mechanism = view.table, view.mechanism
        assert table is not None
        if mechanism.strategyproof:
            return view.labels
        limits.BEST_RESPONSES.check(len(view.agents) * len(table.labels), "Make the group smaller.")
        real, standing = table.labels, mechanism.aggregate(table)
        for labeler in view.rng.permutation(view.agents[table.workloads[view.agents] > 0]).tolist():
            if (lie := best_lie(table, real, labeler, mechanism, standing)).gain:
                standing = mechanism.aggregate(table := table.relabelled(lie.report, lie.rows))
        return table.labels[np.isin(table.labelers, view.agents)]


class QLearning(CrowdPolicy, built_in=True):
    """Learns from its own utility whether to work, to guess, or to give the commonest class.

    It tries each once, in an order of its own, before it compares them.
    """

    name = "q-learning"

    def __init__(self, rate: Share = 0.2, exploration: Share = 0.05) -> None:
        self.rate, self.exploration = rate, exploration

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.values, self.chosen = np.full((count, 3), np.inf), np.zeros(count, int)

    def report(self, view: CrowdView) -> Array:
        values = self.values[view.agents]
        # Equal values, such as those of the untried, are taken in a random order.
        order = view.rng.random(values.shape).argsort(axis=1)
        picks = mostly_greedy(np.take_along_axis(values, order, axis=1), self.exploration, view.rng)
        self.chosen[view.agents] = order[np.arange(len(order)), picks]
        return np.choose(self._ways(view), [view.labels, _guessed(view), view.commonest])

    def _ways(self, view: CrowdView) -> Array:
        return self.chosen[view.agents][view.owners]

    def effort(self, view: CrowdView) -> Array:
        return 1.0 * (self._ways(view) == 0)

    def choices(self, view: CrowdView) -> Array:
        return self.chosen[view.agents]

    def learn(self, view: CrowdView, reports: Array, utilities: Array) -> None:
        tried = view.agents, reports
        self.values[tried] = updated(self.values[tried], utilities, self.rate)
