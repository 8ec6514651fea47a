"""The penalty of a refitted model, chosen by cross-validation.

It is chosen once, before anyone reports. A model that fits too loosely would make lies look
helpful, since exaggeration makes up for it.
"""

from dataclasses import replace

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.training.refits import OURS, USUAL_PENALTY, Refits

PENALTIES = (USUAL_PENALTY, 0.3, 3.0, 0.1, 10.0, 0.03, 30.0, 0.01, 100.0)  # the most usual first
FOLDS = 5


def folds_of(count: int, seed: int) -> Array:
    return np.random.default_rng(seed).permutation(count) % FOLDS


def tuned(refits: Refits, signed_weights: Array) -> tuple[Refits, list[str]]:
    """With a penalty chosen, and a note of it, unless it was given or the model is a user's.

    `signed_weights` has one for each entry of `refits.training`.
    """
    if refits.penalty is not None or refits.model not in OURS:
        return refits, []
    penalty = _best_penalty(refits, signed_weights)
    note = f"Cross-validation chose the model's penalty, {penalty:g}, before anyone reported."
    return replace(refits, penalty=penalty), [note]


def _best_penalty(refits: Refits, signed_weights: Array) -> float:
    """The most usual one whose weighted errors on unseen items are within a standard error of the
    fewest."""
    items, rows = np.unique(refits.training, return_inverse=True)
    folds = folds_of(len(items), refits.seed)[rows]
    seen = signed_weights * (folds != np.arange(FOLDS)[:, None])
    totals = np.array([len(np.unique(rows[own != 0])) for own in seen])
    errors = np.empty((len(PENALTIES), len(items)))
    for own, penalty in zip(errors, PENALTIES, strict=True):
        fits = replace(refits, penalty=penalty)(seen, totals)
        is_wrong = fits[folds, refits.training] != (signed_weights > 0)
        own[:] = np.bincount(rows, np.abs(signed_weights) * is_wrong)
    behind = errors - errors[errors.sum(axis=1).argmin()]
    is_close = behind.mean(axis=1) <= behind.std(axis=1) / np.sqrt(len(items))
    return PENALTIES[is_close.argmax()]
