"""A crowd's labels, with any number of classes, read without ever making a dense table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from misreport import limits
from misreport.arrays import Array
from misreport.errors import InputError, blame, counted, listing
from misreport.mechanisms.crowds.labels import RARE, UNKNOWN, CrowdLabels, Names
from misreport.scenarios.readers import names, words
from misreport.scenarios.readers.answers import name_and_value
from misreport.scenarios.readers.column import Column
from misreport.scenarios.readers.exports import columns_of, withdrawn
from misreport.scenarios.readers.labels import Label, alike, find_classes
from misreport.scenarios.readers.table import Key, Table

Repeats = Literal["last", "first", "refuse"]
_CODE = re.compile(r"\d+\.0*[1-9]\d*")  # such as 1.1 and 1.10
FEW_CLASSES = 10  # are never taken for free text
MOST_COMPARED = 20_000  # items' names, in looking for ones that differ only in spelling


@dataclass(frozen=True, eq=False)
class Read:
    notes: list[str]
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class ReadLabels(Read):
    labels: CrowdLabels


@dataclass(frozen=True, eq=False)
class ReadTruth(Read):
    """`classes` are the crowd's, and then any that only the truth has."""

    answers: Array
    classes: list[str]


def read_crowd(
    table: Table,
    keys: tuple[Key | None, Key | None, Key | None],
    classes: list[Label] | None = None,
    repeats: Repeats = "last",
) -> ReadLabels:
    """`keys` name the columns of the item, the labeler and the label, where headings do not."""
    item, labeler, label = columns_of(table, *keys)
    known, given, warnings = _classes(table, table[label], classes)
    dropped = withdrawn(table)
    rows = np.flatnonzero((given != UNKNOWN) & ~dropped)
    if not len(rows):
        raise InputError(f"{table.name}: there are no labels in column {label!r}.")
    with blame(table.name):
        limits.CROWD_LABELS.check(len(rows), "Use a part of the table.")
    (items, of_item), (labelers, of_labeler) = (
        _named(table, title, noun, rows) for title, noun in ((item, "item"), (labeler, "labeler"))
    )
    kept, notes = _once_each(
        table, rows, of_item * len(labelers) + of_labeler, given[rows], repeats
    )
    own = of_item[kept], of_labeler[kept], given[rows[kept]]
    labels = CrowdLabels(Names(items, labelers, known), *own, np.full(len(items), UNKNOWN))
    read = (
        f"read {counted(len(kept), 'label')} ({label!r}) from {counted(len(labelers), 'labeler')} "
        f"({labeler!r}) on {counted(len(items), 'item')} ({item!r}). The classes are "
        f"{listing(map(words.quoted, known), 8)}."
    )
    for count, what in (
        (int(dropped.sum()), "that the export marks as rejected or cancelled"),
        (len(table) - len(rows) - int(dropped.sum()), "with no label"),
    ):
        notes += [f"left out {counted(count, 'row')} {what}."] * bool(count)
    if labels.class_shares.max() == 1:
        warnings.append(f"{table.name}: every label in column {label!r} is the same.")
    warnings += names.lookalikes(table, labelers, "labeler")
    warnings += names.lookalikes(table, items[:MOST_COMPARED], "item")
    return ReadLabels(
        [f"{table.name}: {n}" for n in (read, *notes)] + table.notes, warnings, labels
    )


def _named(table: Table, title: str, noun: str, rows: Array) -> tuple[list[str], Array]:
    """The names that occur in these rows, and each row's place among them."""
    codes = table[title].codes[rows]
    for row in rows[codes < 0][:1].tolist():
        raise InputError(
            f"{table.where(row)}: no {noun} in column {title!r}. Fill it in, or delete the row."
        )
    occurs = np.bincount(codes, minlength=len(table[title].spellings)) > 0
    return np.array(table[title].spellings, object)[occurs].tolist(), (occurs.cumsum() - 1)[codes]


def _classes(
    table: Table, column: Column, listed: Sequence[Label] | None
) -> tuple[list[str], Array, list[str]]:
    """The classes, each row's place among them, and warnings."""
    if listed is None:
        known, places = _found_classes(table, column)
    else:
        known = [str(name) for name in listed]
        places = np.array(
            [_listed_place(column, n, known) for n in range(len(column.spellings))], int
        )
    given = column.per_cell(places, UNKNOWN, np.intp)
    sizes = np.bincount(given + 1, minlength=len(known) + 1)[1:]
    doubts = [
        column.refusal(
            spelling, "is taken to mean no label. If it is a class, list all in `classes`."
        )
        for spelling in np.flatnonzero(places == UNKNOWN)[:1]
    ]
    rare = np.flatnonzero((sizes < RARE * sizes.sum()) & (listed is None))
    for place in rare[:1]:
        more = f", as are {len(rare) - 1} more" * (len(rare) > 1)
        problem = f"is a class that hardly occurs{more}. If it is a slip, correct it."
        doubts.append(column.refusal(int(np.argmax(places == place)), problem))
    if "-" in known and "+" not in known and listed is None:
        problem = "is read as a class. If it means none, list it in `missing`."
        doubts.append(column.refusal(column.spellings.index("-"), problem))
    return known, given, [*map(str, doubts)]


def _listed_place(column: Column, spelling: int, known: list[str]) -> int:
    if same := alike(text := column.spellings[spelling], known):
        return same[0]
    if words.fold(text) in words.NOT_AVAILABLE:
        return UNKNOWN
    fix = "Add it there, correct it, or list it in `missing`."
    raise column.refusal(spelling, f"is not among the `classes`. {fix}")


