"""Tables that fit the terminal."""

from collections.abc import Sequence
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.table import Table

from misreport.base.tables import Panel
from misreport.cli.terminal import as_printed, open_console, plain_text

GAP = 2
Rows = Sequence[Sequence[str]]


def print_table(panel: Panel) -> None:
    """Numbers and words are never broken. A table too wide for that is printed in parts."""
    console, columns = open_console(), [as_printed(heading) for heading in panel.columns]
    rows, words = [[as_printed(cell) for cell in row] for row in panel.rows], panel.words
    least = _least_widths(columns, rows, words, console.width)
    if len(_parts(least, console.width)) > 1:
        rows = [[cell.replace(as_printed(" ± "), as_printed("±")) for cell in row] for row in rows]
        least = _least_widths(columns, rows, words, console.width)
    longest = [max(map(cell_len, column)) for column in zip(columns, *rows, strict=True)]
    console.print(plain_text(panel.title, "bold"), end="")
    for part in _parts(least, console.width):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        widths = _widened({place: least[place] for place in part}, longest, console.width)
        for place, width in widths.items():
            justify: Any = "left" if place in words else "right"
            table.add_column(
                plain_text(columns[place]), justify=justify, overflow="fold", width=width
            )
        for row in rows:
            table.add_row(*(plain_text(row[place]) for place in part))
        console.print()
        console.print(table)
    console.print(*[plain_text(panel.note, "dim")] * bool(panel.note), "", sep="\n")


def _least_widths(columns: Sequence[str], rows: Rows, words: Sequence[int], room: int) -> list[int]:
    widths = []
    for place, (heading, *cells) in enumerate(zip(columns, *rows, strict=True)):
        unbroken = [] if place and place in words else cells
        pieces = [*unbroken, *" ".join([heading, *cells]).split()]
        widths.append(min(max(map(cell_len, pieces), default=0), room // 3))
    return widths


def _parts(widths: Sequence[int], room: int) -> list[list[int]]:
    """Runs of columns that fit, each led by the first."""
    parts = [[0]]
    for place in range(1, len(widths)):
        if sum(widths[other] + GAP for other in parts[-1]) + widths[place] > room:
            parts.append([0])
        parts[-1].append(place)
    return parts


def _widened(least: dict[int, int], most: Sequence[int], room: int) -> dict[int, int]:
    """Widths from `least` towards `most`, with the spare room shared out a cell at a time."""
    widths = dict(least)
    spare = room - sum(widths.values()) - GAP * (len(widths) - 1)
    while spare > 0 and (wanting := [place for place in widths if widths[place] < most[place]]):
        for place in wanting[:spare]:
            widths[place] += 1
        spare -= len(wanting)
    return widths
