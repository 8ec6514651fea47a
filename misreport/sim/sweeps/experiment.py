"""Running a sweep to its end, from wherever an earlier attempt stopped."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from misreport.scenarios.loading import Source, load
from misreport.scenarios.schema import Scenario
from misreport.sim.destinations import Destination, Folder, claimed
from misreport.sim.folders import RUNS
from misreport.sim.simulation import Progress
from misreport.sim.sweeps.cluster import cluster_pool
from misreport.sim.sweeps.grid import with_sweep
from misreport.sim.sweeps.journal import Journal, holds, other_release, resumes
from misreport.sim.sweeps.outcomes import TrialOutcome, failure, play_trial
from misreport.sim.sweeps.plan import Plan, plan_of
from misreport.sim.sweeps.result import Sweep, sweep_of
from misreport.sim.workers import WorkerDiedError, WorkerPool, as_finished, checked_jobs, local_pool

TABLE_SECONDS = 10.0  # between updates of an unfinished sweep's table


def sweep(
    scenario: Source,
    vary: Mapping[str, Sequence[Any] | str] | None = None,
    *,
    compare: bool | None = None,
    seed: int | None = None,
    rounds: int | None = None,
    replications: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: Folder | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Sweep:
    """Run every combination of some values of some keys.

    Each finished run is kept in `out`, and the same call resumes a sweep that was cut short or had
    failures. So does giving that folder as the scenario.

    Args:
        scenario: A bundled name, a path, a mapping or a loaded `Scenario`.
        vary: The values of each key, as a list or as text such as "erm,crd" or "0:1:0.25".
        compare: Whether to play every arm at each point.
        seed: Replaces the scenario's seed.
        rounds: Replaces the scenario's number of rounds.
        replications: Replaces the scenario's number of replications.
        jobs: How many processes to use. By default, every core.
        scheduler: The address of a Dask cluster to use instead.
        out: A folder to write the result to. Without one, nothing is written.
        overwrite: Whether to replace what an earlier command wrote there.
        progress: Is called with the number of steps done, and the number in all.

    Returns:
        A `Result` whose `runs` has a row for each run.

    Example:
        >>> vary = {"mechanism": "erm,pm"}
        >>> swept = misreport.sweep("ta-strike", vary, rounds=5, replications=1, jobs=1)
        >>> swept.runs["mechanism"].tolist()
        ['erm', 'pm']
    """
    loaded = load(scenario, seed=seed, rounds=rounds, replications=replications)
    workers = _pool(jobs, scheduler)
    plan = plan_of(with_sweep(loaded, vary, compare))
    if (own := loaded.files.result_folder) and (release := other_release(own)):
        anew = f"Release {release} wrote this scenario's folder, so none of its runs is reused."
        plan = replace(plan, warnings=[anew, *plan.warnings])
    out = _resumed_folder(loaded, plan, out) or out
    with claimed(out, overwrite, plan.inputs, [RUNS], partial(resumes, plan)) as folder:
        journal = None if folder is None else Journal(folder, plan)
        outcomes = journal.recovered() if journal else {}
        with workers as pool:
            played = _played(plan, outcomes, pool, progress)
            if journal is None:
                return sweep_of(plan, dict(played))
            _keep(played, plan, outcomes, journal)
        return journal.end(sweep_of(plan, outcomes))


def _resumed_folder(scenario: Scenario, plan: Plan, out: Folder | None) -> Folder | None:
    """A sweep that is given as its own folder goes on there, unless another was named."""
    own = scenario.files.result_folder
    if own is None or not holds(own, plan) or not os.access(own, os.W_OK):
        return None
    if isinstance(out, Destination) and out.numbered:
        out.path, out.numbered = own, False
    return out or own


def _pool(jobs: int | None, scheduler: str | None) -> AbstractContextManager[WorkerPool | None]:
    if scheduler is not None:
        return cluster_pool(scheduler, None if jobs is None else checked_jobs(jobs))
    import joblib

    return local_pool(joblib.cpu_count() if jobs is None else jobs)


def _played(
    plan: Plan,
    earlier: Mapping[int, TrialOutcome],
    pool: WorkerPool | None,
    progress: Progress | None,
) -> Iterator[tuple[int, TrialOutcome]]:
    """The runs that are not among the earlier ones, by number, as they finish."""
    trials, tell = plan.trials, progress or (lambda done, total: None)
    numbers = [number for number in range(len(trials)) if number not in earlier]
    by_point = groupby((trials[number] for number in numbers), key=lambda trial: trial.point)
    batches = ([tuple(trial) for trial in batch] for _, batch in by_point)
    tell(done := len(earlier), len(trials))
    for position, outcome in as_finished(partial(play_trial, plan.grid), batches, pool):
        number = numbers[position]
        if isinstance(outcome, WorkerDiedError):
            outcome = failure(outcome, plan.grid, *trials[number])
        yield number, outcome
        tell(done := done + 1, len(trials))


def _keep(
    played: Iterator[tuple[int, TrialOutcome]],
    plan: Plan,
    outcomes: dict[int, TrialOutcome],
    journal: Journal,
) -> None:
    """Write each run down at once, and now and then the table so far, for `report` to draw."""
    journal.begin(sweep_of(plan, outcomes))
    due = time.monotonic() + TABLE_SECONDS
    try:
        for number, outcome in played:
            journal.add(number, outcome)
            outcomes[number] = outcome
            if (began := time.monotonic()) >= due:
                journal.update(sweep_of(plan, outcomes))
                ended = time.monotonic()
                due = ended + max(TABLE_SECONDS, 50 * (ended - began))
    except BaseException:
        with suppress(OSError):
            journal.update(sweep_of(plan, outcomes))
        raise
