"""The report as a file: where it goes, what it holds, and its GIF."""

import json
import re
from html import escape, unescape

import pytest
from PIL import Image, ImageSequence

import misreport
from misreport.views.display import display_of
from misreport.views.replay import replay
from tests.views.drawn import embedded_svgs, only_figures, svg_texts

TALK = {"game": "cheap-talk", "bias": 0.05, "prior": {"distribution": "uniform"}, "rounds": 4}


@pytest.fixture(scope="module")
def solved():
    return misreport.solve(TALK)


def test_a_folder_redraws_to_the_same_report(tmp_path):
    played = misreport.run(TALK, out=tmp_path)
    first = misreport.report(played).read_bytes()
    (tmp_path / "report.html").write_text("stale")
    assert misreport.report(tmp_path) == tmp_path / "report.html"
    assert (tmp_path / "report.html").read_bytes() == first


def test_the_page_opens_with_findings_and_ends_with_the_command(solved, tmp_path):
    html = unescape(misreport.report(solved, tmp_path / "r.html").read_text("utf-8"))
    parts = [solved.findings[0], "<figure", *solved.findings[1:], "How the game works"]
    parts.append(escape(solved.panels()[0].title))
    places = [
        html.index(part) for part in (*parts, solved.scenario_text, "misreport solve scenario")
    ]
    assert places == sorted(places)
    assert 'id="slider"' not in html


def test_a_named_file_is_not_overwritten_unasked(solved, tmp_path):
    (path := tmp_path / "mine.html").write_text("mine")
    with pytest.raises(misreport.InputError, match="already exists"):
        misreport.report(solved, path)
    assert path.read_text() == "mine"
    assert misreport.report(solved, path, overwrite=True).read_text("utf-8").startswith("<!doctype")


def test_a_result_with_no_folder_needs_a_file(solved):
    with pytest.raises(misreport.InputError, match="Name a file"):
        misreport.report(solved)


def test_the_gif_has_a_different_frame_for_each_round(tmp_path, monkeypatch):
    only_figures(monkeypatch)
    misreport.report(misreport.run(TALK, out=tmp_path), animate=True)
    with Image.open(tmp_path / "replay.gif") as gif:
        # The middle of the panel alone, since the round's number changes whatever the agents do.
        middle = 100, 150, gif.width - 20, gif.height - 100
        frames = [frame.convert("RGB").crop(middle) for frame in ImageSequence.Iterator(gif)]
    assert len({frame.tobytes() for frame in frames}) == 4


def test_a_gif_beside_a_named_file_is_not_overwritten_unasked(tmp_path):
    (tmp_path / "replay.gif").write_text("mine")
    with pytest.raises(misreport.InputError, match=r"replay\.gif: it already exists"):
        misreport.report(misreport.run(TALK), tmp_path / "r.html", animate=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_nothing_to_replay_is_an_input_error_and_writes_nothing(solved, tmp_path):
    with pytest.raises(misreport.InputError, match="no agents to replay"):
        misreport.report(solved, tmp_path / "r.html", animate=True)
    assert list(tmp_path.iterdir()) == []


def test_the_replay_shows_who_lied_and_what_they_said():
    changes = {"profile": {"generator": "strike"}, "labelers": [{"policy": "best-response"}]}
    played = misreport.run({"game": "vote", "rounds": 6, **changes})
    shown = replay(played, display_of(played.definition).scene)
    scale = {text: place for place, text in shown.x.ticks}
    marks = [mark for frame in shown.stages[0].frames for mark in frame.marks]
    said = [(mark[0] - scale["0%"]) / (scale["100%"] - scale["0%"]) for mark in marks]
    assert said == pytest.approx(played.agents["report"].tolist(), abs=1e-3)
    lying = [shown.palette[mark[2]][0] == "lying" for mark in marks]
    assert lying == played.agents["lied"].tolist() and 0 < sum(lying) < len(lying)


def test_a_run_that_was_cut_short_has_a_report(tmp_path):
    def interrupt(done, _):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        misreport.run(TALK, out=tmp_path, progress=interrupt)
    html = misreport.report(tmp_path).read_text("utf-8")
    assert "This run is partial" in html and '"rounds":[1,2]' in html


ONE_TYPE = {**TALK, "prior": {"support": [0.5]}, "users": [{"count": 1, "policy": "truthful"}]}
# One sampled item of three leaves some risk, while the optimum is 0.
INFINITE = {
    "game": "labeling",
    "rounds": 2,
    "profile": {"labels": [[1, 1, 1]]},
    "concepts": {"kind": "any"},
    "sampling": {"size": 1},
}


@pytest.mark.parametrize(("scenario", "metric"), [(ONE_TYPE, "information"), (INFINITE, "ratio")])
def test_missing_and_infinite_values_never_show_as_numbers(scenario, metric, tmp_path):
    played = misreport.run(scenario)
    assert played.summary[metric] is None
    html = misreport.report(played, tmp_path / "r.html").read_text("utf-8")
    written = " ".join(text for svg in embedded_svgs(html) for text in svg_texts(svg))
    assert "Round" in written and not re.search(r"\b(nan|inf|None)\b", written)


def test_100_000_agents_are_sampled_into_under_5_mb(tmp_path, monkeypatch):
    crowd = {**TALK, "rounds": 12, "users": [{"count": 100_000, "policy": "equilibrium"}]}
    played, read, frame = misreport.run(crowd, out=tmp_path), [], misreport.Result.frame

    def counting(self, name, **keep):
        read.append(len(rows := frame(self, name, **keep)))
        return rows

    monkeypatch.setattr(misreport.Result, "frame", counting)
    path = misreport.report(played)
    assert path.stat().st_size < 5_000_000 and 0 < max(read) < 10_000
    data = re.search(r'id="replay-data"[^>]*>(.*?)</script>', path.read_text("utf-8"))[1]
    assert json.loads(data)["note"] == "150 of 100,000 agents in 12 rounds."
