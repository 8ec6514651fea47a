"""Newton's method for the linear classifiers: a prior takes hundreds of fits that are alike."""

import numpy as np

from misreport.base.arrays import Array

MOST_STEPS = 100
MOST_HALVINGS = 40
ROUGH_STEPS, ROUGH_ROWS = 10, 2000  # up to which Hessians are tried in single precision
# Half the Newton decrement estimates how far the loss is above its minimum.
SETTLED = 1e-10
NEARLY_SETTLED = 1e-5  # from where a step leaves the Hessian all but the same


def sigmoid(values: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(values / 2)


def logistic_fits(
    design: Array,
    signs: Array,
    weights: Array,
    penalty: Array,
    offsets: Array | float = 0.0,
    start: Array | None = None,
) -> Array | None:
    """For each model, the w that minimises Σ weight · log(1 + exp(−sign · xᵀw)) + ½ Σ penalty · w².

    Newton's method with backtracking. `design` is shaped (models, rows, parameters), and `signs`
    are ±1. None if any model fails to converge. All are fitted at once, since for small samples
    a library's cost per call would dominate. `offsets` are added to the scores xᵀw.
    """

    def judged(vectors: Array) -> tuple[Array, Array]:
        margins = signs * ((design @ vectors[..., None])[..., 0] + offsets)
        misfits = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)
        return margins, (weights * misfits).sum(axis=1) + np.square(vectors) @ penalty / 2

    vectors = np.zeros((len(design), len(penalty))) if start is None else start
    margins, losses = judged(vectors)
    hessians, moved = _Hessians(design, penalty), np.ones(len(design), bool)
    for step in range(MOST_STEPS):
        doubt = sigmoid(-margins)
        gradients = penalty * vectors - ((weights * signs * doubt)[:, None] @ design)[:, 0]
        roots = np.sqrt(weights * doubt * (1 - doubt))
        steps = hessians.solve(roots, gradients, moved) if step < ROUGH_STEPS else None
        if steps is None:
            scaled = design * roots[..., None]
            exact = scaled.mT @ scaled + np.diag(penalty)
            steps, moved[:] = np.linalg.solve(exact, gradients[..., None])[..., 0], True
        slack, decrements = SETTLED * (1 + losses), (gradients * steps).sum(axis=1)
        if (decrements <= slack).all():
            return vectors - steps
        moved |= decrements > NEARLY_SETTLED * (1 + losses)
        for _ in range(MOST_HALVINGS):
            margins, reached = judged(vectors - steps)
            overshot = reached > losses + slack
            if not overshot.any():
                break
            steps[overshot] /= 2
        vectors, losses = vectors - steps, reached
    return None


class _Hessians:
    """Each model's Hessian, as a Cholesky factor. For small samples it is in single precision.

    A rough or a stale Hessian only bends the path. Where it ends is settled by the exact gradient.
    """

    def __init__(self, design: Array, penalty: Array) -> None:
        from scipy.linalg import get_blas_funcs, get_lapack_funcs

        self._design = design = design.astype("f4") if design.shape[1] <= ROUGH_ROWS else design
        self._gram = get_blas_funcs("syrk", [design])
        self._factorise, self._solve = get_lapack_funcs(("potrf", "potrs"), [design])
        self._diagonal = np.diag(penalty).astype(design.dtype).T
        self._factors = [self._diagonal] * len(design)

    def solve(self, roots: Array, gradients: Array, moved: Array) -> Array | None:
        """Newton's steps, or None if the precision is too little. The Hessians of the models that
        have `moved` are worked out anew, and those marks cleared."""
        roots, steps = (values.astype(self._design.dtype) for values in (roots, gradients))
        for model in np.flatnonzero(moved).tolist():
            scaled = self._design[model] * roots[model, :, None]
            hessian = self._gram(1.0, scaled.T, 1.0, self._diagonal, lower=True)
            self._factors[model], failed = self._factorise(hessian, 1, clean=0, overwrite_a=1)
            if failed:
                return None
        moved[:] = False
        for step, factor in zip(steps, self._factors, strict=True):
            step[:] = self._solve(factor, step, lower=True)[0]
        return steps.astype(float) if np.isfinite(steps).all() else None


def squared_hinge_fit(design: Array, signs: Array, weights: Array, start: Array) -> Array | None:
    """The w that minimises Σ weight · max(0, 1 − sign · xᵀw)² + ½ ‖w‖², or None on failure.

    The loss is quadratic once the rows inside the margin are known, so from a `start` fitted on
    a similar sample a few steps reach the optimum itself.
    """

    def loss_at(vector: Array, gaps: Array) -> float:
        return weights @ np.square(gaps.clip(min=0)) + vector @ vector / 2

    def curvature(rows: Array) -> Array:
        scaled = design[rows]
        scaled *= np.sqrt(2 * weights[rows])[:, None]
        return scaled.T @ scaled

    vector, gaps = start, 1 - signs * (design @ start)
    hessian, counted = np.eye(len(start)), np.zeros(len(design), bool)
    for _ in range(MOST_STEPS):
        inside = gaps > 0
        # After the first step few rows cross the margin, so only those are counted again.
        hessian += curvature(inside & ~counted) - curvature(counted & ~inside)
        gradient = vector - 2 * (weights * signs * gaps * inside) @ design
        step = np.linalg.solve(hessian, gradient)
        widening, loss = signs * (design @ step), loss_at(vector, gaps)
        if ((gaps + widening > 0) == inside).all() or gradient @ step <= SETTLED * (1 + loss):
            return vector - step
        for _ in range(MOST_HALVINGS):
            if loss_at(vector - step, gaps + widening) <= loss:
                break
            step, widening = step / 2, widening / 2
        vector, gaps, counted = vector - step, gaps + widening, inside
    return None
