"""Features and a target from a table, and what the user is told about them."""

import numpy as np
import pandas as pd
import pytest

from misreport.games.cheap_talk.dataset import read_dataset
from tests.scenarios.test_read_table import refused, table_of

GOOD = np.arange(40) % 3 == 0
BASE = {"income": np.arange(40) * 7 % 11 + 0.5, "region": ["north", "south"] * 20}


def loans(target=GOOD, **columns):
    return table_of(pd.DataFrame({**BASE, **columns, "outcome": target}).to_csv(index=False))


@pytest.mark.parametrize(
    ("no", "yes"),
    [
        ("0", "1"),
        ("-1", "+1"),
        ("no", "yes"),
        ("n", "y"),
        ("false", "true"),
        ("−", "+"),
        ("ham", "spam"),
        ("rejected", "approved"),
        ("not urgent", "urgent"),
    ],
)
def test_label_spellings_in_any_case(no, yes):
    cases = [str.lower, str.upper, str.title, str.lower] * 10
    dataset = read_dataset(loans([c(yes if g else no) for c, g in zip(cases, GOOD, strict=True)]))
    assert dataset.labels.tolist() == GOOD.tolist()
    assert dataset.warnings == []


@pytest.mark.parametrize(("no", "yes"), [("1", "2"), ("cat", "dog"), ("no", "accepted late")])
def test_a_guessed_positive_is_warned_of_and_can_be_set(no, yes):
    target = np.where(GOOD, yes, no)
    guessed, chosen = read_dataset(loans(target)), read_dataset(loans(target), positive=no.upper())
    assert guessed.labels.tolist() == GOOD.tolist()
    assert "`positive`" in guessed.warnings[0]
    assert chosen.labels.tolist() == (~GOOD).tolist()
    assert chosen.warnings == []


def test_what_was_read_is_told():
    target = ["?", *np.where(GOOD, "yes", "no")[1:]]
    dataset = read_dataset(loans(target, blank=""))
    assert dataset.kept.tolist() == list(range(1, 40))
    told = " ".join(dataset.notes)
    for fact in (
        "39 rows",
        "1 numeric column (income)",
        "1 categorical column (region)",
        "'yes' is positive (13 rows)",
        "1 row with no target (2)",
        "1 empty column (blank)",
    ):
        assert fact in told


def test_classes_are_in_numeric_order_and_fractions_are_continuous():
    assert read_dataset(loans([10, 2, 1, 2] * 10)).classes == ["1", "2", "10"]
    continuous = read_dataset(loans([0.5, 2, 1, 2] * 10))
    assert continuous.classes == []
    assert continuous.labels[:2].tolist() == [0.5, 2]


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ([f"L{n:04}" for n in range(40)], "identifier"),
        (np.arange(101, 141), "identifier"),
        ([f"2024-01-{n % 9 + 1:02}" for n in range(40)], "dates"),
        ([f"{n % 9 + 1} Jan 2024" for n in range(40)], "dates"),
        (np.where(GOOD, "paid", "lost"), "gives the target away"),
        (GOOD + np.arange(40) / 100, "gives the target away"),
        (["1", "2", "-", "-"] * 10, "read as categories"),
    ],
)
def test_suspect_columns_are_warned_of_until_dropped(values, problem):
    table = loans(suspect=values)
    [warning] = read_dataset(table).warnings
    assert "'suspect'" in warning and problem in warning
    assert read_dataset(table, drop=["suspect"]).warnings == []


def test_categories_in_another_case_are_one():
    dataset = read_dataset(loans(region=["north", "south", "NORTH ", "north."] * 10))
    assert dataset.features["region"].nunique() == 2


@pytest.mark.parametrize(
    ("table", "keys", "parts"),
    [
        ({"target": "yes"}, {}, ["only the value 'yes'", "`target`"]),
        ({}, {"positive": "maybe"}, ["`positive`", "False, True"]),
        ({"target": [0.5, 2] * 20}, {"positive": 2}, ["continuous", "`positive`"]),
        ({}, {"drop": ["outcome"]}, ["`target`", "`drop`"]),
        ({}, {"features": ["outcome"]}, ["`target`", "`features`"]),
        ({}, {"drop": [0, 1]}, ["no column is left"]),
        ({"age": [*range(39), "old"]}, {}, ["row 41", "'old'", "`missing`", "`drop`"]),
    ],
)
def test_refusals_name_the_key(table, keys, parts):
    with refused(*parts):
        read_dataset(loans(**table), **keys)
