"""The strategyproof mechanism with the best worst case on a small domain, by linear programming."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np

from misreport.base import limits
from misreport.base.arrays import TIE, Array
from misreport.base.errors import InputError
from misreport.mechanisms import linear
from misreport.mechanisms.classification.concepts.base import differs
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Lottery, Poll

MOST_SECONDS = 600
_OUT_OF_TIME = 1  # linprog's status


@dataclass(frozen=True, eq=False)
class OptimalMechanism:
    """The least worst ratio, and the chance of each concept for each sorted tuple of types."""

    ratio: float
    chances: dict[tuple[int, ...], Array]


def optimal_mechanism(losses: Array, agents: int) -> OptimalMechanism:
    """Minimise the worst ratio over anonymous strategyproof lotteries for equal weights.

    `losses[t, c]` is what type t loses from concept c.
    """
    from scipy import sparse

    types, width = losses.shape
    size = math.comb(types + agents - 1, agents) * width
    fix = "Use fewer labelers, items or voters."
    limits.PROGRAM.check(size, fix)
    # Each type may pose as any other, so these can far outnumber the variables.
    limits.CONSTRAINTS.check(math.comb(types + agents - 2, agents - 1) * types**2, fix)
    profiles = list(combinations_with_replacement(range(types), agents))
    place = {profile: index for index, profile in enumerate(profiles)}
    risks = np.array([losses[list(profile)].sum(axis=0) for profile in profiles])
    honest, lying, liar = np.array(
        [
            (place[tuple(sorted((*rest, true)))], place[tuple(sorted((*rest, said)))], true)
            for rest in combinations_with_replacement(range(types), agents - 1)
            for true in range(types)
            for said in range(types)
        ]
    ).T

    def expected(values: Array, at: Array) -> sparse.csr_array:
        """Row k is the expectation of values[k] under the lottery of profile at[k]."""
        columns = (at[:, None] * width + np.arange(width)).ravel()
        starts = np.arange(len(at) + 1) * width
        return sparse.csr_array((values.ravel(), columns, starts), shape=(len(at), size + 1))

    every = np.arange(len(profiles))
    shape = (len(every), size + 1)
    allowed = sparse.csr_array((risks.min(axis=1), (every, np.full(len(every), size))), shape=shape)
    no_gain = expected(losses[liar], honest) - expected(losses[liar], lying)
    inequalities = sparse.vstack([no_gain, expected(risks, every) - allowed])
    solved = linear.solved(
        np.append(np.zeros(size), 1.0),
        A_ub=inequalities,
        b_ub=np.zeros(inequalities.shape[0]),
        A_eq=expected(np.ones_like(risks), every),
        b_eq=np.ones(len(every)),
        bounds=[(0, 1)] * size + [(1, None)],
        options={"primal_feasibility_tolerance": 1e-10, "time_limit": MOST_SECONDS},
    )
    if solved.status == _OUT_OF_TIME:
        raise InputError(f"the linear program reached its time limit of {MOST_SECONDS} s. {fix}")
    if not solved.success:
        raise InputError(
            f"the linear program was not solved: {solved.message.strip().rstrip('.')}. "
            "Choose another mechanism."
        )
    chances = solved.x[:size].reshape(-1, width).clip(min=0)
    chances /= chances.sum(axis=1, keepdims=True)
    return OptimalMechanism(float(solved.x[size]), dict(zip(profiles, chances, strict=True)))


@lru_cache(maxsize=8)
def _solved(losses: bytes, types: int, agents: int) -> OptimalMechanism:
    return optimal_mechanism(np.frombuffer(losses).reshape(types, -1), agents)


class Optimal(Mechanism, built_in=True):
    """The strategyproof lottery with the least worst ratio, for a few labelers of equal weight."""

    name = "optimal"
    theorem = "the constraints of its linear program"
    standard = False

    def _program(self, poll: Poll) -> tuple[OptimalMechanism, Array, Array]:
        reports = poll.concepts.all_reports(0, poll.reports[0], most=256)
        concepts = poll.concepts.all_concepts(most=256)
        if reports is None or concepts is None or np.ptp(poll.weights) > TIE or not poll.shared:
            raise InputError(
                "the mechanism 'optimal' needs equal weights, shared items and at most 256 "
                "possible reports and concepts. Shrink the profile, or choose another mechanism."
            )
        costs = poll.concepts.costs(reports)
        losses = (costs.offset[:, None] + costs.slope @ concepts.T).round(14).clip(min=0)
        return _solved(losses.tobytes(), len(reports), len(poll.weights)), reports, concepts

    def decide(self, poll: Poll) -> Lottery:
        program, reports, concepts = self._program(poll)
        matches: Array = np.all(~differs(poll.reports[:, None], reports), axis=2)
        if not matches.any(axis=1).all():
            raise InputError("the mechanism 'optimal' takes whole labels only. Round them.")
        return Lottery(concepts, program.chances[tuple(sorted(matches.argmax(axis=1).tolist()))])

    def bound(self, poll: Poll) -> float:
        return self._program(poll)[0].ratio
