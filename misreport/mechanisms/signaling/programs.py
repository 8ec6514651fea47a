"""The linear programs: the best chance of each action for each type, under honesty or obedience.

Of the many constraints few bind, so a large program starts with those between neighbours, and
gains others as they are broken. Under squared loss the neighbours' are all that it needs.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from misreport.base.arrays import Array
from misreport.mechanisms.linear import TOLERANCE, minimised
from misreport.mechanisms.remedies import Checks
from misreport.mechanisms.signaling.tables import GameTables

MOST_VARIABLES, MOST_TYPES = 12_000, 400  # past which neighbouring types share chances
FEW_ENTRIES = 20_000  # a program this small starts with all its constraints
MOST_ADDED = 8  # broken constraints a round, for each row and each column
MOST_WORK = 6e9  # entries of the matrix times steps of the solver, over all rounds
TIE_BREAK = 1e-8  # the weight of the other player's payoff


@dataclass(frozen=True, eq=False)
class Solved:
    """`chances[rows[t]]` are type t's, with a last column for the check if there are checks.

    Unless `settled`, some constraint is still broken. `bound` is on the learner's utility.
    """

    chances: Array
    rows: Array
    settled: bool
    bound: float


class Program:
    """`honest`: no type prefers another's chances. `obedient`: no action is advised where the
    learner would prefer another. An honest program serves the learner, and any other the user."""

    def __init__(
        self, game: GameTables, honest: bool, obedient: bool, checks: Checks | None = None
    ) -> None:
        self._game, self._honest, self._obedient = game, honest, obedient
        self.rows, (user, learner) = _shared_rows(game), (game.user, game.learner)
        self._fines = np.zeros(user.shape[1] + bool(checks))
        if checks:
            informed = np.arange(len(user)), game.informed_actions
            user = np.column_stack([user, user[informed]])
            learner = np.column_stack([learner, learner[informed] - checks.cost])
            self._fines[-1] = checks.fine
        self._shape = int(self.rows.max()) + 1, user.shape[1]
        self._stakes = np.ptp(game.user, axis=1, keepdims=True)
        self._stakes[self._stakes == 0] = 1.0
        self._user = (user - user.max(axis=1, keepdims=True)) / self._stakes
        self._for_learner, self._for_user = (self._summed(each) for each in (learner, user))

    def _summed(self, payoffs: Array) -> Array:
        """What each row of chances adds to the expectation of these payoffs, by action."""
        sums = np.zeros(self._shape)
        np.add.at(sums, self.rows, self._game.probs[:, None] * payoffs)
        return sums

    def solved(self) -> Solved | None:
        count, actions = self._shape
        envies = _first_pairs(self.rows, count, 2 * actions) & self._honest
        doubts = _first_pairs(np.arange(actions), actions, count) & self._obedient
        learner, user = _losses(self._for_learner), _losses(self._for_user)
        costs = (learner + TIE_BREAK * user if self._honest else user + TIE_BREAK * learner).ravel()
        totals = sparse.kron(sparse.eye_array(count), np.ones((1, actions))), np.ones(count)
        work, solved, batch = 0.0, None, 1
        while work < MOST_WORK and not (solved and solved.settled):
            rows = sparse.vstack([self._honesty(envies), self._obedience(doubts)])
            interior = self._honest and self._obedient and len(costs) > 2_000
            found = minimised(costs, (rows, np.zeros(rows.shape[0])), totals, interior=interior)
            if found is None:
                break
            work += rows.nnz * max(found.nit, rows.shape[0] * interior)
            chances = np.where(found.x > 1e-13, found.x, 0.0).reshape(self._shape)
            chances /= chances.sum(axis=1, keepdims=True)
            added = self._honest and _add_worst(envies, self._envy(chances), batch)
            added += self._obedient and _add_worst(doubts, self._doubt(chances), batch)
            batch = min(2 * batch, MOST_ADDED)
            bound = float((chances * self._for_learner).sum())
            solved = Solved(chances, self.rows, not added, bound)
        return solved

    def _honesty(self, pairs: Array) -> Any:
        """A row for each type and each other row of chances that `pairs` marks."""
        (types, others), (count, actions) = pairs.nonzero(), self._shape
        lying = self._user[types] - self._fines / self._stakes[types]
        places = np.stack([others, self.rows[types]], axis=1)[..., None] * actions
        values = np.stack([lying, -self._user[types]], axis=1)
        return _rows(values, places + np.arange(actions), count * actions)

    def _envy(self, chances: Array) -> Array:
        payoffs = self._user @ chances.T
        own = payoffs[np.arange(len(payoffs)), self.rows, None]
        return payoffs - chances @ self._fines / self._stakes - own

    def _obedience(self, pairs: Array) -> Any:
        (advised, others), (count, actions) = pairs.nonzero(), self._shape
        gains = (self._for_learner[:, others] - self._for_learner[:, advised]).T
        gains /= np.abs(gains).max(axis=1, keepdims=True).clip(min=1e-300)
        return _rows(gains, advised[:, None] + actions * np.arange(count), count * actions)

    def _doubt(self, chances: Array) -> Array:
        values = chances.T @ self._for_learner
        return (values - values.diagonal()[:, None]) / (
            np.ptp(self._for_learner, axis=1).max() or 1
        )


def _shared_rows(game: GameTables) -> Array:
    """In a large game, types that the learner and the user treat alike share a row of chances."""
    count, actions = game.user.shape
    if count * actions <= MOST_VARIABLES and count <= MOST_TYPES:
        return np.arange(count)
    order = np.lexsort((game.user.argmax(axis=1), game.informed_actions))
    return order.argsort() * min(MOST_TYPES, MOST_VARIABLES // actions) // 2 // count


def _losses(payoffs: Array) -> Array:
    losses = payoffs.max(axis=1, keepdims=True) - payoffs
    return losses / (losses.mean() or 1.0)


def _first_pairs(own: Array, count: int, entries: int) -> Array:
    """Marks every other place than each one's `own`, or in a large program its neighbours'."""
    apart = np.abs(own[:, None] - np.arange(count))
    if apart.size * entries <= FEW_ENTRIES:
        return apart > 0
    pairs = np.zeros(apart.shape, bool)
    pairs[np.arange(1, len(own)), own[:-1]] = pairs[np.arange(len(own) - 1), own[1:]] = True
    return pairs & (apart > 0)


def _add_worst(pairs: Array, excess: Array, batch: int) -> int:
    """Mark the most broken constraints of each row and each column, and count them."""
    excess = np.where(pairs, 0.0, excess)
    added = np.zeros(pairs.shape, bool)
    for axis in (0, 1):
        np.put_along_axis(
            added, np.argsort(-excess, axis).take(range(batch), axis, mode="clip"), True, axis
        )
    added &= excess > TOLERANCE
    pairs |= added
    return int(added.sum())


def _rows(values: Array, places: Array, width: int) -> Any:
    """A sparse row for each entry along the first axis."""
    starts = np.arange(len(values) + 1) * int(np.prod(values.shape[1:]))
    return sparse.csr_array((values.ravel(), places.ravel(), starts), (len(values), width))
