"""A comparison's arms side by side: their means, their paired differences, and who gains."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from misreport.base.arrays import Array
from misreport.base.errors import listing
from misreport.base.metrics import MISSING, Metric, brief
from misreport.sim.conclusions import leaders
from misreport.sim.experiments.compare import Comparison
from misreport.sim.intervals import Estimate
from misreport.sim.summaries import ArmSummary
from misreport.views import style
from misreport.views.figures import parts
from misreport.views.records import numbers


def _measure(result: Comparison) -> tuple[str, Metric]:
    """The metric that the answer is given in, and its name."""
    arms = result.typed.arms
    shared = {n: mean for n, mean in arms[0].means.items() if all(n in arm.means for arm in arms)}
    return result.wording.measure(shared)


def _shown(result: Comparison) -> dict[str, Metric]:
    """The metrics to draw, with that one first."""
    metrics, compared = result.definition.metrics, result.typed
    bars = {name for arm in compared.arms for name in arm.metrics if not metrics[name].worst_case}
    leading, metric = _measure(result)
    others = (name for name in result.definition.focused("arms", bars) if name != leading)
    return {leading: metric} | {name: metrics[name] for name in others}


def _estimates(result: Comparison, arms: Sequence[ArmSummary], part: str) -> style.Chart | None:
    """A panel for each metric that has a bar to show, with a mean and an interval for each arm."""
    metrics = _shown(result)

    def estimates(name: str, end: str) -> Array:
        return numbers([getattr(getattr(arm, part).get(name, Estimate()), end) for arm in arms])

    def origin(name: str) -> float:
        return metrics[name].origin if part == "metrics" else 0.0

    names = [name for name in metrics if (np.abs(estimates(name, "mean") - origin(name)) > 0).any()]
    if not names:
        return None
    # One row of panels leaves room for the answer above it. The tables have every metric.
    names = names[: 1 if style.is_narrow() else 3] if part == "metrics" else names
    shades = style.colours(result.typed.by_name)
    height = parts.rows_height(len(arms)) + 0.2
    chart, panels = style.new_figure(len(names), height=height, sharey=True)
    for panel, name in zip(panels, names, strict=True):
        metric, rows = metrics[name], range(len(arms))
        mean, low, high = (estimates(name, end) for end in ("mean", "low", "high"))
        low, high = parts.possible(metric, mean, low, high, 0.0 if part == "metrics" else -1.0)
        own = [shades[arm.name] for arm in arms]
        panel.barh(rows, mean - origin(name), 0.62, origin(name), color=own, alpha=0.3)
        panel.hlines(rows, low, high, color=style.INK, linewidth=1.5)
        panel.scatter(mean, rows, 40, own, zorder=3)
        # After the data: on empty axes its rounding error would be wider than tiny values are.
        panel.axvline(origin(name), color=style.GREY, linewidth=1)
        panel.use_sticky_edges = False
        panel.margins(x=0.08)
        panel.locator_params(axis="x", nbins=3)
        panel.ticklabel_format(axis="x", scilimits=(-4, 6))
        style.metric_ticks(panel.xaxis, metric)
        style.label(panel, title=metric.label)
        panel.set_xlabel(parts.with_unit(metric, "\n"), fontsize=style.SMALL)
    is_usual = result.typed.usual_arms
    meanings = {arm.name: result.wording.meaning(arm.name) if is_usual else "" for arm in arms}
    parts.name_explained_rows(panels[0], meanings, width=20)
    return chart


def _intervals(result: Comparison) -> str:
    count, means = result.typed.replications, f"Means over {result.rounds_covered}."
    if count == 1:
        return f"{means} One replication gives no intervals."
    return f"{means} Black lines: 95% intervals over {result.typed.intervals_cover}."


def side_by_side(result: Comparison, finding: str = "") -> Figure | None:
    """`finding` takes the place of the usual title."""
    compared = result.typed
    chart = _estimates(result, compared.arms, "metrics")
    if chart is None:
        return None
    key, metric = _measure(result)
    means = compared.means(key)
    shown = {name: metric.show(mean).replace(MISSING, "infinite") for name, mean in means.items()}
    first, last = leaders(metric, means), leaders(metric, means, last=True)
    best, worst = (f"{listing(names, 2)} ({shown[names[0]]})" for names in (first, last))
    leads = [
        gap.side for name, gap in compared.by_name[first[0]].versus.items() if name not in first
    ]
    if len(set(shown.values())) > 1 and all(leads):
        usual = f"{metric.in_words} is best in {best} and worst in {worst}"
    elif len(set(shown.values())) > 1:
        usual = f"No arm is clearly best: {metric.in_sentence} runs from {shown[first[0]]} to "
        usual += shown[last[0]]
    else:
        usual = f"{metric.in_words} is {shown[compared.baseline]} in every arm"
    return style.finish(chart, finding or usual, _intervals(result))


def differences(result: Comparison) -> Figure | None:
    """Each arm less the baseline, on the same private data."""
    arms, baseline = result.typed.arms[1:], result.typed.baseline
    key, metric = _measure(result)
    chart = _estimates(result, arms, "differences")
    if chart is None:
        return None
    signs = {arm.name: arm.differences[key].side * metric.better for arm in arms}
    verdicts = [
        f"{word} in {listing(names, 3)}"
        for word, sign in (("better", 1), ("worse", -1))
        if (names := [name for name in signs if signs[name] == sign])
    ]
    verdict = "clearly " + "; ".join(verdicts) if verdicts else "not clearly different in any arm"
    finding = f"Against {baseline}, {metric.in_sentence} is {verdict}"
    note = f"Each arm less {baseline}, on the same private data. {_intervals(result)}"
    return style.finish(chart, finding, note)


def winners_and_losers(result: Comparison) -> Figure | None:
    """The change in each group's utility, from the baseline to each other arm."""
    baseline, *arms = result.typed.arms
    names = list(baseline.groups)
    cells = [
        [arm.groups[name].difference if name in arm.groups else Estimate() for arm in arms]
        for name in names
    ]
    changes = numbers([[cell.mean for cell in row] for row in cells])
    if not (np.abs(changes) > 0).any():
        return None
    chart, (panel,) = style.new_figure(height=parts.rows_height(len(names)) + 0.3)
    # The root keeps a small change's colour visible beside a large one.
    depths = np.sign(changes) * np.sqrt(np.abs(changes) / np.nanmax(np.abs(changes)))
    texts = [[_change(cell) for cell in row] for row in cells]
    shades = parts.shading(style.RED, "#F4F4F4", style.BLUE)
    parts.shaded_cells(panel, (depths + 1) / 2, shades, texts)
    parts.name_cells(panel, names, [arm.name for arm in arms])
    style.label(
        panel, "Arm", title=f"Change in utility from {baseline.name}{result.wording.utility_unit}"
    )
    sides = np.array([[cell.side for cell in row] for row in cells])

    def extreme(sign: int, noun: str) -> str:
        clear = np.where(sides == sign, np.abs(changes), 0)
        row, column = np.unravel_index(clear.argmax(), clear.shape)
        largest = f"The largest clear {noun}: {names[row]}, in {arms[column].name}"
        return largest if clear.any() else f"No group has a clear {noun}"

    legend = {"better off": style.key(style.BLUE), "worse off": style.key(style.RED)}
    finding = f"{extreme(1, 'gain')}. {extreme(-1, 'loss')}"
    finding = finding if sides.any() else "No group clearly gains or loses"
    return style.finish(
        chart, finding, f"Over {result.rounds_covered}. * The 95% interval excludes 0.", legend
    )


def _change(cell: Estimate) -> str:
    if cell.mean is None:
        return MISSING
    return brief(cell.mean, signed=True, digits=2) + "*" * abs(cell.side)
