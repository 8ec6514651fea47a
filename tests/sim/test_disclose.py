"""`disclose`, against scikit-learn models that are trained on the tables and then biased."""

import os

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import misreport
from benchmarks.protection import adult, recomputed, service
from misreport.games.cheap_talk.built_game import built_game


def applications(seed, rows=3000):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"income": rng.normal(size=rows), "sex": rng.choice(["F", "M"], rows)})
    frame["job"] = np.where(rng.random(rows) < 0.2 + 0.5 * (frame["sex"] == "F"), "care", "trade")
    score = 2 * frame["income"] + (frame["job"] == "trade") - 1
    return frame.assign(good=(score + rng.logistic(size=rows) > 0).astype(int))


@pytest.mark.parametrize(("seed", "approvals"), [(0, -0.06), (1, -0.1), (2, 0.06)])
def test_the_table_undoes_a_credulous_services_bias(seed, approvals):
    frame = applications(seed)
    result = misreport.disclose(service(frame, "credulous", approvals))
    wanted, honest, disclosed, others = recomputed(frame, result.table, approvals)
    assert abs(disclosed - wanted) < 0.01 and abs(others) < 0.01
    summary = result.summary
    told = summary["approvals"]["rows where sex is F"]
    assert list(told.values()) == pytest.approx([wanted, honest, disclosed], abs=0.01)
    assert summary["protects"] and summary["loss"]["disclosed"] < summary["loss"]["honest"] / 20
    assert summary["labels_changed"] == (result.table["good"] != frame["good"]).sum()
    assert result.findings[0].startswith("This table protects you")


@pytest.mark.parametrize("learner", ["equilibrium", "ignore"])
def test_where_no_table_helps_that_comes_first_and_no_label_changes(learner):
    frame = applications(0)
    result = misreport.disclose(service(frame, learner, -0.06))
    assert not result.summary["protects"] and result.summary["labels_changed"] == 0
    assert result.table["good"].equals(frame["good"])
    assert result.findings[0].startswith("No table helps") and "Changing" not in result.findings[0]
    told = result.summary["approvals"]["rows where sex is F"]
    wanted, honest, *_ = recomputed(frame, result.table, -0.06)
    assert list(told.values()) == pytest.approx([wanted, honest, honest], abs=0.01)


@pytest.mark.skipif("MISREPORT_DATA" not in os.environ, reason="MISREPORT_DATA is not set")
def test_womens_approvals_are_restored_on_a_part_of_adult():
    frame = adult().sample(10_000, random_state=1).reset_index(drop=True)
    result = misreport.disclose(service(frame, "credulous", -0.03))
    wanted, _, disclosed, others = recomputed(frame, result.table, -0.03)
    assert abs(disclosed - wanted) < 0.005 and abs(others) < 0.005


def bootstrapped(sd, learner, **keys):
    prior = {"data": {"path": applications(0, 400), "target": "good"}, "draws": 60, "rows": 80}
    return misreport.load(service(None, learner, 0) | {"prior": prior, "bias": {"sd": sd}, **keys})


@pytest.mark.parametrize("learner", ["equilibrium", "debias"])
def test_protects_agrees_with_a_strategic_services_answer_to_each_table(learner):
    verdicts = set()
    for sd in (-0.3, -0.1, 0.1, 0.2, 0.3, 2):
        result, talk = misreport.disclose(own := bootstrapped(sd, learner)), built_game(own)
        fair, slanted = (
            np.append(fit.coef_, fit.intercept_)
            for labels in (talk.trained.dataset.labels, result.table["good"])
            for fit in [LogisticRegression(tol=1e-10).fit(talk.trained.features, labels)]
        )
        axis, bias = talk.axis.direction, sd * talk.game.prior.line.variance**0.5
        play, losses = talk.game.equilibrium.play, []
        for model in (fair, slanted):
            said = model @ axis
            read = play.messages[np.searchsorted(play.edges, said)]
            read = said + bias if learner == "debias" else read
            losses.append(np.square(model + (read - said + bias) * axis - fair).sum())
        told = result.summary["loss"]
        assert [told["honest"], told["disclosed"]] == pytest.approx(losses, rel=0.01, abs=1e-5)
        assert result.summary["protects"] == (losses[1] < losses[0])
        verdicts.add(result.summary["protects"])
    # An equilibrium learner reads the honest table as the report that its owner would choose.
    assert verdicts == {learner == "debias"}


def test_a_bias_too_small_for_one_flip_changes_nothing():
    result = misreport.disclose(bootstrapped(1e-4, "credulous"))
    assert result.summary["could_help"] and not result.summary["protects"]
    assert (
        result.findings[0].startswith("No table was found") and not result.summary["labels_changed"]
    )


@pytest.mark.parametrize(
    ("learner", "keys"),
    [("adaptive", {"rounds": 5}), ("commitment", {}), ("cap", {}), ("equilibrium", {"noise": 0.1})],
)
def test_any_learner_is_answered_and_never_at_a_loss(learner, keys):
    summary = misreport.disclose(bootstrapped(0.3, learner, **keys)).summary
    assert summary["learner"] == learner
    assert (summary["loss"]["disclosed"] < summary["loss"]["honest"]) == summary["protects"]
    assert summary["loss"]["disclosed"] <= summary["loss"]["honest"]


def test_a_little_noise_leaves_the_protection():
    frame = applications(0)
    result = misreport.disclose(service(frame, "credulous", -0.15) | {"noise": 0.001})
    wanted, honest, disclosed, _ = recomputed(frame, result.table, -0.15)
    told = result.summary["approvals"]["rows where sex is F"]
    assert list(told.values()) == pytest.approx([wanted, honest, disclosed], abs=0.01)
    assert result.summary["protects"] and abs(disclosed - wanted) < 0.01


def test_a_little_noise_leaves_it_against_a_remedy_too():
    keys = ({"learners.policy": "trust", "noise": noise} for noise in (0, 0.001))
    clear, noisy = (misreport.disclose(misreport.load("biased-service", each)) for each in keys)
    assert noisy.summary["loss"] == pytest.approx(clear.summary["loss"], abs=1e-5)


def test_a_table_that_undoes_little_of_the_harm_does_not_protect():
    result = misreport.disclose(service(applications(0), "adaptive", -0.15) | {"rounds": 20})
    assert not result.summary["protects"] and not result.summary["labels_changed"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_line_endings_are_kept(newline, tmp_path):
    applications(0, 400).to_csv(path := tmp_path / "in.csv", index=False, lineterminator=newline)
    misreport.disclose(service(str(path), "ignore", -0.06), out=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == path.read_bytes()
