"""The table within a sheet or a text file: its header, and the titles and notes around it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from misreport.base.arrays import Array
from misreport.base.errors import InputError, counted, listing
from misreport.scenarios.readers import words
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.numerals import is_number

_TOP_ROWS, _SAMPLE_ROWS, _SAMPLE_COLUMNS = 30, 200, 100
_NUMBER, _ANSWER = "0", "yes or no"
_FOOTNOTE = re.compile(r"[*†#] |\*+\w|```|(source|note)s?:|\(\d+ rows", re.IGNORECASE)
_YEAR = re.compile(r"(19|20)\d\d")
_BAD_CELL = re.compile(r"\W*|#\S+[!?]")  # a dash, or a spreadsheet's error


class Grid(NamedTuple):
    """The rows that are not blank, by their numbers. In text, each has its own length."""

    cells: pd.DataFrame
    lengths: pd.Series | None = None
    separator: str | None = None


@dataclass(frozen=True)
class Expected:
    """The columns that a scenario names, and the headings that are usual in its kind of table.

    Each row of data has one of the `values`, if any are given.
    `check_width` may refuse a text file by its number of columns, before all of it is read.
    """

    keys: Collection[object] = ()
    headings: Collection[str] = ()
    values: Iterable[Iterable[str]] = ()
    check_width: Callable[[int], None] = lambda columns: None

    @cached_property
    def folded_values(self) -> set[str]:
        return {value.casefold() for each in self.values for value in each}

    def named_in(self, cells: Iterable[str]) -> int:
        names = {words.fold(key) for key in self.keys if isinstance(key, str)}
        return len(names & {words.fold(cell) for cell in cells if not is_number(cell)})

    def knows(self, cell: str) -> bool:
        return bool(self.named_in([cell])) or words.heading(cell) in {"id", "name", *self.headings}


def outlined(
    grid: Grid, layout: Layout, expected: Expected
) -> tuple[pd.DataFrame, bool, list[str]]:
    """The table under its headings, whether the file has those, and notes on what is left out."""
    cells, notes = grid.cells.loc[(layout.skip_rows or 0) + 1 :], []
    if not len(cells):
        raise InputError(f"there are no rows{' below `skip_rows`' * bool(layout.skip_rows)}.")
    filled = cells.notna().sum(axis=1).to_numpy()
    width = int(pd.Series(filled).mode().max())

    def leave_out(rows: pd.DataFrame, why: str) -> None:
        if len(rows):
            text = words.quoted(" ".join(filter(None, _texts(rows[:1])[0])))
            notes.append(f"left out {rows_named(rows.index)}, {why} ({text}).")

    first, has_header = _first_row(cells, filled, width, layout, expected)
    header, stop = _texts(cells[first : first + 1])[0] if has_header else [], len(cells)
    if not has_header:
        notes.append("no header row, so columns are numbered from 0.")
    elif layout.header is None and not expected.named_in(header):
        shown = words.quoted(", ".join(filter(None, header)))
        notes.append(f"row {cells.index[first]} is taken as the header ({shown}).")
    leave_out(cells[:first], "above the table")
    while layout.drop_rows != [] and stop > first + 2 and _is_footnote(cells[first:stop], width):
        stop -= 1
    leave_out(cells[stop:], "below the table")
    if blank := int(cells.index[stop - 1] - cells.index[first]) - (stop - 1 - first):
        notes.append(f"left out {counted(blank, 'blank row')}.")
    body = cells[first + has_header : stop]
    if has_header:
        lead = cells.iloc[first].first_valid_index()
        alike = body[body[lead].isin([cells.iloc[first][lead]])]
        again = alike.loc[[row == header for row in _texts(alike)]]
        leave_out(again, "where the header is repeated")
        body = body.drop(again.index) if len(again) else body
    if not len(body):
        raise InputError("there are no rows below the header. If it is data, set `header`.")
    # Empty margins go. Without a header the left one stays, as positions count from it.
    names = header or [""] * body.shape[1]
    used = [i for i, any_cell in enumerate(body.notna().any()) if any_cell or names[i]]
    kept = slice(used[0] if has_header else 0, used[-1] + 1)
    return body.iloc[:, kept].set_axis(names[kept], axis=1), has_header, notes


def _is_footnote(cells: pd.DataFrame, width: int) -> bool:
    """Whether the last row is a remark. Any other short one may be a row that was cut off."""
    last = cells.iloc[-1].dropna()
    texts, is_apart = list(map(words.spelt, last)), cells.index[-1] > cells.index[-2] + 1
    if len(texts) >= width or any(map(is_number, texts[1:])):
        return False
    above = _texts(cells[last.index[:1]][-_SAMPLE_ROWS:-1])
    is_prose = len(texts) == 1 and " " in texts[0]
    is_unlike = is_apart or not any(" " in cell for (cell,) in above[1:])
    return bool(_FOOTNOTE.match(texts[0])) or (is_prose and is_unlike)


def rows_named(numbers: Collection[int]) -> str:
    return f"row{'s' * (len(numbers) > 1)} {listing(numbers)}"


def _texts(cells: pd.DataFrame) -> list[list[str]]:
    return [list(map(words.spelt, row)) for row in cells.to_numpy(object, na_value="")]


def _first_row(
    cells: pd.DataFrame, filled: Array, width: int, layout: Layout, expected: Expected
) -> tuple[int, bool]:
    """The place of the table's first row, below any titles, and whether that row is a header."""
    top = _texts(cells[: _TOP_ROWS if layout.skip_rows is None else 1])
    blank = layout.missing_cells() | words.NOT_AVAILABLE - expected.folded_values
    folded = (map(words.fold, row) for row in _texts(cells.iloc[:_SAMPLE_ROWS, :_SAMPLE_COLUMNS]))
    sample = [["" if cell in blank else cell for cell in row] for row in folded]

    @cache
    def is_header(place: int) -> bool | None:
        odd, usual = _contrast(sample[place], sample[place + 1 :], expected)
        if odd > 2 * usual or expected.named_in(top[place]):
            return True
        return False if usual and not odd else None

    def is_title(place: int, most: float) -> bool:
        is_comment = top[place][0].startswith("# ") and not expected.named_in(top[place])
        return (is_comment or filled[place] <= most) and is_header(place) is not False

    # Above a header, a title may fill half of the columns. Above data it has one cell.
    places = range(len(top))
    first, first_data = (
        next((place for place in places if not is_title(place, most)), 0)
        for most in (width / 2, min(1, width / 2))
    )
    if layout.header is False:
        return first_data, False
    known = [(expected.named_in(row), sum(map(expected.knows, set(row)))) for row in top]
    best = max(places[first:], key=known.__getitem__)
    if (known[best][0] or known[best][1] > (filled[best] <= filled[first])) and is_header(best):
        if not any(filled[place] >= width and is_header(place) is False for place in range(best)):
            return best, True
        if layout.header is None:
            raise InputError(
                f"row {cells.index[best]} looks like a header, but there is data above it. Move it "
                f"to the top, or set `header`, or `skip_rows` = {cells.index[best] - 1}."
            )
    verdict = is_header(first)
    is_below_fuller = first + 1 in places and filled[first + 1] > filled[first]
    if layout.header or (verdict and not (is_below_fuller and is_header(first + 1))):
        return first, True
    if is_header(first := first_data) is False:
        return first, False
    raise InputError(
        f"row {cells.index[first]}: cannot tell whether "
        f"{words.quoted(', '.join(filter(None, top[first])))} names the columns or is data. "
        "Set `header` to true or false; or, if it is a title, `skip_rows`."
    )


