"""What a mechanism is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from misreport.base.arrays import TIE, Array, rows_of
from misreport.base.guards import Guarded, guarded
from misreport.mechanisms.classification.concepts import ConceptClass, Costs

T = TypeVar("T")
CERTAIN = guarded([1.0])
# A search for a better fit takes this many steps, and in each tries these factors on the weights.
SEARCH_STEPS, REWEIGHTINGS = 8, np.array([[2], [2], [2], [3], [3], [0.3]])


@dataclass(frozen=True, eq=False)
class Poll(Guarded):
    """One row of labels for each labeler, with public weights that sum to one.

    Example:
        >>> model = misreport.build_model({"game": "vote", "profile": {"counts": [[2, 1], [0, 2]]}})
        >>> poll = model.truth
        >>> poll.weights.tolist(), poll.best.tolist(), round(poll.risk(poll.best), 6)
        ([0.6, 0.4], [0.0], 0.4)
    """

    concepts: ConceptClass
    reports: Array
    weights: Array

    def __init__(self, concepts: ConceptClass, reports: Array, weights: Array) -> None:
        reports, weights = guarded(reports), guarded(weights)
        self.__dict__.update(concepts=concepts, reports=reports, weights=weights, _answers={})

    def once(self, question: str, given: Any, answer: Callable[..., T], *arguments: Any) -> T:
        """The answer to a question about this poll, kept for as long as `given` stays the same."""
        answers = self.__dict__["_answers"]
        if (latest := answers.get(question)) is None or latest[0] != given:
            latest = answers[question] = given, answer(*arguments)
        return latest[1]

    @cached_property
    def costs(self) -> Costs:
        return self.concepts.costs(self.reports)

    @cached_property
    def slope(self) -> Array:
        """The weighted risk's slope."""
        return guarded(self.weights.dot(self.costs.slope))

    @cached_property
    def best(self) -> Array:
        """The concept of least weighted risk, as far as the class can find it."""
        return guarded(self.concepts.minimise(self.slope[None])[0])

    @cached_property
    def least_risk(self) -> float:
        """Where the class is not exact, the least that a search finds.

        It tries `best` and each favourite. Then, step by step, it reweights a random half of the
        items that the last fit got wrong, and goes on from the best of the new fits.
        """
        if self.concepts.exact:
            return self.risk(self.best)
        slope, found, rng = self.slope, [*self.favourites, self.best], np.random.default_rng(0)
        for _ in range(SEARCH_STEPS):
            is_picked = rng.random((len(REWEIGHTINGS), len(slope))) < 0.5
            slopes = np.where(is_picked & ((slope < 0) != found[-1]), REWEIGHTINGS * slope, slope)
            fits = self.concepts.minimise(slopes)
            slope = slopes[best := fits.dot(self.slope).argmin()]
            found.append(fits[best])
        return min(map(self.risk, found))

    @cached_property
    def favourites(self) -> Array:
        """Each labeler's concept of least risk."""
        return guarded(self.concepts.minimise(self.costs.slope))

    @cached_property
    def is_full(self) -> bool:
        """Whether everyone labels every item."""
        return not np.isnan(self.reports).any()

    @cached_property
    def shared(self) -> bool:
        """Whether everyone labels the same items."""
        return self.is_full or bool((np.isnan(self.reports) == np.isnan(self.reports[0])).all())

    @property
    def is_bounded(self) -> bool:
        """Whether it has what every proven bound assumes: shared items and exact minimising."""
        return self.concepts.exact and self.shared

    def risk(self, concept: Array) -> float:
        """The weighted mean loss from a concept, or from a lottery's mean concept."""
        return float(self.weights.dot(self.costs.of(concept)))

    def reports_of(self, labelers: Array) -> Array:
        """These labelers' reports, not to be written to."""
        return rows_of(self.reports, labelers)

    def slopes_without(self, labelers: Array) -> Array:
        """For each of these labelers, the slope of everyone else's weighted risk."""
        slopes = rows_of(self.costs.slope, labelers) * rows_of(self.weights, labelers)[:, None]
        return np.subtract(self.slope, slopes, out=slopes)

    def among(self, kept: Array) -> "Poll":
        """The poll of just the labelers that `kept` marks."""
        weights = self.weights[kept]
        return Poll(self.concepts.among(kept), self.reports[kept], weights / weights.sum())

    def replacing(self, labelers: Array | int, reports: Array) -> "Poll":
        changed = self.reports.copy()
        changed[labelers] = reports
        poll = Poll(self.concepts, changed, self.weights)
        if "costs" in vars(self) and changed.shape[1] > 1:
            # Everyone else's costs stand, and on a graph they are slow to work out again.
            rows = np.atleast_1d(labelers)
            vars(poll)["costs"] = self.costs.replacing(rows, self.concepts.costs(changed[rows]))
        return poll


@dataclass(frozen=True, eq=False)
class Lottery(Guarded):
    """What a mechanism returns: some concepts, and the chance of each.

    Args:
        concepts: A row of labels for each concept.
        chances: The chance of each. They sum to one.
        dictated: Whether row i is labeler i's choice.

    Example:
        >>> misreport.Lottery([[1, 0], [1, 1]], [0.75, 0.25]).mean.tolist()
        [1.0, 0.25]
    """

    concepts: Array
    chances: Array
    dictated: bool = False

    def __init__(self, concepts: Array, chances: Array, dictated: bool = False) -> None:
        concepts, chances = guarded(concepts), guarded(chances)
        self.__dict__.update(concepts=concepts, chances=chances, dictated=dictated)

    @classmethod
    def certain(cls, concept: Array) -> "Lottery":
        return cls(np.asarray(concept)[None], CERTAIN)

    @cached_property
    def mean(self) -> Array:
        return guarded(self.chances.dot(self.concepts))

    def draw(self, coin: float) -> int:
        """The row that a uniform draw from [0, 1) selects."""
        if len(self.chances) == 1:
            return 0
        ends = np.add.accumulate(self.chances)
        return int(ends.searchsorted(coin * ends[-1], side="right"))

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
