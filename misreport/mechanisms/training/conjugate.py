"""Many linear classifiers of one table, fitted together by preconditioned conjugate gradients.

The table may be wide and sparse, as words are. The fits differ only in their labels and weights,
so they share one preconditioner, and every product with the table serves them all.
"""

from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.training.linear import MarginClassifier

MOST_STEPS, MOST_RETREATS = 5_000, 40
SETTLED = 1e-7  # the Newton decrement, in units of one row's loss, at which a fit stops
HEAVY_COLUMNS = 128
TYPICAL_CURVATURE = 0.4  # of a row's loss once it is fitted, as a share of that at a margin of 0


class ConjugateFits:
    """Minimises Σ weight · loss(sign · xᵀw) + ½ penalty ‖w‖², with the intercept last in w."""

    def __init__(self, model: MarginClassifier, features: Any, penalty: float) -> None:
        from scipy import sparse

        design = sparse.hstack([sparse.csr_array(features), np.ones((features.shape[0], 1))], "csr")
        self._model, self._design, self._transposed = model, design, design.T
        self._penalty = penalty * model.penalty
        # The heaviest columns overlap most, so their part of a typical Hessian is inverted whole.
        curvature = TYPICAL_CURVATURE * model.loss_derivatives(np.zeros(1))[1][0]
        # A weak penalty lets the rows be fitted where the loss is flat.
        curvature *= min(penalty, 1)
        self._diagonal = curvature * design.power(2).sum(axis=0) + self._penalty
        self._heavy = np.sort(np.argsort(-self._diagonal, kind="stable")[:HEAVY_COLUMNS])
        block = design[:, self._heavy]
        hessian = curvature * (block.T @ block).toarray() + np.diag(self._penalty[self._heavy])
        self._inverse = np.linalg.inv(hessian)

    def __call__(self, signs: Array, weights: Array, start: Array | None = None) -> Array:
        """A vector for each row of `signs` (±1) and `weights`. A `start` only saves time."""
        start = np.zeros(len(self._penalty)) if start is None else start
        fitted, running = np.empty((len(signs), len(start))), np.arange(len(signs))
        vectors, margins = np.tile(start, (len(signs), 1)), signs * (self._design @ start)
        slopes, curvatures = self._model.loss_derivatives(margins)
        directions, earlier, previous = np.zeros_like(vectors), vectors, np.full(len(signs), np.inf)
        for _ in range(MOST_STEPS):
            gradients = self._penalty * vectors + _times(self._transposed, weights * signs * slopes)
            descents = self._preconditioned(gradients)
            decrements = np.vecdot(gradients, descents)
            # Polak and Ribière's rule, which starts afresh where the last direction misleads.
            carried = ((decrements - np.vecdot(gradients, earlier)) / previous).clip(min=0)
            directions = carried[:, None] * directions - descents
            earlier, previous = descents, decrements
            if (done := decrements <= SETTLED).any():
                fitted[running[done]] = vectors[done]
                if done.all():
                    return fitted
                state = running, vectors, directions, earlier, previous
                running, vectors, directions, earlier, previous = (each[~done] for each in state)
                rows = signs, weights, margins, slopes, curvatures
                signs, weights, margins, slopes, curvatures = (each[~done] for each in rows)
            moves = signs * _times(self._design, directions)
            pulls, penalised = weights * moves, self._penalty * directions
            drift, stiffness = np.vecdot(penalised, vectors), np.vecdot(penalised, directions)
            opening = drift + np.vecdot(pulls, slopes)
            steps = -opening / (stiffness + np.vecdot(pulls * moves, curvatures))
            for _ in range(MOST_RETREATS):
                reached = margins + steps[:, None] * moves
                slopes, curvatures = self._model.loss_derivatives(reached)
                closing = drift + steps * stiffness + np.vecdot(pulls, slopes)
                if not (overshot := closing / opening < -0.3).any():
                    break
                steps[overshot] *= (opening / (opening - closing))[overshot].clip(min=0.1)
            vectors, margins = vectors + steps[:, None] * directions, reached
        raise self._model.not_converged()

    def _preconditioned(self, gradients: Array) -> Array:
        descents = gradients / self._diagonal
        descents[:, self._heavy] = gradients[:, self._heavy] @ self._inverse
        return descents


def _times(matrix: Any, vectors: Array) -> Array:
    """The sparse matrix's product with each row."""
    return np.ascontiguousarray((matrix @ vectors.T).T)
