"""The perfect Bayesian equilibria of a signaling game, pure and mixed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from misreport.base.arrays import Array, expected
from misreport.mechanisms.signaling import certificate, extreme
from misreport.mechanisms.signaling.beliefs import Beliefs
from misreport.mechanisms.signaling.ordered import best_runs, is_ordered
from misreport.mechanisms.signaling.rules import SignalingRule
from misreport.mechanisms.signaling.search import Search
from misreport.mechanisms.signaling.tables import GameTables, against
from misreport.mechanisms.signaling.tracing import Tracing, is_traceable

MOST_LISTED, MOST_CELLS = 200, 20_000_000  # equilibria, and chances in all of them


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """`sending` has chances by type and message, and `answering` by message heard and action.

    `unheard` holds the learner's belief after each message that it never hears.
    """

    game: GameTables
    sending: Array
    answering: Array
    unheard: dict[int, Array]

    @cached_property
    def rule(self) -> SignalingRule:
        mixing = self.sending if self.sending.max(axis=1).min() < 1 else None
        return SignalingRule(self.game, self.answering, self.sending.argmax(axis=1), mixing)

    @cached_property
    def used(self) -> Array:
        """The messages that some type sends."""
        return np.flatnonzero(self.sending.any(axis=0))

    @property
    def answers(self) -> Array:
        """By message sent and action."""
        return self.game.channel @ self.answering if self.game.noise else self.answering

    @property
    def outcome(self) -> Array:
        """By type and action."""
        return self.sending[:, self.used] @ self.answers[self.used]

    @cached_property
    def payoffs(self) -> Array:
        """The user's, by type."""
        return self._by_type(self.game.user_table) - (self.sending * self.game.costs).sum(axis=1)

    def _by_type(self, table: Array) -> Array:
        if self.game.by_message:
            return (self.sending * against(table, self.answers)).sum(axis=1)
        return (self.outcome * table[:, 0]).sum(axis=1)

    @cached_property
    def utilities(self) -> tuple[float, float]:
        """The learner's and the user's."""
        probs, learners = self.game.probs, self._by_type(self.game.learner_table)
        return expected(probs, learners), expected(probs, self.payoffs)

    @property
    def is_mixed(self) -> bool:
        """Whether anyone tosses a coin in play."""
        answers = np.delete(self.answering, list(self.unheard), axis=0)
        return bool(min(self.sending.max(axis=1).min(), answers.max(axis=1).min()) < 1)

    @property
    def kind(self) -> str:
        if np.allclose(self.sending, self.sending[0], rtol=0):
            return "pooling"
        if np.count_nonzero(self.sending, axis=0).max() == 1:
            return "separating"
        return "hybrid" if self.sending.max(axis=1).min() < 1 else "partly pooling"

    def belief(self, heard: int) -> Array:
        """By type."""
        belief = certificate.posterior(self.game, self.sending, heard)
        return (self.unheard[heard] if belief is None else belief).sum(axis=1)

    @cached_property
    def regrets(self) -> tuple[float, float]:
        return certificate.regrets(self.game, self.sending, self.answering, self.unheard)


@dataclass(frozen=True, eq=False)
class Sought:
    """Some equilibria, best for the learner first, and in words what was `searched` for them.

    It is `exact` if none is better for the learner, and `complete` if no outcome is left out.
    """

    found: list[Equilibrium]
    exact: bool
    complete: bool
    searched: str


