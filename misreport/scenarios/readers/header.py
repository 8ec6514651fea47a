"""Which row, if any, names the columns."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import zip_longest

from misreport.errors import InputError
from misreport.scenarios.readers import words
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.numerals import is_number

_TOP_ROWS, SAMPLE_ROWS, _SAMPLE_CELLS = 30, 300, 20_000
# For ties in a short table: titles add text to a column, and a name may be a label such as "y".
_KINDS = ("label", "text", "date", "number")
_ERROR = re.compile(r"#\S+[!?]")


@dataclass(frozen=True)
class _Evidence:
    """How many of a row's cells speak for its being a header, and for its being data."""

    named: int
    distinct: int
    odd: int
    usual: int

    @property
    def is_header(self) -> bool:
        return self.named > 0 or self.odd > self.usual

    @property
    def is_data(self) -> bool:
        return self.usual > 0 and not (self.odd or self.named)


class _Sample:
    """The first rows, and what each column usually holds."""

    def __init__(self, rows: list[list[str]], missing: Collection[str]) -> None:
        blank = {"?", *words.NOT_AVAILABLE, *map(words.fold, missing)}
        count = max(_TOP_ROWS, min(SAMPLE_ROWS, _SAMPLE_CELLS // max(map(len, rows[:_TOP_ROWS]))))
        folded = (map(words.fold, row) for row in rows[:count])
        self.rows = [["" if cell in blank else cell for cell in row] for row in folded]
        self.columns = [
            Counter(filter(None, cells)) for cells in zip_longest(*self.rows, fillvalue="")
        ]
        self.kinds = {cell: _kind(cell) for column in self.columns for cell in column}
        self.tallies = [Counter(self.kinds[cell] for cell in c.elements()) for c in self.columns]

    def weigh(self, index: int, named: Collection[str]) -> _Evidence:
        row = self.rows[index]
        copies = self.rows.count(row)
        odd = usual = hits = 0
        for cell, column, tally in zip(row, self.columns, self.tallies, strict=False):
            if not cell:
                continue
            kind, recurs = self.kinds[cell], column[cell] > copies
            others = tally - Counter({kind: copies})
            expected = max(others, key=lambda k: (others[k], _KINDS.index(k)), default="text")
            hits += cell in named and kind != "number" and not recurs
            if expected == "text":
                usual += recurs
                odd += not recurs and words.heading(cell) in words.HEADINGS
            elif kind == expected or recurs:
                usual += kind != "label" or recurs
            else:
                # A dash or a spreadsheet's error among numbers is a bad cell, not a name.
                odd += any(map(str.isalnum, cell)) and not _ERROR.fullmatch(cell)
        return _Evidence(hits, len(set(row) - {""}), odd, usual)

    def recurs_elsewhere(self, index: int) -> bool:
        """As the nodes of a list of edges do, in the other column."""
        row = self.rows[index]
        return any(set(row) & set(other) - {""} for other in self.rows if other != row)


def _kind(cell: str) -> str:
    if is_number(cell):
        return "number"
    if words.DATE.fullmatch(cell):
        return "date"
    return "label" if cell in words.POSITIVE or cell in words.NEGATIVE else "text"


def find_start(
    name: str, rows: list[list[str]], numbers: list[int], layout: Layout, named: Collection[str]
) -> tuple[int, bool]:
    """The index of the table's first row, below any titles, and whether that is a header.

    It looks at no more than `SAMPLE_ROWS`.
    """
    if layout.skip_rows is not None and layout.header is not None:
        return 0, layout.header
    sample = _Sample(rows, layout.missing)
    top = range(min(len(rows), _TOP_ROWS) if layout.skip_rows is None else 1)
    wanted = {words.fold(column) for column in named}
    evidence = [sample.weigh(index, wanted) for index in top]
    width = Counter(sum(map(bool, row)) for row in rows[: len(sample.rows)]).most_common(1)[0][0]
    first = next((i for i in top if not _is_title(rows[i], evidence[i], width)), 0)
    if layout.header is False:
        return first, False

    headers = [
        i
        for i in top[first:]
        if evidence[i].is_header and (evidence[i].named or 2 * evidence[i].distinct > width)
    ]
    if headers:
        best = max(headers, key=lambda i: (evidence[i].named, evidence[i].distinct))
        data = [i for i in range(best) if evidence[i].is_data and sum(map(bool, rows[i])) >= width]
        if not data:
            return best, True
        if evidence[best].named or (evidence[best].odd > 1 and data[0] == first):
            raise InputError(
                f"{name}, row {numbers[best]}: this looks like a header, but row "
                f"{numbers[data[0]]} above it looks like data. Move it to the top, or set "
                f"`skip_rows` = {numbers[best] - 1}, or `header` = false."
            )
    if layout.header:
        return first, True
    if not evidence[first].odd and (evidence[first].usual or sample.recurs_elsewhere(first)):
        return first, _counts_columns(rows[first])
    raise InputError(
        f"{name}, row {numbers[first]}: cannot tell whether {words.quoted(', '.join(rows[first]))} "
        "names the columns or is data. Set `header` to true or false."
    )


def is_headed(rows: list[list[str]]) -> bool:
    """Whether the first of these rows looks like a header."""
    return _Sample(rows, ()).weigh(0, ()).is_header


def _is_title(row: list[str], evidence: _Evidence, width: int) -> bool:
    if row[0].startswith("# ") and not evidence.named:
        return True
    return width > 1 and sum(map(bool, row)) == 1 and (len(row) == 1 or not evidence.usual)


def _counts_columns(row: list[str]) -> bool:
    """pandas numbers unnamed columns. Without its blank for the index, 0, 1, 2 may be an edge."""
    cells, fewest = (row, 4) if row[0] else (row[1:], 2)
    return len(cells) >= fewest and cells == [str(position) for position in range(len(cells))]
