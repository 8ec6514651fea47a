"""`audit` and `disclose`, through the public API."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import misreport
from misreport import InputError
from misreport.games.cheap_talk.built_game import built_game
from tests.games import labeling, talk, vote


def verdicts(scenario, **options):
    audited = misreport.audit(scenario, **options).to_dict()["mechanisms"]
    return {name: rule["verdict"] for name, rule in audited.items()}, audited


def test_the_audit_finds_the_papers_first_lie():
    found, audited = verdicts(vote())
    assert found == {"erm": "manipulable", **dict.fromkeys(("pm", "srd", "wrd"), "strategyproof")}
    lie = audited["erm"]["witness"]
    assert (lie["agents"], lie["counts"], lie["before"], lie["after"]) == (
        [0],
        [[3, 0]],
        "no",
        "yes",
    )
    assert (lie["gains"][0], lie["cost_to_others"]) == pytest.approx((1 / 3, 1))


def test_the_audit_ends_with_the_best_mechanism_and_the_price_of_truthfulness():
    summary = misreport.audit(vote()).summary
    assert summary["best"] == {"truthful": "erm", "best-response": "wrd", "exaggerate": "wrd"}
    price = summary["price_of_truthfulness"]
    assert price["ratio"] == pytest.approx(1.3) and price["over_erm"][
        "exaggerate"
    ] == pytest.approx(-0.2)


def test_random_dictators_fall_to_a_coalition():
    types = np.eye(3).tolist()
    found, audited = verdicts(labeling(types, [*types, [0, 0, 0]]), coalition=3)
    three = audited["wrd"]["coalitions"]["3"]
    assert found["wrd"] == "strategyproof" and three["verdict"] == "manipulable"
    assert three["witness"]["gains"] == pytest.approx([4 / 9 - 1 / 3] * 3)


def test_a_broken_mechanism_is_caught():
    class Proportional(misreport.Mechanism):
        name, games = "proportional", ("vote",)

        def decide(self, poll):
            yes = poll.weights @ poll.reports[:, 0]
            return misreport.Lottery(np.array([[1.0], [0.0]]), np.array([yes, 1 - yes]))

    assert verdicts(vote())[0]["proportional"] == "manipulable"


def test_under_any_labeling_no_lie_pays_and_the_audit_says_why():
    labels = np.random.default_rng(0).integers(2, size=(5, 30))
    result = misreport.audit({**labeling(labels, []), "concepts": {"kind": "any"}})
    assert result.summary["mechanisms"]["erm"]["verdict"] == "strategyproof"
    assert any("concepts.path" in finding for finding in result.findings)


def test_each_group_of_users_gets_its_best_deviation():
    users = [{"name": "meek", "policy": "truthful"}, {"name": "sly", "policy": "best-response"}]
    groups = misreport.audit(talk(users, "debias", prior={"support": [0.5]})).summary["groups"]
    assert (groups["sly"]["verdict"], groups["sly"]["method"]) == ("stable", "every type")
    assert groups["meek"]["witness"] == pytest.approx(
        {"gain": 0.01, "truth": 0.5, "report": 0.5, "best_report": 0.6}
    )


@pytest.fixture
def loans(tmp_path):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(400, 3)).round(3), columns=["income", "debt", "age"])
    approved = frame["income"] - frame["debt"] + rng.normal(size=400) > 0
    frame.insert(0, "note", "=1+1")
    frame.assign(approved=np.where(approved, "Yes", "No")).to_csv(
        tmp_path / "loans.csv", index=False
    )
    data = {"path": tmp_path / "loans.csv", "target": "approved", "drop": ["note"]}
    return talk(
        prior={"data": data, "draws": 60, "rows": 80},
        bias={"sd": 0.3},
        learners=[{"policy": "credulous"}],
    )


def test_the_disclosed_table_refits_to_the_best_report(loans, tmp_path):
    summary = misreport.disclose(loans, out=tmp_path / "out.csv").summary
    before, after = (pd.read_csv(tmp_path / name) for name in ("loans.csv", "out.csv"))
    assert (before["approved"] != after["approved"]).sum() == summary["labels_changed"] > 0
    assert before.iloc[:, 1:4].equals(after.iloc[:, 1:4]) and set(after["note"]) == {"'=1+1"}
    game = built_game(misreport.load(loans))
    refit = LogisticRegression(tol=1e-10).fit(game.trained.features, after["approved"] == "Yes")
    landed = np.append(refit.coef_, refit.intercept_) @ game.axis.direction
    assert landed == pytest.approx(summary["landed"], abs=1e-3)
    assert summary["miss"] < 0.1
    assert summary["target"] == pytest.approx(summary["truth"] + game.game.bias)


@pytest.mark.parametrize(("model", "miss"), [("ridge", 1e-6), ("linear-svm", 0.15)])
def test_the_other_linear_models_land_too(loans, model, miss):
    result = misreport.disclose(misreport.load(loans, {"prior.model": model}))
    assert result.summary["miss"] < miss and len(result.table) == 400
    assert result.summary["protects"]


def test_disclose_refuses_what_it_cannot_do_and_keeps_the_input(loans, tmp_path):
    with pytest.raises(InputError, match="needs a cheap-talk scenario with a table"):
        misreport.disclose(talk())
    with pytest.raises(InputError, match="the scenario reads this file"):
        misreport.disclose(loans, out=tmp_path / "loans.csv", overwrite=True)
    frame = pd.DataFrame({"x": np.arange(90) % 7, "y": list("abc") * 30})
    with pytest.raises(InputError, match="3 classes"):
        misreport.disclose(talk(prior={"data": frame, "draws": 4}))
