"""A sweep's figures: curves along each key, heat maps over two, and ratios under their bounds."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from misreport.arrays import Array, spread
from misreport.errors import counted, listing
from misreport.sim.conclusions import bound_applies
from misreport.sim.intervals import Interval
from misreport.sim.metrics import METRICS
from misreport.sim.results import Result
from misreport.sim.sweeps import Sweep
from misreport.sim.sweeps.estimates import estimates, shown_metrics
from misreport.sim.sweeps.findings import caveats
from misreport.sim.sweeps.outcomes import SOLVER_INFORMATION
from misreport.sim.sweeps.values import cell_text
from misreport.views import style
from misreport.views.figures.parts import brief, subject

MOST_LINES, MOST_PANELS, MOST_MARKERS = 12, 9, 40
# Lines that coincide can still be told apart by their markers.
MARKERS = "osD^vP<>Xph*"
SOLVER, BOUND = "the solver's equilibrium", "proven bound, if all are truthful"


class _Data:
    """The finished runs, the keys that go along axes, and the column that tells lines apart."""

    def __init__(self, result: Sweep) -> None:
        self.summary, runs = result.summary, result.runs
        self._rounds = result.rounds_covered
        self.runs = runs[runs["error"].isna()]
        self.vary = {
            key: sorted(values) if _numeric(values) else values
            for key, values in self.summary["vary"].items()
        }
        self.keys = [key for key in self.vary if len(self.vary[key]) > 1] or list(self.vary)[:1]
        self.metrics = shown_metrics(self.summary["game"], runs.columns)
        self.arms: list[str] = self.summary["arms"]
        self.finding = (result.findings[len(caveats(self.summary)) :] or [""])[0]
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

    def has_solver_line(self) -> bool:
        """Whether the solver's information is known, and is the same for every line."""
        if SOLVER_INFORMATION not in self.runs or self.runs[SOLVER_INFORMATION].isna().all():
            return False
        return bool((self.runs.groupby(self.along)[SOLVER_INFORMATION].nunique() <= 1).all())

    def note(self, *averaged: str, intervals: bool = True) -> str:
        count = self.summary["replications"]
        note = f"Means over {self._rounds} and {counted(count, 'replication')}"
        note += ", with 95% intervals" if intervals and count > 1 else ""
        note += f", averaged over {listing(averaged)}." if averaged else "."
        if len(self.line_names) > MOST_LINES:
            note += f" The first {MOST_LINES} arms are drawn."
        return note + (" Unfinished and failed runs are left out." * bool(caveats(self.summary)))


def _numeric(values: Sequence[Any]) -> bool:
    return not isinstance(values[0], str | bool)


def _part(intervals: Sequence[Interval | None], name: str) -> Array:
    return np.array([interval and interval[name] for interval in intervals], dtype=float)


