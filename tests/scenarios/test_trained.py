from collections import OrderedDict

import numpy as np
import pandas as pd
import pytest

import misreport
from misreport.base.errors import InputError
from misreport.games.cheap_talk.built_game import built_game
from misreport.mechanisms.training import Trainer
from misreport.scenarios import memory
from misreport.scenarios.loading import load

DRAWS = 4


def clusters(classes=2, rows=120):
    """Classes around points of a circle, far enough apart for any model to tell."""
    labels = np.arange(rows) % classes
    angles = 2 * np.pi * labels / classes
    x, y = np.random.default_rng(0).normal([np.cos(angles), np.sin(angles)], 0.2)
    return pd.DataFrame({"x": x, "y": y, "grade": np.array(list("abcdef"))[labels]})


@pytest.fixture
def table(tmp_path):
    clusters().to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MISREPORT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def fits(monkeypatch):
    """The samples of each real fit."""
    seen, fit = [], Trainer.fit

    def spy(self, features, labels, samples, seed):
        seen.append(samples)
        return fit(self, features, labels, samples, seed)

    monkeypatch.setattr(Trainer, "fit", spy)
    return seen


def trained(path=None, bias=0.05, **prior):
    """The prior as a new process would get it, with only the disk to remember."""
    prior = {"data": {"path": path}, "draws": DRAWS, **prior}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(memory, "_built", OrderedDict())
        return built_game(load({"game": "cheap-talk", "bias": bias, "prior": prior})).trained


def vectors(prior):
    return np.vstack([prior.known, prior.further])


def test_a_new_bias_reads_the_same_vectors_back(table, fits):
    first, second = trained(table), trained(table, bias={"direction": "random", "norm": 0.3})
    assert len(fits) == 1
    np.testing.assert_array_equal(vectors(first), vectors(second))


@pytest.mark.parametrize(("column", "value"), [("x", 0.123), ("grade", "b")])
def test_changed_data_miss_the_cache(table, fits, column, value):
    before, edited = trained(table), clusters()
    edited.loc[[0, 2, 4, 6], column] = value
    edited.to_csv(table, index=False)
    assert not np.allclose(vectors(trained(table)), vectors(before))
    assert len(fits) == 2


@pytest.mark.parametrize(
    "change", [{"model": "ridge"}, {"seed": 1}, {"class_weight": "balanced"}, {"rows": 30}], ids=str
)
def test_changed_training_misses_the_cache(table, fits, change):
    trained(table)
    trained(table, **change)
    assert len(fits) == 2


def flip_a_bit_of_the_vectors(path):
    content = bytearray(path.read_bytes())
    with np.load(path) as stored:
        content[content.index(stored["vectors"].tobytes()) + 6] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-40]),
    "text": lambda path: path.write_text("not an archive"),
    "one bit": flip_a_bit_of_the_vectors,
    "other arrays": lambda path: np.savez(path, other=np.ones(3)),
    "other shape": lambda path: np.savez(path, vectors=np.ones((2, 2))),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_corrupt_cache_file_is_replaced(table, cache, fits, damage):
    sound = vectors(trained(table))
    (path,) = cache.iterdir()
    DAMAGE[damage](path)
    for _ in range(2):
        np.testing.assert_array_equal(vectors(trained(table)), sound)
    assert len(fits) == 2


def test_a_cache_that_cannot_be_written_is_done_without(table, cache, fits):
    cache.write_text("a file where the folder should be")
    np.testing.assert_array_equal(vectors(trained(table)), vectors(trained(table)))
    assert len(fits) == 2


def test_evaluation_rows_are_in_no_bootstrap(table, fits):
    prior = trained(table, holdout=0.25, draws=20)
    (samples,) = fits
    assert samples.shape == (40, 90)
    assert sorted([*np.unique(samples), *prior.test]) == list(range(120))


def test_evaluation_rows_do_not_reach_the_models_through_the_encoding(table):
    before, edited = trained(table), clusters()
    edited.loc[before.test, "x"] += 100
    edited.to_csv(table, index=False)
    np.testing.assert_allclose(vectors(trained(table)), vectors(before))


def test_users_hold_models_that_the_solver_never_saw(table):
    prior = trained(table)
    assert len(prior.known) == len(prior.further) == DRAWS
    assert len(np.unique(vectors(prior), axis=0)) == 2 * DRAWS


@pytest.mark.parametrize("model", Trainer.known())
def test_every_model_learns_many_classes(model):
    if model == "mlp":
        pytest.importorskip("torch")
    prior = trained(clusters(classes=4), model=model)
    assert prior.dataset.classes == list("abcd")
    assert prior.quality(prior.further)["accuracy"] > 0.9


@pytest.mark.parametrize(
    ("name", "rows", "width"), [("crx.data", 690, 46 + 7), ("adult.data.gz", 32_561, 105 + 3)]
)
def test_the_papers_tables_are_read_to_its_widths_and_their_blanks(data, name, rows, width):
    described = trained(data / name, model="ridge", holdout=0.0, rows=200).description()
    assert (described["rows"], described["features"]) == (rows, width)


def test_the_packaged_loans_are_all_read():
    prior = trained(data={"dataset": "loanapp", "target": "approve", "features": ["hrat", "obrat"]})
    assert prior.description()["rows"] == len(prior.features) == 1_989


def test_a_misspelt_dataset_gets_a_suggestion():
    with pytest.raises(InputError, match="loanapp"):
        trained(data={"dataset": "loanap"})


def applicants():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"income": rng.normal(size=400), "town": rng.choice(list("abc"), 400)})
    return frame.assign(
        age=rng.integers(20, 60, 400), ok=frame["income"] + rng.normal(size=400) > 0
    )


@pytest.mark.parametrize("model", ["logistic", "linear-svm", "ridge"])
def test_a_category_does_not_give_the_disputed_part_away(model):
    prior = {"data": applicants(), "model": model, "rows": 100}
    scenario = {"game": "cheap-talk", "prior": prior, "bias": {"sd": 0.3}, "rounds": 2}
    assert misreport.solve(scenario).summary["explained_by_z"] < 0.5
    naive, exploited = misreport.compare(scenario, replications=1).summary["arms"][:2]
    assert exploited["metrics"]["approval_rate"]["mean"] > naive["metrics"]["approval_rate"]["mean"]


def test_a_whole_number_target_is_warned_of_and_can_be_continuous():
    data = {"path": applicants(), "target": "age"}
    scenario = {
        "game": "cheap-talk",
        "prior": {"data": data, "model": "ridge", "draws": 5},
        "bias": 0.1,
    }
    assert "`continuous`" in repr(misreport.run(scenario, rounds=1))
    summary = misreport.run(
        misreport.load(scenario, {"prior.data.continuous": True}), rounds=1
    ).summary
    assert 38 < summary["prediction"] < 42 and not summary["warnings"]


def test_an_edited_trainer_of_ones_own_is_fitted_again(table):
    def fitted_with(factor):
        class Scaled(Trainer.find("ridge")):
            name = "scaled"

            def _fit(self, *arguments):
                return factor * super()._fit(*arguments)

        return vectors(trained(table, model="scaled"))

    np.testing.assert_allclose(fitted_with(2), 2 * fitted_with(1))
