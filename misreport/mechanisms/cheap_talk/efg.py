"""A finite cheap-talk game in Gambit's .efg text, which OpenSpiel also reads."""

from fractions import Fraction

import numpy as np

from misreport import limits
from misreport.arrays import TIE, Array
from misreport.mechanisms.cheap_talk.finite import FinitePrior
from misreport.mechanisms.cheap_talk.priors import snapped


def actions_of(prior: FinitePrior) -> Array:
    """The mean of every run of neighbouring types: all that any partition's learner plays."""
    runs = zip(*np.triu_indices(len(prior.points)), strict=True)
    means = [np.average(prior.points[i : j + 1], weights=prior.probs[i : j + 1]) for i, j in runs]
    # Runs with one mean must not become two actions through rounding.
    return np.unique(snapped(np.array(means), TIE * np.abs(prior.points).max()))


def efg_text(prior: FinitePrior, bias: float) -> str:
    """Nature draws a type, the user sends one of as many messages, and the learner acts."""
    limits.EFG_TYPES.check(len(prior.points), "Use a smaller support.")
    actions, count = actions_of(prior), len(prior.points)
    # Gambit wants chances that sum to exactly one.
    shares = [Fraction(prob).limit_denominator(10**6) for prob in prior.probs.tolist()]
    if sum(shares) != 1:
        units = [max(1, round(prob * 10**9)) for prob in prior.probs.tolist()]
        shares = [Fraction(unit, sum(units)) for unit in units]
    chances = " ".join(f'"type {index}" {share}' for index, share in enumerate(shares))
    messages = " ".join(f'"message {index}"' for index in range(count))
    moves = " ".join(f'"{action:.12g}"' for action in actions)
    lines = ['EFG 2 R "Cheap talk" { "User" "Learner" }', '""', "", f'c "" 1 "" {{ {chances} }} 0']
    outcome = 0
    for index, truth in enumerate(prior.points):
        lines.append(f'p "" 1 {index + 1} "type {index}" {{ {messages} }} 0')
        for message in range(count):
            lines.append(f'p "" 2 {message + 1} "message {message}" {{ {moves} }} 0')
            for action in actions:
                outcome += 1
                losses = (action - truth - bias) ** 2, (action - truth) ** 2
                payoffs = " ".join(np.format_float_positional(-loss, trim="0") for loss in losses)
                lines.append(f't "" {outcome} "" {{ {payoffs} }}')
    return "\n".join(lines) + "\n"
