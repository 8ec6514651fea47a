"""Whose rows a model is trained and scored on: real groups of a table, or generated conditions."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, counted, listing
from misreport.mechanisms.training.newton import sigmoid
from misreport.scenarios.groups import Groups
from misreport.scenarios.readers import words
from misreport.scenarios.readers.table import Key, Table

BLANK = "(blank)"
FEW_ROWS = 30


@dataclass(frozen=True, eq=False)
class Suppliers:
    """As it stands, all have the table's own population, and their samples differ by chance."""

    kind: ClassVar[str] = "samples"
    labels: Array
    fitted: Array
    test: Array

    @property
    def chances(self) -> Array | None:
        """That a user is each supplier; None if they are equal."""
        return None

    def population(self, supplier: int, held_out: bool = True) -> tuple[Array, Array]:
        """A supplier's held-out or training rows, and weights for them that sum to 1."""
        return _evenly(self.test if held_out else self.fitted)

    def notes(self) -> list[str]:
        return []


@dataclass(frozen=True, eq=False)
class LocalConditions(Suppliers):
    """Real rows, reweighted so that each supplier has its own share of the positive class."""

    kind = "generated"
    rates: Array

    def population(self, supplier: int, held_out: bool = True) -> tuple[Array, Array]:
        rows, rate = self.test if held_out else self.fitted, self.rates[supplier]
        labels = self.labels[rows]
        return rows, (np.array([1 - rate, rate]) / np.bincount(labels))[labels]

    def notes(self) -> list[str]:
        low, high = np.quantile(self.rates, [0.05, 0.95])
        return [
            "The suppliers are generated: real rows, reweighted so that nine in ten suppliers have "
            f"from {low:.0%} to {high:.0%} of the positive class."
        ]


def local_samples(
    labels: Array, fitted: Array, spread: float, count: int, rows: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Each supplier's rate, normal in log-odds around the table's, and a sample drawn at it."""
    limits.DRAWN_ROWS.check(count * rows, "Lower `draws` or `rows`.")
    bad, good = (fitted[labels[fitted] == label] for label in (0, 1))
    rates = sigmoid(np.log(len(good) / len(bad)) + spread * rng.standard_normal(count))
    is_good = rng.random((count, rows)) < rates[:, None]
    return rates, np.where(is_good, *(rng.choice(side, (count, rows)) for side in (good, bad)))


@dataclass(frozen=True, eq=False)
class RealGroups(Suppliers):
    """The values of one column. A supplier counts for its share of the held-out rows."""

    kind = "real"
    column: str
    groups: Groups
    _rows: dict[tuple[int, bool], Array] = field(default_factory=dict)

    @cached_property
    def scored(self) -> Array:
        """The groups that have a held-out row. They are the suppliers."""
        return np.unique(self.groups.of[self.test])

    @property
    def chances(self) -> Array:
        return np.bincount(self.groups.of[self.test])[self.scored] / len(self.test)

    def population(self, supplier: int, held_out: bool = True) -> tuple[Array, Array]:
        if (supplier, held_out) not in self._rows:
            rows = self.test if held_out else self.fitted
            self._rows[supplier, held_out] = rows[self.groups.of[rows] == self.scored[supplier]]
        return _evenly(self._rows[supplier, held_out])

    def notes(self) -> list[str]:
        names, sizes = np.array(self.groups.names), self.groups.sizes
        positives = np.bincount(self.groups.of, self.labels)
        scored = np.isin(np.arange(len(names)), self.scored)
        cases = {
            f"With under {FEW_ROWS} rows, so kept near the pooled model": scored
            & (sizes < FEW_ROWS),
            "With rows of only one class": scored & ((positives == 0) | (positives == sizes)),
            "Too small to hold a row out, so used only in the pooled model": ~scored,
        }
        return [
            f"The suppliers are the {counted(int(scored.sum()), 'value')} of {self.column!r}, with "
            f"{sizes[scored].min():,} to {sizes.max():,} rows each.",
            *(
                f"{case}: {listing(names[these].tolist(), 8)}."
                for case, these in cases.items()
                if these.any()
            ),
        ]


def _evenly(rows: Array) -> tuple[Array, Array]:
    return rows, np.full(len(rows), 1 / len(rows))


def values_of(table: Table, key: Key) -> Groups:
    """The rows by their value in a column. Blank cells make the last group.

    Letter case does not tell values apart, but digits are codes: 007 is not 7.
    """
    column = table[key]
    numbers = np.nan_to_num(column.readings, nan=np.inf) if not column.strays else None
    ranks = {name: rank for rank, name in enumerate(column.order)}
    keys = {
        name: (ranks.get(name, 0), 0 if numbers is None else numbers[value], words.fold(name))
        for value, name in enumerate(column.categories)
    }
    places = {name: place for place, name in enumerate(sorted(keys, key=keys.__getitem__))}
    of = column.per_cell([places[name] for name in column.categories], len(places), np.intp)
    return Groups([*places, BLANK], of)


def groups_of(table: Table, key: Key, kept: Array, limit: limits.Limit) -> Groups:
    """The values that occur among the kept rows."""
    values = values_of(table, key)
    present, places = np.unique(values.of[kept], return_inverse=True)
    limit.check(len(present), f"Name a column with fewer values than {table.column(key)!r} has.")
    return Groups([values.names[place] for place in present], places)


def check_several(suppliers: RealGroups) -> None:
    if len(suppliers.scored) < 2:
        raise InputError(
            f"fewer than two values of {suppliers.column!r} have enough rows to hold one out. "
            "Name the column that says who supplied each row."
        )
