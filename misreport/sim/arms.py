"""The arms of a comparison: a scenario under several ways of playing it."""

from collections.abc import Mapping
from typing import Any

from misreport.errors import InputError, blame
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.scenarios.changes import flattened
from misreport.scenarios.loading import vary, written
from misreport.scenarios.schema import CommitteeScenario, Scenario

TALK_ARMS = {
    "naive": ("truthful", "credulous"),
    "exploited": ("exaggerate", "credulous"),
    "strategic": ("equilibrium", "equilibrium"),
    "babbling": ("babble", "ignore"),
}
LYING = ("best-response", "exaggerate")
AS_WRITTEN = "as written"


def arms_of(scenario: Scenario) -> dict[str, Scenario]:
    """The scenario's own arms, or else the usual ones. The first is the baseline."""
    if scenario.arms:
        arms = {}
        for number, arm in enumerate(scenario.arms):
            with scenario.blamed(), blame(f"arms.{number}"):
                arms[arm.name] = _arm(scenario, flattened(arm.set))
        return arms
    arms = {name: pitted(scenario, *pair) for name, pair in usual_pairs(scenario).items()}
    if written_arm(scenario, arms) is None:
        arms[AS_WRITTEN] = scenario
    return arms


def written_arm(scenario: Scenario, arms: Mapping[str, Scenario]) -> str | None:
    """The usual arm that plays as the scenario itself does."""
    same = (name for name, arm in arms.items() if _play(arm) == _play(scenario))
    return next(same, None) or _covering_arm(scenario)


def _arm(scenario: Scenario, changes: dict[str, Any]) -> Scenario:
    for key in {"game", "seed", "replications"} & changes.keys():
        raise InputError(f"set: all arms share one `{key}`. Set it at the top instead.")
    return vary(scenario, {**changes, "arms": None})


def usual_pairs(scenario: Scenario) -> dict[str, tuple[str, str]]:
    """By name: the reporters' policy, and the learners' policy or the mechanism."""
    if not isinstance(scenario, CommitteeScenario):
        return TALK_ARMS
    pairs = {f"erm {policy}": (policy, "erm") for policy in ("truthful", *LYING)}
    # Free to lie whenever it pays, so that these arms show truthfulness and do not assume it.
    others = [name for name in scenario.mechanisms() if name != "erm"]
    return pairs | {name: ("best-response", name) for name in others}


def pitted(scenario: Scenario, reporters: str, deciders: str) -> Scenario:
    """Everyone on each side plays one way throughout. Events of bias, noise and cost remain.

    A policy gets its own defaults, unless it has none and must borrow the scenario's options.
    """
    changes: dict[str, Any]
    if isinstance(scenario, CommitteeScenario):
        sides, changes = {"labelers": reporters}, {"mechanism": deciders}
    else:
        sides, changes = {"users": reporters, "learners": deciders}, {}
    for side, policy in sides.items():
        changes[f"{side}.policy"] = policy
        member = getattr(scenario, side)[0].family.known().get(policy)
        if member is not None and not member.needs_options():
            changes[f"{side}.options"] = None
    chosen = ("policy", "mechanism", "group", "options")
    events = [
        {key: value for key, value in event.items() if key not in chosen}
        for event in written(scenario).get("events", ())
    ]
    lasting = [event for event in events if len(event) > 1]
    return vary(scenario, {**changes, "events": lasting, "imitation": None, "network": None})


def _play(scenario: Any) -> tuple[Any, ...]:
    sides = (getattr(scenario, side, ()) for side in ("users", "learners", "labelers"))
    policies = [
        [(group.policy, group.family.find(group.policy).check(group.options)) for group in side]
        for side in sides
    ]
    return policies, getattr(scenario, "mechanism", None), scenario.events, scenario.imitation


def _covering_arm(scenario: Scenario) -> str | None:
    """Where a theorem rules lies out, a mechanism's own arm shows truthful labelers as well."""
    if not isinstance(scenario, CommitteeScenario) or scenario.sampling is not None:
        return None
    truthful = _play(scenario) == _play(pitted(scenario, "truthful", scenario.mechanism))
    return scenario.mechanism if truthful and Mechanism.find(scenario.mechanism).theorem else None
