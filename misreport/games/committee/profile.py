"""The private data of a vote or a labeling game: one draw, and where draws come from."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import unknown
from misreport.base.naming import Extensible
from misreport.mechanisms.classification.concepts import Items

DECISION = Items(["decision"])


@dataclass(frozen=True, eq=False)
class Profile:
    """Each labeler's true labels, one row each. In a vote `sizes` counts each one's voters."""

    items: Items
    labels: Array
    weights: Array
    names: Sequence[str]
    departments: Sequence[str] | None = None
    sizes: Array | None = None

    def among(self, rows: Array) -> "Profile":
        """The profile of just these labelers."""
        names = [self.names[row] for row in rows]
        departments = self.departments and [self.departments[row] for row in rows]
        sizes = None if self.sizes is None else self.sizes[rows]
        return Profile(self.items, self.labels[rows], self.weights[rows], names, departments, sizes)

    def rows_named(self, name: str) -> Array:
        """The row of a labeler, or the rows of a whole department."""
        for names in (self.names, self.departments or ()):
            if name in names:
                return np.flatnonzero(np.array(names) == name)
        raise unknown("labeler or department", name, [*self.names, *(self.departments or ())])

    @classmethod
    def of_counts(
        cls, counts: Array, names: Sequence[str], departments: Sequence[str] | None = None
    ) -> "Profile":
        sizes = counts.sum(axis=1)
        return cls(DECISION, counts[:, :1] / sizes[:, None], sizes, names, departments, sizes)


class Population(Extensible, ABC):
    """A source of profiles, with what there is to say about them."""

    # Whether two draws can differ.
    random = True
    # Whether a row is the same labeler in every draw.
    same_people = True
    # The concept class to use when the scenario names none.
    concepts: Mapping[str, Any] | None = None
    # Each item's right label where it is known, else NaN.
    gold: Array | None = None
    # How the negative and the positive label are written.
    spellings = ("0", "1")
    notes: Sequence[str] = ()

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Profile: ...


class Fixed(Population, built_in=True):
    random = False

    def __init__(self, profile: Profile, concepts: Mapping[str, Any] | None = None) -> None:
        self.profile, self.concepts = profile, concepts

    def draw(self, rng: np.random.Generator) -> Profile:
        return self.profile


def numbered(noun: str, count: int) -> list[str]:
    return [f"{noun} {number}" for number in range(1, count + 1)]
