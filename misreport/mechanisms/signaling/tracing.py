"""Some equilibria of a larger game, by Lemke's algorithm from several starts.

Each type and each message heard is a player of its own, as in Howson, *Equilibria of Polymatrix
Games*. Every type sends every message by a rare slip, so that the answer to an unsent one is best
for a belief. The path's last basis is then solved again without the slips.
"""

from collections.abc import Iterator

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.signaling.extreme import agent_payoffs, channel_of
from misreport.mechanisms.signaling.pivoting import ZERO, leaving_rows
from misreport.mechanisms.signaling.tables import GameTables

MOST_CHANCES = 700  # in both sides' strategies
STARTS = 40
MOST_WORK = 3e8  # cells of the tableau times pivots
PATIENCE = 20  # times as much work, while nothing has been found
LONGEST = 5  # pivots for each row, past which a fresh start is likely to end sooner
SLIP, JITTER = 1e-5, 1e-8  # the second breaks any ties that are left
CELLS_A_PIVOT = 20_000  # what a pivot costs beside its cells


def is_traceable(game: GameTables) -> bool:
    messages, heard = channel_of(game).shape
    return len(game.types) * messages + heard * len(game.actions) <= MOST_CHANCES


class Tracing:
    """Yields where each path ends. The caller sets `has_found` once it has accepted one."""

    def __init__(self, game: GameTables) -> None:
        self.starts, self.has_found, self._work = 0, False, 0.0
        user, self._learner = agent_payoffs(game)
        (types, messages, heard, actions), sent = user.shape, user.shape[0] * user.shape[1]
        self._shape, self._rng = user.shape, np.random.default_rng(0)
        owners = np.repeat(np.arange(types + heard), [messages] * types + [actions] * heard)
        # Lemke's algorithm is sure to end at an equilibrium if every loss is above 0.
        self._losses = np.full((len(owners), len(owners)), 2.0)
        self._losses[:sent, sent:] -= _scaled(user).reshape(sent, -1)
        self._losses[sent:, :sent] -= _scaled(self._learner).reshape(-1, sent)
        totals = (owners == np.arange(types + heard)[:, None]).astype(float)
        none = np.zeros((len(totals), len(totals)))
        self._matrix = np.block([[self._losses, -totals.T], [totals, none]])
        self._right = np.append(np.zeros(len(owners)), -np.ones(len(totals)))

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        types, messages, heard, actions = self._shape
        while self._can_go_on() and self.starts < STARTS * self._patience:
            self.starts += 1
            if (ended := self._path(self._start())) is not None:
                sending = ended[: types * messages].reshape(types, messages)
                answering = ended[sending.size :][: heard * actions].reshape(heard, actions)
                yield tuple(z / z.sum(axis=1, keepdims=True) for z in (sending, answering))

    @property
    def _patience(self) -> int:
        return 1 if self.has_found else PATIENCE

    def _can_go_on(self) -> bool:
        return self._work < MOST_WORK * self._patience

    def _start(self) -> Array:
        """Types that mostly keep to a message of their own, and a learner who trusts that."""
        types, messages, _, actions = self._shape
        spread = self._rng.permutation(max(types, messages))[:types] % messages
        own = np.eye(messages)[spread % self._rng.integers(min(2, messages), messages + 1)]
        sending = 0.95 * own + 0.05 * self._rng.dirichlet(np.ones(messages), types)
        answering = np.eye(actions)[np.tensordot(self._learner, sending).argmax(axis=1)]
        return np.append(sending, answering)

    def _path(self, start: Array) -> Array | None:
        """Both sides first expect the `start`, and then ever less of it and more of real play."""
        size, sent = len(self._right), self._shape[0] * self._shape[1]
        slips = self._matrix[:, :sent] @ self._rng.random(sent)
        cover = np.append(self._losses @ start, np.ones(size - len(start)))
        columns = np.column_stack([np.eye(size), -self._matrix, -cover])
        right = self._right + SLIP * slips + JITTER * self._rng.random(size)
        # The tableau has only the columns that are outside the basis.
        tableau, basis = np.column_stack([columns[:, size:], right]), np.arange(size)
        places = np.arange(-size, size + 1)
        entering, row = 2 * size, int((right / cover).argmin())
        for _ in range(LONGEST * size if self.starts <= STARTS else PATIENCE * LONGEST * size):
            if row < 0 or not self._can_go_on():
                break
            self._work += tableau.size + CELLS_A_PIVOT
            _exchange(tableau, row, places[entering])
            left, basis[row] = basis[row], entering
            places[left] = places[entering]
            if left == 2 * size:
                values = np.zeros(2 * size)
                values[basis] = np.linalg.lstsq(columns[:, basis], self._right)[0]
                return np.where(values > ZERO, values, 0.0)[size:]
            entering = (left + size) % (2 * size)
            row = int(leaving_rows(tableau[:, places[entering]], tableau[:, -1:].T))
        return None


def _scaled(payoffs: Array) -> Array:
    return payoffs / np.abs(payoffs).max(axis=(1, 2, 3), keepdims=True).clip(min=1e-300)


def _exchange(tableau: Array, row: int, column: int) -> None:
    """The column's variable takes the row's place in the basis, and the other way round."""
    entering = tableau[:, column].copy()
    tableau[:, column], tableau[row, column] = 0.0, 1.0
    scaled = tableau[row] / entering[row]
    tableau -= np.outer(entering, scaled)
    tableau[row] = scaled
