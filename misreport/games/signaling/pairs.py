"""Pairs of a user and a learner of its own, who both learn by softmax Q-learning."""

from typing import Annotated

import numpy as np
from pydantic import Field

from misreport.agents.policies.base import View
from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.ranges import Share
from misreport.games.signaling.policies import (
    SignalingLearnerPolicy,
    SignalingUserPolicy,
    SignalingView,
)
from misreport.mechanisms.signaling.game import SignalingGame
from misreport.mechanisms.signaling.rules import PairedRule
from misreport.mechanisms.signaling.softmax import SoftmaxTables, opening_values

Temperature = Annotated[float, Field(strict=True, ge=1e-12, le=1e12)]
Episodes = Annotated[int, Field(strict=True, ge=0, le=100_000)]
LARGEST_PAYOFF = 1e15  # that single precision can divide by the lowest temperature


class _Softmax:
    """Keeps a table for each user. The tables are made in play, when their shape is known."""

    def __init__(
        self, rate: Share = 0.1, temperature: Temperature = 0.1, decay: Share = 0.005
    ) -> None:
        self.rate, self.temperature, self.decay = rate, temperature, decay

    def reset(self, count: int, rng: np.random.Generator) -> None:
        unmade = np.zeros((count, 0, 0), np.float32)
        self.tables, self._rng = SoftmaxTables(unmade, self.rate, self.temperature, self.decay), rng
        self._opening = 0.0, 0.0

    def resize(self, kept: Array, added: int, rng: np.random.Generator) -> None:
        """Newcomers know nothing, but they join at the present temperature."""
        fresh = opening_values((added, *self.tables.values.shape[1:]), *self._opening, rng)
        self.tables.values = np.concatenate([self.tables.values[kept], fresh])

    def _fitted(self, shape: tuple[int, ...], blind: float, payoffs: Array) -> SoftmaxTables:
        if (held := self.tables.values.shape)[1:] != shape:
            limits.STATE.check(held[0] * np.prod(shape), "Use fewer users, or a smaller game.")
            if np.abs(payoffs).max() > LARGEST_PAYOFF:
                raise InputError("softmax takes payoffs up to 1e15 in size. Use larger units.")
            self._opening = blind, float(payoffs.max())
            values = opening_values((held[0], *shape), *self._opening, self._rng)
            self.tables = SoftmaxTables(values, self.rate, self.tables.temperature, self.decay)
        return self.tables


class UsersSoftmax(_Softmax, SignalingUserPolicy, built_in=True):
    """Learns the value of each message for each type, and sends the better ones more often.

    The temperature is in units of payoff, and its logarithm falls by `decay` in each episode.
    """

    name = "softmax"

    def tables_for(self, game: SignalingGame, messages: int) -> SoftmaxTables:
        blind = game.utilities(game.blind_action)[1]
        return self._fitted((len(game.types), messages), blind, game.user_table)

    def report(self, view: SignalingView) -> Array:
        tables = self.tables_for(view.game, view.rule.costs.shape[1])
        return tables.choose(self._rows(view), view.rng.random(len(view.agents)))

    def learn(self, view: SignalingView, reports: Array, utilities: Array) -> None:
        if self.tables.values.shape[1:] == view.rule.costs.shape:
            self.tables.learn(self._rows(view), reports, utilities)

    def _rows(self, view: SignalingView) -> Array:
        return view.agents * len(view.game.types) + view.truth


class LearnersSoftmax(_Softmax, SignalingLearnerPolicy, built_in=True):
    """Learns in the same way which action to take, apart for each user, so that pairs form.

    Before each round it plays `practice` unrecorded episodes with each of its users.
    """

    name = "softmax"

    def __init__(
        self,
        rate: Share = 0.1,
        temperature: Temperature = 0.1,
        decay: Share = 0.005,
        practice: Episodes = 0,
    ) -> None:
        super().__init__(rate, temperature, decay)
        self.practice = practice

    def tables_for(self, game: SignalingGame) -> SoftmaxTables:
        shape = len(game.heard), len(game.actions)
        return self._fitted(shape, game.utilities(game.blind_action)[0], game.learner_table)

    def rule(self, game: SignalingGame) -> PairedRule:
        chances = self.tables_for(game).chances()
        return PairedRule(game, chances.mean(axis=0), by_user=chances)

    def learn_by_user(self, users: View, heard: Array, actions: Array, payoffs: Array) -> None:
        self.tables.learn(users.agents * self.tables.values.shape[1] + heard, actions, payoffs)

    @property
    def learns(self) -> bool:
        return True
