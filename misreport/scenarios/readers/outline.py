"""The table within a grid: titles, blank rows, repeated headers and footers set aside."""

import re
from array import array
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.arrays import Array
from misreport.errors import InputError, counted, listing
from misreport.scenarios.readers import words
from misreport.scenarios.readers.column import Coded
from misreport.scenarios.readers.header import SAMPLE_ROWS, find_start
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.numerals import is_number
from misreport.scenarios.readers.raw_rows import RawRows

_FOOTNOTE = re.compile(r"[*†#] |\*+\w|```|(source|note)s?:|\(\d+ rows", re.IGNORECASE)


@dataclass(frozen=True)
class Outline:
    header: list[str] | None
    columns: Sequence[Any]  # each coded texts, or a column that is stored with its type
    row_numbers: Sequence[int]
    notes: list[str]


def find_outline(name: str, grid: RawRows, layout: Layout, named: Collection[str]) -> Outline:
    skipped = layout.skip_rows or 0
    numbers = np.flatnonzero(grid.is_filled[skipped:]) + min(skipped, len(grid)) + 1
    if not len(numbers):
        below = f" below the {skipped:,} that `skip_rows` leaves out" if skipped else ""
        raise InputError(f"{name}: there are no rows{below}.")
    rows, top = grid.among(numbers - 1), slice(SAMPLE_ROWS)
    start, has_header = find_start(name, [*rows.among(top)], numbers[top].tolist(), layout, named)
    header = rows[start] if has_header else None
    notes = []
    if header is None:
        notes.append(f"{name}: no header row, so columns are numbered from 0.")
    elif layout.header is None and not {*map(words.fold, named)} & {*map(words.fold, header)}:
        # A first row of data with a word for a number looks just the same.
        shown = words.quoted(", ".join(header))
        notes.append(f"{name}: row {numbers[start]} is taken as the header ({shown}).")

    def leave_out(indices: Sequence[int], why: str) -> None:
        if indices:
            which = f"row{'s' * (len(indices) > 1)} {listing(numbers[indices].tolist())}"
            text = words.quoted(" ".join(filter(None, rows[indices[0]])))
            notes.append(f"{name}: left out {which}, {why} ({text}).")

    first, stop = start + has_header, len(rows)
    leave_out(range(start), "above the table")
    while stop > first + 1 and _is_footer(rows, numbers, first, stop - 1):
        stop -= 1
    repeats = _repeats(header, rows, range(first, stop)) if header else []
    leave_out(repeats, "where the header is repeated")
    leave_out(range(stop, len(rows)), "a total or a note below the table")
    body = np.setdiff1d(np.arange(first, stop), repeats, assume_unique=True)
    if not len(body):
        raise InputError(
            f"{name}: there are no rows below the header. If it is data, set `header`."
        )
    if blank := int(numbers[stop - 1] - numbers[start]) - (stop - 1 - start):
        notes.append(f"{name}: left out {counted(blank, 'blank row')}.")

    rows, numbers = rows.among(body), numbers[body]
    width = Counter(rows.lengths.tolist()).most_common(1)[0][0]
    # Between spaces, a heading of two words would look the same.
    if header and grid.separator != " " and (omitted := _omitted(header, rows, width)):
        notes.append(f"{name}: every row stops short of {listing(omitted)}, taken as empty.")
        _check_lengths(name, rows.lengths + len(omitted), width := len(header), numbers)
    else:
        width = len(header) if header and _header_decides(header, rows, width) else width
        _check_lengths(name, rows.lengths, width, numbers)
    header, columns = _trim(header, [rows.column(position) for position in range(width)])
    return Outline(header, columns, array("q", numbers.tolist()), notes)


def _repeats(header: list[str], rows: RawRows, body: range) -> list[int]:
    folded, leads = [cell.casefold() for cell in header], rows.column(0)
    is_alike = np.array([text.casefold() == folded[0] for text in leads.texts])
    alike = (i for i in np.flatnonzero(is_alike[leads.places]).tolist() if i in body)
    return [i for i in alike if [cell.casefold() for cell in rows[i]] == folded]


def _is_footer(rows: RawRows, numbers: Array, first: int, last: int) -> bool:
    """A total or a remark. Any other short last row is a file cut off, and is refused later."""
    filled = [cell for cell in rows[last] if cell]
    place = rows[last].index(filled[0])
    earlier = rows.among(slice(first, last))
    above = (row[place] for row in earlier if len(row) > place and any(row[place + 1 :]))
    if words.TOTAL.fullmatch(words.fold(filled[0]).removesuffix(":")):
        only_numbers = all(is_number(cell) or cell == "-" for cell in filled[1:])
        return only_numbers and filled[0].casefold() not in map(str.casefold, above)
    if len(filled) >= len(rows[first]):
        return False
    if _FOOTNOTE.match(filled[0]):
        return not any(map(_FOOTNOTE.match, above))
    set_apart = numbers[last] > numbers[last - 1] + 1
    is_sentence = len(filled) == 1 and " " in filled[0] and not words.DATE.match(filled[0])
    return is_sentence and place == 0 and (set_apart or not any(" " in cell for cell in above))


def _omitted(header: list[str], rows: RawRows, usual: int) -> list[str]:
    """The last headings, if no row has cells for them, as in Mechanical Turk's batch files."""
    is_habit = len(rows) > 1 and usual > 1 and rows.lengths.max() <= usual
    return header[usual:] if is_habit and any(header[usual:]) else []


def _header_decides(header: list[str], rows: RawRows, usual: int) -> bool:
    """Only empty cells may lie beyond the header, or beyond the rows' usual length."""
    longer = rows.among(rows.lengths > len(header))
    return any(header[usual:]) or any(any(row[len(header) :]) for row in longer)


def _check_lengths(name: str, lengths: Array, width: int, numbers: Array) -> None:
    if not len(odd := np.flatnonzero(lengths != width)):
        return
    length, number = int(lengths[odd[0]]), numbers[odd[0]]
    if length < width and number == numbers[-1]:
        fix = "The file looks cut off. Fetch it again, or delete the row."
    else:
        fix = "Mend the row, quoting any cell that holds the separator, or set `separator`"
        fix += " or `skip_rows`."
    raise InputError(
        f"{name}, row {number}: {counted(length, 'cell')}, where the table has "
        f"{counted(width, 'column')}. {fix}"
    )


def _trim(header: list[str] | None, columns: list[Coded]) -> tuple[list[str] | None, list[Coded]]:
    """Drop the empty margins. Without a header the left one stays, as positions count from it."""
    names = (header or []) + [""] * len(columns)
    used = [i for i, column in enumerate(columns) if names[i] or any(column.texts)]
    if header is None:
        return None, columns[: used[-1] + 1]
    return names[used[0] : used[-1] + 1], columns[used[0] : used[-1] + 1]
