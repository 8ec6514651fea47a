"""Profiles on which a mechanism does badly: the paper's tight ones, and a search for more."""

from collections.abc import Callable

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Poll, approximation_ratio


def tight_counts(agents: int, margin: int) -> Array:
    """(for, against) counts: one group is barely for, and the rest are wholly against.

    With two groups this is Theorem 3.3's instance, tight for pm and srd; with more it is
    Example 3.5, tight for wrd.
    """
    return np.array([[margin + 1, margin]] + [[0, 2 * margin + 1]] * (agents - 1))


def tight_labels(agents: int, odd_one: int, margin: int) -> Array:
    """The same as labels, for the class of all-0 and all-1: it meets any dictator's bound."""
    labels = np.zeros((agents, 2 * margin + 1))
    labels[odd_one, : margin + 1] = 1
    return labels


def truthful_ratio(mechanism: Mechanism, truth: Poll) -> float:
    return approximation_ratio(truth.risk(mechanism.decide(truth).mean), truth.risk(truth.best))


def annealed_profile(
    mechanism: Mechanism,
    poll_of: Callable[[Array], Poll],
    shape: tuple[int, int],
    steps: int,
    rng: np.random.Generator,
) -> Array:
    """The labelers-by-points 0/1 matrix with the highest ratio found by annealing."""
    bits = best = rng.random(shape) < 0.5
    ratio = highest = truthful_ratio(mechanism, poll_of(bits))
    for temperature in np.geomspace(0.3, 0.003, steps):
        trial, row = bits.copy(), rng.integers(shape[0])
        if rng.random() < 0.2:
            trial[row] = bits[rng.integers(shape[0])]
        else:
            trial[row, rng.integers(shape[1])] ^= True
        tried = truthful_ratio(mechanism, poll_of(trial))
        if tried >= ratio + temperature * np.log1p(-rng.random()):
            bits, ratio = trial, tried
        if ratio > highest:
            best, highest = bits, ratio
    return best
