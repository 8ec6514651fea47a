"""Local models: the pooled one, corrected by a supplier's own rows as far as they deserve.

A correction is added to the pooled model's calibrated log-odds, and has a normal prior, with one
standard deviation for the intercept and one for all slopes. Those two are estimated from suppliers'
rows (empirical Bayes), so suppliers who differ only by chance stay at the pooled model.
"""

from collections.abc import Sequence

import numpy as np

from misreport.base.arrays import Array, spread
from misreport.base.progress import TRAINING, counting
from misreport.mechanisms.training.calibration import Calibration, logistic_fit
from misreport.mechanisms.training.linear import NEWTON_FEATURES
from misreport.mechanisms.training.newton import sigmoid
from misreport.mechanisms.training.trainer import Trainer

DEVIATIONS = np.geomspace(1e-3, 3, 40)  # that are tried, in log-odds
MOST_CONSULTED = 200  # suppliers, in choosing among them


def local_models(
    trainer: Trainer,
    pooled: Array,
    calibration: Calibration,
    unseen: Array,
    features: Array,
    labels: Array,
    samples: Sequence[Array],
) -> Array:
    """One model for each sample of rows. A sample may be tiny, or hold only one class.

    `unseen` are the rows' margins from models that did not train on them. The pooled model's own
    would flatter it, and the correction would bring back the confidence that calibration took away.
    """
    free = trainer.adjustable(features[:1]).shape[1]
    free = free if free <= NEWTON_FEATURES else 1

    def problem(rows: Array) -> tuple[Array, Array, Array]:
        design = trainer.adjustable(features[rows])[:, -free:]
        return design, labels[rows], calibration.log_odds(unseen[rows])

    consulted = spread(len(samples), MOST_CONSULTED)
    penalty = _best_penalty([_curvature(*problem(samples[place])) for place in consulted])
    models = np.tile(pooled, (len(samples), 1))
    for model, rows in zip(models, counting(TRAINING, samples), strict=True):
        design, own, offsets = problem(rows)
        model[-free:] += logistic_fit(design, own, penalty, offsets) / calibration.slope
    return models


def _curvature(design: Array, labels: Array, offsets: Array) -> tuple[Array, Array]:
    """The log-likelihood's gradient at no correction, and minus its Hessian."""
    chances = sigmoid(offsets)
    return (labels - chances) @ design, design.T @ (design * (chances * (1 - chances))[:, None])


def _best_penalty(curvatures: list[tuple[Array, Array]]) -> Array:
    """The intercept's deviation is chosen first, and then the slopes', given that."""
    gradients, hessians = map(np.array, zip(*curvatures, strict=True))
    intercept = _likeliest(gradients[:, -1], hessians[:, -1, -1]) ** -2
    # What is left for the slopes, once the intercept has explained what it can.
    shares = hessians[:, :-1, -1] / (hessians[:, -1, -1:] + intercept)
    left = gradients[:, :-1] - shares * gradients[:, -1:]
    sizes, axes = np.linalg.eigh(hessians[:, :-1, :-1] - shares[..., None] * hessians[:, -1:, :-1])
    slopes = _likeliest((left[:, None] @ axes).ravel(), sizes.ravel().clip(min=0)) ** -2
    return np.append(np.full(left.shape[1], slopes), intercept)


def _likeliest(gradients: Array, curvatures: Array) -> float:
    """The prior deviation of greatest marginal likelihood, by Laplace's approximation."""
    variances = DEVIATIONS[:, None] ** 2
    growth = 1 + variances * curvatures
    return DEVIATIONS[(gradients**2 * variances / growth - np.log(growth)).sum(axis=1).argmax()]
