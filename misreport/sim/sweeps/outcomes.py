"""Playing one run of a sweep, wherever that happens."""

import re
from dataclasses import dataclass, field
from typing import Any

from misreport.base.errors import InputError
from misreport.base.own_code import location
from misreport.scenarios.places import without_paths
from misreport.sim.building import opened
from misreport.sim.recorder import RoundLog
from misreport.sim.simulation import play, summarise
from misreport.sim.streams import replicated
from misreport.sim.summaries import Remarks
from misreport.sim.sweeps.grid import Grid, Point
from misreport.sim.sweeps.table import MARGIN

# The folders of a file in a traceback, of an absolute path in quotes, and of a bare one.
FOLDERS = re.compile(
    r"""(?<=File ")[^"]*[/\\]"""
    r"""|(?<=["'])(?:/|[A-Za-z]:\\)(?:[^"']*[/\\])?(?=[^"'\s])"""
    r"""|(?<![^\s(=])(?:/|[A-Za-z]:\\)\S*[/\\]"""
)


@dataclass(frozen=True)
class TrialOutcome:
    """`row` is the run's part of the table; a failed run has only a seed and an error there."""

    row: dict[str, Any]
    remarks: Remarks = field(default_factory=Remarks)

    @property
    def failed(self) -> bool:
        return self.row.get("error") is not None


def play_trial(grid: Grid, point: Point, arm: str, replication: int) -> TrialOutcome:
    try:
        with opened(replicated(grid.arms_at(point)[arm], replication)) as model:
            play(model, rounds := RoundLog())
            summary = summarise(model, rounds.columns())
            margins = {f"{name}:{MARGIN}": each.margin for name, each in summary.sampled.items()}
            row = summary.row() | margins | model.references()
            said, names = Remarks() if replication else model.remarks(), grid.file_names
            notes, warnings = (without_paths(texts, names) for texts in (said.notes, said.warnings))
            return TrialOutcome(row, Remarks(notes, warnings))
    except (Exception, SystemExit) as error:
        return failure(error, grid, point, arm, replication)


def failure(
    error: BaseException, grid: Grid, point: Point, arm: str, replication: int
) -> TrialOutcome:
    seed = replicated(grid.arms_at(point)[arm], replication).seed
    message = str(error)
    if isinstance(error, InputError):
        # The scenario's name is left out: it depends on where the command was typed.
        message = str(InputError(error.problem, [p for p in error.places if p != grid.base.origin]))
    texts = without_paths([message, location(error) or ""], grid.file_names)
    message, where = (FOLDERS.sub("", text) for text in texts)
    row = {"seed": seed, "error": f"{type(error).__name__}: {message}".removesuffix(": ")}
    # The carets under a line of code point at nothing once the lines are joined.
    said = [line.strip() for line in where.splitlines() if line.strip(" ~^")]
    return TrialOutcome(row, Remarks(warnings=[" · ".join(said)] if said else []))
