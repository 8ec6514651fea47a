"""Periods, the analyst's own terms, suppliers who stand out, and a rule that is put to work."""

import pickle
import runpy
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import misreport
from misreport import InputError
from misreport.games.cheap_talk.built_game import built_game
from misreport.games.cheap_talk.lending.standouts import outcomes_by_supplier
from tests.sim.test_lending import PROSPER, lending, loans, prosper

BY_YEAR = {"prior.time": "year", "prior.data.target": "repaid"}


@cache
def changing(change=1.0, lasting=False, seed=0, rows=16_000):
    """Generated: in each of five years, each of twelve branches' markets moves by chance."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"income": rng.normal(size=rows), "owner": rng.choice(["yes", "no"], rows)}
    )
    branch, year = rng.integers(12, size=rows), rng.integers(5, size=rows)
    moves = change * rng.normal(size=(12, 5))
    odds = 1 + table.income + (moves.cumsum(axis=1) if lasting else moves)[branch, year]
    repaid = np.where(rng.random(rows) < expit(odds), "yes", "no")
    return table.assign(branch=[f"b{k}" for k in branch], year=2020 + year, repaid=repaid)


@pytest.fixture(scope="module")
def advised():
    return misreport.remedy(lending(changing(), **BY_YEAR))


@pytest.mark.slow
def test_reports_are_worth_asking_for_only_where_markets_change(advised):
    assert advised.summary["suppliers"]["worth_asking"] and advised.summary["best"] != "no-reports"
    still = misreport.remedy(lending(changing(change=0), **BY_YEAR)).summary
    assert not still["suppliers"]["worth_asking"] and still["best"] == "no-reports"


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2))])
def test_one_move_of_the_whole_economy_is_one_observation_and_supports_no_rule(seed):
    table = changing(change=0, seed=seed, rows=8000).query("year < 2022")
    worse = (table.year == 2021) & (np.random.default_rng(seed).random(len(table)) < 0.3)
    scenario = lending(table.assign(repaid=table.repaid.mask(worse, "no")), **BY_YEAR)
    result = misreport.remedy(scenario)
    worth = result.summary["suppliers"]["worth"]
    assert worth["mean"] > 0.05 and worth["low"] is None and result.summary["best"] == "no-reports"
    assert "too little data to tell" in result.findings[0] and misreport.figures(result)
    compared = misreport.compare(scenario, replications=2, jobs=1)
    assert compared.summary["arms"][0]["metrics"]["profit"]["low"] is None
    assert misreport.figures(compared) and compared.panels()


def test_a_suppliers_periods_count_as_one_observation():
    scenario = lending(table := changing(lasting=True, rows=4000), **BY_YEAR)
    decisions = built_game(scenario).decisions
    scored = table.iloc[decisions.loans.dataset.kept[decisions.row_of]]
    earned = scored.repaid.map({"yes": 1, "no": -3}) * (decisions.honest_margins > 0)
    parts = (earned - earned.mean()) / len(earned)
    variance = (parts**2).sum() + (parts.groupby(scored.branch).sum() ** 2).sum() * 12 / 11
    profit = misreport.solve(scenario).summary["intervals"]["naive"]["profit"]
    assert profit["high"] - profit["mean"] == pytest.approx(2.201 * variance**0.5, rel=0.02)
    two = misreport.solve(lending(table[table.branch.isin(["b0", "b1"])], **BY_YEAR)).summary
    assert two["suppliers"]["worth"]["low"] is not None


def test_a_supplier_who_was_caught_is_not_heard_and_a_check_is_believed():
    true = changing(rows=8000)
    table = shaded(true, "branch", ["b2"], "repaid", "yes")
    table["audit"] = true.repaid.where(true.index % 2 == 0)
    keys = {"prior.verified": "audit", "checks": {"cost": 0.02, "fine": 1}}
    rules = misreport.remedy(lending(table, **BY_YEAR, **keys)).rules
    caught, other = (true[true.branch == name] for name in ("b2", "b3"))
    assert "Reports of b2 are not read" in rules["cap"].in_words
    for own, is_heard in ((caught, False), (other, True)):
        boast = rules["cap"].approves(own, own.assign(repaid="yes"))
        assert (boast.sum() > rules["cap"].approves(own).sum()) == is_heard
    boast = other.assign(repaid="yes")
    assert rules["spot-checks"].check_chance(boast) > 0 == rules["cap"].check_chance(boast)
    assert rules["cap"].approves(other, boast, verified=True).mean() > 0.99


def test_the_learners_score_of_a_period_knows_nothing_of_it_or_of_later_ones():
    table = changing(rows=4000)
    late = table.year == 2024
    turned = table.assign(repaid=table.repaid.mask(late, np.where(table.income > 0, "no", "yes")))
    for each in (table, turned):
        decisions = built_game(lending(each, **BY_YEAR)).decisions
        scored = each.iloc[decisions.loans.dataset.kept[decisions.types.rows]]
        assert len(scored) == (table.year > 2020).sum() and scored.year.min() == 2021
        slope = np.polyfit(
            scored.income[scored.year == 2024], decisions.types.pooled[scored.year == 2024], 1
        )[0]
        assert slope == pytest.approx(0.85, abs=0.15)


def test_the_baseline_uses_the_last_period_where_changes_last():
    table = changing(lasting=True)
    about = misreport.solve(lending(table, **BY_YEAR)).summary["suppliers"]
    design, earned = pd.get_dummies(table[["income", "branch"]]), {"last": [], "all": []}
    for year in range(2021, 2025):
        now = table.year == year
        for name, known in (("last", table.year == year - 1), ("all", table.year < year)):
            model = LogisticRegression().fit(design[known], table.repaid[known])
            approved = model.predict_proba(design[now])[:, 1] > 3 / 4
            earned[name].extend(np.where(table.repaid[now] == "yes", 1, -3) * approved)
    assert about["no_reports"] > max(map(np.mean, earned.values())) - 0.01


@pytest.mark.parametrize(
    ("spelt", "works"),
    [("{} Q1", True), ("{}-03", True), ("FY{}", False), ("", False)],
)
def test_periods_are_ordered_only_where_their_order_is_plain(spelt, works):
    table = changing(rows=2000)
    scenario = lending(table.assign(year=table.year.map(spelt.format)), **BY_YEAR)
    if works:
        clean = misreport.solve(lending(table, **BY_YEAR)).summary["profit"]
        assert misreport.solve(scenario).summary["profit"] == clean
    else:
        with pytest.raises(InputError, match=r"prior\.time: .*(cannot be told|needs a period)"):
            misreport.solve(scenario)


@pytest.mark.parametrize("policy", ["volume", "sideways", "hedge"])
@pytest.mark.parametrize("name", ["trust", "cap", "menu", "talk", "no-reports"])
@pytest.mark.slow
def test_greedy_suppliers_stay_above_the_floor_and_learners_get_their_figure(policy, name, advised):
    runpy.run_path(str(Path(__file__).parents[1] / "files" / "greedy_suppliers.py"))
    keys = {"users.policy": policy, "learners.policy": name, "users.count": 1000, "rounds": 16}
    keys |= {"warmup": 10, "record.regret": False, "seed": 5}
    profit = misreport.run(lending(changing(), **BY_YEAR, **keys)).summary["profit"]
    remedy = advised.summary["remedies"][name]
    wanted = {"volume": remedy["floor"], "sideways": remedy["trial"]["assumed"]}
    assert profit == pytest.approx(wanted.get(policy, remedy["trial"]["learning"]), abs=0.025)


def test_no_coefficient_gets_around_a_limit():
    runpy.run_path(str(Path(__file__).parents[1] / "files" / "greedy_suppliers.py"))

    def profit(users, learner):
        keys = {"users.policy": users, "learners.policy": learner, "record.regret": False}
        return misreport.run(lending(loans(rows=2000), **keys)).summary["profit"]

    assert profit("sideways", "cap") == profit("best-response", "cap")
    assert profit("sideways", "credulous") < profit("best-response", "credulous") - 0.2


def test_a_pickled_cap_holds_each_supplier_to_its_limit_whatever_it_reports(advised):
    table, rule = changing(), pickle.loads(pickle.dumps(advised.rules["cap"]))
    limit = advised.summary["remedies"]["cap"]["rule"]["limit"]
    assert f"at most {100 * limit:.1f}%" in rule.in_words
    boasting = rule.approves(table, table.assign(repaid="yes"))
    assert boasting.dtype == bool and boasting.mean() == pytest.approx(limit)
    own = table[table.branch == "b3"]
    tilted = own.assign(repaid=np.where((own.income < 1.5) | (own.owner == "yes"), "yes", "no"))
    approved = rule.approves(own, tilted.drop(columns="branch"))
    assert not (approved & ~boasting[table.branch == "b3"]).any()
    assert rule.approves(own, own.assign(repaid="no")).mean() < rule.approves(own).mean() - 0.2


def test_the_recommended_rule_gives_the_approvals_that_the_result_tabulates(advised):
    table, rule = changing(), pickle.loads(pickle.dumps(advised.rule))
    rates = pd.Series(rule.approves(table, table[:0])).groupby(table.branch).mean()
    terms = advised.summary["by_supplier"]
    assert rates.to_dict() == pytest.approx({n: each["unreported"] for n, each in terms.items()})


def test_a_rule_agrees_with_plain_scikit_learn_on_new_rows(tmp_path):
    table, fresh = loans(rows=12_000), loans(rows=3000, seed=1)
    misreport.remedy(lending(table), out=tmp_path / "ranked")
    rule = misreport.remedy(lending(table)).rule
    columns = make_column_transformer((OneHotEncoder(), ["branch"]), remainder=StandardScaler())
    model = make_pipeline(columns, LogisticRegression()).fit(table.iloc[:, :-1], table.repaid)
    approved = rule.approves(fresh.assign(branch=fresh.branch.str.upper()), fresh)
    assert np.mean(approved == (model.predict_proba(fresh.iloc[:, :-1])[:, 1] > 3 / 4)) > 0.98
    assert np.array_equal(misreport.read(tmp_path / "ranked").rule.approves(fresh), approved)
    with pytest.raises(InputError, match="Add the column 'branch'"):
        rule.approves(fresh.drop(columns="branch"))
    with pytest.raises(InputError, match="applications: unknown column 'debt'"):
        rule.approves(fresh.drop(columns="debt"))
    with pytest.raises(InputError, match="row 1, column 'debt': this needs a value"):
        rule.approves(fresh.assign(debt=np.nan))
    with pytest.warns(UserWarning, match="no history of new"):
        rule.approves(fresh.assign(branch="new"))


def test_stakes_from_columns_move_each_rows_threshold_and_its_profit():
    rng = np.random.default_rng(1)
    table = loans(spread=0).assign(fee=rng.uniform(0, 2, 6000), amount=rng.uniform(1, 5, 6000))
    keys = {"prior.data.features": ["income", "debt"], "prior.data.target": "repaid"}
    keys |= {"stakes.gain": "fee", "stakes.loss": "amount"}
    result = misreport.remedy(lending(table, **keys))
    chances = expit(1 + (table.income - 50) / 10 - table.debt)
    best = chances * table.fee > (1 - chances) * table.amount
    earned = np.mean(best * np.where(table.repaid == "yes", table.fee, -table.amount))
    assert result.summary["informed"]["profit"] == pytest.approx(earned, abs=0.008)
    assert np.mean(result.rule.approves(table) == best) > 0.97


@pytest.mark.parametrize("form", [expit, lambda odds: 600 - 40 * odds])
def test_an_existing_score_is_the_model_whichever_way_it_runs(form):
    table = loans()
    odds = 1 + (table.income - 50) / 10 - table.debt
    keys = {"prior.score": "score", "prior.data.features": [], "prior.data.target": "repaid"}
    scored = misreport.remedy(lending(table.assign(score=form(odds)), **keys))
    trained = misreport.solve(lending(table)).summary["suppliers"]["no_reports"]
    assert scored.summary["suppliers"]["no_reports"] == pytest.approx(trained, abs=0.008)


def test_a_users_classifier_learns_what_a_line_cannot():
    table = loans(rows=3000, spread=0.5)
    good = np.random.default_rng(0).random(3000) < expit(3 - 3 * table.debt**2)
    table = table.assign(
        repaid=np.where(good, "yes", "no"), owner=table.owner.map("ab".__getitem__)
    )
    columns = make_column_transformer((OneHotEncoder(), ["owner"]), remainder="passthrough")
    boosted = HistGradientBoostingClassifier(max_iter=15, max_depth=3, learning_rate=0.3)
    line = misreport.solve(lending(table)).summary["suppliers"]["pooled"]
    for model in (boosted, make_pipeline(columns, boosted)):
        scenario = lending(table, **{"prior.model": model})
        assert misreport.solve(scenario).summary["suppliers"]["pooled"] > line + 0.2
    assert not hasattr(boosted, "classes_")


@pytest.mark.slow
def test_a_users_classifier_plays_in_workers():
    model = make_pipeline(StandardScaler(), HistGradientBoostingClassifier(max_iter=5))
    scenario = lending(loans(rows=1500), **{"prior.model": model})
    one, two = (misreport.compare(scenario, replications=2, jobs=jobs).summary for jobs in (1, 2))
    assert one["arms"] == two["arms"]


def shaded(table, column, names, target, good):
    """Half of these suppliers' bad rows are called good."""
    half = np.random.default_rng(0).random(len(table)) < 0.5
    return table.assign(**{target: table[target].mask(table[column].isin(names) & half, good)})


