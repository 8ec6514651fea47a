"""The voters whose votes chance and the usual differences of taste do not explain."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.special import expit, ndtr, ndtri, rel_entr

from misreport.base.arrays import Array
from misreport.mechanisms.leaderboard.fit import bradley_terry
from misreport.mechanisms.leaderboard.votes import Votes

LEVEL = 0.05
DOUBT = 0.5  # a looser level, since a camp pulls the first fit towards itself and so looks usual
ENOUGH = 4  # votes, for a voter to show how much tastes differ
TASTES = np.append(0, np.geomspace(0.002, 1, 28))  # correlations among one voter's votes
MEDIAN_SQUARE = 0.455  # of a standard normal
EVERYONE = -1
ENDS = 1e-12, 1 - 1e-12  # of a share
HALVINGS = 14


@dataclass(frozen=True, eq=False)
class Oddities:
    """For each voter, its oddest habit and the chance that an ordinary voter has one so odd.

    The habit is about a contestant, or about `EVERYONE`: then it is siding too seldom with the
    stronger of a pair. In so many `votes` it gave a share of the wins, `given`, and not `expected`.
    """

    chances: Array
    about: Array
    votes: Array
    given: Array
    expected: Array


class Habits:
    """A habit is one voter's votes on one topic: a contestant, or the stronger of each pair.

    `sides[h, r]` is 1 or −1 if row r bears on habit h, as its left or its right side is the topic.
    """

    def __init__(self, votes: Votes, scores: Array) -> None:
        import pandas as pd

        assert votes.voters is not None
        size, chance = len(votes.names) + 1, expit(scores[votes.left] - scores[votes.right])
        topics = np.concatenate([votes.left, votes.right, np.full(len(votes), size - 1)])
        cells, keys = pd.factorize(np.tile(votes.voters, 3) * size + topics)
        signs = np.r_[np.repeat([1.0, -1.0], len(votes)), np.where(chance > 0.5, 1, -1)]
        self.sides = coo_array((signs, (cells, np.tile(np.arange(len(votes)), 3))))
        self.owners, topics = np.divmod(keys, size)
        self.about = np.where(topics == size - 1, EVERYONE, topics)
        self.met = np.bincount(cells, np.tile(votes.counts, 3))
        self.given, self.expected = (
            (0.5 + self.sides @ (votes.counts * (each - 0.5)) / self.met.clip(1)).clip(*ENDS)
            for each in (votes.answers, chance)
        )
        # A voter's votes are correlated, and so are worth fewer independent ones.
        self.worth, squares = self.met.copy(), self.met * _deviance(self.given, self.expected)
        for kind in (self.about == EVERYONE, self.about != EVERYONE):
            met = self.met[kind]
            self.worth[kind] = met / (1 + _taste(squares[kind], met) * (met - 1).clip(0))
        self.tests = np.bincount(self.owners)

    def squares(self, given: Array, among: Array | slice = slice(None)) -> Array:
        """How odd these shares would be, as squared normal deviates."""
        expected = self.expected[among]
        is_harmless = (self.about[among] == EVERYONE) & (given > expected)
        return np.where(is_harmless, 0.0, self.worth[among] * _deviance(given, expected))

    def oddest(self) -> Oddities:
        order = np.argsort(squares := self.squares(self.given), kind="stable")
        oddest = np.zeros(len(self.tests), int)
        oddest[self.owners[order]] = order
        chances = np.minimum(1, 2 * self.tests * ndtr(-np.sqrt(squares[oddest])))
        parts = (each[oddest] for each in (self.about, self.met, self.given, self.expected))
        return Oddities(np.where(self.tests, chances, 1.0), *parts)

    def furthest(self, end: float, level: float, among: Array) -> Array:
        """The shares nearest to `end` that these habits can have and not stand out at `level`."""
        limits = ndtri(level / 2 / self.tests[self.owners[among]]) ** 2
        safe = self.expected[among]
        for share in 0.5 ** np.arange(HALVINGS):
            tried = (safe + share * (end - self.expected[among])).clip(0, 1)
            safe = np.where(self.squares(tried, among) <= limits, tried, safe)
        return safe


def habits(votes: Votes) -> Habits:
    """Voters are judged twice, the second time by a fit that the oddest have no part in."""
    first = Habits(votes, bradley_terry(votes.wins))
    usual = first.oddest().chances[votes.voters] >= DOUBT
    if usual.all() or not usual.any():
        return first
    # The odd keep a little weight, so that no contestant is left without votes.
    rest = votes.counting(votes.counts * np.where(usual, 1, 0.01))
    return Habits(votes, bradley_terry(rest.wins))


def oddities(votes: Votes) -> Oddities:
    return habits(votes).oddest()


def _deviance(given: Array, expected: Array) -> Array:
    """For one vote. The likelihood ratio, unlike a z-score, is not impressed by a few upsets."""
    return 2 * (rel_entr(given, expected) + rel_entr(1 - given, 1 - expected)).clip(0)


def _taste(squares: Array, votes: Array) -> float:
    """The least correlation under which the median voter is no odder than chance allows.

    It is taken a standard error too large, so that a low estimate makes nobody look odd.
    """
    squares, votes = squares[votes >= ENOUGH], votes[votes >= ENOUGH]
    for taste in TASTES:
        odder = np.count_nonzero(squares > MEDIAN_SQUARE * (1 + taste * (votes - 1)))
        if 2 * odder <= len(votes) - np.sqrt(len(votes)):
            break
    return float(taste)
