"""What each built-in user policy reports."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import poisson

import misreport
from tests.games import talk
from tests.policies.choices import assert_shares, greedy_tries, hedge_chances

BIAS = np.array([0.3, 0.4])
PLANE = {"prior": {"support": [[0, 0], [0.1, 1], [0.5, 0.2], [1, 0.4]]}, "bias": BIAS.tolist()}
# Crawford and Sobel: on a uniform prior each cell is 4b longer than the last. With b = 0.05 the
# three cells are 2/15, 5/15 and 8/15 long.
CUTPOINTS, CELL_MEANS = [2 / 15, 7 / 15], np.array([1 / 15, 3 / 10, 11 / 15])


def play(policy, options=None, learner="credulous", count=200, own_bias=None, **keys):
    users = {"policy": policy, "options": options or {}, "count": count}
    users |= {} if own_bias is None else {"bias": own_bias}
    keys = {"rounds": 2, "record": {"regret": False}, **keys}
    return misreport.run(talk([users], learner, **keys)).agents


def shifts(agents):
    return np.stack(agents["report_vector"]) - np.stack(agents["truth_vector"])


def nearest(choices, wanted):
    return choices[np.abs(choices - wanted.to_numpy()[:, None]).argmin(axis=1)]


def centres(messages, width):
    """Of equal bins from 0 to `width`."""
    return [round((k + 0.5) * width / messages, 9) for k in range(messages)]


class TestTruthful:
    def test_reports_its_model(self):
        assert_allclose(shifts(play("truthful", **PLANE)), 0, atol=1e-12)


class TestExaggerate:
    @pytest.mark.parametrize("times", [1.0, 2.5, -1.0])
    def test_adds_so_many_biases(self, times):
        agents = play("exaggerate", {"times": times}, **PLANE)
        assert_allclose(shifts(agents) - times * BIAS, 0, atol=1e-12)

    def test_the_bias_is_its_own(self):
        agents = play("exaggerate", own_bias=-0.3)
        assert_allclose(agents["report"], agents["truth"] - 0.3)


class TestBabble:
    def test_draws_from_the_prior_whatever_its_model_and_its_last_report(self):
        prior = {"support": [0, 1], "probs": [0.8, 0.2]}
        agents = play("babble", count=3000, prior=prior, redraw=False)
        first, second = (rows for _, rows in agents.groupby("round"))
        independent = {(0, 0): 0.64, (0, 1): 0.16, (1, 0): 0.16, (1, 1): 0.04}
        assert_shares(zip(first["truth"], first["report"], strict=True), independent)
        assert_shares(zip(first["report"], second["report"], strict=True), independent)


class TestEquilibrium:
    def test_reports_the_mean_of_its_cell_whatever_the_learner_does(self):
        agents = play("equilibrium")
        assert_allclose(agents["report"], CELL_MEANS[np.digitize(agents["truth"], CUTPOINTS)])

    def test_with_a_bias_of_its_own_names_the_cell_that_it_likes_best(self):
        agents = play("equilibrium", own_bias=-0.1)
        assert_allclose(agents["report"], nearest(CELL_MEANS, agents["truth"] - 0.1))

    def test_under_noise_sends_the_reports_of_example_d1(self):
        # The paper prints 0.2823 and 1, as shares of the way from the low type to the high one.
        agents = play("equilibrium", prior={"support": [0.8, 0.9]}, bias=0.03, noise=0.2)
        expected = np.where(agents["truth"] < 0.85, 0.82823, 0.9)
        assert_allclose(agents["report"], expected, atol=1e-5)


class TestBestResponse:
    @pytest.mark.parametrize(("learner", "biases"), [("credulous", 1), ("debias", 2)])
    def test_adds_its_bias_and_what_the_learner_will_subtract(self, learner, biases):
        agents = play("best-response", learner=learner, **PLANE)
        assert_allclose(shifts(agents) - biases * BIAS, 0, atol=1e-12)

    def test_gets_the_response_nearest_to_what_it_wants(self):
        agents = play("best-response", learner="equilibrium", own_bias=0.2)
        assert_allclose(agents["deployed"], nearest(CELL_MEANS, agents["truth"] + 0.2))


class TestLevelK:
    @pytest.mark.parametrize(("level", "shift"), [(0, 0), (1, 0.3), (2, 0.35), (4, 0.45)])
    def test_answers_a_learner_of_one_level_less(self, level, shift):
        # It wants 0.3 more, and expects to lose the scenario's bias of 0.05, level − 1 times.
        agents = play("level-k", {"level": level}, own_bias=0.3)
        assert_allclose(agents["report"], agents["truth"] + shift)

    @pytest.mark.parametrize(
        ("varied", "chances"), [(False, {3: 1}), (True, {k: poisson.pmf(k, 3) for k in range(20)})]
    )
    def test_varied_levels_are_poisson_and_drawn_once(self, varied, chances):
        agents = play("level-k", {"level": 3, "varied": varied}, count=3000)
        levels = ((agents["report"] - agents["truth"]) / 0.05).round(9)
        first, second = levels.to_numpy().reshape(2, -1)
        assert_shares(first, chances)
        assert (first == second).all()


class TestHedge:
    @pytest.mark.parametrize(
        ("messages", "discount", "eagerness"),
        [(4, 0.5, 10.0), (3, 1.0, 4.0), (5, 0.0, 500.0), (2, 0.8, 0.0)],
    )
    def test_a_messages_chance_falls_exponentially_with_its_past_losses(
        self, messages, discount, eagerness
    ):
        options = {"messages": messages, "discount": discount, "eagerness": eagerness}
        keys = {"prior": {"support": [0, 0.5, 2]}, "bias": 0.5, "rounds": 4}
        switch = [{"round": 3, "group": "learners", "policy": "debias"}]
        agents = play("hedge", options, count=4000, events=switch, **keys)
        sent, subtracted = centres(messages, 2), [0, 0, 0.5]
        assert agents.groupby(["round", "truth"]).ngroups == 12
        for (round_, truth), rows in agents.groupby(["round", "truth"]):
            # What its present type would have lost, with the prior's range as the unit of length.
            losses = [((np.array(sent) - less - truth - 0.5) / 2) ** 2 for less in subtracted]
            chances = hedge_chances(sent, losses[: round_ - 1], discount, eagerness)
            assert_shares(rows["report"].round(9), chances)


class TestQLearning:
    @pytest.mark.parametrize("rate", [0.05, 0.3])
    def test_each_type_gives_up_the_worse_message_once_it_has_learned_enough(self, rate):
        # The messages are 1/4 and 3/4. Type 0 wants 0.4, and type 1 wants 1.4.
        options = {"messages": 2, "rate": rate, "exploration": 0.0}
        agents = play(
            "q-learning", options, count=3, prior={"support": [0, 1]}, bias=0.4, rounds=300
        )
        tries = agents.groupby(["truth", "report"])["agent"].value_counts()
        assert list(tries[0.0, 0.75]) == [greedy_tries(0.35**2, 0.15**2, rate)] * 3
        assert list(tries[1.0, 0.25]) == [greedy_tries(1.15**2, 0.65**2, rate)] * 3

    @pytest.mark.parametrize(("messages", "exploration"), [(4, 0.0), (4, 0.4), (5, 1.0)])
    def test_sends_the_best_message_unless_it_explores(self, messages, exploration):
        # At a rate of 1, one try of a message is enough. Type 0 wants 0.6, and type 1 wants 1.6.
        options = {"messages": messages, "rate": 1.0, "exploration": exploration}
        keys = {"prior": {"support": [0, 1]}, "bias": 0.6, "rounds": 20, "redraw": False}
        last = play("q-learning", options, count=3000, **keys).query("round == 20")
        sent = centres(messages, 1)
        for truth in (0, 1):
            best = min(sent, key=lambda message: abs(message - truth - 0.6))
            chances = {m: exploration / messages + (1 - exploration) * (m == best) for m in sent}
            assert_shares(last["report"][last["truth"] == truth].round(9), chances)


@pytest.mark.parametrize("policy", ["equilibrium", "hedge", "q-learning"])
def test_off_the_conflict_axis_a_user_reports_what_it_wants(policy):
    agents = play(policy, prior=PLANE["prior"], bias=[0.1, 0], own_bias=[0.1, 0.7])
    assert_allclose(shifts(agents)[:, 1], 0.7)
