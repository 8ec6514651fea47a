"""What a benchmark reports: our figure beside a baseline measured in the same run."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path


class SkippedError(Exception):
    """The benchmark needs something that is not here."""


@dataclass(frozen=True)
class Figure:
    """`ours` and `baseline` are text with units."""

    what: str
    ours: str
    baseline: str
    ratio: float


def seconds(
    work: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The shortest of several timings, which is the one least disturbed by other processes."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def duration(time_taken: float) -> str:
    if time_taken >= 100:
        return f"{time_taken:,.0f} s"
    return f"{time_taken:.3g} s" if time_taken >= 1 else f"{time_taken * 1e3:.3g} ms"


def data_file(name: str) -> Path:
    if "MISREPORT_DATA" not in os.environ:
        raise SkippedError(f"set MISREPORT_DATA to a folder that holds {name}")
    return Path(os.environ["MISREPORT_DATA"]) / name


def measured(suite: str) -> list[Figure]:
    return import_module(f"benchmarks.{suite}").measure()
