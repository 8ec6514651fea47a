"""A DataFrame as a Parquet file with the same types, so that a result can keep it."""

import re
from typing import Any

from misreport.base.errors import InputError

SHOWN = "the DataFrame"  # in place of its file's path
_TYPED = b"misreport.typed"
_KEPT = re.compile(r"(^|[/\\])inputs[/\\][0-9a-f]{12}\.parquet$")
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")


def parquet_bytes(frame: Any) -> bytes:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = {}
    for name, column in frame.items():
        title = str(tuple(map(str, name)) if isinstance(name, tuple) else name)
        if title in columns:
            raise InputError(f"the DataFrame has two columns named {title!r}. Rename one.")
        columns[title] = column
    buffer = pa.BufferOutputStream()
    try:
        every = {**_index_columns(frame.index, columns), **columns}
        storable = {title: _storable(pd.Series(column.array)) for title, column in every.items()}
        table = pa.Table.from_pandas(pd.DataFrame(storable), preserve_index=False)
        table = table.replace_schema_metadata(table.schema.metadata | {_TYPED: b""})
        pq.write_table(table, buffer, write_statistics=False)
    except (pa.ArrowException, UnicodeError) as error:
        raise InputError(f"the DataFrame cannot be stored ({error}). Remove that column.") from None
    return bytes(buffer.getvalue())


def lost_its_types(name: str, metadata: dict[bytes, bytes]) -> bool:
    """Whether an early release kept this file, with its columns of Python objects as text."""
    return (name == SHOWN or bool(_KEPT.search(name))) and _TYPED not in metadata


def _index_columns(index: Any, columns: dict[str, Any]) -> dict[str, Any]:
    """The levels of a named index, but for those that are columns too."""
    if all(name is None for name in index.names):
        return {}
    titles = [f"level_{i}" if name is None else str(name) for i, name in enumerate(index.names)]
    return {t: index.get_level_values(i) for i, t in enumerate(titles) if t not in columns}


def _storable(column: Any) -> Any:
    """Parquet takes one type a column. What it has no type for is stored as its text."""
    import pandas as pd

    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.cat.categories.dtype.kind in "biuf":
            return column
        # Mixed categories such as 1 and "1" come to share a name.
        codes, names = pd.Index(map(_text, column.cat.categories), dtype=object).factorize()
        codes = pd.api.extensions.take(codes, column.cat.codes, allow_fill=True, fill_value=-1)
        return pd.Categorical.from_codes(codes, names, column.cat.ordered)
    if column.dtype == object and pd.api.types.infer_dtype(column) == "string":
        return column.astype("string")
    if column.dtype == object and pd.api.types.infer_dtype(column.dropna()) in _NUMBERS:
        column = pd.to_numeric(column.where(column.notna(), None), dtype_backend="numpy_nullable")
    if column.dtype == object or column.dtype.kind == "c":
        return column.map(_text, na_action="ignore").astype("string")
    return column


def _text(value: object) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
