"""Suppliers who know something, stakes, and a bias in approvals, against plain recomputation."""

from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.preprocessing import StandardScaler

import misreport
from misreport import InputError
from misreport.cli import invoke
from misreport.games.cheap_talk.talk import talk_of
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
    result, trained = misreport.run(scenario), talk_of(scenario).trained
    test, slope, intercept = trained.test, *astuple(trained.calibration)
    columns, held = ["income", "debt", "owner"], table.iloc[test]
    scaler = StandardScaler().fit(table.drop(index=test)[columns].to_numpy())
    counts = np.zeros((2, 2, 2))  # by owner, outcome and decision
    for user in result.agents.query("round > 1").itertuples():
        model, own = LogisticRegression(), held[held.branch == user.supplier]
        model.classes_, vector = np.array([0, 1]), slope * np.array(user.deployed_vector)
        model.coef_, model.intercept_ = vector[None, :-1], vector[-1:] + intercept
        approved = model.predict_proba(scaler.transform(own[columns].to_numpy()))[:, 1] > 3 / 4
        for owner in (0, 1):
            these = (own.owner == owner).to_numpy()
            counts[owner] += confusion_matrix(own.repaid[these] == "yes", approved[these]) / len(
                own
            )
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
def test_no_held_out_row_reaches_training_scaling_calibration_or_the_bias(changes):
    table = loans()
    before = talk_of(lending(table, **changes))
    spoilt = table.copy()
    spoilt.loc[before.trained.test, ["income", "debt"]] *= -40
    after = talk_of(lending(spoilt, **changes))
    assert len(before.trained.test) == pytest.approx(0.3 * len(table), abs=8)
    assert np.array_equal(after.trained.known, before.trained.known)
    assert np.array_equal(after.trained.further, before.trained.further)
    assert (after.decisions.cut, after.game.bias) == (before.decisions.cut, before.game.bias)
    assert after.decisions.worth != before.decisions.worth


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
    trained = talk_of(lending(table := loans(rows=30_000), **keys)).trained
    for place, vector in enumerate(trained.further):
        rows = trained.test[table.branch[trained.test] == f"b{place}"]
        margins = trained.trainer.margins(vector, trained.features[rows])
        odds = 1 + (table.income[rows] - 50) / 10 - table.debt[rows] + np.linspace(-1, 1, 8)[place]
        assert np.abs(expit(trained.calibration.log_odds(margins)) - expit(odds)).mean() < 0.03


def test_suppliers_who_differ_by_chance_stay_at_the_pooled_model_and_are_not_worth_asking():
    scenario = lending(loans(spread=0, branches=30))
    trained, solved = talk_of(scenario).trained, misreport.solve(scenario)
    assert np.abs(trained.further - trained.pooled).max() < 0.15  # alone, each errs by about 0.25
    assert not solved.summary["suppliers"]["worth_asking"]
    assert "The reports of users are not " in solved.findings[1]


def test_the_worth_of_asking_is_honest_profit_less_pooled_and_its_interval_covers_the_truth():
    wide = loans(rows=400_000, seed=99)
    odds = 1 + (wide.income - 50) / 10 - wide.debt
    shifts = np.linspace(-1, 1, 8)
    own = expit(odds + shifts[wide.branch.str[1].astype(int)])
    pooled = expit(odds.to_numpy()[:, None] + shifts).mean(axis=1)
    truth = np.mean((4 * own - 3) * (1.0 * (own > 0.75) - (pooled > 0.75)))
    covered = 0
    for seed in range(20):
        summary = misreport.solve(lending(loans(seed=seed))).summary
        about, honest = summary["suppliers"], summary["ways"]["naive"]["profit"]
        assert about["worth"]["mean"] == pytest.approx(honest - about["pooled"])
        covered += about["worth"]["low"] < truth < about["worth"]["high"]
    assert covered >= 17


def test_generated_conditions_have_the_stated_spread_and_are_called_generated():
    keys = {
        "prior.spread": 0.7,
        "prior.rows": 100,
        "prior.draws": 600,
        "prior.data.drop": ["branch"],
    }
    scenario = lending(table := loans(), **keys)
    suppliers = talk_of(scenario).trained.suppliers
    populations = (suppliers.population(supplier) for supplier in range(600))
    rates = np.array([weights @ (table.repaid[rows] == "yes") for rows, weights in populations])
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
    assert "near the pooled model: few." in notes and "only one class: few." in notes
    assert "only in the pooled model: lone." in notes
    assert set(result.agents.supplier) == {"b0", "b1", "b2", "few", "(blank)"}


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
        base, column, value = lending(**keys), "9", "Female"
    keys = {"bias": {"approvals": 0.1, "where": {column: value}}, "stakes.segments": [column]}
    shifts = moved(misreport.load(base, keys | {"users.count": 200}), column)
    assert shifts.pop(value) == pytest.approx(0.1, abs=0.03)
    assert list(shifts.values()) == [pytest.approx(0, abs=0.01)]


@pytest.mark.parametrize(("by", "worth"), [("ListingCreationDate", True), ("BorrowerState", False)])
def test_prosper_is_worth_asking_by_year_and_not_by_state(by, worth, data):
    result = misreport.compare(prosper(data, by), replications=2, jobs=1)
    assert result.summary["suppliers"]["worth_asking"] == worth
    assert ("are not" in result.findings[0]) != worth
    assert ("users are worth asking for" in str(result)) == worth


@pytest.mark.parametrize("seed", range(10))
def test_loan_scoring_orders_profit_and_believed_lies_raise_approvals(seed):
    result = misreport.compare("loan-scoring", seed=seed, rounds=6, replications=4, jobs=1)
    naive, exploited, strategic, *_ = result.summary["arms"]
    assert naive["versus"]["exploited"]["low"] > 0 and naive["versus"]["strategic"]["low"] > 0
    assert strategic["versus"]["babbling"]["low"] > 0
    assert exploited["differences"]["approval_rate"]["low"] > 0.04
    profits = result.runs.groupby("arm")["profit"].mean()
    costs = 100 * (1 - profits / (honest := profits.pop("naive")))
    assert f"head office earns {honest:.3g} per" in result.findings[0]
    assert f"lying costs it about {costs['strategic']:.2g}% of its profit" in result.findings[0]
    assert f"lying then costs it about {costs.min():.2g}% of its profit" in result.findings[0]


@pytest.mark.parametrize(
    "changes",
    [{"bias.sd": 0.6}, {"prior.rows": 60}, {"prior.model": "ridge"}, {"prior.model": "linear-svm"}],
)
def test_changes_that_worked_on_loan_scoring_still_do(changes):
    scenario = misreport.load("loan-scoring", {"prior.draws": 40, **changes})
    assert 0.3 < misreport.run(scenario, rounds=2).summary["profit"] < 0.55
    assert misreport.disclose(scenario).summary["miss"] < 0.1


def test_a_neural_network_is_corrected_through_its_last_intercept():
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
