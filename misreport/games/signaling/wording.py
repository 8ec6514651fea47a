"""Phrases that the commands of signaling share."""

from collections.abc import Callable, Mapping
from itertools import groupby

from misreport.base.errors import counted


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
