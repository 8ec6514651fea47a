"""The two sides as they stand: in sentences, in figures and in a table."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import solara
from mesa.visualization.utils import force_update, update_counter
from solara import v

from misreport.views.dashboard.frames import Frame, FrameMaker
from misreport.views.dashboard.side_by_side import MOST_AGENTS, SideBySide
from misreport.views.display import display_of
from misreport.views.style import colour


def _element(tag: str, *children: Any, **options: Any) -> Any:
    """Children that are text stay text: nothing here is read as HTML, Markdown or a template."""
    return v.Html(tag=tag, children=list(children), **options)


def _side_heading(side: str, words: str) -> Any:
    return _element("h2", f"{side.capitalize()} {words}", style_=f"color: {colour(side)}")


@solara.component
def Stage(
    pair: SideBySide, title: str, followed: int, tab: str, on_tab: Callable[[str], None]
) -> None:
    update_counter.get()  # Mesa raises it after each step
    maker = solara.use_memo(lambda: FrameMaker(pair, title), [pair])
    frame = use_latest(partial(maker.frame, tab, followed), [maker, pair.round, tab, followed])
    stale = frame is not None and frame.pair is not pair and not pair.problem
    # Keys, here and below, since an element that is reused in place cannot change its tag.
    with solara.Div(classes=["stale"] if stale else []):
        if pair.problem:
            _element("h1", title).key("title")
            v.Alert(type="error", text=True, children=[pair.problem], class_="problem")
        elif frame is None:
            _element("p", "Drawing the first round…")
        else:
            Heading(frame)
            Sentences(frame)
            Gallery(frame, on_tab)
            Numbers(frame)


def use_latest(paint: Callable[[], Frame | None], dependencies: list[Any]) -> Frame | None:
    """The last frame finished, by a thread that skips those overtaken while they waited.

    Drawn within a render, each frame would be out of date when done: in play the render would
    start over for ever, and the page would never hear Pause.
    """
    worker = solara.use_memo(lambda: ThreadPoolExecutor(1), [])
    finished, set_finished = solara.use_state(None)

    def show(job: Future[Frame | None]) -> None:
        if not job.cancelled() and (job.exception() or job.result()):
            set_finished(job)

    def order() -> Callable[[], bool]:
        job = worker.submit(paint)
        job.add_done_callback(show)
        return job.cancel

    solara.use_effect(order, dependencies)
    solara.use_effect(lambda: partial(worker.shutdown, wait=False), [])
    return finished and finished.result()


@solara.component
def Heading(frame: Frame) -> None:
    strategic = frame.runs["strategic"]
    summary = strategic.summary

    def step() -> None:
        frame.pair.step()
        force_update()

    with solara.Div():
        with solara.Div(classes=["heading"]):
            _element("h1", frame.title)
            played = f"Round {summary['rounds']:,} of {frame.pair.rounds:,}"
            _element("span", played, class_="round")
            # Mesa's own Step plays as many rounds as pass between pictures.
            solara.Button("Step", step, color="primary", disabled=not frame.pair.running)
        _element("p", summary["description"], class_="aside")
        if verdict := display_of(strategic.definition).verdict(strategic):
            v.Alert(type="success", text=True, dense=True, children=[verdict], class_="verdict")
        for warning in summary["warnings"]:
            v.Alert(type="warning", text=True, dense=True, children=[warning])


@solara.component
def Sentences(frame: Frame) -> None:
    with solara.Div(classes=["pair"]):
        for side, run in frame.runs.items():
            with solara.Div(classes=["side", side], style={"border-color": colour(side)}):
                _side_heading(side, "play")
                _element("p", run.findings[0])
                _element("p", frame.followed[side], class_="aside followed")


@solara.component
def Gallery(frame: Frame, on_tab: Callable[[str], None]) -> None:
    paired = len(frame.pictures) == len(frame.runs)
    with solara.Div():
        with solara.Div(classes=["tabs"]):
            for name in frame.figures:
                words, chosen = name.replace("-", " ").capitalize(), name == frame.shown
                look = {"color": "primary" if chosen else "", "text": not chosen}
                solara.Button(words, partial(on_tab, name), small=True, depressed=True, **look)
        with solara.Div(classes=["pair" if paired else "single"]):
            for side, picture in frame.pictures.items():
                with solara.Div(classes=["pictured"]).key(f"{side} {paired}"):
                    _side_heading(side, "play" if paired else "play only")
                    _element("img", attributes={"src": picture.source, "alt": picture.finding})
        if not frame.pictures:
            _element("p", "This figure has nothing to show in the latest rounds.")
        if (agents := frame.runs["strategic"].summary["agents"]) > MOST_AGENTS:
            note = f"Records are kept for {MOST_AGENTS} of {agents:,} agents. The table covers all."
            _element("p", note, class_="aside")


@solara.component
def Numbers(frame: Frame) -> None:
    runs = frame.runs
    strategic = runs["strategic"]
    span = f"Means over {strategic.rounds_covered}"
    heads = (span, *map(str.capitalize, runs), "Unit", "Meaning")
    rows = [_element("tr", *(_element("th", head) for head in heads))]
    for name in strategic.typed.metrics:
        metric = strategic.definition.metrics[name]
        values = (run.shown(name) for run in runs.values())
        cells = (metric.label, *values, metric.unit, metric.meaning)
        rows.append(_element("tr", *(_element("td", cell) for cell in cells)))
    _element("table", *rows, class_="numbers")
