"""A DataFrame as a Parquet file with the same types, so that a result can keep it."""

from typing import Any

from misreport.base.errors import InputError

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")


def parquet_bytes(frame: Any) -> bytes:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    titles = [str(tuple(map(str, name)) if isinstance(name, tuple) else name) for name in frame]
    buffer = pa.BufferOutputStream()
    try:
        frame = without_index(frame.set_axis(titles, axis=1))
        storable = pd.concat([_storable(column) for _, column in frame.items()], axis=1)
        table = pa.Table.from_pandas(storable, preserve_index=False)
        pq.write_table(table, buffer, write_statistics=False)
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"the DataFrame cannot be stored ({error}). Mend that column.") from None
    return bytes(buffer.getvalue())


def without_index(frame: Any) -> Any:
    """The named levels of the index become the first columns, and the others are dropped."""
    named = [name for name in frame.index.names if name is not None and str(name) not in frame]
    return frame.reset_index(named).reset_index(drop=True).rename(columns=str)


def _storable(column: Any) -> Any:
    """Parquet takes one type a column. What it has no type for is stored as its text."""
    import pandas as pd

    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype == "category" and column.cat.categories.dtype.kind not in "biuf":
        return column.map(_text, na_action="ignore").astype("category")
    if column.dtype != object and column.dtype.kind != "c":
        return column
    if pd.api.types.infer_dtype(column) == "string":
        return column.astype("string")
    if pd.api.types.infer_dtype(column.dropna()) in _NUMBERS:
        column = pd.to_numeric(column.where(column.notna(), None), dtype_backend="numpy_nullable")
    return column if column.dtype.kind in "iuf" else column.map(_text, na_action="ignore")


def _text(value: object) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
