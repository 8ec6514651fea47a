"""How the users and the learner of a signaling game play."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from misreport.agents.policies.base import Policy, ReporterPolicy, View
from misreport.agents.policies.choice import exponential_weights, mostly_greedy, table_of, updated
from misreport.agents.policies.remedies import add_remedies
from misreport.base.arrays import Array, drawn_from
from misreport.base.errors import InputError, counted
from misreport.base.ranges import Count, NonNegative, Share
from misreport.mechanisms.remedies import NO_REPORTS
from misreport.mechanisms.signaling.game import SignalingGame
from misreport.mechanisms.signaling.opponents import HEDGING, largest_stake
from misreport.mechanisms.signaling.rules import DirectRule, SignalingRule


@dataclass(frozen=True, eq=False)
class SignalingView(View):
    """What a cohort of users knows: each one's type, by its place in `game.types`, and the rule."""

    truth: Array
    rule: SignalingRule
    game: SignalingGame
    rng: np.random.Generator

    @property
    def places(self) -> Array:
        """Each user's row in the rule's `payoffs`, `regrets` and `best_messages`."""
        return self.rule.places(self.agents, self.truth)


class SignalingUserPolicy(ReporterPolicy):
    """How users of a signaling game choose messages. A subclass writes `report`.

    Example:
        >>> class Silent(misreport.SignalingUserPolicy):
        ...     name = "silent"
        ...
        ...     def report(self, view):
        ...         return 0 * view.truth
        >>> misreport.testing.check(Silent)
    """

    noun, takes_common = "signaling user policy", False

    @abstractmethod
    def report(self, view: SignalingView) -> Array:
        """One message for each user, by its place in `view.rule.messages`."""


class SignalingLearnerPolicy(Policy):
    """How the learner of a signaling game answers. A subclass writes `rule`.

    It may write `learn(game, heard, actions, truth)`, to see the types behind the messages once it
    has acted on them.

    Example:
        >>> class Stubborn(misreport.SignalingLearnerPolicy):
        ...     name = "stubborn"
        ...
        ...     def rule(self, game):
        ...         return misreport.SignalingRule.certain(game, [0] * len(game.messages))
        >>> misreport.testing.check(Stubborn)
    """

    noun = "signaling learner policy"
    # If true, `learn` is also given the messages as they were sent, on which payoffs may depend.
    learns_sent: ClassVar[bool] = False

    @abstractmethod
    def rule(self, game: SignalingGame) -> SignalingRule:
        """How the learner will answer this round. It has seen no type and no message yet."""


def _equilibrium(game: SignalingGame, rank: int) -> SignalingRule:
    listed = (game.equilibria.best if rank == 1 else game.equilibria.listed).found
    if not listed:
        raise InputError(
            "the game is so large that no equilibrium was found. Give the users the policy hedge, "
            "and the learner adaptive; or in a tournament, name other policies than equilibrium."
        )
    if rank > len(listed):
        raise InputError(f"rank: `solve` lists only {counted(len(listed), 'outcome')}. Lower it.")
    return listed[rank - 1].rule


class Truthful(SignalingUserPolicy, built_in=True):
    """Sends its type's honest message."""

    name = "truthful"

    def report(self, view: SignalingView) -> Array:
        return view.rule.honest[view.truth]


class Babble(SignalingUserPolicy, built_in=True):
    """Sends one of its cheapest messages at random."""

    name = "babble"

    def report(self, view: SignalingView) -> Array:
        costs = view.rule.costs[view.truth]
        return drawn_from(costs == costs.min(axis=1, keepdims=True), view.rng.random(len(costs)))


class Following(SignalingUserPolicy):
    """Sends the messages that some rule counts on, so an audit knows their chances exactly."""

    @abstractmethod
    def plan(self, view: SignalingView) -> tuple[Array, Array | None]:
        """The message for each row of the rule; and the chances of each, if some type mixes."""

    def report(self, view: SignalingView) -> Array:
        sent, mixing = self.plan(view)
        if mixing is None:
            return sent[view.places if len(sent) > len(view.game.types) else view.truth]
        return drawn_from(mixing[view.truth], view.rng.random(len(view.truth)))


class BestResponse(Following, built_in=True):
    """Sends the message that does best against the learner's present rule."""

    name = "best-response"

    def plan(self, view: SignalingView) -> tuple[Array, Array | None]:
        rule = view.rule
        return rule.best_messages, None if rule.mixing is None else rule.sending


