"""The Bradley–Terry model: i beats j with the chance expit(score of i − score of j)."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from misreport.base.arrays import Array

# A penalty this small, for each vote, moves no score. Where the fit does not exist it keeps the
# scores finite, in the order that they tend to.
PENALTY = 1e-10
MOST_STEPS, SETTLED = 200, 1e-5
EQUAL = 1e-6  # scores this close share a rank


def chances(scores: Array) -> Array:
    """That each contestant beats each other one."""
    return expit(scores[:, None] - scores)


def bradley_terry(wins: Array, start: Array | None = None) -> Array:
    """The scores of greatest likelihood, with mean zero, by Newton's method.

    Each step is shortened so that it cannot overshoot (Sun and Tran-Dinh, "Generalized
    Self-Concordant Functions").
    """
    met, won = wins + wins.T, wins.sum(axis=1)
    scores = np.log((won + 0.5) / (wins.sum(axis=0) + 0.5)) if start is None else start
    scores = scores - scores.mean()
    for _ in range(MOST_STEPS):
        beats = chances(scores)
        slope = won - (met * beats).sum(axis=1) - _penalty(met) * scores
        step = np.linalg.solve(_information(met, beats), slope)
        reach = np.ptp(step)
        scores = scores + step * (np.log1p(reach) / reach if reach > 0.1 else 1.0)
        if reach < SETTLED:
            break
    return scores - scores.mean()


def covariance(wins: Array, scores: Array) -> Array:
    """The inverse of the information. It also says how one more win moves every score."""
    inverse = np.linalg.inv(_information(wins + wins.T, chances(scores)))
    return inverse - inverse.mean(axis=0)


def gap_variances(covariances: Array) -> Array:
    """The variance of the difference between each two scores."""
    own = covariances.diagonal()
    return np.maximum(own[:, None] + own - 2 * covariances, 0.0)


def _penalty(met: Array) -> float:
    return PENALTY * (1 + met.sum() / len(met))


def _information(met: Array, beats: Array) -> Array:
    """With a constant added, since no vote says anything of the scores' mean."""
    links = met * beats * beats.T
    degrees = links.sum(axis=1)
    return np.diag(degrees + _penalty(met)) - links + (1 + degrees.mean()) / len(met)


def ranks(scores: Array) -> Array:
    """From 1. Equals share the better rank."""
    return 1 + len(scores) - np.searchsorted(np.sort(scores), scores + EQUAL, "right")


def places(scores: Array) -> Array:
    """From 1. Equals share the mean of their ranks, so that a tie is no gain."""
    return (ranks(scores) + len(scores) + 1 - ranks(-scores)) / 2


def unconnected(wins: Array) -> Array:
    """The smallest group that never met the rest. It is empty if all are connected."""
    count, groups = connected_components(wins > 0, connection="weak")
    return np.flatnonzero((groups == np.bincount(groups).argmin()) & (count > 1))


def one_sided(wins: Array) -> tuple[Array, bool]:
    """The smallest group that never lost to the rest or never beat them, and whether the former.

    The fit exists just if there is none (Ford, 1957).
    """
    count, groups = connected_components(wins > 0, connection="strong")
    for group in np.argsort(np.bincount(groups), kind="stable") if count > 1 else ():
        inside = groups == group
        has_lost, has_won = wins[~inside][:, inside].any(), wins[inside][:, ~inside].any()
        if not (has_lost and has_won):
            return np.flatnonzero(inside), not has_lost
    return np.empty(0, int), False
