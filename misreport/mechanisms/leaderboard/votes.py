"""A table of votes between pairs of contestants."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from misreport.base.arrays import Array
from misreport.base.guards import Guarded, guarded, protect

ANSWERS = (0.0, 0.5, 1.0)  # the right one wins, a tie, the left one wins
WORDS = ("right", "tie", "left")


@dataclass(frozen=True, eq=False)
class Votes(Guarded):
    """Each row stands for `counts` like votes. `left` and `right` are places in `names`.

    An answer is the left contestant's share of the win. `voters` are numbers from 0, or None if
    nobody knows who voted. Each contestant also has `smoothing` imagined ties, against the rest.
    """

    names: Sequence[str]
    left: Array
    right: Array
    answers: Array
    counts: Array
    voters: Array | None = None
    smoothing: float = 0.0

    def __post_init__(self) -> None:
        protect(self, *self._columns)

    @property
    def _columns(self) -> tuple[str, ...]:
        known = () if self.voters is None else ("voters",)
        return "left", "right", "answers", "counts", *known

    def __len__(self) -> int:
        return len(self.left)

    @cached_property
    def wins(self) -> Array:
        """How often each contestant beat each other one. A tie is half a win for both."""
        size = len(self.names)
        pairs = self.left * size + self.right
        won, met = (
            np.bincount(pairs, each, size * size).reshape(size, size)
            for each in (self.counts * self.answers, self.counts)
        )
        imagined = self.smoothing / (2 * size - 2) * (1 - np.eye(size))
        return guarded(won + (met - won).T + imagined)

    @cached_property
    def workloads(self) -> Array:
        """How many votes each voter cast."""
        assert self.voters is not None
        return guarded(np.bincount(self.voters, self.counts))

    def taking(self, rows: Array | slice) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in self._columns})

    def answering(self, answers: Array) -> Self:
        return replace(self, answers=answers)

    def counting(self, counts: Array) -> Self:
        return replace(self, counts=counts)

    def plus(self, other: "Votes") -> Self:
        both = {n: np.append(getattr(self, n), getattr(other, n)) for n in self._columns}
        return replace(self, **both)  # type: ignore[arg-type]

    def one_by_one(self) -> Self:
        """With a row for each vote."""
        rows = np.arange(len(self)).repeat(self.counts.astype(int))
        return self.taking(rows).counting(np.ones(len(rows), int))

    def from_fresh_accounts(self, votes: "Votes") -> "Votes":
        """Other votes, each from a voter of its own who is not in this table."""
        if self.voters is None:
            return replace(votes, voters=None)
        votes = votes.one_by_one()
        return replace(votes, voters=self.voters.max(initial=-1) + 1 + np.arange(len(votes)))

    def fresh(self, count: int, rng: np.random.Generator) -> "Votes":
        """So many more votes like these, each from a fresh account."""
        rows = self.counts.cumsum().searchsorted(
            rng.integers(self.counts.sum(), size=count), "right"
        )
        return self.from_fresh_accounts(self.taking(rows).counting(np.ones(count, int)))

    def merged(self, by_voter: bool) -> tuple[Self, Array]:
        """With one row for all like votes, whoever was on the left; and each row's place there."""
        import pandas as pd

        size, swapped = len(self.names), self.left > self.right
        pairs = np.where(swapped, self.right * size + self.left, self.left * size + self.right)
        keys = 3 * pairs + (2 * np.where(swapped, 1 - self.answers, self.answers)).astype(int)
        if by_voter := by_voter and self.voters is not None:
            keys += 3 * size * size * self.voters
        places, keys = pd.factorize(keys, sort=True)
        voters, left, right, halves = np.unravel_index(keys, (2**31, size, size, 3))
        counts = np.bincount(places, self.counts).astype(int)
        fields: dict[str, Any] = {"left": left, "right": right, "answers": halves / 2}
        return replace(self, **fields, counts=counts, voters=voters if by_voter else None), places

    def split(self, share: float, rng: np.random.Generator) -> tuple[Self, Self]:
        """The votes of this share of the voters, and the rest. Unknown voters have one vote."""
        if self.voters is None:
            taken = rng.binomial(self.counts, share)
            return self.counting(taken), self.counting(self.counts - taken)
        present = np.flatnonzero(self.workloads)
        return self.by(rng.choice(present, max(1, round(share * len(present))), replace=False))

    def by(self, voters: Array) -> tuple[Self, Self]:
        """The votes of these voters, and the rest."""
        assert self.voters is not None
        theirs = np.isin(self.voters, voters, kind="table")
        return self.taking(theirs), self.taking(~theirs)

    def agreement(self, scores: Array) -> Array:
        """For each row, 1 if it went to the higher score, 0 if to the lower, and ½ for a tie."""
        return 0.5 + np.sign(scores[self.left] - scores[self.right]) * (self.answers - 0.5)

    def frame(self) -> Any:
        """A DataFrame with a row for each vote: left, right, winner and, if known, voter."""
        import pandas as pd

        votes, names = self.one_by_one(), np.array(self.names, object)
        table = {"left": names[votes.left], "right": names[votes.right]}
        table["winner"] = np.array(WORDS, object)[(2 * votes.answers).astype(int)]
        return pd.DataFrame(table if votes.voters is None else table | {"voter": votes.voters})
