"""A rule is recommended only if it survives being tried, and it then plays as it was tried."""

from pathlib import Path

import numpy as np
import pytest

import misreport
from benchmarks.trial import played, random_game
from misreport.games.signaling.payoffs import game_of
from misreport.mechanisms.signaling.opponents import against_best_replies, with_conflict
from misreport.sim.intervals import Measured
from misreport.sim.trial import Trial

THINK_TANK = str(Path(__file__).parents[1] / "files" / "think-tank.toml")


def trial(**means):
    """Each figure has its own error, of standard deviation 1, and a better second opponent."""
    parts = np.eye(400).reshape(400, 4, 100).sum(axis=2).T / 10
    figures = {
        name: {"hard": Measured(mean, own), "easy": Measured(mean + 50, own)}
        for (name, mean), own in zip(means.items(), parts, strict=False)
    }
    return Trial(figures, ["nothing"], negligible=0.5)


@pytest.mark.parametrize(
    ("means", "best"),
    [
        ((0, 2, 2.5), "nothing"),  # a lead is clear from 2.8
        ((0, 4, 6), "simple"),
        ((0, 4, 7), "intricate"),
        ((0, 2, 4), "intricate"),  # the simple rule is not behind, but not ahead of nothing either
    ],
)
def test_the_simplest_rule_wins_that_clearly_helps_and_is_not_clearly_behind(means, best):
    held = trial(**dict(zip(("nothing", "simple", "intricate"), means, strict=True)))
    assert held.best(["simple", "intricate"]) == best and held.tried("simple").mean == means[1]


def test_a_sure_lead_that_is_negligible_does_not_count():
    figures = {"nothing": {"": Measured(0.0)}, "rule": {"": Measured(0.4)}}
    assert Trial(figures, ["nothing"], 0.5).best(["rule"]) == "nothing"
    assert Trial(figures, ["nothing"], 0.3).best(["rule"]) == "rule"


def test_twice_the_conflict_is_twice_the_bias_under_squared_loss():
    def game(bias):
        payoffs = {
            "generator": "linear-bias",
            "types": 5,
            "bias": bias,
            "probs": [0.4, 0.3, 0.1, 0.1, 0.1],
        }
        return game_of(misreport.load({"game": "signaling", "payoffs": payoffs}))

    gaps = with_conflict(game(0.1), 2).user - game(0.2).user
    assert np.ptp(gaps, axis=1) == pytest.approx(0, abs=1e-12)


def test_a_cap_on_a_uniform_prior_has_its_closed_forms():
    bias, ranked = 0.2, misreport.remedy(misreport.load("crawford-sobel", {"bias": 0.2})).summary

    def utility(cap, asked):
        free = max(cap - asked, 0)
        return -(asked**2 * free + ((cap - free) ** 3 + (1 - cap) ** 3) / 3)

    cap = ranked["remedies"]["cap"]
    limit, promised = cap["rule"]["cap"], cap["promised_rule"]["cap"]
    assert (limit, promised) == pytest.approx((1 - bias / (1 - cap["slack"]), 1 - bias))
    assert cap["learner_utility"] == pytest.approx(utility(promised, bias))
    assert cap["tried"] == pytest.approx(utility(limit, 2 * bias), rel=1e-4)
    assert (
        cap["tried"] > utility(promised, 2 * bias) and ranked["remedies"]["trust"]["floor"] is None
    )
    assert cap["floor"] == pytest.approx(utility(limit, 99), rel=1e-4)
    assert ranked["best"] == "cap" and utility(limit, 2.5 * bias) < -1 / 12 < cap["tried"]
    assert ranked["holds_to"] == 2


@pytest.mark.parametrize(
    ("scenario", "name", "promise"),
    [("loan-sizes", "mediator", 0.8), (THINK_TANK, "commitment", 0.75)],
)
def test_a_rule_that_leaves_users_indifferent_is_played_with_its_margin(scenario, name, promise):
    remedy = misreport.remedy(scenario).summary["remedies"][name]
    bare, _ = played(scenario, name, slack=0)
    mean, error = played(scenario, name)
    assert remedy["learner_utility"] == pytest.approx(promise) and bare < promise - 0.5
    assert mean > bare + 0.3 and mean == pytest.approx(
        remedy["trial"]["learning"], abs=4 * error + 1e-9
    )


@pytest.mark.parametrize(
    "scenario",
    [
        *("crawford-sobel", "learning-to-talk", "loan-sizes", "prosecutor", "job-market"),
        *("beer-quiche", "poker"),
        *(pytest.param(random_game(seed), id=f"random {seed}") for seed in range(12)),
    ],
)
@pytest.mark.slow
def test_the_recommended_rule_gets_its_figure_from_users_who_learn(scenario):
    ranked = misreport.remedy(scenario).summary
    best, (mean, error) = ranked["remedies"][ranked["best"]], played(scenario, ranked["best"])
    assert mean == pytest.approx(best["trial"]["learning"], abs=4 * error + 1e-3 * abs(mean))
    assert best["floor"] <= best["tried"] <= best["trial"]["learning"]
    assert best["tried"] >= ranked["remedies"]["babbling"]["tried"] - 1e-9


def test_the_order_of_the_types_does_not_move_a_trial():
    """With twice the conflict, some type here has two best lies, of which one is checked more."""
    user = [[3, -1, -2], [2, 0, -1], [2, 1, -1], [0, 3, 3]]
    learner = [[2, 2, 1], [-1, -2, 0], [-1, 0, -2], [3, -2, -3]]
    tried = []
    for step in (1, -1):
        payoffs = {"user": user[::step], "learner": learner[::step]}
        scenario = {"game": "signaling", "payoffs": payoffs, "checks": {"cost": 0.05, "fine": 1}}
        rule = game_of(misreport.load(scenario)).remedies["spot-checks"].rule
        tried.append(against_best_replies(rule, 2))
    assert tried[0] == pytest.approx(tried[1])


def test_a_signaling_rule_says_what_each_message_gets_and_who_sends_it():
    result = misreport.remedy("job-market")
    rule, game = result.summary["remedies"]["talk"]["rule"], game_of(misreport.load("job-market"))
    assert list(rule["answers"]) == list(game.messages)
    assert all(
        rule["answers"][rule["sent"][own]] == gets for own, gets in rule["lotteries"].items()
    )
