"""Tables that fit the terminal."""

from collections.abc import Sequence
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.table import Table

from misreport.cli.terminal import open_console, plain_text

GAP = 2


def print_table(
    title: str,
    columns: Sequence[str],
    rows: Sequence[Sequence[str]],
    words: Sequence[int],
    note: str = "",
) -> None:
    """Numbers and words are never broken. A table too wide for that is printed in parts."""
    console, widths = open_console(), []
    for place, heading in enumerate(columns):
        cells = [row[place] for row in rows]
        whole = [] if place in words and place else cells
        pieces = [*whole, *" ".join([heading, *cells]).split()]
        widths.append(min(max(map(cell_len, pieces), default=0), console.width // 3))
    longest = [max(map(cell_len, column)) for column in zip(columns, *rows, strict=True)]
    parts = [[0]]
    for place in range(1, len(columns)):
        if sum(widths[p] + GAP for p in parts[-1]) + widths[place] > console.width:
            parts.append([0])
        parts[-1].append(place)
    console.print(plain_text(title, "bold"))
    for part in parts:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        fitted = _fitted({place: widths[place] for place in part}, longest, console.width)
        for place in part:
            justify: Any = "left" if place in words else "right"
            table.add_column(
                plain_text(columns[place]), justify=justify, overflow="fold", width=fitted[place]
            )
        for row in rows:
            table.add_row(*(plain_text(row[place]) for place in part))
        console.print(table)
    console.print(*[plain_text(note, "dim")] * bool(note), "", sep="\n")


def _fitted(least: dict[int, int], most: Sequence[int], room: int) -> dict[int, int]:
    """Widths from `least` towards `most`, with the spare room shared out a cell at a time."""
    widths = dict(least)
    spare = room - sum(widths.values()) - GAP * (len(widths) - 1)
    while spare > 0 and (wanting := [place for place in widths if widths[place] < most[place]]):
        for place in wanting[:spare]:
            widths[place] += 1
        spare -= len(wanting)
    return widths
