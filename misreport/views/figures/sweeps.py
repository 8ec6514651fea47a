"""A sweep's figures: curves along each key, and heat maps over two."""

from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from misreport.base.arrays import Array, spread
from misreport.base.errors import counted, listing
from misreport.sim.intervals import Estimate
from misreport.sim.results import Result
from misreport.sim.sweeps.result import Sweep
from misreport.sim.sweeps.table import estimates
from misreport.sim.sweeps.values import cell_text
from misreport.views import style
from misreport.views.figures.parts import MARKERS, hidden_lines, possible

MOST_LINES, MOST_PANELS, MOST_MARKERS = 12, 9, 40
DASHES = "--", ":", "-."


class SweepData:
    """The finished runs, the keys that go along axes, and the column that tells lines apart."""

    def __init__(self, result: Sweep) -> None:
        self.summary, runs = result.typed, result.runs
        self._rounds = result.rounds_covered
        self.runs = runs[runs["error"].isna()]
        self.vary = {
            key: sorted(values) if _numeric(values) else list(values)
            for key, values in self.summary.vary.items()
        }
        self.keys = [key for key in self.vary if len(self.vary[key]) > 1] or list(self.vary)[:1]
        self.described = result.definition.metrics
        self.metrics = result.definition.focused("sweep", runs.columns)
        self.arms = list(self.summary.arms)
        self.finding = result.wording.in_own_words(result.of_finished_runs()[0])
        self.named = self.summary.named
        self.line_key, self.line_names = self._line_column()
        self.along = [key for key in self.keys if key != self.line_key]

    def _line_column(self) -> tuple[str | None, list[Any]]:
        """Without arms, a key of a few names gives the lines, if another is left for the axis."""
        if self.arms:
            return "arm", self.arms
        for key in reversed(self.keys) if len(self.keys) > 1 else ():
            if not _numeric(self.vary[key]) and len(self.vary[key]) <= MOST_LINES:
                return key, self.vary[key]
        return None, []

    def lines(self) -> dict[str, Any]:
        """Each line's runs."""
        if self.line_key is None:
            return {"simulated": self.runs}
        column, names = self.runs[self.line_key], self.line_names[:MOST_LINES]
        return {cell_text(name): self.runs[column == name] for name in names}

    def references(self) -> dict[str, str]:
        """The main metric's columns of theory with their names, where all lines share them."""
        return {
            column: name
            for column, name in self.described[self.metrics[0]].references.items()
            if column in self.runs and self.runs.groupby(self.along)[column].nunique().max() == 1
        }

    def note(self, *averaged: str, intervals: bool = True) -> str:
        count = self.summary.replications
        note = f"Means over {self._rounds} and {counted(count, 'replication')}"
        note += ", with 95% intervals" if intervals and count > 1 else ""
        note += f", averaged over {listing(map(self.named, averaged))}." if averaged else "."
        if len(self.line_names) > MOST_LINES:
            note += f" The first {MOST_LINES} arms are drawn."
        return note + (" Unfinished and failed runs are left out." * bool(self.summary.caveats))


def _numeric(values: Sequence[Any]) -> bool:
    return not isinstance(values[0], str | bool)


def _part(intervals: Sequence[Estimate | None], name: str) -> Array:
    return np.array([interval and getattr(interval, name) for interval in intervals], dtype=float)


