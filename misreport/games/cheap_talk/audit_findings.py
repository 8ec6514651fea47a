"""An audit of cheap talk in sentences and tables."""

from collections.abc import Mapping
from typing import Any

from misreport.base.metrics import brief, number_text
from misreport.base.tables import Panel
from misreport.games.cheap_talk.metrics import METRICS
from misreport.games.cheap_talk.wording import in_profit
from misreport.sim.conclusions import rounds_words
from misreport.sim.intervals import Estimate
from misreport.sim.learner_findings import deviation_findings, deviation_panel

Summary = dict[str, Any]


def findings(summary: Summary) -> list[str]:
    return [*deviation_findings(summary, _best_lie), _learners_gain(summary)]


def _best_lie(lie: Mapping[str, Any]) -> str:
    truth, gain, better, sent = (
        number_text(lie[key]) for key in ("truth", "gain", "best_report", "report")
    )
    return (
        f"one whose truth is {truth} gains {gain} by reporting {better} instead of {sent}, in "
        "squared distance from the model that it wants"
    )


def _learners_gain(summary: Summary) -> str:
    estimate, loss = Estimate(**summary["learner_regret_interval"]), summary["learner_loss"]
    gets = f"loses {number_text(loss)} in squared distance"
    gain = f"save it an estimated {estimate.show(METRICS['learner_regret'])}"
    if "stakes" in summary:
        gets = f"earns {brief(summary['profit'])} per application"
        gain = in_profit(estimate.mean or 0.0, summary) or "bring its models nearer the truth"
    rounds = rounds_words((summary["warmup"] + 1, summary["rounds"]))
    played = f"Over {rounds} {summary['players']['learner']} {gets}"
    least = (estimate.mean if estimate.low is None else estimate.low) or 0.0
    if not least > 1e-9 * loss:
        return f"{played}, and no better reading of the reports was found."
    return (
        f"{played}. On the conflict axis alone, a simple correction of how it reads the same "
        f"reports would {gain}; the best reading may gain more."
    )


def panels(summary: Summary) -> list[Panel]:
    note = (
        "Against the learners' rules in the last round, on the conflict axis, in squared distance."
    )
    return [deviation_panel(summary, note)]
