"""Runs and sweeps of a signaling game in sentences."""

from collections.abc import Mapping
from typing import ClassVar

from misreport.base.metrics import brief, known, percent
from misreport.sim.findings import REGRET, Means
from misreport.sim.learner_findings import LearnerFindings
from misreport.sim.summaries import RunSummary
from misreport.sim.sweeps.table import SweepTable


def utilities(means: Means, players: Mapping[str, str]) -> str:
    return (
        f"the utility of {players['learner']} is {brief(means['learner_utility'])} and that of "
        f"{players['users']} {brief(means['user_utility'])}"
    )


class SignalingFindings(LearnerFindings):
    glossary: ClassVar = {
        "type": "What a user knows about itself, and the learner does not.",
        "utility": "The mean payoff, less any costs. More is better.",
        "equilibrium": "Play from which neither side gains by changing. In a mixed one, "
        "someone chooses at random.",
        "hybrid": "Said of play in which a type sometimes sends another type's message.",
        "pooling": "Said of play in which all types send the same message.",
        "separating": "Said of play in which each type sends a message of its own.",
        "intuitive criterion": "It rules out an equilibrium that needs the learner to put an "
        "unsent message down to a type that could never gain by sending it.",
        "D1": "A stricter test: an unsent message must be put down to the types that would gain "
        "by it after the widest range of answers.",
        "information": "The share that the learner gets of what knowing the truth would add.",
        "regret": REGRET,
    }

    def run(self, run: RunSummary) -> list[str]:
        found = super().run(run)
        if best := run.details.get("equilibrium"):
            found.append(f"In the best equilibrium found, {utilities(best, self.players)}.")
        return found

    def lies(self, run: RunSummary) -> list[str]:
        if known(learned := run.metrics.get("learned_information")):
            return [
                "Each user has a learner of its own, and such pairs, who make up their own "
                f"meanings for the messages, get {percent(learned)} of the truth's worth."
            ]
        if not known(share := run.metrics["information"]):
            return [f"The truth would not change what {self.learner} chooses."]
        if (gained := run.metrics["information_gained"]) < 0:
            return [f"In these rounds it would get {brief(-gained)} more by ignoring the messages."]
        return [f"The messages give it {percent(share)} of what the truth would add."]

    def sweep(self, table: SweepTable) -> list[str]:
        if table.main != "learned_information":
            return super().sweep(table)
        best, second = table.means("near_best"), table.means("near_second_best")
        sides = {point: 1 if best[point] + second[point] > 0.5 else -1 for point in best}
        words = {1: "most end near the best or second-best equilibrium", -1: "most end elsewhere"}
        return [*super().sweep(table), f"Of the pairs, {table.verdicts(sides, words)}."]
