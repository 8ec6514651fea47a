"""A sweep's folder while it runs: whose it is, and which runs it already holds.

Each finished run is a small file of its own, until the whole table has been written.
"""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from misreport.base.atomic import TakenError, write_bytes
from misreport.base.errors import listing
from misreport.base.version import __version__
from misreport.scenarios.origins import SUMMARY, stored_summary
from misreport.sim.folders import FINISHED_RUNS, REPORT, ResultFolder
from misreport.sim.replacing import discard
from misreport.sim.summaries import Remarks, from_json
from misreport.sim.sweeps.outcomes import TrialOutcome
from misreport.sim.sweeps.plan import Plan
from misreport.sim.sweeps.result import Sweep

FIX = "Name another folder, or use --overwrite to start again."


def holds(folder: Path, plan: Plan) -> bool:
    """Whether the folder's result is a sweep with these settings."""
    return (stored_summary(folder) or {}).get("identity") == plan.identity


def other_release(folder: Path) -> str | None:
    """The release that wrote the folder's result, if not this one. Their runs may differ."""
    release = (stored_summary(folder) or {}).get("versions", {}).get("misreport")
    return None if release == __version__ else release


def resumes(plan: Plan, folder: Path) -> bool:
    """False if the folder holds no sweep. One that cannot go on as this plan is refused."""
    summary = stored_summary(folder)
    if summary is None or summary["command"] != Sweep.command:
        return False
    if (release := other_release(folder)) is not None:
        raise TakenError(f"{folder}: release {release} ran this sweep, so it cannot go on. {FIX}")
    if not holds(folder, plan):
        raise TakenError(f"{folder}: it holds a different sweep. {FIX}")
    files, classes, names = summary["inputs"], summary["classes"], plan.grid.file_names
    changed = [names[path] for path, now in plan.inputs.items() if files.get(names[path]) != now]
    changed += [f"your {name}" for name, now in plan.classes.items() if classes.get(name) != now]
    if changed:
        raise TakenError(f"{folder}: {listing(changed)} changed since this sweep began. {FIX}")
    return True


class Journal:
    """Making one changes nothing on disk."""

    def __init__(self, folder: ResultFolder, plan: Plan) -> None:
        self._folder, self._plan = folder, plan
        self._runs = folder.path / FINISHED_RUNS
        self._earlier = stored_summary(folder.path)

    def recovered(self) -> dict[int, TrialOutcome]:
        """The runs that need not be played again, by number. What is damaged is played again."""
        if self._earlier is None:
            return {}
        outcomes = {}
        with suppress(OSError, pa.ArrowException, KeyError, TypeError, ValueError):
            outcomes = self._from_table(from_json(Remarks, self._earlier))
        for path in self._runs.glob("*.json"):
            with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
                outcomes[int(path.stem)] = from_json(TrialOutcome, json.loads(path.read_bytes()))
        return {number: outcome for number, outcome in outcomes.items() if not outcome.failed}

    def _from_table(self, remarks: Remarks) -> dict[int, TrialOutcome]:
        grid = self._plan.grid
        numbers = {grid.labels(trial): number for number, trial in enumerate(self._plan.trials)}
        with pq.ParquetFile(self._folder.path / "runs.parquet") as file:
            rows = file.read().to_pylist()
        labels = [tuple(row.pop(column) for column in grid.label_columns) for row in rows]
        each = zip(labels, rows, strict=True)
        return {numbers[label]: TrialOutcome(row, remarks) for label, row in each}

    def begin(self, so_far: Sweep) -> None:
        if self._earlier is None:
            discard(self._runs)
        if so_far.summary != self._earlier:
            self._folder.remove(REPORT)
        # The summary marks the folder as this sweep's, so here it goes first.
        self._folder.write({SUMMARY: json.dumps(so_far.summary).encode()})
        self.update(so_far)

    def add(self, number: int, outcome: TrialOutcome) -> None:
        write_bytes(self._runs / f"{number}.json", json.dumps(asdict(outcome)).encode())

    def update(self, so_far: Sweep) -> None:
        so_far.saved(self._folder, whole=False)

    def end(self, result: Sweep) -> Sweep:
        """A sweep of which every run failed replaces no earlier result."""
        saved = result.saved(self._folder, result.summary["failed"] < result.summary["runs"])
        discard(self._runs)
        return saved
