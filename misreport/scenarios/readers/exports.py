"""Which columns of a crowd's table hold what, in plain tables and in two platforms' exports."""

import numpy as np

from misreport.arrays import Array
from misreport.errors import InputError, listing
from misreport.scenarios.readers import names, words
from misreport.scenarios.readers.answers import serials
from misreport.scenarios.readers.table import Key, Table

LABEL_STUDIO = frozenset({"annotation_id", "annotator", "id"})
BOOKKEEPING = LABEL_STUDIO | {"created_at", "updated_at", "lead_time", "agreement", "was_cancelled"}
# A column, and its values for work that was thrown out.
WITHDRAWN = {"assignmentstatus": {"rejected"}, "was_cancelled": words.YES}


def columns_of(table: Table, item: Key | None, labeler: Key | None, label: Key | None) -> list[str]:
    """The columns of the item, the labeler and the label: as given, or else by their headings."""
    titles = {words.fold(title): title for title in table.columns}
    answers: list[str] = []
    if {"hitid", "workerid"} <= titles.keys():
        usual = titles["hitid"], titles["workerid"]
        answers = [
            title
            for folded, title in titles.items()
            if folded.startswith("answer.") and table[title].spellings
        ]
    elif titles.keys() >= LABEL_STUDIO:
        usual = titles["id"], titles["annotator"]
        others = [title for folded, title in titles.items() if folded not in BOOKKEEPING]
        # The task's own data is the same in all of its rows, and an answer need not be.
        answers = [title for title in others if _varies_within(table, title, usual[0])]
    else:
        usual = names.headed(table, words.ITEM), names.headed(table, words.LABELER)  # type: ignore[assignment]
    headed = names.headed(table, words.LABEL | words.CHOICE, but=serials(table))
    found = *usual, headed or (answers[0] if len(answers) == 1 else None)
    keys = dict(zip(("item", "labeler", "label"), (item, labeler, label), strict=True))
    chosen = {
        key: own if own is not None else at
        for (key, own), at in zip(keys.items(), found, strict=True)
    }
    if lacking := [f"`{key}`" for key, column in chosen.items() if column is None]:
        among = answers if answers and lacking == ["`label`"] else table.columns
        raise InputError(
            f"{table.name}: cannot tell which column holds the {' or '.join(lacking)} "
            f"({listing(among)}). Name it by that key. The table needs a row for each label; "
            "pandas.melt makes one from a column for each labeler or class."
        )
    return names.different_columns(table, **{k: c for k, c in chosen.items() if c is not None})


def _varies_within(table: Table, title: str, item: str) -> bool:
    pairs = np.unique(np.column_stack([table[item].codes, table[title].codes]), axis=0)
    return len(pairs) > len(np.unique(pairs[:, 0]))


def withdrawn(table: Table) -> Array:
    """Marks the rows that the export itself says not to count."""
    marked = np.zeros(len(table), bool)
    for title in table.columns:
        if values := WITHDRAWN.get(words.fold(title)):
            column = table[title]
            marked |= column.per_cell(
                [words.fold(s) in values for s in column.spellings], False, bool
            )
    return marked
