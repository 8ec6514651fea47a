"""What signaling adds to a ranking of remedies: what each rule gives each message and type."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from misreport.base.errors import listing
from misreport.base.metrics import chance_text
from misreport.base.tables import Column, Panel
from misreport.games.signaling.wording import Choice, by_value, chances_of, lottery
from misreport.sim.ranking import RankedRemedy, RankingSummary
from misreport.sim.results import Record


@dataclass(frozen=True)
class RuleByType(Record):
    """`answers` are what each message gets unless it is `checked`. `lotteries` and `checks` are the
    same for each type, which has `sent` its best message."""

    lotteries: Mapping[str, Mapping[str, float]]
    answers: Mapping[str, Mapping[str, float]] | None = None
    checked: Mapping[str, float] | None = None
    binds_user: bool | None = None
    checks: Mapping[str, float] | None = None
    check_rate: float | None = None
    sent: Mapping[str, Choice] | None = None
    cap: Sequence[str] | None = None
    menu: Sequence[str] | None = None

    @property
    def unchecked(self) -> dict[str, str]:
        """In words, what each message gets if there is no check. Some are always checked."""
        checks, answers = self.checked or self.checks or {}, self.answers or self.lotteries
        return {own: lottery(each) for own, each in answers.items() if checks.get(own, 0) < 1}

    @property
    def noun(self) -> str:
        return "message" if self.answers else "type"

    @property
    def in_words(self) -> str:
        if self.cap:
            return f"Grant any request from “{self.cap[0]}” to “{self.cap[1]}”."
        if self.menu:
            return f"Offer only {listing((f'“{action}”' for action in self.menu), 8)}."
        deeds = {own: f"gets {each}" for own, each in self.unchecked.items()}
        if (outcome := by_value(deeds, 4, self.noun)).startswith("“"):
            outcome = f"the {self.noun} {outcome}"
        if not (self.checked and self.check_rate):
            return f"Under it, {outcome}."
        most = max(self.checked, key=self.checked.__getitem__)
        words = (
            f"Check {chance_text(self.check_rate)} of reports, and most often "
            f"({chance_text(self.checked[most])}) those that claim “{most}”."
        )
        return f"{words} If there is no check, {outcome}." if outcome else words

    def panel(self, title: str) -> Panel:
        checks, unchecked = self.checked or self.checks or {}, self.unchecked
        senders: dict[str, list[str]] = {}
        for own, choice in self.sent.items() if self.sent and self.answers else ():
            for message in chances_of(choice):
                senders.setdefault(message, []).append(own)
        columns = (
            Column(str, self.noun.capitalize(), str),
            Column(checks.get, "Checked", chance_text),
            Column(lambda own: unchecked.get(own, ""), "Otherwise gets" if checks else "Gets", str),
            Column(lambda own: listing(senders.get(own, ()), 3) or None, "Sent by", str),
        )
        return Panel.of(title, list(self.answers or self.lotteries), columns=columns).shortened()


@dataclass(frozen=True, kw_only=True)
class SignalingRanking(RankingSummary):
    remedies: Mapping[str, RankedRemedy[RuleByType]]

    @property
    def _has_no_need(self) -> bool:
        unaided, truth = self.remedies[self.baseline], self.informed.promised
        holds = self.amount(unaided.figure) == self.amount(unaided.promised)
        return truth <= (unaided.promised if holds else unaided.figure) + self._rounding

    @property
    def _rounding(self) -> float:
        return 1e-9 * max(abs(remedy.promised) for remedy in self.remedies.values())

    def answer(self) -> str:
        talk = self.remedies.get("talk")
        if not talk or talk.promised <= self.remedies[self.baseline].promised + self._rounding:
            return super().answer()
        return (
            f"{super().answer()} In equilibrium {self.players['learner']} "
            f"{self.gets(talk.promised)}, but in the worst of its trials only "
            f"{self.amount(talk.figure)}."
        )

    def limits(self) -> str:
        """Honest users may not bring the truth: their messages can be few, misheard or moves."""
        if self.best != self.baseline:
            return super().limits()
        most = "no more" if self._has_no_need else f"at most {self.amount(self.informed.promised)}"
        return f"Knowing the truth would give it {most}."

    def panels(self) -> list[Panel]:
        rules = [self.remedies[n].rule.panel(f"The rule of {n}") for n in self.recommended]
        return super().panels() + rules
