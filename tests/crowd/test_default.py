"""The default mechanism is safe with no truth, and gains from known items."""

import numpy as np
import pytest

import misreport
from misreport.mechanisms.crowds.confidence import Evidence, confidence
from misreport.mechanisms.crowds.suspicion import assessed
from tests.crowd.jobs import job
from tests.crowd.planting import generated, labels_of, with_labels
from tests.crowd.scoring import accuracy, ring_members, told
from tests.crowd.tables import PUBLIC, arrays, attacked, real, with_gold


@pytest.mark.parametrize(("name", "least"), [("sparse-honest.csv", 0.95), ("no-overlap.csv", 1)])
def test_a_sparse_table_is_labelled_as_well_as_by_a_majority(name, least):
    assert misreport.run(with_gold(name)).summary["accuracy"] >= least


def test_on_generated_crowds_it_keeps_up_with_the_majority_and_names_no_ring():
    crowds = [generated(seed) for seed in range(40)]
    gains = [accuracy("auto", *each) - accuracy("majority", *each) for each in crowds]
    assert min(gains) > -0.02 and np.mean(gains) > 0.01
    assert sum(ring_members(labels).any() for labels, _ in crowds) <= 2


def test_on_jobs_of_many_designs_it_seldom_trails_the_majority_and_never_inverts():
    """The worst has one good labeler among seven who guess, or push the commonest class."""
    jobs = [job(seed) for seed in range(100)]
    gains = np.array([accuracy("auto", *each) - accuracy("majority", *each) for each in jobs])
    assert gains.mean() > 0.01 and np.mean(gains < -0.02) <= 0.04 and gains.min() > -0.2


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


@pytest.mark.parametrize("seed", range(6))
def test_more_known_items_do_not_lose_what_fewer_won_against_half_the_crowd_flipping(seed):
    changes = {"labelers": attacked("flip", 0.5), "gold": 0.2, "seed": seed}
    assert misreport.run(misreport.load("pet-photos", changes)).summary["accuracy"] > 0.87


@pytest.mark.parametrize("mixes", [[0.02, 0.02, 0.05, 0.05, 0.1, 0.95], [0, 0, 0, 1, 1, 1]])
def test_a_team_whose_batch_has_another_mix_of_classes_is_not_taken_for_biased(mixes):
    rng, what = np.random.default_rng(0), np.arange(600).repeat(5)
    truth = 1 * (rng.random(600) < np.repeat(mixes, 100))
    who = what // 100 * 5 + np.tile(np.arange(5), 600)
    given = truth[what] ^ (rng.random(3000) > rng.uniform(0.85, 0.97, 30)[who])
    labels = labels_of(what, who, given, (600, 30, 2))
    assert accuracy("auto", labels, truth) > accuracy("majority", labels, truth) - 0.01
    assert assessed(labels).suspicion.max() < 0.9


def test_with_no_truth_no_item_is_called_99_per_cent_sure():
    """A tenth of the items fool all five labelers, who otherwise hardly err."""
    rng, (what, who) = np.random.default_rng(0), np.indices((600, 5)).reshape(2, -1)
    seen = rng.integers(2, size=600) ^ (rng.random(600) < 0.1)
    labels = labels_of(what, who, seen[what] ^ (rng.random(3000) < 0.02), (600, 5, 2))
    assert 0.95 < confidence(Evidence.of(labels), seen, labels.known, labels.known).max() < 0.99


@pytest.mark.parametrize("seed", range(5))
def test_tie_breakers_are_neither_overruled_nor_accused(seed):
    rng, what = np.random.default_rng(seed), np.arange(1500).repeat(2)
    who, truth = rng.random((1500, 20)).argsort()[:, :2].ravel(), rng.integers(2, size=1500)
    given = truth[what] ^ (rng.random(3000) < 0.2)
    tied = np.flatnonzero(given[::2] != given[1::2])
    added = tied, 20 + tied % 4, truth[tied] ^ (rng.random(len(tied)) < 0.03)
    labels = with_labels(labels_of(what, who, given, (1500, 20, 2)), *added)
    assert accuracy("auto", labels, truth) > accuracy("majority", labels, truth) - 0.005
    assert assessed(labels).suspicion[20:].max() < 0.25


