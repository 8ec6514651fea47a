"""A bias that is given in approvals, as a direction and a size among the models."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.base.arrays import Array, spread
from misreport.base.errors import InputError, blame
from misreport.base.metrics import percent
from misreport.games.cheap_talk.decisions import Decisions
from misreport.games.cheap_talk.schema import Directed
from misreport.games.cheap_talk.suppliers import values_of
from misreport.games.cheap_talk.trained import TrainedTable
from misreport.scenarios.readers.labels import places_of

SEPARABLE = 0.95  # the least share of a segment's variance that the features must explain
MOST_SUPPLIERS = 100  # of those that are drawn, in finding the size
HALVINGS = 24


@dataclass(frozen=True)
class Conversion:
    """`inside` and `outside` are how far approvals of held-out rows move, if users are believed."""

    approvals: float
    where: Mapping[str, Any]
    size: float
    inside: float
    outside: float | None


def segment_of(trained: TrainedTable, where: Mapping[str, Any]) -> Array:
    """Which rows have all these values. A list allows any of its values."""
    members = np.ones(len(trained.dataset.kept), dtype=bool)
    for column, wanted in where.items():
        values = values_of(trained.table, column)
        labels = wanted if isinstance(wanted, list) else [wanted]
        with blame(column):
            chosen = [place for label in labels for place in places_of(label, values.names)]
        members &= np.isin(values.of[trained.dataset.kept], chosen)
    return members


def raising(decisions: Decisions, members: Array) -> Array:
    """The shortest direction that raises these rows' margins alike, and leaves the others'."""
    trained, fitted = decisions.trained, decisions.suppliers.fitted
    direction, inside = np.zeros(trained.trainer.size), members[fitted]
    if not inside.any() or not members[decisions.suppliers.test].any():
        raise InputError("too few rows have all these values. Widen the segment.")
    if inside.all():
        direction[-1] = 1.0
        return direction
    slopes = trained.trainer.adjustable(trained.features[fitted])[:, :-1]
    if not slopes.size:
        raise InputError(
            f"the {trained.trainer} model cannot favour one segment. Use a linear one."
        )
    centre, wanted = slopes.mean(axis=0), inside - inside.mean()
    slopes -= centre
    weights = np.linalg.lstsq(slopes.T @ slopes, wanted @ slopes, rcond=1e-10)[0]
    if (explained := np.var(slopes @ weights) / np.var(wanted)) < SEPARABLE:
        raise InputError(
            "the model cannot tell these rows from the others: its features explain "
            f"{percent(explained)} of who they are. Make the segment a category of a feature. "
            "The column in prior.by is never one."
        )
    direction[-len(weights) - 1 :] = np.append(weights, inside.mean() - centre @ weights)
    return direction / np.linalg.norm(direction)


def converted(
    decisions: Decisions, direction: Array, members: Array, asked: Directed
) -> Conversion:
    """The size that moves the segment's approvals by so much on the training rows."""
    approvals = asked.approvals or 0.0

    def rate(size: float, among: Array = members, held_out: bool = False) -> float:
        return _approval_rate(decisions, size * direction, among, held_out)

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

    def moved(among: Array) -> float:
        return rate(far, among, held_out=True) - rate(0.0, among, held_out=True)

    others = moved(~members) if not members[decisions.suppliers.test].all() else None
    return Conversion(approvals, asked.where, float(far), moved(members), others)


def _approval_rate(decisions: Decisions, bias: Array, among: Array, held_out: bool) -> float:
    models, every = decisions.trained.further, held_out or decisions.suppliers.chances is not None
    approved = total = 0.0
    for supplier in spread(len(models), len(models) if every else MOST_SUPPLIERS).tolist():
        rows, weights = decisions.suppliers.population(supplier, held_out)
        weights = decisions.chances[supplier] * weights * among[rows]
        approved += weights @ decisions.approved(models[supplier] + bias, rows)
        total += weights.sum()
    return approved / total
