"""A check of noisy reports that shares no quadrature with the solver.

It integrates ρ (see `channel`) by Clenshaw–Curtis panels, and halves each panel until rules of two
orders agree on it. Reports are in units of the noise's standard deviation.
"""

from dataclasses import dataclass

import numpy as np

from misreport.base.arrays import Array, chunks

RESIDUAL = 1e-10  # in prior standard deviations
LOCAL = 1e-7  # in those of the models that a type weighs against each other
REACH, WIDTH = 10.0, 5.0
AGREEMENT = 1e-9  # of the lower rule, whose error is about the square root of the higher one's


def rounding_of(reports: Array) -> float:
    """How far the last digit of a report can move ρ: the log-odds between two neighbours change
    by that digit times their gap, and a chance by a quarter of that."""
    return float(np.finfo(float).eps * reports[-1] * np.diff(reports).max() / 4)


def _clenshaw_curtis(order: int) -> tuple[Array, Array]:
    """Nodes and weights on [0, 1]. The nodes of an order are every other one of its double."""
    nodes = -np.cos(np.pi * np.arange(order + 1) / order)
    basis = np.polynomial.legendre.legvander(nodes, order)
    return (nodes + 1) / 2, np.linalg.solve(basis.T, np.eye(order + 1)[0])


_NODES, _WEIGHTS = _clenshaw_curtis(32)
_LOWER = np.insert(_clenshaw_curtis(16)[1], range(1, 17), 0.0)


@dataclass(frozen=True, eq=False)
class Stationarity:
    """For each type, how far ρ at its report is from the model it wants, and whether that is
    near enough. `loss` is the variance left unexplained."""

    residuals: Array
    stationary: Array
    loss: float


def stationarity(
    types: Array, probs: Array, wanted: Array, reports: Array, top: float
) -> Stationarity:
    """For increasing types of variance 1 that send non-decreasing reports, not all the same."""
    learner = _Learner(types, probs, reports)
    ratios, spreads, mistakes = _integrals(learner)
    gaps = ratios[learner.level_of] - wanted
    # A type at an end may want to pass it.
    residuals = np.where(np.where(gaps > 0, reports <= 0, reports >= top), 0.0, np.abs(gaps))
    allowed = np.minimum(max(RESIDUAL, rounding_of(reports)), LOCAL * spreads[learner.level_of])
    return Stationarity(residuals, residuals <= allowed, learner.pooled + mistakes)


class _Learner:
    """Bayes' rule for the distinct reports, each with its chance and its senders' moments."""

    def __init__(self, types: Array, probs: Array, reports: Array) -> None:
        self.levels, first, self.level_of = np.unique(reports, True, True)
        self.masses = np.bincount(self.level_of, probs)
        above = np.bincount(self.level_of, probs * (types - types[first][self.level_of]))
        self.means = types[first] + above / self.masses
        self.pooled = float(probs @ (types - self.means[self.level_of]) ** 2)

    def edges(self) -> Array:
        """Panels around the reports, cut where Φ steps from one distant report to the next."""
        around = np.arange(-REACH, REACH + 2 * WIDTH, WIDTH)
        near = np.unique(WIDTH * np.floor(self.levels / WIDTH))[:, None] + around
        gaps, odds = np.diff(self.levels), np.diff(np.log(self.masses))
        far = gaps > WIDTH
        return np.union1d(near, self.levels[:-1][far] + gaps[far] / 2 - odds[far] / gaps[far])

    def panel_sums(self, low: Array, high: Array) -> tuple[Array, Array]:
        """By each rule, panel and report: the integrals of Φ′ times the noise's density and the
        powers 0 to 2 of Φ less the senders' mean, over a common factor whose logarithm comes
        second. A last column holds the loss from mistaking one report for another."""
        heard = (low[:, None] + (high - low)[:, None] * _NODES).ravel()
        noise = -0.5 * np.subtract.outer(heard, self.levels) ** 2
        posterior = noise + np.log(self.masses)
        modes, peaks = posterior.argmax(axis=1), posterior.max(axis=1)
        posterior = _exp(posterior - peaks[:, None])
        totals = posterior.sum(axis=1)
        posterior /= totals[:, None]
        # Measured from the likeliest report, so that nothing cancels where it is all but certain.
        errors = self.means - self.means[modes, None]
        errors -= np.einsum("xj,xj->x", posterior, errors)[:, None]
        posterior *= errors
        slopes = np.einsum("xj,xj->x", posterior, self.levels - self.levels[modes, None])
        mistakes = np.einsum("xj,xj->x", posterior, errors) * totals * np.exp(peaks)
        with np.errstate(divide="ignore"):
            noise += np.log(np.where(slopes > 1e-250, slopes, 0.0))[:, None]

        shape = len(low), len(_NODES), -1
        logs, errors = noise.reshape(shape), errors.reshape(shape)
        factors = logs.max(axis=1).clip(min=-1e300)
        tilted = _exp(logs - factors[:, None])
        rules = (high - low)[:, None, None] * np.array([_WEIGHTS, _LOWER])
        sums = np.empty((3, len(low), 2, len(self.levels) + 1))
        sums[..., -1:] = rules @ mistakes.reshape(shape) / np.sqrt(2 * np.pi)
        for power in range(3):
            sums[power, ..., :-1] = (-1) ** power * (rules @ tilted)
            tilted *= errors
        return sums, np.pad(factors, ((0, 0), (0, 1)))


def _exp(logs: Array) -> Array:
    """In place. The floor keeps clear of slow subnormal numbers."""
    return np.exp(np.maximum(logs, -600.0, out=logs), out=logs)


def _integrals(learner: _Learner) -> tuple[Array, Array, float]:
    """ρ at each report, the spread of the models that it averages, and the loss from mistakes."""
    levels, edges = learner.levels, learner.edges()
    low, high = edges[:-1], edges[1:]
    kept, factor = np.zeros((3, len(levels) + 1)), np.full(len(levels) + 1, -1e300)
    while len(low):
        parts = chunks(len(low), len(_NODES) * len(levels), 50_000)
        each = [learner.panel_sums(low[part], high[part]) for part in parts]
        factors = np.concatenate([factors for _, factors in each])
        before, factor = factor, np.maximum(factor, factors.max(axis=0))
        kept *= np.exp(before - factor)
        sums = np.concatenate([sums for sums, _ in each], axis=1)
        higher, lower = np.moveaxis(sums, 2, 0) * np.exp(factors - factor)
        mass, _, square = kept + higher.sum(axis=1)
        # Their product would underflow where no report is ever mistaken, and no panel would pass.
        allowed = AGREEMENT * np.array([mass, np.sqrt(mass) * np.sqrt(square)])[:, None]
        # Φ is smooth over the reciprocal of the reports' range: what differs there is rounding.
        rough = (np.abs(higher - lower)[:2] > allowed).any(axis=(0, 2))
        rough &= (high - low) * np.ptp(levels) > 1
        kept += higher[:, ~rough].sum(axis=1)
        middle = (low + high)[rough] / 2
        low, high = np.append(low[rough], middle), np.append(middle, high[rough])
    shifts, squares = kept[1:, :-1] / kept[0, :-1]
    return learner.means + shifts, np.sqrt((squares - shifts**2).clip(min=0)), float(kept[0, -1])
