"""Local corrections to a pooled model, as far as each supplier's own rows deserve.

A correction is added to the pooled model's calibrated log-odds, and has a normal prior, with one
standard deviation for the intercept and one for all slopes. Those two are estimated from suppliers'
rows (empirical Bayes), so suppliers who differ only by chance stay at the pooled model.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from misreport.base.arrays import Array, spread
from misreport.mechanisms.training.calibration import logistic_fit
from misreport.mechanisms.training.linear import NEWTON_FEATURES
from misreport.mechanisms.training.newton import sigmoid

DEVIATIONS = np.geomspace(1e-3, 3, 40)  # that are tried, in log-odds
MOST_CONSULTED = 200  # suppliers, in choosing among them
Samples = Sequence[Array] | Array


@dataclass(frozen=True, eq=False)
class Correcting:
    """`penalty` is the prior's precision for the design's last columns. The others stay at 0."""

    penalty: Array

    @classmethod
    def chosen(cls, design: Array, labels: Array, offsets: Array, samples: Samples) -> "Correcting":
        """The design's last column is the intercept, which alone is corrected in a wide one."""
        free = design.shape[1] if design.shape[1] <= NEWTON_FEATURES else 1
        filled = [rows for rows in samples if len(rows)] or [samples[0]]
        consulted = (filled[place] for place in spread(len(filled), MOST_CONSULTED))
        each = [_curvature(design[rows, -free:], labels[rows], offsets[rows]) for rows in consulted]
        return cls(_best_penalty(each))

    def __call__(self, design: Array, labels: Array, offsets: Array) -> Array:
        """One supplier's correction. Its rows may be none, or all of one class."""
        correction, free = np.zeros(design.shape[1]), len(self.penalty)
        if len(labels):
            correction[-free:] = logistic_fit(design[:, -free:], labels, self.penalty, offsets)
        return correction


def corrections(
    design: Array, labels: Array, offsets: Array, samples: Samples
) -> tuple[Array, Correcting]:
    """One for each sample of rows.

    `offsets` must come from models that did not train on those rows. The pooled model's own would
    flatter it, and the correction would bring back the confidence that calibration took away.
    """
    correcting = Correcting.chosen(design, labels, offsets, samples)
    fits = [correcting(design[rows], labels[rows], offsets[rows]) for rows in samples]
    return np.array(fits), correcting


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
