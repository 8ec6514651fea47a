"""Labelers, and a vote's representatives, who follow a fixed rule."""

from dataclasses import replace

import numpy as np

from misreport.base.arrays import TIE, Array
from misreport.base.ranges import Level, NonNegative
from misreport.games.committee.policies.base import LabelerPolicy, LabelerView
from misreport.mechanisms.classification.concepts.base import as_report, differs
from misreport.mechanisms.classification.manipulation import dictator_responses
from misreport.mechanisms.classification.mechanism import responses_to
from misreport.mechanisms.classification.poll import Poll


def utilities_of(view: LabelerView, reports: Array) -> Array:
    """What each labeler would get by sending its row of `reports` while the rest stay put."""
    assert view.table is not None
    losses = view.wishes.of(view.mechanism.outcomes(view.table, view.agents, reports))
    return -losses - view.lying_cost * differs(reports, view.honest).any(axis=1)


def best_reply(view: LabelerView, table: Poll, cost: float) -> Array:
    """The best report when a lie costs `cost`. A labeler moves only for a strict gain."""
    best = responses_to(view.mechanism, table, view.agents, view.wishes)
    if not cost:
        return best.reports.copy()
    if_honest = view.wishes.of(view.mechanism.outcomes(table, view.agents, view.honest))
    worth_it = best.losses + cost < if_honest - TIE
    return np.where(worth_it[:, None], best.reports, view.honest)


class Truthful(LabelerPolicy, built_in=True):
    """Reports its labels, or its head count, as they are."""

    name = "truthful"

    def report(self, view: LabelerView) -> Array:
        return view.honest


class Exaggerate(LabelerPolicy, built_in=True):
    """Always reports its favourite concept, as if it agreed with every label of it."""

    name = "exaggerate"
    suits_one_rule = True

    def report(self, view: LabelerView) -> Array:
        return as_report(view.concepts.minimise(view.wishes.slope), view.honest)


class BestResponse(LabelerPolicy, built_in=True):
    """Sees the others' latest reports, and in its turn lies if that strictly pays."""

    name = "best-response"
    sequential = True

    def report(self, view: LabelerView) -> Array:
        assert view.table is not None
        return best_reply(view, view.table, view.lying_cost)


class EpsilonTruthful(LabelerPolicy, built_in=True):
    """Tells the truth unless the best lie gains it more than `epsilon`."""

    name = "epsilon-truthful"
    sequential = True

    def __init__(self, epsilon: NonNegative = 0.05) -> None:
        self.epsilon = epsilon

    def report(self, view: LabelerView) -> Array:
        assert view.table is not None
        return best_reply(view, view.table, max(self.epsilon + view.lying_cost, TIE))


class Rational(LabelerPolicy, built_in=True):
    """Purely rational: reports the best concept that it could bring about as dictator.

    On a sample that need not be its favourite, which may be out of reach.
    """

    name = "rational"

    def report(self, view: LabelerView) -> Array:
        to_beat = self._to_beat(view)
        return dictator_responses(view.concepts, view.wishes, view.honest, to_beat).reports.copy()

    def _to_beat(self, view: LabelerView) -> Array:
        return np.full(len(view.agents), np.inf)


class WeaklyTruthful(Rational, built_in=True):
    """Tells the truth whenever that would serve it as well as any lie if it were dictator."""

    name = "weakly-truthful"

    def _to_beat(self, view: LabelerView) -> Array:
        return view.wishes.of(view.concepts.minimise(view.concepts.costs(view.honest).slope))


class LevelK(LabelerPolicy, built_in=True):
    """Level 0 is truthful; level k answers others of level k − 1.

    It takes the reports on the opening table for the others' true labels. If `varied`, each
    labeler draws its own level from a Poisson distribution with that mean.
    """

    name = "level-k"
    watches = True

    def __init__(self, level: Level = 2, varied: bool = False) -> None:
        self.level, self.varied = level, varied

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.levels = rng.poisson(self.level, count) if self.varied else np.full(count, self.level)

    def report(self, view: LabelerView) -> Array:
        assert view.table is not None
        opening, levels, reports = view.table, self.levels[view.agents], view.honest.copy()
        table, everyone = opening, np.arange(len(opening.weights))
        supposed = replace(view, agents=everyone, honest=opening.reports, wishes=opening.costs)
        for level in range(1, levels.max() + 1):
            if level > 1:
                table = opening.replacing(everyone, best_reply(supposed, table, view.lying_cost))
            if (levels == level).any():
                reports[levels == level] = best_reply(view, table, view.lying_cost)[levels == level]
        return reports
