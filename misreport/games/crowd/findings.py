"""Runs of a crowd in sentences and tables."""

from dataclasses import dataclass
from typing import Any, ClassVar

from misreport.base.errors import counted
from misreport.base.metrics import brief, known, percent
from misreport.base.tables import Column, Panel
from misreport.games.crowd.harm import Harm
from misreport.games.crowd.solution import NO_INTENT
from misreport.mechanisms.crowds.aggregator import Aggregator
from misreport.sim.findings import Findings, Means, plain_name
from misreport.sim.summaries import RunSummary, from_json

PAID = {
    "flat": "whatever its class",
    "output-agreement": "for agreeing with another labeler",
    "known-items": "for being right on known items",
    "correlated-agreement": "for agreeing with others beyond chance",
}

TRAINING_TERMS = {
    "chosen (way of training)": "On the one label that the mechanism gives each item.",
    "shares (way of training)": "On every label, weighted by its share of the item's votes.",
    "capped (way of training)": "On every vote, weighted so that no labeler counts for more "
    "labels than the mean labeler gave.",
    "without-suspects (way of training)": "As chosen, without the labels that look steered.",
}


@dataclass(frozen=True)
class GroupShare:
    """A group's share of the labelers, and of the labels that they gave."""

    labelers: float
    labels: float

    columns: ClassVar = (
        Column("labelers", "Share of labelers", percent),
        Column("labels", "Share of labels", percent),
    )


class CrowdFindings(Findings):
    glossary: ClassVar = {
        "known item": "An item whose right answer the mechanism is given. It is never scored.",
        "strategyproof": "A labeler who wants its own labels adopted never gains by lying. That is "
        "no protection against one who wants to do harm.",
        "confidence": "The estimated chance that a final label is right.",
        "ring": "Labelers who agree with one another far more than their accuracy explains.",
        "suspicion": "How sure it is that a labeler is in a ring, keeps to one class, "
        f"guesses or is often wrong, allowing for how few labels it gave. {NO_INTENT}",
        "gold": "The scenario's key for the share of items whose answers are known.",
    }

    @property
    def families(self) -> list[Any]:
        return [*super().families, Aggregator]

    @property
    def harm(self) -> Harm | None:
        return from_json(Harm, self.summary["learner"]) if "learner" in self.summary else None

    def terms(self) -> dict[str, str]:
        terms, is_trial = super().terms(), self.summary.get("result_kind") == "remedy"
        if is_trial or (self.harm and "accuracy" not in self.summary):
            terms["accuracy"] = (
                "A model's, on items that it was not trained on, by the truth or else by the "
                "majority of the real labels."
            )
        return terms | (TRAINING_TERMS if is_trial else {})

    def state(self, means: Means) -> str:
        if known(means.get("accuracy")):
            return f"{percent(means['accuracy'])} of the final labels are right"
        return f"{percent(means['unchanged'])} of the final labels are as the real labels give them"

    def meaning(self, name: str) -> str:
        return plain_name(Aggregator, name)

    def lies(self, run: RunSummary) -> list[str]:
        said = []
        if terms := run.details.get("payment"):
            said.append(
                f"They are paid up to {brief(terms['rate'])} a label {PAID[terms['kind']]}, and "
                f"looking at an item costs them {brief(terms['effort'])}. They earn "
                f"{brief(run.metrics['pay'])} a label, and look at "
                f"{percent(run.metrics['effort'])} of their items."
            )
        if run.metrics["changed"]:
            changed = percent(1 - run.metrics["unchanged"])
            said.append(f"Misreports change {changed} of the final labels.")
        return said

    def run(self, run: RunSummary) -> list[str]:
        findings = [*(self.harm.findings() if self.harm else ()), *super().run(run)]
        if known(run.metrics.get("accuracy")):
            items = counted(run.details["crowd"]["scored_items"], "item")
            findings.append(f"Accuracy is scored on {items} that the mechanism was not given.")
        return findings

    def panels(self) -> list[Panel]:
        shares = from_json(dict[str, GroupShare], self.summary.get("shares", {}))
        groups = [Panel.of("Groups", shares, "Group")] if len(shares) > 1 else []
        return groups + (self.harm.panels() if self.harm else [])
