"""The scenarios on offer, and what one visitor has chosen, which holds over a reset."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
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


@dataclass(frozen=True, eq=False)
class Choices:
    """They never change in place, so a page cannot show one scenario's controls on another's play.

    `reread` gives the first scenario of the menu as its files now stand.
    """

    menu: Mapping[str, Scenario]
    title: str
    reread: Callable[[], Scenario] | None = None
    values: Mapping[str, Any] = field(default_factory=dict)  # of the controls that were moved
    board: Board | None = None
    version: str = ""  # of the scenario that the board was made for
    dropped: tuple[str, ...] = ()  # the labels of moved controls that an edit has ruled out

    def picking(self, title: str) -> "Choices":
        """Another scenario, with its controls at its own values."""
        return Choices(self.menu, title, self.reread)

    def moving(self, name: str, value: Any) -> "Choices":
        return replace(self, values={**self.values, name: value}, dropped=())

    @property
    def controls(self) -> Mapping[str, Control]:
        """There are none until the scenario has been built."""
        return {} if self.board is None else self.board.controls

    def refreshed(self) -> "Choices":
        """With a board for the scenario as it now stands, and the values that still apply."""
        is_given = self.title == next(iter(self.menu))
        written = self.reread() if self.reread and is_given else self.menu[self.title]
        if (version := fingerprint(written)) == self.version:
            return self
        board = board_of(written)
        kept = {
            name: value
            for name, value in self.values.items()
            if (control := board.controls.get(name)) and (control.slides or value in control.stops)
        }
        dropped = tuple(c.label for n, c in self.controls.items() if n in self.values.keys() - kept)
        return replace(self, values=kept, board=board, version=version, dropped=dropped)
