"""The chance that a final label is right, and what looking at an item again would gain."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from misreport.base.arrays import TIE, Array
from misreport.mechanisms.crowds.aggregator import normalised
from misreport.mechanisms.crowds.aggregators import Auto, held_out
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels
from misreport.mechanisms.crowds.rings import blocs, with_one_voice

CORRELATION = 0.1  # of two labelers' errors on one item, since a hard item is hard for all
MISLEADING = 0.2  # items that mislead everybody, as a share of a labeler's rate of error
LEAST_MISLEADING = 0.03  # of the items, since labelers who all err alike look like good ones
UNTESTED, PAIRS = 0.8, 10  # a labeler's accuracy, until this many labels can be compared
OVERRULING = 0.75  # the model's weight, which keeps a label that it is sure of above one half
FOLDS = 10
STIFFNESSES = (2.0, 0.5, 0.125)  # precisions of the prior that the confidence needs no correction


@dataclass(frozen=True, eq=False)
class Evidence:
    """By item and class, its chance by the `model` of the labelers, and by the `votes` alone.

    Neither has seen the item's answer. `floor` is the share of items on which both are useless.
    `sizes` are the items' numbers of labels.
    """

    model: Array
    votes: Array
    floor: float
    sizes: Array

    @classmethod
    def of(cls, labels: CrowdLabels) -> Self:
        from scipy.special import gammaln, softmax

        auto, labels = Auto(), with_one_voice(labels, found := blocs(labels))

        def unpinned(told: CrowdLabels) -> Array:
            return auto.step(told, auto.aggregate(told).beliefs)[0]

        logs = np.log(held_out(unpinned, labels, unpinned(labels)).clip(min=1e-300))
        votes, accuracy = labels.votes(), usual_accuracy(labels)
        sizes, floor = votes.sum(axis=1), max(MISLEADING * (1 - accuracy), LEAST_MISLEADING)
        # Each item has chances of its own, from a Dirichlet distribution with these weights.
        right, classes = accuracy * (1 / CORRELATION - 1), len(labels.usual_classes)
        wrong = (1 - accuracy) * (1 / CORRELATION - 1) / max(1, classes - 1)
        # Where an error has a choice of classes, half fall evenly and half on the common ones.
        slips = wrong * (1 + classes * labels.class_shares) / 2 if classes > 2 else wrong
        hits = right - wrong + slips
        counted = gammaln(votes + hits) - gammaln(hits) - gammaln(votes + slips) + gammaln(slips)
        by_votes = softmax(counted + np.log(labels.class_shares + 1e-4), axis=1)
        model = softmax(_worth(votes, right, wrong)[:, None] * logs, axis=1)
        # A lone label vouches for its own labeler, so the model may only lower its chance.
        is_flattered = (sizes == 1) & (np.vecdot(model - by_votes, votes) > 0)
        model = np.where(is_flattered[:, None], by_votes, model)
        for camp in (bloc.members for bloc in found if bloc.is_doubtful):
            model, by_votes = (_undecided(each, labels, camp) for each in (model, by_votes))
        return cls(model, by_votes, floor, sizes)

    @property
    def chances(self) -> Array:
        """Their mean. Where the model overrules the votes it has its reasons, and counts more."""
        overrules = self.model.argmax(axis=1) != self.votes.argmax(axis=1)
        weight = np.where(overrules, OVERRULING, 0.5)[:, None]
        mean = weight * self.model + (1 - weight) * self.votes
        return (1 - self.floor) * mean + self.floor / max(2, self.model.shape[1])


def _undecided(chances: Array, labels: CrowdLabels, camp: Array) -> Array:
    """Where a doubtful camp differs from the rest, either may be right, whatever their numbers."""
    sides = labels.votes(camp), labels.votes(~camp)
    ours, theirs = (votes.argmax(axis=1) for votes in sides)
    is_disputed = (ours != theirs) & labels.items_of(camp) & labels.items_of(~camp)
    return np.where(is_disputed[:, None], sum(map(normalised, sides), chances) / 3, chances)


def _worth(votes: Array, right: float, wrong: float) -> Array:
    """By item, what a label tells between its two leading classes, as a share of a lone label's.

    Earlier votes make a further one less telling, since they may all have been misled.
    """
    earlier = (np.sort(votes, axis=1)[:, -2:].sum(axis=1) - 1).clip(min=0) / 2
    return np.log((earlier + right) / (earlier + wrong)) / np.log(right / wrong)


def usual_accuracy(labels: CrowdLabels) -> float:
    """That at which labelers who err evenly would agree as often as these do."""
    classes, agreed = max(2, len(labels.usual_classes)), labels.agreement
    agreed = agreed[~np.isnan(agreed)]
    beyond = (agreed.sum() - len(agreed) / classes) / max(1, len(agreed)) / (1 - 1 / classes)
    found = 1 / classes + (1 - 1 / classes) * np.sqrt(max(beyond, 0))
    return float((len(agreed) * found + PAIRS * UNTESTED) / (len(agreed) + PAIRS))


def confidence(evidence: Evidence, chosen: Array, truth: Array, known: Array) -> Array:
    """The chance that each chosen label is right. A known item's is 1.

    Where there is a truth, a logistic regression corrects it, and no item's own answer is in the
    fit that corrects that item.
    """
    from scipy.special import expit, logit

    # A known item teaches by the label that it would have got, had its answer not been given.
    chosen = np.where(known == UNKNOWN, chosen, evidence.chances.argmax(axis=1))
    plain, model, votes = (
        logit(each[np.arange(len(chosen)), chosen].clip(1e-4, 1 - 1e-4))
        for each in (evidence.chances, evidence.model, evidence.votes)
    )
    by_class = np.eye(evidence.model.shape[1])[chosen]
    slopes = by_class * plain[:, None] / 3  # scaled down, so that classes differ less in slope
    shared = [2 + 0 * plain, plain, plain.clip(min=1), model, votes]
    terms = np.column_stack([*shared, by_class, slopes])
    logs, tested = plain.copy(), np.flatnonzero(truth != UNKNOWN)

    def correction(rows: Array, at: Array) -> Array:
        return _correction(terms[rows], plain[rows], chosen[rows] == truth[rows], at)

    logs += correction(tested, terms)
    for fold in (tested[first::FOLDS] for first in range(FOLDS)):
        logs[fold] = plain[fold] + correction(np.setdiff1d(tested, fold), terms[fold])
    return np.where(known == UNKNOWN, expit(logs), 1.0)


def _correction(terms: Array, offsets: Array, outcomes: Array, at: Array) -> Array:
    """What a ridge logistic regression adds to the log-odds of items with the terms `at`.

    It fades where its variance nears 1, so a truth that is small, or that holds only easy or only
    disputed items, says little about items unlike its own. The penalty is that under which the
    outcomes are likeliest, by Laplace's approximation.
    """
    from scipy.special import expit, log_expit

    def curvature(weights: Array, stiffness: float) -> Array:
        chances = expit(offsets + terms @ weights)
        return (terms.T * (chances * (1 - chances))) @ terms + stiffness * np.eye(len(weights))

    def fitted(stiffness: float) -> Array:
        weights = np.zeros(terms.shape[1])
        for _ in range(50):  # Newton's method, with short steps
            slope = terms.T @ (outcomes - expit(offsets + terms @ weights)) - stiffness * weights
            step = np.linalg.solve(curvature(weights, stiffness), slope)
            move = np.abs(terms @ step).max(initial=0)
            weights += step / max(1, move / 2)
            if move < 1e-6:
                break
        return weights

    def likelihood(weights: Array, stiffness: float) -> float:
        fit = log_expit((2 * outcomes - 1) * (offsets + terms @ weights)).sum()
        spread = np.linalg.slogdet(curvature(weights, stiffness) / stiffness)[1]
        return fit - (stiffness * weights @ weights + spread) / 2

    weights, _ = max(((fitted(s), s) for s in STIFFNESSES), key=lambda f: likelihood(*f))
    # Taken halfway, since at the fit itself a truth that refutes every label would seem unsure.
    variances = (at @ np.linalg.inv(curvature(weights / 2, STIFFNESSES[0])) * at).sum(axis=1)
    return at @ weights / (1 + variances**2)


def gains_of_another_round(
    evidence: Evidence, chosen: Array, sure: Array, more: Array | int
) -> Array:
    """By item, the errors that this many `more` labels are expected to mend.

    They decide between the label and its best rival, but only where the model is torn. Where it is
    sure in spite of a split vote, more votes of the kind will leave it so. Since errors on an item
    are correlated, they add the less, the more labels it has. Where the right class is a third one,
    they must find it and outweigh both.
    """
    from scipy.special import ndtr, ndtri

    chances = replace(evidence, votes=evidence.model).chances.clip(min=1e-12)
    is_chosen = np.arange(chances.shape[1]) == chosen[:, None]
    own, rival = chances[is_chosen], np.where(is_chosen, 1e-12, chances).max(axis=1)
    decided = np.clip(np.mean(np.maximum(own, rival) / (own + rival)), 0.51, 0.999)
    sizes = evidence.sizes
    now, then = (n / (1 + CORRELATION * (n - 1)) for n in (sizes, sizes + more))
    gap = (2 * ndtri(decided) * np.sqrt((then - now) / now.mean())).clip(min=TIE)
    lead = np.log(own / rival) / gap
    overturned = rival * ndtr(gap / 2 - lead) - own * ndtr(-gap / 2 - lead)
    thirds = np.sort(np.where(is_chosen, 1e-12, chances), axis=1)[:, :-1].T
    found = thirds * ndtr(gap / 2 - np.log(np.maximum(own, rival) / thirds) / gap) ** 2
    return (overturned + found.sum(axis=0)).clip(0, 1 - sure)
