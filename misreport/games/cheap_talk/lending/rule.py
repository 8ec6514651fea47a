"""A remedy as a lender applies it: to new applications, given the rows that a supplier reports."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from misreport.base.arrays import Array
from misreport.base.errors import InputError, listing
from misreport.games.cheap_talk.lending.columns import (
    break_even,
    outcomes_of,
    refuse,
    stakes_of,
    values_of,
)
from misreport.games.cheap_talk.lending.decisions import Decisions
from misreport.games.cheap_talk.lending.loans import Encoding, Inputs
from misreport.games.cheap_talk.lending.scores import Scorer
from misreport.games.cheap_talk.schema import Stakes
from misreport.mechanisms.cheap_talk.axis import Axis
from misreport.mechanisms.cheap_talk.remedies.rules import RandomRule, unwrapped
from misreport.mechanisms.cheap_talk.rules import Rule
from misreport.mechanisms.training.local import Correcting
from misreport.scenarios.frames import parquet_bytes
from misreport.scenarios.readers import words
from misreport.scenarios.readers.labels import alike
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.outline import Expected
from misreport.scenarios.readers.table import Table, read_table


@dataclass(frozen=True, eq=False)
class Columns:
    """How a DataFrame is read so that it means what the lender's table did."""

    layout: Layout
    categories: Mapping[str, Sequence[str] | None]  # by feature; None for numbers
    encoding: Encoding
    target: str
    outcomes: Sequence[str]
    by: str | None

    def table(self, name: str, frame: pd.DataFrame) -> Table:
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"{name} must be a DataFrame, with the columns of the lender's table.")
        return read_table(name, parquet_bytes(frame), self.layout, Expected())

    def inputs(self, table: Table) -> Inputs:
        features = {title: self._feature(table, title) for title in self.categories}
        return self.encoding(pd.DataFrame(features))

    def _feature(self, table: Table, title: str) -> Array | pd.Categorical:
        if f"{title}=(blank)" not in self.encoding.encoder.names:
            is_blank = (
                table[title].codes < 0 if self.categories[title] else np.isnan(table.numbers(title))
            )
            refuse(
                table,
                title,
                np.arange(len(table)),
                is_blank,
                "a value, as the model has seen no blank there",
            )
        if (known := self.categories[title]) is None:
            return table.numbers(title)
        places = _places(table[title].spellings, known)
        spelt = zip(table[title].spellings, places, strict=True)
        names = [own if place < 0 else known[place] for own, place in spelt]
        if new := sorted(set(names) - set(known)):
            doubt = f"{table.name}: the lender's table has no {listing(new, 4)} in column {title!r}"
            warnings.warn(f"{doubt}, so the model knows nothing of them.", stacklevel=2)
        return pd.Categorical(table[title].per_cell(names, None, object))

    def suppliers(self, table: Table) -> Array | None:
        """Each row's, in one letter case, if the table names them."""
        if self.by is None or words.fold(self.by) not in map(words.fold, table.columns):
            return None
        groups = values_of(table, self.by)
        return np.array([words.fold(name) for name in groups.names], object)[groups.of]


