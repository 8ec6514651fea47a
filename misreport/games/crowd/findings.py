"""Runs of a crowd in sentences and tables."""

from dataclasses import dataclass
from typing import ClassVar

from misreport.base.errors import counted
from misreport.base.metrics import brief, known, percent
from misreport.base.tables import Column, Panel
from misreport.games.crowd.harm import Harm
from misreport.mechanisms.crowds.aggregator import Aggregator
from misreport.sim.findings import Findings, Means, plain_name
from misreport.sim.summaries import RunSummary, from_json

PAID = {
    "flat": "whatever its class",
    "output-agreement": "for agreeing with another labeler",
    "known-items": "for being right on known items",
    "correlated-agreement": "for agreeing with others beyond chance",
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
    @property
    def harm(self) -> Harm | None:
        return from_json(Harm, self.summary["learner"]) if "learner" in self.summary else None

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
