"""How a game's views become observations, and how actions become reports and rules.

An observation is made from a policy's view and nothing else, so it can hold nothing private to
another player. The same code serves an environment and a trained policy.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array

MENU_INSTEAD = "Pass policies=[...] to choose among policies instead, or write a policy."


def box(low: float, high: float, size: int) -> Any:
    from gymnasium.spaces import Box

    return Box(low, high, (size,), np.float32)


def checked_size(entries: int, fix: str = MENU_INSTEAD) -> int:
    limits.ACTION.check(entries, fix)
    return entries


class ReporterSpaces(ABC):
    """What the agents who report observe and do in an environment. A game lists it in `spaces`.

    Args:
        model: The model in its first round, which must not be kept.

    Example:
        >>> game = misreport.load("ta-strike").definition
        >>> issubclass(game.spaces[0], misreport.ReporterSpaces)
        True
    """

    def __init__(self, model: Any) -> None:  # noqa: B027
        """Note whatever the spaces depend on."""

    @abstractmethod
    def observation_space(self, agent: int) -> Any: ...

    @abstractmethod
    def action_space(self, agent: int) -> Any: ...

    @abstractmethod
    def observe(self, view: Any) -> Sequence[Any]:
        """An observation for each agent of the view."""

    @abstractmethod
    def reports(self, view: Any, actions: Sequence[Any]) -> Array:
        """What a policy would return for the view, given each agent's action."""

    def owners(self, view: Any) -> Array:
        """For each row of the reports, its agent's place in the view."""
        return np.arange(len(view.agents))

    def regret(self, model: Any, agent: int) -> float | Callable[[], float] | None:
        """In the round just played. A costly one is a function."""
        return model.read("regret", agent)


class EntrySpaces(ReporterSpaces):
    """For an `EntryView`: an action has a choice for each of the agent's own entries."""

    def by_owner(self, view: Any, values: Array) -> list[Array]:
        """The rows of each agent's entries."""
        ordered = values[view.owners.argsort(kind="stable")].astype(np.int64)
        return np.split(ordered, np.bincount(view.owners).cumsum()[:-1])

    def reports(self, view: Any, actions: Sequence[Any]) -> Array:
        reports = np.empty(len(view.owners), int)
        reports[view.owners.argsort(kind="stable")] = np.concatenate(actions)
        return reports

    def owners(self, view: Any) -> Array:
        return view.owners


class LearnerSpaces(ABC):
    """A learner moves after the reports, so its action is a whole rule: an answer to each report.

    It is chosen at the same moment as the reports. It observes what it saw in the last round.
    """

    def __init__(self, model: Any) -> None:  # noqa: B027
        """Note whatever the spaces depend on."""

    @abstractmethod
    def observation_space(self) -> Any: ...

    @abstractmethod
    def action_space(self) -> Any: ...

    @abstractmethod
    def observe(self, lesson: tuple[Any, ...] | None) -> Any:
        """`lesson` holds the arguments of the last call of a policy's `learn`, if there was one."""

    @abstractmethod
    def rule(self, game: Any, action: Any) -> Any: ...

    @abstractmethod
    def learners(self, model: Any) -> list[Any]:
        """The model's agents of this role."""

    @abstractmethod
    def regret(self, model: Any) -> float | None:
        """In the round just played."""


class PolicyChoice(ReporterSpaces):
    """An action picks one of a few policies, which then reports for the agent in that round."""

    def __init__(self, spaces: ReporterSpaces, policies: Sequence[Any]) -> None:
        self._spaces, self._policies = spaces, policies

    def observation_space(self, agent: int) -> Any:
        return self._spaces.observation_space(agent)

    def action_space(self, agent: int) -> Any:
        from gymnasium.spaces import Discrete

        return Discrete(len(self._policies))

    def observe(self, view: Any) -> Sequence[Any]:
        return self._spaces.observe(view)

    def reports(self, view: Any, actions: Sequence[Any]) -> Array:
        each = np.array([policy.report(view) for policy in self._policies], dtype=float)
        return each[np.array(actions, int)[self._spaces.owners(view)], np.arange(each.shape[1])]

    def regret(self, model: Any, agent: int) -> float | Callable[[], float] | None:
        return self._spaces.regret(model, agent)
