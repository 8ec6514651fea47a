"""Files that are not text: gzip and Excel workbooks."""

import gzip
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable
from itertools import chain
from typing import Any

from misreport import limits
from misreport.errors import InputError, blame, listing, unknown
from misreport.progress import READING, counting_many
from misreport.scenarios.readers import words
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.raw_rows import RawRows

_SMALLER = "Use a part of the table."
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def unpacked(name: str, content: bytes) -> bytes:
    """The content, decompressed if it is gzip."""
    with blame(name):
        limits.FILE_BYTES.check(len(content), _SMALLER)
        if not content.startswith(b"\x1f\x8b"):
            return content
        try:
            # Measured first, so that a refusal does not take the memory.
            with gzip.open(io.BytesIO(content)) as stream:
                size = stream.seek(limits.FILE_BYTES.most + 1)
            limits.FILE_BYTES.check(size, f"Unpacking stopped there. {_SMALLER}")
            return gzip.decompress(content)
        except (OSError, EOFError, zlib.error):
            raise InputError("the gzip file is cut off or damaged. Fetch it again.") from None


def read_workbook(name: str, content: bytes, layout: Layout) -> RawRows:
    import openpyxl  # slow to import, and few runs need it

    with blame(name), warnings.catch_warnings(action="ignore"):
        try:
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            limits.FILE_BYTES.check(sum(part.file_size for part in parts), _SMALLER)
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            stated = {sheet.title: sheet.max_row or 0 for sheet in book.worksheets}
            sheet = _choose_sheet(book.worksheets, layout.sheet)
            read = counting_many(READING, sheet.iter_rows(), stated[sheet.title])
            rows, blanks = _sheet_rows(read, layout)
            if blanks:
                formulas = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
                _check_calculated(formulas[sheet.title], blanks)
        except InputError:
            raise
        except Exception:  # openpyxl passes on whatever the zip and XML parsers raise
            raise InputError(
                "this is a damaged workbook, or an archive of another kind. "
                "Save the table as .xlsx or CSV."
            ) from None
        width = max(map(len, rows), default=0)
        limits.ENCODED.check(width * sum(map(bool, rows)), "Clear the cells outside the table.")
    return RawRows(row and row + [""] * (width - len(row)) for row in rows)


def _choose_sheet(sheets: list[Any], wanted: str | int | None) -> Any:
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs record the wrong size
    if wanted is None:
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        filled = [sheet for sheet in visible if any(map(any, sheet.values))]
        if len(filled) > 1:
            titles = listing(sheet.title for sheet in filled)
            raise InputError(f"the workbook has several sheets. Set `sheet` to one of: {titles}.")
        return (filled or sheets)[0]
    for position, sheet in enumerate(sheets):
        if wanted == position or str(wanted).casefold() == sheet.title.casefold():
            return sheet
    raise unknown("`sheet`", wanted, (sheet.title for sheet in sheets))


def _sheet_rows(
    sheet: Iterable[Any], layout: Layout
) -> tuple[list[list[str]], set[tuple[int, int]]]:
    """The cells as text, and the places of those that are stored but have no value."""

    def spelt(value: object) -> str:
        if isinstance(value, float):
            return _stored_number(repr(value).removesuffix(".0"), layout)
        return "" if value is None else words.tidy(str(value).removesuffix(" 00:00:00"))

    rows, blanks = [], set()
    for cells in sheet:
        row = [spelt(cell.value) for cell in cells]
        while row and not row[-1]:
            row.pop()
        rows.append(row)
        # A formula that gave an empty text has the type "str"; an absent cell has no place.
        blanks |= {
            (cell.row, cell.column)
            for cell in cells
            if cell.value is None and cell.data_type == "n" and hasattr(cell, "row")
        }
    return rows, blanks


def _check_calculated(sheet: Any, blanks: set[tuple[int, int]]) -> None:
    """Scripts write formulas without their results, which would pass for missing cells."""
    sheet.reset_dimensions()
    for cell in chain.from_iterable(sheet.iter_rows()):
        if cell.data_type == "f" and (cell.row, cell.column) in blanks:
            raise InputError(
                f"the formula in cell {cell.coordinate} has no stored result. "
                "Open the workbook in a spreadsheet program and save it again."
            )


def _stored_number(text: str, layout: Layout) -> str:
    """A number stored as one, spelt so that it has a single reading: 1.234 as 1.2340."""
    text += "0" if _LIKE_THOUSANDS.fullmatch(text) else ""
    return text.replace(".", layout.decimal or ".")
