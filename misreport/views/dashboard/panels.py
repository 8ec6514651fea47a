"""The sides as they stand: in sentences, in figures and in a table."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import solara
from mesa.visualization.utils import update_counter
from solara import v

from misreport.views.dashboard.frames import Frame, FrameMaker
from misreport.views.dashboard.inputs import Choice
from misreport.views.dashboard.side_by_side import SideBySide
from misreport.views.display import HISTORY, display_of
from misreport.views.names import in_order
from misreport.views.records import AGENTS
from misreport.views.style import BLUE, GREEN, PINK

SHADES = {"naive": BLUE, "strategic": GREEN, "tried": PINK}


def _element(tag: str, *children: Any, **options: Any) -> Any:
    """Children that are text stay text: nothing here is read as HTML, Markdown or a template."""
    shown = [in_order(child) if isinstance(child, str) else child for child in children]
    return v.Html(tag=tag, children=shown, **options)


def _side_name(pair: SideBySide, side: str) -> str:
    rules = " and ".join(pair.tried)
    strategic = f"Strategic, without {rules}" if rules else "Strategic play"
    return {"naive": "Naive play", "strategic": strategic, "tried": f"Strategic, with {rules}"}[
        side
    ]


def _side_heading(pair: SideBySide, side: str) -> Any:
    return _element("h2", _side_name(pair, side), style_=f"border-color: {SHADES[side]}")


@solara.component
def Stage(pair: SideBySide) -> None:
    update_counter.get()  # Mesa raises it after each step
    tab, set_tab = solara.use_state("")
    who, set_who = solara.use_state("")
    maker = solara.use_memo(lambda: FrameMaker(pair), [pair])
    frame = use_latest(partial(maker.frame, tab, who), [maker, pair.round, tab, who])
    stale = frame is not None and frame.pair is not pair and not pair.problem
    # Keys, here and below, since an element that is reused in place cannot change its tag.
    with solara.Div(classes=["stage", *["stale"] * stale]):
        if pair.problem:
            _element("h1", pair.choices.title).key("title")
            v.Alert(type="error", text=True, children=[pair.problem], class_="problem")
        elif frame is None:
            _element("p", "Drawing the first round…")
        else:
            Heading(frame)
            Sentences(frame)
            Gallery(frame, set_tab, set_who)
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
    last, choices = [*frame.runs.values()][-1], frame.pair.choices
    summary = last.summary
    dropped = [
        f"After the edit, your choice of “{name}” no longer applies." for name in choices.dropped
    ]
    with solara.Div():
        with solara.Div(classes=["heading"]):
            _element("h1", choices.title)
            played = f"Round {summary['rounds']:,} of {frame.pair.rounds:,}"
            _element("span", played, class_="round")
        _element("p", summary["description"], class_="aside")
        if verdict := display_of(last.definition).verdict(last):
            v.Alert(type="success", text=True, dense=True, children=[verdict], class_="verdict")
        for warning in (*dropped, *summary["warnings"]):
            v.Alert(type="warning", text=True, dense=True, children=[warning.replace("`", "")])


@solara.component
def Sentences(frame: Frame) -> None:
    with solara.Div(classes=["sides"]):
        for side, run in frame.runs.items():
            with solara.Div(classes=["side", side]):
                _side_heading(frame.pair, side)
                _element("p", run.findings[0])
                _element("p", frame.doings.get(side, ""), class_="aside followed")


@solara.component
def Gallery(frame: Frame, on_tab: Callable[[str], None], on_who: Callable[[str], None]) -> None:
    def follow(who: str) -> None:
        on_who(who)
        on_tab(HISTORY)

    with solara.Div():
        with solara.Div(classes=["tabs"]):
            for name in frame.figures:
                words, chosen = name.replace("-", " ").capitalize(), name == frame.shown
                look = {"color": "primary" if chosen else "", "text": not chosen}
                button = solara.Button(
                    words, partial(on_tab, name), small=True, depressed=True, **look
                )
                button.key(name)
            if frame.agents:
                names = {name: name for name in frame.agents}
                Choice("Agent to follow", names, frame.followed, follow).key("follow")
        with solara.Div(classes=["sides"]):
            for side, picture in frame.pictures.items():
                with solara.Div(classes=["pictured"]).key(side):
                    _side_heading(frame.pair, side)
                    _element("img", attributes={"src": picture.source, "alt": picture.finding})
                    _element("p", picture.finding)
                    _element("p", picture.note, class_="aside")
        if not frame.pictures:
            _element("p", "This figure has nothing to show in the latest rounds.")


@solara.component
def Numbers(frame: Frame) -> None:
    runs, last = frame.runs, [*frame.runs.values()][-1]

    def row(tag: str, label: str, values: Any, *more: str) -> Any:
        numbers = (_element(tag, value, class_="number") for value in values)
        rest = (_element(tag, words, class_="more") for words in more)
        return _element("tr", _element(tag, label), *numbers, *rest)

    sides = (_side_name(frame.pair, side) for side in runs)
    rows = [row("th", f"Means over {last.rounds_covered}", sides, "Unit", "Meaning")]
    for name in last.typed.metrics:
        metric, values = last.definition.metrics[name], (run.shown(name) for run in runs.values())
        meaning = last.wording.in_own_words(metric.meaning)
        rows.append(row("td", metric.label, values, metric.unit, meaning))
    notes = list(last.summary["notes"])
    if (agents := last.summary["agents"]) > AGENTS:
        notes.append(f"Records are kept for {AGENTS} of {agents:,} agents. The table covers all.")
    with solara.Div():
        _element("table", *rows, class_="numbers")
        _element(
            "ul", *(_element("li", note.replace("`", "")) for note in notes), class_="aside notes"
        )
