"""Phrases and tables that several commands share."""

from typing import Any

from misreport.sim.metrics import figure, percent
from misreport.sim.results import Panel

HOW_THEY_LIE = {"best-response": "lie only when it pays", "exaggerate": "all exaggerate"}


def information_words(information: float | None) -> str:
    if information is None:
        return "has nothing to learn, as every type is the prior mean"
    if round(100 * information, 1) < 0:
        return "does worse than if it ignored the reports"
    return f"recovers {percent(information)} of the information in dispute"


def quality_words(ratio: float | None, accuracy: float | None = None) -> str:
    """How good a committee's choice is. Where a truth is known, accuracy leads."""
    risk = f"the risk is {ratio_words(ratio)}"
    return risk if accuracy is None else f"the choice is {percent(accuracy)} accurate and {risk}"


def ratio_words(ratio: float | None) -> str:
    if ratio is None:
        return "above an optimum of 0"
    return "optimal" if ratio < 1 + 1e-9 else f"{figure(ratio)} times the optimum"


def samples_panel(summary: dict[str, Any]) -> Panel:
    """The equilibrium on the models that the solver saw, and on others."""
    rows = [
        (label, *(show(summary[sample][key]) for sample in ("in_sample", "held_out")))
        for key, label, show in (
            ("learner_loss", "Learner's loss", figure),
            ("axis_loss", "Loss on the conflict axis", figure),
            ("user_loss", "User's loss", figure),
            ("information", "Information", percent),
        )
    ]
    note = (
        "Held out: further bootstrap models, which the solver never saw and simulated users hold."
    )
    return Panel("The equilibrium", ("", "In sample", "Held out"), rows, note)


def leak_caveat(summary: dict[str, Any]) -> list[str]:
    """The lifted equilibrium is one for the learner only if z says nothing of s."""
    leak = summary.get("explained_by_z") or 0.0
    if leak < 0.01 or summary.get("disclosure", "lifted") != "lifted":
        return []
    saving = summary.get("held_out", {}).get("learner_regret")
    return [
        f"The undisputed part of a model gives away {percent(leak)} of the disputed part, which "
        "this equilibrium ignores. A learner that used it (policy regressor) would "
        + (f"save an estimated {figure(saving)} on held-out models." if saving else "learn more.")
    ]
