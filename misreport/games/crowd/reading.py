"""A crowd's labels, with any number of classes, read without ever making a dense table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, counted, listing
from misreport.games.crowd.schema import LabelFile
from misreport.mechanisms.crowds.labels import RARE, UNKNOWN, CrowdLabels, Names
from misreport.scenarios.readers import names, words
from misreport.scenarios.readers.answers import ITEM, LABEL, VERDICT, Answers
from misreport.scenarios.readers.column import Column
from misreport.scenarios.readers.labels import Label, find_classes, meanings
from misreport.scenarios.readers.table import Key, Table

_CODE = re.compile(r"\d+\.0*[1-9]\d*")  # such as 1.1 and 1.10
FEW_CLASSES = 10  # are never taken for free text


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


def read_crowd(answers: Answers, section: LabelFile) -> ReadLabels:
    table, label = answers.table, answers.heading("label")
    known, given, warnings = _classes(table, answers.labels, section.classes)
    if not len(cells := np.flatnonzero(given != UNKNOWN)):
        raise InputError(f"{table.name}: there are no labels in column {label}.")
    with blame(table.name):
        limits.CROWD_LABELS.check(len(cells), "Use a part of the table.")
    (items, of_item), (labelers, of_labeler) = (
        answers.names(n, cells) for n in ("item", "labeler")
    )
    given_here = given[cells]
    kept, notes = _once_each(answers, cells, (of_item, of_labeler), given_here, section.repeats)
    own = of_item[kept], of_labeler[kept], given_here[kept]
    labels = CrowdLabels(Names(items, list(labelers), known), *own, np.full(len(items), UNKNOWN))
    read = (
        f"read {counted(len(labels.labels), 'label')} ({label}) from "
        f"{counted(len(labelers), 'labeler')} "
        f"({answers.heading('labeler')}) on {counted(len(items), 'item')} "
        f"({answers.heading('item')}). The classes are {listing(map(words.quoted, known), 8)}."
    )
    if blank := int((given.reshape(-1, len(table)) == UNKNOWN).all(axis=0).sum()):
        notes.append(f"left out {counted(blank, 'row')} with no label.")
    if labels.class_shares.max() == 1:
        warnings.append(f"{table.name}: every label in column {label} is the same.")
    warnings += answers.warnings + names.lookalikes(table, labelers, "labeler")
    warnings += names.lookalikes(table, items, "item")
    notes = [f"{table.name}: {note}" for note in (read, *notes)]
    return ReadLabels(notes + table.notes, warnings, labels)


def _classes(
    table: Table, column: Column, listed: Sequence[Label] | None
) -> tuple[list[str], Array, list[str]]:
    """The classes, each cell's place among them, and warnings."""
    merged: list[str] = []
    if listed is None:
        known, places, merged = _found_classes(table, column)
    else:
        known = [str(name) for name in listed]
        _, places = _matched(column, np.arange(len(column.values)), known)
        _check_listed(column, places, known)
    sizes = np.bincount(places + 1, column.counts, len(known) + 1)[1:]
    doubts = [
        column.refusal(value, "is taken to mean no label. If it is a class, list all in `classes`.")
        for value in np.flatnonzero(places == UNKNOWN)[:1]
    ]
    rare = np.flatnonzero((sizes < RARE * sizes.sum()) & (listed is None))
    for place in rare[:1]:
        more = f", as are {len(rare) - 1} more" * (len(rare) > 1)
        problem = f"is a class that hardly occurs{more}. If it is a slip, correct it."
        doubts.append(column.refusal(int(np.argmax(places == place)), problem))
    if "-" in known and "+" not in known and listed is None:
        problem = "is read as a class. If it means none, list it in `missing`."
        doubts.append(column.refusal(dash := column.spellings.index("-"), problem))
        if column.strays == [dash] and table.layout.missing != []:
            raise column.refusal(
                dash, "is among numbers. List it in `missing`, or all in `classes`."
            )
    return known, column.per_cell(places, UNKNOWN, np.intp), [*merged, *map(str, doubts)]


def _matched(column: Column, values: Array, known: Sequence[str]) -> tuple[list[str], Array]:
    """The known classes, then any others that these values name; and each value's place there."""
    classes, places = list(known), np.full(len(column.values), UNKNOWN)
    texts = [column.spellings[value] for value in values]
    # The two may have different decimal marks.
    numbers = zip(texts, column.readings[values], strict=True)
    keys = meanings([*known, *(text if np.isnan(n) else str(n) for text, n in numbers)])
    seen = {key: place for place, key in reversed([*enumerate(keys[: len(known)])])}
    for value, text, key in zip(values, texts, keys[len(known) :], strict=True):
        if key not in seen and text not in known and not column.not_available(value):
            seen[key] = len(classes)
            classes.append(text)
        places[value] = known.index(text) if text in known else seen.get(key, UNKNOWN)
    return classes, places


def _check_listed(column: Column, places: Array, known: Sequence[str]) -> None:
    for value in np.flatnonzero(places >= len(known))[:1]:
        fix = "Add it there, correct it, or list it in `missing`."
        raise column.refusal(value, f"is not among the `classes`. {fix}")


