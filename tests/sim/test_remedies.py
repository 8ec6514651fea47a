"""Remedies in play, in profit, and in words."""

import re

import numpy as np
import pytest

import misreport
from misreport.cli import invoke
from misreport.mechanisms.remedies import KINDS
from misreport.sim.intervals import Measured
from tests.games import LOAN, signaling, talk
from tests.mechanisms.test_talk_remedies import BIMODAL
from tests.sim.test_lending import lending, loans

CHECKS = {"cost": 0.05, "fine": 0.3}
PLANE = {"support": [[0, 0], [0.1, 1], [0.5, 0.2], [0.6, 0.9], [1, 0.4], [1.1, 1.3]]}
GAMES = {
    "loan": signaling(LOAN),
    "prosecutor": misreport.load("prosecutor").model_dump(mode="json", exclude_unset=True),
    "job market": misreport.load("job-market").model_dump(mode="json", exclude_unset=True),
    "asymmetric": signaling({"generator": "asymmetric-loss", "types": 9, "slope": 0.3}),
    "two messages": signaling({"generator": "linear-bias", "bias": 0.02, "messages": 2}),
    "merged types": signaling({"generator": "linear-bias", "types": 500, "actions": 7}),
    "uniform": talk(bias=0.2),
    "two humps": talk(prior=BIMODAL, bias=-0.5),
    "indifferent types": talk(prior={"support": [0.1, 0.2, 0.3, 0.45, 0.7]}, bias=0.05),
    "far support": talk(prior={"support": [1e6, 1e6 + 1, 1e6 + 3, 1e6 + 4]}, bias=-1.2),
    "plane": talk(prior=PLANE, bias=[0.3, 0.1]),
    "plane in cells": talk(prior=PLANE, bias=[0.1, 0.0], disclosure="search"),
    "sphere": talk(prior={"spherical": "ball", "mean": [0, 1, 2], "scale": 1}, bias=[0.2, 0.2, 0]),
    "biased learner": talk(bias=0.15, bias_side="learner"),
    "noisy": talk(bias=0.1, noise=0.1),
}
LARGE = ("merged types", "two humps", "sphere")


def played(scenario, name, users="best-response", count=4000, rounds=12, slack=0):
    """By default, the rule as it is promised."""
    changes = {"users.policy": users, "users.count": count, "learners.policy": name}
    if KINDS[name].takes_slack:
        changes["learners.options"] = {} if slack is None else {"slack": slack}
    return misreport.run(
        misreport.load(scenario, changes | {"record.agents": False}, rounds=rounds)
    )


@pytest.mark.parametrize(
    "game", [pytest.param(name, marks=[pytest.mark.slow] * (name in LARGE)) for name in GAMES]
)
@pytest.mark.slow
def test_best_responding_users_give_each_remedy_its_utility_with_no_regret(game):
    scenario = misreport.load(GAMES[game] | {"checks": CHECKS})
    for name, remedy in misreport.remedy(scenario).summary["remedies"].items():
        rounds = played(scenario, name, count=500 if game == "noisy" else 2000).rounds
        for side in ("learner_utility", "user_utility"):
            error = abs(rounds[side].mean() - remedy[side])
            assert error <= 5 * rounds[side].sem() + 1e-9 + 1e-4 * (game == "noisy"), (name, side)
        assert rounds["user_regret"].max() <= 1e-6 * (game == "noisy"), name
        if "promised_rule" in remedy:
            got = played(scenario, name, count=500, slack=None).rounds["learner_utility"]
            error = abs(got.mean() - remedy["trial"]["assumed"])
            assert error <= 5 * got.sem() + 1e-9 + 0.03 * abs(got.mean()) * (game == "sphere"), name


@pytest.mark.parametrize("game", ["loan", "uniform"])
def test_checks_are_paid_for_and_liars_are_fined(game):
    """The expected gain of each report, which regret uses, is what play really gives."""
    scenario = misreport.load(GAMES[game] | {"checks": CHECKS})
    rule = misreport.remedy(scenario).summary["remedies"]["spot-checks"]["rule"]
    honest, lying = (
        played(scenario, "spot-checks", users, slack=None).summary
        for users in ("truthful", "babble")
    )
    assert honest["check_rate"] == pytest.approx(rule["check_rate"], abs=0.01)
    assert honest["user_regret"] == 0 and lying["user_regret"] > 0.05
    forgone = honest["user_utility"] - lying["user_utility"]
    assert forgone == pytest.approx(lying["user_regret"], abs=0.015)


