"""A game of one report and one action in Gambit's .efg text, which OpenSpiel also reads.

Gambit reads every number exactly, so payoffs are computed in fractions and rounded only as they
are written, which keeps equal ones equal. They are decimals because OpenSpiel reads no long
fractions.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import count

import numpy as np

from misreport.base.arrays import TIE, Array


def decimal(value: Fraction, places: int) -> str:
    whole, part = divmod(round(abs(value) * 10**places), 10**places)
    return f"{'-' * (value < 0)}{whole}.{f'{part:0{places}}'.rstrip('0') or 0}"


def chances_of(probs: Array) -> list[str]:
    """Simple fractions if the probabilities are such. Gambit wants a sum of exactly one."""
    shares = [Fraction(prob).limit_denominator(10**6) for prob in probs.tolist()]
    if sum(shares) == 1 and np.allclose(np.array(shares, float), probs, TIE, 0):
        return [str(share) for share in shares]
    shares = [Fraction(f"{prob:.15g}") for prob in probs.tolist()]
    shares[probs.argmax()] += 1 - sum(shares)
    return [decimal(share, 15 - math.floor(math.log10(min(shares)))) for share in shares]


def efg_text(
    title: str,
    probs: Array,
    names: tuple[Sequence[str], Sequence[str], Sequence[str]],
    payoffs: Callable[[int, int], Iterable[str]],
    noise: tuple[Array, Sequence[str]] | None = None,
) -> str:
    """Nature draws a type, the user sends a message, and the learner acts.

    `names` are those of the types, the messages and the actions. For a type and a message,
    `payoffs` gives the user's and the learner's after each action. `noise` has the chance that each
    message is heard as each of some names.
    """
    types, messages, actions = map(_quoted, names)
    chances = _lottery(types, probs)
    lines = [f'EFG 2 R "{title}" {{ "User" "Learner" }}', '""', "", f'c "" 1 "" {{ {chances} }} 0']
    outcomes, said, moves = count(1), " ".join(messages), " ".join(actions)
    channel, heard = (noise[0], _quoted(noise[1])) if noise else (np.eye(len(messages)), messages)
    for truth, known in enumerate(types):
        lines.append(f'p "" 1 {truth + 1} {known} {{ {said} }} 0')
        for message, row in enumerate(channel):
            places = np.flatnonzero(row).tolist()
            if noise:
                drawn = _lottery([heard[place] for place in places], row[places])
                lines.append(f'c "" {truth * len(channel) + message + 2} "" {{ {drawn} }} 0')
            for place in places:
                lines.append(f'p "" 2 {place + 1} {heard[place]} {{ {moves} }} 0')
                pairs = payoffs(truth, message)
                lines += [f't "" {next(outcomes)} "" {{ {pair} }}' for pair in pairs]
    return "\n".join(lines) + "\n"


def _lottery(names: Sequence[str], probs: Array) -> str:
    return " ".join(map(" ".join, zip(names, chances_of(probs), strict=True)))


def _quoted(names: Sequence[str]) -> list[str]:
    """The two readers share no way to escape a character, so those that need one are replaced."""
    plain = [" ".join(name.replace('"', "'").replace("\\", "/").split()) for name in names]
    if len(set(plain)) < len(plain):
        plain = [f"{name} ({number})" for number, name in enumerate(plain, 1)]
    return [f'"{name}"' for name in plain]
