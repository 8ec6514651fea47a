"""The report in a real Chromium."""

import base64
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
from misreport.views import style
from tests.browser import chromium, visit
from tests.games import talk, vote
from tests.views.drawn import (
    AWKWARD,
    JAPANESE,
    LONG,
    TITLE,
    awkward_vote,
    embedded_svgs,
    named_vote,
    only_figures,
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
        assert page.locator(".answer, #findings li").all_inner_texts() == compared.findings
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
    with visit(browser, misreport.report(compared).as_uri(), 1280, 800) as seen:
        page = seen.page
        assert page.inner_text(".answer") == compared.findings[0]
        assert page.locator(".answer + figure").get_attribute("id") == "figure-arms"
        assert "erm (the best fit to all reports)" in page.inner_text(".answer")
        assert "replication" in page.locator("#answer dt").all_inner_texts()
        answer = page.locator("#answer").bounding_box()
        assert answer["y"] + answer["height"] <= 800
        primer = page.inner_text("#primer")
    assert "Meir, Procaccia and Rosenschein" in primer and "“representatives”" not in primer


def test_a_long_answer_and_the_tallest_figure_share_a_phones_screen(browser, tmp_path, monkeypatch):
    only_figures(monkeypatch, "ladder")
    ranked = misreport.remedy("loan-sizes")
    with visit(browser, misreport.report(ranked, tmp_path / "r.html").as_uri(), 390, 844) as seen:
        answer, image = (seen.page.locator(s).bounding_box() for s in (".answer", "#answer img"))
    assert answer["y"] < image["y"] and image["y"] + image["height"] <= 844
    assert image["width"] >= 96 * style.NARROW


def test_the_primer_uses_the_scenarios_own_words(browser, tmp_path, monkeypatch):
    only_figures(monkeypatch, "reports")
    users = [{"name": "branches", "count": 4, "policy": "exaggerate"}]
    played = misreport.run(
        misreport.load("crawford-sobel", {"users": users}), rounds=1, out=tmp_path
    )
    with visit(browser, misreport.report(played).as_uri()) as seen:
        primer = seen.page.inner_text("main")
        assert "times" in seen.page.locator("dd code").all_inner_texts()
    assert "Here, one of the branches." in primer and "`" not in primer


@pytest.mark.parametrize("names", [LONG, JAPANESE, [f"Ward {k}" for k in range(30)]])
def test_names_are_whole_under_a_figure_and_unclipped_in_the_replay(
    browser, tmp_path, monkeypatch, names
):
    only_figures(monkeypatch, "head-counts")
    path = misreport.report(misreport.run(named_vote(names), out=tmp_path))
    with visit(browser, path.as_uri()) as seen:
        page, stage = seen.page, seen.page.locator("#stages svg").bounding_box()
        assert page.locator("#stages title").all_text_contents() == names
        ticks = page.locator("#stages text[text-anchor=end]")
        assert len(set(ticks.all_text_contents())) == len(names)
        assert all(tick.bounding_box()["x"] >= stage["x"] for tick in ticks.all())
        listed = page.locator("#figure-head-counts .names:visible bdi").all_inner_texts()
        drawn = set(svg_texts(embedded_svgs(path.read_text("utf-8"))[1]))
        assert set(names) - drawn <= set(listed) and bool(listed) == bool(set(names) - drawn)


def test_a_phone_gets_legible_figures_and_a_cue_and_a_desk_the_whole_table(browser, tmp_path):
    played = misreport.tournament(
        talk(count=20, rounds=2),
        policies=["truthful", "babble"],
        replications=1,
        jobs=1,
        out=tmp_path,
    )
    address = misreport.report(played).as_uri()
    with visit(browser, address, width=390) as seen:
        assert seen.page.locator("#certificates .cue:visible").count() > 0
        assert seen.page.evaluate("document.documentElement.scrollWidth") <= 390
    worded = misreport.report(misreport.run(vote(), out=tmp_path / "run"))
    with visit(browser, worded.as_uri(), width=390) as seen:
        first, later = (seen.page.locator(s).first for s in ("#answer img", "#figures img"))
        # The first figure is whole, and at 96 pixels to the inch its least text has 12.
        assert 96 * style.NARROW <= first.bounding_box()["width"] <= 390 - 32
        shown = base64.b64decode(first.evaluate("image => image.currentSrc").partition(",")[2])
        assert f'width="{72 * style.NARROW:g}pt"'.encode() in shown
        assert seen.page.locator("#answer figcaption").is_visible()
        assert later.bounding_box()["width"] >= 640
        seen.page.locator("#figures").get_by_label("Show it whole").first.check()
        assert later.bounding_box()["width"] <= 390
        meaning = seen.page.get_by_role("cell", name="How much the choice goes against")
        assert meaning.bounding_box()["width"] > 200
    with visit(browser, address, width=1280) as seen:
        assert seen.page.locator(".cue:visible").count() == 0
        assert seen.page.evaluate("document.documentElement.scrollWidth") <= 1280


def test_names_from_right_to_left_keep_their_order_in_a_list(browser, tmp_path, monkeypatch):
    only_figures(monkeypatch)
    names = ["מחלקה 1", "كلية الطب", "מחלקה 3"]
    counts = {"counts": [[2, 1], [0, 2], [1, 2]], "names": names}
    played = misreport.run(vote(profile=counts, description="Of “{}”, “{}” and {}.".format(*names)))
    with visit(browser, misreport.report(played, tmp_path / "r.html").as_uri()) as seen:
        isolated = seen.page.locator(".description bdi")
        assert isolated.all_inner_texts() == names
        lefts = [each.bounding_box()["x"] for each in isolated.all()]
    assert lefts == sorted(lefts)


def test_on_paper_a_long_name_is_whole_and_leaves_room_for_the_rest(browser, tmp_path, monkeypatch):
    only_figures(monkeypatch, "head-counts")
    names = ["Donaudampfschifffahrtsgesellschaftskapitaensanwaerterverein", *LONG[:2]]
    audited = misreport.audit(vote(profile={"counts": [[2, 1], [0, 2], [2, 1]], "names": names}))
    with visit(browser, misreport.report(audited, tmp_path / "r.html").as_uri(), 700) as seen:
        seen.page.emulate_media(media="print")
        assert names[0] in seen.page.inner_text("#answer .names")
        assert max(row.bounding_box()["height"] for row in seen.page.locator("tr").all()) < 130
        assert seen.page.evaluate("document.documentElement.scrollWidth") <= 700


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
    only_figures(monkeypatch)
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
    only_figures(monkeypatch)

    def interrupt(done, total):
        if done == 7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        misreport.run("ta-strike", out=tmp_path / "cut", progress=interrupt)
    report, cut = misreport.report(tmp_path / "cut"), misreport.read(tmp_path / "cut")
    again = followed_recipe(browser, report, tmp_path / "elsewhere", monkeypatch)
    assert (again.summary["rounds"], again.summary["risk"]) == (7, cut.summary["risk"])
