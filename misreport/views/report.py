"""A result's figures, and the one-file report that holds them."""

from pathlib import Path

from matplotlib.figure import Figure

from misreport.atomic import claim_file, write_bytes
from misreport.errors import InputError
from misreport.sim.results import Folder, Result
from misreport.sim.stored import read
from misreport.views.animation import gif
from misreport.views.figures import FIGURES
from misreport.views.page import page
from misreport.views.replay import replay

REPORT, ANIMATION = "report.html", "replay.gif"


def figures(result: Result | Folder) -> dict[str, Figure]:
    """Every figure that applies to a result or a result's folder, by name, in report order."""
    opened = _opened(result)
    drawn = {name: draw(opened) for name, draw in FIGURES.get(opened.command, {}).items()}
    return {name: figure for name, figure in drawn.items() if figure is not None}


def report(
    result: Result | Folder,
    out: Folder | None = None,
    *,
    animate: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write report.html into the result's folder, or to the file `out`, and return its path.

    `animate` also writes replay.gif beside it.
    """
    opened = _opened(result)
    if out is None and opened.folder is None:
        raise InputError("out: this result has no folder. Name a file for the report.")
    inputs = opened.summary["inputs"]
    path = claim_file(out, overwrite, inputs) or Path(opened.folder or "", REPORT)
    rounds = replay(opened)
    if animate:
        if rounds is None:
            raise InputError(
                "animate: this result has no agents to replay. It takes a run or a comparison "
                "that finished with record.agents = true."
            )
        beside = path.with_name(ANIMATION)
        claim_file(beside, overwrite or out is None, inputs)
        write_bytes(beside, gif(rounds, opened.summary["title"]))
    write_bytes(path, page(opened, figures(opened), rounds).encode())
    return path


def _opened(result: Result | Folder) -> Result:
    return result if isinstance(result, Result) else read(result)
