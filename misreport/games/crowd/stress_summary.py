"""What the runs of a stress test come to: where each mechanism breaks, and which to adopt.

`runs` is always a DataFrame with a row for each mechanism, attack, share and replication.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from misreport.base.errors import counted
from misreport.base.metrics import percent
from misreport.base.tables import Column, Panel
from misreport.games.crowd.profiles import CrowdSize
from misreport.games.crowd.solution import introduced
from misreport.mechanisms.crowds.aggregator import Aggregator

CLOSE = 0.01  # of two choices that score this near, the one with fewer known items is taken


def share_text(share: float | None) -> str:
    return "never" if share is None else f"{100 * share:.3g}%"


@dataclass(frozen=True)
class AttackScores:
    """The mean and the worst draw at each share of attackers, and the share where each breaks."""

    mean: Sequence[float]
    worst: Sequence[float]
    breaks_at: float | None
    worst_breaks_at: float | None

    @property
    def cells(self) -> list[str]:
        return [f"{percent(m)} ({w:.0%})" for m, w in zip(self.mean, self.worst, strict=True)]


@dataclass(frozen=True)
class Robustness:
    """A mechanism's score with no attack, its mean over all attacks, and its scores under each."""

    honest: float
    under_attack: float
    attacks: Mapping[str, AttackScores]

    @property
    def breaking_points(self) -> list[str]:
        each = self.attacks.values()
        return [f"{share_text(s.breaks_at)} ({share_text(s.worst_breaks_at)})" for s in each]


@dataclass(frozen=True)
class GoldLevel(Robustness):
    """The same with `items` known items, the share `gold` of all. `worst` averages worst draws."""

    gold: float
    items: int
    mean: float
    worst: float

    columns: ClassVar = (
        Column("items", "Known items", "{:,}".format),
        Column("gold", "Of all items", share_text),
        Column("mean", "Mean", percent),
        Column("worst", "Worst draws", percent),
    )


@dataclass(frozen=True)
class KnownItems:
    tried: Sequence[GoldLevel]
    buy: GoldLevel


@dataclass(frozen=True)
class AttackerShare:
    """A share of the labelers, and the `mean`, `min` and `max` share of the labels they gave."""

    labelers: float
    labels: Mapping[str, float]

    @property
    def heading(self) -> str:
        return f"{share_text(self.labelers)} ({self.labels['mean']:.0%} of labels)"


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


def robustness(runs: Any, tolerance: float) -> Robustness:
    """Of the one mechanism that these runs are of."""
    honest, attacked = runs[runs["share"] == 0]["score"].mean(), runs[runs["share"] > 0]
    attacks = {}
    for attack, own in attacked.groupby("attack", sort=False):
        scores = own.groupby("share")["score"].agg(["mean", "min"])
        broken = scores < honest - tolerance - 1e-12
        firsts = (next(iter(scores.index[broken[draws]]), None) for draws in ("mean", "min"))
        attacks[attack] = AttackScores(scores["mean"].tolist(), scores["min"].tolist(), *firsts)
    return Robustness(honest, attacked["score"].mean(), attacks)


def recommended(mechanisms: Mapping[str, Robustness]) -> str:
    scores = {name: each.under_attack for name, each in mechanisms.items()}
    near = [name for name in scores if scores[name] >= max(scores.values()) - CLOSE]
    return min(near, key=lambda name: (Aggregator.find(name).uses_known, -scores[name]))


def attacker_shares(runs: Any) -> list[AttackerShare]:
    labels = runs[runs["share"] > 0].groupby("share")["share_of_labels"].agg(["mean", "min", "max"])
    return [AttackerShare(share, dict(row)) for share, row in labels.iterrows()]


def known_items(runs: Any, tolerance: float, items: int) -> KnownItems:
    """For one mechanism's runs at several levels of gold, how each did and which to buy.

    That is the least that does nearly as well as any, on average and in its worst draws, under
    every attack taken together.
    """
    tried = []
    for gold, own in runs.groupby("gold"):
        judged, count = robustness(own, tolerance), max(1, round(gold * items))
        worst = [score for scores in judged.attacks.values() for score in scores.worst]
        mean, least = judged.under_attack, sum(worst) / len(worst)
        tried.append(GoldLevel(**vars(judged), gold=gold, items=count, mean=mean, worst=least))
    top_mean, top_worst = max(each.mean for each in tried), max(each.worst for each in tried)
    short = [max(top_mean - each.mean, top_worst - each.worst) for each in tried]
    enough = next(place for place, gap in enumerate(short) if gap <= min(short) + CLOSE)
    return KnownItems(tried, tried[enough])
