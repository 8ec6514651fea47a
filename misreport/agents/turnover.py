"""Carrying a policy's state over when agents leave or join."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError


@dataclass(frozen=True, eq=False)
class Turnover:
    """`kept` marks the agents who stay. They keep their order, and `added` newcomers follow."""

    kept: Array
    added: int

    @property
    def rows(self) -> Array:
        """Those who play on, among everyone who was there and then the newcomers."""
        return np.flatnonzero(np.append(self.kept, np.ones(self.added, dtype=bool)))


def follow_turnover(policy: Any, kept: Array, added: int, rng: np.random.Generator) -> None:
    """A copy that is reset for more agents shows which state is per agent, and how it starts."""
    fresh, larger = copy.deepcopy(policy), len(kept) + max(added, 1)
    carrier, before = _Carrier(str(policy), Turnover(kept, added), larger), dict(vars(fresh))
    fresh.reset(larger, rng)
    for name, state in before.items():
        # An array with a row for each agent that `reset` leaves alone was made in play.
        untouched = isinstance(state, np.ndarray) and vars(fresh).get(name) is state
        if untouched and state.shape[:1] == kept.shape:
            carrier.refuse()
    vars(policy).update(carrier.carry(vars(policy), vars(fresh)))


@dataclass(frozen=True)
class _Carrier:
    policy: str
    turnover: Turnover
    larger: int

    def carry(self, state: Any, fresh: Any) -> Any:
        before, rows = len(self.turnover.kept), self.turnover.rows
        if isinstance(state, np.ndarray):
            return self._array(state, fresh)
        if type(state) is not type(fresh):
            return state
        if type(state) is int:
            return len(rows) if (state, fresh) == (before, self.larger) else state
        if isinstance(state, list) and (len(state), len(fresh)) == (before, self.larger):
            return [(state if row < before else fresh)[row] for row in rows]
        if isinstance(state, dict):
            return self._table(state, fresh)
        if hasattr(state, "__dict__") and not callable(state):
            carried = copy.copy(state)
            vars(carried).update(self._table(vars(state), vars(fresh)))
            return carried
        return state

    def _array(self, state: Array, fresh: Any) -> Array:
        before = len(self.turnover.kept)
        if not isinstance(fresh, np.ndarray) or fresh.ndim != state.ndim:
            return self.refuse() if before in state.shape else state
        sizes = list(zip(state.shape, fresh.shape, strict=True))
        axes = [axis for axis, size in enumerate(sizes) if size == (before, self.larger)]
        if not axes:
            return state
        if sum(old != new for old, new in sizes) > len(axes):
            return self.refuse()
        joined = fresh.astype(np.result_type(state, fresh))
        joined[tuple(map(slice, state.shape))] = state
        for axis in axes:
            joined = joined.take(self.turnover.rows, axis)
        return joined

    def _table(self, state: dict[Any, Any], fresh: dict[Any, Any]) -> dict[Any, Any]:
        if fresh.keys() == set(range(self.larger)):
            return dict(enumerate((fresh | state)[row] for row in self.turnover.rows.tolist()))
        numbered = any(isinstance(key, int | np.integer) for key in state.keys() - fresh.keys())
        if numbered and not self.turnover.kept.all():
            return self.refuse()
        carried = copy.copy(state)
        carried.update({key: self.carry(value, fresh.get(key)) for key, value in state.items()})
        return carried

    def refuse(self) -> Any:
        raise InputError(
            f"the policy '{self.policy}' keeps state that `reset` does not lay out by agent, so "
            "agents cannot join or leave. Make that state in `reset`, or define `resize`."
        )
