"""The built-in crowd mechanisms."""

import numpy as np

from misreport.base.arrays import Array, chunks
from misreport.base.ranges import Few, Positive
from misreport.mechanisms.crowds.aggregator import Aggregator, normalised, pinned
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels

SETTLED = 1e-6  # a gain in log-likelihood per label, below which the iteration stops


class Majority(Aggregator, built_in=True):
    """The commonest label of each item."""

    name = "majority"
    strategyproof = True

    def beliefs(self, labels: CrowdLabels) -> Array:
        return labels.votes()


class RandomLabeler(Majority, built_in=True):
    """The label of one of the item's labelers, picked at random."""

    name = "random-labeler"
    draws = True


class DawidSkene(Aggregator, built_in=True):
    """Learns how each labeler confuses the classes, starting from the majority's labels.

    It is the EM algorithm of Dawid and Skene, "Maximum Likelihood Estimation of Observer
    Error-Rates Using the EM Algorithm". `smoothing` is added to every count.
    """

    name, plain_name = "dawid-skene", "a vote that learns whom to believe"

    def __init__(self, iterations: Few = 100, smoothing: Positive = 0.01) -> None:
        self.iterations, self.smoothing = iterations, smoothing

    def beliefs(self, labels: CrowdLabels) -> Array:
        beliefs, before = self.start(labels), -np.inf
        for _ in range(self.iterations):
            beliefs, fit = self.step(labels, beliefs)
            if abs(fit - before) <= SETTLED * len(labels.labels):
                break
            before = fit
        return beliefs

    def start(self, labels: CrowdLabels) -> Array:
        return normalised(labels.votes())

    def step(self, labels: CrowdLabels, beliefs: Array) -> tuple[Array, float]:
        """New beliefs, and the log-likelihood. Each half is one sparse product."""
        _, labelers, classes = labels.shape
        counts = (labels.indicator.T @ beliefs).reshape(labelers, classes, classes)
        prior = normalised(np.ones(len(beliefs)) @ beliefs + self.smoothing)
        logs = labels.indicator @ np.log(self.confusions(counts)).reshape(-1, classes)
        # Left free, a rare class would grow into a home for every item that is disputed.
        logs.T[labels.unsupported] -= 1e3
        fit = 0.0
        # NumPy is slow along a short last axis, so blocks that fit the cache are turned for it.
        for rows in chunks(len(logs), classes, cells=40_000):
            block = np.add(logs[rows].T, np.log(prior)[:, None], order="C")
            peaks = block.max(axis=0)
            sums = np.exp(np.subtract(block, peaks, out=block), out=block).sum(axis=0)
            logs[rows], fit = (block / sums).T, fit + np.log(sums).sum() + peaks.sum()
        return logs, float(fit)

    def confusions(self, counts: Array) -> Array:
        """By labeler, label and true class: the chance of that label, from its count."""
        counts = counts + self.smoothing
        return counts / counts.sum(axis=1, keepdims=True)


class OneCoin(DawidSkene, built_in=True):
    """Learns one accuracy for each labeler, whose errors are taken to fall evenly."""

    name, plain_name = "one-coin", "a vote weighted by learned skill"

    def confusions(self, counts: Array) -> Array:
        classes = counts.shape[1]
        right = np.trace(counts, axis1=1, axis2=2) + self.smoothing
        accuracies = (right / (counts.sum(axis=(1, 2)) + classes * self.smoothing))[:, None, None]
        errors = (1 - accuracies) / max(1, classes - 1)
        return np.where(np.eye(classes, dtype=bool), accuracies, errors)


class GoldWeighted(Aggregator, built_in=True):
    """A majority in which each labeler counts for its log-odds of being right on the known items.

    One who is no better than chance counts only to break ties. One who met no known item counts
    as the crowd's average does.
    """

    name, plain_name = "gold-weighted", "a vote weighted by known items"
    uses_known = needs_known = True

    def beliefs(self, labels: CrowdLabels) -> Array:
        _, labelers, classes = labels.shape
        answers = labels.known[labels.items]
        right, seen = (
            np.bincount(labels.labelers, w, labelers)
            for w in (labels.labels == answers, answers != UNKNOWN)
        )
        usual = (right.sum() + 1) / (seen.sum() + 2)
        accuracies = (right + 2 * usual) / (seen + 2)
        odds = accuracies / (1 - accuracies) * max(1, classes - 1)
        return labels.votes(np.log(odds).clip(min=1e-6))


class Anchored(DawidSkene, built_in=True):
    """Dawid–Skene, but started from the known items alone, whose answers it holds fixed."""

    name, plain_name = "anchored", "a vote that learns from known items"
    uses_known = needs_known = True

    def start(self, labels: CrowdLabels) -> Array:
        if (labels.known == UNKNOWN).all():
            return super().start(labels)
        known = pinned(np.zeros(labels.shape[::2]), labels.known)
        # Few labels are of known items, so this first estimate needs more than the usual caution.
        return pinned(DawidSkene(smoothing=1.0).step(labels, known)[0], labels.known)

    def step(self, labels: CrowdLabels, beliefs: Array) -> tuple[Array, float]:
        beliefs, fit = super().step(labels, beliefs)
        return pinned(beliefs, labels.known), fit
