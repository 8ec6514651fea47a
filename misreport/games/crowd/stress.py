"""`compare` for a crowd: the shared trial of every mechanism, against a growing share of attackers.

It first finds how many known items are worth buying, and then tries all mechanisms with that many,
so that the tables are the evidence for the advice.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from misreport.base.arrays import TIE
from misreport.base.errors import InputError, counted
from misreport.base.game import Command
from misreport.games.crowd.attacks import Attack, attacked, play, tested_profile
from misreport.games.crowd.policies import CrowdPolicy
from misreport.games.crowd.profiles import Profile, profile_of, size_of
from misreport.games.crowd.schema import CrowdScenario
from misreport.games.crowd.stress_summary import (
    GoldLevel,
    KnownItems,
    Robustness,
    StressSummary,
    Verdict,
    attacker_shares,
    robustness,
)
from misreport.mechanisms.crowds.aggregator import Aggregator
from misreport.mechanisms.crowds.confidence import usual_accuracy
from misreport.mechanisms.crowds.labels import UNKNOWN
from misreport.sim.intervals import Measured
from misreport.sim.replications import replicate
from misreport.sim.results import Answer
from misreport.sim.simulation import Progress
from misreport.sim.summaries import Remarks
from misreport.sim.trial import Trial

USUAL_GOLD = 0.05  # where the scenario has none
FEW_ITEMS, ENOUGH_DRAWS = 50, 10
PILOT_DRAWS = 5  # that choose the attack against which known items are tried
MOST_GIVEN = 0.5  # of the truth, so that some is left to score
NEGLIGIBLE = 0.2  # of the tolerance; a smaller lead does not count
HALVINGS, PRECISION = 3, 0.03  # of the search for the share of attackers that is survived
BASELINE, HONEST = "majority", ("truthful", 0.0)

Cell = tuple[str, float]  # an attack and its share of the labelers


@dataclass(frozen=True, eq=False)
class _CautiousTrial(Trial):
    """Few draws make no lead clear, which is no reason to advise a rule that is far behind."""

    tolerance: float

    def beats(self, rule: str, other: str) -> bool:
        lead = self.tried(rule).mean - self.tried(other).mean
        return lead > self.tolerance or super().beats(rule, other)


@dataclass(frozen=True, eq=False)
class _Stress:
    """A stress test's settings, and its stages. `profile` is the part of the table in play."""

    scenario: CrowdScenario
    profile: Profile
    shares: Sequence[float]
    jobs: int | None
    progress: Progress | None

    @cached_property
    def answers(self) -> int:
        return int(np.count_nonzero(self.profile.truth != UNKNOWN))

    @cached_property
    def attacks(self) -> list[str]:
        return list(dict.fromkeys(self.scenario.stress.attacks))

    @cached_property
    def spotters(self) -> list[str]:
        """No known item can stop them, so they set the floor and do not choose the mechanism."""
        kinds = {attack: CrowdPolicy.find(attack) for attack in self.attacks}
        return [a for a, kind in kinds.items() if getattr(kind, "agent_class", kind).spots_known]

    @cached_property
    def opponents(self) -> list[str]:
        return [attack for attack in self.attacks if attack not in self.spotters] or self.attacks

    @cached_property
    def mechanisms(self) -> dict[str, type[Aggregator]]:
        scenario, names = self.scenario, [BASELINE, *self.scenario.mechanisms()]
        return {
            name: kind
            for name, kind in zip(names, map(Aggregator.find, names), strict=True)
            if scenario.has_truth or not kind.needs_known or name == scenario.mechanism
        }

    @cached_property
    def tolerance(self) -> float:
        """Held-out labels are often wrong, so agreement with them moves less than accuracy."""
        if self.scenario.has_truth:
            return self.scenario.stress.tolerance
        labels = self.profile.labels
        chance = 1 / max(2, len(labels.usual_classes))
        return self.scenario.stress.tolerance * (usual_accuracy(labels) - chance) / (1 - chance)

    @property
    def most_gold(self) -> float:
        return MOST_GIVEN * self.answers / len(self.profile.truth)

    @property
    def own_gold(self) -> float:
        return min(self.scenario.gold or USUAL_GOLD, self.most_gold)

    def cells(self, attacks: Sequence[str], every: int = 1) -> list[Cell]:
        shares = self.shares[::-every][::-1]
        return [HONEST, *((attack, share) for attack in attacks for share in shares)]

    def played(
        self,
        cells: Sequence[Cell],
        names: Sequence[str],
        golds: Sequence[float],
        most_draws: int | None = None,
    ) -> pd.DataFrame:
        """No level of `golds` is scored on an item that the last one is given."""
        scenarios = {cell: attacked(self.scenario, *cell) for cell in cells}
        attacks = [
            Attack(scenarios[cell], self.scenario.seed, *cell, gold, tuple(names), golds[-1])
            for gold in golds
            for cell in cells
        ]
        count = min(self.scenario.replications, most_draws or self.scenario.replications)
        draws = replicate(play, dict(enumerate(attacks)), count, self.jobs, self.progress)
        return pd.DataFrame([row for each in draws.values() for rows in each for row in rows])

    def luck(self, runs: pd.DataFrame) -> pd.Series:
        """By draw, the honest majority's luck in the labels that were hidden. It would pass for
        harm, so it is taken off every score. With a truth nothing is hidden, and there is none."""
        honest = runs[(runs["mechanism"] == BASELINE) & (runs["share"] == 0)]
        scores = honest.set_index("replication")["score"]
        return 0 * scores if self.scenario.has_truth else scores - scores.mean()

    def trial(self, runs: Mapping[str, pd.DataFrame]) -> Trial:
        """Of rules from the simplest on, by their runs. An opponent is an attack at all shares."""
        opponents = (HONEST[0], *self.opponents)
        figures = {
            rule: {a: _measured(rows) for a, rows in own.groupby("attack") if a in opponents}
            for rule, own in runs.items()
        }
        simplest = [next(iter(runs))]
        return _CautiousTrial(figures, simplest, NEGLIGIBLE * self.tolerance, self.tolerance)

    def advised(self, trial: Trial) -> str:
        """Where nothing beats the majority, a usual mechanism is kept if the majority is no safer.

        It must lead on the real labels. Held-out labels hide most of a lead in accuracy, so with
        no truth it need only not break on them.
        """
        if (best := trial.best(trial.figures)) != BASELINE:
            return best
        honest = {name: own[HONEST[0]].mean for name, own in trial.figures.items()}
        least = trial.negligible if self.scenario.has_truth else -self.tolerance
        for name in (self.scenario.mechanism, "auto"):
            leads = name in honest and honest[name] - honest[BASELINE] > least
            if leads and not trial.beats(BASELINE, name):
                return name
        return BASELINE

    def sizing(self, name: str) -> tuple[float, pd.DataFrame]:
        """The least share of known items that the best does not beat, and the runs.

        They are tried against the attack that does the most harm with the fewest, at every third
        share from the largest down.
        """
        wanted = [gold for gold in self.scenario.stress.gold if gold <= self.most_gold]
        by_count = {self.count(gold): gold for gold in (*wanted, self.own_gold)}
        kinds, own = self.mechanisms.values(), self.mechanisms[name]
        if wanted and not any(k.needs_known and (k is own or not k.built_in) for k in kinds):
            by_count[0] = 0.0
        golds = sorted(by_count.values())
        pilot = self.played(self.cells(self.opponents, 3)[1:], [name], golds[:1], PILOT_DRAWS)
        hardest = pilot.groupby("attack")["score"].mean().idxmin()
        runs = self.played(self.cells([hardest], 3), [name], golds)
        trial = self.trial({str(gold): runs[runs["gold"] == gold] for gold in golds})
        return float(trial.best(trial.figures)), runs

    def count(self, gold: float) -> int:
        return max(1, round(gold * len(self.profile.truth))) if gold else 0

    def survived(
        self, name: str, gold: float, judged: Robustness, limit: float, luck: pd.Series
    ) -> tuple[dict[str, float], list[pd.DataFrame]]:
        """By attack, the largest share tried at which no draw breaks; and the search's runs.

        Bisection sharpens the least share, and the least among the attacks that spot known items.
        """
        spans, runs = {}, []
        for attack, scores in judged.attacks.items():
            high = 1.0 if scores.worst_breaks_at is None else scores.worst_breaks_at
            held = [s for s in self.shares if s < high or scores.worst_breaks_at is None]
            spans[attack] = [max(held, default=0.0), high]
        width = max(PRECISION, 1 / self.profile.labels.shape[1]) + TIE
        kinds = self.spotters, [attack for attack in spans if attack not in self.spotters]
        for _ in range(HALVINGS):
            least = {a: min(spans[other][0] for other in kind) for kind in kinds for a in kind}
            cells = [
                (attack, round((low + high) / 2, 6))
                for attack, (low, high) in spans.items()
                if low == least[attack] and high - low > width
            ]
            if not cells:
                break
            runs.append(_less(luck, self.played(cells, [name], [gold])))
            worst = runs[-1].groupby("attack")["score"].min()
            for attack, share in cells:
                spans[attack][int(worst[attack] < limit)] = share
        return {attack: low for attack, (low, _) in spans.items()}, runs


