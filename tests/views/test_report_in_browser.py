"""The report in a real Chromium."""

import io
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import misreport
from misreport.cli import invoke
from tests.browser import chromium, visit
from tests.games import vote
from tests.views.drawn import (
    AWKWARD,
    JAPANESE,
    LONG,
    TITLE,
    awkward_vote,
    embedded_svgs,
    named_vote,
    svg_texts,
)


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def talk_report(browser, tmp_path_factory):
    played = misreport.run("crawford-sobel", rounds=3, out=tmp_path_factory.mktemp("talk"))
    return misreport.report(played).as_uri()


def pixels(element):
    with Image.open(io.BytesIO(element.screenshot())) as shot:
        return np.array(shot.convert("L"), int)


def test_the_slider_changes_the_picture(browser, talk_report):
    with visit(browser, talk_report) as seen:
        picture, slider = seen.page.locator("#stages svg"), seen.page.locator("#slider")
        slider.fill("0")
        first = pixels(picture)
        slider.fill("2")
        assert seen.page.inner_text("#round") == "Round 3"
        moved = pixels(picture)
        slider.fill("0")
        back = pixels(picture)
    # Two drawings of one picture may differ a little in their smoothing.
    assert (abs(moved - first) > 64).sum() > 500 > (abs(back - first) > 64).sum()
    assert (seen.errors, seen.outside) == ([], [])


def test_play_runs_to_the_last_round_and_stops(browser, talk_report):
    with visit(browser, talk_report) as seen:
        seen.page.click("#play")
        seen.page.locator("#round", has_text="Round 3").wait_for()
        assert seen.page.inner_text("#play") == "Play"


def test_names_appear_as_typed_and_the_page_fits_a_phone(browser, tmp_path):
    arms = [{"name": "</script>"}, {"name": "$x_$", "set": {"labelers.policy": "truthful"}}]
    compared = misreport.compare(awkward_vote(arms=arms), replications=2, out=tmp_path)
    path = misreport.report(compared)
    with visit(browser, path.as_uri(), width=360) as seen:
        page = seen.page
        assert page.title() == page.inner_text("h1") == TITLE
        assert page.locator(".findings li").all_inner_texts() == compared.findings
        assert page.locator("#stages h3").all_inner_texts() == ["</script>", "$x_$"]
        assert set(AWKWARD) <= set(page.locator("#stages text").all_text_contents())
        assert set(AWKWARD) <= set(page.locator("td").all_inner_texts())
        assert page.text_content("#scenario-text") == compared.scenario_text
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert (seen.errors, seen.outside) == ([], [])
    drawn = {text for svg in embedded_svgs(path.read_text("utf-8")) for text in svg_texts(svg)}
    assert set(AWKWARD) <= drawn


def test_the_watch_on_a_page_notices_errors(browser, tmp_path):
    (path := tmp_path / "faulty.html").write_text("<script>console.error('a'); b()</script>")
    with visit(browser, path.as_uri()) as seen:
        seen.page.title()
    assert seen.errors == ["a", "b is not defined"]


def test_the_report_opens_with_its_answer_and_then_a_figure(browser, tmp_path):
    compared = misreport.compare("ta-strike", rounds=3, replications=2, out=tmp_path)
    with visit(browser, misreport.report(compared).as_uri()) as seen:
        page = seen.page
        assert page.inner_text(".answer") == compared.findings[0]
        assert page.locator(".answer + figure").get_attribute("id") == "figure-arms"
        assert "erm (the best fit to all reports)" in page.inner_text(".answer")
        assert "wrd (mechanism)" in page.inner_text("#findings dl")
        primer = page.inner_text("#primer")
    assert "Meir, Procaccia and Rosenschein" in primer and "“representatives”" not in primer


def test_the_primer_uses_the_scenarios_own_words(browser, tmp_path):
    users = [{"name": "branches", "count": 4, "policy": "exaggerate"}]
    played = misreport.run(
        misreport.load("crawford-sobel", {"users": users}), rounds=1, out=tmp_path
    )
    with visit(browser, misreport.report(played).as_uri()) as seen:
        primer = seen.page.inner_text("main")
    assert "the part of the user is played by “branches”" in primer and "“times”" in primer


@pytest.mark.parametrize("names", [LONG, JAPANESE, [f"Ward {k}" for k in range(30)]])
def test_names_are_whole_on_hover_and_unclipped_in_the_replay(browser, tmp_path, names):
    path = misreport.report(misreport.run(named_vote(names), out=tmp_path))
    with visit(browser, path.as_uri()) as seen:
        page, stage = seen.page, seen.page.locator("#stages svg").bounding_box()
        assert page.locator("#stages title").all_text_contents() == names
        ticks = page.locator("#stages text[text-anchor=end]")
        assert len(set(ticks.all_text_contents())) == len(names)
        assert all(tick.bounding_box()["x"] >= stage["x"] for tick in ticks.all())
        spots = page.locator("#figure-head-counts .picture span")
        hovered = {spot.get_attribute("title") for spot in spots.all()}
        drawn = set(svg_texts(embedded_svgs(path.read_text("utf-8"))[0]))
        assert hovered == set(names) - drawn


