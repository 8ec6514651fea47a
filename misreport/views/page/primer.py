"""What the words of a report mean, for a reader who knows neither paper."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from misreport.sim.results import Result
from misreport.views.display import display_of

ARM = "One way of playing the scenario. All arms face the same private data."


def split_terms(result: Result) -> tuple[dict[str, str], dict[str, str]]:
    """The terms that the answer uses, which are defined beside it, and the others."""
    answer, terms = " ".join(result.findings[:1]), _terms(result)

    def is_used(term: str) -> bool:
        word = re.escape(term.partition(" (")[0])
        return bool(re.search(rf"(?<![\w-]){word}s?(?![\w-])", answer, re.IGNORECASE))

    used = {term: meaning for term, meaning in terms.items() if is_used(term)}
    return used, {term: meaning for term, meaning in terms.items() if term not in used}


def _terms(result: Result) -> dict[str, str]:
    """The game's words, and then the policies and other classes that took part in this result."""
    game, summary = result.definition, result.summary
    display = display_of(game)
    meanings = dict(display.terms or {m.label.lower(): m.meaning for m in game.metrics.values()})
    meanings |= {"arm": ARM} if summary.get("arms") else {}
    if result.command == "sweep" and summary["usual_arms"]:  # a comparison explains them in place
        glosses = {arm: result.wording.meaning(arm) for arm in game.arms}
        meanings |= {f"{arm} (arm)": f"{g.capitalize()}." for arm, g in glosses.items() if g}
    played = [summary, game.arms if summary.get("usual_arms") else {}]
    # A scenario's own players take no part in a result that brings its own.
    if result.command in ("run", "compare", "sweep"):
        played.append(tomllib.loads(result.scenario_text))
    named = {*_names(played), *display.always_explained} - {*summary.get("left_out", ())}
    if result.command != "remedy":
        named -= {*game.arms}  # an arm is no class, though one may have the same name
    for family in display.families:
        for name, member in family.known().items():
            if name in named and name not in meanings:
                kind = family.noun.removeprefix(f"{game.name} ")
                meanings[f"{name} ({kind})"] = _described(member)
    return {term: meaning for term, meaning in meanings.items() if meaning}


def role_names(result: Result) -> str:
    """What this scenario calls the players of each role."""
    named = zip(result.definition.roles, result.summary["players"].values(), strict=True)
    parts = [
        f"the part of the {role.noun} is played by “{name}”"
        for role, name in named
        if name not in (f"{role.noun}s", f"the {role.noun}")
    ]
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
