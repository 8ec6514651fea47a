"""What everyone knows about the users' models, in the coordinates of the conflict axis."""

import math
from abc import ABC, abstractmethod

import numpy as np

from misreport.arrays import TIE, Array, squared_norms
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.finite import FinitePrior


class Prior(ABC):
    """`line` is the prior of s alone; `mean` and `variance` are those of the whole vector."""

    line: FinitePrior | ContinuousPrior
    mean: Array
    variance: float

    @abstractmethod
    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """One type a row."""


class Density(Prior):
    """A continuous prior on the line."""

    line: ContinuousPrior

    def __init__(self, line: ContinuousPrior) -> None:
        self.line, self.mean, self.variance = line, np.array([line.mean]), line.variance

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return self.line.quantiles(rng.random(count))[:, None]


class Cloud(Prior):
    """Finitely many vectors. If `sampled`, they stand for the continuous prior behind them."""

    line: FinitePrior

    def __init__(self, points: Array, probs: Array | None = None, sampled: bool = False) -> None:
        self.points, self.sampled = points.astype(float), sampled
        if points.shape[1] > 1:
            self.points[:, 0] = snapped(points[:, 0], TIE * np.abs(points).max())
        self.probs = np.full(len(points), 1 / len(points)) if probs is None else probs / probs.sum()
        self.line = FinitePrior.of(self.points[:, 0], self.probs)
        self.mean = np.append(self.line.mean, self.probs @ self.points[:, 1:])
        self.variance = float(self.probs @ squared_norms(self.points - self.mean))
        self._levels = self.probs.cumsum()

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        coins = rng.random(count) * self._levels[-1]
        return self.points[np.searchsorted(self._levels, coins, side="right")]

    def centres(self, cells: Array) -> Array:
        """The mean of the points in each cell, for cells numbered from 0 with none empty."""
        sums = np.zeros((cells.max() + 1, self.points.shape[1]))
        np.add.at(sums, cells, self.probs[:, None] * (self.points - self.mean))
        return self.mean + sums / np.bincount(cells, self.probs)[:, None]


class Sphere(Prior):
    """A normal prior with standard deviation `scale`, or a uniform one on a ball of that radius."""

    line: ContinuousPrior

    def __init__(self, mean: Array, scale: float, ball: bool) -> None:
        from scipy import stats

        self.mean, self._scale, self.ball = mean, scale, ball
        shape = (len(mean) + 1) / 2
        if ball:
            marginal = stats.beta(shape, shape, mean[0] - scale, 2 * scale)
            logs = math.lgamma(shape + 0.5) - math.lgamma(shape + 1)
            self.half_mean = scale * math.exp(logs) / math.sqrt(math.pi)
        else:
            marginal = stats.norm(mean[0], scale)
            self.half_mean = scale * math.sqrt(2 / math.pi)
        self.line = ContinuousPrior.of([marginal])
        self.variance = self.line.variance + (len(mean) - 1) * float(marginal.var())

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        size = len(self.mean)
        if not self.ball:
            return self.mean + self._scale * rng.standard_normal((count, size))
        # Dropping two coordinates of a uniform point on a sphere leaves one in the ball.
        lifted = rng.standard_normal((count, size + 2))
        return self.mean + self._scale * lifted[:, :size] / np.sqrt(squared_norms(lifted))[:, None]


def snapped(values: Array, within: float) -> Array:
    """Values that differ only by the rounding of a rotation, made equal again."""
    levels, place = np.unique(values, return_inverse=True)
    first = np.diff(levels, prepend=-np.inf) > within
    return levels[first][first.cumsum() - 1][place]
