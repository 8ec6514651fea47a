"""An audit of a signaling game in sentences and tables."""

from collections.abc import Mapping
from typing import Any

from misreport.base.metrics import number_text
from misreport.base.tables import Panel
from misreport.sim.learner_findings import deviation_findings, deviation_panel

Summary = dict[str, Any]


def findings(summary: Summary) -> list[str]:
    found, users = deviation_findings(summary, _best_lie), summary["players"]["users"]
    learner, own = summary["players"]["learner"], summary["learner"]
    if better := own["witness"]:
        about = "" if summary["exact"] else "about "
        return [
            *found,
            f"If {users} kept to their play, {learner} would gain {about}"
            f"{number_text(own['gain'])} by leaving its rule, and most by always answering "
            f"“{better['message']}” with “{better['best_action']}”. "
            f"So its rule, {own['policy']}, holds only if it commits.",
        ]
    return [*found, f"Given how {users} play, {learner} gains nothing by leaving its rule."]


def _best_lie(lie: Mapping[str, Any]) -> str:
    return (
        f"type “{lie['type']}” gains {number_text(lie['gain'])} by sending “{lie['best_report']}” "
        f"instead of “{lie['report']}”"
    )


def panels(summary: Summary) -> list[Panel]:
    return [deviation_panel(summary, f"Against the learner's rule in round {summary['rounds']:,}.")]
