"""Every figure, by command and name. Each takes a result; None means nothing to show."""

from collections.abc import Callable

from matplotlib.figure import Figure

from misreport.sim.results import Result
from misreport.views.figures import (
    arms,
    audits,
    ballots,
    concepts,
    equilibrium,
    population,
    ratios,
    reports,
    rounds,
    sweeps,
    tournament,
)

Drawing = Callable[[Result], Figure | None]

_EQUILIBRIUM: dict[str, Drawing] = {
    "cells": equilibrium.cells,
    "response-curve": equilibrium.response_curve,
    "plane": equilibrium.plane,
}
_BALLOTS: dict[str, Drawing] = {
    "head-counts": ballots.head_counts,
    "label-grid": ballots.label_grid,
    "concept": concepts.concept,
}
FIGURES: dict[str, dict[str, Drawing]] = {
    "run": {
        **_BALLOTS,
        "reports": reports.reports,
        "liars": reports.liars,
        "groups": population.groups,
        "metrics-by-round": rounds.metrics,
        "policy-shares": rounds.policy_shares,
        "learner-shares": rounds.learner_shares,
        "network": population.network,
        "ratios": ratios.spread,
        **_EQUILIBRIUM,
        "agent-history": population.agent_history,
    },
    "compare": {
        "arms": arms.side_by_side,
        "liars": reports.liars,
        "winners-and-losers": arms.winners_and_losers,
        "differences": arms.differences,
        "ratios": ratios.spread,
        "reports": reports.reports,
        "metrics-by-round": rounds.metrics,
        **_EQUILIBRIUM,
    },
    "solve": {**_EQUILIBRIUM, "ratios": ratios.when_truthful, **_BALLOTS},
    "audit": {"gains": audits.gains, **_BALLOTS, "ratios": ratios.by_play, **_EQUILIBRIUM},
    "tournament": {"table": tournament.table},
    "sweep": sweeps.FIGURES,
}
