"""Files in the shape of public ones are read rightly, or refused by what they are."""

import csv
import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import misreport
from misreport import InputError
from tests.games import labeling, talk, vote

FILES = Path(__file__).parent / "files"
LUNCH = (FILES / "lunch.soc").read_text()


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def labelled(path, kind="any", **keys):
    scenario = {"game": "labeling", "profile": {"path": path, **keys}, "concepts": {"kind": kind}}
    return misreport.solve(scenario).summary


def learnt(path, **data):
    prior = {"data": {"path": path, **data}, "model": "ridge", "draws": 4}
    return misreport.solve(talk(prior=prior)).summary


def test_a_batch_file_whose_rows_omit_the_last_cells():
    keys = {"item": "HITId", "labeler": "WorkerId", "label": "Answer.urgent"}
    summary = labelled(FILES / "mturk-batch.csv", **keys)
    assert summary["optimal_risk"] == pytest.approx(4 / 18)
    assert "read 18 labels" in summary["notes"][0]
    assert "stops short of Approve, Reject" in summary["notes"][1]


def test_short_rows_of_as_many_words_as_their_header_are_not_split_at_spaces(saved):
    content = "ward name,for,against,note\n" + "".join(f"Ward {n},2,1\n" for n in range(12))
    summary = misreport.solve(vote(profile={"path": saved(content)})).summary
    assert summary["optimal_risk"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,for,against,note\na,2,1\nb,0,2\nc,1", "row 4.*cut off"),
        ("name,for,against,note\na,2,1,new\nb,0,2\nc,1,1,old\n", "row 3: 3 cells.*`ragged`"),
        ("full name for against\na 2 1\nb 0 2\n", "row 2: 3 cells"),
    ],
)
def test_other_short_rows_are_refused(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        misreport.solve(vote(profile={"path": saved(content)}))


@pytest.mark.parametrize("name", ["lunch.soc", "lunch.txt", "lunch", "lunch.gz"])
def test_rankings_under_any_name_and_with_one_that_nobody_holds(saved, name):
    content = gzip.compress(LUNCH.encode()) if name.endswith(".gz") else LUNCH
    summary = labelled(saved(content, name), "rankings")
    assert summary["optimal_risk"] == pytest.approx(31 / 69)
    assert "23 voters" in summary["notes"][0]


def test_rankings_of_no_voters_are_refused(saved):
    with pytest.raises(InputError, match="there are no rankings"):
        labelled(saved("0: 1,2\n0: 2,1\n", "none.soc"), "rankings")


def test_an_annotations_number_is_not_its_label():
    assert labelled(FILES / "label-studio.csv")["optimal_risk"] == pytest.approx(4 / 18)


def test_a_label_given_by_its_code_is_still_found(saved):
    content = "task_id,worker_id,label_id\n1,1,0\n1,2,1\n2,1,1\n2,2,1\n"
    assert labelled(saved(content))["optimal_risk"] == pytest.approx(1 / 4)


ARFF = "% Loans\n@RELATION loans\n@attribute x numeric\n@attribute ok {yes,no}\n@data\n"
ROWS = "1.5,yes\n0.5,no\n2.5,yes\n0.1,no\n" * 3


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ((FILES / "dense.libsvm").read_text(), "LIBSVM"),
        ("# sparse\n1 3:1 7:2e-3\n0\n0 1:.5 # a remark\n", "LIBSVM"),
        (ARFF + ROWS, "ARFF"),
        (LUNCH, "PrefLib"),
    ],
    ids=lambda value: value if value.isalpha() else "",
)
def test_other_formats_are_refused_by_name(saved, content, kind):
    with pytest.raises(InputError, match=f"table.txt: .* {kind} "):
        learnt(saved(content))


def test_keys_settle_that_a_file_is_a_plain_table(saved):
    assert learnt(saved(ARFF + ROWS), skip_rows=5)["data"]["rows"] == 12
    assert learnt(saved("1 10:30\n2 11:45\n" * 6), separator=" ")["data"]["rows"] == 12


