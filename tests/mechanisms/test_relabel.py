import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from misreport.base.errors import InputError
from misreport.mechanisms.training import Task, Trainer
from misreport.mechanisms.training.bootstrap import stratified_draws
from misreport.mechanisms.training.relabel import check_supported, relabelings
from tests.mechanisms.test_training import REFERENCES, problem, real_table, rng


def relabel(*given):
    return relabelings(*given)[0]


def parameters(model):
    return np.append(model.coef_, model.intercept_)


def lenient_target(trainer, features, labels, deviations):
    """The lenient axis, a target that many prior deviations along it, and the deviation."""
    honest = trainer.fit_whole(features, labels)
    axis = trainer.lenient(honest, features)
    samples = stratified_draws(labels, 12, len(labels), rng())
    deviation = (trainer.fit(features, labels, samples, 0) @ axis).std()
    return axis, honest + deviations * deviation * axis, deviation


def test_example_3_2():
    values = json.loads((Path(__file__).parents[1] / "oracles/cheap_talk_values.json").read_text())
    example = next(case for case in values["examples"] if case["name"] == "Ex 3.2")
    rows, scores, bias = (np.array(example["inputs"][key], float) for key in ("X", "y", "bias"))
    # The example has no intercept and no penalty: mirroring removes one, and scaling the other.
    scale = 1e4
    features, labels = scale * np.vstack([rows, -rows]), scale * np.append(scores, -scores)
    axis = np.append(bias, 0) / np.linalg.norm(bias)
    target = np.append(example["expected"]["user"], 0)
    result = relabel(Trainer.find("ridge")(Task(2, 0)), features, labels, axis, target)
    np.testing.assert_allclose(result.before, [*example["expected"]["learner"], 0], atol=1e-8)
    np.testing.assert_allclose(result.after, target, atol=1e-8)
    np.testing.assert_allclose(result.labels[:3] / scale, scores + rows @ bias)


@pytest.mark.parametrize("classes", [0, 2])
def test_ridge_lands_on_the_target_by_the_least_shift(classes):
    features, labels = problem(classes)
    target = rng().normal(size=6)
    result = relabel(
        Trainer.find("ridge")(Task(5, classes)), features, labels, np.eye(6)[0], target
    )
    np.testing.assert_allclose(parameters(Ridge().fit(features, result.labels)), target)
    each_row = Ridge().fit(features, np.eye(len(labels)))
    response = np.column_stack([each_row.coef_, each_row.intercept_]).T
    least = np.linalg.lstsq(response, target - result.before)[0]
    np.testing.assert_allclose(result.labels - labels, least, atol=1e-9)


@pytest.mark.parametrize("weight", [None, "balanced"])
def test_ridge_lands_on_the_axis_when_features_are_collinear(weight):
    features, labels = problem(2)
    features = np.column_stack([features, features[:, 0]])
    trainer, axis = Trainer.find("ridge")(Task(6, 2, weight)), np.eye(7)[0]
    target = trainer.fit_whole(features, labels) + 0.3 * axis
    result = relabel(trainer, features, labels, axis, target)
    weights = 100 / np.bincount(labels)[labels] if weight else None
    refitted = parameters(Ridge().fit(features, result.labels, weights))
    np.testing.assert_allclose(result.after, refitted)
    assert refitted @ axis == pytest.approx(target @ axis, abs=1e-9)


@pytest.mark.parametrize("name", ["ridge", *REFERENCES])
@pytest.mark.parametrize("distance", [0, 1])
def test_nothing_changes_along_an_axis_that_no_labels_move(name, distance):
    features, labels = problem(2)
    features[:, 0] = 0
    trainer, axis = Trainer.find(name)(Task(5, 2)), np.eye(6)[0]
    target = trainer.fit_whole(features, labels) + distance * axis
    assert relabel(trainer, features, labels, axis, target).changed == 0


@pytest.mark.parametrize("deviations", [-2, 0.5, 2])
@pytest.mark.parametrize("weight", [None, "balanced"])
@pytest.mark.parametrize("name", REFERENCES)
def test_few_flips_reach_the_target_on_credit_approval(data, name, weight, deviations):
    features, labels = real_table(data / "crx.data")
    trainer = Trainer.find(name)(Task(53, 2, weight))
    axis, target, deviation = lenient_target(trainer, features, labels, deviations)
    result = relabel(trainer, features, labels, axis, target)
    refitted = parameters(REFERENCES[name](weight).fit(features, result.labels))
    np.testing.assert_allclose(result.after, refitted, atol=2e-3)
    assert abs((refitted - target) @ axis) < 0.1 * deviation
    assert 0 < result.changed == (result.labels != labels).sum() <= 12


@pytest.mark.parametrize("weight", [None, "balanced"])
@pytest.mark.parametrize("name", REFERENCES)
def test_a_distant_target_takes_many_flips(name, weight):
    features, labels = problem(2, rows=3_000)
    trainer = Trainer.find(name)(Task(5, 2, weight))
    axis, target, deviation = lenient_target(trainer, features, labels, 15)
    result = relabel(trainer, features, labels, axis, target)
    refitted = parameters(REFERENCES[name](weight).fit(features, result.labels))
    assert abs((refitted - target) @ axis) < 0.5 * deviation
    assert result.changed > 20


@pytest.mark.parametrize("deviations", [-1_000, 1_000])
@pytest.mark.parametrize("weight", [None, "balanced"])
@pytest.mark.parametrize("name", REFERENCES)
def test_an_unreachable_target_loses_no_ground_and_no_class(name, weight, deviations):
    features, labels = problem(2, rows=30)
    trainer, given = Trainer.find(name)(Task(5, 2, weight)), labels.copy()
    axis, target, _ = lenient_target(trainer, features, labels, deviations)
    result = relabel(trainer, features, labels, axis, target)
    assert abs((result.after - target) @ axis) <= abs((result.before - target) @ axis)
    assert set(result.labels) == {0, 1}
    assert (labels == given).all()


@pytest.mark.parametrize(("name", "classes"), [("mlp", 2), ("logistic", 3), ("ridge", 3)])
def test_unsupported_models_are_told_what_is_supported(name, classes):
    with pytest.raises(InputError, match="Use logistic, linear-svm or ridge on two classes"):
        check_supported(Trainer.find(name)(Task(5, classes)))
