"""A comparison's arms side by side: their means, their paired differences, and who gains."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from misreport.arrays import Array
from misreport.errors import counted, listing
from misreport.sim.conclusions import headline_of, leaders
from misreport.sim.intervals import side
from misreport.sim.metrics import METRICS, MISSING, known
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures import parts
from misreport.views.records import is_talk, numbers

TALK = ("learner_utility", "user_utility", "information", "approval_rate", "accuracy", "rmse")
COMMITTEE = ("accuracy", "ratio", "liars", "outcome_changed")
UNKNOWN = {"mean": None, "low": None, "high": None}


def _estimates(result: Result, arms: list[Any], part: str) -> style.Chart | None:
    """A panel for each metric that has a bar to show, with a mean and an interval for each arm."""

    def estimates(name: str, end: str) -> Array:
        return numbers([arm[part].get(name, UNKNOWN)[end] for arm in arms])

    def origin(name: str) -> float:
        return 1.0 if (name, part) == ("ratio", "metrics") else 0.0

    candidates = TALK if is_talk(result) else COMMITTEE
    names = [n for n in candidates if (np.abs(estimates(n, "mean") - origin(n)) > 1e-12).any()]
    if not names:
        return None
    shades = style.colours(arm["name"] for arm in result.summary["arms"])
    height = parts.rows_height(len(arms)) + 0.2
    chart, panels = style.new_figure(len(names), height=height, sharey=True)
    for panel, name in zip(panels, names, strict=True):
        metric, rows = METRICS[name], range(len(arms))
        mean, low, high = (estimates(name, end) for end in ("mean", "low", "high"))
        own = [shades[arm["name"]] for arm in arms]
        panel.axvline(origin(name), color=style.GREY, linewidth=1)
        panel.barh(rows, mean - origin(name), 0.62, origin(name), color=own, alpha=0.3)
        panel.hlines(rows, low, high, color=style.INK, linewidth=1.5)
        panel.scatter(mean, rows, 40, own, zorder=3)
        panel.use_sticky_edges = False
        panel.margins(x=0.08)
        panel.locator_params(axis="x", nbins=3)
        panel.ticklabel_format(axis="x", useOffset=False, scilimits=(-4, 6))
        style.metric_ticks(panel.xaxis, metric)
        style.label(panel, title=metric.label)
        panel.set_xlabel(parts.with_unit(metric, "\n"), fontsize=style.SMALL)
    parts.name_rows(panels[0], [arm["name"] for arm in arms], width=20)
    return chart


def _intervals(result: Result) -> str:
    count = result.summary["replications"]
    means = f"Means over {result.rounds_covered}."
    if count == 1:
        return f"{means} One replication gives no intervals."
    return f"{means} Black lines: 95% intervals over {counted(count, 'replication')}."


def side_by_side(result: Result) -> Figure | None:
    arms, key = result.summary["arms"], headline_of(result.summary)
    chart, metric = _estimates(result, arms, "metrics"), METRICS[key]
    if chart is None:
        return None
    means = {arm["name"]: arm["metrics"][key]["mean"] for arm in arms}
    shown = {name: metric.show(mean).replace(MISSING, "infinite") for name, mean in means.items()}
    best, worst = (
        f"{listing(names, 2)} ({shown[names[0]]})"
        for names in (leaders(key, means), leaders(key, means, last=True))
    )
    if len(set(shown.values())) > 1:
        finding = f"{parts.subject(key)} is best in {best} and worst in {worst}"
    else:
        finding = f"{parts.subject(key)} is {shown[arms[0]['name']]} in every arm"
    return style.finish(chart, finding, _intervals(result))


def differences(result: Result) -> Figure | None:
    """Each arm less the baseline, on the same private data."""
    summary = result.summary
    arms, key = summary["arms"][1:], headline_of(summary)
    chart, metric = _estimates(result, arms, "differences"), METRICS[key]
    if chart is None:
        return None
    signs = {arm["name"]: side(arm["differences"][key]) * metric.better for arm in arms}
    verdicts = [
        f"{word} in {listing(names, 3)}"
        for word, sign in (("better", 1), ("worse", -1))
        if (names := [name for name in signs if signs[name] == sign])
    ]
    verdict = "clearly " + "; ".join(verdicts) if verdicts else "not clearly different in any arm"
    finding = f"Against {summary['baseline']}, {parts.subject(key).lower()} is {verdict}"
    note = f"Each arm less {summary['baseline']}, on the same private data. {_intervals(result)}"
    return style.finish(chart, finding, note)


def winners_and_losers(result: Result) -> Figure | None:
    """The change in each group's utility, from the baseline to each other arm."""
    baseline, *arms = result.summary["arms"]
    names = list(baseline["groups"])
    cells = [
        [arm["groups"].get(name, {}).get("difference", UNKNOWN) for arm in arms] for name in names
    ]
    changes = numbers([[cell["mean"] for cell in row] for row in cells])
    if not (np.abs(changes) > 1e-12).any():
        return None
    chart, (panel,) = style.new_figure(height=parts.rows_height(len(names)) + 0.3)
    # The root keeps a small change's colour visible beside a large one.
    depths = np.sign(changes) * np.sqrt(np.abs(changes) / np.nanmax(np.abs(changes)))
    colours = parts.shade_cells(
        panel, depths, parts.shading(style.RED, "#F4F4F4", style.BLUE), -1, 1
    )
    texts = [[_change(cell) for cell in row] for row in cells]
    parts.cell_table(panel, names, [arm["name"] for arm in arms], texts, colours)
    style.label(panel, "Arm", title=f"Change in utility from {baseline['name']}")
    sides = np.array([[side(cell) for cell in row] for row in cells])

    def extreme(sign: int, noun: str) -> str:
        clear = np.where(sides == sign, np.abs(changes), 0)
        row, column = np.unravel_index(clear.argmax(), clear.shape)
        largest = f"The largest {noun}: {names[row]}, in {arms[column]['name']}"
        return largest if clear.any() else f"No group has a clear {noun}"

    legend = {"better off": style.key(style.BLUE), "worse off": style.key(style.RED)}
    finding = f"{extreme(1, 'gain')}. {extreme(-1, 'loss')}"
    finding = finding if sides.any() else "No group clearly gains or loses"
    return style.finish(
        chart, finding, f"Over {result.rounds_covered}. * The 95% interval excludes 0.", legend
    )


def _change(cell: dict[str, Any]) -> str:
    if not known(cell["mean"]):
        return MISSING
    if abs(cell["mean"]) <= 1e-12:
        return "0"
    return parts.brief(float(f"{cell['mean']:.2g}"), signed=True) + "*" * abs(side(cell))
