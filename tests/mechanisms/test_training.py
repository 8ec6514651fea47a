import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

from benchmarks.training import network, plain_fits
from misreport.base.errors import InputError
from misreport.mechanisms.training import Task, Trainer, linear, newton
from misreport.mechanisms.training.bootstrap import split, stratified_draws
from misreport.mechanisms.training.encoding import Encoder

REFERENCES = {
    "logistic": lambda weight: LogisticRegression(class_weight=weight, tol=1e-10, max_iter=9999),
    "linear-svm": lambda weight: LinearSVC(class_weight=weight, tol=1e-10),
}


def rng():
    return np.random.default_rng(0)


def problem(classes, rows=200, width=5):
    """Noisy, unbalanced classes; a continuous target for none."""
    random = rng()
    features = random.normal(0.3, 1, (rows, width))
    scores = features @ random.normal(size=width) + random.normal(0, 0.7, rows)
    cuts = np.quantile(scores, np.linspace(0, 1, classes + 1)[1:-1] ** 0.5)
    return features, np.digitize(scores, cuts) if classes else scores


def real_table(path):
    table = pd.read_csv(path, header=None, na_values="?", skipinitialspace=True)
    labels = table.pop(table.columns[-1]).isin(["+", ">50K"]).to_numpy(int)
    table = table.astype(dict.fromkeys(table.select_dtypes("number"), float))
    return Encoder(table)(table), labels


def test_importing_loads_no_heavy_library():
    package = "misreport.mechanisms.training"
    code = f"import sys, {package}.relabel, {package}.encoding; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "torch", "pandas", "scipy"} & set(loaded)


def test_encoder_takes_categories_from_all_rows_and_statistics_from_the_fitted():
    table = pd.DataFrame({"x": [1, 3, np.nan, 99], "c": ["b", "b", None, "a"], "flat": 0.1})
    encoder = Encoder(table, np.arange(3))
    assert encoder.names == ["x", "x=(blank)", "c=a", "c=b", "c=(blank)", "flat"]
    scaled, blank = np.array([-1, 1, 0, 97]) / np.std([1, 3]), [0, 0, 1, 0]
    expected = np.column_stack([scaled, blank, [0, 0, 0, 1], [1, 1, 0, 0], blank, np.zeros(4)])
    np.testing.assert_allclose(encoder(table), expected, atol=1e-12)
    assert not encoder(table.assign(c="new"))[:, 2:5].any()


def test_encoder_takes_columns_of_any_type():
    columns = {"whole": [2, 1], "flag": [True, False], "mixed": [1, "a"], "blank": [np.nan] * 2}
    table = pd.DataFrame(columns | {"none": None, "kind": pd.Categorical(["u", None])})
    assert Encoder(table)(table).tolist() == [
        [0, 1, 0, 1, 1, 0, 0, 1, 1, 1, 0],
        [1, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1],
    ]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": 1.0, "id": range(6_000)}, "encoded features.*'id'.*`drop`"),
        ({"id": np.arange(60_000) % 4_000}, "cells.*'id'.*`drop`"),
        ({"x": [1.0, np.inf]}, "'x' holds an infinite"),
        ({"x": [1e300, -1e300]}, "'x' is too large"),
        ({}, "no feature"),
    ],
)
def test_encoder_refuses(columns, message):
    with pytest.raises(InputError, match=message):
        Encoder(pd.DataFrame(columns))


@pytest.mark.parametrize(("name", "width"), [("crx.data", 46 + 7), ("adult.data.gz", 105 + 3)])
def test_real_tables_have_the_papers_widths_and_their_blanks(data, name, width):
    assert real_table(data / name)[0].shape[1] == width


@pytest.mark.parametrize(("rows", "counts"), [(3, [1, 1, 1]), (10, [8, 1, 1]), (200, [180, 18, 2])])
def test_draws_keep_every_class_in_proportion(rows, counts):
    labels = np.repeat([0, 1, 2], [90, 9, 1])
    drawn = labels[stratified_draws(labels, 4, rows, rng())]
    assert [np.bincount(draw).tolist() for draw in drawn] == [counts] * 4
    with pytest.raises(InputError, match="`rows`"):
        stratified_draws(labels, 4, 2, rng())


