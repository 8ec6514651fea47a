"""The mechanisms of a leaderboard: ways from votes to a score for each contestant."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import count
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit, logit

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.naming import Named, drop_inherited_claims
from misreport.base.ranges import Positive, Share
from misreport.mechanisms.leaderboard.fit import MOST_STEPS, bradley_terry
from misreport.mechanisms.leaderboard.standouts import LEVEL, oddities
from misreport.mechanisms.leaderboard.votes import Votes


class Ranker(Named, ABC):
    """A leaderboard's mechanism. A subclass writes `scores`.

    Example:
        >>> class Wins(misreport.Ranker):
        ...     name = "wins"
        ...
        ...     def scores(self, votes):
        ...         return votes.wins.sum(axis=1)
        >>> misreport.testing.check(Wins)
    """

    noun = "leaderboard mechanism"
    needs_voters: ClassVar[bool] = False
    # If true, it reads only `votes.wins`, so like votes may be merged whoever cast them.
    anonymous: ClassVar[bool] = False
    # If true, the order of the votes or their sides may matter, so they are never merged.
    reads_order: ClassVar[bool] = False
    # If true, the gap between two scores is the log-odds that the one beats the other.
    in_log_odds: ClassVar[bool] = False
    # If true, a score rests on the few voters in the middle, so resamples show its spread poorly.
    is_quantile: ClassVar[bool] = False
    # The level at which attackers expect to be left out for odd votes; 0 if nobody ever is.
    screens_at: float = LEVEL

    def __init_subclass__(cls, built_in: bool = False) -> None:
        super().__init_subclass__(built_in)
        both = "scores", "weights"
        premises = {"anonymous": both, "screens_at": both, "in_log_odds": ("scores",)}
        drop_inherited_claims(cls, Ranker, premises)

    @abstractmethod
    def scores(self, votes: Votes) -> Array:
        """A number for each contestant. More is better."""

    def weights(self, votes: Votes) -> Array:
        """What a vote of each row counts for. Searches for an attack are guided by this."""
        return np.ones(len(votes))

    def rank(self, votes: Votes) -> Array:
        """The scores, checked, and with mean zero."""
        if self.needs_voters and votes.voters is None:
            raise InputError(
                f"the mechanism '{self}' needs to know who voted. Name that column in "
                "profile.voter, or use bradley-terry."
            )
        scores = np.array(self.scores(votes), dtype=float)
        if scores.shape != (len(votes.names),) or not np.isfinite(scores).all():
            raise InputError(
                f"the mechanism '{self}' must give a finite score to each of the "
                f"{len(votes.names):,} contestants."
            )
        return scores - scores.mean()

    def merged(self, votes: Votes) -> tuple[Votes, Array]:
        """The shortest table that it scores alike, and each row's place there."""
        if self.reads_order:
            return votes, np.arange(len(votes))
        return votes.merged(by_voter=not self.anonymous)

    def in_words(self, votes: Votes) -> str:
        """What to do with these votes, as a command."""
        return f"rank by {self}"

    @classmethod
    def wrapping(cls, function: Callable[[Any], Any]) -> str:
        """Register a function from a DataFrame of votes to scores by name, and give its name."""
        known, stem = cls.known(), getattr(function, "__name__", "own").strip("<>")
        names = (f"{stem} {number}" if number > 1 else stem for number in count(1))
        name = next(
            n for n in names if n not in known or getattr(known[n], "function", None) is function
        )
        if name not in known:
            members = {"name": name, "function": staticmethod(function), "__doc__": "Your own."}
            type(stem, (_Function,), members)
        return name


class _Function(Ranker):
    function: ClassVar[Any]
    reads_order = True

    def scores(self, votes: Votes) -> Array:
        """A contestant who has no votes, as can happen in a resample, gets the mean score."""
        import pandas as pd

        table = votes.frame()
        given = self.function(table)
        if not isinstance(given, pd.Series | dict):
            raise InputError(f"the mechanism '{self}' must return a Series or a dict of scores.")
        scores = pd.Series(given, dtype=float).reindex(list(votes.names))
        is_met = scores.index.isin([*table["left"].unique(), *table["right"].unique()])
        return scores.where(is_met, scores.mean()).to_numpy()


