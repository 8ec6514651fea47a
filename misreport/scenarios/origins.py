"""What a result's folder tells about the scenario that it keeps."""

import json
from pathlib import Path
from typing import Any

from misreport.base.errors import InputError
from misreport.scenarios.files import shown

SUMMARY, SCENARIO, SKETCH = "summary.json", "scenario.toml", "sketch.json"
# Two keys of the sketch: the files that we wrote, and where the data files were.
MANIFEST, PLACES = "written", "places"
KEPT_FRAME = r"inputs/[0-9a-f]{12}\.parquet"


def stored_json(path: Path) -> dict[str, Any]:
    """The object in this file; an empty one if there is none."""
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return stored if isinstance(stored, dict) else {}


def stored_summary(folder: Path) -> dict[str, Any] | None:
    """The folder's summary; None if there is none, it is damaged, or it is another program's."""
    summary = stored_json(folder / SUMMARY)
    kinds = {"command": str, "game": str, "inputs": dict, "versions": dict}
    is_ours = all(isinstance(summary.get(key), kind) for key, kind in kinds.items())
    return summary if is_ours and "misreport" in summary["versions"] else None


def unreadable(path: Path) -> InputError:
    """The error for a file of a stored result that is missing or cannot be parsed."""
    fault = "cannot be read" if path.exists() else "is missing"
    return damaged(path.parent, f"{path.name} {fault}")


def damaged(folder: Path, cause: str) -> InputError:
    """The error for a stored result that cannot be read."""
    fix = f"Copy it again, or run {shown(folder / SCENARIO)} into another folder."
    if cause.startswith(SCENARIO):
        fix = "Copy it again, or repeat the command that wrote it."
    return InputError(f"this result is damaged ({' '.join(cause.split())}). {fix}", [shown(folder)])
