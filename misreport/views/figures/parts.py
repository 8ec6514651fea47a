"""Pieces that several figures share: named rows, tables of coloured cells, and marked events."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.figure import Figure
from rich.cells import cell_len

from misreport.base.arrays import Array
from misreport.base.errors import listing
from misreport.base.metrics import Metric, brief, percent
from misreport.views import style
from misreport.views.records import event_words, numbers

MARKERS = "osD^vP<>Xph*"
BESIDE: dict[str, Any] = {"xytext": (3, 0), "textcoords": "offset points", "va": "center"}
LETTERS_IN_CELLS = 32  # across a narrow table


def shading(*shades: str) -> Colormap:
    return LinearSegmentedColormap.from_list("shading", shades).with_extremes(bad="white")


def rows_height(count: int, each: float = 0.3) -> float:
    """Inches for a panel of named rows, which sit closer together when they are many."""
    each = max(each, 0.32 if style.is_narrow() else 0.36) if count <= style.FEW_NAMES else each
    return 0.9 + max(count, 2) * (each if count <= 16 else 0.19)


def name_rows(panel: Axes, names: Sequence[Any], width: int = 24) -> None:
    """One row for each name, the first at the top."""
    style.name_ticks(panel.yaxis, names, width=width)
    panel.set_ylim(len(names) - 0.5, -0.5)
    panel.tick_params(axis="y", length=0)


def name_explained_rows(panel: Axes, meanings: Mapping[str, str], width: int = 24) -> None:
    """The same, with a few plain words under each name that is a code, while there is room."""
    name_rows(panel, list(meanings), width)
    if len(meanings) <= style.FEW_NAMES:
        explain_rows(panel, list(meanings.values()))


def explain_rows(panel: Axes, meanings: Sequence[str]) -> None:
    if not any(meanings):
        return
    room = (25, 2) if style.is_narrow() else (42, 1)
    names = [tick.get_text() for tick in panel.get_yticklabels()]
    texts = [
        f"{name}\n({style.wrap(meaning, *room)})" if meaning else name
        for name, meaning in zip(names, meanings, strict=True)
    ]
    panel.set_yticks(range(len(texts)), texts, parse_math=False)
    chart: Any = panel.get_figure(root=True)
    if style.is_narrow():  # where the words may take a second line
        chart.set_figheight(chart.get_figheight() + 0.14 * len(texts))


def shaded_cells(
    panel: Axes, depths: Array, shades: Colormap, texts: Sequence[Sequence[str]] | None = None
) -> None:
    """A table of cells, coloured by `depths` from 0 to 1, with any texts written in them."""
    colours, (rows, columns) = shades(depths.astype(float)), depths.shape
    panel.imshow(colours, aspect="auto", interpolation="none")
    panel.spines[:].set_visible(False)
    panel.tick_params(length=0)
    if texts is None:
        return
    panel.hlines(np.arange(rows - 1) + 0.5, -0.5, columns - 0.5, color="white")
    panel.vlines(np.arange(columns - 1) + 0.5, -0.5, rows - 0.5, color="white")
    size = min(style.SMALL, 80 / columns)
    if columns > columns_that_fit(texts):
        return
    for row, column in np.ndindex(rows, columns):
        ink = "white" if colours[row, column, :3] @ (0.3, 0.59, 0.11) < 0.5 else style.INK
        centred: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
        panel.text(column, row, texts[row][column], color=ink, size=size, **centred)


def columns_that_fit(texts: Sequence[Sequence[str]], gap: int = 1) -> int:
    """How many columns of these texts can be read side by side, `gap` letters apart."""
    longest = max(len(text) for row in texts for text in row)
    return LETTERS_IN_CELLS // (longest + gap) if style.is_narrow() else len(texts[0])


def name_cells(panel: Axes, rows: Sequence[Any], columns: Sequence[Any]) -> None:
    """Name every row and column of a table that is as wide as its figure."""
    name_rows(panel, rows)
    # The rows' names take their share of the width first.
    beside = max(
        cell_len(line)
        for tick in panel.get_yticklabels()
        for line in [*tick.get_text().splitlines(), ""]
    )
    room = (style.fitting(92) - beside) // len(columns) - 1
    word = max(cell_len(part) for name in columns for part in re.split(r"[\s-]", str(name)))
    # Upright rather than broken within a word, unless the word is too long for that as well.
    if word <= 1.3 * room or (room >= 7 and word > style.NARROW_NAMES):
        style.column_ticks(panel.xaxis, [_heading(name, room) for name in columns], room, lines=3)
    else:
        style.name_ticks(panel.xaxis, columns, lines=1)
        panel.tick_params(axis="x", labelrotation=90)


def _heading(name: Any, room: int) -> str:
    """A narrow column's name is broken after a hyphen rather than within a word."""
    words = str(name).split()
    return " ".join(word.replace("-", "- ") if len(word) > room else word for word in words)


