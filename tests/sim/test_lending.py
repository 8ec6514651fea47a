"""Suppliers who know something, stakes, and a bias in approvals, against plain recomputation."""

import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import misreport
from benchmarks import coverage
from misreport import InputError
from misreport.cli import invoke
from misreport.games.cheap_talk.built_game import built_game
from misreport.games.cheap_talk.lending.loans import Loans
from misreport.games.cheap_talk.lending.suppliers import GeneratedSuppliers, RealSuppliers
from misreport.mechanisms.training.newton import logistic_fits

HONEST = {"users.policy": "truthful", "learners.policy": "credulous"}
BELIEVED = {"users.policy": "exaggerate", "learners.policy": "credulous"}
PROSPER = [
    "Term", "BorrowerAPR", "BorrowerRate", "ProsperScore", "EmploymentStatus",
    "EmploymentStatusDuration", "IsBorrowerHomeowner", "CreditScoreRangeLower", "IncomeRange",
    "IncomeVerifiable", "StatedMonthlyIncome", "LoanOriginalAmount", "Recommendations", "Investors",
]  # fmt: skip


def loans(spread=1.0, rows=6000, branches=8, seed=0):
    """Generated: branch k adds its own amount, from −spread to spread, to the log-odds."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"income": rng.normal(50, 10, rows), "debt": rng.normal(size=rows)})
    table["owner"], place = rng.integers(2, size=rows), rng.integers(branches, size=rows)
    table["branch"] = [f"b{number}" for number in place]
    odds = 1 + (table.income - 50) / 10 - table.debt + np.linspace(-spread, spread, branches)[place]
    return table.assign(repaid=np.where(rng.random(rows) < expit(odds), "yes", "no"))


def lending(table=None, **changes):
    prior = {"by": "branch", "data": {"path": loans() if table is None else table}}
    stakes = {"gain": 1, "loss": 3, "segments": ["owner"]}
    base = {"game": "cheap-talk", "prior": prior, "bias": {"approvals": 0.1}, "stakes": stakes}
    return misreport.load(base | {"rounds": 3, "users": [{"count": 30}]}, changes)


def prosper(data, by, **changes):
    path = str(data / "prosper_clean_subset.csv.gz")
    table = {"path": path, "target": "LoanStatus", "positive": "Completed", "features": PROSPER}
    return lending(**{"prior": {"by": by, "data": table}, "stakes.segments": [], **changes})


@pytest.mark.parametrize("play", [HONEST, BELIEVED, {}, {"learners.policy": "ignore"}])
def test_profit_and_approvals_are_what_scikit_learn_makes_of_the_deployed_models(play):
    table = loans()
    scenario = lending(table, warmup=1, **play)
    result, types = misreport.run(scenario), built_game(scenario).decisions.types
    columns = table[["income", "debt", "owner"]]
    design = ((columns - columns.mean()) / columns.std(ddof=0)).assign(one=1.0).to_numpy()
    places = built_game(scenario).decisions.loans.dataset.kept[types.rows]
    assert sorted(places) == list(range(len(table)))  # every row is held out once
    counts = np.zeros((2, 2, 2))  # by owner, outcome and decision
    for user in result.agents.query("round > 1").itertuples():
        type_ = np.abs(types.models - user.truth_vector).sum(axis=1).argmin()
        held = slice(types.starts[type_], types.stops[type_])
        own = table.iloc[places[held]]
        assert set(own.branch) == {user.supplier}
        approved = expit(types.offsets[held] + design[own.index] @ user.deployed_vector) > 3 / 4
        for owner in (0, 1):
            these = (own.owner == owner).to_numpy()
            cells = confusion_matrix(own.repaid[these] == "yes", approved[these])
            counts[owner] += cells / len(own)
    segments = result.summary["segments"]["owner"]
    parts = [(result.summary, counts.sum(axis=0)), *((segments[str(k)], counts[k]) for k in (0, 1))]
    for given, cells in parts:
        bad, good = cells[:, 1] / cells.sum()
        wanted = {"profit": good - 3 * bad, "approval_rate": good + bad}
        wanted["bad_rate"] = bad / (good + bad)
        assert {name: given[name] for name in wanted} == pytest.approx(wanted)


@pytest.mark.parametrize(
    "changes",
    [{}, {"prior.model": "linear-svm"}, {"prior.spread": 1, "prior.rows": 80, "prior.draws": 20}],
)
def test_no_held_out_outcome_reaches_training_calibration_or_a_correction(changes):
    prior = lending(loans(rows=1500), **changes)
    read, folds = Loans(prior.prior, prior.files), np.arange(1500) % 5

    def first_fold(labels):
        table, kind = copy.copy(read), GeneratedSuppliers if prior.prior.spread else RealSuppliers
        table.labels = labels
        types = kind(prior.prior, table, folds, np.random.default_rng(0)).types
        return types.offsets[folds[types.rows] == 0], types.models[0], types.offsets

    # Outcomes are shuffled within the fold, so that the table's share of good rows stays.
    spoilt = read.labels.copy()
    spoilt[folds == 0] = spoilt[folds == 0][::-1]
    before, after = first_fold(read.labels), first_fold(spoilt)
    assert np.array_equal(before[0], after[0]) and np.array_equal(before[1], after[1])
    assert not np.allclose(before[2], after[2], atol=0.01)


def test_names_and_the_order_of_rows_change_no_figure():
    table = loans(rows=2000).assign(kind=lambda t: np.where(t.debt > 0.3, "firm", "home"))
    names = {f"b{k}": f"z{9 - k}" for k in range(8)} | {"firm": "works", "home": "abode"}
    other = table.sample(frac=1, random_state=0).replace(names)
    keys = {"prior.data.target": "repaid"}
    one, two = (misreport.remedy(lending(each, **keys)).summary for each in (table, other))
    for name, remedy in one["remedies"].items():
        assert two["remedies"][name]["trial"] == pytest.approx(remedy["trial"], abs=1e-9)
    assert two["by_supplier"]["z9"] == pytest.approx(one["by_supplier"]["b0"])


def test_a_fit_beside_offsets_is_the_least_of_its_objective():
    rng = np.random.default_rng(0)
    design, offsets, penalty = rng.normal(size=(30, 3)), rng.normal(size=30), np.array([4, 4, 0.5])
    for signs in (rng.choice([-1.0, 1.0], 30), np.ones(30)):

        def loss(w, signs=signs):
            return np.logaddexp(0, -signs * (design @ w + offsets)).sum() + penalty @ w**2 / 2

        (found,) = logistic_fits(design[None], signs[None], np.ones((1, 30)), penalty, offsets)
        assert found == pytest.approx(minimize(loss, np.zeros(3), tol=1e-9).x, abs=1e-5)


@pytest.mark.parametrize("model", ["logistic", "linear-svm", "ridge"])
def test_suppliers_recover_their_own_odds_and_chances_are_calibrated(model):
    keys = {"prior.model": model, "prior.class_weight": "balanced"}
    decisions = built_game(lending(table := loans(rows=30_000), **keys)).decisions
    own = table.iloc[decisions.loans.dataset.kept[decisions.row_of]]
    odds = 1 + (own.income - 50) / 10 - own.debt + np.linspace(-1, 1, 8)[own.branch.str[1].map(int)]
    errors = (expit(odds) - expit(decisions.honest_margins + np.log(3))).abs()
    assert errors.groupby(own.branch).mean().max() < 0.03


def test_suppliers_who_differ_by_chance_stay_at_the_pooled_model():
    models = built_game(lending(loans(spread=0, branches=30))).decisions.types.models
    assert np.abs(models).max() < 0.15  # alone, each errs by about 0.25


def test_without_periods_the_baseline_knows_each_supplier_and_reports_add_nothing():
    table = loans()
    result = misreport.remedy(lending(table))
    about, design = result.summary["suppliers"], pd.get_dummies(table.drop(columns="repaid"))
    model = make_pipeline(StandardScaler(), LogisticRegression())
    chances = cross_val_predict(model, design, table.repaid, method="predict_proba")[:, 1]
    plain = np.mean(np.where(table.repaid == "yes", 1, -3) * (chances > 3 / 4))
    assert about["no_reports"] == pytest.approx(plain, abs=0.008) and plain > about["pooled"] + 0.02
    assert about["worth"]["high"] == 0 and result.summary["best"] == "no-reports"
    assert result.findings[0].startswith("Ask for no reports")


@pytest.mark.slow
def test_intervals_cover_the_populations_values_and_are_not_much_too_wide():
    judged = coverage.coverage(8, coverage.population(with_large_table=False))
    assert all(covered >= 7 and 0.7 < width < 2 for covered, width in judged.values())


def test_generated_conditions_have_the_stated_spread_and_are_called_generated():
    keys = {
        "prior.spread": 0.7,
        "prior.rows": 100,
        "prior.draws": 600,
        "prior.data.drop": ["branch"],
    }
    scenario = lending(table := loans(), **keys)
    decisions = built_game(scenario).decisions
    good = table.repaid.to_numpy()[decisions.loans.dataset.kept[decisions.row_of]] == "yes"
    rates = 600 * np.bincount(decisions.type_of, decisions.case_weights * good)
    odds, overall = np.log(rates / (1 - rates)), (table.repaid == "yes").mean()
    assert odds.std() == pytest.approx(0.7, abs=0.06)
    assert expit(odds.mean()) == pytest.approx(overall, abs=0.02)
    assert "suppliers are generated" in " ".join(misreport.solve(scenario).summary["notes"])


def test_tiny_one_sided_and_blank_groups_are_used_and_reported():
    table = loans(rows=900, branches=3)
    table.loc[0, "branch"], table.loc[1:9, "branch"], table.loc[10:60, "branch"] = (
        "lone",
        "few",
        None,
    )
    table.loc[1:9, "repaid"] = "yes"
    result = misreport.run(lending(table, **{"users.count": 500}))
    notes = " ".join(result.summary["notes"])
    assert "near the pooled model: few, lone." in notes and "only one class: few, lone." in notes
    assert set(result.agents.supplier) >= {"b0", "b1", "b2", "few", "(blank)"}


@pytest.mark.parametrize(
    "codes",
    [["007", "7", "1.1", "1.10"], ["A7", "07", "7", "B"], [f"{10**17 + k}" for k in range(4)]],
)
def test_codes_that_are_equal_only_as_numbers_are_different_suppliers(codes, tmp_path):
    table = loans(rows=2000, branches=4)
    table["branch"] = table.branch.map({f"b{k}": code for k, code in enumerate(codes)})
    table.loc[::2, "branch"] = table.branch[::2].str.lower()
    table.to_csv(tmp_path / "loans.csv", index=False)
    result = misreport.run(lending(str(tmp_path / "loans.csv")))
    assert sorted({name.upper() for name in result.agents.supplier}) == sorted(codes)
    assert result.agents.supplier.nunique() == 4


def test_a_solution_gives_the_expectations_that_a_comparison_estimates():
    scenario = lending(**{"users.count": 400, "rounds": 10})
    solved, arms = misreport.solve(scenario).summary, misreport.compare(scenario, jobs=1).summary
    ways, owners = solved["ways"], arms["arms"][2]["segments"]["owner"]["1"]
    for name in ("profit", "approval_rate", "bad_rate", "extra_approvals"):
        for arm in arms["arms"][:4]:
            assert arm["metrics"][name]["mean"] == pytest.approx(ways[arm["name"]][name], abs=0.003)
        wanted = solved["segments"]["owner"]["1"][name]
        assert owners[name]["mean"] == pytest.approx(wanted, abs=0.003)
    believed, honest = ways["exploited"], ways["naive"]
    assert believed["extra_approvals"] == pytest.approx(
        believed["approval_rate"] - honest["approval_rate"]
    )


def moved(scenario, column):
    runs = (misreport.run(misreport.load(scenario, play, rounds=10)) for play in (HONEST, BELIEVED))
    before, after = (run.summary["segments"][column] for run in runs)
    return {key: after[key]["approval_rate"] - before[key]["approval_rate"] for key in before}


@pytest.mark.parametrize("table", ["loanapp", "prosper", "adult"])
def test_a_bias_for_one_segment_moves_that_segment_alone(table, request):
    if table == "loanapp":
        base, column, value = misreport.load("loan-scoring"), "self", "1"
    elif table == "prosper":
        base = prosper(request.getfixturevalue("data"), "ListingCreationDate")
        column, value = "IsBorrowerHomeowner", "False"
    else:
        path = str(request.getfixturevalue("data") / "adult.data.gz")
        keys = {"prior.data.path": path, "prior.by": 1, "stakes": {"gain": 1, "loss": 1}}
        base, column, value = lending(**keys, **{"prior.data.positive": ">50K"}), "9", "Female"
    keys = {"bias": {"approvals": 0.1, "where": {column: value}}, "stakes.segments": [column]}
    shifts = moved(misreport.load(base, keys | {"users.count": 200}), column)
    assert shifts.pop(value) == pytest.approx(0.1, abs=0.03)
    assert list(shifts.values()) == [pytest.approx(0, abs=0.01)]


def test_compare_solve_remedy_and_a_sweep_give_one_quantity_one_interval():
    scenario = lending(**{"users.count": 400, "rounds": 5, "replications": 3})
    compared, ranked = misreport.compare(scenario, jobs=1), misreport.remedy(scenario)
    swept = misreport.sweep(misreport.load(scenario, HONEST), {"noise": [0]}, jobs=1)
    naive, solved = compared.summary["arms"][0], misreport.solve(scenario).summary
    profit = solved["intervals"]["naive"]["profit"]
    assert profit["high"] - profit["mean"] == pytest.approx(1.96 * 0.9 / 6000**0.5, rel=0.2)
    assert naive["metrics"]["profit"] == pytest.approx(profit, abs=0.004)
    assert swept.summary["points"][0]["metrics"]["profit"] == pytest.approx(profit, abs=0.004)
    shading = ranked.summary["suppliers"]["shading"]
    assert naive["versus"]["exploited"] == pytest.approx(shading, abs=0.002)
    advice = compared.summary["advice"]
    assert advice["answer"] in compared.findings[0] and advice["answer"] in ranked.findings[0]
    assert compared.summary["changes"]["remedy"]["learners.policy"] == ranked.summary["best"]


def test_loan_scoring_says_what_believed_lies_cost_with_the_chance_in_its_rows():
    result = misreport.compare("loan-scoring", rounds=6, replications=4, jobs=1)
    naive, exploited, *_ = result.summary["arms"]
    assert exploited["differences"]["approval_rate"]["low"] > 0.04
    profits = result.runs.groupby("arm")["profit"].mean()
    cost = 100 * (1 - profits["strategic"] / profits["naive"])
    assert f"head office earns {profits['naive']:.3g} per" in result.findings[0]
    assert f"lying costs it about {cost:.2g}% of its profit" in result.findings[0]
    assert naive["metrics"]["profit"]["high"] - profits["naive"] > 0.03


@pytest.mark.parametrize(
    "changes",
    [{"bias.sd": 0.6}, {"prior.rows": 60}, {"prior.model": "ridge"}, {"prior.model": "linear-svm"}],
)
def test_changes_that_worked_on_loan_scoring_still_do(changes):
    scenario = misreport.load("loan-scoring", {"prior.draws": 40, **changes})
    assert 0.3 < misreport.run(scenario, rounds=2).summary["profit"] < 0.55
    told = misreport.disclose(misreport.load(scenario, {"learners.policy": "credulous"})).summary
    assert told["protects"] and told["miss"] < 0.1


@pytest.mark.slow
def test_a_neural_networks_score_is_corrected_like_any_other():
    pytest.importorskip("torch")
    summary = misreport.solve(lending(**{"prior.model": "mlp"})).summary
    assert summary["asked"]["inside"] == pytest.approx(0.1, abs=0.03)
    assert summary["ways"]["naive"]["profit"] > summary["ways"]["babbling"]["profit"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bias.approvals": 0.9}, r"bias.approvals: .* no bias in this direction moves that"),
        ({"bias.where": {"branch": "b1"}}, "bias.where: the model cannot tell these rows"),
        ({"bias.where": {"owner": 2}}, "bias.where: owner: unknown value 2"),
        ({"bias.where": {"ownr": 1}}, "bias.where: .*Did you mean 'owner'"),
        ({"prior.by": "repaid"}, "prior.by: 'repaid' is the target"),
        ({"prior.by": "income"}, "prior.by: 6,000 suppliers; the limit is 1,000"),
        ({"stakes.segments": ["debt"]}, "stakes.segments: 6,000 values"),
        ({"prior.time": "branch"}, "prior.time: 'branch' is the column in `by`"),
        ({"prior.time": "income"}, r"prior.time: 6,000 periods \(use years"),
        ({"prior.verified": "debt"}, "prior.verified: .*row 1, .* is not one of the outcomes"),
        ({"stakes.gain": "debt"}, "stakes: .*column 'debt': this needs an amount of 0 or more"),
        ({"stakes.loss": "amont"}, "stakes: .*unknown column 'amont'"),
        ({"prior.score": "debt", "prior.model": "ridge"}, "give `score` .* or `model`, not both"),
        ({"prior.model": StandardScaler()}, "prior.model: this is no scikit-learn classifier"),
        ({"prior.model": LogisticRegression(C=-1)}, "your LogisticRegression failed"),
        ({"prior.holdout": 0}, "prior.holdout: decisions are scored on held-out rows"),
        ({"prior": {"distribution": "uniform"}}, "stakes: this needs rows to approve"),
        ({"prior.data.target": "debt", "prior.model": "ridge"}, "'debt' is continuous"),
    ],
)
def test_what_cannot_be_done_gets_a_clear_line(changes, message):
    with pytest.raises(InputError, match=message):
        misreport.solve(lending(**changes))


def test_a_sweep_leads_with_profit():
    swept = misreport.sweep(
        lending(**BELIEVED), {"bias.approvals": [0, 0.2]}, replications=2, jobs=1
    )
    approvals = swept.runs.groupby("bias.approvals")["approval_rate"].mean()
    assert approvals.diff().iloc[1] == pytest.approx(0.2, abs=0.03)
    assert swept.findings[0].startswith("Profit ranges from") and "bad_rate" in swept.runs
    parts = swept.runs[["approval_rate:owner=0", "approval_rate:owner=1"]].mean(axis=1)
    assert parts.tolist() == pytest.approx(swept.runs["approval_rate"].tolist(), abs=0.005)


def test_new_starts_from_a_users_table_however_it_is_saved(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = loans(rows=1500).assign(id=[f"L{n}" for n in range(1500)])
    table["ClosedDate"] = 2010 + table.index % 4
    table.assign(default=table.repaid == "no").to_csv("flags.csv", index=False)
    assert invoke(["new", "flags.csv", "--target", "default", "--by", "branch"]) == 2
    assert "is worth approving? Give --positive" in capsys.readouterr().err
    table = table.rename(columns={"debt": 'debt "{now}"'})
    table.to_csv("my loans.csv", index=False, sep=";", decimal=",")
    Path("studies").mkdir()
    assert invoke(["new", "my loans.csv", "studies", "--target", "REPAID", "--by", "Branch"]) == 0
    written = misreport.load("studies/my loans.toml")
    assert written.prior.data.features == ["income", 'debt "{now}"', "owner"]
    clean = lending(loans(rows=1500), **{"stakes.loss": written.stakes.loss})
    assert misreport.solve(written).summary["profit"] == misreport.solve(clean).summary["profit"]
    for options, said in [
        (["--target", "repaid"], "give --target and --by"),
        (["--target", "branch", "--by", "owner"], "Give --positive"),
        (["--target", "repaid", "--by", "brunch"], "Did you mean 'branch'"),
    ]:
        assert invoke(["new", "my loans.csv", *options]) == 2
        assert said in capsys.readouterr().err and not Path("my loans.toml").exists()
