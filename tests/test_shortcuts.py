"""Each shortcut gives what the long way gives."""

import signal
import subprocess
import sys
import threading
import time
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, RidgeCV

import misreport
from misreport.base.arrays import by_cell, cell_index
from misreport.base.progress import READING, TRAINING, watching
from misreport.mechanisms import linear
from misreport.mechanisms.cheap_talk.dependence import tuned_ridge
from misreport.mechanisms.classification.concepts import ConceptClass, Items
from misreport.mechanisms.training import Task, Trainer
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.outline import Expected
from misreport.scenarios.readers.table import read_table
from misreport.sim.arms import arms_of
from misreport.sim.recorder import AgentLog, RoundLog
from tests.games import talk


@pytest.mark.parametrize("name", ["ta-strike", "spam-filter"])
def test_an_arm_that_shares_its_draws_plays_as_it_would_alone(name):
    scenario = misreport.load(name, rounds=12, replications=1, seed=3)
    shared = misreport.compare(scenario, jobs=1).rounds
    for arm, alone in arms_of(scenario).items():
        expected = misreport.run(alone).rounds
        own = shared[shared["arm"] == arm].reset_index(drop=True)
        assert own[expected.columns].equals(expected), arm


def test_draws_past_the_room_to_keep_them_are_still_the_same(monkeypatch):
    expected = misreport.compare("ta-strike", rounds=9, replications=2, jobs=1).rounds
    monkeypatch.setattr("misreport.games.committee.electorate.MOST_KEPT", 4000)
    assert misreport.compare("ta-strike", rounds=9, replications=2, jobs=1).rounds.equals(expected)


@pytest.mark.parametrize(("count", "per_rule"), [(1, 1), (7, 3), (6, 6)])
def test_keyword_rules_score_as_their_labels_do(count, per_rule):
    rng, words = np.random.default_rng(count), [f"w{k}" for k in range(count)]
    has = rng.random((60, count)) < 0.5
    texts = [" ".join(["x", *np.array(words)[row]]) for row in has]
    items = Items([str(k) for k in range(60)], text=texts)
    rules = ConceptClass.create("keywords", {"words": words, "per_rule": per_rule}, items).catalogue
    labels = np.array(
        [
            has[:, chosen].sum(axis=1) >= least
            for size in range(1, per_rule + 1)
            for least in range(1, size + 1)
            for chosen in combinations(range(count), size)
        ]
    )
    slopes = rng.normal(size=(4, 60))
    assert np.array_equal(rules.rows(np.arange(len(rules))), labels)
    assert np.allclose(rules.scores(slopes), slopes @ labels.T, rtol=0, atol=1e-12)


@pytest.mark.parametrize("shape", [(40, 5), (20, 60)])
def test_the_tuned_ridge_is_scikit_learns(shape):
    rng = np.random.default_rng(0)
    features = rng.normal(size=shape) + 1
    targets = features[:, :3].sum(axis=1) + rng.normal(size=shape[0])
    penalties = np.square(features).sum(axis=1).mean() * np.geomspace(1e-3, 1e4, 15)
    theirs = RidgeCV(alphas=penalties).fit(features, targets)
    slopes, error = tuned_ridge(features, targets)
    assert np.allclose(slopes, theirs.coef_) and error == pytest.approx(-theirs.best_score_)


def test_fits_that_lack_rare_categories_and_start_warm_are_scikit_learns():
    rng = np.random.default_rng(0)
    kinds = np.eye(80)[rng.zipf(1.5, 500).clip(max=80) - 1]
    features = np.hstack([kinds, rng.normal(size=(500, 2))])
    labels = (features[:, -1] + kinds[:, 0] + rng.normal(size=500) > 0).astype(int)
    samples, told = rng.integers(500, size=(50, 60)), []
    with watching(lambda *progress: told.append(progress)):
        fits = Trainer.find("logistic")(Task(82, 2)).fit(features, labels, samples, 0)
    for fit, rows in zip(fits[::7], samples[::7], strict=True):
        theirs = LogisticRegression(tol=1e-10, max_iter=10_000).fit(features[rows], labels[rows])
        assert np.allclose(fit, np.append(theirs.coef_, theirs.intercept_), atol=1e-5)
    assert len(told) > 1 and told[-1] == (TRAINING, 50, 50)


