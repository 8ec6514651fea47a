"""DataFrames and Parquet files, as pandas makes them, are read with their own types."""

import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import misreport
from misreport import InputError
from tests.games import talk, vote

ROWS = 60
X = np.random.default_rng(0).normal(size=ROWS).round(3)
THIRDS = np.arange(ROWS) % 3
LOANS = pd.DataFrame({"x": X, "ok": X + np.random.default_rng(1).normal(size=ROWS) > 0})


def scenario(table, **data):
    prior = {"data": {"path": table, "target": "ok", **data}, "model": "ridge", "draws": 8}
    return talk(prior=prior, bias={"sd": 0.1})


def solved(table, **data):
    return misreport.solve(scenario(table, **data)).summary


def assert_same_models(summary, expected):
    assert summary["data"] == expected["data"]
    assert summary["responses"] == expected["responses"]


@pytest.fixture(params=["DataFrame", "Parquet"])
def given(request, tmp_path):
    """Hands a table over as it is, or as the file that pandas writes."""

    def saved(frame):
        frame.to_parquet(tmp_path / "table.parquet")
        return tmp_path / "table.parquet"

    return saved if request.param == "Parquet" else lambda frame: frame


def thirds(*values, dtype=object):
    return pd.Series([values[third] for third in THIRDS], dtype=dtype)


CATEGORIES = {
    "integers": pd.Categorical(THIRDS),
    "fractions": pd.Categorical(THIRDS / 2),
    "numerals": thirds("1.5", "2.5", "3.5", dtype="category"),
    "postcodes": thirds("02139", "10001", "94110"),
    "postcodes of two countries": thirds("02139", "10001", "K1A 0B1"),
    "periods": pd.period_range("2024-01", periods=3, freq="M")[THIRDS],
    "intervals": pd.interval_range(0, 3)[THIRDS],
}
ONLY_IN_MEMORY = {
    "cut": pd.cut(THIRDS, 3),
    "mixed categories": thirds(1, 2.5, "many", dtype="category"),
    "mixed objects": thirds(1, 2.5, "many"),
    "sparse": pd.arrays.SparseArray(thirds("a", "b", "c"), fill_value="a"),
}


@pytest.mark.parametrize("kind", CATEGORIES)
def test_categories_stay_categories(given, kind):
    summary = solved(given(LOANS.assign(extra=CATEGORIES[kind])))
    assert_same_models(summary, solved(LOANS.assign(extra=thirds("a", "b", "c"))))


@pytest.mark.parametrize("kind", ONLY_IN_MEMORY)
def test_categories_that_parquet_lacks_are_kept_in_the_folder(kind, tmp_path):
    misreport.solve(scenario(LOANS.assign(extra=ONLY_IN_MEMORY[kind])), out=tmp_path)
    expected = solved(LOANS.assign(extra=thirds("a", "b", "c")))
    assert_same_models(misreport.solve(tmp_path).summary, expected)


def test_periods_are_known_to_a_process_that_has_seen_none(tmp_path):
    LOANS.assign(extra=CATEGORIES["periods"]).to_parquet(tmp_path / "loans.parquet")
    code = f"import misreport; print(misreport.solve({scenario(str(tmp_path / 'loans.parquet'))}))"
    assert "'extra' holds dates" in subprocess.check_output([sys.executable, "-c", code], text=True)


NUMBERS = {
    "sparse": pd.arrays.SparseArray(thirds(0, 1.234, None, dtype=float), fill_value=0),
    "single precision": thirds(0, 1.234, None, dtype="float32"),
    "nullable": thirds(0, 1.234, None, dtype="Float64"),
    "Arrow": thirds(0, 1.234, None, dtype="double[pyarrow]"),
    "objects": thirds(0, 1.234, pd.NA),
    "decimals": thirds(Decimal(0), Decimal("1.234"), None),
    "a sentinel": thirds(0, 1.234, -99, dtype=float),
}


@pytest.mark.parametrize("kind", NUMBERS)
def test_numbers_stay_numbers_whatever_the_decimal_mark(kind, tmp_path):
    LOANS.assign(extra=thirds(0, 1.234, None)).to_csv(tmp_path / "loans.csv", index=False)
    summary = solved(LOANS.assign(extra=NUMBERS[kind]), decimal=",", missing=["-99"])
    assert_same_models(summary, solved(tmp_path / "loans.csv"))
    assert summary["warnings"] == []


def test_python_integers_are_numbers():
    summary = solved(LOANS.assign(extra=thirds(1, 5, None)))
    assert_same_models(summary, solved(LOANS.assign(extra=thirds(1, 5, None, dtype=float))))


@pytest.mark.parametrize("texts", [("0.5", "1", "?"), ("50%", "100%", None), ("$0.50", "$1", "")])
def test_amounts_that_pandas_left_as_text_are_numbers_and_that_is_told(given, texts):
    summary = solved(given(LOANS.assign(extra=thirds(*texts))))
    assert_same_models(summary, solved(LOANS.assign(extra=thirds(0.5, 1, None, dtype=float))))
    [warning] = summary["warnings"]
    assert "'extra'" in warning and "read as numbers" in warning


