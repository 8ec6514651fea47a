"""Results on stdout; progress, notes and errors on stderr. Users' text is never markup."""

import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout

from rich.console import Console
from rich.text import Text

from misreport.progress import watching

PIPED_WIDTH = 120
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def open_console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(errors="replace")  # a console that lacks a symbol still gets the rest
    width = shutil.get_terminal_size((PIPED_WIDTH, 24)).columns
    return Console(file=stream, width=width, highlight=False, emoji=False)


def plain_text(words: str, style: str = "") -> Text:
    return Text(CONTROL.sub(" ", words), style)


def complain(message: str) -> None:
    open_console(stderr=True).print(
        plain_text("Error: ", "bold red") + plain_text(message), soft_wrap=True
    )


def mention(message: str, style: str = "dim") -> None:
    open_console(stderr=True).print(plain_text(message, style), soft_wrap=True)


@contextmanager
def working(what: str) -> Iterator[Callable[[int, int], None]]:
    """A progress bar on a terminal, and a second for a long step such as training.

    Whatever users' own code prints goes to stderr meanwhile.
    """
    from rich import progress

    console = open_console(stderr=True)
    bar = progress.Progress(console=console, transient=True, disable=not console.is_terminal)
    task, step = bar.add_task(what, total=None), bar.add_task("", visible=False)

    def show_step(doing: str, done: int, total: int) -> None:
        bar.update(step, description=doing, completed=done, total=total, visible=done < total)

    with bar, redirect_stdout(sys.stderr), watching(show_step):
        yield lambda done, total: bar.update(task, completed=done, total=total)
