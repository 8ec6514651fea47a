"""A concept class written out in full, so that all its concepts can be scored at once."""

from typing import Protocol

import numpy as np

from misreport import limits
from misreport.arrays import Array, chunks

SMALL = 4_000_000


class Catalogue(Protocol):
    def __len__(self) -> int: ...

    def rows(self, indices: Array) -> Array:
        """The concepts with these indices."""

    def scores(self, slopes: Array) -> Array:
        """Each slope's product with each concept, as a slopes-by-concepts array."""


class Labellings:
    """A 0/1 matrix of concepts by items. Items that all concepts treat alike share a column."""

    def __init__(self, matrix: Array, column_of_item: Array | None = None) -> None:
        limits.CONCEPTS.check(len(matrix), "Use a smaller pool.")
        limits.POOL.check(matrix.size, "Use a smaller pool or fewer items.")
        matrix = matrix.astype(bool, copy=False)
        seen: dict[bytes, int] = {}
        packed = np.ascontiguousarray(np.packbits(matrix, axis=0).T)
        column = np.array([seen.setdefault(bits.tobytes(), len(seen)) for bits in packed])
        distinct = matrix[:, np.unique(column, return_index=True)[1]]
        self._matrix = distinct.astype(np.float64 if distinct.size <= SMALL else np.float32)
        self._column = column if column_of_item is None else column[column_of_item]
        self._starts = np.unique(np.sort(self._column), return_index=True)[1]
        self._order = np.argsort(self._column, kind="stable")

    def __len__(self) -> int:
        return len(self._matrix)

    def rows(self, indices: Array) -> Array:
        return self._matrix[indices][:, self._column].astype(float, copy=False)

    def scores(self, slopes: Array) -> Array:
        merged = np.add.reduceat(slopes[:, self._order], self._starts, axis=1)
        if self._matrix.dtype == np.float64:
            return merged @ self._matrix.T
        # float32 adds whole numbers below 2**24 exactly, and one labeler's 0/1 labels give
        # whole multiples of a single unit. Anything else takes the slower float64 product.
        sizes = np.abs(slopes)
        unit = np.where(sizes > 0, sizes, np.inf).min(axis=1, keepdims=True).clip(max=1.0)
        whole = np.rint(merged / unit)
        if np.abs(whole * unit - merged).max() < 1e-14 and np.abs(whole).sum(axis=1).max() < 2**24:
            return (whole.astype(np.float32) @ self._matrix.T) * unit
        blocks = chunks(len(self), self._matrix.shape[1], cells=500_000)
        return np.hstack([merged @ self._matrix[block].T.astype(float) for block in blocks])
