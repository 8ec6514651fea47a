"""Columns that say whom or what a row is about."""

import re
from collections.abc import Collection

import numpy as np

from misreport.errors import InputError
from misreport.scenarios.readers import words
from misreport.scenarios.readers.table import Key, Table

_IDLE_ZEROS = re.compile(r"^0+(?=\d)|(?<=\d)\.0+$")


def headed(table: Table, headings: Collection[str], but: Collection[str] = ()) -> str | None:
    """The column whose name is one of these words, if there is exactly one."""
    found = [t for t in table.columns if words.heading(t) in headings and t not in but]
    return found[0] if len(found) == 1 else None


def different_columns(table: Table, **keys: Key) -> list[str]:
    """The columns that these scenario keys name, which must not coincide."""
    seen: dict[str, str] = {}
    for key, value in keys.items():
        title = table.column(value)
        if seen.setdefault(title, key) != key:
            raise InputError(
                f"{table.name}: `{seen[title]}` and `{key}` are both column {title!r}."
            )
    return list(seen)


def check_filled(table: Table, title: str, noun: str) -> None:
    if (gaps := np.flatnonzero(table[title].codes < 0)).size:
        raise InputError(
            f"{table.where(gaps[0])}: no {noun} in column {title!r}. Fill it in, or delete the row."
        )


def unique_names(table: Table, title: str, noun: str) -> list[str]:
    check_filled(table, title, noun)
    names, codes = table[title].spellings, table[title].codes
    # Codes count up in order of first appearance, until a name comes again.
    if (again := np.flatnonzero(codes != np.arange(len(codes)))).size:
        first = codes[again[0]]
        raise InputError(
            f"{table.where(again[0])}: the {noun} {names[first]!r} is also in row "
            f"{table.row_numbers[first]}. Give each {noun} one row."
        )
    return names


def plain_name(name: str) -> str:
    return _IDLE_ZEROS.sub("", words.fold(name))


def lookalikes(table: Table, names: list[str], noun: str) -> list[str]:
    """Names stay as typed, as codes may differ so little. Ann and ann, or 7 and 07, warn."""
    seen: dict[str, str] = {}
    for name in names:
        if (first := seen.setdefault(plain_name(name), name)) != name:
            return [
                f"{table.name}: {first!r} and {name!r} count as two {noun}s. "
                "If they are one, spell them alike."
            ]
    return []
