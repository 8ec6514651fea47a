"""What the runs of a stress test come to: where each mechanism breaks, and which to adopt.

`runs` is always a DataFrame with a row for each mechanism, attack, share and replication.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from misreport.base.metrics import percent
from misreport.base.tables import Column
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
