"""The user-optimal equilibrium of a finite prior, exactly, in O(m²) time.

Corollary 5.3.1 of the paper, whose dynamic program takes O(m³).
"""

from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from functools import cached_property

import numpy as np

from misreport.base import limits
from misreport.base.arrays import TIE, Array, freeze, read_only, without_rounding
from misreport.mechanisms.cheap_talk.partition import Partition
from misreport.mechanisms.cheap_talk.ties import as_written, origin_of, slack, tied_for_least


@dataclass(frozen=True, eq=False)
class FinitePrior:
    """Distinct points in increasing order, with positive probabilities."""

    points: Array
    probs: Array

    def __post_init__(self) -> None:
        freeze(self)

    @classmethod
    def of(cls, support: Array, probs: Array | None = None) -> "FinitePrior":
        probs = np.ones(len(support)) if probs is None else np.asarray(probs, float)
        points, place = np.unique(np.asarray(support, float)[probs > 0], return_inverse=True)
        return cls(points, np.bincount(place, probs[probs > 0]) / probs.sum())

    @property
    def ends(self) -> tuple[float, float]:
        return float(self.points[0]), float(self.points[-1])

    @cached_property
    def written(self) -> tuple[Fraction, ...]:
        return tuple(Fraction(as_written(point)) for point in self.points.tolist())

    @cached_property
    def gaps(self) -> Array:
        """From each point to the next. The solvers start from these, which no offset rounds."""
        points = [as_written(point) for point in self.points.tolist()]
        return read_only(np.fromiter(map(Context(20).subtract, points[1:], points), float))

    @property
    def middle(self) -> int:
        """The index of the middle point, which no outlier drags away as it does the mean."""
        return len(self.points) // 2

    @cached_property
    def centred(self) -> Array:
        """The points, less the middle one."""
        below, above = self.gaps[: self.middle][::-1].cumsum(), self.gaps[self.middle :].cumsum()
        return read_only(np.concatenate([-below[::-1], [0.0], above]))

    @cached_property
    def mean(self) -> float:
        mean = self.points[self.middle] + self.probs @ self.centred
        return float(without_rounding(mean, self.probs @ np.abs(self.centred)))

    @cached_property
    def variance(self) -> float:
        return float(self.probs @ (self.centred - self.probs @ self.centred) ** 2)


def best_partition(prior: FinitePrior, bias: float) -> Partition:
    """The equilibrium of least loss, which need not be the finest. Indifference is no deviation."""
    limits.SUPPORT.check(len(prior.points), "Round the support, or use fewer draws.")
    points, probs = prior.points, prior.probs
    starts = _block_starts(prior, bias) if bias else np.arange(len(points))
    sizes = np.diff(starts, append=len(points))
    lowest, highest = points[starts], points[starts + sizes - 1]
    heights = np.zeros(len(points))  # above the lowest point of the block
    for start, size in zip(starts[sizes > 1], sizes[sizes > 1], strict=True):
        heights[start + 1 : start + size] = prior.gaps[start : start + size - 1].cumsum()
    above = np.add.reduceat(probs * heights, starts) / np.add.reduceat(probs, starts)
    means = (lowest + above).clip(lowest, highest)
    # Other types split where they are indifferent; rounding must not move a support point.
    inner = ((means[1:] + means[:-1]) / 2 - bias).clip(
        highest[:-1], np.nextafter(lowest[1:], -np.inf)
    )
    residual = float(probs @ (heights - above.repeat(sizes)) ** 2)
    return Partition(np.concatenate([points[:1], inner, points[-1:]]), means, residual)


def _block_starts(prior: FinitePrior, bias: float) -> Array:
    """Where each block begins.

    Let block [i, j) have its mean `below` its last point, and [j, k) its mean `above` its first.
    One may precede the other when |above − below − 2b| is at most the gap between them. `below`
    falls as i rises, so the allowed i form a range. Every length is measured from that gap, and
    every sum is of positive terms, so a distant point costs the others no precision.
    """
    probs, gaps, count = prior.probs, prior.gaps, len(prior.points)
    reaches = gaps + slack(gaps + abs(bias), np.abs(prior.points[1:]) + abs(bias))
    # losses[row[k] + j]: the least loss of a prefix that ends in block [j, k).
    losses = np.full(count * (count + 1) // 2, np.inf)
    row = np.arange(count + 1) * np.arange(-1, count) // 2

    def onwards(start: int) -> tuple[Array, Array]:
        """The blocks [start, k): each one's `above`, and its own loss by Welford's update."""
        added, masses, above = _growing(gaps[start:], probs[start:])
        added[1:] = (added[1:] - above[:-1]) ** 2 * (masses[:-1] / masses[1:])
        return above, (probs[start:] * added).cumsum()

    def before(start: int) -> tuple[Array, Array, Array]:
        """The reachable blocks [i, start): each i, minus its `below`, and its total."""
        totals = losses[row[start] : row[start] + start]
        (firsts,) = (totals < np.inf).nonzero()
        below = _growing(gaps[start - 2 :: -1], probs[start - 1 :: -1])[2][::-1]
        return firsts, np.maximum.accumulate(-below[firsts]), totals[firsts]

    def allowed(start: int, earlier: Array, above: Array) -> tuple[Array, Array]:
        low = (2 * bias - reaches[start - 1]) - (1 + TIE) * above
        high = (2 * bias + reaches[start - 1]) - (1 - TIE) * above
        return earlier.searchsorted(low), earlier.searchsorted(high, "right")

    losses[row[1:]] = onwards(0)[1]
    for start in range(1, count):
        firsts, earlier, totals = before(start)
        above, own = onwards(start)
        low, high = allowed(start, earlier, above)
        (able,) = (low < high).nonzero()
        best = _range_minima(totals, low[able], high[able])
        losses[row[start + 1 + able] + start] = own[able] + best

    offset = abs(float(origin_of(prior.points)))
    stop, starts = count, [int(tied_for_least(losses[-count:], offset).argmax())]
    while start := starts[-1]:
        firsts, earlier, totals = before(start)
        low, high = allowed(start, earlier, onwards(start)[0][stop - start - 1])
        starts.append(int(firsts[low + tied_for_least(totals[low:high], offset).argmax()]))
        stop = start
    return np.array(starts[::-1])


def _growing(gaps: Array, probs: Array) -> tuple[Array, Array, Array]:
    """Each point's distance from the first, and the mass and mean distance of those up to it."""
    distances, masses = np.zeros(len(probs)), probs.cumsum()
    gaps[: len(probs) - 1].cumsum(out=distances[1:])
    return distances, masses, (probs * distances).cumsum() / masses


def _range_minima(values: Array, low: Array, high: Array) -> Array:
    """The minimum of each non-empty values[low:high], from windows of doubling width."""
    minima, lengths, width = np.empty(len(low)), high - low, 1
    waiting = np.arange(len(low))
    while len(waiting):
        fits = lengths[waiting] < 2 * width
        done, waiting = waiting[fits], waiting[~fits]
        minima[done] = np.minimum(values[low[done]], values[high[done] - width])
        values, width = np.minimum(values[:-width], values[width:]), 2 * width
    return minima
