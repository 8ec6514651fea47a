"""What the mechanisms make of a crowd's real labels, with its sentences and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from misreport.base.errors import counted, listing
from misreport.base.metrics import percent
from misreport.base.tables import Column, Panel, yes_or_no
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
class Suspect:
    labeler: str
    labels: int
    suspicion: float | None
    agreement: float | None

    columns: ClassVar = (
        Column("labeler", "Labeler", str),
        Column("labels", "Labels", "{:,}".format),
        Column("suspicion", "Suspicion", percent),
        Column("agreement", "Agreement", percent),
    )


@dataclass(frozen=True, kw_only=True)
class CrowdSolution(SolutionSummary):
    """`mechanism` is the scenario's own. `suspects_labels` is the suspects' share of the labels."""

    mechanism: str
    mechanisms: Mapping[str, Aggregation]
    crowd: CrowdSize
    unsure_items: int
    by_confidence: Sequence[ConfidenceBand]
    suspects: int
    suspects_labels: float
    most_suspect: Sequence[Suspect]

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
        answer = (
            f"{self._accuracy()} The scenario's mechanism, {self.mechanism}, is at least "
            f"{UNSURE:.0%} sure of {self.crowd.items - self.unsure_items:,} of the "
            f"{counted(self.crowd.items, 'item')}."
        )
        labelers = counted(self.crowd.labelers, "labeler")
        suspects = f"Of the {labelers}, none has a suspicion of {SUSPECT:.0%} or more."
        if self.suspects:
            suspects = (
                f"Suspicion is {SUSPECT:.0%} or more for {self.suspects:,} of the {labelers}, who "
                f"gave {percent(self.suspects_labels)} of the labels."
            )
        found = [answer, f"{suspects} {NO_INTENT}"]
        if lacking := [name for name, each in self.mechanisms.items() if each.lacks_known_items]:
            found.append(
                f"With `gold` at 0, there are no known items for {listing(lacking)} to use."
            )
        return found

    def _accuracy(self) -> str:
        if not (means := self.accuracies):
            left = " left" if self.crowd.known_items else ""
            return f"There is no truth{left} to score against, so no accuracy is known."
        best = leaders(METRICS["accuracy"], means)
        kept = " that was not given away" if self.crowd.known_items else ""
        return (
            f"On {counted(self.crowd.scored_items, 'item')} with a truth{kept}, the best accuracy "
            f"is {percent(means[best[0]])}, under {listing(map(introduced, best), 4)}."
        )

    def panels(self) -> list[Panel]:
        own = self.mechanism
        columns = (
            Column("accuracy", "Accuracy", percent),
            Column(lambda each: each.disagreement.get(own), f"Differs from {own}", percent),
            Column("strategyproof", "Strategyproof", yes_or_no),
        )
        tie, has_all = "A tie counts as a fair draw.", "With --out, {}.csv has them all.".format
        return [
            Panel.of("Mechanisms", self.mechanisms, "Mechanism", tie, columns),
            Panel.of(f"The confidence of {own}", self.by_confidence, note=has_all("labels")),
            Panel.of("The most suspect labelers", self.most_suspect, note=has_all("labelers")),
        ]
