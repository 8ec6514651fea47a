"""Aggregators, lies and payments, against plain loops and brute force."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest

import misreport
from misreport import Aggregator
from misreport.mechanisms.crowds.labels import CrowdLabels, Names
from misreport.mechanisms.crowds.payments import PAYMENTS
from misreport.testing import check
from misreport.testing.aggregators import random_crowd
from tests.crowd.tables import crowd, frame, written


def dense(table, classes=2, known=None):
    """From a row of labels for each labeler."""
    labelers, items = np.indices(np.shape(table)).reshape(2, -1)
    names = Names(*(range(count) for count in (*np.shape(table)[::-1], classes)))
    known = np.full(len(names.items), -1) if known is None else np.array(known)
    return CrowdLabels(names, items, labelers, np.ravel(table), known)


@pytest.mark.parametrize("name", Aggregator.known())
def test_each_mechanism_keeps_the_contract(name):
    check(Aggregator.find(name))


def test_the_contract_catches_a_false_claim_to_be_strategyproof():
    class Boastful(Aggregator.find("dawid-skene")):
        strategyproof = True

    with pytest.raises(AssertionError, match="no single lie may pay"):
        check(Boastful)


def test_ties_are_fair_draws_and_known_items_are_given():
    labels = dense([[0, 0, 1], [1, 0, 1], [2, 1, 1]], 3, known=[-1, -1, 0])
    majority, lottery = (
        Aggregator.create(n).aggregate(labels).chances for n in ("majority", "random-labeler")
    )
    assert majority == pytest.approx(np.array([[1, 1, 1], [3, 0, 0], [3, 0, 0]]) / 3)
    assert lottery == pytest.approx(np.array([[1, 1, 1], [2, 1, 0], [3, 0, 0]]) / 3)


@pytest.mark.parametrize("name", ["dawid-skene", "one-coin"])
@pytest.mark.parametrize(("iterations", "smoothing"), [(1, 0.01), (3, 0.5)])
def test_an_iteration_is_what_plain_loops_make_of_it(name, iterations, smoothing):
    labels = replace(random_crowd(np.random.default_rng(1)), known=np.full(4, -1))
    entries = list(zip(labels.items, labels.labelers, labels.labels, strict=True))
    beliefs = labels.votes() / labels.votes().sum(axis=1, keepdims=True)
    for _ in range(iterations):
        counts = np.zeros((4, 3, 3))
        for item, labeler, label in entries:
            counts[labeler, :, label] += beliefs[item]
        confusions = (counts + smoothing) / (counts + smoothing).sum(axis=2, keepdims=True)
        for labeler in range(4 * (name == "one-coin")):
            right = (counts[labeler].trace() + smoothing) / (counts[labeler].sum() + 3 * smoothing)
            confusions[labeler] = np.where(np.eye(3), right, (1 - right) / 2)
        beliefs = np.tile(beliefs.sum(axis=0) + smoothing, (4, 1))
        for item, labeler, label in entries:
            beliefs[item] *= confusions[labeler, :, label]
        beliefs /= beliefs.sum(axis=1, keepdims=True)
    options = {"iterations": iterations, "smoothing": smoothing}
    assert Aggregator.create(name, options).aggregate(labels).beliefs == pytest.approx(beliefs)


def test_known_items_let_one_good_labeler_outweigh_two_bad_ones():
    labels = dense([[0, 1, 0, 1, 1], [1, 0, 1, 0, 0], [1, 0, 1, 0, 0]], known=[0, 1, 0, 1, -1])
    last = {
        name: Aggregator.create(name).aggregate(labels).chances[-1, 1]
        for name in Aggregator.known()
    }
    assert (last["majority"], last["dawid-skene"], last["gold-weighted"], last["anchored"]) == (
        0,
        0,
        1,
        1,
    )


def test_an_audit_of_a_tiny_crowd_agrees_with_brute_force():
    """The brute force goes through the files that a user would replay."""
    rng, verdicts = np.random.default_rng(3), []
    for _ in range(8):
        rows = [
            f"q{i} w{w} {'ab'[rng.integers(2)]}"
            for w in range(4)
            for i in range(4)
            if rng.random() < 0.75
        ]
        table = frame(rows)
        profile = {"path": table, "classes": ["a", "b"]}
        found = misreport.audit(
            crowd(profile, mechanism="dawid-skene", stress={"mechanisms": ["majority", "one-coin"]})
        ).summary
        for name, audited in found["mechanisms"].items():
            gains = [
                best_gain(table, worker, Aggregator.create(name))
                for worker in table["worker"].unique()
            ]
            lie = audited["witness"] or {"adopted_after": 0, "adopted_before": 0}
            assert lie["adopted_after"] - lie["adopted_before"] == pytest.approx(max(gains))
            assert audited["gaining"] == sum(g > 1e-9 for g in gains)
            assert audited["method"] in ("witness", "complete search")
            verdicts.append((name, audited["verdict"]))
    assert ("dawid-skene", "manipulable") in verdicts and (
        "majority",
        "manipulable",
    ) not in verdicts


def best_gain(table, worker, mechanism):
    (items, named), (labelers, people) = (pd.factorize(table[c]) for c in ("item", "worker"))
    real, own = (table["label"] == "b").to_numpy(int), (table["worker"] == worker).to_numpy()

    def adopted(report):
        given = real.copy()
        given[own] = report
        labels = CrowdLabels(
            Names(named, people, "ab"), items, labelers, given, np.full(len(named), -1)
        )
        return mechanism.aggregate(labels).chances[items[own], real[own]].sum()

    return max(map(adopted, product((0, 1), repeat=own.sum()))) - adopted(real[own])


# Every way of turning the class that one sees into a report.
STRATEGIES = list(product(range(3), repeat=3))


def earned(kind, own, others, spotting=False):
    """The first labeler's pay. Each of 27 × 3 items is seen by three, as a fixed table has it."""
    truth = np.repeat(np.arange(3), 27)
    errors = np.array(
        [[0] * 6 + [1, 2, 0], [0, 1, 0, 0, 2, 0, 0, 0, 0], [0, 0, 0, 2, 0, 1, 0, 0, 0]]
    )
    seen = (truth + np.tile(errors, 9)) % 3
    known = np.where(np.arange(81) % 27 < 9, truth, -1)
    reports = np.array(
        [np.take(way, row) for way, row in zip((own, others, others), seen, strict=True)]
    )
    reports[0] = np.where(spotting & (known >= 0), seen[0], reports[0])
    return PAYMENTS[kind](dense(reports, 3, known))[0]


