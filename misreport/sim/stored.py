"""Opening a result folder as the kind of result that it holds."""

import json
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from misreport.base.errors import InputError, blame, unknown
from misreport.base.game import ReportingGame
from misreport.base.own_code import location
from misreport.base.version import FORMAT
from misreport.scenarios.finding import found_files
from misreport.scenarios.origins import (
    MANIFEST,
    PLACES,
    SCENARIO,
    SKETCH,
    SUMMARY,
    damaged,
    stored_summary,
    unreadable,
)
from misreport.sim.destinations import Folder
from misreport.sim.experiments.audit import Audit
from misreport.sim.experiments.compare import Comparison, StressTest
from misreport.sim.experiments.one_shot import Ranking, Solution
from misreport.sim.experiments.run import Run
from misreport.sim.experiments.tournament import Tournament
from misreport.sim.folders import TABLES, locked_folder
from misreport.sim.migration import migrate
from misreport.sim.replacing import OLD
from misreport.sim.results import Result
from misreport.sim.sweeps.result import Sweep

KINDS: dict[str, type[Result]] = {
    each.kind: each
    for each in (Run, Comparison, StressTest, Solution, Audit, Ranking, Tournament, Sweep)
}


def read(folder: Folder) -> Result:
    """Open the result that a command wrote.

    Args:
        folder: The folder that was given as `out`.

    Returns:
        The `Result`.

    Example:
        >>> solved = misreport.solve("crawford-sobel", out="solved")
        >>> misreport.read("solved").findings == solved.findings
        True
    """
    path = Path(folder).expanduser()
    if (path / OLD).exists():
        with locked_folder(path):  # which undoes an exchange of results that was cut short
            pass
    if not (path / SUMMARY).is_file():
        raise InputError(f"{path}: there is no {SUMMARY} here. Name a folder that a command wrote.")
    with blaming_damage(path):
        summary = _parsed(path, SUMMARY, json.loads)
        if summary["format"] > FORMAT:
            raise InputError(
                f"{path}: format {summary['format']} is newer than this release reads. "
                "Upgrade misreport."
            )
        sketch = _parsed(path, SKETCH, json.loads)
        sketch.pop(PLACES, None)
        scenario = _parsed(path, SCENARIO, tomllib.loads)
        if summary["format"] == 1:
            migrate(summary, sketch, scenario)
        with blame(path):
            for named in (summary["command"], summary["result_kind"]):
                if named not in KINDS:
                    raise unknown("kind of result", named, KINDS)
        # A sweep's summary is written before its table, and the agents' rows may be thrown away.
        needed = [] if summary.get("partial") else sketch.get(MANIFEST, [])
        sketch.pop(MANIFEST, None)
        result = KINDS[summary["result_kind"]](
            summary,
            (path / SCENARIO).read_text("utf-8"),
            sketch,
            _tables(path, [name for name in ("rounds", "runs") if f"{name}.parquet" in needed]),
            folder=path.absolute(),
            sources=found_files(path),
        )
        repr(result)  # as this and the panels use most of the summary, a lost key shows here
        if summary["game"] in ReportingGame.known():
            result.panels()
    return result


def still_holds(folder: Path, result: Result) -> bool:
    """Whether the folder's summary, as `read` would give it, is this result's."""
    summary = stored_summary(folder)
    if summary is not None and summary.get("format") == 1:
        with blaming_damage(folder):
            migrate(summary, {}, _parsed(folder, SCENARIO, tomllib.loads))
    return summary == result.summary


@contextmanager
def blaming_damage(folder: Path) -> Iterator[None]:
    """A stored result that lacks a key, or has a value of the wrong kind, gets one line."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        if isinstance(error, InputError) or location(error):
            raise
        cause = f"{type(error).__name__}: {error}"
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            cause = f"{SUMMARY}: {'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise damaged(folder, cause) from error


def _parsed(folder: Path, name: str, parse: Callable[[str], Any]) -> Any:
    try:
        return parse((folder / name).read_text("utf-8"))
    except (OSError, ValueError, RecursionError):
        raise unreadable(folder / name) from None


def _tables(folder: Path, needed: list[str]) -> dict[str, Path]:
    tables = {}
    for name in TABLES:
        if (path := folder / f"{name}.parquet").exists() or name in needed:
            try:
                pq.read_metadata(path)
            except (pa.ArrowException, OSError, UnicodeError):
                raise unreadable(path) from None
            tables[name] = path.absolute()
    return tables
