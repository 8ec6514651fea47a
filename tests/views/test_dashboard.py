"""The dashboard in a real Chromium, against one server in a process of its own."""

import json
import re
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

import misreport
from tests.browser import chromium, swipe_up, visit

pytestmark = pytest.mark.skipif(not find_spec("solara"), reason="needs the dashboard extra")

PATIENCE = 90  # seconds
TYPED = "<script>alert(1)</script> $x_$ Zürich {{ 1+1 }} **bold** &amp;"
GIVEN = {
    "game": "vote",
    "title": f"Title {TYPED}",
    "description": f"About {TYPED}",
    "rounds": 3,
    "profile": {"counts": [[2, 1], [0, 2]], "names": ["plain", f"Name {TYPED}"]},
    "labelers": [{"policy": "contrary"}],
}
# It stops and reports any attempt of the server's to reach or look up another machine.
SERVER = """
import json, signal, sys

def watch(event, args):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = args[1][0] if event == "socket.connect" else args[0]
        if host not in ("127.0.0.1", "localhost"):
            print("OUTSIDE", host, file=sys.stderr)
            raise OSError("no network")

sys.addaudithook(watch)
signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs inherit "ignore"

import misreport
from misreport.games.committee.policies.base import LabelerPolicy
from misreport.views.dashboard import serve

class Contrary(LabelerPolicy):
    name = "contrary"

    def report(self, view):
        return 1 - view.honest

serve(misreport.load(json.loads(sys.argv[1])), port=0, open_browser=False)
"""


