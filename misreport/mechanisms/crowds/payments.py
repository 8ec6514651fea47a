"""What each labeler earns for a label, in expectation over whatever a scheme picks at random."""

from collections.abc import Callable

import numpy as np

from misreport.base.arrays import TIE, Array
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels


def flat(labels: CrowdLabels) -> Array:
    """1, whatever the label."""
    return np.ones(labels.shape[1])


def output_agreement(labels: CrowdLabels) -> Array:
    """1 if a random other labeler of the item gave the same label."""
    return np.nan_to_num(labels.by_labeler(labels.agreement))


def known_items(labels: CrowdLabels) -> Array:
    """Its share of right answers on known items. One who met none gets what guessing would."""
    answers = labels.known[labels.items]
    right = labels.by_labeler(np.where(answers == UNKNOWN, np.nan, labels.labels == answers))
    return np.nan_to_num(right, nan=1 / labels.shape[2])


def correlated_agreement(labels: CrowdLabels) -> Array:
    """Pays for agreement beyond chance.

    It is from Shnayder, Agarwal, Frongillo and Parkes, "Informed Truthfulness in Multi-Task Peer
    Prediction".
    A pair of labels scores 1 if they go together more often than by chance. A labeler earns its
    score with a peer on the same item, less its score with a peer on another of its items.

    Each labeler's scores come from the pairs that it is not in. Otherwise its chance agreements
    would be taken for a pattern, and guessing would pay.
    """
    _, labelers, classes = labels.shape
    votes = labels.votes()
    peers = votes.sum(axis=1) - 1
    rows = np.flatnonzero(peers[labels.items] > 0)
    items, owners, given = labels.items[rows], labels.labelers[rows], labels.labels[rows]
    # By labeler, its label and a random peer's label: the expected number of such items.
    shares = ((votes[items, c] - (given == c)) / peers[items] for c in range(classes))
    met = np.transpose(
        [np.bincount(owners * classes + given, s, labelers * classes) for s in shares]
    )
    met = met.reshape(labelers, classes, classes)
    # One agreeing pair is added for each class, so that with no other pairs agreement scores.
    others = met.sum(axis=0) - met - met.mT + np.eye(classes)
    others /= others.sum(axis=(1, 2), keepdims=True)
    scores = others - _crossed(others) > TIE
    counts, bonus = np.bincount(owners, minlength=labelers), (scores * met).sum(axis=(1, 2))
    penalty = ((scores * _crossed(met)).sum(axis=(1, 2)) - bonus) / (counts - 1).clip(min=1)
    earned = (bonus - penalty) / counts.clip(min=1)
    return np.where(counts > 1, earned, 0.0)


def _crossed(tables: Array) -> Array:
    """For each table, the product of its row sums and its column sums."""
    return tables.sum(axis=2, keepdims=True) * tables.sum(axis=1, keepdims=True)


PAYMENTS: dict[str, Callable[[CrowdLabels], Array]] = {
    "flat": flat,
    "output-agreement": output_agreement,
    "known-items": known_items,
    "correlated-agreement": correlated_agreement,
}
