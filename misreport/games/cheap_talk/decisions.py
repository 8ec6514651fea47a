"""What deployed models approve among their own suppliers' held-out rows, and what that earns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import blame
from misreport.games.cheap_talk.earnings import Earnings
from misreport.games.cheap_talk.schema import Stakes
from misreport.games.cheap_talk.suppliers import groups_of
from misreport.games.cheap_talk.trained import TrainedTable
from misreport.mechanisms.cheap_talk.axis import Axis
from misreport.mechanisms.training.newton import sigmoid
from misreport.scenarios.groups import Groups
from misreport.sim.intervals import Estimate
from misreport.sim.summaries import Segments

REMEMBERED = 2_000_000  # numbers in the tallies that are kept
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
    """A row is approved where its calibrated chance is above the break-even."""

    def __init__(self, trained: TrainedTable, stakes: Stakes | None) -> None:
        assert trained.suppliers is not None
        self.trained, self.suppliers, self.stakes = trained, trained.suppliers, stakes
        # Without stakes both errors count alike, or, with balanced weights, both classes do.
        positives = self.suppliers.labels[self.suppliers.fitted].mean()
        even = positives if trained.trainer.task.class_weight else 0.5
        self._least_chance = stakes.break_even if stakes else even
        self.cut = trained.calibration.margin_at(self._least_chance)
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

    def earnings(
        self, approvals: Callable[[int, Array], Array], costs: Array | None = None
    ) -> Earnings:
        """`approvals` gives, for a supplier and its rows, the chance that each is approved.

        `costs` are by supplier, per application. With no stakes, a right decision earns 1.
        """
        labels, stakes = self.suppliers.labels, self.stakes
        refused, approved = ([0, 0], [-stakes.loss, stakes.gain]) if stakes else ([1, 0], [0, 1])
        by_row, by_supplier, rate = np.zeros(len(labels)), np.zeros(len(self.chances)), 0.0
        for supplier, chance in enumerate(self.chances):
            rows, weights = self.suppliers.population(supplier)
            shares = approvals(supplier, rows)
            earned = shares * np.take(approved, labels[rows]) + (1 - shares) * np.take(
                refused, labels[rows]
            )
            earned = weights * (earned - (0.0 if costs is None else costs[supplier]))
            by_row[rows] += chance * earned
            by_supplier[supplier], rate = earned.sum(), rate + chance * float(weights @ shares)
        drawn = by_supplier if self.suppliers.chances is None else np.zeros(2)
        return Earnings(by_row[self.suppliers.test], drawn, rate)

    @cached_property
    def honest(self) -> Earnings:
        return self.earnings(lambda own, rows: self.approved(self.trained.further[own], rows))

    @cached_property
    def worth(self) -> Worth:
        approved = self._pooled_chances() > self._least_chance
        usual = self.earnings(lambda _, rows: approved[rows])
        return Worth((self.honest - usual).estimate(), usual.mean)

    def exchange_rate(self, bias: Array) -> float:
        """The profit that a unit of squared distance costs; 0 if there is nothing to tell it by.

        It is what the pooled model, by its own chances, expects to lose if moved by the bias.
        """
        if self.stakes is None or not bias.any():
            return 0.0
        rows, least = self.suppliers.fitted, self._least_chance
        good = self._pooled_chances()[rows]
        values = np.abs(good * self.stakes.gain - (1 - good) * self.stakes.loss)
        # The same shift in log-odds, on the scale of the pooled model's margins.
        shift = bias * self.trained.calibration.slope / self.trained.pooled_calibration.slope
        flips = [(self._pooled_chances(s)[rows] > least) != (good > least) for s in (shift, -shift)]
        return float(np.mean(values * flips) / (bias @ bias))

    def _pooled_chances(self, shift: Array | float = 0.0) -> Array:
        """That each row of the table is good, by the pooled model moved by `shift`."""
        trained = self.trained
        assert trained.pooled is not None
        margins = trained.trainer.margins(trained.pooled + shift, trained.features)
        return sigmoid(trained.pooled_calibration.log_odds(margins))
