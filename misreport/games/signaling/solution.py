"""A signaling game's pure equilibria, with their sentences and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from misreport.base.errors import listing
from misreport.base.metrics import brief, number_text, percent
from misreport.base.tables import Column, Panel, yes_or_no
from misreport.games.signaling.wording import by_value
from misreport.sim.experiments.one_shot import SolutionSummary

LEARN = "`compare` shows what learning players do, and `remedy` what a learner who commits can get."


@dataclass(frozen=True)
class PureEquilibrium:
    """`sent` is by type. `answers` and `beliefs` are by message."""

    kind: str
    learner_utility: float
    user_utility: float
    sent: Mapping[str, str]
    answers: Mapping[str, str]
    beliefs: Mapping[str, Mapping[str, float]]
    user_regret: float
    learner_regret: float
    intuitive: bool

    columns: ClassVar = (
        Column("kind", "Kind", str),
        Column(lambda each: each.play(3), "Play", str),
        Column("learner_utility", "Learner's utility"),
        Column("user_utility", "User's utility"),
        Column("regret", "Regret"),
        Column("intuitive", "Intuitive", yes_or_no),
    )

    @property
    def regret(self) -> float:
        return max(self.user_regret, self.learner_regret)

    def play(self, most: int) -> str:
        return by_value(self.sent, lambda m: f"sends “{m}” and gets “{self.answers[m]}”", most)

    def beliefs_panel(self) -> Panel:
        def belief(message: str) -> str:
            return listing((f"{own} {percent(p)}" for own, p in self.beliefs[message].items()), 4)

        columns = (
            Column(str, "Message", str),
            Column(lambda message: message in self.sent.values(), "Sent", yes_or_no),
            Column(belief, "Belief", str),
            Column(self.answers.get, "Action", str),
        )
        return Panel.of("Beliefs in the first", list(self.beliefs), columns=columns)


@dataclass(frozen=True, kw_only=True)
class SignalingSolution(SolutionSummary):
    """`equilibria` come best for the learner first, and the two utilities are the first one's."""

    status: str
    complete: bool
    learner_utility: float | None = None
    user_utility: float | None = None
    equilibria: Sequence[PureEquilibrium]
    free_messages: bool
    blind_utility: float
    informed_utility: float

    def findings(self) -> list[str]:
        if self.status == "none":
            return [f"This game has no pure equilibrium: every equilibrium mixes. {LEARN}"]
        if self.status == "undecided":
            return [f"The search was cut short before it found a pure equilibrium. {LEARN}"]
        best, learner = self.equilibria[0], self.players["learner"]
        which = f"The best pure equilibrium found for {learner}"
        if self.complete and len(self.equilibria) == 1:
            which = "The only pure equilibrium"
        elif self.status == "exact":
            which = f"The best pure equilibrium for {learner}"
        found = [
            f"{which} is {best.kind}: {best.play(4)}. In it {learner} gets a utility of "
            f"{brief(best.learner_utility)}, against {brief(self.blind_utility)} by ignoring the "
            f"messages and {brief(self.informed_utility)} if it knew the truth.",
            "Mixed equilibria were not sought.",
        ]
        if not self.complete:
            better = "none is" if self.status == "exact" else "one may be"
            found.append(f"The search was cut short: there may be more, and {better} better.")
        if worst := max(each.regret for each in self.equilibria):
            found.append(f"They are approximate: a player gains {number_text(worst)} by deviating.")
        if not best.intuitive:
            found.append("The first fails the intuitive criterion, so it may not be played.")
        return found

    def panels(self) -> list[Panel]:
        if not self.equilibria:
            return []
        ranked = {str(rank): each for rank, each in enumerate(self.equilibria, 1)}
        # Where messages are free, every equilibrium passes the intuitive criterion.
        columns = PureEquilibrium.columns[: -1 if self.free_messages else None]
        listed = Panel.of(
            "Pure equilibria, best for the learner first", ranked, "Rank", "", columns
        )
        return [listed.shortened(), self.equilibria[0].beliefs_panel().shortened()]
