"""Segments of the items in which some labelers keep giving one class, whatever the item.

Such labelers look ordinary over the whole table, since they change so few of their labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.crowds.labels import CrowdLabels
from misreport.mechanisms.training.conjugate import ConjugateFits
from misreport.mechanisms.training.linear import Logistic
from misreport.mechanisms.training.newton import sigmoid
from misreport.mechanisms.training.trainer import Task

# The shares of a segment's labelers who may steer it, and of their labels that they may override.
FACTIONS, OVERRIDDEN = np.array([0.01, 0.05, 0.25]), np.array([0.5, 0.75, 0.98])
FALSE_ALARM = 0.01  # the chance that any segment is named, if all label as the model below expects
MOST_NAMED, SHIFT_STEPS = 5, 5
UNANIMOUS = 0.98


@dataclass(frozen=True, eq=False)
class Aim:
    """A segment's name and items, the class that it is steered to, and the steerers' labels."""

    segment: str
    members: Array
    label: int
    rows: Array


@dataclass(frozen=True, eq=False)
class Steering(Aim):
    """`labelers` give `label` as a share `theirs` of their labels there, against `others` for the
    rest. If the rest may be the ones who steer, there are none, and `rows` is the whole segment.
    """

    labelers: Array
    theirs: float
    others: float | None


def steered(labels: CrowdLabels, names: Sequence[str], segments: Any) -> list[Steering]:
    """The clearest first. `segments` is a sparse matrix that marks each item's segments.

    Once one is named, its suspects' labels there are set aside, so that a segment which merely
    overlaps it is not named too.
    """
    classes, found = labels.usual_classes.tolist(), list[Steering]()
    if not segments.nnz:
        return found
    needed = np.log(segments.shape[1] * len(classes) / FALSE_ALARM)
    is_left = np.ones(len(labels.labels), bool)
    while len(found) < MOST_NAMED and is_left.any():
        left = labels.only(is_left)
        each = [(*_clearest(left, segments, label), label) for label in classes]
        evidence, segment, suspects, label = max(each, key=lambda one: one[0])
        if evidence < needed or not len(suspects):
            break
        members = segments[:, [segment]].toarray()[:, 0] > 0
        whole = Aim(names[segment], members, label, members[labels.items])
        found.append(_steering(labels, whole, suspects))
        is_left &= ~found[-1].rows
    return found


def _steering(labels: CrowdLabels, whole: Aim, suspects: Array) -> Steering:
    """The search takes most labelers to be honest. Where most steer, it finds the honest few."""
    gives, is_suspect = labels.labels == whole.label, np.isin(labels.labelers, suspects)
    place, inside = (whole.segment, whole.members, whole.label), whole.rows
    rows, rest = inside & is_suspect, inside & ~is_suspect
    theirs = float(gives[rows].mean())
    if not rest.any():
        return Steering(*place, inside, suspects[:0], theirs, None)
    others, usual = float(gives[rest].mean()), gives[~inside].mean() if (~inside).any() else 0.5
    # The rest are then more of one mind than the suspects, and further from the usual labels.
    is_reversed = 1 - others > theirs and abs(others - usual) > abs(theirs - usual)
    if is_reversed or others >= min(theirs, UNANIMOUS):
        return Steering(*place, inside, suspects[:0], theirs, others)
    return Steering(*place, rows, suspects, theirs, others)


def _clearest(labels: CrowdLabels, segments: Any, label: int) -> tuple[float, int, Array]:
    """The log-likelihood ratio of the segment that is most clearly steered towards this class, that
    segment, and the labelers who more likely than not take part."""
    from scipy.special import logsumexp

    count, labelers = segments.shape[1], labels.shape[1]
    pairs = segments[labels.items].tocoo()
    gives, segment = (labels.labels == label)[pairs.row], pairs.col.astype(np.intp)
    # What all labelers do in a segment is a fact about its items, so each has a shift of its own.
    usual, shifts = _log_odds(labels, label)[pairs.row], np.zeros(count)
    for _ in range(SHIFT_STEPS):
        chances = sigmoid(usual + shifts[segment])
        pulls = np.bincount(segment, gives - chances, count) - shifts
        shifts += (pulls / (1 + np.bincount(segment, chances * (1 - chances), count))).clip(-1, 1)
    chances = sigmoid(usual + shifts[segment]).clip(min=1e-3)
    cells, cell = np.unique(segment * labelers + labels.labelers[pairs.row], return_inverse=True)
    of_cell, who = np.divmod(cells, labelers)
    # By share overridden, and labeler in a segment: how much likelier its labels are if it steers.
    ratios = np.array([np.bincount(cell, np.log(1 - o + o * gives / chances)) for o in OVERRIDDEN])
    guesses = [(faction, ratio) for faction in FACTIONS for ratio in ratios]
    fits = np.array(
        [np.bincount(of_cell, np.logaddexp(np.log1p(-f), np.log(f) + r), count) for f, r in guesses]
    )
    evidence = logsumexp(fits, axis=0) - np.log(len(guesses))
    faction, ratio = guesses[fits[:, (best := int(evidence.argmax()))].argmax()]
    return evidence[best], best, who[(of_cell == best) & (ratio > np.log(1 / faction - 1))]


def _log_odds(labels: CrowdLabels, label: int) -> Array:
    """That each label is of this class, from the item's other labels. Each labeler has its own
    liking for the class, and its own tendency to agree with others."""
    from scipy import sparse

    gives, votes = labels.labels == label, labels.votes()[labels.items]
    ayes, others = votes[:, label] - gives, votes.sum(axis=1) - 1
    lean, places = (
        np.log((ayes + 1) / (others - ayes + 1)),
        (np.arange(len(gives)), labels.labelers),
    )
    own = (sparse.csr_array((values, places)) for values in (np.ones(len(gives)), lean))
    design = sparse.hstack([*own, lean[:, None]], "csr")
    fits = ConjugateFits(Logistic(Task(design.shape[1], 2)), design, penalty=1.0)
    (vector,) = fits(2.0 * gives[None] - 1, np.ones((1, len(gives))))
    return design @ vector[:-1] + vector[-1]
