"""Playing one run of a sweep, wherever that happens."""

import math
from dataclasses import dataclass, field
from typing import Any

from misreport.errors import InputError
from misreport.own_code import location
from misreport.sim.experiments.solve_talk import table_figures
from misreport.sim.models import TalkModel
from misreport.sim.recorder import RoundLog
from misreport.sim.simulation import opened, play, run_row, summarise
from misreport.sim.streams import replicated
from misreport.sim.sweeps.grid import Grid, Point

SOLVER_INFORMATION = "solver_information"


@dataclass(frozen=True)
class Outcome:
    """`row` is the run's part of the table; a failed run has only a seed and an error there."""

    row: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return self.row.get("error") is not None


def play_trial(grid: Grid, point: Point, arm: str, replication: int) -> Outcome:
    try:
        with opened(replicated(grid.arms_at(point)[arm], replication)) as model:
            play(model, rounds := RoundLog())
            row = run_row(summarise(model, rounds.columns()))
            if isinstance(model, TalkModel):
                row[SOLVER_INFORMATION] = _solver_information(model)
            said = ([], []) if replication else (model.notes(), model.warnings())
            return Outcome(row, *said)
    except (Exception, SystemExit) as error:
        return failure(error, grid, point, arm, replication)


def failure(error: BaseException, grid: Grid, point: Point, arm: str, replication: int) -> Outcome:
    seed = replicated(grid.arms_at(point)[arm], replication).seed
    # The scenario's name is left out: it depends on where the command was typed.
    message = str(error).removeprefix(f"{grid.base._origin}: ")
    row = {"seed": seed, "error": f"{type(error).__name__}: {message}".removesuffix(": ")}
    where = location(error) or ""
    # The carets under a line of code point at nothing once the lines are joined.
    said = [line.strip() for line in where.splitlines() if line.strip(" ~^")]
    return Outcome(row, warnings=[" · ".join(said)] if said else [])


def _solver_information(model: TalkModel) -> float:
    """What equilibrium play would give on average, unless events change the game on the way."""
    talk = model.talk
    if any(event.bias is not None or event.noise is not None for event in model.setting.events):
        return math.nan
    try:
        solved = talk.game.equilibrium
    except InputError:
        return math.nan
    if solved.status == "not converged":
        return math.nan
    held_out = table_figures(talk, talk.game).get("held_out")
    return held_out["information"] if held_out else talk.information(solved.axis_loss)
