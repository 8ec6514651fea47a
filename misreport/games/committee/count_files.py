"""Head counts for and against, a row per representative."""

import numpy as np
import pandas as pd

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, counted, listing
from misreport.scenarios.readers import names, numerals, words
from misreport.scenarios.readers.table import Key, Table

_FOR = {"for", "yes", "aye", "ayes", "yea", "yeas", "pro", "in favour", "in favor"}
_AGAINST = {"against", "no", "noes", "nay", "nays", "con", "contra", "opposed"}
COUNT_HEADINGS = _FOR | _AGAINST
_MOST_HEADS = 10**12


def read_counts(
    table: Table, name: names.Keys | None = None, yes: Key | None = None, no: Key | None = None
) -> tuple[list[str], Array]:
    """The names, and each one's counts. `yes` and `no` are the keys `for` and `against`."""
    with blame(table.name):
        limits.AGENTS.check(len(table), "Keep fewer rows.")
    yes = names.headed(table, _FOR) if yes is None else yes
    no = names.headed(table, _AGAINST, but=_row_counter(table)) if no is None else no
    if yes is None or no is None:
        raise InputError(
            f"{table.name}: cannot tell which columns hold the head counts "
            f"({listing(table.columns)}). Set `for` and `against`."
        )
    given = names.titles_of(table, name)
    names.different_columns(table, {"for": yes, "against": no, "name": given})
    yes, no = table.column(yes), table.column(no)
    counts = np.column_stack([_heads(table, yes), _heads(table, no)])
    is_counted = np.nan_to_num(counts).any(axis=1)
    if not len(rows := np.flatnonzero(is_counted)):
        raise InputError(f"{table.name}: nobody is for or against. Check `for` and `against`.")
    for row, side in np.argwhere(np.isnan(counts) & is_counted[:, None])[:1]:
        raise InputError(
            f"{table.where(row)}, column {(yes, no)[side]!r}: a head count must be a whole number; "
            "got nothing. Write 0, or list the row in `drop_rows`."
        )
    if titles := given or _name_columns(table, yes, no, rows):
        voters = names.unique_names(table, titles, "name", "name", rows)
    else:
        voters = [f"row {number}" for number in table.cells.index[rows]]
    counts = counts[rows].astype(np.int64)

    names.warn_of_lookalikes(table, voters, "name")
    for end in (0, -1) if len(rows) > 2 and table.layout.drop_rows != [] else ():
        if (2 * counts[end] == counts.sum(axis=0)).all():
            row = table.cells.index[rows[end]]
            table.warn(f"row {row} is the sum of the others. If a total, list it in `drop_rows`.")
    table.summarise(
        f"{counted(len(rows), 'row')}, with {counts[:, 0].sum():,} for "
        f"(column {yes!r}) and {counts[:, 1].sum():,} against (column {no!r})."
    )
    if len(idle := table.cells.index[~is_counted]):
        table.note(f"left out {words.rows(idle)}, with no votes to count.")
    return voters, counts


def _row_counter(table: Table) -> list[str]:
    """A first column of 1, 2, 3, ... is often headed "No.", and is not the votes against."""
    counting = table[0].spellings == [str(number + 1) for number in range(len(table))]
    first = table.columns[:1] if counting else []
    return first + [title for title in table.columns if title.casefold() == "no."]


def _name_columns(table: Table, yes: str, no: str, rows: Array) -> list[str]:
    """The first column of distinct names; else the fewest first ones that tell the rows apart."""
    others = [title for title in table.columns if title not in (yes, no)]
    texts = [title for title in others if table[title].strays]
    codes = pd.DataFrame({title: table[title].codes[rows] for title in texts})
    for titles in (*([t] for t in texts), *(texts[:n] for n in range(2, len(texts) + 1))):
        if not codes.duplicated(titles).any() and (codes[titles[0]] >= 0).all():
            return titles
    return texts[:1] or [t for t in others[:1] if t == table.columns[0] and len(table[t].values)]


def _heads(table: Table, title: str) -> Array:
    column, heads = table[title], table.numbers(title)
    settled = table.layout.decimal or numerals.evident_mark(column.spellings)
    for i, (text, number) in enumerate(zip(column.spellings, column.numbers(), strict=True)):
        if numerals.units(text):
            raise column.refusal(i, "is not a head count. Give the number of people.")
        # Whatever the other columns suggest, one person is seldom written 1.000.
        if not settled and "." in text and numerals.read(text, ",") > number:
            raise column.refusal(i, numerals.AMBIGUOUS)
        if not (np.isnan(number) or (0 <= number <= _MOST_HEADS and number % 1 == 0)):
            raise column.refusal(i, f"is no head count: a whole number up to {_MOST_HEADS:,}.")
    return heads
