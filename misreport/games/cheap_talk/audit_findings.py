"""An audit of cheap talk in sentences and tables."""

from typing import Any

from misreport.games.cheap_talk.metrics import METRICS
from misreport.sim.conclusions import rounds_words
from misreport.sim.intervals import Estimate
from misreport.sim.metrics import number_text, percent
from misreport.sim.results import Panel

Summary = dict[str, Any]


def findings(summary: Summary) -> list[str]:
    found = []
    for name, group in summary["groups"].items():
        if lie := group["witness"]:
            found.append(
                f"In {name}, {percent(group['share_gaining'])} of types can gain. At best, one "
                f"whose truth is {number_text(lie['truth'])} gains {number_text(lie['gain'])} "
                f"by reporting {number_text(lie['best_report'])} "
                f"instead of {number_text(lie['report'])}."
            )
        else:
            found.append(
                f"In {name}, no gain from another report was found over {group['method']}."
            )
    return [*found, _learners_gain(summary)]


def _learners_gain(summary: Summary) -> str:
    estimate, loss = Estimate(**summary["learner_regret_interval"]), summary["learner_loss"]
    rounds = rounds_words((summary["warmup"] + 1, summary["rounds"]))
    loses = f"Over {rounds} the learner loses {number_text(loss)}"
    least = (estimate.mean if estimate.low is None else estimate.low) or 0.0
    if not least > 1e-9 * loss:
        return f"{loses}, and no better reading of the reports was found."
    saving = estimate.show(METRICS["learner_regret"])
    return (
        f"{loses}. On the conflict axis alone, a simple correction of how it reads the same "
        f"reports would save it an estimated {saving}; the best reading may save more."
    )


def panels(summary: Summary) -> list[Panel]:
    rows = [
        (
            name,
            ", ".join(group["policies"]),
            group["verdict"],
            group["method"],
            number_text(group["mean_gain"]),
            number_text(group["witness"]["gain"] if group["witness"] else 0),
        )
        for name, group in summary["groups"].items()
    ]
    columns = ("Group", "Policy", "Verdict", "Tried", "Mean gain", "Largest gain")
    note = (
        "Against the learners' rules in the last round. Types and reports are on the conflict axis."
    )
    return [Panel("Best deviations", columns, rows, note, (0, 1, 2, 3))]