@pytest.mark.parametrize(("tables", "most"), [(3, 0), pytest.param(20, 1, marks=pytest.mark.slow)])
def test_clean_tables_name_nobody(tables, most):
    named = 0
    for seed in range(tables):
        scenario = lending(loans(spread=0, rows=1500, branches=40, seed=seed))
        outcomes = outcomes_by_supplier(built_game(scenario).decisions.suppliers)
        named += any(each.stands_out for each in outcomes.values())
    assert named <= most


@pytest.mark.slow
def test_verified_outcomes_tell_fraud_from_a_good_market_and_are_what_is_scored():
    true = loans(spread=0)
    table = shaded(true, "branch", ["b2"], "repaid", "yes")
    unsure = misreport.remedy(lending(table))
    assert "expected at “b2”; " in unsure.findings[0] and "look alike" in unsure.findings[0]
    table["audit"] = true.repaid.str.upper().where(true.index % 3 == 0)
    keys = {"prior.verified": "audit", "prior.data.target": "repaid"}
    sure = misreport.remedy(lending(table, **keys))
    own = (true.branch == "b2") & table.audit.notna()
    wrong = (table.repaid != true.repaid)[own].sum()
    assert f"differ from the verified ones at “b2” ({wrong} of {own.sum()})." in sure.findings[0]
    assert sure.summary["suppliers"]["outcomes"]["b2"]["overstated"] == wrong
    honest = misreport.remedy(lending(true)).summary["by_supplier"]["b2"]["unreported"]
    assert sure.summary["by_supplier"]["b2"]["unreported"] == pytest.approx(honest, abs=0.06)
    assert unsure.summary["by_supplier"]["b2"]["unreported"] > honest + 0.15
    assert misreport.solve(lending(table, **keys)).summary["data"]["evaluation_rows"] == 2000


