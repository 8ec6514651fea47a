"""How a Bayesian learner answers reports that reach it through Gaussian noise.

Reports are in units of the noise's standard deviation. The learner plays the posterior mean Φ(x).
A user's utility rises with its report r while the model it wants is above the ratio
ρ(r) = E[ΦΦ′ | r] / E[Φ′ | r]. For ordered reports ρ rises, so inverting it gives every type's
global best response, and it never underflows as first-order conditions do.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from misreport.base.arrays import Array, chunks

REACH = 10.0
BLOCK = 320  # reports of a response table, which are at most a tenth of σ apart
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)


def _normalised(logits: Array, floor: float = -100.0) -> Array:
    """Softmax along rows, in place. The floor keeps products away from slow subnormal numbers."""
    logits -= logits.max(axis=1, keepdims=True)
    np.exp(np.maximum(logits, floor, out=logits), out=logits)
    logits /= logits.sum(axis=1, keepdims=True)
    return logits


def _log_kernel(rows: Array, columns: Array, log_weights: Array) -> Array:
    logits = np.subtract.outer(rows, columns)
    logits *= logits
    logits *= -0.5
    logits += log_weights
    return logits


def _quadrature(levels: Array, low: float, high: float, splits: int = 1) -> tuple[Array, Array]:
    """Gauss–Legendre panels of width 2, refined where Φ steps between two distant reports, and
    then each cut into `splits`."""
    edges = [2.0 * np.arange(np.floor(low / 2), np.ceil(high / 2) + 1)]
    gaps = np.diff(levels)
    for at in np.flatnonzero(gaps > 1):
        # Steps that are powers of two make the panels of neighbouring gaps coincide.
        step = 2.0 ** np.floor(np.log2(2 / gaps[at]))
        middle, reach = levels[at] + gaps[at] / 2, min(40 / gaps[at], gaps[at] / 2 + 4)
        first, last = np.floor((middle - reach) / step), np.ceil((middle + reach) / step)
        edges.append(step * np.arange(first, last + 1))
    ends = np.unique(np.concatenate(edges))
    ends = np.interp(np.arange((len(ends) - 1) * splits + 1) / splits, range(len(ends)), ends)
    halves = np.diff(ends)[:, None] / 2
    return (ends[:-1, None] + halves * (1 + _NODES)).ravel(), (halves * _WEIGHTS).ravel()


def _bands(matrix: Array, height: int = 128) -> list[tuple[slice, slice]]:
    """Blocks of rows, each with the columns that matter to it: a type feels only nearby nodes."""
    if len(matrix) <= height:
        return [(slice(None), slice(None))]
    bands = []
    for rows in chunks(len(matrix), 1, height):
        sizes = np.abs(matrix[rows])
        felt = np.flatnonzero((sizes >= 1e-12 * sizes.max(axis=1, keepdims=True)).any(axis=0))
        bands.append((rows, slice(felt[0], felt[-1] + 1)))
    return bands


def channel_cells(reports: Array) -> int:
    """The size of a channel's tables for these reports, which sets its time and memory."""
    levels = np.unique(reports)
    return len(levels) * len(_quadrature(levels, levels[0] - REACH, levels[-1] + REACH)[0])


def posterior_means(heard: Array, types: Array, probs: Array, reports: Array) -> Array:
    parts = (heard[part] for part in chunks(len(heard), len(reports)))
    return np.concatenate(
        [_normalised(_log_kernel(x, reports, np.log(probs)), -330.0) @ types for x in parts]
    )


