"""Many small logistic regressions at once, where a library's cost per call would dominate."""

import numpy as np

from misreport.arrays import Array

MOST_STEPS = 100
MOST_HALVINGS = 40
# Half the Newton decrement estimates how far the loss is above its minimum.
SETTLED = 1e-10


def sigmoid(values: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(values / 2)


def logistic_fits(design: Array, signs: Array, weights: Array, penalty: Array) -> Array | None:
    """For each model, the w that minimises Σ weight · log(1 + exp(−sign · xᵀw)) + ½ Σ penalty · w².

    Newton's method with backtracking. `design` is shaped (models, rows, parameters), and `signs`
    are ±1. None if any model fails to converge.
    """

    def margins_at(vectors: Array) -> Array:
        return signs * (design @ vectors[..., None])[..., 0]

    def losses_at(vectors: Array) -> Array:
        misfit = (weights * np.logaddexp(0, -margins_at(vectors))).sum(axis=1)
        return misfit + np.square(vectors) @ penalty / 2

    vectors = np.zeros((len(design), len(penalty)))
    losses = losses_at(vectors)
    for _ in range(MOST_STEPS):
        doubt = sigmoid(-margins_at(vectors))
        gradients = penalty * vectors - ((weights * signs * doubt)[:, None] @ design)[:, 0]
        scaled = design * np.sqrt(weights * doubt * (1 - doubt))[..., None]
        hessians = scaled.mT @ scaled + np.diag(penalty)
        steps = np.linalg.solve(hessians, gradients[..., None])[..., 0]
        slack = SETTLED * (1 + losses)
        if ((gradients * steps).sum(axis=1) <= slack).all():
            return vectors - steps
        for _ in range(MOST_HALVINGS):
            reached = losses_at(vectors - steps)
            overshot = reached > losses + slack
            if not overshot.any():
                break
            steps[overshot] /= 2
        vectors, losses = vectors - steps, reached
    return None
