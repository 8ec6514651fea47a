"""The Mesa agents of a vote or a labeling."""

from typing import Any

import numpy as np

from misreport.agents.players import ColumnValue, Player, Reporter
from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.games.committee.policies.base import LabelerPolicy
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Lottery


class Labeler(Reporter):
    """Holds labels or a head count, and wants the concept that fits them best.

    Example:
        >>> model = misreport.build_model("ta-strike")
        >>> model.step()
        >>> model.labelers[0].name, model.labelers[0].report
        ('History', 1.0)
    """

    family = LabelerPolicy
    name, weight, lied, pivotal = ColumnValue(), ColumnValue(), ColumnValue(), ColumnValue()


class Committee(Player):
    """Runs the mechanism on the reports. `mechanism` may be set to a name or an instance."""

    group = "committee"

    def __init__(self, model: Any, mechanism: Mechanism) -> None:
        super().__init__(model)
        self.mechanism = mechanism
        self.lottery: Lottery | None = None
        self.concept: Array | None = None
        self.dictator: int | None = None

    def remove(self) -> None:
        raise InputError("the game needs its committee. Change its mechanism instead.")

    @property
    def mechanism(self) -> Any:
        return self._mechanism

    @mechanism.setter
    def mechanism(self, mechanism: str | Mechanism) -> None:
        setting = self.model.setting
        made = setting.create_mechanism(mechanism) if isinstance(mechanism, str) else mechanism
        if setting.game not in getattr(made, "games", ()):
            raise InputError(
                f"'{made}' is no mechanism for the {setting.game} game. Choose another."
            )
        self._mechanism = made

    def draw(self, lottery: Lottery, rng: np.random.Generator) -> Array:
        """Settle on one concept of the mechanism's lottery."""
        row = lottery.draw(rng.random())
        self.lottery, self.concept = lottery, lottery.concepts[row]
        self.dictator = row if lottery.dictated else None
        return lottery.concepts[row]
