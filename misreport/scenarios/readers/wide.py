"""A sheet with a column of labels for each labeler, or for each item."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from misreport.base import limits
from misreport.base.errors import InputError, blame, listing
from misreport.scenarios.readers import words
from misreport.scenarios.readers.column import Column
from misreport.scenarios.readers.labels import meanings
from misreport.scenarios.readers.names import Keys, different_columns, titles_of
from misreport.scenarios.readers.table import Table

# Words in the heading of a labeler's column, and in that of some other column.
_PEOPLE = re.compile("label|worker|annotat|rater|rating|judg|coder|voter|answer|response")
_NOBODY = re.compile(
    r"\b(gold|truth|true|actual|correct|expected|final|majority|consensus|agreement|total|sum|mean"
    r"|average|avg|conf|confidence|time|(note|comment|remark)s?)\b"
)


def unclear_columns(table: Table, what: str) -> InputError:
    return InputError(
        f"{table.name}: cannot tell {what} ({listing(table.columns)}). With a row per label, set "
        "`item`, `labeler` and `label`. With a row per item, set only `item`; with a row per "
        "labeler, only `labeler`. Then `label` may list the columns of labels."
    )


def wide_labels(
    table: Table, titles: dict[str, list[str]], key: Keys | None, aside: list[str], is_told: bool
) -> tuple[Column, list[str]]:
    """A row for each item and a column for each labeler, or the other way round.

    Gives the labels, and their columns. If it `is_told`, the scenario says that it has this form.
    """
    noun, other = ("item", "labeler") if titles["item"] else ("labeler", "item")
    across = titles_of(table, key) or [t for t in table.columns if t not in titles[noun] + aside]
    different_columns(table, {noun: titles[noun], "label": across})
    if not across:
        raise InputError(f"{table.name}: there is only one column. Check `separator`.")
    with blame(table.name):
        limits.LABELS.check(len(table) * len(across), "Keep fewer labelers or items.")
    labels, repeats = table.stacked(across), table.cells.duplicated(titles[noun]).mean()
    are_people = [bool(_PEOPLE.search(title.casefold())) for title in across]
    # Numbers under other headings may be counts of the votes for each class.
    is_clear = key or all(are_people) or (labels.strays and not any(are_people))
    if key is None and repeats < 0.5:
        _check_labelers(table, across, labels, other)
    if (repeats >= 0.5 and key is None) or not (
        is_told or (is_clear and across[1:] and not repeats)
    ):
        raise unclear_columns(table, "what the columns hold")
    return labels, across


def _check_labelers(table: Table, across: list[str], labels: Column, noun: str) -> None:
    """A column of remarks, of right answers or of totals would count as one more labeler."""
    places, classes = pd.factorize(np.array(meanings(labels.spellings), object))
    columns = [own[own >= 0] for own in labels.per_cell(places, -1, int).reshape(len(across), -1)]
    used = [np.unique(own) for own in columns]
    users = np.bincount(np.concatenate(used))
    # Headings such as worker_1, label_1, worker_2 and label_2 are of two kinds.
    kinds = [re.sub(r"\d+", "", title) for title in across]
    pairs = {(kind, label) for kind, own in zip(kinds, used, strict=True) for label in own.tolist()}
    kinds_using, sizes = np.bincount([label for _, label in pairs]), Counter(kinds)
    are_shares = ((labels.readings >= 0) & (labels.readings <= 1)).all()
    for title, kind, own in zip(across, kinds, columns, strict=True):
        is_other_kind = 1 < sizes[kind] < len(kinds) and len(own) and (kinds_using[own] == 1).all()
        is_lone = (users[own] == 1).sum() > max(2, len(own) / 2)
        is_apart = len(classes) > 2 and (is_lone or is_other_kind) and not are_shares
        heading = words.heading(words.spaced(title))
        # An item may be a sentence, which has such words by chance.
        if is_apart or (_NOBODY.search if noun == "labeler" else _NOBODY.fullmatch)(heading):
            raise InputError(
                f"{table.name}: column {title!r} may not hold the labels of one {noun}. "
                "Set `label` to the list of the columns that do."
            )
