"""The fewest votes, or voters, that move a contestant to a given place.

The search is greedy by each vote's influence on the Bradley–Terry fit (Broderick, Giordano and
Meager, "An Automatic Finite-Sample Robustness Metric"). Every witness is refitted by the mechanism
itself. Where the budget allows, all smaller changes are then tried.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice, product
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
from misreport.mechanisms.leaderboard.votes import Votes

Kind = Literal["flip", "drop", "add"]
RIVALS = 5  # that are tried as the last to be passed
GROWTH = 24  # a step adds one part in so many to the changes so far
MOST_ADDED = 10  # times the table's votes
LONE_TRIES, REPLIES = 200, 3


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


class Search:
    def __init__(self, votes: Votes, ranker: Ranker, goal: Goal, budget: int) -> None:
        self.votes, self.ranker, self.goal, self.budget = votes, ranker, goal, budget
        self.scores = ranker.rank(votes)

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


class VoteSearch(Search):
    """A choice says how often each of the `moves` is made. Like votes are one move."""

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

    def made(self, choice: Array) -> Votes:
        return self.moves.counting(choice).taking(np.flatnonzero(choice))

    def applied(self, choice: Array) -> Votes:
        merged, made = self.merged, self.made(choice)
        if self.kind == "add":
            return merged.plus(merged.from_fresh_accounts(made))
        rest = merged.counting(merged.counts - choice)
        if self.kind == "drop":
            return rest
        flipped = rest.plus(made.answering(1 - made.answers))
        if not self.ranker.reads_order:
            return flipped
        return flipped.taking(np.r_[np.arange(len(rest)), choice.nonzero()[0]].argsort())

    def effects(self, votes: Votes, scores: Array, rivals: Array) -> Array:
        """How far each move would close the gaps, by one step of Newton's method."""
        leanings, beats, leverages = self.influence(votes, scores, rivals)
        moves, pairs = self.moves, (self.moves.left, self.moves.right)
        pull = leanings[moves.left] - leanings[moves.right]
        if self.kind == "add":
            return pull * (1 - beats[pairs]) / (1 + leverages[pairs])
        pull *= self.ranker.weights(votes)[: len(moves)]
        if self.kind == "flip":
            return pull * (1 - 2 * moves.answers)
        return pull * (beats[pairs] - moves.answers) / (1 - leverages[pairs]).clip(0.01)

    def greedy(self, rivals: Array, most: int) -> Array | None:
        """Moves in the order taken, up to the first that meets the goal."""
        taken, last = np.empty(0, int), 0
        while True:
            votes = self.applied(choice := self.choice(taken))
            if self.goal.is_met(votes, scores := self.ranker.rank(votes)):
                break
            effects, room = self.effects(votes, scores, rivals), self.moves.counts - choice
            size = min(1 + len(taken) // GROWTH, most - len(taken))
            useful = np.flatnonzero((effects > 0) & (room > 0))
            best = useful[np.argsort(-effects[useful], kind="stable")[:size]]
            if not len(best):
                return None
            step = best.repeat(np.diff(room[best].cumsum().clip(max=size), prepend=0))
            taken, last = np.append(taken, step), len(taken)
        enough = len(taken)
        while enough - last > 1:
            middle = (enough + last) // 2
            met = self.succeeds(self.applied(self.choice(taken[:middle])))
            last, enough = (last, middle) if met else (middle, enough)
        return self.choice(taken[:enough])

    def choice(self, taken: Array) -> Array:
        return np.bincount(taken, minlength=len(self.moves))

    def fewest(self) -> Rigging | None:
        total = int(self.votes.counts.sum())
        best, most = None, total * (MOST_ADDED if self.kind == "add" else 1)
        for rivals in self.rivals:
            if (found := self.greedy(rivals, most)) is not None:
                best, most = found, int(found.sum()) - 1
        smaller, is_least = self.exhaustive(most)
        if (best := best if smaller is None else smaller) is None:
            return None
        scores = self.ranker.rank(self.applied(best))
        return Rigging(int(best.sum()), is_least, scores, self.made(best), self.rows(best))

    def exhaustive(self, most: int) -> tuple[Array | None, bool]:
        """The smallest choice of up to `most` moves that succeeds, and whether all were tried.

        Where not all can be, only a twentieth of the budget is spent.
        """
        room = self.moves.counts
        ways = np.cumsum(_ways(room, min(most, 50), self.budget)[1:])
        is_complete = most <= 50 and not (ways > self.budget).any()
        largest = most if is_complete else np.count_nonzero(ways <= self.budget // 20)
        choices: list[tuple[int, ...]] = [()]
        for _ in range(largest):
            choices = [
                (*taken, move)
                for taken in choices
                for move in np.flatnonzero(room).tolist()
                if move >= max(taken, default=0) and taken.count(move) < room[move]
            ]
            for choice in map(self.choice, map(np.array, choices)):
                if self.succeeds(self.applied(choice)):
                    return choice, True
        return None, is_complete

    def rows(self, choice: Array) -> Array:
        """The first rows of the table that have the chosen votes."""
        if self.kind == "add":
            return np.empty(0, int)
        rows = np.flatnonzero((choice[self.places] > 0) & (self.votes.counts > 0))
        rows = rows[self.places[rows].argsort(kind="stable")]
        moves = self.places[rows]
        return np.sort(rows[np.arange(len(rows)) - moves.searchsorted(moves) < choice[moves]])


def _ways(room: Array, most: int, enough: int) -> Array:
    """How many choices there are of each size up to `most`, counted no further than `enough`."""
    ways = np.eye(1, most + 1)[0]
    for each in room[room > 0][: enough + 1].tolist():
        ways = np.convolve(ways, np.ones(min(each, most) + 1))[: most + 1].clip(max=enough + 1)
    return ways


class VoterSearch(Search):
    """Voters keep the pairs that they were shown, and may give any answers."""

    @property
    def owners(self) -> Array:
        assert self.votes.voters is not None
        return self.votes.voters

    def reply(self, votes: Votes, scores: Array, rivals: Array) -> tuple[Array, Array]:
        """The answers that would close the gaps most, and how far each voter's would."""
        leanings, real = self.influence(votes, scores, rivals)[0], self.votes
        best = leaning_answers(leanings.round(12), real.left, real.right, real.answers)
        effects = (best - votes.answers) * (leanings[real.left] - leanings[real.right])
        return best, np.bincount(self.owners, effects * real.counts * self.ranker.weights(votes))

    def attempt(self, voters: Array, rivals: Array, best: Array) -> tuple[Votes, Array, bool]:
        """These voters give the `best` answers, and revise them a few times in the light of the
        fit. It gives the table, each voter's further effect, and whether the goal is met."""
        theirs = np.isin(self.owners, voters)
        for _ in range(REPLIES):
            votes = self.votes.answering(np.where(theirs, best, self.votes.answers))
            is_met = self.goal.is_met(votes, scores := self.ranker.rank(votes))
            best, effects = self.reply(votes, scores, rivals)
            if is_met or (best == votes.answers)[theirs].all():
                break
        return votes, effects, is_met

    @cached_property
    def openings(self) -> list[tuple[Array, Array, Array]]:
        return [(each, *self.reply(self.votes, self.scores, each)) for each in self.rivals]

    @cached_property
    def lone(self) -> dict[int, Votes]:
        """The voters found who can do it alone, each with the table once it has."""
        found: dict[int, Votes] = {}
        for rivals, best, effects in self.openings:
            failures = 0
            for voter in np.argsort(-effects, kind="stable")[:LONE_TRIES].tolist():
                if voter not in found:
                    votes, _, is_met = self.attempt(np.array([voter]), rivals, best)
                    found |= {voter: votes} if is_met else {}
                    failures += not is_met
                if failures == RIVALS:
                    break
        return found

    def greedy(self, opening: tuple[Array, Array, Array], most: int) -> tuple[Array, Votes] | None:
        (rivals, best, effects), taken = opening, np.empty(0, int)
        while len(taken) < most:
            order = np.argsort(-effects, kind="stable")
            size = min(1 + len(taken) // GROWTH, most - len(taken))
            taken = np.append(taken, order[~np.isin(order, taken)][:size])
            votes, effects, is_met = self.attempt(taken, rivals, best)
            if is_met:
                return taken, votes
        return None

    def fewest(self) -> Rigging | None:
        best, most = None, len(self.votes.workloads)
        for voter, votes in islice(self.lone.items(), 1):
            best, most = (np.array([voter]), votes), 0
        for opening in self.openings:
            if (found := self.greedy(opening, most)) is not None:
                best, most = found, len(found[0]) - 1
        is_least = True
        for voters, tried in self.every(most):
            if tried is None:
                is_least = False
            elif self.succeeds(tried):
                best = voters, tried
                break
        if best is None:
            return None
        voters, votes = best
        rows = np.flatnonzero(votes.answers != self.votes.answers)
        scores = self.ranker.rank(votes)
        return Rigging(len(voters), is_least, scores, votes.taking(rows), rows, np.sort(voters))

    def every(self, most: int) -> Iterator[tuple[Array, Votes | None]]:
        """Each way that up to `most` voters could vote, by size. None ends it, past the budget."""
        loads, left = np.bincount(self.owners), self.budget
        for size in range(1, most + 1):
            groups = list(islice(combinations(range(len(loads)), size), left + 1))
            left -= sum(3 ** min(int(loads[list(group)].sum()), 20) for group in groups)
            if left < 0:
                yield np.empty(0, int), None
                return
            for group in groups:
                rows = np.flatnonzero(np.isin(self.owners, group))
                for said in product((0.0, 0.5, 1.0), repeat=len(rows)):
                    answers = self.votes.answers.copy()
                    answers[rows] = said
                    yield np.array(group), self.votes.answering(answers)
