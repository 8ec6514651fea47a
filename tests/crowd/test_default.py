"""The default mechanism is safe with no truth, gains from known items, and sees through rings."""

from dataclasses import replace

import numpy as np
import pytest

import misreport
from misreport import Aggregator
from misreport.mechanisms.crowds.rings import blocs
from tests.crowd.planting import generated, labels_of, with_ring
from tests.crowd.tables import PUBLIC, arrays, real, with_gold


def accuracy(mechanism, labels, truth):
    outcome = Aggregator.create(mechanism).aggregate(labels)
    return outcome.agreement(np.where(labels.known < 0, truth, -1))


def told(labels, truth, share, seed):
    is_known = np.random.default_rng(seed).random(len(truth)) < share
    return replace(labels, known=np.where(is_known, truth, -1))


def ring_members(labels):
    rings = [bloc.members for bloc in blocs(labels) if bloc.is_ring]
    return np.any([np.zeros(labels.shape[1], bool), *rings], axis=0)


@pytest.mark.parametrize(("name", "least"), [("sparse-honest.csv", 0.95), ("no-overlap.csv", 1)])
def test_a_sparse_table_is_labelled_as_well_as_by_a_majority(name, least):
    assert misreport.run(with_gold(name)).summary["accuracy"] >= least


def test_on_generated_crowds_it_keeps_up_with_the_majority_and_names_no_ring():
    crowds = [generated(seed) for seed in range(40)]
    gains = [accuracy("auto", *each) - accuracy("majority", *each) for each in crowds]
    assert min(gains) > -0.02 and np.mean(gains) > 0.01
    assert sum(ring_members(labels).any() for labels, _ in crowds) <= 2


@pytest.mark.parametrize("seed", [148, 288, 1068, 2008])
def test_occasional_labelers_who_happen_to_agree_are_no_ring(seed):
    assert not blocs(generated(seed)[0])


def test_on_public_tables_it_beats_the_majority_and_dawid_skene_and_names_no_ring(data):
    crowds = [arrays(real(data, name)) for name in PUBLIC]
    auto, majority, learned = (
        np.array([accuracy(name, *each) for each in crowds])
        for name in ("auto", "majority", "dawid-skene")
    )
    assert (auto > majority - 0.02).all()
    assert auto.mean() > max(majority.mean() + 0.02, learned.mean())
    assert not any(ring_members(labels).any() for labels, _ in crowds)


@pytest.mark.parametrize("mechanism", ["auto", "anchored", "gold-weighted"])
def test_known_items_do_not_hurt_a_sparse_table(mechanism):
    labels, truth = arrays(with_gold("sparse-honest.csv"))
    known = [accuracy(mechanism, told(labels, truth, 0.05, seed), truth) for seed in range(5)]
    assert np.mean(known) > accuracy(mechanism, labels, truth) - 0.015


def test_known_items_rescue_it_from_a_majority_of_liars():
    labels, truth = generated(1)
    liars = labels.labelers < 0.7 * labels.shape[1]
    lied = labels.relabelled((labels.labels[liars] + 1) % labels.shape[2], liars)
    assert accuracy("auto", lied, truth) < 0.3
    assert accuracy("auto", told(lied, truth, 0.1, 0), truth) > accuracy("majority", labels, truth)


def test_a_ring_is_named_and_counts_as_one_voice():
    labels, truth = arrays(with_gold("ring.csv"))
    planted = np.char.startswith(labels.names.labelers, "ring")
    assert (ring_members(labels) == planted).all()
    without = accuracy("auto", labels.only(~planted[labels.labelers]), truth)
    assert accuracy("auto", labels, truth) == pytest.approx(without, abs=0.02)


@pytest.mark.parametrize(("share", "slips"), [(0.15, 0.0), (1 / 3, 0.1)])
@pytest.mark.parametrize("name", PUBLIC)
def test_a_ring_planted_in_a_public_table_is_named(name, share, slips, data):
    labels, truth = arrays(real(data, name))
    joined, planted = with_ring(labels, share, slips, np.random.default_rng(0))
    named = ring_members(joined)
    assert named[planted].all() and joined.workloads[named & ~planted].sum() < 100
    assert accuracy("auto", joined, truth) > accuracy("auto", labels, truth) - 0.03


@pytest.mark.parametrize(
    ("name", "share", "slips", "seed"),
    [
        ("bluebirds", 1 / 3, 0.1, 106),  # the outsiders agree little among themselves
        ("bluebirds", 0.1, 0.0, 0),
        ("dog", 0.1, 0.1, 0),  # the sheet happens to go against the crowd
        ("music", 1 / 3, 0.0, 106),  # two honest groups meet nobody but the ring
        ("music", 0.1, 0.1, [5, 1]),  # one of them is found before the ring
        ("bluebirds", 1 / 3, 0.0, [6, 4]),  # the sheet happens to match the crowd
        ("bluebirds", 1 / 3, 0.0, [68, 4]),  # and the best labelers look like a ring beside it
    ],
)
def test_a_ring_is_named_in_awkward_company(name, share, slips, seed, data):
    labels, _ = arrays(real(data, name))
    joined, planted = with_ring(labels, share, slips, np.random.default_rng(seed))
    named = ring_members(joined)
    assert named[planted].all() and joined.workloads[named & ~planted].sum() < 100


@pytest.mark.parametrize("others", [0.5, 0.6, 0.75])
def test_good_labelers_who_agree_because_they_are_right_are_no_ring(others):
    rng, (who, what) = np.random.default_rng(0), np.indices((20, 500)).reshape(2, -1)
    given = rng.integers(2, size=500)[what] ^ (rng.random(10_000) > np.where(who < 5, 0.99, others))
    assert not blocs(labels_of(what, who, given, (500, 20, 2)))
