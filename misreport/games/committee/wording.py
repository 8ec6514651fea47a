"""Phrases that the commands of a vote or a labeling share."""

from dataclasses import dataclass

from misreport.base.metrics import Metric, brief, percent
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.sim.findings import glossed, plain_name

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


def introduced(mechanism: str) -> str:
    return glossed(mechanism, plain_name(Mechanism, mechanism))
