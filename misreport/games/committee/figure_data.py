"""What figures need of one round of a vote or a labeling, kept small."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from misreport.base.arrays import Array, spread
from misreport.games.committee.profile import Profile
from misreport.mechanisms.classification.concepts.base import differs
from misreport.mechanisms.classification.poll import Poll

LABELERS, ITEMS, TOPICS, GRAPH = 40, 240, 30, 3000


def figure_data(
    profile: Profile,
    truth: Poll,
    reported: Poll,
    concept: Array,
    dictator: int | None = None,
    honest: Poll | None = None,
) -> dict[str, Any]:
    """One round: some labelers' true and reported labels, and the concept chosen and the best.

    Where labelers see only a sample, a lie is a departure from `honest`, not from `truth`.
    """
    concepts, items = truth.concepts, profile.items
    shape = concepts.figure_shape
    lies = differs(reported.reports, (honest or truth).reports)
    liars, rows = np.flatnonzero(lies.any(axis=1)), spread(len(profile.names), LABELERS)
    if len(liars):
        rows[np.abs(rows - liars[0]).argmin()] = liars[0]  # a lone liar must not be sampled away
    columns = spread(len(items), GRAPH)
    leaves_some_out = len(items) > ITEMS or concepts.held_out is not None
    if shape not in ("graph", "plane") and leaves_some_out:
        labelled = np.flatnonzero(~np.isnan(reported.reports).all(axis=0))
        columns = labelled[spread(len(labelled), ITEMS)]
    data = {
        "shape": shape,
        **concepts.geometry(concept),
        "of": {"labelers": len(profile.names), "items": len(items)},
        "names": [profile.names[row] for row in rows],
        "voters": None if profile.sizes is None else profile.sizes[rows],
        "items": [items.names[column] for column in columns],
        "topics": items.topics and [items.topics[column] for column in columns],
        "positive": items.positive,
        "truth": truth.reports[np.ix_(rows, columns)],
        "reports": reported.reports[np.ix_(rows, columns)],
        "lies": lies[np.ix_(rows, columns)],
        "liars": len(liars),
        "support": {"truth": _support(truth, columns), "reports": _support(reported, columns)},
        "chosen": _concept(truth, concept, columns),
        "best": _concept(truth, truth.best, columns),
        "is_fitted": not concepts.exact,  # then "best" is only what the class fits to the truth
        "dictator": None if dictator is None else profile.names[dictator],
    }
    if shape == "topics" and items.topics:
        data["by_topic"] = _by_topic(items.topics, truth, reported, concept)
    if shape == "plane":
        data["points"] = items.numeric(data["axes"])[1][columns]
    if shape == "graph" and len(items) <= GRAPH:
        place = {name: index for index, name in enumerate(items.names)}
        data["edges"] = [[place[start], place[end]] for start, end in items.graph.edges]
        positions = [items.graph.nodes[name].get("position") for name in items.names]
        data["positions"] = positions if all(positions) else None
    return data


def _by_topic(topics: Sequence[str], truth: Poll, reported: Poll, concept: Array) -> dict[str, Any]:
    """Means over all of each topic's items: a sample could fall on the wrong side of a half."""
    names, topic_of = np.unique(topics, return_inverse=True)
    shown = spread(len(names), TOPICS)

    def means(values: Array) -> Array:
        totals, counts = (
            np.bincount(topic_of, v) for v in (np.nan_to_num(values), ~np.isnan(values))
        )
        with np.errstate(invalid="ignore"):
            return (totals / counts)[shown]

    labels = {"truth": _support(truth), "reports": _support(reported), "chosen": concept}
    return {"names": names[shown], "of": len(names), **{k: means(v) for k, v in labels.items()}}


def _support(poll: Poll, columns: Array | slice = slice(None)) -> Array:
    """For each of these items, the weighted share of all its labels that are positive."""
    labels = poll.reports[:, columns]
    with np.errstate(invalid="ignore"):
        return poll.weights @ np.nan_to_num(labels) / (poll.weights @ ~np.isnan(labels))


def _concept(truth: Poll, concept: Array, columns: Array) -> dict[str, Any]:
    concepts = truth.concepts
    about = {
        "labels": concept[columns],
        "words": concepts.describe(concept),
        "risk": truth.risk(concept),
    }
    return about | concepts.geometry(concept)
