"""What the solvers take a number to mean, and when they count a user as indifferent."""

from decimal import Decimal

import numpy as np

from misreport.base.arrays import TIE, Array

LAST_DIGITS = 8 * np.finfo(float).eps
MOST_ROUNDING = 1e-8


def as_written(value: float) -> Decimal:
    """The decimal of up to 15 digits that was read as this double, or else the double itself."""
    text = f"{value:.15g}"
    return Decimal(text) if float(text) == value else Decimal.from_float(value)


def slack(distance: Array | float, magnitude: Array | float) -> Array:
    """How far two lengths of about `distance` may differ and still tie.

    Computed numbers of this `magnitude` carry rounding in their last digits, which is forgiven
    for as long as it is a negligible share of the distance.
    """
    return TIE * distance + np.minimum(LAST_DIGITS * magnitude, MOST_ROUNDING * distance)


def tied_for_least(losses: Array, magnitude: float) -> Array:
    """Which of these squared distances tie with the least."""
    least = np.sqrt(losses.min())
    return np.sqrt(losses) <= least + slack(least, magnitude)


def origin_of(points: Array) -> Array:
    """The place nearest to 0 within the points' range.

    Measuring from it removes a common offset and, unlike measuring from a mean that an outlier
    has dragged away, costs no point any of its digits.
    """
    return np.clip(0.0, points.min(axis=0), points.max(axis=0))
