"""The best mediator, by generating columns.

The learner obeys if each action is the mean of the types who get it, and any such advice is made
of pairs of cells, one on either side of the action. The program starts with the pairs that are best
on a grid of actions, and gains those that its dual prices show to be worth having. The same prices
bound how far it still is from the best.
"""

import math
from typing import Any

import numpy as np
from scipy import sparse

from misreport.base.arrays import Array
from misreport.mechanisms.cheap_talk.remedies.programs import GAP, Program, Solved
from misreport.mechanisms.linear import minimised

GRID = 48
MOST_ROUNDS, MOST_WORK = 80, 60_000  # the work is rounds times the cells squared
STALE = 3  # rounds of progress for which an unused pair is kept


class Mediation(Program):
    """A pair is a row of: an action, two cells, and the chance that each gets it."""

    def solved(self) -> Solved | None:
        pairs, best, bound, least = self._first_pairs(), None, 0.0, np.inf
        idle = np.zeros(len(pairs))
        for _ in range(min(MOST_ROUNDS, math.ceil(MOST_WORK / self.count**2))):
            if (found := self._best_mix(pairs)) is None:
                break
            weights, loss = found.x[3 * self.count :], self.loss(found)
            added, gap = self._priced(-found.eqlin.marginals.reshape(3, -1) / self.count)
            best, bound = (pairs[weights > 0], weights[weights > 0]), max(bound, loss - gap)
            if loss - bound <= GAP:
                break
            idle, least = np.where(weights > 0, 0, idle + (loss < least - GAP)), min(least, loss)
            pairs = np.vstack([pairs[idle < STALE], added])
            idle = np.append(idle[idle < STALE], np.zeros(len(added)))
        return best and self.result(*self._lotteries(*best), np.zeros(self.count), bound)

    def _best_mix(self, pairs: Array, obeyed: Any = None) -> Any:
        """`obeyed` holds further rows, on the weights of the pairs, that must come to 0."""
        count, made = self.count, 0
        for side in (1, 2):
            cells, chances = pairs[:, side].astype(int), pairs[:, side + 2]
            misses = pairs[:, 0] - self.means[cells]
            made = made + self.rows(chances * misses ** np.arange(3)[:, None], cells).T
        blocks = [[sparse.diags_array(np.repeat([1.0, -1.0, -1.0], count)), made]]
        equal = sparse.block_array(blocks + [[None, obeyed]] * (obeyed is not None))
        honesty, slack = self.honesty(self.neighbours())
        honesty.resize((len(slack), equal.shape[1]))
        return minimised(
            np.append(self.costs, np.zeros(len(pairs))),
            (honesty, slack),
            (equal, 1.0 * (np.arange(equal.shape[0]) < count)),
            self.bounds + [(0, None)] * len(pairs),
            interior=obeyed is not None and count > 50,
        )

    def _first_pairs(self) -> Array:
        """Those of babbling, of each cell told alone, and of the best advice on a grid."""
        typical = np.interp(np.linspace(0, 1, GRID), self.masses.cumsum(), self.means)
        actions = np.union1d(0.0, typical)
        advice, cells = np.indices((len(actions), self.count)).reshape(2, -1)
        alone = np.c_[actions[advice], cells, cells, np.ones(len(cells)), np.zeros(len(cells))]
        pulls = self.count * self.masses[cells] * (self.means[cells] - actions[advice])
        found = self._best_mix(alone, sparse.csr_array((pulls, (advice, np.arange(len(cells))))))
        own = np.arange(self.count)
        pairs = [self._paired(own, own, np.ones(self.count)), self._balanced(0.0, self.masses)]
        if found is not None:
            joint = found.x[3 * self.count :].reshape(len(actions), -1) * self.masses
            pairs += [self._balanced(*each) for each in zip(actions, joint, strict=True)]
        return np.vstack(pairs)

    def _balanced(self, action: float, masses: Array) -> Array:
        """Pairs that make up these masses of the cells, whose mean is the action."""
        pulls = masses * (self.means - action)
        sides = [np.flatnonzero((masses > 0) & (sign * pulls > 0)) for sign in (-1, 1)]
        if not all(map(len, sides)):
            return np.empty((0, 5))
        ends = [np.abs(pulls[side]).cumsum() for side in sides]
        marks = np.union1d(0.0, np.concatenate(ends))
        left, right = (
            side[end.searchsorted((marks[1:] + marks[:-1]) / 2).clip(max=len(end) - 1)]
            for side, end in zip(sides, ends, strict=True)
        )
        shares = (self.means[right] - action) / (self.means[right] - self.means[left])
        return self._paired(left, right, shares)

    def _paired(self, left: Array, right: Array, shares: Array) -> Array:
        """`shares` is the left cell's part of those who get the action."""
        actions = shares * self.means[left] + (1 - shares) * self.means[right]
        chances = np.c_[shares / self.masses[left], (1 - shares) / self.masses[right]]
        return np.c_[actions, left, right, chances / chances.max(axis=1, keepdims=True)]

    def _priced(self, prices: Array) -> tuple[Array, float]:
        """The two best pairs of each cell, and the most that any pairs could save.

        An action that misses a cell by d costs prices[0] + prices[1] d + prices[2] d² there. So a
        pair's cost is a cubic in the share, and the best share is a root of a quadratic.
        """
        left, right = np.triu_indices(self.count, 1)
        scaled = (self.means[right] - self.means[left]) ** np.arange(3)[:, None]
        (a, b, c), (d, e, f) = ((prices / self.masses)[:, side] * scaled for side in (left, right))
        linear, square, cube = a + b + c - d - e, e + f - b - 2 * c, c - f
        root = np.sqrt((square**2 - 3 * cube * linear).clip(min=0))
        with np.errstate(all="ignore"):
            shares = np.where(square > 0, -linear / (square + root), (root - square) / (3 * cube))
        shares = np.nan_to_num(shares).clip(0, 1)
        costs = d + shares * (linear + shares * (square + shares * cube))
        table = np.diag((prices[0] / self.masses).clip(max=0))
        table[left, right] = table[right, left] = costs
        second_best = np.partition(table, 1, axis=1)[:, 1]
        chosen = (costs <= np.maximum(second_best[left], second_best[right])) & (costs < -GAP / 10)
        alone = np.flatnonzero(table.diagonal() < -GAP / 10)
        added = (left[chosen], right[chosen], shares[chosen]), (alone, alone, np.ones(len(alone)))
        return np.vstack([self._paired(*each) for each in added]), -self.masses @ table.min(axis=1)

    def _lotteries(self, pairs: Array, weights: Array) -> tuple[Array, Array]:
        """Pairs that advise the same action, up to rounding, are joined."""
        _, firsts, advice = np.unique(pairs[:, 0].round(11), True, True)
        table, cells = np.zeros((self.count, len(firsts))), pairs[:, 1:3].astype(int)
        np.add.at(table, (cells, advice[:, None]), weights[:, None] * pairs[:, 3:])
        table[table < 1e-13] = 0.0
        likeliest = np.argsort(-table, axis=1)[:, : np.count_nonzero(table, axis=1).max()]
        chances = np.take_along_axis(table, likeliest, axis=1)
        return pairs[firsts, 0][likeliest], chances / chances.sum(axis=1, keepdims=True)