def test_raters_who_are_often_one_step_off_are_learned_nearly_as_well_as_by_dawid_skene():
    gaps = []
    for rng in map(np.random.default_rng, range(5)):
        what, who = np.arange(600).repeat(5), rng.random((600, 20)).argsort()[:, :5].ravel()
        quality = rng.uniform(-0.5, 4.5, 600)
        seen = quality[what] + rng.normal(0, 0.5, 20)[who] + rng.normal(0, 0.5, 3000)
        labels = labels_of(what, who, seen.round().clip(0, 4).astype(int), (600, 20, 5))
        truth = quality.round().astype(int)
        gaps.append(accuracy("dawid-skene", labels, truth) - accuracy("auto", labels, truth))
    assert np.mean(gaps) < 0.02


def test_a_table_of_one_class_is_not_called_sure():
    what, who = np.indices((50, 3)).reshape(2, -1)
    labels = labels_of(what, who, 0 * what, (50, 3, 1))
    assert (
        confidence(Evidence.of(labels), np.zeros(50, int), labels.known, labels.known).max() < 0.99
    )


def first_pass(seed, per_item):
    """Fifteen labelers of unequal skill, on 2,000 items of which a sixth are of class 1."""
    rng, what = np.random.default_rng(seed), np.arange(2000).repeat(per_item)
    who, truth = (
        rng.random((2000, 15)).argsort()[:, :per_item].ravel(),
        1 * (rng.random(2000) < 1 / 6),
    )
    given = truth[what] ^ (rng.random(len(what)) < rng.uniform(0.05, 0.2, 15)[who])
    return labels_of(what, who, given, (2000, 15, 2)), truth, rng


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("per_item", "reviewers"), [(1, 2), (2, 1)])
def test_reviewers_who_get_only_flagged_or_disputed_items_are_believed(per_item, reviewers, seed):
    labels, truth, rng = first_pass(seed, per_item)
    sent = np.flatnonzero(labels.votes()[:, 1] == 1).repeat(reviewers)
    given = truth[sent] ^ (rng.random(len(sent)) < 0.04)
    labels = with_labels(labels, sent, 15 + np.arange(len(sent)) % 4, given)
    assert accuracy("auto", labels, truth) > accuracy("majority", labels, truth) - 0.02
    assert assessed(labels).suspicion[15:].max() < 0.5


@pytest.mark.parametrize("seed", range(3))
def test_lone_labels_of_rare_classes_stand_where_a_tenth_of_the_items_have_three(seed):
    rng, what = np.random.default_rng(seed), np.append(np.arange(1200), np.arange(120).repeat(2))
    who = np.append(np.arange(1200) % 50, 50 + np.arange(240) % 50)
    truth = rng.choice(4, 1200, p=[0.72, 0.1, 0.06, 0.12])
    seen = (truth[what] + rng.normal(0, 0.5, len(what))).round().clip(0, 3).astype(int)
    labels = labels_of(what, who, seen * (rng.random(100) > 0.15)[who], (1200, 100, 4))
    assert accuracy("auto", labels, truth) > accuracy("majority", labels, truth) - 0.02


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_does_not_become_a_home_for_the_hard_items(seed):
    rng, (what, who) = np.random.default_rng(seed), np.indices((1200, 7)).reshape(2, -1)
    truth, easy = (
        rng.choice(3, 1200, p=[0.83, 0.15, 0.02]),
        1 / (1 + np.exp(rng.normal(-1.7, 1, 1200))),
    )
    given = (truth[what] + (rng.random(8400) > easy[what]) * rng.integers(1, 3, 1200)[what]) % 3
    labels = labels_of(what, who, given, (1200, 7, 3))
    assert accuracy("dawid-skene", labels, truth) < accuracy("majority", labels, truth) - 0.1
    assert accuracy("auto", labels, truth) > accuracy("majority", labels, truth) - 0.03
