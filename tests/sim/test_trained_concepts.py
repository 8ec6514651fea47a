"""A classifier that is refitted to the reports, against plain scikit-learn and torch."""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import misreport
from misreport import InputError
from misreport.mechanisms.training import Task, Trainer
from misreport.mechanisms.training.conjugate import ConjugateFits
from misreport.mechanisms.training.penalty import PENALTIES, folds_of

EXACT = {
    "logistic": LogisticRegression(tol=1e-10, max_iter=10_000),
    "linear-svm": LinearSVC(dual=False, tol=1e-10),
}
SMALL = {"profile.managers": 4, "profile.emails": 160, "rounds": 1, "replications": 1}


def small(**changes):
    return misreport.load("trained-filter", SMALL | changes)


def inline(labels, features, **concepts):
    profile = {"labels": labels, "features": features}
    return {"game": "labeling", "profile": profile, "concepts": {"kind": "trained", **concepts}}


class Plain:
    """The game as a researcher would write it. Reports are NaN on the held-out items."""

    def __init__(self, model, estimator=EXACT["logistic"], vectorise=True):
        self.labels, self.weights = model.profile.labels, model.truth.weights
        self.held, self.estimator = model.truth.concepts.held_out, clone(estimator)
        if (penalty := model.truth.concepts.penalty) is not None:
            self.estimator.set_params(C=1 / penalty)
        self.features = text = np.array(model.profile.items.text)
        if vectorise:
            self.features = TfidfVectorizer().fit(text[~self.held]).transform(text)

    def fit(self, reports, weights):
        lead = weights @ (2 * reports[:, ~self.held] - 1)
        steps = getattr(self.estimator, "steps", None)
        key = f"{steps[-1][0]}__sample_weight" if steps else "sample_weight"
        given = {key: abs(lead) / abs(lead).mean()}
        self.estimator.fit(self.features[~self.held], lead > 0, **given)
        return self.estimator.predict(self.features)

    def outcome(self, reports, mechanism):
        w = self.weights
        if mechanism == "erm":
            return 1.0 * self.fit(reports, w)
        heaviest = w == w.max()
        chances = {"wrd": w, "hd": heaviest, "squared": w**2, "crd": w / (1 - w)}
        chances["rrd"] = heaviest if w.max() >= 0.5 else w / (1 - 2 * w)
        own = [self.fit(row[None], np.ones(1)) for row in reports]
        return np.average(own, axis=0, weights=chances[mechanism])

    def losses(self, outcome, held=False):
        return np.abs(self.labels - outcome)[:, self.held == held].mean(axis=1)


@pytest.mark.parametrize("model", EXACT)
@pytest.mark.parametrize("scale", [1, 30])
def test_fits_in_a_batch_are_scikit_learns(model, scale):
    rng = np.random.default_rng(0)
    features = scale * rng.normal(size=(80, 5)) + 1
    noise = np.array([[0], [1], [50]]) * scale  # the first is separable
    signs = np.sign(features[:, 0] + noise * rng.normal(size=(3, 80)))
    weights = rng.random((3, 80)) * (rng.random((3, 80)) < 0.8)
    fits = ConjugateFits(Trainer.find(model)(Task(5, 2)), features, penalty=1.0)
    for start in (None, 3 * rng.normal(size=6)):
        for vector, *given in zip(fits(signs, weights, start), signs, weights, strict=True):
            plain = EXACT[model].fit(features, *given)
            assert vector == pytest.approx(np.append(plain.coef_, plain.intercept_), abs=5e-3)


def agrees_with_a_plain_loop(scenario, mechanisms, tolerance):
    arms = {a["name"]: a["metrics"] for a in misreport.compare(scenario, jobs=1).summary["arms"]}
    assert len(arms) == 8 and all(arm["ratio"]["mean"] >= 1 for arm in arms.values())
    for name in ("erm truthful", "erm best-response", "erm exaggerate", *mechanisms):
        mechanism, _, policy = name.partition(" ")
        keys = {"mechanism": mechanism, "labelers.policy": policy or "best-response"}
        model = misreport.build_model(misreport.load(scenario, keys | {"record.regret": False}))
        model.step()
        plain, got = Plain(model), {key: each["mean"] for key, each in arms[name].items()}
        outcome = plain.outcome(model.reported.reports, mechanism)
        risk, held_out = (plain.weights @ plain.losses(outcome, held) for held in (False, True))
        wanted = {"risk": risk, "held_out_risk": held_out, "ratio": risk / got["optimal_risk"]}
        if (gold := model.electorate.population.gold) is not None:
            wanted["held_out_accuracy"] = 1 - np.abs(outcome - gold)[plain.held].mean()
        assert {key: got[key] for key in wanted} == pytest.approx(wanted, rel=tolerance), name
    assert arms["erm best-response"]["liars"]["mean"] > 0


