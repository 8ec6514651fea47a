"""Users' own labels, weights, features, pools, counts and rankings, from file to result."""

import itertools

import numpy as np
import pandas as pd
import pytest

import misreport
from misreport import InputError
from tests.games import labeling

LABELS = pd.DataFrame(
    [[1, 1, 0, 0], [1, 0, 0, 1], [0, 1, 1, 0]],
    index=["ann", "bo", "cy"],
    columns=["p", "q", "r", "s"],
)
POOL = [[1, 1, 1, 1], [1, 0, 0, 0], [0, 1, 1, 0]]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spelt = LABELS.replace({0: "Ham", 1: "Spam"})
    spelt.stack().rename_axis(["who", "mail"]).rename("tag").to_csv("long.csv")
    spelt.T.rename_axis("mail").to_csv("wide.csv")
    (tmp_path / "weights.csv").write_text("who,weight\ncy,3\nann,1\nbo,2\n")
    pd.DataFrame(POOL, columns=LABELS.columns).T[::-1].rename_axis("mail").add_prefix("m").to_csv(
        "pool.csv"
    )
    (tmp_path / "truth.csv").write_text("mail,truth\ns,ham\nr,spam\nq,ham\np,ham\n")
    (tmp_path / "mails.csv").write_text("mail,size,text\ns,4,hi\nr,3,win\nq,2,win now\np,1,lunch\n")
    return tmp_path


def filed(concepts=None, **profile):
    long = {"path": "long.csv", "item": "mail", "labeler": "who", "label": "tag"}
    profile = profile if "path" in profile else long | profile
    return {
        "game": "labeling",
        "profile": profile,
        "concepts": concepts or {"kind": "any"},
        "rounds": 2,
    }


def risks(scenario):
    return {
        name: rule["risk"] for name, rule in misreport.solve(scenario).summary["mechanisms"].items()
    }


def test_long_and_wide_files_equal_the_same_labels_inline(folder):
    expected = risks(labeling(LABELS.to_numpy(), POOL, weights=[1, 2, 3]))
    pool, weights = (
        {"kind": "explicit", "path": "pool.csv", "item": "mail"},
        {"path": "weights.csv"},
    )
    assert risks(filed(pool, weights=weights)) == expected
    assert (
        risks(filed(pool, path="wide.csv", item="mail", weights={"ann": 1, "bo": 2, "cy": 3}))
        == expected
    )


def test_the_labeling_keeps_the_files_spelling_and_is_scored_against_the_truth(folder):
    scenario = filed(weights={"path": "weights.csv"}, truth={"path": "truth.csv"}) | {
        "mechanism": "hd"
    }
    summary = misreport.run(scenario, out="out").summary
    written = pd.read_csv("out/labeling.csv")
    assert list(written["label"]) == ["Ham", "Spam", "Spam", "Ham"] and set(
        written["dictator"]
    ) == {"cy"}
    assert summary["accuracy"] == 0.75 == (written["label"] == written["truth"]).mean()
    assert len(summary["inputs"]) == 3 and "'Spam' is positive" in summary["notes"][0]


def test_turning_the_positive_label_round_turns_the_truth_too(folder):
    truth = {"path": "truth.csv"}
    usual, turned = (
        misreport.run(filed(truth=truth, **keys)) for keys in ({}, {"positive": "ham"})
    )
    assert usual.summary["accuracy"] == turned.summary["accuracy"] == 0.25


@pytest.mark.parametrize(
    ("concepts", "words"),
    [({"kind": "intervals"}, "size"), ({"kind": "keywords", "words": ["win", "hi"]}, "win")],
)
def test_features_are_matched_to_items_by_name(folder, concepts, words):
    summary = misreport.solve(
        filed(concepts, labelers=["cy"], features={"path": "mails.csv"})
    ).summary
    assert summary["optimal_risk"] == 0 and words in summary["optimal_concept"]


