"""What the words of a report mean, for a reader who knows neither paper."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from misreport.errors import listing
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
    named = {*_names(played), *display.yardsticks}
    for family in display.families:
        for name, member in family.known().items():
            if name in named:
                meanings[f"{name} ({family.noun})"] = _described(member)
    return {term: meaning for term, meaning in meanings.items() if meaning}


def plain_names(result: Result) -> dict[str, str]:
    """The codes that the findings use, each with its name in plain words."""
    words = set(re.findall(r"[\w-]+", " ".join(result.findings)))
    members = (
        m for family in display_of(result.definition).families for m in family.known().values()
    )
    return {m.name: m.plain_name for m in members if m.name in words and m.plain_name}


def cast(result: Result) -> str:
    """What this scenario calls the players of each role."""
    keys, parts = tomllib.loads(result.scenario_text), []
    for role in result.definition.roles:
        names = [group["name"] for group in keys.get(role.key, ()) if group.get("name")]
        if own := [
            f"“{name}”" for name in names if name not in (role.key, role.noun, f"{role.noun}s")
        ]:
            parts.append(f"the part of the {role.noun} is played by {listing(own, 4)}")
    return f"Here {', and '.join(parts)}." if parts else ""


def _described(member: Any) -> str:
    """Its summary, with the names of options in quotes, or they would read as words."""
    options = member.options()
    words = re.sub(r"`(\w+)`", lambda m: f"“{m[1]}”" if m[1] in options else m[1], member.summary())
    return f"{member.plain_name.capitalize()}. {words}" if member.plain_name else words


def _names(value: Any) -> Iterator[str]:
    """Every key and every text, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for inner in [*value, *value.values()] if isinstance(value, Mapping) else value:
            yield from _names(inner)
