"""Phrases that the commands of a vote or a labeling share."""

from dataclasses import dataclass

from misreport.base.errors import counted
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

    def quality(self, figure: float, measure: str = "risk") -> str:
        """What a choice with this risk or accuracy does, to follow its name."""
        if measure.endswith("accuracy"):
            words = f"is {percent(figure)} accurate"
        elif self.is_share:
            words = f"goes against {self.amount(figure)} of the {self.of}"
        else:
            words = f"leaves a mean {self.of} of {self.amount(figure)}"
        return f"{words} on held-out items" if measure.startswith("held_out") else words

    def amount(self, risk: float) -> str:
        return percent(risk) if self.is_share else brief(risk)

    @property
    def personal(self) -> str:
        """What one player's own loss is called."""
        return f"share of {self.of} overruled" if self.is_share else self.of


# By a summary's `loss_unit`.
LOSSES = {
    "voters": Loss("voters"),
    "labels": Loss("true labels"),
    "pairs": Loss("pairwise preferences"),
    "distance": Loss("distance", is_share=False),
    "loss": Loss("loss", is_share=False),
}


@dataclass(frozen=True)
class Choice:
    """What the last round's lottery drew. Its dictator gave `unlabelled` items no label."""

    concept: str
    chance: float
    dictator: str | None
    risk: float
    unlabelled: int | None
    accuracy: float | None

    @property
    def in_words(self) -> str:
        how = f" with chance {percent(self.chance)}" if self.chance < 1 else ""
        how += f", dictated by {self.dictator}" if self.dictator else ""
        if self.unlabelled:
            how += f", who gave no label to {counted(self.unlabelled, 'item')}"
        right = "" if self.accuracy is None else f" It is {percent(self.accuracy)} accurate."
        return f"The last round chose “{self.concept}”{how}.{right}"


def introduced(mechanism: str) -> str:
    return glossed(mechanism, plain_name(Mechanism, mechanism))
