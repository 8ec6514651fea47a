"""The remedies of cheap talk in sentences and tables; with stakes, in profit."""

from collections.abc import Mapping
from typing import Any

from misreport.base.arrays import spread
from misreport.base.metrics import brief, chance_text, number_text, percent
from misreport.base.tables import Panel
from misreport.games.cheap_talk.remedy_rules import Positions
from misreport.games.cheap_talk.stakes_findings import worth_findings
from misreport.mechanisms.remedies import KINDS, UNAIDED
from misreport.sim.intervals import Estimate
from misreport.sim.remedy_findings import RemedyFindings, gain_text

Summary = Mapping[str, Any]
MOST_ROWS = 20


class InDistance(RemedyFindings):
    def scoring(self) -> str:
        held_out = (
            " These are means over held-out models, which no rule was made for, ± 95% intervals."
        )
        return held_out * self.summary["held_out"]

    def panels(self) -> list[Panel]:
        names = dict.fromkeys(self.summary[key] for key in ("best", "best_without_checks"))
        tabled = {name: self.remedies[name]["rule"].get("cells") for name in names}
        return super().panels() + [
            _cells(name, cells, Positions(self.summary["deviation"]))
            for name, cells in tabled.items()
            if cells
        ]


class InProfit(InDistance):
    def findings(self) -> list[str]:
        worth, found = worth_findings(self.summary), super().findings()
        if (profit := winning_pooled(self.summary)) is not None:
            pooled = (
                f"One model trained on all the rows of {self.users} earns {brief(profit)} per "
                "application, and asks for no report. No remedy was found that earns more."
            )
            return [pooled, *worth, *found]
        return found if self.summary["suppliers"]["worth_asking"] else [*found, *worth]

    def outcome(self, remedy: Summary) -> str:
        unaided, gain = self.remedies[self.baseline], remedy["gain_interval"]
        doubt = ", which is not clearly above zero" * (gain[0] <= 0)
        return (
            f"Then {self.learner} earns {brief(remedy['profit'])} per application, against "
            f"{brief(unaided['profit'])} {self.unaided}: a gain of "
            f"{_between(remedy['gain'], gain)}{doubt}."
        )

    def users_outcome(self, remedy: Summary) -> str:
        before, after = (
            percent(r["approval_rate"]) for r in (self.remedies[self.baseline], remedy)
        )
        return f"Approvals {'stay at' if before == after else f'go from {before} to'} {after}."

    def when_bound(self, remedy: Summary) -> str:
        return ""

    def particulars(self, name: str) -> list[str]:
        return [self._won_back(self.remedies[name]), *super().particulars(name)]

    def _won_back(self, remedy: Summary) -> str:
        honest = self.summary["informed"]
        if remedy["won_back"] is None:
            return f"Lying costs nothing here, as honest reports earn {brief(honest['profit'])}."
        share = f"That wins back {percent(remedy['won_back'])} of the "
        share += f"{brief(honest['gain'], digits=2)} lost to lying"
        if ends := remedy["won_back_interval"]:
            return f"{share} (95% interval {percent(ends[0])} to {percent(ends[1])})."
        low, high = (brief(end, digits=2) for end in honest["gain_interval"])
        return (
            f"{share}. But that loss is not clearly above zero (95% interval {low} to {high}), so "
            "the share could be anything."
        )

    def standing(self, values: Summary) -> str:
        return f"a profit of {brief(values['profit'])} per application"

    def details(self) -> list[str]:
        best, leads = self.summary["best_without_checks"], self.summary["lead_over_simpler"]
        if best == self.baseline:
            return []
        found = [
            f"The lead of {best} over {name}, which is simpler, is "
            f"{_between(lead['mean'], (lead['low'], lead['high']))}, so {name} may do as well."
            for name, lead in leads.items()
            if name not in UNAIDED and not Estimate(**lead).side
        ]
        return [
            *found[:1],
            "The rules were made from other rows than these held-out ones, but the best was picked "
            "on them, which flatters it a little.",
        ]

    def cells(self, remedy: Summary) -> dict[str, str]:
        return {
            "Profit per application": number_text(remedy["profit"]),
            "Gain": gain_text(remedy),
            "Won back": percent(remedy["won_back"]),
            "Approval rate": percent(remedy["approval_rate"]),
            f"Gain of {self.users} (distance²)": number_text(remedy["user_gain"], signed=True),
        }

    def scoring(self) -> str:
        whose = (
            "each supplier's"
            if self.summary["suppliers"]["kind"] == "real"
            else "held-out suppliers'"
        )
        return (
            f" Profit is on {whose} held-out rows, ± 95% intervals. The rules are made for squared "
            "distance, and a status speaks of that."
        )


def winning_pooled(summary: Summary) -> float | None:
    """The pooled model's profit, if no remedy earns more."""
    if "stakes" not in summary:
        return None
    pooled: float = summary["suppliers"]["pooled"]
    return pooled if pooled >= summary["remedies"][summary["best"]]["profit"] else None


def _between(mean: float, ends: Any) -> str:
    low, high = (brief(end, digits=2) for end in ends)
    return f"{brief(mean, digits=2)} (95% interval {low} to {high})"


def _cells(name: str, cells: list[Summary], words: Positions) -> Panel:
    checks = ["Checked"] * KINDS[name].needs_checks
    rows = [
        (words.at(cell["from"]), words.at(cell["to"]), words.lottery(cell))
        + (chance_text(cell.get("check", 0)),) * len(checks)
        for cell in (cells[place] for place in spread(len(cells), MOST_ROWS))
    ]
    note = f"{len(rows)} of {len(cells)} ranges; --json has all." * (len(rows) < len(cells))
    return Panel(
        f"The rule of {name}", ("Reports from", "To", "Deployed", *checks), rows, note, (2,)
    )


def _words(summary: Summary) -> RemedyFindings:
    return (InProfit if "stakes" in summary else InDistance)(summary)


def findings(summary: Summary) -> list[str]:
    return _words(summary).findings()


def panels(summary: Summary) -> list[Panel]:
    return _words(summary).panels()
