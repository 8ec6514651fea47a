"""How voters play. Each keeps the pairs that it was shown, and chooses its answers."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from misreport.agents.policies.base import EntryPolicy, EntryView
from misreport.agents.policies.choice import mostly_greedy, updated
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, unknown
from misreport.base.guards import Guarded, protect
from misreport.base.ranges import Share, Whole
from misreport.mechanisms.leaderboard.attacks import (
    WAYS,
    leaning_answers,
    standings,
    steering,
    ways,
)
from misreport.scenarios.schema import Name


@dataclass(frozen=True, eq=False)
class Published(Guarded):
    """What everyone knows: the latest scores and wins, and whom partisans work for by default."""

    names: Sequence[str]
    scores: Array
    wins: Array
    favourite: int
    rival: int

    def __post_init__(self) -> None:
        protect(self, "scores", "wins")


@dataclass(frozen=True, eq=False)
class VoterView(EntryView):
    """For each vote: its contestants, or −1 for one who is not recognised, and the real answer.

    An answer is 1 if the left one wins, 0 if the right one does, and 0.5 for a tie. For a policy
    that `watches`, `outcome` gives the scores that any answers would bring about.
    """

    left: Array
    right: Array
    answers: Array
    published: Published
    rng: np.random.Generator
    outcome: Callable[[Array], Array] | None = None

    def leaning(self, leanings: Array) -> Array:
        """The answers that favour, in each pair, the contestant with the larger number."""
        return leaning_answers(leanings, self.left, self.right, self.answers)


class VoterPolicy(EntryPolicy):
    """How a leaderboard's voters answer. A subclass writes `report`.

    Example:
        >>> class Undecided(misreport.VoterPolicy):
        ...     name = "undecided"
        ...
        ...     def report(self, view):
        ...         return 0 * view.answers + 0.5
        >>> misreport.testing.check(Undecided)
    """

    noun = "voter policy"

    @abstractmethod
    def report(self, view: VoterView) -> Array:
        """An answer for each entry of `view.answers`."""


class Truthful(VoterPolicy, built_in=True):
    """Replays its real votes."""

    name = "truthful"

    def report(self, view: VoterView) -> Array:
        return view.answers


class Random(VoterPolicy, built_in=True):
    """Tosses a coin for each vote."""

    name = "random"

    def report(self, view: VoterView) -> Array:
        return view.rng.integers(2, size=len(view.answers))


class Partisan(VoterPolicy):
    """Wants its `favourite` to rise, its `rival` to fall, or both.

    Each such voter also opens so many fresh `accounts`, and casts one vote from each.
    """

    def __init__(
        self, favourite: Name | None = None, rival: Name | None = None, accounts: Whole = 0
    ) -> None:
        self.favourite, self.rival, self.accounts = favourite, rival, accounts

    def wishes(self, published: Published) -> Array:
        """1 for the favourite, −1 for the rival, and 0 for every other contestant."""
        wishes = np.zeros(len(published.names))
        for key, name, wish in (("favourite", self.favourite, 1), ("rival", self.rival, -1)):
            with blame(f"the policy '{self}': {key}"):
                if name is not None and name not in published.names:
                    raise unknown("contestant", name, published.names)
                if name is not None and wishes[published.names.index(name)]:
                    raise InputError("it is also the favourite. Name another.")
            if name is not None:
                wishes[published.names.index(name)] = wish
        return wishes if wishes.any() else self.usual_wishes(published)

    def usual_wishes(self, published: Published) -> Array:
        return 1.0 * (np.arange(len(published.names)) == published.favourite)

    def ways(self, view: VoterView) -> list[Array]:
        """Its answers if it steers, steers in half its votes, only promotes, or is honest."""
        wishes = self.wishes(published := view.published)
        leanings = steering(published.wins, published.scores, wishes)
        return ways(wishes, leanings, view.left, view.right, view.answers)


def wished(wishes: Array, scores: Array) -> float:
    """A partisan's utility: the share of others below its favourite, and above its rival."""
    return float(0.5 + wishes @ (standings(scores) - 0.5) / np.abs(wishes).sum())


class Promote(Partisan, built_in=True):
    """Votes for its `favourite` whenever it recognises it, and otherwise as it really did."""

    name = "promote"

    def report(self, view: VoterView) -> Array:
        return view.leaning(self.wishes(view.published))


class Bury(Promote, built_in=True):
    """Votes against its `rival` whenever it recognises it, and otherwise as it really did."""

    name = "bury"

    def usual_wishes(self, published: Published) -> Array:
        return -1.0 * (np.arange(len(published.names)) == published.rival)


class Steer(Partisan, built_in=True):
    """Gives every pair the answer that most helps its `favourite`, by the latest ranking."""

    name = "steer"

    def report(self, view: VoterView) -> Array:
        return self.ways(view)[0]


class BestResponse(Partisan, built_in=True):
    """Sees the others' votes, and steers, half steers, promotes or is honest, as pays it most."""

    name = "best-response"
    watches = True

    def report(self, view: VoterView) -> Array:
        outcome, wishes = view.outcome, self.wishes(view.published)
        assert outcome is not None
        mildest_first = self.ways(view)[::-1]  # so that it lies no more than pays
        return max(mildest_first, key=lambda answers: wished(wishes, outcome(answers)))


class QLearning(Partisan, built_in=True):
    """Learns from its utility whether to steer, half steer, promote or be honest.

    The group learns as one, since one voter's effect is lost among the others'.
    """

    name = "q-learning"

    def __init__(
        self,
        favourite: Name | None = None,
        rival: Name | None = None,
        accounts: Whole = 0,
        rate: Share = 0.3,
        exploration: Share = 0.05,
    ) -> None:
        super().__init__(favourite, rival, accounts)
        self.rate, self.exploration = rate, exploration

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.values, self.chosen = np.full((1, len(WAYS)), np.inf), 0

    def resize(self, kept: Array, added: int, rng: np.random.Generator) -> None:
        """What it has learned is the group's, whoever leaves."""

    def report(self, view: VoterView) -> Array:
        self.chosen = int(mostly_greedy(self.values, self.exploration, view.rng)[0])
        return self.ways(view)[self.chosen]

    def choices(self, view: VoterView) -> Array:
        return np.full(len(view.agents), self.chosen)

    def learn(self, view: VoterView, reports: Array, utilities: Array) -> None:
        tried = self.values[:, reports[0]]
        tried[:] = updated(tried, utilities.mean(), self.rate)
