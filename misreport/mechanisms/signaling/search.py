"""The pure equilibria of a larger game: the types get, one by one, a message and an action."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.signaling.tables import GameTables

MOST_WORK = 60_000  # steps, where one that handles a large table counts for several
COSTLY_EFFORT = 0.25  # of that, where messages are not free and the search seldom ends
CELLS_A_STEP = 5_000


@dataclass(frozen=True, eq=False)
class _Partial:
    """The options of the first types. An option is a message with the action that answers it.

    `best` is each type's payoff from its favourite of those `used`, and `tempted` marks the types
    still to come for whom each is a favourite. `hope` is the most by which its action can yet beat
    each other action. `harmless` marks the options that no type so far would prefer to its own.
    """

    chosen: tuple[int, ...]
    used: tuple[int, ...]
    best: Array
    tempted: Array
    hope: Array
    harmless: Array
    value: float


class Search:
    """Yields the outcomes in which no type envies another and each action is best for its types.

    Free messages are all alike, so there an option is just an action. Only outcomes worth more
    than `floor` to the learner are yielded, and the caller may raise it as it goes.
    """

    def __init__(self, game: GameTables, effort: float = 1.0) -> None:
        self.game, self.floor, self.complete = game, -np.inf, False
        count, actions = game.user.shape
        self._payoffs = (game.user if game.is_free else game.net_cells).reshape(count, -1)
        self._action = np.arange(self._payoffs.shape[1]) % actions
        self._message = self._action if game.is_free else np.arange(len(self._action)) // actions
        learner = game.learner_table if game.is_free else game.learner_cells
        self._weighted = game.probs[:, None, None] * learner
        self._sent = np.arange(len(self._action)) // actions
        self._tolerance = game.probs * game.learner_tolerance
        self._rest = np.append(self._weighted.max(axis=(1, 2))[::-1].cumsum()[::-1], 0.0)
        self._work, self._most = 0.0, effort * MOST_WORK * (1 if game.is_free else COSTLY_EFFORT)

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        """Each type's option, and which further options would tempt no type."""
        count, actions = self.game.user.shape
        nothing = np.zeros((0, count), bool), np.zeros((0, actions))
        start = _Partial((), (), np.full(count, -np.inf), *nothing, self._action >= 0, 0.0)
        waiting = [(start, option) for option in self._options(start)]
        while waiting and self._work < self._most:
            if (partial := self._extended(*waiting.pop())) is None:
                continue
            if len(partial.chosen) == count:
                yield np.array(partial.chosen), partial.harmless
            else:
                waiting += [(partial, option) for option in self._options(partial)]
        self.complete = not waiting

    def _options(self, partial: _Partial) -> list[int]:
        """For the next type, with the learner's favourite last, so that it is tried first."""
        turn = len(partial.chosen)
        able = partial.harmless & (len(partial.used) < len(self.game.messages))
        able[list(partial.used)] = True
        able &= self._payoffs[turn] >= partial.best[turn] - self.game.user_tolerance[turn]
        options = np.flatnonzero(able)
        return options[self._weighted[turn].take(options).argsort(kind="stable")].tolist()

    def _extended(self, partial: _Partial, option: int) -> _Partial | None:
        turn, tolerance = len(partial.chosen), self.game.user_tolerance
        self._work += 1 + len(self._action) / CELLS_A_STEP
        value = partial.value + self._weighted[turn].take(option)
        if value + self._rest[turn + 1] <= self.floor:
            return None
        own = self._payoffs[turn, option]
        harmless = partial.harmless & (self._payoffs[turn] <= own + tolerance[turn])
        used, best, tempted, hope = partial.used, partial.best, partial.tempted, partial.hope.copy()
        if option not in used:
            harmless &= self._message != self._message[option]
            used, best = (*used, option), np.maximum(best, self._payoffs[:, option])
            now = (self._payoffs[:, used] >= (best - tolerance)[:, None]).T
            lost = tempted & ~now[:-1]
            now[:, :turn] = lost[:, :turn] = False
            hope = np.vstack([hope, self._leads(now[-1], option).clip(min=0).sum(axis=0)])
            for row in np.flatnonzero(lost.any(axis=1)):
                hope[row] -= self._leads(lost[row], used[row]).clip(min=0).sum(axis=0)
            tempted = now
            self._work += 2 + (now.size + self._weighted[turn:, 0].size) / CELLS_A_STEP
        for row in np.flatnonzero(tempted[:, turn]):
            leads = self._leads(turn, used[row])
            hope[row] += leads * (used[row] == option) - leads.clip(min=0)
        if hope.min() < -self._tolerance.sum():
            return None
        return _Partial((*partial.chosen, option), used, best, tempted, hope, harmless, value)

    def _leads(self, types: Array | int, option: int) -> Array:
        """By how much its action beats each other, weighted, for each of these types."""
        weighted = self._weighted[types, self._sent[option]]
        return weighted[..., self._action[option], None] - weighted
