"""What signaling adds to a ranking of remedies: each rule, as what it gives each type."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from misreport.base.errors import listing
from misreport.base.metrics import chance_text
from misreport.base.tables import Column, Panel
from misreport.games.signaling.wording import by_value
from misreport.sim.ranking import RankedRemedy, RankingSummary
from misreport.sim.results import Record


@dataclass(frozen=True)
class RuleByType(Record):
    """`lotteries` are by the type that a user names or, in the game's own messages, holds."""

    lotteries: Mapping[str, Mapping[str, float]]
    binds_user: bool | None = None
    checks: Mapping[str, float] | None = None
    check_rate: float | None = None
    sent: Mapping[str, str] | None = None
    cap: Sequence[str] | None = None
    menu: Sequence[str] | None = None

    @property
    def unchecked(self) -> dict[str, str]:
        """In words, what each type gets if there is no check. Some are always checked."""
        checks = self.checks or {}
        return {own: _lottery(c) for own, c in self.lotteries.items() if checks.get(own, 0) < 1}

    @property
    def in_words(self) -> str:
        if self.cap:
            return f"Grant any request from “{self.cap[0]}” to “{self.cap[1]}”."
        if self.menu:
            return f"Offer only {listing((f'“{action}”' for action in self.menu), 8)}."
        outcome = by_value(self.unchecked, "gets {}".format, 4)
        if not (self.checks and self.check_rate):
            return f"Under it, {outcome}."
        most = max(self.checks, key=self.checks.__getitem__)
        words = (
            f"Check {chance_text(self.check_rate)} of reports, and most often "
            f"({chance_text(self.checks[most])}) those that claim “{most}”."
        )
        return f"{words} If there is no check, {outcome}." if outcome else words

    def panel(self, title: str) -> Panel:
        checks, unchecked = self.checks or {}, self.unchecked
        columns = (
            Column(str, "Type", str),
            Column(checks.get, "Checked", chance_text),
            Column(lambda own: unchecked.get(own, ""), "Otherwise gets" if checks else "Gets", str),
        )
        return Panel.of(title, list(self.lotteries), columns=columns).shortened()


@dataclass(frozen=True, kw_only=True)
class SignalingRanking(RankingSummary):
    remedies: Mapping[str, RankedRemedy[RuleByType]]

    def panels(self) -> list[Panel]:
        rules = [self.remedies[n].rule.panel(f"The rule of {n}") for n in self.recommended]
        return super().panels() + rules


def _lottery(chances: Mapping[str, float]) -> str:
    if len(chances) == 1:
        return f"“{next(iter(chances))}”"
    return " or ".join(f"“{action}” ({chance_text(chance)})" for action, chance in chances.items())
