"""What the findings of every game between users and a learner have in common."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from misreport.base.metrics import number_text, percent
from misreport.base.tables import Panel
from misreport.mechanisms.remedies import KINDS, UNAIDED
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.findings import Findings, Summary, who_gains
from misreport.sim.remedies import REMEDY_ARM, remedy_played
from misreport.sim.summaries import ComparisonSummary, Convergence

if TYPE_CHECKING:
    from misreport.sim.sweeps.table import SweepTable

ARM_MEANINGS = {
    "naive": "honest, and believed",
    "exploited": "lying, and believed",
    "strategic": "both sides know the game",
    "babbling": "reports are ignored",
}
STANDINGS = {1: "better than", 0: "not shown to differ from", -1: "worse than"}


class LearnerFindings(Findings):
    @property
    def learner(self) -> str:
        return self.players["learner"]

    def outcome(self, means: Mapping[str, Any]) -> str:
        """What the learner gets, to follow its name."""
        raise NotImplementedError

    def outcome_again(self, means: Mapping[str, Any]) -> str:
        """The same, once the unit has been given."""
        raise NotImplementedError

    def meaning(self, name: str) -> str:
        if name == REMEDY_ARM:
            return remedy_played(self.summary) or ""
        return ARM_MEANINGS.get(name, "")

    def sweep_of_usual_arms(self, table: "SweepTable") -> list[str]:
        """Honesty is not the learner's to choose, so it is no rival of the other arms."""
        ways = [arm for arm in table.arms if arm not in ("naive", AS_WRITTEN)]
        best = table.leaders(ways, f"If {self.reporters} may lie")
        adopted = "; ".join(
            f"{name} {table.where([tuple(cells) for cells in points])}"
            for name, points in self.summary.get("remedies", {}).items()
        )
        best += [f"The remedy, the best that needs no checks, is {adopted}."] * bool(adopted)
        return best + self.extremes(table, "strategic") + self.extremes(table, "naive")

    def answer(self, comparison: ComparisonSummary, strategic: str = "in equilibrium") -> str:
        """What lying costs, which way of meeting it is best, and who gains by that."""
        arms, remedy = comparison.by_name, remedy_played(self.summary)
        ways = {
            "strategic": strategic,
            "babbling": "by ignoring them",
            "exploited": "by believing them",
        }
        if remedy and remedy not in UNAIDED:
            ways[REMEDY_ARM] = f"with the remedy {remedy}"
        means = comparison.means(comparison.headline)
        best, second, *_ = sorted(ways, key=lambda way: -means[way])
        doubt = f", if not clearly better than {ways[second]}" * (
            not arms[best].versus[second].side
        )
        outcome = {way: self.outcome_again(arms[way].means) for way in ("strategic", best)}
        sentences = [
            f"With honest {self.reporters}, {self.learner} {self.outcome(arms['naive'].means)}.",
            f"If they may lie, then {strategic} it {outcome['strategic']}.",
        ]
        if best != "strategic":
            sentences.append(f"It does best {ways[best]}{doubt}: it {outcome[best]}.")
        sentences.append(who_gains(arms[best], "honesty"))
        if best == "strategic":
            sentences.append(f"For {self.learner}, no other way that was tried does better.")
        elif remedy and best == REMEDY_ARM:
            sentences.append(f"Under {remedy}, {commitment_words(remedy, self.learner)}")
        return " ".join(sentences)


def commitment_words(remedy: str, learner: str) -> str:
    """What a remedy asks for, to end a sentence, with the scenario's own name for the learner."""
    asks = KINDS[remedy].asks
    return (asks[0].lower() + asks[1:]).replace("the learner", learner)


def deviation_verdict(gains: bool, play: Convergence, exact: bool = True) -> str:
    """A best reply to a rule that is still changing is not stable."""
    if gains:
        return "manipulable"
    return "stable" if exact and play.verdict == "settled" else "undecided"


def deviation_findings(summary: Summary, best_lie: Callable[[Summary], str]) -> list[str]:
    """An audit's verdict on each group, those that gain first. `best_lie` words a witness."""
    groups = sorted(summary["groups"].items(), key=lambda group: not group[1]["witness"])
    found = [
        f"Another report would pay for {percent(group['share_gaining'])} of {name}. At best, "
        f"{best_lie(group['witness'])}."
        if group["witness"]
        else f"No report was found that would serve {name} better than those they send. The "
        f"search tried {group['method']}."
        for name, group in groups
    ]
    if (play := summary.get("convergence")) and play["verdict"] != "settled":
        found.append(
            f"That holds for the last round alone, as play has not settled: {play['how']}."
        )
    return found


def largest_gains(summary: Summary) -> dict[str, float]:
    """In each group of an audit, the most that any type gains by another report."""
    groups = summary["groups"].items()
    return {name: group["witness"]["gain"] if group["witness"] else 0.0 for name, group in groups}


def deviation_panel(summary: Summary, note: str) -> Panel:
    largest, groups = largest_gains(summary), summary["groups"]
    has_policies = all("policies" in group for group in groups.values())
    rows = [
        (
            name,
            *([", ".join(group["policies"])] if has_policies else []),
            group["verdict"],
            group["method"],
            number_text(group["mean_gain"]),
            number_text(largest[name]),
        )
        for name, group in groups.items()
    ]
    words = ("Group", *["Policy"] * has_policies, "Verdict", "Tried")
    columns = (*words, "Mean gain", "Largest gain")
    return Panel("The best other reports", columns, rows, note, range(len(words)))
