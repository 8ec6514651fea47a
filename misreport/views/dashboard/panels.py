"""The two sides as they stand: a sentence each, their numbers, and the report's own figures."""

import solara
from mesa.visualization.utils import update_counter
from solara import v

from misreport.sim.experiments.run import Run
from misreport.sim.metrics import METRICS, metrics_in
from misreport.views.dashboard.duel import Duel
from misreport.views.style import colour

Runs = dict[str, Run]


def _element(tag: str, *children: object, **options: object) -> solara.Element:
    """Children that are text stay text: nothing here is read as HTML, Markdown or a template."""
    return v.Html(tag=tag, children=list(children), **options)


@solara.component
def Stage(duel: Duel, title: str, description: str, followed: int) -> None:
    update_counter.get()  # Mesa raises it after each step
    runs = solara.use_memo(duel.runs, [duel, duel.round, duel.problem])
    with solara.Div():
        with solara.Div(classes=["heading"]):
            _element("h1", title)
            if runs:
                played = runs["strategic"].summary["rounds"]
                _element("span", f"Round {played:,} of {duel.rounds:,}", class_="round")
        _element("p", description, class_="aside")
        if duel.problem:
            v.Alert(type="error", text=True, children=[duel.problem], class_="problem")
        if runs:
            Sentences(runs)
            Numbers(runs)


@solara.component
def Sentences(runs: Runs) -> None:
    with solara.Div(classes=["pair"]):
        for side, run in runs.items():
            with solara.Div(classes=["side", side], style={"border-color": colour(side)}):
                _element("h2", f"{side.capitalize()} play", style_=f"color: {colour(side)}")
                _element("p", run.findings[0])


@solara.component
def Numbers(runs: Runs) -> None:
    summary = runs["strategic"].summary
    span = f"Means over rounds {summary['warmup'] + 1:,} to {summary['rounds']:,}"
    heads = (span, *map(str.capitalize, runs), "Unit", "Meaning")
    rows = [_element("tr", *(_element("th", head) for head in heads))]
    for name in metrics_in(summary):
        metric = METRICS[name]
        values = (metric.show(run.summary[name]) for run in runs.values())
        cells = (metric.label, *values, metric.unit, metric.meaning)
        rows.append(_element("tr", *(_element("td", cell) for cell in cells)))
    _element("table", *rows, class_="numbers")