HONEST = (0, 1, 2)


def test_flat_pay_does_not_reward_effort():
    assert {earned("flat", way, HONEST) for way in STRATEGIES} == {1}


def test_output_agreement_pays_most_when_all_give_one_class():
    pays = {way: earned("output-agreement", way, way) for way in STRATEGIES}
    assert {way for way in pays if pays[way] == max(pays.values())} == {(c, c, c) for c in range(3)}
    assert pays[HONEST] < 1


def test_known_items_pay_honesty_most_unless_they_can_be_spotted():
    for others in (HONEST, (0, 0, 0)):
        pays = {way: earned("known-items", way, others) for way in STRATEGIES}
        assert all(pays[way] < pays[HONEST] for way in pays if way != HONEST)
    assert earned("known-items", (0, 0, 0), HONEST, spotting=True) == pays[HONEST]


def test_correlated_agreement_pays_honesty_most_and_ignoring_the_item_nothing():
    honest = earned("correlated-agreement", HONEST, HONEST)
    for own, others in product(STRATEGIES, repeat=2):
        pay = earned("correlated-agreement", own, others)
        assert pay <= honest + 1e-12 and (len(set(own)) > 1 or abs(pay) < 1e-12)


def test_correlated_agreement_is_its_definition_and_earns_the_positive_correlations():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=6000)
    table = np.where(rng.random((3, 6000)) < 0.6, truth, rng.integers(3, size=(3, 6000)))

    def gaps(table, added=0):
        joint = sum(np.histogram2d(a, b, [range(4)] * 2)[0] for a, b in permutations(table, 2))
        joint += added * np.eye(3)
        joint /= joint.sum()
        return joint - np.outer(joint.sum(axis=1), joint.sum(axis=0))

    assert PAYMENTS["correlated-agreement"](dense(table, 3)).mean() == pytest.approx(
        gaps(table).clip(min=0).sum(), 1e-3
    )
    few = table[:, :7]
    scores = 1.0 * (gaps(few[1:], added=2) > 1e-12)  # a pair weighs a half, with two peers
    pairs = product(few[1:], permutations(range(7), 2))
    plain = np.mean(
        [scores[few[0, a], peer[a]] - scores[few[0, a], peer[b]] for peer, (a, b) in pairs]
    )
    assert PAYMENTS["correlated-agreement"](dense(few, 3))[0] == pytest.approx(plain)


