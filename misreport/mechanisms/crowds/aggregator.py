"""What every crowd mechanism is: a way from the crowd's labels to one for each item."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.naming import Named, drop_inherited_claims
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels

TIED = 1e-9  # an iteration leaves equal beliefs this far apart


@dataclass(frozen=True, eq=False)
class Consensus:
    """By item and class: the `chances` of being the final label, and the mechanism's `beliefs`."""

    chances: Array
    beliefs: Array

    def agreement(self, classes: Array) -> float:
        """The expected share of items that get these classes, of those that have one."""
        items = np.flatnonzero(classes != UNKNOWN)
        return float(self.chances[items, classes[items]].mean()) if len(items) else np.nan

    def overlap(self, other: "Consensus", items: Array) -> float:
        """The share of these items that get the same label, if both draws use one coin."""
        shared = np.minimum(self.chances[items], other.chances[items]) @ np.ones(
            self.chances.shape[1]
        )
        return float(shared.mean().round(12)) if len(shared) else np.nan

    def adopted(self, labels: CrowdLabels) -> Array:
        """For each labeler, the expected share of its items that come out as these labels say."""
        return labels.by_labeler(self.chances[labels.items, labels.labels])


class Aggregator(Named, ABC):
    """A crowd's mechanism. A subclass writes `beliefs`.

    It is `strategyproof` if a labeler who wants its own labels adopted never gains by a lie.

    Example:
        >>> import numpy as np
        >>> class Count(misreport.Aggregator):
        ...     name = "count"
        ...
        ...     def beliefs(self, labels):
        ...         votes = np.zeros(labels.shape[::2])
        ...         np.add.at(votes, (labels.items, labels.labels), 1)
        ...         return votes
        >>> misreport.testing.check(Count)
    """

    noun = "crowd mechanism"
    strategyproof: ClassVar[bool] = False
    # Whether it learns from known items, and whether it misses its purpose without any.
    uses_known: ClassVar[bool] = False
    needs_known: ClassVar[bool] = False
    # If true, the final label is drawn from the beliefs. Otherwise it is the likeliest.
    draws: ClassVar[bool] = False

    def __init_subclass__(cls, built_in: bool = False) -> None:
        super().__init_subclass__(built_in)
        drop_inherited_claims(cls, Aggregator, {"strategyproof": ("beliefs", "aggregate")})

    @abstractmethod
    def beliefs(self, labels: CrowdLabels) -> Array:
        """A weight of 0 or more for each item and class."""

    def aggregate(self, labels: CrowdLabels) -> Consensus:
        """A tie is a fair draw, and an item whose answer is known gets that answer."""
        items, _, classes = labels.shape
        beliefs = np.array(self.beliefs(labels), dtype=float)
        if beliefs.shape != (items, classes) or not (np.isfinite(beliefs) & (beliefs >= 0)).all():
            raise InputError(
                f"the mechanism '{self}' must give a weight of 0 or more for each item and class: "
                f"{(items, classes)}."
            )
        beliefs = normalised(pinned(beliefs, labels.known))
        likeliest = beliefs >= beliefs.max(axis=1, keepdims=True) - TIED
        return Consensus(beliefs if self.draws else normalised(1.0 * likeliest), beliefs)

    @classmethod
    def wrapping(cls, fitter: Any, name: str | None = None) -> str:
        """Register an object that has crowd-kit's `fit_predict`, and give its name."""
        from misreport.mechanisms.crowds.foreign import registered

        return registered(fitter, name)


def normalised(weights: Array) -> Array:
    """Rows that sum to 1. A row of zeros becomes even."""
    sums = weights @ np.ones(weights.shape[-1])
    if not sums.all():
        return normalised(weights + (sums == 0)[..., None])
    return weights / sums[..., None]


def pinned(beliefs: Array, known: Array) -> Array:
    """The same array, with each known item sure of its answer."""
    items = np.flatnonzero(known != UNKNOWN)
    beliefs[items] = np.eye(beliefs.shape[1])[known[items]]
    return beliefs
