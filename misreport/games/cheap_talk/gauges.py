"""Measures of a cheap-talk round that no player sees."""

from functools import cached_property

import numpy as np

from misreport.base.arrays import Array, nearest
from misreport.base.errors import InputError
from misreport.games.cheap_talk.talk import Talk
from misreport.mechanisms.cheap_talk.game import Equilibrium, Game
from misreport.mechanisms.cheap_talk.priors import Cloud

BINS, MOST_LEVELS = 16, 64


class Gauges:
    def __init__(self, talk: Talk) -> None:
        self._talk = talk
        self._unsolved: dict[Game, str] = {}

    def quality(self, deployed: Array) -> dict[str, float]:
        """How the deployed models do on the rows of the table that none trained on."""
        trained = self._talk.trained
        if trained is None:
            return {}
        scored = self._talk.axis.turn(deployed[trained.scored(len(deployed))])
        return {name: float(value) for name, value in trained.quality(scored).items()}

    def learner_regret(self, heard: Array, errors: Array, learners: Array | None = None) -> float:
        """What the learners would gain on the conflict axis by correcting their mean error in each
        of a few bins of the reports, and by what the undisputed part gives away.

        What mere chance would show is taken off, so one round's estimate can be below 0.
        """
        channel = self._talk.game.wire
        scale = BINS / ((channel.high - channel.low) or 1.0)
        places = heard[:, 0] - channel.low
        places *= scale
        bins = places.clip(0, BINS - 1, out=places).astype(np.intp)
        if learners is not None:
            bins += BINS * learners
        if (levels := self._undisputed_levels) is not None:
            bins = np.unique(
                bins * len(levels) + nearest(levels, heard[:, 1:]), return_inverse=True
            )[1]
        sizes, sums = np.bincount(bins), np.bincount(bins, errors)
        # Products of two different users' errors estimate the squared mean without bias.
        products = sums**2 - np.bincount(bins, np.square(errors))
        gain = float((products / np.maximum(sizes - 1, 1)).sum())
        if levels is None and (clue := self._talk.clue) is not None:
            gain += _explained(heard[:, 1:] @ clue, errors, bins, sizes)
        return gain / len(errors)

    @cached_property
    def _undisputed_levels(self) -> Array | None:
        """The values of z, where they are few enough for each to have bins of its own."""
        prior = self._talk.game.prior
        if not isinstance(prior, Cloud) or prior.sampled or len(prior.mean) == 1:
            return None
        levels = np.unique(prior.points[:, 1:], axis=0)
        return levels if len(levels) <= MOST_LEVELS else None

    def distance(
        self, game: Game, truth: Array, biases: Array, shocks: Array | float, estimates: Array
    ) -> float:
        """The root mean square gap, on the conflict axis and in prior standard deviations, to what
        the solver's equilibrium would deploy for the same types and noise."""
        if (solved := self._solved(game)) is None:
            return np.nan
        play = solved.play
        gaps = (
            play.respond(game.wire.carry(play.send(truth, biases), shocks))[:, 0] - estimates[:, 0]
        )
        return float(np.sqrt(np.square(gaps).mean() / (game.prior.line.variance or 1.0)))

    def _solved(self, game: Game) -> Equilibrium | None:
        if game not in self._unsolved:
            try:
                return game.equilibrium
            except InputError as error:
                self._unsolved[game] = str(error)
        return None

    def doubts(self, game: Game) -> list[str]:
        solved = self._solved(game)
        doubts = [f"The equilibrium was not solved: {why}" for why in self._unsolved.values()]
        if solved and solved.status in ("approximate", "not converged"):
            doubt = f"some type gains {solved.regret:.3g} by deviating"
            if solved.noisy is not None:
                residual = solved.noisy.certificate.residual / game.finite_line.variance**0.5
                doubt += f", and reports are {residual:.2g} prior sd from stationary"
            doubts.append(f"The solver's equilibrium is {solved.status}: {doubt}.")
        return doubts


def _explained(clues: Array, errors: Array, bins: Array, sizes: Array) -> float:
    """The sum of squares that one slope on the clues explains within the bins, beyond chance."""
    clues, errors = (v - (np.bincount(bins, v) / sizes.clip(min=1))[bins] for v in (clues, errors))
    freedom = len(errors) - np.count_nonzero(sizes) - 1
    if freedom < 1 or not clues.any():
        return 0.0
    fitted = float((clues @ errors) ** 2 / (clues @ clues))
    return fitted - (float(errors @ errors) - fitted) / int(freedom)
