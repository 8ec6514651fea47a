"""A cell too few or too many would shift the rest of its row into the wrong columns."""

from typing import TYPE_CHECKING

import pandas as pd

from misreport.base.errors import InputError, counted, listing
from misreport.scenarios.readers.outline import Expected

if TYPE_CHECKING:
    from misreport.scenarios.readers.table import Table


def check_lengths(
    table: "Table", grid: pd.DataFrame, every: pd.Series, header_row: int | None, expected: Expected
) -> None:
    """`grid` has all the rows of a text file, and `every` has their lengths."""
    lengths, ragged = every.loc[table.cells.index], table.layout.ragged
    counts, usual = lengths.value_counts(), int(lengths.mode().min())
    width = lengths.max() if header_row is None else every[header_row]
    if ragged is None:
        # Exports omit cells that are empty, but then they do so in more than one row.
        is_told = table.has_header or len(table.columns) - 1 in expected.keys
        ragged = is_told and table.separator != " " and (counts[counts.index < width] > 1).all()
    if not (table.has_header or ragged):
        width = usual
    is_odd = overflows = grid.iloc[:, width:].notna().any(axis=1)[lengths.index]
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
        table.note(f"where a row stops short of {listing(short)}, that is taken as empty.")
