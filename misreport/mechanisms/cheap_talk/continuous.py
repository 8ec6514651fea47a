"""Equilibria of continuous priors: the uniform closed form, and shooting for the rest."""

import math

import numpy as np

from misreport.base import limits
from misreport.base.arrays import TIE, Array
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.partition import Partition
from misreport.mechanisms.cheap_talk.ties import origin_of, slack

SCAN = 8000
MOST_LISTED = 100
TOO_FINE = "Raise the bias, narrow the prior, or set the bias to 0 for full revelation."


def most_reports(prior: ContinuousPrior, bias: float) -> int:
    """Lemma 5.2: no equilibrium has more cells than this."""
    span = prior.ends[1] - prior.ends[0]
    return math.floor(min(1 + (span + _rounding(prior)) / (2 * abs(bias)), 1e18))


def _rounding(prior: ContinuousPrior) -> float:
    """How much longer or shorter than meant the prior's range may be."""
    return float(slack(np.ptp(prior.ends), np.abs(prior.ends).max()))


def _origin(prior: ContinuousPrior) -> float:
    return float(origin_of(np.array(prior.ends)))


def largest_bias(prior: ContinuousPrior, sign: float = 1.0) -> float:
    """The size of bias, in this direction, below which learning is influential (Theorem 4.1)."""
    prior = prior.measured_from(_origin(prior), sign)
    low, high = prior.ends
    cuts = _scan_points(prior)
    for _ in range(4):
        lows, highs = np.full_like(cuts, low), np.full_like(cuts, high)
        biases = (prior.cell_means(lows, cuts) + prior.cell_means(cuts, highs)) / 2 - cuts
        best = int(biases.argmax())
        cuts = np.linspace(cuts[max(best - 1, 0)], cuts[min(best + 1, len(cuts) - 1)], 101)
    return max(float(biases[best]), (prior.mean - low) / 2)


def equilibria(prior: ContinuousPrior, bias: float) -> list[Partition]:
    """The equilibria found, best first: all of them for a uniform prior, else those of a scan."""
    origin = _origin(prior)
    seen = prior.measured_from(origin, bias)
    if prior.uniform:
        found = _uniform_equilibria(*seen.ends, abs(bias), _rounding(prior))
    else:
        found = _scanned_equilibria(seen, abs(bias))
    return [(each.mirrored() if bias < 0 else each).shifted(origin) for each in found]


def _scanned_equilibria(prior: ContinuousPrior, bias: float) -> list[Partition]:
    found = [_partition(prior, np.array(prior.ends))]
    for cutpoints in _shot_cutpoints(prior, bias):
        new = not any(_same(cutpoints, other.cutpoints) for other in found)
        if new and prior.statistics(cutpoints)[0].min() > 0:
            found.append(_partition(prior, cutpoints))
    best, *others = sorted(found, key=lambda partition: partition.residual_variance)[:MOST_LISTED]
    return [_partition(prior, _refined(prior, bias, best.cutpoints)), *others]


def _partition(prior: ContinuousPrior, cutpoints: Array) -> Partition:
    masses, means, variances = prior.statistics(cutpoints)
    return Partition(cutpoints, means, float(masses @ variances))


def _same(these: Array, those: Array) -> bool:
    return len(these) == len(those) and np.allclose(these, those, 0, 1e-7 * np.ptp(these))


def _uniform_equilibria(low: float, high: float, bias: float, rounding: float) -> list[Partition]:
    """Proposition 5.5: n cells are an equilibrium on [0, 1] while 2bn(n − 1) < 1."""
    span, found = high - low, []
    finest = (1 + math.sqrt(1 + 2 * (span - rounding) / bias)) / 2 if bias else math.inf
    limits.UNIFORM_CELLS.check(finest, TOO_FINE)
    for cells in range(max(1, math.ceil(finest) - 1), 0, -1)[:MOST_LISTED]:
        index = np.arange(cells + 1)
        cutpoints = low + span * index / cells - 2 * bias * index * (cells - index)
        residual = float((np.diff(cutpoints) ** 3).sum() / (12 * span))
        found.append(Partition(cutpoints, (cutpoints[1:] + cutpoints[:-1]) / 2, residual))
    return found


def _scan_points(prior: ContinuousPrior) -> Array:
    low, high = prior.ends
    shares = np.concatenate([np.linspace(0, 1, SCAN + 1)[1:-1], np.geomspace(1e-9, 1e-2, 200)])
    return np.unique(np.append(low + shares * (high - low), prior.quantiles(shares[::8])))


