"""Playing several scenarios on the same draws, again and again."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from misreport.base import limits
from misreport.base.errors import blame
from misreport.sim.simulation import Progress
from misreport.sim.workers import Task, in_order

K = TypeVar("K")
S = TypeVar("S")
T = TypeVar("T")
WORTH_WORKERS = 12.0  # seconds of work, past which starting processes repays itself


def replicate(
    work: Callable[[S, int], T],
    scenarios: Mapping[K, S],
    count: int,
    jobs: int | None,
    progress: Progress | None,
) -> dict[K, list[T]]:
    """`work(scenario, replication)` for each scenario, `count` times."""
    with blame("replications"):
        limits.RUNS.check(count * len(scenarios), "Lower it.")
    order = [(key, number) for number in range(count) for key in scenarios]
    tasks = [(scenarios[key], number) for key, number in order]
    results = _paced(work, tasks, len(scenarios)) if jobs is None else in_order(work, tasks, jobs)
    played: dict[K, list[T]] = {key: [] for key in scenarios}
    for done, ((key, _), result) in enumerate(zip(order, results, strict=True), start=1):
        played[key].append(result)
        if progress is not None:
            progress(done, len(order))
    return played


def _paced(work: Callable[..., T], tasks: list[Task], first: int) -> Iterator[T]:
    """The first replication is played here, and tells whether the rest need every core."""
    from joblib import cpu_count

    marks = [time.monotonic()]
    for result in in_order(work, tasks[:first], 1):
        marks.append(time.monotonic())
        yield result
    # The very first run also pays for imports and training.
    each = (marks[-1] - marks[min(1, first - 1)]) / max(1, first - 1)
    slow = each * (len(tasks) - first) > WORTH_WORKERS
    yield from in_order(work, tasks[first:], cpu_count() if slow else 1)
