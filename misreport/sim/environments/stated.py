"""The spaces of a game that states `report_space`. An agent observes the numbers in its view."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete

from misreport.base.arrays import Array
from misreport.mechanisms.incentives.spaces import Between, OneOf
from misreport.sim.environments.spaces import ReporterSpaces, box, checked_size
from misreport.sim.referee import space_of

LARGEST = 1e30  # Gymnasium's checks frown on a box without ends


class StatedSpaces(ReporterSpaces):
    """An action is a position from −1 to 1 for each number, or the place of each choice."""

    def __init__(self, model: Any) -> None:
        self._space, self._like = space_of(model), model.columns["truth"][:1]
        self._observed = len(self.observe(model.observations[0].view)[0])

    def observation_space(self, agent: int) -> Any:
        return box(-LARGEST, LARGEST, self._observed)

    def action_space(self, agent: int) -> Any:
        if not isinstance(self._space, OneOf):
            return box(-1, 1, checked_size(self._like.size))
        choices, values = len(self._space.places(self._like)), len(self._space.values)
        return MultiDiscrete([values] * checked_size(choices)) if choices > 1 else Discrete(values)

    def observe(self, view: Any) -> Sequence[Any]:
        """Its row of each array of numbers, and each single number, in the order of the fields."""
        count = len(view.agents)
        parts = [np.empty((count, 0))]
        for name, value in vars(view).items():
            if isinstance(value, Real):
                parts.append(np.full((count, 1), value))
            elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and name != "agents":
                parts.append(value.reshape(count, -1))
        return list(np.nan_to_num(np.hstack(parts)).clip(-LARGEST, LARGEST).astype(np.float32))

    def reports(self, view: Any, actions: Sequence[Any]) -> Array:
        like = self._like.repeat(len(actions), axis=0)
        if isinstance(self._space, OneOf):
            return self._space.at(np.ravel(actions), like)
        assert isinstance(self._space, Between)
        positions = np.array(actions, dtype=float).reshape(like.shape)
        return self._space.low + (positions + 1) / 2 * self._space.span


SPACES = (StatedSpaces,)