def stress_test(scenario: CrowdScenario, jobs: int | None, progress: Progress | None) -> Answer:
    with scenario.blamed():
        whole, profile = profile_of(scenario), tested_profile(scenario, scenario.seed)
        shares, warnings = _shares(scenario, profile)
    stress = _Stress(scenario, profile, shares, jobs, progress)
    kinds, gold, sizing = stress.mechanisms, stress.own_gold, None
    learners = [
        n for n in (scenario.mechanism, "auto", *kinds) if n in kinds and kinds[n].uses_known
    ]
    if scenario.has_truth and learners:
        gold, sizing = stress.sizing(learners[0])
    runs = stress.played(stress.cells(stress.attacks), list(kinds), [gold])
    runs = _less(luck := stress.luck(runs), runs)
    by_name = {name: runs[runs["mechanism"] == name] for name in kinds}
    baseline = by_name[BASELINE].query("share == 0")["score"].mean()
    limit = baseline - stress.tolerance - TIE
    judged = {name: robustness(own, limit) for name, own in by_name.items()}

    def complexity(name: str) -> tuple[bool, ...]:
        """What is bought costs more, and of the rest the default needs no change."""
        return not kinds[name].strategyproof, kinds[name].uses_known and gold > 0, name != "auto"

    trial = stress.trial({name: by_name[name] for name in sorted(kinds, key=complexity)})
    best = stress.advised(trial)
    survives, searches = stress.survived(best, gold, judged[best], limit, luck)
    known, items = None, len(whole.truth)
    if sizing is not None and kinds[best].uses_known:
        levels = {
            level: _level(own, limit, stress.count(level), items)
            for level, own in sizing.groupby("gold")
        }
        known = KnownItems(list(levels.values()), levels[gold], learners[0])
    figures, own = trial.figures[best], pd.concat([by_name[best], *searches])
    broken = own[(own["score"] < limit) & own["attack"].isin(stress.opponents)]
    test = StressSummary(
        replications=scenario.replications,
        measure="accuracy" if scenario.has_truth else "agreement",
        mechanism=scenario.mechanism,
        gold=gold if profile is whole else stress.count(gold) / items,
        tolerance=stress.tolerance,
        crowd=size_of(profile, profile.with_known(gold, np.random.default_rng(0))),
        attacks=stress.attacks,
        shares=attacker_shares(runs),
        mechanisms=judged,
        recommended=best,
        known_items=known,
        trial=Verdict(
            baseline=baseline,
            hardest=min(figures, key=lambda attack: figures[attack].mean),
            tried=trial.tried(best).mean,
            gain=trial.lead(best, BASELINE),
            floor=by_name[best]["score"].min(),
            survives=survives,
            spotters=stress.spotters if gold else [],
            least_labels=broken["share_of_labels"].min() if len(broken) else None,
        ),
    )
    remarks = whole.remarks + Remarks(warnings=warnings) + _remarks(stress, whole, runs)
    stages = {"table": [runs], "known items": [sizing], "search": searches}
    frames = [f.assign(stage=stage) for stage, own in stages.items() for f in own if f is not None]
    table = pd.concat(frames).drop(columns=["right", "scored"])
    table = table.assign(sizing=table["stage"] != "table").rename(columns={"score": test.measure})
    return Answer(
        vars(test), remarks, tables={"runs": pa.Table.from_pandas(table, preserve_index=False)}
    )


