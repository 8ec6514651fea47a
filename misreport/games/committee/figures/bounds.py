"""A sweep's ratios under their proven bounds."""

import copy

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from misreport.base.errors import counted
from misreport.base.metrics import brief
from misreport.games.committee.metrics import METRICS, bound_applies
from misreport.views import style
from misreport.views.figures.sweeps import (
    SweepData,
    draw_lines,
    draw_theory,
    label_only_first_column,
)

BOUND = "proven bound, if all are truthful"


def bounds(data: SweepData) -> Figure | None:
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
        draw_lines(panel, data, key, "ratio", only=name)
        legend = {BOUND: draw_theory(panel, data, runs, key, "bound")}
        style.label(panel, key, METRICS["ratio"].heading, name if data.line_key else "")
        label_only_first_column(panel)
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
