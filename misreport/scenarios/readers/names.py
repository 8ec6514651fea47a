"""Columns that say whom or what a row is about."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from misreport.base.arrays import Array
from misreport.base.errors import InputError, listing
from misreport.scenarios.readers import words
from misreport.scenarios.readers.column import Column
from misreport.scenarios.readers.table import Key, Table

Keys = Key | Sequence[Key]  # a name may span several columns
_IDLE_ZEROS = re.compile(r"^0+(?=\d)|(?<=\d)\.0+$")
_MOST_COMPARED = 20_000  # names, in looking for ones that differ only in spelling


class Numbers(Sequence[str]):
    """Names that are stored as numbers. Each is spelt only when it is shown."""

    def __init__(self, values: Array) -> None:
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, place: Any) -> Any:
        found = self.values[place]
        return list(map(words.spelt, found)) if isinstance(place, slice) else words.spelt(found)


def headed(table: Table, headings: Collection[str], but: Collection[str] = ()) -> str | None:
    """The column whose name is one of these words, if there is exactly one."""
    found = [t for t in table.columns if words.heading(t) in headings and t not in but]
    return found[0] if len(found) == 1 else None


def titles_of(table: Table, keys: Keys | None) -> list[str]:
    listed = [] if keys is None else [keys] if isinstance(keys, Key) else keys
    return list(dict.fromkeys(map(table.column, listed)))


def different_columns(table: Table, keys: Mapping[str, Keys]) -> None:
    """The columns that these scenario keys name must not coincide."""
    seen: dict[str, str] = {}
    for key, value in keys.items():
        for title in titles_of(table, value):
            if seen.setdefault(title, key) != key:
                raise InputError(
                    f"{table.name}: `{seen[title]}` and `{key}` are both column {title!r}."
                )


def as_in_labels(table: Table, given: Keys | None, titles: Sequence[str]) -> Keys | None:
    """A file that goes with some labels may head its names as those do: with these `titles`."""
    own = set(map(words.fold, table.columns if table.has_header else ()))
    is_alike = titles and all(words.fold(t) in own and not t.isdecimal() for t in titles)
    return titles if given is None and is_alike else given


def name_and_value(
    table: Table, **keys: tuple[Keys | None, Collection[str]]
) -> tuple[list[str], str]:
    """The columns of the names and of their values: as given, else by heading or elimination."""
    who, what = (
        titles_of(table, headed(table, headings) if given is None else given)
        for given, headings in keys.values()
    )
    rest = [title for title in table.columns if title not in who + what]
    plain = rest[0] if len(rest) == len(table.columns) == 2 else headed(table, {"name", "id"}, what)
    if plain and not who:
        who = [rest.pop(rest.index(plain))]
    for key, found in zip(keys, (who or rest, what or rest), strict=True):
        if found is rest and len(rest) != 1:
            raise InputError(
                f"{table.name}: cannot tell which column holds the {key} "
                f"({listing(table.columns)}). Set `{key}`, or check `separator`."
            )
    who, what = who or rest, what or rest
    different_columns(table, dict(zip(keys, (who, what), strict=True)))
    return who, what[0]


def names_in(table: Table, titles: Sequence[str], noun: str, rows: Array) -> tuple[Any, Array]:
    """The names that these rows have, in the table's order; and each row's place among them."""
    column = table[titles[0]] if len(titles) == 1 else _joined(table, titles)
    codes = column.codes[rows]
    for row in rows[codes < 0][:1].tolist():
        raise InputError(
            f"{table.where(row)}: no {noun} in column {listing(map(repr, titles))}. "
            "Fill it in, or list the row in `drop_rows`."
        )
    occurs = np.bincount(codes, minlength=len(column.values)) > 0
    places = codes if occurs.all() else (occurs.cumsum() - 1)[codes]
    if column.holds_numbers:
        return Numbers(column.values[occurs]), places
    names = np.array(column.spellings, object)[occurs]
    if not column.holds_text:  # a workbook may hold both the number 7 and the text 7
        merged, names = pd.factorize(names)
        places = merged[places]
    return names.tolist(), places


def _joined(table: Table, titles: Sequence[str]) -> Column:
    """Such as "Oakford, North". A part with a comma is quoted, so that names cannot collide."""
    parts = ([repr(t) if t and "," in t else t or "" for t in table.text(key)] for key in titles)
    joined = [", ".join(row) if any(row) else None for row in zip(*parts, strict=True)]
    return Column(table, pd.Series(joined, table.cells.index, name=", ".join(titles)))


def unique_names(
    table: Table, titles: Sequence[str], noun: str, key: str, rows: Array | None = None
) -> list[str]:
    """The name of each row. `key` is the scenario's key for their columns."""
    rows = np.arange(len(table)) if rows is None else rows
    names, places = names_in(table, titles, noun, rows)
    for again in np.flatnonzero(pd.Index(places).duplicated())[:1]:
        first = table.cells.index[rows[np.argmax(places == places[again])]]
        raise InputError(
            f"{table.where(rows[again])}: the {noun} {names[places[again]]!r} is also in row "
            f"{first}. Give each one row, or set `{key}` to a list of columns that tell them apart."
        )
    return [names[place] for place in places.tolist()]


def plain_name(name: str) -> str:
    return _IDLE_ZEROS.sub("", words.fold(name))


def places_among(wanted: Sequence[str], names: Sequence[str]) -> Array:
    """The place of each wanted name, or -1. Failing the very name, 7 finds 007, and Q1 finds q1."""
    if isinstance(wanted, Numbers) and isinstance(names, Numbers):
        return pd.Index(names.values).get_indexer(wanted.values)
    places = pd.Index(list(names), object).get_indexer(pd.Index(list(wanted), object))
    if len(unmet := np.flatnonzero(places < 0)):
        plain: dict[str, int] = {}
        for place, key in enumerate(map(plain_name, names)):
            plain[key] = -1 if key in plain else place
        places[unmet] = [plain.get(plain_name(wanted[place]), -1) for place in unmet.tolist()]
    return places


def warn_of_lookalikes(table: Table, names: Sequence[str], noun: str) -> None:
    """Names stay as typed, as codes may differ so little. Ann and ann, or 7 and 07, warn."""
    seen: dict[str, str] = {}
    for name in () if isinstance(names, Numbers) else names[:_MOST_COMPARED]:
        if (first := seen.setdefault(plain_name(name), name)) != name:
            table.warn(f"{first!r} and {name!r} count as two {noun}s. If one, spell them alike.")
            return
