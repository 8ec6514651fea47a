"""What the findings of every game between users and a learner have in common."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from misreport.base.metrics import brief
from misreport.mechanisms.remedies import KINDS, UNAIDED
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.findings import Findings, Means, amount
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
        if gap.mean is None or gap.spans_zero:
            return f"makes no clear difference to {whom}"
        return f"{'gains' if gap.mean > 0 else 'costs'} {whom} {amount(gap, show, unit)}"

    def meaning(self, name: str) -> str:
        if name == REMEDY_ARM:
            return remedy_played(self.summary) or ""
        return ARM_MEANINGS.get(name, "")

    def rule(self, run: RunSummary) -> str:
        policies = dict.fromkeys(run.details["learners"].values())
        return f", and {self.learner} playing {' or '.join(policies)}"

    def usual_arms(self, comparison: ComparisonSummary) -> list[str]:
        """What lying costs the learner, and its best way to meet that."""
        arms, remedy = comparison.by_name, remedy_played(self.summary)
        honest, played = arms["naive"], comparison.changes["strategic"]["users.policy"]
        ways = {
            "strategic": "in equilibrium" if played == "equilibrium" else "if both sides learn",
            "babbling": "by ignoring them",
            "exploited": "by believing them",
        }
        if remedy and remedy not in UNAIDED:
            ways[REMEDY_ARM] = f"with the remedy {remedy}"
        best = max(ways, key=comparison.means(comparison.headline).__getitem__)
        level = [ways[way] for way in ways if way != best and not arms[best].versus[way].side]
        doubt = f", if not clearly better than {' or '.join(level)}" if level else ""
        advice = "No other way that was tried does better."
        if best != "strategic":
            cost = self.effect(arms[best], honest, "it")
            advice = f"It does best {ways[best]}{doubt}: lying then {cost}."
        findings = [
            *self.as_written(comparison),
            f"With honest {self.reporters}, {self.standing(honest)}. "
            f"{ways['strategic'].capitalize()}, lying "
            f"{self.effect(arms['strategic'], honest, 'it')}. {advice}",
            *self.winners(arms[best], f"Compared with honesty, the {best} arm"),
        ]
        if remedy and best == REMEDY_ARM:
            asks = commitment_words(remedy, self.learner)
            findings.append(f"Under {remedy}, {asks} `misreport remedy` gives the rule.")
        elif remedy:
            findings.append(f"The remedy arm plays {remedy}, the best that needs no checks.")
        else:
            findings.append("`misreport remedy` looks for a better rule.")
        if played != "equilibrium":
            findings.append("With no pure equilibrium to play, the strategic arm's players learn.")
        return findings

    def sweep_of_usual_arms(self, table: "SweepTable") -> list[str]:
        """Honesty is not the learner's to choose, so it is no rival of the other arms."""
        ways = [arm for arm in table.arms if arm not in ("naive", AS_WRITTEN)]
        findings = table.leaders(ways, f"If {self.reporters} may lie")
        if remedies := table.summary.remedies:
            adopted = "; ".join(f"{name} {table.where(at)}" for name, at in remedies.items())
            findings.append(f"The remedy, the best that needs no checks, is {adopted}.")
        return findings


def commitment_words(remedy: str, learner: str) -> str:
    """What a remedy asks for, to end a sentence, with the scenario's own name for the learner."""
    asks = KINDS[remedy].asks
    return (asks[0].lower() + asks[1:]).replace("the learner", learner)
