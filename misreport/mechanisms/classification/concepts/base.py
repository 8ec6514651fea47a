"""What every concept class offers: losses, risk minimisation and words.

A concept is held as the report that stands for it: a row of labels, or for a facility a row with
a one at its node. A report's loss is then linear in the concept, whatever the loss itself is, so
a lottery's expected loss is the loss of its mean concept.
"""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from misreport.base.arrays import TIE, Array
from misreport.base.guards import Guarded, guarded
from misreport.base.naming import Named, drop_inherited_claims
from misreport.mechanisms.classification.concepts.catalogue import SMALL, Catalogue, Labelings
from misreport.mechanisms.classification.concepts.items import Items


@dataclass(frozen=True, eq=False)
class Costs(Guarded):
    """Several labelers' losses: labeler i loses offset[i] + slope[i] · concept."""

    offset: Array
    slope: Array

    def __init__(self, offset: Array, slope: Array) -> None:
        self.__dict__.update(offset=guarded(offset), slope=guarded(slope))

    def __getitem__(self, labelers: Array | slice) -> "Costs":
        return Costs(self.offset[labelers], self.slope[labelers])

    def replacing(self, labelers: Array, costs: "Costs") -> "Costs":
        offset, slope = self.offset.astype(float), self.slope.astype(float)
        offset[labelers], slope[labelers] = costs.offset, costs.slope
        return Costs(offset, slope)

    def of(self, concepts: Array) -> Array:
        """Each labeler's loss from one concept, or from its own row of `concepts`."""
        slope, is_one = self.slope, np.ndim(concepts) == 1
        products = slope.dot(concepts) if is_one else np.vecdot(slope, concepts)
        return without_rounding_error(self.offset + products)


def without_rounding_error(losses: Array) -> Array:
    """The same array, with 0 for each loss that is only rounding."""
    losses[losses < TIE] = 0.0
    return losses


