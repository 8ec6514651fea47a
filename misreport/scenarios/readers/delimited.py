"""Text with a separator between cells."""

import csv
import re
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from misreport.base import limits
from misreport.base.errors import InputError
from misreport.base.progress import READING, counting_many
from misreport.scenarios.readers.formats import SMALLER
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.numerals import is_number
from misreport.scenarios.readers.outline import Expected
from misreport.scenarios.readers.spreadsheet import unguarded

# In order of preference: a comma or a space is the likeliest to be part of a cell.
_SEPARATORS = "\t;|, "
_SAMPLE_LINES, _BATCH = 100, 10_000
_LINE = re.compile(r".*\n|.+")
_CSV_LIMIT = threading.Lock()
# These would split into a table of nonsense.
_OTHER_FORMAT = re.compile(
    r"(?P<ARFF>@relation\s)|(?P<PrefLib># *NUMBER ALTERNATIVES *:)"
    r"|(?P<LIBSVM>[-+\d.,]+(\s+(qid|\d+):[-+\d.e]+)+(\s#.*)?$)",
    re.IGNORECASE,
)


def read_delimited(
    text: str, layout: Layout, expected: Expected
) -> tuple[pd.DataFrame, pd.Series, str]:
    """The rows that are not blank, by their numbers; how many cells each has; the separator."""
    separator, skipped = layout.separator, layout.skip_rows or 0
    if declared := re.match(r'"?sep=(.)"?\1* *\n', text, re.IGNORECASE):
        separator, skipped = separator or declared[1], max(skipped, 1)
    if skipped:  # those rows may hold anything, an odd quote included
        text = _LINE.sub("\n", text, min(skipped, len(text)))
    # The csv module would refuse a cell that holds a long email. All threads share its limit.
    with _CSV_LIMIT:
        usual = csv.field_size_limit(limits.FILE_BYTES.most)
        try:
            separator = separator or _separator(text, expected)
            return *_cells(text, separator), separator
        finally:
            csv.field_size_limit(usual)


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    if separator == " ":
        lines = ("" if s[:2] == "# " else s.replace("\t", " ").strip() + "\n" for s in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(text: str, expected: Expected) -> str:
    """The one that uncovers the expected headings, or else that lines up the most rows."""
    top = list(islice(filter(None, map(str.strip, _lines(text))), _SAMPLE_LINES))
    if other := next(filter(None, map(_OTHER_FORMAT.match, top)), None):
        raise InputError(
            f"this is the {other.lastgroup} format. Save it as CSV or Parquet; or, if it is a "
            "plain table, set `separator`."
        )
    top, fits = list(dropwhile(lambda line: line.startswith("# "), top)) or top, {}
    for mark in filter("".join(top).__contains__, _SEPARATORS):
        rows = list(_split(top, mark))
        if mark == " " and ("\t" in fits or any(cell[-1:] in ",;|" for cell in rows[-1] if cell)):
            continue  # mere padding
        lengths = Counter(len(row) for row in rows if len(row) > 1)
        width, count = max(lengths.items(), key=lambda pair: pair[::-1], default=(0, 0))
        # A table's rows may differ in length, but the words of prose always do.
        if 2 * (count if mark == " " else lengths.total()) >= len(rows):
            headings = max(expected.known_in(row) for row in rows if len(row) >= width)
            fits[mark] = headings, count, sum(map(is_number, rows[-1][:_SAMPLE_LINES]))
    best, *others = sorted(fits, key=fits.__getitem__, reverse=True) or [","]
    # Spaces split a title as well as they do a header.
    if best == " " and others and fits[" "][:2] == (fits[others[0]][0], fits[others[0]][1] + 1):
        raise InputError(
            f'cannot tell what lies between the cells. Set `separator` to " " or {others[0]!r}.'
        )
    return best


def _cells(text: str, separator: str) -> tuple[pd.DataFrame, pd.Series]:
    cells, lengths = _end_to_end(counting_many(READING, _rows(text, separator), text.count("\n")))
    width, ends = max(lengths, default=0), lengths.to_numpy().cumsum()
    limits.ENCODED.check(len(lengths) * width, SMALLER)
    places = (ends - lengths.to_numpy() + column for column in range(width))
    columns = (cells.take(pa.array(place, mask=place >= ends)) for place in places)
    numbered = dict(enumerate(map(pd.arrays.ArrowExtensionArray, columns)))
    return pd.DataFrame(numbered, lengths.index, copy=False), lengths


def _end_to_end(rows: Iterable[list[str]]) -> tuple[pa.Array, pd.Series]:
    """The cells of the rows that are not blank, and those rows' lengths by their numbers."""
    counts, batches, batch = [0], [], list[str]()  # rows count from 1
    try:
        for row in rows:
            counts.append(len(row) if any(map(str.strip, row)) else 0)
            batch += row[: counts[-1]]
            if len(batch) > _BATCH:  # Arrow holds a cell in a few bytes, and Python in dozens
                batches.append(_tidied(batch))
                batch = []
    except csv.Error:
        raise InputError(
            f"row {len(counts)}: a quoted cell does not close where it should. If the file was cut "
            "off, fetch it again; else mend it or set `separator`."
        ) from None
    lengths = pd.Series(np.array(counts))
    return pa.concat_arrays([*batches, _tidied(batch)]), lengths[lengths > 0]


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    if separator in '"\n\r':
        raise InputError(f"the `separator` cannot be {separator!r}.")
    if separator == "\t" and _has_bare_quotes(text):
        return (line.split("\t") for line in _lines(text))
    if separator != " " and '" ' in text:  # the csv module allows no padding after a quote
        text = re.sub(rf'(?m)("[^"]*")(?: +(?={re.escape(separator)}|$))?', r"\1", text)
    return _split(_lines(text), separator, strict=True)


def _tidied(cells: list[str]) -> pa.Array:
    texts = list(map(unguarded, cells)) if "'" in "".join(cells) else cells
    trimmed = pc.utf8_trim_whitespace(pa.array(texts, pa.string()))
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def _has_bare_quotes(text: str) -> bool:
    """Whether this is plain TSV, where a line is a row and a quote is a character like any."""
    unclosed = re.search(r'(?m)(^|\t)"(?!([^"\t\n]|"")*" *(\t|$))', text)
    tabs = (line.count("\t") for line in _lines(text) if "\t" in line or '"' in line)
    return bool(unclosed) and len(set(tabs)) == 1
