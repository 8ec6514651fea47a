"""`compare` for a crowd: every mechanism under every attack, as the attackers' share grows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from misreport.base.arrays import Array
from misreport.base.errors import InputError, counted
from misreport.base.game import Command
from misreport.games.crowd.profiles import Profile, profile_of, scored, size_of
from misreport.games.crowd.schema import CrowdScenario
from misreport.games.crowd.stress_summary import (
    StressSummary,
    attacker_shares,
    known_items,
    recommended,
    robustness,
)
from misreport.mechanisms.crowds.aggregator import Aggregator
from misreport.mechanisms.crowds.aggregators import DawidSkene
from misreport.mechanisms.crowds.labels import UNKNOWN
from misreport.scenarios.loading import vary
from misreport.scenarios.memory import fingerprint, remembered
from misreport.sim.building import opened
from misreport.sim.replications import replicate
from misreport.sim.results import Answer
from misreport.sim.simulation import Progress
from misreport.sim.streams import Streams, replicated
from misreport.sim.summaries import Remarks

USUAL_GOLD = 0.05  # where the scenario has none
FEW_ITEMS, ENOUGH_DRAWS = 50, 10
MOST_GIVEN = 0.5  # of the truth, so that some is left to score


@dataclass(frozen=True)
class AttackTrial:
    """One attack at one share, with this share of known items, and the mechanisms that meet it.

    The items of the share `unscored` are not scored, so that levels of gold can be compared.
    """

    scenario: CrowdScenario
    attack: str
    share: float
    gold: float
    mechanisms: tuple[str, ...]
    unscored: float


def stress_test(scenario: CrowdScenario, jobs: int | None, progress: Progress | None) -> Answer:
    with scenario.blamed():
        profile = profile_of(scenario)
        if (answers := np.count_nonzero(_answers(scenario) != UNKNOWN)) < 2:
            more = "answers in the truth" if scenario.has_truth else "items"
            raise InputError(
                f"a stress test needs one item to give away and one to score. Add {more}."
            )
    keys, truth, names = scenario.stress, profile.truth, tuple(scenario.mechanisms())
    most = MOST_GIVEN * int(answers) / len(truth)
    gold, (shares, warnings) = min(scenario.gold or USUAL_GOLD, most), _shares(scenario, profile)
    cells = [("truthful", 0.0)] + [(a, s) for a in dict.fromkeys(keys.attacks) for s in shares]

    def played(levels: list[float], mechanisms: tuple[str, ...]) -> pd.DataFrame:
        attacked = {cell: _attacked(scenario, *cell) for cell in cells}
        trials = [
            AttackTrial(attacked[cell], *cell, level, mechanisms, max(levels))
            for level in levels
            for cell in cells
        ]
        draws = replicate(_play, dict(enumerate(trials)), scenario.replications, jobs, progress)
        return pd.DataFrame([row for each in draws.values() for rows in each for row in rows])

    runs = played([gold], names).assign(sizing=False)
    mechanisms = {
        name: robustness(own, keys.tolerance) for name, own in runs.groupby("mechanism", sort=False)
    }
    best, attackers, known = recommended(mechanisms), attacker_shares(runs), None
    if Aggregator.find(best).uses_known:
        wanted = [*(level for level in keys.gold if level <= most), gold]
        levels = sorted({round(level * len(truth)): level for level in wanted}.values())
        sizing = played(levels, (best,)).assign(sizing=True)
        known = known_items(sizing, keys.tolerance, len(truth))
        runs = pd.concat([runs, sizing])
    given = profile.with_known(gold, np.random.default_rng(0), _answers(scenario))
    test = StressSummary(
        replications=scenario.replications,
        measure="accuracy" if scenario.has_truth else "agreement",
        mechanism=scenario.mechanism,
        gold=gold,
        tolerance=keys.tolerance,
        crowd=size_of(profile, given),
        attacks=list(dict.fromkeys(keys.attacks)),
        shares=attackers,
        mechanisms=mechanisms,
        recommended=best,
        known_items=known,
    )
    if (left := int(answers) - test.crowd.known_items) < FEW_ITEMS:
        warnings.append(f"With only {counted(left, 'item')} to score, the figures are rough.")
    if scenario.replications < ENOUGH_DRAWS:
        warnings.append(
            f"With only {counted(scenario.replications, 'draw')}, the worst cases and the number "
            f"of known items may be far off. Use {ENOUGH_DRAWS} replications or more to decide."
        )
    if known and any(level > most for level in keys.gold):
        warnings.append(
            f"At most half of the {answers:,} answers can be given away, or too few would be left "
            "to score. More known items were not tried, so keep any others that you have."
        )
    table = pa.Table.from_pandas(runs.rename(columns={"score": test.measure}), preserve_index=False)
    remarks = profile.remarks + Remarks(_assumptions(scenario), warnings)
    return Answer(vars(test), remarks, tables={"runs": table})


STRESS_TEST = Command(stress_test, StressSummary)


def _shares(scenario: CrowdScenario, profile: Profile) -> tuple[list[float], list[str]]:
    """Those that come to at least one labeler, and a warning of any others."""
    shares, labelers = sorted(set(scenario.stress.shares)), profile.labels.shape[1]
    kept = [share for share in shares if share * labelers >= 0.5]
    none = f"A share of {shares[0]:g} is not one of the {counted(labelers, 'labeler')}"
    if not kept:
        with scenario.blamed():
            raise InputError(f"{none}. Raise it.", ["stress.shares"])
    return kept, [] if kept == shares else [f"{none}, so it is left out."]


def _attacked(scenario: CrowdScenario, attack: str, share: float) -> CrowdScenario:
    """An attack has the options that the scenario's own group with that policy has, if any does."""
    options = next((group.options for group in scenario.labelers if group.policy == attack), {})
    attackers = {"name": "attackers", "policy": attack, "share": share, "options": options}
    plain = {"events": None, "imitation": None, "network": None, "redraw": None, "payment": None}
    changes = {"labelers": [attackers, {"name": "others"}], "gold": 0.0, **plain}
    return vary(scenario, changes)


