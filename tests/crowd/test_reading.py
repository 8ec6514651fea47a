"""A crowd's table as people export it, and tables that are odd or wrong."""

import re
from pathlib import Path

import pandas as pd
import pytest

import misreport
from misreport import InputError
from misreport.cli import invoke
from tests.crowd.tables import crowd, frame, written

FILES = Path(__file__).parents[1] / "scenarios" / "files"
TABLE = frame(["q1 ann cat", "q1 bo cat", "q1 cy dog", "q2 ann dog", "q2 cy dog", "q3 bo fox"])
FINAL = {"q1": "cat", "q2": "dog", "q3": "fox"}


def solved(table=TABLE, **profile):
    return misreport.solve(crowd({"path": table, **profile}, mechanism="majority"))


def final(result):
    return written(result, "labels.csv")["label"].to_dict()


def truth(**answers):
    return {"path": pd.DataFrame({"item": list(answers), "truth": list(answers.values())})}


SAVED = {
    "plain": lambda t: t.to_csv(index=False),
    "crowd-kit's names": lambda t: t.set_axis(["task", "worker", "label"], axis=1).to_csv(),
    "other names, reordered": lambda t: (
        t.set_axis(["Question ID", "Annotator", "Answer"], axis=1)
        .iloc[:, ::-1]
        .to_csv(index=False, sep=";")
    ),
    "titled, with empty rows": lambda t: "Batch 7\n\n" + t.to_csv(index=False, sep="\t") + "\n\n",
    "labels in mixed case": lambda t: t.assign(
        label=["cat", "cat", "DOG", "dog", "dog", "fox"]
    ).to_csv(index=False),
    "a row with no label": lambda t: t.to_csv(index=False) + "q4,dee,\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_gives_what_the_dataframe_does(form, tmp_path):
    (path := tmp_path / "answers.csv").write_text(SAVED[form](TABLE))
    assert final(solved(str(path))) == final(solved()) == FINAL


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("mturk-batch", "Answer.urgent.*WorkerId.*HITId"),
        ("label-studio", "choice.*annotator.*'id'"),
    ],
)
def test_exports_are_read_by_their_own_columns(name, columns):
    result = solved(str(FILES / f"{name}.csv"))
    assert pd.Series(result.summary["notes"]).str.contains(columns).any()
    assert (result.summary["crowd"]["items"], result.summary["crowd"]["labelers"]) == (6, 3)


def test_rejected_work_is_left_out_and_several_answers_must_be_chosen_among():
    batch = TABLE.set_axis(["HITId", "WorkerId", "Answer.pet"], axis=1).assign(
        AssignmentStatus=["Rejected"] * 2 + ["Approved"] * 4
    )
    assert final(solved(batch))["q1"] == "dog"
    with pytest.raises(InputError, match=r"`label` \(Answer.pet, Answer.comment\)"):
        solved(batch.assign(**{"Answer.comment": "fine"}))


@pytest.mark.parametrize(("rule", "label"), [("last", "dog"), ("first", "fox")])
def test_repeated_labels_follow_the_stated_rule(rule, label):
    result = solved(pd.concat([TABLE, frame(["q3 bo dog", "q2 cy dog"])]), repeats=rule)
    assert final(result)["q3"] == label and result.summary["crowd"]["labels"] == 6
    assert (
        f"1 of those differed from it. The {rule} in the file counts" in result.summary["notes"][1]
    )


@pytest.mark.parametrize("command", ["run", "solve", "audit", "compare"])
@pytest.mark.parametrize(
    "rows",
    [["q1 ann cat", "q2 ann dog"], ["q1 ann cat", "q1 bo cat", "q1 cy dog"], ["q1 ann cat"]],
    ids=["one labeler", "one item", "one label"],
)
def test_the_smallest_crowds_give_their_one_right_answer(rows, command, tmp_path):
    scenario = crowd({"path": frame(rows), "truth": truth(q1="cat")}, replications=2)
    if command == "compare":
        with pytest.raises(InputError, match="one item to give away and one to score"):
            misreport.compare(scenario)
        scenario["profile"] = {"path": frame([*rows, "q3 ann cat", "q3 di cat"])}
        scenario["stress"] = {"shares": [0.5], "gold": []}
    result = getattr(misreport, command)(scenario, out=tmp_path / "out")
    assert command != "run" or result.summary["accuracy"] == 1
    assert command != "solve" or final(result)["q1"] == "cat"
    assert "nan" not in " ".join(result.findings) and misreport.report(result).exists()


def test_a_class_that_nobody_uses_is_never_chosen_and_counts_as_missed():
    listed = misreport.solve(crowd({"path": TABLE, "classes": ["yak", "cat", "dog", "fox"]}))
    assert "yak" not in final(listed).values()
    result = solved(pd.concat([TABLE, frame(["q4 bo cat"])]), truth=truth(**FINAL, q4="yak"))
    assert result.summary["mechanisms"]["majority"]["accuracy"] == 0.75
    assert "no labeler ever gave the answer 'yak'" in result.summary["warnings"][0]


def test_a_partial_truth_scores_its_items_and_names_the_unknown_ones():
    result = solved(truth=truth(q1="CAT", q2="fox", q9="dog"))
    assert result.summary["mechanisms"]["majority"]["accuracy"] == 0.5
    assert "left out 1 item that nobody labelled (q9)" in result.summary["warnings"][0]


