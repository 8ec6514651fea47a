"""What the findings of every game between users and a learner have in common."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from misreport.base.metrics import brief
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.findings import Findings, Means, amount, opening_with
from misreport.sim.intervals import Estimate
from misreport.sim.remedies import REMEDY_ARM, remedy_played
from misreport.sim.summaries import ArmSummary, ComparisonSummary, RunSummary

if TYPE_CHECKING:
    from misreport.sim.sweeps.table import SweepTable

ARM_MEANINGS = {
    "naive": "honest, and believed",
    "exploited": "lying, and believed",
    "strategic": "both sides know the game",
    "babbling": "reports are ignored",
}
# A change in what the learner gets, how to show its size, and the words to follow that.
Change = tuple[Estimate, Callable[[float], str], str]


class LearnerFindings(Findings):
    @property
    def learner(self) -> str:
        return self.players["learner"]

    def outcome(self, means: Means) -> str:
        """What the learner gets, to follow its name."""
        return f"gets a utility of {brief(means['learner_utility'])}"

    def change(self, arm: ArmSummary, baseline: ArmSummary) -> Change:
        """The difference from the baseline, in the measure that `outcome` gives."""
        return arm.differences["learner_utility"], brief, f" of utility{self.utility_unit}"

    def state(self, means: Means) -> str:
        return f"{self.learner} {self.outcome(means)}"

    def effect(self, arm: ArmSummary, baseline: ArmSummary, whom: str = "") -> str:
        (gap, show, unit), whom = self.change(arm, baseline), whom or self.learner
        if gap.mean == 0:
            return f"costs {whom} nothing"
        if gap.low is not None and gap.high is not None and gap.spans_zero:
            ends = f"a cost of {show(-gap.high)} to {show(-gap.low)}{unit}"
            return f"makes no clear difference to {whom} ({ends})"
        if gap.mean is None:
            return f"makes no clear difference to {whom}"
        return f"{'gains' if gap.mean > 0 else 'costs'} {whom} {amount(gap, show, unit)}"

    def meaning(self, name: str) -> str:
        if name == REMEDY_ARM and (played := remedy_played(self.summary)):
            return f"the rule is {played}"
        return ARM_MEANINGS.get(name, "")

    def rule(self, run: RunSummary) -> str:
        policies = dict.fromkeys(run.details["learners"].values())
        return f", and {self.learner} playing {' or '.join(policies)}"

    def usual_arms(self, comparison: ComparisonSummary) -> list[str]:
        """What lying costs the learner, and its best way to meet that."""
        arms, advice = comparison.by_name, comparison.advice
        honest, played = arms["naive"], comparison.changes["strategic"]["users.policy"]
        wary = "in equilibrium" if played == "equilibrium" else "if both sides learn"
        findings = [
            f"With honest {self.reporters}, {self.standing(honest)}. Believing their lies "
            f"{self.effect(arms['exploited'], honest, 'it')}; {wary}, lying "
            f"{self.effect(arms['strategic'], honest, 'it')}. "
            + (advice.answer if advice else "`misreport remedy` looks for a rule that helps."),
        ]
        if advice and advice.best != advice.baseline:
            findings.append(f"{advice.limits} `misreport remedy` gives the rule.")
        if advice and (remedy := remedy_played(self.summary)) != advice.best:
            findings.append(f"The remedy arm plays {remedy}, the best that needs no checks.")
        findings += self.winners(arms["strategic"], "Compared with honesty, the strategic arm")
        if played != "equilibrium":
            findings.append("No equilibrium was found, so the strategic arm's players learn.")
        return opening_with(self.as_written(comparison), findings)

    def sweep_of_usual_arms(self, table: "SweepTable") -> list[str]:
        """Honesty is not the learner's to choose, so it is no rival of the other arms."""
        if remedies := table.summary.remedies:
            adopted = "; ".join(f"{name} {table.where(at)}" for name, at in remedies.items())
            return [f"Of the rules that need no checks, the trial recommends {adopted}."]
        ways = [arm for arm in table.arms if arm not in ("naive", AS_WRITTEN)]
        return table.leaders(ways, f"If {self.reporters} may lie")
