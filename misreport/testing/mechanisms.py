"""A mechanism returns a lottery over its class, and keeps whatever it declares."""

import numpy as np

from misreport.mechanisms.classification.concepts import ConceptClass, Decision, Items
from misreport.mechanisms.classification.concepts.base import among
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Poll
from misreport.testing.expect import alike, expect, travelled

POLLS, AGENTS, ITEMS, VOTERS = 25, 3, 3, 4


def random_poll(game: str, agents: int, rng: np.random.Generator, equal: bool = False) -> Poll:
    weights = np.ones(agents) if equal else rng.integers(1, 5, agents)
    if game == "vote":
        decision = Decision(Items(["decision"]))
        decision.sizes = np.full(agents, VOTERS)
        return Poll(
            decision, rng.integers(VOTERS + 1, size=(agents, 1)) / VOTERS, weights / weights.sum()
        )
    items = Items([f"item {number}" for number in range(ITEMS)])
    concepts = ConceptClass.create("explicit", {"rows": [[1, 1, 0], [0, 0, 0], [0, 1, 1]]}, items)
    return Poll(concepts, 1.0 * rng.integers(2, size=(agents, ITEMS)), weights / weights.sum())


def check_mechanism(rule: Mechanism) -> None:
    rng, copy = np.random.default_rng(0), travelled(rule)
    for game in rule.games:
        for _ in range(POLLS):
            # One that is left out of comparisons unless asked for may need equal weights.
            poll = random_poll(game, AGENTS, rng, equal=not rule.standard)
            _check_lottery(rule, copy, poll)
            _check_lies(rule, poll)


def _check_lottery(rule: Mechanism, copy: Mechanism, poll: Poll) -> None:
    reports, allowed = poll.reports.copy(), poll.concepts.all_concepts(100)
    assert allowed is not None
    lottery = rule.decide(poll)
    expect(alike(reports, poll.reports), rule, "it must not change the reports")
    proper = lottery.chances.min() >= -1e-9 and alike(lottery.chances.sum(), 1)
    expect(proper, rule, "its chances must be at least 0 and sum to 1")
    expect(all(among(c, allowed) for c in lottery.concepts), rule, "it must choose from the class")
    again = [rule.decide(poll).mean, copy.decide(poll).mean]
    expect(alike(again, [lottery.mean] * 2), rule, "the same reports must give the same lottery")
    excess = poll.risk(lottery.mean) - rule.bound(poll) * poll.risk(poll.best)
    expect(not excess > 1e-6, rule, "its ratio must stay within its bound")


def _check_lies(rule: Mechanism, poll: Poll) -> None:
    """Against every report that each labeler could make."""
    honest = poll.costs.of(rule.decide(poll).mean)
    best = rule.best_responses(poll, np.arange(AGENTS), poll.costs)
    for labeler in range(AGENTS):
        lies = poll.concepts.all_reports(labeler, poll.reports[labeler], 100)
        assert lies is not None
        outcomes = np.array([rule.decide(poll.replacing(labeler, lie)).mean for lie in lies])
        quick = rule.outcomes(poll, np.full(len(lies), labeler), lies)
        expect(alike(quick, outcomes), rule, "`outcomes` must agree with `decide`")
        least = poll.costs[labeler : labeler + 1].of(outcomes).min()
        expect(
            not best.exact or alike(best.losses[labeler], least),
            rule,
            "exact best responses must be best",
        )
        safe = least >= honest[labeler] - 1e-7
        expect(safe or not rule.theorem, rule, "it declares a theorem, so no single lie may pay")