def test_classifiers_are_fitted_on_other_data(folder):
    (folder / "train.csv").write_text("text,label\n" + "win big,spam\nlunch hi,ham\n" * 10)
    pool = {"kind": "classifiers", "train": {"path": "train.csv"}, "draws": 3}
    assert risks(filed(pool, labelers=["cy"], features={"path": "mails.csv"}))["erm"] == 0


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        ({"weights": {"ann": 1, "bo": 2}}, "nothing for the labeler 'cy'"),
        ({"labelers": ["anne"]}, "Did you mean 'ann'?"),
        ({"committee": 4}, "there are only 3 labelers"),
        ({"features": {"path": "weights.csv"}}, "weights.csv: nothing for the item 'p'"),
    ],
)
def test_files_that_do_not_match_are_refused(folder, profile, message):
    with pytest.raises(InputError, match=message):
        misreport.solve(filed(**profile))


def test_sparse_labels_are_refused_shared_or_run_without_guarantee(folder):
    lines = (folder / "long.csv").read_text().splitlines()
    (folder / "long.csv").write_text("\n".join(lines[:-1]))
    with pytest.raises(InputError, match="sparse: these 3 labelers share 3 of 4 items"):
        misreport.solve(filed())
    assert misreport.solve(filed(sparse="shared")).summary["items"] == 3
    assert misreport.solve(filed(labelers=["ann", "bo"])).summary["items"] == 4
    kept = misreport.compare(filed(sparse="keep"), replications=1).summary
    assert "without guarantee" in kept["warnings"][0]
    assert kept["arms"][-1]["metrics"]["bound"]["mean"] is None


def test_a_facility_goes_to_the_weighted_median_of_a_road(folder):
    (folder / "roads.csv").write_text("from,to,length\na,b,1\nb,c,10\n")
    profile = {"locations": ["a", "b", "c"], "weights": [1, 1, 3], "graph": {"path": "roads.csv"}}
    summary = misreport.solve({"game": "labeling", "profile": profile}).summary
    assert (summary["optimal_concept"], summary["optimal_risk"]) == ("at c", pytest.approx(21 / 5))


def bluebirds(data, concepts, **profile):
    profile |= {
        "path": data / "bluebirds_answer.csv",
        "truth": {"path": data / "bluebirds_truth.csv"},
    }
    return {"game": "labeling", "profile": profile, "concepts": {"kind": concepts}, "rounds": 2}


def test_bluebirds_is_compared_and_audited(data):
    answers = pd.read_csv(data / "bluebirds_answer.csv").groupby("question")["answer"].mean() > 0.5
    truth = pd.read_csv(data / "bluebirds_truth.csv", index_col=0).iloc[:, 0]
    arms = misreport.compare(bluebirds(data, "any"), replications=1).summary["arms"]
    assert arms[0]["metrics"]["accuracy"]["mean"] == pytest.approx(
        (answers == truth[answers.index]).mean()
    )
    audit = misreport.audit(bluebirds(data, "any")).summary
    assert audit["agents"] == 39 and audit["mechanisms"]["erm"]["verdict"] == "strategyproof"


def test_nearly_every_bluebirds_committee_can_be_manipulated(data):
    audit = misreport.audit(bluebirds(data, "others", committee=5), replications=200).summary
    assert audit["mechanisms"]["erm"]["manipulable_share"] == pytest.approx(0.97, abs=0.035)
    assert audit["mechanisms"]["crd"]["manipulable_share"] == 0

    # Replay the witness on the raw file.
    wide = pd.read_csv(data / "bluebirds_answer.csv", dtype=str).pivot(
        index="worker", columns="question"
    )
    model = misreport.build_model(bluebirds(data, "others", committee=5))
    labels = wide["answer"][list(model.profile.items.names)].astype(int)
    members, lie = list(model.profile.names), audit["mechanisms"]["erm"]["witness"]
    pool = labels.loc[list(model.profile.items.others)].to_numpy()

    def liars_loss(reports):
        chosen = pool[np.abs(pool[:, None] - reports).sum(axis=(1, 2)).argmin()]
        return np.abs(chosen - labels.loc[lie["names"][0]]).mean()

    reports = labels.loc[members].to_numpy(copy=True)
    honest = liars_loss(reports)
    reports[lie["agents"]] = lie["reports"]
    assert len(pool) == 34 and honest - liars_loss(reports) == pytest.approx(lie["gains"][0])


