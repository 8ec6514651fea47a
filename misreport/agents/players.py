"""The Mesa agents. A reporter's attributes are stored in the model's arrays."""

from typing import Any, ClassVar

import mesa
import numpy as np

from misreport.agents.own_step import register_as_policy
from misreport.agents.policies.base import Policy, View
from misreport.base.errors import InputError


class ColumnValue:
    """An attribute that is the agent's row of one of the model's columns; None until it plays."""

    def __init__(self, settable: bool = False) -> None:
        self._settable = settable

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, agent: Any, owner: type) -> Any:
        if agent is None:
            return self
        return None if agent.index is None else agent.model.read(self._name, agent.index)

    def __set__(self, agent: Any, value: Any) -> None:
        if not self._settable:
            raise AttributeError(f"{self._name} is a result of play, so it cannot be set")
        agent.model.write(self._name, agent.playing_index(), value)


class Player(mesa.Agent):
    """Every agent has these three, so that one DataCollector serves them all."""

    group: Any = None
    utility: Any = None
    regret: Any = None


class Reporter(Player):
    """One who supplies data. `policy` may be set at any time, to a name or an instance.

    A subclass with a `step` of its own needs no policy: each round, its step sets `self.report`.
    If it also sets `policy_name`, a scenario can name it as a group's policy.

    Args:
        model: The model that it joins, from the next round on.
        group: The name of its group. By default, the first.

    Example:
        >>> model = misreport.build_model("crawford-sobel")
        >>> model.users[0].policy = "truthful"
        >>> model.step()
        >>> model.users[0].report == model.users[0].truth
        True
    """

    family: ClassVar[Any] = None  # the policies among which `policy_name` is found
    truth, utility, regret = ColumnValue(), ColumnValue(), ColumnValue()
    _index: int | None = None
    _turn: tuple[View, int] | None = None
    _proposal: Any = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "policy_name" in vars(cls):
            register_as_policy(cls)

    def __init__(self, model: Any, group: str | None = None) -> None:
        """It joins this group, by default the first, from the next round on."""
        if not model.reporters.unmade:
            model.check_joining(type(self), 1)
        super().__init__(model)
        self._index = model.reporters.admit(self, group)

    def remove(self) -> None:
        """Leave the game. In mid-round it still counts in that round."""
        self.model.reporters.dismiss(self)
        super().remove()

    @property
    def index(self) -> int | None:
        """Its row in the model's columns and in its policy's state; None if it is not playing."""
        if self._index is None:
            self.model.settle()
        return self._index

    @index.setter
    def index(self, index: int | None) -> None:
        self._index = index

    def playing_index(self) -> int:
        if self.index is None:
            raise InputError("this agent has left, or joins only when the round ends.")
        return self.index

    @property
    def group(self) -> str | None:
        index, groups = self.index, self.model.groups
        return None if index is None else groups.names[groups.of[index]]

    @property
    def policy(self) -> Policy | None:
        index, roster = self.index, self.model.roster
        return None if index is None else roster.policies[roster.places[index]]

    @policy.setter
    def policy(self, policy: str | Policy) -> None:
        self.model.reporters.switch(np.array([self.playing_index()]), policy)

    @property
    def report(self) -> Any:
        """Its last report. Its own `step` sets the next one."""
        if self._proposal is not None or self.index is None:
            return self._proposal
        return self.model.read("report", self.index)

    @report.setter
    def report(self, report: Any) -> None:
        if self._turn is None and report is not None:
            raise AttributeError("report is a result of play, which only model.step() brings about")
        self._proposal = report

    @property
    def view(self) -> Any:
        """During its own step, what a policy would be shown, with this agent's row alone."""
        return self._turn and self._turn[0].part(slice(self._turn[1], self._turn[1] + 1))

    def take_turn(self, view: View, row: int) -> Any:
        """Run its own step, and give the report that this set; None if it set none."""
        self._turn = view, row
        try:
            self.step()
            return self._proposal
        finally:
            self._turn = self._proposal = None