def with_unit(metric: Metric, joint: str = "; ") -> str:
    """An axis label that says which way is better."""
    better = "more" if metric.better > 0 else "less"
    return f"{metric.unit}{joint}{better} is better" if metric.better else metric.unit


def possible(
    metric: Metric, means: Array, lows: Array, highs: Array, least: float = 0.0
) -> tuple[Array, Array]:
    """A share's intervals, cut off at `least` and at 100% unless its mean lies beyond."""
    if not metric.is_share:
        return lows, highs
    lows = np.where(means < least, lows, np.maximum(lows, least))
    return lows, np.where(means > 1, highs, np.minimum(highs, 1.0))


def mark_events(
    panels: Sequence[Axes], events: Sequence[dict[str, Any]], last: int
) -> dict[str, Artist]:
    """Dotted lines at the events that have happened, and the legend's entries for them."""
    told = event_words(events, last)
    for panel in panels:
        for number in told:
            panel.axvline(number, color=style.INK, linestyle=":", linewidth=1.2)
    names = [f"round {number:,}: {words}" for number, words in told.items()]
    dotted = style.key(style.INK, "", ":")
    return dict.fromkeys(names if len(names) <= 4 else [f"events in {len(names)} rounds"], dotted)


def round_axis(panel: Axes, last: int) -> None:
    style.whole_ticks(panel.xaxis)
    panel.set_xlim(0.5 - 0.01 * last, 1.01 * last + 0.5)


def hidden_lines(panels: Sequence[Axes], names: Collection[str]) -> str:
    """A sentence for a note, since a line that lies under another would seem to be missing.

    It covers the lines that are labelled with these names.
    """
    groups = []
    for panel in panels:
        close = 0.005 * np.ptp(panel.get_ylim())
        under: dict[Any, list[str]] = {}
        for line in (line for line in panel.lines if line.get_label() in names):
            top = next((other for other in under if _coincide(line, other, close)), line)
            under.setdefault(top, []).append(str(line.get_label()))
        groups += [listing(group, 4) for group in under.values() if len(group) > 1]
    where = " in one panel or more" if len(panels) > 1 else ""
    listed = "; ".join(list(dict.fromkeys(groups))[:3])
    return f" Some lines coincide{where}: {listed}." if groups else ""


def _coincide(line: Any, other: Any, close: float) -> bool:
    ours, theirs = line.get_xydata(), other.get_xydata()
    if ours.shape != theirs.shape or np.isnan(ours[:, 1]).all():
        return False
    return np.allclose(ours[:, 1], theirs[:, 1], rtol=0, atol=close, equal_nan=True)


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


def bar_chart(
    names: Sequence[str],
    series: Mapping[str, tuple[Any, str | Sequence[str]]],
    axis: str,
    finding: str,
    note: str,
    is_share: bool = False,
    under: Sequence[str] = (),
) -> Figure:
    """For each name, a labelled bar of each series. A series is its values and their colour.

    `under` has a few words to go under each name.
    """
    count, show = len(series), percent if is_share else brief
    chart, (panel,) = style.new_figure(
        height=rows_height(len(names), 0.14 * (count + 1) + 0.1 * any(under))
    )
    legend = {}
    for place, (name, (values, shade)) in enumerate(series.items()):
        rows = np.arange(len(names)) + 0.76 * (place - (count - 1) / 2) / count
        legend[name] = panel.barh(rows, numbers(values), 0.72 / count, color=shade)
        for row, value in zip(rows, numbers(values), strict=True):
            # Always to the right, where a number cannot run into the names.
            panel.annotate(show(value), (np.fmax(value, 0), row), size=style.SMALL, **BESIDE)
    panel.margins(x=0.3 if style.is_narrow() else 0.15)
    if is_share:
        style.percent_ticks(panel.xaxis)
    if not any(numbers(values).any() for values, _ in series.values()):
        panel.set_xlim(0, 1)
    name_rows(panel, names, width=32)
    explain_rows(panel, under)
    style.label(panel, axis)
    return style.finish(chart, finding, note, legend if count > 1 else None)
