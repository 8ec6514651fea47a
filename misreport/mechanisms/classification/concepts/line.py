"""Thresholds, intervals and decision stumps, minimised by prefix sums."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from misreport.base.arrays import Array, first_least
from misreport.mechanisms.classification.concepts.base import ConceptClass
from misreport.mechanisms.classification.concepts.items import Items


class FeatureLevels:
    """One feature's distinct values in order, and each item's rank among them."""

    def __init__(self, name: str, values: Array) -> None:
        self.name = name
        self.levels, self.rank, counts = np.unique(values, return_inverse=True, return_counts=True)
        self._order = np.argsort(self.rank, kind="stable")
        self._ends = np.concatenate([[0], counts.cumsum()])

    def below(self, slopes: Array) -> Array:
        """Column k sums the slopes of the items whose rank is under k."""
        sums = np.zeros((len(slopes), len(self.rank) + 1))
        np.cumsum(slopes[:, self._order], axis=1, out=sums[:, 1:])
        return sums[:, self._ends]

    def edge(self, rank: int, upper: bool = False) -> str:
        """A level as text, rounded outwards and never as far as its neighbour."""
        level, beyond = float(self.levels[rank]), rank + 1 if upper else rank - 1
        gap = abs(self.levels[beyond] - level) if 0 <= beyond < len(self.levels) else np.inf
        contexts = (Context(d, ROUND_CEILING if upper else ROUND_FLOOR) for d in range(10, 18))
        rounded = (float(context.create_decimal(repr(level))) for context in contexts)
        return repr(next(value for value in rounded if abs(value - level) < gap)).removesuffix(".0")


class Stumps(ConceptClass, built_in=True):
    """One feature compared with one value, in either direction.

    Ties go to the earlier feature, then to "at least", then to the lower value.
    """

    name = "stumps"
    exact = True
    _directions: tuple[bool, ...] = (True, False)

    def __init__(self, items: Items, features: list[str] | None = None) -> None:
        super().__init__(items)
        names, values = items.numeric(features)
        self._axes = [
            FeatureLevels(name, column) for name, column in zip(names, values.T, strict=True)
        ]
        self._ranks = np.array([axis.rank for axis in self._axes])
        self._stumps = np.vstack(
            [
                np.column_stack(np.broadcast_arrays(index, up, np.arange(len(axis.levels) + 1)))
                for index, axis in enumerate(self._axes)
                for up in self._directions
            ]
        )

    def _locate(self, slopes: Array) -> Array:
        sums = [axis.below(slopes) for axis in self._axes]
        scores = [low[:, -1:] - low if up else low for low in sums for up in self._directions]
        return first_least(np.hstack(scores))

    def _labels(self, stumps: Array) -> Array:
        axis, up, cut = stumps.T
        return (self._ranks[axis] >= cut[:, None]) == up[:, None]

    def minimise(self, slopes: Array) -> Array:
        return self._labels(self._stumps[self._locate(slopes)]).astype(float)

    def enumerate(self, most: int) -> Array | None:
        return self._labels(self._stumps) if len(self._stumps) <= most else None

    @property
    def vc_dimension(self) -> int:
        return len(self._stumps).bit_length() - 1

    def describe(self, concept: Array) -> str:
        if concept.all() or not concept.any():
            return f"{'always' if concept.all() else 'never'} {self.items.positive}"
        index, up, cut = self._stumps[self._locate(self.slope_for(concept)[None])[0]]
        axis = self._axes[index]
        return f"{self.items.positive} if {axis.name} {'≥' if up else '<'} {axis.edge(cut)}"


class Thresholds(Stumps, built_in=True):
    """Positive from some value of one feature upwards. Ties go to the lowest threshold."""

    name, vc_dimension = "thresholds", 1
    _directions = (True,)

    def __init__(self, items: Items, feature: str | None = None) -> None:
        super().__init__(items, items.numeric([feature] if feature else None, count=1)[0])


class Intervals(ConceptClass, built_in=True):
    """Positive between two values of one feature.

    Ties go to the empty interval, then to the lowest upper end, then to the lowest lower end.
    """

    name, vc_dimension = "intervals", 2
    exact = True

    def __init__(self, items: Items, feature: str | None = None) -> None:
        super().__init__(items)
        (name,), values = items.numeric([feature] if feature else None, count=1)
        self._axis = FeatureLevels(name, values[:, 0])

    def _labels(self, starts: Array, stops: Array) -> Array:
        return (starts[:, None] <= self._axis.rank) & (self._axis.rank < stops[:, None])

    def minimise(self, slopes: Array) -> Array:
        sums = self._axis.below(slopes)
        stops = first_least(sums - np.maximum.accumulate(sums, axis=1))
        earlier = np.arange(sums.shape[1]) <= stops[:, None]
        return self._labels(first_least(np.where(earlier, -sums, np.inf)), stops).astype(float)

    def enumerate(self, most: int) -> Array | None:
        size = len(self._axis.levels) + 1
        if size * (size - 1) // 2 >= most:
            return None
        stops, starts = np.tril_indices(size, k=-1)
        return self._labels(np.append(0, starts), np.append(0, stops))

    def describe(self, concept: Array) -> str:
        axis = self._axis
        inside = axis.rank[concept > 0]
        if not len(inside):
            return f"never {self.items.positive}"
        span = f"{axis.edge(inside.min())} ≤ {axis.name} ≤ {axis.edge(inside.max(), upper=True)}"
        return f"{self.items.positive} if {span}"
