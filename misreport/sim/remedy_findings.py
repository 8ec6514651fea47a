"""A ranking of remedies in sentences and tables. A game with a measure of its own subclasses it."""

from collections.abc import Mapping
from typing import Any

from misreport.base.errors import listing
from misreport.base.metrics import Metric, brief, number_text, percent
from misreport.base.tables import Panel
from misreport.mechanisms.remedies import EXACT, KINDS, UNAIDED
from misreport.sim.intervals import Estimate
from misreport.sim.learner_findings import commitment_words

Summary = Mapping[str, Any]
PLAIN = Metric("", "")


class RemedyFindings:
    def __init__(self, summary: Summary) -> None:
        self.summary, self.remedies = summary, summary["remedies"]
        self.users, self.learner = summary["players"]["users"], summary["players"]["learner"]
        self.baseline = summary["baseline"]
        self.unaided = (
            "in equilibrium" if self.baseline == UNAIDED[0] else "by ignoring the reports"
        )

    def findings(self) -> list[str]:
        best, unchecked = self.summary["best"], self.summary["best_without_checks"]
        subjects = {best: "The best remedy"}
        subjects.setdefault(unchecked, "The best remedy that needs no checks")
        found = []
        for name, subject in subjects.items():
            found.append(self.answer(name, subject))
            found += self.particulars(name) if name != self.baseline else []
        return [*found, *self.details(), *self._rivals(unchecked), *self._bound_users()]

    def answer(self, name: str, subject: str) -> str:
        if name == self.baseline:
            return self._no_gain(subject)
        remedy = self.remedies[name]
        return (
            f"{subject} is {name}: {commitment_words(name, self.learner)} {self.outcome(remedy)} "
            f"{self.users_outcome(remedy)}"
        )

    def users_outcome(self, remedy: Summary) -> str:
        change = remedy["user_gain"]
        theirs = f"{'rises' if change > 0 else 'falls'} by {number_text(abs(change))}"
        return f"The utility of {self.users} {theirs if change else 'does not change'}."

    def particulars(self, name: str) -> list[str]:
        """What follows the answer for a remedy that gains."""
        return [f"The rule of {name} is this. {self.remedies[name]['in_words']}"]

    def outcome(self, remedy: Summary) -> str:
        """What the learner gets from a remedy that gains."""
        before = self.remedies[self.baseline]["learner_utility"]
        return (
            f"Then the utility of {self.learner} rises from {number_text(before)} {self.unaided} "
            f"to {number_text(remedy['learner_utility'])}, which is {percent(remedy['won_back'])} "
            "of the way to knowing the truth."
        )

    def standing(self, values: Summary) -> str:
        return f"a utility of {number_text(values['learner_utility'])}"

    def details(self) -> list[str]:
        return []

    def _no_gain(self, subject: str) -> str:
        own, informed = self.remedies[self.baseline], self.summary["informed"]
        gets = f"{self.learner} gets {self.standing(own)} {self.unaided}"
        if informed["gain"] <= 0:
            return f"No remedy is needed: {gets}, and knowing the truth would not give it more."
        which = subject.removeprefix("The best ")
        is_sure = all(
            remedy["status"] == EXACT
            for name, remedy in self.remedies.items()
            if KINDS[name].is_learners
        )
        return (
            f"No {which} {'gains' if is_sure else 'was found to gain'} anything: {gets}, where the "
            f"truth would give it {self.standing(informed)}."
        )

    def _rivals(self, best: str) -> list[str]:
        """Whether the most general rules could add anything."""
        if best == self.baseline:
            return []
        wider = [name for name, remedy in self.remedies.items() if remedy["same_as"] == best]
        if not wider:
            return []
        is_sure = all(self.remedies[name]["status"] == EXACT for name in wider)
        verdict = "has no" if is_sure else "was not found to have a"
        return [f"A wider choice ({listing(wider)}) {verdict} better rule than that of {best}."]

    def _bound_users(self) -> list[str]:
        return [
            f"If {self.users} could bind themselves ({name}), {self.when_bound(remedy)}"
            f"{self.learner} would get {self.standing(remedy)}. That is not for {self.learner} to "
            "choose."
            for name, remedy in self.remedies.items()
            if not KINDS[name].is_learners and remedy["user_gain"]
        ]

    def when_bound(self, remedy: Summary) -> str:
        """The clause on what users would get by binding themselves, if in the learner's measure."""
        own, before = (
            number_text(r["user_utility"]) for r in (remedy, self.remedies[self.baseline])
        )
        return f"their utility would be {own} against {before} {self.unaided}, and "

    def panels(self) -> list[Panel]:
        headings = self.cells(self.remedies[self.baseline])
        rows = [(n, *self.cells(r).values(), _status(r)) for n, r in self.remedies.items()]
        note = f"Gains are over {self.baseline}. With the truth, {self.learner} would get "
        note += f"{self.standing(self.summary['informed'])}.{self.scoring()}"
        ranked = ("Remedy", *headings, "Status")
        rules = [
            (
                name,
                r["asks"],
                f"That of {r['same_as']}." if r["same_as"] else r["in_words"],
                r["method"],
            )
            for name, r in self.remedies.items()
        ]
        left_out = " ".join(
            f"{listing(names)}: left out, since {why}" for why, names in self._left_out().items()
        )
        asked = ("Remedy", "Who commits to what", "The rule", "How it was found")
        return [
            Panel(
                f"Remedies, best for {self.learner} first", ranked, rows, note, (0, len(ranked) - 1)
            ),
            Panel("What each asks", asked, rules, left_out, range(len(asked))),
        ]

    def cells(self, remedy: Summary) -> dict[str, str]:
        """A remedy's figures in the ranking, by heading."""
        return {
            f"Utility of {self.learner}": number_text(remedy["learner_utility"]),
            "Its gain": gain_text(remedy),
            f"Utility of {self.users}": number_text(remedy["user_utility"]),
            "Their gain": number_text(remedy["user_gain"], signed=True),
        }

    def scoring(self) -> str:
        """What the figures were measured on, if not on the game itself."""
        return ""

    def _left_out(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name, why in self.summary["left_out"].items():
            names.setdefault(why, []).append(name)
        return names


def gain_text(remedy: Summary) -> str:
    estimate = Estimate(remedy["gain"], *remedy.get("gain_interval", ()))
    return estimate.show(PLAIN, signed=True)


def _status(remedy: Summary) -> str:
    if remedy["gap"] is not None:
        return f"{remedy['status']}, within {brief(remedy['gap'], digits=2)}"
    return remedy["status"] + ", on a coarser grid" * remedy["coarser_grid"]
