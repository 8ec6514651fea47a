"""A result's figures, and the one-file report that holds them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib.figure import Figure

from misreport.base.atomic import claimed_file, write_bytes
from misreport.base.errors import InputError, blame
from misreport.base.game import ReportingGame
from misreport.sim.destinations import Folder
from misreport.sim.folders import ANIMATION, REPORT, ResultFolder, locked_folder
from misreport.sim.results import Result
from misreport.sim.stored import blaming_damage, read, still_holds
from misreport.views import style
from misreport.views.animation import gif
from misreport.views.display import display_of
from misreport.views.page import page


def figures(result: Result | Folder) -> dict[str, Figure]:
    """Draw every figure that applies to a result.

    Args:
        result: A `Result`, or the folder that holds one.

    Returns:
        The matplotlib figures by name, in the order of the report.

    Example:
        >>> list(misreport.figures(misreport.solve("crawford-sobel")))
        ['cells']
    """
    with _opened(result) as opened:
        display = display_of(opened.definition)
        drawings, leading = display.figures(opened.kind), display.leading(opened)
        drawn = {n: drawings[n](opened) for n in sorted(drawings, key=lambda n: n != leading)}
    return {name: figure for name, figure in drawn.items() if figure is not None}


def report(
    result: Result | Folder,
    out: Folder | None = None,
    *,
    animate: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write the report, which is one HTML file.

    Args:
        result: A `Result`, or the folder that holds one.
        out: The file to write. By default, report.html in the result's folder.
        animate: Whether to write replay.gif beside it too.
        overwrite: Whether to replace a file that `out` names.

    Returns:
        The path of the report.

    Example:
        >>> misreport.report(misreport.solve("crawford-sobel"), "cells.html").name
        'cells.html'
    """
    with _opened(result) as opened:
        return _report(opened, out, animate, overwrite)


def _report(opened: Result, out: Folder | None, animate: bool, overwrite: bool) -> Path:
    if out is None and opened.folder is None:
        raise InputError("out: this result has no folder. Name a file for the report.")
    if out is None or (opened.folder and Path(out).absolute() == opened.folder / REPORT):
        assert opened.folder is not None
        with locked_folder(opened.folder) as folder:
            return report_into(folder, opened, animate)
    inputs = opened.sources.values()
    beside = Path(out).with_name(ANIMATION) if animate else None
    with (
        claimed_file(out, overwrite, inputs) as path,
        claimed_file(beside, overwrite, inputs) as to,
    ):
        assert path is not None
        for name, content in _drawn(opened, animate).items():
            write_bytes(to if to and name == ANIMATION else path, content)
    return path


def report_into(folder: ResultFolder, result: Result, animate: bool = False) -> Path:
    """Write the report into the result's own folder, which is locked. That completes the result."""
    if not still_holds(folder.path, result):
        raise InputError(f"{folder.path}: its result has been replaced. Read the folder again.")
    folder.check_replaceable([REPORT, *[ANIMATION] * animate])
    folder.write(_drawn(result, animate))
    folder.publish()
    return folder.path / REPORT


def _drawn(result: Result, animate: bool) -> dict[str, bytes]:
    display, files = display_of(result.definition), {}
    rounds = display.replay(result)
    if animate:
        if rounds is None:
            raise InputError(
                "animate: this result has no agents to replay. It takes a run or a comparison "
                "that finished with record.agents = true."
            )
        files[ANIMATION] = gif(rounds, result.summary["title"])
    with style.on_a_page():
        drawn, first = figures(result), None
    if drawn:
        with style.narrow():
            first = display.figures(result.kind)[next(iter(drawn))](result)
    return {**files, REPORT: page(result, drawn, first, rounds).encode()}


@contextmanager
def _opened(result: Result | Folder) -> Iterator[Result]:
    if isinstance(result, Result):
        yield result
        return
    stored = read(result)
    with blame(result):
        ReportingGame.named(stored.summary["game"])
    with blaming_damage(Path(result)):
        yield stored