@pytest.mark.parametrize(
    ("holdout", "kept"), [(0, [90, 10, 1]), (0.2, [72, 8, 1]), (0.999, [1] * 3)]
)
def test_split_keeps_every_class_in_training(holdout, kept):
    labels = np.repeat([0, 1, 2], [90, 10, 1])
    train, test = split(labels, holdout, rng())
    assert np.bincount(labels[train]).tolist() == kept
    assert sorted([*train, *test]) == list(range(101))


@pytest.mark.parametrize("weight", [None, "balanced"])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", REFERENCES)
def test_classifiers_agree_with_sklearn(name, classes, weight):
    features, labels = problem(classes)
    trainer = Trainer.find(name)(Task(5, classes, weight))
    samples = stratified_draws(labels, 3, 80, rng())
    vectors = trainer.fit(features, labels, samples, 0)
    for vector, predicted, rows in zip(
        vectors, trainer.predict(vectors, features), samples, strict=True
    ):
        model = REFERENCES[name](weight).fit(features[rows], labels[rows])
        np.testing.assert_allclose(vector, np.append(model.coef_, model.intercept_), atol=1e-3)
        assert (predicted == model.predict(features)).all()


@pytest.mark.parametrize(("classes", "weight"), [(0, None), (2, None), (2, "balanced"), (3, None)])
def test_ridge_agrees_with_sklearn(classes, weight):
    features, labels = problem(classes)
    trainer = Trainer.find("ridge")(Task(5, classes, weight))
    weights = 100 / np.bincount(labels)[labels] if weight else None
    model = Ridge().fit(features, np.eye(3)[labels] if classes == 3 else labels, weights)
    vector, scores = trainer.fit_whole(features, labels), model.predict(features)
    np.testing.assert_allclose(vector, np.append(model.coef_, model.intercept_))
    expected = scores.argmax(axis=1) if classes == 3 else scores > 0.5 if classes else scores
    np.testing.assert_allclose(trainer.predict(vector[None], features)[0], expected)


def test_many_models_predict_in_chunks_what_each_would_alone():
    features, vectors = rng().normal(size=(3_000, 2)), rng().normal(size=(1_500, 3))
    predicted = Trainer.find("logistic")(Task(2, 2)).predict(vectors, features)
    assert (predicted == (vectors[:, :2] @ features.T + vectors[:, 2:] > 0)).all()


def test_lenient_for_a_linear_model_is_the_mean_row():
    features, _ = problem(2)
    mean = np.append(features.mean(axis=0), 1)
    direction = Trainer.find("logistic")(Task(5, 2)).lenient(np.zeros(6), features)
    np.testing.assert_allclose(direction, mean / np.linalg.norm(mean))


@pytest.mark.parametrize("name", REFERENCES)
def test_small_draws_of_many_classes_do_not_warn(name):
    features, labels = rng().normal(size=(30, 2)), np.arange(30) % 20
    assert Trainer.find(name)(Task(2, 20)).fit_whole(features, labels).shape == (60,)


@pytest.mark.parametrize(("name", "classes"), [("logistic", 2), ("logistic", 3), ("linear-svm", 2)])
def test_a_failure_to_converge_is_an_error(name, classes, monkeypatch):
    monkeypatch.setattr(linear, "MOST_ITERATIONS", 1)
    monkeypatch.setattr(newton, "MOST_STEPS", 1)
    with pytest.raises(InputError, match="did not converge"):
        Trainer.find(name)(Task(5, classes)).fit_whole(*problem(classes))


@pytest.mark.parametrize(
    ("name", "task", "message"),
    [
        ("logistic", Task(5, 0), "continuous. Use ridge or mlp"),
        ("linear-svm", Task(5, 0), "continuous"),
        ("ridge", Task(5, 1), "one class"),
        ("ridge", Task(5, 0, "balanced"), "`class_weight`"),
    ],
)
def test_unsuitable_tasks_are_refused(name, task, message):
    with pytest.raises(InputError, match=message):
        Trainer.find(name)(task)


