"""Runs, comparisons and sweeps of cheap talk in sentences."""

from collections.abc import Mapping
from typing import Any

from misreport.base.errors import listing
from misreport.base.metrics import known, number_text, percent
from misreport.base.tables import Panel
from misreport.games.cheap_talk.metrics import METRICS
from misreport.games.cheap_talk.stakes_findings import (
    asked_findings,
    comparison_findings,
    earnings,
    extra_approvals,
    profit_gap,
    stakes_panels,
    worth_findings,
)
from misreport.games.cheap_talk.wording import information_words, leak_caveat, samples_panel
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.conclusions import leaders
from misreport.sim.findings import Summary, who_gains
from misreport.sim.learner_findings import STANDINGS, LearnerFindings
from misreport.sim.summaries import ArmSummary, ComparisonSummary, RunSummary
from misreport.sim.sweeps.grid import NO_ARM
from misreport.sim.sweeps.table import SweepTable

NO_INFORMATION = 0.001  # of the variance


class TalkFindings(LearnerFindings):
    utility_unit = ", in squared distance"

    def outcome(self, means: Mapping[str, Any]) -> str:
        if known(means.get("profit")):
            return earnings(means)
        return information_words(means["information"])

    def outcome_again(self, means: Mapping[str, Any]) -> str:
        return information_words(means["information"], of="")

    def state(self, means: Mapping[str, Any]) -> str:
        return f"{self.learner} {self.outcome(means)}"

    def effect(self, arm: ArmSummary, baseline: str) -> str:
        if "profit" in arm.differences:
            return f"That profit is {profit_gap(arm.differences['profit'], f'in {baseline}')}."
        return super().effect(arm, baseline)

    def run(self, run: RunSummary) -> list[str]:
        means, learners = run.metrics, listing(dict.fromkeys(run.details["learners"].values()), 4)
        named = "" if run.events_in_means else f" ({learners})"
        heard = (
            f"With {self.mix(run)}, {self.learner}{named} "
            f"{information_words(means['information'])} over {run.rounds_covered}."
        )
        if "profit" in means:
            earned = f"Over {run.rounds_covered}, {self.state(means)}."
            findings = [f"{earned} {extra_approvals(means, run.details)}", heard]
        else:
            findings = [
                f"{heard} In squared distance from the model that each wants, it loses "
                f"{number_text(-means['learner_utility'])} a round, and they "
                f"{number_text(-means['user_utility'])} each."
            ]
            if "approval_rate" in means:
                findings.append(
                    "On rows that no model trained on, the deployed models approve "
                    f"{percent(means['approval_rate'])} and get {percent(means['accuracy'])} right."
                )
        if "user_regret" in means:
            stable = means["user_regret"] <= 1e-9 * abs(means["user_utility"])
            findings.append(self.regret(0.0 if stable else means["user_regret"], run))
        return [*findings, *worth_findings(run.details), *asked_findings(run.details)]

    def usual_arms(self, comparison: ComparisonSummary) -> list[str]:
        arms, details = comparison.by_name, self.summary
        if comparison.headline == "profit":
            return [*comparison_findings(comparison, details), *leak_caveat(details)]
        users, learner = self.reporters, self.learner
        naive, exploited, strategic, babbling = (arms[name] for name in self.game.arms)
        regret, approvals = naive.means.get("user_regret"), ""
        unstable = f", but that is not stable: a user gains {number_text(regret)} by lying"
        if known(exploited.means.get("approval_rate")):
            before, after = (percent(arm.means["approval_rate"]) for arm in (naive, exploited))
            approvals = f". Approvals go from {before} to {after}"
        lost, blind = (number_text(-arm.means["learner_utility"]) for arm in (exploited, babbling))
        against = {name: STANDINGS[gap.side] for name, gap in strategic.versus.items()}
        named = {name: comparison.label(name) for name in arms}
        return [
            *([self._as_written(arms[AS_WRITTEN])] if AS_WRITTEN in arms else []),
            self.answer(comparison),
            f"With honest {users} ({named['naive']}), {self.state(naive.means)} over "
            f"{naive.rounds_covered}{unstable if regret else ''}.",
            f"If {users} exaggerate and are believed ({named['exploited']}), {learner} loses "
            f"{lost}, against {blind} if it ignored them{approvals}.",
            f"In equilibrium ({named['strategic']}), {self.state(strategic.means)}. "
            + who_gains(strategic, "honesty"),
            f"For {learner}, equilibrium is {against['babbling']} ignoring the reports "
            f"({named['babbling']}), and {against['exploited']} believing {users} who exaggerate "
            "by just their bias. `misreport remedy` looks for a better rule.",
            *worth_findings(details),
            *asked_findings(details),
            *leak_caveat(details),
            *_accuracy_caveat(comparison, details),
        ]

    def _as_written(self, arm: ArmSummary) -> str:
        standing = [
            f"{words} {listing(names)}"
            for sign, words in STANDINGS.items()
            if (names := [name for name, gap in arm.versus.items() if gap.side == sign])
        ]
        loss = number_text(-arm.means["learner_utility"])
        return (
            f"As written, over {arm.rounds_covered}, {self.state(arm.means)}. In squared distance "
            f"it loses {loss}. For {self.learner} that is {'; '.join(standing)}."
        )

    def sweep(self, table: SweepTable) -> list[str]:
        return super().sweep(table) + _information(table, NO_ARM)

    def sweep_of_usual_arms(self, table: SweepTable) -> list[str]:
        if table.main == "profit":
            return super().sweep_of_usual_arms(table) + _information(table, "strategic")
        played = self.extremes(table, "strategic")
        return _information(table, "strategic") + played + _scepticism(table)

    def panels(self) -> list[Panel]:
        has_samples = "held_out" in self.summary and "stakes" not in self.summary
        return stakes_panels(self.summary) + ([samples_panel(self.summary)] if has_samples else [])


