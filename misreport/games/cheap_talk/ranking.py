"""What cheap talk adds to a ranking of remedies: its rules, and with stakes their profits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from misreport.base.arrays import spread
from misreport.base.metrics import brief, chance_text, percent
from misreport.base.tables import Column, Panel
from misreport.games.cheap_talk.remedy_rules import Positions, TalkRule
from misreport.games.cheap_talk.stakes import SupplierWorth, Wish
from misreport.games.cheap_talk.stakes_findings import worth_findings
from misreport.mechanisms.remedies import UNAIDED
from misreport.sim.intervals import Estimate
from misreport.sim.ranking import GAIN, STATUS, USER_GAIN, RankedRemedy, RankingSummary, Standing
from misreport.sim.results import plain

MOST_ROWS = 20


@dataclass(frozen=True, kw_only=True)
class TalkRanking(RankingSummary):
    """`deviation` is the prior's on the conflict axis. `held_out` says if the prior is a sample."""

    remedies: Mapping[str, RankedRemedy[TalkRule]]
    held_out: bool
    deviation: float
    bias: float
    axis: Sequence[float] | None = None
    # These come with stakes. The leads are those of the best remedy that needs no checks.
    suppliers: SupplierWorth | None = None
    stakes: Mapping[str, float | None] | None = None
    asked: Wish | None = None
    lead_over_simpler: Mapping[str, Estimate] | None = None

    @property
    def measure(self) -> str:
        return "profit" if self.stakes else super().measure

    @property
    def winning_pooled(self) -> float | None:
        """The profit of one model trained on all the rows, if no remedy earns more."""
        if self.suppliers and self.suppliers.pooled >= self.score(self.remedies[self.best]):
            return self.suppliers.pooled
        return None

    def amount(self, standing: Standing) -> str:
        return brief(self.score(standing)) if self.stakes else super().amount(standing)

    def gets(self, standing: Standing) -> str:
        if self.stakes:
            return f"earns {self.amount(standing)} per application"
        return super().gets(standing)

    def findings(self) -> list[str]:
        found = super().findings()
        if self.suppliers is None:
            return found
        if self.best_without_checks != self.baseline:
            leads = (self.lead_over_simpler or {}).items()
            close = [name for name, lead in leads if name not in UNAIDED and not lead.side]
            found += [
                f"The lead of {self.best_without_checks} over {name}, which is simpler, is not "
                f"clearly above zero, so {name} may do as well."
                for name in close[:1]
            ]
            found.append(
                "The best was picked on the rows that score it, which flatters it a little."
            )
        worth = worth_findings(plain(self))
        if self.winning_pooled is not None:
            pooled = (
                f"One model trained on all the rows of {self.players['users']} earns "
                f"{brief(self.winning_pooled)} per application, and asks for no report. No remedy "
                "was found that earns more."
            )
            return [pooled, *worth, *found]
        return found if self.suppliers.worth_asking else [*found, *worth]

    def columns(self) -> Sequence[Column]:
        if not self.stakes:
            return super().columns()
        return (
            Column("profit", "Profit per application"),
            GAIN,
            Column("won_back", "Won back", percent),
            Column("approval_rate", "Approval rate", percent),
            replace(USER_GAIN, heading=f"Gain of {self.players['users']} (distance²)"),
            STATUS,
        )

    def scoring_note(self) -> str:
        if self.suppliers:
            whose = "each supplier's" if self.suppliers.kind == "real" else "held-out suppliers'"
            return (
                f" Profit is on {whose} held-out rows, ± 95% intervals. The rules are made for "
                "squared distance, and a status speaks of that."
            )
        return " These are means over held-out models, ± 95% intervals." if self.held_out else ""

    def panels(self) -> list[Panel]:
        made, words = super().panels(), Positions(self.deviation)
        columns = (
            Column("from_", "Reports from", words.at),
            Column("to", "To", words.at),
            Column(words.lottery, "Deployed", str),
            Column("check", "Checked", chance_text),
        )
        for name in self.recommended:
            if cells := self.remedies[name].rule.cells:
                rows = [cells[place] for place in spread(len(cells), MOST_ROWS)]
                note = f"{len(rows)} of {len(cells)} ranges; --json has all."
                note = note if len(rows) < len(cells) else ""
                made.append(Panel.of(f"The rule of {name}", rows, note=note, columns=columns))
        return made
