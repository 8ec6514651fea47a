"""The bounds are tight, and the search for bad profiles comes close to them."""

import numpy as np
import pytest

from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.worst_cases import (
    annealed_profile,
    tight_counts,
    tight_labels,
    truthful_ratio,
)
from tests.mechanisms.test_rules import explicit, poll_of, vote
from tests.oracles import mechanisms as oracle


def constants(width):
    return explicit([[0] * width, [1] * width])


@pytest.mark.parametrize(
    ("name", "agents", "bound"), [("pm", 2, 3), ("srd", 2, 2), ("wrd", 2, 2), ("wrd", 10, 2.8)]
)
def test_tight_votes(name, agents, bound):
    rule, poll = Mechanism.create(name), vote(tight_counts(agents, 500))
    assert rule.bound(poll) == pytest.approx(bound)
    assert 0.99 * bound <= truthful_ratio(rule, poll) <= bound


@pytest.mark.parametrize("weights", [[1], [1, 1], [1] * 5, [5, 3, 2], [1, 9, 2, 2]], ids=str)
@pytest.mark.parametrize("name", oracle.DICTATORS)
def test_tight_labels_meet_every_dictators_bound(name, weights):
    rule, concepts, agents = Mechanism.create(name), constants(2001), len(weights)
    polls = [poll_of(concepts, tight_labels(agents, odd, 1000), weights) for odd in range(agents)]
    bound = rule.bound(polls[0])
    assert 0.99 * bound <= max(truthful_ratio(rule, poll) for poll in polls) <= bound + 1e-9


@pytest.mark.parametrize("name", ["hd", "wrd", "crd"])
def test_climbing_matches_the_tight_labels_of_its_size(name):
    rule, concepts = Mechanism.create(name), constants(7)
    bits = annealed_profile(
        rule, lambda y: poll_of(concepts, y), (3, 7), 2000, np.random.default_rng(0)
    )
    known = truthful_ratio(rule, poll_of(concepts, tight_labels(3, 0, 3)))
    assert truthful_ratio(rule, poll_of(concepts, bits)) >= 0.95 * known


@pytest.mark.parametrize(("name", "bound"), [("pm", 3), ("srd", 2)])
def test_climbing_reaches_the_bound_of_a_vote(name, bound):
    def counted(bits):
        return vote(np.column_stack([bits.sum(axis=1), (~bits).sum(axis=1)]))

    rule = Mechanism.create(name)
    bits = annealed_profile(rule, counted, (2, 6), 1500, np.random.default_rng(0))
    assert truthful_ratio(rule, counted(bits)) == pytest.approx(bound)
