"""Bytes become cells, by one library call for each format. A blank cell is NA."""

import gzip
import io
import json
import re
import unicodedata
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from misreport.base import limits
from misreport.base.errors import InputError, listing
from misreport.base.progress import READING, counting_many
from misreport.scenarios.frames import without_index

SMALLER = "Use a part of the table."
_ARROW_TYPE = re.compile(rb'("numpy_type": )"[^"]*\[pyarrow\]"')
_ESCAPE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_BETWEEN_LINES = re.compile(r"}(?=\s*?\n\s*{)")  # never within one JSON value
JSON = re.compile(r'\s*(\[\s*)?\{\s*"')


def unpacked(content: bytes) -> bytes:
    """The content, decompressed if it is gzip."""
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.FILE_BYTES.most + 1)
        except (OSError, EOFError, zlib.error):
            raise InputError("the gzip file is cut off or damaged. Fetch it again.") from None
    limits.FILE_BYTES.check(len(content), f"Unpacking stopped there. {SMALLER}")
    return content


def decoded(content: bytes, encoding: str) -> str:
    """The text, with one kind of line end and of accent, and without invisible marks."""
    fix = 'Save it as UTF-8, or set `encoding`, such as "cp1252" or "utf-16".'
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except UnicodeError:
        text = "\0"
    except (LookupError, ValueError):
        raise InputError(f"unknown `encoding` {encoding!r}. {fix}") from None
    if "\0" in text:
        raise InputError(f"this is not {encoding} text. {fix}")
    return unicodedata.normalize("NFC", text.replace("\ufeff", "").replace("\u200b", ""))


def read_parquet(content: bytes) -> pd.DataFrame:
    """The table, with a named index as its first columns."""
    # pandas tells Arrow of its own types only when it first converts one.
    pa.array(pd.array([], "period[D]"))
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        limits.ENCODED.check(file.metadata.num_rows * file.metadata.num_columns, SMALLER)
        table = file.read(use_threads=False)
        table.validate(full=True)
        # pandas cannot read back its own names for most of Arrow's types.
        types = _ARROW_TYPE.sub(rb'\1"object"', (table.schema.metadata or {}).get(b"pandas", b""))
        table = table.replace_schema_metadata({"pandas": types} if types else None)
        frame = table.to_pandas(integer_object_nulls=True, use_threads=False)
    except (pa.ArrowException, OSError, UnicodeError, json.JSONDecodeError):
        raise InputError("the Parquet file is cut off or damaged. Write it again.") from None
    # Parquet itself remembers only the categories that are text.
    for entry in (table.schema.pandas_metadata or {}).get("columns", []):
        if entry["pandas_type"] == "categorical" and entry["name"] in frame:
            frame[entry["name"]] = frame[entry["name"]].astype("category")
    return without_index(frame)


def read_json(text: str) -> pd.DataFrame:
    """A list of records, a record on each line, or one object that holds the columns."""
    # Half of an emoji, as cutting a text can leave, is no character.
    text = _ESCAPE.sub(lambda escape: escape[1] or "\ufffd", text.rstrip())
    try:
        values = json.loads(f"[{_BETWEEN_LINES.sub('},', text)}]")
        if len(values) == 1 and isinstance(values[0], list):
            values = values[0]
        elif len(values) == 1 and all(isinstance(v, list | dict) for v in values[0].values()):
            values = pd.DataFrame(values[0], dtype=object).to_dict("records")
        return frame_of(values)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: the JSON is cut off or damaged. Mend it.") from None
    except (ValueError, AttributeError, RecursionError):
        raise InputError("this JSON is no table. Save a list with a record for each row.") from None


def frame_of(records: list[dict[str, Any]]) -> pd.DataFrame:
    """A record within a record gives columns such as data.text. Whole numbers stay whole."""
    rows = [dict(_leaves(record)) for record in records]
    limits.ENCODED.check(len(rows) * len(set().union(*rows)), SMALLER)
    return pd.DataFrame(rows, dtype=object)


def _leaves(record: dict[str, Any], path: str = "") -> Any:
    for key, value in record.items():
        yield from _leaves(value, f"{path}{key}.") if type(value) is dict else [(path + key, value)]


def read_workbook(content: bytes, sheet: str | int | None) -> pd.DataFrame:
    """The rows of the sheet that are not blank, in which numbers and dates keep their types."""
    rows, unset = defaultdict[int, dict[int, Any]](dict), set()
    with warnings.catch_warnings(action="ignore"):
        for cell in _cells(content, sheet, results=True):
            if cell.value is not None and str(cell.value).strip():
                rows[cell.row][cell.column - 1] = cell.value
            elif cell.data_type == "n":  # a formula that gave an empty text has the type "str"
                unset.add(cell.coordinate)
        for cell in _cells(content, sheet, results=False) if unset else ():
            if cell.data_type == "f" and cell.coordinate in unset:
                raise InputError(
                    f"the formula in cell {cell.coordinate} has no stored result. "
                    "Open the workbook in a spreadsheet program and save it again."
                )
    width = max(map(max, rows.values()), default=0) + 1
    limits.ENCODED.check(width * len(rows), "Clear the cells outside the table.")
    return pd.DataFrame(list(rows.values()), list(rows), range(width), dtype=object)


def _cells(content: bytes, sheet: str | int | None, results: bool) -> Iterator[Any]:
    """The cells that the sheet stores, with their formulas or with the `results` of those."""
    import openpyxl  # slow to import, and few runs need it

    try:
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        limits.FILE_BYTES.check(sum(part.file_size for part in parts), SMALLER)
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=results)
        stated = {each.title: each.max_row or 0 for each in book.worksheets}
        for each in book.worksheets:
            each.reset_dimensions()  # some programs record the wrong size
        chosen = _sheet(book.worksheets, sheet)
        for row in counting_many(READING, chosen.rows, stated[chosen.title]):
            yield from (cell for cell in row if hasattr(cell, "row"))
    except InputError:
        raise
    except Exception:  # openpyxl passes on whatever the zip and XML parsers raise
        raise InputError("a damaged workbook, or another archive. Save it as .xlsx.") from None


def _sheet(sheets: list[Any], wanted: str | int | None) -> Any:
    if wanted is None:
        found = [s for s in sheets if s.sheet_state == "visible" and any(map(any, s.values))]
    else:
        name = str(wanted).casefold()
        found = [s for at, s in enumerate(sheets) if wanted == at or name == s.title.casefold()]
    if len(found) != 1:
        titles = listing(sheet.title for sheet in sheets)
        raise InputError(f"cannot tell which sheet holds the table. Set `sheet`: {titles}.")
    return found[0]
