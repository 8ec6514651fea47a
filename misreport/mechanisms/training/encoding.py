"""A table as a matrix of numbers, fitted once so that all models share their coordinates."""

from typing import TYPE_CHECKING

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame, Series


class Encoder:
    """Float columns are standardised, and all others are one-hot encoded.

    That a cell is blank may say much, so a column with blanks gets one more feature that marks
    them, and its other features are 0 there. Blanks and categories come from every row, so that
    the width does not depend on the split. Scales come from the positions in `fit_rows` alone.
    """

    def __init__(self, table: "DataFrame", fit_rows: Array | None = None) -> None:
        fitted = slice(None) if fit_rows is None else fit_rows
        self._columns = {name: _Column(column, fitted) for name, column in table.items()}
        self._width = sum(column.width for column in self._columns.values())
        if not self._width:
            raise InputError("the table has no feature to learn from. Check `features` and `drop`.")
        self._check_size(len(table))
        self.names = [name for column in self._columns.values() for name in column.names]

    def __call__(self, table: "DataFrame") -> Array:
        """One row of floats for each row. A category or a blank that is new encodes to zeros."""
        self._check_size(len(table))
        encoded, start = np.zeros((len(table), self._width)), 0
        for name, column in self._columns.items():
            if name not in table:
                raise InputError(f"the table has no column {name!r}, which the model needs.")
            column.write(table[name], encoded[:, start : start + column.width])
            start += column.width
        return encoded

    def _check_size(self, rows: int) -> None:
        name, widest = max(self._columns.items(), key=lambda item: item[1].width)
        fix = (
            f"The widest column is {name!r}, which encodes to {widest.width:,}. "
            "List it, or other columns, in `drop`."
        )
        limits.FEATURES.check(self._width, fix)
        limits.ENCODED.check(rows * self._width, fix)


class _Column:
    """Its features are its standardised value or its categories, and then any mark for blanks."""

    def __init__(self, column: "Series", fitted: Array | slice) -> None:
        import pandas as pd

        self._is_numeric, self._has_blanks = column.dtype.kind == "f", column.hasnans
        if self._is_numeric:
            self._mean, self._scale = _mean_and_scale(column, fitted)
            self.names = [str(column.name)]
        else:
            # Sorted as text, because a column may mix types that cannot be compared.
            self._categories = pd.Index(sorted(column.dropna().unique(), key=str), dtype=object)
            self.names = [f"{column.name}={category}" for category in self._categories]
        if self._has_blanks:
            self.names.append(f"{column.name}=(blank)")
        self.width = len(self.names)

    def write(self, column: "Series", block: Array) -> None:
        if self._is_numeric:
            block[:, 0] = np.nan_to_num((_numbers(column) - self._mean) / self._scale)
        else:
            coded = column.astype("category").cat
            places = self._categories.get_indexer(coded.categories.astype(object))
            codes = np.append(places, -1)[coded.codes]  # −1 for a blank or a new category
            block[codes >= 0, codes[codes >= 0]] = 1.0
        if self._has_blanks:
            block[:, -1] = column.isna()


def _mean_and_scale(column: "Series", fitted: Array | slice) -> tuple[float, float]:
    values = _numbers(column)[fitted]
    if not len(values := values[~np.isnan(values)]):
        return 0.0, 1.0
    with np.errstate(over="ignore", invalid="ignore"):
        # Rounding gives a constant column a tiny deviation, which must not be blown up.
        mean, scale = values.mean(), values.std() if values.min() < values.max() else 0.0
        if not np.isfinite(mean + scale):
            raise InputError(f"column {column.name!r} is too large to standardise. Rescale it.")
    return float(mean), float(scale) or 1.0


def _numbers(column: "Series") -> Array:
    try:
        values = column.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(f"column {column.name!r} must hold numbers, as it did before.") from None
    if np.isinf(values).any():
        raise InputError(
            f"column {column.name!r} holds an infinite value. Blank it, or `drop` the column."
        )
    return values
