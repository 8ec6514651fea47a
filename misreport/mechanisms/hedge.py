"""Hedge against a rule that stays the same: where users who learn by experience end up."""

from dataclasses import dataclass

import numpy as np

from misreport.base.arrays import Array


@dataclass(frozen=True)
class Hedging:
    """Old losses fade by `discount` each round, and chances fall by `eagerness` times their sum."""

    discount: float
    eagerness: float

    def settled(self, losses: Array) -> Array:
        """Each option's chance in the long run, if every round brings this row of losses."""
        regrets = losses - losses.min(axis=1, keepdims=True)
        weights = np.exp(-self.eagerness / (1 - self.discount) * regrets)
        return weights / weights.sum(axis=1, keepdims=True)
