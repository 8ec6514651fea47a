"""One draw of a stress test: attackers report, and mechanisms are scored on what they never saw."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.own_code import located
from misreport.games.crowd.model import CrowdModel
from misreport.games.crowd.profiles import Profile, profile_of, scored
from misreport.games.crowd.schema import CrowdScenario
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels
from misreport.mechanisms.crowds.rings import blocs, numbered
from misreport.scenarios.loading import vary
from misreport.scenarios.memory import fingerprint, remembered
from misreport.sim.streams import Streams, replicated

BLOCKS = 50  # of items, whose scores show how far another table would differ
WORTH_SAMPLING = 1 / 3  # a larger sample saves too little to give up the whole table for
WORKLOAD = 15  # a sample leaves this many labels to the labeler behind the typical label


@dataclass(frozen=True)
class Attack:
    """One attack at one share, with this share of known items, and the mechanisms that meet it.

    The items of the share `unscored` are not scored, so that levels of gold can be compared.
    `seed` is the whole test's, which fixes any sample of the items.
    """

    scenario: CrowdScenario
    seed: int
    attack: str
    share: float
    gold: float
    mechanisms: tuple[str, ...]
    unscored: float


class _Attacked(CrowdModel):
    def make_agents(self) -> None:
        """Nobody sees this model, so only agents with a step of their own need to exist."""
        if self.roster.own_steps.any():
            super().make_agents()


def attacked(scenario: CrowdScenario, attack: str, share: float) -> CrowdScenario:
    """An attack has the options that the scenario's own group with that policy has, if any does."""
    options = next((group.options for group in scenario.labelers if group.policy == attack), {})
    attackers = {"name": "attackers", "policy": attack, "share": share, "options": options}
    plain = {"events": None, "imitation": None, "network": None, "redraw": None, "payment": None}
    changes = {"labelers": [attackers, {"name": "others"}], "gold": 0.0, **plain}
    return vary(scenario, changes)


def tested_profile(scenario: CrowdScenario, seed: int) -> Profile:
    """The table, or of a large one a sample of the items. Those with a truth come first."""
    profile = profile_of(scenario)
    labels, truth = profile.labels, profile.truth
    if scenario.has_truth and np.count_nonzero(truth != UNKNOWN) < 2:
        raise InputError(
            "a stress test needs one item to give away and one to score. Add answers in the truth."
        )
    if len(labels.labels) == len(truth) and not scenario.has_truth:
        raise InputError("no item has two labels, so nothing can be scored. Give profile.truth.")

    def sample() -> Profile:
        typical = np.median(labels.workloads[labels.labelers])
        share = max(scenario.stress.labels / len(labels.labels), WORKLOAD / typical)
        order = np.argsort(Streams(seed).sampling.random(len(truth)) + (truth == UNKNOWN))
        kept = np.isin(np.arange(len(truth)), order[: max(2, int(share * len(truth)))])
        return profile.of_items(kept) if share < WORTH_SAMPLING else profile

    return remembered(f"sample {seed} {fingerprint(scenario, 'profile', 'stress')}", sample)


def play(attack: Attack, replication: int) -> list[dict[str, Any]]:
    """The labelers report once for all mechanisms, unless they watch which one they face."""
    scenario, rows = replicated(attack.scenario, replication), []
    with scenario.blamed(), located(), closing(_Attacked(scenario)) as model:
        model.profile = profile = tested_profile(attack.scenario, attack.seed)
        model.give_away(attack.gold)
        real, reported, streams = model.real, None, Streams(scenario.seed)
        answers = scored(profile.truth, profile.with_known(attack.unscored, streams.nature))
        shown = np.ones(len(real.labels), bool)
        if not attack.scenario.has_truth:
            key = f"rings {attack.seed} {fingerprint(scenario, 'profile', 'stress')}"
            rings = remembered(key, lambda: numbered(blocs(real), real, is_ring=True))
            held = _held_out(real, rings[real.labelers] == 0, streams.sampling)
            shown[held], answers[real.items[held]] = False, real.labels[held]
        items = np.flatnonzero(answers != UNKNOWN)
        drawn = {"replication": replication, "seed": scenario.seed}
        drawn["share_of_labels"] = model.details()["shares"]["attackers"]["labels"]
        for name in attack.mechanisms:
            model.buyer.mechanism = name
            if reported is None or any(policy.watches for policy in model.roster.policies):
                reported = real.relabelled(model.decide_round(model.observe_round())).only(shown)
            right = model.buyer.mechanism.aggregate(reported).chances[items, answers[items]]
            cell = {"attack": attack.attack, "share": attack.share, "gold": attack.gold}
            sums = {
                column: np.bincount(items % BLOCKS, weights, BLOCKS)
                for column, weights in (("right", right), ("scored", None))
            }
            rows.append({"mechanism": name, **cell, **drawn, "score": right.mean(), **sums})
    return rows


def _held_out(labels: CrowdLabels, allowed: Array, rng: np.random.Generator) -> Array:
    """The rows of one label each, from half of the items that have several.

    A ring's labels are not `allowed`, or following the ring would be rewarded.
    """
    rows = rng.permutation(np.flatnonzero(allowed & (np.bincount(labels.items)[labels.items] > 1)))
    rows = rng.permutation(rows[np.unique(labels.items[rows], return_index=True)[1]])
    return rows[: (len(rows) + 1) // 2]
