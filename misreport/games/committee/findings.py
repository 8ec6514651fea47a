"""Runs, comparisons and sweeps of a vote or a labeling in sentences."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from misreport.base.errors import counted, listing
from misreport.base.metrics import number_text, percent
from misreport.games.committee.compare_findings import UsualArms, is_rival
from misreport.games.committee.metrics import bound_applies
from misreport.games.committee.wording import (
    HOW_THEY_LIE,
    changed_words,
    quality_words,
    ratio_words,
)
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.sim.findings import Findings, Summary, plain_name
from misreport.sim.summaries import ComparisonSummary, RunSummary

if TYPE_CHECKING:
    from misreport.sim.sweeps.estimates import Cells
    from misreport.sim.sweeps.table import SweepTable


class CommitteeFindings(Findings):
    def state(self, means: Mapping[str, Any]) -> str:
        return f"{quality_words(means, self.summary)}; {percent(means['liars'])} lie"

    def meaning(self, name: str) -> str:
        mechanism, _, policy = name.partition(" ")
        if name in self.game.arms:
            return f"they {HOW_THEY_LIE[policy]}" if policy in HOW_THEY_LIE else "all are honest"
        return "" if policy else plain_name(Mechanism, mechanism)

    def run(self, run: RunSummary) -> list[str]:
        means, steady, rounds = run.metrics, not run.events_in_means, run.rounds_covered
        rule = f" under {self.introduced(run.details['mechanism'])}" * steady
        lying = f"Nobody lies in {rounds}."
        if means["liars"]:
            changed = changed_words(means["outcome_changed"], rounds)
            liars = f"{percent(means['liars'])} of the {self.reporters}"
            lying = f"On average {liars} lie, and {changed}."
        risk = f"The risk is {ratio_words(means['ratio'], means)}"
        if steady and bound_applies(means) and means["bound"] > 1:
            risk += f", against a proven bound of {number_text(means['bound'])}"
        findings = [
            f"With {self.mix(run)}{rule}, {quality_words(means, self.summary)}. {lying}",
            f"{risk}.",
        ]
        if "regret" in means:
            findings.append(self.regret(means["regret"], run))
        return [*findings, _last_choice(run.details["chosen"])]

    def usual_arms(self, comparison: ComparisonSummary) -> list[str]:
        return UsualArms(comparison, self).findings()

    def extent(self, name: str, extent: str) -> str:
        if name != "ratio":
            return super().extent(name, extent)
        return (
            "compared with the best choice, the one made goes against everyone's true views by a "
            f"ratio that {extent}"
        )

    def sweep_of_usual_arms(self, table: "SweepTable") -> list[str]:
        """The rivals of erm are the mechanisms under which nobody gained by lying, in any run."""
        liars = {arm: table.means("liars", arm) for arm in table.arms if is_rival(arm)}
        rivals = [arm for arm in liars if liars[arm] and not any(liars[arm].values())]
        if not rivals:
            return super().sweep_of_usual_arms(table)
        findings: list[str] = []
        words = {1: "does better", -1: "does worse", 0: "makes no clear difference"}
        for policy, who in reversed(HOW_THEY_LIE.items()):
            best: dict[Cells, int] = {}
            for rival in rivals:
                for cells, sign in table.sides(table.headline, rival, f"erm {policy}").items():
                    best[cells] = max(sign, best.get(cells, -1))
            if best:
                verdicts = table.verdicts(best, words)
                erm = "erm" if findings else self.introduced("erm")
                findings.append(
                    f"If {self.reporters} {who} under {erm}, changing to the best mechanism under "
                    f"which nobody lies {verdicts}."
                )
        honest = listing(map(self.introduced, rivals))
        return findings + table.leaders(rivals, f"Nobody lies under {honest}. Of these")


def _last_choice(chosen: Summary) -> str:
    how = f" with chance {percent(chosen['chance'])}" if chosen["chance"] < 1 else ""
    how += f", dictated by {chosen['dictator']}" if chosen["dictator"] else ""
    if chosen.get("unlabelled"):
        how += f", who gave no label to {counted(chosen['unlabelled'], 'item')}"
    right = f" It is {percent(chosen['accuracy'])} accurate." if "accuracy" in chosen else ""
    return f"The last round chose “{chosen['concept']}”{how}.{right}"
