"""A crowd's stress test in sentences and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from misreport.base.errors import counted
from misreport.base.metrics import percent
from misreport.base.tables import Panel
from misreport.games.crowd.profiles import CrowdSize
from misreport.games.crowd.stress_verdicts import AttackerShare, KnownItems, Robustness, share_text
from misreport.games.crowd.wording import introduced


@dataclass(frozen=True)
class StressSummary:
    """`mechanism` is the scenario's own. `known_items` is set if the recommended one uses any."""

    replications: int
    measure: Literal["accuracy", "agreement"]
    mechanism: str
    gold: float
    tolerance: float
    crowd: CrowdSize
    attacks: Sequence[str]
    shares: Sequence[AttackerShare]
    mechanisms: Mapping[str, Robustness]
    recommended: str
    known_items: KnownItems | None

    @property
    def measure_words(self) -> str:
        return "accuracy" if self.measure == "accuracy" else "agreement with the honest consensus"

    def findings(self) -> list[str]:
        best, known = self.recommended, self.known_items
        own, needs = self.mechanisms[best], "which needs no known items"
        if known:
            own, needs = known.buy, f"and buy the answers to {counted(known.buy.items, 'item')}"
        found = [
            f"Use {introduced(best)}, {needs}. Its {self.measure_words} then averages "
            f"{percent(own.under_attack)} under attack, against {percent(own.honest)} with none. "
            + self._first_break(own),
            *self._collapse(),
        ]
        if known and known.buy == known.tried[0]:
            found.append("Fewer known items were not tried, and may be enough.")
        if known and known.buy == known.tried[-1]:
            found.append("More known items were not tried, and may help.")
        return [*found, "Attacks that were not tried may do worse."]

    def _first_break(self, judged: Robustness) -> str:
        shares = {attack: scores.worst_breaks_at for attack, scores in judged.attacks.items()}
        if (least := min(filter(None, shares.values()), default=None)) is None:
            most = share_text(self.shares[-1].labelers)
            return f"Even in its worst draws, it holds when up to {most} of the labelers attack."
        attacks = " or ".join(attack for attack in shares if shares[attack] == least)
        return (
            f"In its worst draws, it first breaks when {share_text(least)} of the labelers play "
            f"{attacks}."
        )

    def _collapse(self) -> list[str]:
        """The largest gap between a mean and its worst draw, if that is large."""
        gap, name, attack, share, mean, worst = max(
            (mean - worst, name, attack, share.labelers, mean, worst)
            for name, judged in self.mechanisms.items()
            for attack, scores in judged.attacks.items()
            for share, mean, worst in zip(self.shares, scores.mean, scores.worst, strict=True)
        )
        if gap <= 4 * self.tolerance:
            return []
        return [
            f"A mean can hide a collapse: under {attack} by {share_text(share)}, {name} averages "
            f"{percent(mean)}, and falls to {percent(worst)} in its worst draw."
        ]

    def panels(self) -> list[Panel]:
        measure = self.measure_words.capitalize()
        rows = [
            (name, percent(own.honest), percent(own.under_attack), *own.breaking_points)
            for name, own in self.mechanisms.items()
        ]
        note = (
            f"{measure} with no attack, and over all attacks and shares. Then the share of "
            f"labelers at which the mean breaks, or falls over {100 * self.tolerance:g} points "
            f"below honest, and in brackets the worst of {counted(self.replications, 'draw')}; "
            f"“never” covers the shares tried. {counted(self.crowd.known_items, 'known item')} "
            "are given, and never scored."
        )
        columns = ("Mechanism", "Honest", "Attacked", *self.attacks)
        made = [Panel("Where each mechanism breaks", columns, rows, note)]
        columns = ("Mechanism", *(share.heading for share in self.shares))
        for attack in self.attacks:
            cells = [(name, *own.attacks[attack].cells) for name, own in self.mechanisms.items()]
            made.append(Panel(f"{measure} under {attack}: mean (worst draw)", columns, cells))
        if known := self.known_items:
            note = "Averages over all the attacks and shares, on the items that no row gives away."
            made.append(Panel.of(f"{self.recommended}, by known items", known.tried, note=note))
        return made
