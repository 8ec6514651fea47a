"""A cheap-talk game as every player knows it, and its equilibrium."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from misreport.arrays import Array, squared_norms
from misreport.errors import InputError
from misreport.mechanisms.cheap_talk import continuous, plays
from misreport.mechanisms.cheap_talk.dependence import epsilon_ic
from misreport.mechanisms.cheap_talk.finite import FinitePrior, best_partition
from misreport.mechanisms.cheap_talk.noisy import NoisyEquilibrium, best_noisy
from misreport.mechanisms.cheap_talk.partition import Partition
from misreport.mechanisms.cheap_talk.priors import Cloud, Prior, Sphere
from misreport.mechanisms.cheap_talk.rules import Wire
from misreport.mechanisms.cheap_talk.search import best_cells

Disclosure = Literal["lifted", "cells", "search", "split"]
DISCRETISED = 100  # types that stand for a continuous prior under noise


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """Strategies, the learner's expected loss on s and in all, and the most that a type gains by
    deviating. `cells` is None where reports vary continuously."""

    play: plays.Play
    status: str
    axis_loss: float
    learner_loss: float
    regret: float
    cells: int | None
    partitions: list[Partition] = field(default_factory=list)
    noisy: NoisyEquilibrium | None = None


@dataclass(frozen=True, eq=False)
class Game:
    """The prior, the bias along the conflict axis, the noise, and how z is disclosed."""

    prior: Prior
    bias: float
    noise: float = 0.0
    disclosure: Disclosure = "lifted"
    cells: int = 4
    tolerance: float = 0.0

    def __post_init__(self) -> None:
        if self.noise and self.disclosure != "lifted":
            raise InputError("disclosure: under noise only 'lifted' is solved. Remove one of them.")
        if self.disclosure == "search" and not isinstance(self.prior, Cloud):
            raise InputError("disclosure: 'search' needs a prior with `support` or `data`.")
        if self.disclosure == "split" and not isinstance(self.prior, Sphere):
            raise InputError("disclosure: 'split' needs a `spherical` prior.")
        if self.disclosure == "split" and len(self.prior.mean) < 2:
            raise InputError("disclosure: 'split' needs a `mean` of at least two dimensions.")

    @cached_property
    def wire(self) -> Wire:
        return Wire(*self.prior.line.ends, self.noise)

    @cached_property
    def bias_vector(self) -> Array:
        return np.eye(1, len(self.prior.mean))[0] * self.bias

    @cached_property
    def finite_line(self) -> FinitePrior:
        line = self.prior.line
        return line if isinstance(line, FinitePrior) else line.discretised(DISCRETISED)

    @cached_property
    def equilibrium(self) -> Equilibrium:
        """Solved on first use, once for all agents."""
        if self.wire.blur:
            return _under_noise(self)
        return _SOLVERS[self.disclosure](self)


def _lifted(game: Game) -> Equilibrium:
    line = game.prior.line
    if isinstance(line, FinitePrior):
        found = [best_partition(line, game.bias)]
        status, regret = (
            "exact",
            found[0].regret(line.points, found[0].cell_of(line.points), game.bias),
        )
    elif game.bias:
        found = continuous.equilibria(line, game.bias)
        inner = found[0].cutpoints[1:-1]
        # The types that gain most from a misplaced cutpoint are those on either side of it.
        below = np.arange(len(inner))
        sides = [found[0].regret(inner, below + up, game.bias) for up in (0, 1) if len(inner)]
        status, regret = "exact" if line.uniform else "best found", max(sides, default=0.0)
    else:
        return Equilibrium(plays.Revealing(game.wire), "exact", 0.0, 0.0, 0.0, None)
    best = found[0]
    play = plays.Lifted(game.wire, best, game.bias) if game.bias else plays.Revealing(game.wire)
    loss = best.residual_variance
    return Equilibrium(play, status, loss, loss, regret, len(best.means), found)


def _slabs(game: Game) -> Equilibrium:
    lifted, prior = _lifted(game), game.prior
    if not lifted.partitions:
        raise InputError("disclosure: with no bias there are no cells. Use 'lifted'.")
    partition = lifted.partitions[0]
    if isinstance(prior, Cloud):
        cells = partition.cell_of(prior.points[:, 0])
        centres, regret = prior.centres(cells), epsilon_ic(prior, cells, game.bias)
        loss = float(prior.probs @ squared_norms(prior.points - centres[cells]))
    else:
        centres, regret = np.tile(prior.mean, (len(partition.means), 1)), 0.0
        loss = prior.variance - prior.line.variance + lifted.axis_loss
    play = plays.Slabs(game.wire, partition, centres, game.bias)
    status = "approximate" if regret else lifted.status
    return replace(lifted, play=play, status=status, learner_loss=loss, regret=regret)


def _searched(game: Game) -> Equilibrium:
    prior = game.prior
    assert isinstance(prior, Cloud)
    cells, exhaustive = best_cells(prior, game.bias, game.cells)
    centres = prior.centres(cells)
    errors = prior.points - centres[cells]
    return Equilibrium(
        plays.Regions(game.wire, centres, game.bias, solved=(prior.points, cells)),
        "exact" if exhaustive else "best found",
        float(prior.probs @ errors[:, 0] ** 2),
        float(prior.probs @ squared_norms(errors)),
        epsilon_ic(prior, cells, game.bias),
        len(centres),
    )


def _split(game: Game) -> Equilibrium:
    """Theorem 4.3: halve the prior across a direction that the bias does not touch."""
    prior = game.prior
    assert isinstance(prior, Sphere)
    across = np.eye(1, len(prior.mean), k=1)[0] * prior.half_mean
    play = plays.Regions(game.wire, prior.mean + np.array([-across, across]), game.bias)
    loss = prior.variance - prior.half_mean**2
    return Equilibrium(play, "exact", prior.line.variance, loss, 0.0, 2)


def _under_noise(game: Game) -> Equilibrium:
    line = game.finite_line
    solved = best_noisy(line, game.bias, game.noise, game.tolerance)
    loss, regret = solved.certificate.residual_variance, solved.certificate.regret
    play: plays.Play
    if solved.influential:
        play, cells = plays.Blurred(game.wire, line, solved.reports, game.bias), None
    else:
        whole = Partition(np.array(line.ends), np.array([line.mean]), line.variance)
        play, cells = plays.Lifted(game.wire, whole, game.bias), 1
    # What discretising rounds away is never explained either.
    loss += game.prior.line.variance - line.variance
    return Equilibrium(play, solved.status, loss, loss, regret, cells, noisy=solved)


_SOLVERS = {"lifted": _lifted, "cells": _slabs, "search": _searched, "split": _split}
