"""Reports that get more of a labeler's real labels adopted than its real labels do."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.crowds.aggregator import Aggregator, Consensus
from misreport.mechanisms.crowds.labels import CrowdLabels
from misreport.mechanisms.incentives.spaces import OneOf
from misreport.mechanisms.incentives.stage import Attempt, Lie, Stage

FEW_REPORTS = 256  # a labeler with no more possible reports has them all tried
CONCEDED = (1.0, 0.5, 0.75)  # shares of the lost items
OVERHEAD = 5_000  # an aggregation costs as much as this many more labels would
LABELS_AN_OUTCOME = 500  # of an audit's budget, since a crowd's outcomes differ so much in cost


@dataclass(frozen=True, eq=False)
class Reply:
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


class CrowdStage(Stage):
    """Each labeler wants its real labels adopted. The reports have an entry for each label."""

    def __init__(self, real: CrowdLabels, mechanism: Aggregator) -> None:
        super().__init__(OneOf(range(real.shape[2])), real.labels, self._adopted)
        self.real, self.mechanism = real, mechanism

    def _adopted(self, reports: Array) -> Array:
        return self.mechanism.aggregate(self.real.relabelled(reports)).adopted(self.real)

    def rows(self, agents: Array) -> Array:
        return np.flatnonzero(np.isin(self.real.labelers, agents))

    def size_of(self, lie: Lie) -> float:
        """In labels, or those who gave just one would always lead."""
        return round((lie.gains * self.real.workloads[lie.agents]).min(), 9)

    def theorem(self, size: int) -> str | None:
        is_proved = size == 1 and self.mechanism.strategyproof
        return "a vote only helps its own label" if is_proved else None

    def hopeful(self) -> Array:
        return np.flatnonzero(self.before < 1)

    def attempts(self, size: int, budget: int) -> tuple[Iterable[Attempt], bool]:
        """Alone, the busiest labelers are tried first, while the work allows."""
        real, work, found = self.real, budget * LABELS_AN_OUTCOME, []
        if size > 1:
            return super().attempts(size, work // _work(real))
        standing = self.mechanism.aggregate(real)
        for agent in np.argsort(-real.workloads, kind="stable")[:, None]:
            best = best_lie(real, real.labels, agent[0], self.mechanism, standing)
            found.append(Attempt(agent, best.report if best.gain else None, best.complete))
            if (work := work - best.work) < 0:
                break
        return found, len(found) == real.shape[1]


def best_lie(
    table: CrowdLabels, real: Array, labeler: int, mechanism: Aggregator, standing: Consensus
) -> Reply:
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
    work = tried * _work(table)
    return Reply(rows, best, before, after, bool(complete or before == 1), work)


def _work(labels: CrowdLabels) -> int:
    """What one aggregation costs, in labels. Many classes make confusion matrices costly."""
    items, labelers, classes = labels.shape
    return len(labels.labels) + OVERHEAD + 4 * max(0, classes - 2) * (items + labelers * classes)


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
