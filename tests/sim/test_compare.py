"""Comparisons and tournaments."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import misreport
from tests.games import labeling, talk, vote


def arms(result):
    return {arm["name"]: arm for arm in result.summary["arms"]}


def test_arms_face_the_same_private_data_and_replications_do_not():
    result = misreport.compare(talk(count=20, noise=0.1), replications=3)
    assert list(arms(result)) == ["naive", "exploited", "strategic", "babbling"]
    truths = result.frame("agents").pivot(index=["round", "agent"], columns="arm", values="truth")
    assert (truths.nunique(axis=1) == 1).all()
    strategic = result.runs.query("arm == 'strategic'")
    assert strategic["user_utility"].nunique() == 3
    for row in strategic.itertuples():
        alone = misreport.run(talk(count=20, noise=0.1), seed=row.seed)
        assert alone.summary["user_utility"] == row.user_utility


def test_intervals_are_students_and_differences_are_paired():
    result = misreport.compare("ta-strike", rounds=10, replications=5)
    ratios = result.runs.pivot(index="replication", columns="arm", values="risk")
    srd = arms(result)["srd"]
    for ours, theirs in (
        (srd["metrics"]["risk"], stats.ttest_1samp(ratios["srd"], 0)),
        (srd["differences"]["risk"], stats.ttest_rel(ratios["srd"], ratios["erm truthful"])),
    ):
        assert (ours["low"], ours["high"]) == pytest.approx(tuple(theirs.confidence_interval()))
    assert result.runs.groupby("replication")["optimal_risk"].nunique().max() == 1


def test_who_gains_and_who_loses():
    result = misreport.compare(vote(), replications=2)
    assert list(arms(result)) == [
        "erm truthful",
        "erm best-response",
        "erm exaggerate",
        "pm",
        "srd",
        "wrd",
    ]
    groups = arms(result)["erm best-response"]["groups"]
    assert [group["difference"]["mean"] for group in groups.values()] == pytest.approx([1 / 3, -1])
    assert "helps “group 1”, and hurts “group 2”" in result.findings[0]
    assert all(arms(result)[name]["metrics"]["liars"]["mean"] == 0 for name in ("pm", "srd", "wrd"))


@pytest.mark.parametrize(
    ("mu", "advice"),
    [(0.36, "Adopt wrd (a random dictator) if they all exaggerate"), (0.46, "keep erm")],
)
def test_the_advice_follows_the_regime(mu, advice):
    scenario = misreport.load("ta-strike", {"profile.mu": mu, "record.regret": False})
    assert advice in misreport.compare(scenario, rounds=60, replications=4).findings[0]


def test_a_scenario_defines_its_own_arms():
    own = [{"name": "calm"}, {"name": "wild", "set": {"bias": 0.2, "users": {"count": 5}}}]
    result = misreport.compare(talk("exaggerate", "credulous", arms=own), replications=2)
    assert arms(result)["wild"]["differences"]["learner_utility"]["mean"] == pytest.approx(-0.0375)
    assert result.findings[0].startswith("Of the arms, calm does best: ")


def test_play_that_no_usual_arm_covers_is_an_arm_too():
    assert "as written" in arms(misreport.compare(talk("hedge", "adaptive", 5), replications=1))


def test_an_infinite_ratio_is_null():
    class Contrary(misreport.Mechanism):
        name = "contrary"

        def decide(self, poll):
            return misreport.Lottery.certain(1 - poll.best)

    scenario = labeling([[1, 1], [1, 1]], [[1, 1], [0, 0]], mechanism="contrary")
    run = misreport.run(scenario)
    assert run.summary["ratio"] is None and run.summary["excess_risk"] == 1
    assert np.isinf(run.rounds["ratio"]).all()
    assert misreport.solve(scenario).to_dict()["mechanisms"]["contrary"]["ratio"] is None


def test_workers_know_the_users_own_policy_and_give_the_same_table():
    class Shy(misreport.UserPolicy):
        name = "shy"

        def report(self, view):
            return view.truth + view.rng.random(view.truth.shape) * view.bias

    here, there = (misreport.compare(talk("shy"), replications=2, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(here.runs, there.runs, check_exact=True)


def test_a_cheap_talk_tournament_marks_mutual_best_responses():
    result = misreport.tournament(
        talk(count=500),
        policies=["truthful", "exaggerate", "babble", "equilibrium"],
        against=["credulous", "debias", "ignore", "equilibrium"],
        replications=4,
        jobs=1,
    )
    cells = {(cell["policy"], cell["against"]): cell for cell in result.summary["pairings"]}
    stable = {pair for pair, cell in cells.items() if cell["mutual_best"]}
    assert {("babble", "ignore"), ("equilibrium", "equilibrium")} <= stable
    assert not {("truthful", "credulous"), ("exaggerate", "credulous")} & stable
    assert cells["truthful", "debias"]["metrics"]["user_utility"]["mean"] == pytest.approx(-0.01)


def test_a_vote_tournament_covers_every_policy_and_mechanism():
    result = misreport.tournament(vote(), replications=2, rounds=3, jobs=1)
    cells = {(cell["policy"], cell["against"]): cell for cell in result.summary["pairings"]}
    assert len(cells) == 4 * len(misreport.LabelerPolicy.known())
    assert cells["truthful", "erm"]["best_response"] == [False, True]
    assert cells["exaggerate", "wrd"]["mutual_best"]


def test_an_arm_that_samples_faces_the_same_data_and_claims_no_bound():
    own = [{"name": "all"}, {"name": "some", "set": {"sampling.size": 5}}]
    whole, some = arms(
        misreport.compare(misreport.load("ta-strike", {"arms": own}), rounds=5)
    ).values()
    assert whole["metrics"]["optimal_risk"] == some["metrics"]["optimal_risk"]
    assert some["metrics"]["bound"]["mean"] is None
