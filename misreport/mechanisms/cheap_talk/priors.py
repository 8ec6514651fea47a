"""What everyone knows about the users' models, in the coordinates of the conflict axis."""

import math
from abc import ABC, abstractmethod

import numpy as np

from misreport.base.arrays import Array, freeze, squared_norms
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.finite import FinitePrior

TURNING = 16 * np.finfo(float).eps  # the rounding of a rotation, as a share of the vector


class Prior(ABC):
    """`line` is the prior of s alone; `mean` and `variance` are those of the whole vector,
    and `across` is the variance of z."""

    line: FinitePrior | ContinuousPrior
    mean: Array
    variance: float
    across: float = 0.0

    @abstractmethod
    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """One type a row."""


class Density(Prior):
    """A continuous prior on the line."""

    line: ContinuousPrior

    def __init__(self, line: ContinuousPrior) -> None:
        self.line, self.mean, self.variance = line, np.array([line.mean]), line.variance
        freeze(self)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return self.line.quantiles(rng.random(count))[:, None]


class Cloud(Prior):
    """Finitely many vectors. If `sampled`, they stand for the continuous prior behind them."""

    line: FinitePrior

    def __init__(self, points: Array, probs: Array | None = None, sampled: bool = False) -> None:
        self.points, self.sampled = points.astype(float), sampled
        if points.shape[1] > 1:
            self.points[:, 0] = snapped(self.points[:, 0], rounding_of(self.points))
        self.probs = np.full(len(points), 1 / len(points)) if probs is None else probs / probs.sum()
        self.line = FinitePrior.of(self.points[:, 0], self.probs)
        agreed = cell_means(self.points[:, 1:], self.probs, np.zeros(len(points), dtype=int))[0]
        self.mean = np.append(self.line.mean, agreed)
        self.across = float(self.probs @ squared_norms(self.points[:, 1:] - agreed))
        self.variance = self.line.variance + self.across
        self._levels = self.probs.cumsum()
        freeze(self)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return self.points.take(self.pick(rng, count), axis=0)

    def pick(self, rng: np.random.Generator, count: int) -> Array:
        """A draw, as places among the points."""
        return np.searchsorted(self._levels, rng.random(count) * self._levels[-1], side="right")

    def centres(self, cells: Array) -> Array:
        return cell_means(self.points, self.probs, cells)


class Sphere(Prior):
    """A normal prior with standard deviation `scale`, or a uniform one on a ball of that radius."""

    line: ContinuousPrior

    def __init__(self, mean: Array, scale: float, ball: bool) -> None:
        from scipy import stats

        self.mean, self._scale, self.ball = np.array(mean), scale, ball
        shape = (len(mean) + 1) / 2
        if ball:
            marginal = stats.beta(shape, shape, mean[0] - scale, 2 * scale)
            logs = math.lgamma(shape + 0.5) - math.lgamma(shape + 1)
            self.half_mean = scale * math.exp(logs) / math.sqrt(math.pi)
        else:
            marginal = stats.norm(mean[0], scale)
            self.half_mean = scale * math.sqrt(2 / math.pi)
        self.line = ContinuousPrior.of([marginal])
        self.across = (len(mean) - 1) * float(marginal.var())
        self.variance = self.line.variance + self.across
        freeze(self)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        size = len(self.mean)
        if not self.ball:
            return self.mean + self._scale * rng.standard_normal((count, size))
        # Dropping two coordinates of a uniform point on a sphere leaves one in the ball.
        lifted = rng.standard_normal((count, size + 2))
        return self.mean + self._scale * lifted[:, :size] / np.sqrt(squared_norms(lifted))[:, None]


def cell_means(points: Array, probs: Array, cells: Array) -> Array:
    """The mean of the points in each cell, for cells numbered from 0 with none empty."""
    anchors = points[np.unique(cells, return_index=True)[1]]  # so that equal points are their mean
    sums = np.zeros(anchors.shape)
    np.add.at(sums, cells, probs[:, None] * (points - anchors[cells]))
    return anchors + sums / np.bincount(cells, probs)[:, None]


def rounding_of(points: Array) -> Array:
    """How far turning each vector may have moved a coordinate."""
    return TURNING * np.sqrt(squared_norms(points))


def snapped(values: Array, within: Array) -> Array:
    """Values that differ only by the rounding of each, made equal again."""
    order = np.lexsort((within, values))
    levels, reach = values[order], within[order]
    first = np.append(True, np.diff(levels) > np.maximum(reach[1:], reach[:-1]))
    return levels[first][first.cumsum() - 1][order.argsort()]
