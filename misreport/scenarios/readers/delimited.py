"""Text with a separator between cells."""

import csv
import re
import threading
import unicodedata
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import count, islice
from operator import itemgetter
from statistics import median_low

from misreport import limits
from misreport.errors import InputError
from misreport.progress import READING, counting_many
from misreport.scenarios.readers.formats import refuse_other_formats
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.raw_rows import RawRows
from misreport.scenarios.readers.separator import likeliest_separator
from misreport.scenarios.readers.spreadsheet import unguarded

_SAMPLE_LINES, _FIRST_ROWS = 100, 15
_CSV_LIMIT = threading.Lock()


def decode(name: str, content: bytes, encoding: str) -> str:
    """The text, with one kind of line end and of accent, and without invisible marks."""
    fix = 'Save it as UTF-8, or set `encoding`, such as "cp1252" or "utf-16".'
    try:
        text = content.decode(encoding)
    except UnicodeError:
        raise InputError(f"{name}: this is not {encoding} text. {fix}") from None
    except (LookupError, ValueError):
        raise InputError(f"{name}: unknown `encoding` {encoding!r}. {fix}") from None
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    if "\0" in text:
        row = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{name}, row {row}: a NUL character, which text does not have. {fix}")
    return unicodedata.normalize("NFC", text.replace("\ufeff", "").replace("\u200b", ""))


def read_delimited(
    name: str,
    content: bytes,
    layout: Layout,
    named: Collection[str],
    check_width: Callable[[int], None],
) -> RawRows:
    lines = decode(name, content, layout.encoding).split("\n")
    separator = layout.separator
    if declared := re.fullmatch(r'"?sep=(.)"?\1* *', lines[0], re.IGNORECASE):
        separator, lines[0] = separator or declared[1], ""
    # Skipped rows may hold anything, an odd quote included.
    skipped = min(layout.skip_rows or 0, len(lines))
    lines[:skipped] = [""] * skipped
    top = list(islice(filter(str.strip, lines), _SAMPLE_LINES))
    if separator is None:
        refuse_other_formats(name, top)
    with _long_cells():
        separator = separator or likeliest_separator(name, lines, layout, named)
        if separator in '"\n\r':
            raise InputError(f"{name}: the `separator` cannot be {separator!r}.")
        if separator == " ":
            lines, top = list(map(_spaced, lines)), list(map(_spaced, top))
        first_rows = csv.reader(top[:_FIRST_ROWS], delimiter=separator, skipinitialspace=True)
        check_width(median_low([sum(map(bool, row)) for row in first_rows] or [0]))
        return _split(name, lines, separator)


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module would refuse a cell that holds a long email. All threads share its limit."""
    with _CSV_LIMIT:
        usual = csv.field_size_limit(limits.FILE_BYTES.most)
        try:
            yield
        finally:
            csv.field_size_limit(usual)


def _spaced(line: str) -> str:
    """A line with spaces alone between its cells. A comment stays in one piece."""
    line = line.replace("\t", " ").strip()
    return '"' + line.replace('"', '""') + '"' if line.startswith("# ") else line


def _split(name: str, lines: list[str], separator: str) -> RawRows:
    clean = _unguarded if any("'" in line for line in lines) else str.strip
    numbers = count(1)
    try:
        read = counting_many(READING, _quoted_rows(lines, separator), len(lines))
        numbered = zip(read, numbers, strict=False)
        rows = RawRows(map(itemgetter(0), numbered), separator, clean)
        # Two bare quotes can pair up by chance and swallow the rows between them.
        if len(rows) == len(lines) or not _has_bare_quotes(lines, separator):
            return rows
    except csv.Error:
        if not _has_bare_quotes(lines, separator):
            raise InputError(
                f"{name}, row {next(numbers)}: a quoted cell does not close where it should. "
                "If the file was cut off, fetch it again; else mend the quote or set `separator`."
            ) from None
    return RawRows((line.split(separator) for line in lines), separator, clean)


def _unguarded(cell: str) -> str:
    return unguarded(cell.strip())


def _quoted_rows(lines: list[str], separator: str) -> Iterator[list[str]]:
    if separator != " " and not any('"' in line for line in lines):
        return (line.split(separator) if line else [] for line in lines)
    if separator != " " and any('" ' in line for line in lines):
        padded = rf'("[^"]*")(?: +(?={re.escape(separator)}|$))?'
        lines = re.sub(padded, r"\1", "\n".join(lines), flags=re.MULTILINE).split("\n")
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)


def _has_bare_quotes(lines: list[str], separator: str) -> bool:
    """Whether this is plain TSV, where a line is a row and a quote is a character like any."""
    tabbed = [line for line in lines if "\t" in line]
    if separator != "\t" or len({line.count("\t") for line in tabbed}) != 1:
        return False
    wrapped = sum(bool(re.search(r'(^|\t)"[^"\t]*"(\t|$)', line)) for line in tabbed)
    untabbed_quote = any('"' in line and "\t" not in line for line in lines)
    return 2 * wrapped < len(tabbed) and not untabbed_quote