class UsersEquilibrium(Following, built_in=True):
    """Plays its part in the equilibrium that is best for the learner, or of this `rank`."""

    name = "equilibrium"
    suits_one_rule = True

    def __init__(self, rank: Count = 1) -> None:
        self.rank = rank

    def plan(self, view: SignalingView) -> tuple[Array, Array | None]:
        # A remedy that has users name their type makes a game of its own.
        is_direct = isinstance(view.rule, DirectRule)
        rule = view.rule if is_direct else _equilibrium(view.game, self.rank)
        assert rule.expected is not None
        return rule.expected, rule.mixing


class Hedge(SignalingUserPolicy, built_in=True):
    """Favours the messages that would have served its present type best in recent rounds."""

    name = "hedge"

    def __init__(
        self, discount: Share = HEDGING.discount, eagerness: NonNegative = HEDGING.eagerness
    ) -> None:
        self.discount, self.eagerness = discount, eagerness

    def reset(self, count: int, rng: np.random.Generator) -> None:
        # Past rules are public, so all who meet one rule would keep this same table.
        self.losses: Array = np.zeros((0, 0))

    def resize(self, kept: Array, added: int, rng: np.random.Generator) -> None:
        """Nothing is kept by user."""

    def report(self, view: SignalingView) -> Array:
        if self.losses.shape != view.rule.payoffs.shape:
            self.losses = np.zeros(view.rule.payoffs.shape)
        return self.choose(view)

    def choose(self, view: SignalingView) -> Array:
        return exponential_weights(self.losses[view.places], self.eagerness, view.rng)

    def learn(self, view: SignalingView, reports: Array, utilities: Array) -> None:
        if self.losses.shape == view.rule.payoffs.shape:
            self.losses = self.losses_after(view)

    def losses_after(self, view: SignalingView) -> Array:
        return self.discount * self.losses + view.rule.regrets / largest_stake(view.game.user_table)


class UserTables(SignalingUserPolicy):
    """Each user keeps a number for each type and message. Other messages start a fresh table."""

    initial: float

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.tables = np.zeros((count, 0, 0))

    def resize(self, kept: Array, added: int, rng: np.random.Generator) -> None:
        fresh = table_of(added, *self.tables.shape[1:]) + self.initial
        self.tables = np.concatenate([self.tables[kept], fresh])

    def rows(self, view: SignalingView) -> Array:
        """Each user's, for its present type."""
        if self.tables.shape[1:] != view.rule.costs.shape:
            self.tables = table_of(len(self.tables), *view.rule.costs.shape) + self.initial
        return self.tables[view.agents, view.truth]

    def learn(self, view: SignalingView, reports: Array, utilities: Array) -> None:
        if self.tables.shape[1:] == view.rule.costs.shape:
            self.update(view, (view.agents, view.truth, reports), utilities)

    @abstractmethod
    def update(self, view: SignalingView, tried: tuple[Array, ...], utilities: Array) -> None: ...


class UsersQLearning(UserTables, built_in=True):
    """Learns the value of each message for each type, from its own utility alone.

    It tries every message once before it compares them.
    """

    name, initial = "q-learning", np.inf

    def __init__(self, rate: Share = 0.1, exploration: Share = 0.05) -> None:
        self.rate, self.exploration = rate, exploration

    def report(self, view: SignalingView) -> Array:
        return mostly_greedy(self.rows(view), self.exploration, view.rng)

    def update(self, view: SignalingView, tried: tuple[Array, ...], utilities: Array) -> None:
        self.tables[tried] = updated(self.tables[tried], utilities, self.rate)


def _believed(game: SignalingGame) -> tuple[Array, Array, Array]:
    """For each message heard, both sides' totals by action if users are honest, and the weights on
    the types behind them. What honest users are never heard to say could come from any type."""
    weights, honest = game.probs * game.channel[game.honest].T, game.honest
    is_unheard, met = ~weights.any(axis=1, keepdims=True), (np.arange(len(honest)), honest)
    sources = game.channel.T + ~game.channel.T.any(axis=1, keepdims=True)
    sources /= sources.sum(axis=1, keepdims=True)

    def totals(table: Array, cells: Array) -> Array:
        by_prior = np.tensordot(game.probs, table, 1)
        by_prior = sources @ by_prior if game.by_message else by_prior
        return np.where(is_unheard, by_prior, weights @ cells[met])

    user = totals(game.user_table, game.user_cells)
    learner = totals(game.learner_table, game.learner_cells)
    return user, learner, np.where(is_unheard, game.probs, weights)


