"""Simulated cheap talk against closed forms and the solver."""

import itertools

import numpy as np
import pytest

import misreport
from tests.games import talk

B = 0.05
UNIFORM_V = 1 / (12 * 9) + B**2 * 8 / 3  # three cells: 1/(12n²) + b²(n² − 1)/3
SUPPORT = {"support": [0.0, 0.1, 0.2, 0.6, 1.0], "probs": [0.1, 0.2, 0.3, 0.2, 0.2]}
PLANE = {"support": [[0, 0], [0.1, 1], [0.5, 0.2], [0.6, 0.9], [1, 0.4], [1.1, 1.3]]}


def within_sampling_error(rounds, metric, expected):
    values = rounds[metric]
    return abs(values.mean() - expected) <= 4 * values.sem() + 1e-12


@pytest.mark.parametrize(
    ("users", "learners", "user_loss", "learner_loss"),
    [
        ("truthful", "credulous", B**2, 0),
        ("exaggerate", "credulous", 0, B**2),
        ("exaggerate", "debias", B**2, 0),
        ("truthful", "debias", 4 * B**2, B**2),
        ("best-response", "debias", 0, B**2),
        ("level-k", "level-k", B**2, 0),
        ("equilibrium", "equilibrium", UNIFORM_V + B**2, UNIFORM_V),
        ("best-response", "equilibrium", UNIFORM_V + B**2, UNIFORM_V),
        ("babble", "ignore", 1 / 12 + B**2, 1 / 12),
        ("babble", "credulous", 1 / 6 + B**2, 1 / 6),
    ],
)
def test_mean_utilities_match_the_payoff_table(users, learners, user_loss, learner_loss):
    rounds = misreport.run(talk(users, learners, 2000, rounds=40)).rounds
    assert within_sampling_error(rounds, "user_utility", -user_loss)
    assert within_sampling_error(rounds, "learner_utility", -learner_loss)
    assert within_sampling_error(rounds, "information", 1 - 12 * learner_loss)


@pytest.mark.parametrize(
    "keys",
    [
        {"prior": SUPPORT, "bias": 0.08},
        {"prior": SUPPORT, "bias": -0.08},
        {"prior": SUPPORT, "bias": 0.08, "noise": 0.1},
        {"prior": SUPPORT, "bias": -0.08, "noise": 0.1},
        {"prior": SUPPORT, "bias": 0.08, "bias_side": "learner"},
        {"prior": {"support": [0, 0.5]}, "bias": 0.25},
        {"prior": {"distribution": "beta", "params": {"a": 2, "b": 5}}, "bias": 0.02},
        {"prior": {"distribution": "norm"}, "bias": 0.3, "noise": 0.05},
        {"prior": {"mixture": [{"distribution": "norm"}, {"distribution": "expon"}]}, "bias": 0.4},
        {"prior": PLANE, "bias": [0.1, 0.05]},
        {"prior": PLANE, "bias": [0.1, 0.05], "noise": 0.1},
        {"prior": PLANE, "bias": [0.2, 0.05], "disclosure": "cells"},
        {"prior": PLANE, "bias": [0.2, 0.05], "disclosure": "search", "cells": 3},
        {
            "prior": {"spherical": "ball", "mean": [1, 2, 3]},
            "bias": [3, 1, 0],
            "disclosure": "split",
        },
        {"prior": {"spherical": "normal", "mean": [1, 2]}, "bias": [0.3, 0.3]},
    ],
    ids=str,
)
def test_equilibrium_agents_realise_the_solvers_losses(keys):
    scenario = talk(count=3000, rounds=30, **keys)
    solved, rounds = misreport.solve(scenario).summary, misreport.run(scenario).rounds
    slack = 0.01 * solved["learner_loss"] * ("discretised" in solved)
    for side in ("user", "learner"):
        values = rounds[f"{side}_utility"]
        assert abs(values.mean() + solved[f"{side}_loss"]) <= 4 * values.sem() + slack + 1e-12
    assert rounds["user_regret"].max() <= solved["regret"] + 1e-7
    assert rounds["distance"].max() == 0


