"""A ranking of remedies, with its sentences and tables. A game adds its own kind of rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

from misreport.base.errors import listing
from misreport.base.metrics import Metric, brief, number_text, percent
from misreport.base.tables import Column, Panel
from misreport.mechanisms.remedies import EXACT, KINDS, UNAIDED, Remedy
from misreport.sim.intervals import Estimate
from misreport.sim.learner_findings import commitment_words
from misreport.sim.remedies import Ladder
from misreport.sim.results import Record

Values = dict[str, Any]
Rule = TypeVar("Rule")
GAIN = Column("gain_estimate", "Gain", partial(Estimate.show, metric=Metric("", ""), signed=True))
USER_GAIN = Column("user_gain", "Their gain", partial(number_text, signed=True))
STATUS = Column("status_words", "Status", str)


@dataclass(frozen=True, kw_only=True)
class Standing(Record):
    """What each side gets. `gain` is the learner's over the baseline, in profit if there is one."""

    learner_utility: float
    user_utility: float
    profit: float | None = None
    approval_rate: float | None = None
    gain: float
    gain_interval: tuple[float | None, float | None] | None = None
    won_back_interval: tuple[float, float] | None

    @property
    def gain_estimate(self) -> Estimate:
        return Estimate(self.gain, *self.gain_interval or ())


@dataclass(frozen=True, kw_only=True)
class RankedRemedy(Standing, Generic[Rule]):
    """`won_back` is the gain as a share of the truth's. No rule of its kind adds over `gap`."""

    user_gain: float
    won_back: float | None
    rule: Rule
    in_words: str
    status: str
    gap: float | None
    coarser_grid: bool
    method: str
    same_as: str | None
    asks: str

    columns: ClassVar = (
        Column("asks", "Who commits to what", str),
        Column(lambda r: f"That of {r.same_as}." if r.same_as else r.in_words, "The rule", str),
        Column("method", "How it was found", str),
    )

    @property
    def status_words(self) -> str:
        if self.gap is not None:
            return f"{self.status}, within {brief(self.gap, digits=2)}"
        return f"{self.status}, on a coarser grid" if self.coarser_grid else self.status


