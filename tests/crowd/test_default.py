"""The default mechanism is safe with no truth, gains from known items, and sees through rings."""

from dataclasses import replace

import numpy as np
import pytest

import misreport
from misreport import Aggregator
from misreport.mechanisms.crowds.confidence import Evidence, confidence
from misreport.mechanisms.crowds.rings import blocs
from misreport.mechanisms.crowds.suspicion import assessed
from tests.crowd.planting import as_table, generated, labels_of, turned, with_ring
from tests.crowd.tables import PUBLIC, arrays, attacked, real, with_gold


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


@pytest.mark.parametrize("seed", range(6))
def test_more_known_items_do_not_lose_what_fewer_won_against_half_the_crowd_flipping(seed):
    changes = {"labelers": attacked("flip", 0.5), "gold": 0.2, "seed": seed}
    assert misreport.run(misreport.load("pet-photos", changes)).summary["accuracy"] > 0.87


@pytest.mark.parametrize("seed", range(6))
def test_colluders_who_flip_half_the_items_do_not_pass_for_a_camp(seed, data):
    """Dog's classes come in similar pairs, so one class for each pair fits their labels in part."""
    scenario = real(data, "dog", labelers=attacked("collude", 0.5), gold=0.2, seed=seed)
    assert misreport.run(scenario).summary["accuracy"] > 0.77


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


@pytest.mark.parametrize("mixes", [[0.02, 0.02, 0.05, 0.05, 0.1, 0.95], [0, 0, 0, 1, 1, 1]])
def test_a_team_whose_batch_has_another_mix_of_classes_is_not_taken_for_biased(mixes):
    rng, what = np.random.default_rng(0), np.arange(600).repeat(5)
    truth = 1 * (rng.random(600) < np.repeat(mixes, 100))
    who = what // 100 * 5 + np.tile(np.arange(5), 600)
    given = truth[what] ^ (rng.random(3000) > rng.uniform(0.85, 0.97, 30)[who])
    labels = labels_of(what, who, given, (600, 30, 2))
    assert accuracy("auto", labels, truth) > accuracy("majority", labels, truth) - 0.01
    assert assessed(labels).suspicion.max() < 0.9


def with_a_sheet_that_is_mostly_right(seed):
    """Twelve labelers who are right 70% of the time. The last four share their errors."""
    rng, (who, what) = np.random.default_rng(seed), np.indices((12, 600)).reshape(2, -1)
    truth = rng.integers(3, size=600)
    errors = (rng.random((12, 600)) > 0.7) * rng.integers(1, 3, (12, 600))
    errors[9:] = np.where(rng.random((3, 600)) < 0.88, errors[8], errors[9:])
    labels = labels_of(what, who, (truth[what] + errors.ravel()) % 3, (600, 12, 3))
    return labels, truth, np.arange(12) >= 8


@pytest.mark.parametrize("seed", range(3))
def test_a_sheet_that_is_mostly_right_earns_no_weight_and_known_items_make_it_a_ring(seed):
    labels, truth, planted = with_a_sheet_that_is_mostly_right(seed)
    majority, found = accuracy("majority", labels, truth), assessed(labels)
    assert accuracy("dawid-skene", labels, truth) < majority - 0.05
    assert accuracy("auto", labels, truth) > majority - 0.01
    assert ((found.camps > 0) == planted).all() and not found.rings.any()
    assert found.suspicion[planted].min() > found.suspicion[~planted].max()
    named = [(ring_members(told(labels, truth, 0.15, n)) == planted).all() for n in range(5)]
    assert sum(named) >= 3


def test_the_answer_says_how_to_settle_a_doubtful_camp():
    labels, truth, _ = with_a_sheet_that_is_mostly_right(0)
    table = as_table(labels, truth).drop(columns="gold")
    solved = misreport.solve({"game": "crowd", "profile": {"path": table}})
    assert [camp["doubtful"] for camp in solved.summary["camps"]] == [True]
    assert "To tell copiers from experts, verify" in solved.findings[0]


def weak_crowd(seed):
    """Thirty labelers who are right 63% of the time, and three experts on some items."""
    rng = np.random.default_rng(seed)
    who = np.append(rng.random((500, 30)).argsort(axis=1)[:, :5], np.tile([30, 31, 32], 200))
    what = np.append(np.arange(500).repeat(5), np.arange(200).repeat(3))
    is_wrong = rng.random(len(who)) > np.where(who < 30, 0.63, 0.98)
    return labels_of(what, who, rng.integers(2, size=500)[what] ^ is_wrong, (500, 33, 2))


@pytest.mark.parametrize("seed", [0, 14, 23, 26])
def test_poor_labelers_who_agree_by_luck_on_their_few_shared_items_are_no_ring(seed):
    assert not ring_members(weak_crowd(seed)).any()


def test_one_who_matches_a_ring_on_few_items_is_not_as_suspect_as_its_members():
    labels, _ = arrays(with_gold("ring.csv"))
    (items, labelers, classes), ring = labels.shape, ring_members(labels)
    sheet, others = (labels.votes(side).argmax(axis=1) for side in (ring, ~ring))
    shared = np.flatnonzero((sheet != others) & labels.votes(ring).any(axis=1))[:2]
    added = shared, np.full(2, labelers), sheet[shared]
    columns = zip((labels.items, labels.labelers, labels.labels), added, strict=True)
    found = assessed(labels_of(*map(np.concatenate, columns), (items, labelers + 1, classes)))
    assert found.rings[-1] and found.reasons[-1].startswith("perhaps in ring")
    assert found.suspicion[-1] < 0.9 < found.suspicion[:-1][ring].min()


