"""Flip the labels whose influence moves a classifier towards a target, refitting on the way."""

import numpy as np

from misreport.base.arrays import TIE, Array, squared_norms
from misreport.mechanisms.training.linear import MarginClassifier, with_intercept
from misreport.mechanisms.training.newton import sigmoid

# The share of the first gap that may be left: closing it would cost flips for nothing.
CLOSE_ENOUGH = 0.02
# Influence is a first-order estimate, so refit before more than this share of the rows flip.
LARGEST_BATCH = 0.02
MOST_REFITS = 300
MOST_FAILURES_RUNNING = 10
# In matching a whole model: the share of the gap that may be left, the share of its square that a
# flip must close, and the weights of the parts of a miss, beside 1 for the scores.
MATCHED, LEAST_PROGRESS = 0.005, 1e-6
DRIFT_WEIGHT, PARAMETER_WEIGHT = 10, 0.1


def flipped_labels(
    trainer: MarginClassifier,
    features: Array,
    labels: Array,
    axis: Array,
    before: Array,
    target: Array,
) -> Array:
    """Greedy flips, kept only where a real refit is nearer `target` along `axis`.

    The batch doubles while the estimates hold, and halves when a refit contradicts them.
    """
    design, vector, labels = with_intercept(features), before, labels.copy()
    tolerance = max(TIE, CLOSE_ENOUGH * abs(axis @ (target - before)))
    batch, failed = 1, list[int]()
    for _ in range(MOST_REFITS):
        moves = _influences(trainer, design, labels, vector)
        moves[failed] = 0.0
        rows = _flips_along_axis(moves, labels, axis, target - vector, tolerance, batch)
        if not rows or len(failed) == MOST_FAILURES_RUNNING:
            break
        trial = labels.copy()
        trial[rows] = labels[rows] == 0
        refitted = trainer.fit_whole(features, trial)
        if abs(axis @ (target - refitted)) < abs(axis @ (target - vector)):
            labels, vector, failed = trial, refitted, []
            batch = min(2 * batch, 1 + int(LARGEST_BATCH * len(labels)))
        elif len(rows) > 1:
            batch = len(rows) // 2
        else:
            failed += rows
    return labels


def matched_labels(
    trainer: MarginClassifier, features: Array, labels: Array, before: Array, target: Array
) -> Array:
    """Greedy flips towards the whole of `target`, kept only where a real refit is nearer."""
    design, vector, labels = with_intercept(features), before, labels.copy()
    gap = target - before
    if np.abs(design @ gap).max() <= TIE:
        return labels
    scale = _miss_metric(design, before, gap)
    batch, wanted = 1 + int(LARGEST_BATCH * len(labels)), gap @ scale
    for _ in range(MOST_REFITS):
        moves = _influences(trainer, design, labels, vector) @ scale
        if not (rows := _flips_towards(moves, labels, wanted, batch)):
            break
        trial = labels.copy()
        trial[rows] = labels[rows] == 0
        refitted = trainer.fit_whole(features, trial)
        if (left := (target - refitted) @ scale) @ left < wanted @ wanted:
            labels, vector, wanted = trial, refitted, left
        else:
            batch = len(rows) // 2
    return labels


def _miss_metric(design: Array, before: Array, gap: Array) -> Array:
    """The matrix that turns a miss into a vector whose length is its size. That of `gap` is 1.

    A miss is mainly measured in the scores of the rows that are in doubt, since those decide
    outcomes. Its parts that move them all alike, or fall short of `gap`, count most: other errors
    cancel over a segment.
    """
    chances = sigmoid(design @ before)
    shares = (doubt := chances * (1 - chances) + TIE) / doubt.sum()
    gram = (design.T * shares) @ design
    size = gap @ gram @ gap
    drifts = np.array([gram @ gap / size, shares @ design / np.sqrt(size)])
    metric = gram / size + DRIFT_WEIGHT * drifts.T @ drifts
    metric += PARAMETER_WEIGHT * np.eye(len(gap)) / (gap @ gap)
    return np.linalg.cholesky(metric / (gap @ metric @ gap))


def _flips_towards(moves: Array, labels: Array, wanted: Array, most: int) -> list[int]:
    """Up to `most` rows, each the one whose move leaves the least of `wanted`."""
    sizes, classes, rows = squared_norms(moves), labels.astype(int), list[int]()
    spare = np.bincount(classes) - 1
    while len(rows) < most and wanted @ wanted > MATCHED**2:
        progress = np.where(spare[classes] > 0, 2 * (moves @ wanted) - sizes, 0.0)
        progress[rows] = 0.0
        if progress[row := int(progress.argmax())] <= LEAST_PROGRESS:
            break
        rows.append(row)
        spare[classes[row]] -= 1
        wanted = wanted - moves[row]
    return rows


def _influences(trainer: MarginClassifier, design: Array, labels: Array, vector: Array) -> Array:
    """For each row, the Newton step −H⁻¹ Δgradient that flipping its label would cause."""
    positive = labels == 1
    signs, weights = np.where(positive, 1.0, -1.0), trainer.row_weights(labels)
    margins = signs * (design @ vector)
    slopes, curvatures = trainer.loss_derivatives(margins)
    flipped_slopes, _ = trainer.loss_derivatives(-margins)
    flipped_weights = np.where(positive, weights[~positive][0], weights[positive][0])
    pulls = signs * weights * slopes
    changes = (-signs * flipped_weights * flipped_slopes - pulls)[:, None] * design
    if trainer.task.class_weight:
        # The class that loses a row weighs each of its others more, and the other class less.
        means = [pulls[side] @ design[side] / side.sum() for side in (positive, ~positive)]
        changes += np.outer(signs, means[0] - means[1])
    hessian = (design.T * (weights * curvatures)) @ design + np.diag(trainer.penalty)
    return changes @ -np.linalg.inv(hessian)


def _flips_along_axis(
    moves: Array, labels: Array, axis: Array, wanted: Array, tolerance: float, most: int
) -> list[int]:
    """Up to `most` rows whose moves add up to `wanted`, leaving a row in each class.

    Of the flips that do at least half as well along the axis as the best one, each time take the
    one that leaves the least to be desired elsewhere.
    """
    along = moves @ axis
    across = squared_norms(moves) - along**2
    classes = labels.astype(int)
    spare = np.bincount(classes) - 1
    free, rows = np.ones(len(labels), bool), list[int]()
    while len(rows) < most and abs(gap := axis @ wanted) > tolerance:
        progress = np.where(free & (spare[classes] > 0), abs(gap) - np.abs(gap - along), 0.0)
        if progress.max() <= TIE:
            break
        finishing = progress >= abs(gap) - tolerance
        good = np.flatnonzero(finishing if finishing.any() else progress >= progress.max() / 2)
        row = int(good[np.argmin(across[good] - 2 * moves[good] @ (wanted - gap * axis))])
        rows.append(row)
        free[row] = False
        spare[classes[row]] -= 1
        wanted = wanted - moves[row]
    return rows