def summed(game: SignalingGame, cells: Array, heard: Array, truth: Array, sent: Array) -> Array:
    """By message heard and action, the total of these payoffs over one round's users."""
    shape = len(game.heard), *game.costs.shape
    kinds, counts = np.unique(np.ravel_multi_index((heard, truth, sent), shape), return_counts=True)
    heard, truth, sent = np.unravel_index(kinds, shape)
    totals = np.zeros((len(game.heard), len(game.actions)))
    np.add.at(totals, heard, counts[:, None] * cells[truth, sent])
    return totals


class _Fixed(SignalingLearnerPolicy):
    """Its rule is made once, so that what users work out about it is also worked out once."""

    _rule: SignalingRule | None = None

    @abstractmethod
    def answers(self, game: SignalingGame) -> Array:
        """The action after each message."""

    def rule(self, game: SignalingGame) -> SignalingRule:
        if self._rule is None or self._rule.game is not game:
            self._rule = SignalingRule.certain(game, self.answers(game))
        return self._rule


class Credulous(_Fixed, built_in=True):
    """Believes the message."""

    name = "credulous"

    def answers(self, game: SignalingGame) -> Array:
        return game.best_by(*_believed(game))


class Ignore(_Fixed, built_in=True):
    """Takes the action that is best under the prior, whatever it hears."""

    name = "ignore"

    def answers(self, game: SignalingGame) -> Array:
        return np.full(len(game.heard), game.blind_action)


class LearnersEquilibrium(SignalingLearnerPolicy, built_in=True):
    """Plays its part in the equilibrium that is best for the learner, or of this `rank`."""

    name = "equilibrium"

    def __init__(self, rank: Count = 1) -> None:
        self.rank = rank

    def rule(self, game: SignalingGame) -> SignalingRule:
        return _equilibrium(game, self.rank)


class Adaptive(SignalingLearnerPolicy, built_in=True):
    """Takes the best action for the types that it has seen behind each message.

    It starts out credulous. A belief stays put while its message is unused, and a `rate` of 0
    never forgets.
    """

    name, learns_sent = "adaptive", True

    def __init__(self, rate: Share = 0.05) -> None:
        self.rate = rate

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.seen: tuple[Array, Array, Array] | None = None

    def rule(self, game: SignalingGame) -> SignalingRule:
        return SignalingRule.certain(game, game.best_by(*self._seen(game)))

    def learn(
        self, game: SignalingGame, heard: Array, actions: Array, truth: Array, sent: Array
    ) -> None:
        user, learner, weights = seen = self._seen(game)
        for totals in seen:
            totals[np.unique(heard)] *= 1 - self.rate
        np.add.at(weights, (heard, truth), 1.0)
        user += summed(game, game.user_cells, heard, truth, sent)
        learner += summed(game, game.learner_cells, heard, truth, sent)

    def _seen(self, game: SignalingGame) -> tuple[Array, Array, Array]:
        if self.seen is None:
            self.seen = _believed(game)
        return self.seen


class LearnerTable(SignalingLearnerPolicy):
    """Keeps a number for each message heard and each action."""

    initial: float
    learns_sent = True

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self._table: Array | None = None

    def table(self, game: SignalingGame) -> Array:
        if self._table is None:
            self._table = np.full((len(game.heard), len(game.actions)), float(self.initial))
        return self._table


class LearnersQLearning(LearnerTable, built_in=True):
    """Learns the value of each action after each message, from its own payoffs alone.

    It tries every action once before it compares them.
    """

    name, initial = "q-learning", np.inf

    def __init__(self, rate: Share = 0.1, exploration: Share = 0.05) -> None:
        self.rate, self.exploration = rate, exploration

    def rule(self, game: SignalingGame) -> SignalingRule:
        greedy = np.eye(len(game.actions))[self.table(game).argmax(axis=1)]
        share = self.exploration
        return SignalingRule(game, (1 - share) * greedy + share / len(game.actions))

    def learn(
        self, game: SignalingGame, heard: Array, actions: Array, truth: Array, sent: Array
    ) -> None:
        values, earned = self.table(game).reshape(-1), game.learner_cells[truth, sent, actions]
        tried, places = np.unique(heard * len(game.actions) + actions, return_inverse=True)
        means = np.bincount(places, earned) / np.bincount(places)
        values[tried] = updated(values[tried], means, self.rate)


add_remedies(SignalingLearnerPolicy, NO_REPORTS)
