"""The best commitment, with or without checks, by cutting planes.

That no variance is below zero is the one constraint that is not linear. It is met by adding
tangents wherever it is broken, so each round's loss is a bound on the best.
"""

import numpy as np
from scipy import sparse

from misreport.base.arrays import Array
from misreport.mechanisms.cheap_talk.remedies.programs import GAP, Program, Solved
from misreport.mechanisms.linear import TOLERANCE, minimised

MOST_ROUNDS = 40


class Commitment(Program):
    def solved(self) -> Solved | None:
        cells, liars, solved = np.arange(self.count), self.neighbours(), None
        reach = 2 * (self.highs[-1] - self.lows[0]) + abs(self.bias)
        # A lottery reaches only so far, or a sure check could still punish.
        ones = np.ones(self.count)
        rows, most = [self.rows(np.stack([ones, 0 * ones, ones / reach**2]), cells)], [ones]
        misses = np.r_[-reach, reach, self.bias * np.linspace(-1, 1.5, 11)]
        tangents = np.tile(cells, len(misses)), misses.repeat(self.count)
        for _ in range(MOST_ROUNDS):
            touched, at = tangents
            cuts = self.rows(np.stack([at**2, 2 * at, -np.ones(len(at))]), touched), at**2
            for matrix, side in (cuts, self.honesty(liars)):
                rows, most = [*rows, matrix], [*most, side]
            constraints = sparse.vstack(rows), np.concatenate(most)
            if (found := minimised(self.costs, constraints, (None, None), self.bounds)) is None:
                break
            moments = found.x.reshape(3, self.count)
            unchecked = (1 - moments[0]).clip(min=1e-12)
            means = (moments[1] / unchecked).clip(-reach, reach)
            variances = moments[2] / unchecked - means**2
            solved = self._realised(means, variances, moments[0], self.loss(found))
            short, liars = np.flatnonzero(unchecked * variances < -GAP), self._tempted(moments)
            if not len(short) and not len(liars):
                break
            near = np.sqrt(-variances[short]) * np.array([[-0.5], [0.0], [0.5]])
            tangents = np.tile(short, 3), (means[short] + near).ravel()
        return solved

    def _realised(self, means: Array, variances: Array, checks: Array, bound: float) -> Solved:
        """A fair coin between two actions has any mean and variance.

        Without checks, what some variance still lacks is added to all, which tempts nobody.
        """
        variances = variances - (0.0 if self.checks else variances.min(initial=0.0))
        half = np.sqrt(variances.clip(min=0))
        actions = (self.means + means)[:, None] + np.outer(half, [-1, 1])
        chances = np.where(half[:, None] > 0, 0.5, [1.0, 0.0])
        return self.result(actions, chances, np.where(checks > 1e-13, checks, 0).clip(max=1), bound)

    def _tempted(self, moments: Array) -> Array:
        """With checks, any type may be tempted by any cell. These are the worst for each cell."""
        if not self.checks:
            return np.empty((0, 3))
        own, other = np.indices((self.count, self.count))

        def losses(types: Array, cells: Array, fine: float) -> Array:
            factors, rest = self.terms(types, cells, fine)
            return (factors * moments[:, cells]).sum(axis=0) + rest

        # A gain is quadratic in the type, so it is largest at an end of the cell or at its peak.
        unchecked = 1 - moments[0]
        pulls, bends = moments[1] + unchecked * self.means, unchecked[own] - unchecked[other]
        peaks = (pulls[own] - pulls[other]) / np.where(bends < 0, bends, -1.0) - self.bias
        lows, highs = self.lows[own], self.highs[own]
        tried = np.stack([lows, highs, peaks.clip(lows, highs)])
        gains = np.stack([losses(t, own, 0.0) - losses(t, other, self.fine) for t in tried])
        worst, types = gains.max(axis=0), np.take_along_axis(tried, gains.argmax(axis=0)[None], 0)
        chosen = (worst == worst.max(axis=0)) | (worst == worst.max(axis=1, keepdims=True))
        chosen &= worst > max(2 * TOLERANCE, 1e-9 * self.bias**2)
        return np.c_[types[0, chosen], own[chosen], other[chosen]]
