"""A leaderboard mechanism is repeatable, reads only what votes say, and follows a clear verdict."""

from dataclasses import replace

import numpy as np

from misreport.mechanisms.leaderboard.generated import generated
from misreport.mechanisms.leaderboard.rankers import Ranker
from misreport.testing.expect import alike, expect, travelled

TABLES, VOTERS, VOTES = 3, 10, 600
TRUTH = {"b": 0.0, "best": 2.0, "c": 0.0, "worst": -2.0}


def check_ranker(mechanism: Ranker) -> None:
    rng, copy = np.random.default_rng(0), travelled(mechanism)
    for _ in range(TABLES):
        votes = generated(list(TRUTH), np.array([*TRUTH.values()]), VOTERS, VOTES, 0.2, 0.2, rng)
        scores = mechanism.rank(votes)
        same = alike(scores, copy.rank(votes))
        expect(same, mechanism, "it and a pickled copy must give the same votes the same scores")
        ends = votes.names[int(scores.argmax())], votes.names[int(scores.argmin())]
        expect(ends == ("best", "worst"), mechanism, "it must score a clear winner highest")
        # Resamples and searches merge like votes, whichever side each contestant was on.
        merged = mechanism.rank(mechanism.merged(votes)[0])
        same = np.allclose(scores, merged, rtol=0, atol=1e-5)
        expect(same, mechanism, "a row must count `counts` times, in any order and on either side")
        if mechanism.anonymous:
            same = alike(scores, mechanism.rank(replace(votes, voters=None)))
            expect(same, mechanism, "it is called anonymous, so who voted may not matter")