@pytest.mark.parametrize("keys", [{}, {"noise": 0.1, "prior": PLANE, "bias": [0.1, 0.0]}], ids=str)
@pytest.mark.slow
def test_any_user_policy_meets_any_learner_policy(keys):
    keys = keys | {"checks": {"cost": 0.05, "fine": 1}}
    left_out = misreport.remedy(talk(**keys)).summary["left_out"]
    learners = misreport.LearnerPolicy.known().keys() - left_out
    for pair in itertools.product(misreport.UserPolicy.known(), sorted(learners)):
        agents = misreport.run(talk(*pair, 12, rounds=6, **keys)).agents
        assert np.isfinite(agents[["report", "deployed", "utility"]]).all(axis=None), pair


@pytest.mark.parametrize("users", misreport.UserPolicy.known())
def test_regret_is_the_gain_from_the_best_response_on_offer(users):
    agents = misreport.run(talk(users, "equilibrium", 30, rounds=3)).agents
    responses = [1 / 15, 3 / 10, 11 / 15]  # the means of the three cells
    least = np.square(agents[["truth"]].to_numpy() + B - responses).min(axis=1)
    assert np.allclose(agents["regret"], -agents["utility"] - least)


@pytest.mark.parametrize("users", misreport.UserPolicy.known())
def test_regret_under_noise_leaves_out_the_loss_that_no_report_avoids(users):
    # A believed report is clipped to [0, 1], and the noise adds the same to every report's loss.
    keys = {"prior": {"support": [0, 0.4, 1]}, "noise": 0.1, "rounds": 3}
    agents = misreport.run(talk(users, "credulous", 30, **keys)).agents
    wanted = agents["truth"] + B
    sent, least = ((report.clip(0, 1) - wanted) ** 2 for report in (agents["report"], wanted))
    assert np.allclose(agents["regret"], sent - least)


@pytest.mark.parametrize(
    "keys",
    [{"bias": 0}, {"prior": {"support": [0.3]}}, {"prior": {"support": [0.3]}, "noise": 0.1}],
)
def test_zero_bias_and_one_type_lose_nothing(keys):
    scenario = talk(count=1, **keys)
    assert misreport.run(scenario).summary["learner_utility"] == 0
    assert misreport.solve(scenario).summary["learner_loss"] == 0


def test_records_hold_what_each_user_knew_sent_and_got():
    agents = misreport.run(talk("exaggerate", "credulous", 5, prior=PLANE, bias=[0.3, 0.4])).agents
    truth, deployed = (np.stack(agents[f"{name}_vector"]) for name in ("truth", "deployed"))
    assert {tuple(row) for row in truth.round(9) + 0.0} == set(map(tuple, PLANE["support"]))
    assert np.allclose(deployed - truth, [0.3, 0.4])
    assert np.allclose(agents["truth"], truth @ [0.6, 0.8])
    assert np.allclose(agents["report"], agents["truth"] + 0.5)


def test_regrets_of_honesty_and_of_credulity_are_the_bias_squared():
    naive = misreport.run(talk("truthful", "credulous")).summary
    exploited = misreport.run(talk("exaggerate", "credulous", 2000)).summary
    assert (naive["user_regret"], naive["learner_regret"]) == pytest.approx((B**2, 0))
    assert (exploited["user_regret"], exploited["learner_regret"]) == pytest.approx((0, B**2))


def test_full_disclosure_is_as_far_from_the_equilibrium_as_that_is_from_the_truth():
    rounds = misreport.run(talk("truthful", "credulous", 2000)).rounds
    assert within_sampling_error(rounds, "distance", np.sqrt(12 * UNIFORM_V))


def test_a_biased_learner_adds_its_bias_and_users_resist():
    naive = misreport.run(talk("truthful", "credulous", bias_side="learner")).agents
    assert np.allclose(naive["deployed"], naive["truth"] + B)
    wary = misreport.run(talk("best-response", "credulous", bias_side="learner")).agents
    assert np.allclose(wary["report"], wary["truth"] - B)
    assert np.allclose(wary["deployed"], wary["truth"])


def test_groups_keep_their_own_policies_and_biases():
    drawn = {"distribution": "uniform", "params": {"loc": 0.1, "scale": 0.1}}
    users = [
        {"name": "honest", "policy": "truthful", "count": 10},
        {"name": "bold", "policy": "exaggerate", "count": 20, "bias": 0.3},
        {"name": "mixed", "policy": "exaggerate", "count": 30, "bias": drawn},
    ]
    agents = misreport.run(talk(users, "credulous")).agents
    shifts = (agents["report"] - agents["truth"]).round(12).groupby(agents["group"], observed=True)
    assert shifts.nunique().to_dict() == {"honest": 1, "bold": 1, "mixed": 30}
    assert shifts.max()["bold"] == 0.3 and 0.1 < shifts.min()["mixed"] < shifts.max()["mixed"] < 0.2
    assert "assumes that every user" in misreport.run(talk(users)).summary["notes"][0]


