"""What a round of a vote or a labeling is measured by."""

from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from misreport.base.metrics import Metric


def knows_optimum(measured: Container[str]) -> bool:
    """`fitted_risk` is measured only where the concept class does not minimise exactly."""
    return "fitted_risk" not in measured


def leading_measure(means: Mapping[str, Any]) -> str:
    """What a choice is judged by: the truth before labels, and unseen items before seen ones."""
    names = "held_out_accuracy", "accuracy", "held_out_risk"
    return next((name for name in names if means.get(name) is not None), "risk")


def bound_applies(means: Any) -> Any:
    """Whether a run, a round or each row of them is one that its bound speaks of.

    The theorems assume truthful reports, so they also cover lies that changed nothing. A bound
    of 1 is erm's, which claims nothing once anybody lies.
    """
    bound, liars, changed = (
        np.asarray(means[name], dtype=float) for name in ("bound", "liars", "outcome_changed")
    )
    return np.isfinite(bound) & ((liars == 0) | ((changed == 0) & (bound > 1)))


METRICS = {
    "risk": Metric("Risk", "mean loss", "How much the choice goes against the true views.", -1),
    "optimal_risk": Metric(
        "Optimal risk", "mean loss", "The risk of the best concept.", applies=knows_optimum
    ),
    "fitted_risk": Metric(
        "Fitted risk", "mean loss", "The risk of the concept that is fitted to the true labels."
    ),
    "excess_risk": Metric(
        "Excess risk", "mean loss", "Risk less the optimal risk.", -1, applies=knows_optimum
    ),
    "ratio": Metric(
        "Ratio",
        "× best",
        "Mean risk over that of the best classifier that was found; 1 is the best.",
        -1,
        subject="Risk over the optimum",
        origin=1.0,
    ),
    "bound": Metric(
        "Proven bound",
        "× best",
        "The worst ratio possible if all are truthful.",
        worst_case=True,
        applies=bound_applies,
    ),
    "reference_risk": Metric(
        "Reference risk",
        "mean loss",
        "The risk of a mechanism that is handed true labels (Mechanism 9).",
        -1,
    ),
    "accuracy": Metric("Accuracy", "% right", "Against true labels that no player used.", 1),
    "held_out_accuracy": Metric(
        "Held-out accuracy", "% right", "The same, on items that no model was trained on.", 1
    ),
    "held_out_risk": Metric(
        "Held-out risk", "mean loss", "The risk on items that no model was trained on.", -1
    ),
    "liars": Metric(
        "Liars",
        "% of reports",
        "Those whose report is not the truth.",
        -1,
        subject="The share of liars",
    ),
    "pivotal_liars": Metric(
        "Pivotal liars", "% of reports", "Those whose lie alone changes the outcome.", -1
    ),
    "outcome_changed": Metric(
        "Outcome changed", "% of rounds", "Rounds that end otherwise than with no lies.", -1
    ),
    "regret": Metric(
        "Regret", "loss", "What a player would gain by its best report.", -1, is_regret=True
    ),
}
