"""Policies whose actions come from outside: from an environment's caller, or a trained agent."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from misreport.arrays import Array
from misreport.errors import InputError
from misreport.sim.environments.spaces import LearnerSpaces, ReporterSpaces

EXTERNAL = "external"
Act = Callable[[Any], Any]  # from an observation to an action


def checked(space: Any, action: Any, whose: str) -> Any:
    """The action as the space holds it. Lists and doubles are fine; nothing is clipped."""
    try:
        given = np.asarray(action)
        is_exact = space.dtype.kind == "f" or bool((given == given.astype(space.dtype)).all())
        held = given.astype(space.dtype)[()]
        is_shaped = given.dtype.kind in "biuf" and given.shape == space.shape
        is_inside = is_exact and is_shaped and space.contains(held)
    except (TypeError, ValueError):
        is_inside = False
    if not is_inside:
        raise InputError(f"the action of {whose} is outside its space, {space}; got {action!r}.")
    return held


def reporting(
    family: Any,
    spaces: ReporterSpaces,
    actions: Callable[[Any], list[Any]],
    members: Mapping[str, Any],
) -> Any:
    """A class of policy that reports whatever `actions` gives for a view."""

    def report(self: Any, view: Any) -> Array:
        return spaces.reports(view, actions(view))

    return _policy_class(family, {"report": report, **members})


def ruling(family: Any, spaces: LearnerSpaces, act: Act, members: Mapping[str, Any]) -> Any:
    """A class of policy that announces whatever `act` gives for what it last saw."""

    def reset(self: Any, count: int, rng: np.random.Generator) -> None:
        self.observation = spaces.observe(None)

    def learn(self: Any, *lesson: Any) -> None:
        self.observation = spaces.observe(lesson)

    def rule(self: Any, game: Any) -> Any:
        return spaces.rule(game, act(self.observation))

    return _policy_class(family, {"reset": reset, "learn": learn, "rule": rule, **members})


def _policy_class(family: Any, members: Mapping[str, Any]) -> Any:
    # As one of the main program's, the class counts as the user's and travels to workers whole.
    return type(EXTERNAL, (family,), {"__module__": "__main__", **members})


def trained_reporter(family: Any, spaces: ReporterSpaces, act: Act, name: str) -> None:
    def actions(view: Any) -> list[Any]:
        each = zip(view.agents.tolist(), spaces.observe(view), strict=True)
        return [checked(spaces.action_space(agent), act(seen), repr(name)) for agent, seen in each]

    reporting(family, spaces, actions, {"name": name, "__doc__": "A trained agent of your own."})


def trained_learner(family: Any, spaces: LearnerSpaces, act: Act, name: str) -> None:
    def checked_act(observation: Any) -> Any:
        return checked(spaces.action_space(), act(observation), repr(name))

    ruling(family, spaces, checked_act, {"name": name, "__doc__": "A trained agent of your own."})
