"""A finite cheap-talk game, with the few actions that matter, as an .efg file."""

import math
from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.mechanisms.cheap_talk.finite import FinitePrior
from misreport.mechanisms.cheap_talk.ties import as_written, slack
from misreport.mechanisms.efg import chances_of, decimal, efg_text

DIGITS = 20  # of the least difference that a best response turns on


def actions_of(prior: FinitePrior) -> Array:
    """The mean of every run of neighbouring types: all that any partition's learner plays."""
    types = np.array(prior.written)
    chances = np.array([Fraction(chance) for chance in chances_of(prior.probs)])
    runs = (slice(*ends) for ends in combinations(range(len(types) + 1), 2))
    means = sorted(types[run] @ chances[run] / chances[run].sum() for run in runs)
    # Runs with one mean must not become two actions through the rounding of computed types.
    finest = prior.gaps.min(initial=np.inf)
    apart = (b for a, b in pairwise(means) if b - a > slack(finest, abs(float(b))))
    return np.array([means[0], *apart])


def _distances(actions: Array, wanted: Fraction) -> Array:
    """How far each action is from a user's wish, equal where the solver sees indifference."""
    distances = np.abs(actions - wanted)
    for near, far in pairwise(distances.argsort()):
        apart = abs(float(actions[far] - actions[near]))
        if distances[far] - distances[near] <= slack(apart, abs(float(wanted))):
            distances[far] = distances[near]
    return distances


def _names(actions: Array, places: int) -> list[str]:
    short = [f"{float(action):.12g}" for action in actions]
    return short if len(set(short)) == len(short) else [decimal(a, places) for a in actions]


def talk_efg(prior: FinitePrior, bias: float) -> str:
    """The user has as many messages as there are types."""
    limits.EFG_TYPES.check(len(prior.points), "Use a smaller support.")
    actions, shift = actions_of(prior), Fraction(as_written(bias))
    places = DIGITS - 2 * math.floor(math.log10(np.diff(actions).min(initial=1)))
    payoffs = []
    for truth in prior.written:
        misses = zip(_distances(actions, truth + shift), actions - truth, strict=True)
        payoffs.append([" ".join(decimal(-(miss**2), places) for miss in pair) for pair in misses])
    types, messages = ([f"{noun} {n}" for n in range(len(payoffs))] for noun in ("type", "message"))
    names = types, messages, _names(actions, places)
    return efg_text("Cheap talk", prior.probs, names, lambda truth, _: payoffs[truth])
