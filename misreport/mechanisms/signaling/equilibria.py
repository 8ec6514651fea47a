"""The pure perfect Bayesian equilibria of a signaling game, each with what certifies it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from misreport.base.arrays import Array, expected
from misreport.mechanisms.signaling.beliefs import Beliefs
from misreport.mechanisms.signaling.ordered import best_runs, is_ordered
from misreport.mechanisms.signaling.rules import SignalingRule
from misreport.mechanisms.signaling.search import Search
from misreport.mechanisms.signaling.tables import GameTables

MOST_LISTED = 200


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """`sent` is each type's message, and `answers` the action after each message.

    `unsent` holds the learner's belief after each message that nobody sends.
    """

    game: GameTables
    sent: Array
    answers: Array
    unsent: dict[int, Array]

    @cached_property
    def rule(self) -> SignalingRule:
        return SignalingRule.certain(self.game, self.answers, self.sent)

    @property
    def outcome(self) -> Array:
        return self.answers[self.sent]

    @property
    def payoffs(self) -> Array:
        """The user's, by type."""
        types = np.arange(len(self.sent))
        return self.game.user[types, self.outcome] - self.game.costs[types, self.sent]

    @cached_property
    def utilities(self) -> tuple[float, float]:
        """The learner's and the user's."""
        return self.game.utilities(self.outcome)[0], expected(self.game.probs, self.payoffs)

    @property
    def kind(self) -> str:
        used = len(np.unique(self.sent))
        if used == 1:
            return "pooling"
        return "separating" if used == len(self.sent) else "partly pooling"

    def belief(self, message: int) -> Array:
        if message in self.unsent:
            return self.unsent[message]
        weights = self.game.probs * (self.sent == message)
        return weights / weights.sum()

    def regrets(self) -> tuple[float, float]:
        """The certificate, from the strategies alone: the most that any type gains by another
        message, and that the learner gains by another action after any message."""
        game, messages = self.game, np.arange(len(self.answers))
        tempted = (game.user[:, self.answers] - game.costs).max(axis=1) - self.payoffs
        beliefs = np.array([self.belief(message) for message in messages.tolist()])
        values = beliefs @ game.learner
        missed = values.max(axis=1) - values[messages, self.answers]
        return (
            float(tempted.max(where=tempted > game.user_tolerance, initial=0.0)),
            float(missed.max(where=missed > 1e3 * beliefs @ game.learner_tolerance, initial=0.0)),
        )


class Equilibria:
    """Those with one outcome count as one. They are ranked for the learner, and then the user."""

    def __init__(self, game: GameTables) -> None:
        self.game, self.beliefs = game, Beliefs(game)

    @cached_property
    def best(self) -> tuple[Equilibrium | None, bool]:
        """The first, if any was found, and whether it is sure that none is better."""
        game = self.game
        if game.is_free and is_ordered(game):
            outcome = best_runs(game, obeyed=True)
            if (used := len(np.unique(outcome))) <= len(game.messages):
                return self._free(outcome if used > 1 else self._blind), True
        search, best = Search(game), self._free(self._blind) if game.is_free else None
        ceiling = game.utilities(game.informed_actions)[0]
        for found in self._found(search):
            best = max(filter(None, (best, found)), key=self._rank)
            search.floor = best.utilities[0] - self._tolerance
        return best, search.complete or (best is not None and best.utilities[0] >= ceiling)

    @cached_property
    def listed(self) -> tuple[list[Equilibrium], bool]:
        """As many as were found, `best` first, and whether they are all."""
        search, best = Search(self.game), self.best[0]
        found = sorted(islice(self._found(search), MOST_LISTED + 1), key=self._rank, reverse=True)
        if best is not None:
            found = [best, *(each for each in found if _differ(each, best))]
        return found[:MOST_LISTED], search.complete

    def is_intuitive(self, equilibrium: Equilibrium) -> bool:
        return self.beliefs.is_intuitive(equilibrium.payoffs, np.array([*equilibrium.unsent], int))

    @property
    def _blind(self) -> Array:
        return np.full(len(self.game.types), self.game.blind_action)

    @cached_property
    def _tolerance(self) -> float:
        return float(self.game.probs @ self.game.learner_tolerance) or 1e-300

    def _rank(self, equilibrium: Equilibrium) -> tuple[int, float]:
        return round(equilibrium.utilities[0] / self._tolerance), equilibrium.utilities[1]

    def _found(self, search: Search) -> Iterator[Equilibrium]:
        for chosen, harmless in search:
            if found := self._free(chosen) if self.game.is_free else self._costly(chosen, harmless):
                yield found

    def _free(self, outcome: Array) -> Equilibrium:
        """The types who meet one action send one message. An unsent message is read as a sent one.

        Where each type has an honest message, a pool sends that of its first type.
        """
        game, count = self.game, len(self.game.messages)
        _, firsts, pools = np.unique(outcome, return_index=True, return_inverse=True)
        has_own = len(set(game.honest)) == len(outcome)
        labels = game.honest[firsts] if has_own else firsts.argsort().argsort()
        read_as = np.full(count, pools[0])
        read_as[game.honest] = pools
        read_as[labels] = np.arange(len(labels))
        weights = game.probs * (pools == np.arange(len(labels))[:, None])
        beliefs = weights / weights.sum(axis=1, keepdims=True)
        unsent = {m: beliefs[read_as[m]] for m in np.setdiff1d(np.arange(count), labels).tolist()}
        return Equilibrium(game, labels[pools], outcome[firsts][read_as], unsent)

    def _costly(self, chosen: Array, harmless: Array) -> Equilibrium | None:
        """An unsent message needs an answer that tempts no type, and that some belief supports."""
        count = len(self.game.messages)
        sent, outcome = np.divmod(chosen, len(self.game.actions))
        answers, unsent = np.zeros(count, int), {}
        answers[sent] = outcome
        for message in np.setdiff1d(np.arange(count), sent).tolist():
            for action in np.flatnonzero(harmless.reshape(count, -1)[message]).tolist():
                if (belief := self.beliefs.supporting(action)) is not None:
                    answers[message], unsent[message] = action, belief
                    break
            else:
                return None
        return Equilibrium(self.game, sent, answers, unsent)


def _differ(one: Equilibrium, other: Equilibrium) -> bool:
    return bool((one.sent != other.sent).any() or (one.outcome != other.outcome).any())
