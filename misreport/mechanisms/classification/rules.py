"""The mechanisms of "Algorithms for Strategyproof Classification", by the paper's numbers."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from misreport.base.arrays import TIE, Array, rows_of
from misreport.base.guards import guarded
from misreport.mechanisms.classification.concepts import Costs
from misreport.mechanisms.classification.manipulation import (
    Contest,
    Responses,
    better_of,
    dictator_responses,
)
from misreport.mechanisms.classification.mechanism import Mechanism, lottery_of
from misreport.mechanisms.classification.poll import Lottery, Poll

YES_AND_NO = guarded([[1.0], [0.0]])


class Erm(Mechanism, built_in=True):
    """Takes the reports at face value, so in a vote the majority wins. It is optimal if all are
    truthful, but lying can pay."""

    name, plain_name = "erm", "the best fit to all reports"

    def decide(self, poll: Poll) -> Lottery:
        return Lottery.certain(poll.best)

    def bound(self, poll: Poll) -> float:
        return 1.0 if poll.is_bounded else np.nan

    def outcomes(self, poll: Poll, labelers: Array, reports: Array) -> Array:
        slopes = poll.weights[labelers, None] * poll.concepts.costs(reports).slope
        slopes += poll.slopes_without(labelers)
        return poll.concepts.minimise(slopes)

    def best_responses(self, poll: Poll, labelers: Array, wishes: Costs) -> Responses:
        if not poll.concepts.exact:
            return super().best_responses(poll, labelers, wishes)
        others, weights = poll.slopes_without(labelers), poll.weights[labelers]
        contest = Contest(poll.concepts, others, weights, wishes, poll.reports_of(labelers))
        return contest.best_responses(wishes.of(poll.best))


class Camps(Mechanism):
    """A vote in which each representative's whole weight joins the camp that it favours."""

    games = ("vote",)

    @abstractmethod
    def chance_of_yes(self, yes_camp: Array) -> Array: ...

    def decide(self, poll: Poll) -> Lottery:
        yes = float(self.chance_of_yes(_yes_camp(poll)))
        return Lottery(YES_AND_NO, np.array([yes, 1 - yes]))

    def outcomes(self, poll: Poll, labelers: Array, reports: Array) -> Array:
        sides = poll.concepts.minimise(poll.concepts.costs(reports).slope)
        return self.chance_of_yes(_yes_camps(poll, labelers, sides))

    def best_responses(self, poll: Poll, labelers: Array, wishes: Costs) -> Responses:
        """Only the camp counts, so the one report worth trying is all for the other side."""
        losses = wishes.of(lottery_of(self, poll).mean)
        sides = 1 - poll.favourites[labelers]
        achieved = wishes.of(self.chance_of_yes(_yes_camps(poll, labelers, sides)))
        return better_of(poll.reports_of(labelers), losses, sides, achieved)


def _yes_camp(poll: Poll) -> Any:
    return min(poll.weights.dot(poll.favourites)[0], np.float64(1))


def _yes_camps(poll: Poll, labelers: Array, sides: Array) -> Array:
    """Row k: the weight of the yes camp if labelers[k] alone took sides[k]."""
    moved = poll.weights[labelers, None] * (sides - poll.favourites[labelers])
    return (_yes_camp(poll) + moved).clip(0, 1)


class ProjectedMajority(Camps, built_in=True):
    """Each representative's whole weight goes to the side that most of its voters favour, and the
    heavier side wins (Mechanism 1, projected majority)."""

    name, plain_name = "pm", "the majority of camps"
    theorem = group_theorem = "Theorem 3.2"

    def chance_of_yes(self, yes_camp: Array) -> Array:
        return 1.0 * (yes_camp >= 0.5 - TIE)

    def bound(self, poll: Poll) -> float:
        return 3.0


class SquaredCamps(Camps, built_in=True):
    """Each representative's whole weight goes to the side that it favours, and a side's chance to
    win goes with its weight squared (Mechanism 2)."""

    name, plain_name = "srd", "a lottery between camps"
    theorem = group_theorem = "Theorem 3.6"

    def chance_of_yes(self, yes_camp: Array) -> Array:
        return yes_camp**2 / (yes_camp**2 + (1 - yes_camp) ** 2)

    def bound(self, poll: Poll) -> float:
        return 2.0