@dataclass(frozen=True, kw_only=True)
class RankingSummary(Record):
    """`remedies` come best first. `informed` is what the truth would give."""

    players: Mapping[str, str]
    remedies: Mapping[str, RankedRemedy[Any]]
    best: str
    best_without_checks: str
    baseline: str
    informed: Standing
    left_out: Mapping[str, str]

    @property
    def recommended(self) -> list[str]:
        return list(dict.fromkeys([self.best, self.best_without_checks]))

    @property
    def measure(self) -> str:
        """The field of a `Standing` by which the remedies are ranked."""
        return "learner_utility"

    def score(self, standing: Standing) -> float:
        return getattr(standing, self.measure)

    def amount(self, standing: Standing) -> str:
        return number_text(standing.learner_utility)

    def gets(self, standing: Standing) -> str:
        return f"gets a utility of {self.amount(standing)}"

    @property
    def inexact(self) -> list[str]:
        """The remedies whose search may have missed a better rule than those recommended."""
        unchecked = (KINDS[name] for name in self.remedies if not KINDS[name].needs_checks)
        narrower = {name for kind in unchecked for name in kind.contains}
        widest = (
            name for name in self.remedies if KINDS[name].is_learners and name not in narrower
        )
        return [name for name in widest if self.remedies[name].status != EXACT]

    def findings(self) -> list[str]:
        found = self._advice(self.best, "remedy")
        if self.best_without_checks != self.best:
            found += self._advice(self.best_without_checks, "remedy that needs no checks")
        if self.inexact and self.informed.gain > 0:
            found.append(
                f"A better rule may exist: the search for {listing(self.inexact)} was not exact."
            )
        return found

    def _advice(self, name: str, subject: str) -> list[str]:
        learner, remedy, informed = self.players["learner"], self.remedies[name], self.informed
        unaided = "in equilibrium" if self.baseline == UNAIDED[0] else "by ignoring the reports"
        gets = f"{learner} {self.gets(remedy)}"
        if name == self.baseline and informed.gain <= 0:
            return [f"No remedy is needed: {gets} {unaided}, and the truth would give it no more."]
        if name == self.baseline:
            return [
                f"No {subject} {'was found to gain' if self.inexact else 'gains'} anything: "
                f"{gets} {unaided}, against {self.amount(informed)} if it knew the truth."
            ]
        before = self.amount(self.remedies[self.baseline])
        answer = (
            f"The best {subject} is {name}: {commitment_words(name, learner)} "
            f"Then {gets}, against {before} {unaided}."
        )
        if remedy.gain_estimate.spans_zero:
            low, high = (brief(end or 0.0, digits=2) for end in remedy.gain_interval or ())
            answer += f" That gain is not clearly above zero (95% interval {low} to {high})."
        elif remedy.won_back is not None and not informed.gain_estimate.spans_zero:
            ends = " to ".join(map(percent, remedy.won_back_interval or ()))
            answer += f" That wins back {percent(remedy.won_back)} of what lying costs it"
            answer += f" (95% interval {ends})." if ends else "."
        return [answer, f"The rule of {name} is this. {remedy.in_words}"]

    def columns(self) -> Sequence[Column]:
        return (
            Column("learner_utility", f"Utility of {self.players['learner']}"),
            GAIN,
            Column("user_utility", f"Utility of {self.players['users']}"),
            USER_GAIN,
            STATUS,
        )

    def scoring_note(self) -> str:
        """What the figures were measured on, if not on the game itself."""
        return ""

    def panels(self) -> list[Panel]:
        learner = self.players["learner"]
        note = (
            f"Gains are over {self.baseline}. With the truth, {learner} {self.gets(self.informed)}."
        )
        if barred := [name for name in self.remedies if not KINDS[name].is_learners]:
            note += f" It cannot choose {listing(barred)}."
        reasons = dict.fromkeys(self.left_out.values())
        left_out = " ".join(
            f"{listing(n for n in self.left_out if self.left_out[n] == why)}: left out, since {why}"
            for why in reasons
        )
        title = f"Remedies, best for {learner} first"
        return [
            Panel.of(title, self.remedies, "Remedy", note + self.scoring_note(), self.columns()),
            Panel.of("What each asks", self.remedies, "Remedy", left_out),
        ]


def ranking(
    kind: type[RankingSummary],
    solved: Mapping[str, Remedy],
    entries: Mapping[str, Values],
    informed: Values,
    ladder: Ladder,
    **others: Any,
) -> RankingSummary:
    """Rank the solved remedies. `others` are the remaining fields of `kind`.

    `entries` hold the game's own fields of each `RankedRemedy`: its `rule`, that rule `in_words`,
    and any utilities that take the place of the solver's. `informed` holds those of a `Standing`.
    """
    full: dict[str, Values] = {
        name: {"learner_utility": each.learner_utility, "user_utility": each.user_utility}
        | entries[name]
        for name, each in solved.items()
    }
    users, lost = full[ladder.baseline]["user_utility"], ladder.gain(ladder.informed)
    no_interval: Values = {"won_back_interval": None}
    remedies: dict[str, RankedRemedy[Any]] = {}
    for name in ladder.ranked:
        own, gain = solved[name], ladder.gain(ladder.scores[name])
        user_gain = full[name]["user_utility"] - users
        remedies[name] = RankedRemedy(
            **no_interval | full[name],
            gain=gain,
            user_gain=user_gain if abs(user_gain) > 1e-9 * abs(users) else 0.0,
            won_back=gain / lost if lost > 0 else None,
            status=own.status,
            gap=None if own.bound is None else own.bound - own.learner_utility,
            coarser_grid=own.is_coarse and own.status != EXACT,
            method=own.method,
            same_as=own.same_as,
            asks=KINDS[name].asks,
        )
    return kind(
        remedies=remedies,
        best=ladder.best(checks=True),
        best_without_checks=ladder.best(checks=False),
        baseline=ladder.baseline,
        informed=Standing(**no_interval | informed, gain=lost),
        **others,
    )
