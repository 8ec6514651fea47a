"""Reports that get more of a labeler's real labels adopted than its real labels do."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.crowds.aggregator import Aggregator, Consensus
from misreport.mechanisms.crowds.labels import CrowdLabels

FEW_REPORTS = 256  # a labeler with no more possible reports has them all tried
CONCEDED = (1.0, 0.5, 0.75)  # shares of the lost items
OVERHEAD = 5_000  # an aggregation costs as much as this many more labels would


@dataclass(frozen=True, eq=False)
class Attempt:
    """The best `report` found for a labeler's `rows`, and the share of its real labels that were
    adopted `before` and are `after`. It is `complete` if every report was tried."""

    rows: Array
    report: Array
    before: float
    after: float
    complete: bool
    work: int

    @property
    def gain(self) -> float:
        return self.after - self.before


def best_lie(
    table: CrowdLabels, real: Array, labeler: int, mechanism: Aggregator, standing: Consensus
) -> Attempt:
    """`table` holds everyone's reports, `standing` their outcome, and `real` the real labels."""
    rows = np.flatnonzero(table.labelers == labeler)
    items, wanted, classes = table.items[rows], real[rows], table.shape[2]
    before = float(standing.chances[items, wanted].mean())
    complete = len(rows) * np.log(classes) <= np.log(FEW_REPORTS) + 1e-9
    reports = (
        map(np.array, product(range(classes), repeat=len(rows)))
        if complete
        else _concessions(items, wanted, standing)
    )
    best, after, tried = table.labels[rows], before, 0
    for report in reports if before < 1 else ():
        outcome = mechanism.aggregate(table.relabelled(report, rows))
        adopted, tried = float(outcome.chances[items, wanted].mean()), tried + 1
        is_smaller = (
            abs(adopted - after) < 1e-9
            and after > before
            and (report != wanted).sum() < (best != wanted).sum()
        )
        if adopted > after + 1e-9 or is_smaller:
            best, after = report, adopted
    work = tried * (len(table.labels) + OVERHEAD)
    return Attempt(rows, best, before, after, bool(complete or before == 1), work)


def _concessions(items: Array, wanted: Array, standing: Consensus) -> Iterator[Array]:
    """Agreeing on items that it would lose anyway buys a labeler weight on the close ones.

    The most hopeless are conceded first.
    """
    lost = np.flatnonzero(standing.chances[items, wanted] == 0)
    lost = lost[standing.beliefs[items[lost], wanted[lost]].argsort(kind="stable")]
    for count in dict.fromkeys(int(np.ceil(share * len(lost))) for share in CONCEDED):
        report = wanted.copy()
        report[lost[:count]] = standing.chances[items[lost[:count]]].argmax(axis=1)
        yield report