def _answers(scenario: CrowdScenario) -> Array:
    """With no truth, the consensus of the real labels stands in for it."""
    profile = profile_of(scenario)
    if scenario.has_truth:
        return profile.truth

    def consensus() -> Array:
        return DawidSkene().aggregate(profile.labels).chances.argmax(axis=1)

    return remembered(f"consensus {fingerprint(scenario, 'profile')}", consensus)


def _play(trial: AttackTrial, replication: int) -> list[dict[str, Any]]:
    """The labelers report once for all mechanisms, unless they watch which one they face."""
    scenario, rows = replicated(trial.scenario, replication), []
    with opened(scenario) as model:
        model.give_away(trial.gold, answers := _answers(trial.scenario))
        widest = model.profile.with_known(trial.unscored, Streams(scenario.seed).nature, answers)
        counting = scored(answers, widest)
        real, reported = model.real, None
        for name in trial.mechanisms:
            model.buyer.mechanism = name
            if reported is None or any(policy.watches for policy in model.roster.policies):
                reported = real.relabelled(model.decide_round(model.observe_round()))
            outcome = model.buyer.mechanism.aggregate(reported)
            score = outcome.agreement(counting)
            cell = {"attack": trial.attack, "share": trial.share, "gold": trial.gold}
            labels = model.details()["shares"]["attackers"]["labels"]
            drawn = {"replication": replication, "seed": scenario.seed, "share_of_labels": labels}
            rows.append({"mechanism": name, **cell, **drawn, "score": score})
    return rows


def _assumptions(scenario: CrowdScenario) -> list[str]:
    notes = [
        "Attackers are a share of the real labelers, drawn afresh each time. All others give "
        "their real labels."
    ]
    if not scenario.has_truth:
        notes.append(
            "There is no truth, so Dawid–Skene's consensus of the real labels stands in for it. "
            "That flatters the mechanisms that are like it, and says nothing of accuracy."
        )
    return notes
