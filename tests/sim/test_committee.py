"""Simulated votes and labelings against exact fractions and brute force."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import misreport
from tests.games import labeling, vote
from tests.oracles import mechanisms as oracle
from tests.oracles import recipes
from tests.oracles.mechanisms import VALUES, floats

CYCLE = VALUES["dynamics"][0]
QUIET = {"agents": False, "regret": False}


def cycling(labelers="best-response", **keys):
    truth, weights = floats(CYCLE["truth"]), floats(CYCLE["weights"])
    return labeling(truth, CYCLE["concepts"], labelers, weights, **{"rounds": 30, **keys})


def truthful(section):
    return [case for case in VALUES[section] if case["truth"] == case["reports"]]


@pytest.mark.parametrize(
    "case", truthful("binary") + truthful("shared"), ids=lambda case: case["id"]
)
def test_solve_and_run_give_the_known_values(case):
    if "concepts" in case:
        scenario = labeling(
            floats(case["truth"]), case["concepts"], weights=floats(case["weights"])
        )
    else:
        scenario = vote(counts=case["truth"])
    solved = misreport.solve(scenario).summary
    assert solved["optimal_risk"] == pytest.approx(Fraction(case["optimal_risk"]), abs=1e-12)
    for name, expected in case["expected"].items():
        run = misreport.run({**scenario, "mechanism": name}, rounds=1)
        finite = expected["ratio"] not in (None, "inf")
        for figures in (solved["mechanisms"][name], run.summary):
            assert figures["risk"] == pytest.approx(Fraction(expected["risk"]), abs=1e-12)
            assert figures["ratio"] == (
                pytest.approx(Fraction(expected["ratio"])) if finite else None
            )
        assert list(-run.agents["utility"]) == pytest.approx(floats(expected["agent_risks"]))


def test_the_papers_first_example_under_each_kind_of_lying():
    honest = misreport.run(vote()).agents
    assert list(honest["regret"][:2]) == pytest.approx([1 / 3, 0])
    run = misreport.run(vote("best-response"))
    assert (run.summary["risk"], run.summary["ratio"]) == pytest.approx((3 / 5, 3 / 2))
    assert (run.summary["liars"], run.summary["outcome_changed"], run.summary["regret"]) == (
        0.5,
        1,
        0,
    )
    assert list(run.agents["report"][:2]) == [1, 0] and list(run.agents["pivotal"][:2]) == [
        True,
        False,
    ]
    assert run.summary["convergence"] == {
        "verdict": "settled",
        "how": "no report changed after round 1",
        "round": 1,
    }
    harmless = misreport.run(vote("exaggerate", mechanism="srd")).summary
    assert (harmless["liars"], harmless["pivotal_liars"], harmless["outcome_changed"]) == (
        0.5,
        0,
        0,
    )


@pytest.mark.parametrize(("cost", "liars"), [(0.33, 0.5), (0.34, 0)])
def test_a_lie_is_told_only_if_it_is_worth_its_cost(cost, liars):
    assert misreport.run(vote("best-response", lying_cost=cost)).summary["liars"] == liars
    wary = [{"policy": "epsilon-truthful", "options": {"epsilon": cost}}]
    assert misreport.run(vote(wary)).summary["liars"] == liars


def test_a_harmless_lie_with_a_cost_is_regretted():
    agents = misreport.run(vote("exaggerate", mechanism="pm", lying_cost=0.1)).agents
    assert list(agents["regret"][:2]) == pytest.approx([0.1, 0])


def test_a_cycle_is_reported_whether_or_not_data_is_redrawn():
    fixed = misreport.run(cycling()).summary["convergence"]
    assert fixed["verdict"] == "cycled" and fixed["period"] > 1
    assert misreport.run(cycling(redraw=True)).summary["convergence"]["verdict"] == "cycled"
    assert misreport.run(cycling(rounds=2)).summary["convergence"]["verdict"] == "neither"
    switch = [{"round": 10, "mechanism": "crd"}]
    assert misreport.run(cycling(events=switch)).summary["convergence"]["verdict"] == "settled"


def test_the_drawn_concept_follows_the_lottery():
    rounds = misreport.run(vote(mechanism="srd", rounds=1500, record=QUIET)).rounds
    assert np.isclose(rounds["drawn_risk"], 3 / 5).mean() == pytest.approx(9 / 13, abs=0.05)


def profiles(run):
    """Each round's true labels and weights."""
    for _, agents in run.agents.groupby("round"):
        labels = agents["truth_vector"] if "truth_vector" in agents else agents["truth"]
        yield np.vstack(labels.tolist()), agents["weight"].to_numpy()