def _found_classes(table: Table, column: Column) -> tuple[list[str], Array, list[str]]:
    """The classes that a column holds, each value's place among them, and warnings."""
    found = find_classes(table.name, column, None)
    places = np.nan_to_num(found.indices, nan=UNKNOWN).astype(int)
    sizes = np.bincount(places + 1, column.counts, len(found.names) + 1)[1:]
    if len(sizes) > limits.CLASSES.most or (len(sizes) > FEW_CLASSES and np.median(sizes) < 2):
        raise column.refusal(
            int(np.argmax(places == sizes.argmin())),
            f"is one of {len(sizes):,} different labels, so this looks like free text or a "
            f"measurement. Set `label` to a column with at most {limits.CLASSES.most} classes.",
        )
    for value, (text, place) in enumerate(zip(column.spellings, places, strict=True)):
        name = found.names[place] if place != UNKNOWN else text
        if text != name and _CODE.fullmatch(text) and _CODE.fullmatch(name):
            raise column.refusal(
                value,
                f"is the same number as {name!r}. Spell them alike, or if they are "
                "two codes, list all in `classes`.",
            )
    return found.names, places, found.merged


def _once_each(
    answers: Answers, cells: Array, places: tuple[Array, Array], given: Array, repeats: str
) -> tuple[Array | slice, list[str]]:
    """Which of the cells count, where a labeler labelled an item more than once."""
    # A sparse matrix merges the repeats without sorting all the labels.
    if (grid := sparse.csr_array((np.ones(len(cells), bool), places))).nnz == len(cells):
        return slice(None), []
    pairs = np.ravel_multi_index(places, grid.shape)
    order = pairs.argsort(kind="stable")
    again = np.flatnonzero(np.diff(pairs[order]) == 0)
    earlier, later = order[again], order[again + 1]
    differing = np.flatnonzero(given[earlier] != given[later])
    if repeats == "refuse" and len(differing):
        first, second = (cells[side[differing[0]]] for side in (earlier, later))
        raise InputError(
            f"{answers.where(second)}: the labeler gave this item another label in row "
            f"{answers.row(first)}. Keep one of the two, or set `repeats`."
        )
    note = f"{counted(len(again), 'label')} repeated a labeler's earlier one on the same item, and "
    note += f"{len(differing):,} of those differed from it. "
    note += f"The {'first' if repeats == 'first' else 'last'} in the file counts."
    return np.delete(np.arange(len(cells)), later if repeats == "first" else earlier), [note]


def read_answer_key(
    table: Table, item: names.Keys | None, label: Key | None, crowd: Names, is_closed: bool
) -> ReadTruth:
    """The right answers to some of a crowd's items. If `is_closed`, it has all the classes."""
    label = names.headed(table, VERDICT) if label is None else label
    keys = {"item": (item, ITEM | {"hit"}), "label": (label, LABEL | VERDICT)}
    titles, label = names.name_and_value(table, **keys)
    column = table[label]
    rows = np.flatnonzero(column.codes >= 0)
    named, codes = names.names_in(table, titles, "item", rows)
    places = names.places_among(named, crowd.items)
    if (places == UNKNOWN).all():
        examples = f"{listing(map(repr, named[:2])) or 'no answers'}, and the crowd "
        examples += listing(map(repr, crowd.items[:2]))
        raise InputError(
            f"{table.name}: none of its items was labelled. It has {examples}. Check `item`."
        )
    warnings = []
    if strangers := [named[place] for place in np.flatnonzero(places == UNKNOWN).tolist()]:
        warnings.append(
            f"{table.name}: left out {counted(len(strangers), 'item')} that nobody labelled "
            f"({listing(strangers, 4)})."
        )
    is_met = places[codes] != UNKNOWN
    rows, items = rows[is_met], places[codes][is_met]
    classes, matched = _matched(column, np.unique(column.codes[rows]), crowd.classes)
    if is_closed:
        _check_listed(column, matched, crowd.classes)
    warnings += _added(table, classes, matched, len(crowd.classes))
    stated = matched[column.codes[rows]]
    rows, items, stated = (each[stated != UNKNOWN] for each in (rows, items, stated))
    answers = np.full(len(crowd.items), UNKNOWN)
    answers[items] = stated
    for row in rows[answers[items] != stated][:1].tolist():
        raise InputError(
            f"{table.where(row)}: a later row gives this item another answer. Keep one."
        )
    known = int((answers != UNKNOWN).sum())
    read = f"{table.name}: read the answers to {known:,} of the {counted(len(answers), 'item')}."
    return ReadTruth([read, *table.notes], warnings, answers, classes)


def _added(table: Table, classes: list[str], matched: Array, known: int) -> list[str]:
    """If each side has a class that the other lacks, they are more likely spelt differently."""
    if not (added := classes[known:]):
        return []
    for unused in np.setdiff1d(range(known), matched)[:1]:
        raise InputError(
            f"{table.name}: it has the answer {added[0]!r}, which no labeler gave, and never "
            f"{classes[unused]!r}. Spell the classes alike in both files, "
            "or list them all in profile.classes."
        )
    with blame(table.name):
        limits.CLASSES.check(len(classes), "Check `label`.")
    return [f"{table.name}: no labeler ever gave the answer {listing(map(repr, added), 4)}."]
