"""What happened round by round, with the events marked."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.optimize import isotonic_regression

from misreport.base.arrays import Array
from misreport.base.errors import counted
from misreport.base.metrics import Metric, known, percent
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures.parts import hidden_lines, mark_events, round_axis
from misreport.views.records import bin_width, by_arm, by_round, numbers, sketches

LINES = ("-", "--", "-.")  # so that arms which coincide are both seen


def _events(result: Result, panels: list[Axes]) -> dict[str, Artist]:
    events = [event for sketch in sketches(result).values() for event in sketch["events"]]
    return mark_events(panels, events, result.summary["rounds"])


def _binning(last: int) -> str:
    return f" Each point is the mean of {bin_width(last):,} rounds." * (bin_width(last) > 1)


def metrics(result: Result) -> Figure | None:
    """The game's main metrics, with a line for each arm."""
    rounds = result.frame("rounds")
    known_names = result.definition.focused("rounds", rounds.columns)
    names = [name for name in known_names if not np.isnan(numbers(rounds[name])).all()]
    names = names[: 2 if style.is_narrow() else 4]
    if not names:
        return None
    arms, last = by_arm(rounds), int(rounds["round"].max())
    shades = {"": style.BLUE} if "" in arms else style.colours(arms)
    lines = {arm: LINES[place % len(LINES)] for place, arm in enumerate(arms)}
    chart, panels = style.new_figure(len(names), height=2.2)
    for panel, name in zip(panels, names, strict=True):
        metric = result.definition.metrics[name]
        for arm, rows in arms.items():
            x, y = by_round(rows, name, last)
            look: dict[str, Any] = {"color": shades[arm], "linestyle": lines[arm], "linewidth": 1.5}
            panel.plot(x, y, marker="o" if len(x) < 4 else "", label=arm, **look)
        _steady(panel, metric.is_share)
        round_axis(panel, last)
        style.label(panel, "Round", metric.unit, metric.label)
        style.metric_ticks(panel.yaxis, metric)
    legend: dict[str, Artist] = {arm: style.key(shades[arm], "", lines[arm]) for arm in arms if arm}
    legend.update(_events(result, panels))
    note = _binning(last)
    if "replication" in rounds:
        note = f"Means over {counted(rounds['replication'].nunique(), 'replication')}.{note}"
    note += hidden_lines(panels, arms)
    leading = {name: result.definition.metrics[name] for name in names[:2]}
    finding = _change(arms, leading, last) or _level(result, names[0])
    return style.finish(chart, finding, note.strip(), legend)


def _steady(panel: Axes, is_share: bool) -> None:
    """A flat line is drawn flat, not as its rounding errors magnified."""
    low, high = panel.dataLim.intervaly
    if high - low <= 1e-9 * max(abs(low), abs(high)):
        room = 0.05 if is_share else 0.1 * abs(low) or 1.0
        panel.set(ylim=(low - room, high + room), yticks=[float(f"{low:.4g}")])
    panel.ticklabel_format(axis="y", scilimits=(-5, 6))


def _change(arms: dict[str, Any], metrics: dict[str, Metric], last: int) -> str:
    """The largest movement of a leading metric over the run, if one stands out of the noise."""
    for name, metric in metrics.items():
        series = {arm: by_round(rows, name, last)[1] for arm, rows in arms.items()}
        visible = 0.04 * np.ptp(np.concatenate(list(series.values())))
        courses = {arm: _course(values) for arm, values in series.items()}
        arm = max(courses, key=lambda arm: abs(courses[arm][2] - courses[arm][1]))
        words, start, end = courses[arm]
        if abs(end - start) > visible and metric.show(start) != metric.show(end):
            course = words.format(metric.show(start), metric.show(end))
            return f"{metric.in_words} {course}" + f" in {arm}" * bool(arm)
    return ""


def _course(values: Array) -> tuple[str, float, float]:
    """What a series does, with the two values that those words need. They are equal for noise."""
    size = max(3, len(values) // 10)
    if len(values) < 3 * size:
        return "", 0.0, 0.0
    early, late = values[:size].mean(), values[-size:].mean()
    # Successive differences measure the noise without counting the trend.
    noise = np.sqrt(np.mean(np.diff(values) ** 2) / 2) + 1e-9 * np.abs(values).max()
    one_way = isotonic_regression(values, increasing=bool(late > early)).x
    if np.std(values - one_way) > max(1.5 * noise, 0.05 * np.ptp(values)):
        return "goes up and down, between {} and {}", values.min(), values.max()
    if abs(late - early) <= 4 * noise * np.sqrt(2 / size):
        return "", 0.0, 0.0
    way = "rises" if late > early else "falls"
    return way + " from {} early on to {} at the end", early, late


def _level(result: Result, name: str) -> str:
    """Taken from the summary, so that the title agrees with the tables."""
    summary, metric = result.summary, result.definition.metrics[name]
    show = metric.show
    every = {arm["name"]: arm["metrics"][name]["mean"] for arm in summary.get("arms", ())}
    means = {arm: mean for arm, mean in (every or {"": summary[name]}).items() if known(mean)}
    if not means:
        return f"{metric.in_words} has no finite mean"
    low, high = (pick(means, key=means.__getitem__) for pick in (min, max))
    if show(means[low]) == show(means[high]):
        level = f"comes to {show(means[low])}" + " in every arm" * (len(means) > 1)
    else:
        level = f"ranges from {show(means[low])} in {low} to {show(means[high])} in {high}"
    return f"Over {result.rounds_covered}, {metric.in_sentence} {level}"


def policy_shares(result: Result) -> Figure | None:
    """How many agents play each policy, if more than one is ever played."""
    return stacked_shares(result, "share:", "Share of agents")


def stacked_shares(result: Result, prefix: str, measure: str) -> Figure | None:
    """The columns of the rounds that start with `prefix`, if there are several."""
    rounds, last = result.frame("rounds"), result.summary["rounds"]
    columns = {
        c.removeprefix(prefix): c for c in rounds if c.startswith(prefix) and rounds[c].any()
    }
    if len(columns) < 2:
        return None
    chart, (panel,) = style.new_figure(height=2.8)
    shades, filled = style.colours(columns), rounds.fillna(dict.fromkeys(columns.values(), 0.0))
    layers = np.array([by_round(filled, column, last)[1] for column in columns.values()])
    edges = np.minimum(np.arange(layers.shape[1] + 1) * bin_width(last), last) + 0.5
    for name, layer, top in zip(columns, layers, layers.cumsum(axis=0), strict=True):
        panel.stairs(top, edges, baseline=top - layer, fill=True, color=shades[name], alpha=0.85)
    panel.set(xlim=edges[[0, -1]], ylim=(0, 1))
    style.whole_ticks(panel.xaxis)
    style.percent_ticks(panel.yaxis)
    style.label(panel, "Round", measure)
    legend: dict[str, Artist] = {name: style.key(shade) for name, shade in shades.items()}
    legend.update(_events(result, [panel]))
    shares = {name: filled[column].to_numpy() for name, column in columns.items()}
    name = max(shares, key=lambda name: round(shares[name].max() - shares[name][0], 9))
    first, peak, end = (percent(v) for v in (shares[name][0], shares[name].max(), shares[name][-1]))
    if first == peak:
        finding = ", ".join(f"{percent(shares[name][-1])} {name}" for name in shares)
        finding = f"The mix stays at {finding}"
    else:
        finding = f"The share of {name} goes from {first} to {end}"
        finding += f", peaking at {peak}" * (peak != end)
    return style.finish(chart, finding, _binning(last).strip(), legend)
