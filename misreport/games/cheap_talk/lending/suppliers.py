"""What each supplier knows, as a correction to the learner's score, and the rows that test it.

Rows are dealt into folds. A *type* is a supplier's correction as it would be without one fold, and
is scored on that fold. So every row is held out once.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, counted, listing
from misreport.base.progress import TRAINING, counting
from misreport.games.cheap_talk.lending.loans import Loans
from misreport.games.cheap_talk.lending.scores import CrossFit, Scorer
from misreport.games.cheap_talk.schema import Bootstrapped
from misreport.mechanisms.training.calibration import logistic_fit
from misreport.mechanisms.training.local import Correcting, corrections
from misreport.mechanisms.training.newton import sigmoid
from misreport.scenarios.files import Files
from misreport.sim.intervals import FEWEST_UNITS

FEW_ROWS = 30
TOGETHER = 0.05  # the level of the test for a change that suppliers share
MOST_SCORED = 2000  # rows for one generated supplier
PERSISTENCE = (0.5, 0.0, 1.0)  # the shares of the last period's change that may be taken to last


@dataclass(frozen=True, eq=False)
class Types:
    """Type k is scored on `rows[starts[k]:stops[k]]`, with `weights[k]` for a bad and a good row.

    For each of those rows, `offsets` are the log-odds that a type corrects, and `pooled` those of
    the one model of all suppliers.
    """

    models: Array
    chances: Array
    starts: Array
    stops: Array
    weights: Array
    rows: Array
    offsets: Array
    pooled: Array


def suppliers_of(prior: Bootstrapped, files: Files) -> "Suppliers":
    loans, rng = Loans(prior, files), np.random.default_rng(prior.seed)
    # Never within a supplier's outcomes, or its training rows would tell of its held-out ones.
    dealt = np.lexsort((rng.random(len(loans.labels)), loans.labels, loans.periods.of))
    real = RealSuppliers if prior.time is None else SuppliersByPeriod
    kind = GeneratedSuppliers if prior.by is None else real
    with blame("prior"), threadpool_limits(1, "blas"):
        return kind(prior, loans, dealt.argsort() % prior.folds, rng)


class Suppliers(ABC):
    """Users hold the `types`. The solver's prior is the `known` corrections, with their chances.

    The best model that needs no reports is the `scorer` with each supplier's `corrections`. They
    and `correcting` use every row, and so serve new applications alone. `unseen` has each row's
    log-odds by a pooled model that did not train on it.
    """

    kind = "real"  # or "generated", or "samples" that differ only by chance
    are_known = False  # whether the learner's history holds all that they know
    has_periods = False
    markets: Array | None = None  # for each row, its part of the table that moves independently
    types: Types
    known: tuple[Array, Array]
    scorer: Scorer
    corrections: Array
    correcting: Correcting
    unseen: Array

    def __init__(
        self, prior: Bootstrapped, loans: Loans, folds: Array, rng: np.random.Generator
    ) -> None:
        self.prior, self.loans, self._folds, self._rng = prior, loans, folds, rng
        self._trusted = loans.trusted()
        self.notes: list[str] = []
        self._fit()

    @abstractmethod
    def _fit(self) -> None: ...

    def applied(self, models: Array) -> Array:
        """What each row's own supplier's correction adds to its log-odds."""
        return np.einsum("ij,ij->i", self.loans.inputs.design, models[self.loans.suppliers.of])


class GeneratedSuppliers(Suppliers):
    """Each draws real rows at its own rate of good ones, and is scored at that rate."""

    def _fit(self) -> None:
        prior, labels, draws = self.prior, self.loans.labels, self.prior.draws
        design, size = self.loans.inputs.design, prior.rows or len(labels)
        limits.DRAWN_ROWS.check(2 * draws * size, "Lower `draws` or `rows`.")
        limits.PARAMETERS.check(2 * draws * design.shape[1], "Lower `draws`.")
        shifts = (prior.spread or 0.0) * self._rng.standard_normal(2 * draws)
        rates = sigmoid(np.log(labels.mean() / (1 - labels.mean())) + shifts)
        fold_of = np.arange(2 * draws) % draws % prior.folds
        models, offsets = np.zeros((2 * draws, design.shape[1])), np.empty(len(labels))
        fits = CrossFit(prior, self.loans, self._folds, self._trusted)
        for fold in counting(TRAINING, range(min(prior.folds, draws))):
            unseen, held, own = fits.scorer(fold)[1], self._folds == fold, fold_of == fold
            bad, good = (np.flatnonzero(~held & (labels == label)) for label in (0, 1))
            is_good = self._rng.random(shape := (own.sum(), size)) < rates[own, None]
            drawn = np.where(is_good, self._rng.choice(good, shape), self._rng.choice(bad, shape))
            # Only their rates differ. Slopes would learn the chance in the table that all share.
            models[own, -1:], self.correcting = corrections(design[:, -1:], labels, unseen, drawn)
            offsets[held] = unseen[held]
        self.types = self._scored(models[draws:], rates[draws:], fold_of[draws:], offsets)
        self.known = models[:draws], self.types.chances
        self.corrections = np.zeros((1, design.shape[1]))
        self.scorer, self.unseen = fits.scorer()
        self.kind = "samples" if prior.spread is None else "generated"
        if prior.spread is not None:
            low, high = np.quantile(rates, [0.05, 0.95])
            self.notes.append(
                "The suppliers are generated: real rows, reweighted so that nine in ten suppliers "
                f"have from {low:.0%} to {high:.0%} of the positive class."
            )

    def _scored(self, models: Array, rates: Array, fold_of: Array, offsets: Array) -> Types:
        labels, folds, count = self.loans.labels, self.prior.folds, len(models)
        rows = np.lexsort((self._rng.random(len(labels)), self._folds))
        edges = self._folds[rows].searchsorted(np.arange(folds + 1))
        # In a large table, the suppliers of a fold share its rows out.
        shares = min(-(-edges[1] // MOST_SCORED), max(count // folds, 1))
        share, length = np.arange(count) // folds % shares, np.diff(edges)[fold_of]
        starts, stops = (edges[fold_of] + length * (share + end) // shares for end in (0, 1))
        good = np.diff(np.append(0, labels[rows].cumsum())[[starts, stops]], axis=0)[0]
        if not (counts := np.column_stack([stops - starts - good, good])).all():
            raise InputError("too few rows have one of the outcomes to hold some out. Add rows.")
        weights, even = np.column_stack([1 - rates, rates]) / counts, np.full(count, 1 / count)
        return Types(models, even, starts, stops, weights, rows, offsets[rows], offsets[rows])


class RealSuppliers(Suppliers):
    """Those of the column `by`, who know only their rows in the table."""

    are_known = True

    def _fit(self) -> None:
        fits = CrossFit(self.prior, self.loans, self._folds, self._trusted)
        offsets, models = np.empty(len(self._folds)), []
        for fold in counting(TRAINING, range(self.prior.folds)):
            unseen, held = fits.scorer(fold)[1], self._folds == fold
            offsets[held] = unseen[held]
            models.append(self._corrected(~held, unseen)[0])
        self.scorer, self.unseen = fits.scorer()
        self.corrections, self.correcting = self._corrected(self._trusted, self.unseen)
        self.types = self._scored(self._folds, models, offsets, offsets)
        self.known, self.notes = (self.types.models, self.types.chances), self._notes()

    def _samples(self, among: Array, groups: Array, count: int) -> list[Array]:
        """Each group's trusted rows among these, or as many of them as `rows` allows."""
        rows = self._rng.permutation(np.flatnonzero(among & self._trusted))
        rows = rows[groups[rows].argsort(kind="stable")]
        edges = groups[rows].searchsorted(np.arange(1, count))
        return [own[: self.prior.rows] for own in np.split(rows, edges)]

    def _corrected(self, among: Array, offsets: Array) -> tuple[Array, Correcting]:
        loans = self.loans
        samples = self._samples(among, loans.suppliers.of, len(loans.suppliers.names))
        return corrections(loans.inputs.design, loans.labels, offsets, samples)

    def _scored(self, parts: Array, models: list[Array], offsets: Array, pooled: Array) -> Types:
        """`parts` says which of the `models` did not see each row, or is −1 if none scores it.

        A type counts for its share of the rows.
        """
        loans = self.loans
        rows = np.flatnonzero((parts >= 0) & (True if loans.verified is None else loans.verified))
        if len(np.unique(loans.labels[rows])) < 2:
            raise InputError("the rows to score on, which must be verified, lack an outcome.")
        type_of = (parts * len(loans.suppliers.names) + loans.suppliers.of)[rows]
        rows, (present, sizes) = rows[type_of.argsort(kind="stable")], np.unique_counts(type_of)
        limits.SUPPORT.check(len(sizes), "Use fewer suppliers or periods.")
        stops, weights = sizes.cumsum(), np.column_stack([1 / sizes, 1 / sizes])
        held, chances = np.vstack(models)[present], sizes / len(rows)
        return Types(
            held, chances, stops - sizes, stops, weights, rows, offsets[rows], pooled[rows]
        )

    def _notes(self) -> list[str]:
        loans, groups = self.loans, self.loans.suppliers
        sizes, positives = groups.sizes, np.bincount(groups.of, loans.labels)
        untrusted = np.bincount(groups.of, ~self._trusted)
        cases = {
            f"With under {FEW_ROWS} rows, so kept near the pooled model": sizes < FEW_ROWS,
            "With rows of only one class": (positives == 0) | (positives == sizes),
            "Overstating, so that only their verified rows are learned from": untrusted,
        }
        notes = [
            f"The suppliers are the {counted(len(sizes), 'value')} of "
            f"{loans.table.column(self.prior.by or 0)!r}, with {sizes.min():,} to "
            f"{sizes.max():,} rows each."
        ]
        for case, these in cases.items():
            if named := sorted(groups.names[place] for place in np.flatnonzero(these).tolist()):
                notes.append(f"{case}: {listing(named, 8)}.")
        if loans.verified is not None:
            notes.append(
                f"Profit is scored on the {loans.verified.sum():,} verified rows, which are taken "
                "to be a random sample."
            )
        return notes


