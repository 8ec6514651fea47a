"""Continuous priors and their statistics oracle (Algorithm 1)."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from misreport.base.arrays import Array, freeze, spread, without_rounding
from misreport.base.errors import InputError
from misreport.mechanisms.cheap_talk.finite import FinitePrior

TAIL = 1e-6  # cut from each unbounded end
KNOTS = 8192
GROWTH = 1.01 ** np.arange(3000)
Curve = Callable[[Array], Array]
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(3)  # exact for the variance of a spline


class ContinuousPrior:
    """A density on an interval, held as a cubic spline of its distribution function.

    Integrating the spline gives the mass, mean and variance of any cell at once.
    """

    def __init__(self, knots: Array, cdf: Curve, sf: Curve, pdf: Curve) -> None:
        self._curves = cdf, sf
        below = cdf(knots)
        masses = np.where(below[1:] < 0.5, np.diff(below), -np.diff(sf(knots))).clip(min=0)
        if not masses.sum() > 0:
            raise InputError("the distribution has no mass there. Widen `truncate`.")
        widths = np.diff(knots)
        secants = masses / widths
        # One-sided slopes keep jumps sharp; the cap keeps the spline rising at a pole.
        inside = np.maximum(1e-10 * widths, np.spacing(np.abs(knots[:-1])))
        left = np.fmin(pdf(knots[:-1] + inside), 3 * secants)
        right = np.fmin(pdf(knots[1:] - inside), 3 * secants)
        self._fit(knots, np.array([masses, left, right]) / masses.sum())
        # The last knot is rounded, which far from 0 tilts even a uniform prior.
        tilt = 1e-13 + 4 * np.spacing(np.abs(knots).max()) / np.ptp(knots)
        self.uniform = bool(np.allclose(self._levels, (knots - knots[0]) / np.ptp(knots), 0, tilt))

    def _fit(self, knots: Array, pieces: Array) -> None:
        """`pieces` holds the mass between each two knots, and the density at either end."""
        from scipy.interpolate import PPoly

        (masses, left, right), widths = pieces, np.diff(knots)
        cubic = (left + right - 2 * masses / widths) / widths**2
        square = (3 * masses / widths - 2 * left - right) / widths
        self._knots, self._pieces, self._levels = knots, pieces, np.append(0, masses.cumsum())
        self._cdf = PPoly(np.array([cubic, square, left, self._levels[:-1]]), knots)
        self._integral = self._cdf.antiderivative()
        self.ends = float(knots[0]), float(knots[-1])
        _, means, variances = self.statistics(np.array(self.ends))
        self.variance = float(variances[0])
        self.mean = float(without_rounding(means[0], self.variance**0.5))
        freeze(self)

    @classmethod
    def of(
        cls,
        parts: Sequence[Any],
        weights: Sequence[float] = (1.0,),
        truncate: Sequence[float] | None = None,
    ) -> "ContinuousPrior":
        """A mixture of frozen scipy.stats distributions, truncated after mixing."""
        supports = np.array([part.support() for part in parts], dtype=float)
        tails = np.array([[part.ppf(TAIL), part.isf(TAIL)] for part in parts])
        if truncate is None:
            reach = np.where(np.isfinite(supports), supports, tails)
            low, high = reach[:, 0].min(), reach[:, 1].max()
        else:
            low, high = _overlap(truncate, supports.min(), supports.max())
        if not 1e-9 * max(abs(low), abs(high), 1e-50) < high - low < 1e100:
            raise InputError(
                f"the prior runs from {low:g} to {high:g}, which is no usable range. "
                "Check `params` and `truncate`."
            )
        near = (high - low) * np.geomspace(1e-12, 1e-2, 400)
        quantiles = [part.ppf(np.linspace(0, 1, 1026)[1:-1]) for part in parts]
        quantiles += [_tail_knots(each, (high - low) / KNOTS) for each in quantiles]
        even = np.linspace(low, high, KNOTS + 1)
        knots = np.concatenate([even, low + near, high - near, supports.ravel(), *quantiles])
        knots = np.unique(knots[(low <= knots) & (knots <= high)])
        knots = knots[np.diff(knots, append=np.inf) > 1e-60]  # so that no width's square underflows

        pairs = list(zip(weights, parts, strict=True))
        with np.errstate(all="ignore"):
            return cls(knots, *(partial(_mixed, pairs, curve) for curve in ("cdf", "sf", "pdf")))

    @classmethod
    def smoothed(cls, sample: FinitePrior) -> "ContinuousPrior":
        """The density behind a sample: normal kernels of Silverman's width, at equal variance."""
        from scipy.special import ndtr

        sd, count = sample.variance**0.5, len(sample.points)
        quartiles = np.interp([0.25, 0.75], sample.probs.cumsum(), sample.points)
        width = 0.9 * min(sd, np.ptp(quartiles) / 1.34 or sd) * count**-0.2
        centres = sample.mean + (sample.points - sample.mean) * (1 - (width / sd) ** 2) ** 0.5

        even = np.linspace(centres[0] - 4 * width, centres[-1] + 4 * width, 400)
        knots = np.union1d(even, centres[spread(count, 200)])
        mean_of = partial(_kernel_mean, centres, sample.probs)

        def pdf(x: Array) -> Array:
            return mean_of(lambda z: np.exp(-(z**2) / 2) / (width * np.sqrt(2 * np.pi)), width, x)

        # The first two curves are kept, so they must pickle.
        return cls(knots, partial(mean_of, ndtr, width), partial(mean_of, ndtr, -width), pdf)

    def measured_from(self, origin: float, sign: float) -> "ContinuousPrior":
        """The spline alone of ±(w − origin), for a solver that wants no offset and no sign."""
        seen = copy.copy(self)
        if sign < 0:
            seen._fit(origin - self._knots[::-1], self._pieces[[0, 2, 1], ::-1])
        else:
            seen._fit(self._knots - origin, self._pieces)
        return seen

    def cell_means(self, low: Array, high: Array) -> Array:
        """E[w | low ≤ w ≤ high]; the midpoint where there is no mass."""
        start = self._cdf(low)
        mass = self._cdf(high) - start
        area = self._integral(high) - self._integral(low) - start * (high - low)
        shortfall = np.divide(area, mass, out=np.asarray((high - low) / 2), where=mass > 0)
        return np.clip(high - shortfall, low, high)

    def _panels(self, cutpoints: Array) -> tuple[Array, Array, Array]:
        """The cells cut at the knots: each panel's lower end, its width and its cell."""
        inside = (cutpoints[0] < self._knots) & (self._knots < cutpoints[-1])
        edges = np.union1d(cutpoints, self._knots[inside])
        return edges[:-1], np.diff(edges), np.searchsorted(cutpoints, edges[:-1], "right") - 1

    def _nodes(self, cutpoints: Array) -> tuple[Array, Array, Array]:
        """For three points in each panel: their chances, their heights in their cell, and it."""
        lows, widths, cells = self._panels(cutpoints)
        pieces = (np.searchsorted(self._knots, lows, "right") - 1).clip(0, len(self._knots) - 2)
        steps = widths * (1 + _NODES[:, None]) / 2
        cubic, square, linear, _ = self._cdf.c[:, pieces]
        along = lows - self._knots[pieces] + steps
        densities = ((3 * cubic * along + 2 * square) * along + linear).clip(min=0)
        return densities * widths * _WEIGHTS[:, None] / 2, lows - cutpoints[cells] + steps, cells

    def quadrature(self, breaks: Array) -> tuple[Array, Array]:
        """Points and chances that give the exact mean of what is quadratic between the breaks."""
        cutpoints = np.union1d(self.ends, breaks.clip(*self.ends))
        chances, heights, cells = self._nodes(cutpoints)
        return (cutpoints[cells] + heights).T.ravel(), chances.T.ravel() / chances.sum()

    def statistics(self, cutpoints: Array) -> tuple[Array, Array, Array]:
        """The mass, mean and variance of each cell, summed within it so that nothing cancels."""
        chances, heights, cells = self._nodes(cutpoints)

        def summed(values: Array) -> Array:
            return np.bincount(cells, values.sum(axis=0), len(cutpoints) - 1)

        masses = summed(chances)
        chances /= masses.clip(min=1e-300)[cells]
        above = np.where(masses > 0, summed(chances * heights), np.diff(cutpoints) / 2)
        return masses, cutpoints[:-1] + above, summed(chances * (heights - above[cells]) ** 2)

    def integrated_means(self, cutpoints: Array, origin: float) -> Array:
        """Each cell's mean less `origin`, from the distribution itself and not from the spline."""
        (cdf, sf), (lows, widths, cells) = self._curves, self._panels(cutpoints)
        with np.errstate(all="ignore"):
            below, beyond = cdf(cutpoints), sf(cutpoints)
            lower = below[1:] < 0.5
            nodes, early = lows + widths * (1 + _NODES[:, None]) / 2, lower[cells]
            # The mean height in a cell is the integral of the share of its mass that lies higher.
            higher = np.empty(nodes.shape)
            higher[:, early] = below[1:][cells[early]] - cdf(nodes[:, early])
            higher[:, ~early] = sf(nodes[:, ~early]) - beyond[1:][cells[~early]]
        masses = np.where(lower, np.diff(below), -np.diff(beyond)).clip(min=1e-300)
        return cutpoints[:-1] - origin + np.bincount(cells, _WEIGHTS @ higher * widths / 2) / masses

    def quantiles(self, levels: Array) -> Array:
        if self.uniform:
            return self.ends[0] + levels * (self.ends[1] - self.ends[0])
        return np.interp(levels, self._levels, self._knots)

    def discretised(self, count: int) -> FinitePrior:
        """The means of `count` cells of equal mass."""
        masses, means, _ = self.statistics(self.quantiles(np.linspace(0, 1, count + 1)))
        return FinitePrior.of(means, masses)


def _tail_knots(quantiles: Array, spacing: float) -> Array:
    """Knots that thin out from a part's median until the even ones, `spacing` apart, take over.

    The tails of a narrow part, or the start of a heavy tail, would fall between those.
    """
    median = quantiles[len(quantiles) // 2]
    tails = median + np.outer(quantiles[[20, -21]] - median, GROWTH)
    return tails[:, 1:][np.abs(np.diff(tails)) < spacing]


def _mixed(pairs: Sequence[tuple[float, Any]], curve: str, x: Array) -> Array:
    return np.sum([share * getattr(part, curve)(x) for share, part in pairs], 0)


def _overlap(truncate: Sequence[float], least: float, most: float) -> tuple[float, float]:
    low, high = truncate
    if not low < high:
        raise InputError(f"truncate: {low:g} is not below {high:g}. Give the lower end first.")
    if high <= least or most <= low:
        raise InputError(
            f"truncate: {low:g} to {high:g} lies outside the distribution, which runs from "
            f"{least:g} to {most:g}. Give a range that overlaps it."
        )
    return max(low, least), min(high, most)


def _kernel_mean(centres: Array, probs: Array, kernel: Curve, width: float, x: Array) -> Array:
    return kernel((x[..., None] - centres) / width) @ probs
