"""Means over the replications of a sweep's table, for findings, tables and figures alike."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from misreport.sim.intervals import Estimate, interval

Cells = tuple[Any, ...]


def samples(runs: Any, by: Sequence[str], metric: str) -> dict[Cells, dict[int, float]]:
    """The metric in each replication, for each combination in the columns `by`, in the table's
    order. Failed runs are left out, and keys that are not in `by` are averaged over."""
    found: dict[Cells, dict[int, float]] = defaultdict(dict)
    if metric in runs:
        given = runs[runs[metric].notna()]
        means = given.groupby([*by, "replication"], sort=False)[metric].mean()
        for (*cells, replication), mean in means.items():
            found[tuple(cells)][replication] = mean
    return dict(found)


def estimates(runs: Any, by: Sequence[str], metric: str) -> dict[Cells, Estimate]:
    return {cells: interval([*each.values()]) for cells, each in samples(runs, by, metric).items()}