def _shoot(prior: ContinuousPrior, bias: float, firsts: Array) -> Array:
    """From each first cutpoint, the later ones that indifference forces; NaN once none fits."""
    from scipy.optimize.elementwise import find_root

    low, high = prior.ends
    cuts, means = firsts, prior.cell_means(np.full_like(firsts, low), firsts)
    shots, alive = [firsts], np.arange(len(firsts))
    while True:
        means = 2 * (cuts + bias) - means
        fits = prior.cell_means(cuts, np.full_like(cuts, high)) > means
        alive, cuts, means = alive[fits], cuts[fits], means[fits]
        if not len(alive):
            return np.array(shots).T
        limits.CELLS.check(len(shots), TOO_FINE)
        cuts = find_root(
            lambda top, bottom, mean: prior.cell_means(bottom, top) - mean,
            (means, np.full_like(cuts, high)),
            args=(cuts, means),
            tolerances={"xatol": 1e-12 * (high - low), "fatol": 1e-13 * (high - low)},
        ).x
        shots.append(np.full_like(firsts, np.nan))
        shots[-1][alive] = cuts


def _shot_cutpoints(prior: ContinuousPrior, bias: float) -> list[Array]:
    """An equilibrium lies wherever one more cutpoint just stops fitting."""

    def counts(firsts: Array) -> Array:
        return np.isfinite(_shoot(prior, bias, firsts.ravel())).sum(axis=1).reshape(firsts.shape)

    firsts = _scan_points(prior)
    fitted = counts(firsts)
    brackets = [
        (firsts[at], firsts[at + 1], size)
        for at in np.flatnonzero(np.diff(fitted))
        for size in range(min(fitted[at : at + 2]), max(fitted[at : at + 2]))
    ]
    if not brackets:
        return []
    left, right, sizes = np.array(brackets[: 20 * MOST_LISTED]).T
    rows = np.arange(len(sizes))
    for _ in range(4):
        grid = np.linspace(left, right, 33, axis=1)
        more = counts(grid) > sizes[:, None]
        at = np.argmax(more[:, 1:] != more[:, :-1], axis=1)
        left, right = grid[rows, at], grid[rows, at + 1]
    shots = _shoot(prior, bias, left)
    polished = (_polish(prior, bias, s[: int(n)]) for s, n in zip(shots, sizes, strict=True))
    return [cutpoints for cutpoints in polished if cutpoints is not None]


def _polish(prior: ContinuousPrior, bias: float, inner: Array) -> Array | None:
    """Solve all the cutpoint equations together, since shooting magnifies its errors."""
    from scipy.optimize import root

    low, high = prior.ends

    def imbalance(shares: Array) -> Array:
        cutpoints = low + (high - low) * np.concatenate([[0], np.sort(shares.clip(0, 1)), [1]])
        means = prior.cell_means(cutpoints[:-1], cutpoints[1:])
        return ((means[1:] + means[:-1]) / 2 - bias - low) / (high - low) - shares

    if np.isnan(inner).any():
        return None
    shares = root(imbalance, (inner - low) / (high - low), tol=1e-14).x
    cutpoints = np.concatenate([[low], low + (high - low) * shares, [high]])
    balanced = np.abs(imbalance(shares)).max() < 1e-9 and np.diff(cutpoints).min() > 0
    return cutpoints if balanced else None


def _refined(prior: ContinuousPrior, bias: float, cutpoints: Array) -> Array:
    """Solve the equations again, each at the scale of its own two cells. The quick means that
    shooting uses lose their digits in a cell of little mass."""
    from scipy.optimize import root

    if len(cutpoints) == 2:
        return cutpoints
    scales = np.diff(prior.statistics(cutpoints)[1])

    def moved(steps: Array) -> Array:
        return np.sort((cutpoints + np.pad((steps - 1) * scales, 1)).clip(*prior.ends))

    def imbalance(steps: Array) -> Array:
        means = prior.statistics(cuts := moved(steps))[1]
        return ((means[1:] + means[:-1]) / 2 - bias - cuts[1:-1]) / scales

    start = np.ones(len(scales))
    if np.abs(imbalance(start)).max() < TIE:
        return cutpoints
    refined = moved(root(imbalance, start, tol=TIE, options={"band": (1, 1), "maxfev": 200}).x)
    return refined if prior.statistics(refined)[0].min() > 0 else cutpoints
