"""Crowds as platforms export them, and as people keep them in a sheet."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import misreport
from misreport import InputError
from misreport.games.crowd.profiles import profile_of
from misreport.scenarios.readers import words
from tests.crowd.tables import crowd, frame

FILES = Path(__file__).parents[1] / "scenarios" / "files"
TABLE = frame(["q1 ann cat", "q1 bo cat", "q1 cy dog", "q2 ann dog", "q2 cy dog", "q3 bo fox"])


def read(source, **keys):
    """The triples of item, labeler and label, and the truth by item."""
    is_scenario = isinstance(source, Path) and source.suffix == ".toml"
    profile = profile_of(misreport.load(source if is_scenario else crowd({"path": source, **keys})))
    labels, names = profile.labels, profile.labels.names
    places = zip(labels.items, labels.labelers, labels.labels, strict=True)
    truth = {names.items[i]: names.classes[c] for i, c in enumerate(profile.truth) if c >= 0}
    return {(names.items[i], names.labelers[w], names.classes[c]) for i, w, c in places}, truth


def triples(table, *columns):
    return set(table[[*columns] or table.columns].astype(str).itertuples(index=False, name=None))


def solved(source, **keys):
    return misreport.solve(crowd({"path": source, **keys}, mechanism="majority")).summary


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def test_neutral_is_not_false():
    summary = solved(FILES / "three-classes.csv", truth={"path": FILES / "three-classes-truth.csv"})
    assert summary["mechanisms"]["majority"]["accuracy"] == pytest.approx(1 / 3)
    two = TABLE.replace({"cat": "T", "dog": "F", "fox": "F"})
    truth = {"path": pd.Series({"q1": "T", "q2": "N", "q3": "F"})}
    assert read(two, truth=truth)[1] == {"q1": "T", "q2": "N", "q3": "F"}


def test_last_items_called_sum_and_mean_are_items(saved):
    table = pd.DataFrame({"item": ["max", "max", "sum", "mean"], "worker": [1, 2, 1, 2]})
    table["label"] = [0, 1, 1, 0]
    assert read(saved(table.to_csv(index=False)))[0] == triples(table)


@pytest.mark.parametrize("header", ["photo,2024\n", "photo,species\n", ""])
@pytest.mark.parametrize("classes", [["cat", "dog", "dog"], ["0", "1", "1"]])
def test_the_first_row_of_a_truth(saved, header, classes):
    truth = {f"task{n}": classes[n % 3] for n in range(1, 7)}
    answers = frame([f"{item} ann {label}" for item, label in truth.items()])
    path = saved(header + "".join(f"{item},{label}\n" for item, label in truth.items()))
    assert read(answers, truth={"path": path})[1] == truth


def test_a_first_row_that_could_be_either_needs_header(saved):
    path, keys = (
        saved("cover.jpg,Ann,cat\nimg1.jpg,Bo,dog\n"),
        {"item": 0, "labeler": 1, "label": 2},
    )
    with pytest.raises(InputError, match="`header`"):
        read(path, **keys)
    assert [len(read(path, **keys, header=header)[0]) for header in (True, False)] == [1, 2]


def test_unused_columns_may_have_arrows_types():
    odd = {"lists": [[1]] * 6, "waits": [pd.Timedelta(days=1)] * 6, "records": [{"a": 1}] * 6}
    columns = {name: pd.arrays.ArrowExtensionArray(pa.array(v)) for name, v in odd.items()}
    assert read(TABLE.assign(**columns))[0] == triples(TABLE)


def test_a_tasks_own_field_is_not_its_answer():
    path = FILES / "label-studio-with-data.csv"
    export = pd.read_csv(path)
    assert read(path)[0] == triples(export, "id", "annotator", "topic")
    assert read(path, label="label")[0] == triples(export, "id", "annotator", "label")
    plain = export[["id", "annotator", "label", "topic"]].rename(columns={"id": "task"})
    for table in (plain, export.drop_duplicates("id")):
        with pytest.raises(InputError, match=r"`label` \(label.*topic"):
            read(table)


def test_rejected_work_is_left_out_before_classes_are_found():
    assert len(read(FILES / "tainted.toml")[0]) == 16
    summary = solved(FILES / "mturk-rejected-spam.csv")
    assert "asdf" not in str(summary) and "rows of rejected work" in " ".join(summary["notes"])
    assert "asdf" in {
        label for *_, label in read(FILES / "mturk-rejected-spam.csv", rejected={})[0]
    }


def test_the_labeling_game_leaves_rejected_work_out_too():
    profile = {"path": FILES / "tainted.csv", "item": "_unit_id", "labeler": "_worker_id"}
    scenario = {"game": "labeling", "profile": profile, "concepts": {"kind": "any"}}
    scenario["profile"]["label"] = "relevant"
    assert "read 16 labels" in misreport.solve(scenario).summary["notes"][0]


@pytest.mark.parametrize(
    ("column", "out", "kept"), [("state", "Rejected", "ok"), ("is_spammer", 1, 0)]
)
def test_another_platforms_rejections_are_pointed_out(column, out, kept):
    table = TABLE.assign(**{column: [out] + [kept] * 5})
    assert f"'{column}'" in solved(table)["warnings"][0]
    assert read(table, rejected={column: out})[0] == triples(TABLE[1:])


def test_a_wide_sheet():
    sheet = pd.read_csv(FILES / "wide-sheet.csv")
    expected = triples(sheet.melt("item"))
    assert read(FILES / "wide-sheet.csv")[0] == expected
    assert read(sheet.set_index("item").T.rename_axis("who"), labeler="who")[0] == expected
    with_more = sheet.assign(gold=sheet["rater_a"], text=[f"about {n}" for n in sheet["item"]])
    with pytest.raises(InputError, match=r"'text' may not hold the labels.*`label`"):
        read(with_more, truth={"label": "gold"})
    with pytest.raises(InputError, match="'remarks' may not hold the labels"):
        read(sheet.assign(remarks="checked"), item="item")
    labels, truth = read(with_more, label=[1, 2, 3], truth={"label": "gold"})
    assert labels == expected and set(truth.items()) == triples(sheet, "item", "rater_a")


def test_votes_for_each_class_are_not_taken_for_labelers():
    with pytest.raises(InputError, match="set only `item`"):
        read(pd.DataFrame({"item": ["q1", "q2"], "cat": [2, 0], "dog": [1, 3]}))


def test_a_row_for_each_label_is_not_taken_for_a_wide_sheet():
    table = pd.DataFrame({"photo": [1, 1, 2, 2], "who": [1, 2, 1, 2], "said": [2, 1, 1, 1]})
    with pytest.raises(InputError, match="set `item`, `labeler` and `label`"):
        read(table, item="photo")


def test_label_studios_json(saved):
    tasks = json.loads((FILES / "label-studio.json").read_text())
    expected = {
        (str(task["id"]), str(each["completed_by"]), each["result"][0]["value"]["choices"][0])
        for task in tasks
        for each in task["annotations"]
    }
    assert read(FILES / "label-studio.json")[0] == expected
    tasks[0]["annotations"].append({"completed_by": 9, "was_cancelled": True, "result": []})
    tasks.append({"id": 99, "data": {"text": "unseen"}, "annotations": []})
    remark = {"from_name": "why", "type": "textarea", "value": {"text": ["blurry"]}}
    tasks[1]["annotations"][0]["result"].append(remark)
    path = saved(gzip.compress(json.dumps(tasks, indent=1).encode()))
    with pytest.raises(InputError, match=r"`label` \(result.s, result.why.text\)"):
        read(path)
    assert read(path, label="result.s")[0] == expected


def test_a_label_on_each_line():
    path = FILES / "one-label-a-line.jsonl"
    assert read(path)[0] == triples(pd.read_json(path, lines=True))


@pytest.mark.parametrize("keys", [{"orient": "records"}, {"orient": "records", "lines": True}, {}])
def test_json_as_pandas_saves_it(saved, keys):
    assert read(saved(TABLE.to_json(**keys)))[0] == triples(TABLE)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"item": 1}\n{"item": ', "line 2: the JSON is cut off"),
        ('[{"item": 1}, 2]', "no table"),
        ('{"a": [1], "b": [1, 2]}', "no table"),
    ],
)
def test_json_that_is_no_table(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(content))


def test_an_answer_in_a_json_cell():
    batch = pd.read_csv(FILES / "mturk-json-cell.csv")
    batch["pet"] = [json.loads(c)[0]["category"]["label"] for c in batch["Answer.taskAnswers"]]
    for keys in ({}, {"label": "Answer.taskAnswers"}, {"label": "Answer.taskAnswers.category"}):
        found = read(FILES / "mturk-json-cell.csv", **keys)[0]
        assert found == triples(batch, "HITId", "WorkerId", "pet")
    rated = TABLE.assign(label=[3, 3, 1, 2, 2, 5])
    export = rated.set_axis(["id", "annotator", "stars"], axis=1).assign(annotation_id=range(6))
    export["stars"] = [json.dumps([{"rating": stars}]) for stars in rated["label"]]
    assert read(export)[0] == triples(rated)


def test_ticked_boxes():
    batch = pd.read_csv(FILES / "mturk-ticked-boxes.csv")
    boxes = batch.filter(like="Answer.pet.").rename(columns=lambda title: title[11:])
    expected = triples(batch.assign(pet=boxes.idxmax(axis=1)), "HITId", "WorkerId", "pet")
    assert read(FILES / "mturk-ticked-boxes.csv")[0] == expected
    people = batch[["HITId", "WorkerId"]]
    cells = [json.dumps([{"pet": row}]) for row in boxes.to_dict("records")]
    assert read(people.assign(**{"Answer.taskAnswers": cells}))[0] == expected
    assert read(people.join(boxes.astype(int)), label=list(boxes))[0] == expected
    with pytest.raises(InputError, match="row 1: several boxes are ticked"):
        read(batch.assign(**{"Answer.pet.cat": True}))


def test_toloka():
    export = TABLE.set_axis(["INPUT:image", "ASSIGNMENT:worker_id", "OUTPUT:pet"], axis=1)
    export["ASSIGNMENT:status"] = ["REJECTED"] + ["APPROVED"] * 5
    assert read(export)[0] == triples(TABLE[1:])


def test_an_items_name_may_span_columns():
    table = TABLE.assign(batch=["a", "a", "b", "a", "a", "a"])
    truth = {"path": table[2:4].rename(columns={"label": "truth"}), "item": ["batch", "item"]}
    labels, truth = read(table, item=["batch", "item"], truth=truth)
    assert {item for item, *_ in labels} == {"a, q1", "b, q1", "a, q2", "a, q3"}
    assert truth == {"b, q1": "dog", "a, q2": "dog"}


def test_a_last_cell_on_some_rows_only():
    labels, truth = read(FILES / "optional-gold.toml")
    assert (len(labels), truth) == (8, {"10": "a"})
    keys = {"header": False, "labeler": 0, "item": 1, "label": 2}
    with pytest.raises(InputError, match="`ragged`"):
        read(FILES / "optional-gold.csv", **keys)
    assert read(FILES / "optional-gold.csv", **keys, ragged=True)[0] == labels


def test_whole_number_names_are_not_spelt_out_to_be_read(monkeypatch):
    spelt, spell = [], words.spelt
    monkeypatch.setattr(words, "spelt", lambda cell: spelt.append(cell) or spell(cell))
    items = 2**60 + np.arange(5000)  # which no float tells apart
    answers = pd.DataFrame({"task": items, "worker": items % 7, "label": items % 3})
    truth = answers[["task", "label"]][::-1]
    result = misreport.run(crowd({"path": answers, "truth": {"path": truth}}, mechanism="majority"))
    assert result.summary["accuracy"] == 1 and len(spelt) < 100
    assert read(answers)[0] == triples(answers)


def test_a_truth_is_joined_by_the_crowds_own_heading_and_never_by_position(saved):
    table = frame(["0 ann cat", "1 ann dog", "2 ann cat"]).rename(columns={"item": "photo"})
    truth = ",photo,truth\n0,1,dog\n1,2,cat\n"
    assert read(table, item="photo", truth={"path": saved(truth)})[1] == {"1": "dog", "2": "cat"}
    with pytest.raises(InputError, match="Set `item`"):
        read(table, item="photo", truth={"path": saved(truth.replace("photo", "pic"))})


@pytest.mark.parametrize(
    ("boxes", "classes"),
    [
        (["Pos.", "Neg.", "Not sure."], None),
        (["0.5", "1.5", "2.5"], None),
        (["Answer.a.on", "Answer.b.on", "Answer.c.on"], ["a", "b", "c"]),
    ],
)
def test_a_box_keeps_the_points_in_its_name(boxes, classes):
    table = pd.DataFrame(np.eye(3, dtype=int), columns=boxes).assign(item=[1, 2, 3], worker="w")
    assert [label for *_, label in sorted(read(table, label=boxes)[0])] == (classes or boxes)


@pytest.mark.parametrize(
    "content",
    [
        "item,rater_a,rater_b,gold_label\nq1,cat,dog,cat\nq2,dog,dog,dog\n",
        "item,ann,bo,FinalAnswer\nq1,cat,dog,cat\nq2,dog,dog,dog\n",
        "item,worker_1,label_1,worker_2,label_2\nq1,Ann,cat,Bo,cat\nq2,Bo,dog,Ann,cat\n",
        "image,votes_cat,votes_dog\nq1,2,1\nq2,1,2\n",
        "id,annotator,annotation_id,pet,rating\n1,a,1,cat,1\n1,b,2,dog,2\n",
        '{"item": 1, "worker": 1, "label": [1, 2]}\n{"item": 2, "worker": 1, "label": [1]}',
    ],
)
def test_other_columns_and_several_answers_are_not_taken_for_labels(saved, content):
    with pytest.raises(InputError, match=r"`label`|several answers"):
        read(saved(content))


def test_odd_but_clear_inputs(saved):
    assert read(TABLE.set_index(["item", "worker"])["label"])[0] == triples(TABLE)
    unsure = TABLE.replace("fox", "?")
    assert read(unsure, classes=["cat", "dog", "?"])[0] == triples(unsure)
    halved = saved(r'{"item": "\ud83d\ude00", "worker": "a\ud83d", "label": "cat"}')
    assert read(halved)[0] == {("😀", "a\ufffd", "cat")}
    titled = saved("Pet study,2024,round 2\nitem,w0,w1,w2\nq1,cat,cat,dog\nq2,dog,cat,dog\n")
    assert len(read(titled)[0]) == 6
    graded = frame(["q1 ann Average", "q2 ann Poor", "q3 ann Good"])
    truth = saved("item,truth,note\nq1,Average,\nq2,Poor,b\nq3,Good,c\n")
    assert read(graded, truth={"path": truth})[1]["q1"] == "Average"
