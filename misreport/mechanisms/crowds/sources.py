"""A crowd as the followers of one or more independent sources.

A source has a class for each item. The honest crowd's is the truth as they see it, and a ring's is
its answer sheet. A labeler gives its source's class with some chance, its care, and otherwise
guesses. The fit is by belief propagation, as in Liu, Peng and Ihler's "Variational Inference for
Crowdsourcing", so that no label is evidence for itself.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from misreport.base.arrays import TIE, Array
from misreport.mechanisms.crowds.aggregator import normalised
from misreport.mechanisms.crowds.labels import CrowdLabels

CARE = np.array([0.3, 0.6, 0.85, 0.98])
CLEAR, PROMISING = 5.0, 2.0  # log-odds, for a source to be kept and to be tried
ROUNDS, SETTLED = 12, 0.01  # a fit ends once a round moves the mean care by less than this
DAMPING = 0.3  # without it, two halves of a team can swap sources for ever
USUAL_GUESSES = 3  # labels of each class; the prior weight that a labeler guesses as others do
UNUSUAL = 4.0  # standard errors
BUSIEST = 500  # labelers, among whom a copying pair is sought
LEAST_COPYING = 0.7  # the κ of such a pair


@dataclass(frozen=True, eq=False)
class Sources:
    """A fit. Its `support` is the log-likelihood of the labels, by Bethe's approximation.

    `chances` is by source, level of care and labeler. `evidence` is by source, item and class: how
    many times likelier the followers' labels make that class than its `shares` do. By source and
    label, `foretold` is the chance that the source has that label, and `taken` that the labeler
    takes its labels there. `guessed` is each label's chance as a guess. The last three leave the
    label itself out.
    """

    labels: CrowdLabels
    chances: Array
    evidence: Array
    shares: Array
    foretold: Array
    taken: Array
    guessed: Array
    support: float

    @cached_property
    def follows(self) -> Array:
        """By source and labeler, the chance of following it."""
        return self.chances.sum(axis=1)

    @cached_property
    def care(self) -> Array:
        """By source and labeler, the expected share of its labels that it takes there."""
        return CARE @ self.chances

    @cached_property
    def likelihoods(self) -> Array:
        """Each label's chance, given all the others."""
        return self.guessed + (self.taken * (self.foretold - self.guessed)).sum(axis=0)

    @cached_property
    def sharing(self) -> Array:
        """By source and labeler, the log-odds that it agrees with fellow followers beyond chance.

        They are halved, since each agreement has two sides. A shared favourite class earns none.
        """
        gains = (
            self.taken
            * (self.foretold - self.shares.take(self.labels.labels, axis=1))
            / self.likelihoods
        )
        return np.array([self.labels.sums(-np.log1p(-each) / 2) for each in gains])


def one_source(labels: CrowdLabels) -> Sources:
    return _fitted(labels, np.full((1, labels.shape[1]), CARE[1]), None)


def with_another(fit: Sources) -> list[Sources]:
    """The fits with one more source that the labels clearly support, the likeliest first."""
    unplaced = fit.labels.without(fit.follows[1:].sum(axis=0) > 0.5)
    fits = [
        _fitted(fit.labels, np.vstack([fit.care * ~start, CARE[2] * start]), fit.guessed)
        for start in (_dissenters(fit), _overrulers(fit), _copiers(unplaced))
        if start.any()
    ]
    fits = [f for f in fits if min(f.support - fit.support, f.sharing[-1].sum()) > CLEAR]
    return sorted(fits, key=lambda each: -each.support)


def exchanged(fit: Sources, labelers: Array) -> Sources:
    """Fitted again, from a start in which the first and last sources swap these labelers."""
    care = fit.care.copy()
    care[0, labelers], care[-1, labelers] = fit.care[-1, labelers], fit.care[0, labelers]
    return _fitted(fit.labels, care, fit.guessed)


