"""The table within a sheet or a text file: its header, and the titles and notes around it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import filterfalse, pairwise, takewhile

import pandas as pd

from misreport.base.errors import InputError, counted
from misreport.scenarios.readers import words
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.numerals import is_number

_TOP_ROWS, _SAMPLE_ROWS, _SAMPLE_COLUMNS = 30, 200, 100
_FOOTNOTE = re.compile(r"[*†#] |\*+\w|```|(source|note)s?:|\(\d+ rows", re.IGNORECASE)
_YEAR = re.compile(r"(19|20)\d\d")
_NUMBER, _ANSWER = "0", "±"


@dataclass(frozen=True)
class Expected:
    """The columns that a scenario names, and the headings that are usual in its kind of table.

    Each row of data has one of the `values`, if any are given.
    """

    keys: Collection[object] = ()
    headings: Collection[str] = ()
    values: Iterable[Iterable[str]] = ()

    def named_in(self, cells: Iterable[str]) -> int:
        names = {words.fold(key) for key in self.keys if isinstance(key, str)}
        return len(names & {words.fold(cell) for cell in cells if not is_number(cell)})

    def known_in(self, cells: Collection[str]) -> int:
        usual = {"id", "name", *self.headings} & set(map(words.heading, cells))
        return self.named_in(cells) + len(usual)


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
    first, *rest = map(words.spelt, cells.iloc[-1].dropna())
    above = cells.iloc[-_SAMPLE_ROWS:-1, 0].dropna()[1:]
    is_unlike = cells.index[-1] > cells.index[-2] + 1 or not any(" " in str(c) for c in above)
    is_remark = _FOOTNOTE.match(first) or (is_unlike and " " in first and not rest)
    return bool(is_remark) and 1 + len(rest) < width and not any(map(is_number, rest))


def _texts(cells: pd.DataFrame) -> list[list[str]]:
    return [list(map(words.spelt, row)) for row in cells.to_numpy(object, na_value="")]


def _shown(cells: pd.DataFrame) -> str:
    return words.quoted(", ".join(filter(None, _texts(cells[:1])[0])))


def _first_row(
    cells: pd.DataFrame, width: int, layout: Layout, expected: Expected
) -> tuple[int, bool]:
    """The place of the table's first row, below any titles, and whether that row is a header."""
    top = _texts(cells[: _TOP_ROWS if layout.skip_rows is None else 1])
    values = {value.casefold() for each in expected.values for value in each}
    blank = layout.missing_cells() | (layout.not_available() - values)
    folded = (map(words.fold, row) for row in _texts(cells.iloc[:_SAMPLE_ROWS, :_SAMPLE_COLUMNS]))
    sample = [["" if cell in blank else cell for cell in row] for row in folded]
    filled = [sum(map(bool, row)) for row in top]

    def is_header(place: int) -> bool | None:
        return _is_header(sample[place], sample[place + 1 :], values, expected)

    def is_title(place: int) -> bool:
        # pandas leaves the first of a Series' two headings empty.
        is_alone = filled[place] == 1 and width > (1 if top[place][0] else 2)
        return (is_alone or top[place][0].startswith("# ")) and is_header(place) is not False

    if layout.header is not False:
        full = [place for place in range(len(top)) if 2 * filled[place] > width]
        best = max(full, key=lambda place: expected.named_in(top[place]), default=0)
        if expected.named_in(top[best]):
            return best, True
        # A title may have several cells, but it has fewer than the header.
        for place in takewhile(lambda place: is_header(place) is not False, full):
            if filled[place] > max(filled[:place], default=width) and is_header(place):
                return place, True
    first = next(filterfalse(is_title, range(len(top))), 0)
    has_header = is_header(first) if layout.header is None else layout.header
    is_above_another = layout.header is None and first + 1 < len(top) and is_header(first + 1)
    if has_header is None or is_above_another:
        raise InputError(
            f"row {cells.index[first]}: cannot tell whether {_shown(cells[first:])} names the "
            "columns or is data. Set `header` to true or false; or, for a title, `skip_rows`."
        )
    return first, has_header


def _is_header(
    row: list[str], below: list[list[str]], values: set[str], expected: Expected
) -> bool | None:
    """A word above numbers, dates or answers is a sign of a header. A number above numbers, or a
    cell like another, is a sign of data. None if the signs leave it in doubt.
    """
    numbers = [cell for cell in row if cell.isdecimal() and len(cell) < 5]
    steps = {int(after) - int(before) for before, after in pairwise(numbers)}
    is_counting = steps == {1} and (len(numbers) > 2 or len(row) > 2)
    below = [other for other in below if other != row]
    seen, like = values.union(*below), 0
    unlike = int(bool(values) and values.isdisjoint(row))
    for cell, *column in zip(row, *below, strict=True):
        shapes, shape = Counter(map(_shape, filter(None, column))), _shape(cell)
        if shape == _NUMBER:
            # Columns may be headed 2024, or 1, 2, 3; so such numbers are no sign of data.
            is_year = _YEAR.fullmatch(cell) and cell not in seen
            like += shape in shapes and not (is_year or (is_counting and cell in numbers))
        elif cell and (cell in seen or (_NUMBER in shape and shape in shapes)):
            like += 1
        elif cell[:1].isalnum():  # not a dash, or a spreadsheet's error
            others = (n for s, n in shapes.items() if s != shape and not any(map(str.isalpha, s)))
            unlike += 2 * sum(others) > shapes.total() or expected.known_in([cell]) > 0
    if unlike > 2 * like + is_counting:
        return True
    return False if like and unlike <= is_counting else None


def _shape(cell: str) -> str:
    """What cells of one kind have in common: q0 for q1 and q27."""
    if is_number(cell):
        return _NUMBER
    is_answer = cell in words.POSITIVE or cell in words.NEGATIVE
    return _ANSWER if is_answer else re.sub(r"\d+", "0", cell)
