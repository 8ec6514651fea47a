"""The stress test has one baseline, scores nothing against itself, and backs its own advice."""

import numpy as np
import pytest

import misreport
from misreport import InputError
from tests.crowd.planting import as_table, labels_of
from tests.crowd.tables import attacked, crowd, real, with_gold, without_truth

FLIP = {"attacks": ["flip"], "shares": [0.2, 0.6], "gold": [0.01, 0.1]}
FEW = {"mechanisms": ["majority", "dawid-skene"]}


@pytest.fixture(scope="module")
def flipped():
    return misreport.compare(crowd(stress=FLIP | FEW), replications=4, jobs=1)


def test_a_plain_run_repeats_each_draw(flipped):
    for row in flipped.runs.query("attack == 'flip' and stage != 'known items'")[::7].itertuples():
        keys = {"gold": row.gold, "mechanism": row.mechanism}
        scenario = crowd(labelers=attacked("flip", row.share), **keys)
        assert misreport.run(scenario, seed=row.seed).summary["accuracy"] == row.accuracy


def test_the_tables_are_for_the_very_number_of_known_items_that_is_advised(flipped):
    summary, runs = flipped.summary, flipped.runs.query("not sizing")
    buy = summary["known_items"]["buy"]
    assert [each["items"] for each in summary["known_items"]["tried"]] == [0, 2, 10, 20]
    assert 0 < buy["items"] == summary["crowd"]["known_items"] and set(runs["gold"]) == {
        buy["gold"]
    }
    assert flipped.findings[0].startswith("Use auto (") and "It survives" in flipped.findings[0]
    assert f"buy the answers to {buy['items']} items" in flipped.findings[0]
    assert any(line.endswith(f"`gold`, to {buy['gold']:g}.") for line in flipped.findings)
    assert summary["trial"]["floor"] == runs.query("mechanism == 'auto'")["accuracy"].min()
    sized = flipped.runs.query("stage == 'known items' and gold == 0")
    assert summary["known_items"]["tried"][0]["worst"] == sized["accuracy"].min()
    assert any("With only 4 draws" in warning for warning in summary["warnings"])


def test_attackers_with_a_step_of_their_own_do_what_the_same_policy_does():
    class Contrary(misreport.CrowdLabeler):
        policy_name = "contrary"

        def step(self):
            self.report = (self.view.labels + 1) % 3

    stress = {"attacks": ["flip", "contrary"], "shares": [0.5], "mechanisms": ["majority"]}
    scenario = crowd(mechanism="majority", stress=stress)
    found = misreport.compare(scenario, replications=1).summary["mechanisms"]["majority"]
    assert found["attacks"]["contrary"] == found["attacks"]["flip"]
    assert found["under_attack"] < found["honest"] - 0.1


def few_experts(seed):
    """Four experts among 36 poor labelers, where `auto` is some ten points ahead of a majority."""
    rng, what = np.random.default_rng(seed), np.arange(1000).repeat(5)
    who, truth = rng.random((1000, 40)).argsort()[:, :5].ravel(), rng.integers(3, size=1000)
    errs = rng.random(5000) > np.where(who < 4, 0.97, 0.45)
    given = (truth[what] + errs * rng.integers(1, 3, 5000)) % 3
    return as_table(labels_of(what, who, given, (1000, 40, 3)), truth)


@pytest.mark.parametrize("seed", range(3))
def test_two_draws_do_not_advise_against_known_items_that_gain_more_than_the_tolerance(seed):
    table = few_experts(seed)
    truth = table.query("task < 200")[["task", "gold"]].drop_duplicates()
    profile = {"path": table.drop(columns="gold"), "truth": {"path": truth}}
    stress = {"attacks": ["copy"], "shares": [0.4], "gold": [0.1], "mechanisms": ["majority"]}
    scenario = {"game": "crowd", "profile": profile, "stress": stress}
    runs = misreport.compare(scenario, replications=2, jobs=1).runs
    means = runs.query("stage == 'known items' and share > 0").groupby("gold")["accuracy"].mean()
    assert means[runs.query("not sizing")["gold"].iloc[0]] >= means.max() - 0.05


def test_with_no_truth_the_default_is_not_given_up_for_a_majority_on_no_evidence():
    stress = {"attacks": ["copy"], "shares": [0.4], "mechanisms": ["majority"]}
    profile = {"path": few_experts(0).drop(columns="gold")}
    scenario = {"game": "crowd", "profile": profile, "stress": stress}
    result = misreport.compare(scenario, replications=3, jobs=1)
    assert result.summary["recommended"] == "auto" and "no clear lead" in result.findings[0]


def test_every_mechanism_breaks_from_the_honest_majority(flipped):
    runs = flipped.runs.query("not sizing")
    limit = runs.query("mechanism == 'majority' and share == 0")["accuracy"].mean() - 0.05
    for name, own in runs.groupby("mechanism"):
        worst = own.groupby("share")["accuracy"].min()
        found = flipped.summary["mechanisms"][name]["attacks"]["flip"]["worst_breaks_at"]
        assert found == next(iter(worst.index[worst < limit]), None)


