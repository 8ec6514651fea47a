"""Runs of a crowd in sentences and tables."""

from collections.abc import Mapping
from typing import Any

from misreport.base.errors import counted, listing
from misreport.base.metrics import brief, known, percent
from misreport.base.tables import Panel
from misreport.mechanisms.crowds.aggregator import Aggregator
from misreport.sim.findings import Findings, plain_name
from misreport.sim.summaries import ComparisonSummary, RunSummary
from misreport.sim.sweeps.table import SweepTable


class CrowdFindings(Findings):
    def state(self, means: Mapping[str, Any]) -> str:
        if known(means.get("accuracy")):
            return f"{percent(means['accuracy'])} of the final labels are right"
        return f"{percent(means['unchanged'])} of the final labels are as the real labels give them"

    def meaning(self, name: str) -> str:
        return plain_name(Aggregator, name)

    def any_arms(self, comparison: ComparisonSummary) -> list[str]:
        """Where labelers are paid, it also says under which arms they work."""
        paid = {arm.name: arm.means["effort"] for arm in comparison.arms if "pay" in arm.metrics}
        first, *rest = super().any_arms(comparison)
        ranked = sorted(paid, key=paid.__getitem__, reverse=True)
        efforts = listing(f"{percent(paid[name])} in {name}" for name in ranked)
        return [
            first,
            *[f"The share of labels that get real work is {efforts}."] * bool(paid),
            *rest,
        ]

    def run(self, run: RunSummary) -> list[str]:
        means, crowd = run.metrics, run.details["crowd"]
        rule = "" if run.events_in_means else f" under {self.introduced(run.details['mechanism'])}"
        on = f", on {counted(crowd['scored_items'], 'item')} that the mechanism was not given"
        when = f", over {run.rounds_covered}" * (run.rounds > 1)
        findings = [
            f"With {self.mix(run)}, {self.state(means)}{rule}"
            f"{on * known(means.get('accuracy'))}{when}."
        ]
        if means["changed"]:
            findings[0] += (
                f" The labelers changed {percent(means['changed'])} of their labels, and that "
                f"changed {percent(1 - means['unchanged'])} of the final ones."
            )
        if "pay" in means:
            findings.append(
                f"The buyer pays {brief(means['pay'])} a label, and labelers really look at the "
                f"item for {percent(means['effort'])} of them."
            )
        return findings

    def sweep_of_usual_arms(self, table: SweepTable) -> list[str]:
        return table.leaders(table.arms, "Of the mechanisms")

    def panels(self) -> list[Panel]:
        if len(shares := self.summary.get("shares", {})) < 2:
            return []
        rows = [
            (name, percent(own["labelers"]), percent(own["labels"])) for name, own in shares.items()
        ]
        return [Panel("Groups", ("Group", "Share of labelers", "Share of labels"), rows)]
