"""The classes that a column of labels holds, and which of them is positive."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, listing, unknown
from misreport.scenarios.readers import numerals, words
from misreport.scenarios.readers.column import Column
from misreport.scenarios.readers.table import Table

Label = str | int | float | bool
_SHORT = {"yn": {"yes", "no"}, "tf": {"true", "false"}}


@dataclass(frozen=True, eq=False)
class Classes:
    """The names as spelt in the file, positive last, and each spelling's index among them."""

    names: list[str]
    indices: Array  # NaN for the likes of "NA"
    warnings: list[str]  # for a game in which one class is positive


def places_of(label: Label, names: Sequence[str], noun: str = "value") -> list[int]:
    """Where a scenario's label stands among a file's: as it is spelt, or else by what it means."""
    if not (places := alike(label, names)):
        raise unknown(noun, label, names)
    return places


def alike(label: Label, names: Sequence[str]) -> list[int]:
    keys = list(enumerate(map(_key, names)))
    return (
        [place for place, name in enumerate(names) if name == str(label)]
        or [place for place, key in keys if key == _key(label)]
        or [place for place, key in keys if _is_same(key, label)]
    )


def meanings(labels: Sequence[str]) -> list[str]:
    """Keys that are equal where the label is the same: 1 and 1.0, or Yes and y.

    Words for yes and no are one only if there are no others, and each letter comes with
    its word or its opposite: beside T and F, N may be neutral.
    """
    keys = list(map(_key, labels))
    present = set(keys) - words.NOT_AVAILABLE
    is_lone = (
        len(present & set(pair)) == 1 and not present & full for pair, full in _SHORT.items()
    )
    if any(is_lone) or not present <= words.YES | words.NO:
        return keys
    return ["yes" if key in words.YES else "no" if key in words.NO else key for key in keys]


def find_classes(column: Column, positive: Label | None, binary: bool = False) -> Classes:
    """Many classes come in their stored, numeric or sorted order, with `positive` moved last.

    If `binary`, there should be two, so that a third word such as N/A means no label.
    """
    name, keys = column.table.name, _keys(column, binary)
    spelt: dict[str, str] = {}
    for i in np.argsort(-column.counts, kind="stable").tolist():
        if (key := keys[i]) is not None:
            spelt.setdefault(key, column.spellings[i])
    order = sorted(spelt, key=str if column.strays else float)
    if column.order and positive is None:
        rank = {text: place for place, text in enumerate(column.order)}
        order.sort(key=lambda key: rank.get(spelt[key], len(rank)))
    warnings = []
    if len(order) > 1 and positive is not None:
        chosen = [order[place] for place in alike(positive, [spelt[key] for key in order])]
        chosen += [key for key in order if key == _key(positive)]
        if not chosen:
            with blame(name):
                raise unknown("`positive` label", positive, spelt.values())
        order.sort(key=chosen[0].__eq__)
    elif len(order) == 2:
        sides = [_side(key, order) for key in order]
        # One telling word is enough to order a pair, but the 1 of 1 and 2 tells nothing.
        if column.strays and sides in ([True, False], [True, None], [None, False]):
            order.reverse()
        if set(sides) != {False, True}:
            warnings.append(
                f"{name}: of the labels {spelt[order[0]]!r} and {spelt[order[1]]!r}, the second "
                "is taken as positive. Set `positive` to confirm or change that."
            )
    if len(order) == 2 and "-" in order and "+" not in order:
        warnings.append(f"{name}: '-' is read as a label. If it means none, list it in `missing`.")
    spellings = {(key, _key(text)) for key, text in zip(keys, column.spellings, strict=True)}
    if column.strays and len(given := sorted(text for key, text in spellings if key)) > len(order):
        column.table.warn(f"the labels {listing(given)} are read as just yes and no.")
    index = {key: place for place, key in enumerate(order)}
    indices = np.array([np.nan if key is None else index[key] for key in keys], float)
    return Classes([spelt[key] for key in order], indices, warnings)


def _keys(column: Column, binary: bool) -> list[str | None]:
    """One key for each value, equal where the label is the same; None where there is no label."""
    absent = [value for value in range(len(column.values)) if column.not_available(value)]
    if column.strays:
        keys: list[str | None] = [*meanings(column.spellings)]
    else:
        keys = [None if np.isnan(number) else _number_key(number) for number in column.numbers()]
    others = {key for value, key in enumerate(keys) if value not in absent}
    if absent and not ((len(others) > 1 and not column.strays) or binary):
        raise column.refusal(
            absent[0],
            "may be a class, or mean that there is no label. If it means none, list it in "
            "`missing`; if it is a class, set `missing` = [].",
        )
    return [None if value in absent else key for value, key in enumerate(keys)]


def _number_key(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")


def _key(label: Label) -> str:
    number = numerals.read(str(label), ".")
    return _number_key(number) if np.isfinite(number) else words.fold(str(label))


def _is_same(key: str, label: Label) -> bool:
    both = {key, _key(label)}
    return len(both) == 1 or both <= words.YES or both <= words.NO


def _side(key: str, pair: list[str]) -> bool | None:
    """Whether a label is a word for the positive class; None if there is no telling."""
    if any(key in (f"not {other}", f"non-{other}", f"no {other}") for other in pair):
        return False
    if any(other in (f"not {key}", f"non-{key}", f"no {key}") for other in pair):
        return True
    return True if key in words.POSITIVE else False if key in words.NEGATIVE else None


def read_binary(column: Column, positive: Label | None) -> tuple[Array, str]:
    """Each cell's label from 0 to 1 (NaN where missing), and the positive label."""
    table, name = column.table, column.table.name
    if not column.strays:
        numbers = column.numbers()
        given = numbers[~np.isnan(numbers)]
        if (given % 1).any() and 0 <= given.min() <= given.max() <= 1:
            flipped = positive is not None and _is_same("0", positive)
            if not (positive is None or flipped or _is_same("1", positive)):
                raise InputError(f"{name}: the labels are fractions, so `positive` must be 1 or 0.")
            shares = column.per_cell(1 - numbers if flipped else numbers, np.nan, float)
            return shares, "0" if flipped else "1"
    classes = find_classes(column, positive, binary=True)
    indices = column.per_cell(classes.indices, np.nan, float)
    if not classes.names:
        raise InputError(f"{name}: there are no labels.")
    if len(classes.names) == 1:
        return _read_unanimous(table, classes.names[0], indices, positive)
    if len(classes.names) > 2:
        sizes = np.bincount(indices[~np.isnan(indices)].astype(int))
        known = [_side(_key(label), []) is not None for label in classes.names]
        oddest = min(range(len(sizes)), key=lambda i: (sizes[i], known[i]))
        raise column.refusal(
            int(np.argmax(classes.indices == oddest)),
            f"is one of {len(sizes):,} labels ({listing(map(words.quoted, classes.names), 6)}). "
            "Use two, or fractions from 0 to 1. If it means no label, list it in `missing`; "
            "if its column holds none, set `label`. "
            'For more classes, use game = "crowd".',
        )
    table.warnings.extend(classes.warnings)
    return indices, classes.names[1]


def _read_unanimous(
    table: Table, only: str, zeros: Array, positive: Label | None
) -> tuple[Array, str]:
    side = _side(_key(only), []) if positive is None else _is_same(_key(only), positive)
    if side is None:
        raise InputError(f"{table.name}: every label is {only!r}. Set `positive`.")
    taken = "positive" if side else "negative"
    table.warn(f"every label is {only!r}, taken as {taken}. `positive` settles that.")
    opposite = f"not {only}" if positive is None else str(positive)
    return zeros + side, only if side else opposite