class Dictatorship(Mechanism):
    """One labeler, drawn by weights alone, gets its favourite concept."""

    games: ClassVar[tuple[str, ...]] = ("labeling",)

    @abstractmethod
    def chances(self, weights: Array) -> Array:
        """Each labeler's chance to dictate, up to a common factor."""

    def _chances(self, weights: Array) -> Array:
        chances = self.chances(weights)
        return chances / chances.sum()

    def decide(self, poll: Poll) -> Lottery:
        return Lottery(poll.favourites, self._chances(poll.weights), dictated=True)

    def bound(self, poll: Poll) -> float:
        """1 + max 2p(1 − w)/w, which is tight for these weights."""
        if not poll.is_bounded:
            return np.nan
        return 1 + float((2 * self._chances(poll.weights) * (1 / poll.weights - 1)).max())

    def realizable_bound(self, poll: Poll) -> float:
        """1 + max p(1 − 2w)/w, and at least 1."""
        if not poll.is_bounded:
            return np.nan
        return 1 + max(0.0, float((self._chances(poll.weights) * (1 / poll.weights - 2)).max()))

    def outcomes(self, poll: Poll, labelers: Array, reports: Array) -> Array:
        lottery = lottery_of(self, poll)
        dictated = poll.concepts.minimise(poll.concepts.costs(reports).slope)
        change = dictated - poll.favourites[labelers]
        return lottery.mean + lottery.chances[labelers, None] * change

    def best_responses(self, poll: Poll, labelers: Array, wishes: Costs) -> Responses:
        if not poll.concepts.exact:
            return super().best_responses(poll, labelers, wishes)
        lottery, reports = lottery_of(self, poll), poll.reports_of(labelers)
        given = labelers.tobytes(), wishes
        if_dictating, best = poll.once("dictators", given, _as_dictators, poll, labelers, wishes)
        gains = lottery.chances[labelers] * (if_dictating - best.losses)
        if len(gaining := (gains > TIE).nonzero()[0]):
            reports = reports.copy()
            reports[gaining] = best.reports[gaining]
        return Responses(reports, wishes.of(lottery.mean) - gains, best.exact)

    def contested_outcome(self, poll: Poll, slope: Array) -> Array:
        """A report counts only where its labeler dictates."""
        return poll.concepts.minimise(slope[None])[0]


def _as_dictators(poll: Poll, labelers: Array, wishes: Costs) -> tuple[Array, Responses]:
    """What each would lose as dictator, and how it would report. All dictatorships share this."""
    losses = wishes.of(rows_of(poll.favourites, labelers))
    return losses, dictator_responses(poll.concepts, wishes, poll.reports_of(labelers), losses)


def _heaviest(weights: Array) -> Array:
    chances = np.zeros(len(weights))
    chances[(weights >= weights.max() - TIE).argmax()] = 1
    return chances


class WeightedDictator(Dictatorship, built_in=True):
    """One player is drawn to decide alone, with a chance equal to its weight (Mechanism 5)."""

    name, plain_name = "wrd", "a random dictator"
    games = ("vote", "labeling")
    theorem = "Theorem 4.4"

    def chances(self, weights: Array) -> Array:
        return weights


class HeaviestDictator(Dictatorship, built_in=True):
    """The first labeler of greatest weight decides alone (Mechanism 4)."""

    name, plain_name = "hd", "the heaviest dictator"
    theorem = group_theorem = "Theorem 4.1"

    def chances(self, weights: Array) -> Array:
        return _heaviest(weights)


class SquaredDictator(Dictatorship, built_in=True):
    """One labeler decides alone, by a chance that goes with its weight squared (Section 4.2.2)."""

    name, plain_name = "squared", "a dictator drawn by squared weights"
    theorem = "Section 4.2.2"

    def chances(self, weights: Array) -> Array:
        return weights**2


class ConvexDictator(Dictatorship, built_in=True):
    """One labeler decides alone, and heavy ones get a little more than their share of the chances
    (Mechanism 6).

    At a weight of w, the chance goes with w/(2 − 2w).
    """

    name, plain_name = "crd", "a dictator drawn by convex weights"
    theorem = "Theorem 4.8"

    def chances(self, weights: Array) -> Array:
        return _heaviest(weights) if weights.max() >= 1 - TIE else weights / (2 - 2 * weights)


class RealizableDictator(Dictatorship, built_in=True):
    """One labeler decides alone, with chances that suit labelers who each agree fully with some
    concept (Mechanism 7).

    At a weight of w, the chance goes with w/(1 − 2w).
    """

    name, plain_name = "rrd", "a dictator drawn for realizable labels"
    theorem = "Theorem 4.9"

    def chances(self, weights: Array) -> Array:
        return _heaviest(weights) if weights.max() >= 0.5 - TIE else weights / (1 - 2 * weights)
