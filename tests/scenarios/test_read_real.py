"""Public data sets give the figures that their publishers state."""

import numpy as np
import pytest

from misreport.games.cheap_talk.dataset import read_dataset
from misreport.games.committee.ranking_files import read_rankings
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.outline import Expected
from misreport.scenarios.readers.table import read_table
from tests.scenarios.test_read_profiles import read_answers, read_truth
from tests.scenarios.test_read_table import refused


def table_in(data, name):
    return read_table(name, (data / name).read_bytes(), Layout(), Expected())


def warned(dataset, problem):
    return {warning.split("'")[1] for warning in dataset.warnings if problem in warning}


@pytest.mark.parametrize(
    ("name", "shape", "target", "positive", "count"),
    [
        ("crx.data", (690, 16), None, "+", 307),
        ("adult.data.gz", (32_561, 15), None, ">50K", 7_841),
        ("SMSSpamCollection", (5_574, 2), 0, "spam", 747),
    ],
)
def test_files_without_a_header(data, name, shape, target, positive, count):
    table = table_in(data, name)
    dataset = read_dataset(table, target, features=[1])
    assert (len(table), len(table.columns)) == shape
    assert (dataset.classes[-1], dataset.labels.sum()) == (positive, count)


def test_school_admission_gives_its_target_away(data):
    dataset = read_dataset(table_in(data, "bar_pass_prediction.csv.gz"), "pass_bar")
    assert dataset.features.shape == (22_407, 37)
    assert warned(dataset, "gives the target away") == {"bar", "bar2"}
    assert warned(dataset, "identifier") == {"ID"}


def test_prosper_has_an_identifier(data):
    dataset = read_dataset(table_in(data, "prosper_clean_subset.csv.gz"), "ProsperScore")
    assert (dataset.features.shape, len(dataset.classes)) == ((25_996, 20), 11)  # all but the key
    assert warned(dataset, "identifier") == {"ListingKey"}


def test_a_cut_off_file_is_refused_at_its_last_row(data):
    # The header and 2,765 whole rows come before it.
    with refused("row 2767", "cut off"):
        table_in(data, "prosper_head_truncated.csv.gz")


@pytest.mark.parametrize(
    ("name", "columns", "truth_name", "shape", "labels"),
    [
        ("bluebirds_answer.csv", {}, "bluebirds_truth.csv", (39, 108), 4_212),
        (
            "rte_crowd.txt",
            {"item": 0, "labeler": 1, "label": 2},
            "rte_truth.txt",
            (164, 800),
            8_000,
        ),
    ],
)
def test_crowds(data, name, columns, truth_name, shape, labels):
    answers = read_answers(table_in(data, name), **columns)
    truth = read_truth(table_in(data, truth_name))
    assert answers.labels.shape == shape
    assert np.isfinite(answers.labels).sum() == labels
    assert (sorted(truth.items), truth.positive) == (sorted(answers.items), answers.positive)


def test_preflib(data):
    rankings = read_rankings("films", (data / "00004-00000006.soc").read_bytes(), Layout())
    assert (rankings.counts.sum(), len(rankings.alternatives)) == (940, 3)
