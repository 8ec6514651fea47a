"""A vote or a labeling for reinforcement learning."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import MultiBinary

from misreport.base.arrays import Array
from misreport.games.committee.model import CommitteeModel
from misreport.games.committee.policies.base import LabelerView
from misreport.sim.environments.spaces import ReporterSpaces, box, checked_size


class LabelerSpaces(ReporterSpaces):
    """A labeler sees its honest labels, from −1 for no to 1 for yes, with 0 where it has none.

    It reports 0 or 1 for each item. Where labels are shares, as in a vote, it reports each on the
    same scale as it sees them. Where a report must be a concept, the nearest one is taken.
    """

    def __init__(self, model: CommitteeModel) -> None:
        labels = model.truth.reports
        self._items = labels.shape[1]
        self._are_shares = model.setting.game == "vote" or bool((np.nan_to_num(labels) % 1).any())

    def observation_space(self, agent: int) -> Any:
        return box(-1, 1, self._items)

    def action_space(self, agent: int) -> Any:
        items = checked_size(self._items)
        return box(-1, 1, items) if self._are_shares else MultiBinary(items)

    def observe(self, view: LabelerView) -> Sequence[Any]:
        return list(np.nan_to_num(2 * view.honest - 1).astype(np.float32))

    def reports(self, view: LabelerView, actions: Sequence[Any]) -> Array:
        reports = np.array(actions, dtype=float)
        if self._are_shares:
            # Single precision cannot hold 2/3, and to repeat what one saw must not count as a lie.
            is_honest = reports == np.array(self.observe(view))
            reports = np.where(is_honest, view.honest, (reports + 1) / 2)
        is_concept = view.concepts.reports_are_concepts
        return view.concepts.minimise(1 - 2 * reports) if is_concept else reports


SPACES = (LabelerSpaces,)