def lies_pay_when_replayed(scenario, tolerance, **scope):
    model = misreport.build_model(scenario)
    plain, found = Plain(model), misreport.audit(scenario, **scope).summary["mechanisms"]
    assert found["erm"]["verdict"] == "manipulable"
    for name, judged in found.items():
        assert judged["verdict"] != "strategyproof" and judged["bound"] is None
        before = plain.losses(plain.outcome(plain.labels, name))
        for lie in judged["witnesses"][:1]:
            reports = plain.labels.copy()
            reports[lie["agents"]] = np.array(lie["reports"], float)
            gains = (before - plain.losses(plain.outcome(reports, name)))[lie["agents"]]
            assert gains.min() > 0 and gains == pytest.approx(lie["gains"], abs=tolerance)


def test_compare_agrees_with_a_plain_loop():
    agrees_with_a_plain_loop(small(), ("wrd", "hd", "squared", "crd", "rrd"), 1e-9)


def test_the_lies_that_an_audit_finds_pay_in_a_plain_loop():
    lies_pay_when_replayed(small(), 1e-9, coalition=2)


@pytest.mark.slow
@pytest.mark.skipif("MISREPORT_DATA" not in os.environ, reason="MISREPORT_DATA is not set")
def test_both_hold_on_real_messages():
    corpus = {"path": Path(os.environ["MISREPORT_DATA"]) / "SMSSpamCollection", "label": 0}
    scenario = small(**{"profile.corpus": corpus, "record.regret": False})
    assert misreport.build_model(scenario).truth.concepts.penalty <= 0.1
    agrees_with_a_plain_loop(scenario, ("wrd",), 3e-3)
    lies_pay_when_replayed(scenario, 3e-4)


def test_the_penalty_is_the_most_usual_one_near_the_best_of_scikit_learns_cross_validation():
    rng = np.random.default_rng(0)
    is_spam = rng.random(400) < 0.12  # rare, so that the usual penalty lets most of it through
    own = np.where(is_spam[:, None], 0, 40) + rng.integers(60, size=(400, 6))
    text = [" ".join(f"w{word}" for word in row) for row in own]
    scenario = inline([(1 * is_spam).tolist()], {"text": text}, holdout=0)
    chosen = misreport.build_model(scenario).truth.concepts.penalty
    words, folds = TfidfVectorizer().fit_transform(text), PredefinedSplit(folds_of(400, 0))
    fits = [LogisticRegression(C=1 / penalty, tol=1e-8, max_iter=999) for penalty in PENALTIES]
    errors = 1 * np.array([cross_val_predict(f, words, is_spam, cv=folds) != is_spam for f in fits])
    behind = errors - min(errors, key=sum)
    assert chosen == PENALTIES[np.argmax(behind.sum(axis=1) <= 20 * behind.std(axis=1))] < 1
    assert errors[PENALTIES.index(chosen)].sum() < errors[0].sum() / 2
    assert f"penalty, {chosen:g}," in " ".join(misreport.solve(scenario).summary["notes"])


def test_a_penalty_that_is_given_is_kept():
    assert misreport.build_model(small(**{"concepts.penalty": 7.0})).truth.concepts.penalty == 7


def test_replications_hold_out_other_items_unless_the_seed_is_set():
    def risks(**keys):
        runs = misreport.compare(
            misreport.load(filed(), keys, rounds=1), replications=3, jobs=1
        ).runs
        return runs.loc[runs["arm"] == "erm truthful", "held_out_risk"]

    drawn, fixed = risks(), risks(**{"concepts.seed": 0})
    assert (drawn.nunique(), fixed.nunique()) == (3, 1) and drawn.iloc[0] == fixed.iloc[0]