@pytest.mark.parametrize(
    ("name", "mechanism", "policy"),
    [
        ("ta-strike", "erm", "exaggerate"),
        ("ta-strike", "erm", "best-response"),
        ("ta-strike", "srd", "exaggerate"),
        ("ta-strike", "wrd", "exaggerate"),
        ("spam-filter", "erm", "exaggerate"),
        ("spam-filter", "erm", "best-response"),
        ("spam-filter", "crd", "best-response"),
    ],
)
def test_each_round_of_a_bundled_scenario_has_the_ratio_of_brute_force(name, mechanism, policy):
    changes = {"mechanism": mechanism, "labelers.policy": policy, "record.regret": False}
    # The brute force of a dictatorship is slow, and nobody lies under it.
    run = misreport.run(misreport.load(name, changes), rounds=3 if mechanism == "crd" else 20)
    concepts = recipes.DECISIONS if name == "ta-strike" else recipes.FILTERS
    expected = [recipes.ratio(mechanism, policy, concepts, *drawn) for drawn in profiles(run)]
    assert list(run.rounds["ratio"]) == pytest.approx(expected) and max(expected) > 1


@pytest.mark.parametrize(
    ("name", "key", "value", "recipe"),
    [
        ("ta-strike", "mu", 0.4, recipes.strike),
        ("ta-strike", "mu", 0.45, recipes.strike),
        ("spam-filter", "q", 0.6, recipes.spam),
    ],
)
def test_a_bundled_scenario_draws_profiles_by_its_recipe(name, key, value, recipe):
    def traits(labels, weights):
        """Each labeler's share of ayes, the first one's weight, and its quarrel with the next."""
        return [*labels.mean(axis=1), weights[0], np.abs(labels[0] - labels[1]).mean()]

    changes = {f"profile.{key}": value, "labelers.policy": "truthful", "record.vectors": True}
    run, rng = misreport.run(misreport.load(name, changes), rounds=300), np.random.default_rng(0)
    drawn = [traits(*profile) for profile in profiles(run)]
    expected = [traits(*recipe(rng, value)) for _ in range(1000)]
    assert stats.ks_2samp(drawn, expected, method="asymp").pvalue.min() > 1e-4


@pytest.mark.parametrize("policy", ["hedge", "q-learning"])
def test_learners_find_the_lie_under_erm_and_gain_nothing_otherwise(policy):
    def last_rounds(scenario):
        agents = misreport.run(scenario, rounds=300).agents
        return agents[agents["round"] > 250].groupby("agent")["utility"].mean().to_numpy()

    assert last_rounds(vote(policy))[0] > -0.4  # −1/3 by lying, and −2/3 by the truth
    for game, mechanism in ((vote, "srd"), (cycling, "crd")):
        honest = misreport.run(game("truthful", mechanism=mechanism), rounds=1).agents["utility"]
        for liar in (0, 1):
            groups = [
                {
                    "policy": policy,
                    "members": [f"{'group' if game is vote else 'labeler'} {liar + 1}"],
                },
                {},
            ]
            scenario = {**game("truthful", mechanism=mechanism), "labelers": groups}
            assert last_rounds(scenario)[liar] <= honest[liar] + 1e-12


@pytest.mark.parametrize(
    "name", ["ta-strike", "spam-filter", "kemeny-committee", "facility-location"]
)
def test_every_policy_plays_every_game(name):
    for policy in misreport.LabelerPolicy.known():
        run = misreport.run(misreport.load(name, {"labelers.policy": policy}), rounds=3)
        losses = (-run.agents["utility"] * run.agents["weight"]).groupby(run.agents["round"]).sum()
        assert list(run.rounds["risk"]) == pytest.approx(list(losses)), policy


