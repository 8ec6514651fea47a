"""How a partisan votes. Each way is a leaning towards every contestant.

To first order that is no restriction: a win of i over j moves any smooth aim by u[i] − u[j], where
u is the aim's gradient times the inverse of the information.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import vstack
from scipy.special import expit

from misreport.base.arrays import Array
from misreport.mechanisms.leaderboard.fit import EQUAL, covariance
from misreport.mechanisms.leaderboard.standouts import habits
from misreport.mechanisms.leaderboard.votes import Votes
from misreport.mechanisms.linear import minimised

UNKNOWN = -1  # a contestant whom the voter does not recognise
SHARPNESS = 10  # a standing counts a rival as passed within about a tenth of the scores' spread
REACH = 0.5  # of that spread: how far off a rival may be and still be worth working against
# Times a screen's level. The lies move the fit that judges them, so no one margin is always best.
MARGINS = (0.5, 1, 2, 4)
WAYS = ("steer", "half steer", "promote", "be honest")


def recognised(votes: Votes, chance: float, rng: np.random.Generator) -> Array:
    """The left and the right contestants, as voters who know each with this chance see them."""
    return np.where(rng.random((2, len(votes))) < chance, [votes.left, votes.right], UNKNOWN)


def pulls(leanings: Array, left: Array, right: Array) -> Array:
    """How much more each vote's left contestant is leant towards than its right one."""
    leanings = np.append(leanings, 0.0)  # which UNKNOWN picks
    return leanings[left] - leanings[right]


def leaning_answers(leanings: Array, left: Array, right: Array, real: Array) -> Array:
    """A vote goes to the one that is leant towards more. If neither is, it is the real vote."""
    gaps = pulls(leanings, left, right)
    return np.where(gaps == 0, real, 1.0 * (gaps > 0))


def ways(wishes: Array, leanings: Array, left: Array, right: Array, real: Array) -> list[Array]:
    """A partisan's answers in each of the `WAYS`, given the leanings by which it would steer."""
    steered, promoted = (leaning_answers(each, left, right, real) for each in (leanings, wishes))
    return [steered, np.where(np.arange(len(real)) % 2, real, steered), promoted, real]


def hidden(theirs: Votes, rest: Votes, gains: Array, level: float) -> Iterator[Array]:
    """The answers that gain most while no voter stands out, for each of a few margins of safety.

    The screen limits the wins in each habit, so this is a linear program. Its solution lies on the
    pairs that gain most, and gives the expected answer on others as cover.
    """
    judged = habits(rest.plus(theirs))
    sides = judged.sides.tocsr()[:, len(rest) :]
    own = np.flatnonzero(np.diff(sides.indptr))
    sides, met = sides[own], judged.met[own]
    # The unknowns are half wins over a tie. A real answer is kept where nothing is gained.
    worth = gains / (np.abs(gains).max() or 1.0) + EQUAL * (theirs.answers - 0.5)
    for margin in MARGINS:
        least, most = (judged.furthest(end, min(1, margin * level), own) for end in (0.0, 1.0))
        bounds = np.floor(2 * np.r_[met * (most - 0.5), met * (0.5 - least)])
        binds = bounds < np.tile(met, 2)
        limits = vstack([sides, -sides], "csr")[binds], bounds[binds]
        if (found := minimised(-worth, limits, (None, None), (-1, 1))) is not None:
            yield 0.5 + found.x.round() / 2


def standings(scores: Array) -> Array:
    """The share of the others that each contestant is above. Near misses count for a part."""
    gaps = (scores[:, None] - scores) * SHARPNESS / (scores.std() + EQUAL)
    return (expit(gaps).sum(axis=1) - 0.5) / (len(scores) - 1)


def steering(wins: Array, scores: Array, wishes: Array) -> Array:
    """The leanings that most raise the contestants with a wish of 1, and lower those with −1.

    They work on every pair, against those whom such a contestant could pass or be passed by (Min
    and others, "Improving Your Model Ranking on Chatbot Arena by Vote Rigging").
    """
    slope, width = np.zeros(len(scores)), REACH * scores.std() + EQUAL
    for aim in np.flatnonzero(wishes):
        ahead = wishes[aim] * (scores - scores[aim]) / width
        near = expit(ahead - 1) * expit(1 - ahead)
        near[aim] = 0
        near[aim] = -near.sum()
        slope -= wishes[aim] * near
    leanings = covariance(wins, scores) @ slope
    return leanings - np.median(leanings)
