"""The scenarios on offer, and what one visitor has chosen, which holds over a reset."""

import copy
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from misreport.scenarios.bundled import bundled
from misreport.scenarios.loading import load
from misreport.scenarios.memory import fingerprint
from misreport.scenarios.schema import Scenario
from misreport.views.dashboard.controls import Board, Control, board_of

OPENING = "crawford-sobel"  # quick to build, and the plainest to read


def menu_of(given: Scenario | None) -> dict[str, Scenario]:
    """By title, with the given one first. It stands in for a bundled one that it was made from."""
    names = sorted(bundled(), key=lambda name: name != OPENING)
    others = (load(name) for name in names if given is None or name != given.origin)
    menu = {} if given is None else {given.title or Path(given.origin).stem or given.game: given}
    for scenario in others:
        if not scenario.sweep.vary:
            taken = scenario.title in menu
            menu[f"{scenario.title} (bundled)" if taken else scenario.title] = scenario
    return menu


class Choices:
    """`reread` gives the first scenario of the menu as its files now stand."""

    def __init__(
        self, menu: Mapping[str, Scenario], reread: Callable[[], Scenario] | None = None
    ) -> None:
        self.menu, self._reread = menu, reread
        self.pick(next(iter(menu)))

    def pick(self, title: str) -> None:
        """Another scenario, with its controls at its own values."""
        self.title = title
        self.values: dict[str, Any] = {}
        self.version = ""  # of the scenario that the controls were made for
        self._board: Board | None = None

    def copy(self) -> "Choices":
        twin = copy.copy(self)
        twin.values = dict(self.values)
        return twin

    @property
    def controls(self) -> Mapping[str, Control]:
        """There are none until the scenario has been built."""
        return {} if self._board is None else self._board.controls

    def scenario(self) -> Scenario:
        """The strategic scenario under the present choices. An edit of its files clears them."""
        given = self._reread is not None and self.title == next(iter(self.menu))
        written = self._reread() if self._reread and given else self.menu[self.title]
        if (version := fingerprint(written)) != self.version or self._board is None:
            self.values = {} if self.version else self.values
            self._board, self.version = board_of(written), version
        return self._board.scenario_at(self.values)
