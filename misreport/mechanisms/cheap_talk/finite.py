"""The user-optimal equilibrium of a finite prior, exactly, in O(m²) time.

Corollary 5.3.1 of the paper, whose dynamic program takes O(m³).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from misreport import limits
from misreport.arrays import TIE, Array
from misreport.mechanisms.cheap_talk.partition import Partition


@dataclass(frozen=True, eq=False)
class FinitePrior:
    """Distinct points in increasing order, with positive probabilities."""

    points: Array
    probs: Array

    @classmethod
    def of(cls, support: Array, probs: Array | None = None) -> "FinitePrior":
        probs = np.ones(len(support)) if probs is None else np.asarray(probs, float)
        points, place = np.unique(np.asarray(support, float)[probs > 0], return_inverse=True)
        return cls(points, np.bincount(place, probs[probs > 0]) / probs.sum())

    @property
    def ends(self) -> tuple[float, float]:
        return float(self.points[0]), float(self.points[-1])

    @cached_property
    def mean(self) -> float:
        return float(self.points[0] + self.probs @ (self.points - self.points[0]))

    @cached_property
    def variance(self) -> float:
        return float(self.probs @ (self.points - self.mean) ** 2)


def best_partition(prior: FinitePrior, bias: float) -> Partition:
    """The equilibrium of least loss, which need not be the finest. Indifference is no deviation."""
    limits.SUPPORT.check(len(prior.points), "Round the support, or use fewer draws.")
    points, probs = prior.points, prior.probs
    starts = _block_starts(points - prior.mean, probs, bias) if bias else np.arange(len(points))
    sizes = np.diff(starts, append=len(points))
    lowest, highest = points[starts], points[starts + sizes - 1]
    above = np.add.reduceat(probs * (points - lowest.repeat(sizes)), starts)
    means = (lowest + above / np.add.reduceat(probs, starts)).clip(lowest, highest)
    # Other types split where they are indifferent; rounding must not move a support point.
    inner = ((means[1:] + means[:-1]) / 2 - bias).clip(
        highest[:-1], np.nextafter(lowest[1:], -np.inf)
    )
    residual = float(probs @ (points - means.repeat(sizes)) ** 2)
    return Partition(np.concatenate([points[:1], inner, points[-1:]]), means, residual)


def _block_starts(points: Array, probs: Array, bias: float) -> Array:
    """Where each block begins, for centred points.

    The least variance left is the most explained, the sum of mass × mean² over blocks. Block
    [i, j) may precede [j, k) when the midpoint of their means lies between w[j−1] + b and
    w[j] + b. Means rise with i, so the allowed i form a range.
    """
    count = len(points)
    slack = TIE * (points[-1] - points[0] + abs(bias))
    moments = probs * points
    # explained[j][k − j − 1]: the best total of a prefix that ends in block [j, k).
    explained = np.full(count * (count + 1) // 2, -np.inf)
    row = np.arange(count) * count - np.arange(count) * (np.arange(count) + 1) // 2 - 1

    def onwards(start: int) -> tuple[Array, Array]:
        moment = moments[start:].cumsum()
        means = moment / probs[start:].cumsum()
        return means, moment * means

    def before(start: int) -> tuple[Array, Array, Array]:
        """The reachable blocks [i, start): each i, its mean and its total."""
        totals = explained[row[:start] + start]
        firsts = np.flatnonzero(totals > -np.inf)
        means = moments[start - 1 :: -1].cumsum() / probs[start - 1 :: -1].cumsum()
        return firsts, np.maximum.accumulate(means[::-1][firsts]), totals[firsts]

    def allowed(start: int, earlier: Array, later: Array) -> tuple[Array, Array]:
        low = 2 * (points[start - 1] + bias) - later - slack
        high = 2 * (points[start] + bias) - later + slack
        return np.searchsorted(earlier, low), np.searchsorted(earlier, high, side="right")

    explained[:count] = onwards(0)[1]
    for start in range(1, count):
        firsts, earlier, totals = before(start)
        later, own = onwards(start)
        low, high = allowed(start, earlier, later)
        able = np.flatnonzero(low < high)
        best = _range_maxima(totals, low[able], high[able])
        explained[row[start] + start + 1 + able] = own[able] + best

    stop, starts = count, [int(explained[row + count].argmax())]
    while start := starts[-1]:
        firsts, earlier, totals = before(start)
        low, high = allowed(start, earlier, onwards(start)[0][stop - start - 1])
        starts.append(int(firsts[low + totals[low:high].argmax()]))
        stop = start
    return np.array(starts[::-1])


def _range_maxima(values: Array, low: Array, high: Array) -> Array:
    """The maximum of each non-empty values[low:high], from windows of doubling width."""
    maxima, lengths, width = np.empty(len(low)), high - low, 1
    waiting = np.arange(len(low))
    while len(waiting):
        fits = lengths[waiting] < 2 * width
        done, waiting = waiting[fits], waiting[~fits]
        maxima[done] = np.maximum(values[low[done]], values[high[done] - width])
        values, width = np.maximum(values[:-width], values[width:]), 2 * width
    return maxima
