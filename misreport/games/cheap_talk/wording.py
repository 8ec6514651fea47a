"""Phrases and tables that the commands of cheap talk share."""

from collections.abc import Mapping
from typing import Any

from misreport.base.metrics import brief, number_text, percent
from misreport.base.tables import Panel

NOT_PROFIT = "Losses here are squared distances between models, not profit."


def information_words(information: float | None, of: str = " of the information in dispute") -> str:
    if information is None:
        return "has nothing to learn, as every type is the prior mean"
    if round(100 * information, 1) < 0:
        return "does worse than if it ignored the reports"
    return f"recovers {percent(information)}{of}"


def samples_panel(summary: Mapping[str, Any]) -> Panel:
    """The equilibrium on the models that the solver saw, and on others."""
    rows = [
        (label, *(show(summary[sample][key]) for sample in ("in_sample", "held_out")))
        for key, label, show in (
            ("learner_loss", "Learner's loss", number_text),
            ("axis_loss", "Loss on the conflict axis", number_text),
            ("user_loss", "User's loss", number_text),
            ("information", "Information", percent),
        )
    ]
    note = "Held out: further models, which the solver never saw and simulated users hold."
    note += f" {NOT_PROFIT}" * ("stakes" in summary)
    return Panel("The equilibrium", ("", "In sample", "Held out"), rows, note)


def in_profit(saving: float, summary: Mapping[str, Any]) -> str:
    """What a saving of squared distance would earn; empty if that is nothing, or not known."""
    profit = saving * (summary["stakes"]["exchange_rate"] or 0.0)
    return f"earn about {brief(profit, digits=2)} more per application" if profit else ""


def leak_caveat(summary: Mapping[str, Any]) -> list[str]:
    """The lifted equilibrium is one for the learner only if z says nothing of s."""
    leak = summary.get("explained_by_z") or 0.0
    if leak < 0.01 or summary.get("disclosure", "lifted") != "lifted":
        return []
    saving = summary.get("held_out", {}).get("learner_regret")
    outcome = "learn more; add an arm with that policy to see how much"
    if saving and "stakes" not in summary:
        outcome = f"save an estimated {number_text(saving)} of squared distance on held-out models"
    return [
        f"The undisputed part of a model gives away {percent(leak)} of the disputed part, which "
        f"this equilibrium ignores. A learner that used it (policy regressor) would {outcome}."
    ]
