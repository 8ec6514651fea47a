"""A model that is trained on a crowd's labels, who can steer it, and what prevents that."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline

import misreport
from benchmarks import steering
from misreport import InputError
from misreport.games.crowd.learner import learner_of
from tests.crowd.tables import arrays, posts


def plain_flags(scenario, way, is_steered, penalty):
    """Held-out flags by pandas and scikit-learn, with the same folds; and the steered items."""
    answers, items = scenario["profile"]["path"].copy(), scenario["learner"]["path"].sort_index()
    inside = items["topic"] == "mayor"
    theirs = (answers["worker"] < 4) & answers["item"].map(inside)
    answers.loc[theirs & is_steered, "label"] = 1
    loads = answers["worker"].value_counts()
    caps = (loads.mean() / loads).clip(upper=1)
    answers["weight"] = answers["worker"].map(caps) if way == "capped" else 1.0
    if way == "chosen":
        answers["label"] = answers.groupby("item")["label"].transform("median")
    weights = answers["weight"] * len(items) / answers["weight"].sum()
    words, flags = TfidfVectorizer().fit_transform(items["text"]), np.zeros(len(items))
    folds = np.random.default_rng(0).permutation(len(items)) % 5
    for fold in range(5):
        rows = folds[answers["item"]] != fold
        given = words[answers["item"][rows]], answers["label"][rows], weights[rows]
        flags[folds == fold] = (
            LogisticRegression(C=1 / penalty, tol=1e-9, max_iter=999)
            .fit(*given)
            .predict(words[folds == fold])
        )
    return flags, inside.to_numpy()


@pytest.mark.parametrize("way", ["chosen", "shares", "capped"])
def test_the_harm_is_that_of_a_plain_loop(way):
    scenario = posts(training=way) | {"mechanism": "majority"}
    summary = misreport.run(scenario).summary
    penalty = float(re.search(r"penalty, ([\d.]+),", " ".join(summary["notes"]))[1])
    (honest, inside), (steered, _) = (
        plain_flags(scenario, way, on, penalty) for on in (False, True)
    )
    told = summary["learner"]["segments"]["mayor"]
    assert told["items"] == inside.sum()
    assert told["honest_flagged"] == pytest.approx(honest[inside].mean())
    assert told["flagged"] == pytest.approx(steered[inside].mean())
    majority = scenario["profile"]["path"].groupby("item")["label"].median()
    assert summary["model_accuracy"] == pytest.approx(np.mean(steered == majority))


@pytest.mark.parametrize("label", [0, 1])
def test_a_steered_segment_is_named_unasked(label, tmp_path):
    scenario = posts(count=1500, steerers=0)
    answers, topics = scenario["profile"]["path"], scenario["learner"]["path"]["topic"]
    answers.loc[(answers["worker"] < 4) & (answers["item"].map(topics) == "tax"), "label"] = label
    result = misreport.solve(scenario, out=tmp_path / "out")
    (found,) = result.summary["steered"]
    assert misreport.run(scenario).summary["learner"]["steered"] == [found]
    people = pd.read_csv(tmp_path / "out" / "labelers.csv")
    assert set(people["labeler"][people["steers"] == "tax"]) == {0, 1, 2, 3}
    assert (found["segment"], found["label"]) == ("tax", str(label))
    assert set(found["labelers"]) == set("0123") and "“tax” looks steered" in result.findings[0]
    assert "“tax” looks steered" in misreport.run(scenario).findings[0]


def test_a_model_that_learns_nothing_is_warned_of():
    scenario = posts()
    assert not misreport.run(scenario).summary["warnings"]
    items = scenario["learner"]["path"]
    scenario["learner"]["path"] = items.assign(text=items["topic"])
    assert "always giving the commoner" in misreport.run(scenario).summary["warnings"][0]


def test_honest_crowds_have_no_steered_segment():
    def named(seed):
        scenario = posts(seed, steerers=0, penalty=1.0)
        return learner_of(misreport.load(scenario)).steered(arrays(scenario)[0])

    assert not any(map(named, range(20)))


def test_a_columns_value_is_steered_and_found_with_no_text():
    scenario = posts(count=1500, segment={"topic": "mayor"}, features=["topic"], segments=["topic"])
    scenario["learner"]["path"] = scenario["learner"]["path"].drop(columns="text")
    told = misreport.run(scenario).summary["learner"]
    assert [found["segment"] for found in told["steered"]] == ["topic = mayor"]
    moved = [
        n for n, own in told["segments"].items() if own["flagged"] > own["honest_flagged"] + 0.5
    ]
    assert moved == ["topic = mayor"]


def test_the_trial_ranks_the_ways_and_gives_rows_to_train_on(tmp_path):
    result = misreport.remedy(posts(count=1500), out=tmp_path / "out")
    summary, ways = result.summary, result.summary["remedies"]
    assert set(ways) == {"chosen", "shares", "capped", "without-suspects"}
    plain, best = ways["chosen"]["shifts"]["as written"], ways[summary["best"]]
    assert plain["low"] > 0 and summary["best"] != "chosen"
    prevented = best["prevented"]
    assert prevented["mean"] == pytest.approx(
        1 - best["shifts"]["as written"]["mean"] / plain["mean"]
    )
    assert 0 < prevented["low"] < prevented["mean"] < prevented["high"]
    assert ways["without-suspects"]["prevented"]["mean"] > 0.8
    rows = pd.read_csv(tmp_path / "out" / "training.csv")
    assert rows["weight"].sum() == pytest.approx(1500) and len(result.rule) == len(rows)


def really_steered(steerers, seed=0):
    """A scenario whose table has the steering in it."""
    scenario = posts(seed, count=1500, steerers=0)
    answers, topics = scenario["profile"]["path"], scenario["learner"]["path"]["topic"]
    theirs = (answers["worker"] < steerers) & (answers["item"].map(topics) == "mayor")
    answers.loc[theirs, "label"] = 1
    return scenario


def flagged_after(scenario, rows):
    """The share of the steered segment that scikit-learn flags, once trained on these rows."""
    items = scenario["learner"]["path"].sort_index()
    words = TfidfVectorizer().fit_transform(items["text"])
    fit = LogisticRegression().fit(words[rows["item"].astype(int)], rows["flag"], rows["weight"])
    return fit.predict(words)[items["topic"] == "mayor"].mean()


@pytest.mark.parametrize(("steerers", "is_named"), [(8, False), (8, True), (25, False)])
def test_steering_that_is_already_in_the_table_is_undone(steerers, is_named):
    scenario = really_steered(steerers)
    if is_named:
        scenario["labelers"] = posts(steerers=steerers)["labelers"]
    result = misreport.remedy(scenario)
    assert result.summary["best"] == "without-suspects" and "–" not in result.findings[0]
    assert result.findings[0].startswith("Your table already looks steered")
    assert flagged_after(scenario, result.rule) < 0.45 and " gave " in result.findings[1]
    assert result.summary["remedies"]["chosen"]["flagged"] > 0.6


@pytest.mark.parametrize("seed", range(3))
def test_an_honest_minority_is_not_accused(seed):
    result = misreport.solve(really_steered(25, seed))
    found = result.summary["steered"][0]
    assert (found["segment"], found["labelers"]) == ("mayor", [])
    assert "cannot tell which side steers" in " ".join(result.findings)


def test_the_trial_shows_the_steerers_that_no_way_stops():
    result = misreport.remedy(posts(count=1500))
    ways = result.summary["remedies"]
    assert ways["without-suspects"]["open_to"] == ["cautious", "spread thin", "new accounts"]
    assert ways["without-suspects"]["floor"]["mean"] < 0.2 and "spread thin" in result.findings[0]
    assert ways["capped"]["floor"]["high"] < 0 and result.summary["best"] != "capped"
    assert "simulated reports" in result.findings[1] and " gave " not in result.findings[1]


def test_an_opponent_whose_shift_is_unclear_still_counts_towards_the_floor():
    ways = misreport.remedy(posts(count=300)).summary["remedies"]
    shift, way = ways["chosen"]["shifts"]["spread thin"], ways["without-suspects"]
    assert shift["low"] < 0 < shift["mean"]
    assert "spread thin" in way["open_to"] and way["floor"]["mean"] < 0.2


def test_where_steering_moves_nothing_no_change_is_advised():
    scenario = posts(steerers=1, segment="idiot")
    scenario["labelers"][0]["members"] = ["29"]
    result = misreport.remedy(scenario)
    assert result.summary["best"] == "chosen" and "No way of training" in result.findings[0]
    assert all(way["prevented"]["mean"] is None for way in result.summary["remedies"].values())


def test_the_real_steering_is_shown_and_named(data):
    summary = misreport.run(steering.scenario()).summary
    told = summary["learner"]["segments"]["*biden*"]
    assert round(32_960 * summary["changed"]) == 313
    assert told["flagged"] > told["honest_flagged"] + 0.3
    assert summary["learner"]["steered"][0]["segment"] == "biden"


def test_a_pipeline_of_ones_own_is_trained_and_the_model_pickles():
    model = misreport.build_model(posts(model=make_pipeline(CountVectorizer(), MultinomialNB())))
    model.step()
    twin = pickle.loads(pickle.dumps(misreport.build_model(posts())))
    twin.step()
    assert min(model.metrics["model_accuracy"], twin.metrics["model_accuracy"]) > 0.65


def test_a_column_of_ids_is_not_taken_for_the_text():
    scenario = posts(count=60, steerers=0)
    scenario["learner"]["path"] = scenario["learner"]["path"].rename(columns={"text": "text_id"})
    with pytest.raises(misreport.InputError, match="nothing to learn from"):
        misreport.run(scenario | {"learner": scenario["learner"] | {"item": "item"}})


def test_labels_of_one_class_flag_everything():
    scenario = posts(steerers=0) | {"labelers": [{"policy": "push", "options": {"label": 1}}]}
    assert misreport.run(scenario).summary["learner"]["segments"]["all items"]["flagged"] == 1


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"segment": "moon"}, "no item has the word 'moon'"),
        ({"segment": {"topic": "tax"}}, "List it in learner.segments"),
        ({"segment": {"topic": "moon"}, "segments": ["topic"]}, "unknown value of topic"),
        ({"path": pd.DataFrame({"item": [0], "text": ["hi"]})}, "no row for the labelled item '1'"),
        ({"path": pd.DataFrame({"item": range(600), "x": 1})}, "nothing to learn from"),
        ({"positive": "rude"}, "unknown positive class"),
        ({"model": GaussianNB()}, "your GaussianNB failed"),
    ],
)
def test_what_cannot_be_done_gets_one_line(changes, complaint):
    with pytest.raises(InputError, match=complaint) as caught:
        misreport.run(posts(**changes))
    assert "\n" not in str(caught.value)


def test_steering_and_its_trial_say_what_they_need():
    with pytest.raises(InputError, match="Give one in `learner`"):
        misreport.run({key: value for key, value in posts().items() if key != "learner"})
    with pytest.raises(InputError, match=r"nothing to undo.*whose policy is steer"):
        misreport.remedy(posts(steerers=0))
