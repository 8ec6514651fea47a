"""How far scores and ranks would move if other voters had voted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, ndtr, ndtri, stdtrit

from misreport.base.arrays import Array
from misreport.base.progress import advance
from misreport.mechanisms.leaderboard.fit import EQUAL, covariance, gap_variances
from misreport.mechanisms.leaderboard.rankers import Ranker
from misreport.mechanisms.leaderboard.votes import Votes

CONFIDENCE = 0.95
LEAST_SMOOTHING = 0.5  # in a resample, where a contestant may have lost all its losses


@dataclass(frozen=True, eq=False)
class Intervals:
    """Each score's margin holds for that score. The ranks' intervals hold for all at once."""

    margins: Array
    rank_low: Array
    rank_high: Array


def halves(votes: Votes, ranker: Ranker, rng: np.random.Generator) -> Iterator[Votes]:
    """Tables of a random half of the voters, without end.

    A fit to half varies about the whole's as the whole's does about the truth. Unlike the usual
    bootstrap it has no voter twice, which would mislead a mechanism that tells voters apart.
    """
    votes = replace(votes, smoothing=max(votes.smoothing, LEAST_SMOOTHING))
    merged, places = ranker.merged(votes)
    if votes.voters is None or not ranker.anonymous:
        while True:
            yield merged.split(0.5, rng)[0]
    by_voter = csr_array((1.0 * votes.counts, (places, votes.voters)))
    while True:
        count = by_voter.shape[1]
        yield merged.counting(by_voter @ (1.0 * (rng.permutation(count) < count // 2)))


def intervals(
    votes: Votes, ranker: Ranker, scores: Array, resamples: int, rng: np.random.Generator
) -> Intervals:
    """A rank is bounded by the contestants who are surely above and below, with the error
    controlled over all pairs at once (Mogstad, Romano, Shaikh and Wilhelm, "Inference for Ranks").
    """
    drawn = np.empty((resamples, len(scores)))
    for number, half in zip(range(resamples), halves(votes, ranker, rng), strict=False):
        drawn[number] = ranker.rank(half)
        advance("Resampling", number + 1, resamples)
    drawn -= drawn.mean(axis=0)
    varied = drawn.T @ drawn / (resamples - 1)
    spreads = np.sqrt(gap_variances(varied)) + EQUAL
    largest = [np.max((each[:, None] - each) / spreads) for each in drawn]
    # A few busy voters say little of how voters differ, which Student's t allows for.
    freedom, least = _freedom(votes, ranker), _least_covariance(votes, ranker, scores)
    critical = max(np.quantile(largest, CONFIDENCE), ndtri((1 + CONFIDENCE) / 2))
    reach = -stdtrit(freedom, ndtr(-critical)) * np.maximum(spreads, np.sqrt(gap_variances(least)))
    above = scores[:, None] - scores > reach
    errors = np.sqrt(np.maximum(varied.diagonal(), least.diagonal()))
    margins = stdtrit(freedom, (1 + CONFIDENCE) / 2) * errors
    return Intervals(margins, 1 + above.sum(axis=0), len(scores) - above.sum(axis=1))


def _freedom(votes: Votes, ranker: Ranker) -> float:
    """One less than the number of equally busy voters who would say as much."""
    if votes.voters is None:
        return max(1.0, votes.counts.sum() - 1.0)
    loads = np.bincount(votes.voters, votes.counts * ranker.weights(votes))
    voters = loads.sum() ** 2 / (loads @ loads)
    if ranker.is_quantile:  # about as many lie near enough to the middle to move it
        voters = min(voters, 2 * np.sqrt(voters))
    return max(1.0, voters - 1)


def _least_covariance(votes: Votes, ranker: Ranker, scores: Array) -> Array:
    """That of independent votes. Resamples of a few one-sided votes would all agree."""
    if not ranker.in_log_odds:
        return np.zeros((len(scores), len(scores)))
    chance = expit(scores[votes.left] - scores[votes.right])
    # Ties vary less than wins and losses do.
    usual, ties = votes.counts @ (chance * (1 - chance)), votes.counts @ (votes.answers == 0.5)
    return covariance(votes.wins, scores) * np.clip(1 - ties / 4 / (usual + 1), 0.05, 1)
