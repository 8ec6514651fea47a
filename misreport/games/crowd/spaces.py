"""A crowd for reinforcement learning."""

from collections.abc import Callable, Sequence
from typing import Any

from gymnasium.spaces import MultiDiscrete

from misreport.games.crowd.model import CrowdModel
from misreport.games.crowd.policies import CrowdView
from misreport.mechanisms.crowds.lies import best_lie
from misreport.sim.environments.spaces import EntrySpaces, checked_size


class LabelerSpaces(EntrySpaces):
    """A labeler sees its real labels, and reports a class for each. So each has its own spaces."""

    def __init__(self, model: CrowdModel) -> None:
        self._workloads, self._classes = model.real.workloads, model.real.shape[2]

    def observation_space(self, agent: int) -> Any:
        return MultiDiscrete([self._classes] * self._workloads[agent])

    def action_space(self, agent: int) -> Any:
        return MultiDiscrete([self._classes] * checked_size(self._workloads[agent]))

    def observe(self, view: CrowdView) -> Sequence[Any]:
        return self.by_owner(view, view.labels)

    def regret(self, model: CrowdModel, agent: int) -> Callable[[], float] | None:
        """What the audit's search would gain. It knows nothing of payments."""
        if model.setting.payment or not model.setting.record.regret:
            return None
        played = model.reported, model.real.labels, agent, model.buyer.mechanism, model.outcome
        return lambda: best_lie(*played).gain


SPACES = (LabelerSpaces,)
