"""Payoffs from a table with a row for each type and action, or each type, message and action."""

import math
import re
from fractions import Fraction

import numpy as np
import pandas as pd

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, counted, listing
from misreport.games.signaling.schema import FEWER, PayoffFile, Tables
from misreport.scenarios.files import Files, shown
from misreport.scenarios.readers import words
from misreport.scenarios.readers.outline import Expected
from misreport.scenarios.readers.table import Key, Table, read_table

_AMOUNT = re.compile(r"[\d.,]+ ?(%|/ ?\d+|[eE]-\d+)?")
CHANCES = ("probs", "prob", "probability", "chance", "prior")


def read_payoffs(section: PayoffFile, files: Files) -> tuple[Tables, list[str]]:
    """The tables as they would be written inline, and what there is to say of the reading."""
    keys = section.columns
    expected = Expected([key for _, key in keys])
    table = read_table(shown(section.path), files.read(section.path), section, expected)
    try:
        used = [table.column(key) for _, key in keys if key is not None]
    except InputError as error:
        raise InputError(
            f"{error} The file needs a row for each type and action. If its headings are not type, "
            "action, user and learner, name them in `columns`."
        ) from None
    types, of_type = _names(table, keys.type, limits.TYPES)
    axes = {"type": (types, of_type)}
    headed = (t for t in table.columns if t not in used and words.fold(t) == "message")
    if (key := next(headed, None) if keys.message is None else keys.message) is not None:
        axes["message"] = _names(table, key, limits.MESSAGES)
        used.append(table.column(key))
    axes["action"] = _names(table, keys.action, limits.ACTIONS)
    names = {noun: own for noun, (own, _) in axes.items()}
    shape = [len(own) for own in names.values()]
    with blame(table.name):
        limits.COSTLY.check(math.prod(shape), FEWER)
    cells = np.ravel_multi_index([places for _, places in axes.values()], shape)
    others = [title for title in table.columns if title not in used]
    _check_each_once(table, cells, names, others)
    user, learner = (
        _numbers(table, key)[cells.argsort()].reshape(shape).tolist()
        for key in (keys.user, keys.learner)
    )
    if "message" in names and section.messages not in (None, names["message"], shape[1]):
        raise InputError(
            f"{table.name} names them already: {listing(names['message'], 6)}. Remove this key.",
            ["messages"],
        )
    numeric = [title for title in others if _holds_numbers(table, title)]
    if "message" in names and (costs := [t for t in numeric if "cost" in words.fold(t)]):
        raise InputError(
            f"{table.name}: {costs[0]!r} would not be read. Subtract it from the user's payoffs, "
            "or give it as message_cost, and remove the column."
        )
    known = [title for title in others if words.fold(title) in CHANCES]
    known = known if keys.probs is None else [table.column(keys.probs)]
    # Equal chances are assumed only if no other column could hold them.
    if (column := known[0] if len(known) == 1 else None) is None and numeric:
        raise InputError(
            f"{table.name}: is {listing(map(repr, numeric), 4)} the types' chances? Name the "
            "column in columns.probs, or remove it."
        )
    unused = [title for title in numeric if title != column]
    probs = None if column is None else _probs(table, column, types, of_type)
    read = f"{table.name}: read {_joined([counted(len(own), noun) for noun, own in names.items()])}"
    read += f", with chances in {column!r}." if column else ". All types are equally likely."
    read += f" Not read: {listing(map(repr, unused), 4)}." if unused else ""
    tables = Tables.model_construct(
        user=user,
        learner=learner,
        probs=probs,
        types=types,
        actions=names["action"],
        messages=names.get("message"),
    )
    return tables, [*table.notes, read]


def _joined(parts: list[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def _names(table: Table, key: Key, limit: limits.Limit) -> tuple[list[str], Array]:
    """The distinct names in order of appearance, whatever their letter case; and each row's.

    An empty cell has the name above it, as a merged one does. A slip there repeats some pair.
    """
    column = table[key]
    if column.codes[0] < 0:
        raise InputError(f"{table.where(0)}: {table.column(key)!r} is empty. Fill it in.")
    given = pd.Series(column.per_cell(column.categories, None, object), dtype="string")
    places, names = pd.factorize(given.ffill())
    with blame(table.name):
        limit.check(len(names), "Use fewer.")
    return names.tolist(), places


def _check_each_once(
    table: Table, cells: Array, names: dict[str, list[str]], others: list[str]
) -> None:
    shape = [len(own) for own in names.values()]
    counts = np.bincount(cells, minlength=math.prod(shape))
    for cell in np.flatnonzero(counts != 1)[:1].tolist():
        places = zip(names, np.unravel_index(cell, shape), strict=True)
        pair = _joined([f"{noun} {names[noun][place]!r}" for noun, place in places])
        if counts[cell]:
            again = table.where(np.flatnonzero(cells == cell)[1])
            advice = "Keep one. Letter case does not count."
            if others and "message" not in names:
                named = " or ".join(map(repr, others[:3]))
                advice += f" If {named} is the message, name it in columns.message."
            raise InputError(f"{again}: a second row for {pair}. {advice}")
        missing = int(np.count_nonzero(counts == 0))
        more = f" ({missing:,} are missing in all)" * (missing > 1)
        advice = "Add it."
        if "message" in names:
            advice += " A message that ends the game has the same payoffs for every action."
        raise InputError(f"{table.name}: there is no row for {pair}{more}. {advice}")


def _numbers(table: Table, key: Key) -> Array:
    numbers = table.numbers(key)
    for row in np.flatnonzero(~(np.abs(numbers) <= 1e100))[:1].tolist():
        raise InputError(
            f"{table.where(row)}: {table.column(key)!r} has no usable payoff. Give one."
        )
    return numbers


def _holds_numbers(table: Table, title: str) -> bool:
    # pandas saves its index as an unnamed column that counts the rows.
    is_index = table.text(title) == [str(row) for row in range(len(table))]
    return not is_index and any(map(_AMOUNT.fullmatch, table[title].spellings))


def _chances(table: Table, title: str) -> Array:
    """Thirds cannot be written as decimals, so a column may have fractions such as 1/3."""
    column = table[title]
    if not any("/" in text for text in column.spellings):
        return table.numbers(title)
    chances = []
    for place, text in enumerate(column.spellings):
        try:
            chances.append(float(Fraction(text.replace(" ", ""))))
        except (ValueError, ZeroDivisionError):
            raise column.refusal(place, "is no chance. Write it as 0.25 or 1/4.") from None
    return column.per_cell(chances, np.nan, float)


def _probs(table: Table, column: str, types: list[str], of_type: Array) -> list[float]:
    """A type's chance may stand in each of its rows, or in just one."""
    given, probs = _chances(table, column), []
    for place, name in enumerate(types):
        own = np.unique(given[(of_type == place) & ~np.isnan(given)])
        if len(own) != 1 or own[0] < 0:
            has = listing((f"{chance:g}" for chance in own), 3) or "no chance"
            raise InputError(
                f"{table.name}: in {column!r}, type {name!r} has {has}. Give it one, from 0 to 1."
            )
        probs.append(float(own[0]))
    if abs(sum(probs) - 1) > 1e-6:
        raise InputError(
            f"{table.name}: the types' chances in {column!r} sum to {sum(probs):.8g}. "
            "Make them sum to 1."
        )
    return probs
