import io

import matplotlib
import pytest

import misreport
from misreport.agents.policies.remedies import unremedied
from misreport.games.cheap_talk.policies.base import LearnerPolicy, UserPolicy
from misreport.games.committee.policies.base import LabelerPolicy
from misreport.mechanisms.remedies import KINDS
from misreport.views import style
from tests.views.drawn import AWKWARD, flaws, texts


@pytest.mark.parametrize("family", [UserPolicy, LearnerPolicy, LabelerPolicy])
def test_built_in_policies_that_can_meet_differ_in_colour(family):
    own = [name for name in unremedied(family) if family.find(name).built_in]
    assert len({style.colour(name) for name in own}) == len(own) > 3


def test_remedies_that_meet_differ_in_colour():
    assert len(set(style.colours(KINDS).values())) == len(KINDS)


def test_an_unknown_name_has_the_same_colour_in_every_process():
    # Python's own hash is salted afresh in each process, so this would catch it.
    names = ["never forgetting", "free lies", "costly lies"]
    assert [style.colour(name) for name in names] == [style.SKY, style.PINK, style.OLIVE]


def test_names_that_meet_get_different_colours_and_known_ones_keep_theirs():
    names = [f"arm {number}" for number in range(8)]
    assert len({style.colour(name) for name in names}) < len(names)
    shades = style.colours([*names, "truthful", "exaggerate"])
    assert len(set(shades.values())) == 10
    assert (shades["truthful"], shades["exaggerate"]) == (style.BLUE, style.RED)


def test_long_text_wraps_and_keeps_its_end():
    assert style.wrap("one two three", 8) == "one two\nthree"
    assert style.wrap("one two three four five", 8) == "one two\nthree…ve"


def awkward_figure():
    figure, (panel,) = style.new_figure()
    panel.plot(range(6))
    style.name_ticks(panel.yaxis, AWKWARD)
    style.label(panel, "x $x_$", "y $x_$", "panel $x_$\x00")
    legend = {f"{name}!": style.key(style.RED) for name in AWKWARD}
    return style.finish(figure, "title $x_$", "note $x_$", legend)


def test_text_appears_as_typed_in_every_place():
    places = [f"{place} $x_$" for place in ("x", "y", "panel", "title", "note")]
    assert {*AWKWARD, *(f"{name}!" for name in AWKWARD), *places} <= set(texts(awkward_figure()))


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")]
)
def test_any_script_saves_without_a_warning(kind, start):
    awkward_figure().savefig(buffer := io.BytesIO(), format=kind, bbox_inches="tight")
    assert buffer.getvalue().startswith(start)


def test_a_notebook_can_show_a_figure_without_pyplot():
    assert awkward_figure()._repr_png_().startswith(b"\x89PNG")


def test_the_check_for_flaws_sees_them():
    figure, (panel,) = style.new_figure()
    style.name_ticks(panel.xaxis, ["a rather long name"] * 12)
    figure.text(0.95, 0.5, "over the edge")
    found = " ".join(flaws(style.finish(figure, "A finding")))
    assert all(flaw in found for flaw in ("empty", "no axis label", "clipped", "overlaps"))


def test_drawing_leaves_matplotlibs_settings_alone(tmp_path):
    before = matplotlib.rcParams.copy()
    misreport.report(misreport.solve("crawford-sobel"), tmp_path / "report.html")
    assert dict(dict.items(matplotlib.rcParams)) == dict(dict.items(before))