def test_digits_stored_as_text_are_told_to_be_categories(given):
    [warning] = solved(given(LOANS.assign(extra=thirds("1", "2", "3"))))["warnings"]
    assert "'extra'" in warning and "read as categories" in warning and "to_numeric" in warning


def test_digits_stored_as_text_serve_where_only_numbers_can():
    counts = pd.DataFrame({"name": ["a", "b"], "for": ["2", "0"], "against": ["1", "2"]})
    summary = misreport.solve(vote(profile={"path": counts})).summary
    assert summary["optimal_risk"] == pytest.approx(2 / 5)


def test_an_ordered_target_has_its_greatest_class_as_positive(given):
    grades = pd.qcut(X, 3, labels=["low", "middle", "high"])
    notes = " ".join(solved(given(LOANS.assign(ok=grades)))["notes"])
    assert "(low, middle, high); 'high' is positive" in notes


def test_a_categorical_target_of_fractions_has_classes(given):
    assert "3 classes" in " ".join(solved(given(LOANS.assign(ok=CATEGORIES["fractions"])))["notes"])


UNUSED = {
    "lists": [[1, n] for n in range(ROWS)],
    "records": [{"a": n} for n in range(ROWS)],
    "bytes": [b"\xff\x00"] * ROWS,
    "times": pd.date_range("2024-01-01", periods=ROWS, tz="UTC"),
    "waits": pd.to_timedelta(THIRDS, "D"),
    "nothing": None,
}


def test_unused_columns_may_be_of_any_type(given):
    table = given(LOANS.assign(**UNUSED))
    assert_same_models(solved(table, features=["x"]), solved(LOANS))
    disclosed = misreport.disclose(scenario(table, features=["x"])).table
    assert disclosed["x"].tolist() == X.tolist() and disclosed["lists"][5] == "[1, 5]"
    counts = pd.DataFrame({**UNUSED, "for": 2, "against": 1})
    summary = misreport.solve(vote(profile={"path": given(counts)})).summary
    assert summary["optimal_risk"] == pytest.approx(1 / 3)


def test_unused_columns_may_hold_any_python_object():
    odd = {"complex": X * 1j, "sets": [{1}] * ROWS, "vast": [10**30] * ROWS, "code": [len] * ROWS}
    assert_same_models(solved(LOANS.assign(**odd), features=["x"]), solved(LOANS))


def test_lists_are_no_feature(tmp_path):
    LOANS.assign(lists=UNUSED["lists"]).to_parquet(tmp_path / "loans.parquet")
    with pytest.raises(InputError, match=r"'lists'.*not numbers or text.*`drop`"):
        solved(tmp_path / "loans.parquet")


INDEXES = {
    "repeats": pd.Index(THIRDS),
    "dates": pd.date_range("2024-01-01", periods=ROWS, name="day"),
    "periods": pd.period_range("2024-01", periods=ROWS, freq="M", name="month"),
    "intervals": pd.interval_range(0, ROWS, name="band"),
    "levels": pd.MultiIndex.from_arrays([THIRDS, X], names=["third", None]),
    "also a column": pd.Index(X, name="x"),
}


@pytest.mark.parametrize("kind", INDEXES)
def test_any_kind_of_index(given, kind):
    table = given(LOANS.set_axis(INDEXES[kind]))
    assert_same_models(solved(table, features=["x"]), solved(LOANS))


def test_a_named_range_is_the_first_column(given):
    labels = pd.DataFrame({"Ann": [1, 0, 1], "Bo": [1, 1, 1]}, pd.RangeIndex(7, 10, name="item"))
    profile = {"path": given(labels), "item": 0}
    summary = misreport.solve({"game": "labeling", "profile": profile, "concepts": {"kind": "any"}})
    assert summary.summary["optimal_risk"] == pytest.approx(1 / 6)


def test_a_pivot_of_categoricals_is_a_wide_label_table():
    long = {"item": list("aabbcc"), "worker": ["Ann", "Bo"] * 3}
    long = pd.DataFrame(long, dtype="category").assign(label=[1, 1, 0, 1, 1, 1])
    for values in ("label", ["label"]):
        profile = {
            "path": long.pivot(index="item", columns="worker", values=values),
            "item": "item",
        }
        result = misreport.solve(
            {"game": "labeling", "profile": profile, "concepts": {"kind": "any"}}
        )
        assert result.summary["optimal_risk"] == pytest.approx(1 / 6)


def test_a_disclosed_table_keeps_the_types_that_it_came_with():
    rng = np.random.default_rng(0)
    codes, grades = rng.choice(["007", "7"], 80), pd.Categorical(rng.choice([1, 2, 3], 80))
    frame = pd.DataFrame({"code": codes, "grade": grades, "y": rng.normal(size=80)})
    prior = {"data": {"path": frame, "target": "y"}, "model": "ridge", "draws": 12}
    table = misreport.disclose({"game": "cheap-talk", "prior": prior, "bias": {"sd": 0.3}}).table
    assert table["code"].tolist() == codes.tolist() and table["grade"].dtype == "category"
