"""Label files, head counts, weights, edge lists and rankings."""

from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from misreport.base import limits
from misreport.base.errors import InputError
from misreport.games.cheap_talk.dataset import read_dataset
from misreport.games.committee import label_tables
from misreport.games.committee.count_files import COUNT_HEADINGS, read_counts
from misreport.games.committee.label_tables import read_weights
from misreport.games.committee.ranking_files import read_rankings
from misreport.scenarios.readers import answers, edges
from misreport.scenarios.readers.edges import read_edges
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.schema import LabelColumns
from tests.scenarios.test_read_table import CLEAN, refused
from tests.scenarios.test_read_table import table_of as any_table

LONG = "item,worker,label\nq1,Ann,yes\nq1,Bo,no\nq2,Ann,no\nq3,Ann,yes\nq3,Bo,yes\n"
WIDE = "item,Ann,Bo\nq1,yes,no\nq2,no,\nq3,yes,yes\n"
COUNTS = "department,for,against\nPhysics,1200,340\nFine Art,0,12\nLaw,48,47\n"
SOC = (
    "# NUMBER ALTERNATIVES: 3\n# NUMBER VOTERS: 5\n# ALTERNATIVE NAME 1: Up\n"
    "# ALTERNATIVE NAME 2: Jaws: 2\n# ALTERNATIVE NAME 3: Heat\n3: 2,1,3\n2: 3,2,1\n"
)

table_of = partial(any_table, headings=answers.HEADINGS | edges.HEADINGS | COUNT_HEADINGS)


def read_answers(table, positive=None, **keys):
    return label_tables.read_labels(table, LabelColumns(**keys), positive)


def read_truth(table):
    return label_tables.read_truth(table, None, None, None)


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        (LONG, {}),
        (LONG.replace("item,worker,label", "Task ID,WorkerId,Answer"), {}),
        (LONG.partition("\n")[2].replace(",", "\t"), {"item": 0, "labeler": 1, "label": 2}),
        ("Survey results\n\n" + LONG.replace(",", " ; "), {}),
        (LONG, {"item": 0}),
        (WIDE, {}),
        (LONG.replace("yes", "1.0", 1).replace("yes", "1").replace("no", "0"), {}),
        (LONG.replace("yes", "1").replace("no", "2"), {"positive": 1}),
        (LONG + "q1,Ann,YES\nq2,Bo,?\nq4,Cy,NA\n", {}),
        (WIDE, {"item": "item"}),
        (WIDE.replace("yes", "+").replace("no", "−"), {"item": 0}),
        ("worker,q1,q2,q3\nAnn,Spam,ham,SPAM\nBo,HAM,?,spam\n", {"labeler": "worker"}),
    ],
)
def test_every_form_gives_the_same_labels(content, keys):
    answers = read_answers(table := table_of(content), **keys)
    assert (answers.labelers, answers.items) == (["Ann", "Bo"], ["q1", "q2", "q3"])
    np.testing.assert_array_equal(answers.labels, [[1, 0, 1], [0, np.nan, 1]])
    assert table.warnings == []


def test_labels_left_out_are_told():
    read_answers(table := table_of(LONG + "q1,Ann,yes\nq4,Cy,\n"))
    told = " ".join(table.notes)
    for fact in ("5 labels from 7 rows", "'yes' is positive", "1 label repeated", "no label (8)"):
        assert fact in told


def test_fractions_are_labels_and_positive_turns_them_over():
    table = table_of("item,Ann,Bo\nq1,0.25,1\nq2,0,0.5\n")
    assert read_answers(table, item=0).labels.tolist() == [[0.25, 0], [1, 0.5]]
    assert read_answers(table, item=0, positive=0).labels.tolist() == [[0.75, 1], [0, 0.5]]


@pytest.mark.parametrize(
    ("content", "keys", "problem"),
    [
        (LONG + "q2,BO,no\n", {}, "'Bo' and 'BO'"),
        (LONG.replace("q", "") + "2.0,Bo,no\n", {}, "'2' and '2.0'"),
        (LONG.replace("q", "") + "02,Bo,no\n", {}, "'2' and '02'"),
        (LONG.replace("no", "yes"), {}, "every label is 'yes', taken as positive"),
        (LONG.replace("yes", "no"), {}, "every label is 'no', taken as negative"),
        (WIDE.replace("no", "-"), {"item": 0}, "'-' is read as a label"),
        (LONG.replace("yes", "Y", 1).replace("no", "FALSE", 1), {}, "false, no, y, yes are read"),
    ],
)
def test_doubtful_labels_are_warned_of(content, keys, problem):
    read_answers(table := table_of(content), **keys)
    [warning] = table.warnings
    assert problem in warning


