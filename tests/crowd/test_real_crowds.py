"""Known values on four public tables."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import misreport
from tests.crowd.tables import REAL, crowd, real, real_frame, written

KNOWN = {
    "bluebirds": (0.7593, 0.898),
    "rte": (0.8969, 0.9275),
    "dog": (0.8222, 0.843),
    "product": (0.8966, 0.940),
}
# With 40% flipping: the means of majority, Dawid–Skene and anchored.
ATTACKED = {
    "rte": (0.625, 0.814, 0.925),
    "dog": (0.594, 0.778, 0.842),
    "product": (0.596, 0.852, 0.938),
}


@pytest.mark.parametrize("name", REAL)
def test_known_accuracies_hold(name, data):
    found = misreport.solve(real(data, name)).summary["mechanisms"]
    assert found["majority"]["accuracy"] == pytest.approx(KNOWN[name][0], abs=5e-5)
    assert found["dawid-skene"]["accuracy"] == pytest.approx(KNOWN[name][1], abs=5e-4)
    assert misreport.run(real(data, name)).summary["accuracy"] == found["auto"]["accuracy"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", REAL)
def test_dawid_skene_agrees_with_crowd_kit_which_also_plugs_in(name, data):
    theirs = pytest.importorskip("crowdkit.aggregation.classification.dawid_skene").DawidSkene()
    wanted = theirs.fit_predict(real_frame(data, name)).astype(str).rename(str)
    ours = written(misreport.solve(real(data, name, mechanism="dawid-skene")), "labels.csv")[
        "label"
    ]
    assert (ours == wanted[ours.index]).mean() >= 0.99
    plugged = misreport.solve(real(data, name, mechanism=type(theirs)()))
    assert (written(plugged, "labels.csv")["label"] == wanted[ours.index]).mean() > 0.999


@pytest.mark.parametrize("name", ATTACKED)
def test_anchored_survives_flipping_where_dawid_skene_inverts_and_sleepers_beat_it(name, data):
    mechanisms = ["majority", "dawid-skene", "anchored"]
    stress = {"attacks": ["flip", "sleeper"], "shares": [0.4], "gold": [], "mechanisms": mechanisms}
    result = misreport.compare(
        real(data, name, gold=0.05, mechanism="anchored", stress=stress), replications=30, jobs=1
    )
    flipped, found = (
        result.runs.query("attack == 'flip' and not sizing"),
        result.summary["mechanisms"],
    )
    for mechanism, mean in zip(mechanisms, ATTACKED[name], strict=True):
        own = flipped["accuracy"][flipped["mechanism"] == mechanism]
        # The known means are of 20 draws.
        assert abs(own.mean() - mean) < 3 * own.std() * (1 / 20 + 1 / 30) ** 0.5 + 0.002
    assert found["anchored"]["attacks"]["flip"]["worst_breaks_at"] is None
    assert found["dawid-skene"]["attacks"]["flip"]["worst"][0] < found["anchored"]["honest"] - 0.15
    assert found["anchored"]["attacks"]["sleeper"]["worst"][0] < 0.7
    if name != "dog":  # whose four classes leave the liars no majority
        assert any("can hide a collapse" in finding for finding in result.findings)


@pytest.mark.parametrize("planted", ["random", "commonest", "rarest"])
@pytest.mark.parametrize("name", REAL)
def test_planted_labelers_are_ranked_above_real_ones(name, planted, data):
    table, rng, areas = real_frame(data, name), np.random.default_rng(0), []
    classes, workers = table["label"].value_counts().index, table["worker"].unique()
    for _ in range(4):
        chosen = rng.choice(workers, len(workers) // 10, replace=False)
        given = (
            rng.choice(classes, len(table))
            if planted == "random"
            else classes[-(planted == "rarest")]
        )
        changed = table.assign(label=np.where(table["worker"].isin(chosen), given, table["label"]))
        scenario = crowd({"path": changed}, stress={"mechanisms": ["dawid-skene"]})
        scores = written(misreport.solve(scenario), "labelers.csv")["suspicion"].astype(float)
        areas.append(roc_auc_score(scores.index.isin(chosen.astype(str)), scores))
    # Nine in ten of Product's items are of one class, so a short run of it proves little.
    assert np.mean(areas) > (0.78 if (name, planted) == ("product", "commonest") else 0.85)


@pytest.mark.parametrize("mechanism", ["dawid-skene", "anchored"])
def test_a_few_slips_or_an_unused_class_change_next_to_nothing(mechanism, data):
    table = real_frame(data, "rte").astype(str)
    slipped = table.assign(label=table["label"].mask(table.index.isin([5, 50, 1000]), "22"))
    profiles = {"path": table}, {"path": slipped}, {"path": table, "classes": [1, 2, 3]}
    keys = {"gold": 0.05, "mechanism": mechanism}
    truth = {"truth": {"path": str(data / "rte_truth.txt")}}
    clean, *others = (misreport.solve(crowd(profile | truth, **keys)) for profile in profiles)
    for result in others:
        assert (
            written(result, "labels.csv")["label"] != written(clean, "labels.csv")["label"]
        ).sum() < 8
        scores = [
            written(each, "labelers.csv")["suspicion"].astype(float) for each in (clean, result)
        ]
        assert (scores[0] - scores[1]).abs().max() < 0.15


def test_with_no_truth_a_mechanism_that_gives_nearly_all_one_class_is_not_recommended(data):
    scenario = crowd({"path": str(data / "bluebirds_answer.csv")}, stress={"shares": [0.2, 0.4]})
    assert misreport.compare(scenario, replications=3, jobs=1).summary["recommended"] != "one-coin"


def test_the_two_busiest_real_labelers_whose_labels_tell_nothing_are_suspects(data):
    people = written(misreport.solve(real(data, "product")), "labelers.csv")
    people = people[["labels", "suspicion", "agreement"]].astype(float)
    busy = people[people["labels"] > 500]
    assert ((busy["suspicion"] > 0.9) == (busy["agreement"] < 0.5)).all() and busy[
        "agreement"
    ].min() < 0.5


def test_an_audit_of_bluebirds_finds_a_lie_that_replays_and_none_under_majority(data):
    scenario = real(data, "bluebirds", mechanism="dawid-skene", stress={"mechanisms": ["majority"]})
    found = misreport.audit(scenario).summary["mechanisms"]
    assert (found["majority"]["verdict"], found["majority"]["tried"]) == ("strategyproof", 39)
    assert found["dawid-skene"]["gaining"] == 39
    lie, table = found["dawid-skene"]["witness"], real_frame(data, "bluebirds").astype(str)
    own = table[table["worker"] == lie["labeler"]]
    lying = table.copy()
    lying.loc[own.index, "label"] = own["task"].map(lie["reports"]).fillna(own["label"])
    for reports, adopted in ((table, lie["adopted_before"]), (lying, lie["adopted_after"])):
        final = written(
            misreport.solve(crowd({"path": reports}, mechanism="dawid-skene")), "labels.csv"
        )["label"]
        assert (final[own["task"]].to_numpy() == own["label"]).sum() == adopted
    assert lie["adopted_after"] > lie["adopted_before"]
