"""What deployed models approve among their suppliers' held-out rows, and what that earns."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import blame
from misreport.games.cheap_talk.lending.columns import break_even, groups_of, stakes_of
from misreport.games.cheap_talk.lending.suppliers import Suppliers
from misreport.games.cheap_talk.schema import Stakes
from misreport.mechanisms.training.newton import sigmoid
from misreport.scenarios.groups import Groups
from misreport.sim.intervals import Measured

BLOCKS = 400  # into which rows are gathered, to tell how far a figure depends on them
REMEMBERED = 2_000_000  # numbers in the models whose totals are kept
# Each metric is a ratio of two sums over the rows. The last four need stakes.
RATIOS = {
    "approval_rate": ("approved", "all"),
    "accuracy": ("right", "all"),
    "profit": ("profit", "all"),
    "bad_rate": ("bad", "approved"),
    "extra_approvals": ("extra", "all"),
    "extra_bad_rate": ("extra bad", "extra"),
}
# A share of one metric's rows, and that metric: its mean over rounds is weighted by it.
SHARES_OF = {"bad_rate": "approval_rate", "extra_bad_rate": "extra_approvals"}
Figures = dict[str, Measured]


@dataclass(eq=False)
class Tally:
    """The weight with which each type was met, and with which each case was approved."""

    met: Array
    approved: Array
    check_rate: float = 0.0  # the share of reports whose check is paid for


class Decisions:
    """A *case* is a type with one of its rows. It is approved if the row's log-odds, with the
    deployed correction, are above the break-even."""

    most_scored = 1000  # of a round's deployed models

    def __init__(self, suppliers: Suppliers, stakes: Stakes | None) -> None:
        self.suppliers, self.stakes = suppliers, stakes
        loans, types = self.loans, self.types = suppliers.loans, suppliers.types
        self.dataset, self.width = loans.dataset, types.models.shape[1]
        # Without stakes both errors count alike, or, with balanced weights, both classes do.
        share = float(loans.labels.mean()) if suppliers.prior.class_weight else 0.5
        self.terms = stakes or Stakes(gain=1 - share, loss=share)
        gains, losses = stakes_of(loans.table, self.terms, kept := loans.dataset.kept)
        self.cuts = break_even(gains, losses)
        self._gains, self._losses = gains[types.rows], losses[types.rows]
        self._design = loans.inputs.design[types.rows]
        self._margins = types.offsets - self.cuts[types.rows]
        self.measure = "profit" if stakes else "accuracy"  # by which decisions are judged
        self.metrics = list(RATIOS)[: None if stakes else 2]
        sizes = types.stops - types.starts
        self._firsts = np.append(0, sizes.cumsum())
        self.type_of = np.arange(len(sizes)).repeat(sizes)
        self._place = np.arange(sizes.sum()) + (types.starts - self._firsts[:-1])[self.type_of]
        self.row_of = types.rows[self._place]
        self._bad = loans.labels[self.row_of] == 0
        self._weights = types.weights[self.type_of, loans.labels[self.row_of]]
        self._payoffs = np.where(self._bad, -self._losses[self._place], self._gains[self._place])
        with blame("stakes.segments"):
            self.segments = {
                loans.table.column(key): groups_of(loans.table, key, kept, limits.SEGMENTS)
                for key in self.terms.segments
            }
        self._totals: dict[tuple[int, bytes], Array] = {}

    def description(self) -> dict[str, Any]:
        labels = self.loans.labels[self.types.rows]
        return {
            "rows": len(self.loans.table),
            "features": self.width - 1,
            "parameters": self.width,
            "evaluation_rows": len(labels),
            "class_weight": self.suppliers.prior.class_weight,
            "commonest_share": np.bincount(labels).max() / len(labels),
        }

    def lenient(self) -> Array:
        """The direction of more approvals. The features are centred, so it is the intercept."""
        return np.eye(1, self.width, self.width - 1)[0]

    def _margins_of(self, type_: int, model: Array) -> Array:
        rows = slice(self.types.starts[type_], self.types.stops[type_])
        return self._margins[rows] + self._design[rows] @ model

    def _cases(self, type_: int) -> slice:
        return slice(self._firsts[type_], self._firsts[type_ + 1])

    @cached_property
    def honest_margins(self) -> Array:
        return np.concatenate([self._margins_of(*each) for each in enumerate(self.types.models)])

    @cached_property
    def case_weights(self) -> Array:
        """They sum to 1."""
        return self._weights * self.types.chances[self.type_of]

    def moves(self, direction: Array) -> Array:
        """What this correction adds to each case's margin."""
        return (self._design @ direction)[self._place]

    def empty(self) -> Tally:
        return Tally(np.zeros(len(self.types.models)), np.zeros(len(self.type_of)))

    def add(self, tally: Tally, types: Array, models: Array, weights: Array) -> None:
        """Each of these types meets the model beside it."""
        np.add.at(tally.met, types, weights)
        for type_, model, weight in zip(types.tolist(), models, weights.tolist(), strict=True):
            tally.approved[self._cases(type_)] += weight * (self._margins_of(type_, model) > 0)

    def approving(self, margins: Array) -> Tally:
        """If the cases have these margins."""
        return Tally(self.types.chances, self.types.chances[self.type_of] * (margins > 0))

    @property
    def pooled(self) -> Tally:
        return self.approving((self.types.pooled - self.cuts[self.types.rows])[self._place])

    @property
    def without_reports(self) -> Tally:
        known = self.suppliers.are_known
        return self.approving(self.honest_margins if known else self._margins[self._place])

    def _sums(self, met: Array | float, approved: Array, cases: slice) -> dict[str, Array]:
        weights, bad = self._weights[cases], self._bad[cases]
        every, approved = met * weights, approved * weights
        extra, lost = approved * (self.honest_margins[cases] <= 0), approved * bad
        return {
            "all": every,
            "approved": approved,
            "right": approved - 2 * lost + every * bad,
            "profit": approved * self._payoffs[cases],
            "bad": lost,
            "extra": extra,
            "extra bad": extra * bad,
        }

    def totals(self, type_: int, model: bytes) -> Array:
        """Each metric's two sums, if this type meets this model."""
        if (key := (type_, model)) not in self._totals:
            if len(self._totals) * len(model) > 8 * REMEMBERED:
                self._totals = {}
            approved = self._margins_of(type_, np.frombuffer(model)) > 0
            sums = {k: v.sum() for k, v in self._sums(1.0, approved, self._cases(type_)).items()}
            self._totals[key] = np.array([[sums[k] for k in RATIOS[m]] for m in self.metrics])
        return self._totals[key]

    def figures(self, tally: Tally, *metrics: str) -> Figures:
        everyone = Groups([""], np.zeros(len(self.loans.labels), int))
        return self.by_group(tally, everyone, *metrics)[""]

    def by_segment(self, tally: Tally) -> dict[str, dict[str, Figures]]:
        return {column: self.by_group(tally, groups) for column, groups in self.segments.items()}

    def by_group(self, tally: Tally, groups: Groups, *metrics: str) -> dict[str, Figures]:
        """For each group of rows, these metrics or else all, and how they depend on the sample."""
        metrics = metrics or tuple(self.metrics)
        sums = self._sums(tally.met[self.type_of], tally.approved, slice(None))
        needed, count = {name for metric in metrics for name in RATIOS[metric]}, len(groups.names)
        gathered, units = [], 0 if self.suppliers.markets is None else self._clusterings[-1][1]
        for clusters, size in self._clusterings:
            cells, shape = groups.of[self.row_of] * size + clusters, (count, size)
            gathered.append(
                {n: np.bincount(cells, sums[n], count * size).reshape(shape) for n in needed}
            )

        def measured(group: int, above: str, below: str) -> Measured:
            each = [Measured.ratio(one[above][group], one[below][group]) for one in gathered]
            parts = np.concatenate([one.parts for one in each])
            return Measured(each[0].mean, parts, units)

        return {
            name: {metric: measured(group, *RATIOS[metric]) for metric in metrics}
            for group, name in enumerate(groups.names)
        }

    @cached_property
    def _clusterings(self) -> list[tuple[Array, int]]:
        """What would be drawn afresh in another table: the rows, and any moving markets or
        generated suppliers."""
        ways = [self._place]
        if self.suppliers.markets is not None:
            ways.append(self.suppliers.markets[self.row_of])
        elif self.suppliers.kind != "real":
            ways.append(self.type_of)
        clusters = [np.unique(way, return_inverse=True)[1] % BLOCKS for way in ways]
        return [(each, int(each.max()) + 1) for each in clusters]

    def exchange_rate(self, bias: Array) -> float:
        """The profit that a unit of squared distance costs; 0 if there is nothing to tell it by.

        It is what the learner's score, by its own chances, expects to lose if moved by the bias.
        """
        if self.stakes is None or not bias.any():
            return 0.0
        good, moves = sigmoid(self.types.offsets), self._design @ bias
        values = np.abs(good * self._gains - (1 - good) * self._losses)
        flips = [(self._margins + side * moves > 0) != (self._margins > 0) for side in (1, -1)]
        return float(np.mean(values * flips) / (bias @ bias))


class Ledger:
    """The decisions of one run. Most types meet the same few models again and again."""

    def __init__(self, decisions: Decisions) -> None:
        self.decisions, self._tally = decisions, decisions.empty()
        self._pending: Counter[tuple[int, bytes]] = Counter()

    def enter(self, types: Array, models: Array) -> dict[str, float]:
        """A round's metrics."""
        met = list(zip(types.tolist(), map(np.ndarray.tobytes, models), strict=True))
        if len(self._pending) * models.shape[1] > REMEMBERED:
            self.tally()
        self._pending.update(met)
        above, below = np.sum([self.decisions.totals(*pair) for pair in met], axis=0).T
        with np.errstate(invalid="ignore"):
            return dict(zip(self.decisions.metrics, (above / below).tolist(), strict=True))

    def tally(self) -> Tally:
        if self._pending:
            types, models = zip(*self._pending, strict=True)
            vectors = np.frombuffer(b"".join(models)).reshape(len(types), -1)
            counts = np.array([*self._pending.values()], float)
            self.decisions.add(self._tally, np.array(types), vectors, counts)
            self._pending.clear()
        return self._tally
