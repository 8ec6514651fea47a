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
_BAD = re.compile(
    r"default|charge|delinq|dlq|arrear|fraud|bad|reject|den[iy]|declin|refus|unpaid|writ.*off|loss"
    r"|overdue|fail|bankrupt|foreclos|\b(not|non|late|lost|npl)\b"
)


def _heading(dataset: Dataset) -> str:
    return re.sub(r"^((is|was|loan) )+", "", words.spaced(dataset.target))


def _is_yes(dataset: Dataset) -> bool:
    return alike(True, dataset.classes) == [1] and alike(False, dataset.classes) == [0]


def says_it_is_good(dataset: Dataset) -> bool:
    """Whether the positive class is called good, or is the yes of a column that is.

    A bare yes or 1 says nothing: in a column called written_off, it is the bad outcome.
    """
    name = _heading(dataset) if _is_yes(dataset) else words.fold(dataset.classes[-1])
    return len(dataset.classes) == 2 and name in _GOOD


def _which_is_good(dataset: Dataset) -> InputError:
    asked = f"which of {listing(dataset.classes)} is worth approving?"
    return InputError(
        f"in column {dataset.target!r}, {asked} Set `positive` to it.", ["prior.data"]
    )


def check_for_stakes(dataset: Dataset, positive: Label | None) -> None:
    """Most loans are good, so a rare yes that nothing calls good is likely to mark the losses."""
    is_rare_yes = _is_yes(dataset) and dataset.labels.mean() < 0.5
    if positive is None and is_rare_yes and not says_it_is_good(dataset):
        raise _which_is_good(dataset)


def two_classes(dataset: Dataset, positive: Label | None) -> Dataset:
    """The positive class against the rest, which go by the name of their commonest."""
    if not dataset.classes:
        raise InputError(
            f"the target {dataset.target!r} is continuous, so no row is good or bad. "
            "Choose another, or do without `stakes`, `bias.approvals`, `prior.by` and "
            "`prior.spread`.",
            ["prior.data"],
        )
    *others, good = dataset.classes
    if positive is None and not says_it_is_good(dataset):
        if _BAD.search(f"{_heading(dataset)} {words.fold(good)}"):
            raise _which_is_good(dataset)
        doubt = f"{good!r} in column {dataset.target!r} is taken as the outcome that is worth "
        doubt += "approving. Set `positive` to confirm or change that."
        dataset = replace(dataset, warnings=[*dataset.warnings, doubt])
    if len(others) == 1:
        return dataset
    commonest = others[np.bincount(dataset.labels)[: len(others)].argmax()]
    note = f"{good!r} is the class to approve, and the other {len(others)} count as one."
    labels = (dataset.labels == len(others)).astype(int)
    return replace(dataset, labels=labels, classes=[commonest, good], notes=[*dataset.notes, note])
