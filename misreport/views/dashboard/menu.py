"""The scenarios on offer."""

from pathlib import Path

from misreport.scenarios.bundled import bundled
from misreport.scenarios.loading import load
from misreport.scenarios.schema import Scenario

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
