"""Rows that may not be data: those that are too short or too long, and totals."""

import json
import re
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from misreport.errors import InputError, counted, listing
from misreport.scenarios.readers import words
from misreport.scenarios.readers.outline import Expected, Grid, rows_named

if TYPE_CHECKING:
    from misreport.scenarios.readers.table import Table

_LEADING = 3  # the columns in which a total is announced
_MEANS = ("average", "mean")
_WORDS = ("total", "totaal", "sum", "somme", "gesamt", "ergebnis", *_MEANS)
_WORD = rf"(sub|zwischen|gesamt)?({'|'.join(_WORDS)})(s|e|me)?"
_TOTAL = re.compile(rf"{_WORD}\b.{{0,40}}|.{{0,40}}\b{_WORD}\W?")
_ROUNDING = 0.005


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
    width = grid.lengths.loc[: lengths.index[0] - 1].iloc[-1] if table.has_header else lengths.max()
    if ragged is None:
        # Exports omit cells that are empty, but then they do so in more than one row.
        is_told = table.has_header or len(table.columns) - 1 in expected.keys
        ragged = is_told and grid.separator != " " and (counts[counts.index < width] > 1).all()
    beyond = grid.cells.loc[lengths.index].iloc[:, width:].notna().any(axis=1)
    width = width if table.has_header or ragged else usual
    is_odd = beyond | (lengths > max(width, usual)) & (not table.has_header)
    if not ragged:
        is_odd |= lengths < min(width, len(table.columns))
    if is_odd.any():
        row = (1 / lengths.map(counts) * is_odd).idxmax()
        fix = "Mend it, or set `separator` or `drop_rows`."
        if lengths[row] < width and row == lengths.index[-1]:
            fix = "The file looks cut off. Fetch it again, or list the row in `drop_rows`."
        if not beyond[row]:
            fix += " If rows omit their last cells where those are empty, set `ragged` = true."
        raise InputError(
            f"row {row}: {counted(lengths[row], 'cell')}, where the table has "
            f"{counted(width, 'column')}. {fix}"
        )
    if short := [title for title in table.columns[lengths.min() :] if table.has_header]:
        table.notes.append(f"where a row stops short of {listing(short)}, that is taken as empty.")


def check_totals(table: "Table") -> None:
    """A row called Total may be a supplier of that name, unless its numbers add up."""
    named: dict[int, str] = {}
    for column in map(table.__getitem__, table.columns[:_LEADING]):
        text = "" if column.holds_numbers else "\n".join(column.spellings).casefold()
        if table.layout.drop_rows is None and any(word in text for word in _WORDS):
            is_called = [bool(_TOTAL.fullmatch(words.fold(name))) for name in column.spellings]
            rows = np.flatnonzero(column.per_cell(is_called, False, bool))
            named = {row: column.spellings[column.codes[row]] for row in rows.tolist()} | named
    if not named or len(named) == len(table):
        return
    names, is_data = pd.Series(named).sort_index(), ~np.isin(range(len(table)), list(named))
    is_mean, runs = names.str.casefold().isin(_MEANS), (~is_data).cumsum()
    of_all = of_run = np.zeros(len(names), bool)
    for column in map(table.__getitem__, table.columns):
        numbers = column.per_cell(column.readings, np.nan, float)
        is_added = is_data & np.isfinite(numbers)
        own = np.where(np.isin(numbers, numbers[is_added]), np.nan, numbers)[~is_data]
        sums = np.bincount(runs, np.where(is_added, numbers, 0))
        whole = sums.sum() / np.where(is_mean, max(1, is_added.sum()), 1)
        is_gap = (column.codes[~is_data] < 0) & (column.codes[is_data] >= 0).all()
        with_namesakes = numbers[np.isfinite(numbers)].sum() - own
        of_all = (
            of_all | is_gap | np.isclose(own, [whole, with_namesakes], _ROUNDING, 0).any(axis=0)
        )
        of_run = of_run | np.isclose(own, [sums[:-1], sums[1:]], _ROUNDING, 0).any(axis=0)
    # Among many rows, a few equal the sum of their neighbours by chance.
    of_run &= pd.Series(of_run).groupby(names.to_numpy()).mean().mean() >= 0.5
    by_name = pd.Series(of_all | of_run).groupby(names.to_numpy(), sort=False).agg(["mean", "size"])
    is_last = of_all[-1] and not is_data[-1]
    if (by_name["mean"] > 0.5).any() or is_last:
        doubtful = by_name.index[(by_name["mean"] > 0.5) | (by_name["size"] == 1)].tolist()
        rows = table.cells.index[names.index[names.isin(doubtful)] if doubtful else [-1]]
        listed = json.dumps(doubtful[:12] or rows.tolist(), ensure_ascii=False)
        raise InputError(
            f"{rows_named(rows)} may hold a total, and not data. If so, set `drop_rows` = "
            f"{listed}, where * may stand for any text. If not, set it to []."
        )
