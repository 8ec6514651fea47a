"""What figures need of cheap talk, kept small: its prior, its equilibrium, and a remedy's rule."""

from typing import Any

import numpy as np

from misreport.base.arrays import Array, spread
from misreport.games.cheap_talk.built_game import BuiltGame
from misreport.mechanisms.cheap_talk.finite import FinitePrior
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.mechanisms.cheap_talk.remedies import opponents
from misreport.mechanisms.cheap_talk.remedies.rules import deployments
from misreport.mechanisms.cheap_talk.rules import Rule, on_axis

POINTS, BARS, CURVE, RULE_POINTS = 400, 60, 201, 120


def drawable_game(game: Game, sign: float) -> dict[str, Any]:
    """All on the conflict axis. `bias` is the users', and so negative when the learner has it."""
    channel, prior = game.wire, game.prior
    sketch: dict[str, Any] = {
        "bias": game.bias,
        "bias_side": "user" if sign > 0 else "learner",
        "noise": game.noise,
        "dimensions": len(prior.mean),
        "disclosure": game.disclosure,
        "ends": [channel.low, channel.high],
        "prior": _prior(game),
    }
    if game.refusal:
        return sketch
    equilibrium = game.equilibrium
    play, typical = equilibrium.play, np.tile(prior.mean, (CURVE, 1))
    sketch["status"] = equilibrium.status
    if equilibrium.partitions and game.bias:
        best = equilibrium.partitions[0]
        sketch["cells"] = {"cutpoints": best.cutpoints, "responses": best.means}
    if channel.blur:
        heard = np.linspace(channel.low - 2 * channel.blur, channel.high + 2 * channel.blur, CURVE)
        types = game.finite_line.points[spread(len(game.finite_line.points), CURVE)]
        sent = play.send(on_axis(typical[: len(types)], types), game.bias_vector[None])[:, 0]
        responses = play.respond(on_axis(typical, heard))[:, 0]
        sketch["response"] = {"heard": heard, "deployed": responses, "types": types, "sent": sent}
    if len(prior.mean) > 1:
        sketch["plane"] = _plane(game)
    return sketch


def _prior(game: Game) -> dict[str, Any]:
    """Support points with their chances, or the chances of equal bins."""
    line = game.prior.line
    if isinstance(line, FinitePrior) and len(line.points) <= BARS:
        return {"points": line.points, "probs": line.probs}
    if isinstance(line, FinitePrior):
        probs, edges = np.histogram(line.points, BARS // 2, weights=line.probs)
        return {"edges": edges, "probs": probs}
    edges = np.linspace(*line.ends, 2 * BARS + 1)
    return {"edges": edges, "probs": line.statistics(edges)[0]}


def _plane(game: Game) -> dict[str, Any]:
    """Types by s and by the direction of z that varies most, with where each is deployed."""
    prior, play = game.prior, game.equilibrium.play
    if isinstance(prior, Cloud):
        points = prior.points[spread(len(prior.points), POINTS)]
    else:
        points = prior.draw(np.random.default_rng(0), POINTS)
    deployed = play.respond(play.send(points, game.bias_vector[None]))
    varying = deployed[:, 1:] if np.ptp(deployed[:, 1:], axis=0).any() else points[:, 1:]
    across = np.linalg.svd(varying - varying.mean(axis=0), full_matrices=False)[2][0]
    across *= np.sign(across[np.abs(across).argmax()])
    told = deployed[:, :1] if game.disclosure == "lifted" else deployed
    cells = np.unique(told, axis=0, return_inverse=True)[1].ravel()

    def flat(vectors: Array) -> Array:
        return np.column_stack([vectors[:, 0], vectors[:, 1:] @ across])

    cells_given = cells if game.equilibrium.cells and game.bias else None
    return {"types": flat(points), "deployed": flat(deployed), "cells": cells_given}


def drawable_rule(built: BuiltGame, rule: Rule) -> dict[str, Any]:
    """Some types, with what each may get on the axis, and the chance that each is checked."""
    game, nature, added = built.game, built.nature, float(built.added[0])
    if isinstance(nature, Cloud):
        order = nature.points[:, 0].argsort()
        types = nature.points[order[spread(len(order), RULE_POINTS)]]
    else:
        assert not isinstance(nature.line, FinitePrior)
        low, high = nature.line.quantiles(np.array([0.002, 0.998]))
        types = on_axis(np.tile(nature.mean, (RULE_POINTS, 1)), np.linspace(low, high, RULE_POINTS))
    outcomes, paid = deployments(rule, opponents.sent(game, rule, types, 1.0)[0][0], types)
    points = np.vstack([np.c_[types[:, 0], got[:, 0] + added, each] for got, each in outcomes])
    return {
        "points": points[points[:, 2] > 1e-4],
        "checks": np.column_stack([types[:, 0], paid]),
        "biased": "learner" if added else "user",
        "bias": added or game.bias,
    }
