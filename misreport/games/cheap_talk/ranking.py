"""What cheap talk adds to a ranking of remedies: its rules, and with stakes their profits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from misreport.base.arrays import spread
from misreport.base.metrics import chance_text, percent
from misreport.base.tables import Column, Panel
from misreport.games.cheap_talk.rule_words import Positions, TalkRule
from misreport.games.cheap_talk.summary import LendingEntries
from misreport.mechanisms.remedies import NO_REPORTS
from misreport.sim.ranking import RankedRemedy, RankingSummary

MOST_ROWS = 20
# The rules that a lender may be told to adopt. Trust sets no limit, and no branch can follow a
# lottery over approval rates.
FOR_LENDERS = {
    "cap": "each supplier's report sets how lenient the model is, up to a limit.",
    "talk": "each supplier picks one of a few approval rates.",
    "menu": "each supplier picks from a list of approval rates.",
    "spot-checks": "some reports are checked, and liars are fined.",
}


@dataclass(frozen=True)
class SupplierTerms:
    """A real supplier's approval rates under the recommended rule.

    The first three are on its held-out rows. The others are those that `rule.approves` gives its
    rows in the table: with no report, and at the rule's limit.
    """

    honest: float | None
    asks: float | None
    gets: float | None
    unreported: float
    limit: float | None

    columns: ClassVar = (
        Column("honest", "If honest", percent),
        Column("asks", "Asks for", percent),
        Column("gets", "Gets", percent),
        Column("unreported", "From now on, with no report", percent),
        Column("limit", "Its limit", percent),
    )


@dataclass(frozen=True, kw_only=True)
class TalkRanking(LendingEntries, RankingSummary):
    """`deviation` is the prior's on the conflict axis. `held_out` says if the prior is a sample."""

    remedies: Mapping[str, RankedRemedy[TalkRule]]
    held_out: bool
    deviation: float
    bias: float
    axis: Sequence[float] | None = None
    # These are a lender's. `levels` pair positions on the conflict axis with approval rates.
    levels: Sequence[tuple[float, float]] | None = None
    by_supplier: Mapping[str, SupplierTerms] | None = None

    @property
    def measure(self) -> str:
        return "profit" if self.stakes else "accuracy" if self.levels else super().measure

    def amount(self, figure: float) -> str:
        return percent(figure) if self.measure == "accuracy" else super().amount(figure)

    def gets(self, figure: float) -> str:
        if self.stakes:
            return f"earns {self.amount(figure)} per application"
        return f"decides {self.amount(figure)} rightly" if self.levels else super().gets(figure)

    def rate(self, place: Any) -> Any:
        return np.interp(place, *np.array(self.levels).T)

    def meaning(self, name: str) -> str:
        return FOR_LENDERS[name] if self.levels else super().meaning(name)

    @property
    def rivals(self) -> list[str]:
        return [name for name in super().rivals if name in FOR_LENDERS or not self.levels]

    @property
    def inexact(self) -> list[str]:
        """A lender's rules are not made for the measure that tries them, so none is the best."""
        return [] if self.levels else super().inexact

    @property
    def _knows_all(self) -> bool:
        return bool(self.suppliers and self.suppliers.are_known and self.best == NO_REPORTS)

    def answer(self) -> str:
        if not self._knows_all:
            return super().answer()
        learner, users = self.players["learner"], self.players["users"]
        return (
            f"Ask for no reports: the table already tells {learner} all that honest {users} could, "
            f"and from it {learner} {self.gets(self.remedies[self.best].figure)}."
        )

    def limits(self) -> str:
        return "" if self._knows_all else super().limits()

    def findings(self) -> list[str]:
        answer, *rest = super().findings()
        return [self.with_outcomes(answer), *rest, *self.worth_findings()]

    def last_column(self) -> Column:
        if not self.suppliers:
            return super().last_column()
        return Column("approval_rate", "Approves", percent)

    def scoring_note(self) -> str:
        if self.suppliers:
            return (
                " Figures are on past rows that were held out, ± 95% intervals. Trust and "
                "lotteries are never recommended."
            )
        return " These are means over held-out models, ± 95% intervals." if self.held_out else ""

    def panels(self) -> list[Panel]:
        made = super().panels()
        words = Positions(self.deviation, self.rate if self.levels else None)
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
        if self.by_supplier:
            note = "The first three are on held-out rows. The rest are on its rows in the table."
            title = f"Approval rates under {self.best}"
            made.append(Panel.of(title, self.by_supplier, "Supplier", note).shortened(60))
        return made + self.outcomes_panels()
