"""Text with a separator between cells."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import chain, dropwhile

from clevercsv.detect_pattern import pattern_score
from clevercsv.detect_type import type_score
from clevercsv.dialect import SimpleDialect

from misreport import limits
from misreport.errors import InputError
from misreport.scenarios.readers.grid import Grid
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.spreadsheet import unguarded

# In order of preference: a comma or a space is the likeliest to be part of a cell.
_SEPARATORS = "\t;|, "
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 100, 20_000
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")


def decode(name: str, content: bytes, encoding: str) -> str:
    """The text, with one kind of line end and of accent, and without invisible marks."""
    fix = 'Save it as UTF-8, or set `encoding`, such as "cp1252" or "utf-16".'
    try:
        text = content.decode(encoding)
    except UnicodeError:
        raise InputError(f"{name}: this is not {encoding} text. {fix}") from None
    except (LookupError, ValueError):
        raise InputError(f"{name}: unknown `encoding` {encoding!r}. {fix}") from None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        row = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{name}, row {row}: a NUL character, which text does not have. {fix}")
    return unicodedata.normalize("NFC", text.replace("\ufeff", "").replace("\u200b", ""))


def read_delimited(name: str, content: bytes, layout: Layout) -> Grid:
    lines = decode(name, content, layout.encoding).split("\n")
    separator = layout.separator
    if declared := re.fullmatch(r'"?sep=(.)"?\1* *', lines[0], re.IGNORECASE):
        separator, lines[0] = separator or declared[1], ""
    # Skipped rows may hold anything, an odd quote included.
    skipped = min(layout.skip_rows or 0, len(lines))
    lines[:skipped] = [""] * skipped
    separator = separator or _likeliest_separator(lines, layout.decimal)
    if separator in '"\n\r':
        raise InputError(f"{name}: the `separator` cannot be {separator!r}.")
    if separator == " ":
        lines = [_spaced(line) for line in lines]
    # The default would refuse a cell that holds a long email.
    csv.field_size_limit(limits.FILE_BYTES.most)
    rows = [list(map(str.strip, row)) for row in _split(name, lines, separator)]
    if any("'" in line for line in lines):
        rows = [list(map(unguarded, row)) for row in rows]
    return Grid(rows, separator)


def _spaced(line: str) -> str:
    """A line with spaces alone between its cells. A comment stays in one piece."""
    line = line.replace("\t", " ").strip()
    return '"' + line.replace('"', '""') + '"' if line.startswith("# ") else line


def _likeliest_separator(lines: list[str], decimal: str | None) -> str:
    """By CleverCSV's measure: rows of one length, and cells of recognisable types."""
    sample: list[str] = []
    for line in dropwhile(lambda line: line.startswith("# "), filter(str.strip, lines)):
        if len(sample) == _SAMPLE_LINES or sum(map(len, sample[5:])) > _SAMPLE_CHARACTERS:
            break
        sample.append(re.sub(" +", " ", line[:_SAMPLE_CHARACTERS].strip(" ")))

    def score(separator: str) -> float:
        if separator == " ":
            tidy = [" ".join(line.split()) for line in sample]
        else:
            tidy = [separator.join(map(str.strip, line.split(separator))) for line in sample]
        rows = csv.reader(tidy, delimiter=separator)
        width, count = Counter(map(len, rows)).most_common(1)[0]
        if separator == " " and (width == 1 or 2 * count <= len(sample)):
            return 0.0
        text, dialect = "\n".join(tidy), SimpleDialect(separator, '"', "")
        # Free text has no recognisable type, and must not outweigh rows that line up.
        return pattern_score(text, dialect) * max(type_score(text, dialect), 0.1)

    present = [mark for mark in _SEPARATORS if any(mark in line for line in sample)]
    commas = [[word for word in line.split() if "," in word] for line in sample]
    # "1,5 2,5" is two numbers, though "Ward 1,5" is a name and a number.
    telling = decimal == "," or any(len(found) > 1 for found in commas)
    if telling and all(map(_DECIMAL_COMMA.fullmatch, chain.from_iterable(commas))):
        present = [mark for mark in present if mark != ","]
    return max(present, key=score, default=",")


def _split(name: str, lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        for row in _quoted_rows(lines, separator):
            rows.append(row)
    except csv.Error:
        if _has_bare_quotes(lines, separator):
            return [line.split(separator) for line in lines]
        raise InputError(
            f"{name}, row {len(rows) + 1}: a quoted cell does not close where it should. "
            "If the file was cut off, fetch it again; else mend the quote or set `separator`."
        ) from None
    # Two bare quotes can pair up by chance and swallow the rows between them.
    if len(rows) < len(lines) and _has_bare_quotes(lines, separator):
        return [line.split(separator) for line in lines]
    return rows


def _quoted_rows(lines: list[str], separator: str) -> Iterator[list[str]]:
    text = "\n".join(lines)
    if separator != " " and '" ' in text:
        padded = rf'("[^"]*")(?: +(?={re.escape(separator)}|$))?'
        lines = re.sub(padded, r"\1", text, flags=re.MULTILINE).split("\n")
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
