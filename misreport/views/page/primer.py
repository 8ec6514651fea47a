"""What the words of a report mean, for a reader who knows neither paper."""

import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from misreport.sim.results import Result
from misreport.views.display import display_of

ARM = "One way of playing the scenario. All arms face the same private data."


def terms(result: Result) -> dict[str, str]:
    """The game's words, and then the policies and other classes that took part in this result."""
    game, summary = result.definition, result.summary
    display = display_of(game)
    meanings = dict(display.terms or {m.label.lower(): m.meaning for m in game.metrics.values()})
    meanings |= {"arm": ARM} if result.kind == "compare" else {}
    played = [summary, game.arms if summary.get("usual_arms") else {}]
    # A scenario's own players take no part in a result that brings its own.
    if result.command in ("run", "compare", "sweep"):
        played.append(tomllib.loads(result.scenario_text))
    named = set(_names(played))
    for family in display.families:
        for name, member in family.known().items():
            if name in named:
                meanings[f"{name} ({family.noun})"] = member.summary().replace("`", "")
    return {term: meaning for term, meaning in meanings.items() if meaning}


def _names(value: Any) -> Iterator[str]:
    """Every key and every text, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for inner in [*value, *value.values()] if isinstance(value, Mapping) else value:
            yield from _names(inner)