class NoisyChannel:
    """The learner's answer to increasing types that send the given non-decreasing reports."""

    def __init__(
        self,
        types: Array,
        probs: Array,
        reports: Array,
        cover: tuple[float, float] | None = None,
        splits: int = 1,
    ) -> None:
        self.types, self.probs, self.reports = types, probs, reports
        self.levels, self._level_of = np.unique(reports, return_inverse=True)
        self._masses = np.bincount(self._level_of, probs)
        self._shares = probs / self._masses[self._level_of]
        means = np.bincount(self._level_of, self._shares * types)
        low, high = cover or (reports[0], reports[-1])
        self._nodes, self._weights = _quadrature(self.levels, low - REACH, high + REACH, splits)
        logits = _log_kernel(self._nodes, self.levels, np.log(self._masses))
        self._posterior = _normalised(logits, floor=-330.0)
        self._actions = self._posterior @ means
        # Φ′ = Cov(w, m | x), taken about the likeliest report so that nothing cancels.
        modes = self._posterior.argmax(axis=1)
        apart = self._posterior * (self.levels - self.levels[modes, None])
        shifts = means - means[modes, None]
        lean = np.einsum("xj,xj->x", self._posterior, shifts)
        slopes = np.einsum("xj,xj->x", apart, shifts) - lean * apart.sum(axis=1)
        self._live = slopes > 1e-120
        self._slopes = slopes[self._live]
        self._modal_means, self._leans = means[modes][self._live], lean[self._live]
        self._log_density = np.log(self._weights[self._live] * self._slopes)

    def _tilted(self, sent: Array) -> Array:
        return _normalised(_log_kernel(sent, self._nodes[self._live], self._log_density))

    def ratios(self, sent: Array) -> Array:
        actions = self._actions[self._live]
        parts = chunks(len(sent), len(actions))
        return np.concatenate([self._tilted(sent[part]) @ actions for part in parts])

    @cached_property
    def _at_reports(self) -> Array:
        return self._tilted(self.levels)

    @cached_property
    def own_ratios(self) -> Array:
        """ρ at each type's own report."""
        return (self._at_reports @ self._actions[self._live])[self._level_of]

    def newton_solver(self, free: Array) -> Callable[[Array, Array], Array]:
        """(d, v) ↦ x with (J + diag d) x = v, for J = ∂ρ/∂m over the free types.

        J is a diagonal plus a product through the quadrature nodes, so the smaller side is solved.
        """
        nodes, actions = self._nodes[self._live], self._actions[self._live]
        level = self._level_of[free]
        pulls = self._at_reports[level]
        pulls *= actions - self.own_ratios[free, None]
        pulls *= nodes - self.reports[free, None]
        moves = self._posterior[self._live].take(level, axis=1)
        moves *= nodes[:, None] - self.reports[free]
        # w − Φ in two parts: where one type is all but certain, the plain difference is rounding.
        moves *= (self.types[free] - self._modal_means[:, None]) - self._leans[:, None]
        moves *= self._shares[free]
        moves /= self._slopes[:, None]
        own = pulls.sum(axis=1)
        bands = _bands(pulls)
        if len(own) <= len(nodes):
            product = np.vstack([pulls[rows, near] @ moves[near] for rows, near in bands])
            return lambda damping, values: np.linalg.solve(product + np.diag(own + damping), values)

        def woodbury(damping: Array, values: Array) -> Array:
            scaled, values = pulls / (own + damping)[:, None], values / (own + damping)
            inner = np.eye(len(nodes))
            for rows, near in bands:
                inner[:, near] += moves[:, rows] @ scaled[rows, near]
            return values - scaled @ np.linalg.solve(inner, moves @ values)

        return woodbury

    def moments(self, sent: Array) -> tuple[Array, Array]:
        """The mean and variance of the learner's action for each report sent."""
        # Only nodes near the reports count, which makes a table over a wide range linear in it.
        first, last = np.searchsorted(self._nodes, [sent.min() - 2 * REACH, sent.max() + 2 * REACH])
        near = slice(max(first - 1, 0), last + 1)
        chances = _normalised(_log_kernel(sent, self._nodes[near], np.log(self._weights[near])))
        means = chances @ self._actions[near]
        return means, np.einsum("rx,rx->r", chances, (self._actions[near] - means[:, None]) ** 2)

    def losses(self, sent: Array, wanted: Array) -> Array:
        means, variances = self.moments(sent)
        return (wanted - means) ** 2 + variances

    def ratio_table(self, low: float, high: float, points: int) -> tuple[Array, Array]:
        """Rising ρ and the reports that give it: an even grid, and some of those in use."""
        used = self.levels[:: 1 + len(self.levels) // points]
        grid = np.union1d(np.linspace(low, high, points), used)
        return np.maximum.accumulate(self.ratios(grid)), grid

    def best_reports(self, wanted: Array, top: float) -> Array:
        """Each wanted model's best report in [0, top], by a bracketed secant search on ρ."""
        ratios, grid = self.ratio_table(0.0, top, 129)
        above = np.searchsorted(ratios, wanted).clip(1, len(grid) - 1)
        low, high = grid[above - 1], grid[above]
        under, over = ratios[above - 1] - wanted, ratios[above] - wanted
        for step in range(24):
            secant = np.divide(under, under - over, out=1.0 * (over < 0), where=over > under)
            inside = (under < 0) & (over > 0)
            best = low + (high - low) * np.where(inside & (step % 3 == 2), 0.5, secant.clip(0, 1))
            miss = self.ratios(best) - wanted
            if not (np.abs(miss[inside]) > 1e-8).any():
                break
            low, under = np.where(inside & (miss < 0), (best, miss), (low, under))
            high, over = np.where(inside & (miss >= 0), (best, miss), (high, over))
        return best

    def response_table(self, top: float) -> tuple[Array, Array, Array]:
        """A grid over [0, top], with ρ and the action's mean and variance for each report in it."""
        grid = np.linspace(0, top, max(BLOCK, int(10 * top)) + 1)
        moments = np.hstack([self.moments(grid[part]) for part in chunks(len(grid), 1, BLOCK)])
        return grid, np.maximum.accumulate(self.ratios(grid)), moments
