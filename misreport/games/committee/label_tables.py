"""Labels of two classes as a table of labelers by items; the true labels; and weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, counted
from misreport.scenarios.readers import names
from misreport.scenarios.readers.answers import ITEM, LABEL, LABELER, VERDICT, Answers, read_answers
from misreport.scenarios.readers.labels import Label, read_binary
from misreport.scenarios.readers.table import Key, Table

WEIGHT = {"weight", "weights"}


@dataclass(frozen=True, eq=False)
class LabelTable:
    """`labels` is labelers × items, from 0 to 1, and NaN where an item was not labelled."""

    labelers: list[str]
    items: list[str]
    labels: Array
    positive: str
    negative: str
    titles: dict[str, list[str]]  # the columns of the item and of the labeler


def read_labels(
    table: Table, section: Any, positive: Label | None, giver: str = "labeler"
) -> LabelTable:
    """`giver` is what the notes call one who gives labels."""
    return _assembled(read_answers(table, section), positive, giver)


def read_truth(
    table: Table, item: names.Keys | None, label: Key | None, positive: Label | None
) -> LabelTable:
    keys = {"item": (item, ITEM), "label": (label, LABEL | VERDICT)}
    titles, label = names.name_and_value(table, **keys)
    answers = Answers(table, {"item": titles, "labeler": []}, table[label], [label])
    return _assembled(answers, positive, "source")


def read_weights(
    table: Table, labeler: names.Keys | None = None, weight: Key | None = None
) -> dict[str, float]:
    who, weight = names.name_and_value(table, labeler=(labeler, LABELER), weight=(weight, WEIGHT))
    labelers, weights = names.unique_names(table, who, "labeler", "labeler"), table.numbers(weight)
    if (wrong := np.flatnonzero(~(weights > 0))).size:
        raise InputError(
            f"{table.where(wrong[0])}: the weight of {labelers[wrong[0]]!r} must be a number "
            f"above 0; got {table.text(weight)[wrong[0]] or 'nothing'}."
        )
    return dict(zip(labelers, weights.tolist(), strict=True))


def _assembled(answers: Answers, positive: Label | None, giver: str) -> LabelTable:
    table, column = answers.table, answers.labels
    values, positive = read_binary(column, positive)
    given = answers.given(values, ~np.isnan(values))
    labelers, items = list(given.labelers), list(given.items)
    with blame(table.name):
        limits.LABELS.check(len(labelers) * len(items), "Keep fewer labelers or items.")
    labels = np.full((len(labelers), len(items)), np.nan)
    labels[given.of_labeler, given.of_item] = given.labels
    table.summarise(
        f"{counted(len(given.labels), 'label')} from {counted(len(table), 'row')}: "
        f"{counted(len(labelers), giver)} and {counted(len(items), 'item')}; "
        f"{positive!r} is positive."
    )
    noes = [column.spellings[code] for code in column.codes[values == 0][:1]]
    negative = noes[0] if noes else "0" if positive == "1" else f"not {positive}"
    return LabelTable(labelers, items, labels, positive, negative, answers.titles)
