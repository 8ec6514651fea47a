"""Continuous priors and their statistics oracle (Algorithm 1)."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from misreport.arrays import Array
from misreport.errors import InputError
from misreport.mechanisms.cheap_talk.finite import FinitePrior

TAIL = 1e-6  # cut from each unbounded end
KNOTS = 8192
Curve = Callable[[Array], Array]


class ContinuousPrior:
    """A density on an interval, held as a cubic spline of its distribution function.

    Integrating the spline gives the mass, mean and variance of any cell at once.
    """

    def __init__(self, knots: Array, cdf: Curve, sf: Curve, pdf: Curve) -> None:
        from scipy.interpolate import PPoly

        self._knots, self._curves = knots, (cdf, sf, pdf)
        self.ends = float(knots[0]), float(knots[-1])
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
        cubic = (left + right - 2 * secants) / widths**2
        square = (3 * secants - 2 * left - right) / widths
        pieces = np.array([cubic, square, left, np.append(0, masses.cumsum()[:-1])])
        self._cdf = PPoly(pieces / masses.sum(), knots)
        self._integral, self._double_integral = (self._cdf.antiderivative(n) for n in (1, 2))
        self._levels = np.append(0, masses.cumsum()) / masses.sum()
        self.uniform = bool(np.allclose(self._levels, (knots - knots[0]) / np.ptp(knots), 0, 1e-13))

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
            low, high = max(truncate[0], supports.min()), min(truncate[1], supports.max())
        if not 1e-9 * max(abs(low), abs(high), 1e-50) < high - low < 1e100:
            raise InputError(
                f"the prior runs from {low:g} to {high:g}, which is no usable range. "
                "Check `params` and `truncate`."
            )
        near = (high - low) * np.geomspace(1e-12, 1e-2, 400)
        quantiles = [part.ppf(np.linspace(0, 1, 1026)[1:-1]) for part in parts]
        even = np.linspace(low, high, KNOTS + 1)
        knots = np.concatenate([even, low + near, high - near, supports.ravel(), *quantiles])
        knots = np.unique(knots[(low <= knots) & (knots <= high)])
        knots = knots[np.diff(knots, append=np.inf) > 1e-60]  # so that no width's square underflows

        def mixed(method: str) -> Curve:
            pairs = list(zip(weights, parts, strict=True))
            return lambda x: np.sum([share * getattr(part, method)(x) for share, part in pairs], 0)

        with np.errstate(all="ignore"):
            return cls(knots, mixed("cdf"), mixed("sf"), mixed("pdf"))

    def mirrored(self) -> "ContinuousPrior":
        cdf, sf, pdf = self._curves
        with np.errstate(all="ignore"):
            return ContinuousPrior(
                -self._knots[::-1], lambda x: sf(-x), lambda x: cdf(-x), lambda x: pdf(-x)
            )

    def cell_means(self, low: Array, high: Array) -> Array:
        """E[w | low ≤ w ≤ high]; the midpoint where there is no mass."""
        start = self._cdf(low)
        mass = self._cdf(high) - start
        area = self._integral(high) - self._integral(low) - start * (high - low)
        shortfall = np.divide(area, mass, out=np.asarray((high - low) / 2), where=mass > 0)
        return np.clip(high - shortfall, low, high)

    def statistics(self, cutpoints: Array) -> tuple[Array, Array, Array]:
        """The mass, mean and variance of each cell."""
        low, high = cutpoints[:-1], cutpoints[1:]
        masses, means = np.diff(self._cdf(cutpoints)), self.cell_means(low, high)
        widths = high - low
        swept = widths * self._integral(low) + widths**2 / 2 * self._cdf(low)
        squares = 2 * (np.diff(self._double_integral(cutpoints)) - swept)
        about_top = np.divide(squares, masses, out=np.zeros_like(masses), where=masses > 0)
        return masses, means, np.clip(about_top - (high - means) ** 2, 0, widths**2 / 4)

    @cached_property
    def mean(self) -> float:
        return float(self.statistics(np.array(self.ends))[1][0])

    @cached_property
    def variance(self) -> float:
        return float(self.statistics(np.array(self.ends))[2][0])

    def quantiles(self, levels: Array) -> Array:
        if self.uniform:
            return self.ends[0] + levels * (self.ends[1] - self.ends[0])
        return np.interp(levels, self._levels, self._knots)

    def discretised(self, count: int) -> FinitePrior:
        """The means of `count` cells of equal mass."""
        masses, means, _ = self.statistics(self.quantiles(np.linspace(0, 1, count + 1)))
        return FinitePrior.of(means, masses)