def test_held_out_labels_reach_no_model_and_no_labeler():
    model = misreport.build_model(small())
    held, labels, text = (
        model.truth.concepts.held_out,
        model.profile.labels,
        model.profile.items.text,
    )
    assert held.sum() == 48
    files = []
    for given in (labels, np.where(held, 1 - labels, labels)):
        scenario = inline(given.tolist(), {"text": text})
        run = misreport.run(scenario | {"labelers": [{"policy": "best-response"}]}, rounds=2)
        files.append((pd.read_csv(io.BytesIO(run.files["labeling.csv"])), run.summary))
    (one, first), (other, second) = files
    assert one.equals(other) and one["held_out"].tolist() == held.tolist()
    assert first["held_out_risk"] == pytest.approx(1 - second["held_out_risk"])


def test_the_best_found_is_no_worse_than_any_fit_and_no_better_than_the_majority():
    truth = misreport.build_model(small()).truth
    assert truth.risk(1.0 * (truth.slope < 0)) <= truth.least_risk < truth.risk(truth.best)


def test_an_audit_keeps_to_its_budget():
    scenario = small(**{"profile.managers": 20, "profile.emails": 40})
    assert misreport.audit(scenario, budget=100).summary["mechanisms"]["erm"]["tried"] == 100 // 6


def test_labelers_learn_the_lies_that_pay():
    keys = {"labelers.policy": "hedge", "mechanism": "wrd", "redraw": False, "rounds": 40}
    keys |= {"labelers.options": {"eagerness": 5000}, "warmup": 30, "profile.emails": 400}
    learned = misreport.run(small(**keys)).summary
    honest = misreport.run(
        small(**{"mechanism": "wrd", "labelers.policy": "truthful", "profile.emails": 400})
    )
    assert learned["liars"] > 0 and learned["regret"] < honest.summary["regret"]


def test_a_sample_is_drawn_from_the_items_that_are_not_held_out():
    model = misreport.build_model(small(sampling={"size": 30}))
    model.step()
    assert model.honest.concepts.sample[~model.truth.concepts.held_out].sum() == 30


@pytest.mark.parametrize(
    ("given", "estimator", "vectorise"),
    [
        ("linear-svm", EXACT["linear-svm"], True),
        (MultinomialNB(), MultinomialNB(), True),
        (*[make_pipeline(CountVectorizer(), MultinomialNB())] * 2, False),
    ],
)
def test_other_models_are_fitted_as_a_plain_loop_fits_them(given, estimator, vectorise):
    model = misreport.build_model(small(**{"concepts.model": given}))
    plain = Plain(model, estimator, vectorise)
    assert (model.truth.best == plain.outcome(plain.labels, "erm")).all()


def test_a_classifier_may_encode_its_columns_and_take_no_weights():
    columns = make_column_transformer((OneHotEncoder(), ["colour"]))
    own = make_pipeline(columns, KNeighborsClassifier(3))
    labels = [[0, 1] * 6, [0, 1] * 6, [1, 1] * 6]
    features = {"colour": ["red", "blue"] * 6, "size": list(range(12))}
    assert (
        misreport.build_model(inline(labels, features, model=own)).truth.best.tolist() == labels[0]
    )


