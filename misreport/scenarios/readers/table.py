"""The one table reader behind every input."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property, partial

import pandas as pd

from misreport.arrays import Array
from misreport.errors import InputError, blame, unknown
from misreport.garbage import no_collection
from misreport.scenarios.readers import binary, numerals, words
from misreport.scenarios.readers.column import Column
from misreport.scenarios.readers.delimited import read_delimited
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.outline import Outline, find_outline
from misreport.scenarios.readers.parquet import Stored, read_parquet, stored_column

Key = str | int


@no_collection()
def read_table(
    name: str,
    content: bytes,
    layout: Layout,
    named: Collection[str] = (),
    check_width: Callable[[int], None] = lambda columns: None,
) -> "Table":
    """`named` holds column names that the scenario mentions, as evidence of the header row.

    `check_width` may refuse a text file by its number of columns, before it is split into cells.
    """
    content = binary.unpacked(name, content)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name}: an .xls or password-protected workbook. Save it as plain .xlsx.")
    if content.startswith(b"PAR1\x15"):
        header, columns = read_parquet(name, content)
        return Table(name, Outline(header, columns, range(1, len(columns[0]) + 1), []), layout)
    if content.startswith(b"PK\x03\x04"):
        grid = binary.read_workbook(name, content, layout)
    else:
        grid = read_delimited(name, content, layout, named, check_width)
    return Table(name, find_outline(name, grid, layout, named), layout, grid.separator)


class Table:
    """Cells are kept as the file holds them, and a column is judged only when it is asked for."""

    def __init__(
        self, name: str, outline: Outline, layout: Layout, separator: str | None = None
    ) -> None:
        header = outline.header or [""] * len(outline.columns)
        self.name, self.notes, self.row_numbers = name, outline.notes, outline.row_numbers
        self.has_header = outline.header is not None
        # pandas leaves its index unnamed, beside a column that may be called 0.
        taken = set(header)
        self.columns = [
            " ".join(title.split()) or (f"unnamed {i}" if str(i) in taken else str(i))
            for i, title in enumerate(header)
        ]
        self._cells = dict(zip(self.columns, outline.columns, strict=True))
        if len(self._cells) < len(self.columns):
            twice = Counter(self.columns).most_common(1)[0][0]
            raise InputError(
                f"{name}: more than one column is named {twice!r}. Rename one; or, if that row "
                "is not the header, set `header` or `skip_rows`."
            )
        self._missing = {"", "?", *(text.strip().casefold() for text in layout.missing)}
        self.decimal, self.separator = layout.decimal, separator
        self._read: dict[str, Column] = {}

    def __len__(self) -> int:
        return len(self.row_numbers)

    def where(self, index: int) -> str:
        return f"{self.name}, row {self.row_numbers[index]}"

    def column(self, key: Key) -> str:
        """The name of the column with this name, in any letter case, or position from 0."""
        if isinstance(key, int):
            if not 0 <= key < len(self.columns):
                raise InputError(
                    f"{self.name}: there is no column {key}. "
                    f"Positions run from 0 to {len(self.columns) - 1}."
                )
            return self.columns[key]
        if key in self._cells:
            return key
        alike = [title for title in self.columns if words.fold(title) == words.fold(key)]
        if len(alike) == 1:
            return alike[0]
        if not self.has_header:
            raise InputError(
                f"{self.name}: unknown column {key!r}, as no header row was found. "
                "Give its position from 0, or set `header` = true."
            )
        with blame(self.name):
            raise unknown("column", key, self.columns)

    def __getitem__(self, key: Key) -> Column:
        title = self.column(key)
        if title not in self._read:
            self._read[title] = self.stacked([title])
        return self._read[title]

    def stacked(self, titles: Sequence[str]) -> Column:
        """These columns as one, end to end."""
        parts, where = [self._cells[title] for title in titles], partial(self._cell_place, titles)
        if isinstance(parts[0], Stored):
            return stored_column(parts, self._missing, where, self._decimal_mark)
        cells = parts[0] if len(parts) == 1 else [text for part in parts for text in part.spelt()]
        return Column(cells, self._missing, where, self._decimal_mark)

    def _cell_place(self, titles: Sequence[str], index: int) -> str:
        return f"{self.where(index % len(self))}, column {titles[index // len(self)]!r}"

    def text(self, key: Key) -> list[str | None]:
        return self[key].per_cell(self[key].spellings, None, object).tolist()

    def numbers(self, key: Key) -> Array:
        return self[key].per_cell(self[key].numbers(), float("nan"), float)

    def typed(self, keys: Sequence[Key]) -> pd.DataFrame:
        """Numeric columns as floats, and the others as text."""
        columns = {
            self.column(key): self[key].typed().astype(float if self[key].is_numeric else object)
            for key in keys
        }
        return pd.DataFrame(columns, index=range(len(self)), copy=False)

    def doubts(self, titles: Iterable[str]) -> list[str]:
        """Why `typed` may not read these columns as the user meant."""
        return [doubt for title in titles for doubt in self[title].doubts]

    def stored_types(self) -> dict[str, str]:
        """pandas' names for those columns' types that a text file would lose."""
        typed = {t: c for t, c in self._cells.items() if isinstance(c, Stored) and c.typed}
        coded = {title: "category" for title, column in typed.items() if column.is_categorical}
        return {title: "str" for title, column in typed.items() if column.holds_text} | coded

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self.typed(self.columns)

    @cached_property
    def cells(self) -> pd.DataFrame:
        return pd.DataFrame({t: cells.spelt() for t, cells in self._cells.items()}, dtype=object)

    def _decimal_mark(self, spellings: list[str]) -> str | None:
        """The scenario's word, else the column's own evidence, else that of the other columns."""
        if mark := self.decimal or numerals.evident_mark(spellings):
            return mark
        joined = "".join(spellings)
        if "," not in joined and "." not in joined:
            return "."
        # A workbook's stored numbers say nothing of how its text cells were typed.
        if self.separator is None:
            return None
        if self.separator == "," and "," not in joined:
            # Points are usual here, and another column's "1,2" may be a list of choices.
            return None if self._evident_marks == {","} else "."
        return next(iter(self._evident_marks)) if len(self._evident_marks) == 1 else None

    @cached_property
    def _evident_marks(self) -> set[str]:
        marks = set()
        for cells in self._cells.values():
            # A column of words may hold the odd "1,2" that is not a number at all.
            sample = [cell for cell in cells.spelt(slice(100)) if cell]
            if 2 * sum(map(numerals.is_number, sample)) > len(sample):
                marks.add(numerals.evident_mark(cells.texts))
        return {mark for mark in marks if mark}
