"""Stratified samples of a table's rows. For a continuous target, pass zeros as the labels."""

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError


def stratified_draws(labels: Array, draws: int, rows: int, rng: np.random.Generator) -> Array:
    """Row indices drawn with replacement, shaped (draws, rows), with every class in every draw."""
    strata = _strata(labels)
    if rows < len(strata):
        raise InputError(
            f"`rows` is {rows}, too few to hold each of the {len(strata)} classes. Raise it."
        )
    limits.DRAWN_ROWS.check(draws * rows, "Lower `draws` or `rows`.")
    quotas = _quotas(np.array([len(stratum) for stratum in strata]), rows)
    return np.hstack(
        [rng.choice(stratum, (draws, quota)) for stratum, quota in zip(strata, quotas, strict=True)]
    )


def split(labels: Array, holdout: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """The training and test rows, each in order. Every class keeps a training row."""
    if not 0 <= holdout < 1:
        raise InputError(f"`holdout` must be at least 0 and less than 1; got {holdout}.")
    held = np.zeros(len(labels), bool)
    for stratum in _strata(labels):
        count = min(round(holdout * len(stratum)), len(stratum) - 1)
        held[rng.choice(stratum, count, replace=False)] = True
    return np.flatnonzero(~held), np.flatnonzero(held)


def _strata(labels: Array) -> list[Array]:
    if not len(labels):
        raise InputError("the table has no rows to draw from.")
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _quotas(sizes: Array, rows: int) -> Array:
    """Whole numbers, none below one, that sum to `rows` and are nearest in proportion."""
    shares = rows * sizes / sizes.sum()
    quotas = np.maximum(1, shares.astype(int))
    while quotas.sum() < rows:
        quotas[np.argmax(shares - quotas)] += 1
    while quotas.sum() > rows:
        quotas[np.argmax(np.where(quotas > 1, quotas - shares, -np.inf))] -= 1
    return quotas
