"""The penalty of a refitted model, chosen by cross-validation.

It is chosen once, before anyone reports. A model that fits too loosely would make lies look
helpful, since exaggeration makes up for it.
"""

from dataclasses import replace

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.training.refits import OURS, USUAL_PENALTY, Examples, Refits, refits_of

PENALTIES = (USUAL_PENALTY, 0.3, 3.0, 0.1, 10.0, 0.03, 30.0, 0.01, 100.0)  # the most usual first
FOLDS = 5


def folds_of(count: int, seed: int) -> Array:
    return np.random.default_rng(seed).permutation(count) % FOLDS


def tuned(refits: Refits, leanings: Array) -> tuple[Refits, list[str]]:
    """With a penalty chosen, and a note that says so, unless one was given or the model is a user's.

    `leanings` are signed weights, one for each entry of `refits.training`.
    """
    if refits.penalty is not None or refits.model not in OURS:
        return refits, []
    penalty = _best_penalty(refits, leanings)
    note = f"Cross-validation chose the model's penalty, {penalty:g}, before anyone reported."
    return replace(refits, penalty=penalty), [note]


def chosen_penalty(
    examples: Examples, leanings: Array, model: str, device: str, seed: int
) -> float:
    return _best_penalty(refits_of(examples, model, None, device, seed), leanings)


def _best_penalty(refits: Refits, leanings: Array) -> float:
    """The most usual one whose weighted errors on unseen items are within a standard error of the
    fewest."""
    items, rows = np.unique(refits.training, return_inverse=True)
    folds = folds_of(len(items), refits.seed)[rows]
    seen = leanings * (folds != np.arange(FOLDS)[:, None])
    totals = np.array([len(np.unique(rows[own != 0])) for own in seen])
    errors = np.empty((len(PENALTIES), len(items)))
    for own, penalty in zip(errors, PENALTIES, strict=True):
        fits = replace(refits, penalty=penalty)(seen, totals)
        is_wrong = fits[folds, refits.training] != (leanings > 0)
        own[:] = np.bincount(rows, np.abs(leanings) * is_wrong)
    behind = errors - errors[errors.sum(axis=1).argmin()]
    is_close = behind.mean(axis=1) <= behind.std(axis=1) / np.sqrt(len(items))
    return PENALTIES[is_close.argmax()]


def penalty_note(penalty: float) -> str:
    return f"Cross-validation chose the model's penalty, {penalty:g}, before anyone reported."
