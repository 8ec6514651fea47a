"""Results on stdout; progress, notes and errors on stderr. Users' text is never markup."""

import codecs
import io
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from rich.console import Console
from rich.text import Text

from misreport.base.progress import watching

PIPED_WIDTH = 120
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

# How our own signs are written where the terminal's encoding lacks them.
SPELT = {
    **{"−": "-", "–": "-", "±": "+/-", "×": "x", "÷": "/", "·": "*", "•": "*", "…": "..."},
    **{"≤": "<=", "≥": ">=", "≈": "~", "≠": "!=", "→": "->", "∞": "infinity", "½": "1/2"},
    **{"“": '"', "”": '"', "‘": "'", "’": "'", "′": "'", "²": "^2", "³": "^3"},
    **{"ε": "epsilon", "σ": "sigma", "ρ": "rho", "μ": "mu", "Δ": "Delta", "Φ": "Phi"},
    **{"€": "EUR", "£": "GBP"},
}
SPELLING = "misreport-spelling"


def _spelt(error: Any) -> tuple[str, int]:
    """Any other character becomes its escape, so that no two names come to look alike."""
    lacking = "".join(SPELT.get(sign, sign) for sign in error.object[error.start : error.end])
    return lacking.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error(SPELLING, _spelt)


def spell_out_signs() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=SPELLING)


def as_printed(text: str) -> str:
    """The text as stdout will hold it, which a layout must measure."""
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, SPELLING).decode(encoding)


def open_console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    width = shutil.get_terminal_size((PIPED_WIDTH, 24)).columns
    return Console(file=stream, width=width, highlight=False, emoji=False)


def plain_text(words: str, style: str = "") -> Text:
    return Text(as_printed(CONTROL.sub(" ", words)), style)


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