class BradleyTerry(Ranker, built_in=True):
    """The Bradley–Terry fit, in which every vote counts alike and a tie is half a win."""

    name = "bradley-terry"
    screens_at = 0.0
    anonymous = in_log_odds = True

    def scores(self, votes: Votes) -> Array:
        return bradley_terry(votes.counting(votes.counts * self.weights(votes)).wins)

    def in_words(self, votes: Votes) -> str:
        return "fit Bradley–Terry to all the votes"


class WinRate(Ranker, built_in=True):
    """The log-odds of each contestant's share of wins, whoever its opponents were."""

    name = "win-rate"
    screens_at = 0.0
    anonymous = in_log_odds = True

    def scores(self, votes: Votes) -> Array:
        won, lost = votes.wins.sum(axis=1), votes.wins.sum(axis=0)
        shares = np.divide(won, won + lost, out=np.full(len(won), 0.5), where=won + lost > 0)
        return logit(shares.clip(1e-9, 1 - 1e-9))

    def in_words(self, votes: Votes) -> str:
        return "rank by the share of votes won"


class Capped(BradleyTerry, built_in=True):
    """Bradley–Terry, with no voter worth more than `cap` votes; by default, the median voter's."""

    name = "capped"
    screens_at = 0.0
    needs_voters = True

    def __init__(self, cap: Positive | None = None) -> None:
        self.cap = cap

    def cap_for(self, votes: Votes) -> float:
        return self.cap or float(np.median(votes.workloads[votes.workloads > 0]))

    def weights(self, votes: Votes) -> Array:
        return np.minimum(1, self.cap_for(votes) / votes.workloads.clip(1))[votes.voters]

    def in_words(self, votes: Votes) -> str:
        return f"weight each voter's votes to count for at most {self.cap_for(votes):,g} in all"


class Screened(BradleyTerry, built_in=True):
    """Bradley–Terry, without the voters who disagree with the rest.

    An ordinary voter is left out with a chance of at most about `level`.
    """

    name = "screened"
    needs_voters = True

    def __init__(self, level: Share = LEVEL) -> None:
        self.screens_at = level

    def weights(self, votes: Votes) -> Array:
        """Those left out still decide for a contestant whom nobody else has met."""
        return np.where(oddities(votes).chances < self.screens_at, 1e-4, 1.0)[votes.voters]

    def in_words(self, votes: Votes) -> str:
        odd = np.count_nonzero(oddities(votes).chances < self.screens_at)
        return f"leave out the voters who disagree with the rest, now {odd:,} of them"


class Median(Ranker, built_in=True):
    """For each contestant, the median of the scores that its voters' own votes give it.

    A voter's own fit has a standard normal prior, since one voter has few votes.
    """

    name = "median"
    screens_at = 0.0
    needs_voters = is_quantile = True

    def scores(self, votes: Votes) -> Array:
        import pandas as pd

        votes, size = votes.taking(votes.counts > 0), len(votes.names)
        assert votes.voters is not None
        cells, keys = pd.factorize(np.tile(votes.voters, 2) * size + np.r_[votes.left, votes.right])
        left, right = cells.reshape(2, -1)
        own = _own_scores(left, right, votes.answers, votes.counts, len(keys))
        medians = pd.Series(own).groupby(keys % size).median()
        return medians.reindex(range(size), fill_value=0.0).to_numpy()

    def weights(self, votes: Votes) -> Array:
        return 1 / np.sqrt(votes.workloads.clip(1))[votes.voters]

    def in_words(self, votes: Votes) -> str:
        return "fit each voter's own votes, and give each contestant its median score"


def _own_scores(left: Array, right: Array, answers: Array, counts: Array, size: int) -> Array:
    """All the voters' fits at once, by Newton's method with conjugate gradients."""

    def net(values: Array) -> Array:
        return np.bincount(left, values, size) - np.bincount(right, values, size)

    scores = np.zeros(size)
    for _ in range(MOST_STEPS):
        chance = expit(scores[left] - scores[right])
        slope, links = net(counts * (answers - chance)) - scores, counts * chance * (1 - chance)
        if np.abs(slope).max(initial=0) < 1e-7:
            break
        scores += _solved(lambda x, links=links: x + net(links * (x[left] - x[right])), slope)  # type: ignore[misc]
    return scores


def _solved(times: Callable[[Array], Array], right_side: Array) -> Array:
    from scipy.sparse.linalg import LinearOperator, cg

    size = len(right_side)
    return cg(LinearOperator((size, size), times, dtype=float), right_side, rtol=0.02)[0]