def _accuracy_caveat(comparison: ComparisonSummary, details: Summary) -> list[str]:
    naive = comparison.by_name["naive"].means
    key = next((key for key in ("accuracy", "rmse") if known(naive.get(key))), None)
    if key is None:
        return []
    metric, data, means = METRICS[key], details["data"], comparison.means(key)
    if (best := leaders(metric, means)[0]) == "naive":
        return []
    alike = best == "babbling" and details.get("suppliers", {}).get("kind", "samples") == "samples"
    why = ", whose one model averages every sample of the same table" * alike
    caveat = f"{metric.label} is not what either side plays for, and it is best in {best}{why}."
    if key == "accuracy" and data["commonest_share"] > means[best]:
        caveat += f" Always giving the commonest answer scores {percent(data['commonest_share'])}"
        trade = ": these models weigh the classes equally, giving up accuracy to catch the rare one"
        caveat += f"{trade * bool(data['class_weight'])}."
    return [caveat]


def _information(table: SweepTable, arm: str) -> list[str]:
    solved, played = table.means("solver_information", arm), table.means("information", arm)
    if not solved:
        return []
    mute = [cells for cells, share in solved.items() if share < NO_INFORMATION]
    rest = [cells for cells in solved if cells not in mute]
    amounts = []
    if rest:
        least, most = (percent(end(solved[cells] for cells in rest)) for end in (min, max))
        amount = least if least == most else f"between {least} and {most}"
        amounts.append(f"{amount} {table.where(rest)}")
    if mute:
        none = all(solved[cells] <= 1e-12 for cells in mute)
        amounts.append(f"{'none' if none else 'under 0.1%'} {table.where(mute)}")
    findings = [f"In equilibrium, the information that gets through is {', and '.join(amounts)}."]
    gaps = {cells: abs(played[cells] - solved[cells]) for cells in solved if cells in played}
    if gaps:
        widest = max(gaps, key=gaps.__getitem__)
        findings.append(
            f"Simulated play differs from the solver's information by at most "
            f"{100 * gaps[widest]:.1f} percentage points, at {table.place(widest)}."
        )
    return findings


def _scepticism(table: SweepTable) -> list[str]:
    sides = table.sides("learner_utility", "strategic", "exploited")
    if not any(sides.values()):
        return []
    words = {1: "better", -1: "worse", 0: "not clearly different"}
    return [
        "For the learner, against believing users who exaggerate by just their bias, equilibrium "
        f"is {table.verdicts(sides, words)}."
    ]
