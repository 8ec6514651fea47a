"""How a learner answers each message, and what is best to tell it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from misreport.base.arrays import Array, drawn_from, expected, read_only
from misreport.base.errors import InputError
from misreport.base.guards import Guarded, protect
from misreport.mechanisms.remedies import Checks
from misreport.mechanisms.signaling.tables import GameTables, against


@dataclass(frozen=True, eq=False)
class SignalingRule(Guarded):
    """How the learner of a signaling game answers each message.

    Args:
        game: The game, as a learner policy is given it.
        chances: `chances[m, a]` is the chance of action a once it has heard message m.
        expected: The message that the rule counts on from each type, which settles its ties.
        mixing: The same as chances by type and message, where it counts on some type to mix.

    Example:
        >>> game = misreport.build_model("prosecutor").game
        >>> misreport.SignalingRule.certain(game, [0, 1]).chances.tolist()
        [[1.0, 0.0], [0.0, 1.0]]
    """

    game: GameTables
    chances: Array
    expected: Array | None = None
    mixing: Array | None = None

    def __post_init__(self) -> None:
        protect(self, "chances")
        shape, chances = (len(self.heard), len(self.game.actions)), self.chances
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

    @property
    def heard(self) -> list[str]:
        """The names of the rows of `chances`."""
        return list(self.game.heard)

    @property
    def sent(self) -> Array:
        """Which of the game's messages each of the rule's is, or goes with."""
        return np.arange(len(self.game.messages))

    @cached_property
    def answers(self) -> Array:
        """The chance of each action after each message is sent."""
        return self.game.channel @ self.chances if self.game.noise else self.chances

    def expectation(self, table: Array) -> Array:
        """Of a table of the game's payoffs, by type and by the rule's message."""
        return against(table[:, self.sent] if self.game.by_message else table, self.answers)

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
        return read_only(self.expectation(self.game.user_table) - self.costs)

    @property
    def learners_payoffs(self) -> Array:
        """What the learner can expect from each type and message."""
        return self.expectation(self.game.learner_table)

    @cached_property
    def best_messages(self) -> Array:
        """For each type. A tie goes to the expected message, then to the honest or first one."""
        rows, best = np.arange(len(self.payoffs)), self.regrets.argmin(axis=1)
        for by_type in (self.honest, self.expected):
            if by_type is not None:
                preferred = np.resize(by_type, len(rows))
                best = np.where(self.regrets[rows, preferred] == 0, preferred, best)
        return read_only(best)

    @cached_property
    def sending(self) -> Array:
        """Each type's chance of each message. It mixes as expected if that costs it nothing."""
        certain = (self.best_messages[:, None] == np.arange(self.costs.shape[1])).astype(float)
        if self.mixing is None:
            return certain
        return np.where(
            (self.mixing * self.regrets).any(axis=1, keepdims=True), certain, self.mixing
        )

    @cached_property
    def regrets(self) -> Array:
        """What each type loses by each message, against its best."""
        regrets = self.payoffs.max(axis=1, keepdims=True) - self.payoffs
        is_lottery = self.is_random or self.game.noise
        tolerance = self.game.user_rounding if is_lottery else self.game.user_tolerance
        return read_only(np.where(regrets > np.resize(tolerance, (len(regrets), 1)), regrets, 0.0))

    @property
    def is_followed(self) -> bool:
        """Whether every type's best message is the one that the rule expects."""
        return self.expected is None or bool((self.best_messages == self.expected).all())

    @property
    def is_random(self) -> bool:
        return bool(self.chances.max(axis=1).min() < 1)

    def outcomes(self, types: Array, messages: Array) -> Array:
        """The chance of each action, for each of these senders."""
        return self.answers[messages]

    def utilities(self) -> tuple[float, float]:
        """The learner's and the user's, when every type sends its best message."""
        learner, user = (
            (self.sending * p).sum(axis=1) for p in (self.learners_payoffs, self.payoffs)
        )
        return expected(self.game.probs, learner), expected(self.game.probs, user)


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
        answers = self.game.channel @ self.by_user if self.game.noise else self.by_user
        each = against(self.game.user_table, answers) - self.costs
        return read_only(each.reshape(-1, each.shape[2]))


@dataclass(frozen=True, eq=False)
class DirectRule(SignalingRule):
    """Users name their type. Unless messages are free, each name `demands` one of the game's.

    `expected` is each type's own row of `chances`; neighbours share one in a large game. Any
    further row is on offer, though no type is expected to want it.
    """

    expected: Array
    demands: Array | None = None

    @property
    def sent(self) -> Array:
        return np.zeros(len(self.chances), int) if self.demands is None else self.demands

    @cached_property
    def costs(self) -> Array:
        if self.demands is None:
            return np.broadcast_to(0.0, (len(self.expected), len(self.chances)))
        return read_only(self.game.costs[:, self.demands])

    @property
    def heard(self) -> list[str]:
        return self.messages

    @property
    def honest(self) -> Array:
        return self.expected

    @cached_property
    def messages(self) -> list[str]:
        names = np.array(self.game.types)
        sharing = [names[self.expected == row] for row in range(self.expected.max() + 1)]
        own = [f"{n[0]} and {len(n) - 1} more" if len(n) > 1 else str(n[0]) for n in sharing]
        others, actions = self.chances[len(own) :], self.game.actions
        if self.demands is None:
            return [*own, *(f"asks for {actions[action]}" for action in others.argmax(axis=1))]
        demanded = [self.game.messages[message] for message in self.demands.tolist()]
        named = [f"{name}, with {sent}" for name, sent in zip(own, demanded, strict=False)]
        counts = Counter(further := demanded[len(own) :])
        return named + [
            f"{sent} alone" if counts[sent] == 1 else f"asks for {actions[action]}, with {sent}"
            for sent, action in zip(further, others.argmax(axis=1), strict=True)
        ]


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

    def expectation(self, table: Array) -> Array:
        checked = np.einsum("tma,ta->tm", table, self.when_checked)
        checked = checked[:, self.sent] if self.game.by_message else checked
        return (1 - self.checks) * super().expectation(table) + self.checks * checked

    @cached_property
    def payoffs(self) -> Array:
        return read_only(self.expectation(self.game.user_table) - self.costs - self.fines)

    @cached_property
    def fines(self) -> Array:
        """What each type can expect to be fined for each message."""
        lying = self.expected[:, None] != np.arange(len(self.checks))
        return (self.price.fine if self.price else 0.0) * self.checks * lying

    @property
    def learners_payoffs(self) -> Array:
        return super().learners_payoffs - (self.price.cost if self.price else 0.0) * self.checks

    def outcomes(self, types: Array, messages: Array) -> Array:
        checks = self.checks[messages, None]
        return (1 - checks) * self.chances[messages] + checks * self.when_checked[types]

    @property
    def check_rate(self) -> float:
        return float(self.game.probs @ self.checks[self.best_messages]) if self.price else 0.0
