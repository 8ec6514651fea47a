"""What each built-in labeler policy reports."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import misreport
from tests.games import labeling, vote
from tests.oracles import mechanisms as oracle
from tests.policies.choices import assert_shares, greedy_tries, hedge_chances

# These labels are no concept. Their losses from the concepts of RANKED are 1/4, 2/4, 3/4 and 1.
LABELS = (1, 1, 1, 0)
RANKED = [(1, 1, 1, 1), (1, 0, 0, 0), (0, 0, 0, 0), (0, 0, 0, 1)]
CONCEPTS = [RANKED[place] for place in (2, 0, 3, 1)]
# The first group's lie pays in round 1, and from round 2 it makes no difference.
LIE_THEN_PM = vote(events=[{"round": 2, "mechanism": "pm"}])


def play(game, policy, options=None, others=None, **keys):
    """The agents' records when all follow the policy, or the first does and the rest `others`."""
    group = {"policy": policy, "options": options or {}}
    groups = [group] if others is None else [{**group, "count": 1}, {"policy": others}]
    keys = {"labelers": groups, "rounds": 1, "record": {"regret": False}, **keys}
    return misreport.run(game | keys).agents


def reports(agents):
    return np.stack(agents["report_vector"])


def random_games(count):
    """Concepts, labels and whole weights, small enough to try every report."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield rng.integers(2, size=(8, 6)), rng.integers(2, size=(3, 6)), rng.integers(2, 5, size=3)


def assert_lies_just_for_a_gain_above(threshold, policy, options, lying_cost):
    """Against truthful others under erm, the first labeler's lie is the best of all reports."""
    lied = set()
    for concepts, labels, weights in random_games(40):
        true = oracle.losses(concepts, labels)
        tried = oracle.losses(concepts, oracle.every_report(labels[0]))
        least = (oracle.deviations("erm", true, weights, [0], [tried]) @ true[0]).min()
        honest = oracle.odds("erm", true, weights) @ true[0]
        game = labeling(labels, concepts, weights=weights, lying_cost=lying_cost)
        first = play(game, policy, options, others="truthful").iloc[0]
        assert first["lied"] == (honest - least > threshold + 1e-9)
        assert -first["utility"] == pytest.approx(least + lying_cost if first["lied"] else honest)
        lied.add(first["lied"])
    assert lied == {True, False}


def sampled_reports(policy):
    """The concepts, and a labeler's labels and its report on the one or two items of a sample."""
    for concepts, labels, weights in random_games(12):
        agents = play(labeling(labels, concepts, weights=weights), policy, sampling={"size": 2})
        for truth, report in zip(labels, reports(agents), strict=True):
            yield concepts, truth, report


def loss_as_dictator(concepts, truth, sent):
    """The least true loss that any of the reports `sent` would bring a dictator."""
    chosen = concepts[oracle.first_best(oracle.losses(concepts, np.atleast_2d(sent)))]
    return np.abs(chosen - truth).mean(axis=1).min()


class TestTruthful:
    def test_reports_its_labels(self):
        assert_array_equal(reports(play(labeling([LABELS], CONCEPTS), "truthful")), [LABELS])

    def test_reports_its_head_count_though_a_lie_would_pay(self):
        assert_allclose(play(vote(), "truthful")["report"], [2 / 3, 0])


class TestExaggerate:
    def test_reports_its_favourite_concept(self):
        for concepts, labels, weights in random_games(10):
            agents = play(labeling(labels, concepts, weights=weights), "exaggerate")
            favourites = concepts[oracle.first_best(oracle.losses(concepts, labels))]
            assert_array_equal(reports(agents), favourites)

    def test_reports_all_its_voters_on_its_majoritys_side_whatever_it_costs(self):
        game = vote(counts=[[2, 1], [2, 3]], mechanism="pm", lying_cost=1.0)
        assert list(play(game, "exaggerate")["report"]) == [1, 0]


class TestBestResponse:
    @pytest.mark.parametrize("lying_cost", [0.0, 0.2])
    def test_tells_the_best_lie_if_that_strictly_pays(self, lying_cost):
        assert_lies_just_for_a_gain_above(lying_cost, "best-response", {}, lying_cost)

    def test_answers_the_lies_of_those_who_moved_before_it(self):
        # Of 12 voters 5 are for. The first makes that 7, and the second takes it back to 5.
        agents = play(vote(counts=[[3, 2], [2, 3], [0, 2]]), "best-response")
        assert list(agents["report"]) == [1, 0, 0]

    def test_keeps_a_lie_that_does_no_harm(self):
        agents = play(LIE_THEN_PM, "best-response", rounds=2)
        assert list(agents.query("agent == 0")["lied"]) == [True, True]


