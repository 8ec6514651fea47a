"""Runs, comparisons and sweeps of a vote or a labeling in sentences."""

from collections.abc import Mapping
from typing import Any

from misreport.errors import counted, listing
from misreport.games.committee.compare_findings import is_rival, usual_findings
from misreport.games.committee.metrics import bound_applies
from misreport.games.committee.wording import HOW_THEY_LIE, quality_words
from misreport.sim.findings import Details, Findings
from misreport.sim.metrics import number_text, percent
from misreport.sim.summaries import ComparisonSummary, RunSummary
from misreport.sim.sweeps.estimates import Cells
from misreport.sim.sweeps.table import SweepTable


class CommitteeFindings(Findings):
    def state(self, means: Mapping[str, Any]) -> str:
        return (
            f"{quality_words(means['ratio'], means.get('accuracy'))}; {percent(means['liars'])} lie"
        )

    def run(self, run: RunSummary) -> list[str]:
        means, steady, rounds = run.metrics, not run.events_in_means, run.rounds_covered
        rule = f" under {run.details['mechanism']}" * steady
        quality = quality_words(means["ratio"], means.get("accuracy"))
        if steady and bound_applies(means) and means["bound"] > 1:
            quality += f", against a proven bound of {number_text(means['bound'])}"
        findings = [f"With {self.mix(run)}{rule}, over {rounds} {quality}."]
        if means["liars"]:
            findings.append(
                f"On average {percent(means['liars'])} of them lie, and lies change the outcome "
                f"in {percent(means['outcome_changed'])} of those rounds."
            )
        else:
            findings.append(f"Nobody lies in {rounds}.")
        if "regret" in means:
            findings.append(self.regret(means["regret"], run))
        return [*findings, _last_choice(run.details["chosen"])]

    def usual_arms(self, comparison: ComparisonSummary, details: Details) -> list[str]:
        return usual_findings(comparison, self.best_arm(comparison))

    def sweep_of_usual_arms(self, table: SweepTable) -> list[str]:
        """The rivals of erm are the mechanisms under which nobody gained by lying, in any run."""
        liars = {arm: table.means("liars", arm) for arm in table.arms if is_rival(arm)}
        rivals = [arm for arm in liars if liars[arm] and not any(liars[arm].values())]
        if not rivals:
            return super().sweep_of_usual_arms(table)
        findings = []
        words = {1: "pays", -1: "does worse", 0: "makes no clear difference"}
        for policy, who in reversed(HOW_THEY_LIE.items()):
            best: dict[Cells, int] = {}
            for rival in rivals:
                for cells, sign in table.sides(table.headline, rival, f"erm {policy}").items():
                    best[cells] = max(sign, best.get(cells, -1))
            if best:
                verdicts = table.verdicts(best, words)
                findings.append(f"If agents {who} under erm, strategyproofness {verdicts}.")
        return findings + table.leaders(rivals, f"Nobody lies under {listing(rivals)}. Of these")


def _last_choice(chosen: Details) -> str:
    how = f" with chance {percent(chosen['chance'])}" if chosen["chance"] < 1 else ""
    how += f", dictated by {chosen['dictator']}" if chosen["dictator"] else ""
    if chosen.get("unlabelled"):
        how += f", who gave no label to {counted(chosen['unlabelled'], 'item')}"
    right = f" It is {percent(chosen['accuracy'])} accurate." if "accuracy" in chosen else ""
    return f"The last round chose “{chosen['concept']}”{how}.{right}"
