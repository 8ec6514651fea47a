"""Which agent belongs to which named group."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from misreport.base.arrays import Array


@dataclass(frozen=True, eq=False)
class Groups:
    """`of[i]` is agent i's place in `names`."""

    names: Sequence[str]
    of: Array

    @classmethod
    def by_name(cls, each: Sequence[str]) -> "Groups":
        places = {name: place for place, name in enumerate(dict.fromkeys(each))}
        return cls(list(places), np.array([places[name] for name in each]))

    @classmethod
    def counted(cls, names: Sequence[str], counts: Sequence[int]) -> "Groups":
        return cls(names, np.arange(len(counts)).repeat(counts))

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.of, minlength=len(self.names))

    @cached_property
    def _filled(self) -> list[tuple[str, int, int]]:
        sizes = enumerate(self.sizes.tolist())
        return [(self.names[place], place, size) for place, size in sizes if size]

    def members(self, name: str | None) -> Array:
        """A group's agents; everyone, for None."""
        if name is None:
            return np.arange(len(self.of))
        return np.flatnonzero(self.of == self.names.index(name))

    def means(self, values: Array) -> dict[str, float]:
        """The mean in each group that has members."""
        if len(self.names) == 1:
            return {self.names[0]: float(values.mean())}
        sums = np.bincount(self.of, values, len(self.names)).tolist()
        return {name: sums[place] / size for name, place, size in self._filled}
