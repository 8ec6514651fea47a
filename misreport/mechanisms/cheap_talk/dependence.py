"""What it costs to assume that s and z are independent, as the paper's lift does."""

import numpy as np

from misreport.arrays import TIE, Array, chunks, squared_norms
from misreport.mechanisms.cheap_talk.priors import Cloud, snapped
from misreport.mechanisms.cheap_talk.rules import on_axis


def epsilon_ic(prior: Cloud, cells: Array, bias: float) -> float:
    """Proposition 5.8: the most that a support point gains by naming another cell."""
    centres = prior.centres(cells) - prior.mean
    points = prior.points - prior.mean
    wanted, most = on_axis(points, points[:, 0] + bias), 0.0
    for part in chunks(len(cells), len(centres)):
        scores = squared_norms(centres) - 2 * wanted[part] @ centres.T
        own = np.take_along_axis(scores, cells[part, None], axis=1)[:, 0]
        most = max(most, float((own - scores.min(axis=1)).max()))
    return most if most > TIE * (prior.variance + bias**2) else 0.0


def explained_by_z(prior: Cloud, cells: Array) -> float:
    """How much of the variance of s within these cells a learner could recover from z.

    Exact for a prior that really is finite. For a sample it is what a ridge regression recovers
    on each point when fitted without it.
    """
    errors = prior.points[:, 0] - prior.centres(cells)[cells, 0]
    agreed = prior.points[:, 1:] - prior.mean[1:]
    if not prior.sampled:
        within = TIE * np.abs(prior.points).max()
        keys = np.column_stack([cells, *(snapped(column, within) for column in agreed.T)])
        alike = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        sums, masses = np.bincount(alike, prior.probs * errors), np.bincount(alike, prior.probs)
        return float((sums**2 / masses).sum())
    from sklearn.linear_model import RidgeCV

    if len(errors) < 3 or not agreed.any():
        return 0.0
    agreed = agreed - prior.centres(cells)[cells, 1:] + prior.mean[1:]
    penalties = max(squared_norms(agreed).mean(), 1e-300) * np.geomspace(1e-3, 1e4, 15)
    missed = -RidgeCV(alphas=penalties).fit(agreed, errors).best_score_
    return max(0.0, float(np.mean(errors**2) - missed))