def _name_values(axis: Axis, values: Sequence[Any], most: int, width: int) -> None:
    at = range(0, len(values), -(-len(values) // most))
    style.name_ticks(axis, [cell_text(values[place]) for place in at], at, width)


def _along(panel: Axes, data: _Data, runs: Any, key: str, metric: str) -> tuple[Array, ...]:
    """Where each of a key's values goes on the panel, and the metric's mean and interval there."""
    values, found = data.vary[key], estimates(runs, [key], metric)
    if not _numeric(values):
        across = panel.get_gridspec().ncols  # type: ignore[union-attr]
        _name_values(panel.xaxis, values, 12 // across, max(8, 80 // across // len(values)))
        panel.set_xlim(-0.5, len(values) - 0.5)
    elif len(values) > 2 and 0 < 30 * values[0] <= values[-1] > 8 * np.median(values):
        panel.set_xscale("log")
    elif isinstance(values[0], int):
        style.whole_ticks(panel.xaxis)
    intervals = [found.get((value,)) for value in values]
    places = np.array(values) if _numeric(values) else np.arange(len(values))
    return places, *(_part(intervals, name) for name in ("mean", "low", "high"))


def _draw_lines(
    panel: Axes, data: _Data, key: str, metric: str, only: str | None = None
) -> dict[str, Artist]:
    lines, legend = data.lines(), {}
    shades = style.colours(lines) if data.line_key else dict.fromkeys(lines, style.BLUE)
    for number, (name, runs) in enumerate(lines.items()):
        if only not in (None, name):
            continue
        places, means, lows, highs = _along(panel, data, runs, key, metric)
        look: dict[str, Any] = {"color": shades[name], "marker": MARKERS[number], "mfc": "none"}
        if _numeric(data.vary[key]):
            panel.fill_between(places, lows, highs, color=shades[name], alpha=0.18, lw=0)
            look.update(lw=1.4, ms=4, markevery=spread(len(places), MOST_MARKERS).tolist())
        else:
            places = places + (0 if only else 0.6 * ((number + 0.5) / len(lines) - 0.5))
            panel.vlines(places, lows, highs, color=shades[name])
            look.update(ls="none", ms=6)
        [legend[name]] = panel.plot(places, means, **look)
    style.metric_ticks(panel.yaxis, METRICS[metric])
    style.label(panel, key, _heading(metric))
    return dict(legend)


def _draw_theory(panel: Axes, data: _Data, runs: Any, key: str, column: str) -> Artist:
    places, means, _, _ = _along(panel, data, runs, key, column)
    joined = _numeric(data.vary[key]) and len(places) > 1
    look: dict[str, Any] = {"ls": "--"} if joined else {"ls": "none", "marker": "_", "ms": 22}
    return panel.plot(places, means, color=style.INK, lw=1.1, **look)[0]


def _heading(metric: str) -> str:
    return f"{METRICS[metric].label} ({METRICS[metric].unit})"


def _curves(data: _Data) -> Figure:
    keys, metric = data.along[:MOST_PANELS], data.metrics[0]
    chart, panels = style.new_figure(len(keys), height=3.8 if len(keys) == 1 else 2.8, sharey=True)
    for panel, key in zip(panels, keys, strict=True):
        legend = _draw_lines(panel, data, key, metric)
        if metric == "information" and data.has_solver_line():
            legend[SOLVER] = _draw_theory(panel, data, data.runs, key, SOLVER_INFORMATION)
        _label_only_first_column(panel)
    note = data.note(*["the keys that a panel does not show"] * (len(keys) > 1))
    note += _coincidences(data, metric)
    finding = data.finding.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
    return style.finish(chart, finding, note, legend if len(legend) > 1 else None)


def _coincidences(data: _Data, metric: str) -> str:
    """A line that lies under another would seem to be missing."""
    alike: dict[bytes, list[str]] = {}
    for name, runs in data.lines().items():
        if len(runs):
            alike.setdefault(runs[metric].to_numpy().round(12).tobytes(), []).append(name)
    same = [" and ".join(names) for names in alike.values() if len(names) > 1]
    return f" These lines coincide: {'; '.join(same)}." if same else ""


def _label_only_first_column(panel: Axes) -> None:
    if not panel.get_subplotspec().is_first_col():  # type: ignore[union-attr]
        panel.set_ylabel("")


def _heat_maps(data: _Data) -> Figure | None:
    if len(data.keys) < 2:
        return None
    (x, y, *rest), metric = data.keys, data.metrics[0]
    sources = [(arm, data.runs[data.runs["arm"] == arm], metric) for arm in data.arms[:MOST_LINES]]
    sources = sources or [("simulated", data.runs, metric)]
    if metric == "information" and data.has_solver_line():
        sources.append((SOLVER, data.runs, SOLVER_INFORMATION))
    grids = {}
    for name, runs, column in sources:
        found = estimates(runs, [x, y], column)
        rows = [[found.get((across, up)) for across in data.vary[x]] for up in data.vary[y]]
        grids[name] = np.array([_part(row, "mean") for row in rows])
    means = np.array(list(grids.values()))
    if np.isnan(means).all():
        return None
    low, high, shown = np.nanmin(means), np.nanmax(means), METRICS[metric]
    height = 3.2 if len(grids) < 3 else 2.3
    chart, panels = style.new_figure(len(grids), height=height, sharex=True, sharey=True)
    for panel, (name, grid) in zip(panels, grids.items(), strict=True):
        scale: dict[str, Any] = {"vmin": low, "vmax": high, "cmap": "viridis"}
        image = panel.imshow(grid, origin="lower", aspect="auto", interpolation="none", **scale)
        _name_values(panel.xaxis, data.vary[x], 10 if len(grids) == 1 else 4, 10)
        _name_values(panel.yaxis, data.vary[y], 8, 16)
        panel.tick_params(labelbottom=True)
        style.label(panel, x, y, name if len(grids) > 1 else "")
        _label_only_first_column(panel)
    bar = chart.colorbar(image, ax=panels, label=_heading(metric), aspect=30)
    bar.ax.tick_params(labelsize=style.SMALL)
    style.metric_ticks(bar.ax.yaxis, shown)
    finding = f"Over {x} and {y}, {subject(metric).lower()} runs from "
    finding += f"{shown.show(low)} to {shown.show(high)}."
    blanks = " A blank cell has no finite mean." * bool(np.isnan(means).any())
    return style.finish(chart, finding, data.note(*rest, intervals=False) + blanks)


def _bounds(data: _Data) -> Figure | None:
    """Apart from the curves, which bounds several times as high would flatten."""
    if "bound" not in data.runs:
        return None
    # Only runs that their bound speaks of are drawn, and a bound of 1 is not worth a panel.
    data, every = copy.copy(data), data.runs
    data.runs = every[bound_applies(every) & (every["bound"] > 1)]
    lines = {name: runs for name, runs in data.lines().items() if len(runs)}
    if not lines:
        return None
    key, *rest = data.along
    chart, panels = style.new_figure(len(lines), height=2.5, sharey=True)
    for panel, (name, runs) in zip(panels, lines.items(), strict=True):
        _draw_lines(panel, data, key, "ratio", only=name)
        legend = {BOUND: _draw_theory(panel, data, runs, key, "bound")}
        style.label(panel, key, _heading("ratio"), name if data.line_key else "")
        _label_only_first_column(panel)
    axis, runs = panels[0].yaxis, list(lines.values())
    panels[0].set_yscale("log")
    steps = (1, 1.5, 2, 3, 5, 7) if panels[0].get_ylim()[1] < 8 else (1, 2, 5)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())
    worst = max(each["ratio"].max() for each in runs)
    above = sum(int((each["ratio"] > each["bound"] + 1e-9).sum()) for each in runs)
    finding = f"Of the {counted(sum(map(len, runs)), 'run')} with a proven bound, "
    finding += f"{above or 'none'} went above it"
    finding += f"; their worst ratio is {brief(worst)}." if np.isfinite(worst) else "."
    note = data.note(*rest) + " The scale is logarithmic."
    note += " Runs with no bound, or with erm's of 1, are left out." * (len(data.runs) < len(every))
    return style.finish(chart, finding, note, legend)


def _other_metrics(data: _Data) -> Figure | None:
    key, *rest = data.along
    metrics = [metric for metric in data.metrics[1:] if data.runs[metric].nunique() > 1]
    if not metrics:
        return None
    chart, panels = style.new_figure(len(metrics), height=2.8)
    for panel, metric in zip(panels, metrics, strict=True):
        legend = _draw_lines(panel, data, key, metric)
    names = " and ".join(subject(metric).lower() for metric in metrics)
    title = f"{names.capitalize()} against {key}"
    return style.finish(chart, title, data.note(*rest), legend if len(legend) > 1 else None)


def _of_a_sweep(draw: Callable[[_Data], Figure | None]) -> Callable[[Result], Figure | None]:
    def drawing(result: Result) -> Figure | None:
        assert isinstance(result, Sweep)
        drawable = result.summary["points"] and "runs" in result.tables
        return draw(_Data(result)) if drawable else None

    return drawing


FIGURES = {
    "heat-maps": _of_a_sweep(_heat_maps),
    "curves": _of_a_sweep(_curves),
    "bounds": _of_a_sweep(_bounds),
    "other-metrics": _of_a_sweep(_other_metrics),
}
