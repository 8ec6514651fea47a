"""A finite cheap-talk game in Gambit's .efg text, which OpenSpiel also reads.

Gambit reads every number exactly, so payoffs are computed in fractions and rounded only as they
are written, which keeps equal ones equal. They are decimals because OpenSpiel reads no long
fractions.
"""

import math
from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np

from misreport import limits
from misreport.arrays import TIE, Array
from misreport.mechanisms.cheap_talk.finite import FinitePrior
from misreport.mechanisms.cheap_talk.ties import as_written, slack

DIGITS = 20  # of the least difference that a best response turns on


def _decimal(value: Fraction, places: int) -> str:
    whole, part = divmod(round(abs(value) * 10**places), 10**places)
    return f"{'-' * (value < 0)}{whole}.{f'{part:0{places}}'.rstrip('0') or 0}"


def _chances(prior: FinitePrior) -> list[str]:
    """Simple fractions if the probabilities are such. Gambit wants a sum of exactly one."""
    shares = [Fraction(prob).limit_denominator(10**6) for prob in prior.probs.tolist()]
    if sum(shares) == 1 and np.allclose(np.array(shares, float), prior.probs, TIE, 0):
        return [str(share) for share in shares]
    shares = [Fraction(f"{prob:.15g}") for prob in prior.probs.tolist()]
    shares[prior.probs.argmax()] += 1 - sum(shares)
    return [_decimal(share, 15 - math.floor(math.log10(min(shares)))) for share in shares]


def actions_of(prior: FinitePrior) -> Array:
    """The mean of every run of neighbouring types: all that any partition's learner plays."""
    types, chances = np.array(prior.written), np.array([Fraction(c) for c in _chances(prior)])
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
    return short if len(set(short)) == len(short) else [_decimal(a, places) for a in actions]


def efg_text(prior: FinitePrior, bias: float) -> str:
    """Nature draws a type, the user sends one of as many messages, and the learner acts."""
    limits.EFG_TYPES.check(len(prior.points), "Use a smaller support.")
    actions, count = actions_of(prior), len(prior.points)
    places = DIGITS - 2 * math.floor(math.log10(np.diff(actions).min(initial=1)))
    chances = " ".join(f'"type {index}" {share}' for index, share in enumerate(_chances(prior)))
    messages = " ".join(f'"message {index}"' for index in range(count))
    moves = " ".join(f'"{name}"' for name in _names(actions, places))
    lines = ['EFG 2 R "Cheap talk" { "User" "Learner" }', '""', "", f'c "" 1 "" {{ {chances} }} 0']
    outcome, shift = 0, Fraction(as_written(bias))
    for index, truth in enumerate(prior.written):
        misses = zip(_distances(actions, truth + shift), actions - truth, strict=True)
        payoffs = [" ".join(_decimal(-(miss**2), places) for miss in pair) for pair in misses]
        lines.append(f'p "" 1 {index + 1} "type {index}" {{ {messages} }} 0')
        for message in range(count):
            lines.append(f'p "" 2 {message + 1} "message {message}" {{ {moves} }} 0')
            for pair in payoffs:
                outcome += 1
                lines.append(f't "" {outcome} "" {{ {pair} }}')
    return "\n".join(lines) + "\n"
