"""Parquet files, and so DataFrames. A column keeps the type that it was stored with."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from misreport import limits
from misreport.arrays import Array
from misreport.errors import InputError, blame
from misreport.scenarios.frames import lost_its_types
from misreport.scenarios.readers import numerals, words
from misreport.scenarios.readers.column import Coded, Column

Where = Callable[[int], str]


def read_parquet(name: str, content: bytes) -> tuple[list[str], list["Stored"]]:
    """The names of the columns, and each column's values."""
    # pandas tells Arrow of its own types only when it first converts one.
    pa.array(pd.array([], "period[D]"))
    with blame(name):
        try:
            file = pq.ParquetFile(pa.BufferReader(content))
            cells = file.metadata.num_rows * file.metadata.num_columns
            limits.ENCODED.check(cells, "Use a part of the table.")
            table = file.read(use_threads=False)
            table.validate(full=True)
            described = table.schema.pandas_metadata or {}
        except (pa.ArrowException, OSError, UnicodeError, json.JSONDecodeError):
            raise InputError("the Parquet file is cut off or damaged. Write it again.") from None
        if not (columns := _named_index_first(table, described.get("index_columns", []))):
            raise InputError("there are no rows.")
    # Parquet itself remembers only the categories that are text.
    kinds = {
        entry.get("field_name"): entry["pandas_type"] for entry in described.get("columns", [])
    }
    typed = not lost_its_types(name, table.schema.metadata or {})
    return [words.tidy(title) for title, _ in columns], [
        Stored(values, typed, kinds.get(title) == "categorical") for title, values in columns
    ]


def _named_index_first(table: Any, index: list[Any]) -> list[tuple[str, Any]]:
    """pandas stores an index last, where it would be taken for the target; a range, not at all."""
    columns = list(zip(table.column_names, table.columns, strict=True))
    for level in index:
        if isinstance(level, dict) and level["name"] not in (None, *table.column_names):
            counted = np.arange(level["start"], level["stop"], level["step"])
            if len(counted) == len(table):
                columns.insert(0, (str(level["name"]), pa.chunked_array([counted])))
    columns.sort(key=lambda column: column[0] not in index)
    return [c for c in columns if len(table) and not c[0].startswith("__index_level_")]


@dataclass(frozen=True)
class Stored:
    """A column's Arrow array. Unless it is `typed`, its text is read as that of a text file."""

    values: Any
    typed: bool
    declared_categorical: bool

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def plain(self) -> Any:
        """The values in one piece, not coded by a dictionary."""
        values = self.values.combine_chunks()
        values = values if self.typed else getattr(values, "storage", values)
        return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values

    @property
    def is_categorical(self) -> bool:
        is_coded = pa.types.is_dictionary(self.values.type)
        return self.typed and (self.declared_categorical or is_coded)

    @property
    def holds_numbers(self) -> bool:
        kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration
        return any(is_kind(self.plain.type) for is_kind in kinds)

    @property
    def holds_text(self) -> bool:
        return pa.types.is_string(self.plain.type) or pa.types.is_large_string(self.plain.type)

    @property
    def order(self) -> list[str]:
        """The categories from least to greatest, if they have an order."""
        if not (self.typed and getattr(self.values.type, "ordered", False)):
            return []
        return _spelt(self.values.combine_chunks().dictionary)

    def spelt(self) -> list[str]:
        return _spelt(self.plain)


def _spelt(values: Any) -> list[str]:
    if isinstance(values.type, pa.BaseExtensionType):  # such as pandas' periods and intervals
        return ["" if pd.isna(value) else str(value) for value in values.to_pandas()]
    if _is_tidy(values):
        return values.to_numpy(zero_copy_only=False).tolist()
    try:
        texts = values.cast(pa.large_string()).to_pylist()
    except pa.ArrowException:
        texts = values.to_pylist()
    absent = (None, "nan") if pa.types.is_floating(values.type) else (None,)
    return ["" if text in absent else words.tidy(str(text)) for text in texts]


