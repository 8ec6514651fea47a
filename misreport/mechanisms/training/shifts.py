"""Ridge coefficients are linear in the labels, so the labels for a target have a closed form."""

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.training.linear import Ridge, with_intercept

# A response this small beside the largest is rounding error, left by collinear features.
NEGLIGIBLE = 1e-7
# How far a label stays from the threshold, so that rounding it for a file keeps its class.
CLEARANCE = 1e-3


def shifted_labels(
    trainer: Ridge, features: Array, labels: Array, axis: Array, before: Array, target: Array
) -> Array:
    """The least shift that is exact along `axis` and otherwise as near `target` as any can be."""
    design, weights = with_intercept(features), trainer.row_weights(labels)
    response = trainer.solve(design, weights, design.T * weights)
    moves, gains, shifts = np.linalg.svd(response, full_matrices=False)
    real = gains > NEGLIGIBLE * gains[0]
    moves, gains, shifts = moves[:, real], gains[real], shifts[real]

    wanted, along = (target - before) @ moves, axis @ moves
    if np.linalg.norm(along) <= NEGLIGIBLE:
        return labels.astype(float)
    gap = axis @ (target - before)
    # Part of the move may lie where no labels reach; make up its share of the axis elsewhere.
    wanted += along * (gap - along @ wanted) / (along @ along)
    shift = (wanted / gains) @ shifts
    if trainer.task.class_weight:
        shift = _within_classes(shift, trainer.threshold - labels, axis @ response, gap)
    return labels + shift


def _within_classes(shift: Array, to_threshold: Array, pull: Array, gap: float) -> Array:
    """The shift nearest `shift` that has pull · shift = gap and takes no label across.

    A label that crossed the threshold would change the class weights, and so the response.
    """
    from scipy.optimize import brentq

    positive = to_threshold < 0
    low = np.where(positive, to_threshold + CLEARANCE, -np.inf)
    high = np.where(positive, np.inf, to_threshold - CLEARANCE)

    def pushed(force: float) -> Array:
        return (shift + force * pull / (pull @ pull)).clip(low, high)

    def miss(force: float) -> float:
        return float(pull @ pushed(force) - gap)

    if not miss(0):
        return pushed(0)
    # The miss rises with the force, so widen the bracket until its sign changes.
    for force in -miss(0) * 2.0 ** np.arange(30):
        if miss(force) * miss(0) <= 0:
            return pushed(brentq(miss, 0, force, xtol=1e-15))
    return pushed(force)
