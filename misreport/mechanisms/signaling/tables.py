"""The tables that define a signaling game, and what can be read straight off them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from misreport.base.arrays import TIE, Array, expected, freeze, read_only
from misreport.base.guards import Guarded
from misreport.mechanisms.remedies import Checks


@dataclass(frozen=True, eq=False)
class GameTables(Guarded):
    """`user` and `learner` hold payoffs by type and action, and `costs` what each type pays to
    send each message. Every type has a chance above 0 in `probs`."""

    probs: Array
    user: Array
    learner: Array
    costs: Array
    types: Sequence[str]
    actions: Sequence[str]
    messages: Sequence[str]
    checks: Checks | None = None

    def __post_init__(self) -> None:
        freeze(self)

    @cached_property
    def is_free(self) -> bool:
        """Whether no message costs any type more than another does."""
        return not np.ptp(self.costs, axis=1).any()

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
        return TIE * np.abs(self.user).max(axis=1)

    @cached_property
    def learner_tolerance(self) -> Array:
        return TIE * np.abs(self.learner).max(axis=1)

    @cached_property
    def liking(self) -> Array:
        """Each type's rank of each action, from 0 for its worst. Ties share a rank."""
        order = self.user.argsort(axis=1)
        rises = np.diff(np.take_along_axis(self.user, order, axis=1), axis=1)
        ranks = np.pad(rises > self.user_tolerance[:, None], ((0, 0), (1, 0))).cumsum(axis=1)
        return np.take_along_axis(ranks, order.argsort(axis=1), axis=1)

    def optimal(self, weights: Array) -> Array:
        """Which actions are best for the learner, for each row of weights on the types."""
        values = weights @ self.learner
        return values >= (values.max(axis=-1) - weights @ self.learner_tolerance)[..., None]

    def best_actions(self, weights: Array) -> Array:
        """One best action for each row of weights. Ties go the user's way."""
        return np.where(self.optimal(weights), weights @ self.user, -np.inf).argmax(axis=-1)

    @cached_property
    def blind_action(self) -> int:
        """What the learner does if it has only the prior."""
        return int(self.best_actions(self.probs))

    @cached_property
    def informed_actions(self) -> Array:
        """What it does if it knows the type: the first of its best actions."""
        least = self.learner.max(axis=1) - self.learner_tolerance
        return read_only((self.learner >= least[:, None]).argmax(axis=1))

    def utilities(self, actions: Array | int) -> tuple[float, float]:
        """The learner's and the user's, if each type meets its action and sends nothing."""
        met = np.arange(len(self.probs)), actions
        return expected(self.probs, self.learner[met]), expected(self.probs, self.user[met])
