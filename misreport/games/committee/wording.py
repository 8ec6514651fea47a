"""Phrases that the commands of a vote or a labeling share."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any

from misreport.base.metrics import Metric, brief, number_text, percent
from misreport.games.committee.metrics import knows_optimum
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.sim.findings import Summary, glossed, plain_name

HOW_THEY_LIE = {"best-response": "lie only when it pays", "exaggerate": "all exaggerate"}
LYING = tuple(HOW_THEY_LIE)
FITTED = "the fit to the true labels"  # what stands in for an optimum that is not known


@dataclass(frozen=True)
class Loss:
    """What a risk counts: a share of the things named `of`, or else an amount of them."""

    of: str
    is_share: bool = True

    @property
    def metric(self) -> Metric:
        """The risk, as a figure shows it."""
        if self.is_share:
            subject = f"The share of {self.of} overruled"
            return Metric("Overruled", f"% of {self.of}", better=-1, subject=subject)
        return Metric(f"Mean {self.of}", self.of, better=-1)

    def suffered(self, risk: float) -> str:
        """What a choice with this risk does, to follow its name."""
        if self.is_share:
            return f"goes against {self.amount(risk)} of the {self.of}"
        return f"leaves a mean {self.of} of {self.amount(risk)}"

    def amount(self, risk: float) -> str:
        return percent(risk) if self.is_share else brief(risk)

    def change(self, amount: float) -> str:
        return f"{brief(100 * amount)} points" if self.is_share else brief(amount)

    @property
    def ones_own(self) -> str:
        return f"share of {self.of} overruled" if self.is_share else self.of


# By a summary's `loss_unit`.
LOSSES = {
    "voters": Loss("voters"),
    "labels": Loss("true labels"),
    "pairs": Loss("pairwise preferences"),
    "distance": Loss("distance", is_share=False),
    "loss": Loss("loss", is_share=False),
}


def loss_of(summary: Summary) -> Loss:
    return LOSSES[summary.get("loss_unit", "loss")]


def introduced(mechanism: str) -> str:
    return glossed(mechanism, plain_name(Mechanism, mechanism))


def quality_words(means: Mapping[str, Any], summary: Summary, beside_best: bool = True) -> str:
    """How good a committee's choice is, as a clause. Where a truth is known, that is accuracy."""
    if means.get("accuracy") is not None:
        return f"the choice is {percent(means['accuracy'])} accurate"
    loss = loss_of(summary)
    words = f"the choice {loss.suffered(means['risk'])}"
    if not knows_optimum(means):
        fitted = f", against {loss.amount(means['fitted_risk'])} for {FITTED}"
        return words + fitted if beside_best else words
    if means["ratio"] is not None and means["ratio"] < 1 + 1e-9:
        return f"{words}, the least possible"
    if not beside_best:
        return words
    return f"{words}, where the least possible is {loss.amount(means['optimal_risk'])}"


def ratio_words(ratio: float | None, measured: Container[str]) -> str:
    if not knows_optimum(measured):
        times = "above" if ratio is None else f"{number_text(ratio)} times"
        return f"{times} that of {FITTED}"
    if ratio is None:
        return "above an optimum of 0"
    return "optimal" if ratio < 1 + 1e-9 else f"{number_text(ratio)} times the optimum"
