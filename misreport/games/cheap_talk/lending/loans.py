"""A lender's table as arrays, in an order that depends on no name and no position in the file."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame
from misreport.games.cheap_talk.dataset import Dataset
from misreport.games.cheap_talk.lending.columns import (
    groups_of,
    numbers_of,
    outcomes_of,
    periods_of,
)
from misreport.games.cheap_talk.lending.outcomes import two_classes
from misreport.games.cheap_talk.schema import Bootstrapped
from misreport.games.cheap_talk.trained import read_rows
from misreport.mechanisms.training.classifiers import Classifier
from misreport.mechanisms.training.encoding import Encoder
from misreport.scenarios.files import Files
from misreport.scenarios.groups import Groups
from misreport.scenarios.readers.table import Table

OVERSTATING = 0.05  # the level of the sign test on a supplier's verified rows


@dataclass(frozen=True, eq=False)
class Inputs:
    """What models see of some rows. `design` has the encoded features, centred, and then a 1.

    `frame` has, as they were read, any columns that the learner's model takes in that form.
    """

    design: Array
    frame: pd.DataFrame

    def __getitem__(self, rows: Array) -> "Inputs":
        return Inputs(self.design[rows], self.frame.iloc[rows])


@dataclass(frozen=True, eq=False)
class Encoding:
    encoder: Encoder
    centre: Array
    as_read: list[str]

    def __call__(self, features: pd.DataFrame) -> Inputs:
        design = np.ones((len(features), len(self.centre) + 1))
        np.subtract(self.encoder(features), self.centre, out=design[:, :-1])
        return Inputs(design, features[self.as_read])


@dataclass(frozen=True, eq=False)
class Loans:
    """`labels` are the verified outcomes where there are any, and otherwise those `reported`.

    `outcomes` names all of the target's classes, the good one last. A table with no column of
    suppliers, or of periods, has one of each.
    """

    table: Table
    dataset: Dataset
    outcomes: list[str]
    encoding: Encoding
    inputs: Inputs
    labels: Array
    verified: Array | None
    suppliers: Groups
    periods: Groups

    @property
    def reported(self) -> Array:
        return self.dataset.labels

    @property
    def mismatches(self) -> tuple[Array, Array]:
        """By supplier, the rows that it called good but were verified as bad, and the reverse."""
        of, count, gaps = self.suppliers.of, len(self.suppliers.names), self.reported - self.labels
        return np.bincount(of[gaps > 0], minlength=count), np.bincount(
            of[gaps < 0], minlength=count
        )

    def overstating(self) -> Array:
        """Whether each supplier has clearly called more bad rows good than the reverse."""
        from scipy.special import bdtr

        over, under = self.mismatches
        return bdtr(under, over + under, 0.5) <= OVERSTATING

    def trusted(self) -> Array:
        """The rows to learn from: all but the unverified ones of a supplier who overstates."""
        unverified = True if self.verified is None else ~self.verified
        return ~(unverified & self.overstating()[self.suppliers.of])


def read_loans(prior: Bootstrapped, files: Files) -> Loans:
    table, read = read_rows(prior, files)
    dataset, kept = two_classes(read, prior.data.positive), read.kept
    suppliers = periods = Groups([""], np.zeros(len(kept), int))
    if prior.by is not None:
        with blame("prior.by"):
            suppliers = groups_of(table, prior.by, kept, limits.SUPPLIERS)
            if len(suppliers.names) < 2:
                raise InputError("it has only one value. Name the column of who supplied each row.")
    if prior.time is not None:
        with blame("prior.time"):
            periods = periods_of(table, prior.time, kept)
    order, suppliers = _by_content(dataset, suppliers, periods)
    features, kept, verified = dataset.features.iloc[order], kept[order], None
    # From here on only the columns' names are needed, and a large table is dear to keep twice.
    dataset = replace(
        dataset, features=features[:0].copy(), labels=dataset.labels[order], kept=kept
    )
    labels, outcomes = dataset.labels, read.classes
    del read
    if prior.verified is not None:
        with blame("prior.verified"):
            found = outcomes_of(table, prior.verified, outcomes)[kept]
        labels, verified = np.where(np.isnan(found), labels, found).astype(int), ~np.isnan(found)
    as_read = []
    if prior.score is not None:
        with blame("prior.score"):
            features[score := table.column(prior.score)] = numbers_of(table, prior.score, kept)
        as_read = [score]
    elif prior.model in Classifier.known() and Classifier.find(prior.model).takes_columns():
        as_read = list(features)
    with blame("prior"):
        encoder = Encoder(features)
        encoding = Encoding(encoder, encoder(features).mean(axis=0), as_read)
    groups = (Groups(each.names, each.of[order]) for each in (suppliers, periods))
    return Loans(table, dataset, outcomes, encoding, encoding(features), labels, verified, *groups)


def _by_content(dataset: Dataset, suppliers: Groups, periods: Groups) -> tuple[Array, Groups]:
    """An order for the rows, and the suppliers numbered afresh. A category counts by its size."""
    columns = {
        title: each
        if each.dtype.kind == "f"
        else each.groupby(each, observed=True).transform("size")
        for title, each in dataset.features.items()
    }
    rows = pd.util.hash_pandas_object(pd.DataFrame(columns).astype(float), index=False).to_numpy()
    sums = np.zeros(len(suppliers.names), np.uint64)
    np.add.at(sums, suppliers.of, rows + dataset.labels.astype(np.uint64))
    ranked = sums.argsort(kind="stable")
    suppliers = Groups([suppliers.names[place] for place in ranked], ranked.argsort()[suppliers.of])
    return np.lexsort((dataset.labels, periods.of, suppliers.of, rows)), suppliers
