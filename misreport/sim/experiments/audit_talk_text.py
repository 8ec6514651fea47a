"""An audit of cheap talk in sentences and tables."""

from typing import Any

from misreport.sim.conclusions import rounds_words, span_of
from misreport.sim.intervals import with_margin
from misreport.sim.metrics import METRICS, figure, percent
from misreport.sim.results import Panel

Summary = dict[str, Any]


def findings(summary: Summary) -> list[str]:
    found = []
    for name, group in summary["groups"].items():
        if lie := group["witness"]:
            found.append(
                f"In {name}, {percent(group['share_gaining'])} of types can gain. At best, one "
                f"whose truth is {figure(lie['truth'])} gains {figure(lie['gain'])} by reporting "
                f"{figure(lie['best_report'])} instead of {figure(lie['report'])}."
            )
        else:
            found.append(
                f"In {name}, no gain from another report was found over {group['method']}."
            )
    return [*found, _learners_gain(summary)]


def _learners_gain(summary: Summary) -> str:
    estimate, loss = summary["learner_regret_interval"], summary["learner_loss"]
    loses = f"Over {rounds_words(span_of(summary))} the learner loses {figure(loss)}"
    least = estimate["mean"] if estimate["low"] is None else estimate["low"]
    if not least > 1e-9 * loss:
        return f"{loses}, and no better reading of the reports was found."
    saving = with_margin(METRICS["learner_regret"], estimate)
    return f"{loses}. A better reading of the same reports would save it an estimated {saving}."


def panels(summary: Summary) -> list[Panel]:
    rows = [
        (
            name,
            ", ".join(group["policies"]),
            group["verdict"],
            group["method"],
            figure(group["mean_gain"]),
            figure(group["witness"]["gain"] if group["witness"] else 0),
        )
        for name, group in summary["groups"].items()
    ]
    columns = ("Group", "Policy", "Verdict", "Tried", "Mean gain", "Largest gain")
    note = (
        "Against the learners' rules in the last round. Types and reports are on the conflict axis."
    )
    return [Panel("Best deviations", columns, rows, note, (0, 1, 2, 3))]
