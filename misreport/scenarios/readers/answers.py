"""Who gave which label to which item; the true labels; and the labelers' weights."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from misreport import limits
from misreport.arrays import Array
from misreport.errors import InputError, blame, counted, listing
from misreport.scenarios.readers import names, words
from misreport.scenarios.readers.labels import Label, NotBinary, read_binary
from misreport.scenarios.readers.table import Key, Table


@dataclass(frozen=True, eq=False)
class Answers:
    """`labels` is labelers × items, from 0 to 1, and NaN where an item was not labelled."""

    labelers: list[str]
    items: list[str]
    labels: Array
    positive: str
    negative: str
    notes: list[str]
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class _Axis:
    """The labelers or the items, and the index among them of each cell that holds a label."""

    names: list[str]
    codes: Array


def read_answers(
    table: Table,
    item: Key | None = None,
    labeler: Key | None = None,
    label: Key | None = None,
    positive: Label | None = None,
    giver: str = "labeler",
) -> Answers:
    """Long form, or wide form if only `item` or only `labeler` is given.

    `giver` is what the notes call one who gives labels.
    """
    if label is None and item is not None and labeler is None:
        return _read_wide(table, item, "item", positive, giver)
    if label is None and labeler is not None and item is None:
        return _read_wide(table, labeler, "labeler", positive, giver)
    item = names.headed(table, words.ITEM) if item is None else item
    labeler = names.headed(table, words.LABELER) if labeler is None else labeler
    label = names.headed(table, words.LABEL, but=serials(table)) if label is None else label
    if item is None or labeler is None or label is None:
        raise InputError(
            f"{table.name}: cannot tell what the columns hold ({listing(table.columns)}). "
            "With a row per label, set `item`, `labeler` and `label`. With a row per item, "
            "set only `item`; with a row per labeler, only `labeler`."
        )
    item, labeler, label = names.different_columns(table, item=item, labeler=labeler, label=label)
    items, labelers = _named(table, item, "item"), _named(table, labeler, "labeler")
    return _assemble(table, labelers, items, [label], positive, giver)


def serials(table: Table) -> list[str]:
    """Columns such as annotation_id, which number the labels and do not hold them."""
    titles = [title for title in table.columns if words.heading(title) in words.LABEL]
    few = min(2, len(table) - 1)
    return [t for t in titles if words.fold(t).endswith("id") and len(table[t].spellings) > few]


def read_truth(
    table: Table, item: Key | None = None, label: Key | None = None, positive: Label | None = None
) -> Answers:
    item, label = name_and_value(
        table, item=(item, words.ITEM), label=(label, words.LABEL | words.VERDICT)
    )
    truth = _Axis(["truth"], np.zeros(len(table), int))
    return _assemble(table, truth, _named(table, item, "item"), [label], positive, "source")


def read_weights(
    table: Table, labeler: Key | None = None, weight: Key | None = None
) -> dict[str, float]:
    labeler, weight = name_and_value(
        table, labeler=(labeler, words.LABELER), weight=(weight, {"weight", "weights"})
    )
    labelers, weights = names.unique_names(table, labeler, "labeler"), table.numbers(weight)
    if (wrong := np.flatnonzero(~(weights > 0))).size:
        raise InputError(
            f"{table.where(wrong[0])}: the weight of {labelers[wrong[0]]!r} must be a number "
            f"above 0; got {table.text(weight)[wrong[0]] or 'nothing'}."
        )
    return dict(zip(labelers, weights.tolist(), strict=True))


def name_and_value(table: Table, **keys: tuple[Key | None, Collection[str]]) -> list[str]:
    """A column of names and one of values: as given, else by heading, else by elimination."""
    who, what = (
        names.headed(table, headings, but=serials(table)) if given is None else table.column(given)
        for given, headings in keys.values()
    )
    who = who or next((title for title in table.columns if title != what), table.columns[0])
    others = [title for title in table.columns if title != who]
    if what is None and len(others) != 1:
        raise InputError(
            f"{table.name}: cannot tell which column holds the {list(keys)[1]} "
            f"({listing(table.columns)}). Set `{list(keys)[1]}`, or check `separator`."
        )
    return names.different_columns(table, **dict(zip(keys, (who, what or others[0]), strict=True)))


def _named(table: Table, title: str, noun: str) -> _Axis:
    names.check_filled(table, title, noun)
    return _Axis(table[title].spellings, table[title].codes)


def _read_wide(table: Table, key: Key, noun: str, positive: Label | None, giver: str) -> Answers:
    """A row per `noun`, named in the column `key`; every other column holds labels."""
    title = table.column(key)
    others = [other for other in table.columns if other != title]
    _check_size(table, len(table) * len(others))
    down = _named(table, title, noun)
    across = _Axis(others, np.arange(len(others)).repeat(len(table)))
    if not others:
        raise InputError(f"{table.name}: there is only one column. Check `separator`.")
    if all(names.headed(table, kind) for kind in (words.ITEM, words.LABELER, words.LABEL)):
        raise InputError(
            f"{table.name}: `{noun}` alone means a row per {noun}, but the header shows a row "
            "per label. Set all of `item`, `labeler` and `label`."
        )
    down = _Axis(down.names, np.tile(down.codes, len(others)))
    labelers, items, kind = (across, down, "labeler") if noun == "item" else (down, across, "item")
    try:
        answers = _assemble(table, labelers, items, others, positive, giver)
    except NotBinary as error:
        fix = "" if table.has_header else f" If the first row names the {kind}s, set `header`."
        raise InputError(
            f"{error} Every column but {title!r} is read as labels, so delete any that is not.{fix}"
        ) from None
    warnings = [
        f"{table.name}: column {other!r} counts as one more {kind}. If it is not, delete it."
        for other in others
        if words.TOTAL.fullmatch(words.fold(other)) or words.heading(other) in words.VERDICT
    ]
    return replace(answers, warnings=answers.warnings + warnings)


def _check_size(table: Table, labels: int) -> None:
    with blame(table.name):
        limits.LABELS.check(labels, "Keep fewer labelers or items.")


def _assemble(
    table: Table,
    labelers: _Axis,
    items: _Axis,
    titles: list[str],
    positive: Label | None,
    giver: str,
) -> Answers:
    _check_size(table, len(labelers.names) * len(items.names))
    column = table.stacked(titles)
    values, positive, warnings = read_binary(table.name, column, positive)
    noes = [column.spellings[code] for code in column.codes[values == 0][:1]]
    given = np.flatnonzero(~np.isnan(values))
    places = labelers.codes[given] * len(items.names) + items.codes[given]
    distinct, firsts, inverse = np.unique(places, return_index=True, return_inverse=True)
    earlier = given[firsts[inverse]]
    if (clashes := np.flatnonzero(values[given] != values[earlier])).size:
        cell, other = given[clashes[0]], earlier[clashes[0]]
        raise InputError(
            f"{table.where(cell % len(table))}: {labelers.names[labelers.codes[cell]]!r} gives "
            f"item {items.names[items.codes[cell]]!r} a different label than in row "
            f"{table.row_numbers[other % len(table)]}. Keep one of the two."
        )
    labels = np.full((len(labelers.names), len(items.names)), np.nan)
    labels.flat[places] = values[given]

    filled = ~np.isnan(labels)
    active, labelled = filled.any(axis=1), filled.any(axis=0)
    who, what = np.array(labelers.names, object), np.array(items.names, object)
    notes = [
        f"read {counted(len(distinct), 'label')} from {counted(len(table), 'row')}: "
        f"{counted(active.sum(), giver)} and {counted(labelled.sum(), 'item')}; "
        f"{positive!r} is positive."
    ]
    if len(titles) == 1 and (blank := len(values) - len(given)):
        notes.append(f"left out {counted(blank, 'row')} with no label.")
    if repeats := (given[given != earlier] % len(table)).tolist():
        rows = listing(sorted({table.row_numbers[index] for index in repeats}), 6)
        notes.append(f"left out {counted(len(repeats), 'repeated label')} (row {rows}).")
    for idle, noun in ((who[~active], giver), (what[~labelled], "item")):
        if len(idle):
            notes.append(f"left out {counted(len(idle), noun)} with no labels ({listing(idle)}).")
    return Answers(
        who[active].tolist(),
        what[labelled].tolist(),
        labels[np.ix_(active, labelled)],
        positive,
        noes[0] if noes else "0" if positive == "1" else f"not {positive}",
        [f"{table.name}: {note}" for note in notes] + table.notes,
        warnings
        + names.lookalikes(table, labelers.names, "labeler")
        + names.lookalikes(table, items.names, "item"),
    )
