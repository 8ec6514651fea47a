"""A ranking of remedies, with its sentences and tables. A game adds its own kind of rule."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

from misreport.base.errors import listing
from misreport.base.metrics import Metric, brief, number_text, percent, uncapitalised
from misreport.base.tables import Column, Panel
from misreport.mechanisms.remedies import EXACT, KINDS, UNAIDED, WITHOUT
from misreport.sim.intervals import Estimate
from misreport.sim.results import Record
from misreport.sim.trial import Advice

Rule = TypeVar("Rule")
CONFLICTS = (1, 1.5, 2, 2.5, 3, 4, 6, 8, 12, 16)  # the multiples of the assumed one that are tried
NARROW = 0.15  # an interval's end is near zero if it is within this share of its width


@dataclass(frozen=True, kw_only=True)
class Standing(Record):
    """What is promised to each side. `gain` is the learner's over the baseline's promise."""

    learner_utility: float
    user_utility: float
    profit: float | None = None
    accuracy: float | None = None
    approval_rate: float | None = None
    gain: float
    gain_interval: tuple[float | None, float | None] | None = None
    won_back_interval: tuple[float, float] | None

    @property
    def promised(self) -> float:
        """In the measure by which remedies are ranked."""
        return next(
            one for one in (self.profit, self.accuracy, self.learner_utility) if one is not None
        )


@dataclass(frozen=True, kw_only=True)
class RankedRemedy(Standing, Generic[Rule]):
    """`won_back` is the gain as a share of the truth's. No rule of its kind promises over `gap`
    more. `rule` has the `slack`, and is what was `tried`; results of format 1 had no trial."""

    user_gain: float
    won_back: float | None
    tried: float | None = None
    trial: Mapping[str, float] | None = None
    tried_gain: Estimate | None = None
    floor: float | None
    slack: float | None = None
    rule: Rule
    in_words: str
    promised_rule: Rule | None = None
    status: str
    gap: float | None
    coarser_grid: bool
    method: str
    same_as: str | None
    asks: str

    columns: ClassVar = (
        Column("asks", "Who commits to what", str),
        Column(lambda r: f"That of {r.same_as}." if r.same_as else r.in_words, "The rule", str),
        Column(lambda r: r.slack or None, "Slack", percent),
        Column(lambda r: f"{r.method} ({r.status_words})", "How it was found", str),
    )

    @property
    def status_words(self) -> str:
        if self.gap is not None:
            return f"{self.status}, within {brief(self.gap, digits=2)}"
        return f"{self.status}, on a coarser grid" if self.coarser_grid else self.status

    @property
    def figure(self) -> float:
        return self.promised if self.tried is None else self.tried

    @property
    def lead(self) -> Estimate:
        return self.tried_gain or Estimate(self.gain, *self.gain_interval or ())

    @property
    def is_bounded(self) -> bool:
        return self.floor is not None and math.isfinite(self.floor)


@dataclass(frozen=True, kw_only=True)
class RankingSummary(Record):
    """`remedies` come best first. `informed` is what the truth would give."""

    players: Mapping[str, str]
    remedies: Mapping[str, RankedRemedy[Any]]
    best: str
    best_without_checks: str
    baseline: str
    holds_to: float | None
    informed: Standing
    left_out: Mapping[str, str]

    @property
    def recommended(self) -> list[str]:
        return list(dict.fromkeys([self.best, self.best_without_checks]))

    @property
    def shown(self) -> dict[str, RankedRemedy[Any]]:
        """Those that the learner cannot choose come last."""
        return dict(sorted(self.remedies.items(), key=lambda each: not KINDS[each[0]].is_learners))

    @property
    def measure(self) -> str:
        """The game's metric by which the remedies are ranked."""
        return "learner_utility"

    def amount(self, figure: float) -> str:
        return brief(figure)

    def gets(self, figure: float) -> str:
        return f"gets a utility of {self.amount(figure)}"

    @property
    def inexact(self) -> list[str]:
        """The remedies whose search may have missed a better rule than those recommended."""
        unchecked = (KINDS[name] for name in self.remedies if not KINDS[name].needs_checks)
        narrower = {name for kind in unchecked for name in kind.contains}
        widest = (
            name for name in self.remedies if KINDS[name].takes_slack and name not in narrower
        )
        return [name for name in widest if self.remedies[name].status != EXACT]

    def advice(self) -> Advice:
        best, answer = self.remedies[self.best], self.answer()
        floor = best.floor if best.is_bounded else None
        return Advice(
            self.best,
            self.baseline,
            best.figure,
            floor,
            best.lead,
            self.holds_to,
            answer,
            self.limits(),
        )

    def findings(self) -> list[str]:
        answer, limits, rule = self.answer(), self.limits(), self.remedies[self.best].in_words
        if self.best != self.baseline:
            found = [f"{answer} {rule}", limits]
        elif self._reads_reports(self.best):
            found = [f"{answer} {limits} {rule}"]
        else:
            found = [f"{answer} {limits}"]
        if (other := self.best_without_checks) not in (self.best, self.baseline):
            remedy = self.remedies[other]
            without = f"Without checks, the best is {other}, which {self._gain(remedy)}."
            found.append(f"{without} {remedy.in_words}")
        elif other != self.best:
            found.append("Without checks, no rule is shown to help.")
        if self.inexact and self.informed.gain > 0:
            found.append(
                f"A better rule may exist: the search for {listing(self.inexact)} was not exact."
            )
        return found

    @staticmethod
    def _reads_reports(name: str) -> bool:
        return name not in UNAIDED[:2]

    def meaning(self, name: str) -> str:
        """What a remedy asks for, to end a sentence."""
        return uncapitalised(KINDS[name].asks).replace("the learner", self.players["learner"])

    @property
    def rivals(self) -> list[str]:
        """The baseline's, best first."""
        return [name for name in self.remedies if KINDS[name].is_learners and name not in UNAIDED]

    @property
    def _has_no_need(self) -> bool:
        """Whether it is sure that the truth would add nothing."""
        _, most = self.informed.gain_interval or (None, self.informed.gain)
        return most is not None and most <= 0

    def answer(self) -> str:
        learner, best = self.players["learner"], self.remedies[self.best]
        unaided, without = self.remedies[self.baseline].figure, WITHOUT[self.baseline]
        promised = self.remedies[self.baseline].promised
        if self._reads_reports(self.baseline) and self.amount(unaided) != self.amount(promised):
            without = "by keeping to its equilibrium rule"  # the users have left theirs
        if self.best == self.baseline:
            opening = "No rule is needed" if self._has_no_need else "No rule is shown to help"
            worst = ", in the worst of its trials" if self._reads_reports(self.baseline) else ""
            return f"{opening}: {learner} {self.gets(unaided)} {without}{worst}."
        doubt = self._interval(best, " (95% interval for the gain: {})")
        return (
            f"The recommended rule is {self.best}: {self.meaning(self.best)} In the "
            f"worst of its trials {learner} {self.gets(best.figure)}, against "
            f"{self.amount(unaided)} {without}{doubt}.{self._narrowness(best)}"
        )

    def limits(self) -> str:
        """How wrong the assumption may be; or else, how near any rule came."""
        best, users = self.remedies[self.best], self.players["users"]
        if self.best == self.baseline:
            if self._has_no_need:
                return f"Honest {users} would give it no more."
            if self.informed.gain_interval and (self.informed.gain_interval[0] or 0.0) <= 0:
                return (
                    f"There is too little data to tell whether honest {users} would give it more."
                )
            nearest = self.remedies[name := self.rivals[0]]
            if (nearest.lead.mean or 0.0) <= 0 or nearest.lead.low == nearest.lead.high:
                return f"Honest {users} would give it {self.amount(self.informed.promised)}."
            return f"The nearest, {name}, {self._gain(nearest)}.{self._narrowness(nearest)}"
        reach = "even at" if self.holds_to == CONFLICTS[-1] else "up to about"
        holds = f"The rule stays ahead {reach} {self.holds_to or 1:g} times the assumed conflict"
        if best.trial and not self.holds_to:
            holds = "The rule is ahead only in the worst case"
        if not best.is_bounded:
            return f"{holds}, but sets no limit to what the greediest {users} could take."
        if (floor := self.amount(best.floor or 0.0)) == self.amount(best.figure):
            return f"{holds}, and did no worse against the greediest {users}."
        return f"{holds}; the greediest {users} could take it down to {floor}."

    @staticmethod
    def _narrowness(remedy: RankedRemedy[Any]) -> str:
        low, high = remedy.lead.low or 0.0, remedy.lead.high or 0.0
        is_narrow = abs(low) < NARROW * (high - low)
        return " This verdict is narrow, and another seed may reverse it." if is_narrow else ""

    def _gain(self, remedy: RankedRemedy[Any]) -> str:
        doubt = self._interval(remedy, " (95% interval {})")
        return f"gains {self.amount(remedy.lead.mean or 0.0)}{doubt}"

    def _interval(self, remedy: RankedRemedy[Any], text: str) -> str:
        low, high = remedy.lead.low or 0.0, remedy.lead.high or 0.0
        ends = (self.amount(float(f"{end:.2g}")) for end in (low, high))
        return text.format(" to ".join(ends)) if low < high else ""

    def last_column(self) -> Column:
        return Column("user_utility", f"Utility of {self.players['users']}")

    def scoring_note(self) -> str:
        """What the figures were measured on, if not on the game itself."""
        return ""

    def panels(self) -> list[Panel]:
        learner, users = self.players["learner"], self.players["users"]
        show = number_text if self.measure == "learner_utility" else self.amount
        columns = (
            Column("promised", "Promises", show),
            Column("tried", "Tried", show),
            Column(
                "lead",
                f"Gain on {self.baseline}",
                partial(Estimate.show, metric=Metric("", ""), signed=True),
            ),
            Column(lambda r: r.floor if r.is_bounded else None, "Floor", show),
            self.last_column(),
        )
        note = f"With the truth, {learner} {self.gets(self.informed.promised)}."
        if is_tried := self.remedies[self.best].trial is not None:
            note += " Tried is the least that a rule gave in its trials."
        if barred := [name for name in self.remedies if not KINDS[name].is_learners]:
            note += f" Only the other side can commit to {listing(barred)}."
        trials = [
            Column(lambda r, key=key: r.trial[key], heading, show)  # type: ignore[misc]
            for key, heading in (
                ("assumed", "As assumed"),
                ("doubled", "Twice the conflict"),
                ("learning", "Learning by experience"),
            )
        ]
        left_out = " ".join(
            f"{listing(n for n in self.left_out if self.left_out[n] == why)}: left out, since {why}"
            for why in dict.fromkeys(self.left_out.values())
        )
        title = f"Remedies, best for {learner} first"
        made = [Panel.of(title, self.shown, "Remedy", note + self.scoring_note(), columns)]
        if is_tried:
            made.append(
                Panel.of(
                    f"The trials, by how {users} play", self.remedies, "Remedy", columns=trials
                )
            )
        return [*made, Panel.of("What each asks", self.remedies, "Remedy", left_out)]
