"""A file's cells as text, before anything is known about what they mean."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd

from misreport.arrays import Array
from misreport.scenarios.readers.column import Coded

_SHARED_CELLS = 100_000


class _Places(dict[str, int]):
    """The place of each cell's text in `texts`, where the empty one is first."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        self._clean, self.texts = clean, [""]

    def __missing__(self, cell: str) -> int:
        if len(self) == _SHARED_CELLS:  # cells that never repeat are not worth remembering
            self.clear()
        place = self[cell] = len(self.texts) if (text := self._clean(cell)) else 0
        if place:
            self.texts.append(text)
        return place


class RawRows:
    """Rows of any lengths. As first read, `rows[i]` is the one that the user sees as number i + 1.

    Equal cells share one text, so that a large table takes a few bytes a cell.
    """

    def __init__(
        self,
        rows: Iterable[Sequence[str]],
        separator: str | None = None,
        clean: Callable[[str], str] = str,
    ) -> None:
        places, lengths = _Places(clean), list[int]()

        def measured(row: Sequence[str]) -> Sequence[str]:
            lengths.append(len(row))
            return row

        # The empty cell at the end stands for those that a short row lacks.
        cells = chain(chain.from_iterable(map(measured, rows)), [""])
        self._cells = np.fromiter(map(places.__getitem__, cells), np.int32)
        self._texts = np.fromiter(places.texts, object)
        self.separator, self.lengths = separator, np.array(lengths, np.int64)
        self._starts = self.lengths.cumsum() - self.lengths
        self.is_filled = (np.maximum.reduceat(self._cells, self._starts) > 0) & (self.lengths > 0)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int) -> list[str]:
        start = self._starts[index]
        return self._texts[self._cells[start : start + self.lengths[index]]].tolist()

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.__getitem__, range(len(self)))

    def among(self, rows: Array | slice) -> Self:
        """Just these rows."""
        some = copy.copy(self)
        some.lengths, some._starts = self.lengths[rows], self._starts[rows]
        some.is_filled = self.is_filled[rows]
        return some

    def column(self, position: int) -> Coded:
        """Each row's cell at this position, which is empty if the row stops short of it."""
        cells = self._cells[np.where(self.lengths > position, self._starts + position, -1)]
        places, distinct = pd.factorize(cells)
        narrowest = np.min_scalar_type(len(distinct))
        return Coded(places.astype(narrowest), self._texts[distinct].tolist())
