"""What figures need beside the records: the game's shape and the last round, kept small."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from misreport.arrays import Array, spread
from misreport.errors import InputError
from misreport.mechanisms.cheap_talk.finite import FinitePrior
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.mechanisms.cheap_talk.rules import on_axis
from misreport.mechanisms.classification.concepts.base import differs
from misreport.mechanisms.classification.poll import Poll
from misreport.scenarios.profile import Profile
from misreport.sim.models import CommitteeModel, ReportingModel, TalkModel

POINTS, BARS, CURVE = 400, 60, 201
LABELERS, ITEMS, TOPICS, NODES, LINKS, GRAPH = 40, 240, 30, 150, 1500, 3000


def model_sketch(model: ReportingModel) -> dict[str, Any]:
    events = [
        {"round": event.round, "group": event.group, **event.changes()}
        for event in getattr(model.setting, "events", ())
    ]
    sketch: dict[str, Any] = {"events": events, "agents": len(model.groups.of)}
    if model.network is not None:
        sketch["network"] = _network(model)
    if isinstance(model, TalkModel):
        sketch["talk"] = talk_sketch(model.game, model.talk.sign)
    elif isinstance(model, CommitteeModel) and model.committee.concept is not None:
        shown = model.profile, model.truth, model.table, model.committee.concept
        sketch["committee"] = committee_sketch(*shown, model.committee.dictator, model.honest)
    return sketch


def _network(model: ReportingModel) -> dict[str, Any]:
    """The links among the first agents, who on a ring are neighbours; and their last policies."""
    assert model.network is not None
    count = min(NODES, len(model.groups.of))
    policies = [str(model.roster.policies[place]) for place in model.roster.places[:count]]
    kind = model.setting.network.kind if model.setting.network else "complete"
    links = model.network.links_below(count)
    edges = [links[place] for place in spread(len(links), LINKS)]
    return {"kind": kind, "edges": edges, "links": len(links), "policies": policies}


def talk_sketch(game: Game, sign: float = 1.0) -> dict[str, Any]:
    """All on the conflict axis. `bias` is the users', and so negative when the learner has it."""
    wire, prior = game.wire, game.prior
    sketch: dict[str, Any] = {
        "bias": game.bias,
        "bias_side": "user" if sign > 0 else "learner",
        "noise": game.noise,
        "dimensions": len(prior.mean),
        "ends": [wire.low, wire.high],
        "prior": _prior(game),
    }
    try:
        equilibrium = game.equilibrium
    except InputError:
        return sketch
    play, typical = equilibrium.play, np.tile(prior.mean, (CURVE, 1))
    sketch["status"] = equilibrium.status
    if equilibrium.partitions and game.bias:
        best = equilibrium.partitions[0]
        sketch["cells"] = {"cutpoints": best.cutpoints, "responses": best.means}
    if wire.blur:
        heard = np.linspace(wire.low - 2 * wire.blur, wire.high + 2 * wire.blur, CURVE)
        types = game.finite_line.points[spread(len(game.finite_line.points), CURVE)]
        truth = on_axis(typical[: len(types)], types)
        sent = play.send(truth, np.tile(game.bias_vector, (len(types), 1)))[:, 0]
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
    deployed = play.respond(play.send(points, np.tile(game.bias_vector, (len(points), 1))))
    varying = deployed[:, 1:] if np.ptp(deployed[:, 1:], axis=0).any() else points[:, 1:]
    across = np.linalg.svd(varying - varying.mean(axis=0), full_matrices=False)[2][0]
    across *= np.sign(across[np.abs(across).argmax()])
    told = deployed[:, :1] if game.disclosure == "lifted" else deployed
    cells = np.unique(told, axis=0, return_inverse=True)[1].ravel()

    def flat(vectors: Array) -> Array:
        return np.column_stack([vectors[:, 0], vectors[:, 1:] @ across])

    cells_given = cells if game.equilibrium.cells and game.bias else None
    return {"types": flat(points), "deployed": flat(deployed), "cells": cells_given}


