"""A leaderboard for reinforcement learning."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import MultiDiscrete

from misreport.base.arrays import Array
from misreport.games.leaderboard.model import LeaderboardModel
from misreport.games.leaderboard.policies import VoterView
from misreport.sim.environments.spaces import EntrySpaces, checked_size


class VoterSpaces(EntrySpaces):
    """For each of its votes, a voter sees the two contestants and its real answer, and answers.

    Contestants count from 1, with 0 for one who is not recognised. Answers are in half wins.
    """

    def __init__(self, model: LeaderboardModel) -> None:
        self._votes, self._sides = model.columns["votes"], len(model.real.names) + 1

    def observation_space(self, agent: int) -> Any:
        return MultiDiscrete([self._sides, self._sides, 3] * self._votes[agent])

    def action_space(self, agent: int) -> Any:
        return MultiDiscrete([3] * checked_size(self._votes[agent]))

    def observe(self, view: VoterView) -> Sequence[Any]:
        seen = np.column_stack([view.left + 1, view.right + 1, 2 * view.answers])
        return [own.ravel() for own in self.by_owner(view, seen)]

    def reports(self, view: VoterView, actions: Sequence[Any]) -> Array:
        return super().reports(view, actions) / 2


SPACES = (VoterSpaces,)
