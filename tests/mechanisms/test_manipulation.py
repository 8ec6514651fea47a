"""Best responses against a search of every report, and labelers who move in turn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from misreport.mechanisms.classification import dynamics
from misreport.mechanisms.classification.concepts import catalogue
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Lottery, Poll
from misreport.mechanisms.classification.sampling import sample_poll
from tests.mechanisms.test_concepts import BUILDERS, built, network
from tests.mechanisms.test_rules import LABELINGS, explicit, poll_of, vote
from tests.oracles import mechanisms as oracle
from tests.oracles.mechanisms import VALUES, VOTES, floats

FORMS = ["whole", "fractional", "missing", "sampled", "withheld"]


class PlainErm(Mechanism):
    """A user's rule, which offers nothing but `decide`."""

    def decide(self, poll):
        return Lottery.certain(poll.best)


def random_game(rng, concepts, form, agents):
    """The truth, the honest reports, and whole weights."""
    shape, weights = (agents, len(concepts.items)), rng.integers(1, 4, size=agents)
    labels = (
        rng.integers(5, size=shape) / 4 if form == "fractional" else rng.integers(2, size=shape)
    )
    partial = np.where(rng.random(shape) < 0.3, np.nan, labels)
    truth = poll_of(concepts, partial if form == "missing" else labels, weights)
    if form == "sampled":
        return truth, sample_poll(truth, 5, rng), weights
    return truth, poll_of(concepts, partial, weights) if form == "withheld" else truth, weights


def check_responses(rule, name, rows, truth, table, weights, levels=(0.0, 1.0)):
    """Responses do what they say, and are best if exact. Returns them and how many gain."""
    everyone, counts = np.arange(len(weights)), table.concepts.sample
    found = rule.best_responses(table, everyone, truth.costs)
    true, reported = oracle.losses(rows, truth.reports), oracle.losses(rows, table.reports, counts)
    before = true @ oracle.odds(name, reported, weights)
    assert_array_equal(np.isnan(found.reports), np.isnan(table.reports))
    for labeler in everyone:
        tried = np.vstack(
            [found.reports[labeler], oracle.every_report(table.reports[labeler], levels)]
        )
        options = [oracle.losses(rows, tried, counts)]
        after = oracle.deviations(name, reported, weights, [labeler], options) @ true[labeler]
        assert found.losses[labeler] == pytest.approx(after[0], abs=1e-9)
        if found.exact:
            assert after[0] <= after.min() + 1e-9
        if after[0] > before[labeler] - 1e-9:
            assert_array_equal(found.reports[labeler], table.reports[labeler])
    return found, int((found.losses < before - 1e-9).sum())


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", sorted(BUILDERS.keys() - {"facility"}))
def test_responses_are_best_in_every_class(kind, form):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        concepts, rows, _ = built(kind, seed, 6 if seed else 1)
        truth, table, weights = random_game(rng, concepts, form, 1 + seed % 4)
        for name in ("erm", "crd"):
            found, _ = check_responses(Mechanism.create(name), name, rows, truth, table, weights)
            assert found.exact


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("small", [catalogue.SMALL, 0])
def test_no_report_beats_erm_responses_not_even_a_fractional_one(form, small, monkeypatch):
    monkeypatch.setattr(catalogue, "SMALL", small)
    rng, rule, lies = np.random.default_rng(1), Mechanism.create("erm"), 0
    for _ in range(40):
        rows = rng.integers(2, size=(10, 5))
        truth, table, weights = random_game(rng, explicit(rows), form, 3)
        found, gainers = check_responses(rule, "erm", rows, truth, table, weights, (0, 0.5, 1))
        lies += gainers
        # And from a table on which someone has already lied.
        table = table.replacing(0, 1 - table.reports[0])
        again, _ = check_responses(rule, "erm", rows, truth, table, weights)
        assert found.exact and again.exact
    assert lies >= 3


@pytest.mark.parametrize("form", FORMS)
def test_a_class_too_large_to_list_is_searched_and_says_so(form):
    lies = 0
    for seed in range(25):
        concepts, rows, _ = built("intervals", seed, 7)
        concepts.catalogue = None
        game = random_game(np.random.default_rng(seed), concepts, form, 3)
        found, gainers = check_responses(Mechanism.create("erm"), "erm", rows, *game)
        assert not found.exact
        check_responses(Mechanism.create("wrd"), "wrd", rows, *game)
        lies += gainers
    assert lies


@pytest.mark.parametrize(
    ("form", "width", "exact"),
    [("whole", 5, True), ("sampled", 5, True), ("fractional", 5, False), ("whole", 10, False)],
)
def test_a_users_rule_is_exact_only_if_every_report_was_tried(form, width, exact):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        rows = rng.integers(2, size=(40, width))
        game = random_game(rng, explicit(rows), form, 3)
        assert check_responses(PlainErm(), "erm", rows, *game)[0].exact is exact


