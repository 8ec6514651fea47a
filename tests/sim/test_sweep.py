"""Values, grids, tables and findings, all in this process."""

import gc
import sys
import tomllib

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import misreport
from misreport import InputError
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.training import Trainer
from misreport.sim.sweeps.values import cells_of, values_of

TALK = {
    "game": "cheap-talk",
    "prior": {"distribution": "uniform"},
    "bias": 0.1,
    "rounds": 3,
    "replications": 2,
    "users": {"count": 30},
}
VOTE = {"game": "vote", "profile": {"generator": "strike"}, "rounds": 3, "replications": 2}


def sweep(scenario, vary=None, **options):
    return misreport.sweep(scenario, vary, **{"jobs": 1, **options})


def never(done, total):
    pytest.fail("the sweep began")


def loans(path, rows=60, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)).round(3), columns=["income", "debt"])
    frame["repaid"] = np.where(frame.income + rng.normal(size=rows) > 0, "yes", "no")
    frame.to_csv(path, index=False)
    prior = {"data": {"path": str(path), "target": "repaid"}, "draws": 8}
    return {**TALK, "prior": prior, "bias": {"sd": 0.2}}


@pytest.mark.parametrize(
    ("given", "values"),
    [
        ("0.1:0.3:0.1", [0.1, 0.2, 0.3]),
        ("0:1:0.3", [0.0, 0.3, 0.6, 0.9]),
        ("10:30:10", [10, 20, 30]),  # which TOML would read as a time of day
        ("3:1:-1", [3, 2, 1]),
        ("0, 1e-2:3e-2:1e-2", [0, 0.01, 0.02, 0.03]),
        ("erm, best-response", ["erm", "best-response"]),
        ('"a,b",true,"1:2:1"', ["a,b", True, "1:2:1"]),
        ("[1, 2],[3, [4, 5]]", [[1, 2], [3, [4, 5]]]),
        ('{sd = 1, direction = "]"},2', [{"sd": 1, "direction": "]"}, 2]),
        (range(2, 5), [2, 3, 4]),
        (np.array([0.5, 1.5]), [0.5, 1.5]),
    ],
)
def test_values_are_read_with_their_types(given, values):
    assert repr(values_of(given)) == repr(values)


