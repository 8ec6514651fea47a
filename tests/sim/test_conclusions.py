"""No sentence or title says what its own result's tables deny."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import misreport
from tests.games import labeling, talk, vote

FILES = Path(__file__).parents[1] / "files"
KEEN = [[55, 5], [50, 8], [58, 6], [52, 4]]
LUKEWARM = [[25, 35], [24, 36], [26, 33], [22, 38], [27, 34], [25, 36], [23, 35], [31, 29]]
CALLED_SAFE = re.compile(r"(\S+) is safe|safe from lies here is (\w+)|leave no gain.*?, (\w+) has")


def titles(result):
    return {name: figure.finding for name, figure in misreport.figures(result).items()}


def table(result, title):
    panel = next(panel for panel in result.panels() if panel.title.startswith(title))
    return {row[0]: dict(zip(panel.columns, row, strict=True)) for row in panel.rows}


def called_safe(result):
    named = {name for match in CALLED_SAFE.findall(" ".join(result.findings)) for name in match}
    return named - {""}


def test_an_audits_conclusion_respects_the_coalition_that_it_found():
    result = misreport.audit(vote(counts=KEEN + LUKEWARM), coalition=3)
    assert result.summary["mechanisms"]["erm"]["verdict"] == "strategyproof"
    assert result.findings[0].startswith("Under erm (the best fit to all reports), a coalition can")
    assert called_safe(result) == {result.summary["price_of_truthfulness"]["mechanism"]}
    assert "erm" not in called_safe(result) and "coalition of up to 3" in result.findings[-1]
    assert titles(result)["head-counts"].startswith("3 of 12 representatives lie")


def test_an_audit_of_lone_liars_claims_no_more_than_that():
    result = misreport.audit(vote(counts=KEEN + LUKEWARM))
    assert "no gain for a lone liar, erm has" in result.findings[-1]
    assert "Lies told together still move it" in result.findings[-1]


COUNTS = st.lists(st.tuples(st.integers(0, 9), st.integers(1, 9)), min_size=2, max_size=5)
ROWS = st.lists(st.lists(st.integers(0, 1), min_size=3, max_size=3), min_size=2, max_size=4)


@settings(max_examples=60)
@given(
    scenario=COUNTS.map(lambda counts: vote(counts=counts)) | st.builds(labeling, ROWS, ROWS),
    coalition=st.integers(1, 3),
)
def test_no_finding_calls_a_rule_safe_while_the_result_holds_a_witness_against_it(
    scenario, coalition
):
    result = misreport.audit(scenario, coalition=coalition)
    rules = result.summary["mechanisms"]
    beaten = {
        name
        for name, rule in rules.items()
        if any(found["witness"] for found in (rule, *rule["coalitions"].values()))
    }
    assert called_safe(result) and called_safe(result) <= rules.keys() - beaten
    assert result.summary["price_of_truthfulness"]["mechanism"] not in beaten
    for finding in result.findings:
        if "nobody gains by lying alone under" in finding:
            named = re.findall(r"(\w+) \(", finding)
            assert named and not any(rules[name]["witness"] for name in named)


def test_a_tournament_marks_no_pairing_stable_in_which_a_lie_was_found():
    scenario = misreport.load("ta-strike", rounds=10, replications=3)
    result = misreport.tournament(scenario, policies=["truthful", "best-response"], against=["erm"])
    truthful, lying = result.summary["pairings"]
    assert truthful["metrics"]["regret"]["low"] < 0 < truthful["metrics"]["regret"]["mean"]
    assert lying["metrics"]["regret"]["mean"] == 0 and not truthful["mutual_best"]


@pytest.mark.parametrize("game", [vote("exaggerate"), talk(count=5)], ids=["vote", "talk"])
@pytest.mark.parametrize("command", ["run", "compare", "tournament", "sweep"])
def test_every_mean_names_its_rounds(command, game):
    options = {
        "tournament": {"policies": ["truthful"], "against": None},
        "sweep": {"vary": {"seed": [1, 2]}, "jobs": 1},
    }
    scenario = {**game, "rounds": 12, "warmup": 8, "replications": 2}
    result = getattr(misreport, command)(scenario, **options.get(command, {}))
    assert "rounds 9 to 12" in " ".join(result.findings)
    assert all("rounds 9 to 12" in panel.title + panel.note for panel in result.panels())
    drawn = misreport.figures(result)
    for name in drawn.keys() & {"arms", "differences", "winners-and-losers", "table", "curves"}:
        assert "rounds 9 to 12" in drawn[name].note


def test_arms_with_their_own_warm_up_each_name_their_rounds():
    own = [{"name": "all"}, {"name": "late", "set": {"warmup": 7}}]
    result = misreport.compare(vote(arms=own), replications=2)
    assert "all and late tie for best: in rounds 1 to 10 " in result.findings[0]
    late_first = misreport.compare(vote(arms=own[::-1]), replications=2)
    assert "late and all tie for best: in rounds 8 to 10 " in late_first.findings[0]
    assert "(1 to 10, 8 to 10)" in result.panels()[0].note


def test_play_that_has_not_settled_is_not_called_stable():
    run = misreport.run("lying-spreads")
    assert run.summary["convergence"]["verdict"] == "neither" and run.summary["regret"] == 0
    assert "stable" not in " ".join(run.findings)
    assert "stable" in " ".join(misreport.run(vote(mechanism="pm")).findings)


@pytest.fixture
def expert():
    """Two labelers share three errors on six items, and the first, who weighs most, makes none."""
    labels = {"item": list("abcdef"), "Ann": [1] * 6, "Bo": [1, 0] * 3, "Cy": [1, 0] * 3}
    profile = {
        "path": pd.DataFrame(labels),
        "item": "item",
        "weights": {"Ann": 4, "Bo": 3, "Cy": 3},
        "truth": {"path": pd.DataFrame({"item": list("abcdef"), "label": [1] * 5 + [0]})},
    }
    keys = {"rounds": 2, "replications": 2, "concepts": {"kind": "any"}}
    return {"game": "labeling", "profile": profile, **keys}


def test_where_a_truth_is_known_accuracy_leads(expert):
    # hd follows Ann, who gets 5 of 6; erm has the best ratio, but gets 4.
    compared = misreport.compare(expert)
    assert re.search(r"hd \(the heaviest dictator\) does best: .* is 83.3%", compared.findings[0])
    assert "Adopt hd (the heaviest dictator): it beats erm" in compared.findings[0]
    assert titles(compared)["arms"].startswith("Accuracy is best in hd (83.3%)")
    assert "66.7% accurate" in misreport.run(expert).findings[0]
    solved = misreport.solve(expert)
    assert solved.findings[0] == (
        "If everyone is truthful, hd (the heaviest dictator) does best: the choice is 83.3% "
        "accurate. No lie pays under it."
    )
    assert "dictator) does best: the choice is 83.3% accurate" in titles(solved)["ratios"]
    assert "the best accuracy comes from hd (83.3%)" in str(misreport.audit(expert))
    played = misreport.tournament(expert, policies=["truthful"])
    assert re.search("truthful against hd .* is 83.3% accurate", played.findings[0])
    swept = misreport.sweep(expert, {"lying_cost": [0, 1]}, compare=True, jobs=1)
    assert "nobody lies does better at every point" in swept.findings[0]


def test_findings_speak_first_of_the_play_that_the_user_wrote():
    class Attacker(misreport.LabelerPolicy):
        name = "attacker"

        def report(self, view):
            return 1 - view.honest

    groups = [{"policy": "attacker", "count": 2}, {"policy": "truthful"}]
    scenario = vote(groups, [[9, 1], [9, 1], [8, 2]], replications=2)
    findings = misreport.compare(scenario).findings
    # The attackers turn a yes by 26 of 30 voters into a no.
    assert findings[0].startswith("As written, in rounds 1 to 10 the choice goes against 86.7%")
    swept = misreport.sweep(scenario, {"lying_cost": [0]}, compare=True, jobs=1)
    assert re.match("As written, .* is 6.5 throughout", swept.findings[0])  # 26/30 over 4/30
    own = misreport.compare(talk("level-k", "credulous", 5), replications=2).findings[0]
    assert own.startswith("As written, in rounds 1 to 20") and "worse than naive, exploited" in own


def test_a_mechanism_that_does_better_despite_its_liars_is_not_passed_over():
    class Lax(misreport.Mechanism):
        name = "lax"

        def decide(self, poll):
            yes = 0.1 * poll.reports[0, 0]
            return misreport.Lottery(np.array([[1.0], [0.0]]), np.array([yes, 1 - yes]))

    findings = " ".join(misreport.compare(vote(), replications=2).findings)
    assert "Adopt wrd" in findings
    assert "lax does better than wrd, though 50.0% lie under it" in findings


def test_a_bound_is_shown_only_where_its_theorem_applies():
    compared = misreport.compare(vote(), replications=2)
    bounds = {n: row["Proven bound (× best)"] for n, row in table(compared, "Arms").items()}
    assert [bounds[n] for n in ("erm truthful", "erm exaggerate", "srd")] == ["1", "–", "2"]
    assert "exceeded" not in titles(compared)["ratios"]
    assert table(misreport.run(vote("exaggerate")), "Means")["Proven bound"]["Value"] == "–"
    lottery = misreport.run(vote("exaggerate", mechanism="srd"))
    assert table(lottery, "Means")["Proven bound"]["Value"] == "2"
    sampled = misreport.audit(vote(sampling={"size": 3}), replications=2).summary["mechanisms"]
    assert [rule["bound"] for rule in sampled.values()] == [None] * 4


def test_a_sweeps_bound_counts_no_run_of_erm_with_liars():
    varied = {"mechanism": ["erm", "srd"]}
    title = titles(misreport.sweep(vote("best-response"), varied, replications=2, jobs=1))["bounds"]
    assert title.startswith("Of the 2 runs with a proven bound, none went above it")


def test_a_sweep_claims_no_threshold_that_is_only_its_last_point():
    result = misreport.sweep(talk(count=5), {"bias": [0.05, 0.45]}, replications=1, jobs=1)
    told = " ".join([*result.findings, titles(result)["curves"]])
    # Crawford and Sobel: three cells leave 1/108 + 1/150 of a variance of 1/12.
    assert "is 80.9% at bias = 0.05, and none at bias = 0.45" in told and "dies" not in told


SPARSE = {
    "game": "labeling",
    "profile": {"path": FILES / "sparse-majority.csv", "sparse": "keep"},
    "concepts": {"kind": "any"},
    "rounds": 2,
    "replications": 2,
}


@pytest.mark.parametrize("command", ["run", "solve", "compare", "audit"])
def test_sparse_labels_have_no_bound_and_say_what_a_label_counts_for(command):
    summary = getattr(misreport, command)(SPARSE).summary
    if command == "compare":
        bounds = [arm["metrics"]["bound"]["mean"] for arm in summary["arms"]]
    else:
        bounds = [rule["bound"] for rule in summary.get("mechanisms", {"": summary}).values()]
    assert set(bounds) == {None}
    assert any("a label counts 1 ÷ its labeler's labels" in line for line in summary["warnings"])


@pytest.mark.parametrize("command", ["run", "solve", "compare", "audit"])
def test_items_that_a_dictator_never_labelled_are_counted(command):
    weights = {"profile.weights": {"Ann": 1, "Bo": 1, "Cy": 2}, "mechanism": "hd"}
    warnings = getattr(misreport, command)(misreport.load(SPARSE, weights)).summary["warnings"]
    assert any(re.search(r"Of the 5 items, some had no label.* 4 under hd", w) for w in warnings)


def test_a_real_dictator_left_most_items_unlabelled(data):
    profile = {"path": data / "rte_crowd.txt", "sparse": "keep", "header": False}
    profile |= {"item": 0, "labeler": 1, "label": 2}
    scenario = {**SPARSE, "profile": profile, "mechanism": "wrd", "rounds": 1}
    run = misreport.run(scenario, seed=1)
    assert run.summary["chosen"]["unlabelled"] == 780
    assert "who gave no label to 780 items" in " ".join(run.findings)
    # 8,000 labels by 164 people leave 751 of the 800 items to each.
    assert "751 on average under wrd" in run.summary["warnings"][-1]


def test_a_sweep_speaks_of_the_scenario_as_written_at_every_point():
    scenario = vote("exaggerate", rounds=1, replications=1)
    swept = misreport.sweep(scenario, {"mechanism": ["erm", "wrd"]}, compare=True, jobs=1)
    # Both say yes, whose risk is 3/5 against 2/5; under wrd the first dictates 3 times in 5.
    assert swept.findings[0].startswith("As written, ")
    assert "from 1.3 (mechanism = wrd) to 1.5 (mechanism = erm). " in swept.findings[0]


def test_a_solution_says_that_its_bounds_are_not_for_the_scenarios_samples():
    solved = misreport.solve(vote(sampling={"size": 3}))
    assert "samples of 3, on which those bounds and proofs need not hold" in str(solved)


def test_erm_is_kept_where_nobody_lies_anyway():
    scenario = labeling([[0, 0], [1, 1], [1, 1]], [[1, 1], [0, 0]], rounds=1)
    advice = misreport.compare(scenario, replications=2, jobs=1).findings[0]
    assert "keep erm" in advice and "No lie changes the outcome" in advice


def test_what_lying_costs_is_the_closed_form_with_an_interval_around_it():
    answer = misreport.compare("crawford-sobel", rounds=20, replications=5, jobs=1).findings[0]
    cost = r"lying costs it about (\d+)% of the information \((\d+)% to (\d+)%\)"
    mean, low, high = map(int, re.search(cost, answer).groups())
    # Three cells leave 1/108 + 1/150 of a variance of 1/12, which is 19.1%.
    assert low <= 19 <= high and low <= mean <= high < 22


def test_the_best_arm_is_not_said_to_cost_the_learner():
    """Lies are a smaller share of a wider prior's variance, though they lose more utility."""
    wide = {"prior": {"distribution": "uniform", "params": {"scale": 10}}, "bias": 0.2}
    arms = [{"name": "wide", "set": wide}, {"name": "narrow"}]
    compared = misreport.compare(talk("exaggerate", "credulous", arms=arms), replications=3)
    assert compared.summary["arms"][1]["differences"]["information"]["high"] < 0
    assert "narrow does best" in compared.findings[0]
    assert "narrow gains the learner 0.0375 of utility" in compared.findings[0]  # 0.2² − 0.05²


@pytest.mark.parametrize(("step", "is_clear"), [(0.2, True), (0, False)])
def test_a_sweep_says_where_a_lead_may_be_chance(step, is_clear):
    arms = [{"name": "few", "set": {"bias": 0.05 + step}}, {"name": "more"}]
    arms[1]["set"] = {"users": {"count": 21}}
    scenario = talk("equilibrium", "equilibrium", 20, arms=arms)
    swept = misreport.sweep(scenario, {"seed": [1]}, compare=True, replications=4, jobs=1)
    assert any("lead is not clear" in finding for finding in swept.findings) != is_clear


@pytest.mark.parametrize("rounds", [59, 60, 61, 64])
def test_a_few_wide_swings_are_not_called_settled(rounds):
    policies = {"users.policy": "best-response", "learners.policy": "adaptive"}
    audit = misreport.audit(misreport.load("loan-sizes", policies, rounds=rounds)).summary
    assert audit["convergence"]["verdict"] != "settled"
    assert audit["groups"]["borrowers"]["verdict"] != "stable"