def test_planted_fraud_in_three_states_is_named_first(data):
    table, states = pd.read_csv(data / "prosper_clean_subset.csv.gz"), {"OH", "GA", "NY"}
    table = shaded(table, "BorrowerState", states, "LoanStatus", "Completed")
    scenario = prosper(data, "BorrowerState", **{"prior.data.path": table})
    outcomes = misreport.solve(scenario).summary["suppliers"]["outcomes"]
    assert set(list(outcomes)[:3]) == states == {n for n in outcomes if outcomes[n]["stands_out"]}


def test_prosper_runs_out_of_time_with_boosted_trees_and_stakes_from_columns(data):
    table = pd.read_csv(data / "prosper_clean_subset.csv.gz").iloc[::4]
    table["interest"] = table.LoanOriginalAmount * table.BorrowerRate
    keys = {"prior.data.path": table, "prior.data.features": PROSPER[:6]}
    keys |= {"prior.time": "ListingCreationDate", "stakes.gain": "interest"}
    keys |= {"stakes.loss": "LoanOriginalAmount"}
    keys["prior.model"] = HistGradientBoostingClassifier(max_iter=10)
    result = misreport.remedy(prosper(data, "BorrowerState", **keys))
    rule, terms = pickle.loads(pickle.dumps(result.rule)), result.summary["by_supplier"]
    own = table[table.BorrowerState == "CA"]
    assert rule.approves(own, own[:0]).mean() == pytest.approx(terms["CA"]["unreported"])
    assert "are scored are 2010, " in " ".join(result.summary["notes"])
