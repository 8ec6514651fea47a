"""Cheap talk for reinforcement learning. Positions on the conflict axis run from −1 to 1."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from misreport.base.arrays import Array, cell_index
from misreport.games.cheap_talk.model import TalkModel
from misreport.games.cheap_talk.policies.base import UserView
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.rules import Steps, on_axis
from misreport.sim.environments.spaces import LearnerSpaces, ReporterSpaces, box

BINS = 8  # of reports, as the built-in learning policies have by default


class _Scale:
    """It reaches past either end of the prior by half its range, and twice the largest bias."""

    def __init__(self, model: TalkModel) -> None:
        channel, biases = model.game.wire, model.columns["bias"][:, 0]
        self.centre = (channel.low + channel.high) / 2
        self.reach = channel.high - channel.low + 2 * float(np.abs(biases).max()) or 1.0

    def scaled(self, lengths: Array) -> Array:
        return (lengths / self.reach).clip(-1, 1).astype(np.float32)

    def positions(self, actions: Any) -> Array:
        return self.centre + self.reach * np.ravel(actions).astype(float)


class UserSpaces(_Scale, ReporterSpaces):
    """A user sees its type and its bias, and reports a position. It reports z as it wants it."""

    def observation_space(self, agent: int) -> Any:
        return box(-1, 1, 2)

    def action_space(self, agent: int) -> Any:
        return box(-1, 1, 1)

    def observe(self, view: UserView) -> Sequence[Any]:
        return list(self.scaled(np.column_stack([view.truth[:, 0] - self.centre, view.bias[:, 0]])))

    def reports(self, view: UserView, actions: Sequence[Any]) -> Array:
        return on_axis(view.wanted, self.positions(actions))


class TalkLearnerSpaces(_Scale, LearnerSpaces):
    """A learner gives a position for each bin of reports. It sees each bin's share of the last
    round's reports, and then the mean truth behind each."""

    def observation_space(self) -> Any:
        return box(-1, 1, 2 * BINS)

    def action_space(self) -> Any:
        return box(-1, 1, BINS)

    def observe(self, lesson: tuple[Any, ...] | None) -> Any:
        if lesson is None:
            return np.zeros(2 * BINS, np.float32)
        game, heard, truth = lesson
        bins = cell_index(game.wire.bins(BINS)[0], heard[:, 0])
        counts, sums = (np.bincount(bins, each, BINS) for each in (None, truth[:, 0] - self.centre))
        shares, means = counts / len(bins), self.scaled(sums / counts.clip(min=1))
        return np.append(shares, means).astype(np.float32)

    def rule(self, game: Game, action: Any) -> Steps:
        return Steps(game.wire, *game.wire.bins(BINS), self.positions(action))

    def learners(self, model: TalkModel) -> list[Any]:
        return model.learners

    def regret(self, model: TalkModel) -> float | None:
        return model.metrics.get("learner_regret")


SPACES = UserSpaces, TalkLearnerSpaces
