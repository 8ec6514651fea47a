"""What the equilibrium comes to, on the types that the solver saw and on those that users hold."""

from contextlib import suppress
from typing import Any

import numpy as np

from misreport.base.arrays import TIE, Array, squared_norms
from misreport.base.errors import InputError
from misreport.games.cheap_talk.gauges import Gauges
from misreport.games.cheap_talk.talk import Talk
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.priors import Cloud

Values = dict[str, Any]


def solver_information(talk: Talk) -> float:
    """In expectation over the users' types; NaN if there is no equilibrium to tell by."""
    try:
        solved = talk.game.equilibrium
    except InputError:
        return np.nan
    if solved.status == "not converged":
        return np.nan
    return (
        held_out(talk, talk.game)["information"]
        if is_sampled(talk)
        else talk.information(solved.axis_loss)
    )


def is_sampled(talk: Talk) -> bool:
    """Whether users hold other models than those that the solver saw."""
    return isinstance(talk.nature, Cloud) and talk.nature.sampled


def table_values(talk: Talk, game: Game) -> Values:
    """For a prior from a table: the data, and the equilibrium on the solver's models and others."""
    if (source := talk.decisions or talk.trained) is None:
        return {}
    described: Values = {"data": source.description()}
    if game.disclosure == "lifted":
        described["explained_by_z"] = talk.explained_by_z
    if is_sampled(talk):
        with suppress(InputError):
            described.update(in_sample=in_sample(game), held_out=held_out(talk, game))
    return described


def in_sample(game: Game) -> Values:
    found, variance = game.equilibrium, game.prior.line.variance
    information = 1 - found.axis_loss / variance if variance else None
    if information and (found.cells == 1 or abs(information) < TIE):
        information = 0.0
    return {
        "user_loss": found.learner_loss + game.bias**2,
        "learner_loss": found.learner_loss,
        "axis_loss": found.axis_loss,
        "information": information,
    }


def held_out(talk: Talk, game: Game) -> Values:
    """Exact expectations over the models that simulated users hold."""
    assert isinstance(talk.nature, Cloud)
    play, types = game.equilibrium.play, talk.nature.points
    biases = np.tile(game.bias_vector, (len(types), 1))
    reports = play.send(types, biases)
    loss = float(play.losses(reports, types).mean())
    beside = squared_norms(play.respond(reports)[:, 1:] - types[:, 1:]) if types.shape[1] > 1 else 0
    axis_loss = loss - float(np.mean(beside))
    return {
        "user_loss": float(play.losses(reports, types + biases).mean()),
        "learner_loss": loss,
        "axis_loss": axis_loss,
        "information": talk.information(axis_loss),
        "learner_regret": _held_out_regret(talk, game, reports),
    }


def _held_out_regret(talk: Talk, game: Game, reports: Array) -> float:
    """As a run measures it, with each model heard once."""
    assert isinstance(talk.nature, Cloud)
    heard = game.wire.carry(reports, np.random.default_rng(0).standard_normal(len(reports)))
    errors = talk.nature.points[:, 0] - game.equilibrium.play.respond(heard)[:, 0]
    return max(0.0, Gauges(talk).learner_regret(heard, errors))
