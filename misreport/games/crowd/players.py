"""The Mesa agents of a crowd."""

from typing import Any

from misreport.agents.players import ColumnValue, Player, Reporter
from misreport.base.errors import InputError
from misreport.games.crowd.policies import CrowdPolicy
from misreport.mechanisms.crowds.aggregator import Aggregator


class CrowdLabeler(Reporter):
    """Its `truth` and `report` are the shares of its real and its reported labels that are right.

    A step of its own sets `report` to a class's place for each entry of `view.labels`.

    Example:
        >>> model = misreport.build_model("pet-photos", labelers=[{"policy": "flip"}])
        >>> model.step()
        >>> model.labelers[0].changed
        1.0
    """

    family = CrowdPolicy
    spots_known = False  # as for a policy
    name, labels, changed, effort, pay = (ColumnValue() for _ in range(5))


class Buyer(Player):
    """Runs the mechanism on the reports. `mechanism` may be set to a name or an object."""

    group = "buyer"

    def __init__(self, model: Any, mechanism: Aggregator) -> None:
        super().__init__(model)
        self.mechanism = mechanism

    def remove(self) -> None:
        raise InputError("the game needs its buyer. Change its mechanism instead.")

    @property
    def mechanism(self) -> Any:
        return self._mechanism

    @mechanism.setter
    def mechanism(self, given: Any) -> None:
        if not isinstance(given, Aggregator):
            name = given if isinstance(given, str) else Aggregator.wrapping(given)
            given = self.model.setting.create_mechanism(name)
        self._mechanism = given
