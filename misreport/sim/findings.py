"""Results in sentences. A game that has more to say than its metrics do subclasses `Findings`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from misreport.errors import counted, listing
from misreport.game import ReportingGame
from misreport.sim.conclusions import leaders
from misreport.sim.metrics import known, number_text, percent
from misreport.sim.results import Panel
from misreport.sim.summaries import ArmSummary, ComparisonSummary, RunSummary

if TYPE_CHECKING:
    from misreport.sim.sweeps.table import SweepTable

Details = Mapping[str, Any]  # a result's summary, for the entries that are the game's own


class Findings:
    def __init__(self, game: ReportingGame) -> None:
        self.game, self.noun = game, game.roles[0].noun

    def state(self, means: Mapping[str, Any]) -> str:
        """How things stand, as a clause."""
        metric = self.game.metrics[name := self.game.headline(means)]
        unit = metric.unit.removeprefix("%").strip()
        return f"{metric.in_words.lower()} is {metric.show(means[name])} {unit}".strip()

    def run(self, run: RunSummary) -> list[str]:
        return [f"With {self.mix(run)}, over {run.rounds_covered} {self.state(run.metrics)}."]

    def usual_arms(self, comparison: ComparisonSummary, details: Details) -> list[str]:
        return self.any_arms(comparison)

    def any_arms(self, comparison: ComparisonSummary) -> list[str]:
        """The best arm, and then each; the one that plays as the scenario does comes first."""
        baseline, findings = comparison.baseline, []
        for arm in sorted(comparison.arms, key=lambda arm: arm.name != comparison.as_written):
            stakes = "" if arm.name == baseline else f" {who_gains(arm, baseline)}"
            state = self.state(arm.means)
            findings.append(f"In {arm.name}, over {arm.rounds_covered}, {state}.{stakes}")
        rivals = sum(map(known, comparison.means(comparison.headline).values())) > 1
        return [self.best_arm(comparison), *findings] if rivals else findings

    def sweep(self, table: "SweepTable") -> list[str]:
        """For a sweep with no arms. The main finding comes first."""
        return table.extremes(table.main)

    def sweep_of_usual_arms(self, table: "SweepTable") -> list[str]:
        return table.leaders(table.arms, "Of the arms")

    def panels(self, details: Details) -> list[Panel]:
        """Further tables for a run or a comparison."""
        return []

    def mix(self, run: RunSummary) -> str:
        """Who plays, such as "200 users (all truthful)"."""
        shares = {name: share for name, share in run.policy_shares.items() if share}
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)
        parts = listing((f"{percent(shares[name])} {name}" for name in ranked), 4)
        when = "at the end " if run.shares_changed else ""
        playing = parts if ranked[1:] else f"all {ranked[0]}"
        return f"{counted(run.agents, self.noun)} ({when}{playing})"

    def regret(self, regret: float, run: RunSummary) -> str:
        if regret:
            gain = ("" if run.exact_regret else "at least ") + number_text(regret)
            return f"Averaged over all {self.noun}s, a better report would gain {gain}."
        if not run.exact_regret:
            return f"A search found no better report for any {self.noun}; it was not complete."
        content = f"no {self.noun} gains by changing only its own report in {run.rounds_covered}."
        settled = run.convergence.verdict == "settled"
        return f"This is stable: {content}" if settled else f"Given the others' play, {content}"

    def best_arm(self, comparison: ComparisonSummary) -> str:
        metric = self.game.metrics[comparison.headline]
        means = comparison.means(comparison.headline)
        best, *equals = tied = leaders(metric, means)
        versus = comparison.by_name[best].versus
        level = [arm for arm in versus if not versus[arm].side and arm not in equals]
        doubt = f", though not clearly ahead of {listing(level, 4)}" if level else ""
        value = f" ({percent(means[best])})" if metric.is_share else ""
        who = f"{' and '.join(tied)} tie for best" if equals else f"{best} does best"
        return f"By {metric.label.lower()}, {who}{value}{doubt}."


def who_gains(arm: ArmSummary, baseline: str) -> str:
    sides = {name: group.difference.side for name, group in arm.groups.items()}
    parts = []
    for sign, verb, noun in ((1, "gains", "winners"), (-1, "loses", "losers")):
        names = [name for name in sides if sides[name] == sign]
        if len(names) == len(sides) > 1:
            parts.append(f"everyone {verb}")
        elif names:
            parts.append(
                f"the {noun} are {listing(names, 4)}" if names[1:] else f"“{names[0]}” {verb}"
            )
    return f"Compared with {baseline}, {'; '.join(parts) or 'no group clearly gains or loses'}."
