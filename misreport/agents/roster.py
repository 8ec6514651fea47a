"""Which policy each agent follows, and so which cohorts there are."""

import copy
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from misreport.agents.own_step import OwnStep, agent_class_of
from misreport.agents.policies.base import Policy
from misreport.agents.turnover import Turnover
from misreport.base.arrays import Array, read_only
from misreport.base.errors import InputError

P = TypeVar("P", bound=Policy)


@dataclass(frozen=True, eq=False)
class Cohort(Generic[P]):
    """Agents who share a policy."""

    policy: P
    agents: Array

    @property
    def rows(self) -> Array | slice:
        """`agents` as a slice where it can be one, since a slice indexes without copying."""
        first, last = int(self.agents[0]), int(self.agents[-1])
        return slice(first, last + 1) if last - first + 1 == len(self.agents) else self.agents


def checked_rows(policy: Policy, what: str, rows: Any, like: Array, missing: bool = False) -> Array:
    """What a policy returned, if it is a row of numbers for each row of `like`."""
    fix = f"Return an array with one row for each agent: {like.shape}."
    try:
        rows = np.asarray(rows, dtype=float)
    except (TypeError, ValueError):
        raise InputError(
            f"the policy '{policy}' returned {what} that are no numbers. {fix}"
        ) from None
    if rows.shape != like.shape:
        raise InputError(f"the policy '{policy}' returned {what} of shape {rows.shape}. {fix}")
    if not missing and not np.isfinite(rows).all():
        raise InputError(f"the policy '{policy}' returned NaN or infinity. Return numbers.")
    return rows


class Roster(Generic[P]):
    """A policy keeps state for every agent, so one who comes back to it resumes where it was."""

    def __init__(self, family: Any, count: int, rng: np.random.Generator) -> None:
        self.policies: list[P] = []
        self.places = np.zeros(count, dtype=np.intp)
        self.family, self._rng = family, rng
        self._options: list[Mapping[str, Any] | None] = []
        self._cohorts: list[Cohort[P]] | None = None

    def enlist(self, policy: str | P, options: Mapping[str, Any] | None = None) -> int:
        """The place of this policy in `policies`, added if it is new."""
        own = agent_class_of(self.family, policy)
        options = policy.options_given if isinstance(policy, OwnStep) else options or {}
        for place, known in enumerate(self.policies):
            same = str(known) == policy if own is None else agent_class_of(None, known) is own
            if known is policy or (same and self._options[place] == options):
                return place
        count = len(self.places)
        made = (
            OwnStep(own, options) if own else ready(self.family, policy, options, count, self._rng)
        )
        self._options.append(options if own or isinstance(policy, str) else None)
        self.policies.append(made)  # type: ignore[arg-type]
        self._cohorts = None
        return len(self.policies) - 1

    def follow(self, turnover: Turnover, places: Array) -> None:
        """`places` are those of the newcomers' policies."""
        for policy in self.policies:
            policy.resize(turnover.kept, turnover.added, self._rng)
        self.places, self._cohorts = np.append(self.places[turnover.kept], places), None

    def check_follows(self, turnover: Turnover) -> None:
        """Raise now whatever `follow` would, and change nothing."""
        for policy in self.policies:
            copy.deepcopy(policy).resize(turnover.kept, turnover.added, np.random.default_rng(0))

    @property
    def own_steps(self) -> Array:
        """Which of the policies stand for agents with a step of their own."""
        return np.array([isinstance(policy, OwnStep) for policy in self.policies])

    def assign(self, agents: Array | slice | int, places: Array | int) -> None:
        self.places[agents] = places
        self._cohorts = None

    @property
    def cohorts(self) -> list[Cohort[P]]:
        if self._cohorts is None:
            members = (np.flatnonzero(self.places == p) for p in range(len(self.policies)))
            pairs = zip(self.policies, members, strict=True)
            self._cohorts = [Cohort(p, read_only(agents)) for p, agents in pairs if len(agents)]
        return self._cohorts

    def shares(self) -> dict[str, float]:
        shares = dict.fromkeys(map(str, self.policies), 0.0)
        for cohort in self.cohorts:
            shares[str(cohort.policy)] += len(cohort.agents) / len(self.places)
        return shares


def ready(
    family: Any,
    policy: str | P,
    options: Mapping[str, Any] | None,
    count: int,
    rng: np.random.Generator,
) -> P:
    """A policy of this family, given by name or as an instance, reset for `count` agents."""
    made = family.create(policy, options) if isinstance(policy, str) else policy
    if not family.admits(made):
        raise InputError(f"{policy!r} is no {family.noun}. Give a name or an instance of one.")
    for hook, parameters in made.hooks.items():
        try:
            inspect.signature(getattr(made, hook)).bind(*parameters)
        except TypeError:
            form = f"{hook}(self, {', '.join(parameters)})"
            raise InputError(f"the policy '{made}' needs its `{hook}` to be {form}.") from None
    made.reset(count, rng)
    return made
