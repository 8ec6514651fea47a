"""The two ways of playing a scenario that the dashboard sets side by side."""

from collections.abc import Callable
from typing import Any

from misreport.scenarios.loading import vary, written
from misreport.scenarios.schema import Scenario, TalkScenario
from misreport.scenarios.schema.common import group_names

TRUTHFUL = "truthful"


def _reporters(scenario: Scenario) -> str:
    return "users" if isinstance(scenario, TalkScenario) else "labelers"


def _usual_strategy(scenario: Scenario) -> str:
    return "equilibrium" if isinstance(scenario, TalkScenario) else "best-response"


def naive(scenario: Scenario) -> Scenario:
    """Everyone tells the truth and is believed. The groups stay, and with them their draws.

    Unlike a comparison's baseline it keeps the mechanism, so that only the lying differs.
    """
    changes: dict[str, Any] = {f"{_reporters(scenario)}.policy": TRUTHFUL}
    if isinstance(scenario, TalkScenario):
        changes["learners.policy"] = "credulous"
    events = _events_without(scenario, lambda event: True)
    return vary(scenario, {**changes, "events": events, "imitation": None})


def strategic(scenario: Scenario) -> Scenario:
    """The scenario as written, unless nobody in it ever lies."""
    groups = getattr(scenario, _reporters(scenario))
    policies = {group.policy for group in groups if group.count != 0}
    policies |= {event.policy or TRUTHFUL for event in getattr(scenario, "events", ())}
    policies |= set(scenario.imitation.policies if scenario.imitation else ())
    if policies != {TRUTHFUL}:
        return scenario
    changes = {f"{_reporters(scenario)}.policy": _usual_strategy(scenario)}
    if isinstance(scenario, TalkScenario):
        changes["learners.policy"] = "equilibrium"
    return vary(scenario, changes)


def with_share(scenario: Scenario, share: float) -> Scenario:
    """Regroup the reporters so that this share starts out strategic and the rest truthful."""
    side = _reporters(scenario)
    groups = getattr(scenario, side)
    names = group_names(side, groups)
    lying = [group for group in groups if group.policy != TRUTHFUL]
    play = {"policy": _usual_strategy(scenario)}
    if lying:
        play = lying[0].model_dump(include={"policy", "options"})
    if isinstance(scenario, TalkScenario):
        regrouped = _split_users(scenario, share, play)
    else:
        regrouped = [{"name": TRUTHFUL}, {"name": "strategic", "share": share, **play}]
    events = _events_without(scenario, lambda event: event.get("group") in names)
    return vary(scenario, {side: regrouped, "events": events})


def _split_users(scenario: TalkScenario, share: float, play: dict[str, Any]) -> list[Any]:
    """Each group in two, so that every user keeps its place and its group's bias."""
    halves, seen = [], 0
    for name, group in zip(group_names("users", scenario.users), scenario.users, strict=True):
        # Rounding the running total keeps the share right over many small groups.
        liars = round((seen + group.count) * share) - round(seen * share)
        seen += group.count
        given = group.model_dump(mode="json", exclude_none=True)
        lying = play if group.policy == TRUTHFUL else {}
        honest = {"policy": TRUTHFUL, "options": {}, "count": group.count - liars}
        halves.append({**given, **lying, "name": f"{name} (strategic)", "count": liars})
        halves.append({**given, **honest, "name": f"{name} ({TRUTHFUL})"})
    return halves


def _events_without(scenario: Scenario, stale: Callable[[dict[str, Any]], bool]) -> list[Any]:
    """The events, less the changes of policy in those that are stale."""
    switch = ("policy", "group", "options")
    events = [
        {key: value for key, value in event.items() if not (key in switch and stale(event))}
        for event in written(scenario).get("events", ())
    ]
    return [event for event in events if event.keys() != {"round"}]