class ConceptClass(Named, ABC):
    """A set of classifiers, and a way to find the one of least risk.

    A subclass writes `minimise` and `describe`. It sets `exact = True` if `minimise` always finds
    the least, with a fixed order for ties. No theorem or bound is claimed without that.

    Args:
        items: What is public about the items.

    Example:
        >>> import numpy as np
        >>> concepts = misreport.ConceptClass.create("any", {}, misreport.Items(["a", "b"]))
        >>> concepts.minimise(np.array([[-1.0, 1.0]])).tolist()
        [[1.0, 0.0]]
    """

    noun = "concept class"
    exact: ClassVar[bool] = False
    # Each item is decided alone, so one's favourite is always one's best report under erm.
    itemwise: ClassVar[bool] = False
    # Only concepts are valid reports, as with rankings.
    reports_are_concepts: ClassVar[bool] = False
    # The kind of figure that shows a concept.
    figure_shape: ClassVar[str] = "labels"
    # How often each item was drawn, when the mechanism sees a sample.
    sample: Array | None = None
    # Which items nobody is asked to label, so that a concept can be scored on them.
    held_out: Array | None = None
    # If true, its option `seed` is the run's unless it is set, so replications differ in it.
    takes_seed: ClassVar[bool] = False
    # How many `lies` it proposes, if to minimise is to train a model and so few can be tried.
    lies_tried: ClassVar[int] = 0

    def __init_subclass__(cls, built_in: bool = False) -> None:
        super().__init_subclass__(built_in)
        drop_inherited_claims(cls, ConceptClass, {"exact": ("minimise", "locate")})

    def __init__(self, items: Items) -> None:
        self.items = items

    @abstractmethod
    def minimise(self, slopes: Array) -> Array:
        """For each row of `slopes`, the first concept c with the least slope · c."""

    @abstractmethod
    def describe(self, concept: Array) -> str:
        """The concept in words."""

    def tune(self, pilot: Callable[[], Array]) -> list[str]:
        """Settles any options that the data should choose, once, and says how. `pilot()` gives
        the slope of the risk under one honest draw."""
        return []

    def lies(self, slope: Array, outcome: Array) -> Array:
        """Reports worth trying for a labeler whose true loss has this slope, and who would
        otherwise get `outcome`. There are `lies_tried` of them."""
        return np.empty((0, len(slope)))

    @property
    def vc_dimension(self) -> int:
        """The VC dimension, or an upper bound on it."""
        size = 2 ** len(self.items) if self.catalogue is None else len(self.catalogue)
        return max(1, min(size.bit_length() - 1, len(self.items)))

    def geometry(self, concept: Array) -> dict[str, Any]:
        """What its figure needs beside the concept's labels."""
        return {}

    def enumerate(self, most: int) -> Array | None:
        """All concepts in tie order, or None if there are more than `most`."""
        return None

    @cached_property
    def catalogue(self) -> Catalogue | None:
        """The whole class, if it is small enough to write out."""
        matrix = self.enumerate(SMALL // len(self.items))
        return None if matrix is None else Labelings(matrix)

    def costs(self, reports: Array) -> Costs:
        """Mean absolute difference over the items that each report labels (NaN: not labelled)."""
        totals = np.add.reduce(reports, axis=1)
        if self.sample is None and not math.isnan(totals.dot(totals)):
            share = 1 / reports.shape[1]
            slope = reports * (-2 * share)
            slope += share
            return Costs(totals * share, slope)
        missing = np.isnan(reports)
        mass = ~missing * (1.0 if self.sample is None else self.sample)
        mass = mass / mass.sum(axis=1, keepdims=True).clip(min=1.0)
        labels = np.where(missing, 0.0, reports)
        return Costs((mass * labels).sum(axis=1), mass * (1 - 2 * labels))

    def distances(self, indices: Array, like: Array | None = None) -> Array:
        """Row k: each concept's loss to concept indices[k], on the items that like[k] labels, or
        on all."""
        catalogue = self.catalogue
        assert catalogue is not None

        def measure(rows: Array | slice) -> Array:
            concepts = catalogue.rows(indices[rows])
            costs = self.costs(concepts if like is None else as_report(concepts, like[rows]))
            return costs.offset[:, None] + catalogue.scores(costs.slope)

        if len(catalogue) ** 2 > SMALL or self.sample is not None or like is not None:
            return measure(slice(None))
        table = self._distances
        distances = table.take(indices, axis=0)
        if np.count_nonzero(new := np.isnan(distances[:, 0])):
            distances[new] = table[indices[new]] = measure(new)
        return distances

    @cached_property
    def _distances(self) -> Array:
        """Filled row by row, because a simulation asks for the same few round after round."""
        return np.full((len(self.catalogue or ()),) * 2, np.nan)

    def on_sample(self, counts: Array) -> Self:
        """The same class, with each item weighing as often as it was drawn."""
        _ = self.catalogue  # built now, so that every copy shares it
        sampled = copy.copy(self)
        sampled.sample = guarded(counts)
        return sampled

    def among(self, kept: Array) -> Self:
        """The same class, once only the labelers that `kept` marks are left."""
        return self

    def all_reports(self, labeler: int, like: Array, most: int) -> Array | None:
        """Every report open to a labeler that labels the items `like` does, if at most `most`."""
        if self.reports_are_concepts:
            concepts = self.all_concepts(most)
            return None if concepts is None else as_report(concepts, like)
        labelled = np.flatnonzero(~np.isnan(like))
        if 2 ** len(labelled) > most:
            return None
        reports = np.tile(like, (2 ** len(labelled), 1))
        reports[:, labelled] = bit_patterns(len(labelled))
        return reports

    def part_way(self, start: Array, end: Array, share: float, rng: np.random.Generator) -> Array:
        """Reports that have gone this share of the way from `start` to `end`."""
        return np.where(rng.random(start.shape) < share, end, start)

    def all_concepts(self, most: int) -> Array | None:
        if self.catalogue is None or len(self.catalogue) > most:
            return None
        return self.catalogue.rows(np.arange(len(self.catalogue)))

    def slope_for(self, concept: Array) -> Array:
        """A slope that this concept alone minimises, to look it up by."""
        return 1 - 2 * concept


def as_report(concepts: Array, like: Array) -> Array:
    """The concepts' labels, on just the items that `like` labels."""
    return np.where(np.isnan(like), np.nan, concepts)


def differs(reports: Array, others: Array) -> Array:
    """Which labels differ. Missing ones never do."""
    gaps = np.subtract(reports, others, dtype=float)
    return np.abs(gaps, out=gaps) > TIE


def among(report: Array, reports: Array) -> bool:
    return not differs(report, reports).any(axis=1).all()


def bit_patterns(width: int) -> Array:
    """All 0/1 rows of this width, in lexicographic order."""
    return (np.arange(2**width)[:, None] >> np.arange(width)[::-1] & 1).astype(bool)
