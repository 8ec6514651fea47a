"""`solve` for cheap talk: the best equilibrium found, with its certificate."""

from dataclasses import replace

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.game import Command
from misreport.games.cheap_talk import schema
from misreport.games.cheap_talk.built_game import BuiltGame, built_game
from misreport.games.cheap_talk.figure_data import drawable_game
from misreport.games.cheap_talk.measures import held_out, in_sample
from misreport.games.cheap_talk.solution import IntervalEquilibrium, PaperPartition, TalkSolution
from misreport.games.cheap_talk.table_entries import solved_stakes, table_entries
from misreport.mechanisms.cheap_talk import continuous
from misreport.mechanisms.cheap_talk.certificate import epsilon_ic
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.dependence import explained_by_z
from misreport.mechanisms.cheap_talk.efg import talk_efg
from misreport.mechanisms.cheap_talk.finite import FinitePrior
from misreport.mechanisms.cheap_talk.game import DISCRETISED, Game
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.mechanisms.cheap_talk.rules import Menu
from misreport.sim.conclusions import players_of
from misreport.sim.remedies import Values
from misreport.sim.results import Answer
from misreport.sim.workers import one_thread


def solve(scenario: schema.TalkScenario) -> Answer:
    with scenario.blamed(), one_thread():
        built = built_game(scenario)
        solution, drawn = _solution(scenario, built), drawable_game(built.game, built.sign)
    return Answer(solution, built.remarks(), {"talk": drawn})


SOLVE = Command(solve, TalkSolution)


def to_efg(scenario: schema.TalkScenario) -> str:
    """The game on its conflict axis."""
    game = built_game(scenario).game
    if game.noise or not isinstance(game.prior.line, FinitePrior):
        raise InputError("an .efg file needs a cheap-talk game with a `support` and no noise.")
    return talk_efg(game.prior.line, game.bias)


def _solution(scenario: schema.TalkScenario, built: BuiltGame) -> TalkSolution:
    game, found = built.game, built.game.equilibrium
    prior = game.prior
    solved: Values = {
        "status": found.status,
        # An unsettled search says nothing either way, so it is never called babbling.
        "influential": None if found.status == "not converged" else found.gain > 0,
        **vars(in_sample(game)),
        "regret": found.regret,
        "gain": found.gain,
        "cells": found.cells,
        "bias": built.sign * game.bias,
        "noise": game.noise,
        "disclosure": game.disclosure,
        "dimensions": len(prior.mean),
        "prior_variance": prior.variance,
        "axis_variance": prior.line.variance,
    }
    if found.partitions:
        solved.update(cutpoints=found.partitions[0].cutpoints, responses=found.partitions[0].means)
    if isinstance(found.play, Menu):
        solved["centres"] = built.axis.turn(found.play.centres)
    if isinstance(prior.line, ContinuousPrior):
        solved.update(_continuous(game, prior.line))
    if found.noisy is not None:
        solved.update(_noisy(game, _listed(scenario)))
    elif isinstance(prior, Cloud):
        cells, listed = _cells(game, prior), _listed(scenario)
        listed = np.arange(len(cells)) if listed is None else listed
        solved["blocks"] = [listed[cells == cell] for cell in range(cells.max() + 1)]
    if isinstance(prior, Cloud) and len(prior.mean) > 1:
        solved.update(_dependence(built, prior))
    solved |= table_entries(scenario, built, game) | solved_stakes(built)
    return TalkSolution(players=players_of(scenario), **solved)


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
    sent = found.play.send(prior.points, game.bias_vector[None])
    return np.unique(sent, axis=0, return_inverse=True)[1].ravel()


def _continuous(game: Game, line: ContinuousPrior) -> Values:
    facts: Values = {"ends": line.ends, "largest_bias": continuous.largest_bias(line, game.bias)}
    if game.noise:
        return {**facts, "discretised": DISCRETISED}
    if game.bias:
        facts["most_reports"] = continuous.most_reports(line, game.bias)
    facts["equilibria"] = [
        IntervalEquilibrium(len(found.means), found.cutpoints.tolist(), found.residual_variance)
        for found in game.equilibrium.partitions
    ]
    return facts


def _noisy(game: Game, listed: Array | None) -> Values:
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


def _dependence(built: BuiltGame, prior: Cloud) -> Values:
    """What the paper's assumption, that s and z are independent, costs on this prior."""
    game = built.game
    facts: Values = {"explained_by_z": built.explained_by_z}
    if game.noise:
        return facts
    cells = _cells(game, prior)
    facts["epsilon_ic"] = epsilon_ic(prior, cells, game.bias)
    # Told only a cell, the learner deploys that cell's mean, and cannot do better.
    facts["learner_regret"] = explained_by_z(prior, cells) if game.disclosure == "lifted" else 0.0
    if game.disclosure == "search" and game.bias:
        slabs = replace(game, disclosure="cells")
        facts["paper_partition"] = PaperPartition(
            **vars(in_sample(slabs)),
            cells=slabs.equilibrium.cells,
            epsilon_ic=slabs.equilibrium.regret,
            held_out=held_out(built, slabs),
        )
    return facts
