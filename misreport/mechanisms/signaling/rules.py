"""How a learner answers each message, and what is best to tell it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from misreport.base.arrays import Array, drawn_from, expected, read_only
from misreport.base.errors import InputError
from misreport.base.guards import Guarded, protect
from misreport.mechanisms.remedies import Checks
from misreport.mechanisms.signaling.tables import GameTables

# A program holds users indifferent only to within this share of what is at stake for them.
LOTTERY_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class SignalingRule(Guarded):
    """How the learner of a signaling game answers each message.

    Args:
        game: The game, as a learner policy is given it.
        chances: `chances[m, a]` is the chance of action a after message m.
        expected: The message that the rule counts on from each type, which settles its ties.

    Example:
        >>> game = misreport.build_model("prosecutor").game
        >>> misreport.SignalingRule.certain(game, [0, 1]).chances.tolist()
        [[1.0, 0.0], [0.0, 1.0]]
    """

    game: GameTables
    chances: Array
    expected: Array | None = None

    def __post_init__(self) -> None:
        protect(self, "chances")
        shape, chances = (self.costs.shape[1], len(self.game.actions)), self.chances
        if chances.shape != shape or not (
            chances.min() >= 0 and np.abs(chances.sum(axis=1) - 1).max() < 1e-6
        ):
            raise InputError(
                f"a rule needs chances of shape {shape}, a row for each message that sums to 1."
            )

    @classmethod
    def certain(cls, game: GameTables, actions: Array, expected: Array | None = None) -> Self:
        """One action for each message."""
        return cls(game, np.eye(len(game.actions))[actions], expected)

    @property
    def costs(self) -> Array:
        return self.game.costs

    @property
    def honest(self) -> Array:
        """Each type's truthful message."""
        return self.game.honest

    @property
    def messages(self) -> list[str]:
        return list(self.game.messages)

    def places(self, users: Array, types: Array) -> Array:
        """These users' rows in `payoffs`, `regrets` and `best_messages`."""
        return types

    def chosen(self, users: Array, messages: Array, coins: Array) -> Array:
        """The action after each of these users' messages, given a coin from 0 to 1."""
        if self.is_random:
            return drawn_from(self.chances[messages], coins)
        return self.chances.argmax(axis=1)[messages]

    @cached_property
    def payoffs(self) -> Array:
        """What each type can expect from each message."""
        return read_only(self.game.user @ self.chances.T - self.costs)

    @cached_property
    def best_messages(self) -> Array:
        """For each type. A tie goes to the expected message, then to the honest or first one."""
        types, best = np.arange(len(self.payoffs)), self.regrets.argmin(axis=1)
        for preferred in (self.honest, self.expected):
            if preferred is not None:
                best = np.where(self.regrets[types, preferred] == 0, preferred, best)
        return read_only(best)

    @cached_property
    def regrets(self) -> Array:
        """What each type loses by each message, against its best."""
        regrets, tolerance = (
            self.payoffs.max(axis=1, keepdims=True) - self.payoffs,
            self.game.user_tolerance,
        )
        if self.is_random:
            tolerance = tolerance + LOTTERY_TOLERANCE * np.ptp(self.game.user, axis=1)
        return read_only(np.where(regrets > tolerance[:, None], regrets, 0.0))

    @property
    def is_random(self) -> bool:
        return bool(self.chances.max(axis=1).min() < 1)

    def outcomes(self, types: Array, messages: Array) -> Array:
        """The chance of each action, for each of these senders."""
        return self.chances[messages]

    def utilities(self) -> tuple[float, float]:
        """The learner's and the user's, when every type sends its best message."""
        game, sent = self.game, self.best_messages
        types = np.arange(len(sent))
        learner = (self.outcomes(types, sent) * game.learner).sum(axis=1)
        return expected(game.probs, learner), expected(game.probs, self.payoffs[types, sent])


@dataclass(frozen=True, eq=False, kw_only=True)
class PairedRule(SignalingRule):
    """Each user meets a rule of its own, `by_user[u]`, and `chances` is their mean."""

    by_user: Array

    def places(self, users: Array, types: Array) -> Array:
        return users * len(self.game.types) + types

    def chosen(self, users: Array, messages: Array, coins: Array) -> Array:
        return drawn_from(self.by_user[users, messages], coins)

    @cached_property
    def payoffs(self) -> Array:
        each = self.game.user @ self.by_user.transpose(0, 2, 1) - self.costs
        return read_only(each.reshape(-1, each.shape[2]))

    @cached_property
    def best_messages(self) -> Array:
        return read_only(self.payoffs.argmax(axis=1))

    @cached_property
    def regrets(self) -> Array:
        regrets = self.payoffs.max(axis=1, keepdims=True) - self.payoffs
        return read_only(regrets * (regrets > self.game.user_tolerance.max()))


@dataclass(frozen=True, eq=False)
class DirectRule(SignalingRule):
    """Users name their type, at no cost, in place of the game's messages.

    `expected` is each type's own row of `chances`; neighbours share one in a large game. Any
    further row asks for an action that is on offer, though no type is expected to want it.
    """

    expected: Array

    @property
    def costs(self) -> Array:
        return np.broadcast_to(0.0, (len(self.expected), len(self.chances)))

    @property
    def honest(self) -> Array:
        return self.expected

    @property
    def messages(self) -> list[str]:
        names = np.array(self.game.types)
        sharing = [names[self.expected == row] for row in range(self.expected.max() + 1)]
        own = [f"{n[0]} and {len(n) - 1} more" if len(n) > 1 else str(n[0]) for n in sharing]
        asked = self.chances[len(own) :].argmax(axis=1)
        return [*own, *(f"asks for {self.game.actions[action]}" for action in asked)]


@dataclass(frozen=True, eq=False, kw_only=True)
class CheckingRule(DirectRule):
    """After message m, with chance `checks[m]`, the action is drawn from `when_checked` by the
    user's true type. With no `price` that is no check, but a way of reporting that binds the user.
    """

    checks: Array
    when_checked: Array
    price: Checks | None

    @property
    def is_random(self) -> bool:
        return True

    @cached_property
    def payoffs(self) -> Array:
        user, lying = self.game.user, self.expected[:, None] != np.arange(len(self.checks))
        fines = (self.price.fine if self.price else 0.0) * lying
        checked = (user * self.when_checked).sum(axis=1, keepdims=True) - fines
        return read_only((1 - self.checks) * (user @ self.chances.T) + self.checks * checked)

    def outcomes(self, types: Array, messages: Array) -> Array:
        checks = self.checks[messages, None]
        return (1 - checks) * self.chances[messages] + checks * self.when_checked[types]

    @property
    def check_rate(self) -> float:
        return float(self.game.probs @ self.checks[self.best_messages]) if self.price else 0.0

    def utilities(self) -> tuple[float, float]:
        learner, user = super().utilities()
        return learner - (self.price.cost * self.check_rate if self.price else 0.0), user