def test_with_no_truth_no_item_is_called_99_per_cent_sure():
    """A tenth of the items fool all five labelers, who otherwise hardly err."""
    rng, (what, who) = np.random.default_rng(0), np.indices((600, 5)).reshape(2, -1)
    seen = rng.integers(2, size=600) ^ (rng.random(600) < 0.1)
    labels = labels_of(what, who, seen[what] ^ (rng.random(3000) < 0.02), (600, 5, 2))
    assert 0.95 < confidence(Evidence.of(labels), seen, labels.known, labels.known).max() < 0.99


def with_experts(seed):
    """A quarter of the items fool most of 20 labelers, but not three experts who see 200."""
    rng = np.random.default_rng(seed)
    who = np.append(rng.random((500, 20)).argsort(axis=1)[:, :5], np.tile([20, 21, 22], 200))
    what = np.append(np.arange(500).repeat(5), np.arange(200).repeat(3))
    truth, is_tricky = rng.integers(4, size=500), rng.random(500) < 0.25
    seen = truth[what] + (is_tricky[what] & (who < 20) & (rng.random(len(who)) < 0.8))
    slips = rng.random(len(who)) < np.where(who < 20, 0.2, 0.04)
    given = np.where(slips, rng.integers(4, size=len(who)), seen % 4)
    return labels_of(what, who, given, (500, 23, 4)), truth


@pytest.mark.parametrize("seed", range(3))
def test_experts_who_are_right_where_the_rest_are_fooled_are_no_ring(seed):
    labels, truth = with_experts(seed)
    assert not ring_members(labels).any() and not blocs(labels.knowing(truth))
    assert accuracy("auto", labels, truth) > accuracy("majority", labels, truth) - 0.02


def test_what_a_doubtful_camp_disputes_is_in_doubt_until_a_truth_settles_it():
    labels, truth, planted = with_a_sheet_that_is_mostly_right(0)
    ours, theirs = (labels.votes(side).argmax(axis=1) for side in (planted, ~planted))
    disputed = labels.votes(~planted)[np.arange(600), ours] <= 2  # of the other eight
    assert Evidence.of(labels).chances[disputed].max() < 0.75
    settled = confidence(Evidence.of(labels.knowing(truth)), theirs, truth, labels.known)
    assert settled[disputed].mean() == pytest.approx((theirs == truth)[disputed].mean(), abs=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_guessers_get_no_good_labeler_named(seed, data):
    """Music genre went out in batches, and some good labelers meet hardly anyone but guessers."""
    (labels, _), rng = arrays(real(data, "music")), np.random.default_rng([seed + 100, 1])
    rows = (rng.random(labels.shape[1]) < 0.2)[labels.labelers]
    assert not blocs(labels.relabelled(rng.integers(10, size=rows.sum()), rows))


@pytest.mark.parametrize("name", ["rte", "dog", "weather"])
def test_a_ring_of_many_of_the_tables_own_labelers_is_named(name, data):
    (labels, truth), rng = arrays(real(data, name)), np.random.default_rng(0)
    joined, planted = turned(labels, 0.25, 0.1, rng)
    named, work = ring_members(joined), labels.workloads
    assert (
        work[named & planted].sum() > 0.6 * work[planted].sum() > 10 * work[named & ~planted].sum()
    )
    without = accuracy("auto", joined.without(planted), truth)
    assert accuracy("auto", joined, truth) > without - 0.03


def with_teams_and_a_ring(seed, members, slips):
    """Four teams of five label 150 items each. A ring labels the first team's items too."""
    rng = np.random.default_rng(seed)
    what = np.append(np.arange(600).repeat(5), np.arange(150).repeat(members))
    who = np.append(
        what[:3000] // 150 * 5 + np.arange(3000) % 5, np.tile(20 + np.arange(members), 150)
    )
    truth, sheet = rng.integers(3, size=(2, 600))
    is_guess = rng.random(len(who)) < np.where(who < 20, 0.25, slips)
    given = np.where(who < 20, truth[what], sheet[what])
    given = np.where(is_guess, rng.integers(3, size=len(who)), given)
    return labels_of(what, who, given, (600, 20 + members, 3)), truth


@pytest.mark.parametrize("seed", range(3))
def test_a_ring_that_outvotes_one_team_by_its_unity_is_named_and_the_team_is_not(seed):
    labels, _ = with_teams_and_a_ring(seed, members=4, slips=0.02)
    assert np.flatnonzero(ring_members(labels)).tolist() == [20, 21, 22, 23]


def test_known_items_expose_a_ring_that_outnumbers_its_team():
    labels, truth = with_teams_and_a_ring(0, members=10, slips=0.02)
    assert not ring_members(labels)[20:].any()
    assert np.flatnonzero(ring_members(told(labels, truth, 0.1, 0))).tolist() == [*range(20, 30)]
