"""What a result's folder tells about the scenario that it keeps."""

import json
from pathlib import Path
from typing import Any

SUMMARY, SCENARIO = "summary.json", "scenario.toml"
KEPT_FRAME = r"inputs/[0-9a-f]{12}\.parquet"


def stored_summary(folder: Path) -> dict[str, Any] | None:
    """The folder's summary; None if there is none, or it is some other program's."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        ours = "misreport" in summary["versions"] and {"command", "game", "inputs"} <= set(summary)
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return summary if ours else None
