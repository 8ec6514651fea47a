"""Exact equilibrium partitions of a finite prior in many dimensions, with no independence assumed.

A partition is an equilibrium when each type's w + b is nearest to the mean of its own cell: a
fixed point of Lloyd's algorithm with the points shifted by the bias.
"""

from collections.abc import Iterator

import numpy as np

from misreport.base.arrays import Array, chunks, nearest, squared_norms
from misreport.mechanisms.cheap_talk.plays import ALMOST
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.mechanisms.cheap_talk.ties import origin_of, slack, tied_for_least

MOST_PARTITIONS = 200_000
RESTARTS = 48
ITERATIONS = 100


def best_cells(prior: Cloud, bias: float, most: int) -> tuple[Array, bool]:
    """Each point's cell in the best equilibrium of at most `most` cells found, and whether every
    partition was tried."""
    # Equal points send equal reports, so no cell boundary may fall between them.
    points, place = np.unique(prior.points, axis=0, return_inverse=True)
    origin = origin_of(points)
    points, place, offset = points - origin, place.ravel(), float(np.linalg.norm(origin))
    probs = np.bincount(place, prior.probs)
    if points.shape[1] > len(points) + 1:
        # Distances are all that matter, so work in the span of the points' z.
        spanned = np.transpose(np.linalg.qr(points[:, 1:].T, mode="r"))
        points = np.column_stack([points[:, 0], spanned])
    shift = np.eye(1, points.shape[1])[0] * bias
    everything = _all_partitions(len(points), most)
    if everything is None:
        babbling = np.zeros(len(points), dtype=int)
        found = np.array([babbling, *_fixed_points(points, probs, shift, most)])
    else:
        parts = chunks(len(everything), len(points) * max(most, points.shape[1]))
        found = np.vstack([_stable(points, probs, shift, everything[p], offset) for p in parts])
    parts = chunks(len(found), len(points) * max(most, points.shape[1]))
    losses = np.concatenate([_losses(points, probs, found[part]) for part in parts])
    # Two cells with one mean are one cell, so of equal losses take the fewest cells.
    tied = found[tied_for_least(losses, offset)]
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


def _centres(points: Array, probs: Array, partitions: Array) -> Array:
    """The mean of each cell of each partition. An empty cell repeats the first."""
    weights = (partitions[:, None, :] == np.arange(partitions.max() + 1)[:, None]) * probs
    masses = weights.sum(axis=2, keepdims=True)
    centres = (weights / masses.clip(min=1e-300)) @ points
    return np.where(masses > 0, centres, centres[:, :1])


def _losses(points: Array, probs: Array, partitions: Array) -> Array:
    """The variance that each partition leaves."""
    own = _centres(points, probs, partitions)[np.arange(len(partitions))[:, None], partitions]
    return squared_norms(own - points) @ probs


def _stable(points: Array, probs: Array, shift: Array, partitions: Array, offset: float) -> Array:
    """The partitions in which no type would change cells. Each type rules out many."""
    centres = _centres(points, probs, partitions)
    for index, wanted in enumerate(points + shift):
        own = centres[np.arange(len(partitions)), partitions[:, index], None]
        moves = centres - own
        gains = np.einsum("pcd,pcd->pc", moves, (wanted - own) + (wanted - centres))
        apart = np.sqrt(squared_norms(moves))
        content = (gains <= apart * slack(apart, offset + np.linalg.norm(wanted))).all(axis=1)
        partitions, centres = partitions[content], centres[content]
    return partitions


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
            moved = nearest(_centres(points, probs, cells[None])[0], points + ALMOST * shift)
            if (moved == cells).all():
                yield cells
                break
            cells = moved
