"""The ways of playing a scenario that the dashboard sets side by side."""

from collections.abc import Callable
from typing import Any

from misreport.scenarios.loading import vary, written
from misreport.scenarios.schema import Scenario


def naive(scenario: Scenario) -> Scenario:
    """Everyone tells the truth and is believed. The groups stay, and with them their draws.

    Unlike a comparison's baseline it keeps every other key, so that only the lying differs.
    """
    changes = {f"{role.key}.policy": role.naive for role in scenario.definition.roles}
    events = events_without(scenario, lambda event: True)
    return vary(scenario, {**changes, "events": events, "imitation": None})


def strategic(scenario: Scenario) -> Scenario:
    """The scenario as written, unless nobody in it ever lies."""
    roles = scenario.definition.roles
    policies = {group.policy for group in scenario.reporters if group.count != 0}
    policies |= {event.policy for event in scenario.events if event.policy}
    policies |= set(scenario.imitation.policies if scenario.imitation else ())
    if policies != {roles[0].naive}:
        return scenario
    return vary(scenario, {f"{role.key}.policy": role.strategic for role in roles})


def answering(scenario: Scenario) -> Scenario:
    """Those whose lies suit only one rule best respond instead, unless they may copy others."""
    game = scenario.definition
    changes = {
        f"{game.roles[0].key}.{place}.policy": "best-response"
        for place, group in enumerate(scenario.reporters)
        if game.families()[0].find(group.policy).suits_one_rule
    }
    return scenario if scenario.imitation else vary(scenario, changes)


def events_without(scenario: Scenario, stale: Callable[[dict[str, Any]], bool]) -> list[Any]:
    """The events, less the changes of policy in those that are stale."""
    switch = ("policy", "group", "options")
    events = [
        {key: value for key, value in event.items() if not (key in switch and stale(event))}
        for event in written(scenario).get("events", ())
    ]
    return [event for event in events if event.keys() != {"round"}]