def test_a_biased_learners_rules_are_given_as_they_are_deployed():
    scenario = misreport.load(GAMES["biased learner"], {"users.policy": "best-response"})
    found = misreport.remedy(scenario).summary["remedies"]
    cap, talked = (
        misreport.run(misreport.load(scenario, {"learners.policy": name})).agents["deployed"]
        for name in ("cap", "talk")
    )
    assert cap.min() == pytest.approx(limit := found["cap"]["rule"]["cap"])
    assert f"at least {limit:.4g}" in found["cap"]["in_words"]
    assert np.unique(talked) == pytest.approx(
        [c["actions"][0] for c in found["talk"]["rule"]["cells"]]
    )


def test_a_user_with_a_larger_bias_lies_through_checks_made_for_a_smaller_one():
    users = [
        {"policy": "best-response", "count": 3000, "name": n, "bias": b}
        for n, b in (("usual", 0.05), ("keen", 0.3))
    ]
    agents = misreport.run(talk(users, "spot-checks", checks={"cost": 0.05, "fine": 1})).agents
    lied = (
        ((agents["report"] - agents["truth"]).abs() > 1e-9)
        .groupby(agents["group"], observed=True)
        .mean()
    )
    assert lied.to_dict() == {"usual": 0, "keen": 1} and agents["regret"].max() == 0


def test_learners_with_and_without_lotteries_can_share_the_users():
    learners = [{"policy": "trust", "name": "open"}, {"policy": "spot-checks", "name": "wary"}]
    scenario = talk("best-response", learners, 6000, bias=0.2, checks=CHECKS)
    groups, wanted = misreport.run(scenario).summary["groups"], misreport.remedy(scenario).summary
    for group, name in (("open", "trust"), ("wary", "spot-checks")):
        assert groups[group] == pytest.approx(wanted["remedies"][name]["trial"]["assumed"], 0.05)


@pytest.mark.parametrize("game", ["loan", "uniform"])
def test_slack_checks_more_and_leaves_no_lie_that_breaks_even(game):
    scenario = misreport.load(GAMES[game], {"checks": CHECKS | {"fine": 2}})
    slack, tight = (played(scenario, "spot-checks", "truthful", 500, 3, s).rounds for s in (0.5, 0))
    assert slack["check_rate"].mean() > tight["check_rate"].mean()
    assert slack["user_regret"].max() < 1e-12
    lying = (played(scenario, "spot-checks", "babble", 500, 3, s).rounds for s in (0.5, 0))
    assert next(lying)["user_regret"].mean() > next(lying)["user_regret"].mean()


def test_a_sweep_names_the_trials_recommendation_at_each_point():
    game = misreport.load(signaling({"generator": "linear-bias", "types": 5}), rounds=2)
    biases = {"payoffs.bias": [0.15, 2.0]}
    swept = misreport.sweep(game, biases, compare=True, replications=1, jobs=1)
    for bias in biases["payoffs.bias"]:
        best = misreport.remedy(misreport.load(game, {"payoffs.bias": bias})).summary["best"]
        assert f"{best} at payoffs.bias = {bias:g}" in swept.findings[0]


def test_only_a_search_that_may_have_missed_a_better_rule_gets_a_caution():
    exact, inexact = (misreport.remedy(GAMES[name]) for name in ("uniform", "two humps"))
    assert exact.summary["remedies"]["commitment"]["status"] == "exact"
    assert "A better rule may exist" not in str(exact)
    assert inexact.summary["remedies"]["commitment"]["status"] != "exact"
    assert "A better rule may exist: the search for commitment" in str(inexact)


def test_users_who_learn_find_a_menu_but_need_not_honour_a_lottery():
    """The best lottery holds a type exactly indifferent, and one who learns then tosses a coin."""
    menu, lottery = (
        played(GAMES["loan"], name, "hedge", 2000, 60).rounds[-20:]
        for name in ("menu", "commitment")
    )
    assert menu["learner_utility"].mean() == pytest.approx(0.7, abs=0.02)
    assert lottery["learner_utility"].mean() < 0.7 and lottery["user_regret"].max() < 1e-3


@pytest.mark.parametrize("game", ["loan", "uniform"])
def test_a_remedy_that_does_not_apply_says_why_it_cannot_be_played(game):
    with pytest.raises(misreport.InputError, match=r"cannot play 'spot-checks'.*Add checks = "):
        played(GAMES[game], "spot-checks")


