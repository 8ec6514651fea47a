"""Exact equilibrium partitions of a finite prior in many dimensions, with no independence assumed.

A partition is an equilibrium when each type's w + b is nearest to the mean of its own cell: a
fixed point of Lloyd's algorithm with the points shifted by the bias.
"""

from collections.abc import Iterator

import numpy as np

from misreport.arrays import TIE, Array, chunks, nearest, squared_norms
from misreport.mechanisms.cheap_talk.plays import ALMOST
from misreport.mechanisms.cheap_talk.priors import Cloud

MOST_PARTITIONS = 200_000
RESTARTS = 48
ITERATIONS = 100


def best_cells(prior: Cloud, bias: float, most: int) -> tuple[Array, bool]:
    """Each point's cell in the best equilibrium of at most `most` cells found, and whether every
    partition was tried."""
    # Equal points send equal reports, so no cell boundary may fall between them.
    points, place = np.unique(prior.points, axis=0, return_inverse=True)
    points, place = points - prior.mean, place.ravel()
    probs = np.bincount(place, prior.probs)
    shift = np.eye(1, points.shape[1])[0] * bias
    if points.shape[1] > len(points) + 1:
        # Distances are all that matter, so work in the span of the points and the bias.
        spanned = np.transpose(np.linalg.qr(np.vstack([points, shift]).T, mode="r"))
        points, shift = spanned[:-1], spanned[-1]
    everything = _all_partitions(len(points), most)
    found = everything
    if found is None:
        babbling = np.zeros(len(points), dtype=int)
        found = np.array([babbling, *_fixed_points(points, probs, shift, most)])
    parts = chunks(len(found), len(points) * max(most, points.shape[1]))
    losses = np.concatenate([_losses(points, probs, shift, found[part]) for part in parts])
    # Two cells with one mean are one cell, so of equal losses take the fewest cells.
    tied = found[losses <= losses.min() + TIE * prior.variance]
    best = tied[tied.max(axis=1).argmin()]
    return np.unique(best, return_inverse=True)[1][place], everything is not None


def _all_partitions(count: int, most: int) -> Array | None:
    """Every way to put `count` points in at most `most` unnamed cells, if there are few."""
    if count > 20:
        return None
    partitions = np.zeros((1, 1), dtype=int)
    for _ in range(count - 1):
        open_cells = np.minimum(partitions.max(axis=1) + 1, most - 1)
        parent, cell = np.nonzero(np.arange(min(most, count)) <= open_cells[:, None])
        if len(parent) > MOST_PARTITIONS:
            return None
        partitions = np.column_stack([partitions[parent], cell])
    return partitions


def _losses(points: Array, probs: Array, shift: Array, partitions: Array) -> Array:
    """The variance that each partition leaves; infinite if some type would change cells."""
    member = partitions[:, None, :] == np.arange(partitions.max() + 1)[:, None]
    masses = member @ probs
    centres = (member * probs) @ points / masses.clip(min=1e-300)[..., None]
    scores = squared_norms(centres)[..., None] - 2 * centres @ (points + shift).T
    scores[masses == 0] = np.inf
    own = np.take_along_axis(scores, partitions[:, None], axis=1)[:, 0]
    slack = TIE * (squared_norms(points).max() + shift @ shift)
    stable = (own <= scores.min(axis=1) + slack).all(axis=1)
    left = probs @ squared_norms(points) - (masses * squared_norms(centres)).sum(axis=1)
    return np.where(stable, left, np.inf)


def _fixed_points(points: Array, probs: Array, shift: Array, most: int) -> Iterator[Array]:
    rng = np.random.default_rng(0)  # the search is part of the solver, not of any run
    along = shift / (np.linalg.norm(shift) or 1.0)
    agreed = points - np.outer(points @ along, along)
    for restart in range(RESTARTS):
        # Cells that ignore the conflict axis are the likeliest to survive a large bias.
        seen = agreed if restart % 2 else points
        size = min(most if restart < RESTARTS // 2 else int(rng.integers(1, most + 1)), len(points))
        cells = nearest(seen[rng.choice(len(points), size, replace=False)], seen)
        for _ in range(ITERATIONS):
            cells = np.unique(cells, return_inverse=True)[1]
            weights = (cells == np.arange(cells.max() + 1)[:, None]) * probs
            centres = weights @ points / weights.sum(axis=1, keepdims=True)
            moved = nearest(centres, points + ALMOST * shift)
            if (moved == cells).all():
                yield cells
                break
            cells = moved
