"""What the words of a result mean, for a reader who knows neither paper."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from misreport.base.metrics import uncapitalised
from misreport.sim.remedies import REMEDY_ARM
from misreport.sim.results import Result

SHARED = {
    "arm": "One way of playing. All arms face the same private data.",
    "replication": "A repeat of the whole play, on private data drawn afresh.",
    "held-out": "Kept out of training, so that a score on it is fair.",
    "trials": "Plays against those assumed, against a conflict twice as large, and against "
    "those who learn.",
    "promise": "What a rule with no safety margin gives if all play just as assumed.",
    "floor": "What a rule gives against the greediest players.",
    "slack": "A margin that a rule leaves, so that nobody is on the edge of abusing it.",
    "manipulable": "A lie was found that pays.",
    "undecided": "No paying lie was found, but not every lie was tried.",
    "witness": "A lie that was replayed, and paid.",
}


def terms_in(result: Result, texts: Iterable[str]) -> dict[str, str]:
    """The meanings of the terms that these texts use."""
    text = " ".join(" ".join(texts).split()).casefold()

    def is_used(term: str) -> bool:
        name, is_class, _ = term.casefold().partition(" (")
        plural = "" if is_class else "s?"
        return bool(re.search(rf"(?<![\w-]){re.escape(name)}{plural}(?![\w-]|\.\w)", text))

    return {term: meaning for term, meaning in _terms(result).items() if is_used(term)}


def brief_terms_in(result: Result, texts: Sequence[str]) -> dict[str, str]:
    """The same in one sentence each, less those that the texts explain themselves."""
    text, brief = " ".join(" ".join(texts).split()).casefold(), {}
    for term, meaning in terms_in(result, texts).items():
        if (sentence := meaning.partition(". ")[0].removesuffix(".")).casefold() not in text:
            name = term.partition(" (")[0]
            brief[term if name in brief else name] = f"{sentence}."
    return brief


def _terms(result: Result) -> dict[str, str]:
    """The game's words, and then the policies and other classes that took part in this result."""
    game, summary, words = result.definition, result.summary, result.wording
    measured = [name for name in dict.fromkeys(_names(summary)) if name in game.metrics]
    measures = {uncapitalised(game.metrics[n].label): game.metrics[n].meaning for n in measured}
    meanings = {**measures, **SHARED, **words.terms()}
    if summary.get("usual_arms"):
        glosses = {arm: words.meaning(arm) for arm in (*game.arms, REMEDY_ARM)}
        meanings |= {f"{arm} (arm)": f"{g[0].upper()}{g[1:]}." for arm, g in glosses.items() if g}
    played = [summary, game.arms if summary.get("usual_arms") else {}]
    # A scenario's own players take no part in a result that brings its own.
    if result.command in ("run", "compare", "sweep"):
        played.append(tomllib.loads(result.scenario_text))
    named = {*_names(played), *words.always_explained} - {*summary.get("left_out", ())}
    if result.command != "remedy":
        named -= {*game.arms}  # an arm is no class, though one may have the same name
    for family in words.families:
        for name, member in family.known().items():
            if name in named and name not in meanings:
                kind = family.noun.removeprefix(f"{game.name} ")
                meanings[f"{name} ({kind})"] = _described(member)
    return {term: words.in_own_words(text) for term, text in meanings.items() if text}


def _described(member: Any) -> str:
    words = member.summary()
    return f"{member.plain_name.capitalize()}. {words}" if member.plain_name else words


def _names(value: Any) -> Iterator[str]:
    """Every key and every text, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for inner in [*value, *value.values()] if isinstance(value, Mapping) else value:
            yield from _names(inner)
