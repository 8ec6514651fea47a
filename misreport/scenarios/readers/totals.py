"""Rows that add up other rows. One that is only called Total may be a supplier of that name."""

import json
import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from misreport.base.errors import InputError
from misreport.scenarios.readers import words

if TYPE_CHECKING:
    from misreport.scenarios.readers.table import Table

_MEANS = ("average", "mean")
_WORDS = ("total", "totaal", "sum", "somme", "gesamt", "ergebnis", *_MEANS)
_WORD = rf"(sub|zwischen|gesamt)?({'|'.join(_WORDS)})(s|e|me)?"
_TOTAL = re.compile(rf"{_WORD}\b.{{0,40}}|.{{0,40}}\b{_WORD}\W?|all")
_LEADING = 3  # the columns in which a total is announced
_ROUNDING, _SAMPLE = 0.01, 100
_MANY_ROWS = 10  # of fewer, one number may be the sum of the others by chance
_DWARFS = 2.5  # times the largest of the other rows


def check_totals(table: "Table") -> None:
    """Ask about the rows called Total, if most of them add up; and about a last row that does."""
    names = _candidates(table).drop(table.matching(table.layout.keep_rows), errors="ignore")
    if not 0 < len(names) < len(table):
        return
    adds_up, called = _add_up(table, names), names[names != ""]
    # Among the many rows of a supplier called Total, a few add up by chance.
    totals = called[adds_up[called.index].groupby(called).transform("mean") > 0.5]
    listed, rows = totals.unique().tolist(), totals.index.tolist()
    if adds_up.get(last := int(table.cells.index[-1])) and last not in rows:
        listed, rows = [*listed, last], [*rows, last]
    if rows:
        listed = json.dumps([*(table.layout.drop_rows or ()), *listed], ensure_ascii=False)
        raise InputError(
            f"{words.rows(rows)} may hold a total, and not data. If so, set `drop_rows` = "
            f"{listed}, where * may stand for any text. List any that are data in `keep_rows`."
        )
    if len(lone := called.drop_duplicates(keep=False)):
        table.note(f"no sum was found in {words.rows(lone.index)}, so that is data.")


def _candidates(table: "Table") -> pd.Series:
    """By row number, the names of the rows that are called totals; and "" for a huge last row."""
    names, numbers = dict[int, str](), table.cells.index
    for column in map(table.__getitem__, table.columns[:_LEADING]):
        text = "" if column.holds_numbers else "\n".join(column.spellings).casefold()
        if any(word in text for word in _WORDS):
            is_called = [bool(_TOTAL.fullmatch(words.fold(name))) for name in column.spellings]
            for row in np.flatnonzero(column.per_cell(is_called, False, bool)):
                names.setdefault(numbers[row], column.spellings[column.codes[row]])
    # Average is also a grade, and the name of a type. As a summary it comes last.
    names = {r: n for r, n in names.items() if n.casefold() not in _MEANS or r in numbers[-2:]}
    for text in map(words.spelt, table.cells.iloc[-1].dropna()):
        if _TOTAL.fullmatch(words.fold(text)):
            names.setdefault(numbers[-1], text)
    end = _numbers(table.holding(table.cells.iloc[-_SAMPLE:, :_SAMPLE]))
    above = end[:-1].drop(names, errors="ignore").sum(min_count=3)
    if ((above > 0) & (end.iloc[-1] >= (1 - _ROUNDING) * above)).any():
        names.setdefault(numbers[-1], "")
    return pd.Series(names, dtype=object).sort_index()


def _numbers(table: "Table") -> pd.DataFrame:
    columns = map(table.__getitem__, table.columns)
    numbers = np.column_stack([each.per_cell(each.readings, np.nan, float) for each in columns])
    return pd.DataFrame(np.where(np.isinf(numbers), np.nan, numbers), table.cells.index)


def _add_up(table: "Table", names: pd.Series) -> pd.Series:
    """Which of these rows have the sum or mean of all the others, or the sum of those beside."""
    numbers, is_doubted = _numbers(table), table.cells.index.isin(names.index)
    data, own = numbers[~is_doubted], numbers[is_doubted]
    runs = data.groupby(is_doubted.cumsum()[~is_doubted]).sum().reindex(range(len(own) + 1))
    is_mean = names.str.casefold().isin(_MEANS).to_numpy()
    whole = np.where(is_mean[:, None], data.mean(), data.sum())
    sums = whole, runs[:-1], runs[1:], numbers.sum() - own
    is_sum = np.any([np.isclose(own, each, _ROUNDING, 0) for each in sums], axis=0)
    # One sum is enough, but not if it is a usual value of its column.
    is_new_sum = is_sum & ~own.isin(data.to_dict("list"))
    has_all = (is_sum == own.notna()).all(axis=1) & (is_sum.sum(axis=1) > 1) & (len(data) > 1)
    # A total that is out of date still dwarfs the rest.
    is_huge = ((own > data.sum(min_count=3) / 2) & (own > _DWARFS * data.abs().max())).any(axis=1)
    is_called = names != ""
    # Numbers of both signs sum to something small, which one of many columns may hit by chance.
    is_plain = (is_new_sum & (data.min() >= 0).to_numpy()).any(axis=1) & (len(data) >= _MANY_ROWS)
    return has_all | is_plain | ((is_new_sum.any(axis=1) | is_huge) & is_called)
