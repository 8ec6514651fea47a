"""The table within a grid: titles, blank rows, repeated headers and footers set aside."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from misreport.errors import InputError, counted, listing
from misreport.scenarios.readers import words
from misreport.scenarios.readers.header import find_start
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.numerals import is_number
from misreport.scenarios.readers.raw_rows import RawRows

_FOOTNOTE = re.compile(r"[*†#] |\*+\w|```|(source|note)s?:|\(\d+ rows", re.IGNORECASE)


@dataclass(frozen=True)
class Outline:
    header: list[str] | None
    columns: Sequence[Any]  # each a sequence of texts, or a column that is stored with its type
    row_numbers: Sequence[int]
    notes: list[str]


def find_outline(name: str, grid: RawRows, layout: Layout, named: Collection[str]) -> Outline:
    skipped = layout.skip_rows or 0
    numbers = [n for n, row in enumerate(grid.rows, 1) if n > skipped and any(row)]
    if not numbers:
        below = f" below the {skipped:,} that `skip_rows` leaves out" if skipped else ""
        raise InputError(f"{name}: there are no rows{below}.")
    rows = [grid.rows[number - 1] for number in numbers]
    start, has_header = find_start(name, rows, numbers, layout, named)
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
            which = f"row{'s' * (len(indices) > 1)} {listing(numbers[i] for i in indices)}"
            text = words.quoted(" ".join(filter(None, rows[indices[0]])))
            notes.append(f"{name}: left out {which}, {why} ({text}).")

    first, stop = start + has_header, len(rows)
    leave_out(range(start), "above the table")
    while stop > first + 1 and _is_footer(rows, numbers, first, stop - 1):
        stop -= 1
    repeats = _repeats(header, rows, range(first, stop)) if header else []
    leave_out(repeats, "where the header is repeated")
    leave_out(range(stop, len(rows)), "a total or a note below the table")
    body = sorted(set(range(first, stop)).difference(repeats))
    if not body:
        raise InputError(
            f"{name}: there are no rows below the header. If it is data, set `header`."
        )
    if blank := numbers[stop - 1] - numbers[start] - (stop - 1 - start):
        notes.append(f"{name}: left out {counted(blank, 'blank row')}.")

    rows, numbers = [rows[i] for i in body], [numbers[i] for i in body]
    # Between spaces, a heading of two words would look the same.
    if header and grid.separator != " " and (omitted := _omitted(header, rows)):
        notes.append(f"{name}: every row stops short of {listing(omitted)}, taken as empty.")
        rows = [row + [""] * len(omitted) for row in rows]
    _check_lengths(name, header, rows, numbers)
    header, columns = _trim(header, list(zip(*rows, strict=True)))
    return Outline(header, columns, numbers, notes)


def _repeats(header: list[str], rows: list[list[str]], body: range) -> list[int]:
    lead, folded = header[0].casefold(), [cell.casefold() for cell in header]
    alike = (i for i in body if rows[i][0].casefold() == lead)
    return [i for i in alike if [cell.casefold() for cell in rows[i]] == folded]


def _is_footer(rows: list[list[str]], numbers: list[int], first: int, last: int) -> bool:
    """A total or a remark. Any other short last row is a file cut off, and is refused later."""
    filled = [cell for cell in rows[last] if cell]
    place = rows[last].index(filled[0])
    above = (row[place] for row in rows[first:last] if len(row) > place and any(row[place + 1 :]))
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


def _omitted(header: list[str], rows: list[list[str]]) -> list[str]:
    """The last headings, if no row has cells for them, as in Mechanical Turk's batch files."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    is_habit = len(rows) > 1 and width > 1 and all(len(row) <= width for row in rows)
    return header[width:] if is_habit and any(header[width:]) else []


def _check_lengths(
    name: str, header: list[str] | None, rows: list[list[str]], numbers: list[int]
) -> None:
    width = Counter(map(len, rows)).most_common(1)[0][0]
    # Only empty cells may lie beyond the header, or beyond the rows.
    if header and (any(header[width:]) or any(any(row[len(header) :]) for row in rows)):
        width = len(header)
    for row, number in zip(rows, numbers, strict=True):
        if len(row) != width:
            if len(row) < width and number == numbers[-1]:
                fix = "The file looks cut off. Fetch it again, or delete the row."
            else:
                fix = "Mend the row, quoting any cell that holds the separator, or set `separator`"
                fix += " or `skip_rows`."
            raise InputError(
                f"{name}, row {number}: {counted(len(row), 'cell')}, where the table has "
                f"{counted(width, 'column')}. {fix}"
            )


def _trim(
    header: list[str] | None, columns: list[tuple[str, ...]]
) -> tuple[list[str] | None, list[tuple[str, ...]]]:
    """Drop the empty margins. Without a header the left one stays, as positions count from it."""
    names = (header or []) + [""] * len(columns)
    used = [i for i, column in enumerate(columns) if names[i] or any(column)]
    if header is None:
        return None, columns[: used[-1] + 1]
    return names[used[0] : used[-1] + 1], columns[used[0] : used[-1] + 1]
