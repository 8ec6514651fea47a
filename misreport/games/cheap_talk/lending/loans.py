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


class Encoding:
    def __init__(self, features: pd.DataFrame, as_read: list[str]) -> None:
        self.encoder, self._as_read = Encoder(features), as_read
        self._centre = self.encoder(features).mean(axis=0)

    def __call__(self, features: pd.DataFrame) -> Inputs:
        design = np.ones((len(features), len(self._centre) + 1))
        np.subtract(self.encoder(features), self._centre, out=design[:, :-1])
        return Inputs(design, features[self._as_read])


class Loans:
    """`labels` are the `verified` outcomes where there are any, and otherwise those reported.

    `outcomes` names all of the target's classes, the good one last. A table with no column of
    suppliers, or of periods, has one of each.
    """

    verified: Array | None = None

    def __init__(self, prior: Bootstrapped, files: Files) -> None:
        table, dataset = read_rows(prior, files)
        self.table, self.outcomes = table, dataset.classes
        dataset, kept = two_classes(dataset, prior.data.positive), dataset.kept
        suppliers = periods = Groups([""], np.zeros(len(kept), int))
        if prior.by is not None:
            with blame("prior.by"):
                suppliers = groups_of(table, prior.by, kept, limits.SUPPLIERS)
                if len(suppliers.names) < 2:
                    raise InputError(
                        "it has only one value. Name the column of who supplied each row."
                    )
        if prior.time is not None:
            with blame("prior.time"):
                periods = periods_of(table, prior.time, kept)
        order, suppliers = _by_content(dataset, suppliers, periods)
        self.suppliers, self.periods = (Groups(g.names, g.of[order]) for g in (suppliers, periods))
        features, labels, kept = dataset.features.iloc[order], dataset.labels[order], kept[order]
        # Only the columns' names are needed now, and a large table is dear to keep twice.
        dataset = replace(dataset, features=features[:0].copy(), labels=labels, kept=kept)
        self.dataset, self.labels = dataset, labels
        if prior.verified is not None:
            with blame("prior.verified"):
                found = outcomes_of(table, prior.verified, self.outcomes)[kept]
            self.verified = ~np.isnan(found)
            self.labels = np.where(self.verified, found, self.labels).astype(int)
        as_read = []
        if prior.score is not None:
            with blame("prior.score"):
                features[score := table.column(prior.score)] = numbers_of(table, prior.score, kept)
            as_read = [score]
        elif prior.model in Classifier.known() and Classifier.find(prior.model).takes_columns():
            as_read = list(features)
        with blame("prior"):
            self.encoding = Encoding(features, as_read)
        self.inputs = self.encoding(features)

    @property
    def mismatches(self) -> list[Array]:
        """By supplier, the rows that it called good but were verified as bad, and the reverse."""
        of, gaps = self.suppliers.of, self.dataset.labels - self.labels
        return [
            np.bincount(of[gaps == gap], minlength=len(self.suppliers.names)) for gap in (1, -1)
        ]

    def overstating(self) -> Array:
        """Whether each supplier has clearly called more bad rows good than the reverse."""
        from scipy.special import bdtr

        over, under = self.mismatches
        return bdtr(under, over + under, 0.5) <= OVERSTATING

    def trusted(self) -> Array:
        """The rows to learn from: all but the unverified ones of a supplier who overstates."""
        unverified = True if self.verified is None else ~self.verified
        return ~(unverified & self.overstating()[self.suppliers.of])


def _by_content(dataset: Dataset, suppliers: Groups, periods: Groups) -> tuple[Array, Groups]:
    """An order for the rows, and the suppliers numbered afresh. A category counts by its size."""
    columns = dataset.features.apply(
        lambda c: c if c.dtype.kind == "f" else c.groupby(c, observed=True).transform("size")
    )
    rows = pd.util.hash_pandas_object(columns.astype(float), index=False).to_numpy()
    sums = np.zeros(len(suppliers.names), np.uint64)
    np.add.at(sums, suppliers.of, rows + dataset.labels.astype(np.uint64))
    ranked = sums.argsort(kind="stable")
    suppliers = Groups([suppliers.names[place] for place in ranked], ranked.argsort()[suppliers.of])
    return np.lexsort((dataset.labels, periods.of, suppliers.of, rows)), suppliers
