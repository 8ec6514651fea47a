"""Means over replications, with 95% intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from misreport.base.arrays import TIE, without_rounding
from misreport.base.metrics import Metric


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


def interval(values: Sequence[float]) -> Estimate:
    """Student's t."""
    from scipy.special import stdtrit

    sample = np.array(values, dtype=float)
    if not len(sample) or not np.isfinite(sample).all():
        return Estimate()
    constant = sample.min() == sample.max()
    mean = float(sample[0] if constant else without_rounding(sample.mean(), abs(sample).max()))
    if len(sample) == 1:
        return Estimate(mean)
    error = 0.0 if constant else sample.std(ddof=1) / np.sqrt(len(sample))
    half = float(stdtrit(len(sample) - 1, 0.975) * error)
    return Estimate(mean, mean - half, mean + half)


def paired(values: Sequence[float], baseline: Sequence[float]) -> Estimate:
    """The difference within each replication, whose runs faced the same private data."""
    with np.errstate(invalid="ignore"):
        gaps = np.subtract(np.array(values, float), np.array(baseline, float))
    return interval(without_rounding(gaps, np.array(baseline, float)).tolist())