def test_events_take_effect_from_their_round():
    events = [
        {"round": 3, "policy": "exaggerate"},
        {"round": 5, "bias": 0.2},
        {"round": 7, "group": "learners", "policy": "debias"},
        {"round": 9, "noise": 0.5},
    ]
    rounds = misreport.run(talk("truthful", "credulous", events=events, rounds=9)).rounds
    assert list(-rounds["learner_utility"][:8]) == pytest.approx(
        [0, 0, B**2, B**2, 0.04, 0.04, 0, 0]
    )
    assert rounds["learner_utility"][8] < -0.1
    assert list(rounds["share:exaggerate"]) == [0, 0] + [1] * 7


def test_feedback_comes_late_or_in_a_share_of_rounds():
    class Listener(misreport.LearnerPolicy):
        name = "listener"

        def reset(self, count, rng):
            self.heard = []

        def rule(self, game):
            return game.equilibrium.play

        def learn(self, game, heard, truth):
            self.heard.append(truth[0, 0])

    def lessons(**feedback):
        model = misreport.build_model(talk("truthful", "listener", 1, feedback=feedback))
        truths = [model.step() or model.users[0].truth for _ in range(400)]
        return truths, model.learners[0].policy.heard

    truths, heard = lessons(delay=3)
    assert heard == truths[:-3]
    truths, heard = lessons(share=0.25)
    assert set(heard) < set(truths) and 65 < len(heard) < 135


def test_users_move_to_the_learner_that_serves_them_best():
    learners = [{"name": "deaf", "policy": "ignore"}, {"name": "keen", "policy": "credulous"}]

    def keen_share(kind):
        scenario = talk("exaggerate", learners, matching={"kind": kind})
        return misreport.run(scenario).rounds["users:keen"].iloc[-1]

    assert keen_share("fixed") == 0.5
    assert 0.35 < keen_share("random") < 0.65
    assert keen_share("utility") > 0.9


@pytest.mark.parametrize(("bias", "cells"), [(0.05, 3), (0.1, 2)])
def test_best_responders_and_an_adaptive_learner_find_the_equilibrium(bias, cells):
    loss = 1 / (12 * cells**2) + bias**2 * (cells**2 - 1) / 3
    scenario = talk("best-response", "adaptive", bias=bias, rounds=400, warmup=300)
    scenario["record"] = {"agents": False, "regret": False}
    runs = [misreport.run(scenario, seed=seed).summary for seed in range(20)]
    assert sum(abs(-run["learner_utility"] / loss - 1) < 0.05 for run in runs) >= 19
    assert sum(run["convergence"]["verdict"] == "settled" for run in runs) >= 17


def test_a_regressor_reads_s_from_z():
    prior = {"support": [[s, s] for s in np.linspace(0, 1, 21)]}
    losses = {
        policy: -misreport.run(
            talk("equilibrium", policy, prior=prior, bias=[0.1, 0], warmup=10)
        ).summary["learner_utility"]
        for policy in ("equilibrium", "regressor")
    }
    solved = misreport.solve(talk(prior=prior, bias=[0.1, 0])).summary
    assert losses["regressor"] < 0.01 * losses["equilibrium"]
    assert solved["explained_by_z"] == pytest.approx(1)
    assert solved["learner_regret"] == pytest.approx(solved["learner_loss"])


def test_loan_scoring_shows_in_sample_and_held_out_figures():
    summary = misreport.run("loan-bootstrap", rounds=60).summary
    assert (summary["data"]["rows"], summary["data"]["features"]) == (
        1989,
        14 + 1,
    )  # dep has blanks
    assert summary["in_sample"]["learner_loss"] != summary["held_out"]["learner_loss"]
    assert -summary["learner_utility"] == pytest.approx(
        summary["held_out"]["learner_loss"], rel=0.1
    )
    assert 0.6 < summary["approval_rate"] < 0.9 and 0.6 < summary["accuracy"] < 0.9