@pytest.mark.parametrize(("name", "write"), [("t.csv", "to_csv"), ("t.xlsx", "to_excel")])
def test_reading_a_long_table_shows_how_far_it_has_come(name, write, tmp_path):
    getattr(pd.DataFrame({"a": range(5000), "b": "x"}), write)(tmp_path / name, index=False)
    told = []
    with watching(lambda what, done, total: told.append((what, round(done / total, 1)))):
        assert len(read_table(name, (tmp_path / name).read_bytes(), Layout(), Expected())) == 5000
    assert told == [(READING, 0.4), (READING, 0.8), (READING, 1)]


def test_a_column_that_starts_late_or_ends_early_is_filled_in():
    log, late = RoundLog(), 3
    for number in range(2 * late):
        log.add({"share:new": 1.0, "gain": 2.0} if number >= late else {"old": 3.0})
    columns, after = log.columns(), np.arange(2 * late) >= late
    assert np.array_equal(columns["share:new"], after)
    assert np.array_equal(columns["gain"], np.where(after, 2.0, np.nan), equal_nan=True)
    assert np.array_equal(columns["old"], np.where(after, np.nan, 3.0), equal_nan=True)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="it sends a POSIX signal")
def test_ctrl_c_does_not_wait_for_a_linear_program(monkeypatch, request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # it may be "ignore"
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    released, solved_on = threading.Event(), []

    def stalled():
        solved_on.append(threading.current_thread())
        time.sleep(0.1)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        released.wait(20)

    monkeypatch.setattr("scipy.optimize.linprog", stalled)
    with pytest.raises(KeyboardInterrupt):
        linear.solved()
    assert solved_on[0].is_alive() and solved_on[0] is not threading.main_thread()
    released.set()


INTERRUPTED_IN_A_PROGRAM = """
import signal, sys, threading, time, scipy.optimize, misreport.cli
signal.signal(signal.SIGINT, signal.default_int_handler)

def slow(*program, **options):
    time.sleep(0.1)
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    time.sleep(3)
    print("solved", flush=True)

scipy.optimize.linprog, sys.argv = slow, ["misreport", "remedy", "prosecutor"]
"""


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="it sends a POSIX signal")
@pytest.mark.parametrize(
    ("call", "printed", "statuses"),
    [("cli.main()", "", [130]), ("remedy('prosecutor')", "solved\n", [1, -signal.SIGINT])],
)
@pytest.mark.slow
def test_python_never_closes_under_a_solver_which_would_abort_it(call, printed, statuses):
    """The command leaves at once, without closing. A script waits for the solver first."""
    script = f"{INTERRUPTED_IN_A_PROGRAM}misreport.{call}"
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ended.stdout == printed and ended.returncode in statuses
    assert "interrupt" in ended.stderr.lower()


@pytest.mark.parametrize("count", [0, 1, 2, 12, 13])
@pytest.mark.parametrize("size", [50, 2000])
def test_a_value_is_in_the_cell_of_the_edges_below_it(count, size):
    rng = np.random.default_rng(count)
    edges, table = np.sort(rng.random(count)), rng.random(count + 1)
    values = np.concatenate([rng.random(size), edges, [-np.inf, np.inf]])
    below = [sum(edge < value for edge in edges) for value in values]
    assert cell_index(edges, values).tolist() == below
    assert np.array_equal(by_cell(table, edges, values), table[below])


def test_records_stay_as_they_were_when_the_model_changes_its_columns():
    model = misreport.build_model(talk(count=3, rounds=230))
    log, utilities = AgentLog(model, None), []
    for _ in range(230):
        model.step()
        log.add(model)
        utilities += model.columns["utility"].tolist()
        model.columns["utility"][:] = 7
    table = log.close()
    assert table["utility"].to_pylist() == utilities
    assert table["round"].to_pylist() == np.arange(1, 231).repeat(3).tolist()