class TestEpsilonTruthful:
    @pytest.mark.parametrize(("epsilon", "lying_cost"), [(0.0, 0.0), (0.2, 0.0), (0.1, 0.1)])
    def test_tells_the_best_lie_if_that_gains_more_than_epsilon(self, epsilon, lying_cost):
        options = {"epsilon": epsilon}
        assert_lies_just_for_a_gain_above(
            epsilon + lying_cost, "epsilon-truthful", options, lying_cost
        )

    def test_takes_back_a_lie_that_no_longer_pays(self):
        agents = play(LIE_THEN_PM, "epsilon-truthful", {"epsilon": 0.0}, rounds=2)
        assert list(agents.query("agent == 0")["lied"]) == [True, False]


class TestRational:
    def test_reports_the_best_concept_that_it_could_bring_about_as_dictator(self):
        for concepts, truth, report in sampled_reports("rational"):
            loss, seen = partial(loss_as_dictator, concepts, truth), ~np.isnan(report)
            assert loss(report) == loss(oracle.every_report(report))
            assert report[seen].tolist() in concepts[:, seen].tolist()

    def test_reports_its_favourite_though_the_truth_would_serve_as_well(self):
        assert_array_equal(reports(play(labeling([LABELS], CONCEPTS), "rational")), RANKED[:1])

    def test_gives_up_a_favourite_that_is_out_of_reach(self):
        # On either of the first two items, the favourite looks like the first concept, which then
        # wins and loses 3/5. Denying the item brings about the third, which loses 2/5.
        concepts = [[1, 1, 0, 0, 0], [1, 1, 1, 1, 1], [0, 0, 1, 1, 1]]
        game = labeling([[1] * 5], concepts, sampling={"size": 1})
        sent = reports(play(game, "rational", rounds=30))
        assert list(np.nanmean(sent, axis=0)) == [0, 0, 1, 1, 1]


class TestWeaklyTruthful:
    def test_lies_just_where_that_would_serve_a_dictator_better(self):
        lied = set()
        for concepts, truth, report in sampled_reports("weakly-truthful"):
            loss = partial(loss_as_dictator, concepts, truth)
            honest = np.where(np.isnan(report), np.nan, truth)
            assert loss(report) == loss(oracle.every_report(report))
            lie = not np.array_equal(report, honest, equal_nan=True)
            assert lie == (loss(report) < loss(honest))
            lied.add(lie)
        assert lied == {True, False}

    def test_corrects_a_poll_of_its_voters_only_if_the_wrong_side_leads(self):
        # Two of three polled are for with chance 3 × 0.6² × 0.4. Any other poll is reported as 1.
        game = vote(counts=[[6, 4]] * 2000, sampling={"size": 3})
        sent = play(game, "weakly-truthful")["report"]
        assert_shares((3 * sent).round(9), {2: 0.432, 3: 0.568})


class TestLevelK:
    # Of 18 voters 8 are for, and 9 carry the vote. The first group can add 2, and so gain 1/5. The
    # second can then take away 2, and so gain 3/5.
    CLOSE = vote(counts=[[3, 2], [2, 8], [3, 0]])

    @pytest.mark.parametrize(
        ("level", "lying_cost", "sent"),
        [
            (0, 0.0, [0.6, 0.2, 1]),
            (1, 0.0, [1, 0.2, 1]),
            (2, 0.0, [1, 0, 1]),
            # A lie with a cost is dropped once it turns nothing, so the levels go round.
            (2, 0.01, [1, 0, 1]),
            (3, 0.01, [0.6, 0, 1]),
            (4, 0.01, [0.6, 0.2, 1]),
            (5, 0.01, [1, 0.2, 1]),
        ],
    )
    def test_answers_others_of_one_level_less(self, level, lying_cost, sent):
        agents = play(self.CLOSE, "level-k", {"level": level}, lying_cost=lying_cost)
        assert_allclose(agents["report"], sent)

    def test_expects_no_lie_that_is_not_worth_its_cost(self):
        # The first would not pay 0.3 to gain 1/5, so the second has nothing to answer.
        agents = play(self.CLOSE, "level-k", {"level": 2}, lying_cost=0.3)
        assert_allclose(agents["report"], [0.6, 0.2, 1])

    def test_sees_the_reports_of_those_who_report_blind(self):
        game = vote(counts=[[2, 8], [3, 2], [3, 0]])
        for others, sent in (("truthful", 0.2), ("exaggerate", 0)):
            assert play(game, "level-k", {"level": 1}, others)["report"][0] == sent

    @pytest.mark.parametrize(("varied", "odd"), [(False, 1), (True, (1 - np.exp(-2)) / 2)])
    def test_varied_levels_are_poisson_and_drawn_once(self, varied, odd):
        # The ayes are one short, and any of n groups can add one. It does so at level 1. At level 2
        # it expects the others to, and saves the cost. So the liars are those of an odd level.
        n = 4000
        game = vote(counts=[[2, 1]] * n + [[0, n + 2]], lying_cost=0.01)
        agents = play(game, "level-k", {"level": 1, "varied": varied}, rounds=2)
        first, second = agents["lied"].to_numpy().reshape(2, -1)[:, :n]
        assert_shares(first, {True: odd, False: 1 - odd})
        assert (first == second).all()


