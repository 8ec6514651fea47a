"""Tables of text, made from rows that declare their columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from misreport.base.metrics import MISSING, number_text


def yes_or_no(value: bool) -> str:
    return "yes" if value else "no"


@dataclass(frozen=True)
class Column:
    """`name` is a field or a property of a row, or else a function of the row.

    A column that is shown by `str` or `yes_or_no` holds words, and any other holds numbers.
    """

    name: str | Callable[[Any], Any]
    heading: str
    show: Callable[[Any], str] = number_text

    def value(self, row: Any) -> Any:
        return getattr(row, self.name) if isinstance(self.name, str) else self.name(row)


@dataclass(frozen=True)
class Panel:
    """A table of text, ready to print. Columns listed in `words` are not numbers."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    words: Sequence[int] = (0,)
    whole: Self | None = None  # the table that it was shortened from

    @classmethod
    def of(
        cls,
        title: str,
        rows: Mapping[str, Any] | Sequence[Any],
        named: str = "",
        note: str = "",
        columns: Sequence[Column] = (),
    ) -> Self:
        """The table of rows in these `columns`, or else in those that their class declares.

        Rows that come by name get a first column, headed `named`. A column with no value is left
        out.
        """
        held = list(rows.values() if isinstance(rows, Mapping) else rows)
        shown = [(named, True, list(rows))] if isinstance(rows, Mapping) else []
        for column in columns or (held[0].columns if held else ()):
            values = [column.value(row) for row in held]
            if any(value is not None for value in values):
                cells = [MISSING if value is None else column.show(value) for value in values]
                shown.append((column.heading, column.show in (str, yes_or_no), cells))
        words = [place for place, (_, is_text, _) in enumerate(shown) if is_text]
        body = list(zip(*(cells for _, _, cells in shown), strict=True))
        return cls(title, [heading for heading, _, _ in shown], body, note, words)

    def texts(self) -> list[str]:
        """All that it says in words."""
        cells = (row[place] for row in self.rows for place in self.words)
        return [self.title, *self.columns, *cells, self.note]

    def shortened(self, most: int = 20) -> Self:
        """With only its first rows, and a note that says so."""
        if len(self.rows) <= most:
            return self
        whole = self.whole or self
        note = f"{whole.note} The first {most} of {len(whole.rows):,}; --json has all."
        return replace(self, rows=self.rows[:most], note=note.strip(), whole=whole)
