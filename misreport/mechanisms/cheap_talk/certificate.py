"""Checks of a noiseless partition that take nothing from its solver but the cells.

Each recomputes the cells' means from the prior, and judges a type's gain against the squared
distance between the two means that it chooses from, so that no distant type can hide it.
A gain below `NEGLIGIBLE` of that is indifference, and counts as no regret.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from misreport.base.arrays import Array, nearest, squared_norms
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.finite import FinitePrior
from misreport.mechanisms.cheap_talk.partition import Partition
from misreport.mechanisms.cheap_talk.priors import Cloud, cell_means
from misreport.mechanisms.cheap_talk.ties import as_written, origin_of

NEGLIGIBLE = 1e-7


def finite_regret(prior: FinitePrior, partition: Partition, bias: float) -> float:
    """The most that a support point gains by claiming another cell, in exact fractions."""
    cells = partition.cell_of(prior.points)
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    types, probs = np.array(prior.written), np.array([Fraction(p) for p in prior.probs.tolist()])
    means = np.add.reduceat(probs * types, starts) / np.add.reduceat(probs, starts)
    shift = Fraction(as_written(bias))

    def gain(truth: Fraction, own: Fraction, other: Fraction) -> Fraction:
        return (other - own) * (2 * (truth + shift) - own - other)

    # If any type would move, then so would one at the edge of its cell, to the cell next door.
    edges = [
        *zip(types[starts[1:] - 1], means[:-1], means[1:], strict=True),
        *zip(types[starts[1:]], means[1:], means[:-1], strict=True),
    ]
    tempted = [(w, own) for w, own, to in edges if gain(w, own, to) > NEGLIGIBLE * (to - own) ** 2]
    return float(max((gain(w, own, to) for w, own in tempted for to in means), default=0))


def density_regret(prior: ContinuousPrior, partition: Partition, bias: float) -> float:
    """The most that a type gains by claiming another cell, under the density itself."""
    origin = float(origin_of(partition.cutpoints))
    inner = partition.cutpoints[1:-1] - origin
    means = prior.integrated_means(partition.cutpoints, origin)
    misses = np.abs(means[1:] + means[:-1] - 2 * (inner + bias))
    # No cutpoint can be placed more finely than the last digit of its neighbours.
    sizes = np.abs(partition.cutpoints)
    last_digits = 8 * np.spacing(np.maximum(sizes[:-2], sizes[2:]))
    if (misses <= NEGLIGIBLE * np.diff(means) + last_digits).all():
        return 0.0
    # The types that gain most from a misplaced cutpoint are those on either side of it.
    checked, below = replace(partition, means=means), np.arange(len(inner))
    return max(checked.regret(inner, below + up, bias) for up in (0, 1))


def epsilon_ic(prior: Cloud, cells: Array, bias: float) -> float:
    """Proposition 5.8: the most that a support point gains by naming another cell."""
    wanted = prior.points - origin_of(prior.points)
    centres = cell_means(wanted, prior.probs, cells)
    wanted[:, 0] += bias
    own, other = centres[cells], centres[nearest(centres, wanted)]
    gains = np.einsum("ij,ij->i", other - own, (wanted - own) + (wanted - other))
    return float(gains.max(where=gains > NEGLIGIBLE * squared_norms(other - own), initial=0.0))