class TestHedge:
    @pytest.mark.parametrize(
        ("lies", "discount", "eagerness"),
        [(3, 0.5, 2.0), (2, 1.0, 1.0), (9, 0.0, 4.0), (1, 0.8, 0.0)],
    )
    def test_a_reports_chance_falls_exponentially_with_its_past_losses(
        self, lies, discount, eagerness
    ):
        # Each of n labelers dictates with chance 1/n, so its report moves its loss by 1/n of the
        # loss from the concept that it brings about. Lies cost from round 3 on.
        n = 3000
        events = [{"round": 3, "lying_cost": 0.5 / n}]
        game = labeling([LABELS] * n, CONCEPTS, mechanism="wrd", events=events)
        options = {"lies": lies, "discount": discount, "eagerness": eagerness * n}
        agents = play(game, "hedge", options, rounds=4)
        sent = [LABELS, *RANKED[:lies]]
        free = np.array([1, 1, 2, 3, 4])[: len(sent)] / 4
        losses = [free, free, free + 0.5 * (np.arange(len(sent)) > 0)]
        for round_, rows in enumerate(np.split(reports(agents), 4)):
            chances = hedge_chances(sent, losses[:round_], discount, eagerness)
            assert_shares(map(tuple, rows), chances)

    def test_learns_the_lie_that_pays(self):
        # After one round the truth is behind by 1/3, so its chance is below exp(−500/3).
        sent = play(vote(), "hedge", others="truthful", rounds=6).query("agent == 0")["report"]
        assert list(sent[1:]) == [1] * 5

    def test_in_a_class_too_large_to_list_its_favourite_is_the_only_lie(self):
        game = labeling([[0.25, 0.75] * 20] * 500, [], concepts={"kind": "any"})
        chances = {(0.25, 0.75) * 20: 0.5, (0, 1) * 20: 0.5}
        assert_shares(map(tuple, reports(play(game, "hedge"))), chances)


class TestQLearning:
    @pytest.mark.parametrize("rate", [0.05, 0.4])
    def test_gives_up_the_truth_once_it_has_learned_enough(self, rate):
        # To report three ayes loses 1/3. To report the true two, or none, loses 2/3.
        options = {"rate": rate, "exploration": 0.0}
        agents = play(vote(), "q-learning", options, others="truthful", rounds=150)
        tries = greedy_tries(2 / 3, 1 / 3, rate)
        sent = (3 * agents.query("agent == 0")["report"]).round(9).value_counts()
        assert sent.to_dict() == {2: tries, 0: tries, 3: 150 - 2 * tries}

    @pytest.mark.parametrize(("lies", "exploration"), [(1, 0.0), (2, 0.3), (9, 0.8)])
    def test_sends_the_best_report_unless_it_explores(self, lies, exploration):
        # The heavy first labeler dictates, so for the rest a lie only costs, and one try shows it.
        n = 2000
        keys = {"weights": [2] + [1] * n, "mechanism": "hd", "lying_cost": 0.1}
        options = {"lies": lies, "rate": 1.0, "exploration": exploration}
        groups = [{"count": 1}, {"policy": "q-learning", "options": options}]
        game = labeling([LABELS] * (1 + n), CONCEPTS, **keys)
        agents = play(game, "q-learning", labelers=groups, rounds=12)
        sent = [LABELS, *RANKED[:lies]]
        chances = {r: exploration / len(sent) + (1 - exploration) * (r == LABELS) for r in sent}
        assert_shares(map(tuple, reports(agents)[-n:]), chances)
