"""A remedy as a lender applies it: to new applications, given the rows that a supplier reports."""

import warnings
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
from misreport.games.cheap_talk.lending.loans import Inputs, Loans
from misreport.games.cheap_talk.schema import Bootstrapped
from misreport.mechanisms.cheap_talk.axis import Axis
from misreport.mechanisms.cheap_talk.remedies.rules import RandomRule, deployments, unwrapped
from misreport.mechanisms.cheap_talk.rules import Rule
from misreport.mechanisms.remedies import NO_REPORTS
from misreport.scenarios.frames import parquet_bytes
from misreport.scenarios.readers import words
from misreport.scenarios.readers.labels import alike
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.outline import Expected
from misreport.scenarios.readers.table import Table, read_table


class Columns:
    """How a DataFrame is read so that it means what the lender's table did."""

    def __init__(self, loans: Loans, prior: Bootstrapped) -> None:
        self._layout = Layout(missing=prior.data.missing, decimal=prior.data.decimal, drop_rows=[])
        self._encoding, self._outcomes = loans.encoding, loans.outcomes
        self._target = loans.dataset.target
        self.by = None if prior.by is None else loans.table.column(prior.by)
        self._categories = {
            title: None if kind == np.float64 else kind.categories.tolist()
            for title, kind in loans.dataset.features.dtypes.items()
        }

    def table(self, name: str, frame: pd.DataFrame) -> Table:
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"{name} must be a DataFrame, with the columns of the lender's table.")
        return read_table(name, parquet_bytes(frame), self._layout, Expected())

    def inputs(self, table: Table) -> Inputs:
        features = {title: self._feature(table, title) for title in self._categories}
        return self._encoding(pd.DataFrame(features))

    def labels(self, table: Table) -> Array:
        return outcomes_of(table, self._target, self._outcomes)

    def _feature(self, table: Table, title: str) -> Array | pd.Categorical:
        known = self._categories[title]
        if f"{title}=(blank)" not in self._encoding.encoder.names:
            is_blank = table[title].codes < 0 if known else np.isnan(table.numbers(title))
            wanted = "a value, as the model has seen no blank there"
            refuse(table, title, np.arange(len(table)), is_blank, wanted)
        if known is None:
            return table.numbers(title)
        folded = {words.fold(name): name for name in known}
        names = [
            folded.get(words.fold(own)) or next((known[place] for place in alike(own, known)), own)
            for own in table[title].spellings
        ]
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


class LendingRule:
    """What `remedy(...).rule` gives for a lender. It holds models, and none of the table's rows."""

    def __init__(
        self, name: str, in_words: str, rule: Rule, decisions: Decisions, axis: Axis, added: Array
    ) -> None:
        """The `rule` answers a supplier's own correction. A learner with a bias has it `added`."""
        suppliers, loans = decisions.suppliers, decisions.loans
        self.name, self.in_words, self._stakes = name, in_words, decisions.terms
        self._rule, self._axis, self._added = None if name == NO_REPORTS else rule, axis, added
        self._scorer, self._correcting = suppliers.scorer, suppliers.correcting
        self._columns = Columns(loans, suppliers.prior)
        names = [words.fold(each) for each in loans.suppliers.names]
        uses_history = suppliers.has_periods or (suppliers.are_known and name == NO_REPORTS)
        self._history = dict(zip(names, suppliers.corrections, strict=True)) if uses_history else {}
        self._overstating = frozenset(compress(names, loans.overstating()))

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
        table, reported = self._columns.table("applications", applications), None
        has_no_rows = isinstance(reported_rows, pd.DataFrame) and not len(reported_rows)
        if reported_rows is not None and not has_no_rows:
            reported = self._columns.table("reported_rows", reported_rows)
        whose, reporting = self._suppliers(table, reported)
        inputs, rng = self._columns.inputs(table), np.random.default_rng(seed)
        log_odds, asked = self._usual(inputs, whose), self._asked(reported, reporting)
        for supplier in np.unique(whose):
            own, heard = whose == supplier, asked.get(supplier, np.zeros((1, len(self._added))))
            if not verified:
                heard = self._granted(heard * (supplier not in self._overstating), rng)
            log_odds[own] += inputs.design[own] @ self._axis.turn(heard[0] + self._added)
        return log_odds > break_even(*stakes_of(table, self._stakes, np.arange(len(table))))

    def check_chance(self, reported_rows: pd.DataFrame) -> float:
        """With which one supplier's report is to be checked. It is 0 but under spot checks."""
        reported = self._columns.table("reported_rows", reported_rows)
        whose = self._suppliers(reported, None)[0]
        if len(set(whose)) > 1:
            raise InputError("reported_rows: give one supplier's rows at a time.")
        if self._rule is None or not len(whose):
            return 0.0
        heard = self._asked(reported, whose)[whose[0]]
        return float(deployments(self._rule, heard, heard)[1][0])

    def _suppliers(self, table: Table, reported: Table | None) -> tuple[Array, Array]:
        """Those of the applications and of the reported rows. One table may name them for both."""
        tables = table, table if reported is None else reported
        named = [self._columns.suppliers(each) for each in tables]
        names = {name for each in named if each is not None for name in each}
        if any(each is None for each in named) and (
            len(names) > 1 or (self._history and not names)
        ):
            fix = f"Add the column {self._columns.by!r}."
            raise InputError(f"the rule needs to know whose rows these are. {fix}")
        if self._history and (new := sorted(names - self._history.keys())):
            doubt = f"The lender has no history of {listing(new, 4)}"
            warnings.warn(f"{doubt}, so the rule starts from the pooled model.", stacklevel=3)
        only, pairs = next(iter(names), ""), zip(tables, named, strict=True)
        whose, reporting = (np.full(len(t), only, object) if n is None else n for t, n in pairs)
        return whose, reporting

    def _usual(self, inputs: Inputs, whose: Array) -> Array:
        """The log-odds before any report."""
        log_odds = self._scorer.log_odds(inputs)
        for supplier in self._history.keys() & set(whose):
            own = whose == supplier
            log_odds[own] += inputs.design[own] @ self._history[supplier]
        return log_odds

    def _asked(self, reported: Table | None, whose: Array) -> dict[str, Array]:
        """Each supplier's report: the correction that its rows call for, turned to the axis."""
        if reported is None or self._rule is None:
            return {}
        inputs, labels = self._columns.inputs(reported), self._columns.labels(reported)
        offsets, asked = self._usual(inputs, whose), {}
        for supplier in np.unique(whose):
            own = (whose == supplier) & ~np.isnan(labels)
            correction = self._correcting(inputs.design[own], labels[own], offsets[own])
            asked[supplier] = self._axis.turn(correction)[None]
        return asked

    def _granted(self, heard: Array, rng: np.random.Generator) -> Array:
        if self._rule is None:
            return np.zeros(heard.shape)
        rule, heard = unwrapped(self._rule, heard)
        if isinstance(rule, RandomRule):
            return rule.enact(heard, heard, np.array([[rng.random(), 1.0]])).models
        return rule.respond(heard)
