"""The tables that define a signaling game, and what can be read straight off them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from misreport.base.arrays import TIE, Array, expected, freeze, read_only
from misreport.base.guards import Guarded
from misreport.mechanisms.remedies import Checks

ROUNDING = 1e-9  # of what is at stake: a solver holds a player indifferent no more finely
MOST_SORTED = 10  # types or actions. The searches of a larger game lean on their order.


@dataclass(frozen=True, eq=False)
class Channel:
    """`chances[m, h]` is the chance that message m is heard as the h-th of these `names`."""

    chances: Array
    names: Sequence[str]


@dataclass(frozen=True, eq=False)
class GameTables(Guarded):
    """`user_table` and `learner_table` hold payoffs by type, message and action. Where neither
    depends on the message, that axis has one entry. `costs` are what each type pays to send each
    message. Every type has a chance above 0 in `probs`."""

    probs: Array
    user_table: Array
    learner_table: Array
    costs: Array
    types: Sequence[str]
    actions: Sequence[str]
    messages: Sequence[str]
    checks: Checks | None = None
    noise: Channel | None = None

    def __post_init__(self) -> None:
        freeze(self)

    @property
    def by_message(self) -> bool:
        """Whether a message changes what the actions pay."""
        return self.user_table.shape[1] > 1

    @cached_property
    def is_free(self) -> bool:
        """Whether messages differ in name alone: none costs more, changes a payoff or is noisy."""
        return not (self.by_message or self.noise or np.ptp(self.costs, axis=1).any())

    @cached_property
    def channel(self) -> Array:
        """By message sent and message heard."""
        return read_only(self.noise.chances if self.noise else np.eye(len(self.messages)))

    @property
    def heard(self) -> Sequence[str]:
        return self.noise.names if self.noise else self.messages

    @property
    def width(self) -> int:
        """The length of its longest list of names."""
        return max(map(len, (self.types, self.messages, self.heard, self.actions)))

    @property
    def user_cells(self) -> Array:
        """The user's payoff for every type, message and action, before costs."""
        return np.broadcast_to(self.user_table, (*self.costs.shape, len(self.actions)))

    @property
    def learner_cells(self) -> Array:
        return np.broadcast_to(self.learner_table, (*self.costs.shape, len(self.actions)))

    @property
    def net_cells(self) -> Array:
        """The user's, after costs."""
        return self.user_table - self.costs[..., None]

    @cached_property
    def user(self) -> Array:
        """By type and action. Where the message matters, it is the type's best for that action."""
        return self._for_known_action(self.user_table)

    @cached_property
    def learner(self) -> Array:
        return self._for_known_action(self.learner_table)

    def _for_known_action(self, table: Array) -> Array:
        if not self.by_message:
            return table[:, 0]
        net = self.net_cells
        liked = net >= net.max(axis=1, keepdims=True) - self.user_tolerance[:, None, None]
        sent = np.where(liked, self.learner_table, -np.inf).argmax(axis=1, keepdims=True)
        return read_only(np.take_along_axis(table, sent, axis=1)[:, 0])

    @cached_property
    def honest(self) -> Array:
        """Each type's truthful message: the one of its name, or else of its place in the list.

        Where the messages are too few, neighbouring types share one.
        """
        places, count = {name: place for place, name in enumerate(self.messages)}, len(self.types)
        if all(name in places for name in self.types):
            return read_only(np.array([places[name] for name in self.types]))
        return read_only(np.arange(count) * min(count, len(self.messages)) // count)

    @cached_property
    def user_tolerance(self) -> Array:
        """For each type, how far two payoffs may differ by rounding alone."""
        return TIE * np.abs(self.user_table).max(axis=(1, 2))

    @cached_property
    def learner_tolerance(self) -> Array:
        return TIE * np.abs(self.learner_table).max(axis=(1, 2))

    @cached_property
    def user_rounding(self) -> Array:
        """The same for the payoffs of lotteries that a solver has found."""
        return self.user_tolerance + ROUNDING * np.ptp(self.user_table, axis=(1, 2))

    @cached_property
    def learner_rounding(self) -> Array:
        return self.learner_tolerance + ROUNDING * np.ptp(self.learner_table, axis=(1, 2))

    @cached_property
    def liking(self) -> Array:
        """Each type's rank of each action, from 0 for its worst. Ties share a rank."""
        order = self.user.argsort(axis=1)
        rises = np.diff(np.take_along_axis(self.user, order, axis=1), axis=1)
        ranks = np.pad(rises > self.user_tolerance[:, None], ((0, 0), (1, 0))).cumsum(axis=1)
        return np.take_along_axis(ranks, order.argsort(axis=1), axis=1)

    @cached_property
    def sorted(self) -> tuple["GameTables", Array, Array]:
        """The game in an order that follows from its payoffs; and where each type and action went.

        Solvers settle ties by position, so in this order no tie depends on how the game was listed.
        """
        count, width = len(self.types), len(self.actions)
        if max(count, width) > MOST_SORTED:
            return self, np.arange(count), np.arange(width)
        cells = np.broadcast_arrays(self.probs[:, None, None], self.net_cells, self.learner_table)
        kinds = np.unique(np.reshape(cells, (3, -1)), axis=1, return_inverse=True)[1]
        kinds = kinds.reshape(count, -1, width)
        actions = np.lexsort(np.sort(kinds, axis=0).reshape(-1, width))
        types = np.lexsort(kinds[..., actions].reshape(count, -1).T)
        game = replace(
            self,
            probs=self.probs[types],
            user_table=self.user_table[types][..., actions],
            learner_table=self.learner_table[types][..., actions],
            costs=self.costs[types],
            types=[self.types[place] for place in types],
            actions=[self.actions[place] for place in actions],
        )
        return game, types.argsort(), actions.argsort()

    def best_actions(self, weights: Array) -> Array:
        """One best action for each row of weights on the types."""
        return self.best_by(weights @ self.user, weights @ self.learner, weights)

    def best_by(self, user: Array, learner: Array, weights: Array) -> Array:
        """The same, given each side's total from each action. Ties go the user's way."""
        least = learner.max(axis=-1) - weights @ self.learner_tolerance
        return np.where(learner >= least[..., None], user, -np.inf).argmax(axis=-1)

    @cached_property
    def blind_action(self) -> int:
        """What the learner does if it has only the prior."""
        return int(self.best_actions(self.probs))

    @cached_property
    def informed_actions(self) -> Array:
        """What it does if it knows the type."""
        return read_only(self.best_actions(np.eye(len(self.types))))

    @cached_property
    def informed_payoffs(self) -> Array:
        """The learner's and the user's by type, before costs, if the learner knows the type.

        Where the message matters it also commits, so that no equilibrium gives it more. It may
        then demand any message, with a lottery that the type likes as well as its safest message.
        """
        types = np.arange(len(self.probs))
        if not self.by_message:
            met = types, self.informed_actions
            return read_only(np.stack([self.learner[met], self.user[met]]))
        spare = self.net_cells - self.net_cells.min(axis=2).max(axis=1)[:, None, None]
        spare[np.abs(spare) <= self.user_tolerance[:, None, None]] = 0.0
        cells, best = np.stack([self.learner_cells, self.user_cells]), []
        # The best lottery has one action that the type accepts, and as much of another as it bears.
        for action in range(len(self.actions)):
            own, first = spare[..., [action]], cells[..., [action]]
            is_limited = (own >= 0) & (spare < 0)
            share = np.divide(own, own - spare, out=np.ones(spare.shape), where=is_limited)
            mixed = np.where(own >= 0, first + share * (cells - first), -np.inf)
            best.append(_learners_best(mixed.reshape(2, len(types), -1)))
        return read_only(_learners_best(np.stack(best, axis=2)))

    @cached_property
    def users_range(self) -> tuple[Array, float]:
        """Each type's least payoff after costs, and the most by which any type's can exceed it."""
        least = (self.user_table.min(axis=2) - self.costs).min(axis=1)
        most = (self.user_table.max(axis=2) - self.costs).max(axis=1)
        return read_only(least), float((most - least).max()) or 1.0

    @cached_property
    def ceiling(self) -> float:
        """No play gives the learner more."""
        return expected(self.probs, self.learner_table.max(axis=(1, 2)))

    def utilities(self, actions: Array | int) -> tuple[float, float]:
        """The learner's and the user's, if each type meets its action and pays no cost."""
        met = np.arange(len(self.probs)), actions
        return expected(self.probs, self.learner[met]), expected(self.probs, self.user[met])

    @property
    def informed_utilities(self) -> tuple[float, float]:
        learner, user = self.informed_payoffs
        return expected(self.probs, learner), expected(self.probs, user)


def _learners_best(payoffs: Array) -> Array:
    """Of payoffs by side, type and option, those of each type's best option for the learner."""
    return payoffs[:, np.arange(payoffs.shape[1]), payoffs[0].argmax(axis=1)]


def against(table: Array, answers: Array) -> Array:
    """A table's expectation by type and message, given the chances by message and action."""
    if table.shape[1] == 1:
        return table[:, 0] @ np.swapaxes(answers, -1, -2)
    return np.einsum("tma,...ma->...tm", table, answers)
