"""The linear program against certified values, and its lotteries against their promises."""

from itertools import product

import numpy as np
import pytest

from misreport.base.errors import InputError
from misreport.mechanisms.classification import optimal
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.optimal import optimal_mechanism
from misreport.mechanisms.classification.worst_cases import truthful_ratio
from tests.mechanisms.test_audit import audit_labelers
from tests.mechanisms.test_rules import explicit, poll_of, vote
from tests.oracles.mechanisms import VALUES, floats


@pytest.mark.parametrize("case", VALUES["lp"], ids=lambda case: case["id"])
def test_reference_programs(case):
    losses = np.array(case["loss"], dtype=float)
    solved = optimal_mechanism(losses, case["n"])
    assert solved.ratio == pytest.approx(floats(case["optimal_ratio"]))
    for profile, chances in solved.chances.items():
        risks = losses[list(profile)].sum(axis=0)
        assert risks @ chances <= solved.ratio * risks.min() + 1e-8
        for (who, true), said in product(enumerate(profile), range(len(losses))):
            lying = tuple(sorted((*profile[:who], said, *profile[who + 1 :])))
            assert losses[true] @ chances <= losses[true] @ solved.chances[lying] + 1e-8


@pytest.mark.parametrize(("size", "ratio"), [(1, 1), (5, 5 / 3), (21, 21 / 11)])
def test_two_voters_approach_theorem_3_4s_bound(size, ratio):
    assert Mechanism.create("optimal").bound(vote([[size, 0], [0, size]])) == pytest.approx(ratio)


def test_the_rule_keeps_its_bound_and_tempts_nobody():
    rule, concepts = Mechanism.create("optimal"), explicit([[0, 0], [1, 1], [1, 0]])
    polls = [vote([[a, 3 - a], [b, 3 - b]]) for a, b in product(range(4), repeat=2)]
    polls += [poll_of(concepts, np.reshape(y, (3, 2))) for y in product((0, 1), repeat=6)]
    for poll in [*polls, vote([[2, 1]]), poll_of(explicit([[1]]), [[0]])]:
        assert truthful_ratio(rule, poll) <= rule.bound(poll) + 1e-8
        finding = audit_labelers(rule, poll, poll)
        assert (finding.verdict, finding.method) == ("strategyproof", "complete search")
        found = rule.best_responses(poll, np.arange(len(poll.weights)), poll.costs)
        assert (found.reports == poll.reports).all()


@pytest.mark.parametrize(
    ("poll", "message"),
    [
        (vote([[2, 1], [0, 2]]), "equal weights"),
        (vote([[9, 1]] * 12), "variables in the linear program"),
        (vote([[99, 1]] * 2), "constraints in the linear program"),
        (poll_of(explicit([[0], [1]]), [[0.5], [1]]), "whole labels"),
    ],
)
def test_domains_beyond_the_program_are_refused(poll, message):
    with pytest.raises(InputError, match=message):
        Mechanism.create("optimal").decide(poll)


def test_a_program_that_runs_out_of_time_says_so(monkeypatch):
    monkeypatch.setattr(optimal, "MOST_SECONDS", 0, raising=False)
    with pytest.raises(InputError, match=r"time limit of 0 s\. Use fewer"):
        optimal_mechanism(np.random.default_rng(0).random((6, 4)), 3)


def test_a_program_that_fails_otherwise_gives_the_solvers_status():
    # With losses below 0, no strategyproof lottery has any ratio of 1 or more.
    with pytest.raises(InputError, match="infeasible") as refusal:
        optimal_mechanism(np.array([[-1.0, 0.0], [0.0, -3.0], [-2.0, -2.5]]), 2)
    assert "smaller" not in str(refusal.value) and "fewer" not in str(refusal.value)
