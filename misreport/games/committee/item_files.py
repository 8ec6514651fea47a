"""What else is known of the items: features, text, truth and candidate labelings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, listing
from misreport.games.committee import schema
from misreport.games.committee.label_tables import LabelTable, read_labels, read_truth
from misreport.games.committee.profile import numbered
from misreport.mechanisms.classification.concepts import Items
from misreport.scenarios.readers.answers import HEADINGS, ITEM, VERDICT
from misreport.scenarios.readers.labels import read_binary
from misreport.scenarios.readers.names import (
    as_in_labels,
    headed,
    places_among,
    titles_of,
    unique_names,
)
from misreport.scenarios.readers.table import Table
from misreport.scenarios.readers.words import fold
from misreport.scenarios.sources import Sources

ANSWERS = VERDICT | {"label", "answer"}  # headings of columns that are no features


def places_of(wanted: Sequence[str], found: Sequence[str], noun: str, source: str) -> Array:
    """Where each wanted name is among those found in a file, which must have them all."""
    places = places_among(wanted, found)
    if absent := [name for name, place in zip(wanted, places, strict=True) if place < 0]:
        raise InputError(
            f"{source}: nothing for the {noun} {listing(map(repr, absent), 4)}. "
            f"It has {listing(map(repr, found), 3)}. Add what is missing, or spell them alike."
        )
    return places


def with_features(
    items: Items, features: Any, sources: Sources, titles: Sequence[str] = ()
) -> Items:
    """`titles` are the columns that name the items in the file of labels."""
    if features is None:
        return items
    with blame("features"):
        if isinstance(features, schema.FeatureFile):
            return _filed_features(items, features, sources, titles)
        for name, values in features.items():
            if len(values) != len(items):
                raise InputError(f"{name}: give one value for each of the {len(items)} items.")
        columns = {name: np.array(values) for name, values in features.items()}
        text, topics = (columns.pop(key, None) for key in ("text", "topic"))
        return replace(items, features=columns, text=_words(text), topics=_words(topics))


def _words(values: Any) -> list[str] | None:
    return None if values is None else ["" if word is None else str(word) for word in values]


def _filed_features(
    items: Items, section: schema.FeatureFile, sources: Sources, titles: Sequence[str]
) -> Items:
    table = sources.table(section, {*ITEM, "text", "topic"})
    item = titles_of(table, as_in_labels(table, section.item, titles))
    item = item or titles_of(table, headed(table, ITEM) or 0)
    rows = places_of(items.names, unique_names(table, item, "item", "item"), "item", table.name)
    text, topic = (_column(table, getattr(section, key), key) for key in ("text", "topic"))
    answers = [t for t in table.columns if fold(t) in ANSWERS and t not in (*item, text, topic)]
    if answers:
        table.warn(
            f"left out {listing(map(repr, answers))}, which may hold the answers. To use a column "
            "as a feature, rename it."
        )
    features = _features(table, [*item, text, topic, *answers])
    read = listing([t for t in table.columns if t not in (*item, *answers)])
    table.summarise(f"{len(table):,} rows, with {read}.")
    sources.gather(table)

    def words(column: str | None) -> list[str] | None:
        return None if column is None else _words(np.array(table.text(column), object)[rows])

    features = {name: values[rows] for name, values in features.items()}
    return replace(items, features=features, text=words(text), topics=words(topic))


def _features(table: Table, but: list[str | None]) -> dict[str, Array]:
    columns = {title: table[title] for title in table.columns if title not in but}
    table.warnings.extend(doubt for column in columns.values() for doubt in column.doubts)
    return {title: column.typed().to_numpy() for title, column in columns.items()}


def _column(table: Table, key: str | int | None, heading: str) -> str | None:
    """The column that a key names, or else the one headed like the key."""
    if key is not None:
        return table.column(key)
    return next((title for title in table.columns if title.casefold() == heading), None)


def read_examples(section: schema.Corpus, sources: Sources) -> tuple[Items, Array]:
    """Labelled texts or features. Of two columns, the one with fewer values is the label."""
    table = sources.table(section, {"text", "label"})
    label, text = _column(table, section.label, "label"), _column(table, section.text, "text")
    if len(table.columns) == 2:
        fewer = min(table.columns, key=lambda title: (title == text, len(table[title].spellings)))
        label = label or fewer
        other = table.columns[table.columns[0] == label]
        text = text or (other if table[other].strays else None)
    if label is None:
        raise InputError(f"{table.name}: cannot tell which column holds the labels. Set `label`.")
    labels, positive = read_binary(table[label], section.positive)
    for row in np.flatnonzero(~np.isin(labels, (0, 1)))[:1]:
        raise InputError(f"{table.where(row)}: the label is missing or a fraction. Give a class.")
    table.summarise(f"{len(table):,} rows; {positive!r} is positive ({int(labels.sum()):,} rows).")
    features = _features(table, [label, text])
    sources.gather(table)
    texts = None if text is None else _words(table.text(text))
    return Items(numbered("example", len(table)), features, texts), labels.astype(int)


def _read_alike(read: Callable[[Any], LabelTable], own: Any, profiles: Any) -> LabelTable:
    """A file takes the profile's positive label, unless it names its own or lacks that one."""
    try:
        return read(profiles if own is None else own)
    except InputError:
        return read(own)


def read_gold(
    items: Items, profile: schema.LabelFile, titles: Sequence[str], sources: Sources
) -> Array:
    """Each item's right label; NaN where the file has none."""
    section = profile.truth
    assert section is not None
    table = sources.table(section, HEADINGS)
    read = partial(read_truth, table, as_in_labels(table, section.item, titles), section.label)
    truth = _read_alike(read, section.positive, profile.positive)
    gold = np.append(truth.labels[0], np.nan)[places_among(items.names, truth.items)]
    if np.isnan(gold).all():
        places_of(items.names, truth.items, "item", table.name)
    if unknown := int(np.isnan(gold).sum()):
        table.warn(f"accuracy leaves out {unknown:,} items not in it.")
    sources.gather(table)
    return gold


def read_candidates(
    items: Items, section: schema.Concepts, positive: Any, sources: Sources
) -> Mapping[str, Array]:
    table = sources.table(section, HEADINGS)
    read = partial(read_labels, table, section, giver="candidate")
    pool = _read_alike(read, section.positive, positive)
    sources.gather(table)
    labels = pool.labels[:, places_of(items.names, pool.items, "item", table.name)]
    return dict(zip(pool.labelers, labels, strict=True))
