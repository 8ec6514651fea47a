"""The columns that say more of a row than its features: whose it is, when, and what is at stake."""

import re
from collections.abc import Sequence

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, listing
from misreport.games.cheap_talk.schema import Stakes
from misreport.scenarios.groups import Groups
from misreport.scenarios.readers import words
from misreport.scenarios.readers.labels import alike
from misreport.scenarios.readers.table import Key, Table

BLANK = "(blank)"
# The spellings of a period that sort as time does, such as 2024-03 and 2024 Q1.
YEAR_FIRST = re.compile(r"\d{4}([-/ ]?([qh]\d|[wm]?\d\d)([-/]\d\d.*)?)?", re.IGNORECASE)


def values_of(table: Table, key: Key) -> Groups:
    """The rows by their value in a column. Blank cells make the last group.

    Letter case does not tell values apart, but digits are codes: 007 is not 7.
    """
    column = table[key]
    numbers = np.nan_to_num(column.readings, nan=np.inf) if not column.strays else None
    ranks = {name: rank for rank, name in enumerate(column.order)}
    keys = {
        name: (ranks.get(name, 0), 0 if numbers is None else numbers[value], words.fold(name))
        for value, name in enumerate(column.categories)
    }
    places = {name: place for place, name in enumerate(sorted(keys, key=keys.__getitem__))}
    of = column.per_cell([places[name] for name in column.categories], len(places), np.intp)
    return Groups([*places, BLANK], of)


def groups_of(table: Table, key: Key, kept: Array, limit: limits.Limit) -> Groups:
    """The values that occur among the kept rows."""
    values = values_of(table, key)
    present, places = np.unique(values.of[kept], return_inverse=True)
    limit.check(len(present), f"Name a column with fewer values than {table.column(key)!r} has.")
    return Groups([values.names[place] for place in present], places)


def periods_of(table: Table, key: Key, kept: Array) -> Groups:
    """From the earliest on."""
    column, periods = table[key], groups_of(table, key, kept, limits.PERIODS)
    given = [not column.not_available(value) for value in range(len(column.values))]
    refuse(table, key, kept, ~column.per_cell(given, False, bool)[kept], "a period")
    is_sorted = all(map(YEAR_FIRST.fullmatch, periods.names))
    if column.strays and not column.order and not is_sorted:
        raise InputError(
            f"{table.name}: the order of {listing(periods.names, 4)} cannot be told. Write periods "
            "as numbers, or with the year first, as in 2024-03 or 2024 Q1."
        )
    return periods


def outcomes_of(table: Table, key: Key, classes: Sequence[str]) -> Array:
    """1 for the last of the classes, 0 for any other, and NaN where no outcome is given."""
    column, outcomes = table[key], []
    for value, spelling in enumerate(column.spellings):
        if not (places := alike(spelling, classes)) and not column.not_available(value):
            raise column.refusal(value, f"is not one of the outcomes, {listing(classes, 6)}.")
        outcomes.append(places == [len(classes) - 1] if places else np.nan)
    return column.per_cell(outcomes, np.nan, float)


def numbers_of(table: Table, key: Key, kept: Array) -> Array:
    numbers = table.numbers(key)[kept]
    refuse(table, key, kept, np.isnan(numbers), "a number")
    return numbers


def stakes_of(table: Table, stakes: Stakes, kept: Array) -> tuple[Array, Array]:
    """What approving each row gains if it is good, and loses if it is not."""

    def amounts(given: float | str) -> Array:
        if not isinstance(given, str):
            return np.full(len(kept), given)
        numbers = numbers_of(table, given, kept)
        refuse(table, given, kept, numbers < 0, "an amount of 0 or more")
        return numbers

    with blame("stakes"):
        return amounts(stakes.gain), amounts(stakes.loss)


def break_even(gains: Array, losses: Array) -> Array:
    """The log-odds of being good above which approving a row pays."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(gains > 0, np.log(losses / gains), np.inf)


def refuse(table: Table, key: Key, kept: Array, lacking: Array, wanted: str) -> None:
    for row in kept[lacking][:1]:
        place = f"{table.where(row)}, column {table.column(key)!r}"
        raise InputError(f"{place}: this needs {wanted}. Give one, or leave the row out.")
