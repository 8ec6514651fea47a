"""What the linear programs of squared loss share. They need no grid of actions.

All that either side asks of a lottery is its mean and variance. So each cell has three variables:
the chance of a check, and the expectations, over unchecked outcomes, of the action less the cell's
mean and of its square. Both sides' losses are linear in them. Lengths are in standard deviations
from the prior's mean.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from misreport.base.arrays import Array
from misreport.mechanisms.cheap_talk.remedies.cells import Cells
from misreport.mechanisms.remedies import Checks

GAP = 2e-10  # of the prior's variance, within which a program is solved


@dataclass(frozen=True, eq=False)
class Solved:
    """A lottery and a chance of a check for each cell. No rule on the cells loses under `bound`."""

    lotteries: tuple[Array, Array]
    checks: Array
    bound: float


class Program:
    def __init__(self, cells: Cells, bias: float, checks: Checks | None = None) -> None:
        self.count, self.masses, self.checks = len(cells.masses), cells.masses, checks
        self._origin = self.masses @ cells.means
        variance = self.masses @ ((cells.means - self._origin) ** 2 + cells.variances)
        self._unit = variance**0.5
        self.means, self.lows, self.highs = (
            (places - self._origin) / self._unit
            for places in (cells.means, cells.lows, cells.highs)
        )
        self.bias, self.fine = bias / self._unit, checks.fine / variance if checks else 0.0
        self._within = cells.variances / variance
        checking = (checks.cost / variance if checks else 0.0) - self._within
        self.costs = np.concatenate([checking, np.zeros(self.count), np.ones(self.count)])
        self.costs *= np.tile(self.masses, 3) * self.count
        self.bounds = [(0, int(bool(checks)))] * self.count + [(None, None)] * (2 * self.count)

    def solved(self) -> Solved | None:
        raise NotImplementedError

    def loss(self, found: Any) -> float:
        return float(found.fun / self.count + self.masses @ self._within)

    def result(self, actions: Array, chances: Array, checks: Array, bound: float) -> Solved:
        return Solved((self._origin + self._unit * actions, chances), checks, bound * self._unit**2)

    def neighbours(self) -> Array:
        """Rows of a type, its own cell, and a cell that it must not prefer.

        Without checks these keep every type honest: the two at each border, and one further in,
        which makes the mean action rise from cell to cell.
        """
        lower = np.arange(self.count - 1)
        up, down = np.c_[lower, lower + 1], np.c_[lower + 1, lower]
        inner = np.c_[self.lows[:-1], up][self.lows[:-1] < self.highs[:-1]]
        return np.vstack([np.c_[self.highs[:-1], up], np.c_[self.lows[1:], down], inner])

    def terms(self, types: Array, cells: Array, fine: float) -> tuple[Array, Array]:
        """A type's loss from naming a cell: its factors on that cell's variables, and the rest."""
        wanted = types + self.bias - self.means[cells]
        factors = np.stack([self.bias**2 + fine - wanted**2, -2 * wanted, np.ones(wanted.shape)])
        return factors, wanted**2

    def honesty(self, liars: Array) -> tuple[Any, Array]:
        """The constraints for such rows as `neighbours` gives."""
        types, (own, other) = liars[:, 0], liars[:, 1:].astype(int).T
        honest, rest = self.terms(types, own, 0.0)
        lying, lying_rest = self.terms(types, other, self.fine)
        return self.rows(honest, own) - self.rows(lying, other), lying_rest - rest

    def rows(self, factors: Array, cells: Array) -> Any:
        """A sparse row for each of these cells, with three factors on its variables."""
        places = cells + self.count * np.arange(3)[:, None]
        entries = factors.ravel(), (np.tile(np.arange(len(cells)), 3), places.ravel())
        return sparse.csr_array(entries, (len(cells), 3 * self.count))
