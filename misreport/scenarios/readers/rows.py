"""Rows that may not be data: those that a key names, and those too short or too long."""

import re
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from misreport.base.errors import InputError, counted, listing
from misreport.scenarios.readers import words
from misreport.scenarios.readers.outline import Expected, Grid, rows_named

if TYPE_CHECKING:
    from misreport.scenarios.readers.table import Table


def without_dropped(table: "Table") -> "Table":
    """The table but for its `drop_rows`. In a text, * stands for any characters."""
    if not (wanted := table.layout.drop_rows):
        return table
    dropped = table.cells.index.isin([row for row in wanted if isinstance(row, int)])
    patterns = [re.sub(r"([?[])", r"[\1]", words.fold(p)) for p in wanted if isinstance(p, str)]
    for column in map(table.__getitem__, table.columns if patterns else ()):
        matches = [any(fnmatchcase(words.fold(s), p) for p in patterns) for s in column.spellings]
        dropped |= column.per_cell(matches, False, bool)
    if dropped.all():
        raise InputError("`drop_rows` leaves no rows.")
    which = rows_named(table.cells.index[dropped]) if dropped.any() else "no row"
    table.notes.append(f"left out {which}, by `drop_rows`.")
    return table.holding(table.cells[~dropped])


def check_lengths(table: "Table", grid: Grid, expected: Expected) -> None:
    """A cell too few or too many would shift the rest of its row into the wrong columns."""
    assert grid.lengths is not None
    lengths, ragged = grid.lengths.loc[table.cells.index], table.layout.ragged
    counts, usual = lengths.value_counts(), int(lengths.mode().min())
    header = grid.lengths.loc[: lengths.index[0] - 1]
    width = header.iloc[-1] if table.has_header else lengths.max()
    if ragged is None:
        # Exports omit cells that are empty, but then they do so in more than one row.
        is_told = table.has_header or len(table.columns) - 1 in expected.keys
        ragged = is_told and grid.separator != " " and (counts[counts.index < width] > 1).all()
    if not (table.has_header or ragged):
        width = usual
    is_odd = overflows = grid.cells.iloc[:, width:].notna().any(axis=1)[lengths.index]
    if not table.layout.ragged:
        is_odd = is_odd | (lengths > max(width, usual))
    if not ragged:
        is_odd = is_odd | (lengths < min(width, len(table.columns)))
    if is_odd.any():
        row = lengths[is_odd].map(counts).idxmin()
        fix = "Mend it, or set `separator`, `skip_rows` or `drop_rows`."
        if lengths[row] < width and row == lengths.index[-1]:
            fix = "The file looks cut off. Fetch it again, or list the row in `drop_rows`."
        if not (table.has_header and overflows[row]):
            fix += " If rows omit their last cells where those are empty, set `ragged` = true."
        raise InputError(
            f"row {row}: {counted(lengths[row], 'cell')}, where the table has "
            f"{counted(width, 'column')}. {fix}"
        )
    if short := [title for title in table.columns[lengths.min() :] if table.has_header]:
        table.notes.append(f"where a row stops short of {listing(short)}, that is taken as empty.")
