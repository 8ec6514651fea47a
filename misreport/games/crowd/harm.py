"""What steering does to a trained model, and where it shows in the labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from misreport.base.errors import counted, listing
from misreport.base.metrics import percent
from misreport.base.tables import Column, Panel
from misreport.mechanisms.crowds.labels import CrowdLabels
from misreport.mechanisms.crowds.steering import Steering


@dataclass(frozen=True)
class SteeredSegment:
    """`theirs` and `others` are the shares of labels there that are `label`.

    It has no `labelers` if either side may steer, and is `simulated` if a policy changed labels.
    """

    segment: str
    items: int
    label: str
    labelers: Sequence[str]
    theirs: float
    others: float | None
    simulated: bool

    columns: ClassVar = (
        Column("segment", "Segment", str),
        Column("items", "Items", "{:,}".format),
        Column("label", "Towards", str),
        Column("theirs", "Suspects give it", percent),
        Column("others", "Others give it", percent),
        Column(lambda found: listing(found.labelers, 6) or "either side", "Suspects", str),
    )

    @classmethod
    def of(cls, found: Steering, reported: CrowdLabels, real: CrowdLabels) -> Self:
        busiest = found.labelers[np.argsort(-real.workloads[found.labelers], kind="stable")]
        return cls(
            segment=found.segment,
            items=int(found.members.sum()),
            label=real.names.classes[found.label],
            labelers=[real.names.labelers[labeler] for labeler in busiest.tolist()],
            theirs=found.theirs,
            others=found.others,
            simulated=bool((reported.labels != real.labels)[found.members[real.items]].any()),
        )


def steering_findings(steered: Sequence[SteeredSegment]) -> list[str]:
    if not steered:
        return ["No segment of the items looks steered."]
    first = steered[0]
    more = f" So does “{steered[1].segment}”." if steered[1:] else ""
    if steered[2:]:
        more = f" So do {len(steered) - 1} other segments."
    who, gave = "some labelers", "would give" if first.simulated else "gave"
    doubt = "The labels cannot tell which side steers, so nobody is named."
    if first.labelers:
        who = f"{counted(len(first.labelers), 'labeler')} ({listing(first.labelers, 3)})"
        doubt = "An honest view of their own would look the same."
    opening = "In the simulated reports, the" if first.simulated else "The"
    return [
        f"{opening} segment “{first.segment}” looks steered: there, {who} {gave} the label "
        f"{first.label} {percent(first.theirs)} of the time, and the others "
        f"{percent(first.others)}.{more} {doubt}"
    ]


def steering_panels(steered: Sequence[SteeredSegment]) -> list[Panel]:
    title = "Segments that look steered"
    title += " in the simulated reports" * any(found.simulated for found in steered)
    return [Panel.of(title, steered)] if steered else []


@dataclass(frozen=True)
class SegmentHarm:
    """A model of the real labels, beside one of the reported labels."""

    items: int
    honest_flagged: float
    flagged: float
    honest_accuracy: float | None
    accuracy: float | None

    columns: ClassVar = (
        Column("items", "Items", "{:,}".format),
        Column("honest_flagged", "Flagged if honest", percent),
        Column("flagged", "Flagged", percent),
        Column("honest_accuracy", "Accuracy if honest", percent),
        Column("accuracy", "Accuracy", percent),
    )


@dataclass(frozen=True)
class Harm:
    """Of a run's last round. The first of the `segments` is all the items."""

    segments: Mapping[str, SegmentHarm]
    steered: Sequence[SteeredSegment]

    def findings(self) -> list[str]:
        whole, told = next(iter(self.segments.values())), steering_findings(self.steered)[0]
        name, worst = max(
            self.segments.items(), key=lambda s: abs(s[1].flagged - s[1].honest_flagged)
        )
        if worst.flagged == worst.honest_flagged:
            return [f"The trained model is {percent(whole.accuracy)} accurate. {told}"]
        where = name if worst is whole else f"the segment “{name}”"
        return [
            f"Misreports move the share of {where} that the trained model flags from "
            f"{percent(worst.honest_flagged)} to {percent(worst.flagged)}. Its overall accuracy "
            f"goes from {percent(whole.honest_accuracy)} to {percent(whole.accuracy)}. {told}"
        ]

    def panels(self) -> list[Panel]:
        note = "In the last round. Each item is judged by a model that was not trained on it."
        harm = Panel.of("The trained model", self.segments, "Segment", note)
        return [harm.shortened(), *steering_panels(self.steered)]