def test_the_sms_corpus_is_compared_and_audited(data):
    scenario = misreport.load(
        "spam-filter", {"profile.corpus.path": data / "SMSSpamCollection"}, rounds=1
    )
    summary = misreport.compare(scenario, replications=1).summary
    assert "5,574 rows" in summary["notes"][0] and "tastes are generated" in " ".join(
        summary["notes"]
    )
    assert summary["arms"][0]["metrics"]["accuracy"]["mean"] > 1 - 747 / 5574
    audit = misreport.audit(scenario, replications=1).summary
    assert audit["mechanisms"]["crd"]["verdict"] == "strategyproof"


def test_the_preflib_file_is_compared_and_audited(data):
    path = data / "00004-00000006.soc"
    scenario = {"game": "labeling", "profile": {"path": path}, "rounds": 1}
    lines = [line.split(":") for line in path.read_text().splitlines() if not line.startswith("#")]
    ballots = [(int(count), [int(k) for k in order.split(",")]) for count, order in lines]
    least = min(
        sum(
            n * (b.index(x) > b.index(y))
            for n, b in ballots
            for x, y in itertools.combinations(order, 2)
        )
        for order in itertools.permutations((1, 2, 3))
    )
    arms = misreport.compare(scenario, replications=1).summary["arms"]
    assert arms[0]["metrics"]["risk"]["mean"] == pytest.approx(least / 940 / 3)
    assert misreport.audit(scenario).summary["agents"] == 940


def test_rte_gets_the_sparse_labels_message_with_a_way_out(data):
    profile = {"path": data / "rte_crowd.txt", "item": 0, "labeler": 1, "label": 2}
    with pytest.raises(InputError, match="sparse: these 164 labelers share 0 of 800") as refusal:
        misreport.solve({"game": "labeling", "profile": profile, "concepts": {"kind": "any"}})
    offered = str(refusal.value).split("labelers = [")[1].split("]")[0].replace('"', "").split(", ")
    profile |= {"labelers": offered, "sparse": "shared"}
    items = misreport.solve(
        {"game": "labeling", "profile": profile, "concepts": {"kind": "any"}}
    ).summary["items"]
    assert f"that is {items})" in str(refusal.value)


def test_weights_and_truth_are_found_by_heading_or_refused(folder):
    (folder / "staff.csv").write_text("name,years,weight\nann,9,1\nbo,1,2\ncy,1,3\n")
    assert risks(filed(weights={"path": "staff.csv"})) == risks(
        filed(weights={"path": "weights.csv"})
    )
    assert risks(filed(weights=pd.Series({"cy": 3, "ann": 1, "bo": 2}))) == risks(
        filed(weights={"path": "weights.csv"})
    )
    rows = "s,yes,ham\nr,yes,spam\nq,yes,ham\np,no,ham\n"
    (folder / "checked.csv").write_text("mail,checked,label\n" + rows)
    assert misreport.run(filed(truth={"path": "checked.csv"})).summary["accuracy"] == 0.25
    (folder / "vague.csv").write_text("mail,checked,outcome\n" + rows)
    with pytest.raises(InputError, match="cannot tell which column holds the label"):
        misreport.run(filed(truth={"path": "vague.csv"}))


def test_a_pool_spelt_another_way_keeps_its_own_positive_label(folder):
    pool = {"kind": "explicit", "path": "pool.csv", "item": "mail"}
    assert risks(filed(pool, positive="spam")) == risks(filed(pool))


def test_a_subtotal_is_no_department():
    names = ["Physics", "Biology", "Subtotal science", "History"]
    counts = pd.DataFrame({"name": names, "for": [1, 2, 3, 9], "against": [4, 1, 5, 2]})
    with pytest.raises(
        InputError, match=r"the DataFrame: row 3 may hold a total.*Subtotal science"
    ):
        misreport.solve({"game": "vote", "profile": counts})
