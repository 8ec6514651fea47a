"""The audit's verdicts against exhaustive search."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from misreport.mechanisms.classification.audit import PollStage
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Lottery
from misreport.mechanisms.classification.rules import SquaredCamps, WeightedDictator
from misreport.mechanisms.incentives.verdicts import judge
from tests.mechanisms.test_concepts import make
from tests.mechanisms.test_manipulation import FORMS, PlainErm, random_game
from tests.mechanisms.test_rules import explicit, items, poll_of, vote
from tests.oracles import mechanisms as oracle


def audit_labelers(rule, truth, honest):
    return judge(PollStage(rule, truth, honest), 1)


def audit_coalitions(rule, truth, honest, size, **budget):
    return judge(PollStage(rule, truth, honest), size, **budget)


def gaining_groups(name, rows, truth, honest, weights, size):
    counts = honest.concepts.sample
    true, reported = oracle.losses(rows, truth.reports), oracle.losses(rows, honest.reports, counts)
    before, groups = oracle.odds(name, reported, weights), set()
    for group in combinations(range(len(weights)), size):
        reports = [oracle.every_report(honest.reports[member]) for member in group]
        options = [oracle.losses(rows, tried, counts) for tried in reports]
        after = oracle.deviations(name, reported, weights, group, options)
        if ((before - after) @ true[list(group)].T).min(axis=1).max() > 1e-9:
            groups.add(group)
    return groups


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["erm", "hd", "crd"])
def test_the_audit_names_just_those_who_can_gain(name, form):
    rng, rule = np.random.default_rng(0), Mechanism.create(name)
    for _ in range(20):
        rows = rng.integers(2, size=(rng.integers(1, 8), 4))
        truth, honest, weights = random_game(rng, explicit(rows), form, rng.integers(1, 5))
        findings = audit_labelers(rule, truth, honest), audit_coalitions(rule, truth, honest, 2)
        for size, finding in enumerate(findings, start=1):
            groups = gaining_groups(name, rows, truth, honest, weights, size)
            assert {tuple(lie.agents) for lie in finding.lies} == groups
            assert finding.verdict == ("manipulable" if groups else "strategyproof")


def test_a_users_rule_is_searched_to_the_same_verdicts():
    rng, verdicts = np.random.default_rng(1), set()
    for _ in range(12):
        rows = rng.integers(2, size=(5, 3))
        truth, _, weights = random_game(rng, explicit(rows), "whole", 4)
        finding = audit_coalitions(PlainErm(), truth, truth, 2)
        groups = gaining_groups("erm", rows, truth, truth, weights, 2)
        assert {tuple(lie.agents) for lie in finding.lies} == groups
        verdicts.add(finding.verdict)
    assert verdicts == {"manipulable", "strategyproof"}


def test_example_3_1():
    truth = vote([[2, 1], [0, 2]])
    (lie,) = audit_labelers(Mechanism.create("erm"), truth, truth).lies
    assert (lie.agents.tolist(), lie.reports.tolist()) == ([0], [[1]])
    assert_allclose([*lie.gains, lie.cost_to_others], [1 / 3, 1])
    for rule in map(Mechanism.create, ["pm", "srd", "wrd"]):
        assert audit_labelers(rule, truth, truth).verdict == "strategyproof"
        assert audit_coalitions(rule, truth, truth, 2).verdict == "strategyproof"


@pytest.mark.parametrize("name", ["wrd", "squared", "crd", "rrd"])
def test_three_labelers_gain_together_under_a_random_dictator(name):
    truth, rule = poll_of(explicit([[0, 0, 0], *np.eye(3)]), np.eye(3)), Mechanism.create(name)
    assert audit_labelers(rule, truth, truth).method.startswith("theorem")
    (lie,) = audit_coalitions(rule, truth, truth, 3).lies
    assert_array_equal(lie.reports, np.zeros((3, 3)))
    assert_allclose(lie.gains, 4 / 9 - 1 / 3)


class Backwards(SquaredCamps):
    def chance_of_yes(self, yes_camp):
        return 1 - yes_camp


class Loudest(WeightedDictator):
    def decide(self, poll):
        loudness = np.abs(poll.reports - 0.5).mean(axis=1) + 0.1
        return Lottery(poll.favourites, loudness / loudness.sum())


@pytest.mark.parametrize("broken", [Backwards, Loudest])
def test_a_broken_rule_cannot_hide_behind_its_parents_theorem(broken):
    truth = vote([[2, 1], [2, 1], [1, 2]])
    assert audit_labelers(broken(), truth, truth).verdict == "manipulable"
    assert audit_coalitions(broken(), truth, truth, 2).verdict == "manipulable"
    assert broken not in Mechanism.known().values()


class First(Mechanism):
    def decide(self, poll):
        return Lottery.certain(poll.favourites[0])


def test_an_unfinished_search_is_undecided():
    def verdicts(labels, **budget):
        truth = poll_of(make("any", items(labels.shape[1])), labels)
        findings = (audit_coalitions(First(), truth, truth, size, **budget) for size in (1, 2))
        return [finding.verdict for finding in findings]

    labels = np.repeat([[0], [1], [1]], 20, axis=1)
    assert verdicts(labels[:, :2]) == ["strategyproof"] * 2
    assert verdicts(labels) == ["undecided"] * 2
    assert verdicts(labels[:, :2] * 0.75) == ["undecided"] * 2
    assert verdicts(np.array([[0], [1], [1], [1]]), budget=8) == ["strategyproof", "undecided"]


def test_erm_over_a_class_too_large_to_list_is_never_called_safe():
    truth = poll_of(make("schedules", items(60)), np.ones((3, 60)))
    assert audit_labelers(Mechanism.create("erm"), truth, truth).verdict == "undecided"
