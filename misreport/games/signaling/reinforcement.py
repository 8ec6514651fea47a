"""Users and learners who repeat what has paid: Roth and Erev's rule, and the replicator dynamic."""

import numpy as np

from misreport.agents.policies.choice import table_of
from misreport.base.arrays import Array, drawn_from
from misreport.base.ranges import Positive, Share
from misreport.games.signaling.policies import (
    SignalingLearnerPolicy,
    SignalingUserPolicy,
    SignalingView,
    summed,
)
from misreport.mechanisms.signaling.game import SignalingGame
from misreport.mechanisms.signaling.opponents import largest_stake
from misreport.mechanisms.signaling.rules import SignalingRule

FAINTEST = 1e-100  # a weight never fades to 0, so that chances can always be made of the weights


class _RothErev:
    def __init__(self, initial: Positive = 1.0, forgetting: Share = 0.05) -> None:
        self.initial, self.forgetting = initial, forgetting

    def _faded(self, weights: Array) -> Array:
        return np.maximum((1 - self.forgetting) * weights, FAINTEST)


class UsersRothErev(_RothErev, SignalingUserPolicy, built_in=True):
    """Sends each message in proportion to what it has earned so far by it, for its present type.

    Each starts at `initial`. Earnings run from 0 for the type's least payoff to at most 1, and
    older ones fade by `forgetting` whenever the user is of that type.
    """

    name = "roth-erev"

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.weights = np.zeros((count, 0, 0))

    def resize(self, kept: Array, added: int, rng: np.random.Generator) -> None:
        fresh = table_of(added, *self.weights.shape[1:]) + self.initial
        self.weights = np.concatenate([self.weights[kept], fresh])

    def report(self, view: SignalingView) -> Array:
        if self.weights.shape[1:] != view.rule.costs.shape:
            self.weights = table_of(len(self.weights), *view.rule.costs.shape) + self.initial
        return drawn_from(self.weights[view.agents, view.truth], view.rng.random(len(view.truth)))

    def learn(self, view: SignalingView, reports: Array, utilities: Array) -> None:
        if self.weights.shape[1:] != view.rule.costs.shape:
            return
        least, span = view.game.users_range
        earned = ((utilities - least[view.truth]) / span).clip(min=0)
        self.weights[view.agents, view.truth] = self._faded(self.weights[view.agents, view.truth])
        self.weights[view.agents, view.truth, reports] += earned


class LearnersRothErev(_RothErev, SignalingLearnerPolicy, built_in=True):
    """Takes each action in proportion to what it has earned so far by it, after that message.

    A round counts as one play, however many users it has.
    """

    name, learns_sent = "roth-erev", True

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.weights: Array | None = None

    def rule(self, game: SignalingGame) -> SignalingRule:
        weights = self._weights(game)
        return SignalingRule(game, weights / weights.sum(axis=1, keepdims=True))

    def learn(
        self, game: SignalingGame, heard: Array, actions: Array, truth: Array, sent: Array
    ) -> None:
        weights, table, counts = self._weights(game), game.learner_table, np.bincount(heard)
        earned = (game.learner_cells[truth, sent, actions] - table.min()) / (np.ptp(table) or 1.0)
        weights[counts.nonzero()] = self._faded(weights[counts.nonzero()])
        np.add.at(weights, (heard, actions), earned / counts[heard])

    def _weights(self, game: SignalingGame) -> Array:
        if self.weights is None:
            self.weights = np.full((len(game.heard), len(game.actions)), float(self.initial))
        return self.weights


class _Replicator:
    """The logarithm of each share moves by `rate` times its payoff, over the largest stake."""

    def __init__(self, rate: Positive = 1.0) -> None:
        self.rate = rate

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.scores: Array = np.zeros((0, 0))

    def resize(self, kept: Array, added: int, rng: np.random.Generator) -> None:
        """Nothing is kept by user."""


def _shares(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


class UsersReplicator(_Replicator, SignalingUserPolicy, built_in=True):
    """Within each type, a message's share grows as fast as it pays more than the others.

    The shares start out equal, and `rate` sets the speed.
    """

    name = "replicator"

    def report(self, view: SignalingView) -> Array:
        # Moving after the learner, and not with it, keeps a cycle from spiralling outwards.
        shares = _shares(self._moved(view)[view.places])
        return drawn_from(shares, view.rng.random(len(shares)))

    def learn(self, view: SignalingView, reports: Array, utilities: Array) -> None:
        self.scores = self._moved(view)

    def _moved(self, view: SignalingView) -> Array:
        step = -self.rate * view.rule.regrets / largest_stake(view.game.user_table)
        return self.scores + step if self.scores.shape == step.shape else step


class LearnersReplicator(_Replicator, SignalingLearnerPolicy, built_in=True):
    """After each message, an action's chance grows as fast as it would have paid more than the
    others. A message that is seldom heard teaches little."""

    name, learns_sent = "replicator", True

    def rule(self, game: SignalingGame) -> SignalingRule:
        return SignalingRule(game, _shares(self._scores(game)))

    def learn(
        self, game: SignalingGame, heard: Array, actions: Array, truth: Array, sent: Array
    ) -> None:
        payoffs = summed(game, game.learner_cells, heard, truth, sent) / len(heard)
        self.scores = self._scores(game) + self.rate * payoffs / largest_stake(game.learner_table)

    def _scores(self, game: SignalingGame) -> Array:
        return self.scores if self.scores.size else np.zeros((len(game.heard), len(game.actions)))
