"""What a way of deciding earns on held-out rows, and how sure a difference between two ways is."""

from dataclasses import dataclass

import numpy as np

from misreport.base.arrays import Array
from misreport.sim.intervals import Estimate

NORMAL_95 = 1.959964


@dataclass(frozen=True, eq=False)
class Earnings:
    """`by_row` sums to the mean, and `by_supplier` averages to it; for real suppliers, who are all
    there are, it is zeros. So intervals allow for which rows were held out, and for which suppliers
    were drawn."""

    by_row: Array
    by_supplier: Array
    approval_rate: float

    def __sub__(self, other: "Earnings") -> "Earnings":
        return Earnings(*(own - vars(other)[name] for name, own in vars(self).items()))

    @property
    def mean(self) -> float:
        return float(self.by_row.sum())

    def covariance(self, other: "Earnings") -> float:
        rows = len(self.by_row) * np.cov(self.by_row, other.by_row)[0, 1]
        return float(
            rows + np.cov(self.by_supplier, other.by_supplier)[0, 1] / len(self.by_supplier)
        )

    def estimate(self) -> Estimate:
        margin = NORMAL_95 * self.covariance(self) ** 0.5
        return Estimate(self.mean, self.mean - margin, self.mean + margin)

    def share_of(self, whole: "Earnings") -> Estimate:
        """With Fieller's interval, which has no ends unless the whole is clearly not zero."""
        if whole.mean <= 0:
            return Estimate()
        square, cross, rest = (
            one.mean * other.mean - NORMAL_95**2 * one.covariance(other)
            for one, other in ((whole, whole), (self, whole), (self, self))
        )
        if square <= 0:
            return Estimate(self.mean / whole.mean)
        root = max(0.0, cross**2 - square * rest) ** 0.5
        return Estimate(self.mean / whole.mean, (cross - root) / square, (cross + root) / square)
