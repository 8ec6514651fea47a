"""A noiseless equilibrium on the line: users reveal which cell their type lies in."""

from dataclasses import dataclass

import numpy as np

from misreport.base.arrays import Array, freeze


@dataclass(frozen=True, eq=False)
class Partition:
    """Cells between `cutpoints` (ends included), the mean of each, and the variance left.

    The learner's expected loss is `residual_variance`; the user's is that plus the bias squared.
    """

    cutpoints: Array
    means: Array
    residual_variance: float

    def __post_init__(self) -> None:
        freeze(self)

    def cell_of(self, types: Array) -> Array:
        """A type on a cutpoint belongs to the lower cell."""
        return np.searchsorted(self.cutpoints[1:-1], types)

    def mirrored(self) -> "Partition":
        return Partition(0.0 - self.cutpoints[::-1], -self.means[::-1], self.residual_variance)

    def shifted(self, by: float) -> "Partition":
        return Partition(self.cutpoints + by, self.means + by, self.residual_variance)

    def regret(self, types: Array, cells: Array, bias: float) -> float:
        """The most that any of these types gains by claiming a cell other than its own."""
        wanted = types + bias
        best = np.searchsorted((self.means[1:] + self.means[:-1]) / 2, wanted)
        gains = (self.means[cells] - wanted) ** 2 - (self.means[best] - wanted) ** 2
        return max(0.0, float(gains.max()))
