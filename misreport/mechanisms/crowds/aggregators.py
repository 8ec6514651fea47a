"""The built-in crowd mechanisms."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from misreport.base.arrays import TIE, Array, chunks
from misreport.base.ranges import Few, Positive
from misreport.mechanisms.crowds.aggregator import Aggregator, normalised, pinned
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels
from misreport.mechanisms.crowds.rings import blocs, with_one_voice

FOLDS = 3
UNLIKELY = 0.01  # the chance of a run of one class, below which it is taken for a habit
ENOUGH_KNOWN = 20  # with fewer known items, a start from them has to prove itself
ALIKE = 0.02  # of the items; fits that differ on fewer leave nothing to choose
# Labels' worth of prior evidence: that a labeler is as accurate as the crowd, and for each cell of
# its confusion matrix, that its errors fall evenly.
LIKE_THE_CROWD, EVENLY = 10.0, 5.0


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
    settled = 1e-6  # a gain in log-likelihood per label, below which the iteration stops

    def __init__(self, iterations: Few = 100, smoothing: Positive = 0.01) -> None:
        self.iterations, self.smoothing = iterations, smoothing

    def beliefs(self, labels: CrowdLabels) -> Array:
        return self.fitted(labels.hiding_known(), normalised(labels.votes()))

    def fitted(self, labels: CrowdLabels, beliefs: Array) -> Array:
        """Iterates from these beliefs, and holds the answers to any known items fixed."""
        before = -np.inf
        for _ in range(self.iterations):
            beliefs, fit = self.step(labels, pinned(beliefs, labels.known))
            if abs(fit - before) <= self.settled * len(labels.labels):
                break
            before = fit
        return beliefs

    def step(self, labels: CrowdLabels, beliefs: Array) -> tuple[Array, float]:
        """New beliefs, and the log-likelihood. Each half is one sparse product."""
        prior = normalised(np.ones(len(beliefs)) @ beliefs + self.smoothing)
        logs = self.evidence(labels, labels.counts(beliefs))
        # Left free, a rare class would grow into a home for every item that is disputed.
        logs.T[labels.unsupported] -= 1e3
        fit = 0.0
        # NumPy is slow along a short last axis, so blocks that fit the cache are turned for it.
        for rows in chunks(len(logs), labels.shape[2], cells=40_000):
            block = np.add(logs[rows].T, np.log(prior)[:, None], order="C")
            peaks = block.max(axis=0)
            sums = np.exp(np.subtract(block, peaks, out=block), out=block).sum(axis=0)
            logs[rows], fit = (block / sums).T, fit + np.log(sums).sum() + peaks.sum()
        return logs, float(fit)

    def evidence(self, labels: CrowdLabels, counts: Array) -> Array:
        """By item and class, what is added to the logarithm of the prior."""
        return labels.totals(np.log(self.confusions(counts)))

    def confusions(self, counts: Array) -> Array:
        """By true class, label and labeler: the chance of that label, from its count."""
        return _by_true_class(counts + self.smoothing)


class OneCoin(DawidSkene, built_in=True):
    """Learns one accuracy for each labeler, whose errors are taken to fall evenly."""

    name, plain_name = "one-coin", "a vote weighted by learned skill"

    def confusions(self, counts: Array) -> Array:
        classes, right, seen = len(counts), counts.trace(), counts.sum(axis=(0, 1))
        return _even_errors((right + self.smoothing) / (seen + classes * self.smoothing), classes)


def _by_true_class(counts: Array) -> Array:
    return counts / counts.sum(axis=1, keepdims=True)


def _even_errors(accuracies: Array, classes: int) -> Array:
    """For each accuracy, the confusion matrix whose errors fall evenly."""
    return np.where(np.eye(classes)[..., None], accuracies, (1 - accuracies) / max(1, classes - 1))


class GoldWeighted(Aggregator, built_in=True):
    """A majority in which each labeler counts for its log-odds of being right on the known items.

    One who is no better than chance counts only to break ties. One who met no known item counts
    as the crowd's average does.
    """

    name, plain_name = "gold-weighted", "a vote weighted by known items"
    uses_known = needs_known = True

    def beliefs(self, labels: CrowdLabels) -> Array:
        (right, seen), classes = labels.record(), labels.shape[2]
        usual = (right.sum() + 1) / (seen.sum() + 2)
        caution = _caution(right, seen, usual)
        accuracies = (right + caution * usual) / (seen + caution)
        odds = accuracies / (1 - accuracies) * max(1, classes - 1)
        return labels.votes(np.log(odds).clip(min=1e-6))


def _caution(right: Array, seen: Array, usual: float) -> float:
    """How many labels the crowd's accuracy counts for, in the estimate of a labeler's own.

    It is the beta prior under which the results are likeliest, so labelers count alike unless
    their results differ by more than luck would make them.
    """
    from scipy.special import betaln

    _, firsts, counts = np.unique(seen * (seen + 1) + right, return_index=True, return_counts=True)
    right, seen = right[firsts], seen[firsts]  # most results are shared by many labelers
    sizes = np.geomspace(2, 200, 12)[:, None]
    hits, misses = sizes * usual, sizes * (1 - usual)
    fits = (betaln(right + hits, seen - right + misses) - betaln(hits, misses)) @ counts
    return float(sizes[np.flatnonzero(fits >= fits.max() - 1)[-1], 0])


class Anchored(DawidSkene, built_in=True):
    """Dawid–Skene that holds the known items fixed, and starts from them if that does better."""

    name, plain_name = "anchored", "a vote that learns from known items"
    uses_known = needs_known = True
    settled = 1e-4  # it makes several fits, and their last steps change next to no label

    def beliefs(self, labels: CrowdLabels) -> Array:
        return self._chosen(labels)[0]

    def _chosen(self, labels: CrowdLabels) -> tuple[Array, Array]:
        """The beliefs, and for the known items those of fits that were not told their answers."""
        blind = super().beliefs(labels)
        if (labels.known == UNKNOWN).all():
            return blind, blind
        anchored = self._from_known(labels)
        if np.mean(anchored.argmax(axis=1) != blind.argmax(axis=1)) <= ALIKE:
            return anchored, blind
        tested = held_out(self._from_known, labels, blind)
        is_trusted = np.count_nonzero(labels.known != UNKNOWN) >= ENOUGH_KNOWN
        if _does_better(tested, blind, labels.known, errors=1) or (
            is_trusted and not _does_better(blind, tested, labels.known, errors=0)
        ):
            return anchored, tested
        return self.fitted(labels, blind.copy()), blind

    def _from_known(self, labels: CrowdLabels) -> Array:
        # A labeler has met few known items, so this first estimate leans on the crowd's.
        known = pinned(np.zeros(labels.shape[::2]), labels.known)
        return self.fitted(labels, Auto().step(labels, known)[0])


class Auto(Anchored, built_in=True):
    """Learns as much about each labeler as its labels can bear, and counts a ring as one voice.

    A labeler with few labels counts as the crowd does, which makes a majority vote. With more it
    gets an accuracy of its own, and with many a confusion matrix. Known items choose, by
    cross-validation, among its two starts, a plain majority and a vote that they weight.
    """

    name, plain_name = "auto", "a vote that learns only what the labels can show"
    needs_known = False

    def __init__(self, iterations: Few = 40, smoothing: Positive = 1.0) -> None:
        super().__init__(iterations, smoothing)

    def beliefs(self, labels: CrowdLabels) -> Array:
        found = blocs(labels)
        counted = with_one_voice(labels, found)
        doubted = [replace(bloc, is_ring=True) for bloc in found if bloc.is_doubtful]
        beliefs = self._weighed(with_one_voice(counted, doubted))
        # Where it matters whether they are copiers or experts, they count for just their votes.
        for own in (counted.votes(camp.members) for camp in doubted):
            is_disputed = own.any(axis=1) & (np.vecdot(normalised(own), normalised(beliefs)) <= 0.5)
            beliefs = np.where(is_disputed[:, None], counted.votes(), beliefs)
        return beliefs

    def _weighed(self, labels: CrowdLabels) -> Array:
        labels = _without_constants(labels)
        votes = labels.votes()
        fit, its_test = self._chosen(labels)
        learned = _restrained(fit, labels), _restrained(its_test, labels)
        weighted = GoldWeighted().beliefs
        (beliefs, tested), rivals = learned, [(votes, votes)]
        if not _has_something_to_learn(labels):
            (beliefs, tested), rivals = rivals[0], [learned]
        if (labels.known != UNKNOWN).any():
            rivals.append((weighted(labels), held_out(weighted, labels, votes)))
        for rival, its_test in rivals:
            if _does_better(its_test, tested, labels.known, errors=2):
                beliefs, tested = rival, its_test
        return beliefs

    def evidence(self, labels: CrowdLabels, counts: Array) -> Array:
        return super().evidence(labels, counts) + labels.batch_odds

    def confusions(self, counts: Array) -> Array:
        classes, right, seen = len(counts), counts.trace(), counts.sum(axis=(0, 1))
        usual = (right.sum() + 0.09) / (seen.sum() + 0.1)
        accuracies = (right + LIKE_THE_CROWD * usual) / (seen + LIKE_THE_CROWD)
        # One who gives a class more often than its items have it is taken to give it blindly.
        met = counts.sum(axis=1)
        leanings = (counts.sum(axis=0) + 2) / (met + 2)
        leanings /= leanings.sum(axis=0)
        shares = met + LIKE_THE_CROWD * normalised(met.sum(axis=1) + 1)[:, None]
        by_luck = (shares * leanings).sum(axis=0) / (seen + LIKE_THE_CROWD)
        looks = (accuracies - by_luck) / (1 - by_luck + TIE)
        expected = looks * np.eye(classes)[..., None] + (1 - looks) * leanings
        expected[..., looks < 0] = _even_errors(accuracies[looks < 0], classes)
        weights = EVENLY * classes * _plausibility(counts, met[:, None] * expected)
        return _by_true_class(counts + weights * expected)


def _plausibility(counts: Array, expected: Array) -> Array | float:
    """By labeler, 1 if its errors fit an accuracy and a leaning, and less as they clearly do not.

    A rater who is often one step off is such a case. With two classes, any errors fit.
    """
    if (freedom := len(counts) * (len(counts) - 2)) <= 0:
        return 1.0
    misfits = ((counts - expected) ** 2 / (expected + 1)).sum(axis=(0, 1))
    return ((freedom + 2 * np.sqrt(2 * freedom)) / (misfits + TIE)).clip(0.1, 1)


def _restrained(beliefs: Array, labels: CrowdLabels) -> Array:
    """The votes instead, where the fit overrules them on no evidence.

    Lone labels cannot show how errors fall, so only a record on known items overrules one, and
    never that its class is rare. With no known items, a class may also have grown into a home for
    the disputed items: then it has doubled, and most of their labels are for another.
    """
    votes, chosen = labels.votes(), beliefs.argmax(axis=1)
    voted, is_unfounded = votes.argmax(axis=1), votes.sum(axis=1) == 1
    if (labels.known != UNKNOWN).any():
        is_unfounded &= (beliefs / (beliefs.mean(axis=0) + TIE)).argmax(axis=1) == voted
    else:
        ours, theirs = (np.bincount(each, minlength=labels.shape[2]) for each in (chosen, voted))
        commonest = (beliefs.T @ votes).argmax(axis=1)
        is_unfounded |= ((ours > 2 * theirs) & (commonest != np.arange(len(ours))))[chosen]
    return np.where((is_unfounded & (chosen != voted))[:, None], votes, beliefs)


def _without_constants(labels: CrowdLabels) -> CrowdLabels:
    """Those who give one class to everything agree with one another, and would pass for experts.

    Their labels stay where an item has no others.
    """
    habits = labels.habits
    luck = labels.class_shares[habits.argmax(axis=1)] ** labels.workloads
    is_constant = (habits.max(axis=1) == labels.workloads) & (luck < UNLIKELY)
    if not is_constant.any():
        return labels
    has_others = labels.votes(~is_constant).sum(axis=1) > 0
    return labels.only(~(is_constant[labels.labelers] & has_others[labels.items]))


def _has_something_to_learn(labels: CrowdLabels) -> bool:
    """Whether some class is far commoner than another, or labelers agree with their peers more
    unevenly than luck would make them. Otherwise weights would only be noise."""
    shares, votes = labels.class_shares[labels.usual_classes], labels.votes()
    # Peers who are evenly split tell nothing, and they are all that a tie-breaker meets.
    own = labels.of_each(votes)
    peers, squares = votes.sum(axis=1)[labels.items] - 1, np.vecdot(votes, votes)[labels.items]
    met = (squares - 2 * own + 1) * len(shares) > peers**2
    if not met.any():
        return False
    agreed = labels.agreement[met]
    gaps, counts = (np.bincount(labels.labelers[met], w) for w in (agreed - agreed.mean(), None))
    squares, freedom = gaps**2 / counts.clip(min=1), np.count_nonzero(counts)
    # One busy guesser would be lost in the sum over many occasional labelers.
    is_uneven = squares.sum() > agreed.var() * (freedom + 3 * np.sqrt(2 * freedom))
    is_uneven |= squares.max() > agreed.var() * (2 * np.log(freedom) + 10)
    return bool(is_uneven or shares.max() > 2 * shares.min())


def held_out(fit: Callable[[CrowdLabels], Array], labels: CrowdLabels, beliefs: Array) -> Array:
    """A copy of the beliefs, with each known item's from a fit that was not told its answer."""
    known, beliefs = np.flatnonzero(labels.known != UNKNOWN), beliefs.copy()
    for fold in (known[first::FOLDS] for first in range(min(FOLDS, len(known)))):
        told = labels.known.copy()
        told[fold] = UNKNOWN
        beliefs[fold] = fit(labels.knowing(told))[fold]
    return beliefs


def _does_better(beliefs: Array, others: Array, known: Array, errors: float) -> bool:
    """Whether it gets over two more known items right, and by this many standard errors."""
    items = np.flatnonzero(known != UNKNOWN)
    ours, theirs = (1 * (each[items].argmax(axis=1) == known[items]) for each in (beliefs, others))
    return bool((ours - theirs).sum() > max(2, errors * np.count_nonzero(ours - theirs) ** 0.5))