@dataclass(frozen=True, eq=False, repr=False)
class LendingRule:
    """What `remedy(...).rule` gives for a lender. It holds models, and none of the table's rows."""

    name: str
    in_words: str
    columns: Columns
    stakes: Stakes
    scorer: Scorer
    history: Mapping[str, Array]  # each supplier's correction, if the rule starts from it
    unheard: frozenset[str]  # the suppliers who were caught overstating
    correcting: Correcting
    axis: Axis
    answer: Rule | None  # to a supplier's own correction; None if reports are not read
    added: Array  # by a learner who has the bias

    @classmethod
    def of(
        cls,
        name: str,
        in_words: str,
        decisions: Decisions,
        axis: Axis,
        answer: Rule | None,
        added: Array,
    ) -> "LendingRule":
        suppliers, loans, prior = decisions.suppliers, decisions.loans, decisions.suppliers.prior
        categories = {
            title: None if kind == np.float64 else kind.categories.tolist()
            for title, kind in loans.dataset.features.dtypes.items()
        }
        by = None if prior.by is None else loans.table.column(prior.by)
        layout = Layout(missing=prior.data.missing, decimal=prior.data.decimal, drop_rows=[])
        columns = Columns(
            layout, categories, loans.encoding, loans.dataset.target, loans.outcomes, by
        )
        names = [words.fold(name) for name in loans.suppliers.names]
        own = dict(zip(names, suppliers.history.corrections, strict=True))
        history = own if suppliers.has_periods or (by and answer is None) else {}
        unheard = frozenset(compress(names, loans.overstating()))
        models = suppliers.history.scorer, history, unheard, suppliers.correcting
        return cls(name, in_words, columns, decisions.terms, *models, axis, answer, added)

    def __repr__(self) -> str:
        return f"<LendingRule {self.name}: {self.in_words}>"

    def approves(
        self,
        applications: pd.DataFrame,
        reported_rows: pd.DataFrame | None = None,
        seed: int | None = None,
        verified: bool = False,
    ) -> Array:
        """Whether each application is approved, if its supplier reports these rows with outcomes.

        If both tables have the column of suppliers, each supplier's rows speak for its own
        applications. A lottery is drawn with the `seed`. Rows that you have `verified` are believed
        in full, as those of a report that a spot check has seen.
        """
        if isinstance(applications, pd.DataFrame) and applications.empty:
            return np.zeros(len(applications), bool)
        table = self.columns.table("applications", applications)
        is_silent = reported_rows is None or (
            isinstance(reported_rows, pd.DataFrame) and not len(reported_rows)
        )
        reported = None if is_silent else self.columns.table("reported_rows", reported_rows)
        whose, reporting = self._suppliers(table, reported)
        inputs, rng = self.columns.inputs(table), np.random.default_rng(seed)
        log_odds, asked = self._usual(inputs, whose), self._asked(reported, reporting)
        for supplier in np.unique(whose):
            own, request = whose == supplier, asked.get(supplier, np.zeros(len(self.added)))
            if verified:
                granted = request + self.axis.turn(self.added)
            else:
                granted = self._granted(request * (supplier not in self.unheard), rng)
            log_odds[own] += inputs.design[own] @ granted
        return log_odds > break_even(*stakes_of(table, self.stakes, np.arange(len(table))))

    def check_chance(self, reported_rows: pd.DataFrame) -> float:
        """With which one supplier's report is to be checked. It is 0 but under spot checks."""
        reported = self.columns.table("reported_rows", reported_rows)
        whose = self._suppliers(reported, None)[0]
        if len(set(whose)) > 1:
            raise InputError("reported_rows: give one supplier's rows at a time.")
        for request in self._asked(reported, whose).values():
            assert self.answer is not None
            answer, heard = unwrapped(self.answer, self.axis.turn(request)[None])
            if isinstance(answer, RandomRule):
                return float(answer.draws(heard)[2][0])
        return 0.0

    def _suppliers(self, table: Table, reported: Table | None) -> tuple[Array, Array]:
        """Those of the applications and of the reported rows. One table may name them for both."""
        tables = [table] if reported is None else [table, reported]
        named = [self.columns.suppliers(each) for each in tables]
        names = {name for each in named if each is not None for name in each}
        if any(each is None for each in named) and (len(names) > 1 or (self.history and not names)):
            raise InputError(
                f"the rule needs to know whose rows these are. Add the column {self.columns.by!r}."
            )
        if self.history and (new := sorted(names - self.history.keys())):
            doubt = f"The lender has no history of {listing(new, 4)}"
            warnings.warn(f"{doubt}, so the rule starts from the pooled model.", stacklevel=3)
        only = next(iter(names), "")
        filled = [
            np.full(len(t), only, object) if n is None else n
            for t, n in zip(tables, named, strict=True)
        ]
        return filled[0], filled[-1]

    def _usual(self, inputs: Inputs, whose: Array) -> Array:
        """The log-odds before any report."""
        log_odds = self.scorer.log_odds(inputs)
        for supplier in self.history.keys() & set(whose):
            log_odds[whose == supplier] += inputs.design[whose == supplier] @ self.history[supplier]
        return log_odds

    def _asked(self, reported: Table | None, whose: Array) -> dict[str, Array]:
        """The correction that each supplier's rows call for."""
        if reported is None or self.answer is None:
            return {}
        inputs = self.columns.inputs(reported)
        labels = outcomes_of(reported, self.columns.target, self.columns.outcomes)
        offsets, asked = self._usual(inputs, whose), {}
        for supplier in np.unique(whose):
            own = (whose == supplier) & ~np.isnan(labels)
            asked[supplier] = self.correcting(inputs.design[own], labels[own], offsets[own])
        return asked

    def _granted(self, asked: Array, rng: np.random.Generator) -> Array:
        heard = self.axis.turn(asked)[None]
        if self.answer is None:
            return self.axis.turn(self.added)
        answer, heard = unwrapped(self.answer, heard)
        if isinstance(answer, RandomRule):
            granted = answer.enact(heard, heard, np.array([[rng.random(), 1.0]])).models
        else:
            granted = answer.respond(heard)
        return self.axis.turn(granted[0] + self.added)


def _places(spellings: Sequence[str], known: Sequence[str]) -> list[int]:
    """Where each stands among the known categories, or −1."""
    folded = {words.fold(name): place for place, name in enumerate(known)}
    return [
        folded[word] if (word := words.fold(own)) in folded else [*alike(own, known), -1][0]
        for own in spellings
    ]