@pytest.mark.parametrize("name", ["logistic", "linear-svm", "tree"])
def test_classifier_takes_sparse_rows_and_weights(name):
    features, labels = problem(2)
    model = linear.classifier(name, {0: 1.0, 1: 2.0}).fit(csr_matrix(features), labels)
    assert model.score(features, labels) > 0.75


def test_mlp_without_torch_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match="the mlp model needs the 'torch' extra"):
        Trainer.find("mlp")(Task(5, 2)).fit_whole(*problem(2))


class TestMlp:
    @pytest.fixture(autouse=True)
    def torch(self):
        return pytest.importorskip("torch")

    @pytest.mark.parametrize(("classes", "contrast"), [(0, [1]), (2, [-1, 1]), (3, [-1, -1, 2])])
    def test_predictions_and_lenient_agree_with_a_plain_network(self, torch, classes, contrast):
        trainer, features = Trainer.find("mlp")(Task(5, classes)), problem(2)[0]
        vectors = rng().normal(size=(2, trainer.size))
        model = network(trainer.task, vectors[1])
        scores = model(torch.tensor(features).float())
        expected = (scores.argmax(dim=1) if classes else scores[:, 0]).detach().numpy()
        np.testing.assert_allclose(trainer.predict(vectors, features)[1], expected, atol=1e-4)
        (scores * torch.tensor(contrast)).sum().backward()
        gradient = torch.cat([block.grad.flatten() for block in model.parameters()])
        direction = trainer.lenient(vectors[1], features)
        np.testing.assert_allclose(direction, (gradient / gradient.norm()).numpy(), atol=1e-6)

    def test_the_batch_ends_where_a_plain_loop_does(self):
        # Each sample fits in one minibatch, so the order of its rows does not matter.
        (features, labels), trainer = problem(3), Trainer.find("mlp")(Task(5, 3))
        samples = stratified_draws(labels, 4, 60, rng())
        expected = plain_fits(trainer, features, labels, samples, 1)
        np.testing.assert_allclose(trainer.fit(features, labels, samples, 1), expected, atol=5e-3)

    def test_fits_repeat_and_leave_torch_as_it_was(self, torch):
        trainer = Trainer.find("mlp")(Task(5, 2))
        state, threads = torch.get_rng_state(), torch.get_num_threads()
        assert (trainer.fit_whole(*problem(2)) == trainer.fit_whole(*problem(2))).all()
        assert torch.equal(state, torch.get_rng_state())
        assert threads == torch.get_num_threads()

    def test_balancing_favours_the_rare_class(self):
        features, labels = problem(2, rows=600)
        labels[:400] = 0
        trainers = [Trainer.find("mlp")(Task(5, 2, weight)) for weight in (None, "balanced")]
        plain, balanced = (
            trainer.predict(trainer.fit_whole(features, labels)[None], features).mean()
            for trainer in trainers
        )
        assert balanced > plain + 0.1

    def test_regression_learns_a_target_of_any_scale(self):
        (features, values), trainer = problem(0), Trainer.find("mlp")(Task(5, 0))
        values = 1e6 + 1e4 * values
        predicted = trainer.predict(trainer.fit_whole(features, values)[None], features)[0]
        assert np.mean((predicted - values) ** 2) < 0.3 * values.var()

    def test_the_mean_of_the_bootstraps_is_a_useful_model(self, data):
        (features, labels), trainer = (
            real_table(data / "crx.data"),
            Trainer.find("mlp")(Task(53, 2)),
        )
        train, test = split(labels, 0.2, rng())
        samples = train[stratified_draws(labels[train], 10, len(train), rng())]
        mean = trainer.fit(features, labels, samples, 0).mean(axis=0, keepdims=True)
        assert mean.shape == (1, 1_794)
        assert (trainer.predict(mean, features[test]) == labels[test]).mean() > 0.8

    @pytest.mark.parametrize("device", ["abacus", "cuda:99", "meta"])
    def test_an_unusable_device_is_named(self, device):
        with pytest.raises(InputError, match="`device`"):
            Trainer.find("mlp")(Task(5, 2, device=device)).fit_whole(*problem(2))