class Equilibria:
    """Those with one outcome count as one. They are ranked for the learner, and then the user.

    A small game has all its extreme equilibria listed. In a larger one the pure ones are searched,
    and mixed ones are traced from several starts.
    """

    def __init__(self, game: GameTables) -> None:
        self.game, self.beliefs = game, Beliefs(game)
        self._steps = [extreme.ranking_tolerance(game, for_user) for for_user in (False, True)]
        self._most = int(np.clip(MOST_CELLS // game.costs.size, 2, MOST_LISTED))

    @cached_property
    def best(self) -> Sought:
        """It may leave out all but the first, which is quicker in a large game."""
        return self._extreme or self._sampled()

    @cached_property
    def listed(self) -> Sought:
        if (best := self.best) is self._extreme or self.game.noise:
            return best
        pure = islice(self._pure(Search(self.game, effort=0.5)), self._most)
        found = self._ranked([*best.found, *pure])
        return Sought(found, best.exact, False, best.searched)

    @cached_property
    def _extreme(self) -> Sought | None:
        """None if the game is too large, or so nearly degenerate that rounding spoils a corner."""
        if not extreme.is_small(self.game):
            return None
        try:
            plays = list(islice(extreme.extreme_equilibria(self.game), self._most + 1))
        except np.linalg.LinAlgError:
            return None
        if not (found := list(self._certified(plays[:1]))):
            return None
        found += self._certified(plays[1 : self._most])
        searched = "Every equilibrium was sought, pure and mixed."
        return Sought(self._ranked(found), True, len(found) == len(plays), searched)

    def _sampled(self) -> Sought:
        found, searched = self._best_pure()
        if not self._reaches_ceiling(found) and is_traceable(self.game):
            tracing = Tracing(self.game)
            tracing.has_found = bool(found)
            for each in self._certified(tracing):
                found.append(each)
                tracing.has_found = True
            searched += f" Mixed ones were traced from {tracing.starts} starts."
        elif not self._reaches_ceiling(found):
            searched += " The game is too large to seek mixed ones."
        if is_exact := self._reaches_ceiling(found):
            searched = "No play gives the learner more than this equilibrium."
        return Sought(self._ranked(found), is_exact, False, searched)

    def _reaches_ceiling(self, found: list[Equilibrium]) -> bool:
        least = self.game.ceiling - self._steps[0]
        return any(each.utilities[0] >= least for each in found)

    def _best_pure(self) -> tuple[list[Equilibrium], str]:
        game, all_searched = self.game, "All pure equilibria were searched."
        if game.noise:
            return [], "Under noise, pure equilibria have no search of their own."
        blind = np.full(len(game.types), game.blind_action)
        if game.is_free and is_ordered(game):
            outcome = best_runs(game, obeyed=True)
            if (used := len(np.unique(outcome))) <= len(game.messages):
                return [self._pooled(outcome if used > 1 else blind)], all_searched
        search, found = Search(game), [self._pooled(blind)] if game.is_free else []
        for each in self._pure(search):
            found = [max([*found, each], key=self._rank)]
            search.floor = found[0].utilities[0] - self._steps[0]
        cut_short = "The search of pure equilibria was cut short."
        return found, all_searched if search.complete else cut_short

    def _rank(self, each: Equilibrium) -> tuple[int, ...]:
        return tuple(map(round, np.divide(each.utilities, self._steps)))

    def _ranked(self, found: list[Equilibrium]) -> list[Equilibrium]:
        """Each outcome once. The earliest of the best stays first, whatever is added."""
        distinct: dict[bytes, Equilibrium] = {}
        for each in found[: self._most + 1]:
            parts = [each.outcome] if self.game.is_free else [each.sending, each.answers[each.used]]
            distinct.setdefault(b"".join(part.round(8).tobytes() for part in parts), each)
        return sorted(distinct.values(), key=self._rank, reverse=True)[: self._most]

    def _certified(self, plays: Iterable[tuple[Array, Array]]) -> Iterator[Equilibrium]:
        for play in plays:
            found = self._named(*play) if self.game.is_free else self._believed(*play)
            if found is not None and found.regrets == (0, 0):
                yield found

    def _pure(self, search: Search) -> Iterator[Equilibrium]:
        for chosen, harmless in search:
            if found := self._pooled(chosen) if self.game.is_free else self._sent(chosen, harmless):
                yield found

    def _pooled(self, outcome: Array) -> Equilibrium:
        """The types who meet one action send one free message."""
        actions, pools = np.unique(outcome, return_inverse=True)
        return self._named(np.eye(len(actions))[pools], np.eye(len(self.game.actions))[actions])

    def _sent(self, chosen: Array, harmless: Array) -> Equilibrium | None:
        """An unsent message needs an answer that tempts no type, and that some belief supports."""
        count, actions = len(self.game.messages), len(self.game.actions)
        sent, outcome = np.divmod(chosen, actions)
        answers = np.zeros(count, int)
        answers[sent] = outcome
        for message in set(range(count)) - set(sent.tolist()):
            fitting = harmless.reshape(count, -1)[message] & self.beliefs.rational(message)
            if not fitting.any():
                return None
            answers[message] = fitting.argmax()
        return self._believed(np.eye(count)[sent], np.eye(actions)[answers])

    def _believed(self, sending: Array, answering: Array) -> Equilibrium | None:
        """With a belief that supports the answer to each unheard message, if there is one."""
        unheard = {}
        for heard in np.flatnonzero(sending.sum(axis=0) @ self.game.channel == 0).tolist():
            if (belief := self.beliefs.supporting(heard, np.flatnonzero(answering[heard]))) is None:
                return None
            unheard[heard] = belief
        return Equilibrium(self.game, sending, answering, unheard)

    def _named(self, sending: Array, answering: Array) -> Equilibrium:
        """Gives free messages their most natural names. An unsent one is read as a sent one.

        Messages that get one answer become one. Where each type has an honest message, a pool
        sends that of its first type whose message is not taken.
        """
        game, count, used = self.game, len(self.game.messages), sending.any(axis=0)
        _, firsts, alike = np.unique(
            answering[used].round(9), axis=0, return_index=True, return_inverse=True
        )
        sending = sending[:, used] @ np.eye(len(firsts))[alike.ravel()]
        answering = answering[used][firsts]
        sending /= sending.sum(axis=1, keepdims=True)
        beliefs = game.probs[:, None] * sending / (game.probs @ sending)
        order = np.lexsort(-beliefs[::-1])
        has_own, labels = len(set(game.honest)) == len(game.honest), np.full(len(order), -1)
        for pool in order:
            wanted = np.append(game.honest[(sending[:, pool] > 0) & has_own], np.arange(count))
            labels[pool] = wanted[~np.isin(wanted, labels)][0]
        read_as = np.full(count, order[0])
        read_as[game.honest] = sending.argmax(axis=1)
        read_as[labels] = np.arange(len(labels))
        named = np.zeros(game.costs.shape)
        named[:, labels] = sending
        unsent = np.setdiff1d(np.arange(count), labels).tolist()
        unheard = {message: beliefs[:, read_as[message], None] for message in unsent}
        return Equilibrium(game, named, answering[read_as], unheard)
