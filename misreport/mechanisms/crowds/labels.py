"""Who gave which label to which item, one entry a label."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from misreport.base.arrays import TIE, Array, freeze, read_only
from misreport.base.guards import Guarded

UNKNOWN = -1
RARE = 0.01  # of the labels; a class with fewer may be no more than a slip


@dataclass(frozen=True, eq=False)
class Names:
    items: Sequence[str]
    labelers: Sequence[str]
    classes: Sequence[str]


@dataclass(frozen=True, eq=False)
class CrowdLabels(Guarded):
    """`items`, `labelers` and `labels` are places in `names`. Nobody labels an item twice.

    `known` holds each item's right class if the mechanism is given it, and otherwise UNKNOWN.
    """

    names: Names
    items: Array
    labelers: Array
    labels: Array
    known: Array

    def __post_init__(self) -> None:
        freeze(self)

    @property
    def shape(self) -> tuple[int, int, int]:
        """How many items, labelers and classes there are."""
        return len(self.names.items), len(self.names.labelers), len(self.names.classes)

    def relabelled(self, labels: Array, rows: Array | slice = slice(None)) -> Self:
        changed = self.labels.copy()
        changed[rows] = labels
        return replace(self, labels=changed)

    def knowing(self, known: Array) -> Self:
        """With these known items instead. Nothing that is cached depends on them, so it is kept."""
        other = copy.copy(self)
        vars(other).update(known=read_only(known))
        return other

    def hiding_known(self) -> Self:
        if (self.known == UNKNOWN).all():
            return self
        return self.knowing(np.full(len(self.known), UNKNOWN))

    def among(self, kept: Array) -> Self:
        """With only the labelers that `kept` marks."""
        rows, places = kept[self.labelers], kept.cumsum() - 1
        staying = np.array(self.names.labelers, object)[kept].tolist()
        own = self.items[rows], places[self.labelers[rows]], self.labels[rows]
        return type(self)(replace(self.names, labelers=staying), *own, self.known)

    def only(self, rows: Array) -> Self:
        """With only these labels. Every item and labeler keeps its place."""
        own = self.items[rows], self.labelers[rows], self.labels[rows]
        return type(self)(self.names, *own, self.known)

    def without(self, labelers: Array) -> Self:
        """The same, with no labels from the labelers that are marked."""
        return self.only(~labelers[self.labelers])

    def votes(self, weights: Array | None = None) -> Array:
        """By item and class, the number of labels, or the sum of their labelers' weights."""
        return self.weighted_votes(None if weights is None else weights[self.labelers])

    def weighted_votes(self, weights: Array | None) -> Array:
        """The same, with a weight for each label.

        They are stored class by class, since NumPy is slow along a short last axis.
        """
        items, _, classes = self.shape
        votes = np.bincount(self._cells, weights, classes * items)
        return votes.reshape(classes, items).T.astype(float)

    def of_each(self, table: Array) -> Array:
        """From a table by item and class, the entry for each label."""
        return table.T.take(self._cells)

    @cached_property
    def _cells(self) -> Array:
        return self.labels * self.shape[0] + self.items

    @cached_property
    def agreement(self) -> Array:
        """For each label, the share of its item's other labels that are the same, or NaN."""
        peers = np.bincount(self.items)[self.items] - 1
        return (self.of_each(self.votes()) - 1) / np.where(peers, peers, np.nan)

    @cached_property
    def workloads(self) -> Array:
        return np.bincount(self.labelers, minlength=self.shape[1])

    @cached_property
    def habits(self) -> Array:
        """By labeler and class, the number of labels."""
        _, labelers, classes = self.shape
        counts = np.bincount(self.labelers * classes + self.labels, minlength=labelers * classes)
        return counts.reshape(labelers, classes).astype(float)

    @cached_property
    def class_shares(self) -> Array:
        return np.bincount(self.labels, minlength=self.shape[2]) / len(self.labels)

    @cached_property
    def usual_classes(self) -> Array:
        """The places of those that are not rare, or of enough others to make two."""
        tests = self.class_shares >= RARE, self.class_shares > 0, self.class_shares >= 0
        return np.flatnonzero(next((kept for kept in tests if kept.sum() > 1), tests[-1]))

    @cached_property
    def unsupported(self) -> tuple[Array, Array]:
        """The pairs of a rare class and an item that nobody gave it, as two arrays."""
        rare = np.flatnonzero(self.class_shares < RARE)
        items, places = np.nonzero(self.votes()[:, rare] == 0) if len(rare) else (rare, rare)
        return rare[places], items

    def items_of(self, labelers: Array) -> Array:
        """Marks the items that any of the marked labelers labelled."""
        return np.bincount(self.items, labelers[self.labelers], self.shape[0]) > 0

    def sums(self, values: Array) -> Array:
        """Each labeler's sum of a value for each label."""
        return np.bincount(self.labelers, values, self.shape[1])

    def record(self) -> tuple[Array, Array]:
        """By labeler, how many known items it got right, and how many it met."""
        answers = self.known[self.items]
        return self.sums(self.labels == answers), self.sums(answers != UNKNOWN)

    def by_labeler(self, values: Array) -> Array:
        """Each labeler's mean of a value for each label, over those that are not NaN."""
        absent = np.isnan(values)
        sums = self.sums(np.where(absent, 0, values))
        with np.errstate(invalid="ignore"):
            return sums / (self.workloads - self.sums(absent))

    def counts(self, beliefs: Array) -> Array:
        """By true class, label and labeler: the labels expected under these beliefs."""
        _, labelers, classes = self.shape
        return (self._marks[1] @ beliefs).T.copy().reshape(classes, classes, labelers)

    def totals(self, values: Array) -> Array:
        """By item and class, its labels' sum of values that are laid out as `counts` are."""
        return self._marks[0] @ values.reshape(len(values), -1).T

    @cached_property
    def batch_odds(self) -> Array:
        """By item and class, the log-odds that are told by who labelled it, if batches were sorted.

        Under one prior for all, the team with the odd batch would pass for biased. A labeler's mix
        of classes is shrunk to the table's by as much as luck explains, as in James and Stein's
        estimator. It rests on majorities of several labels, and is not learned with the labeler's
        errors: where reviewers get only the flagged items, the two could not be told apart.
        """
        votes = self.votes()
        sizes, winners = votes.sum(axis=1), votes == votes.max(axis=1, keepdims=True)
        winners = (sizes > 1)[:, None] * winners / winners.sum(axis=1, keepdims=True)
        usual = (winners.sum(axis=0) + 1) / (winners.sum() + len(winners.T))
        met = np.array([self.sums(each[self.items]) for each in winners.T]).T
        seen, by_luck = met.sum(axis=1), len(usual) - 1 + TIE
        gaps = (met + usual) / (seen + 1)[:, None] - usual
        gaps *= (1 - by_luck / (seen * (gaps**2 @ (1 / usual))).clip(min=by_luck))[:, None]
        sums = [
            np.bincount(self.items, each[self.labelers], len(votes)) for each in (gaps / usual).T
        ]
        return np.log1p(np.array(sums) * (sizes > 1) / sizes.clip(min=1)).T

    @cached_property
    def _marks(self) -> tuple[Any, Any]:
        """A sparse matrix by item, and by label and labeler; and its transpose."""
        from scipy import sparse

        items, labelers, classes = self.shape
        places = self.items, self.labels * labelers + self.labelers
        marks = sparse.csr_array((np.ones(len(self.items)), places), (items, classes * labelers))
        return marks, marks.T
