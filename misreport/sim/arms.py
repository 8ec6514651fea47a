"""The arms of a comparison: a scenario under several ways of playing it."""

from collections.abc import Mapping
from typing import Any

from misreport.base.errors import InputError, blame
from misreport.base.game import AS_WRITTEN, Changes
from misreport.scenarios.changes import flattened
from misreport.scenarios.loading import S, vary, written
from misreport.scenarios.schema import Scenario


def arms_of(scenario: Scenario) -> dict[str, Scenario]:
    """The scenario's own arms, or else the usual ones. The first is the baseline."""
    if scenario.arms:
        arms = {}
        for number, arm in enumerate(scenario.arms):
            with scenario.blamed(), blame(f"arms.{number}"):
                arms[arm.name] = _arm(scenario, flattened(arm.set))
        return arms
    usual = scenario.definition.usual_arms(scenario)
    arms = {name: played_as(scenario, changes) for name, changes in usual.items()}
    if written_arm(scenario, arms) is None:
        arms[AS_WRITTEN] = scenario
    return arms


def written_arm(scenario: Scenario, arms: Mapping[str, Scenario]) -> str | None:
    """The usual arm that plays as the scenario itself does."""
    same = (name for name, arm in arms.items() if plays_alike(arm, scenario))
    return next(same, None) or scenario.definition.covering_arm(scenario)


def _arm(scenario: Scenario, changes: dict[str, Any]) -> Scenario:
    for key in {"game", "seed", "replications"} & changes.keys():
        raise InputError(f"set: all arms share one `{key}`. Set it at the top instead.")
    return vary(scenario, {**changes, "arms": None})


def played_as(scenario: S, changes: Changes) -> S:
    """The scenario with one way of playing throughout. Events that change the game itself remain.

    A policy gets its own defaults, unless it has none and must borrow the scenario's options.
    """
    fixed: dict[str, Any] = {"imitation": None, "network": None}
    for role in scenario.definition.roles:
        family = getattr(scenario, role.key)[0].family
        member = family.known().get(changes.get(f"{role.key}.policy"))
        if member is not None and not member.needs_options():
            fixed[f"{role.key}.options"] = None
    events = (
        {key: value for key, value in keys.items() if key not in event.play_keys}
        for event, keys in zip(scenario.events, written(scenario).get("events", ()), strict=True)
    )
    return vary(scenario, {**fixed, "events": [e for e in events if len(e) > 1], **changes})


def plays_alike(one: Scenario, other: Scenario) -> bool:
    """Whether they differ only in spelling, or in a network on which nobody imitates."""
    return _spelt_out(one) == _spelt_out(other)


def _spelt_out(scenario: Scenario) -> dict[str, Any]:
    keys = scenario.model_dump(exclude={"network"})
    for role in scenario.definition.roles:
        for group, entry in zip(getattr(scenario, role.key), keys[role.key], strict=True):
            entry["options"] = group.family.find(group.policy).check(group.options)
    return keys
