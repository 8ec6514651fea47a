"""Every figure that a run reports: its name in tables, its unit, and what it means."""

import math
from dataclasses import dataclass
from typing import Any

MISSING = "–"


@dataclass(frozen=True)
class Metric:
    """`better` is 1 if more is better, −1 if less is, and 0 if neither."""

    label: str
    unit: str
    meaning: str
    better: int = 0

    @property
    def is_share(self) -> bool:
        return self.unit.startswith("%")

    def show(self, value: Any, signed: bool = False) -> str:
        return percent(value, signed) if self.is_share else figure(value, signed)


SQUARED = "−distance²"
METRICS = {
    "user_utility": Metric(
        "User utility", SQUARED, "How near the deployed model is to the one its user wants.", 1
    ),
    "learner_utility": Metric(
        "Learner utility",
        SQUARED,
        "How near the deployed model is to the one its learner wants.",
        1,
    ),
    "information": Metric(
        "Information",
        "% of variance",
        "The share of the loss from ignoring reports that the learner avoids.",
        1,
    ),
    "approval_rate": Metric(
        "Approval rate", "% of rows", "Rows, unseen in training, that get the positive class."
    ),
    "prediction": Metric("Mean prediction", "target", "On rows unseen in training."),
    "rmse": Metric("Prediction error", "target, RMS", "On rows unseen in training.", -1),
    "user_regret": Metric(
        "User regret", "distance²", "What a user would gain by its best report; 0 is stable.", -1
    ),
    "learner_regret": Metric(
        "Learner regret",
        "distance²",
        "What a better reading of the reports would gain: an estimate.",
        -1,
    ),
    "distance": Metric(
        "Distance from equilibrium", "prior sd", "The RMS gap to the solver's deployed models."
    ),
    "risk": Metric("Risk", "mean loss", "The true loss, weighted, expected over the lottery.", -1),
    "optimal_risk": Metric("Optimal risk", "mean loss", "The risk of the best concept."),
    "excess_risk": Metric("Excess risk", "mean loss", "Risk less the optimal risk.", -1),
    "ratio": Metric("Ratio", "× optimum", "Mean risk over mean optimal risk; 1 is the best.", -1),
    "bound": Metric("Proven bound", "× optimum", "The worst ratio possible if all are truthful."),
    "reference_risk": Metric(
        "Reference risk", "mean loss", "Mechanism 9, which is handed true labels.", -1
    ),
    "accuracy": Metric("Accuracy", "% right", "Against true labels that no player used.", 1),
    "liars": Metric("Liars", "% of agents", "Those whose report is not the truth.", -1),
    "pivotal_liars": Metric(
        "Pivotal liars", "% of agents", "Those whose lie alone changes the outcome.", -1
    ),
    "outcome_changed": Metric(
        "Outcome changed", "% of rounds", "Rounds that end otherwise than with no lies.", -1
    ),
    "regret": Metric("Regret", "loss", "What a labeler would gain by its best report.", -1),
}


def metrics_in(summary: dict[str, Any]) -> list[str]:
    return [name for name in METRICS if name in summary]


def known(value: Any) -> bool:
    return value is not None and math.isfinite(value)


def figure(value: Any, signed: bool = False) -> str:
    """Four significant digits. Rounding dust is shown as the 0 that it is."""
    if not known(value):
        return MISSING
    if abs(value) < 1e-15:
        return "0"
    sign = "+" if signed else ""
    text = f"{value:{sign},.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:{sign}.4g}"
    return text.replace("-", "−", 1) if value < 0 else text


def percent(value: Any, signed: bool = False) -> str:
    if not known(value):
        return MISSING
    rounded = round(100 * value, 1) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''},.1f}%".replace("-", "−")
