"""The linear programs: the best chance of each action for each type, under honesty or obedience.

Of the many constraints few bind, so a large program starts with those between neighbours, and
gains others as they are broken. Under squared loss the neighbours' are all that it needs.

Unless messages are free, the chances are of a message with an action. Each type is to send one
message, which is found by branch and bound. A user may also send any message and name no type, so
each message has a further row of chances for that.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from misreport.base.arrays import Array
from misreport.mechanisms.linear import TOLERANCE, minimised
from misreport.mechanisms.remedies import Checks
from misreport.mechanisms.signaling.beliefs import Beliefs
from misreport.mechanisms.signaling.tables import GameTables

MOST_VARIABLES, MOST_TYPES = 12_000, 400  # past which neighbouring types share chances
FEW_ENTRIES = 20_000  # a program this small starts with all its constraints
MOST_ADDED = 8  # broken constraints a round, for each row and each column
MOST_WORK = 6e9  # entries of the matrix times steps of the solver, over all rounds
MOST_BRANCHING = 1e7  # programs in a branch and bound, times the square of their variables
TIE_BREAK = 1e-8  # the weight of the other player's payoff


@dataclass(frozen=True, eq=False)
class Solved:
    """`chances[rows[t]]` are type t's, with a last column for the check if there are checks.

    Unless `settled`, some constraint is still broken. `bound` is on the learner's utility. Each
    row `demands` a message, unless they are free.
    """

    chances: Array
    rows: Array
    settled: bool
    bound: float
    demands: Array | None = None


class Program:
    """`honest`: no type prefers another's chances. `obedient`: no action is advised where the
    learner would prefer another. An honest program serves the learner, and any other the user."""

    def __init__(
        self, game: GameTables, honest: bool, obedient: bool, checks: Checks | None = None
    ) -> None:
        self._game, self._honest, self._obedient = game, honest, obedient
        self._messages = 1 if game.is_free else len(game.messages)
        user = game.user_table if game.is_free else game.net_cells
        learner = game.learner_table if game.is_free else game.learner_cells
        fines = np.zeros((self._messages, len(game.actions) + bool(checks)))
        if checks:
            informed = np.arange(len(user)), slice(None), game.informed_actions
            user = np.dstack([user, user[informed]])
            learner = np.dstack([learner, learner[informed] - checks.cost])
            fines[:, -1] = checks.fine
        user, learner = user.reshape(len(user), -1), learner.reshape(len(user), -1)
        self.rows, self._fines = _shared_rows(game, self._messages), fines.ravel()
        self._named = int(self.rows.max()) + 1
        self._shape = self._named + (0 if game.is_free else self._messages), user.shape[1]
        self._stakes = np.ptp(game.user_table, axis=(1, 2))[:, None]
        self._stakes[self._stakes == 0] = 1.0
        self._user = (user - user.max(axis=1, keepdims=True)) / self._stakes
        # The learner sees the message, so it can only think of another action after the same one.
        sent = np.arange(self._messages).repeat(fines.shape[1])
        self._comparable = (sent[:, None] == sent) & obedient
        # The constraints so far, which every branch goes on from.
        count, columns = self._shape
        self._envies = _first_pairs(self.rows, count, 2 * columns) & honest
        self._doubts = _first_pairs(np.arange(columns), columns, count) & self._comparable
        self._for_learner, self._for_user = (self._summed(each) for each in (learner, user))

    def _summed(self, payoffs: Array) -> Array:
        """What each row of chances adds to the expectation of these payoffs, by action."""
        sums = np.zeros(self._shape)
        np.add.at(sums, self.rows, self._game.probs[:, None] * payoffs)
        return sums

    def solved(self) -> Solved | None:
        if self._game.is_free:
            return self._relaxed((0, None))
        allowed = np.ones((self._shape[0], self._messages), bool)
        allowed[self._named :] = np.eye(self._messages)
        waiting, best, first = [allowed], None, None
        for _ in range(max(2, int(MOST_BRANCHING / self._for_learner.size**2))):
            allowed = waiting.pop()
            found = self._relaxed(self._bounds(allowed))
            if found and not (best and found.bound <= best.bound + self._negligible):
                first = first or found
                shares = found.chances.reshape(*allowed.shape, -1).sum(axis=2)
                if shares.max(axis=1).min() > 1 - TOLERANCE:
                    best = found
                else:
                    waiting += _branches(allowed, shares, with_guess=found is first)
            if not waiting:
                break
        if best is None or first is None:
            return None
        return self._demanding(replace(best, bound=first.bound) if waiting else best)

    @property
    def _negligible(self) -> float:
        return TOLERANCE * float(np.ptp(self._for_learner, axis=1).sum())

    def _bounds(self, allowed: Array) -> Array:
        """Advice on a message that comes with no name must be best for some belief."""
        most = allowed.repeat(self._shape[1] // self._messages, axis=1)
        most[self._named :] &= self._rational
        return np.column_stack([np.zeros(most.size), most.ravel()])

    @cached_property
    def _rational(self) -> Array | bool:
        if not self._obedient:
            return True
        return np.concatenate([*map(Beliefs(self._game).rational, range(self._messages))])

    def _demanding(self, solved: Solved) -> Solved:
        """By action alone. A message that some type is to send needs no further row."""
        chances = solved.chances.reshape(self._shape[0], self._messages, -1)
        demands = chances.sum(axis=2).argmax(axis=1)
        kept = ~np.isin(demands, demands[: self._named])
        kept[: self._named] = True
        return replace(solved, chances=chances.sum(axis=1)[kept], demands=demands[kept])

    def _relaxed(self, bounds: Any) -> Solved | None:
        (count, actions), envies, doubts = self._shape, self._envies, self._doubts
        learner, user = _losses(self._for_learner), _losses(self._for_user)
        costs = (learner + TIE_BREAK * user if self._honest else user + TIE_BREAK * learner).ravel()
        totals = sparse.kron(sparse.eye_array(count), np.ones((1, actions))), np.ones(count)
        work, solved, batch = 0.0, None, 1
        while work < MOST_WORK and not (solved and solved.settled):
            rows = sparse.vstack([self._honesty(envies), self._obedience(doubts)])
            interior = self._honest and self._obedient and len(costs) > 2_000
            found = minimised(costs, (rows, np.zeros(rows.shape[0])), totals, bounds, interior)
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
        gains = (values - values.diagonal()[:, None]) * self._comparable
        return gains / (np.ptp(self._for_learner, axis=1).max() or 1)


def is_solvable(game: GameTables) -> bool:
    """The rows for messages that come with no name cannot be merged, so they must be few."""
    return game.is_free or 4 * len(game.messages) ** 2 * len(game.actions) <= MOST_VARIABLES


def _branches(allowed: Array, shares: Array, with_guess: bool) -> list[Array]:
    """The most divided row is held to each message in turn. The last branch is tried first.

    The guess holds every row to its likeliest message, which often gives a good rule at once.
    """
    row, certain = shares.max(axis=1).argmin(), np.eye(allowed.shape[1], dtype=bool)
    is_row = np.arange(len(allowed))[:, None] == row
    branches = [np.where(is_row, certain[sent], allowed) for sent in shares[row].argsort()]
    return [*branches, certain[shares.argmax(axis=1)]] if with_guess else branches


def _shared_rows(game: GameTables, messages: int) -> Array:
    """In a large game, types that the learner and the user treat alike share a row of chances."""
    count, actions = len(game.types), len(game.actions) * messages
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
