"""What a mechanism is given, and what it gives back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from misreport.arrays import TIE, Array
from misreport.guards import Guarded, guarded, protect
from misreport.mechanisms.classification.concepts import ConceptClass, Costs


@dataclass(frozen=True, eq=False)
class Poll(Guarded):
    """One row of labels for each labeler, with public weights that sum to one."""

    concepts: ConceptClass
    reports: Array
    weights: Array

    def __post_init__(self) -> None:
        protect(self, "reports", "weights")

    @cached_property
    def costs(self) -> Costs:
        return self.concepts.costs(self.reports)

    @cached_property
    def slope(self) -> Array:
        """The weighted risk's slope."""
        return guarded(self.weights @ self.costs.slope)

    @cached_property
    def best(self) -> Array:
        """The concept of least weighted risk."""
        return guarded(self.concepts.minimise(self.slope[None])[0])

    @cached_property
    def favourites(self) -> Array:
        """Each labeler's concept of least risk."""
        return guarded(self.concepts.minimise(self.costs.slope))

    @cached_property
    def shared(self) -> bool:
        """Whether everyone labels the same items, as every proven bound assumes."""
        missing = np.isnan(self.reports)
        return bool((missing == missing[0]).all())

    def risk(self, concept: Array) -> float:
        """The weighted mean loss from a concept, or from a lottery's mean concept."""
        return float(self.weights @ self.costs.of(concept))

    def slopes_without(self, labelers: Array) -> Array:
        """For each of these labelers, the slope of everyone else's weighted risk."""
        return self.slope - self.weights[labelers, None] * self.costs.slope[labelers]

    def among(self, kept: Array) -> "Poll":
        """The poll of just the labelers that `kept` marks."""
        weights = self.weights[kept]
        return Poll(self.concepts.among(kept), self.reports[kept], weights / weights.sum())

    def replacing(self, labelers: Array | int, reports: Array) -> "Poll":
        changed = self.reports.copy()
        changed[labelers] = reports
        poll = Poll(self.concepts, changed, self.weights)
        if "costs" in vars(self):
            # Everyone else's costs stand, and on a graph they are dear to work out again.
            rows = np.atleast_1d(labelers)
            vars(poll)["costs"] = self.costs.replacing(rows, self.concepts.costs(changed[rows]))
        return poll


@dataclass(frozen=True, eq=False)
class Lottery(Guarded):
    """Concepts, one a row, and the chance of each. If `dictated`, row i is labeler i's."""

    concepts: Array
    chances: Array
    dictated: bool = False

    def __post_init__(self) -> None:
        protect(self, "concepts", "chances")

    @classmethod
    def certain(cls, concept: Array) -> "Lottery":
        return cls(np.asarray(concept)[None], np.ones(1))

    @cached_property
    def mean(self) -> Array:
        return guarded(self.chances @ self.concepts)

    def draw(self, coin: float) -> int:
        """The row that a uniform draw from [0, 1) selects."""
        ends = self.chances.cumsum()
        return int(np.searchsorted(ends, coin * ends[-1], side="right"))

    def merged(self) -> "Lottery":
        """Each possible concept once, likeliest first."""
        possible = self.chances > 0
        concepts, row = np.unique(self.concepts[possible], axis=0, return_inverse=True)
        chances = np.bincount(row.ravel(), self.chances[possible])
        order = np.argsort(-chances, kind="stable")
        return Lottery(concepts[order], chances[order])


def approximation_ratio(risk: float, optimum: float) -> float:
    """Risk over optimum, where 0/0 is 1 and any other risk over 0 is infinite."""
    if optimum < TIE:
        return 1.0 if risk < TIE else np.inf
    return risk / optimum
