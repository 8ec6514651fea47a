"""A lender's chances are true of new rows, and use all that a table says, blanks included."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import truncnorm
from sklearn.linear_model import LogisticRegression

import misreport
from misreport import InputError
from misreport.games.cheap_talk.built_game import built_game
from misreport.mechanisms.training.calibration import calibrated

MODELS = ["logistic", "linear-svm", "ridge", "mlp"]


def lending(table, loss=2, **prior):
    if prior.get("model") == "mlp":
        pytest.importorskip("torch")
    prior["data"] = {"path": table, "target": "repaid"}
    stakes = {"gain": 1, "loss": loss}
    return misreport.load({"game": "cheap-talk", "prior": prior, "bias": 0.1, "stakes": stakes})


def wide(seed, signal=1.0, rows=300):
    """Sixty features, of which two matter."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 60))).add_prefix("x")
    good = rng.random(rows) < expit(1 + signal * (table.x0 - table.x1))
    return table.assign(branch=rng.choice(list("abc"), rows), repaid=np.where(good, "yes", "no"))


def test_branches_are_not_worth_asking_for_what_a_blank_cell_tells():
    scenario = lending(str(Path(__file__).parents[1] / "files" / "blank-job.csv"), by="branch")
    suppliers = misreport.solve(scenario).summary["suppliers"]
    assert suppliers["pooled"] == pytest.approx(0.45, abs=0.03)
    assert not suppliers["worth_asking"]


@pytest.mark.parametrize("values", [[40.0, 50.0, 60.0], ["staff", "self"], ["ticked"]])
@pytest.mark.parametrize("model", MODELS)
def test_every_model_learns_to_refuse_the_rows_that_a_blank_marks(model, values):
    rng = np.random.default_rng(0)
    blank = rng.random(900) < 0.3
    good = rng.random(900) < np.where(blank, 0.2, 0.9)
    table = pd.DataFrame({"cell": pd.Series(rng.choice(values, 900)).mask(blank)})
    table = table.assign(branch=rng.choice(list("ab"), 900), repaid=np.where(good, "yes", "no"))
    solved = misreport.solve(lending(table, by="branch", model=model)).summary
    assert solved["suppliers"]["pooled"] == pytest.approx((np.where(good, 1, -2) * ~blank).mean())


@pytest.mark.parametrize(
    ("model", "suppliers"),
    [*zip(MODELS, [{"by": "branch"}, {"draws": 5}, {"by": "branch"}], strict=False)],
)
@pytest.mark.slow
def test_approved_loans_are_as_good_as_they_are_rated_though_the_model_overfits(model, suppliers):
    rated, good = [], []
    for seed in range(8):
        decisions = built_game(lending(wide(seed), loss=4, model=model, **suppliers)).decisions
        approved = decisions.honest_margins > 0
        rated.extend(expit(decisions.honest_margins[approved] + np.log(4)))
        good.extend(decisions.loans.labels[decisions.row_of][approved])
    assert np.mean(rated) == pytest.approx(np.mean(good), abs=0.05) and np.mean(good) > 0.8


def test_features_that_tell_nothing_give_every_row_about_the_same_chance():
    for seed in range(4):
        types = built_game(lending(wide(seed, signal=0), by="branch")).decisions.types
        assert np.abs(expit(types.pooled) - expit(1)).mean() < 0.08


def test_too_few_rows_of_one_outcome_get_a_clear_line():
    table = wide(0, rows=40).assign(repaid=["no", "no", *["yes"] * 38])
    with pytest.raises(InputError, match="too few rows have one of the outcomes"):
        misreport.solve(lending(table, by="branch"))


@pytest.mark.parametrize("truth", [2.0, 0.05, -0.3])
def test_the_slope_is_the_mean_of_a_logistic_fits_posterior_above_zero(truth):
    rng = np.random.default_rng(0)
    margins = rng.normal(size=400)
    labels = (rng.random(400) < expit(1 + truth * margins)).astype(int)
    fit = LogisticRegression(C=1e3, tol=1e-9).fit(margins[:, None], labels)
    weights = fit.predict_proba(margins[:, None]).prod(axis=1)
    error = (weights.sum() * np.cov(margins, aweights=weights, ddof=0)) ** -0.5
    best, found = fit.coef_.item(), calibrated(margins, labels)
    assert found.slope == pytest.approx(truncnorm.mean(-best / error, np.inf, best, error), 1e-3)
    assert expit(found.log_odds(margins)).mean() == pytest.approx(labels.mean())
