"""The array type used throughout, and the one rule for ties."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Losses this close are equal: 0.1 + 0.2 must tie with 0.3.
TIE = 1e-12


def read_only(values: Array) -> Array:
    """The same array, which a policy can no longer change by accident."""
    values.setflags(write=False)
    return values


def freeze(holder: object) -> None:
    """Makes read-only every array that an object holds as an attribute."""
    for value in vars(holder).values():
        if isinstance(value, np.ndarray):
            read_only(value)


@lru_cache(maxsize=8)
def _in_order(count: int) -> bytes:
    return np.arange(count).tobytes()


def rows_of(values: Array, rows: Array) -> Array:
    """`values[rows]`, without a copy where those are all the rows."""
    everyone = len(rows) == len(values) and np.asarray(rows).tobytes() == _in_order(len(rows))
    return values if everyone else values[rows]


def without_rounding(values: Any, size: Any) -> Array:
    """With 0 for what is only the rounding left by adding or subtracting numbers of this size."""
    return np.where(np.abs(values) < TIE * np.abs(size), 0.0, values)


def expected(chances: Array, values: Array) -> float:
    """The mean by these chances, which is exactly 0 where gains and losses cancel."""
    return float(without_rounding(chances @ values, chances @ np.abs(values)))


def first_least(values: Array) -> Array:
    """The lowest index, along the last axis, whose value ties with the minimum."""
    least = np.minimum.reduce(values, axis=-1, keepdims=True)
    return (values <= least + TIE * np.maximum(1.0, np.abs(least))).argmax(axis=-1)


def squared_norms(rows: Array) -> Array:
    """The squared length of each vector along the last axis."""
    if rows.shape[-1] == 1:
        return np.square(rows[..., 0])
    return np.einsum("...i,...i->...", rows, rows)


def nearest(centres: Array, points: Array) -> Array:
    """For each point, the index of the closest centre."""
    origin = centres.mean(axis=0)
    spokes, moved = centres - origin, points - origin
    squares = squared_norms(spokes)
    scores = (-2 * spokes) @ moved.T
    scores += squares[:, None]
    # The expanded square is quick, but cancels where some centre or point is far from the rest.
    rivals = scores <= scores.min(axis=0) + TIE * (squares.max() + squared_norms(moved))
    closest = rivals.argmax(axis=0)
    if np.count_nonzero(rivals) > len(points):
        close = np.flatnonzero(rivals.sum(axis=0) > 1)
        closest[close] = _nearest_by_differences(centres, points[close])
    return closest


def _nearest_by_differences(centres: Array, points: Array) -> Array:
    closest = np.zeros(len(points), dtype=np.intp)
    for index, centre in enumerate(centres[1:], 1):
        best = centres[closest]
        gains = np.einsum("ij,ij->i", centre - best, (points - centre) + (points - best))
        closest[gains > 0] = index
    return closest


def cell_index(edges: Array, values: Array) -> Array:
    """How many of the increasing `edges` lie below each value."""
    return _cells(edges, values).astype(np.intp, copy=False)


def by_cell(table: Array, edges: Array, values: Array) -> Array:
    """For each value, the entry of `table` for its cell between the increasing `edges`."""
    return table.take(_cells(edges, values), mode="clip")  # none is out of range; this is quicker


def _cells(edges: Array, values: Array) -> Array:
    if not 0 < len(edges) <= 12 or len(values) < 1000:
        return np.searchsorted(edges, values)
    # A few comparisons beat a binary search, whose branches the processor cannot predict.
    cells = (values > edges[0]).view(np.int8)
    for edge in edges[1:].tolist():
        cells += (values > edge).view(np.int8)
    return cells


def drawn_from(chances: Array, coins: Array) -> Array:
    """A place in each row of chances, given a uniform draw for each."""
    levels = chances.cumsum(axis=1)
    return (levels <= coins[:, None] * levels[:, -1:]).sum(axis=1)


def chunks(count: int, cells_per_row: int, cells: int = 4_000_000) -> list[slice]:
    """Slices of `count` rows, each small enough that a temporary of it stays modest."""
    size = max(1, cells // max(1, cells_per_row))
    return [slice(start, start + size) for start in range(0, count, size)]


def spread(count: int, most: int) -> Array:
    """At most `most` evenly spaced indices below `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def mean_of(values: Array) -> float:
    """The mean of the values that are not NaN."""
    given = values[~np.isnan(values)]
    if len(given) and given.min() == given.max():
        return float(given[0])  # a constant's mean, free of rounding
    return float(without_rounding(given.mean(), abs(given).mean())) if len(given) else np.nan
