"""The figures of a cheap-talk equilibrium."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from misreport.arrays import TIE, Array, squared_norms
from misreport.errors import InputError
from misreport.mechanisms.cheap_talk import continuous
from misreport.mechanisms.cheap_talk.certificate import epsilon_ic
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.dependence import explained_by_z
from misreport.mechanisms.cheap_talk.game import DISCRETISED, Game
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.mechanisms.cheap_talk.rules import Menu
from misreport.scenarios.schema import cheap_talk as schema
from misreport.scenarios.talk import Talk
from misreport.sim.models.talk_gauges import Gauges

Figures = dict[str, Any]


def figures(scenario: schema.TalkScenario, talk: Talk) -> Figures:
    game, found = talk.game, talk.game.equilibrium
    prior = game.prior
    solved = {
        "status": found.status,
        # An unsettled search says nothing either way, so it is never called babbling.
        "influential": None if found.status == "not converged" else found.gain > 0,
        **_in_sample(game),
        "regret": found.regret,
        "gain": found.gain,
        "cells": found.cells,
        "bias": talk.sign * game.bias,
        "noise": game.noise,
        "disclosure": game.disclosure,
        "dimensions": len(prior.mean),
        "prior_variance": prior.variance,
        "axis_variance": prior.line.variance,
    }
    if found.partitions:
        solved.update(cutpoints=found.partitions[0].cutpoints, responses=found.partitions[0].means)
    if isinstance(found.play, Menu):
        solved["centres"] = talk.axis.turn(found.play.centres)
    if isinstance(prior.line, ContinuousPrior):
        solved.update(_continuous(game, prior.line))
    if found.noisy is not None:
        solved.update(_noisy(game, _listed(scenario)))
    elif isinstance(prior, Cloud):
        cells, listed = _cells(game, prior), _listed(scenario)
        listed = np.arange(len(cells)) if listed is None else listed
        solved["blocks"] = [listed[cells == cell] for cell in range(cells.max() + 1)]
    if isinstance(prior, Cloud) and len(prior.mean) > 1:
        solved.update(_dependence(talk, prior))
    return solved | table_figures(talk, game)


def table_figures(talk: Talk, game: Game) -> Figures:
    """For a prior from a table: the data, and the equilibrium on the solver's models and others."""
    if talk.trained is None:
        return {}
    described: Figures = {"data": talk.trained.description()}
    if game.disclosure == "lifted":
        described["explained_by_z"] = talk.explained_by_z
    with suppress(InputError):
        described.update(in_sample=_in_sample(game), held_out=_held_out(talk, game))
    return described


def _in_sample(game: Game) -> Figures:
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


def _held_out(talk: Talk, game: Game) -> Figures:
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
    return max(0.0, Gauges(talk).learner_regret(heard, errors, np.zeros(len(heard), int), 1))


def _listed(scenario: schema.TalkScenario) -> Array | None:
    """Where in `support` each point that has a chance stands."""
    section = scenario.prior
    if not isinstance(section, schema.Support):
        return None
    return np.flatnonzero(section.probs or np.ones(len(section.support)))


def _cells(game: Game, prior: Cloud) -> Array:
    found = game.equilibrium
    if found.partitions:
        return found.partitions[0].cell_of(prior.points[:, 0])
    sent = found.play.send(prior.points, np.tile(game.bias_vector, (len(prior.points), 1)))
    return np.unique(sent, axis=0, return_inverse=True)[1].ravel()


def _continuous(game: Game, line: ContinuousPrior) -> Figures:
    facts: Figures = {"ends": line.ends, "largest_bias": continuous.largest_bias(line, game.bias)}
    if game.noise:
        return {**facts, "discretised": DISCRETISED}
    if game.bias:
        facts["most_reports"] = continuous.most_reports(line, game.bias)
    facts["equilibria"] = [
        {
            "cells": len(found.means),
            "cutpoints": found.cutpoints,
            "axis_loss": found.residual_variance,
        }
        for found in game.equilibrium.partitions
    ]
    return facts


def _noisy(game: Game, listed: Array | None) -> Figures:
    solved, line = game.equilibrium.noisy, game.finite_line
    assert solved is not None
    types = game.prior.points[:, 0] if isinstance(game.prior, Cloud) else line.points
    reports = solved.reports[np.searchsorted(line.points, types)]
    if listed is not None:
        # A support point that never occurs has no report.
        reports, solved_for = np.full(listed.max() + 1, np.nan), reports
        reports[listed] = solved_for
    return {
        "reports": reports,
        **({"types": types} if listed is None else {}),
        "residual": solved.certificate.residual / line.variance**0.5,
        "relative_regret": solved.certificate.regret / line.variance,
        "starts": solved.starts,
    }


def _dependence(talk: Talk, prior: Cloud) -> Figures:
    """What the paper's assumption, that s and z are independent, costs on this prior."""
    game = talk.game
    facts: Figures = {"explained_by_z": talk.explained_by_z}
    if game.noise:
        return facts
    cells = _cells(game, prior)
    facts["epsilon_ic"] = epsilon_ic(prior, cells, game.bias)
    # Told only a cell, the learner deploys that cell's mean, and cannot do better.
    facts["learner_regret"] = explained_by_z(prior, cells) if game.disclosure == "lifted" else 0.0
    if game.disclosure == "search" and game.bias:
        slabs = replace(game, disclosure="cells")
        paper = {"cells": slabs.equilibrium.cells, "epsilon_ic": slabs.equilibrium.regret}
        paper.update(_in_sample(slabs))
        facts["paper_partition"] = paper | (
            {"held_out": _held_out(talk, slabs)} if talk.trained else {}
        )
    return facts
