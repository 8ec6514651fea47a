"""How cheap talk is shown."""

from dataclasses import replace
from typing import Any

from misreport.games.cheap_talk.figures import equilibrium, play, remedies, stakes
from misreport.views.display import Display, Drawing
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
    own, orders = OWN, ORDERS
    history = play.UserHistory()
    strategic_only = tuple(SOLVED.split())

    def leading(self, result: Any) -> str:
        has_profit = result.command == "run" and "stakes" in result.summary
        return "metrics-by-round" if has_profit else super().leading(result)

    def scene(self, rows: Any) -> Scene:
        scene = against_truth(rows, "True type", "Report or model", ring="deployed")
        return replace(scene, ring="deployed model")
