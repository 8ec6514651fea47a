"""The corners of a best-reply polyhedron, found by pivoting from each to its neighbours."""

from collections.abc import Sequence

import numpy as np

from misreport.base.arrays import Array, chunks

ROUNDING, ASTRAY = 1e-13, 1e-6
ZERO = 1e-10  # of a chance, or of a payoff as a share of what is at stake


def leaving_rows(entering: Array, sides: Array, rounding: Array | float = 0.0) -> Array:
    """The ratio test: the row that first reaches 0 as each column enters, or -1 if none does.

    Rows run along the first axis. `sides` holds the right side and then perturbations of it, each
    infinitely smaller than the last, which settle ties so that pivoting never goes in a circle.
    """
    tied = entering > 10 * ZERO * np.abs(entering).max(axis=0).clip(min=1)
    steps = 1 / np.where(tied, entering, 1.0)
    for side in sides:
        ratios = np.where(tied, side * steps, np.inf)
        tied &= ratios - rounding * np.maximum(steps, 1) <= ratios.min(axis=0)
    return np.where(tied.any(axis=0), ratios.argmin(axis=0), -1)


def corners(payoffs: Array, allowed: Sequence[Array] = ()) -> tuple[Array, Array]:
    """Every strategy that is fixed by what it leaves out and by the replies that tie for best.

    One side mixes its choices c in each situation s. The other has options o in each situation g,
    and `payoffs[g, o, s, c]` is what a choice adds to an option's payoff. If there is a table
    `allowed[s]`, the choices that are mixed in s must all be marked in one of its rows.

    Returns the chances by corner, s and c, and the best replies by corner, g and o.
    """
    matrix, right, start = _system(payoffs, allowed)
    (groups, options, situations, choices), (rows, columns) = payoffs.shape, matrix.shape
    rng, mixed = np.random.default_rng(0), situations * choices
    sides = np.column_stack([right, matrix[:, start] @ (1 + rng.random(rows))])
    # A set of columns is known by the XOR of its keys.
    keys: Array = rng.integers(2**63, size=(columns,))
    bases, seen, found = start[None], np.bitwise_xor.reduce(keys[start], keepdims=True), []
    while len(bases):
        reached = []
        for part in chunks(len(bases), matrix.size, 200_000):
            points, near = _pivoted(matrix, sides, bases[part], keys, seen)
            found.append(points)
            reached.append(near)
        bases = np.concatenate(reached)
        names, firsts = np.unique(np.bitwise_xor.reduce(keys[bases], axis=1), return_index=True)
        bases, seen = bases[firsts], np.sort(np.append(seen, names))
        used = _marked(bases, columns)[:, :mixed].reshape(-1, situations, choices)
        fits = [(~(used[:, s] @ ~sets.T)).any(axis=1) for s, sets in enumerate(allowed)]
        bases = bases[np.all(fits, axis=0)] if fits else bases
    points = np.concatenate(found)
    names = np.bitwise_xor.reduce(keys * (points > 0), axis=1)
    points = points[np.unique(names, return_index=True)[1]]
    chances = points[:, :mixed].reshape(-1, situations, choices)
    is_best = points[:, mixed:].reshape(-1, groups, options) == 0
    return chances / chances.sum(axis=2, keepdims=True), is_best


def _system(payoffs: Array, allowed: Sequence[Array]) -> tuple[Array, Array, Array]:
    """Equations in the chances and in each option's regret; their right side; and a first basis."""
    groups, options, situations, choices = payoffs.shape
    leads = (payoffs - payoffs[:, :1]).reshape(groups, options, -1)
    leads /= np.abs(leads).max(axis=(1, 2), keepdims=True).clip(min=1e-300)
    regrets = np.kron(np.eye(groups), np.eye(options)[1:] - np.eye(options)[0])
    totals = np.kron(np.eye(situations), np.ones(choices))
    matrix = np.block(
        [
            [totals, np.zeros((situations, groups * options))],
            [leads[:, 1:].reshape(-1, situations * choices), regrets],
        ]
    )
    first = np.arange(situations) * choices + ([sets[0].argmax() for sets in allowed] or 0)
    behind = np.arange(options) != leads[:, :, first].sum(axis=2).argmax(axis=1)[:, None]
    start = np.append(first, situations * choices + np.flatnonzero(behind))
    return matrix, (np.arange(len(matrix)) < situations).astype(float), start


def _marked(bases: Array, columns: int) -> Array:
    marks = np.zeros((len(bases), columns), bool)
    np.put_along_axis(marks, bases, True, axis=1)
    return marks


def _pivoted(
    matrix: Array, sides: Array, bases: Array, keys: Array, seen: Array
) -> tuple[Array, Array]:
    """The point of each basis, and the bases one pivot away whose keys are not among `seen`."""
    count, columns = len(bases), matrix.shape[1]
    outside = np.nonzero(~_marked(bases, columns))[1].reshape(count, -1)
    wanted = np.concatenate(
        [np.broadcast_to(sides.T, (count, *sides.T.shape)), matrix.T[outside]], 1
    )
    tableaus = np.linalg.solve(matrix.T[bases].transpose(0, 2, 1), wanted.transpose(0, 2, 1))
    # Rounding grows with the size of a tableau's entries.
    rounding = np.maximum(ZERO, ROUNDING * np.abs(tableaus).max(axis=(1, 2)))[:, None]
    tableaus[np.abs(tableaus) < rounding[..., None]] = 0.0
    values, entering = tableaus[..., :2], tableaus[..., 2:].transpose(1, 0, 2).copy()
    if values[..., 0].min() < -ASTRAY:
        raise np.linalg.LinAlgError("rounding has led outside the polyhedron")
    leaving = leaving_rows(entering, values.T[..., None], rounding)
    which, column = np.nonzero(leaving >= 0)
    row, entered = leaving[which, column], outside[which, column]
    names = np.bitwise_xor.reduce(keys[bases], axis=1)[which] ^ keys[bases[which, row]]
    names, firsts = np.unique(names ^ keys[entered], return_index=True)
    new = firsts[seen.take(seen.searchsorted(names), mode="clip") != names]
    near = bases[which[new]]
    near[np.arange(len(new)), row[new]] = entered[new]
    points = np.zeros((count, columns))
    np.put_along_axis(points, bases, values[..., 0].clip(min=0), axis=1)
    return points, near
