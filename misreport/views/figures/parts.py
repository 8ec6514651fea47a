"""Pieces that several figures share: named rows, tables of coloured cells, and marked events."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from rich.cells import cell_len

from misreport.base.arrays import TIE, Array
from misreport.base.errors import listing
from misreport.base.metrics import Metric, brief
from misreport.views import style
from misreport.views.records import numbers

MARKERS = "osD^vP"


def shading(*shades: str) -> Colormap:
    return LinearSegmentedColormap.from_list("shading", shades).with_extremes(bad="white")


def rows_height(count: int, each: float = 0.3) -> float:
    """Inches for a panel of named rows, which sit closer together when they are many."""
    each = max(each, 0.36) if count <= style.FEW_NAMES else each
    return 0.9 + max(count, 2) * (each if count <= 16 else 0.19)


def name_rows(panel: Axes, names: Sequence[Any], width: int = 24) -> None:
    """One row for each name, the first at the top."""
    style.name_ticks(panel.yaxis, names, width=width)
    panel.set_ylim(len(names) - 0.5, -0.5)
    panel.tick_params(axis="y", length=0)


def name_explained_rows(panel: Axes, meanings: Mapping[str, str], width: int = 24) -> None:
    """The same, with a few plain words under each name that is a code, while there is room."""
    name_rows(panel, list(meanings), width)
    if len(meanings) <= style.FEW_NAMES and any(meanings.values()):
        names = (tick.get_text() for tick in panel.get_yticklabels())
        texts = [
            f"{name}\n({style.wrap(meaning, 42, 1)})" if meaning else name
            for name, meaning in zip(names, meanings.values(), strict=True)
        ]
        panel.set_yticks(range(len(texts)), texts, parse_math=False)


def shade_cells(panel: Axes, values: Array, shades: Colormap, low: float, high: float) -> Array:
    """Colour a table's cells, and give the colours."""
    colours = shades(Normalize(low, high if high > low else low + 1)(np.ma.masked_invalid(values)))
    across, down = (np.arange(size + 1) - 0.5 for size in values.shape[::-1])
    panel.pcolormesh(across, down, colours, edgecolors="white", linewidth=1.5)
    panel.spines[:].set_visible(False)
    return colours


def cell_table(
    panel: Axes,
    rows: Sequence[Any],
    columns: Sequence[Any],
    texts: Sequence[Sequence[str]],
    colours: Array,
) -> None:
    """Write in the cells that `shade_cells` coloured, and name their rows and columns."""
    name_rows(panel, rows)
    # The rows' names take their share of the width first.
    beside = max(
        cell_len(line)
        for tick in panel.get_yticklabels()
        for line in [*tick.get_text().splitlines(), ""]
    )
    room = (92 - beside) // len(columns) - 1
    if room >= 7:
        style.column_ticks(panel.xaxis, [_heading(name, room) for name in columns], room, lines=3)
    else:
        style.name_ticks(panel.xaxis, columns, lines=1)
        panel.tick_params(axis="x", labelrotation=90)
    panel.tick_params(axis="x", length=0)
    size = min(style.SMALL, 80 / len(columns))
    for row, column in np.ndindex(len(rows), len(columns)):
        ink = "white" if colours[row, column, :3] @ (0.3, 0.59, 0.11) < 0.5 else style.INK
        centred: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
        panel.text(column, row, texts[row][column], color=ink, size=size, **centred)


def _heading(name: Any, room: int) -> str:
    """A narrow column's name is broken after a hyphen rather than within a word."""
    words = str(name).split()
    return " ".join(word.replace("-", "- ") if len(word) > room else word for word in words)


def with_unit(metric: Metric, joint: str = "; ") -> str:
    """An axis label that says which way is better."""
    better = "more" if metric.better > 0 else "less"
    return f"{metric.unit}{joint}{better} is better" if metric.better else metric.unit


def mark_events(
    panels: Sequence[Axes], events: Sequence[dict[str, Any]], last: int
) -> dict[str, Artist]:
    """Dotted lines at the events that have happened, and the legend's entries for them."""
    told: dict[int, dict[str, None]] = {}
    for event in (event for event in events if event["round"] <= last):
        whose = f" for {event['group']}" if event["group"] else ""
        for key in (key for key in event if key not in ("round", "group")):
            words = f"{key.replace('_', ' ')} → {event[key]}{whose}"
            told.setdefault(event["round"], {})[words] = None
    for panel in panels:
        for number in told:
            panel.axvline(number, color=style.INK, linestyle=":", linewidth=1.2)
    names = [f"round {number:,}: {listing(told[number], 2)}" for number in sorted(told)]
    dotted = style.key(style.INK, "", ":")
    return dict.fromkeys(names if len(names) <= 4 else [f"events in {len(names)} rounds"], dotted)