def _contrast(row: list[str], below: list[list[str]], expected: Expected) -> tuple[int, int]:
    """How many of a row's cells could not stand in their column, and how many are like it."""
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 5]
    is_counting = len(numbers) > 1 + (len(numbers) == len(row)) and set(np.diff(numbers)) == {1}
    if is_counting and not numbers[0] and (len(numbers) == len(row) > 3 or not row[0]):
        return len(row), 0  # as pandas heads columns that have no names
    below = [other for other in below if other != row]
    seen, usual = expected.folded_values.union(*below), 0
    odd = int(bool(expected.folded_values) and expected.folded_values.isdisjoint(row))
    for place, cell in enumerate(row):
        column = [other[place] for other in below if other[place]]
        shapes, shape = Counter(map(_shape, column)), _shape(cell)
        if shape == _NUMBER:
            # Columns may be headed 2024, or 1, 2, 3; so such numbers are no sign of data.
            is_year = _YEAR.fullmatch(cell) and cell not in seen
            usual += shape in shapes and not (is_year or (is_counting and cell.isdecimal()))
        elif cell and (cell in seen or (_NUMBER in shape and shape in shapes)):
            usual += 1
        elif not _BAD_CELL.fullmatch(cell):
            commonest, count = max(shapes.items(), key=lambda pair: pair[1], default=("", 0))
            # Among numbers, dates or answers a word stands out. Among names it does not.
            is_strict = commonest == _ANSWER or not any(map(str.isalpha, commonest))
            is_unlike = is_strict and 2 * count > len(column) and shape != commonest
            odd += expected.knows(cell) or is_unlike
    return odd - (is_counting and odd > 0), usual


def _shape(cell: str) -> str:
    """What cells of one kind have in common: q0 for q1 and q27."""
    if is_number(cell):
        return _NUMBER
    is_answer = cell in words.POSITIVE or cell in words.NEGATIVE
    return _ANSWER if is_answer else re.sub(r"\d+", "0", cell)
