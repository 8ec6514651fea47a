"""A cheap-talk game as every player knows it, and its equilibrium."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from misreport.base.arrays import Array, read_only, squared_norms
from misreport.base.errors import InputError
from misreport.mechanisms.cheap_talk import certificate, continuous, plays
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.finite import FinitePrior, best_partition
from misreport.mechanisms.cheap_talk.noisy import NoisyEquilibrium, best_noisy
from misreport.mechanisms.cheap_talk.partition import Partition
from misreport.mechanisms.cheap_talk.priors import Cloud, Prior, Sphere
from misreport.mechanisms.cheap_talk.rules import Channel
from misreport.mechanisms.cheap_talk.search import best_cells
from misreport.mechanisms.remedies import Checks

if TYPE_CHECKING:
    from misreport.mechanisms.cheap_talk.remedies.solving import TalkRemedies

Disclosure = Literal["lifted", "cells", "search", "split"]
DISCRETISED = 100  # types that stand for a continuous prior under noise


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """Strategies, the learner's expected loss on s and in all, and the most that a type gains by
    deviating. `cells` is None where reports vary continuously.

    `gain` is the variance of the learner's model, which is what both sides gain over babbling. It
    is computed as such, since the difference of two large losses would be rounding.
    """

    play: plays.Play
    status: str
    axis_loss: float
    learner_loss: float
    regret: float
    cells: int | None
    partitions: list[Partition] = field(default_factory=list)
    noisy: NoisyEquilibrium | None = None
    gain: float = 0.0


@dataclass(frozen=True, eq=False)
class Game:
    """A game of cheap talk, as a policy is given it: the prior, the bias and the noise.

    Example:
        >>> game = misreport.build_model("crawford-sobel", bias=0.1).game
        >>> game.bias, game.noise, game.prior.mean.round(6).tolist()
        (0.1, 0.0, [0.5])
    """

    prior: Prior
    bias: float
    noise: float = 0.0
    disclosure: Disclosure = "lifted"
    cells: int = 4
    tolerance: float = 0.0
    checks: Checks | None = None
    # A lender's types are corrections to a score of its own. Its history then tells it that score
    # alone, or each user's very type.
    history: Literal["score", "types"] | None = None

    def __post_init__(self) -> None:
        if self.noise and self.disclosure != "lifted":
            raise InputError("disclosure: under noise only 'lifted' is solved. Remove one of them.")
        if self.disclosure == "search" and not isinstance(self.prior, Cloud):
            raise InputError("disclosure: 'search' needs a prior with `support` or `data`.")
        if self.disclosure == "split" and not isinstance(self.prior, Sphere):
            raise InputError("disclosure: 'split' needs a `spherical` prior.")

    @cached_property
    def wire(self) -> Channel:
        return Channel(*self.prior.line.ends, self.noise)

    @cached_property
    def bias_vector(self) -> Array:
        return read_only(np.eye(1, len(self.prior.mean))[0] * self.bias)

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

    @cached_property
    def refusal(self) -> str | None:
        """Why the solver gives no `equilibrium`, if it gives none."""
        try:
            _ = self.equilibrium
        except InputError as error:
            return str(error)
        return None

    @cached_property
    def remedies(self) -> "TalkRemedies":
        """By name, each solved on first use."""
        from misreport.mechanisms.cheap_talk.remedies.solving import TalkRemedies

        return TalkRemedies(self)


def _spread(centres: Array, masses: Array) -> float:
    """The variance of these vectors, and exactly 0 if there is one."""
    moved = centres - centres[masses.argmax()]
    return float(masses @ squared_norms(moved - masses @ moved))


def _lifted(game: Game) -> Equilibrium:
    prior, line, bias = game.prior, game.prior.line, game.bias
    if isinstance(line, FinitePrior):
        found = [best_partition(line, bias)]
        masses = np.bincount(found[0].cell_of(line.points), line.probs)
        regret = certificate.finite_regret(line, found[0], bias) if bias else 0.0
        status = "exact"
    elif bias:
        found = continuous.equilibria(line, bias)
        masses = line.statistics(found[0].cutpoints)[0]
        regret = certificate.density_regret(line, found[0], bias)
        status = "exact" if line.uniform else "best found"
    else:
        revealing = plays.Revealing(game.wire)
        return Equilibrium(revealing, "exact", 0.0, 0.0, 0.0, None, gain=prior.variance)
    best, status = found[0], "approximate" if regret else status
    play = plays.Lifted(game.wire, best, bias) if bias else plays.Revealing(game.wire)
    loss, gain = best.residual_variance, prior.across + _spread(best.means[:, None], masses)
    return Equilibrium(play, status, loss, loss, regret, len(best.means), found, gain=gain)


def _slabs(game: Game) -> Equilibrium:
    lifted, prior = _lifted(game), game.prior
    if not lifted.partitions:
        raise InputError("disclosure: with no bias there are no cells. Use 'lifted'.")
    partition, status, regret = lifted.partitions[0], lifted.status, lifted.regret
    if isinstance(prior, Cloud):
        cells = partition.cell_of(prior.points[:, 0])
        centres, masses = prior.centres(cells), np.bincount(cells, prior.probs)
        across = float(prior.probs @ squared_norms((prior.points - centres[cells])[:, 1:]))
        if prior.across:
            regret = certificate.epsilon_ic(prior, cells, game.bias)
            status = "approximate" if regret else status
    else:
        centres, across = np.tile(prior.mean, (len(partition.means), 1)), prior.across
        assert isinstance(prior.line, ContinuousPrior)
        masses = prior.line.statistics(partition.cutpoints)[0]
    play = plays.Slabs(game.wire, partition, centres, game.bias)
    loss, gain = lifted.axis_loss + across, _spread(play.centres, masses)
    return replace(lifted, play=play, status=status, learner_loss=loss, regret=regret, gain=gain)


def _searched(game: Game) -> Equilibrium:
    prior = game.prior
    assert isinstance(prior, Cloud)
    cells, exhaustive = best_cells(prior, game.bias, game.cells)
    centres, regret = prior.centres(cells), certificate.epsilon_ic(prior, cells, game.bias)
    errors = prior.points - centres[cells]
    return Equilibrium(
        plays.Regions(game.wire, centres, game.bias, solved=(prior.points, cells)),
        "approximate" if regret else "exact" if exhaustive else "best found",
        float(prior.probs @ errors[:, 0] ** 2),
        float(prior.probs @ squared_norms(errors)),
        regret,
        len(centres),
        gain=_spread(centres, np.bincount(cells, prior.probs)),
    )


def _split(game: Game) -> Equilibrium:
    """Theorem 4.3: halve the prior across a direction that the bias does not touch."""
    prior = game.prior
    assert isinstance(prior, Sphere)
    across = np.eye(1, len(prior.mean), k=1)[0] * prior.half_mean
    play = plays.Regions(game.wire, prior.mean + np.array([-across, across]), game.bias)
    gain = prior.half_mean**2
    return Equilibrium(play, "exact", prior.line.variance, prior.variance - gain, 0.0, 2, gain=gain)


def _under_noise(game: Game) -> Equilibrium:
    line = game.finite_line
    solved = best_noisy(line, game.bias, game.noise, game.tolerance)
    loss, regret = solved.certificate.residual_variance, solved.certificate.regret
    play: plays.Play
    if solved.influential:
        play, cells = plays.NoisyPlay(game.wire, line, solved.reports, game.bias), None
    else:
        whole = Partition(np.array(line.ends), np.array([line.mean]), line.variance)
        play, cells = plays.Lifted(game.wire, whole, game.bias), 1
    gain = game.prior.across + max(0.0, line.variance - loss) * solved.influential
    # What discretising rounds away is never explained either.
    loss += game.prior.line.variance - line.variance
    return Equilibrium(play, solved.status, loss, loss, regret, cells, noisy=solved, gain=gain)


_SOLVERS = {"lifted": _lifted, "cells": _slabs, "search": _searched, "split": _split}
