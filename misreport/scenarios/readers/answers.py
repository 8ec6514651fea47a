"""Who gave which label to which item, from a table in any of the forms that people keep."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, counted, listing
from misreport.scenarios.readers import exports, names, words
from misreport.scenarios.readers.column import Column
from misreport.scenarios.readers.names import Keys, different_columns, headed, titles_of
from misreport.scenarios.readers.table import Table
from misreport.scenarios.readers.wide import unclear_columns, wide_labels

ITEM = {"item", "question", "task", "example", "instance", "image", "document", "email"}
LABELER = {"worker", "annotator", "rater", "judge", "coder", "voter", "agent"}
LABELER |= {"labeler", "labeller"}
LABEL = {"label", "answer", "response", "rating", "vote", "annotation", "judgment"}
CHOICE = {"choice", "choices", "class", "category", "sentiment"}
TRUTH = {"truth", "ground truth", "true label", "gold", "actual", "y true"}
VERDICT = TRUTH | {"majority", "consensus"}
HEADINGS = ITEM | LABELER | LABEL | CHOICE | VERDICT | exports.HEADINGS


@dataclass(frozen=True, eq=False)
class Given:
    """The labels that count, each with its place among the `items` and among the `labelers`."""

    items: Sequence[str]
    labelers: Sequence[str]
    of_item: Array
    of_labeler: Array
    labels: Array


@dataclass(frozen=True, eq=False)
class Answers:
    """`labels` has a cell for each row of `table`; in a wide sheet, for each of its `across`.

    `titles` has the columns of the item and of the labeler. A wide sheet lacks one of them.
    """

    table: Table
    titles: dict[str, list[str]]
    labels: Column
    across: list[str]

    def given(self, labels: Array, is_label: Array, repeats: str | None = None) -> Given:
        """Of a label for each cell, those that count. `repeats` is the crowd's key."""
        table, cells = self.table, np.flatnonzero(is_label)
        items, of_item = self._names("item", cells)
        labelers, of_labeler = self._names("labeler", cells)
        given = Given(items, labelers, of_item, of_labeler, labels[cells])
        names.warn_of_lookalikes(table, labelers, "labeler")
        names.warn_of_lookalikes(table, items, "item")
        by_column = is_label.reshape(-1, len(table))
        if len(blank := table.cells.index[~by_column.any(axis=0)]):
            table.note(
                f"left out {counted(len(blank), 'row')} with no label ({listing(blank, 6)})."
            )
        if idle := [self.across[column] for column in np.flatnonzero(~by_column.any(axis=1))]:
            table.note(f"left out {counted(len(idle), 'column')} with no labels ({listing(idle)}).")
        # A sparse matrix finds any repeats without sorting all the labels.
        if sparse.csr_array((is_label[cells], (of_item, of_labeler))).nnz == len(cells):
            return given
        return self._once_each(given, table.cells.index[cells % len(table)], repeats)

    def _once_each(self, given: Given, rows: pd.Index, repeats: str | None) -> Given:
        pairs = given.of_item.astype(np.int64) * len(given.labelers) + given.of_labeler
        order = pairs.argsort(kind="stable")
        again = np.flatnonzero(np.diff(pairs[order]) == 0)
        earlier, later = order[again], order[again + 1]
        differing = np.flatnonzero(given.labels[earlier] != given.labels[later])
        if len(differing) and repeats in (None, "refuse"):
            first, second = earlier[differing[0]], later[differing[0]]
            who, item = given.labelers[given.of_labeler[first]], given.items[given.of_item[first]]
            fix = "Keep one of the two, or set `repeats`." if repeats else "Keep one of the two."
            raise InputError(
                f"{self.table.name}, row {rows[second]}: {who!r} gives item {item!r} another "
                f"label in row {rows[first]}. {fix}"
            )
        self.table.note(
            f"{counted(len(again), 'label')} repeated a labeler's earlier one on the same item, "
            f"and {len(differing):,} of those differed from it. "
            f"The {'first' if repeats == 'first' else 'last'} in the file counts."
        )
        left_out = later if repeats == "first" else earlier
        kept = (np.delete(a, left_out) for a in (given.of_item, given.of_labeler, given.labels))
        return Given(given.items, given.labelers, *kept)

    def _names(self, noun: str, cells: Array) -> tuple[Sequence[str], Array]:
        """The items or the labelers of these cells, and each cell's place among them."""
        if self.titles[noun]:
            rows = cells % len(self.table) if len(self.across) > 1 else cells
            return names.names_in(self.table, self.titles[noun], noun, rows)
        columns, places = np.unique(cells // len(self.table), return_inverse=True)
        return [self.across[column] for column in columns], places

    def heading(self, noun: str) -> str:
        return listing(map(repr, self.titles.get(noun, self.across)), 4) or "a column for each"


def read_answers(table: Table, section: Any, not_labels: Sequence[Keys] = ()) -> Answers:
    """`section` has the keys `item`, `labeler`, `label` and `rejected`."""
    table = exports.without_rejected(exports.by_annotation(table), section.rejected)
    platform = exports.platform_of(table)
    item, labeler = titles_of(table, section.item), titles_of(table, section.labeler)
    is_wide = bool(item) != bool(labeler) and platform is None
    if platform is not None:
        item = item or exports.matching(table, platform.item)
        labeler = labeler or exports.matching(table, platform.labeler)
    given = item + labeler
    item = item or titles_of(table, headed(table, ITEM, given))
    labeler = labeler or titles_of(table, headed(table, LABELER, given))
    titles = {"item": item, "labeler": labeler}
    aside = [title for keys in not_labels for title in titles_of(table, keys)]
    if bool(item) != bool(labeler) and not isinstance(section.label, str | int):
        labels, across = wide_labels(table, titles, section.label, aside, is_wide)
        return Answers(table, titles, _single(labels), across)
    if not (item and labeler):
        lacking = " or ".join(f"`{k}`" for k, v in titles.items() if not v)
        raise unclear_columns(table, f"which column holds the {lacking}")
    rest = [title for title in table.columns if title not in item + labeler + aside]
    table, label = _label_columns(table, section.label, platform, item, rest)
    different_columns(table, titles | {"label": label})
    used = item + labeler + label + aside
    if section.rejected is None:
        exports.warn_of_rejection(table, used)
    labels = table[label[0]] if len(label) == 1 else _ticked(table, label)
    return Answers(table, titles, _single(labels), label)


def _label_columns(
    table: Table,
    key: Keys | None,
    platform: exports.Platform | None,
    item: list[str],
    rest: list[str],
) -> tuple[Table, list[str]]:
    """The one column of the labels, or one of ticks for each class; with their JSON opened."""
    if key is not None:
        # A key may name a part of a column's JSON, or what the headings of some boxes start with.
        name = str(key[0] if isinstance(key, list) else key).casefold()
        table = exports.opened(table, [t for t in rest if name.startswith(f"{t.casefold()}.")])
        parts = [title for title in table.columns if title.casefold().startswith(f"{name}.")]
        is_start = parts and isinstance(key, str) and name not in map(str.casefold, table.columns)
        found = parts if is_start else titles_of(table, key)
    elif platform is not None and exports.matching(table, platform.answers):
        found = [title for title in exports.matching(table, platform.answers) if title in rest]
    else:
        for pattern in platform.others if platform else ():
            rest = [title for title in rest if title not in exports.matching(table, (pattern,))]
        found = _likeliest(table, item, rest, platform is not None)
    unopened, table = set(table.columns) - set(found), exports.opened(table, found)
    found = [title for title in table.columns if title not in unopened]
    found = [title for title in found if len(table[title].values)] or found
    is_one_question = isinstance(key, list) or len({t.rpartition(".")[0] for t in found}) == 1
    are_boxes = is_one_question and all(_ticks(table[title]) is not None for title in found)
    # Answer.urgent and Answer.spam may be two questions; Answer.pet.cat is a box of one.
    if len(found) == 1 or (are_boxes and (key is not None or found[0].count(".") > 1)):
        return table, found
    which = listing(found or rest or table.columns)
    raise InputError(
        f"{table.name}: cannot tell which column holds the `label` ({which}). "
        "Set that key to it; or to a list of columns, if each is a box to tick for one class."
    )


def _likeliest(table: Table, item: list[str], rest: list[str], is_export: bool) -> list[str]:
    """An item's own data is the same in all of its rows, and the labels are not."""

    def varies(title: str) -> bool:
        cells = pd.DataFrame({key: table[key].codes for key in (*item, title)})
        return bool(cells[cells[title] >= 0].drop_duplicates().duplicated(item).any())

    def is_serial(title: str) -> bool:  # such as annotation_id
        return words.fold(title).endswith("id") and len(table[title].values) > 2

    if is_export:
        varying = list(filter(varies, rest)) or rest
        # Label Studio's own heading tells the answer from the task's data and other questions.
        return ["choice"] if "choice" in varying else varying
    usual = [t for t in rest if words.heading(t) in LABEL | CHOICE and not is_serial(t)]
    if len(rest) == 1 or len(usual) != 1 or varies(usual[0]):
        return usual
    few = [t for t in rest if len(table[t].values) <= limits.CLASSES.most and not is_serial(t)]
    return usual + [title for title in few if varies(title) and table[title].strays]


def _ticks(column: Column) -> Array | None:
    """Which cells are ticked; None if the column is no box."""
    folded = list(map(words.fold, column.spellings))
    if not set(folded) <= words.YES | words.NO | {"x", "on"}:
        return None
    return column.per_cell([word not in words.NO for word in folded], False, bool)


def _ticked(table: Table, titles: list[str]) -> Column:
    """The class of each row is the end of the heading under which it has a tick."""
    ticks = np.column_stack([_ticks(table[title]) for title in titles])  # type: ignore[misc]
    for row in np.flatnonzero(ticks.sum(axis=1) > 1)[:1]:
        raise InputError(
            f"{table.where(row)}: several boxes are ticked ({listing(np.array(titles)[ticks[row]])}"
            "), and a label is one class. Set `label` to one box, to ask about that class alone."
        )
    group = titles[0].removesuffix(".on").rpartition(".")[0] + "."
    is_grouped = all(title.startswith(group) for title in titles) and group[0].isalpha()
    classes = [title.removesuffix(".on")[len(group) * is_grouped :] for title in titles]
    cells = np.where(ticks.any(axis=1), np.array(classes, object)[ticks.argmax(axis=1)], None)
    return Column(table, pd.Series(cells, table.cells.index, name=listing(titles, 3)))


def _single(labels: Column) -> Column:
    labels.refuse_lists(problem := "holds several answers. Make a column with one in a row.")
    for value, text in enumerate(() if labels.holds_numbers else labels.spellings):
        if text.startswith(('{"', "[{", '["', "['", "{'", "[[")):
            raise labels.refusal(value, problem)
    return labels
