"""Means with 95% intervals: over replications, and over the data that a figure rests on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from misreport.base.arrays import TIE, Array, without_rounding
from misreport.base.metrics import Metric

FEWEST_UNITS = 3


@dataclass(frozen=True)
class Estimate:
    """With one replication there are no ends, and with an infinite value no mean."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def side(self) -> int:
        """1 or −1 if the whole interval lies above or below zero, else 0."""
        if self.low is None or self.high is None:
            return 0
        return int(self.low > 0) - int(self.high < 0)

    @property
    def spans_zero(self) -> bool:
        """Whether there is an interval, and zero lies within it."""
        return self.low is not None and not self.side

    def widened(self, margin: float) -> "Estimate":
        """By the margin from another, independent source of chance."""
        if not margin or self.mean is None or self.high is None:
            return self
        if math.isinf(margin):
            return Estimate(self.mean)
        half = math.hypot(self.high - self.mean, margin)
        return Estimate(self.mean, self.mean - half, self.mean + half)

    def show(self, metric: Metric, signed: bool = False) -> str:
        """The mean, to the digit at which it becomes uncertain, and its margin rounded up."""
        mean = self.mean
        if mean is None or self.high is None or (half := self.high - mean) <= TIE * abs(mean):
            return metric.show(mean, signed)
        if metric.is_share:
            return f"{metric.show(mean, signed)} ± {math.ceil(1000 * half) / 10:.1f}"
        places = max(0, -math.floor(math.log10(half / 2)))
        if places > 7 or abs(mean) > 1e6:
            return f"{metric.show(mean, signed)} ± {half:.1g}"
        shown = f"{round(mean, places) + 0.0:{'+' * signed}.{places}f}".replace("-", "−")
        return f"{shown} ± {math.ceil(half * 10**places) / 10**places:.{places}f}"


@dataclass(frozen=True, eq=False)
class Measured:
    """A figure that depends on a sample of data, such as the rows of a table.

    `parts` say how far each independent part of the sample moves it, so their squares sum to its
    variance, and a difference of two figures is paired. If it rests on a few large `units`, such as
    periods, they set how well that variance is known. Fewer than three give no interval.
    """

    mean: float
    parts: Array = field(default_factory=lambda: np.zeros(1))
    units: int = 0

    @classmethod
    def ratio(cls, above: Array, below: Array) -> "Measured":
        """Of two sums, each with a term for every part."""
        if not (whole := below.sum()):
            return cls(np.nan, np.zeros(len(below)))
        mean, count = above.sum() / whole, len(below)
        return cls(float(mean), (above - mean * below) / whole * (count / max(count - 1, 1)) ** 0.5)

    @classmethod
    def of(cls, values: Array) -> "Measured":
        return cls.ratio(values, np.ones(len(values)))

    @classmethod
    def over_splits(cls, values: Array) -> "Measured":
        """The mean over random halvings of one table. They share their data, so more of them do not
        shrink its chance (Nadeau and Bengio, "Inference for the Generalization Error").
        """
        plain = cls.of(values)
        return cls(plain.mean, plain.parts * math.sqrt(1 + len(values)), len(values))

    def __neg__(self) -> "Measured":
        return Measured(-self.mean, -self.parts, self.units)

    def __sub__(self, other: "Measured") -> "Measured":
        mean = float(without_rounding(self.mean - other.mean, other.mean))
        parts = without_rounding(self.parts - other.parts, np.abs(other.parts).max())
        return Measured(mean, parts, max(self.units, other.units))

    @property
    def is_sampled(self) -> bool:
        return len(self.parts) > 1

    @property
    def margin(self) -> float:
        """Half the width of its 95% interval."""
        if not self.parts.any():
            return 0.0
        if 0 < self.units < FEWEST_UNITS:
            return math.inf
        return _quantile(self.units or len(self.parts)) * float(np.linalg.norm(self.parts))

    def estimate(self) -> Estimate:
        return Estimate(self.mean, self.mean, self.mean).widened(self.margin)

    def share_of(self, whole: "Measured") -> Estimate:
        """With Fieller's interval, which has no ends unless the whole is clearly above zero."""
        if whole.mean <= 0 or math.isinf(whole.margin):
            return Estimate()
        scale = whole.margin**2 / (whole.parts @ whole.parts or 1.0)
        square, cross, rest = (
            one.mean * other.mean - scale * np.sum(one.parts * other.parts)
            for one, other in ((whole, whole), (self, whole), (self, self))
        )
        if square <= 0:
            return Estimate(self.mean / whole.mean)
        root = max(0.0, cross**2 - square * rest) ** 0.5
        return Estimate(self.mean / whole.mean, (cross - root) / square, (cross + root) / square)


Figure = float | Measured  # of one replication


def interval(values: Sequence[Figure]) -> Estimate:
    """Student's t over the replications, widened by the chance in any data that they all share."""
    sample = np.array([mean_of_figure(value) for value in values], dtype=float)
    if not len(sample) or not np.isfinite(sample).all():
        return Estimate()
    constant = sample.min() == sample.max()
    mean = float(sample[0] if constant else without_rounding(sample.mean(), abs(sample).max()))
    if len(sample) == 1:
        return Estimate(mean)
    half = 0.0 if constant else _quantile(len(sample)) * sample.std(ddof=1) / np.sqrt(len(sample))
    estimate = Estimate(mean, mean - float(half), mean + float(half))
    if measured := [one for one in values if isinstance(one, Measured)]:
        parts = np.mean([one.parts for one in measured], axis=0)
        return estimate.widened(Measured(mean, parts, measured[0].units).margin)
    return estimate


def paired(values: Sequence[Figure], baseline: Sequence[Figure]) -> Estimate:
    """The difference within each replication, whose runs faced the same private data."""
    return interval([_less(*pair) for pair in zip(values, baseline, strict=True)])


def mean_of_figure(figure: Figure) -> float:
    return figure.mean if isinstance(figure, Measured) else figure


def means_of(figures: Mapping[str, Any]) -> dict[str, Any]:
    """Nested tables of figures, as tables of plain numbers."""
    return {
        key: means_of(each) if isinstance(each, Mapping) else mean_of_figure(each)
        for key, each in figures.items()
    }


def _less(one: Figure, other: Figure) -> Figure:
    with np.errstate(invalid="ignore"):
        means = np.array([mean_of_figure(one), mean_of_figure(other)], float)
        gap = float(without_rounding(means[0] - means[1], means[1]))
        if not (isinstance(one, Measured) and isinstance(other, Measured)):
            return gap
        if one.parts.shape == other.parts.shape:
            return one - other
        return Measured(
            gap, np.append(one.parts, other.parts), max(one.units, other.units)
        )  # their samples are unlike


def _quantile(count: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, 0.975))
