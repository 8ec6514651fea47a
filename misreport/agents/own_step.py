"""Agents that are written the plain Mesa way, with a `step` of their own, as one more cohort."""

import inspect
from collections.abc import Mapping
from typing import Any

from misreport.agents.policies.base import Policy
from misreport.base.errors import InputError


class OwnStep(Policy):
    """Stands in the roster for the agents of one class. The model asks each of them to step."""

    learns = False

    def __init__(self, agent_class: Any, options: Mapping[str, Any] | None = None) -> None:
        """`options` are the keywords with which such agents are made."""
        self.agent_class, self.options_given = agent_class, dict(options or {})
        self.watches = getattr(agent_class, "watches", False)
        self.sequential = getattr(agent_class, "sequential", False)

    def __str__(self) -> str:
        return getattr(self.agent_class, "policy_name", self.agent_class.__name__)


def register_as_policy(agent_class: Any) -> None:
    """Let scenarios name the class. Its constructor's keywords are its options."""
    if agent_class.family is None:
        raise InputError(
            f"{agent_class.__name__}: set `family` to its game's policies' base class."
        )
    _, *parameters = inspect.signature(agent_class, eval_str=True).parameters.values()
    options = [parameter for parameter in parameters if parameter.name != "group"]
    members = {
        "name": agent_class.policy_name,
        "agent_class": agent_class,
        "__doc__": agent_class.__doc__,
        "__module__": agent_class.__module__,
        "__signature__": inspect.Signature(options),
    }
    type(f"{agent_class.__name__}Policy", (agent_class.family,), members)


def agent_class_of(family: Any, policy: Any) -> Any:
    """The class of agent behind a policy, or behind its name; None for an ordinary policy."""
    return getattr(family.find(policy) if isinstance(policy, str) else policy, "agent_class", None)
