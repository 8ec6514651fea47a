"""The report in a real Chromium."""

import io

import numpy as np
import pytest
from PIL import Image

import misreport
from tests.browser import chromium, visit
from tests.views.drawn import AWKWARD, TITLE, awkward_vote, embedded_svgs, svg_texts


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
        assert page.locator("#findings li").all_inner_texts() == compared.findings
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