STRESS_TEST = Command(stress_test, StressSummary)


def _less(luck: pd.Series, runs: pd.DataFrame) -> pd.DataFrame:
    return runs.assign(score=runs["score"] - runs["replication"].map(luck))


def _measured(runs: Any) -> Measured:
    """The mean score, which both the items and the draws of attackers could have made different."""
    by_items = Measured.ratio(*(np.sum([*runs[c]], axis=0) for c in ("right", "scored")))
    by_draws = Measured.of(runs.groupby("replication")["score"].mean().to_numpy())
    return replace(by_draws, parts=np.append(by_items.parts, by_draws.parts))


def _level(runs: Any, limit: float, count: int, items: int) -> GoldLevel:
    judged = robustness(runs, limit)
    mean, worst = judged.under_attack, runs["score"].min()
    return GoldLevel(**vars(judged), gold=count / items, items=count, mean=mean, worst=worst)


def _shares(scenario: CrowdScenario, profile: Profile) -> tuple[list[float], list[str]]:
    """Those that come to at least one labeler, and a warning of any others."""
    shares, labelers = sorted(set(scenario.stress.shares)), profile.labels.shape[1]
    kept = [share for share in shares if share * labelers >= 0.5]
    none = f"A share of {shares[0]:g} is not one of the {counted(labelers, 'labeler')}"
    if not kept:
        raise InputError(f"{none}. Raise it.", ["stress.shares"])
    return kept, [] if kept == shares else [f"{none}, so it is left out."]


