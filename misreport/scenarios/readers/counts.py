"""Head counts for and against, a row per representative."""

from dataclasses import dataclass

import numpy as np

from misreport import limits
from misreport.arrays import Array
from misreport.errors import InputError, blame, counted, listing
from misreport.scenarios.readers import names, numerals, words
from misreport.scenarios.readers.table import Key, Table

_MOST_HEADS = 10**12


@dataclass(frozen=True, eq=False)
class Counts:
    names: list[str]
    counts: Array  # a row of (for, against) per name
    notes: list[str]
    warnings: list[str]


def read_counts(
    table: Table, name: Key | None = None, yes: Key | None = None, no: Key | None = None
) -> Counts:
    """`yes` and `no` are the scenario's keys `for` and `against`."""
    with blame(table.name):
        limits.AGENTS.check(len(table), "Keep fewer rows.")
    yes = names.headed(table, words.FOR) if yes is None else yes
    no = names.headed(table, words.AGAINST, but=_row_counter(table)) if no is None else no
    if yes is None or no is None:
        raise InputError(
            f"{table.name}: cannot tell which columns hold the head counts "
            f"({listing(table.columns)}). Set `for` and `against`."
        )
    keys = {"for": yes, "against": no} | ({} if name is None else {"name": name})
    yes, no, *given = names.different_columns(table, **keys)
    title = given[0] if given else _name_column(table, yes, no)
    counts = np.column_stack([_heads(table, yes), _heads(table, no)])
    if (nobody := np.flatnonzero(~counts.any(axis=1))).size:
        raise InputError(f"{table.where(nobody[0])}: nobody is for or against. Delete the row.")
    if title is None:
        voters = [f"row {number}" for number in table.row_numbers]
    else:
        voters = names.unique_names(table, title, "name")

    warnings = names.lookalikes(table, voters, "name") + _check_totals(table, voters, counts)
    note = (
        f"{table.name}: read {counted(len(table), 'row')}, with {counts[:, 0].sum():,} for "
        f"(column {yes!r}) and {counts[:, 1].sum():,} against (column {no!r})."
    )
    return Counts(voters, counts, [note, *table.notes], warnings)


def _row_counter(table: Table) -> list[str]:
    """A first column of 1, 2, 3, ... is often headed "No.", and is not the votes against."""
    counting = table[0].spellings == [str(number + 1) for number in range(len(table))]
    return table.columns[:1] if counting else []


def _name_column(table: Table, yes: str, no: str) -> str | None:
    """The first other column of text, one of unique names if there is any; else one of codes."""
    others = [title for title in table.columns if title not in (yes, no)]
    texts = [title for title in others if table[title].strays]
    unique = [title for title in texts if len(table[title].spellings) == len(table)]
    codes = [t for t in others[:1] if t == table.columns[0] and table[t].spellings]
    return next(iter(unique + texts + codes), None)


def _heads(table: Table, title: str) -> Array:
    column, heads = table[title], table.numbers(title)
    settled = table.decimal or numerals.evident_mark(column.spellings)
    for i, (text, number) in enumerate(zip(column.spellings, column.numbers(), strict=True)):
        if numerals.units(text):
            raise column.refusal(i, "is not a head count. Give the number of people.")
        # Whatever the other columns suggest, one person is seldom written 1.000.
        if not settled and "." in text and numerals.read(text, ",") > number:
            raise column.refusal(i, numerals.AMBIGUOUS)
    if (wrong := np.flatnonzero(~((heads >= 0) & (heads <= _MOST_HEADS) & (heads % 1 == 0)))).size:
        raise InputError(
            f"{table.where(wrong[0])}, column {title!r}: a head count must be a whole number "
            f"from 0 to {_MOST_HEADS:,}; got {table.text(title)[wrong[0]] or 'nothing'}."
        )
    return heads.astype(np.int64)


def _check_totals(table: Table, voters: list[str], counts: Array) -> list[str]:
    """A plain total in the last row is gone by now; this is for those elsewhere or in disguise."""
    is_sum = (2 * counts == counts.sum(axis=0)).all(axis=1) & (len(counts) > 2)
    for index, voter in enumerate(voters):
        word = words.fold(voter).removesuffix(":")
        if (
            words.TOTAL.fullmatch(word)
            or words.SUBTOTAL.search(word)
            or (is_sum[index] and ("total" in word or word == "all"))
        ):
            raise InputError(f"{table.where(index)}: {voter!r} is a total, not a voter. Delete it.")
    return [
        f"{table.where(index)}: these counts are the sum of all the others. "
        "If the row is a total, delete it."
        for index in (0, len(counts) - 1)
        if is_sum[index]
    ]