@pytest.mark.parametrize("lying_cost", [0.0, 0.1])
@pytest.mark.parametrize("policy", misreport.LabelerPolicy.known())
def test_regret_is_the_gain_from_the_best_of_all_reports(policy, lying_cost):
    concepts, truth = np.array(CYCLE["concepts"]), floats(CYCLE["truth"])
    weights, true = (14 * floats(CYCLE["weights"])).round(), oracle.losses(concepts, truth)
    tried = oracle.every_report(truth[0])
    options = oracle.losses(concepts, tried)
    agents = misreport.run(cycling(policy, lying_cost=lying_cost), rounds=1).agents
    reported = oracle.losses(concepts, np.stack(agents["report_vector"]))
    for who, labeler in enumerate(agents.itertuples()):
        losses = oracle.deviations("erm", reported, weights, [who], [options]) @ true[who]
        least = (losses + lying_cost * (tried != truth[who]).any(axis=1)).min()
        assert labeler.regret == pytest.approx(-labeler.utility - least)


@pytest.mark.parametrize(("name", "mechanism"), [("ta-strike", "srd"), ("spam-filter", "crd")])
def test_larger_samples_approach_the_whole_population(name, mechanism):
    keys = {"mechanism": mechanism, "labelers.policy": "truthful", "redraw": False, "record": QUIET}
    whole = misreport.run(misreport.load(name, keys), rounds=1).summary["risk"]

    def gap(size):
        run = misreport.run(misreport.load(name, {**keys, "sampling.size": size}), rounds=60)
        return (run.rounds["risk"] - whole).abs().mean()

    assert gap(200_000) < 0.002 < gap(4)


def test_the_reference_risk_is_that_of_a_majority_of_the_sampled_voters():
    # Two fifths are for, so a majority of three voters says yes with chance 0.352. It loses 3/5.
    rounds = misreport.run(
        vote("exaggerate", sampling={"size": 3}, record=QUIET), rounds=800
    ).rounds
    assert set(rounds["reference_risk"].round(9)) == {0.4, 0.6}
    assert (rounds["reference_risk"] > 0.5).mean() == pytest.approx(0.352, abs=0.06)


def test_sample_sizes_of_the_theorems_stand_beside_the_simulated_one():
    scenario = vote(counts=[[6, 4]] * 10, mechanism="srd", sampling={"size": 5, "epsilon": 0.1})
    sizes = misreport.solve(scenario).summary["sampling"]
    assert sizes["theorems"] == {
        "Theorem 3.7": VALUES["sample_sizes"][0]["expected"]["thm3.7_corrected"]
    }
    assert 1 <= sizes["enough"] < 100


def test_labels_for_items_outside_the_sample_are_left_out():
    class Eager(misreport.LabelerPolicy):
        name = "eager"

        def report(self, view):
            return np.ones(view.honest.shape)

    keys = {"mechanism": "crd", "labelers.policy": "eager", "sampling.size": 20}
    reports = np.stack(
        misreport.run(misreport.load("spam-filter", keys), rounds=3).agents["report_vector"]
    )
    assert set((~np.isnan(reports)).sum(axis=1)) <= set(range(15, 21))


def test_the_chosen_labeling_is_written_with_its_dictator(tmp_path):
    import pandas as pd

    rows = [[1, 1, 1], [0, 0, 1]]
    scenario = labeling(rows, rows, weights=[3, 1], mechanism="wrd")
    for seed in range(6):
        misreport.run(scenario, seed=seed, out=tmp_path, overwrite=True)
        written = pd.read_csv(tmp_path / "labeling.csv")
        dictator = int(written["dictator"][0].split()[1]) - 1
        assert list(written["label"]) == rows[dictator]
        assert written["chance"][0] == [0.75, 0.25][dictator]
        assert list(written["chance_positive"]) == [0.75, 0.75, 1]


@pytest.mark.parametrize("mechanism", ["pm", "srd", "wrd", "hd", "crd"])
def test_tight_instances_come_within_a_percent_of_their_bounds(mechanism):
    game = "vote" if mechanism in ("pm", "srd", "wrd") else "labeling"
    profile = {"generator": "tight-vote" if game == "vote" else "tight-labels"}
    rule = misreport.solve({"game": game, "profile": profile}).summary["mechanisms"][mechanism]
    assert 0.99 * rule["bound"] < rule["ratio"] <= rule["bound"]