def _fitted(labels: CrowdLabels, care: Array, habits: Array | None) -> Sources:
    """From a first `care`. Without `habits`, it also learns how each labeler guesses."""
    who, count, is_active = labels.labelers, len(care), labels.workloads > 0
    personal = _personal(labels) if habits is None else np.ones(0)
    guessed = _habits(labels, personal) if habits is None else habits
    taken, foretold = care.take(who, axis=1), np.tile(guessed, (count, 1))
    evidence = np.empty((count, *labels.shape[::2]))
    prior = normalised(np.append(0.4, normalised(care @ is_active + 1).repeat(len(CARE))))
    for _ in range(ROUNDS):
        shares, support = normalised(care @ labels.habits + 1), np.log(guessed).sum()
        blind = guessed * (1 - taken.sum(axis=0))
        for source in range(count):
            otherwise = blind + np.delete(taken * foretold, source, axis=0).sum(axis=0)
            odds = 1 + taken[source] / otherwise
            evidence[source], foretold[source], gain = _read(labels, odds, shares[source])
            support += gain
        states, renewed, gain = _followed(labels, foretold / guessed, prior)
        chances, moves = states[1:].reshape(count, len(CARE), -1), renewed - taken
        fit = Sources(labels, chances, evidence, shares, foretold, taken, guessed, support + gain)
        prior = normalised(states @ is_active + 1 / len(CARE))
        if (1 - DAMPING) * np.abs(moves).sum(axis=0).mean() < SETTLED:
            break
        care, taken = fit.care, taken + (1 - DAMPING) * moves
        if habits is None:
            guessed = _habits(labels, personal * blind / fit.likelihoods)
    return fit


def _followed(labels: CrowdLabels, ratios: Array, prior: Array) -> tuple[Array, Array, float]:
    """Each labeler's chances of its states, what is `taken`, and the labelers' part of the support.

    The first state is to guess, and the others to follow one source with one level of care.
    `ratios` are each label's chance at each source, over its chance as a guess.
    """
    lifts = (1 + CARE[:, None] * (ratios - 1)[:, None]).reshape(-1, ratios.shape[1])
    logs = np.array([np.zeros(labels.shape[1]), *map(labels.sums, np.log(lifts))])
    peaks = logs.max(axis=0)
    states = prior[:, None] * np.exp(logs - peaks)
    sums = states.sum(axis=0)
    states /= sums
    without = states.take(labels.labelers, axis=1)  # by label, with that label left out
    without[1:] /= lifts
    taken = CARE @ without[1:].reshape(len(ratios), len(CARE), -1) / without.sum(axis=0)
    return states, taken, (peaks + np.log(sums)).sum()


def _read(labels: CrowdLabels, odds: Array, shares: Array) -> tuple[Array, Array, float]:
    """One source's evidence, what it foretells, and its part of the support.

    `odds` are those by which each label favours its own class.
    """
    logs = labels.weighted_votes(np.log(odds))
    peaks = logs.max(axis=1)
    evidence = np.exp(logs - peaks[:, None])
    sums = evidence @ shares
    evidence /= sums[:, None]
    believed = labels.of_each(evidence * shares)
    foretold = believed / (odds * (1 - believed).clip(min=0) + believed)
    return evidence, foretold, (peaks + np.log(sums)).sum() - np.log1p((odds - 1) * foretold).sum()


def _personal(labels: CrowdLabels) -> Array:
    """For each label, how far it may be put down to habit.

    That is less where its labeler's company gives the class often too, as in a sorted batch. It is
    squared, since a ring in that company would water the class down.
    """
    company = labels.counts(labels.votes()).sum(axis=1).T - labels.habits
    company = normalised(company + USUAL_GUESSES * labels.shape[2] * labels.class_shares)
    usual = labels.class_shares[labels.labels]
    return (usual / company[labels.labelers, labels.labels]).clip(max=1) ** 2


