"""A crowd's items: their text, their features, and the segments that they are in."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, listing, unknown
from misreport.games.crowd.policies import place_of
from misreport.games.crowd.schema import Learner
from misreport.scenarios.groups import Groups
from misreport.scenarios.readers.answers import ITEM
from misreport.scenarios.readers.names import headed, places_among, titles_of, unique_names
from misreport.scenarios.sources import Sources

MOST_KEYWORDS, FEWEST_ITEMS = 2000, 10  # that are searched for steering, and that each must be in


@dataclass(frozen=True, eq=False)
class ItemTable:
    """It has a row for each labelled item. `columns` are those whose values are segments."""

    text: Sequence[str] | None
    features: pd.DataFrame
    columns: Mapping[str, Groups]

    def segment(self, given: str | Mapping[str, Any]) -> tuple[str, Array]:
        """The name and the items of a column's value, or of a keyword, where * is any letters."""
        if isinstance(given, str):
            if self.text is None:
                raise InputError("a keyword needs the items' text. Set learner.text.")
            letters = r"\w*".join(map(re.escape, given.lower().split("*")))
            word = re.compile(rf"(?<!\w){letters}(?!\w)")
            members = np.array([bool(word.search(text.lower())) for text in self.text])
            if not members.any():
                raise InputError(f"no item has the word {given!r}. Choose another.")
            return given.lower(), members
        ((column, value),) = given.items()
        if column not in self.columns:
            raise unknown("column", column, self.columns, "List it in learner.segments.")
        groups = self.columns[column]
        place = place_of(value, groups.names, f"value of {column}")
        return f"{column} = {groups.names[place]}", groups.of == place

    @cached_property
    def by_value(self) -> dict[str, Array]:
        columns = self.columns.items()
        return dict(self.segment({c: value}) for c, groups in columns for value in groups.names)

    @cached_property
    def searched(self) -> tuple[list[str], Any]:
        """The names of the columns' values and the commonest words, and each item's marks."""
        from scipy import sparse
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

        names = list(self.by_value)
        marks = np.reshape([*self.by_value.values()], (len(names), len(self.features))).T
        parts = [sparse.csr_array(marks.astype(float))]
        if self.text is not None:
            reader = CountVectorizer(binary=True)
            present, words = reader.fit_transform(self.text), reader.get_feature_names_out()
            sizes = np.ravel(present.sum(axis=0)) * ~np.isin(words, list(ENGLISH_STOP_WORDS))
            kept = np.argsort(-sizes, kind="stable")[:MOST_KEYWORDS]
            kept = kept[sizes[kept] >= FEWEST_ITEMS]
            names += words[kept].tolist()
            parts.append(sparse.csr_array(present[:, kept]))
        return names, sparse.hstack(parts, "csr")


def read_items(section: Learner, items: Sequence[str], sources: Sources) -> ItemTable:
    table = sources.table(section, {*ITEM, "text"}, *section.features, *section.segments)
    item = titles_of(table, (headed(table, ITEM) or 0) if section.item is None else section.item)
    rows = places_among(items, unique_names(table, item, "item", "item"))
    if absent := [repr(items[place]) for place in np.flatnonzero(rows < 0)[:4].tolist()]:
        raise InputError(
            f"{table.name}: no row for the labelled item {listing(absent)}. Add it, or name the "
            "column of items in `item`."
        )
    unasked = next((title for title in table.columns if title.casefold() == "text"), None)
    text = unasked if section.text is None else table.column(section.text)
    # No column is a feature unasked, since a table of items often holds their answers too.
    if text is None and not section.features:
        raise InputError(f"{table.name}: there is nothing to learn from. Set `text` or `features`.")

    def cells(title: str, blank: str) -> list[str]:
        return [cell or blank for cell in np.array(table.text(title), object)[rows]]

    features = pd.DataFrame(index=range(len(rows)))
    for title in map(table.column, section.features):
        features[title] = table[title].typed().to_numpy()[rows]
        table.warnings.extend(table[title].doubts)
    columns = {t: Groups.by_name(cells(t, "(blank)")) for t in map(table.column, section.segments)}
    for title, groups in columns.items():
        with blame(f"segments: {title}"):
            limits.SEGMENTS.check(len(groups.names), "Name another column.")
    table.summarise(
        f"{len(table):,} items, to learn from {listing(filter(None, [text, *features]))}."
    )
    sources.gather(table)
    return ItemTable(None if text is None else cells(text, ""), features, columns)
