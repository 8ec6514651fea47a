"""What it costs to assume that s and z are independent, as the paper's lift does."""

import numpy as np

from misreport.base.arrays import Array, squared_norms
from misreport.mechanisms.cheap_talk.priors import Cloud, rounding_of, snapped


def explained_by_z(prior: Cloud, cells: Array) -> float:
    """How much of the variance of s within these cells a learner could recover from z.

    Exact for a prior that really is finite. For a sample it is what a ridge regression recovers
    on each point when fitted without it.
    """
    errors = prior.points[:, 0] - prior.centres(cells)[cells, 0]
    agreed = prior.points[:, 1:] - prior.mean[1:]
    if not prior.sampled:
        within = rounding_of(prior.points)
        keys = np.column_stack([cells, *(snapped(column, within) for column in agreed.T)])
        alike = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        sums, masses = np.bincount(alike, prior.probs * errors), np.bincount(alike, prior.probs)
        return float((sums**2 / masses).sum())
    if len(errors) < 3 or not agreed.any():
        return 0.0
    agreed = agreed - prior.centres(cells)[cells, 1:] + prior.mean[1:]
    return max(0.0, float(np.mean(errors**2) - tuned_ridge(agreed, errors)[1]))


def tuned_ridge(features: Array, targets: Array) -> tuple[Array, float]:
    """Ridge regression's slopes, and its mean squared error on each point when fitted without it,
    at the penalty for which that is least.

    scikit-learn has this too, but importing it takes as long as a hundred fits.
    """
    penalties = max(squared_norms(features).mean(), 1e-300) * np.geomspace(1e-3, 1e4, 15)
    features, targets = features - features.mean(axis=0), targets - targets.mean()
    if features.shape[1] < len(features):
        axes, sizes, _ = np.linalg.svd(features, full_matrices=False)
        squares = sizes**2
    else:
        squares, axes = np.linalg.eigh(features @ features.T)
    kept = squares[:, None] / (squares[:, None] + penalties)
    residuals = targets[:, None] - axes @ (kept * (targets @ axes)[:, None])
    leverages = 1 / len(targets) + np.square(axes) @ kept
    errors = np.square(residuals / (1 - leverages)).mean(axis=0)
    best = errors.argmin()
    return residuals[:, best] @ features / penalties[best], float(errors[best])
