"""How well play and the equilibrium do, by measures that no player sees."""

from dataclasses import dataclass

import numpy as np

from misreport.base.arrays import TIE, Array, nearest, squared_norms
from misreport.games.cheap_talk.built_game import BuiltGame
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.sim.results import Record

BINS = 16


@dataclass(frozen=True, kw_only=True)
class Losses(Record):
    user_loss: float
    learner_loss: float
    axis_loss: float
    information: float | None
    learner_regret: float | None = None


def information(axis_loss: float, blind_loss: float) -> float:
    """The share of the loss from ignoring the reports that is avoided, on the same types."""
    share = float(1 - axis_loss / blind_loss) if blind_loss else np.nan
    return 0.0 if abs(share) < TIE else share


def _natures_information(built: BuiltGame, axis_loss: float) -> float:
    offset = built.nature.mean[0] - built.game.prior.mean[0]
    return information(axis_loss, built.nature.line.variance + offset**2)


def solver_information(built: BuiltGame) -> float:
    """In expectation over the users' types; NaN if there is no equilibrium to tell by."""
    game = built.game
    if game.refusal or game.equilibrium.status == "not converged":
        return np.nan
    losses = held_out(built, game) or game.equilibrium
    return _natures_information(built, losses.axis_loss)


def in_sample(game: Game) -> Losses:
    """The equilibrium's, on the prior that the solver saw."""
    found, variance = game.equilibrium, game.prior.line.variance
    return Losses(
        user_loss=found.learner_loss + game.bias**2,
        learner_loss=found.learner_loss,
        axis_loss=found.axis_loss,
        information=information(variance if found.cells == 1 else found.axis_loss, variance),
    )


def held_out(built: BuiltGame, game: Game) -> Losses | None:
    """The same, exactly, on the models that simulated users hold, if the solver saw others."""
    if not (isinstance(built.nature, Cloud) and built.is_sampled):
        return None
    play, types = game.equilibrium.play, built.nature.points
    reports = play.send(types, game.bias_vector[None])
    loss = float(play.losses(reports, types).mean())
    axis_loss = loss - float(squared_norms((play.respond(reports) - types)[:, 1:]).mean())
    # The regret is measured as in a run, with each model heard once.
    heard = game.wire.carry(reports, np.random.default_rng(0).standard_normal(len(reports)))
    errors = types[:, 0] - play.respond(heard)[:, 0]
    return Losses(
        user_loss=float(play.losses(reports, types + game.bias_vector).mean()),
        learner_loss=loss,
        axis_loss=axis_loss,
        information=_natures_information(built, axis_loss),
        learner_regret=max(0.0, learner_regret(built, heard, errors)),
    )


def learner_regret(
    built: BuiltGame, heard: Array, errors: Array, learners: Array | None = None
) -> float:
    """What the learners would gain on the conflict axis by correcting their mean error in each
    of a few bins of the reports, and by what the undisputed part gives away.

    What mere chance would show is taken off, so one round's estimate can be below 0.
    """
    channel, levels = built.game.wire, built.levels_of_z
    places = (heard[:, 0] - channel.low) * (BINS / ((channel.high - channel.low) or 1.0))
    bins = places.clip(0, BINS - 1, out=places).astype(np.intp)
    if learners is not None:
        bins += BINS * learners
    if levels is not None:
        bins = np.unique(bins * len(levels) + nearest(levels, heard[:, 1:]), return_inverse=True)[1]
    sizes, sums = np.bincount(bins), np.bincount(bins, errors)
    # Products of two different users' errors estimate the squared mean without bias.
    products = sums**2 - np.bincount(bins, np.square(errors))
    gain = float((products / np.maximum(sizes - 1, 1)).sum())
    if levels is None and built.telling_direction is not None:
        gain += _explained(heard[:, 1:] @ built.telling_direction, errors, bins, sizes)
    return gain / len(errors)


def _explained(clues: Array, errors: Array, bins: Array, sizes: Array) -> float:
    """The sum of squares that one slope on the clues explains within the bins, beyond chance."""
    clues, errors = (v - (np.bincount(bins, v) / sizes.clip(min=1))[bins] for v in (clues, errors))
    freedom = len(errors) - np.count_nonzero(sizes) - 1
    if freedom < 1 or not clues.any():
        return 0.0
    fitted = float((clues @ errors) ** 2 / (clues @ clues))
    return fitted - (float(errors @ errors) - fitted) / int(freedom)


def distance(
    game: Game, truth: Array, biases: Array, shocks: Array | float, estimates: Array
) -> float:
    """The root mean square gap, on the conflict axis and in prior standard deviations, to what
    the solver's equilibrium would deploy for the same types and noise."""
    if game.refusal:
        return np.nan
    play = game.equilibrium.play
    gaps = play.respond(game.wire.carry(play.send(truth, biases), shocks))[:, 0] - estimates[:, 0]
    return float(np.sqrt(np.square(gaps).mean() / (game.prior.line.variance or 1.0)))


def doubts(game: Game) -> list[str]:
    """A warning, unless the solver's equilibrium can be relied on."""
    if game.refusal:
        return [f"The equilibrium was not solved: {game.refusal}"]
    if (solved := game.equilibrium).status not in ("approximate", "not converged"):
        return []
    doubt = f"some type gains {solved.regret:.3g} by deviating"
    if solved.noisy is not None:
        residual = solved.noisy.certificate.residual / game.finite_line.variance**0.5
        doubt += f", and reports are {residual:.2g} prior sd from stationary"
    return [f"The solver's equilibrium is {solved.status}: {doubt}."]
