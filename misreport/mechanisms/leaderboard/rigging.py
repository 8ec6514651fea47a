"""The fewest votes, or voters, that move a contestant to a given place.

The search is greedy by each vote's influence on the Bradley–Terry fit (Broderick, Giordano and
Meager, "An Automatic Finite-Sample Robustness Metric"). Every witness is refitted by the mechanism
itself. Where the budget allows, all smaller changes are then tried.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from misreport.base.arrays import Array
from misreport.mechanisms.leaderboard.attacks import leaning_answers
from misreport.mechanisms.leaderboard.fit import (
    EQUAL,
    bradley_terry,
    chances,
    covariance,
    gap_variances,
)
from misreport.mechanisms.leaderboard.rankers import Ranker
from misreport.mechanisms.leaderboard.votes import ANSWERS, Votes

Kind = Literal["flip", "drop", "add"]
RIVALS = 5  # that are tried as the last to be passed
GROWTH = 24  # a step adds one part in so many to the changes so far
MOST_ADDED = 10  # times the table's votes
LONE_TRIES, REPLIES = 200, 3
MOST_MOVES = 50  # in a search of every choice


@dataclass(frozen=True)
class Goal:
    """The contestant must be strictly in this place or a better one; or a worse, if it `falls`."""

    contestant: int
    place: int
    falls: bool

    def leads(self, scores: Array) -> Array:
        """How far it has passed each contestant, in the direction that it is to move."""
        return (scores[self.contestant] - scores) * (-1 if self.falls else 1)

    def needed(self, size: int) -> int:
        return self.place - 1 if self.falls else size - self.place

    def is_met(self, votes: Votes, scores: Array) -> bool:
        """One contestant is above another only if a chain of wins leads from it to the other."""
        passed, needed = self.leads(scores) > EQUAL, self.needed(len(scores))
        if passed.sum() < needed:
            return False
        beats = votes.wins.T if self.falls else votes.wins
        return bool(passed[breadth_first_order(beats > 0, self.contestant)[0]].sum() >= needed)


@dataclass(frozen=True, eq=False)
class Rigging:
    """A witness: the table's `rows` that change, or the `voters` whose rows they are.

    `changes` are those votes as they were, or for `add` and `voters` as they are to be.
    """

    count: int
    is_least: bool
    scores: Array
    changes: Votes
    rows: Array
    voters: Array | None = None


class Search(ABC):
    """A choice says how often each move is made, up to its `room`. A move has so many `forms`."""

    room: Array
    forms: Array

    def __init__(self, votes: Votes, ranker: Ranker, goal: Goal, budget: int) -> None:
        self.votes, self.ranker, self.goal, self.budget = votes, ranker, goal, budget
        self.scores = ranker.rank(votes)

    @abstractmethod
    def tables(self, choice: Array) -> Iterator[Votes]:
        """The table once the moves are made, for each form that they can take."""

    def applied(self, choice: Array, rivals: Array) -> Votes:
        """The one of those tables that seems likeliest to pass these rivals."""
        return next(self.tables(choice))

    @abstractmethod
    def effects(self, votes: Votes, scores: Array, rivals: Array) -> Array:
        """How far each move would close the gaps, by one step of Newton's method."""

    @abstractmethod
    def changes(self, choice: Array, votes: Votes) -> tuple[Votes, Array, Array | None]:
        """A witness's `changes`, `rows` and `voters`."""

    @cached_property
    def rivals(self) -> list[Array]:
        """Sets of contestants that would be enough to pass, from the cheapest."""
        goal, wins = self.goal, self.votes.wins
        leads, fitted = goal.leads(self.scores), bradley_terry(wins)
        ahead = np.setdiff1d(np.flatnonzero(leads <= EQUAL), goal.contestant)
        lacking = goal.needed(len(leads)) - np.count_nonzero(leads > EQUAL)
        # A gap closes the sooner, the fewer votes it rests on.
        costs = -leads[ahead] / gap_variances(covariance(wins, fitted))[goal.contestant, ahead]
        cheapest, nearest = ahead[costs.argsort()], ahead[(-leads[ahead]).argsort()]
        sets = [
            tuple(sorted([*order[: lacking - 1], last]))
            for order in (nearest, cheapest)
            for last in order[lacking - 1 :][: RIVALS if lacking == 1 else 2]
        ]
        return [np.array(each) for each in dict.fromkeys(sets)]

    def influence(self, votes: Votes, scores: Array, rivals: Array) -> tuple[Array, Array, Array]:
        """The leanings that close the gaps to these rivals; and the fit's chances and leverages."""
        wins = votes.counting(votes.counts * self.ranker.weights(votes)).wins
        fitted = bradley_terry(wins, scores if self.ranker.in_log_odds else None)
        inverse, beats = covariance(wins, fitted), chances(fitted)
        gaps = (2 * EQUAL - self.goal.leads(scores)[rivals]).clip(EQUAL)
        leanings = gaps @ (inverse[self.goal.contestant] - inverse[rivals]) / gaps.sum()
        leverages = gap_variances(inverse) * beats * beats.T
        return -leanings if self.goal.falls else leanings, beats, leverages

    def succeeds(self, votes: Votes) -> bool:
        return self.goal.is_met(votes, self.ranker.rank(votes))

    def choice(self, taken: Array) -> Array:
        return np.bincount(taken, minlength=len(self.room))

    def fewest(self) -> Rigging | None:
        best, most = None, int(min(self.room.sum(), MOST_ADDED * self.votes.counts.sum()))
        for rivals in self.rivals:
            if found := self.greedy(rivals, most):
                best, most = found, int(found[0].sum()) - 1
        smaller, is_least = self.exhaustive(most)
        if not (best := smaller or best):
            return None
        return Rigging(
            int(best[0].sum()), is_least, self.ranker.rank(best[1]), *self.changes(*best)
        )

    def greedy(self, rivals: Array, most: int) -> tuple[Array, Votes] | None:
        """The most effective moves, up to the first that meets the goal; and their table."""
        taken, last = np.empty(0, int), 0
        while True:
            votes = self.applied(choice := self.choice(taken), rivals)
            if self.goal.is_met(votes, scores := self.ranker.rank(votes)):
                break
            effects, room = self.effects(votes, scores, rivals), self.room - choice
            size = min(1 + len(taken) // GROWTH, most - len(taken))
            useful = np.flatnonzero((effects > 0) & (room > 0))
            best = useful[np.argsort(-effects[useful], kind="stable")[:size]]
            if not len(best):
                return None
            step = best.repeat(np.diff(room[best].cumsum().clip(max=size), prepend=0))
            taken, last = np.append(taken, step), len(taken)

        def is_enough(count: int) -> bool:
            return self.succeeds(self.applied(self.choice(taken[:count]), rivals))

        choice = self.choice(taken[: bisect_left(range(len(taken)), True, last + 1, key=is_enough)])
        return choice, self.applied(choice, rivals)

    def exhaustive(self, most: int) -> tuple[tuple[Array, Votes] | None, bool]:
        """The smallest choice of up to `most` moves that succeeds, and whether all were tried.

        Where not all can be, only a twentieth of the budget is spent.
        """
        moves, ways = np.flatnonzero(self.room).tolist(), np.eye(1, min(most, MOST_MOVES) + 1)[0]
        for move in moves[: self.budget + 1]:  # this counts the tables of each size
            own = self.forms[move] ** np.arange(min(self.room[move] + 1, len(ways)))
            ways = np.convolve(ways, own)[: len(ways)].clip(max=self.budget + 1)
        is_complete = most <= MOST_MOVES and ways[1:].sum() <= self.budget
        largest = most if is_complete else np.count_nonzero(ways[1:].cumsum() <= self.budget // 20)
        choices: list[tuple[int, ...]] = [()]
        for _ in range(largest):
            choices = [
                (*taken, move)
                for taken in choices
                for move in moves
                if move >= max(taken, default=0) and taken.count(move) < self.room[move]
            ]
            for choice in map(self.choice, map(np.array, choices)):
                for votes in filter(self.succeeds, self.tables(choice)):
                    return (choice, votes), True
        return None, bool(is_complete)


class VoteSearch(Search):
    """A move flips, drops or adds one vote. Like votes are one move."""

    def __init__(self, votes: Votes, ranker: Ranker, goal: Goal, budget: int, kind: Kind) -> None:
        super().__init__(votes, ranker, goal, budget)
        self.kind, (self.merged, self.places) = kind, ranker.merged(votes)
        self.moves = self.merged
        if kind == "flip":
            self.moves = self.merged.counting(self.merged.counts * (self.merged.answers != 0.5))
        elif kind == "add":
            left, right = np.nonzero(1 - np.eye(len(votes.names)))
            most = np.full(len(left), MOST_ADDED * votes.counts.sum())
            self.moves = Votes(votes.names, left, right, np.ones(len(left)), most)
        self.room, self.forms = self.moves.counts, np.ones(len(self.moves))

    def made(self, choice: Array) -> Votes:
        return self.moves.counting(choice).taking(np.flatnonzero(choice))

    def tables(self, choice: Array) -> Iterator[Votes]:
        merged, made = self.merged, self.made(choice)
        if self.kind == "add":
            yield merged.plus(merged.from_fresh_accounts(made))
        elif self.kind == "drop":
            yield merged.counting(merged.counts - choice)
        else:
            flipped = merged.counting(merged.counts - choice).plus(made.answering(1 - made.answers))
            in_place = np.r_[np.arange(len(merged)), choice.nonzero()[0]].argsort()
            yield flipped.taking(in_place) if self.ranker.reads_order else flipped

    def effects(self, votes: Votes, scores: Array, rivals: Array) -> Array:
        leanings, beats, leverages = self.influence(votes, scores, rivals)
        moves, pairs = self.moves, (self.moves.left, self.moves.right)
        pull = leanings[moves.left] - leanings[moves.right]
        if self.kind == "add":
            return pull * (1 - beats[pairs]) / (1 + leverages[pairs])
        pull *= self.ranker.weights(votes)[: len(moves)]
        if self.kind == "flip":
            return pull * (1 - 2 * moves.answers)
        return pull * (beats[pairs] - moves.answers) / (1 - leverages[pairs]).clip(0.01)

    def changes(self, choice: Array, votes: Votes) -> tuple[Votes, Array, None]:
        """Of like votes, those in the first rows of the table are taken."""
        if self.kind == "add":
            return self.made(choice), np.empty(0, int), None
        rows = np.flatnonzero((choice[self.places] > 0) & (self.votes.counts > 0))
        rows = rows[self.places[rows].argsort(kind="stable")]
        moves = self.places[rows]
        rows = rows[np.arange(len(rows)) - moves.searchsorted(moves) < choice[moves]]
        return self.made(choice), np.sort(rows), None


class VoterSearch(Search):
    """A move is a voter, who keeps the pairs that it was shown and may give any answers."""

    def __init__(self, votes: Votes, ranker: Ranker, goal: Goal, budget: int) -> None:
        super().__init__(votes, ranker, goal, budget)
        assert votes.voters is not None
        self.owners, loads = votes.voters, np.bincount(votes.voters)
        self.room, self.forms = np.ones(len(loads), int), 3.0 ** loads.clip(max=20)

    def tables(self, choice: Array) -> Iterator[Votes]:
        rows = np.flatnonzero(choice[self.owners])
        for said in product(ANSWERS, repeat=len(rows)):
            answers = self.votes.answers.copy()
            answers[rows] = said
            yield self.votes.answering(answers)

    def reply(self, votes: Votes, scores: Array, rivals: Array) -> tuple[Array, Array]:
        """The answers that would close the gaps most, and how far each of them would."""
        leanings, real = self.influence(votes, scores, rivals)[0], self.votes
        best = leaning_answers(leanings.round(12), real.left, real.right, real.answers)
        return best, (best - votes.answers) * (leanings[real.left] - leanings[real.right])

    def applied(self, choice: Array, rivals: Array) -> Votes:
        """These voters give their best answers, and revise them in the light of the fit."""
        votes, scores = self.votes, self.scores
        for _ in range(REPLIES):
            best = np.where(
                choice[self.owners], self.reply(votes, scores, rivals)[0], votes.answers
            )
            if (best == votes.answers).all():
                break
            votes = votes.answering(best)
            if self.goal.is_met(votes, scores := self.ranker.rank(votes)):
                break
        return votes

    def effects(self, votes: Votes, scores: Array, rivals: Array) -> Array:
        each = self.reply(votes, scores, rivals)[1] * votes.counts * self.ranker.weights(votes)
        return np.bincount(self.owners, each)

    def changes(self, choice: Array, votes: Votes) -> tuple[Votes, Array, Array]:
        rows = np.flatnonzero(votes.answers != self.votes.answers)
        return votes.taking(rows), rows, np.flatnonzero(choice)

    @cached_property
    def lone(self) -> dict[int, tuple[Array, Votes]]:
        """The voters found who can do it alone, each with its choice and its table."""
        found: dict[int, tuple[Array, Votes]] = {}
        for rivals in self.rivals:
            order = np.argsort(-self.effects(self.votes, self.scores, rivals), kind="stable")
            failures = 0
            for voter in (voter for voter in order[:LONE_TRIES].tolist() if voter not in found):
                choice = self.choice(np.array([voter]))
                if self.succeeds(votes := self.applied(choice, rivals)):
                    found[voter] = choice, votes
                elif (failures := failures + 1) == RIVALS:
                    break
        return found

    def greedy(self, rivals: Array, most: int) -> tuple[Array, Votes] | None:
        return next(iter(self.lone.values()), None) or super().greedy(rivals, most)
