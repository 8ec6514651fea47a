"""What deployed models approve among their own suppliers' held-out rows, and what that earns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from misreport import limits
from misreport.arrays import Array
from misreport.errors import blame
from misreport.games.cheap_talk.schema import Stakes
from misreport.games.cheap_talk.suppliers import groups_of
from misreport.games.cheap_talk.trained import TrainedTable
from misreport.mechanisms.cheap_talk.axis import Axis
from misreport.scenarios.groups import Groups
from misreport.sim.intervals import Estimate
from misreport.sim.summaries import Segments

REMEMBERED = 2_000_000  # numbers in the tallies that are kept
NORMAL_95 = 1.959964
MATERIAL = 0.01  # of what the pooled model gets
# A share of one metric's rows, and that metric: its mean over rounds is weighted by it.
SHARES_OF = {"bad_rate": "approval_rate", "extra_bad_rate": "extra_approvals"}


@dataclass(frozen=True)
class Worth:
    """What suppliers' own models add to what the `pooled` one gets: in profit, or else accuracy."""

    gain: Estimate
    pooled: float

    @property
    def is_material(self) -> bool:
        """With enough rows any difference is clear, so it must also be large enough to matter."""
        return self.gain.side > 0 and (self.gain.low or 0.0) > MATERIAL * abs(self.pooled)


class Decisions:
    """With stakes, a row is approved where its calibrated chance is above the break-even."""

    def __init__(self, trained: TrainedTable, stakes: Stakes | None) -> None:
        assert trained.suppliers is not None
        self.trained, self.suppliers, self.stakes = trained, trained.suppliers, stakes
        self.cut = trained.calibration.margin_at(stakes.break_even) if stakes else 0.0
        table, kept, chances = trained.table, trained.dataset.kept, self.suppliers.chances
        count = len(trained.further)
        self.chances = np.full(count, 1 / count) if chances is None else chances
        with blame("stakes.segments"):
            self._segments: dict[str, Groups] = {
                table.column(key): groups_of(table, key, kept, limits.SEGMENTS)
                for key in (stakes.segments if stakes else ())
            }
        self._tallies: dict[tuple[int, bytes], Array] = {}

    def approved(self, model: Array, rows: Array) -> Array:
        return self.trained.trainer.margins(model, self.trained.features[rows]) > self.cut

    def tally(
        self, suppliers: Array, models: Array, axis: Axis, weights: Array | None = None
    ) -> Array:
        """The mean over these suppliers, each with the model beside it, as `axis` turns them.

        It holds shares of rows, indexed by segment (0 is everyone), class, whether the supplier's
        own model approves, and whether the deployed one does.
        """
        each = [self._tally(*pair, axis) for pair in zip(suppliers.tolist(), models, strict=True)]
        return np.average(each, axis=0, weights=weights)

    def _tally(self, supplier: int, model: Array, axis: Axis) -> Array:
        if (key := (supplier, model.tobytes())) not in self._tallies:
            rows, weights = self.suppliers.population(supplier)
            honest = self.approved(self.trained.further[supplier], rows)
            approved = self.approved(axis.turn(model), rows)
            cells = 4 * self.suppliers.labels[rows] + 2 * honest + approved
            parts = [np.bincount(cells, weights, 8)] + [
                np.bincount(8 * groups.of[rows] + cells, weights, 8 * len(groups.names))
                for groups in self._segments.values()
            ]
            tally = np.concatenate(parts).reshape(-1, 2, 2, 2)
            if len(self._tallies) * (tally.size + model.size) > REMEMBERED:
                self._tallies = {}
            self._tallies[key] = tally
        return self._tallies[key]

    def metrics(self, tally: Array, segment: int = 0) -> dict[str, float]:
        with np.errstate(invalid="ignore"):
            shares = tally[segment] / tally[segment].sum()
            bad, good = approved = shares[:, :, 1].sum(axis=1)
            extra = shares[:, 0, 1]
            metrics = {"approval_rate": approved.sum(), "accuracy": good + shares[0, :, 0].sum()}
            if self.stakes is not None:
                metrics.update(
                    profit=self.stakes.gain * good - self.stakes.loss * bad,
                    bad_rate=bad / approved.sum(),
                    extra_approvals=extra.sum(),
                    extra_bad_rate=extra[0] / extra.sum(),
                )
        return {name: float(value) for name, value in metrics.items()}

    def segments(self, tally: Array) -> Segments:
        places = iter(range(1, len(tally)))
        return {
            column: {name: self.metrics(tally, next(places)) for name in groups.names}
            for column, groups in self._segments.items()
        }

    @cached_property
    def worth(self) -> Worth:
        """The 95% interval allows for the chance of which rows were held out, and of which
        suppliers were drawn, unless they are real."""
        labels, test, pooled = self.suppliers.labels, self.suppliers.test, self.trained.pooled
        assert pooled is not None
        values = np.array([-self.stakes.loss, self.stakes.gain] if self.stakes else [-1.0, 1.0])
        by_row, by_supplier, base = np.zeros(len(labels)), np.zeros(len(self.chances)), 0.0
        for supplier, model in enumerate(self.trained.further):
            rows, weights = self.suppliers.population(supplier)
            own, usual = self.approved(model, rows), self.approved(pooled, rows)
            gains = weights * (1.0 * own - usual) * values[labels[rows]]
            by_row[rows] += self.chances[supplier] * gains
            by_supplier[supplier] = gains.sum()
            earned = usual * values[labels[rows]] if self.stakes else usual == labels[rows]
            base += self.chances[supplier] * float(weights @ earned)
        variance = len(test) * by_row[test].var(ddof=1)
        if self.suppliers.chances is None:
            variance += by_supplier.var(ddof=1) / len(by_supplier)
        mean, margin = float(by_row.sum()), NORMAL_95 * float(variance) ** 0.5
        return Worth(Estimate(mean, mean - margin, mean + margin), base)
