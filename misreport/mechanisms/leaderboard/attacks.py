"""How a partisan votes. Each way is a leaning towards every contestant.

To first order that is no restriction: a win of i over j moves any smooth aim by u[i] − u[j], where
u is the aim's gradient times the inverse of the information.
"""

import numpy as np
from scipy.special import expit

from misreport.base.arrays import Array
from misreport.mechanisms.leaderboard.fit import EQUAL, covariance

UNKNOWN = -1  # a contestant whom the voter does not recognise
SHARPNESS = 10  # a standing counts a rival as passed within about a tenth of the scores' spread
REACH = 0.5  # of that spread: how far off a rival may be and still be worth working against


def leaning_answers(leanings: Array, left: Array, right: Array, real: Array) -> Array:
    """A vote goes to the one that is leant towards more. If neither is, it is the real vote."""
    leanings = np.append(leanings, 0.0)  # which UNKNOWN picks
    gaps = leanings[left] - leanings[right]
    return np.where(gaps == 0, real, 1.0 * (gaps > 0))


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
