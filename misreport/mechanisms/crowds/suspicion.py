"""How likely it is that a labeler's labels are not those of an ordinary member of the crowd."""

import numpy as np

from misreport.arrays import Array
from misreport.mechanisms.crowds.aggregator import normalised
from misreport.mechanisms.crowds.aggregators import DawidSkene
from misreport.mechanisms.crowds.labels import CrowdLabels

BEFOREHAND = 0.1  # the suspicion of someone with no labels
HABITS = (1e-3, 1e4)  # of one who ignores the item: it keeps to one class, or picks any evenly
# How many labels' worth of evidence each prior on a labeler's confusions stands for.
LOOSE, FIRM, ANY_CLASS = 2.0, 10.0, 0.15


def suspicion(labels: CrowdLabels, beliefs: Array) -> Array:
    """For each labeler, the chance that it ignores the items or contradicts the others.

    It weighs that against labels that follow the consensus as the crowd's do. Mere agreement would
    not serve, since one who always gives the common class agrees more than most. Each labeler is
    judged by the `beliefs` with its own labels taken out, and few labels shift the score little.
    """
    from scipy.special import expit, logsumexp

    classes = labels.shape[2]
    counts = _counts_against_others(labels, beliefs)
    typical = normalised(counts.sum(axis=0) + np.eye(classes) + 0.1)
    totals = counts.sum(axis=1)
    attentive = _evidence(counts, LOOSE * typical + ANY_CLASS).sum(axis=1)
    odds = [_evidence(totals, np.full(classes, habit)) - attentive for habit in HABITS]
    contrary = _evidence(counts, LOOSE * normalised(1.05 - np.eye(classes))).sum(axis=1)
    odds.append(contrary - np.logaddexp(attentive, _evidence(counts, FIRM * typical).sum(axis=1)))
    return expit(logsumexp(odds, axis=0) + np.log(BEFOREHAND / (1 - BEFOREHAND) / len(odds)))


def _counts_against_others(labels: CrowdLabels, beliefs: Array) -> Array:
    """By labeler, the class that the item's other labels point to, and its own label."""
    _, labelers, classes = labels.shape
    counts = (labels.indicator.T @ beliefs).reshape(labelers, classes, classes)
    logs = np.log(DawidSkene(smoothing=1.0).confusions(counts)).reshape(-1, classes)
    totals = labels.indicator @ logs + np.log(beliefs.mean(axis=0) + 1e-9)
    columns = labels.labelers * classes + labels.labels
    others = totals[labels.items] - logs[columns]
    others = normalised(np.exp(others - others.max(axis=1, keepdims=True)))
    sums = [np.bincount(columns, column, labelers * classes) for column in others.T]
    return np.reshape(sums, (classes, labelers, classes)).transpose(1, 0, 2)


def _evidence(counts: Array, prior: Array) -> Array:
    """The log-chance of labels with these counts, if their chances come from a Dirichlet prior."""
    from scipy.special import gammaln

    sizes = prior.sum(axis=-1)
    each = (gammaln(counts + prior) - gammaln(prior)).sum(axis=-1)
    return each + gammaln(sizes) - gammaln(counts.sum(axis=-1) + sizes)
