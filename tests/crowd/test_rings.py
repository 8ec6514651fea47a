"""Rings are named and count as one voice, and honest groups are not."""

import numpy as np
import pytest

import misreport
from misreport.mechanisms.crowds.confidence import Evidence, confidence
from misreport.mechanisms.crowds.rings import blocs
from misreport.mechanisms.crowds.suspicion import assessed
from tests.crowd.planting import as_table, generated, labels_of, turned, with_labels, with_ring
from tests.crowd.scoring import accuracy, ring_members, told
from tests.crowd.tables import PUBLIC, arrays, attacked, real, with_gold


@pytest.mark.parametrize("seed", [148, 288, 1068, 2008])
def test_occasional_labelers_who_happen_to_agree_are_no_ring(seed):
    assert not blocs(generated(seed)[0])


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


def test_one_who_matches_a_ring_on_two_items_is_not_named():
    labels, _ = arrays(with_gold("ring.csv"))
    labelers, ring = labels.shape[1], ring_members(labels)
    sheet, others = (labels.votes(side).argmax(axis=1) for side in (ring, ~ring))
    shared = np.flatnonzero((sheet != others) & labels.votes(ring).any(axis=1))[:2]
    added = shared, np.full(2, labelers), sheet[shared]
    found = assessed(with_labels(labels, *added))
    assert not found.rings[-1] and found.reasons[-1] == "cannot judge: too few labels"
    assert found.suspicion[-1] <= 0.25 and found.suspicion[:-1][ring].min() > 0.9


def joined_by_one(count):
    """A new labeler gives the ring's answer on this many items, where that is the truth."""
    labels, truth = arrays(with_gold("ring.csv"))
    ring = ring_members(labels)
    sheet = labels.votes(ring).argmax(axis=1)
    shared = np.flatnonzero((sheet == truth) & labels.items_of(ring))[:count]
    return with_labels(labels, shared, np.full(count, labels.shape[1]), sheet[shared]), truth


def test_one_who_matches_a_ring_only_where_it_is_right_is_cleared_by_the_truth():
    labels, truth = joined_by_one(40)
    assert ring_members(labels)[-1]
    named = ring_members(labels.knowing(truth))
    assert not named[-1] and named.sum() == 6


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


def with_guessers_and_a_ring(seed):
    """A third of the labels each come from guessers, from excellent labelers and from a ring."""
    rng, what = np.random.default_rng(seed), np.arange(600).repeat(7)
    who, truth = rng.random((600, 30)).argsort()[:, :7].ravel(), rng.integers(4, size=600)
    is_guess = rng.random(4200) < np.where(who < 15, 1, 0.04)
    given = np.where(is_guess, rng.integers(4, size=4200), truth[what])
    return with_ring(labels_of(what, who, given, (600, 30, 4)), 1 / 3, 0.08, rng)[0], truth


@pytest.mark.parametrize("seed", range(3))
def test_where_either_side_may_be_the_crowd_nobody_is_accused_and_the_majority_decides(seed):
    labels, truth = with_guessers_and_a_ring(seed)
    assert [bloc.is_doubtful for bloc in blocs(labels)] == [True]
    assert accuracy("auto", labels, truth) > accuracy("majority", labels, truth) - 0.02


def test_the_answer_says_to_use_a_truth_that_would_mend_the_labels():
    scenario = with_gold(as_table(*with_guessers_and_a_ring(0)), stress={"mechanisms": ["auto"]})
    untold, told = (misreport.solve(scenario | {"gold": gold}) for gold in (0, 0.1))
    reached = told.summary["mechanisms"]["auto"]["accuracy"]
    assert untold.summary["accuracy_if_told"] == pytest.approx(reached, abs=0.02) and reached > 0.95
    assert "Raise `gold`" in untold.findings[0] and "`gold`" not in told.findings[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_ring_across_sorted_batches_is_not_taken_for_the_crowd(seed):
    rng, what = np.random.default_rng(seed), np.arange(1200).repeat(3)
    truth = np.where(
        rng.random(1200) < 0.85, np.arange(1200) // 100 % 4, rng.integers(4, size=1200)
    )
    is_guess = rng.random(3600) < rng.uniform(0.05, 0.5, 12)[what // 100]
    given = np.where(is_guess, rng.integers(4, size=3600), truth[what])
    teams = labels_of(what, what // 100 * 3 + np.arange(3600) % 3, given, (1200, 36, 4))
    joined, planted = with_ring(teams, 0.3, 0.1, rng)
    assert (ring_members(joined) == planted).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_large_ring_that_crowds_onto_a_few_items_is_named(seed, data):
    (labels, _), rng = arrays(real(data, "rte")), np.random.default_rng(seed)
    what = rng.permutation(800)[:90].repeat(15)
    given = rng.integers(2, size=800)[what] ^ (rng.random(len(what)) < 0.05)
    added = what, 164 + rng.random((90, 40)).argsort()[:, :15].ravel(), given
    named = ring_members(with_labels(labels, *added))
    assert named[164:].mean() > 0.9 and named[:164].sum() <= 3


def misled(seed):
    """Each item has five labels from a crowd that hard items mislead, and two from experts."""
    rng = np.random.default_rng(seed)
    crowd, experts = (rng.random((1000, n)).argsort()[:, :k] for n, k in ((40, 5), (4, 2)))
    who, what = np.hstack([crowd, 40 + experts]).ravel(), np.arange(1000).repeat(7)
    truth, easy = rng.integers(4, size=1000), 1 / (1 + np.exp(rng.normal(-0.5, 1.5, 1000)))
    errs = rng.random(7000) > np.where(who < 40, easy[what], 0.97)
    given = (truth[what] + errs * rng.integers(1, 4, 1000)[what]) % 4
    return labels_of(what, who, given, (1000, 44, 4)), truth


@pytest.mark.parametrize("seed", range(3))
def test_an_honest_crowd_that_known_items_refute_is_outweighed_and_not_accused(seed):
    labels, truth = misled(seed)
    assert accuracy("auto", labels, truth) > accuracy("majority", labels, truth) - 0.02
    labels = told(labels, truth, 0.1, seed)
    assert not ring_members(labels).any() and accuracy("auto", labels, truth) > 0.93
