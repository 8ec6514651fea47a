"""The mechanisms against exact fractions. The other modules build their polls with these."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from misreport.mechanisms.classification.concepts import Decision, Items
from misreport.mechanisms.classification.concepts.pool import Explicit
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Lottery, Poll, approximation_ratio
from misreport.mechanisms.classification.rules import WeightedDictator
from misreport.mechanisms.classification.worst_cases import truthful_ratio
from tests.oracles import mechanisms as oracle
from tests.oracles.mechanisms import VALUES, VOTES, floats

LABELINGS = ["erm", *oracle.DICTATORS]
head_counts = st.lists(
    st.tuples(st.integers(0, 6), st.integers(0, 6)).filter(any), min_size=1, max_size=5
)


def items(count, **known):
    return Items([f"i{index}" for index in range(count)], **known)


def explicit(rows):
    return Explicit(items(len(rows[0])), np.array(rows, dtype=float).tolist())


def poll_of(concepts, reports, weights=None):
    weights = np.ones(len(reports)) if weights is None else np.array(weights, dtype=float)
    return Poll(concepts, np.array(reports, dtype=float), weights / weights.sum())


def vote(counts):
    counts, decision = np.array(counts), Decision(items(1))
    decision.sizes = counts.sum(axis=1)
    return poll_of(decision, counts[:, :1] / decision.sizes[:, None], decision.sizes)


@st.composite
def games(draw):
    """Concepts, labels in quarters and whole weights: small enough that ties are common."""
    width, agents = draw(st.integers(1, 4)), draw(st.integers(1, 4))

    def rows(values, least, most):
        row = st.lists(st.sampled_from(values), min_size=width, max_size=width)
        return draw(st.lists(row, min_size=least, max_size=most))

    labels = rows([Fraction(k, 4) for k in (0, 4, 0, 4, 1, 2, 3)], agents, agents)
    weights = draw(st.lists(st.integers(1, 5), min_size=agents, max_size=agents))
    return rows([0, 1], 1, 6), labels, weights


def check_scores(truth, mean, case, expected):
    risk, optimum = truth.risk(mean), truth.risk(truth.best)
    found = [risk, optimum, approximation_ratio(risk, optimum), *truth.costs.of(mean)]
    wanted = [expected["risk"], case["optimal_risk"], expected["ratio"], *expected["agent_risks"]]
    assert_allclose(found, floats(wanted), atol=1e-12)


@pytest.mark.parametrize("case", VALUES["binary"], ids=lambda case: case["id"])
def test_reference_votes(case):
    for name, expected in case["expected"].items():
        mean = Mechanism.create(name).decide(vote(case["reports"])).mean
        assert_allclose(mean, floats([expected["p_plus"]]), atol=1e-12)
        check_scores(vote(case["truth"]), mean, case, expected)


@pytest.mark.parametrize("case", VALUES["shared"], ids=lambda case: case["id"])
def test_reference_labelings(case):
    concepts, weights = explicit(case["concepts"]), floats(case["weights"])
    for name, expected in case["expected"].items():
        lottery = Mechanism.create(name).decide(poll_of(concepts, floats(case["reports"]), weights))
        chances = [lottery.chances @ (lottery.concepts == c).all(axis=1) for c in case["concepts"]]
        assert_allclose(chances, floats(expected["concept_probabilities"]), atol=1e-12)
        if name != "erm":
            assert_allclose(lottery.chances, floats(expected["selection"]), atol=1e-12)
        truth = poll_of(concepts, floats(case["truth"]), weights)
        check_scores(truth, lottery.mean, case, expected)


@pytest.mark.parametrize("case", VALUES["selection"], ids=lambda case: " ".join(case["weights"]))
def test_reference_chances_and_bounds(case):
    weights = floats(case["weights"])
    poll = poll_of(explicit([[0]]), np.zeros((len(weights), 1)), weights)
    for name, expected in case["expected"].items():
        rule = Mechanism.create(name)
        assert_allclose(rule.decide(poll).chances, floats(expected["selection"]), atol=1e-12)
        bounds = floats([expected["worst_ratio"], expected["worst_realizable_ratio"]])
        assert_allclose([rule.bound(poll), rule.realizable_bound(poll)], bounds)
    assert Mechanism.create("crd").bound(poll) == pytest.approx(1 + floats(case["alpha"]))
    assert Mechanism.create("rrd").realizable_bound(poll) == pytest.approx(1 + floats(case["beta"]))


@given(head_counts)
def test_votes_match_fractions_and_keep_their_bounds(counts):
    poll = vote(counts)
    for name, chance_of_yes in VOTES.items():
        rule = Mechanism.create(name)
        assert rule.decide(poll).mean[0] == pytest.approx(float(chance_of_yes(counts)))
        assert truthful_ratio(rule, poll) <= rule.bound(poll) + 1e-9


@given(head_counts)
def test_no_false_head_count_pays_under_a_strategyproof_vote(counts):
    truth = vote(counts)
    for rule in map(Mechanism.create, ["pm", "srd", "wrd"]):
        honest, size = truth.costs.of(rule.decide(truth).mean)[0], sum(counts[0])
        for said in range(size + 1):
            outcome = rule.decide(vote([(said, size - said), *counts[1:]])).mean
            assert truth.costs.of(outcome)[0] >= honest - 1e-12


@given(games(), st.sampled_from([1, 0.1, 1 / 3, 0.7, 1e-9, 1e9 / 7]))
def test_labelings_match_fractions_at_any_scale_of_weights(game, scale):
    rows, labels, weights = game
    poll = poll_of(explicit(rows), labels, np.array(weights) * scale)
    for name in LABELINGS:
        rule = Mechanism.create(name)
        chances = oracle.lottery(name, rows, labels, oracle.normalise(weights))
        assert_allclose(rule.decide(poll).mean, np.array(chances, float) @ rows, atol=1e-12)
        assert truthful_ratio(rule, poll) <= rule.bound(poll) + 1e-9


@given(games(), st.randoms(use_true_random=False))
def test_realizable_labels_keep_the_lower_bound(game, random):
    rows, _, weights = game
    poll = poll_of(explicit(rows), random.choices(rows, k=len(weights)), weights)
    for rule in map(Mechanism.create, LABELINGS):
        assert truthful_ratio(rule, poll) <= rule.realizable_bound(poll) + 1e-9


@given(games(), st.sampled_from(list(oracle.DICTATORS)))
def test_no_false_labels_pay_under_a_dictator(game, name):
    rows, labels, weights = game
    truth, rule = poll_of(explicit(rows), labels, weights), Mechanism.create(name)
    honest = truth.costs.of(rule.decide(truth).mean)[0]
    for lie in oracle.every_report(truth.reports[0]):
        assert truth.costs.of(rule.decide(truth.replacing(0, lie)).mean)[0] >= honest - 1e-12


@pytest.mark.parametrize("weights", [[0.1, 0.2, 0.3], [0.1, 0.7, 0.8], [1, 2, 3]])
@pytest.mark.parametrize("side", [0, 1])
def test_equal_camps_tie_whatever_their_floating_point_form(weights, side):
    reports = [[side], [side], [1 - side]]
    for name in ("erm", "pm"):
        poll = poll_of(Decision(items(1)), reports, weights)
        assert Mechanism.create(name).decide(poll).mean[0] == 1
    for first in (0, 1):
        assert poll_of(explicit([[first], [1 - first]]), reports, weights).best[0] == first


def test_the_first_of_two_equally_heavy_labelers_dictates():
    poll = poll_of(explicit([[0], [1]]), [[0], [1]], [0.3, 0.1 + 0.2])
    for name in ("hd", "rrd"):
        assert_array_equal(Mechanism.create(name).decide(poll).chances, [1, 0])


def test_dictators_claim_no_bound_when_labelers_see_different_items():
    # Each is content with a concept that is wrong for the other, though a perfect one exists.
    poll = poll_of(explicit([[1, 0], [0, 1], [1, 1]]), [[1, np.nan], [np.nan, 1]])
    rule = Mechanism.create("wrd")
    assert truthful_ratio(rule, poll) == np.inf
    assert np.isnan([rule.bound(poll), rule.realizable_bound(poll)]).all()


def test_a_changed_rule_inherits_no_guarantee():
    class Changed(WeightedDictator):
        def chances(self, weights):
            return weights

        def decide(self, poll):
            return Lottery.certain(1 - poll.best)

    assert Changed.theorem is None
    assert np.isnan(Changed().bound(vote([[1, 0]])))


def test_a_lottery_draws_only_possible_rows():
    lottery = Lottery(np.array([[0.0], [1], [0], [1], [2]]), np.array([0, 0.25, 0.25, 0.5, 0]))
    assert [lottery.draw(coin) for coin in (0, 0.25, 0.6, 1 - 2**-53)] == [1, 2, 3, 3]
    assert_array_equal(lottery.merged().concepts, [[1], [0]])
    assert_array_equal(lottery.merged().chances, [0.75, 0.25])
    for size in range(1, 100):
        even = Lottery(np.zeros((size, 1)), np.full(size, 1 / size))
        assert even.draw(1 - 2**-53) == size - 1
