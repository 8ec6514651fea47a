"""How cheap talk is shown."""

from dataclasses import replace
from typing import Any

from misreport.games.cheap_talk.figures import equilibrium, play, remedies, stakes
from misreport.views.display import REGRET, Display, Drawing
from misreport.views.figures import audits
from misreport.views.figures.remedies import ladder
from misreport.views.replay import Scene, against_truth

OWN: dict[str, Drawing] = {
    "arms": stakes.arms,
    "winners-and-losers": stakes.winners,
    "cells": equilibrium.cells,
    "response-curve": equilibrium.response_curve,
    "plane": equilibrium.plane,
    "reports": play.reports,
    "learner-shares": play.learner_shares,
    "gains": audits.deviations,
    "profits": stakes.profits,
    "ladder": ladder,
    "rules": remedies.rules,
}
SOLVED = "cells response-curve plane"
ORDERS = {
    "run": f"reports groups metrics-by-round policy-shares learner-shares network {SOLVED} "
    "agent-history",
    "compare": f"arms winners-and-losers differences reports metrics-by-round {SOLVED}",
    "solve": f"profits {SOLVED}",
    "remedy": "ladder rules",
    "audit": f"gains {SOLVED}",
}


class TalkDisplay(Display):
    how_it_works = (
        "Each user holds private data and reports on it to a learner, who then deploys a model for "
        "that user. The two want slightly different models, and a report can be checked only at "
        "a price, if at all. So users are tempted to exaggerate, and a learner who expects this "
        "trusts them less. "
        "Results are always judged against the truth, never against the reports."
    )
    terms = {
        "type": "The model that a user's private data supports: the truth.",
        "bias": "The gap between the model that a user wants and the one that the learner wants.",
        "conflict axis": "The direction of the bias. In all others the two sides agree.",
        "information": "How much the learner finds out of what the two sides dispute, as a share "
        "of its variance. 100% is all of it; 0% is no better than ignoring the reports.",
        "utility": "Minus the loss, the squared distance from the wanted model. 0 is the best.",
        "equilibrium": "Play in which each side knows what the other does, and neither gains by "
        "changing.",
        "cell": "A range of types that all send the same report in equilibrium.",
        "prior": "How the types are spread, which is all that the learner knows without reports.",
        "regret": REGRET,
    }
    own, orders = OWN, ORDERS
    history = play.UserHistory()
    strategic_only = tuple(SOLVED.split())

    def leading(self, result: Any) -> str:
        has_profit = result.command == "run" and "stakes" in result.summary
        return "metrics-by-round" if has_profit else super().leading(result)

    def scene(self, rows: Any) -> Scene:
        scene = against_truth(rows, "True type", "Report or model", ring="deployed")
        return replace(scene, ring="deployed model")