def test_facility_responses_match_a_search_of_every_node():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        concepts, distances = network(rng, 7)
        homes, weights = rng.integers(7, size=4), rng.integers(1, 3, size=4)
        truth = poll_of(concepts, np.eye(7)[homes], weights)
        for name in ("erm", "wrd"):
            found = Mechanism.create(name).best_responses(truth, np.arange(4), truth.costs)
            for labeler, home in enumerate(homes):
                odds = oracle.deviations(name, distances[homes], weights, [labeler], [distances])
                after = odds @ distances[home]
                assert found.losses[labeler] == pytest.approx(after.min())
                assert after[found.reports[labeler].argmax()] == pytest.approx(after.min())


@pytest.mark.parametrize("name", VOTES)
def test_vote_responses_match_a_search_of_every_head_count(name):
    rng = np.random.default_rng(2)
    for _ in range(40):
        sizes = rng.integers(1, 6, size=rng.integers(1, 5)).tolist()
        true, said = (rng.integers(np.add(sizes, 1)).tolist() for _ in range(2))
        truth, table = ([(k, m - k) for k, m in zip(y, sizes, strict=True)] for y in (true, said))
        everyone = np.arange(len(sizes))
        found = Mechanism.create(name).best_responses(vote(table), everyone, vote(truth).costs)
        for who, size in enumerate(sizes):
            tables = [[*table[:who], (k, size - k), *table[who + 1 :]] for k in range(size + 1)]
            after = [float(oracle.binary_risk(VOTES[name](t), [truth[who]])) for t in tables]
            assert found.exact and found.losses[who] == pytest.approx(min(after))
            assert after[round(found.reports[who, 0] * size)] == pytest.approx(min(after))


@pytest.mark.parametrize("form", FORMS)
def test_shortcuts_to_outcomes_agree_with_deciding_afresh(form):
    rng = np.random.default_rng(3)
    _, table, _ = random_game(rng, explicit(rng.integers(2, size=(12, 6))), form, 4)
    labelers = rng.integers(4, size=20)
    reports = table.reports[labelers] * 0 + rng.integers(2, size=(20, 6))
    for rule in map(Mechanism.create, LABELINGS):
        outcomes = rule.outcomes(table, labelers, reports)
        for labeler, report, outcome in zip(labelers, reports, outcomes, strict=True):
            changed = table.replacing(labeler, report)
            afresh = Poll(table.concepts, changed.reports, table.weights)
            assert_allclose(outcome, rule.decide(afresh).mean, atol=1e-12)
            assert_allclose(changed.costs.slope, afresh.costs.slope)
            assert_allclose(changed.costs.offset, afresh.costs.offset)


def proposer(name, truth):
    rule = Mechanism.create(name)
    return lambda poll, labelers: rule.best_responses(poll, labelers, truth.costs[labelers]).reports


@pytest.mark.parametrize("case", VALUES["dynamics"], ids=lambda case: case["id"])
def test_the_reference_cycle_move_by_move(case):
    truth = poll_of(explicit(case["concepts"]), case["truth"], floats(case["weights"]))
    everyone, propose, table, moves = np.arange(4), proposer("erm", truth), truth, []
    expected = case["lead_in"] + 2 * case["cycle"]
    while len(moves) < len(expected):
        turns = dynamics.one_pass(table, everyone, propose)
        table = turns.poll
        assert turns.movers
        moves += [[who, case["concepts"].index(list(table.reports[who]))] for who in turns.movers]
    assert moves == expected
    turns = dynamics.until_settled(truth, everyone, propose)
    assert turns.cycled and not turns.settled


@pytest.mark.parametrize(("script", "moves"), [([1, 0], 2), ([1, 2, 3, 2], 4), ([1, 2, 1], 3)])
def test_a_cycle_is_noticed_when_a_poll_first_repeats(script, moves):
    truth, left = vote([[0, 4], [1, 3]]), iter(script)

    def propose(poll, labelers):
        return np.array([[next(left) / 4]])

    turns = dynamics.until_settled(truth, np.arange(1), propose)
    assert turns.cycled and len(turns.movers) == moves


def test_example_3_1_settles_after_one_lie_and_only_under_erm():
    truth = vote([[2, 1], [0, 2]])
    for name in VOTES:
        turns = dynamics.until_settled(truth, np.arange(2), proposer(name, truth))
        assert turns.settled and turns.movers == ([0] if name == "erm" else [])


def test_turns_that_never_repeat_are_neither_settled_nor_cycled():
    def creep(poll, labelers):
        return poll.reports[labelers] + 0.001

    turns = dynamics.until_settled(vote([[0, 1]]), np.arange(1), creep)
    assert not turns.settled and not turns.cycled