@contextmanager
def serving():
    """On the way out, Ctrl-C must end the server well and in silence."""
    command = [sys.executable, "-c", SERVER, json.dumps(GIVEN)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            greeting = process.stderr.readline()
            found = re.search(r"http://127.0.0.1:(\d+)", greeting)
            assert found, greeting + process.communicate(timeout=PATIENCE)[1]
            yield SimpleNamespace(process=process, url=found[0], port=int(found[1]))
            process.send_signal(signal.SIGINT)
            said = process.communicate(timeout=PATIENCE)[1]
            assert (process.returncode, said) == (0, "")
        finally:
            process.kill()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def server():
    with serving() as server:
        yield server


class Dashboard:
    """What a visitor can do. Each action waits until the page shows its effect."""

    def __init__(self, page):
        self.page = page

    def reaches(self, round_):
        self.page.locator(".round", has_text=f"Round {round_} of").wait_for()

    def press(self, button):
        self.page.get_by_role("button", name=button).click()

    def step(self):
        self.reaches(1)
        self.press("Step")
        self.reaches(2)

    def choose(self, label, option):
        self.page.locator(".choice", has=self.page.locator("label", has_text=label)).click()
        name = re.compile(f"^{option}:") if label in ("Mechanism", "Rule of") else option
        self.page.get_by_role("option", name=name, exact=True).click()

    def pick(self, title):
        self.choose("Scenario", title)
        self.page.get_by_role("heading", name=title).wait_for()

    def slider(self, label):
        return self.page.locator(".slider", has_text=label)

    def reading(self, label):
        return self.slider(label).locator(".reading").inner_text()

    def pictures(self):
        return self.page.evaluate("[...document.querySelectorAll('.stage img')].map(i => i.src)")

    def redraws(self, before):
        self.page.wait_for_function(
            """before => {
                const images = [...document.querySelectorAll('.stage img')];
                const drawn = images.length == 2 && images.every(image => image.naturalWidth);
                return drawn && images[1].src != before[1];
            }""",
            arg=before,
        )

    def shows(self, side, run):
        """Waits for the side's column of the table to hold the run's numbers."""
        numbers = [row[1] for row in run.panels()[0].rows]
        column = 2 + ["naive", "strategic", "tried"].index(side)
        expect(self.page.locator(f".numbers td:nth-child({column})")).to_have_text(numbers)
        expect(self.page.locator(f".side.{side}")).to_contain_text(run.findings[0])


def expect(locator):
    from playwright.sync_api import expect

    expect.set_options(timeout=1000 * PATIENCE)
    return expect(locator)


@pytest.fixture(scope="module")
def seen(browser, server):
    """One page for all, since it is slow to load. Each test picks a scenario of its own."""
    with visit(browser, server.url, width=1440) as seen:
        seen.page.set_default_timeout(1000 * PATIENCE)
        seen.page.get_by_role("heading", name=GIVEN["title"]).wait_for()
        yield seen


@pytest.fixture
def dashboard(seen):
    yield Dashboard(seen.page)
    assert (seen.errors, seen.outside) == ([], [])


def mixed(policy):
    return {"labelers": [{"policy": "truthful"}, {"policy": policy, "share": 0.95}]}


NAIVE_TALK = {"users.policy": "truthful", "learners.policy": "credulous"}
NAIVE_COMMITTEE = {"labelers.policy": "truthful"}


@pytest.mark.parametrize(
    ("name", "naive", "slider", "reading", "change"),
    [
        ("crawford-sobel", NAIVE_TALK, "Bias", "0.04", {"bias": 0.04}),
        ("ta-strike", NAIVE_COMMITTEE, "Strategic", "95.0%", mixed("exaggerate")),
        ("spam-filter", NAIVE_COMMITTEE, "Strategic", "95.0%", mixed("best-response")),
    ],
    ids=["cheap-talk", "vote", "labeling"],
)
def test_each_game_steps_and_slides_as_a_headless_run_does(
    dashboard, name, naive, slider, reading, change
):
    def headless(changes, rounds):
        return misreport.run(misreport.load(name, changes), rounds=rounds)

    dashboard.pick(misreport.load(name).title)
    dashboard.redraws([])
    before = dashboard.pictures()
    dashboard.step()
    dashboard.redraws(before)
    dashboard.shows("strategic", headless({}, 2))
    dashboard.shows("naive", headless(naive, 2))

    dashboard.slider(slider).get_by_role("slider").press("ArrowLeft")
    dashboard.step()
    dashboard.press("Reset")
    dashboard.reaches(1)
    assert dashboard.reading(slider) == reading
    dashboard.shows("strategic", headless(change, 1))


def test_mechanisms_have_plain_names_and_only_those_that_can_run_are_offered(dashboard):
    page = dashboard.page
    dashboard.pick("Facility location")
    expect(page.locator(".verdict")).to_have_count(0)
    page.locator(".choice", has_text="Mechanism").click()
    expect(
        page.get_by_role("option", name="wrd: a random dictator (strategyproof)")
    ).to_be_visible()
    assert page.get_by_role("option", name="optimal").count() == 0
    page.keyboard.press("Escape")
    dashboard.choose("Mechanism", "wrd")
    expect(page.locator(".verdict")).to_contain_text("Lying has stopped paying")
    expect(page.locator(".side.tried .followed")).to_contain_text("lives at")


def test_step_plays_one_round_and_a_reload_keeps_the_choices(dashboard):
    page = dashboard.page
    dashboard.pick("TA strike")
    dashboard.choose("Mechanism", "pm")
    expect(page.locator(".verdict")).to_be_visible()
    page.locator(".v-input", has_text="Render Interval").get_by_role("slider").press("PageUp")
    dashboard.step()
    page.reload()
    page.get_by_role("heading", name="TA strike").wait_for()
    expect(page.locator(".choice", has_text="Mechanism")).to_contain_text("pm")


def test_an_event_still_to_come_is_no_warning(dashboard):
    dashboard.pick("Lying spreads")
    dashboard.step()
    assert "after the last round" not in dashboard.page.inner_text("body")


def test_the_scenario_and_the_rule_can_be_changed_during_play(dashboard):
    page = dashboard.page
    dashboard.pick("Crawford and Sobel")
    dashboard.press("▶")
    for title in ("TA strike", "The prosecutor and the judge"):
        expect(page.locator(".round")).not_to_contain_text("Round 1 of")
        dashboard.pick(title)
    dashboard.choose("Rule of", "credulous")
    expect(page.locator(".side.tried")).to_contain_text(
        "(all best-response), and the judge playing"
    )
    expect(page.locator(".pictured h2")).to_have_text(
        ["Strategic, without credulous", "Strategic, with credulous"]
    )
    expect(page.locator(".round")).not_to_contain_text("Round 1 of")
    dashboard.press("Reset")
    page.get_by_role("button", name="▶").wait_for()
    page.wait_for_timeout(1000)  # for a round that was under way, which must not be played
    dashboard.reaches(1)
    believed = {"users.policy": "best-response", "learners.policy": "credulous"}
    dashboard.shows("tried", misreport.run(misreport.load("prosecutor", believed), rounds=1))


def test_a_new_slider_survives_being_rendered_twice_before_it_is_shown():
    """In play, each round interrupts whatever is being rendered."""
    import solara

    from misreport.views.dashboard.controls import Control
    from misreport.views.dashboard.inputs import Slider

    @solara.component
    def Interrupted():
        passes, set_passes = solara.use_state(0)
        set_passes(1)
        Slider(Control("Bias", (0, 1), 0, min), 0, [print, id][passes])

    _, rendered = solara.render(Interrupted(), handle_error=False)
    assert rendered.find(max=1).widget.v_model == 0
    rendered.close()


def test_a_scenario_of_one_round_has_its_notes_and_no_dead_button(dashboard):
    dashboard.pick("Pet photos")
    expect(dashboard.page.locator(".notes")).to_contain_text("The crowd is generated")
    expect(dashboard.page.locator(".player :is(.step, .mesa button):visible")).to_have_text("Reset")


def top_of(page, part):
    return page.locator(part).first.bounding_box()["y"]


def test_a_phone_scrolls_untapped_and_no_control_covers_the_results(browser, server):
    with visit(browser, server.url, width=390, height=700) as seen:
        page = seen.page
        page.set_default_timeout(1000 * PATIENCE)
        page.locator(".stage img").first.wait_for()
        for scroll in (lambda: page.mouse.wheel(0, 200), lambda: swipe_up(page)):
            before = top_of(page, ".stage")
            page.mouse.move(195, 400)
            scroll()
            moved = f"document.querySelector('.stage').getBoundingClientRect().y < {before - 150}"
            page.wait_for_function(moved)
        assert top_of(page, ".player") == 0
        for width in (390, 800):
            page.set_viewport_size({"width": width, "height": 700})
            # All at once, since the page may still glide after the swipe.
            controls, stage, image = page.evaluate(
                "all => all.map(p => document.querySelector(p).getBoundingClientRect().toJSON())",
                [".controls", ".stage", ".stage img"],
            )
            assert controls["bottom"] <= stage["top"] + 1
            assert stage["right"] <= width and image["width"] > 340


def test_a_users_own_scenario_appears_as_typed_and_plays_to_its_end(dashboard):
    page, name = dashboard.page, GIVEN["profile"]["names"][1]
    dashboard.pick(GIVEN["title"])
    assert page.locator(".stage .aside").first.inner_text() == GIVEN["description"]
    assert GIVEN["title"] in page.locator(".choice").first.inner_text()

    dashboard.choose("Agent to follow", name)
    expect(page.locator(".side.strategic .followed")).to_contain_text(name)
    expect(page.locator(".stage img").last).to_have_attribute("alt", re.compile(re.escape(name)))
    dashboard.press("Liars")
    expect(page.locator(".pictured h2")).to_have_text(["Strategic play"])
    dashboard.press("Head counts")

    dashboard.press("▶")
    dashboard.reaches(GIVEN["rounds"])
    dashboard.choose("Mechanism", "srd")
    dashboard.step()
    expect(page.locator(".side.tried")).to_contain_text("(all contrary) under srd (a lottery")


def test_it_listens_on_loopback_only(server):
    psutil = pytest.importorskip("psutil")
    process = psutil.Process(server.process.pid)
    listening = [link.laddr for link in process.net_connections() if link.status == "LISTEN"]
    assert listening == [("127.0.0.1", server.port)]
    assert process.children() == []


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Host": "other.invalid"}, 403), ({"Origin": "http://other.invalid"}, 403)],
)
def test_only_its_own_page_may_call_it(server, headers, status):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)) as connection:
        connection.request("GET", "/", headers=headers)
        assert connection.getresponse().status == status