def test_a_guesser_earns_exactly_nothing_on_average_whatever_the_others_gave():
    others = np.random.default_rng(0).integers(3, size=(3, 5))
    pays = [
        PAYMENTS["correlated-agreement"](dense([own, *others], 3))[0]
        for own in product(range(3), repeat=5)
    ]
    assert np.ptp(pays) > 0.1 and np.mean(pays) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("kind", "chance"),
    [("correlated-agreement", 0), ("output-agreement", 0.1), ("known-items", 0.1)],
)
def test_a_crowd_of_guessers_earns_only_what_chance_gives(kind, chance):
    rng = np.random.default_rng(0)
    crowds = (
        dense(rng.integers(10, size=(3, 200)), 10, rng.integers(10, size=200)) for _ in range(100)
    )
    pays = [PAYMENTS[kind](labels).mean() for labels in crowds]
    assert np.mean(pays) == pytest.approx(chance, abs=0.01)


def test_two_labelers_alone_are_paid_for_agreeing():
    labels = [0, 1, 2, 0, 1, 2]
    # Of the five other items, one has the same label.
    assert PAYMENTS["correlated-agreement"](dense([labels] * 2, 3)) == pytest.approx([0.8] * 2)


def test_a_changed_majority_is_no_longer_called_strategyproof():
    class Minority(Aggregator.find("majority")):
        def beliefs(self, labels):
            return 1 / (1 + labels.votes())

    assert not Minority.strategyproof and Aggregator.find("random-labeler").strategyproof


def test_suspicion_allows_for_how_few_labels_someone_gave():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=200)
    rows = [f"q{i} w{w} {t ^ (rng.random() < 0.1)}" for w in range(5) for i, t in enumerate(truth)]
    rows += [
        f"q{i} {name} 1" for name, count in (("brief", 2), ("busy", 200)) for i in range(count)
    ]
    scores = written(misreport.solve(crowd({"path": frame(rows)})), "labelers.csv")[
        "suspicion"
    ].astype(float)
    assert scores["busy"] > 0.99 and 0.01 < scores["brief"] < 0.5 and scores["w0"] < 0.001


class Firsts:
    """Has crowd-kit's interface, and takes each task's first label."""

    def fit_predict(self, data):
        return data.groupby("task")["label"].first()


@pytest.mark.slow
def test_any_object_with_fit_predict_plugs_in_and_reaches_workers():
    table = frame(["q1 ann cat", "q1 bo dog", "q1 cy dog", "q2 bo cat"])
    result = misreport.solve(crowd({"path": table}, mechanism=Firsts()))
    assert result.summary["mechanism"] == "Firsts"
    assert written(result, "labels.csv")["label"].to_dict() == {"q1": "cat", "q2": "cat"}
    # It breaks at the least share, so no search follows that would start the workers again.
    stress = {"mechanisms": ["majority"], "attacks": ["flip"], "shares": [0.05], "tolerance": 1e-3}
    scenario = misreport.load(crowd(mechanism=Firsts(), stress=stress), replications=2)
    alone, shared = (misreport.compare(scenario, jobs=jobs).runs for jobs in (1, 2))
    assert alone.equals(shared) and "Firsts" in set(alone["mechanism"])
