"""Labelers who learn whether to be honest, or to report one of the concepts they like best."""

import numpy as np

from misreport.agents.policies.choice import exponential_weights, mostly_greedy, table_of
from misreport.base.arrays import Array
from misreport.base.ranges import Few, NonNegative, Share
from misreport.games.committee.policies.base import LabelerPolicy, LabelerView
from misreport.games.committee.policies.labelers import utilities_of
from misreport.mechanisms.classification.concepts.base import as_report, differs


def repertoire(view: LabelerView, lies: int) -> list[Array]:
    """The honest reports, then each labeler's best concept, its second best, and so on.

    In a class too large to list, the lies are its favourite and any that the class proposes.
    """
    catalogue = view.concepts.catalogue
    if catalogue is None:
        concepts = [view.concepts.minimise(view.wishes.slope)]
        if view.concepts.lies_tried:
            each = list(map(view.concepts.lies, view.wishes.slope, concepts[0]))
            concepts = list(np.swapaxes(each, 0, 1)[:lies])
    else:
        ranked = np.argsort(catalogue.scores(view.wishes.slope), axis=1, kind="stable")
        concepts = [catalogue.rows(indices) for indices in ranked.T[:lies]]
    return [view.honest, *(as_report(concept, view.honest) for concept in concepts)]


def _picked(options: list[Array], chosen: Array) -> Array:
    return np.array(options)[chosen, np.arange(len(chosen))]


class Hedge(LabelerPolicy, built_in=True):
    """Favours the kinds of report that would have served it best in recent rounds."""

    name = "hedge"

    def __init__(
        self, lies: Few = 4, discount: Share = 0.8, eagerness: NonNegative = 500.0
    ) -> None:
        self.lies, self.discount, self.eagerness = lies, discount, eagerness

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.losses = table_of(count, 1 + self.lies)

    def report(self, view: LabelerView) -> Array:
        options = repertoire(view, self.lies)
        losses = self.losses[view.agents, : len(options)]
        return _picked(options, exponential_weights(losses, self.eagerness, view.rng))

    def learn(self, view: LabelerView, reports: Array, utilities: Array) -> None:
        self.losses[view.agents] *= self.discount
        for column, option in enumerate(repertoire(view, self.lies)):
            self.losses[view.agents, column] -= utilities_of(view, option)


class QLearning(LabelerPolicy, built_in=True):
    """Learns the value of each kind of report from its own utility alone."""

    name = "q-learning"

    def __init__(self, lies: Few = 4, rate: Share = 0.1, exploration: Share = 0.05) -> None:
        self.lies, self.rate, self.exploration = lies, rate, exploration

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.values = table_of(count, 1 + self.lies)

    def report(self, view: LabelerView) -> Array:
        options = repertoire(view, self.lies)
        values = self.values[view.agents, : len(options)]
        return _picked(options, mostly_greedy(values, self.exploration, view.rng))

    def learn(self, view: LabelerView, reports: Array, utilities: Array) -> None:
        for column, option in enumerate(repertoire(view, self.lies)):
            tried = ~differs(option, reports).any(axis=1)
            surprise = utilities - self.values[view.agents, column]
            self.values[view.agents, column] += self.rate * tried * surprise
