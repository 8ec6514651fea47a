"""Rows that add up other rows. One that is only called Total may be a supplier of that name."""

import json
import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.scenarios.readers import words
from misreport.scenarios.readers.outline import rows_named

if TYPE_CHECKING:
    from misreport.scenarios.readers.table import Table

_LEADING = 3  # the columns in which a total is announced
_MEANS = ("average", "mean")
_WORDS = ("total", "totaal", "sum", "somme", "gesamt", "ergebnis", *_MEANS)
_WORD = rf"(sub|zwischen|gesamt)?({'|'.join(_WORDS)})(s|e|me)?"
_TOTAL = re.compile(rf"{_WORD}\b.{{0,40}}|.{{0,40}}\b{_WORD}\W?|all")
_ROUNDING, _SAMPLE_ROWS = 0.005, 100
_MANY_ROWS = 10  # of fewer, one number may be the sum of the others by chance
_DWARFS = 2.5  # times the largest of the other rows


def check_totals(table: "Table") -> None:
    if not 0 < len(names := _candidates(table)) < len(table):
        return
    is_total = pd.Series(_add_up(table, names), names.index)
    by_name = is_total.groupby(names, sort=False).agg(["mean", "size"])
    # A name counts if most of its rows add up. Beside it, so may a total of a single row.
    doubtful = by_name.index[(by_name["mean"] > 0.5) | (by_name["size"] == 1)].tolist()
    if (by_name["mean"] > 0.5).any():
        is_listed = names.isin(doubtful) & (is_total | (names != ""))
    elif is_total.get(len(table) - 1):  # below the rows of a supplier of the same name
        names.iloc[-1] = ""
        is_listed = names == ""
    else:
        if len(lone := table.cells.index[names.index[names.isin(doubtful) & (names != "")]]):
            table.notes.append(f"no sum was found in {rows_named(lone)}, so that is read as data.")
        return
    rows = table.cells.index[names.index[is_listed]].tolist()
    entries = (name or row for name, row in zip(names[is_listed], rows, strict=True))
    listed = list(dict.fromkeys(entries))
    raise InputError(
        f"{rows_named(rows)} may hold a total, and not data. If so, set `drop_rows` = "
        f"{json.dumps(listed, ensure_ascii=False)}, where * may stand for any text. "
        "If not, set it to []."
    )


def _candidates(table: "Table") -> pd.Series:
    """By place, the names of the rows that are called totals; or "" for a last row that is huge."""
    names: dict[int, str] = {}
    for column in map(table.__getitem__, table.columns[:_LEADING]):
        text = "" if column.holds_numbers else "\n".join(column.spellings).casefold()
        if any(word in text for word in _WORDS):
            is_called = [bool(_TOTAL.fullmatch(words.fold(name))) for name in column.spellings]
            for row in np.flatnonzero(column.per_cell(is_called, False, bool)).tolist():
                names.setdefault(row, column.spellings[column.codes[row]])
    # Average is also a grade, and the name of a type. As a summary it comes last.
    names = {r: n for r, n in names.items() if n.casefold() not in _MEANS or r >= len(table) - 2}
    last = len(table) - 1
    for text in map(words.spelt, table.cells.iloc[-1].dropna()):
        if _TOTAL.fullmatch(words.fold(text)):
            names.setdefault(last, text)
    sample = np.setdiff1d(range(max(0, last - _SAMPLE_ROWS), last + 1), list(names))
    end = table.holding(table.cells.iloc[sample, :_SAMPLE_ROWS])
    for column in map(end.__getitem__, end.columns if last not in names else ()):
        *above, own = np.nan_to_num(column.per_cell(column.readings, 0, float), posinf=0, neginf=0)
        if np.count_nonzero(above) > 2 and own >= (1 - _ROUNDING) * sum(above) > 0:
            names[last] = ""
    return pd.Series(names, dtype=object).sort_index()


def _add_up(table: "Table", names: pd.Series) -> Array:
    """Which of these rows have the sum or mean of all the others, or the sum of those beside."""
    is_data, is_called = ~np.isin(range(len(table)), names.index), (names != "").to_numpy()
    is_mean, runs = np.isin([name.casefold() for name in names], _MEANS), (~is_data).cumsum()
    of_all, of_run = np.zeros((2, len(names)), bool)
    numeric, adding = np.zeros((2, len(names)), int)
    for column in map(table.__getitem__, table.columns):
        numbers = column.per_cell(column.readings, np.nan, float)
        numbers[np.isinf(numbers)] = np.nan
        data, own = numbers[is_data & ~np.isnan(numbers)], numbers[~is_data]
        whole = data.sum() / np.where(is_mean, max(1, len(data)), 1)
        rounding = _ROUNDING * np.where(is_mean, 4, 1)
        adds_up = np.isclose(own, [whole, np.nansum(numbers) - own], rounding, 0).any(axis=0)
        numeric, adding = numeric + ~np.isnan(own), adding + (adds_up & (len(data) > 1))
        own = np.where(np.isin(own, data), np.nan, own)  # a usual value tells nothing by itself
        of_all |= adds_up & ~np.isnan(own) & (is_called | (len(data) >= _MANY_ROWS))
        sums = np.bincount(runs, np.nan_to_num(numbers) * is_data)
        of_run |= np.isclose(own, [sums[:-1], sums[1:]], _ROUNDING, 0).any(axis=0) & ~is_mean
        # A total that is out of date still dwarfs the rest, or lacks a cell that all of them have.
        is_huge = (own > data.sum() / 2) & (own > _DWARFS * np.abs(data).max(initial=0))
        has_gap = (column.codes[~is_data] < 0) & (column.codes[is_data] >= 0).all() & ~is_mean
        of_all |= is_called & ((is_huge & (len(data) > 2)) | has_gap)
    # Among many rows, a few equal the sum of their neighbours by chance.
    is_habit = pd.Series(of_run).groupby(names.to_numpy()).mean().mean() >= 0.5
    is_all_sums = (adding == numeric) & (numeric > 1) & ~is_mean
    return of_all | (of_run & is_habit & is_called) | is_all_sums
