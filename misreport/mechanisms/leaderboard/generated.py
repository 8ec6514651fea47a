"""Votes that are drawn from known scores."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from misreport.base.arrays import Array
from misreport.mechanisms.leaderboard.votes import Votes


def generated(
    names: Sequence[str],
    scores: Array,
    voters: int,
    votes: int,
    tastes: float,
    ties: float,
    rng: np.random.Generator,
) -> Votes:
    """A few voters cast many of the votes, and each casts at least one.

    A voter's own scores differ from the true ones with a standard deviation of `tastes`, so its
    votes are correlated. Between equals, a share `ties` of the votes are ties.
    """
    size, activity = len(names), rng.lognormal(size=voters)
    who = np.append(
        np.arange(voters), rng.choice(voters, votes - voters, p=activity / activity.sum())
    )
    left = rng.integers(size, size=votes)
    right = (left + rng.integers(1, size, size=votes)) % size
    own = scores + tastes * rng.standard_normal((voters, size))
    chance = expit(own[who, left] - own[who, right])
    half_tie, coins = ties * np.minimum(chance, 1 - chance), rng.random(votes)
    answers = 0.5 * (coins < chance - half_tie) + 0.5 * (coins < chance + half_tie)
    return Votes(names, left, right, answers, np.ones(votes, int), who)