@pytest.mark.parametrize("title", ["", "Exported on the first of May\n\n"])
@pytest.mark.parametrize("share", [0.7, 1])
@pytest.mark.parametrize(
    ("separator", "inner"), [(a, b) for a in ",;\t| " for b in ",;| " if a != b]
)
def test_cells_that_hold_another_separator_are_split_as_the_header_is(
    saved, separator, inner, share, title
):
    tags = [inner.join(str(n % 2 + k) for k in range(5)) for n in range(int(20 * share))]
    tags += ["0"] * (20 - len(tags))
    rows = [("tags", "ok"), *((cell, "no" if n % 3 else "yes") for n, cell in enumerate(tags))]
    path = saved(title + "".join(separator.join(row) + "\n" for row in rows))
    summary = learnt(path, features=["tags"])
    assert (summary["data"]["rows"], summary["data"]["features"]) == (20, len(set(tags)))


def test_a_title_of_as_many_words_as_each_row_is_no_header(saved):
    rows = "".join(f"Ward {n},2,1\nPark {n},0,2\n" for n in range(6))
    content = "Strike ballot\nward name,for,against\n" + rows
    summary = misreport.solve(vote(profile={"path": saved(content)})).summary
    assert summary["optimal_risk"] == pytest.approx(2 / 5)


def test_a_line_that_may_be_a_title_or_a_header_needs_the_separator(saved):
    path = saved("Strike ballot\n" + "".join(f"Ward {n},{n},{n % 2}\n" for n in range(12)))
    with pytest.raises(InputError, match=r"between the cells.*`separator`"):
        learnt(path)
    assert learnt(path, separator=",")["data"]["rows"] == 12


def applications(rows, **columns):
    x = np.random.default_rng(0).normal(size=rows)
    return pd.DataFrame({**columns, "x": x, "ok": np.arange(rows) % 2})


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ([f"L{n}" for n in range(4_000)], "looks like an identifier"),
        (pd.date_range("2010-01-01", periods=2_000).repeat(2), "holds dates"),
    ],
    ids=["names", "dates"],
)
def test_thousands_of_identifiers_are_not_trained_on(saved, values, problem):
    path = saved(applications(4_000, id=values).to_csv(index=False))
    summary = learnt(path)
    assert summary["data"]["features"] == 1
    assert summary["responses"] == learnt(path, drop=["id"])["responses"]
    [warning] = summary["warnings"]
    assert f"'id' {problem}" in warning and "left out" in warning


def test_identifiers_that_are_asked_for_are_trained_on():
    table = applications(1_001, id=[f"L{n}" for n in range(1_001)])
    assert learnt(table, features=["id", "x"])["data"]["features"] == 1_002


@pytest.mark.slow
def test_too_many_columns_are_refused(saved):
    header = ",".join(f"x{n}" for n in range(5_001)) + ",ok\n"
    path = saved(header + "".join("1.5," * 5_001 + f"{n % 2}\n" for n in range(12)))
    assert learnt(path, features=["x1"])["data"]["rows"] == 12
    with pytest.raises(InputError, match=r"5,001 columns.*`features`"):
        learnt(path)
    with pytest.raises(InputError, match=r"5,001 columns.*`features`"):
        learnt(pd.read_csv(path, nrows=4))


def test_reading_leaves_the_csv_modules_limit_as_it_was(saved):
    start = f"name,for,against\n{'a' * 5_000},2,1\n"
    usual = csv.field_size_limit(1_000)
    try:
        summary = misreport.solve(vote(profile={"path": saved(start + "b,0,2\n")})).summary
        assert summary["optimal_risk"] == pytest.approx(2 / 5)
        assert csv.field_size_limit() == 1_000
        with pytest.raises(InputError, match="does not close"):
            misreport.solve(vote(profile={"path": saved(start + '"b,0,2\n')}))
        assert csv.field_size_limit() == 1_000
    finally:
        csv.field_size_limit(usual)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,label\n!!!,spam\n...,ham\n", "train: its texts hold no words"),
        ("text,label\nwin,spam\ncash,spam\n", "train: all its rows have the same label"),
    ],
)
def test_training_text_that_teaches_nothing_gets_one_line(saved, content, cause):
    profile = {"labels": [[1, 0]], "features": {"text": ["win cash", "hello"]}}
    concepts = {"kind": "classifiers", "train": {"path": saved(content), "label": "label"}}
    with pytest.raises(InputError, match=cause):
        misreport.solve(labeling(None, None, profile=profile, concepts=concepts))