def committee_sketch(
    profile: Profile,
    truth: Poll,
    table: Poll,
    concept: Array,
    dictator: int | None = None,
    honest: Poll | None = None,
) -> dict[str, Any]:
    """One round: some labelers' true and reported labels, and the concept chosen and the best.

    Where labelers see only a sample, a lie is a departure from `honest`, not from `truth`.
    """
    concepts, items = truth.concepts, profile.items
    drawing = concepts.sketch(concept)
    lies = differs(table.reports, (honest or truth).reports)
    liars, rows = np.flatnonzero(lies.any(axis=1)), spread(len(profile.names), LABELERS)
    if len(liars):
        rows[np.abs(rows - liars[0]).argmin()] = liars[0]  # a lone liar must not be sampled away
    columns = spread(len(items), GRAPH)
    if drawing["shape"] not in ("graph", "plane") and len(items) > ITEMS:
        labelled = np.flatnonzero(~np.isnan(table.reports).all(axis=0))
        columns = labelled[spread(len(labelled), ITEMS)]
    sketch = {
        **drawing,
        "of": {"labelers": len(profile.names), "items": len(items)},
        "names": [profile.names[row] for row in rows],
        "departments": profile.departments and [profile.departments[row] for row in rows],
        "weights": truth.weights[rows],
        "voters": None if profile.sizes is None else profile.sizes[rows],
        "items": [items.names[column] for column in columns],
        "topics": items.topics and [items.topics[column] for column in columns],
        "positive": items.positive,
        "truth": truth.reports[np.ix_(rows, columns)],
        "reports": table.reports[np.ix_(rows, columns)],
        "lies": lies[np.ix_(rows, columns)],
        "liars": len(liars),
        "support": {"truth": _support(truth, columns), "reports": _support(table, columns)},
        "chosen": {**_concept(truth, concept, columns), **drawing},
        "best": {**_concept(truth, truth.best, columns), **concepts.sketch(truth.best)},
        "dictator": None if dictator is None else profile.names[dictator],
    }
    if drawing["shape"] == "topics" and items.topics:
        sketch["by_topic"] = _by_topic(items.topics, truth, table, concept)
    if drawing["shape"] == "plane":
        sketch["points"] = items.numeric(drawing["axes"])[1][columns]
    if drawing["shape"] == "graph" and len(items) <= GRAPH:
        place = {name: index for index, name in enumerate(items.names)}
        sketch["edges"] = [[place[start], place[end]] for start, end in items.graph.edges]
        positions = [items.graph.nodes[name].get("position") for name in items.names]
        sketch["positions"] = positions if all(positions) else None
    return sketch


def _by_topic(topics: Sequence[str], truth: Poll, table: Poll, concept: Array) -> dict[str, Any]:
    """Means over all of each topic's items: a sample could fall on the wrong side of a half."""
    names, topic_of = np.unique(topics, return_inverse=True)
    shown = spread(len(names), TOPICS)

    def means(values: Array) -> Array:
        totals, counts = (
            np.bincount(topic_of, v) for v in (np.nan_to_num(values), ~np.isnan(values))
        )
        with np.errstate(invalid="ignore"):
            return (totals / counts)[shown]

    labels = {"truth": _support(truth), "reports": _support(table), "chosen": concept}
    return {"names": names[shown], "of": len(names), **{k: means(v) for k, v in labels.items()}}


def _support(poll: Poll, columns: Array | slice = slice(None)) -> Array:
    """For each of these items, the weighted share of all its labels that are positive."""
    labels = poll.reports[:, columns]
    with np.errstate(invalid="ignore"):
        return poll.weights @ np.nan_to_num(labels) / (poll.weights @ ~np.isnan(labels))


def _concept(truth: Poll, concept: Array, columns: Array) -> dict[str, Any]:
    words = truth.concepts.describe(concept)
    return {"labels": concept[columns], "words": words, "risk": truth.risk(concept)}
