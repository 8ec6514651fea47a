"""Mechanisms 3, 8 and 9, and the sample sizes of their theorems."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from misreport.base.errors import InputError
from misreport.mechanisms.classification import sampling
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.sampling import sample_poll, virtual_concept
from tests.mechanisms.test_concepts import network
from tests.mechanisms.test_rules import explicit, poll_of, vote
from tests.oracles import mechanisms as oracle
from tests.oracles.mechanisms import VALUES, floats


@pytest.mark.parametrize("case", VALUES["sample_sizes"], ids=lambda case: case["epsilon"])
def test_reference_sample_sizes(case):
    agents, epsilon, dimension = case["n"], float(floats(case["epsilon"])), case["vc"]
    assert case["expected"] == {
        "thm3.7_printed": sampling.vote_sample_size(agents, epsilon, factor=10),
        "thm3.7_corrected": sampling.vote_sample_size(agents, epsilon),
        "lemmaB.12": sampling.truthful_sample_size(agents, epsilon, dimension),
        "thm4.11": sampling.rational_sample_size(epsilon, dimension),
    }


def test_mechanism_3_says_yes_as_often_as_binomial_samples_imply():
    truth, rule, rng = vote([[6, 4], [1, 4]]), Mechanism.create("srd"), np.random.default_rng(0)
    a, b = (3 * p**2 * (1 - p) + p**3 for p in (0.6, 0.2))  # a majority of three
    expected = a * b + a * (1 - b) * 4 / 5 + (1 - a) * b / 5
    polls = [sample_poll(truth, 3, rng) for _ in range(2000)]
    assert np.mean([rule.decide(poll).mean for poll in polls]) == pytest.approx(expected, abs=0.03)
    assert (polls[0].concepts.sizes.tolist(), truth.concepts.sizes.tolist()) == ([3, 3], [10, 5])


def test_mechanism_8_is_crd_on_the_drawn_items_with_their_repeats():
    rng = np.random.default_rng(1)
    for size in range(1, 30):
        rows, labels, weights = (
            rng.integers(2, size=(6, 8)),
            rng.integers(2, size=(3, 8)),
            [1, 2, 4],
        )
        truth = poll_of(explicit(rows), labels, weights)
        poll = sample_poll(truth, size, rng)
        drawn = np.repeat(np.arange(8), poll.concepts.sample)
        assert len(drawn) == size and poll.shared and truth.concepts.sample is None
        assert set(np.flatnonzero(~np.isnan(poll.reports[0]))) == set(drawn)
        seen = rows[:, drawn].tolist(), labels[:, drawn].tolist()
        chances = np.array(oracle.lottery("crd", *seen, oracle.normalise(weights)), dtype=float)
        assert_allclose(Mechanism.create("crd").decide(poll).mean, chances @ rows, atol=1e-12)


def test_a_rational_dictator_aims_at_the_best_reachable_concept():
    # On the one drawn item, the ideal concept looks like the first, which is the worst.
    concepts = explicit([[1, 0, 0, 0], [1, 1, 1, 1], [0, 1, 1, 1]])
    truth = poll_of(concepts, [[1, 1, 1, 1]])
    honest = poll_of(concepts.on_sample(np.array([1, 0, 0, 0])), [[1, np.nan, np.nan, np.nan]])
    found = Mechanism.create("crd").best_responses(honest, np.arange(1), truth.costs)
    assert (found.reports[0, 0], found.losses[0], found.exact) == (0, 0.25, True)


@pytest.mark.parametrize("game", ["vote", "labeling"])
def test_mechanism_9_asks_one_labeler_by_weight_for_each_point(game):
    labeling = poll_of(explicit([[0, 0], [1, 1]]), [[1, 1], [0, 0]], [3, 2])
    truth, rng = vote([[3, 0], [0, 2]]) if game == "vote" else labeling, np.random.default_rng(2)
    drawn = [virtual_concept(truth, sample_poll(truth, 5, rng), 5, rng)[0] for _ in range(1500)]
    expected = sum(math.comb(5, k) * 0.6**k * 0.4 ** (5 - k) for k in (3, 4, 5))
    assert np.mean(drawn) == pytest.approx(expected, abs=0.035)


def test_large_samples_give_the_full_information_outcome():
    rng = np.random.default_rng(3)
    labels = [[1, 1, 0, 0, 1], [0, 0, 0, 1, 1], [1, 1, 0, 1, 1]]
    truth = poll_of(explicit([[0, 0, 1, 1, 1], [1, 1, 0, 0, 0]]), labels, [3, 1, 1])
    poll, rule = sample_poll(truth, 100_000, rng), Mechanism.create("crd")
    assert_allclose(rule.decide(poll).mean, rule.decide(truth).mean)
    assert_array_equal(virtual_concept(truth, poll, 100_000, rng), truth.best)


def test_a_facility_cannot_be_sampled():
    rng = np.random.default_rng(4)
    with pytest.raises(InputError, match="sample"):
        sample_poll(poll_of(network(rng, 4)[0], np.eye(4)), 2, rng)
