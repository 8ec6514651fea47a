"""One pair's softmax Q-learning in the six-type game, as a plain loop written in two ways."""

import math
import random

import numpy as np

TYPES, ACTIONS, RATE = np.linspace(0, 1, 6), np.linspace(0, 1, 11), 0.1


def _start(bias, rng):
    """Each side's payoffs, and values between its payoff from babbling and its best."""
    user, learner = (-((ACTIONS - TYPES[:, None] - b) ** 2) for b in (bias, 0))
    values = (
        rng.uniform(table[:, 5].mean(), table.max(), (6, options))
        for table, options in ((user, 6), (learner, 11))
    )
    return user, learner, *values


def _chances(values, temperature):
    weights = np.exp((values - values.max()) / temperature)
    return weights / weights.sum()


def _information(learner, said, done, temperature):
    sent, taken = (np.array([_chances(row, temperature) for row in t]) for t in (said, done))
    return 1 + (sent @ taken * learner).sum() / 6 / TYPES.var()


def with_arrays(bias, episodes, decay, seed):
    """The information that the pair ends with."""
    rng, temperature = np.random.default_rng(seed), 0.1
    user, learner, said, done = _start(bias, rng)
    for _ in range(episodes):
        own = rng.integers(6)
        message = rng.choice(6, p=_chances(said[own], temperature))
        action = rng.choice(11, p=_chances(done[message], temperature))
        said[own, message] += RATE * (user[own, action] - said[own, message])
        done[message, action] += RATE * (learner[own, action] - done[message, action])
        temperature *= math.exp(-decay)
    return _information(learner, said, done, temperature)


def with_lists(bias, episodes, decay, seed):
    """The same with no NumPy inside the loop, which is several times as fast."""
    dice, temperature = random.Random(seed), 0.1
    user, learner, said, done = (t.tolist() for t in _start(bias, np.random.default_rng(seed)))

    def choose(values):
        top = max(values)
        weights = [math.exp((value - top) / temperature) for value in values]
        return dice.choices(range(len(values)), weights)[0]

    for _ in range(episodes):
        own = dice.randrange(6)
        message = choose(said[own])
        action = choose(done[message])
        said[own][message] += RATE * (user[own][action] - said[own][message])
        done[message][action] += RATE * (learner[own][action] - done[message][action])
        temperature *= math.exp(-decay)
    return _information(*map(np.array, (learner, said, done)), temperature)
