"""A crowd's labels, with any number of classes, read without ever making a dense table."""

import re
from collections.abc import Sequence

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, counted, listing
from misreport.games.crowd.schema import LabelFile
from misreport.mechanisms.crowds.labels import RARE, UNKNOWN, CrowdLabels, Names
from misreport.scenarios.readers import names
from misreport.scenarios.readers.answers import ITEM, LABEL, VERDICT, Answers
from misreport.scenarios.readers.column import Column
from misreport.scenarios.readers.labels import Label, find_classes, meanings
from misreport.scenarios.readers.table import Key, Table

_CODE = re.compile(r"\d+\.0*[1-9]\d*")  # such as 1.1 and 1.10
FEW_CLASSES = 10  # are never taken for free text


def read_crowd(answers: Answers, section: LabelFile) -> CrowdLabels:
    table, column, label = answers.table, answers.labels, answers.heading("label")
    classes, places = _classes(column, section.classes)
    of_cell = column.per_cell(places, UNKNOWN, np.intp)
    if not (is_label := of_cell != UNKNOWN).any():
        raise InputError(f"{table.name}: there are no labels in column {label}.")
    with blame(table.name):
        limits.CROWD_LABELS.check(int(is_label.sum()), "Use a part of the table.")
    given = answers.given(of_cell, is_label, section.repeats)
    everyone = Names(given.items, list(given.labelers), classes)
    known = np.full(len(given.items), UNKNOWN)
    labels = CrowdLabels(everyone, given.of_item, given.of_labeler, given.labels, known)
    table.summarise(
        f"{counted(len(given.labels), 'label')} ({label}) from "
        f"{counted(len(given.labelers), 'labeler')} ({answers.heading('labeler')}) on "
        f"{counted(len(given.items), 'item')} ({answers.heading('item')}). "
        f"The classes are {listing(map(repr, classes), 8)}."
    )
    if labels.class_shares.max() == 1:
        table.warn(f"every label in column {label} is the same.")
    return labels


def _classes(column: Column, listed: Sequence[Label] | None) -> tuple[list[str], Array]:
    """The classes, and each value's place among them."""
    if listed is None:
        known, places = _found_classes(column)
    else:
        known = [str(name) for name in listed]
        _, places = _matched(column, np.arange(len(column.values)), known)
        _check_listed(column, places, known)
    for value in np.flatnonzero(places == UNKNOWN)[:1]:
        column.warn(value, "is taken to mean no label. If it is a class, list all in `classes`.")
    return known, places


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


def _found_classes(column: Column) -> tuple[list[str], Array]:
    found = find_classes(column, None)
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
    if len(rare := np.flatnonzero(sizes < RARE * sizes.sum())):
        more = f", as are {len(rare) - 1} more" if len(rare) > 1 else ""
        problem = f"is a class that hardly occurs{more}. If it is a slip, correct it."
        column.warn(int(np.argmax(places == rare[0])), problem)
    if "-" in found.names and "+" not in found.names:
        dash, fix = column.spellings.index("-"), "If it means none, list it in `missing`."
        if column.strays == [dash] and column.table.layout.missing != []:
            raise column.refusal(dash, f"is among numbers. {fix} Else list all in `classes`.")
        column.warn(dash, f"is read as a class. {fix}")
    return found.names, places


def read_answer_key(
    table: Table, item: names.Keys | None, label: Key | None, crowd: Names, is_closed: bool
) -> tuple[Array, list[str]]:
    """The right answers to some of a crowd's items; and its classes, with any that only the
    answers have. If `is_closed`, there may be none of those.
    """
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
    if strangers := [named[place] for place in np.flatnonzero(places == UNKNOWN).tolist()]:
        which = listing(strangers, 4)
        table.warn(f"left out {counted(len(strangers), 'item')} that nobody labelled ({which}).")
    is_met = places[codes] != UNKNOWN
    rows, items = rows[is_met], places[codes][is_met]
    classes, matched = _matched(column, np.unique(column.codes[rows]), crowd.classes)
    if is_closed:
        _check_listed(column, matched, crowd.classes)
    if added := classes[len(crowd.classes) :]:
        _check_added(table, added, crowd.classes, matched)
    stated = matched[column.codes[rows]]
    rows, items, stated = (each[stated != UNKNOWN] for each in (rows, items, stated))
    answers = np.full(len(crowd.items), UNKNOWN)
    answers[items] = stated
    for row in rows[answers[items] != stated][:1].tolist():
        raise InputError(
            f"{table.where(row)}: a later row gives this item another answer. Keep one."
        )
    known = int((answers != UNKNOWN).sum())
    table.summarise(f"the answers to {known:,} of the {counted(len(answers), 'item')}.")
    return answers, classes


def _check_added(table: Table, added: list[str], known: Sequence[str], matched: Array) -> None:
    """If each side has a class that the other lacks, they are more likely spelt differently."""
    for unused in np.setdiff1d(range(len(known)), matched)[:1]:
        raise InputError(
            f"{table.name}: it has the answer {added[0]!r}, which no labeler gave, and never "
            f"{known[unused]!r}. Spell the classes alike in both files, "
            "or list them all in profile.classes."
        )
    with blame(table.name):
        limits.CLASSES.check(len(known) + len(added), "Check `label`.")
    table.warn(f"no labeler ever gave the answer {listing(map(repr, added), 4)}.")
