"""Results on stdout; progress, notes and errors on stderr. Users' text is never markup."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from misreport.sim.results import Result

PIPED_WIDTH = 120
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def _console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(errors="replace")  # a console that lacks a symbol still gets the rest
    width = shutil.get_terminal_size((PIPED_WIDTH, 24)).columns
    return Console(file=stream, width=width, highlight=False, emoji=False)


def _text(words: str, style: str = "") -> Text:
    return Text(CONTROL.sub(" ", words), style)


def complain(message: str) -> None:
    _console(stderr=True).print(_text("Error: ", "bold red") + _text(message), soft_wrap=True)


def mention(message: str, style: str = "dim") -> None:
    _console(stderr=True).print(_text(message, style), soft_wrap=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(
    title: str,
    columns: Sequence[str],
    rows: Sequence[Sequence[str]],
    words: Sequence[int],
    note: str = "",
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, heading in enumerate(columns):
        justify: Any = "left" if place in words else "right"
        table.add_column(_text(heading), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*map(_text, row))
    console = _console()
    console.print(_text(title, "bold"), table, *[_text(note, "dim")] * bool(note), "", sep="\n")


def print_result(result: "Result", as_json: bool) -> None:
    summary = result.summary
    for note in summary["notes"]:
        mention(note)
    for warning in summary["warnings"]:
        mention(f"Warning: {warning}", "yellow")
    if as_json:
        return print_json(summary)
    console = _console()
    console.print("", _text(summary["title"], "bold underline"), "", sep="\n")
    for panel in result.panels():
        print_table(panel.title, panel.columns, panel.rows, panel.words, panel.note)
    sentences = Table.grid(padding=(0, 1))
    for finding in result.findings:
        sentences.add_row("•", _text(finding))
    console.print(Padding(sentences, (0, 0, 1, 0), expand=False))
    return None


@contextmanager
def working(what: str) -> Iterator[Callable[[int, int], None]]:
    """A progress bar on a terminal. Whatever users' own code prints goes to stderr meanwhile."""
    from rich import progress

    console = _console(stderr=True)
    bar = progress.Progress(console=console, transient=True, disable=not console.is_terminal)
    with bar, redirect_stdout(sys.stderr):
        task = bar.add_task(what, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
