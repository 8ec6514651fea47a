"""An audit of a signaling game in sentences and tables."""

from typing import Any

from misreport.sim.metrics import number_text, percent
from misreport.sim.results import Panel

Summary = dict[str, Any]


def findings(summary: Summary) -> list[str]:
    found = []
    for name, group in summary["groups"].items():
        if lie := group["witness"]:
            found.append(
                f"In {name}, {percent(group['share_gaining'])} can gain. At best, type "
                f"“{lie['type']}” gains {number_text(lie['gain'])} by sending "
                f"“{lie['best_report']}” instead of “{lie['report']}”."
            )
        else:
            found.append(f"In {name}, nobody gains by another message, over {group['method']}.")
    learner, own = summary["players"]["learner"], summary["learner"]
    if better := own["witness"]:
        about = "" if summary["exact"] else "about "
        return [
            *found,
            f"If the users kept to their play, {learner} would gain {about}"
            f"{number_text(own['gain'])} by leaving its rule, and most by a plain "
            f"“{better['best_action']}” "
            f"after “{better['message']}”. So its rule, {own['policy']}, holds only if it commits.",
        ]
    return [*found, f"Given the users' play, {learner} gains nothing by leaving its rule."]


def panels(summary: Summary) -> list[Panel]:
    rows = [
        (
            name,
            group["verdict"],
            group["method"],
            number_text(group["mean_gain"]),
            number_text(group["witness"]["gain"] if group["witness"] else 0),
        )
        for name, group in summary["groups"].items()
    ]
    columns = ("Group", "Verdict", "Tried", "Mean gain", "Largest gain")
    note = f"Against the learner's rule in round {summary['rounds']:,}."
    return [Panel("Best deviations", columns, rows, note, (0, 1, 2))]