def test_remedies_stay_out_of_a_tournament_unless_named():
    scenario = misreport.load(GAMES["uniform"], rounds=2, replications=1)
    usual, named = (
        misreport.tournament(scenario, policies=["truthful"], against=a, jobs=1)
        for a in (None, ["cap"])
    )
    assert "cap" not in usual.summary["against"] and named.summary["against"] == ["cap"]


@pytest.mark.parametrize(
    "changes",
    [{}, {"prior.by": None, "prior.spread": 0.8, "prior.draws": 60}],
    ids=["real", "generated"],
)
@pytest.mark.slow
def test_a_remedys_profit_is_what_play_earns_checks_included(changes):
    scenario = lending(loans(rows=3000), checks={"cost": 0.05, "fine": 0.2}, **changes)
    summary, ways = misreport.remedy(scenario).summary, misreport.solve(scenario).summary["ways"]
    found = summary["remedies"]
    for name, way in (
        ("babbling", "babbling"),
        ("persuasion", "naive"),
    ):
        assert found[name]["profit"] == pytest.approx(ways[way]["profit"], abs=1e-12)
    assert (
        found["spot-checks"].get("promised_rule", found["spot-checks"]["rule"])["check_rate"] > 1e-3
    )
    for name in ("cap", "mediator", "commitment", "spot-checks"):
        rounds = played(scenario, name, count=1000).rounds
        for metric in ("profit", "approval_rate", "learner_utility"):
            assert (
                abs(rounds[metric].mean() - found[name][metric]) <= 5 * rounds[metric].sem() + 1e-12
            )
    lost = ways["naive"]["profit"] - summary["suppliers"]["no_reports"]
    assert summary["informed"]["gain"] == pytest.approx(lost)
    assert (np.diff([remedy["tried"] for remedy in found.values()]) <= 1e-12).all()


def test_a_lenders_rules_are_given_in_approval_rates():
    remedies = misreport.remedy(lending()).summary["remedies"]
    for name in ("cap", "menu", "talk"):
        words = remedies[name]["in_words"]
        assert "approval rate" in words and "axis" not in words
        assert re.findall(r"\d+\.\d+(?![\d%])", words) == []


def test_the_interval_of_a_share_covers_the_truth_nineteen_times_in_twenty():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        rows = rng.normal(size=(2, 300))
        whole, part = Measured.of(1 + 2 * rows[0]), Measured.of(0.6 + [0.6, 2] @ rows)
        share = part.share_of(whole)
        covered += share.low <= 0.6 <= share.high
    assert 930 <= covered <= 970
    assert part.share_of(Measured.of(rows[0] - rows[0].mean() + 1e-5)).low is None


def test_loan_scoring_gives_one_answer_and_compare_plays_the_rule_that_was_tried():
    result = misreport.remedy("loan-scoring")
    best = result.summary["remedies"][result.summary["best"]]
    compared = misreport.compare("loan-scoring", rounds=6, replications=4, jobs=1)
    arm, advice = compared.summary["arms"][-1], compared.summary["advice"]
    assert arm["metrics"]["profit"]["mean"] == pytest.approx(best["trial"]["assumed"], abs=0.02)
    assert (advice["tried"], advice["gain"]) == (best["tried"], best["tried_gain"])
    assert advice["answer"] in compared.findings[0] and advice["answer"] in result.findings[0]


@pytest.mark.slow
def test_the_bundled_sweep_shows_where_checks_begin_to_pay():
    vary = {"bias": [0.1, 0.2, 0.3]}
    result = misreport.sweep("remedy-by-bias", vary, rounds=10, replications=2, jobs=1)
    assert "spot-checks at bias = 0.3" in result.findings[0]
    bests = [
        misreport.remedy(misreport.load("remedy-by-bias", {"bias": b})).summary["best"]
        for b in vary["bias"]
    ]
    assert bests[0] == "cap" and bests[-1] == "spot-checks"


def test_the_command_opens_with_the_rule_and_writes_both_figures(tmp_path, capsys):
    assert invoke(["remedy", "loan-sizes", "--out", str(tmp_path / "out")]) == 0
    assert "The recommended rule is spot-checks" in capsys.readouterr().out
    stored = misreport.read(tmp_path / "out")
    assert stored.summary["remedies"]["spot-checks"]["promised_rule"]["checks"] == pytest.approx(
        {"risky": 0, "fair": 0, "sound": 0.5}
    )
    assert list(misreport.figures(stored))[:2] == ["ladder", "rules"]
