"""Runs and comparisons of a signaling game in sentences."""

from collections.abc import Mapping
from typing import Any

from misreport.base.metrics import brief, known, percent
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.findings import who_gains
from misreport.sim.learner_findings import STANDINGS, LearnerFindings
from misreport.sim.remedies import REMEDY_ARM, remedy_named, remedy_played
from misreport.sim.summaries import ComparisonSummary, RunSummary
from misreport.sim.sweeps.table import SweepTable


def utilities(means: Mapping[str, Any], players: Mapping[str, str]) -> str:
    return (
        f"the utility of {players['learner']} is {brief(means['learner_utility'])} and that of "
        f"{players['users']} {brief(means['user_utility'])}"
    )


class SignalingFindings(LearnerFindings):
    def outcome(self, means: Mapping[str, Any]) -> str:
        return f"gets a utility of {brief(means['learner_utility'])}"

    def outcome_again(self, means: Mapping[str, Any]) -> str:
        return f"gets {brief(means['learner_utility'])}"

    def state(self, means: Mapping[str, Any]) -> str:
        return utilities(means, self.players)

    def run(self, run: RunSummary) -> list[str]:
        means, learner = run.metrics, self.learner
        (policy,) = run.details["learners"].values()
        facing = "" if run.events_in_means else f" and {learner} ({policy})"
        findings = [
            f"With {self.mix(run)}{facing}, {self.state(means)}, over {run.rounds_covered}."
        ]
        honest = f"{percent(means['honesty'])} of messages are the type's honest one"
        if not known(share := means["information"]):
            findings.append(f"{honest}, and the truth would not change what {learner} chooses.")
        elif round(100 * share, 1) < 0:
            findings.append(f"{honest}, and {learner} does worse than if it ignored them.")
        else:
            findings.append(
                f"{honest}, and {learner} gets {percent(share)} of what the truth would add."
            )
        if known(means.get("learned_information")):
            findings[-1] = (
                "Each user has a learner of its own, and such a pair makes up its own meanings for "
                f"the messages. They get {percent(means['learned_information'])} of the truth's "
                f"worth; {percent(means['near_best'])} are near the best equilibrium, and "
                f"{percent(means['near_second_best'])} near the second best."
            )
        return findings + [self.regret(means[n], run) for n in means.keys() & {"user_regret"}]

    def sweep(self, table: SweepTable) -> list[str]:
        if table.main != "learned_information":
            return super().sweep(table)
        best, second = table.means("near_best"), table.means("near_second_best")
        sides = {point: 1 if best[point] + second[point] > 0.5 else -1 for point in best}
        words = {1: "most end near the best or second-best equilibrium", -1: "most end elsewhere"}
        return [*super().sweep(table), f"Of the pairs, {table.verdicts(sides, words)}."]

    def usual_arms(self, comparison: ComparisonSummary) -> list[str]:
        arms, details, label = comparison.by_name, self.summary, comparison.label
        users, learner = self.reporters, self.learner
        is_learned = details["changes"]["strategic"]["users.policy"] != "equilibrium"
        strategic = f"In equilibrium ({label('strategic')})"
        if is_learned:
            strategic = "With no pure equilibrium to play, if both sides learn (strategic)"

        def standing(name: str) -> str:
            return self.state(arms[name].means)

        def against_strategic(name: str) -> str:
            verdict = STANDINGS[arms[name].versus["strategic"].side]
            return f"For {learner} that is {verdict} strategic play."

        regret = arms["naive"].means.get("user_regret")
        unstable = f" That is not stable: on average a user gains {brief(regret or 0)} by lying."
        findings = [
            *([f"As written, {standing(AS_WRITTEN)}."] if AS_WRITTEN in arms else []),
            self.answer(comparison, "if both sides learn" if is_learned else "in equilibrium"),
            f"If {users} are honest and believed ({label('naive')}), {standing('naive')}, over "
            f"{arms['naive'].rounds_covered}.{unstable * bool(regret)}",
            f"If they make the most of being believed ({label('exploited')}), "
            f"{standing('exploited')}.",
            f"{strategic}, {standing('strategic')}. " + who_gains(arms["strategic"], "honesty"),
            f"If messages are ignored ({label('babbling')}), {standing('babbling')}. "
            + against_strategic("babbling"),
        ]
        if name := remedy_played(details):
            findings.append(
                f"{remedy_named(name, label(REMEDY_ARM))} Under it {standing(REMEDY_ARM)}. "
                + against_strategic(REMEDY_ARM)
            )
        return findings