def test_a_phone_gets_legible_figures_and_a_cue_and_a_desk_the_whole_table(browser, tmp_path):
    played = misreport.tournament("crawford-sobel", rounds=2, replications=1, out=tmp_path)
    address = misreport.report(played).as_uri()
    with visit(browser, address, width=390) as seen:
        assert seen.page.locator("figure img").first.bounding_box()["width"] >= 640
        # The figure's own title would be cut off, so a caption stands in its place.
        window, image = (seen.page.locator(s).first.bounding_box() for s in ("figure .wide", "img"))
        assert image["y"] < window["y"] - 20 and seen.page.locator("figcaption").first.is_visible()
        assert seen.page.locator("#certificates .cue:visible").count() > 0
        assert seen.page.evaluate("document.documentElement.scrollWidth") <= 390
        seen.page.get_by_label("Show it whole").first.check()
        assert seen.page.locator("figure img").first.bounding_box()["width"] <= 390
    worded = misreport.report(misreport.run(vote(), out=tmp_path / "run"))
    with visit(browser, worded.as_uri(), width=390) as seen:
        meaning = seen.page.get_by_role("cell", name="How much the choice goes against")
        assert meaning.bounding_box()["width"] > 200
    with visit(browser, address, width=1280) as seen:
        assert seen.page.locator(".cue:visible").count() == 0
        assert seen.page.evaluate("document.documentElement.scrollWidth") <= 1280


def test_dark_mode_is_dark_on_screen_but_not_in_print(browser, talk_report):
    with visit(browser, talk_report) as seen:
        seen.page.emulate_media(color_scheme="dark")
        assert np.median(pixels(seen.page.locator("#primer"))) < 60
        seen.page.emulate_media(media="print")
        assert np.median(pixels(seen.page.locator("#primer"))) > 240


def test_after_going_back_the_slider_and_the_picture_agree(browser, talk_report):
    with visit(browser, talk_report) as seen:
        page = seen.page
        page.locator("#slider").fill("2")
        assert page.get_attribute("#slider", "aria-valuetext") == "Round 3"
        page.goto("about:blank")
        page.go_back()
        assert page.inner_text("#round") == f"Round {int(page.input_value('#slider')) + 1}"


def followed_recipe(browser, report, folder, monkeypatch, supply=lambda name: None):
    """What a colleague gets who has only the page, and the files that it asks for."""
    folder.mkdir()
    monkeypatch.chdir(folder)
    with visit(browser, report.as_uri()) as seen:
        page = seen.page
        page.locator("button[data-copies=scenario-text]").click()
        assert page.evaluate("String(getSelection())").startswith("format = 1")
        Path("scenario.toml").write_text(page.text_content("#scenario-text"), "utf-8")
        for name in page.locator(".input > code").all_inner_texts():
            supply(name)
        assert invoke([*shlex.split(page.text_content("#reproduce"))[1:], "--out", "again"]) == 0
    return misreport.read("again")


@pytest.mark.parametrize("given", ["file", "frame"])
def test_the_recipe_works_on_another_computer(browser, tmp_path, monkeypatch, given):
    frame = pd.DataFrame({"name": list("abc"), "for": [5, 1, 2], "against": [1, 3, 3]})
    frame.to_csv(table := tmp_path / "counts.csv", index=False)
    scenario = {
        "game": "vote",
        "rounds": 2,
        "profile": {"path": table if given == "file" else frame},
    }
    played = misreport.run(scenario)
    report = misreport.report(played, tmp_path / "report.html")

    def supply(name):
        assert Path(name).name == name
        shutil.move(table, name) if given == "file" else frame.to_parquet(name)

    again = followed_recipe(browser, report, tmp_path / "elsewhere", monkeypatch, supply)
    assert again.rounds.equals(played.rounds)


def test_the_recipe_of_an_interrupted_run_stops_where_it_did(browser, tmp_path, monkeypatch):
    def interrupt(done, total):
        if done == 7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        misreport.run("ta-strike", out=tmp_path / "cut", progress=interrupt)
    report, cut = misreport.report(tmp_path / "cut"), misreport.read(tmp_path / "cut")
    again = followed_recipe(browser, report, tmp_path / "elsewhere", monkeypatch)
    assert (again.summary["rounds"], again.summary["risk"]) == (7, cut.summary["risk"])
