"""The table within a sheet or a text file: its header, and the titles and notes around it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

import numpy as np
import pandas as pd

from misreport.base.errors import InputError, counted
from misreport.scenarios.readers import words
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.numerals import is_number

_TOP_ROWS, _SAMPLE_ROWS, _SAMPLE_COLUMNS = 30, 200, 100
_NUMBER, _ANSWER = "0", "yes or no"
_FOOTNOTE = re.compile(r"[*†#] |\*+\w|```|(source|note)s?:|\(\d+ rows", re.IGNORECASE)
_YEAR = re.compile(r"(19|20)\d\d")
_BAD_CELL = re.compile(r"\W*|#\S+[!?]")  # a dash, or a spreadsheet's error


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

    def named_in(self, cells: Iterable[str]) -> int:
        names = {words.fold(key) for key in self.keys if isinstance(key, str)}
        return len(names & {words.fold(cell) for cell in cells if not is_number(cell)})

    def knows(self, cell: str) -> bool:
        return bool(self.named_in([cell])) or words.heading(cell) in {"id", "name", *self.headings}


def outlined(
    cells: pd.DataFrame, layout: Layout, expected: Expected
) -> tuple[pd.DataFrame, int | None, list[str]]:
    """The table under its headings, the number of their row if any, and what was left out."""
    cells, notes = cells.loc[(layout.skip_rows or 0) + 1 :], []
    if not len(cells):
        raise InputError(f"there are no rows{' below `skip_rows`' if layout.skip_rows else ''}.")
    width = int(cells.notna().sum(axis=1).mode().max())
    first, has_header = _first_row(cells, width, layout, expected)
    titles, cells, stop = cells[:first], cells[first:], len(cells) - first
    while layout.drop_rows != [] and stop > 2 and _is_footnote(cells[:stop], width):
        stop -= 1
    left_out = {"above the table": titles, "below the table": cells[stop:]}
    body, header = cells[int(has_header) : stop], [""] * cells.shape[1]
    if has_header:
        header, lead = _texts(cells[:1])[0], cells.iloc[0].dropna()[:1]
        alike = body[body[lead.index[0]].isin(lead)]
        again = alike.loc[[row == header for row in _texts(alike)]]
        left_out["where the header is repeated"] = again
        body = body.drop(again.index) if len(again) else body
    if not len(body):
        raise InputError("there are no rows below the header. If it is data, set `header`.")

    if not has_header:
        notes.append("no header row, so columns are numbered from 0.")
    elif layout.header is None and not expected.named_in(header):
        notes.append(f"row {cells.index[0]} is taken as the header ({_shown(cells)}).")
    for why, rows in left_out.items():
        if len(rows):
            notes.append(f"left out {words.rows(rows.index)}, {why} ({_shown(rows)}).")
    if blank := int(cells.index[stop - 1] - cells.index[0]) + 1 - stop:
        notes.append(f"left out {counted(blank, 'blank row')}.")
    # Empty margins go. Without a header the left one stays, as positions count from it.
    used = [i for i, any_cell in enumerate(body.notna().any()) if any_cell or header[i]]
    kept = slice(used[0] if has_header else 0, used[-1] + 1)
    header_row = cells.index[0] if has_header else None
    return body.iloc[:, kept].set_axis(header[kept], axis=1), header_row, notes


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


def _texts(cells: pd.DataFrame) -> list[list[str]]:
    return [list(map(words.spelt, row)) for row in cells.to_numpy(object, na_value="")]


def _shown(cells: pd.DataFrame) -> str:
    return words.quoted(", ".join(filter(None, _texts(cells[:1])[0])))


def _first_row(
    cells: pd.DataFrame, width: int, layout: Layout, expected: Expected
) -> tuple[int, bool]:
    """The place of the table's first row, below any titles, and whether that row is a header.

    The header lies above the first full row of data, and has the most expected headings there.
    """
    top = _texts(cells[: _TOP_ROWS if layout.skip_rows is None else 1])
    values = {value.casefold() for each in expected.values for value in each}
    blank = layout.missing_cells() | (layout.not_available() - values)
    folded = (map(words.fold, row) for row in _texts(cells.iloc[:_SAMPLE_ROWS, :_SAMPLE_COLUMNS]))
    sample = [["" if cell in blank else cell for cell in row] for row in folded]
    filled = [sum(map(bool, row)) for row in top]

    @cache
    def is_header(place: int) -> bool | None:
        is_named = bool(expected.named_in(top[place]))
        return is_named or _is_header(sample[place], sample[place + 1 :], values, expected)

    def is_title(place: int) -> bool:
        is_comment = top[place][0].startswith("# ") and not expected.named_in(top[place])
        return (is_comment or filled[place] == 1 < width) and is_header(place) is not False

    def headings(place: int) -> tuple[int, int]:
        named, known = expected.named_in(top[place]), sum(map(expected.knows, set(top[place])))
        # One usual heading may be there by chance, unless its row is the fullest so far.
        is_telling = named or known > (filled[place] <= max(filled[:place], default=0))
        return (named, known) if is_telling and is_header(place) else (0, 0)

    places = [place for place in range(len(top)) if not is_title(place)] or [0]
    leading = takewhile(lambda p: filled[p] < width or is_header(p) is not False, places)
    first = places[0]
    best = max((p for p in leading if 2 * filled[p] > width), key=headings, default=first)
    if layout.header is not None or any(headings(best)):
        return (first, False) if layout.header is False else (best, True)
    # With no expected heading to go by, the row below must not look like a header too.
    if not (best + 1 < len(top) and is_header(best + 1)):
        if is_header(best):
            return best, True
        if is_header(first) is False:
            return first, False
    raise InputError(
        f"row {cells.index[first]}: cannot tell whether {_shown(cells[first:])} names the columns "
        "or is data. Set `header` to true or false; or, if it is a title, `skip_rows`."
    )


def _is_header(
    row: list[str], below: list[list[str]], values: set[str], expected: Expected
) -> bool | None:
    """Each cell is like its column, unlike it or neither. None if the cells leave it in doubt."""
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 5]
    is_counting = len(numbers) > 1 + (len(numbers) == len(row)) and set(np.diff(numbers)) == {1}
    if is_counting and not numbers[0] and (len(numbers) == len(row) > 3 or not row[0]):
        return True  # as pandas heads columns that have no names
    below = [other for other in below if other != row]
    seen, like = values.union(*below), 0
    unlike = int(bool(values) and values.isdisjoint(row))
    for cell, *column in zip(row, *below, strict=True):
        shapes, shape = Counter(map(_shape, filter(None, column))), _shape(cell)
        if shape == _NUMBER:
            # Columns may be headed 2024, or 1, 2, 3; so such numbers are no sign of data.
            is_year = _YEAR.fullmatch(cell) and cell not in seen
            like += shape in shapes and not (is_year or (is_counting and cell.isdecimal()))
        elif cell and (cell in seen or (_NUMBER in shape and shape in shapes)):
            like += 1
        elif not _BAD_CELL.fullmatch(cell):
            # Among numbers, dates or answers a word stands out. Among names it does not.
            strict = (s for s in shapes if s == _ANSWER or not any(map(str.isalpha, s)))
            stands_out = any(s != shape and 2 * shapes[s] > shapes.total() for s in strict)
            unlike += expected.knows(cell) or stands_out
    if unlike > 2 * like + is_counting:
        return True
    return False if like and unlike <= is_counting else None


def _shape(cell: str) -> str:
    """What cells of one kind have in common: q0 for q1 and q27."""
    if is_number(cell):
        return _NUMBER
    is_answer = cell in words.POSITIVE or cell in words.NEGATIVE
    return _ANSWER if is_answer else re.sub(r"\d+", "0", cell)
