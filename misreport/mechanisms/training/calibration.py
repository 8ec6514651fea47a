"""A model's margins as chances: Platt's scaling, on rows that the model did not train on."""

from dataclasses import dataclass

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.mechanisms.training.newton import logistic_fits, sigmoid

SLOPE_PENALTY = 1e-3  # keeps the slope finite where the margins separate the classes


@dataclass(frozen=True)
class Calibration:
    """The log-odds of the positive class are `slope` × margin + `intercept`."""

    slope: float = 1.0
    intercept: float = 0.0

    def log_odds(self, margins: Array) -> Array:
        return self.slope * margins + self.intercept


def calibrated(margins: Array, labels: Array) -> Calibration:
    """The slope is the mean of its posterior, given that it is positive.

    That is the best-fitting slope where the margins clearly tell the classes apart. Where they
    tell nothing it is near 0, so every row's chance is near the share of positives.
    """
    from scipy.special import erfcx

    design = np.column_stack([margins, np.ones(len(labels))])
    penalty = np.array([SLOPE_PENALTY, 0.0])
    best = logistic_fit(design, labels, penalty, 0.0)
    chances = sigmoid(design @ best)
    hessian = (design.T * chances * (1 - chances)) @ design + np.diag(penalty)
    error = np.sqrt(np.linalg.inv(hessian)[0, 0])
    # The mean of a normal distribution that is cut off at 0.
    slope = best[0] + error * np.sqrt(2 / np.pi) / erfcx(-best[0] / error / np.sqrt(2))
    (intercept,) = logistic_fit(design[:, 1:], labels, penalty[1:], slope * margins)
    return Calibration(float(slope), float(intercept))


def logistic_fit(design: Array, labels: Array, penalty: Array, offsets: Array | float) -> Array:
    """One of `logistic_fits`, for labels of 0 and 1."""
    signs = 2.0 * labels[None] - 1
    fits = logistic_fits(design[None], signs, np.ones(signs.shape), penalty, offsets)
    if fits is None:
        raise InputError("a model's chances did not converge. Look for extreme feature values.")
    return fits[0]
