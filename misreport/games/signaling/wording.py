"""Phrases that the commands of signaling share."""

from collections.abc import Callable, Mapping, Sequence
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


def quoted(names: Sequence[str], joint: str = "or") -> str:
    shown = [f"“{name}”" for name in names[:4]] + ["others"] * (len(names) > 4)
    return f" {joint} ".join(shown)


def by_value(
    values: Mapping[str, str], deed: Callable[[str], str], most: int, noun: str = "type"
) -> str:
    """Such as "“low” or “middle” gets “no”; “high” gets “yes”", from each type's value."""
    places = {name: place for place, name in enumerate(values)}
    pools: dict[str, list[str]] = {}
    for name, value in values.items():
        pools.setdefault(value, []).append(name)
    if len(pools) == 1:
        return f"every {noun} {deed(next(iter(pools)))}"
    parts = [f"{_pool(names, places)} {deed(value)}" for value, names in pools.items()]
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
