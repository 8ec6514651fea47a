"""Policies whose actions come from outside: from an environment's caller, or a trained agent."""

import reprlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import cloudpickle
import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError

EXTERNAL = "external"
Act = Callable[[Any], Any]  # from an observation to an action


def checked(space: Any, action: Any, whose: str) -> Any:
    """The action as the space holds it. Lists and doubles are fine; nothing is clipped."""
    with suppress(TypeError, ValueError), np.errstate(all="ignore"):
        given = np.asarray(action)
        if given.dtype.kind in "biuf" and given.shape == space.shape:
            held = given.astype(space.dtype)[()]
            if (space.dtype.kind == "f" or (given == held).all()) and space.contains(held):
                return held
    got = "a number too long to print"
    with suppress(ValueError):
        got = reprlib.repr(action)
    problem = f"the action of {whose} is outside its space, {space}; got {got}."
    raise InputError(" ".join(problem.split()))


class Trained:
    """A user's function, with its actions checked. Copies of an environment share it."""

    def __init__(self, act: Act, name: str) -> None:
        self._act, self._name = act, name

    def __call__(self, observation: Any, space: Any) -> Any:
        return checked(space, self._act(observation), repr(self._name))

    def __deepcopy__(self, memo: Any) -> "Trained":
        return self

    def __getstate__(self) -> bytes:
        return cloudpickle.dumps(vars(self))  # pickle itself refuses a lambda

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))


class _Outside:
    """What is mixed into a game's family of policies. Without `trained`, a caller gives actions."""

    spaces: Any
    trained: Trained | None = None
    bases: tuple[type, type]

    def __reduce__(self) -> tuple[Any, ...]:
        # Its class is made while the program runs, so pickle cannot look that up by name.
        of_its_class = {"spaces": self.spaces, "trained": self.trained, "name": str(self)}
        return outside_policy, (*self.bases, None), of_its_class | vars(self)


class Reporting(_Outside):
    """Reports the `actions` that were given for its agents, or those of a trained agent."""

    actions: dict[int, Any]

    def report(self, view: Any) -> Array:
        agents, spaces = view.agents.tolist(), self.spaces
        if self.trained is None:
            return spaces.reports(view, [self.actions[agent] for agent in agents])
        each = zip(agents, spaces.observe(view), strict=True)
        return spaces.reports(view, [self.trained(s, spaces.action_space(a)) for a, s in each])


class Ruling(_Outside):
    """Announces the `action` that was given, or a trained agent's for what it last saw."""

    action: Any

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.observation = self.spaces.observe(None)

    def learn(self, *lesson: Any) -> None:
        self.observation = self.spaces.observe(lesson)

    def rule(self, game: Any) -> Any:
        if self.trained is None:
            return self.spaces.rule(game, self.action)
        return self.spaces.rule(game, self.trained(self.observation, self.spaces.action_space()))


@cache
def _policy_class(role: type, family: type) -> type:
    return type(EXTERNAL, (role, family), {"bases": (role, family)})


def outside_policy(role: type, family: type, spaces: Any) -> Any:
    """A policy of this family, for `Reporting` or `Ruling`, that waits for a caller's actions."""
    policy = _policy_class(role, family)()
    policy.spaces = spaces
    return policy


def register_trained(role: type, family: type, spaces: Any, act: Act, name: str) -> None:
    """Add a policy of this name to the family."""
    about = {"__doc__": "A trained agent of your own.", "name": name}
    members = {"spaces": spaces, "trained": Trained(act, name)}
    type(EXTERNAL, (_policy_class(role, family),), about | members)
