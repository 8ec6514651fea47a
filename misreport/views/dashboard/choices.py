"""What one visitor has chosen. It outlives the models, so the controls hold over a reset."""

from collections.abc import Mapping
from typing import Any

from misreport.scenarios.schema import Scenario
from misreport.views.dashboard.controls import Board, Control, board_of


class Choices:
    def __init__(self, menu: Mapping[str, Scenario]) -> None:
        self.menu = menu
        self.pick(next(iter(menu)))

    def pick(self, title: str) -> None:
        """Another scenario, with its controls at its own values."""
        self.title = title
        self.values: dict[str, Any] = {}
        self._board: Board | None = None

    @property
    def controls(self) -> Mapping[str, Control]:
        """There are none until the scenario has been built."""
        return {} if self._board is None else self._board.controls

    def scenario(self) -> Scenario:
        """The strategic scenario under the present choices."""
        if self._board is None:
            self._board = board_of(self.menu[self.title])
        return self._board.scenario_at(self.values)