def test_networks_are_those_of_a_plain_torch_loop():
    torch = pytest.importorskip("torch")
    from misreport.mechanisms.training.networks import network_scores

    rng = np.random.default_rng(1)
    features, weights = rng.normal(size=(60, 2)), 2 * rng.random((2, 60))
    labels = np.array([features[:, 0] > 0, features.prod(axis=1) > 0])
    ours = network_scores(features, np.arange(60), labels, weights, 0.1, torch.device("cpu"), 0)
    start = np.random.default_rng(0).uniform(-1, 1, (5, 32)) / np.sqrt([2, 2, 2, 32, 32])[:, None]
    parts = start[:2], start[2], start[3], start[4, 0]
    first, shift, second, bias = (torch.tensor(part, requires_grad=True) for part in parts)
    x, y, w = (torch.tensor(1.0 * each) for each in (features, labels[1], weights[1]))
    adam = torch.optim.Adam([first, shift, second, bias])
    for step in range(100):
        adam.param_groups[0]["lr"] = 0.03 * (1 - step / 100)
        adam.zero_grad()
        scores = (x @ first + shift).relu() @ second + bias
        misfit = w @ torch.nn.functional.softplus((1 - 2 * y) * scores)
        (misfit + 0.05 * (first.square().sum() + second.square().sum())).backward()
        adam.step()
    assert ours[1] == pytest.approx(scores.detach().numpy(), abs=0.05)
    assert np.mean((ours > 0) == labels) > 0.95  # no line divides the second labeling


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_network_reads_text_alike_in_any_batch_and_on_any_device(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    truth = misreport.build_model(small(**{"concepts.model": "mlp"})).truth
    options = {"model": "mlp", "device": device, "penalty": truth.concepts.penalty}
    alone = misreport.ConceptClass.create("trained", options, truth.concepts.items)
    singly = [alone.minimise(slope[None])[0] for slope in truth.costs.slope]
    assert np.mean(singly == truth.favourites) >= 0.99
    assert truth.costs.of(truth.favourites).max() < 0.25


@pytest.mark.parametrize("model", ["logistic", "linear-svm", GaussianNB()])
def test_labels_of_one_class_train_the_model_that_always_gives_it(model):
    labels = [[1] * 6, [0] * 6, [0, 0, 0, 1, 1, 1]]
    scenario = inline(labels, {"x": [0, 1, 2, 7, 8, 9]}, model=model, holdout=0)
    assert misreport.build_model(scenario).truth.favourites.tolist() == labels


def test_sparse_labels_and_an_empty_text_are_filled_in():
    text = ["win prize", "win cash", "", "lunch today", "lunch soon", "prize cash"]
    rows = [(0, "a", 1), (3, "a", 0), (1, "b", 1), (4, "b", 0), (2, "b", 0), (5, "c", 1)]
    features = {"path": pd.DataFrame({"item": range(6), "text": text})}
    answers = pd.DataFrame(rows, columns=["item", "labeler", "label"])
    profile = {"path": answers, "sparse": "keep", "features": features}
    scenario = inline([], {}, holdout=0, penalty=0.01) | {"profile": profile}
    model = misreport.build_model(scenario)
    words = TfidfVectorizer().fit_transform(model.profile.items.text)
    given = ~np.isnan(labels := model.truth.reports[1])
    plain = LogisticRegression(C=100).fit(words[given], labels[given])
    assert model.truth.favourites[1].tolist() == plain.predict(words).tolist()
    assert misreport.run(scenario | {"concepts": {"kind": "trained"}}, rounds=1).findings


@pytest.mark.parametrize(
    ("features", "concepts", "complaint"),
    [
        (None, {}, "no text and no features"),
        ({"text": ["?", "!", "a", "."]}, {}, "hold no words"),
        ({"text": ["aa", "bb", "cc", "dd"]}, {"model": GaussianNB()}, "your GaussianNB failed"),
        (
            {"x": [0, 1, 2, 3]},
            {"model": make_pipeline(CountVectorizer(), GaussianNB())},
            "reads text",
        ),
        ({"x": [0, 1, 2, 3]}, {"model": "logistc"}, "logistic"),
        ({"x": [0, 1, 2, 3]}, {"model": OneHotEncoder()}, "no scikit-learn classifier"),
        ({"x": [0, 1, 2, 3]}, {"device": "cuda"}, "only the mlp"),
    ],
)
def test_what_cannot_be_trained_gets_one_line(features, concepts, complaint):
    with pytest.raises(InputError, match=complaint) as caught:
        misreport.run(inline([[0, 1, 0, 1]], features, **concepts))
    assert "\n" not in str(caught.value)


def filed(**columns):
    """Five labelers of 200 points, each with a line of its own, whose play does not settle."""
    rng = np.random.default_rng(3)
    points = pd.DataFrame({"a": rng.normal(size=200), "b": rng.normal(size=200)}).round(2)
    lines = {"Ann": (1, 0.9), "Bo": (1, 0), "Cy": (1, -0.3), "Di": (1, -1.2), "Ed": (0.3, 1)}
    rows = [
        (item, name, int(said ^ (rng.random() < 0.08)))
        for name, line in lines.items()
        for item, said in enumerate(points.to_numpy() @ line > 0)
    ]
    profile = {
        "path": pd.DataFrame(rows, columns=["item", "labeler", "label"]),
        "features": {"path": points.assign(**columns).reset_index(names="item")},
        "truth": {"path": pd.DataFrame({"item": range(200), "label": 1 * (points["a"] > 0)})},
    }
    concepts = {"kind": "trained", "penalty": 1.0}
    return {"game": "labeling", "rounds": 2, "concepts": concepts, "profile": profile}


def test_intervals_allow_for_the_held_out_items_and_unsettled_play_is_told():
    result = misreport.compare(
        misreport.load(filed(), {"concepts.seed": 0}), replications=2, jobs=1
    )
    honest, _, exaggerating, *_ = result.summary["arms"]
    mean, _, high = honest["metrics"]["held_out_accuracy"].values()
    assert high - mean == pytest.approx(2 * (mean * (1 - mean) / 59) ** 0.5, rel=0.02)
    gap = exaggerating["differences"]["held_out_accuracy"]
    assert gap["mean"] == pytest.approx(-1 / 60) and gap["low"] < 0 < gap["high"]
    told = " ".join(result.findings)
    assert "did not settle under erm best-response" in told and "does better than" not in told


def test_an_audit_tells_of_unsettled_play_and_of_what_a_lie_changes():
    result = misreport.audit(filed())
    erm = result.summary["mechanisms"]["erm"]
    assert not erm["settled"] and "did not settle under erm" in " ".join(result.findings)
    assert erm["witness"]["after"].endswith("items decided otherwise")
    costs = [each["witness"]["cost_to_others"] for each in result.summary["mechanisms"].values()]
    assert not any(0 < abs(cost) < 1e-9 for cost in costs)


def test_a_column_of_answers_is_not_learned_from():
    answers = filed()["profile"]["truth"]["path"]["label"]
    plain, leaking = (misreport.solve(s).summary for s in (filed(), filed(Label=answers)))
    assert "left out 'Label'" in leaking["warnings"][0]
    assert leaking["mechanisms"] == plain["mechanisms"]


def test_features_and_truth_find_their_items_whatever_the_leading_zeros():
    padded = filed()
    for key in ("features", "truth"):
        table = padded["profile"][key]["path"]
        padded["profile"][key]["path"] = table.assign(item=table["item"].map("{:04}".format))[::-1]
    plain, found = (misreport.solve(each).summary["mechanisms"] for each in (filed(), padded))
    assert found == plain


def test_figures_call_the_players_as_the_scenario_does():
    titles = {n: f.finding for n, f in misreport.figures(misreport.solve(small())).items()}
    assert "the managers disagree" in titles["label-grid"]


def test_an_audit_says_what_its_lie_does_on_held_out_items():
    result = misreport.audit(small())
    erm = result.summary["mechanisms"]["erm"]
    plain, (liar,) = Plain(misreport.build_model(small())), erm["witness"]["agents"]
    reports = plain.labels.copy()
    reports[liar] = np.array(erm["witness"]["reports"][0], dtype=float)
    fair, bent = (plain.losses(plain.outcome(r, "erm"), True) for r in (plain.labels, reports))
    assert erm["held_out_gain"] == pytest.approx((fair - bent)[liar])
    assert "On held-out items the lie" in result.findings[0]


def test_a_lie_among_labelers_who_agree_is_put_down_to_the_fit():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(150, 3))
    labels = [(1 * (points[:, 0] + rng.normal(size=150) > 0)).tolist()] * 3
    scenario = inline(labels, dict(zip("abc", points.T.tolist(), strict=True))) | {"rounds": 1}
    assert "only make up for an imperfect fit" in misreport.audit(scenario).findings[0]


@pytest.mark.parametrize("is_noise", [False, True])
def test_a_model_that_learns_nothing_is_warned_of(is_noise):
    signal, noise = np.random.default_rng(0).normal(size=(2, 200))
    features = {"x": (noise if is_noise else signal).tolist()}
    solved = misreport.solve(inline([(1 * (signal > 0.8)).tolist()] * 2, features))
    assert ("always giving the commoner" in " ".join(solved.summary["warnings"])) == is_noise
