"""The voters whose votes chance and the usual differences of taste do not explain."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr, rel_entr

from misreport.base.arrays import Array
from misreport.mechanisms.leaderboard.fit import bradley_terry
from misreport.mechanisms.leaderboard.votes import Votes

LEVEL = 0.05
DOUBT = 0.5  # a looser level, since a camp pulls the first fit towards itself and so looks usual
ENOUGH = 4  # votes, for a voter to show how much tastes differ
TASTES = np.append(0, np.geomspace(0.002, 1, 28))  # correlations among one voter's votes
MEDIAN_SQUARE = 0.455  # of a standard normal
EVERYONE = -1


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


def oddities(votes: Votes) -> Oddities:
    """Voters are judged twice, the second time by a fit that the oddest have no part in."""
    assert votes.voters is not None
    first = _judged(votes, bradley_terry(votes.wins))
    usual = first.chances[votes.voters] >= DOUBT
    if usual.all() or not usual.any():
        return first
    # The odd keep a little weight, so that no contestant is left without votes.
    rest = votes.counting(votes.counts * np.where(usual, 1, 0.01))
    return _judged(votes, bradley_terry(rest.wins))


def _judged(votes: Votes, scores: Array) -> Oddities:
    import pandas as pd

    assert votes.voters is not None
    size, voters = len(votes.names) + 1, len(votes.workloads)
    chance, answers = expit(scores[votes.left] - scores[votes.right]), votes.answers
    # Each vote bears on three habits: about either contestant, and about the stronger one.
    topics = np.concatenate([votes.left, votes.right, np.full(len(votes), size - 1)])
    given = np.concatenate([answers, 1 - answers, np.where(chance > 0.5, answers, 1 - answers)])
    expected = np.concatenate([chance, 1 - chance, np.maximum(chance, 1 - chance)])
    cells, keys = pd.factorize(np.tile(votes.voters, 3) * size + topics)
    (owners, topics), counts = np.divmod(keys, size), np.tile(votes.counts, 3)
    met = np.bincount(cells, counts)
    given, expected = (
        (np.bincount(cells, counts * each) / np.maximum(met, 1)).clip(1e-12, 1 - 1e-12)
        for each in (given, expected)
    )
    # The likelihood ratio, unlike a z-score, is not impressed by a few upsets.
    squares = 2 * met * (rel_entr(given, expected) + rel_entr(1 - given, 1 - expected)).clip(0)
    is_general = topics == size - 1
    for kind in (is_general, ~is_general):
        squares[kind] /= 1 + _taste(squares[kind], met[kind]) * (met[kind] - 1).clip(0)
    squares[is_general & (given > expected)] = 0
    order = np.argsort(squares, kind="stable")
    oddest = np.zeros(voters, int)
    oddest[owners[order]] = order
    tests = np.bincount(owners, minlength=voters)
    chances = np.where(tests, np.minimum(1, 2 * tests * ndtr(-np.sqrt(squares[oddest]))), 1.0)
    about = np.where(is_general, EVERYONE, topics)
    return Oddities(chances, *(each[oddest] for each in (about, met, given, expected)))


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