def round_axis(panel: Axes, last: int) -> None:
    style.whole_ticks(panel.xaxis)
    panel.set_xlim(0.5 - 0.01 * last, 1.01 * last + 0.5)


def _coinciding(lines: Mapping[str, Array]) -> list[list[str]]:
    """The groups of lines that are too close to be seen apart."""
    drawn = {name: values for name, values in lines.items() if not np.isnan(values).all()}
    every = np.concatenate([[], *drawn.values()])
    if not len(every):
        return []
    close = 0.005 * (np.nanmax(every) - np.nanmin(every)) + TIE * np.nanmax(np.abs(every))
    groups: dict[str, list[str]] = {}
    for name, values in drawn.items():
        alike = (
            first
            for first in groups
            if drawn[first].shape == values.shape
            and np.allclose(drawn[first], values, rtol=0, atol=close, equal_nan=True)
        )
        groups.setdefault(next(alike, name), []).append(name)
    return [group for group in groups.values() if len(group) > 1]


def hidden_lines(panels: Mapping[str, Mapping[str, Array]]) -> str:
    """A sentence for a note, since a line that lies under another would seem to be missing."""
    hidden: dict[str, list[str]] = {}
    for panel, lines in panels.items():
        for together in _coinciding(lines):
            hidden.setdefault(listing(together, 3), []).append(panel)
    each = [
        f"{names} in {listing(where)}" if len(panels) > 1 else names
        for names, where in hidden.items()
    ]
    more = "; and more" * (len(each) > 3)
    return f" Some lines coincide: {'; '.join(each[:3])}{more}." if each else ""


def diagonal(panel: Axes, low: float, high: float) -> None:
    """Where a report, or a deployed model, would equal the truth."""
    panel.plot([low, high], [low, high], color=style.GREY, linewidth=1, linestyle="--", zorder=1)


def dots(panel: Axes, x: Any, y: Any, shade: str, size: float = 5, **look: Any) -> None:
    """Points of one colour, which a line without its line draws much faster than a scatter."""
    panel.plot(x, y, **{"marker": "o", "mew": 0, **look}, linestyle="none", color=shade, ms=size)


def dots_at(panel: Axes, points: Array, shade: str, size: float = 5, **look: Any) -> None:
    """The same for one point, or for rows of (x, y)."""
    dots(panel, points[..., 0], points[..., 1], shade, size, **look)


def segments(panel: Axes, starts: Any, ends: Any, shade: str, **look: Any) -> None:
    """Lines between pairs of points, as one broken path."""
    starts, ends = (np.reshape(points, (-1, 2)) for points in (starts, ends))
    path = np.stack([starts, ends, np.full(starts.shape, np.nan)], axis=1).reshape(-1, 2)
    panel.plot(*path.T, color=shade, **{"linewidth": 1, "zorder": 1, **look})


def named_bars(
    values: Mapping[str, float], metric: Metric, shades: Sequence[str], finding: str, note: str
) -> Figure:
    """A bar for each name, with its value beside it."""
    chart, (panel,) = style.new_figure(height=rows_height(len(values)))
    drawn = panel.barh(range(len(values)), numbers([*values.values()]), 0.62, color=shades)
    show = metric.show if metric.is_share else brief
    panel.bar_label(drawn, [show(value) for value in values.values()], padding=3, size=style.SMALL)
    panel.margins(x=0.12)
    if not any(values.values()):
        panel.set_xlim(0, 1)
    style.metric_ticks(panel.xaxis, metric)
    name_rows(panel, list(values), width=28)
    style.label(panel, metric.heading)
    return style.finish(chart, finding, note)


def paired_bars(
    names: Sequence[str], bars: Mapping[str, Sequence[float]], measure: str, finding: str, note: str
) -> Figure:
    """Two bars for each name."""
    chart, (panel,) = style.new_figure(height=rows_height(len(names), 0.42))
    legend = {}
    for name, shade, offset in zip(bars, (style.LIE, style.SKY), (-0.19, 0.19), strict=True):
        values = numbers(bars[name])
        drawn = panel.barh(np.arange(len(names)) + offset, values, 0.36, color=shade)
        panel.bar_label(drawn, [brief(value) for value in values], padding=3, size=style.SMALL)
        legend[name] = style.key(shade)
    panel.axvline(0, color=style.GREY, linewidth=1)
    panel.margins(x=0.15)
    name_rows(panel, names, width=32)
    style.label(panel, measure)
    return style.finish(chart, finding, note, legend)
