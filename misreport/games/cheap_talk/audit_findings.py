"""An audit of cheap talk in sentences and tables."""

from collections.abc import Mapping
from typing import Any

from misreport.games.cheap_talk.metrics import METRICS
from misreport.sim.conclusions import rounds_words
from misreport.sim.intervals import Estimate
from misreport.sim.learner_findings import deviation_findings, deviation_panel
from misreport.sim.metrics import number_text
from misreport.sim.results import Panel

Summary = dict[str, Any]


def findings(summary: Summary) -> list[str]:
    return [*deviation_findings(summary, _best_lie), _learners_gain(summary)]


def _best_lie(lie: Mapping[str, Any]) -> str:
    truth, gain, better, sent = (
        number_text(lie[key]) for key in ("truth", "gain", "best_report", "report")
    )
    return f"one whose truth is {truth} gains {gain} by reporting {better} instead of {sent}"


def _learners_gain(summary: Summary) -> str:
    estimate, loss = Estimate(**summary["learner_regret_interval"]), summary["learner_loss"]
    rounds = rounds_words((summary["warmup"] + 1, summary["rounds"]))
    loses = f"Over {rounds} {summary['players']['learner']} loses {number_text(loss)}"
    least = (estimate.mean if estimate.low is None else estimate.low) or 0.0
    if not least > 1e-9 * loss:
        return f"{loses}, and no better reading of the reports was found."
    saving = estimate.show(METRICS["learner_regret"])
    return (
        f"{loses}. On the conflict axis alone, a simple correction of how it reads the same "
        f"reports would save it an estimated {saving}; the best reading may save more."
    )


def panels(summary: Summary) -> list[Panel]:
    note = "Against the learners' rules in the last round, on the conflict axis."
    return [deviation_panel(summary, note)]
