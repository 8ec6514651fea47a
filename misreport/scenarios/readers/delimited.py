"""Text with a separator between cells."""

import csv
import re
import threading
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile, islice, zip_longest

import pandas as pd

from misreport.base import limits
from misreport.base.errors import InputError
from misreport.base.progress import MANY, READING, counting_many
from misreport.scenarios.readers.formats import SMALLER
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.numerals import is_number
from misreport.scenarios.readers.outline import Expected
from misreport.scenarios.readers.spreadsheet import unguarded

# In order of preference: a comma or a space is the likeliest to be part of a cell.
_SEPARATORS = "\t;|, "
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 100, 100_000
_CSV_LIMIT = threading.Lock()
# These would split into a table of nonsense.
_OTHER_FORMATS = {
    "ARFF": r"(%.*\n)*(?i:@relation\s)(?s:.*)",
    "LIBSVM": r"(#.*\n)*(?=(?s:.*):)([-+\d.,]+([ \t]+(qid|\d+):[-+\d.eE]+)*(\s#.*)?\n)+",
    "PrefLib": r"(#.*\n)*#\s*NUMBER ALTERNATIVES\s*:(?s:.*)",
}


def read_delimited(
    text: str, layout: Layout, expected: Expected
) -> tuple[pd.DataFrame, pd.Series, str]:
    """The rows that are not blank, by their numbers; how many cells each has; the separator."""
    lines, separator = text.split("\n"), layout.separator
    if declared := re.fullmatch(r'"?sep=(.)"?\1* *', lines[0], re.IGNORECASE):
        separator, lines[0] = separator or declared[1], ""
    # Skipped rows may hold anything, an odd quote included.
    skipped = min(layout.skip_rows or 0, len(lines))
    lines[:skipped] = [""] * skipped
    start = "".join(f"{line}\n" for line in _top(lines))
    for kind, pattern in () if separator else _OTHER_FORMATS.items():
        if re.fullmatch(pattern, start):
            raise InputError(
                f"this is the {kind} format. Save it as CSV or Parquet; or, if it is a plain "
                "table, set `separator`."
            )
    sample = list(dropwhile(lambda line: line.startswith("# "), _top(lines))) or _top(lines)
    # The csv module would refuse a cell that holds a long email. All threads share its limit.
    with _CSV_LIMIT:
        usual = csv.field_size_limit(limits.FILE_BYTES.most)
        try:
            separator = separator or _separator(sample, expected)
            if separator in '"\n\r':
                raise InputError(f"the `separator` cannot be {separator!r}.")
            expected.check_width(min(map(len, _split(sample[-2:], separator)), default=0))
            return *_cells(lines, separator), separator
        finally:
            csv.field_size_limit(usual)


def _top(lines: list[str]) -> list[str]:
    top = list(islice(filter(None, map(str.strip, lines)), _SAMPLE_LINES))
    return top[: max(5, _SAMPLE_CHARACTERS // max(map(len, top), default=1))]


def _split(lines: list[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    if separator == " ":
        lines = ["" if line[:2] == "# " else line.replace("\t", " ").strip() for line in lines]
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(top: list[str], expected: Expected) -> str:
    """The one that uncovers the expected headings, or else that lines up the most rows."""
    fits = {}
    for mark in filter("".join(top).__contains__, _SEPARATORS):
        rows = list(_split(top, mark))
        if mark == " " and ("\t" in fits or any(cell[-1:] in ",;|" for cell in rows[-1] if cell)):
            continue  # mere padding
        lengths = Counter(len(row) for row in rows if len(row) > 1)
        width, count = max(lengths.items(), key=lambda pair: pair[::-1], default=(0, 0))
        # A table's rows may differ in length, but the words of prose always do.
        if 2 * (count if mark == " " else lengths.total()) >= len(rows):
            headings = max(sum(map(expected.knows, set(row))) for row in rows if len(row) >= width)
            fits[mark] = headings, count, sum(map(is_number, rows[-1][:_SAMPLE_LINES]))
    best, *others = sorted(fits, key=fits.__getitem__, reverse=True) or [","]
    # Spaces split a title as well as they do a header.
    if best == " " and others and fits[" "][:2] == (fits[others[0]][0], fits[others[0]][1] + 1):
        raise InputError(
            f'cannot tell what lies between the cells. Set `separator` to " " or {others[0]!r}.'
        )
    return best


def _cells(lines: list[str], separator: str) -> tuple[pd.DataFrame, pd.Series]:
    # Arrow holds a large table in a few bytes a cell, so it gets the rows a batch at a time.
    rows, frames, lengths, width = _rows(lines, separator), [], list[int](), 0
    while batch := dict(islice(rows, MANY)):
        lengths += map(len, batch.values())
        width = max(width, *map(len, batch.values()))
        limits.ENCODED.check(len(lengths) * width, SMALLER)
        columns = map(_column, zip_longest(*batch.values(), fillvalue=""))
        frames.append(pd.DataFrame(dict(enumerate(columns)), list(batch), copy=False))
    cells = pd.concat(frames) if frames else pd.DataFrame()
    return cells, pd.Series(lengths, cells.index, int)


def _rows(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator == "\t" and _has_bare_quotes(lines):
        rows: Iterator[list[str]] = (line.split("\t") for line in lines)
    else:
        if separator != " " and any('" ' in line for line in lines):
            padded = rf'("[^"]*")(?: +(?={re.escape(separator)}|$))?'
            lines = re.sub(padded, r"\1", "\n".join(lines), flags=re.MULTILINE).split("\n")
        rows = _split(lines, separator, strict=True)
    number = 0
    try:
        for number, row in enumerate(counting_many(READING, rows, len(lines)), 1):
            if any(map(str.strip, row)):
                yield number, row
    except csv.Error:
        raise InputError(
            f"row {number + 1}: a quoted cell does not close where it should. If the file was cut "
            "off, fetch it again; else mend it or set `separator`."
        ) from None


def _column(cells: tuple[str, ...]) -> pd.api.extensions.ExtensionArray:
    texts = map(unguarded, cells) if "'" in "".join(cells) else cells
    return pd.array([text.strip() or None for text in texts], "string[pyarrow]")


def _has_bare_quotes(lines: list[str]) -> bool:
    """Whether this is plain TSV, where a line is a row and a quote is a character like any."""
    tabs = {line.count("\t") for line in lines if "\t" in line or '"' in line}
    unclosed = re.compile(r'(^|\t)"(?!([^"\t]|"")*" *(\t|$))')
    return len(tabs) == 1 and any(map(unclosed.search, lines))
