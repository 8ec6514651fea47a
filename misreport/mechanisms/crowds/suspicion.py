"""How likely it is that a labeler's labels are not those of an ordinary member of the crowd."""

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.crowds.aggregator import normalised
from misreport.mechanisms.crowds.aggregators import DawidSkene
from misreport.mechanisms.crowds.labels import CrowdLabels

BEFOREHAND = 0.1  # the suspicion of someone with no labels
HABITS = (1e-3, 1e4)  # of one who ignores the item: it keeps to one class, or picks any evenly
# Labels' worth of prior evidence that a labeler confuses the classes as the crowd does, or anyhow.
LIKE_THE_CROWD, ANYHOW = 2.0, 0.15
POOR = 0.5  # of what the crowd's labels tell about the class
BENEFIT_OF_DOUBT = 2.5  # log-odds that the evidence of poor labels must first overcome


def suspicion(labels: CrowdLabels, beliefs: Array) -> Array:
    """For each labeler, the chance that it keeps to one class, guesses, or tells little or worse.

    It weighs that against labels that follow the consensus as the crowd's do. Mere agreement would
    not serve, since one who always gives the common class agrees more than most. Each labeler is
    judged by the `beliefs` with its own labels taken out, and few labels shift the score little.
    """
    from scipy.special import expit, logsumexp

    usual = labels.usual_classes
    counts, classes = _counts_against_others(labels, beliefs)[:, usual][:, :, usual], len(usual)
    typical = normalised(counts.sum(axis=0) + np.eye(classes) + 0.1)
    totals = counts.sum(axis=1)
    attentive = _evidence(counts, LIKE_THE_CROWD * typical + ANYHOW).sum(axis=1)
    odds = [_evidence(totals, np.full(classes, habit)) - attentive for habit in HABITS]
    odds.append(_tells_little(counts, typical) - BENEFIT_OF_DOUBT)
    return expit(logsumexp(odds, axis=0) + np.log(BEFOREHAND / (1 - BEFOREHAND) / len(odds)))


def _tells_little(counts: Array, typical: Array) -> Array:
    """The log-odds that a labeler's hit rates, summed over the classes, beat chance by little."""
    from scipy.special import log_ndtr

    counts = counts + LIKE_THE_CROWD * typical
    sizes = counts.sum(axis=2)
    hits = counts.diagonal(axis1=1, axis2=2) / sizes
    errors = np.sqrt((hits * (1 - hits) / (sizes + 1)).sum(axis=1)).clip(min=1e-9)
    shortfalls = (POOR * (typical.trace() - 1) - (hits.sum(axis=1) - 1)) / errors
    return log_ndtr(shortfalls) - log_ndtr(-shortfalls)


def _counts_against_others(labels: CrowdLabels, beliefs: Array) -> Array:
    """By labeler, the class that the item's other labels point to, and its own label."""
    _, labelers, classes = labels.shape
    counts = (labels.indicator.T @ beliefs).reshape(labelers, classes, classes)
    logs = np.log(DawidSkene(smoothing=1.0).confusions(counts)).reshape(-1, classes)
    totals = labels.indicator @ logs + np.log(beliefs.mean(axis=0) + 1e-9)
    columns = labels.labelers * classes + labels.labels
    others = totals[labels.items] - logs[columns]
    others = normalised(np.exp(others - others.max(axis=1, keepdims=True)))
    others *= np.bincount(labels.items)[labels.items, None] > 1
    sums = [np.bincount(columns, column, labelers * classes) for column in others.T]
    return np.reshape(sums, (classes, labelers, classes)).transpose(1, 0, 2)


def _evidence(counts: Array, prior: Array) -> Array:
    """The log-chance of labels with these counts, if their chances come from a Dirichlet prior."""
    from scipy.special import gammaln

    sizes = prior.sum(axis=-1)
    each = (gammaln(counts + prior) - gammaln(prior)).sum(axis=-1)
    return each + gammaln(sizes) - gammaln(counts.sum(axis=-1) + sizes)
