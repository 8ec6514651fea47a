"""Results in sentences. A game that has more to say than its metrics do subclasses `Findings`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from misreport.base.errors import listing
from misreport.base.game import ReportingGame
from misreport.base.metrics import known, number_text, percent
from misreport.base.naming import Named
from misreport.base.tables import Panel
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.conclusions import leaders
from misreport.sim.summaries import ArmSummary, ComparisonSummary, RunSummary

if TYPE_CHECKING:
    from misreport.sim.sweeps.table import SweepTable

Summary = Mapping[str, Any]


class Findings:
    utility_unit = ""  # words to follow "utility" or "loss", where another measure is about

    def __init__(self, game: ReportingGame, summary: Summary) -> None:
        self.game, self.summary, role = game, summary, game.roles[0]
        self.noun = role.noun
        self.players: Mapping[str, str] = summary["players"]
        self.reporters = self.players[role.key]

    def state(self, means: Mapping[str, Any]) -> str:
        """How things stand, as a clause."""
        metric = self.game.metrics[name := self.game.headline(means)]
        unit = metric.unit.removeprefix("%").strip()
        return f"{metric.in_words.lower()} is {metric.show(means[name])} {unit}".strip()

    def meaning(self, name: str) -> str:
        """A few plain words for a usual arm or a mechanism, if its name is a code."""
        return ""

    def introduced(self, name: str) -> str:
        """That name, as it is written where it first appears."""
        return glossed(name, self.meaning(name))

    def run(self, run: RunSummary) -> list[str]:
        return [f"With {self.mix(run)}, over {run.rounds_covered} {self.state(run.metrics)}."]

    def usual_arms(self, comparison: ComparisonSummary) -> list[str]:
        return self.any_arms(comparison)

    def any_arms(self, comparison: ComparisonSummary) -> list[str]:
        """The best arm, and then each; the one that plays as the scenario does comes first."""
        baseline, findings = comparison.baseline, []
        for arm in sorted(comparison.arms, key=lambda arm: arm.name != comparison.as_written):
            stakes = "" if arm.name == baseline else f" {self.effect(arm, baseline)}"
            state = self.state(arm.means)
            findings.append(f"In {arm.name}, over {arm.rounds_covered}, {state}.{stakes}")
        rivals = sum(map(known, comparison.means(comparison.headline).values())) > 1
        return [self.best_arm(comparison), *findings] if rivals else findings

    def effect(self, arm: ArmSummary, baseline: str) -> str:
        """What changes from the baseline to this arm, in the measure that `state` gives."""
        return who_gains(arm, baseline)

    def sweep(self, table: "SweepTable") -> list[str]:
        """For a sweep with no arms. The main finding comes first."""
        return self.extremes(table)

    def extremes(self, table: "SweepTable", arm: str = "") -> list[str]:
        """How far a sweep's main metric ranges."""
        if not (extent := table.extent(table.main, arm)):
            return []
        clause = self.extent(table.main, extent)
        opening = "As written" if arm == AS_WRITTEN else f"In the {arm} arm"
        return [f"{opening}, {clause}." if arm else f"{clause[0].upper()}{clause[1:]}."]

    def extent(self, name: str, extent: str) -> str:
        """The clause that gives a metric's range, from the words that follow its name."""
        return f"{self.game.metrics[name].in_words.lower()} {extent}"

    def sweep_of_usual_arms(self, table: "SweepTable") -> list[str]:
        return table.leaders(table.arms, "Of the arms")

    def panels(self) -> list[Panel]:
        """Further tables for a run or a comparison."""
        return []

    def mix(self, run: RunSummary) -> str:
        """Who plays, such as "200 users (all truthful)"."""
        shares = {name: share for name, share in run.policy_shares.items() if share}
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)
        parts = listing((f"{percent(shares[name])} {name}" for name in ranked), 4)
        when = "at the end " if run.shares_changed else ""
        playing = parts if ranked[1:] else f"all {ranked[0]}"
        who = f"{run.agents:,} {self.reporters}" if run.agents > 1 else f"1 {self.noun}"
        return f"{who} ({when}{playing})"

    def regret(self, regret: float, run: RunSummary) -> str:
        if regret:
            gain = ("" if run.exact_regret else "at least ") + number_text(regret)
            gain += self.utility_unit
            return f"Averaged over all {self.reporters}, a better report would gain {gain}."
        if not run.exact_regret:
            return f"A search found no better report for any {self.noun}; it was not complete."
        content = (
            f"none of the {self.reporters} gains by changing only its own report in "
            f"{run.rounds_covered}."
        )
        settled = run.convergence.verdict == "settled"
        return f"This is stable: {content}" if settled else f"Given the others' play, {content}"

    def best_arm(self, comparison: ComparisonSummary) -> str:
        metric = self.game.metrics[comparison.headline]
        means = comparison.means(comparison.headline)
        best, *equals = tied = leaders(metric, means)
        versus = comparison.by_name[best].versus
        level = [arm for arm in versus if not versus[arm].side and arm not in equals]
        doubt = f", though not clearly ahead of {listing(level, 4)}" if level else ""
        named = self.introduced(best) if comparison.usual_arms else best
        who = f"{' and '.join(tied)} tie for best" if equals else f"{named} does best"
        state = self.state(comparison.by_name[best].means)
        return f"Of the arms, {who}{doubt}: {state}."


def plain_name(family: type[Named], name: str) -> str:
    """Empty for a name that needs none, or whose class is not loaded."""
    return getattr(family.known().get(name), "plain_name", "")


def glossed(name: str, meaning: str) -> str:
    return f"{name} ({meaning})" if meaning else name


def who_gains(arm: ArmSummary, baseline: str) -> str:
    sides = {name: group.difference.side for name, group in arm.groups.items()}
    parts = []
    for sign, verb in ((1, "helps"), (-1, "hurts")):
        if names := [f"“{name}”" for name in sides if sides[name] == sign]:
            parts.append(
                f"{verb} {'everyone' if len(names) == len(sides) > 1 else listing(names, 4)}"
            )
    effect = f"that {', and '.join(parts)}" if parts else "no group clearly gains or loses"
    return f"Compared with {baseline}, {effect}."
