"""Users and learners who repeat what has paid: Roth and Erev's rule, and the replicator dynamic."""

import numpy as np

from misreport.base.arrays import Array, drawn_from
from misreport.base.ranges import Positive, Share
from misreport.games.signaling.policies import (
    Hedge,
    LearnerTable,
    SignalingView,
    UserTables,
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


class UsersRothErev(_RothErev, UserTables, built_in=True):
    """Sends each message in proportion to what it has earned so far by it, for its present type.

    Each starts at `initial`. Earnings run from 0 for the type's least payoff to at most 1, and
    older ones fade by `forgetting` whenever the user is of that type.
    """

    name = "roth-erev"

    def report(self, view: SignalingView) -> Array:
        return drawn_from(self.rows(view), view.rng.random(len(view.truth)))

    def update(self, view: SignalingView, tried: tuple[Array, ...], utilities: Array) -> None:
        least, span = view.game.users_range
        self.tables[view.agents, view.truth] = self._faded(self.rows(view))
        self.tables[tried] += ((utilities - least[view.truth]) / span).clip(min=0)


class LearnersRothErev(_RothErev, LearnerTable, built_in=True):
    """Takes each action in proportion to what it has earned so far by it, after that message.

    A round counts as one play, however many users it has.
    """

    name = "roth-erev"

    def rule(self, game: SignalingGame) -> SignalingRule:
        weights = self.table(game)
        return SignalingRule(game, weights / weights.sum(axis=1, keepdims=True))

    def learn(
        self, game: SignalingGame, heard: Array, actions: Array, truth: Array, sent: Array
    ) -> None:
        weights, table, counts = self.table(game), game.learner_table, np.bincount(heard)
        earned = (game.learner_cells[truth, sent, actions] - table.min()) / (np.ptp(table) or 1.0)
        weights[counts.nonzero()] = self._faded(weights[counts.nonzero()])
        np.add.at(weights, (heard, actions), earned / counts[heard])


def _shares(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


class UsersReplicator(Hedge, built_in=True):
    """Within each type, a message's share grows as fast as it pays more than the others.

    The shares start out equal, and `rate` sets the speed.
    """

    name = "replicator"

    def __init__(self, rate: Positive = 1.0) -> None:
        super().__init__(discount=1.0, eagerness=rate)

    def choose(self, view: SignalingView) -> Array:
        # Moving after the learner, and not with it, keeps a cycle from spiralling outwards.
        shares = _shares(-self.eagerness * self.losses_after(view)[view.places])
        return drawn_from(shares, view.rng.random(len(shares)))


class LearnersReplicator(LearnerTable, built_in=True):
    """After each message, an action's chance grows as fast as it would have paid more than the
    others. A message that is seldom heard teaches little."""

    name, initial = "replicator", 0.0

    def __init__(self, rate: Positive = 1.0) -> None:
        self.rate = rate

    def rule(self, game: SignalingGame) -> SignalingRule:
        return SignalingRule(game, _shares(self.table(game)))

    def learn(
        self, game: SignalingGame, heard: Array, actions: Array, truth: Array, sent: Array
    ) -> None:
        payoffs = summed(game, game.learner_cells, heard, truth, sent) / len(heard)
        self.table(game)[:] += self.rate * payoffs / largest_stake(game.learner_table)
