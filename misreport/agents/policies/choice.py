"""How learning agents pick one of their options, a row of scores for each agent."""

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array


def table_of(*shape: int) -> Array:
    limits.STATE.check(float(np.prod(shape, dtype=float)), "Use fewer agents or options.")
    return np.zeros(shape)


def exponential_weights(losses: Array, eagerness: float, rng: np.random.Generator) -> Array:
    """Hedge: an option's chance falls exponentially with its loss."""
    return np.argmax(rng.gumbel(size=losses.shape) - eagerness * losses, axis=1)


def updated(values: Array, payoffs: Array, rate: float) -> Array:
    """A step towards the payoffs. An option that is untried, and so infinite, takes its payoff."""
    values = np.where(np.isinf(values), payoffs, values)
    return values + rate * (payoffs - values)


def mostly_greedy(values: Array, exploration: float, rng: np.random.Generator) -> Array:
    """The first best option, or with chance `exploration` any option."""
    exploring = rng.random(len(values)) < exploration
    return np.where(
        exploring, rng.integers(values.shape[1], size=len(values)), values.argmax(axis=1)
    )