class SuppliersByPeriod(RealSuppliers):
    """A type is what has changed since the learner's history, which ends a period earlier."""

    are_known, has_periods = False, True

    def _fit(self) -> None:
        loans, periods, trusted, scored = self.loans, self.loans.periods, self._trusted, []
        models: list[Array] = []
        misfits, parts = np.zeros(len(PERSISTENCE)), np.full(len(loans.labels), -1)
        predicted, pooled = np.full((2, len(loans.labels)), np.nan)
        for period in counting(TRAINING, range(1, len(periods.names))):
            earlier, now = loans.labels[trusted & (periods.of < period)], periods.of == period
            if np.bincount(earlier, minlength=2).min() < 2 * self.prior.folds:
                continue
            _, unseen, lasting, recent = self._before(period)
            each = [unseen + self.applied(lasting + share * recent) for share in PERSISTENCE]
            offsets, signs = each[misfits.argmin()], 1 - 2 * loans.labels
            misfits += [np.logaddexp(0, signs * one)[now & trusted].sum() for one in each]
            predicted[now], pooled[now] = offsets[now], unseen[now]
            parts[now] = len(models) + self._folds[now]
            for fold in range(self.prior.folds):
                models.append(self._corrected(now & (self._folds != fold), offsets)[0])
            scored.append(periods.names[period])
        if not scored:
            raise InputError(
                "no period has enough rows before it to learn from. Add rows.", ["time"]
            )
        self.scorer, self.unseen, lasting, recent = self._before(len(periods.names))
        self.corrections = lasting + PERSISTENCE[misfits.argmin()] * recent
        cells = periods.of * len(loans.suppliers.names) + loans.suppliers.of
        samples = self._samples(parts >= 0, cells, cells.max() + 1)
        self.correcting = Correcting.chosen(loans.inputs.design, loans.labels, predicted, samples)
        self.types = types = self._scored(parts, models, predicted, pooled)
        # Which way things will change is just what the learner cannot know beforehand.
        self.known = np.vstack([types.models, -types.models]), np.tile(types.chances, 2) / 2
        self.notes = [
            *self._notes(),
            f"The periods that are scored are {listing(scored, 8)}. In each, the learner's history "
            "ends with the period before, and a supplier also knows its other rows of that period.",
        ]
        # A market's move lasts into later periods, and enters the history that they start from.
        self.markets = loans.suppliers.of
        if len(loans.suppliers.names) < FEWEST_UNITS or _move_together(loans, predicted, trusted):
            self.markets = periods.of
            self.notes.append(
                "The suppliers are too few, or their markets move together, so each period counts "
                "as one observation."
            )

    def _before(self, period: int) -> tuple[Scorer, Array, Array, Array]:
        """The pooled model of the earlier periods with its log-odds, and each supplier's
        correction from all those periods, and a further one from the last of them."""
        loans, of = self.loans, self.loans.periods.of
        earlier, last = self._trusted & (of < period), self._trusted & (of == period - 1)
        scorer, unseen = CrossFit(self.prior, loans, self._folds, earlier).scorer()
        unseen = np.where(of < period, unseen, scorer.log_odds(loans.inputs))
        lasting = self._corrected(earlier, unseen)[0]
        offsets, intercept = unseen + self.applied(lasting), loans.inputs.design[last, -1:]
        (shared,) = logistic_fit(intercept, loans.labels[last], np.ones(1), offsets[last])
        recent = self._corrected(last, offsets + shared)[0]
        recent[:, -1] += shared
        return scorer, unseen, lasting, recent


def _move_together(loans: Loans, predicted: Array, trusted: Array) -> bool:
    """An F test of whether each period's surprises, supplier by supplier, have a mean of zero."""
    from scipy.special import fdtrc

    rows, count = trusted & ~np.isnan(predicted), len(loans.suppliers.names)
    cells, of = np.unique_inverse((loans.periods.of * count + loans.suppliers.of)[rows])
    chances = sigmoid(predicted[rows])
    excess = np.bincount(of, loans.labels[rows] - chances)
    # In log-odds. The 1 keeps a few rows from making a large surprise.
    surprises = excess / (1 + np.bincount(of, chances * (1 - chances)))
    _, periods, sizes = np.unique(cells // count, return_inverse=True, return_counts=True)
    means, freedom = np.bincount(periods, surprises) / sizes, len(cells) - len(sizes)
    if not (within := np.square(surprises - means[periods]).sum()):
        return True
    ratio = (sizes @ means**2 / len(sizes)) / (within / freedom)
    return bool(fdtrc(len(sizes), freedom, ratio) < TOGETHER)
