"""The arms of a comparison: a scenario under several ways of playing it."""

from typing import Any

from misreport.errors import InputError, blame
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
    if _play(scenario) not in map(_play, arms.values()) and not _covered(scenario):
        arms[AS_WRITTEN] = scenario
    return arms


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
    """Everyone on each side plays one way throughout. Events of bias, noise and cost remain."""
    if isinstance(scenario, CommitteeScenario):
        changes = {"labelers.policy": reporters, "mechanism": deciders}
    else:
        changes = {"users.policy": reporters, "learners.policy": deciders}
    chosen = ("policy", "mechanism", "group", "options")
    events = [
        {key: value for key, value in event.items() if key not in chosen}
        for event in written(scenario).get("events", ())
    ]
    lasting = [event for event in events if len(event) > 1]
    return vary(scenario, {**changes, "events": lasting, "imitation": None, "network": None})


def _play(scenario: Any) -> tuple[Any, ...]:
    sides = (getattr(scenario, side, ()) for side in ("users", "learners", "labelers"))
    policies = [[(group.policy, group.options) for group in side] for side in sides]
    return policies, getattr(scenario, "mechanism", None), scenario.events, scenario.imitation


def _covered(scenario: Scenario) -> bool:
    """Truthful labelers under any one mechanism are as good as shown by that mechanism's arm."""
    if not isinstance(scenario, CommitteeScenario):
        return False
    return _play(scenario) == _play(pitted(scenario, "truthful", scenario.mechanism))
