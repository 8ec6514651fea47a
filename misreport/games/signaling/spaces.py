"""A signaling game for reinforcement learning. Types, messages and actions go by their places."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete

from misreport.base.arrays import Array
from misreport.games.signaling.model import SignalingModel
from misreport.games.signaling.policies import SignalingView, summed
from misreport.mechanisms.signaling.game import SignalingGame
from misreport.mechanisms.signaling.rules import SignalingRule
from misreport.sim.environments.spaces import LearnerSpaces, ReporterSpaces, box, checked_size


class UserSpaces(ReporterSpaces):
    """A user sees its type, and sends a message."""

    def __init__(self, model: SignalingModel) -> None:
        self._types, self._messages = model.rule.costs.shape

    def observation_space(self, agent: int) -> Any:
        return Discrete(self._types)

    def action_space(self, agent: int) -> Any:
        return Discrete(self._messages)

    def observe(self, view: SignalingView) -> Sequence[Any]:
        return list(view.truth.astype(np.int64))

    def reports(self, view: SignalingView, actions: Sequence[Any]) -> Array:
        return np.array(actions)


class SignalingLearnerSpaces(LearnerSpaces):
    """The learner gives an action for each message. It sees the last round's share of each pair
    of a message and a type."""

    def __init__(self, model: SignalingModel) -> None:
        self._types, self._messages = len(model.game.types), len(model.game.heard)
        self._actions = len(model.game.actions)

    def observation_space(self) -> Any:
        return box(0, 1, self._messages * self._types)

    def action_space(self) -> Any:
        checked_size(
            self._messages * self._actions, "Use fewer messages or actions, or write a policy."
        )
        return MultiDiscrete([self._actions] * self._messages)

    def observe(self, lesson: tuple[Any, ...] | None) -> Any:
        shares = np.zeros((self._messages, self._types))
        if lesson is not None:
            heard, truth = lesson[1], lesson[3]
            np.add.at(shares, (heard, truth), 1 / len(heard))
        return shares.ravel().clip(max=1).astype(np.float32)

    def rule(self, game: SignalingGame, action: Any) -> SignalingRule:
        return SignalingRule.certain(game, action)

    def learners(self, model: SignalingModel) -> list[Any]:
        return [model.learner]

    def regret(self, model: SignalingModel) -> float:
        """Against the best rule for the types and messages of that round."""
        game, truth = model.game, model.columns["truth"]
        sums = summed(game, game.learner_cells, model.heard, truth, model.sent)
        regrets = sums.max(axis=1) - (sums * model.rule.chances).sum(axis=1)
        return float(regrets.sum() / len(model.columns["truth"]))


SPACES = UserSpaces, SignalingLearnerSpaces
