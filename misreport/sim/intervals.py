"""Means over replications, with 95% intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from misreport.sim.metrics import MISSING, Metric, known

Interval = dict[str, Any]


def interval(values: Sequence[float]) -> Interval:
    """Student's t. With one replication there are no ends, and with an infinite value no mean."""
    from scipy.special import stdtrit

    sample = np.array(values, dtype=float)
    if not len(sample) or not np.isfinite(sample).all():
        return {"mean": None, "low": None, "high": None}
    constant = sample.min() == sample.max()
    mean = float(sample[0] if constant else sample.mean())
    if len(sample) == 1:
        return {"mean": mean, "low": None, "high": None}
    error = 0.0 if constant else sample.std(ddof=1) / np.sqrt(len(sample))
    half = float(stdtrit(len(sample) - 1, 0.975) * error)
    return {"mean": mean, "low": mean - half, "high": mean + half}


def paired(values: Sequence[float], baseline: Sequence[float]) -> Interval:
    """The difference within each replication, whose runs faced the same private data."""
    with np.errstate(invalid="ignore"):
        return interval(np.subtract(np.array(values, float), np.array(baseline, float)).tolist())


def side(difference: Interval, dust: float = 1e-12) -> int:
    """1 or −1 if the whole interval lies above or below zero, else 0."""
    if not known(difference["low"]):
        return 0
    return int(difference["low"] > dust) - int(difference["high"] < -dust)


def with_margin(metric: Metric, estimate: Interval, signed: bool = False) -> str:
    if not known(estimate["mean"]):
        return MISSING
    mean = metric.show(estimate["mean"], signed)
    half = estimate["high"] - estimate["mean"] if known(estimate["high"]) else 0.0
    if half < 1e-15:
        return mean
    return f"{mean} ± {100 * half:.1f}" if metric.is_share else f"{mean} ± {half:.2g}"
