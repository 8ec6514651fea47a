"""A table as features and a target to learn."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, counted, listing
from misreport.games.cheap_talk.suspect_columns import DATES, IDENTIFIER, suspicion
from misreport.scenarios.readers import words
from misreport.scenarios.readers.column import Column
from misreport.scenarios.readers.labels import Label, find_classes
from misreport.scenarios.readers.table import Key, Table

_COLUMNS = limits.Limit("columns to learn from", limits.FEATURES.most)
# Each category is a parameter of every model; an identifier's teach nothing.
_MOST_SUSPECT_CATEGORIES = 1_000


@dataclass(frozen=True, eq=False)
class Dataset:
    """`labels` index `classes`, positive last; with no classes they are the target's values.

    `kept` indexes the table's rows that have a target, which are those of `features`.
    """

    features: pd.DataFrame
    labels: Array
    classes: list[str]
    target: str
    kept: Array
    notes: list[str]
    warnings: list[str]
    left_out: dict[str, str]  # why, for each column that `drop` or `features` did not exclude
    doubts: dict[str, list[str]]  # those of the warnings that are about each feature


def read_dataset(
    table: Table,
    target: Key | None = None,
    features: Sequence[Key] | None = None,
    drop: Sequence[Key] = (),
    positive: Label | None = None,
    continuous: bool | None = None,
) -> Dataset:
    target = table.columns[-1] if target is None else table.column(target)
    chosen = _feature_names(table, target, features, drop)
    with blame(table.name):
        _COLUMNS.check(len(chosen), "Choose fewer with `features`.")
    values, classes = _read_target(table, target, positive, continuous)
    kept = np.flatnonzero(~np.isnan(values))
    labels = values[kept].astype(int if classes else float)
    columns, empty, slow, doubts = {}, [], {}, {}
    for title in chosen:
        feature, own = _read_feature(table, title, kept)
        if feature.isna().all():
            empty.append(title)
            continue
        columns[title] = feature
        if problem := suspicion(feature, labels, continuous=not classes):
            fix = "Consider adding it to `drop`."
            if problem in (IDENTIFIER, DATES) and features is None and _is_wide(feature):
                fix = "It has too many values to train on, so is left out unless in `features`."
                slow[title] = problem
                del columns[title]
            own.insert(0, f"{table.name}: column {title!r} {problem}. {fix}")
        doubts[title] = own
    frame = pd.DataFrame(columns, copy=False)
    if frame.columns.empty:
        but = f", but for identifiers or dates ({listing(slow)})" if slow else ""
        raise InputError(
            f"{table.name}: no column is left to learn {target!r} from{but}. "
            "Check `features`, `drop` and `separator`."
        )

    notes = [_describe_features(frame), _describe_target(target, labels, classes)]
    if len(unlabelled := table.cells.index[np.isnan(values)]):
        rows = listing(unlabelled, 6)
        notes.append(f"left out {counted(len(unlabelled), 'row')} with no target ({rows}).")
    if empty:
        notes.append(f"left out {counted(len(empty), 'empty column')} ({listing(empty)}).")
    notes = [f"{table.name}: {note}" for note in notes] + table.notes
    warnings = [*table.warnings, *chain(*doubts.values())]
    left_out = dict.fromkeys(empty, "is empty") | slow
    return Dataset(frame, labels, classes, target, kept, notes, warnings, left_out, doubts)


def _read_feature(table: Table, title: str, kept: Array) -> tuple[pd.Series, list[str]]:
    """The kept rows' values, and any doubts. Read this way, the table holds on to neither."""
    try:
        values = (column := Column(table, table.cells[title])).typed()
    except InputError as error:
        raise InputError(f"{error} To do without the column, list it in `drop`.") from None
    if len(kept) < len(values):
        values = values.iloc[kept].reset_index(drop=True)
    values.name = title
    return values, column.doubts


def _is_wide(values: pd.Series) -> bool:
    return bool(values.dtype.kind == "O" and values.nunique() > _MOST_SUSPECT_CATEGORIES)


