"""Softmax Q-learning, for many independent players at once.

It follows Condorelli and Furlan, *Cheap Talking Algorithms*: an option's chance is proportional to
exp(value / temperature), and the value of the one that was tried takes a step towards its payoff.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from misreport.base.arrays import Array, drawn_from
from misreport.mechanisms.signaling.tables import GameTables, against

COLDEST = 1e-20  # so that a difference of values over the temperature stays finite
FAINTEST = -60  # a weight below 2 to this power is never drawn, and is slow to compute
DRAWN_AHEAD = 2**14  # types and coins, few enough to stay in the cache


@dataclass(eq=False)
class SoftmaxTables:
    """`values[p, s, o]` is what player p has learned of option o in situation s.

    A row is one player's situation, numbered p * situations + s. Values are in single precision.
    """

    values: Array
    rate: float
    temperature: float
    decay: float

    def chances(self) -> Array:
        gaps = self.values - self.values.max(axis=2, keepdims=True)
        weights = np.exp(gaps.astype(float) / self.temperature)
        return weights / weights.sum(axis=2, keepdims=True)

    def choose(self, rows: Array, coins: Array) -> Array:
        """An option for each row, given a coin from 0 up to 1."""
        # With the options down the columns, each step below runs along all the players.
        weights = self.values.reshape(-1, self.values.shape[2]).take(rows, axis=0).T.copy()
        weights -= np.maximum.reduce(weights)
        weights *= math.log2(math.e) / self.temperature
        weights.clip(FAINTEST, 0, out=weights)
        sums = self._summing @ np.exp2(weights, out=weights)
        passed = (sums[:-1] <= coins * sums[-1]).view(np.uint8)
        return np.add.reduce(passed, dtype=np.min_scalar_type(len(passed))).astype(np.intp)

    def learn(self, rows: Array, options: Array, payoffs: Array) -> None:
        """One episode's step, after which it cools."""
        values, tried = self.values.reshape(-1), rows * self.values.shape[2] + options
        held = values.take(tried)
        values[tried] = held + self.rate * (payoffs - held)
        self.temperature = max(self.temperature * math.exp(-self.decay), COLDEST)

    @cached_property
    def _summing(self) -> Array:
        """A product with this gives running sums, several times faster than `cumsum`."""
        return np.tri(self.values.shape[2], dtype=self.values.dtype)


def opening_values(
    shape: tuple[int, ...], blind: float, best: float, rng: np.random.Generator
) -> Array:
    """Hopeful ones, so that every option gets tried: from the payoff of babbling to the best."""
    return (blind + (best - blind) * rng.random(shape)).astype(np.float32)


def learner_utilities(game: GameTables, users: Array, learners: Array) -> Array:
    """What each pair's learner can expect, given both sides' chances."""
    answers = game.channel @ learners if game.noise else learners
    return (users * against(game.learner_table, answers)).sum(axis=2) @ game.probs


def practise(
    game: GameTables,
    users: SoftmaxTables,
    learners: SoftmaxTables,
    episodes: int,
    rng: np.random.Generator,
) -> None:
    """Let each user play so many episodes with the learner of the same number."""
    pairs, (types, messages), actions = len(users.values), game.costs.shape, len(game.actions)
    user_rows, learner_rows = np.arange(pairs) * types, np.arange(pairs) * len(game.heard)
    user, learner, costs = (
        table.astype(np.float32).ravel()
        for table in (game.user_table, game.learner_table, game.costs)
    )
    is_costly, batch = costs.any(), max(1, DRAWN_AHEAD // pairs)
    for played in range(0, episodes, batch):
        shape = min(batch, episodes - played), pairs
        drawn = zip(_types(game, shape, rng), *rng.random((2, *shape), np.float32), strict=True)
        for truth, users_coins, learners_coins in drawn:
            sent = users.choose(seen := user_rows + truth, users_coins)
            got = drawn_from(game.channel[sent], rng.random(pairs)) if game.noise else sent
            taken = learners.choose(heard := learner_rows + got, learners_coins)
            row = truth * messages + sent if game.by_message else truth
            utilities = user.take(met := row * actions + taken)
            if is_costly:
                utilities -= costs.take(truth * messages + sent)
            users.learn(seen, sent, utilities)
            learners.learn(heard, taken, learner.take(met))


def _types(game: GameTables, shape: tuple[int, int], rng: np.random.Generator) -> Array:
    count = len(game.probs)
    return rng.choice(count, shape, p=game.probs / game.probs.sum() if np.ptp(game.probs) else None)
