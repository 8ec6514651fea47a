"""What the mechanisms make of a crowd's real labels, with its sentences and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from misreport.base.errors import counted, listing
from misreport.base.metrics import percent
from misreport.base.tables import Column, Panel, yes_or_no
from misreport.games.crowd.harm import SteeredSegment, steering_findings, steering_panels
from misreport.games.crowd.metrics import METRICS
from misreport.games.crowd.profiles import CrowdSize
from misreport.mechanisms.crowds.aggregator import Aggregator
from misreport.sim.conclusions import leaders
from misreport.sim.experiments.one_shot import SolutionSummary
from misreport.sim.findings import glossed, plain_name
from misreport.sim.results import Record

UNSURE = 0.9  # an item is counted if its confidence is below this
SUSPECT = 0.9  # and a labeler, if its suspicion is this or more
NO_INTENT = (
    "A score cannot show intent: someone careless, confused or new looks like someone dishonest, "
    "and a careful liar may look ordinary."
)
SETTLE = " To tell copiers from experts, verify some items on which they differ from the rest."
NOBODY_LEFT = (
    "All your labelers have already labelled the usual item, so more labels must come from new "
    "ones. Without those, verify the items with the most `gain_if_verified` in next.csv."
)


def introduced(mechanism: str) -> str:
    return glossed(mechanism, plain_name(Aggregator, mechanism))


@dataclass(frozen=True)
class Aggregation:
    """`disagreement` is the share of items on which each other mechanism differs from this one."""

    accuracy: float | None
    strategyproof: bool
    lacks_known_items: bool
    disagreement: Mapping[str, float | None]


@dataclass(frozen=True)
class ConfidenceBand(Record):
    from_: float
    to: float
    items: int
    confidence: float
    accuracy: float | None

    columns: ClassVar = (
        Column(lambda band: f"{band.from_:.0%} to {band.to:.0%}", "Confidence", str),
        Column("items", "Items", "{:,}".format),
        Column("confidence", "On average", percent),
        Column("accuracy", "Right", percent),
    )


@dataclass(frozen=True)
class Suspect(Record):
    labeler: str
    labels: int
    suspicion: float | None
    agreement: float | None
    reason: str | None = None

    columns: ClassVar = (
        Column("labeler", "Labeler", str),
        Column("labels", "Labels", "{:,}".format),
        Column("suspicion", "Suspicion", percent),
        Column("agreement", "Agreement", percent),
        Column("reason", "Reason", str),
    )


@dataclass(frozen=True)
class Group(Record):
    """A ring or a camp, busiest member first, and its share of all labels.

    A camp is `doubtful` if no view of the classes explains its agreement.
    """

    members: Sequence[str]
    labels: float
    doubtful: bool | None = None

    columns: ClassVar = (
        Column(lambda group: listing(group.members, 6), "Members", str),
        Column("labels", "Share of labels", percent),
    )


def _agreeing(groups: Sequence[Group], noun: str) -> str:
    members = [name for group in groups for name in group.members]
    return (
        f"{counted(len(members), 'labeler')} in {counted(len(groups), noun)} "
        f"({listing(members, 6)}) gave {percent(sum(group.labels for group in groups))} of the "
        "labels, and agree far more than their accuracy explains."
    )


@dataclass(frozen=True)
class Purchase:
    """The errors that the first `items` are expected to lose, if each is sent out for
    `labels_each` more labels, or verified. An answer is worth `labels_an_answer`."""

    items: int
    labels_each: int
    mended_by_labels: float
    mended_by_answers: float
    labels_an_answer: float | None
    buy: Literal["labels", "answers"] | None

    @property
    def advice(self) -> str:
        gains = (
            f"On the {counted(self.items, 'item')} most in doubt, "
            f"{counted(self.labels_each, 'more label')} each should mend about "
            f"{self.mended_by_labels:,.1f} errors, and verified answers about "
            f"{self.mended_by_answers:,.1f}."
        )
        if self.buy:
            better = "verified answers" if self.buy == "answers" else "more labels"
            return f"At your prices, {better} are the better buy. {gains}"
        if self.labels_an_answer is None:
            return gains
        price = f"{self.labels_an_answer:,.1f}"
        return f"{gains} An answer is the better buy if it costs less than {price} labels."


@dataclass(frozen=True, kw_only=True)
class CrowdSolution(SolutionSummary):
    """`mechanism` is the scenario's own. `suspects_labels` is the suspects' share of the labels.

    `accuracy_if_told` is set if `auto` would clearly do better with more of the truth as known
    items. The fields with a default are missing from the results of release 1.1.
    """

    mechanism: str
    mechanisms: Mapping[str, Aggregation]
    crowd: CrowdSize
    unsure_items: int
    by_confidence: Sequence[ConfidenceBand]
    suspects: int
    suspects_labels: float
    most_suspect: Sequence[Suspect]
    unjudged: int | None = None
    rings: Sequence[Group] | None = None
    camps: Sequence[Group] | None = None
    calibrated_on: int | None = None
    accuracy_if_told: float | None = None
    next: Purchase | None = None
    steered: Sequence[SteeredSegment] | None = None  # if the scenario has a learner

    @property
    def accuracies(self) -> dict[str, float]:
        return {
            n: each.accuracy for n, each in self.mechanisms.items() if each.accuracy is not None
        }

    @property
    def disagreements(self) -> dict[str, float]:
        gaps = self.mechanisms[self.mechanism].disagreement
        return {name: gap for name, gap in gaps.items() if gap is not None}

    def findings(self) -> list[str]:
        sure = (
            f"Under {self.mechanism}, {self.crowd.items - self.unsure_items:,} of the "
            f"{counted(self.crowd.items, 'item')} have a confidence of {UNSURE:.0%} or more."
        )
        steering = [] if self.steered is None else steering_findings(self.steered)
        urgent, found = [self._accuracy(), sure, *steering, self._suspects()], [NO_INTENT]
        if self.accuracy_if_told is not None:
            urgent.insert(1, self._use_the_truth(self.accuracy_if_told))
        if doubtful := [camp for camp in self.camps or () if camp.doubtful]:
            urgent.append(_agreeing(doubtful, "camp") + SETTLE)
        if self.unjudged:
            found[0] += f" Too few labels, or poor company, leave {self.unjudged:,} unjudged."
        found += self._groups()
        if self.next:
            is_full = self.next.labels_each == self.crowd.labelers
            advice = f"{self.next.advice} {NOBODY_LEFT}" if is_full else self.next.advice
            (urgent if self.next.buy else found).append(advice)
        found.insert(0, " ".join(urgent))
        if lacking := [name for name, each in self.mechanisms.items() if each.lacks_known_items]:
            found.append(
                f"With `gold` at 0, there are no known items for {listing(lacking)} to use."
            )
        return found

    def _use_the_truth(self, accuracy: float) -> str:
        change = "Raise `gold`" if self.mechanism == "auto" else "Use auto and raise `gold`"
        return (
            f"{change} before you use these labels: told most of your answers, auto gets "
            f"{percent(accuracy)} of the rest right."
        )

    def _suspects(self) -> str:
        labelers = counted(self.crowd.labelers, "labeler")
        if not self.suspects:
            return f"Of the {labelers}, none has a suspicion of {SUSPECT:.0%} or more."
        return (
            f"Suspicion is {SUSPECT:.0%} or more for {self.suspects:,} of the {labelers}, who "
            f"gave {percent(self.suspects_labels)} of the labels."
        )

    def _groups(self) -> list[str]:
        found = []
        if self.rings:
            is_applied = self.mechanism == "auto" and self.accuracy_if_told is None
            voice = "counts" if is_applied else "would count"
            found.append(
                f"{_agreeing(self.rings, 'ring')} The mechanism auto {voice} a ring as one voice."
                + ("" if self.calibrated_on else SETTLE)
            )
        if views := sum(not camp.doubtful for camp in self.camps or ()):
            found.append(
                f"A consistent view of their own sets apart {counted(views, 'camp')}. "
                "Check whether your instructions allow it."
            )
        return found

    def _accuracy(self) -> str:
        if not (means := self.accuracies):
            left = " left" if self.crowd.known_items else ""
            return f"There is no truth{left} to score against, so no accuracy is known."
        best = leaders(METRICS["accuracy"], means)
        found = (
            f"On {counted(self.crowd.scored_items, 'item')} with a hidden truth, the best accuracy "
            f"is {percent(means[best[0]])}, under {listing(map(introduced, best), 4)}."
        )
        lead = round((means[best[0]] - means[self.mechanism]) * self.crowd.scored_items)
        more = f" That is {counted(lead, 'more item')} than {self.mechanism} gets right."
        return found + more if lead else found

    def panels(self) -> list[Panel]:
        own = self.mechanism
        columns = (
            Column("accuracy", "Accuracy", percent),
            Column(lambda each: each.disagreement.get(own), f"Differs from {own}", percent),
            Column("strategyproof", "Strategyproof", yes_or_no),
        )
        tie, has_all = "A tie counts as a fair draw.", "With --out, {}.csv has them all.".format
        calibration = {
            None: "",
            0: "With no truth to calibrate it, it is an estimate from agreement alone. ",
        }.get(self.calibrated_on, "It is calibrated on the truth, but never on the item's own. ")
        groups = {
            f"{kind} {number}": group
            for kind, found in (("ring", self.rings), ("camp", self.camps))
            for number, group in enumerate(found or (), start=1)
        }
        sure = calibration + has_all("labels")
        made = [
            Panel.of("Mechanisms", self.mechanisms, "Mechanism", tie, columns),
            Panel.of(f"The confidence of {own}", self.by_confidence, note=sure),
            Panel.of("Rings and camps", groups, "Group").shortened(),
            *steering_panels(self.steered or ()),
            Panel.of("The most suspect labelers", self.most_suspect, note=has_all("labelers")),
        ]
        return [panel for panel in made if panel.rows]
