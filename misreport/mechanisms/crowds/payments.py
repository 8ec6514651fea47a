"""What each labeler earns for a label, in expectation over whatever a scheme picks at random."""

from collections.abc import Callable

import numpy as np

from misreport.arrays import TIE, Array
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels


def flat(labels: CrowdLabels) -> Array:
    """1, whatever the label."""
    return np.ones(labels.shape[1])


def output_agreement(labels: CrowdLabels) -> Array:
    """1 if a random other labeler of the item gave the same label."""
    votes = labels.votes()
    others = votes.sum(axis=1)[labels.items] - 1
    same = (votes[labels.items, labels.labels] - 1) / np.where(others, others, np.nan)
    return np.nan_to_num(labels.by_labeler(same))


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
    """
    _, labelers, classes = labels.shape
    votes = labels.votes()
    peers = votes.sum(axis=1) - 1
    rows = np.flatnonzero(peers[labels.items] > 0)
    items, owners, given = labels.items[rows], labels.labelers[rows], labels.labels[rows]
    shared = votes[peers > 0] / peers[peers > 0, None]
    pairs = (shared.T @ votes[peers > 0] - np.diag(shared.sum(axis=0))) / max(1, len(rows))
    scores = 1.0 * (pairs - np.outer(pairs.sum(axis=1), pairs.sum(axis=0)) > TIE)
    same = ((votes @ scores.T)[items, given] - scores[given, given]) / peers[items]
    counts, bonus = (np.bincount(owners, each, labelers) for each in (None, same))
    # The score of every label of a labeler's against the peers on every item of its.
    own = np.bincount(owners * classes + given, None, labelers * classes).reshape(-1, classes)
    met = [
        np.bincount(owners, (votes[items, c] - (given == c)) / peers[items], labelers)
        for c in range(classes)
    ]
    crossed = ((own @ scores) * np.transpose(met)).sum(axis=1) - bonus
    earned = (bonus - crossed / (counts - 1).clip(min=1)) / counts.clip(min=1)
    return np.where(counts > 1, earned, 0.0)


PAYMENTS: dict[str, Callable[[CrowdLabels], Array]] = {
    "flat": flat,
    "output-agreement": output_agreement,
    "known-items": known_items,
    "correlated-agreement": correlated_agreement,
}
