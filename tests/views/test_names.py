"""Names survive in figures, and figures say what they leave out."""

import io

import pandas as pd
import pytest
from rich.cells import cell_len

import misreport
from misreport.views import style
from misreport.views.display import display_of
from misreport.views.fonts import _family_with
from misreport.views.names import distinct
from misreport.views.replay import replay
from tests.views.drawn import JAPANESE, LONG, drawn, flaws, named_vote, row_names

ALIKE = [f"{'x' * 40}{a}{'y' * 40}{b}{'z' * 40}" for a in "ab" for b in "cd"]
NAMING = ("head-counts", "liars", "groups", "agent-history")  # the figures of a run that hold names
CAPITALS = [name.upper() for name in LONG]


@pytest.mark.parametrize("names", [LONG, JAPANESE, ALIKE, ["a b", "a  b", "a\nb"]])
@pytest.mark.parametrize(("width", "lines"), [(9, 1), (16, 1), (24, 2)])
def test_different_names_get_different_labels_that_fit(names, width, lines):
    labels = distinct([*names, names[0]], width, lines)
    assert len(set(labels)) == len(names) and labels[0] == labels[-1]
    for label in labels:
        assert len(label.splitlines()) <= lines
        assert max(map(cell_len, label.splitlines())) <= width + 1


@pytest.mark.parametrize(
    ("names", "more_fonts"),
    [
        (CAPITALS, True),
        pytest.param(LONG, True, marks=pytest.mark.slow),
        pytest.param(JAPANESE, True, marks=pytest.mark.slow),
        pytest.param(JAPANESE, False, marks=pytest.mark.slow),
    ],
)
def test_every_figure_tells_names_apart_and_clips_none(names, more_fonts, monkeypatch):
    if not more_fonts:  # so each letter is drawn as a box, which is wider
        monkeypatch.setattr("misreport.views.fonts._family_with", lambda letter: None)
    arms = [{"name": name, "set": {"lying_cost": 0.01 * k}} for k, name in enumerate(names)]
    arms[0]["set"]["labelers.policy"] = "truthful"
    played = misreport.run(named_vote(names))
    compared = misreport.compare(named_vote(names, arms=arms), replications=2, jobs=1)
    audited = misreport.audit(named_vote(names), coalition=2, replications=1)
    assert flaws(drawn(audited, "gains")) == []  # where one liar may have several rows
    figures = {f"{name} of a run": drawn(played, name) for name in NAMING} | misreport.figures(
        compared
    )
    for name, figure in figures.items():
        rows = [text for text in row_names(figure.axes[0]) if text]
        assert flaws(figure) == [] and len(set(rows)) == len(rows), name


@pytest.mark.parametrize("count", [4, 9])
def test_a_legend_in_capitals_fits(count):
    figure, (panel,) = style.new_figure()
    panel.plot([0, 1])
    style.label(panel, "Round")
    legend = {f"WORKMEN AND WOMEN {k:03}": style.key(style.BLUE) for k in range(count)}
    assert flaws(style.finish(figure, "A finding", legend=legend)) == []


def test_a_script_that_the_usual_font_lacks_takes_one_of_the_computers():
    if (family := _family_with("東")) is None:
        pytest.skip("no font here has Japanese")
    figure = drawn(misreport.run(named_vote(JAPANESE)), "head-counts")
    assert family in figure.axes[0].get_yticklabels()[0].get_fontfamily()


def test_a_pdf_has_no_type_3_font():
    figure = drawn(misreport.solve("crawford-sobel"), "cells")
    figure.savefig(pdf := io.BytesIO(), format="pdf")
    assert b"/Type3" not in pdf.getvalue() and b"/FontFile2" in pdf.getvalue()


def test_lines_that_hide_each_other_are_named():
    compared = misreport.compare("ta-strike", rounds=5, replications=1)
    note = drawn(compared, "metrics-by-round").note
    assert "Some lines coincide" in note and "erm truthful, pm, srd" in note


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"bias": 0}, "no cells, since with no bias"),
        ({"noise": 0.1, "prior": {"support": [0, 1, 2]}}, "no cells, since noise"),
        (
            {"prior": {"support": [[0, 0], [1, 1], [2, 0]]}, "bias": [0.1, 0]},
            "all but the disputed",
        ),
    ],
)
def test_the_cells_figure_says_what_is_told(changes, words):
    figure = drawn(misreport.solve(misreport.load("crawford-sobel", changes)), "cells")
    assert words in f"{figure.finding} {figure.note}"


def test_a_replay_that_colours_policies_captions_them():
    played = misreport.run(misreport.load("lying-spreads", {"events": []}), rounds=3)
    shown = replay(played, display_of(played.definition).scene)
    assert all(name in shown.stages[0].frames[0].caption for name, _ in shown.palette)


def test_a_resident_is_shown_where_it_lives_and_where_it_claims_to():
    town = {"locations": list("acd"), "graph": {"edges": [["a", "b"], ["b", "c"], ["c", "d"]]}}
    played = misreport.run({"game": "labeling", "rounds": 1, "profile": town})
    assert played.agents["home"].tolist() == played.agents["claim"].tolist() == list("acd")
    played = misreport.run("facility-location", rounds=5)
    lied = played.agents["home"].astype(str) != played.agents["claim"].astype(str)
    assert lied.any() and (lied == played.agents["lied"]).all()
    figure = drawn(played, "agent-history")
    assert set(row_names(figure.axes[0])) <= {*played.agents["home"], *played.agents["claim"]}
    assert flaws(figure) == []


def test_classes_that_start_alike_are_named_in_full():
    classes = [f"A photo that shows, somewhere in the picture, a {pet}" for pet in ("dog", "cat")]
    rows = [(worker, item, classes[item % 2]) for worker in "abc" for item in range(4)]
    table = pd.DataFrame(rows, columns=["worker", "item", "label"])
    notes = " ".join(
        misreport.solve({"game": "crowd", "profile": {"path": table}}).summary["notes"]
    )
    assert all(name in notes for name in classes)


def test_a_long_history_of_places_keeps_its_lies_and_few_names():
    played = misreport.run("facility-location", rounds=40)
    figure = drawn(played, "agent-history")
    own = played.agents[played.agents["name"] == figure.finding.partition(" (")[0]]
    assert f"lies in {own['lied'].sum()} of 40" in figure.finding and flaws(figure) == []
    assert own["claim"][own["lied"]].iloc[-1] in row_names(figure.axes[0])
    assert len(row_names(figure.axes[0])) <= 10 < own["home"].nunique()