def _feature_names(
    table: Table, target: str, features: Sequence[Key] | None, drop: Sequence[Key]
) -> list[str]:
    dropped = {table.column(key) for key in drop}
    wanted = table.columns if features is None else [table.column(key) for key in features]
    if features is not None and target in wanted:
        raise InputError(f"{table.name}: {target!r} is the `target`. Take it out of `features`.")
    if target in dropped:
        raise InputError(f"{table.name}: {target!r} is the `target`. Take it out of `drop`.")
    return [title for title in dict.fromkeys(wanted) if title != target and title not in dropped]


def _read_target(
    table: Table, target: str, positive: Label | None, continuous: bool | None
) -> tuple[Array, list[str]]:
    """Each row's class or value (NaN where missing), and the classes."""
    column = table[target]
    is_answers = all(words.fold(column.spellings[i]) in words.YES | words.NO for i in column.strays)
    if continuous or not column.strays or (column.is_numeric and not is_answers):
        values = table.numbers(target)
        distinct = np.unique(values[~np.isnan(values)])
        measured = len(distinct) > limits.CLASSES.most or (distinct % 1).any()
        measured &= not column.is_categorical
        if len(distinct) > 1 and (measured if continuous is None else continuous):
            if positive is not None:
                raise InputError(
                    f"{table.name}: the target {target!r} is continuous, so it has no `positive` "
                    "class. Remove that key, or choose another `target`."
                )
            return values, []
    unsure = [value for value in range(len(column.values)) if column.not_available(value)]
    others = set(map(words.fold, column.spellings)) - words.NOT_AVAILABLE
    is_binary = len(others) > 1 and others <= words.POSITIVE | words.NEGATIVE
    classes = find_classes(column, positive, is_binary)
    fix = f"Is {target!r} the right `target`?"
    if len(classes.names) < 2:
        found = f"only the value {classes.names[0]!r}" if classes.names else "no values"
        raise InputError(f"{table.name}: the target has {found}, so nothing can be learnt. {fix}")
    with blame(table.name):
        limits.CLASSES.check(len(classes.names), fix)
    table.warnings.extend(classes.warnings)
    for value in unsure if column.strays else ():
        column.warn(value, "is taken to mean no outcome. If it is a class, set `missing` = [].")
    if len(classes.names) > 2:
        table.warnings.extend(column.doubts or _lone_classes(column, classes.indices))
        if positive is None and continuous is None:
            key = "`positive`" if column.strays else "`continuous` to true or false"
            table.warn(
                f"the target {target!r} is read as {len(classes.names)} classes, of which the "
                f"last, {classes.names[-1]!r}, is positive. Set {key} to settle that."
            )
    return column.per_cell(classes.indices, np.nan, float), classes.names


def _lone_classes(column: Column, indices: Array) -> list[str]:
    """A class of one row is often a typing slip, or a last row that was cut short."""
    lone = [i for i, index in enumerate(indices) if column.counts[indices == index].sum() == 1]
    problem = "is a class with one row. If it is a slip, correct it or list it in `missing`."
    return [str(column.refusal(spelling, problem)) for spelling in lone[:3]]


def _describe_features(frame: pd.DataFrame) -> str:
    def described(titles: pd.Index, kind: str) -> str:
        names = f" ({listing(titles, 8)})" if len(titles) else ""
        return counted(len(titles), f"{kind} column") + names

    numeric = (frame.dtypes == np.float64).to_numpy()
    gaps = int(frame.isna().to_numpy().sum())
    return (
        f"read {counted(len(frame), 'row')}, with "
        f"{described(frame.columns[numeric], 'numeric')} and "
        f"{described(frame.columns[~numeric], 'categorical')}"
        + (f"; {counted(gaps, 'missing cell')}." if gaps else ".")
    )


def _describe_target(target: str, labels: Array, classes: list[str]) -> str:
    if not classes:
        return f"the target {target!r} is continuous, from {labels.min():g} to {labels.max():g}."
    positives = counted(int((labels == len(classes) - 1).sum()), "row")
    return (
        f"the target {target!r} has {len(classes)} classes ({listing(classes)}); "
        f"{classes[-1]!r} is positive ({positives})."
    )
