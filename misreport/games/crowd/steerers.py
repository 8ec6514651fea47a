"""The steerers that a way of training is tried against: found, described, and better hidden."""

from dataclasses import replace

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.games.crowd.learner import CrowdLearner
from misreport.games.crowd.model import CrowdModel
from misreport.games.crowd.policies import Steer
from misreport.mechanisms.crowds.labels import CrowdLabels
from misreport.mechanisms.crowds.steering import Aim

ASSUMED = "as written"
OTHER_ACCOUNTS = ("spread thin", "new accounts")  # which the steerers cannot manage with their own
HOW_THEY_STEER = (
    "As written: the scenario's steerers, or else those found in the table. "
    "Twice as many: the next busiest join in. Cautious: they change half as many labels. "
    "Spread thin: all labelers share the work. New accounts: each label comes from its own."
)

Opponents = dict[str, tuple[Aim, CrowdLabels]]


def steerers_of(model: CrowdModel, learner: CrowdLearner) -> tuple[CrowdLabels, Opponents]:
    """The real table less any labels that look steered, and each opponent's aim and table."""
    real = model.real
    found = [
        replace(each, label=int(np.bincount(real.labels[each.rows]).argmax()))
        for each in learner.steered(real)
    ]
    aim = _described(model, learner) or next(iter(found), None)
    if aim is None:
        raise InputError(
            "no segment looks steered, so there is nothing to undo. To prepare for steering, add a "
            "group of labelers whose policy is steer."
        )
    elsewhere = [each for each in found if aim.members[each.members].mean() <= 0.5]
    is_doubted = np.any([np.zeros_like(aim.rows), *(each.rows for each in found)], axis=0)
    if len(elsewhere) < len(found):  # the group may have steered these labels already
        is_doubted |= aim.rows
    opponents: Opponents = {ASSUMED: (aim, model.reported)}
    opponents |= {f"as found in {each.segment}": (each, real) for each in elsewhere}
    opponents |= {name: (aim, table) for name, table in _variants(model, aim, ~is_doubted).items()}
    return real.only(~is_doubted), opponents


def _described(model: CrowdModel, learner: CrowdLearner) -> Aim | None:
    real = model.real
    for cohort in model.roster.cohorts:
        if isinstance(cohort.policy, Steer):
            name, members = cohort.policy.aim(learner.table)
            rows = np.isin(real.labelers, cohort.agents) & members[real.items]
            return Aim(name, members, cohort.policy.class_among(real.names.classes), rows)
    return None


def _variants(model: CrowdModel, aim: Aim, is_honest: Array) -> dict[str, CrowdLabels]:
    real, reported, inside = model.real, model.reported, aim.members[model.real.items]
    steerers, busiest = np.unique(real.labelers[aim.rows]), np.argsort(-real.workloads, stable=True)
    joined = inside & np.isin(real.labelers, busiest[~np.isin(busiest, steerers)][: len(steerers)])
    luck = model.streams.policies.random(len(real.labels))
    undone, shared = luck < 0.5, inside & (luck < aim.rows.sum() / inside.sum())
    cautious = reported.relabelled(real.labels[undone], undone)
    accounts = [f"new account {number}" for number in range(aim.rows.sum())]
    return {
        "twice as many": reported.relabelled(np.where(joined, aim.label, reported.labels)),
        "cautious": cautious.only(is_honest | ~undone),
        "spread thin": real.relabelled(np.where(shared, aim.label, real.labels)).only(is_honest),
        "new accounts": replace(
            reported,
            names=replace(real.names, labelers=[*real.names.labelers, *accounts]),
            labelers=np.where(aim.rows, real.shape[1] + aim.rows.cumsum() - 1, real.labelers),
        ),
    }