def _habits(labels: CrowdLabels, guesses: Array) -> Array:
    """Each label's chance by its labeler's other guesses, given how surely each label is one."""
    (_, labelers, classes), who, given = labels.shape, labels.labelers, labels.labels
    counts = np.bincount(who * classes + given, guesses, labelers * classes).reshape(-1, classes)
    counts += USUAL_GUESSES * classes * normalised(counts.sum(axis=0) + 1)
    return (counts[who, given] - guesses) / (counts.sum(axis=1)[who] - guesses)


def _dissenters(fit: Sources) -> Array:
    """Those who follow least, if they seem to share something that the fit cannot explain.

    It is a quick fit of their labels alone, in which to guess is to do as the fit expects.
    """
    labels, care = fit.labels, fit.care.sum(axis=0)
    is_loose = care < np.average(care, weights=labels.workloads)
    if not (rows := is_loose[labels.labelers]).any():
        return is_loose
    expected = fit.likelihoods[rows]
    rest = _fitted(labels.only(rows), CARE[2] * is_loose[None], expected)
    return is_loose & (min(rest.support - np.log(expected).sum(), rest.sharing.sum()) > PROMISING)


def _overrulers(fit: Sources) -> Array:
    """Those in whose company the others seem wrong far more often than they do elsewhere.

    A ring that crowds onto a few items takes the fit over there, and shows in no other way.
    """
    labels = fit.labels
    seeming = fit.foretold[0] * fit.follows[0, labels.labelers]
    shortfalls = labels.by_labeler(seeming)[labels.labelers] - seeming
    by_others = np.bincount(labels.items, shortfalls)[labels.items] - shortfalls
    scores = labels.sums(by_others) / np.sqrt(labels.workloads + 1) / (by_others.std() + TIE)
    return (scores > scores.max() / 3) & (scores.max() > UNUSUAL)


def _copiers(labels: CrowdLabels) -> Array:
    """The pair who most clearly copy each other, and any who copy one of them.

    If labelers err independently, a pair's κ is the product of each one's κ with everybody, over
    the crowd's. That asks nothing of a fit, which a ring may have taken over on its own items.
    """
    from scipy import sparse

    items, labelers, classes = labels.shape
    busiest = np.argsort(-labels.workloads, kind="stable")[:BUSIEST]
    cells = np.ones(len(labels.labels)), (labels.labelers, labels.items * classes + labels.labels)
    given = sparse.csr_array(cells, (labelers, items * classes))[busiest]
    seen = sparse.csr_array(
        (given.data, given.indices // classes, given.indptr), (len(busiest), items)
    )
    meetings = (seen @ seen.T).tocoo()
    is_pair = meetings.row != meetings.col
    first, second, met = (each[is_pair] for each in (meetings.row, meetings.col, meetings.data))
    agreed = (given @ given.T).toarray()[first, second]
    habits = normalised(labels.habits[busiest] + TIE)
    chance = np.vecdot(habits.take(first, axis=0), habits.take(second, axis=0)).clip(TIE, 1 - TIE)
    beyond, room = agreed - met * chance, met * (1 - chance)
    # Frequent company counts for less, or a ring would set its own standard.
    ours, most = (np.bincount(first, part / np.sqrt(met)) for part in (beyond, room))
    each = (ours / (most + 1)).clip(min=0)
    kappa = each[first] * each[second] / max(ours.sum() / (most.sum() + 1), 0.05)
    honest = chance + (1 - chance) * kappa.clip(max=0.95)
    copied = chance + (1 - chance) * (beyond / (room + 1)).clip(min=LEAST_COPYING)
    odds = agreed * np.log(copied / honest) + (met - agreed) * np.log((1 - copied) / (1 - honest))
    odds *= copied > honest
    if odds.max(initial=0) < 2 * PROMISING:
        return np.zeros(labelers, bool)
    is_near = np.isin(first, [first[odds.argmax()], second[odds.argmax()]]) & (odds > 1)
    return np.isin(np.arange(labelers), busiest[second[is_near]])
