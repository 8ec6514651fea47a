"""The one table reader behind every input."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, unknown
from misreport.scenarios.readers import formats, numerals, words
from misreport.scenarios.readers.column import Column
from misreport.scenarios.readers.delimited import read_delimited
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.outline import Expected, outlined
from misreport.scenarios.readers.rows import check_lengths
from misreport.scenarios.readers.totals import check_totals

Key = str | int


def read_table(name: str, content: bytes, layout: Layout, expected: Expected) -> "Table":
    header_row: int | None
    with blame(name):
        content = formats.unpacked(content)
        grid, is_typed, lengths, separator = _cells(content, layout, expected)
        newline = "\n" if separator and b"\r" not in content else "\r\n"
        if is_typed:
            cells, header_row, notes = grid.set_axis(range(1, len(grid) + 1)), 0, list[str]()
        else:
            cells, header_row, notes = outlined(grid, layout, expected)
        if cells.empty:
            raise InputError("there are no rows.")
        cells.columns = _titles(cells.columns)
        table = Table(name, cells, layout, is_typed, header_row is not None, separator, newline)
        for note in notes:
            table.note(note)
        if layout.drop_rows:
            if len(dropped := table.matching(layout.drop_rows)) == len(table):
                raise InputError("`drop_rows` leaves no rows.")
            table.note(f"left out {words.rows(dropped)}, by `drop_rows`.")
            table = replace(table.holding(cells.drop(dropped)), dropped=dropped)
        if lengths is not None:
            check_lengths(table, grid, lengths, header_row, expected)
        if layout.drop_rows != []:
            check_totals(table)
    return table


def _cells(
    content: bytes, layout: Layout, expected: Expected
) -> tuple[pd.DataFrame, bool, pd.Series | None, str | None]:
    """The cells, and whether the format has headings and types; for text, also the length of each
    row and the separator. The format is told from the content, whatever the file's name.
    """
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("an .xls or password-protected workbook. Save it as plain .xlsx.")
    if content.startswith(b"PAR1\x15"):
        return formats.read_parquet(content), True, None, None
    if content.startswith(b"PK\x03\x04"):
        return formats.read_workbook(content, layout.sheet), False, None, None
    if formats.JSON.match(text := formats.decoded(content, layout.encoding)):
        return formats.read_json(text), True, None, None
    cells, lengths, separator = read_delimited(text, layout, expected)
    return cells, False, lengths, separator


def _titles(header: Iterable[object]) -> list[str]:
    given = [" ".join(words.spelt(title).split()) for title in header]
    # pandas leaves its index unnamed, beside a column that may be called 0.
    titles = [t or (f"unnamed {i}" if str(i) in given else str(i)) for i, t in enumerate(given)]
    if (commonest := Counter(titles).most_common(1)[0])[1] > 1:
        raise InputError(
            f"more than one column is named {commonest[0]!r}. Rename one; or, if that row is not "
            "the header, set `header` or `skip_rows`."
        )
    return titles


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` are as the file holds them, by the row numbers that its user sees.

    If it `is_typed`, the file tells text from numbers. Otherwise a text may spell a number.
    Its readers add to `notes` and `warnings`.
    """

    name: str
    cells: pd.DataFrame
    layout: Layout
    is_typed: bool
    has_header: bool
    separator: str | None
    newline: str
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    dropped: Sequence[int] = ()  # the numbers of the rows in `drop_rows`
    _read: dict[str, Column] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def columns(self) -> list[str]:
        return self.cells.columns.tolist()

    def summarise(self, read: str) -> None:
        """Say what was read, before the other notes."""
        self.notes.insert(0, f"{self.name}: read {read}")

    def note(self, text: str) -> None:
        self.notes.append(f"{self.name}: {text}")

    def warn(self, text: str) -> None:
        self.warnings.append(f"{self.name}: {text}")

    def holding(self, cells: pd.DataFrame) -> "Table":
        return replace(self, cells=cells, _read={})

    def where(self, index: int) -> str:
        return f"{self.name}, row {self.cells.index[index]}"

    def positions(self) -> Array:
        """Each row's place from 0 among the rows of data, those in `drop_rows` included."""
        return np.arange(len(self)) + np.searchsorted(self.dropped, self.cells.index)

    def matching(self, rows: Sequence[str | int] | None) -> pd.Index:
        """The rows with these numbers, or with a cell of these texts, in which * is any text."""
        found = self.cells.index.isin([row for row in rows or () if isinstance(row, int)])
        texts = [re.escape(words.fold(row)) for row in rows or () if isinstance(row, str)]
        pattern = re.compile("|".join(texts).replace(r"\*", ".*"))
        for column in map(self.__getitem__, self.columns if texts else ()):
            matches = [bool(pattern.fullmatch(words.fold(text))) for text in column.spellings]
            found |= column.per_cell(matches, False, bool)
        return self.cells.index[found]

    def column(self, key: Key) -> str:
        """The name of the column with this name, in any letter case, or position from 0."""
        with blame(self.name):
            if isinstance(key, int):
                if not 0 <= key < len(self.columns):
                    last = len(self.columns) - 1
                    raise InputError(f"there is no column {key}. Positions run from 0 to {last}.")
                return self.columns[key]
            if key in self.cells:
                return key
            if len(alike := [t for t in self.columns if words.fold(t) == words.fold(key)]) == 1:
                return alike[0]
            if self.has_header:
                raise unknown("column", key, self.columns)
            raise InputError(
                f"unknown column {key!r}, as no header row was found. "
                "Give its position from 0, or set `header` = true or `skip_rows`."
            )

    def __getitem__(self, key: Key) -> Column:
        if (title := self.column(key)) not in self._read:
            self._read[title] = Column(self, self.cells[title])
        return self._read[title]

    def stacked(self, titles: Sequence[str]) -> Column:
        """These columns as one, end to end."""
        if len(titles) == 1:
            return self[titles[0]]
        cells = self.cells[list(titles)]
        cells = cells if cells.dtypes.nunique() == 1 else cells.astype(object)
        return Column(self, pd.concat(dict(cells.items())))

    def text(self, key: Key) -> list[str | None]:
        return self[key].per_cell(self[key].spellings, None, object).tolist()

    def numbers(self, key: Key) -> Array:
        return self[key].per_cell(self[key].numbers(), float("nan"), float)

    def decimal_mark(self, texts: list[str]) -> str | None:
        """The scenario's word, else these texts' own evidence, else that of the other columns."""
        if mark := self.layout.decimal or numerals.evident_mark(texts):
            return mark
        if "," not in (joined := "".join(texts)) and "." not in joined:
            return "."
        if self.separator == "," and "," not in joined:
            # Points are usual here, and another column's "1,2" may be a list of choices.
            return None if self._evident_marks == {","} else "."
        return next(iter(self._evident_marks)) if len(self._evident_marks) == 1 else None

    @cached_property
    def _evident_marks(self) -> set[str]:
        """Stored numbers say nothing of how text was typed, and nor does the odd 1,2 in prose."""
        columns = (cells.dropna() for _, cells in self.cells.items() if self.separator)
        numeric = (c for c in columns if 2 * sum(map(numerals.is_number, c[:100])) > len(c[:100]))
        return {mark for cells in numeric if (mark := numerals.evident_mark(cells.unique()))}
