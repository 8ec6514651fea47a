"""A sweep's folder while it runs: whose it is, and which runs it already holds.

Each finished run is a small file of its own, until the whole table has been written.
"""

import json
import shutil
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from misreport.atomic import UNFINISHED, write_bytes
from misreport.errors import InputError, blame, listing
from misreport.scenarios.files import shown
from misreport.sim.folders import claim, cleared
from misreport.sim.results import SUMMARY, Folder
from misreport.sim.sweeps.outcomes import Outcome
from misreport.sim.sweeps.plan import Plan
from misreport.sim.sweeps.result import Sweep

FINISHED_RUNS = ".finished-runs"
FIX = "Name another folder, or use --overwrite to start again."


class Journal:
    """Making one changes nothing on disk. It refuses a folder that holds something else."""

    def __init__(self, out: Folder, plan: Plan, overwrite: bool) -> None:
        self.folder, self._plan = Path(out).expanduser(), plan
        self._runs = self.folder / FINISHED_RUNS
        self._earlier = None if overwrite else self._earlier_summary()
        claim(out, overwrite or self._earlier is not None, plan.inputs)

    def _earlier_summary(self) -> dict[str, Any] | None:
        try:
            summary = json.loads((self.folder / SUMMARY).read_bytes())
        except (OSError, ValueError):
            return None
        if not isinstance(summary, dict) or summary.get("command") != Sweep.command:
            return None
        with blame(self.folder):
            if summary.get("identity") != self._plan.identity:
                raise InputError(f"it holds a different sweep. {FIX}")
            was, now = summary["inputs"], self._plan.inputs
            if changed := [shown(path) for path in now if was.get(path) != now[path]]:
                raise InputError(f"{listing(changed)} changed since this sweep began. {FIX}")
        return summary

    def recovered(self) -> dict[int, Outcome]:
        """The runs that need not be played again, by number. What is damaged is played again."""
        if self._earlier is None:
            return {}
        outcomes = {}
        with suppress(OSError, pa.ArrowException, KeyError):
            outcomes = self._from_table(self._earlier["notes"], self._earlier["warnings"])
        for path in self._runs.glob("*.json"):
            with suppress(ValueError, TypeError):
                outcomes[int(path.stem)] = Outcome(**json.loads(path.read_bytes()))
        return {number: outcome for number, outcome in outcomes.items() if not outcome.failed}

    def _from_table(self, notes: list[str], warnings: list[str]) -> dict[int, Outcome]:
        grid = self._plan.grid
        numbers = {grid.labels(trial): number for number, trial in enumerate(self._plan.trials)}
        with pq.ParquetFile(self.folder / "runs.parquet") as file:
            rows = file.read().to_pylist()
        labels = [tuple(row.pop(column) for column in grid.label_columns) for row in rows]
        each = zip(labels, rows, strict=True)
        return {numbers[label]: Outcome(row, notes, warnings) for label, row in each}

    def begin(self, so_far: Sweep) -> None:
        if self._earlier is None:
            if self._runs.exists():
                shutil.rmtree(self._runs)
            cleared(self.folder)
        (self.folder / "report.html").unlink(missing_ok=True)
        # The summary marks the folder as this sweep's, so here it goes first.
        write_bytes(self.folder / SUMMARY, json.dumps(so_far.summary).encode())
        so_far.saved(self.folder)

    def add(self, number: int, outcome: Outcome) -> None:
        write_bytes(self._runs / f"{number}.json", json.dumps(asdict(outcome)).encode())

    def end(self, result: Sweep) -> Sweep:
        saved = result.saved(self.folder)
        shutil.rmtree(self._runs, ignore_errors=True)
        for left_by_a_kill in self.folder.glob(f".*{UNFINISHED}"):
            left_by_a_kill.unlink(missing_ok=True)
        return saved
