"""What a learning policy should choose, in closed form, and how often agents did choose it."""

import math

import numpy as np


def assert_shares(choices, chances):
    """Each choice is a key of `chances`, and each key is as common as its chance implies."""
    choices = list(choices)
    assert set(choices) <= set(chances)
    for choice, chance in chances.items():
        error = math.sqrt(chance * (1 - chance) / len(choices))
        assert abs(choices.count(choice) / len(choices) - chance) <= 4 * error + 1e-3, choice


def hedge_chances(options, losses_by_round, discount, eagerness):
    """Hedge weighs an option by exp(−eagerness × its discounted losses so far)."""
    total = np.zeros(len(options))
    for age, losses in enumerate(reversed(losses_by_round)):
        total += discount**age * np.array(losses)
    weights = np.exp(-eagerness * (total - total.min()))
    return dict(zip(options, weights / weights.sum(), strict=True))


def greedy_tries(loss, least_loss, rate):
    """How often a Q-learner that never explores tries an option that is worse than its best.

    Values start at 0, so after n tries an option is worth −loss × (1 − (1 − rate)ⁿ). It is given
    up for good at the first n for which that is below −least_loss.
    """
    return math.floor(math.log(1 - least_loss / loss, 1 - rate)) + 1