@pytest.mark.parametrize(
    ("content", "keys", "parts"),
    [
        (LONG + "q1,Bo,yes\n", {}, ["row 7", "'Bo'", "'q1'", "row 3"]),
        (WIDE + "q1,yes,yes\n", {"item": 0}, ["row 5", "'Bo'", "'q1'", "row 2"]),
        (LONG + "q2,Bo,maybe\n", {}, ["row 7", "'maybe'", "`missing`"]),
        (LONG.replace("no", "yes", 1) + "q2,Bo,ye", {}, ["row 7", "'ye'"]),
        (LONG + "q2,,yes\n", {}, ["row 7", "no labeler"]),
        (WIDE.replace("Bo", "Truth"), {"item": 0}, ["'Truth'", "`label`"]),
        ("item,a,b,mean\nq1,1,0,0.5\nq2,1,1,1\n", {"item": 0}, ["'mean'", "`label`"]),
        ("item,a,b\nq1,T,F\nq2,N,T\n", {"item": 0}, ["one of 3 labels"]),
        (LONG, {"item": 1, "labeler": 1}, ["`item` and `labeler`"]),
        (LONG, {"positive": "spam"}, ["`positive`"]),
        ("item,cat,dog\nq1,1,0\nq2,0,1\n", {}, ["`item`", "`labeler`", "`label`"]),
        ("item,a,Remarks\nq1,1,fine\nq2,0,\n", {"item": 0}, ["'Remarks'", "`label`"]),
        ("who,1,2,3\nann,1,0,1\nbob,0,0,1\n", {"labeler": 0}, ["row 1", "`header`"]),
    ],
)
def test_label_refusals_name_the_cause(content, keys, parts):
    with refused(*parts):
        read_answers(table_of(content), **keys)


def test_too_many_labels_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "LABELS", limits.Limit("labels", 5))
    with refused("6 labels; the limit is 5"):
        read_answers(table_of(LONG))


def test_truth():
    truth = read_truth(table_of("question,truth\nq2,ham\nq1,Spam\n"))
    assert (truth.items, truth.labels.tolist()) == (["q2", "q1"], [[0, 1]])
    with refused("row 4", "'q1'", "row 2"):
        read_truth(table_of("question,truth\nq1,1\nq2,0\nq1,0\n"))


@pytest.mark.parametrize("content", ["Ann,1.5\nBo,2\n", "worker;weight\nAnn;1,5\nBo;2\n"])
def test_weights(content):
    assert read_weights(table_of(content)) == {"Ann": 1.5, "Bo": 2}


@pytest.mark.parametrize(
    "row", ["Cy,NaN", "Cy,inf", "Cy,1e999", "Cy,-1", "Cy,0", "Cy,", "Cy,heavy", "Ann,2", ",2"]
)
def test_a_wrong_weight_is_refused_by_row(row):
    with refused("row 3"):
        read_weights(table_of(f"worker,weight\nAnn,1\n{row}\nBo,2\n"))


@pytest.mark.parametrize(
    ("content", "layout", "keys"),
    [
        (COUNTS, {}, {}),
        (COUNTS.replace("for,against", "YES,No"), {}, {}),
        (COUNTS.replace("for,against", "Votes for,Votes against"), {}, {}),
        (COUNTS.partition("\n")[2], {}, {"yes": 1, "no": 2}),
        ("Strike ballot\n" + COUNTS + "Total,1248,399\n", {"drop_rows": "total"}, {}),
        (COUNTS + "Music,0,0\nGreek,NA,\n", {}, {}),
        (COUNTS.replace(",", ";").replace("1200", "1.200"), {"decimal": ","}, {}),
        ("No.,no,name,yes\n1,340,Physics,1200\n2,12,Fine Art,0\n3,47,Law,48\n", {}, {}),
    ],
)
def test_every_form_gives_the_same_head_counts(content, layout, keys):
    names, counts = read_counts(table := table_of(content, **layout), **keys)
    assert names == ["Physics", "Fine Art", "Law"]
    assert counts.tolist() == [[1200, 340], [0, 12], [48, 47]]
    assert table.warnings == []


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Music,-1,2", "whole number"),
        ("Music,1.5,2", "whole number"),
        ("Music,,2", "whole number"),
        ("Music,1.000,2", "`decimal`"),
        ("Law,1,2", "also in row 4"),
        ("Subtotal,1248,399", "`drop_rows`"),
    ],
)
def test_a_wrong_head_count_is_refused_by_row(row, cause):
    with refused("row 5", cause):
        read_counts(table_of(f"{COUNTS}{row}\nGreek,3,4\n"))


