"""A bias that is given in approvals, as a direction and a size among the models."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame
from misreport.base.metrics import percent
from misreport.games.cheap_talk.lending.columns import values_of
from misreport.games.cheap_talk.lending.decisions import Decisions
from misreport.games.cheap_talk.lending.loans import Loans
from misreport.games.cheap_talk.schema import Directed
from misreport.scenarios.readers.labels import places_of

SEPARABLE = 0.95  # the least share of a segment's variance that the features must explain
HALVINGS = 24


@dataclass(frozen=True)
class Conversion:
    """`inside` and `outside` are how far approvals of held-out rows move, if users are believed."""

    approvals: float
    where: Mapping[str, Any]
    size: float
    inside: float
    outside: float | None


def segment_of(loans: Loans, where: Mapping[str, Any]) -> Array:
    """Which rows have all these values. A list allows any of its values."""
    members = np.ones(len(loans.labels), dtype=bool)
    for column, wanted in where.items():
        values = values_of(loans.table, column)
        labels = wanted if isinstance(wanted, list) else [wanted]
        with blame(column):
            chosen = [place for label in labels for place in places_of(label, values.names)]
        members &= np.isin(values.of[loans.dataset.kept], chosen)
    return members


def segment_words(where: Mapping[str, Any]) -> str:
    return " and ".join(
        f"{column} is {' or '.join(map(str, value)) if isinstance(value, list) else value}"
        for column, value in where.items()
    )


def raising(decisions: Decisions, members: Array) -> Array:
    """The shortest direction that raises these rows' margins alike, and leaves the others'."""
    design = decisions.loans.inputs.design
    if not members[decisions.row_of].any():
        raise InputError("too few rows have all these values. Widen the segment.")
    if members.all():
        return decisions.lenient()
    slopes, wanted = design[:, :-1], members - members.mean()
    weights = np.linalg.lstsq(slopes.T @ slopes, wanted @ slopes, rcond=1e-10)[0]
    if (explained := np.var(slopes @ weights) / np.var(wanted)) < SEPARABLE:
        raise InputError(
            "the model cannot tell these rows from the others: its features explain "
            f"{percent(explained)} of who they are. Make the segment a category of a feature. "
            "The column in prior.by is never one."
        )
    direction = np.append(weights, members.mean())
    return direction / np.linalg.norm(direction)


def converted(
    decisions: Decisions, direction: Array, members: Array, asked: Directed
) -> Conversion:
    """The size that moves the segment's approvals by so much. No outcome is used to find it."""
    approvals, inside = asked.approvals or 0.0, members[decisions.row_of]
    margins, moves = decisions.honest_margins, decisions.moves(direction)

    def rate(size: float, among: Array = inside) -> float:
        weights = decisions.case_weights * among
        return float(weights @ (margins + size * moves > 0) / weights.sum())

    start, sign = rate(0.0), np.sign(approvals)
    wanted = start + approvals
    reaches = (side * 2.0**power for power in range(-4, 12) for side in (sign, -sign))
    far = next((size for size in reaches if sign * (rate(size) - wanted) >= 0), None)
    if far is None:
        raise InputError(
            f"honest suppliers approve {percent(start)} of these rows, and no bias in this "
            f"direction moves that by {percent(approvals, signed=True)}. Ask for less, or for "
            "a bias in `sd`."
        )
    near = 0.0
    for _ in range(HALVINGS):
        middle = (near + far) / 2
        near, far = (near, middle) if sign * (rate(middle) - wanted) >= 0 else (middle, far)
    others = None if inside.all() else rate(far, ~inside) - rate(0.0, ~inside)
    return Conversion(approvals, asked.where, float(far), rate(far) - start, others)
