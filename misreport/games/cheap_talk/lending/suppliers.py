"""What each supplier knows, as a correction to the learner's score, and the rows that test it.

Rows are dealt into folds. A *type* is a supplier's correction as it would be without one fold, and
is scored on that fold. So every row is held out once.
"""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, counted, listing
from misreport.base.progress import TRAINING, counting
from misreport.games.cheap_talk.lending.loans import Loans, read_loans
from misreport.games.cheap_talk.lending.scores import CrossFit, Scorer
from misreport.games.cheap_talk.schema import Bootstrapped
from misreport.mechanisms.training.calibration import logistic_fit
from misreport.mechanisms.training.local import Correcting, corrections
from misreport.mechanisms.training.newton import sigmoid
from misreport.scenarios.files import Files

FEW_ROWS = 30
TOGETHER = 0.05  # the level of the test for a change that suppliers share
MOST_SCORED = 2000  # rows for one generated supplier
PERSISTENCE = (0.5, 0.0, 1.0)  # the shares of the last period's change that may be taken to last


@dataclass(frozen=True, eq=False)
class History:
    """The best model that needs no reports: one `scorer`, with a correction for each supplier."""

    scorer: Scorer
    corrections: Array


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


@dataclass(frozen=True, eq=False)
class Suppliers:
    """Users hold the `types`. The solver's prior is the `known` corrections, with their chances.

    `history` and `correcting` use every row, and so serve new applications alone. `unseen` has
    each row's log-odds by a pooled model that did not train on it.
    """

    kind: str  # "real", "generated", or "samples" that differ only by chance
    prior: Bootstrapped
    loans: Loans
    types: Types
    known: tuple[Array, Array]
    history: History
    correcting: Correcting
    unseen: Array
    notes: list[str]
    shared_periods: int = 0  # the number scored, if the suppliers' markets move together in them

    @property
    def has_periods(self) -> bool:
        return len(self.loans.periods.names) > 1

    @property
    def are_known(self) -> bool:
        """Whether the learner's history holds all that the suppliers know."""
        return self.kind == "real" and not self.has_periods


def suppliers_of(prior: Bootstrapped, files: Files) -> Suppliers:
    loans, rng = read_loans(prior, files), np.random.default_rng(prior.seed)
    # Never within a supplier's outcomes, or its training rows would tell of its held-out ones.
    dealt = np.lexsort((rng.random(len(loans.labels)), loans.labels, loans.periods.of))
    fitting = _Fitting(prior, loans, dealt.argsort() % prior.folds, loans.trusted(), rng)
    with blame("prior"), threadpool_limits(1, "blas"):
        if prior.by is None:
            return fitting.generated()
        return fitting.real() if prior.time is None else fitting.by_period()


@dataclass(frozen=True, eq=False)
class _Part:
    """The held-out rows of one fold or period, and a correction for each supplier."""

    rows: Array
    offsets: Array
    pooled: Array
    models: Array