def test_shares_are_not_head_counts():
    with refused("row 2", "'100%' is not a head count"):
        read_counts(table_of("name,for,against\nA,100%,0%\nB,0%,100%\n"))


def test_row_numbers_are_not_votes_against():
    with refused("`for` and `against`"):
        read_counts(table_of("No.,name,for,opposing\n1,A,5,2\n2,B,3,4\n"))


def test_a_row_that_sums_the_others_is_warned_of():
    read_counts(table := table_of(COUNTS.replace("Physics,1200,340", "Campus,48,59")))
    [warning] = table.warnings
    assert "row 2" in warning
    with refused("row 5", "`drop_rows` = [5]"):
        table_of(COUNTS + "University,1248,399\n")


@pytest.mark.parametrize(
    ("content", "lengths"),
    [
        ("1,2\n2,3\n", [1, 1]),
        ("# Directed graph\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n", [1, 1]),
        ("# a graph\n1 2\n2 3\n", [1, 1]),
        ("1 2 0.5\n2 3 4\n", [0.5, 4]),
        ("Distance,To,From\n0.5,2,1\n4,3,2\n", [0.5, 4]),
    ],
)
def test_edges(content, lengths):
    assert read_edges(table_of(content)) == [("1", "2", lengths[0]), ("2", "3", lengths[1])]


@pytest.mark.parametrize(
    ("content", "parts"),
    [
        ("from,to,year\na,b,2020\n", ["'year'", "length"]),
        ("from,to,length\na,b,1\nb,c,-1\n", ["row 3", "above 0"]),
        ("from,to\na,b\nb,\n", ["row 3", "no node"]),
        ("node\na\nb\n", ["two columns"]),
    ],
)
def test_edge_refusals(content, parts):
    with refused(*parts):
        read_edges(table_of(content))


@pytest.mark.parametrize("content", [SOC, "\ufeff" + SOC.replace("\n", "\r\n").replace(",", ", ")])
def test_rankings(content):
    rankings = read_rankings("f.soc", content.encode(), Layout())
    assert rankings.alternatives == ["Up", "Jaws: 2", "Heat"]
    assert rankings.orders.tolist() == [[1, 0, 2], [2, 1, 0]]
    assert rankings.counts.tolist() == [3, 2]


@pytest.mark.parametrize(
    ("last", "parts"),
    [
        ("2: 3,2", ["row 7", "each alternative"]),
        ("2: 3,{1,2}", ["row 7", "tie"]),
        ("3,2,1", ["row 7", "number of voters"]),
        ("", ["3 voters", "cut off"]),
    ],
)
def test_ranking_refusals(last, parts):
    with refused(*parts):
        read_rankings("f.soc", SOC.replace("2: 3,2,1", last).encode(), Layout())


SLIPS = [*"\n\t ,;|\"'?-.%#09é", "", "NA", "inf", "1e999", "Total", "# ", "sep=;\n", "\n\n"]


@pytest.mark.parametrize(
    ("content", "read"),
    [
        (CLEAN, read_dataset),
        (LONG, read_answers),
        (WIDE, partial(read_answers, item=0)),
        (COUNTS, read_counts),
        ("Ann,1.5\nBo,2\n", read_weights),
        ("a b 1\nb c 2\n", read_edges),
    ],
    ids=["loans", "long", "wide", "counts", "weights", "edges"],
)
@given(
    edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(SLIPS))),
    header=st.sampled_from([None, True, False]),
)
@pytest.mark.slow
def test_a_mangled_file_is_read_or_refused_but_never_crashes(content, read, edits, header):
    for share, length, slip in edits:
        start = int(share * len(content))
        content = content[:start] + slip + content[start + length :]
    with suppress(InputError):
        read(table_of(content, header=header))
