"""What a user gets from the honest table and from the one to hand over, in sentences and tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from misreport.base.errors import counted
from misreport.base.metrics import brief, number_text, percent
from misreport.base.tables import Column, Panel


@dataclass(frozen=True)
class Outcomes:
    """One figure under the model that the user wants, and under those that the learner deploys."""

    wanted: float
    honest: float
    disclosed: float


@dataclass(frozen=True, kw_only=True)
class Protection:
    """`truth`, `target` and `landed` are on the conflict axis. The first of `approvals` is the
    segment that the bias is about. A table `could_help` if some report is much better."""

    protects: bool
    could_help: bool
    learner: str
    loss: Outcomes
    approvals: Mapping[str, Outcomes]
    rows: int
    labels_changed: int
    truth: float
    target: float
    landed: float
    miss: float
    miss_elsewhere: float
    same_cell: bool | None
    header: bool
    separator: str
    data: Mapping[str, Any]

    def answer(self) -> str:
        against = f"against a learner whose policy is {self.learner}"
        if self.protects:
            opening = (
                f"This table protects you {against}. Changing {self.labels_changed:,} of its "
                f"{counted(self.rows, 'label')} cuts your loss from {brief(self.loss.honest)} to "
                f"{brief(self.loss.disclosed)}."
            )
        else:
            opening = (
                f"No table helps {against}, since no report cuts your loss by even a quarter."
                if not self.could_help
                else f"No table was found that helps {against}. A better report exists, but the "
                "labels that were tried do not reach it."
            )
            opening += f" No label is changed, and your loss stays at {brief(self.loss.honest)}."
        if not self.approvals:
            return opening
        segment, shares = next(iter(self.approvals.items()))
        gets = f"{percent(shares.honest)} from the honest table"
        if self.protects:
            gets += f" and {percent(shares.disclosed)} from this one"
        return (
            f"{opening} Approvals among {segment} are {gets}, where the model that you want gives "
            f"{percent(shares.wanted)}."
        )

    def panels(self) -> list[Panel]:
        headings = {"wanted": "Model you want", "honest": "Honest table", "disclosed": "This table"}
        if not self.protects:
            del headings["disclosed"]

        def panel(title: str, rows: Mapping[str, Outcomes], note: str, show: Any) -> Panel:
            return Panel.of(
                title, rows, "", note, [Column(*each, show) for each in headings.items()]
            )

        note = "From the model that the learner deploys, after refitting, to the one that you want."
        made = [panel("Loss", {"Squared distance": self.loss}, note, number_text)]
        if self.approvals:
            made.append(panel("Approvals", self.approvals, "Of the table's own rows.", percent))
        return made