def test_the_share_of_labels_that_is_survived_is_the_least_that_broke_a_draw():
    stress = {"attacks": ["random", "push"], "shares": [0.05, 0.9], "mechanisms": ["majority"]}
    scenario = crowd({"generator": "skills", "labelers": 100}, mechanism="majority", stress=stress)
    result = misreport.compare(scenario, replications=3, jobs=1)
    trial, runs = result.summary["trial"], result.runs
    breaks = runs["accuracy"] < trial["baseline"] - 0.05
    assert trial["least_labels"] == runs["share_of_labels"][breaks].min() < 0.5
    assert f"give under {int(100 * trial['least_labels'])}% of the labels" in result.findings[0]


def test_with_no_truth_the_luck_of_the_hidden_labels_is_not_taken_for_harm():
    stress = {"attacks": ["truthful"], "shares": [0.5], "mechanisms": ["majority"]}
    table = few_experts(0).query("task < 200").drop(columns="gold")
    scenario = crowd({"path": table}, mechanism="majority", stress=stress)
    found = misreport.compare(scenario, replications=10, jobs=1).summary["mechanisms"]["majority"]
    assert found["attacks"]["truthful"]["worst_breaks_at"] is None


def test_the_share_that_is_survived_lies_beside_one_that_is_not():
    stress = {"attacks": ["random"], "shares": [0.1, 0.9], "mechanisms": ["majority"]}
    result = misreport.compare(crowd(mechanism="majority", stress=stress), replications=3, jobs=1)
    trial, worst = result.summary["trial"], result.runs.groupby("share")["accuracy"].min()
    holds, share = worst >= trial["baseline"] - 0.05, trial["survives"]["random"]
    assert holds[share] and holds.index[~holds].min() == pytest.approx(share + 0.075, abs=0.026)
    assert "No mechanism that was tried clearly beats" in result.findings[0]


def test_a_mechanism_that_starts_far_below_the_baseline_is_broken_with_no_attack():
    stress = FEW | {"attacks": ["random"], "shares": [0.05], "gold": []}
    result = misreport.compare(
        with_gold("sparse-honest.csv", stress=stress), replications=2, jobs=1
    )
    assert result.summary["mechanisms"]["dawid-skene"]["attacks"]["random"]["breaks_at"] == 0
    assert result.summary["recommended"] == "majority"


def test_with_no_truth_no_mechanism_is_scored_against_itself_or_rewarded_by_a_ring(tmp_path):
    stress = {"attacks": ["random"], "shares": [0.1]}
    scenario = without_truth(with_gold("ring.csv", stress=stress))
    result = misreport.compare(scenario, replications=3, jobs=1, out=tmp_path / "out")
    summary = result.summary
    honest = {name: each["honest"] for name, each in summary["mechanisms"].items()}
    assert summary["measure"] == "agreement" and summary["known_items"] is None
    assert honest["dawid-skene"] < honest["majority"] < honest["auto"] < 0.9
    assert result.findings[0].startswith("With no truth, accuracy")
    assert misreport.read(tmp_path / "out").panels() == result.panels()


def test_with_no_truth_and_no_overlap_it_says_that_nothing_can_be_scored():
    with pytest.raises(InputError, match="no item has two labels"):
        misreport.compare(without_truth(with_gold("no-overlap.csv")))


def test_a_share_that_comes_to_nobody_is_not_said_to_be_withstood():
    stress = {"attacks": ["flip"], "shares": [0.01, 0.5], "mechanisms": ["majority"]}
    summary = misreport.compare(crowd(stress=stress), replications=1).summary
    assert len(summary["shares"]) == 1 and "not one of the 20 labelers" in summary["warnings"][0]


def test_a_large_table_is_sampled_and_its_advice_is_a_share_of_the_whole():
    profile = {"generator": "skills", "items": 2000, "labelers": 20}
    stress = FEW | {"attacks": ["flip"], "shares": [0.7], "gold": [], "labels": 2000}
    summary = misreport.compare(crowd(profile, stress=stress), replications=3, jobs=1).summary
    assert summary["crowd"]["labels"] == pytest.approx(2000, rel=0.05)
    assert summary["gold"] == summary["crowd"]["known_items"] / 2000
    assert any("It plays a sample" in note for note in summary["notes"])


def test_on_weather_a_majority_is_not_given_up_for_a_mechanism_that_starts_lower(data):
    stress = {"attacks": ["flip"], "shares": [0.1], "gold": []}
    summary = misreport.compare(
        real(data, "weather", stress=stress), replications=2, jobs=1
    ).summary
    assert summary["mechanisms"]["anchored"]["attacks"]["flip"]["breaks_at"] is not None
    assert summary["recommended"] == "majority"