@dataclass(frozen=True, eq=False)
class _Fitting:
    prior: Bootstrapped
    loans: Loans
    folds: Array
    trusted: Array
    rng: np.random.Generator

    def real(self) -> Suppliers:
        fits, parts = CrossFit(self.prior, self.loans, self.folds, self.trusted), []
        for fold in counting(TRAINING, range(self.prior.folds)):
            unseen, held = fits.scorer(fold)[1], self.folds == fold
            parts.append(self._part(held, unseen, unseen, self._corrected(~held, unseen)[0]))
        scorer, unseen = fits.scorer()
        models, correcting = self._corrected(self.trusted, unseen)
        types, history = self._real_types(parts), History(scorer, models)
        known = types.models, types.chances
        return Suppliers(
            "real", self.prior, self.loans, types, known, history, correcting, unseen, self._notes()
        )

    def by_period(self) -> Suppliers:
        """A type is what has changed since the learner's history, which ends a period earlier."""
        loans, parts, scored = self.loans, [], []
        misfits, predicted = np.zeros(len(PERSISTENCE)), np.full(len(loans.labels), np.nan)
        for period in counting(TRAINING, range(1, len(loans.periods.names))):
            earlier = loans.labels[self.trusted & (loans.periods.of < period)]
            if np.bincount(earlier, minlength=2).min() < 2 * self.prior.folds:
                continue
            _, pooled, lasting, recent = self._before(period)
            each = [pooled + self._applied(lasting + share * recent) for share in PERSISTENCE]
            offsets, now = each[misfits.argmin()], loans.periods.of == period
            signs, judged = 1 - 2 * loans.labels, now & self.trusted
            misfits += [np.logaddexp(0, signs * one)[judged].sum() for one in each]
            for held in (self.folds == fold for fold in range(self.prior.folds)):
                models = self._corrected(now & ~held, offsets)[0]
                parts.append(self._part(now & held, offsets, pooled, models))
            predicted[now] = offsets[now]
            scored.append(loans.periods.names[period])
        if not scored:
            raise InputError(
                "no period has enough rows before it to learn from. Add rows.", ["time"]
            )
        scorer, unseen, lasting, recent = self._before(len(loans.periods.names))
        history = History(scorer, lasting + PERSISTENCE[misfits.argmin()] * recent)
        cells = loans.periods.of * len(loans.suppliers.names) + loans.suppliers.of
        samples = self._samples(~np.isnan(predicted), cells, cells.max() + 1)
        correcting = Correcting.chosen(loans.inputs.design, loans.labels, predicted, samples)
        types = self._real_types(parts)
        together = _move_together(loans, predicted, self.trusted)
        # Which way things will change is just what the learner cannot know beforehand.
        known = np.vstack([types.models, -types.models]), np.tile(types.chances, 2) / 2
        notes = [
            *self._notes(),
            f"The periods that are scored are {listing(scored, 8)}. In each, the learner's history "
            "ends with the period before, and a supplier also knows its other rows of that period.",
        ]
        if together:
            notes.append(
                "The suppliers' markets move together, so a period counts as one observation."
            )
        made = self.prior, loans, types, known, history, correcting, unseen, notes
        return Suppliers("real", *made, shared_periods=len(scored) if together else 0)

    def _before(self, period: int) -> tuple[Scorer, Array, Array, Array]:
        """The pooled model of the earlier periods with its log-odds, and each supplier's
        correction from all those periods, and a further one from the last of them."""
        loans, of = self.loans, self.loans.periods.of
        earlier, last = self.trusted & (of < period), self.trusted & (of == period - 1)
        scorer, unseen = CrossFit(self.prior, loans, self.folds, earlier).scorer()
        unseen = np.where(of < period, unseen, scorer.log_odds(loans.inputs))
        lasting = self._corrected(earlier, unseen)[0]
        offsets = unseen + self._applied(lasting)
        (shared,) = logistic_fit(
            np.ones((last.sum(), 1)), loans.labels[last], np.ones(1), offsets[last]
        )
        recent = self._corrected(last, offsets + shared)[0]
        recent[:, -1] += shared
        return scorer, unseen, lasting, recent

    def generated(self) -> Suppliers:
        """Each draws real rows at its own rate of good ones, and is scored at that rate."""
        prior, loans, labels, draws = self.prior, self.loans, self.loans.labels, self.prior.draws
        size = prior.rows or len(labels)
        limits.DRAWN_ROWS.check(2 * draws * size, "Lower `draws` or `rows`.")
        limits.PARAMETERS.check(2 * draws * loans.inputs.design.shape[1], "Lower `draws`.")
        shifts = (prior.spread or 0.0) * self.rng.standard_normal(2 * draws)
        rates = sigmoid(np.log(labels.mean() / (1 - labels.mean())) + shifts)
        fits, offsets = CrossFit(prior, loans, self.folds, self.trusted), np.empty(len(labels))
        fold_of, models = (
            np.arange(2 * draws) % draws % prior.folds,
            np.zeros((2 * draws, loans.inputs.design.shape[1])),
        )

        intercept = loans.inputs.design[:, -1:]

        def samples(among: Array, suppliers: Array) -> Array:
            bad, good = (np.flatnonzero(among & (labels == label)) for label in (0, 1))
            shape = len(suppliers), size
            is_good = self.rng.random(shape) < rates[suppliers, None]
            return np.where(is_good, self.rng.choice(good, shape), self.rng.choice(bad, shape))

        for fold in counting(TRAINING, range(min(prior.folds, draws))):
            unseen, held, own = fits.scorer(fold)[1], self.folds == fold, fold_of == fold
            drawn = samples(~held, np.flatnonzero(own))
            # Only their rates differ. Slopes would learn the chance in the table that all share.
            models[own, -1:], correcting = corrections(intercept, labels, unseen, drawn)
            offsets[held] = unseen[held]
        rows = np.lexsort((self.rng.random(len(labels)), self.folds))
        edges = self.folds[rows].searchsorted(np.arange(prior.folds + 1))
        # In a large table, the suppliers of a fold share its rows out.
        shares = min(-(-edges[1] // MOST_SCORED), max(draws // prior.folds, 1))
        first, length = edges[fold_of[draws:]], np.diff(edges)[fold_of[draws:]]
        share = np.arange(draws) // prior.folds % shares
        starts, stops = (first + length * (share + end) // shares for end in (0, 1))
        good = np.diff(np.append(0, labels[rows].cumsum())[[starts, stops]], axis=0)[0]
        if not (counts := np.column_stack([stops - starts - good, good])).all():
            raise InputError("too few rows have one of the outcomes to hold some out. Add rows.")
        weights = np.column_stack([1 - rates[draws:], rates[draws:]]) / counts
        even = np.full(draws, 1 / draws)
        types = Types(
            models[draws:], even, starts, stops, weights, rows, offsets[rows], offsets[rows]
        )
        scorer, unseen = fits.scorer()
        low, high = np.quantile(rates, [0.05, 0.95])
        note = (
            "The suppliers are generated: real rows, reweighted so that nine in ten suppliers have "
            f"from {low:.0%} to {high:.0%} of the positive class."
        )
        kind, notes = ("samples", []) if prior.spread is None else ("generated", [note])
        history = History(scorer, np.zeros((1, models.shape[1])))
        return Suppliers(
            kind, prior, loans, types, (models[:draws], even), history, correcting, unseen, notes
        )

    def _samples(self, among: Array, groups: Array, count: int) -> list[Array]:
        """Each group's trusted rows among these, or as many of them as `rows` allows."""
        rows = self.rng.permutation(np.flatnonzero(among & self.trusted))
        rows = rows[groups[rows].argsort(kind="stable")]
        edges = groups[rows].searchsorted(np.arange(1, count))
        return [own[: self.prior.rows] for own in np.split(rows, edges)]

    def _corrected(self, among: Array, offsets: Array) -> tuple[Array, Correcting]:
        loans = self.loans
        samples = self._samples(among, loans.suppliers.of, len(loans.suppliers.names))
        return corrections(loans.inputs.design, loans.labels, offsets, samples)

    def _applied(self, models: Array) -> Array:
        """What each row's own supplier's correction adds to its log-odds."""
        return np.einsum("ij,ij->i", self.loans.inputs.design, models[self.loans.suppliers.of])

    def _part(self, held: Array, offsets: Array, pooled: Array, models: Array) -> _Part:
        verified, of = self.loans.verified, self.loans.suppliers.of
        rows = np.flatnonzero(held if verified is None else held & verified)
        rows = rows[of[rows].argsort(kind="stable")]
        return _Part(rows, offsets[rows], pooled[rows], models[np.unique(of[rows])])

    def _real_types(self, parts: list[_Part]) -> Types:
        """A type counts for its share of the rows."""
        of = self.loans.suppliers.of
        sizes = np.concatenate([np.unique(of[part.rows], return_counts=True)[1] for part in parts])
        rows, offsets, pooled, models = (
            np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])
        )
        if len(np.unique(self.loans.labels[rows])) < 2:
            raise InputError("the rows to score on, which must be verified, lack an outcome.")
        limits.SUPPORT.check(len(sizes), "Use fewer suppliers or periods.")
        stops, weights = sizes.cumsum(), np.column_stack([1 / sizes, 1 / sizes])
        return Types(
            models, sizes / len(rows), stops - sizes, stops, weights, rows, offsets, pooled
        )

    def _notes(self) -> list[str]:
        loans, groups = self.loans, self.loans.suppliers
        sizes, positives = groups.sizes, np.bincount(groups.of, loans.labels)
        cases = {
            f"With under {FEW_ROWS} rows, so kept near the pooled model": sizes < FEW_ROWS,
            "With rows of only one class": (positives == 0) | (positives == sizes),
            "Overstating, so that only their verified rows are learned from": np.bincount(
                groups.of, ~self.trusted
            ),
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


def _move_together(loans: Loans, predicted: Array, trusted: Array) -> bool:
    """An F test of whether each period's surprises, supplier by supplier, have a mean of zero."""
    from scipy.special import fdtrc

    rows, count = trusted & ~np.isnan(predicted), len(loans.suppliers.names)
    cells, of = np.unique(
        (loans.periods.of * count + loans.suppliers.of)[rows], return_inverse=True
    )
    chances = sigmoid(predicted[rows])
    # In log-odds. The 1 keeps a few rows from making a large surprise.
    surprises = np.bincount(of, loans.labels[rows] - chances) / (
        1 + np.bincount(of, chances * (1 - chances))
    )
    _, periods, sizes = np.unique(cells // count, return_inverse=True, return_counts=True)
    means, freedom = np.bincount(periods, surprises) / sizes, len(cells) - len(sizes)
    if not (within := np.square(surprises - means[periods]).sum()):
        return True
    ratio = (sizes @ means**2 / len(sizes)) / (within / freedom)
    return bool(fdtrc(len(sizes), freedom, ratio) < TOGETHER)
