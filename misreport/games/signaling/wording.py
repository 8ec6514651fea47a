"""Phrases that the commands of signaling share."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import counted
from misreport.base.metrics import LEAST_CHANCE, chance_text

# A name if it is certain, and otherwise the chance of each.
Choice = str | Mapping[str, float]


def choice(names: Sequence[str], chances: Array) -> Choice:
    own = {names[place]: float(chances[place]) for place in np.flatnonzero(chances).tolist()}
    return own if len(own) > 1 else next(iter(own))


def choices(rows: Sequence[str], columns: Sequence[str], chances: Array) -> dict[str, Choice]:
    return {name: choice(columns, row) for name, row in zip(rows, chances, strict=True)}


def chances_of(chosen: Choice) -> Mapping[str, float]:
    return {chosen: 1.0} if isinstance(chosen, str) else chosen


def lottery(chosen: Choice) -> str:
    likely = {name: chance for name, chance in chances_of(chosen).items() if chance > LEAST_CHANCE}
    if len(likely) == 1:
        return f"“{next(iter(likely))}”"
    return " or ".join(f"“{name}” ({chance_text(chance)})" for name, chance in likely.items())


def quoted(names: Iterable[str]) -> str:
    shown = [f"“{name}”" for name in names]
    return " or ".join([*shown[:4], "others"] if len(shown) > 4 else shown)


def by_value(deeds: Mapping[str, str], most: int, noun: str = "type") -> str:
    """Such as "“low” or “middle” gets “no”; “high” gets “yes”", from each type's deed."""
    places = {name: place for place, name in enumerate(deeds)}
    pools: dict[str, list[str]] = {}
    for name, deed in deeds.items():
        pools.setdefault(deed, []).append(name)
    if len(pools) == 1:
        return f"every {noun} {next(iter(pools))}"
    parts = [f"{_pool(names, places)} {deed}" for deed, names in pools.items()]
    if len(parts) > most:
        parts[most - 1 :] = [f"and so on for {counted(len(parts) - most + 1, 'more group')}"]
    return "; ".join(parts)


def _pool(names: list[str], places: Mapping[str, int]) -> str:
    """Three or more neighbours go by the first and the last."""
    parts = []
    for _, pairs in groupby(enumerate(names), lambda pair: places[pair[1]] - pair[0]):
        run = [f"“{name}”" for _, name in pairs]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return " or ".join(parts[:3]) + " or others" * (len(parts) > 3)