def _name_values(axis: Axis, values: Sequence[Any], most: int, width: int) -> None:
    at = range(0, len(values), -(-len(values) // most))
    style.name_ticks(axis, [cell_text(values[place]) for place in at], at, width)


def _along(panel: Axes, data: SweepData, runs: Any, key: str, metric: str) -> tuple[Array, ...]:
    """Where each of a key's values goes on the panel, and the metric's mean and interval there."""
    values, found = data.vary[key], estimates(runs, [key], metric)
    if not _numeric(values):
        room = style.letters_across(panel)
        _name_values(panel.xaxis, values, room // 6, max(8, room // len(values)))
        panel.set_xlim(-0.5, len(values) - 0.5)
    elif len(values) > 2 and 0 < 30 * values[0] <= values[-1] > 8 * np.median(values):
        panel.set_xscale("log")
    elif isinstance(values[0], int):
        style.whole_ticks(panel.xaxis)
    intervals = [found.get((value,)) for value in values]
    places = np.array(values) if _numeric(values) else np.arange(len(values))
    return places, *(_part(intervals, name) for name in ("mean", "low", "high"))


def draw_lines(
    panel: Axes, data: SweepData, key: str, metric: str, only: str | None = None
) -> dict[str, Artist]:
    lines, legend = data.lines(), {}
    shades = style.colours(lines) if data.line_key else dict.fromkeys(lines, style.BLUE)
    for number, (name, runs) in enumerate(lines.items()):
        if only not in (None, name):
            continue
        places, means, lows, highs = _along(panel, data, runs, key, metric)
        lows, highs = possible(data.described[metric], means, lows, highs)
        look: dict[str, Any] = {"color": shades[name], "marker": MARKERS[number], "mfc": "none"}
        if _numeric(data.vary[key]):
            panel.fill_between(places, lows, highs, color=shades[name], alpha=0.18, lw=0)
            look.update(lw=1.4, ms=4, markevery=spread(len(places), MOST_MARKERS).tolist())
        else:
            places = places + (0 if only else 0.6 * ((number + 0.5) / len(lines) - 0.5))
            panel.vlines(places, lows, highs, color=shades[name])
            look.update(ls="none", ms=6)
        [legend[name]] = panel.plot(places, means, label=name, **look)
    style.metric_ticks(panel.yaxis, data.described[metric])
    style.label(panel, data.named(key), data.described[metric].heading)
    return dict(legend)


def draw_theory(
    panel: Axes, data: SweepData, runs: Any, key: str, column: str, dashes: str = DASHES[0]
) -> Artist:
    places, means, _, _ = _along(panel, data, runs, key, column)
    joined = _numeric(data.vary[key]) and len(places) > 1
    look: dict[str, Any] = {"ls": dashes} if joined else {"ls": "none", "marker": "_", "ms": 22}
    return panel.plot(places, means, color=style.INK, lw=1.1, **look)[0]


def _curves(data: SweepData) -> Figure:
    keys, metric = data.along[:MOST_PANELS], data.metrics[0]
    chart, panels = style.new_figure(len(keys), height=3.8 if len(keys) == 1 else 2.8, sharey=True)
    for panel, key in zip(panels, keys, strict=True):
        legend = draw_lines(panel, data, key, metric)
        for (column, name), dashes in zip(data.references().items(), cycle(DASHES)):
            legend[name] = draw_theory(panel, data, data.runs, key, column, dashes)
    note = data.note(*["the keys that a panel does not show"] * (len(keys) > 1))
    note += hidden_lines(panels, data.lines())
    finding = data.finding.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
    return style.finish(chart, finding, note, legend if len(legend) > 1 else None)


def _heat_maps(data: SweepData) -> Figure | None:
    if len(data.keys) < 2:
        return None
    (x, y, *rest), metric = data.keys, data.metrics[0]
    sources = [(arm, data.runs[data.runs["arm"] == arm], metric) for arm in data.arms[:MOST_LINES]]
    sources = sources or [("simulated", data.runs, metric)]
    sources += [(name, data.runs, column) for column, name in data.references().items()]
    grids = {}
    for name, runs, column in sources:
        found = estimates(runs, [x, y], column)
        rows = [[found.get((across, up)) for across in data.vary[x]] for up in data.vary[y]]
        grids[name] = np.array([_part(row, "mean") for row in rows])
    means = np.array(list(grids.values()))
    if np.isnan(means).all():
        return None
    low, high, shown = np.nanmin(means), np.nanmax(means), data.described[metric]
    note = data.note(*rest, intervals=False)
    if style.is_narrow() and len(grids) > 2:
        note += f" Of {len(grids)} maps, only those with the least and the most are shown."
        ends = [next(name for name in grids if end in grids[name]) for end in (low, high)]
        grids = {name: grids[name] for name in ends}
    height = 3.2 if len(grids) < (2 if style.is_narrow() else 3) else 2.3
    chart, panels = style.new_figure(len(grids), height=height, sharex=True, sharey=True)
    for panel, (name, grid) in zip(panels, grids.items(), strict=True):
        scale: dict[str, Any] = {"vmin": low, "vmax": high, "cmap": "viridis"}
        image = panel.imshow(grid, origin="lower", aspect="auto", interpolation="none", **scale)
        _name_values(panel.xaxis, data.vary[x], 10 if len(grids) == 1 else 4, 10)
        _name_values(panel.yaxis, data.vary[y], 8, 16)
        panel.tick_params(labelbottom=True)
        style.label(panel, data.named(x), data.named(y), name if len(grids) > 1 else "")
    bar = chart.colorbar(image, ax=panels, label=data.described[metric].heading, aspect=30)
    bar.ax.tick_params(labelsize=style.SMALL)
    bar.ax.ticklabel_format(useOffset=False)
    style.metric_ticks(bar.ax.yaxis, shown)
    finding = f"Over {data.named(x)} and {data.named(y)}, {shown.in_sentence} runs from "
    finding += f"{shown.show(low)} to {shown.show(high)}."
    blanks = " A blank cell has no finite mean." * bool(np.isnan(means).any())
    return style.finish(chart, finding, note + blanks)


def _other_metrics(data: SweepData) -> Figure | None:
    key, *rest = data.along
    metrics = [metric for metric in data.metrics[1:] if data.runs[metric].nunique() > 1]
    if not metrics:
        return None
    chart, panels = style.new_figure(len(metrics), height=2.8)
    for panel, metric in zip(panels, metrics, strict=True):
        legend = draw_lines(panel, data, key, metric)
    *others, last = (data.described[metric].in_sentence for metric in metrics)
    names = f"{', '.join(others)} and {last}" if others else last
    note = data.note(*rest) + hidden_lines(panels, data.lines())
    title = f"{names[0].upper()}{names[1:]} against {data.named(key)}"
    return style.finish(chart, title, note, legend if len(legend) > 1 else None)


def of_a_sweep(draw: Callable[[SweepData], Figure | None]) -> Callable[[Result], Figure | None]:
    def drawing(result: Result) -> Figure | None:
        assert isinstance(result, Sweep)
        drawable = result.typed.points and "runs" in result.tables
        return draw(SweepData(result)) if drawable else None

    return drawing


FIGURES = {
    "heat-maps": of_a_sweep(_heat_maps),
    "curves": of_a_sweep(_curves),
    "other-metrics": of_a_sweep(_other_metrics),
}