def _is_tidy(values: Any) -> bool:
    """Whether it is all text that `words.tidy` would leave as it is, as codes mostly are."""
    is_text = pa.types.is_string(values.type) or pa.types.is_large_string(values.type)
    if not is_text or values.null_count:
        return False
    return bool(pc.all(pc.match_substring_regex(values, r"\A[!-~]([ -~]*[!-~])?\z")).as_py())


def stored_column(
    parts: Sequence[Stored],
    missing: Collection[str],
    where: Where,
    decimal: Callable[[list[str]], str | None],
) -> Column:
    """The parts as one column, end to end."""
    first, column = parts[0], Column
    if all(part.holds_numbers and part.plain.type == first.plain.type for part in parts):
        values = pa.concat_arrays([part.plain for part in parts])
        return _Numbers(values, missing, where, first.is_categorical)
    cells: Sequence[str] | Coded
    if len(parts) == 1 and first.holds_text:
        coded = first.plain.dictionary_encode(null_encoding="encode")
        cells = Coded(coded.indices.to_numpy(), _spelt(coded.dictionary))
    else:
        cells = list(chain.from_iterable(part.spelt() for part in parts))
    if pa.types.is_nested(first.plain.type):
        column = _Nested
    elif first.is_categorical:
        return _Categories(cells, missing, where, decimal, first.order)
    elif first.typed:
        column = _Text
    return column(cells, missing, where, decimal)


class _Numbers(Column):
    """Stored numbers. They are spelt out only where they name something, or for a message."""

    def __init__(
        self, values: Any, missing: Collection[str], where: Where, is_categorical: bool
    ) -> None:
        coded = values.dictionary_encode(null_encoding="encode")
        distinct = coded.dictionary
        # In single precision, 0.1 stands for 0.1 and not for 0.10000000149.
        is_exact = distinct.type == pa.float64() or pa.types.is_integer(distinct.type)
        exact = distinct if is_exact else distinct.cast(pa.string())
        numbers = exact.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        present = ~np.isnan(numbers) & ~np.isin(numbers, numerals.read_all(list(missing), "."))
        self._distinct, self._values = distinct.filter(present), numbers[present]
        self.codes = np.where(present, present.cumsum() - 1, -1)[coded.indices.to_numpy()]
        self._where, self.is_categorical = where, is_categorical

    @cached_property
    def spellings(self) -> list[str]:  # type: ignore[override]
        return _spelt(self._distinct)

    @property
    def is_numeric(self) -> bool:
        return not self.is_categorical

    def numbers(self) -> Array:
        self._check_finite()
        return self._values

    @property
    def doubts(self) -> list[str]:
        return []


class _Categories(Column):
    is_categorical, is_numeric = True, False

    def __init__(
        self,
        cells: Sequence[str] | Coded,
        missing: Collection[str],
        where: Where,
        decimal: Callable[[list[str]], str | None],
        order: list[str],
    ) -> None:
        super().__init__(cells, missing, where, decimal)
        self.order = order

    @property
    def doubts(self) -> list[str]:
        return []


class _Text(Column):
    """Stored text is categories, but for amounts that pandas leaves as text, such as 12.5%."""

    @property
    def is_numeric(self) -> bool:
        # Digits alone would have been stored as numbers, unless they are codes.
        is_coded = all(map(str.isdecimal, self.spellings)) and not self.has_missing_word
        return not self.strays and not is_coded

    @property
    def doubts(self) -> list[str]:
        if self.strays or not self.spellings:
            return super().doubts if self.strays else []
        if self.is_numeric:
            reading = 'numbers. If they are codes, convert it with astype("category")'
        else:
            reading = "categories. If they are amounts, convert it with pandas.to_numeric"
        return [str(self.refusal(0, f"is stored as text, and the column is read as {reading}."))]


class _Nested(Column):
    def typed(self) -> pd.Series:
        raise InputError(f"{self._where(0)}: this holds lists or records, not numbers or text.")
