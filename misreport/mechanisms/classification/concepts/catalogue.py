"""A concept class written out in full, so that all its concepts can be scored at once."""

from abc import ABC, abstractmethod

import numpy as np

from misreport.base import limits
from misreport.base.arrays import TIE, Array, chunks, first_least

SMALL = 4_000_000
FEW_COLUMNS = 32  # up to here a product merges items faster than sorting them does


class Catalogue(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def rows(self, indices: Array) -> Array:
        """The concepts with these indices."""

    @abstractmethod
    def scores(self, slopes: Array) -> Array:
        """Each slope's product with each concept, as a slopes-by-concepts array."""

    def least(self, slopes: Array) -> Array:
        """For each slope, the index of the first concept with the least score."""
        return first_least(self.scores(slopes))


class Labelings(Catalogue):
    """A 0/1 matrix of concepts by items. Items that all concepts treat alike share a column."""

    def __init__(self, matrix: Array, column_of_item: Array | None = None) -> None:
        limits.CONCEPTS.check(len(matrix), "Use a smaller pool.")
        limits.POOL.check(matrix.size, "Use a smaller pool or fewer items.")
        matrix = matrix.astype(bool, copy=False)
        seen: dict[bytes, int] = {}
        packed = np.ascontiguousarray(np.packbits(matrix, axis=0).T)
        column = np.array([seen.setdefault(bits.tobytes(), len(seen)) for bits in packed])
        if len(seen) < len(column):
            matrix = matrix.take(np.unique(column, return_index=True)[1], axis=1)
        precision = np.float64 if matrix.size <= SMALL else np.float32
        self._matrix: Array = matrix.astype(precision, order="C")
        self._column = column if column_of_item is None else column[column_of_item]
        self._starts = np.unique(np.sort(self._column), return_index=True)[1]
        self._order = np.argsort(self._column, kind="stable")
        few = len(seen) <= FEW_COLUMNS and len(seen) * len(self._column) <= SMALL
        self._membership = np.eye(len(seen))[self._column] if few else None

    def __len__(self) -> int:
        return len(self._matrix)

    def rows(self, indices: Array) -> Array:
        return self._matrix[indices].take(self._column, axis=1).astype(float, copy=False)

    def _merged(self, slopes: Array) -> Array:
        if self._membership is not None:
            return slopes.dot(self._membership)
        return np.add.reduceat(slopes.take(self._order, axis=1), self._starts, axis=1)

    def _exact(self, merged: Array, indices: Array) -> Array:
        """Double-precision scores, from blocks converted while they are in the cache."""
        scores = np.empty((len(merged), len(indices)))
        for block in chunks(len(indices), self._matrix.shape[1], cells=250_000):
            scores[:, block] = merged @ self._matrix[indices[block]].astype(float).T
        return scores

    def scores(self, slopes: Array) -> Array:
        merged = self._merged(slopes)
        if self._matrix.dtype == np.float64:
            return merged.dot(self._matrix.T)
        # float32 adds whole numbers below 2**24 exactly, and one labeler's 0/1 labels give
        # whole multiples of a single unit. Anything else takes the slower float64 product.
        sizes = np.abs(slopes)
        unit = np.where(sizes > TIE, sizes, np.inf).min(axis=1, keepdims=True).clip(max=1.0)
        whole = np.rint(merged / unit)
        error = np.abs(whole * unit - merged).sum(axis=1).max()
        if error < TIE / 10 and np.abs(whole).sum(axis=1).max() < 2**24:
            return (whole.astype(np.float32) @ self._matrix.T) * unit
        return self._exact(merged, np.arange(len(self)))

    def least(self, slopes: Array) -> Array:
        if self._matrix.dtype == np.float64:
            return super().least(slopes)
        # Screen in float32, and score again all that its worst rounding could have misplaced.
        merged = self._merged(slopes)
        rough = merged.astype(np.float32) @ self._matrix.T
        doubt = (merged.shape[1] + 2) * 2.0**-23 * np.abs(merged).sum(axis=1) + 2 * TIE
        near = np.flatnonzero((rough <= (rough.min(axis=1) + doubt)[:, None]).any(axis=0))
        return near[first_least(self._exact(merged, near))]