def _found_classes(table: Table, column: Column) -> tuple[list[str], Array]:
    """The classes that a column holds, and each spelling's place among them."""
    found = find_classes(table.name, column, None)
    places = np.nan_to_num(found.indices, nan=UNKNOWN).astype(int)
    sizes = np.bincount(places + 1, column.counts, len(found.names) + 1)[1:]
    if len(sizes) > limits.CLASSES.most or (len(sizes) > FEW_CLASSES and np.median(sizes) < 2):
        raise column.refusal(
            int(np.argmax(places == sizes.argmin())),
            f"is one of {len(sizes):,} different labels, so this looks like free text or a "
            f"measurement. Set `label` to a column with at most {limits.CLASSES.most} classes.",
        )
    for spelling, (text, place) in enumerate(zip(column.spellings, places, strict=True)):
        if text.startswith(('{"', "[{", '["')):
            raise column.refusal(
                spelling, "holds several answers. Make a column with one in each row."
            )
        if (
            place != UNKNOWN
            and text != found.names[place]
            and _CODE.fullmatch(text)
            and _CODE.fullmatch(found.names[place])
        ):
            raise column.refusal(
                spelling,
                f"is the same number as {found.names[place]!r}. Spell them alike, or if they are "
                "two codes, list all in `classes`.",
            )
    return found.names, places


def _once_each(
    table: Table, rows: Array, pairs: Array, given: Array, repeats: Repeats
) -> tuple[Array, list[str]]:
    """Which of the rows count, where a labeler labelled an item more than once."""
    if np.diff(np.sort(pairs)).all():
        return np.arange(len(rows)), []
    order = pairs.argsort(kind="stable")
    again = np.flatnonzero(np.diff(pairs[order]) == 0)
    earlier, later = order[again], order[again + 1]
    differing = np.flatnonzero(given[earlier] != given[later])
    if repeats == "refuse" and len(differing):
        first, second = (rows[side[differing[0]]] for side in (earlier, later))
        raise InputError(
            f"{table.where(second)}: the labeler gave this item another label in row "
            f"{table.row_numbers[first]}. Keep one of the two, or set `repeats`."
        )
    note = f"{counted(len(again), 'label')} repeated a labeler's earlier one on the same item, and "
    note += f"{len(differing):,} of those differed from it. "
    note += f"The {'first' if repeats == 'first' else 'last'} in the file counts."
    return np.delete(np.arange(len(rows)), later if repeats == "first" else earlier), [note]


def read_answer_key(
    table: Table, item: Key | None, label: Key | None, crowd: Names, is_closed: bool
) -> ReadTruth:
    """The right answers to some of a crowd's items. If `is_closed`, it has all the classes."""
    label = names.headed(table, words.VERDICT) if label is None else label
    item, label = name_and_value(
        table,
        item=(item, words.ITEM | words.EXPORTED_ITEM),
        label=(label, words.LABEL | words.VERDICT),
    )
    found, given, _ = _classes(table, table[label], [*crowd.classes] if is_closed else None)
    warnings = []
    rows = np.flatnonzero(given != UNKNOWN)
    named, codes = _named(table, item, "item", rows)
    places = pd.Index(crowd.items, dtype=object).get_indexer(pd.Index(named, dtype=object))
    places[places == UNKNOWN] = _loosely(np.array(named, object)[places == UNKNOWN], crowd.items)
    items = places[codes]
    if not (is_met := items != UNKNOWN).any():
        examples = f"{listing(map(repr, named), 2) or 'no answers'}, and the crowd "
        examples += listing(map(repr, crowd.items[:2]))
        raise InputError(
            f"{table.name}: none of its items was labelled. It has {examples}. Check `item`."
        )
    if strangers := np.array(named, object)[places == UNKNOWN].tolist():
        warnings.append(
            f"{table.name}: left out {counted(len(strangers), 'item')} that nobody labelled "
            f"({listing(strangers, 4)})."
        )
    rows, items, classes = rows[is_met], items[is_met], list(crowd.classes)
    matched = np.full(len(found), UNKNOWN)
    for place in np.unique(given[rows]).tolist():
        if not (same := alike(found[place], classes)):
            classes.append(found[place])
        matched[place] = same[0] if same else len(classes) - 1
    warnings += _unused(
        table, classes[len(crowd.classes) :], np.isin(range(len(crowd.classes)), matched), crowd
    )
    answers = np.full(len(crowd.items), UNKNOWN)
    answers[items] = stated = matched[given[rows]]
    for row in rows[answers[items] != stated][:1].tolist():
        raise InputError(
            f"{table.where(row)}: a later row gives this item another answer. Keep one."
        )
    known = int((answers != UNKNOWN).sum())
    read = f"{table.name}: read the answers to {known:,} of the {counted(len(answers), 'item')}."
    return ReadTruth([read, *table.notes], warnings, answers, classes)


def _loosely(wanted: Array, items: Sequence[str]) -> list[int]:
    """The places of names that another program spelt otherwise: 7 or 7.0 for 007, or Q1 for q1."""
    places: dict[str, int] = {}
    for place, name in enumerate(items if len(wanted) else ()):
        key = names.plain_name(name)
        places[key] = UNKNOWN if key in places else place
    return [places.get(names.plain_name(name), UNKNOWN) for name in wanted]


def _unused(table: Table, added: list[str], is_answer: Array, crowd: Names) -> list[str]:
    """If each side has a class that the other lacks, they are more likely spelt differently."""
    if added and not is_answer.all():
        raise InputError(
            f"{table.name}: it has the answer {added[0]!r}, which no labeler gave, and never "
            f"{crowd.classes[int(is_answer.argmin())]!r}. Spell the classes alike in both files, "
            "or list them all in profile.classes."
        )
    return [
        f"{table.name}: no labeler ever gave the answer {listing(map(repr, added), 4)}."
    ] * bool(added)
