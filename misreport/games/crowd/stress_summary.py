"""What the runs of a stress test come to: where each mechanism breaks, and which to adopt.

`runs` is always a DataFrame with a row for each mechanism, attack, share and replication.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from misreport.base.errors import counted, listing
from misreport.base.metrics import percent
from misreport.base.tables import Column, Panel
from misreport.games.crowd.profiles import CrowdSize
from misreport.games.crowd.solution import introduced
from misreport.sim.findings import amount, opening_with
from misreport.sim.intervals import Estimate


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
    """The same with `items` known items, the share `gold` of all. `worst` is the worst draw."""

    gold: float
    items: int
    mean: float
    worst: float

    columns: ClassVar = (
        Column("items", "Known items", "{:,}".format),
        Column("gold", "Of all items", share_text),
        Column("mean", "Mean", percent),
        Column("worst", "Worst draw", percent),
    )


@dataclass(frozen=True)
class KnownItems:
    tried: Sequence[GoldLevel]
    buy: GoldLevel
    mechanism: str | None = None  # that they were tried with; release 1.1 took the recommended


@dataclass(frozen=True)
class Verdict:
    """The recommended mechanism in the trial, and the honest majority's score, the `baseline`.

    `tried` is its mean under the `hardest` attack, and `gain` its lead over the majority at that
    one's least. `floor` is its worst draw of all. `survives` holds, by attack, the largest share of
    attackers at which no draw broke. The `spotters` are the attacks that can tell known items.
    `least_labels` is the least share of the labels with which any other attack broke a draw.
    """

    baseline: float
    hardest: str
    tried: float
    gain: Estimate
    floor: float
    survives: Mapping[str, float]
    spotters: Sequence[str]
    least_labels: float | None = None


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
    trial: Verdict | None = None  # release 1.1 had none

    @property
    def measure_words(self) -> str:
        if self.measure == "accuracy":
            return "accuracy"
        return f"agreement with {'held-out labels' if self.trial else 'the honest consensus'}"

    def findings(self) -> list[str]:
        best, known = self.recommended, self.known_items
        own, needs = self.mechanisms[best], "with no known items"
        if known and known.buy.items:
            needs = f"and buy the answers to {counted(known.buy.items, 'item')}"
        found = [
            f"Use {introduced(best)}, {needs}. Its {self.measure_words} is then "
            f"{percent(own.honest)} with no attack, and averages {percent(own.under_attack)} under "
            "attack."
        ]
        if self.trial:
            found = opening_with(self._without_truth(), self._tried(found[0], self.trial))
        if self.trial and known and known.buy.items:
            found.append(
                "The truth already holds that many answers, so for this table just set the share "
                f"of known items, `gold`, to {self.gold:.4g}."
            )
        found += self._collapse()
        if known and known.buy.items and known.buy == known.tried[0]:
            found.append("Fewer known items were not tried, and may be enough.")
        if known and known.buy == known.tried[-1]:
            found.append("More known items were not tried, and may help.")
        return [*found, "Attacks that were not tried may do worse."]

    def _without_truth(self) -> list[str]:
        if self.measure == "accuracy":
            return []
        return [
            "With no truth, accuracy and the worth of known items cannot be known; only how well "
            "each mechanism foretells real labels that it was not shown."
        ]

    def _tried(self, advice: str, trial: Verdict) -> list[str]:
        lead = "No mechanism that was tried clearly beats a majority vote."
        if self.recommended != "majority":
            gain = amount(trial.gain, lambda gap: f"{100 * gap:.1f}", " points")
            way = "trails" if (trial.gain.mean or 0) < 0 else "leads"
            lead = f"With each under its hardest attack, it {way} a majority vote by {gain}."
            if trial.gain.side <= 0:
                honest = percent(trial.baseline)
                lead += f" That is no clear lead. With no attack, a majority gets {honest}."
        plain = {a: share for a, share in trial.survives.items() if a not in trial.spotters}
        found = [f"{advice} {lead}"]
        if plain and min(plain.values()) and trial.least_labels:
            # Workloads differ, so a share of the labels says more than one of the labelers.
            least = f"{int(100 * trial.least_labels)}%"
            found[0] += (
                f" It survives every draw in which attackers give under {least} of the labels."
            )
            found.append(
                f"Attackers are drawn at random. {self._survival(plain)} {self._breaking()}"
            )
        elif plain:
            found = [f"{found[0]} {self._survival(plain)}", self._breaking()]
        if spotters := {attack: trial.survives[attack] for attack in trial.spotters}:
            found.append(f"Attackers may learn to spot known items. {self._survival(spotters)}")
        found[-1] += f" Its worst draw of all is {percent(trial.floor)}."
        return found

    def _survival(self, shares: Mapping[str, float]) -> str:
        least = min(shares.values())
        attacks = " or ".join(attack for attack in shares if shares[attack] == least)
        if not least:
            return f"Under {attacks}, it broke in some draw at every share that was tried."
        return (
            f"It survives every draw with up to {share_text(least)} of labelers playing {attacks}."
        )

    def _breaking(self) -> str:
        below = "its own honest figure"
        if self.trial:
            below = f"the honest majority's {percent(self.trial.baseline)}"
        return f"To break is to fall over {100 * self.tolerance:.2g} points below {below}."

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
            "labelers at which the mean breaks, and in brackets the worst of "
            f"{counted(self.replications, 'draw')}; “never” covers the shares tried. "
            f"{self._breaking()} Known items given, and never scored: {self.crowd.known_items:,}."
        )
        columns = ("Mechanism", "Honest", "Attacked", *self.attacks)
        made = [Panel("Where each mechanism breaks", columns, rows, note)]
        if self.trial:
            survived = [
                (attack, share_text(share)) for attack, share in self.trial.survives.items()
            ]
            note = "The largest share found at which no draw broke."
            title = f"The attackers that {self.recommended} survives"
            made.append(Panel(title, ("Attack", "Share of labelers"), survived, note))
        columns = ("Mechanism", *(share.heading for share in self.shares))
        for attack in self.attacks:
            cells = [(name, *own.attacks[attack].cells) for name, own in self.mechanisms.items()]
            made.append(Panel(f"{measure} under {attack}: mean (worst draw)", columns, cells))
        if known := self.known_items:
            note = (
                f"Under {listing(known.buy.attacks)} at some shares, on items that no row is given."
            )
            title = f"{known.mechanism or self.recommended}, by known items"
            made.append(Panel.of(title, known.tried, note=note))
        return made


def robustness(runs: Any, limit: float) -> Robustness:
    """Of the one mechanism that these runs are of. It breaks where it falls below the `limit`."""
    honest, attacked = runs[runs["share"] == 0], runs[runs["share"] > 0]
    attacks = {}
    for attack in attacked["attack"].unique():
        own = runs[(runs["attack"] == attack) | (runs["share"] == 0)]
        scores = own.groupby("share")["score"].agg(["mean", "min"])
        firsts = (next(iter(scores.index[scores[draws] < limit]), None) for draws in scores)
        means, worst = (scores[draws].iloc[1:].tolist() for draws in scores)
        attacks[attack] = AttackScores(means, worst, *firsts)
    return Robustness(honest["score"].mean(), attacked["score"].mean(), attacks)


def attacker_shares(runs: Any) -> list[AttackerShare]:
    labels = runs[runs["share"] > 0].groupby("share")["share_of_labels"].agg(["mean", "min", "max"])
    return [AttackerShare(share, dict(row)) for share, row in labels.iterrows()]
