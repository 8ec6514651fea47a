"""Result folders: claiming one to write in, and opening one that was written."""

import json
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from misreport.errors import InputError, blame
from misreport.scenarios.files import read_bytes
from misreport.sim.results import SCENARIO, SKETCH, SUMMARY, TABLES, Folder
from misreport.version import FORMAT

EXTRAS = ("labeling.csv", "runs.csv", "report.html", "replay.gif")
OWN_FILES = (SKETCH, SUMMARY, SCENARIO, *(f"{name}.parquet" for name in TABLES), *EXTRAS)


def claim(out: Folder | None, overwrite: bool, inputs: Iterable[str]) -> Path | None:
    """The folder, if writing a result there would lose nothing unasked. Nothing is changed yet."""
    if out is None:
        return None
    folder = Path(out).expanduser()
    with blame(folder):
        existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not existing.is_dir():
            raise InputError(f"{existing.name} is a file. Name a folder for the result.")
        taken = [name for name in OWN_FILES if (folder / name).exists()]
        read = {Path(path).resolve() for path in inputs}
        for name in taken:
            if (folder / name).resolve() in read:
                raise InputError(f"the scenario reads its {name}. Name another folder.")
        if taken and SUMMARY not in taken and SKETCH not in taken:
            raise InputError(f"it holds a {taken[0]} that is no part of a result. Name another.")
        if taken and not overwrite:
            raise InputError("it already holds a result. Name another folder, or use --overwrite.")
    return folder.absolute()


def cleared(folder: Path | None) -> Path | None:
    """Remove the old result from a claimed folder, now that a new one is sure to come."""
    if folder is not None:
        for name in reversed(OWN_FILES):
            (folder / name).unlink(missing_ok=True)
    return folder


def contents(folder: Path) -> dict[str, Any]:
    """The fields of the result stored in a folder."""
    with blame(folder):
        if not (folder / SUMMARY).is_file():
            raise InputError(f"there is no {SUMMARY} here. Name a folder that a command wrote.")
        try:
            summary, sketch = (json.loads(read_bytes(folder / n)) for n in (SUMMARY, SKETCH))
            newer, text = summary["format"] > FORMAT, read_bytes(folder / SCENARIO).decode()
            tomllib.loads(text)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"this result is damaged ({error}). Run its scenario again.") from None
        if newer:
            raise InputError(f"format {summary['format']} is newer than this release. Upgrade.")
    paths = {name: folder.absolute() / f"{name}.parquet" for name in TABLES}
    tables = {name: path for name, path in paths.items() if path.exists()}
    return {"summary": summary, "scenario_text": text, "sketch": sketch, "tables": tables}