@pytest.mark.parametrize(
    ("table", "profile", "message"),
    [
        (
            TABLE,
            {"truth": truth(a="cat")},
            "none of its items was labelled. It has 'a', and the crowd 'q1'",
        ),
        (
            TABLE,
            {"truth": truth(q1="feline", q2="dog")},
            "'feline', which no labeler gave, and never 'cat'",
        ),
        (
            TABLE,
            {"classes": ["cat", "dog"]},
            "row 6, column 'label': 'fox' is not among the `classes`",
        ),
        (
            pd.concat([TABLE, frame(["q3 bo dog"])]),
            {"repeats": "refuse"},
            "row 7: .* another label in row 6",
        ),
        (frame([f"q{n % 9} w{n % 4} remark-{n}" for n in range(30)]), {}, "looks like free text"),
        (TABLE.assign(worker=[None, *"abcde"]), {}, "row 1: no labeler in column 'worker'"),
        (TABLE.assign(label=["1.1", "1.10"] * 3), {}, "is the same number as"),
        (TABLE.assign(label='{"choices": ["a", "b"]}'), {}, "holds several answers"),
        (TABLE.assign(label=[*"12-121"]), {}, "row 3, .*'-' is among numbers.*`missing`"),
        (TABLE.assign(label=None), {}, "there are no labels"),
        (
            TABLE.set_axis(list("xyz"), axis=1),
            {},
            "`item` or `labeler`.*With a row per label",
        ),
    ],
)
def test_a_wrong_table_gets_one_line(table, profile, message):
    with pytest.raises(InputError, match=message) as refusal:
        solved(table, **profile)
    assert "\n" not in str(refusal.value)


def test_a_listed_class_is_a_class_however_it_is_spelt():
    table = TABLE.replace({"cat": "1.1", "dog": "1.10", "fox": "N/A"})
    assert final(solved(table, classes=["1.1", "1.10", "N/A"])) == {
        "q1": "1.1",
        "q2": "1.10",
        "q3": "N/A",
    }
    table = TABLE.replace("fox", "N/A")
    with pytest.raises(InputError, match=r"'N/A' may be a class.*`missing`"):
        solved(table)
    assert final(solved(table, missing=[]))["q3"] == "N/A"
    assert "q3" not in final(solved(table, missing="N/A"))


@pytest.mark.parametrize("form", ["column", "series", "other spelling"])
def test_the_truth_may_come_in_other_forms(form):
    table, answers = TABLE.replace({"q1": "001", "q2": "002", "q3": "Q3"}), ["cat", "dog", "cat"]
    series = pd.Series(answers, ["001", "002", "Q3"])
    given = {
        "column": {"label": "gold"},
        "series": {"path": series},
        "other spelling": {"path": series.set_axis(["1", "2.0", "q3"])},
    }
    result = solved(table.assign(gold=table["item"].map(series)), truth=given[form])
    assert result.summary["mechanisms"]["majority"]["accuracy"] == pytest.approx(2 / 3)


def test_label_studios_choice_is_not_passed_over_for_a_column_of_notes():
    export = pd.DataFrame({"annotation_id": range(4), "annotator": [1, 2] * 2, "id": [1, 1, 2, 2]})
    export = export.assign(choice=["a", "a", "b", "b"], notes=["blurry", None, None, None])
    assert final(solved(export)) == {"1": "a", "2": "b"}


def test_mixed_spellings_of_yes_and_no_are_pointed_out():
    result = solved(TABLE.assign(label=["yes", "Y", "no", "no", "FALSE", "yes"]))
    [warning] = result.summary["warnings"]
    assert "false, no, y, yes are read as just yes and no" in warning
    assert solved(TABLE.replace("fox", "dog")).summary["warnings"] == []


def test_a_stray_remark_among_the_labels_is_pointed_out():
    rows = [f"q{n} w{n % 4} {'ab'[n % 2]}" for n in range(200)] + ["q0 w1 unsure-really"]
    assert "row 201, column 'label': 'unsure-really'" in solved(frame(rows)).summary["warnings"][0]


def test_solve_writes_files_that_a_spreadsheet_will_not_run(tmp_path):
    frame(["=1+1 @ann -cmd", "q2 bo +x"]).to_csv(tmp_path / "answers.csv", index=False)
    (scenario := tmp_path / "crowd.toml").write_text('game = "crowd"\nprofile.path = "answers.csv"')
    assert invoke(["solve", str(scenario), "--out", str(tmp_path / "out")]) == 0
    labels, labelers = ((tmp_path / "out" / f"{n}.csv").read_text() for n in ("labels", "labelers"))
    assert labels.startswith("item,label,confidence") and "'=1+1,'-cmd," in labels
    assert labelers.startswith("labeler,labels,suspicion") and "'@ann,1," in labelers
    assert "cannot show intent" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_a_solution_never_replaces_the_table_that_it_read(tmp_path):
    TABLE.to_csv(path := tmp_path / "labels.csv", index=False)
    with pytest.raises(InputError, match="the scenario reads its labels"):
        misreport.solve(crowd({"path": str(path)}), out=tmp_path, overwrite=True)


def test_the_labeling_games_refusal_of_a_sparse_table_points_here():
    scenario = {"game": "labeling", "profile": {"path": TABLE[:5]}, "concepts": {"kind": "any"}}
    with pytest.raises(InputError, match='use game = "crowd"'):
        misreport.run(scenario)


def test_the_note_on_a_column_of_answers_names_a_key_that_works():
    scenario = crowd({"path": TABLE.assign(gold=TABLE["item"].map(FINAL))})
    notes = " ".join(misreport.solve(scenario).summary["notes"])
    key = re.search(r'set ([\w.]+) = "gold"', notes)[1]
    assert (
        "accuracy is 100.0%" in misreport.solve(misreport.load(scenario, {key: "gold"})).findings[0]
    )