def test_a_column_holds_one_type():
    assert repr(cells_of([0, 0.5])) == "[0.0, 0.5]"
    assert cells_of([0.5, [1, 2], {"sd": 1}, "x"]) == ["0.5", "[1, 2]", "{sd = 1}", "x"]


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        (None, "nothing is varied"),
        ("bias=1,2", "give keys with their values"),
        ({"bias": 0.1}, "bias: give a list"),
        ({"bias": []}, "bias: give a list"),
        ({"bias": "0.1,,0.2"}, "bias: a value is missing"),
        ({"bias": "0:1"}, "bias: .* Write start:stop:step"),
        ({"bias": "0:1:0"}, "bias: .* never reaches 1"),
        ({"bias": "1:0:0.1"}, "bias: .* never reaches 0"),
        ({"bias": "[1, 2"}, "bias: cannot read"),
        ({"bias": [1, 1.0]}, "bias: 1.0 is given twice"),
        ({"bias": "0.1,nan"}, "bias: nan cannot be a value"),
        ({"noise": [0, None]}, "sweep.vary: use only numbers"),
        ({"noise": [0, float("nan")]}, "noise: nan cannot be a value"),
        ({"baïs": [1]}, "unknown key 'baïs'"),
        ({"replications": [1, 2]}, "replications: all runs share this key"),
        ({"bias": [0.1], "noise": [0, -1]}, "at bias = 0.1, noise = -1: noise: must be"),
        ({"bias": "0:1:1e-300"}, "far too many runs"),
        ({"seed": range(10**30)}, "far too many runs"),
        ({"seed": range(1000), "rounds": range(1, 1001)}, "2,000,000 runs; the limit is 100,000"),
        ({"prior.distribution": "uniform,gaus"}, "at prior.distribution = gaus: .* unknown"),
        ({"bias": [0.1, [1, 2]]}, r"at bias = \[1, 2\]: bias: it has 2 numbers"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_runs(vary, message, tmp_path):
    with pytest.raises(InputError, match=message):
        sweep(TALK, vary, out=tmp_path / "out", progress=never)
    assert not (tmp_path / "out").exists()


def test_a_fault_in_one_combination_is_found():
    vary = {"profile.departments": [12, 4], "profile.keen": [2, 6]}
    with pytest.raises(InputError, match=r"departments = 4, profile\.keen = 6: .* only 4"):
        sweep(VOTE, vary, progress=never)


def test_files_and_columns_are_checked_without_full_training_or_solving(tmp_path, monkeypatch):
    scenario, logistic, fitted = loans(tmp_path / "a.csv"), Trainer.find("logistic"), []
    fit = logistic.fit

    def counting(self, features, labels, samples, seed):
        fitted.append(len(samples))
        return fit(self, features, labels, samples, seed)

    monkeypatch.setenv("MISREPORT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(logistic, "fit", counting)
    monkeypatch.setattr(Game, "equilibrium", property(lambda game: pytest.fail("solved")))
    with pytest.raises(InputError, match=r"b\.csv: there is no such file"):
        sweep(scenario, {"prior.data.path": [tmp_path / "a.csv", tmp_path / "b.csv"]})
    with pytest.raises(InputError, match=r"target = repayed, .* Did you mean 'repaid'"):
        sweep(scenario, {"prior.data.target": "repaid,repayed", "prior.draws": [50, 99]})
    assert fitted == [4]


def test_the_first_replication_is_the_plain_run_and_points_share_their_draws():
    runs = sweep(VOTE, {"mechanism": "erm,wrd", "lying_cost": [0, 0.5]}, seed=5).runs
    assert list(runs.columns[:4]) == ["mechanism", "lying_cost", "replication", "seed"]
    assert list(runs.columns[-2:]) == ["convergence", "error"]
    assert runs.mechanism.tolist() == ["erm"] * 4 + ["wrd"] * 4
    assert runs.risk[4] == misreport.run({**VOTE, "mechanism": "wrd"}, seed=5).summary["risk"]
    assert runs.groupby("replication").optimal_risk.nunique().tolist() == [1, 1]
    assert runs.optimal_risk.nunique() == 2


def test_the_seed_can_be_varied():
    runs = sweep(TALK, {"seed": "7:8:1"}).runs
    assert runs.base_seed.tolist() == [7, 7, 8, 8]
    assert runs.seed.tolist()[::2] == [7, 8]
    assert runs.information.nunique() == 4
    assert runs.information[2] == misreport.run(TALK, seed=8).summary["information"]


def test_a_point_of_a_comparison_is_that_comparison():
    result = sweep(VOTE, {"profile": {"mu": [0.3]}}, compare=True)
    compared = misreport.compare(misreport.load(VOTE, {"profile.mu": 0.3}))
    assert_frame_equal(result.runs[compared.runs.columns], compared.runs)
    assert [point["metrics"]["ratio"] for point in result.summary["points"]] == [
        arm["metrics"]["ratio"] for arm in compared.summary["arms"]
    ]
    assert not result.summary["warnings"]


def test_a_key_that_the_arms_override_draws_a_warning():
    result = sweep(VOTE, {"mechanism": "erm,pm"}, compare=True, replications=1)
    assert "no effect on arms that set it themselves: erm truthful" in result.summary["warnings"][0]


def test_the_folder_alone_reproduces_the_sweep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenario = loans(tmp_path / "a.csv") | {"sweep": {"vary": {"noise": [1]}, "compare": True}}
    loans(tmp_path / "b.csv", seed=1)
    vary = {"prior.data.path": "a.csv,b.csv", "bias": "{sd = 0.1},{sd = 0.4}"}
    assert sweep(scenario, vary, compare=False).folder is None
    assert len(list(tmp_path.iterdir())) == 2
    result = sweep(scenario, vary, compare=False, out="out")
    names = {"runs.csv", "runs.parquet", "scenario.toml", "sketch.json", "summary.json"}
    assert {path.name for path in (tmp_path / "out").iterdir()} == names
    assert len(result.summary["inputs"]) == 2
    assert "noise" not in tomllib.loads(result.scenario_text)["sweep"]["vary"]
    monkeypatch.chdir("out")
    for again in (sweep("scenario.toml"), misreport.read(".")):
        assert_frame_equal(again.runs, result.runs, check_exact=True)
        assert again.panels() == result.panels()
    written = pd.read_csv("runs.csv")
    assert written.information.tolist() == pytest.approx(result.runs.information.tolist())
    assert written.seed.tolist() == result.runs.seed.tolist()


def test_information_dies_where_crawford_and_sobel_say():
    result = sweep(TALK, {"bias": "0.1:0.3:0.05"}, replications=1)
    # Two cells, cut at 1/2 − 2b, keep 3/4 − 12b² of the variance.
    expected = [max(0, 0.75 - 12 * bias**2) for bias in result.runs.bias]
    assert result.runs.solver_information.tolist() == pytest.approx(expected, abs=1e-9)
    assert "and none at bias = 0.25 to 0.3." in " ".join(result.findings)
    # Two cells at a bias of 0.2 leave 1/48 + 0.04 of a variance of 1/12.
    told = " ".join(sweep(TALK, {"bias": [0.1, 0.2]}).findings)
    assert "between 27.0% and 63.0% at every point" in told
    two_keys = sweep(TALK, {"bias": [0.1, 0.3], "seed": [1, 2]})
    assert "and none at 2 of 4 points (bias = 0.3)." in " ".join(two_keys.findings)


def test_no_theory_is_recorded_for_a_game_that_changes():
    result = sweep({**TALK, "events": {"round": 2, "bias": 0.3}}, {"bias": [0.1]})
    assert result.runs.solver_information.isna().all()
    assert "solver" not in " ".join(result.findings)


def test_findings_say_where_strategyproofness_pays():
    # Exaggeration turns the first vote, 9 for and 11 against, and cannot turn the second.
    counts = [[[3, 2], [3, 2], [3, 2], [0, 5]], [[5, 0], [4, 1], [9, 1]]]
    result = sweep(
        {**VOTE, "profile": {"counts": [[1, 0]]}}, {"profile.counts": counts}, compare=True
    )
    assert result.findings[0].endswith(
        f"nobody lies does better at profile.counts = {counts[0]}; "
        f"makes no clear difference at profile.counts = {counts[1]}."
    )


def test_one_replication_gives_no_verdict_on_strategyproofness():
    result = sweep(VOTE, {"profile.mu": [0.4]}, compare=True, replications=1)
    assert "strategyproofness" not in " ".join(result.findings)


def test_own_arms_are_ranked_at_each_point():
    arms = [
        {"name": "talk", "set": {"users.policy": "exaggerate", "learners.policy": "credulous"}},
        {"name": "silence", "set": {"learners.policy": "ignore"}},
    ]
    result = sweep({**TALK, "arms": arms}, {"bias": [0.01, 0.1, 0.9]}, compare=True)
    assert "from talk at bias = 0.01 to 0.1; silence at bias = 0.9. " in result.findings[0]


def test_memory_is_flat_over_500_runs():
    blocks = {}

    def measure(done, total):
        if done in (50, 500):
            gc.collect()
            blocks[done] = sys.getallocatedblocks()

    scenario = {**TALK, "users": {"count": 200}, "rounds": 1, "replications": 10}
    sweep(scenario, {"bias": "0.11:0.6:0.01"}, progress=measure)
    # A row is a score of objects. A model that stayed would be more than its 200 users.
    assert (blocks[500] - blocks[50]) / 450 < 50