def _remarks(stress: _Stress, whole: Profile, runs: Any) -> Remarks:
    scenario, warnings = stress.scenario, []
    notes = [
        "Attackers are a share of the real labelers, drawn afresh each time. All others give "
        "their real labels."
    ]
    if not scenario.has_truth:
        notes.append(
            "In each draw, one real label of half the items is held out to score on. That cannot "
            "reward a mechanism for correcting an error which most labelers share."
        )
    if stress.profile is not whole:
        notes.append(
            f"It plays a sample of {len(stress.profile.truth):,} of the {len(whole.truth):,} "
            "items, so mechanisms learn from fewer labels than you have. "
            "Raise stress.labels for more."
        )
    if (left := int(runs["scored"].iloc[0].sum())) < FEW_ITEMS:
        warnings.append(f"With only {counted(left, 'item')} to score, the figures are rough.")
    if scenario.replications < ENOUGH_DRAWS:
        warnings.append(
            f"With only {counted(scenario.replications, 'draw')}, the worst cases and the number "
            f"of known items may be far off. Use {ENOUGH_DRAWS} replications or more to decide."
        )
    if scenario.has_truth and any(gold > stress.most_gold for gold in scenario.stress.gold):
        warnings.append(
            f"At most half of the {stress.answers:,} answers can be given away, or too few would "
            "be left to score. More known items were not tried, so keep any others that you have."
        )
    return Remarks(notes, warnings)
