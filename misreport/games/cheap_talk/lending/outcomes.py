"""Which outcome of a table is the one that is worth approving."""

import re
from dataclasses import replace

import numpy as np

from misreport.base.errors import InputError, listing
from misreport.games.cheap_talk.dataset import Dataset
from misreport.scenarios.readers import words
from misreport.scenarios.readers.labels import Label, alike

_GOOD = {
    *("approve", "approved", "approval", "accept", "accepted", "granted", "good", "ok"),
    *("pass", "passed", "repaid", "paid", "paid back", "paid off", "fully paid", "success"),
}


def says_it_is_good(dataset: Dataset) -> bool:
    """Whether the positive one of two classes is called good, or is the yes of a column that is.

    A bare yes or 1 says nothing: in a column called written_off, it is the bad outcome.
    """
    classes = dataset.classes
    heading = re.sub(r"^((is|was|loan) )+", "", words.spaced(dataset.target))
    is_yes = alike(True, classes) == [1] and alike(False, classes) == [0]
    return len(classes) == 2 and (heading if is_yes else words.fold(classes[-1])) in _GOOD


def two_classes(dataset: Dataset, positive: Label | None) -> Dataset:
    """The good class against the rest, which go by the name of their commonest.

    The good class is never guessed, since a wrong guess would turn all advice around.
    """
    if not dataset.classes:
        raise InputError(
            f"the target {dataset.target!r} is continuous, so no row is good or bad. "
            "Choose another, or do without `stakes`, `bias.approvals`, `prior.by` and "
            "`prior.spread`.",
            ["prior.data"],
        )
    if positive is None and not says_it_is_good(dataset):
        raise InputError(
            f"in column {dataset.target!r}, which of {listing(dataset.classes)} is worth "
            "approving? Set `positive` to it.",
            ["prior.data"],
        )
    *others, good = dataset.classes
    if len(others) == 1:
        return dataset
    commonest = others[np.bincount(dataset.labels)[: len(others)].argmax()]
    note = f"{good!r} is the class to approve, and the other {len(others)} count as one."
    labels = (dataset.labels == len(others)).astype(int)
    return replace(dataset, labels=labels, classes=[commonest, good], notes=[*dataset.notes, note])
