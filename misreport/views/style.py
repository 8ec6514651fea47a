"""How every figure looks: its colours, its frame, and text that is shown as it was typed.

A figure starts with `new_figure`, takes names on an axis through `name_ticks`, and ends with
`finish`. Within `narrow()` the same code draws it for a phone. Nothing here touches pyplot, or
leaves rcParams changed.
"""

import io
import math
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, MaxNLocator
from rich.cells import cell_len

from misreport.base.metrics import Metric
from misreport.views.fonts import any_script, cover_every_script, inches_wide
from misreport.views.names import distinct, in_order, shortened, wrap

# Okabe and Ito's colours, and then some of Paul Tol's muted ones.
BLUE, ORANGE, GREEN, RED, PINK, SKY = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9",
)  # fmt: skip
INDIGO, WINE, OLIVE, TEAL = "#332288", "#882255", "#999933", "#44AA99"
PALETTE = (BLUE, ORANGE, GREEN, RED, PINK, SKY, INDIGO, WINE, OLIVE, TEAL)
INK, GREY, PALE = "#222222", "#6E6E6E", "#DDDDDD"
TRUTH, LIE, CHOICE = BLUE, RED, GREEN

# Names that share a colour mean the same, or never meet in one figure.
_NAMES_BY_COLOUR = {
    BLUE: ("truthful", "naive", "credulous", "erm", "erm truthful", "majority"),
    RED: ("exaggerate", "exploited", "erm exaggerate", "flip", "dawid-skene"),
    ORANGE: ("best-response", "erm best-response", "debias", "collude"),
    GREEN: ("equilibrium", "strategic", "srd", "squared", "anchored"),
    GREY: ("babble", "babbling", "ignore", "random"),
    PINK: ("hedge", "adaptive", "wrd", "remedy", "push", "one-coin"),
    SKY: ("level-k", "pm", "hd", "copy", "gold-weighted"),
    INDIGO: ("q-learning", "regressor", "crd"),
    WINE: ("rational", "rrd", "sleeper"),
    OLIVE: ("weakly-truthful", "optimal"),
    TEAL: ("epsilon-truthful",),
    INK: ("as written",),
}
_FIXED = {name: shade for shade, names in _NAMES_BY_COLOUR.items() for name in names}

WIDTH, NARROW = 8.0, 3.7  # inches
SMALL, NORMAL, LARGE = 9, 10, 12.5  # points
NARROW_NAMES = 17  # letters in a line of a row's name
FEW_NAMES = 8  # so few that each may take two lines
_MARGIN = 0.1
_KEY = 0.475  # the inches that a legend's marker takes, with the gaps around it
_page_width: ContextVar[float | None] = ContextVar("page_width", default=None)


@contextmanager
def on_a_page(width: float = WIDTH) -> Iterator[None]:
    """Figures made meanwhile leave their finding and their note to a caption."""
    token = _page_width.set(width)
    try:
        yield
    finally:
        _page_width.reset(token)


def narrow() -> AbstractContextManager[None]:
    """The same for a phone, where figures have one column of panels."""
    return on_a_page(NARROW)


def is_narrow() -> bool:
    return _width() == NARROW


def _width() -> float:
    return _page_width.get() or WIDTH


def fitting(letters: int) -> int:
    """How many letters fit across the figure, of so many that fit across a wide one."""
    return int(letters * _width() / WIDTH)


def colour(name: object) -> str:
    """The colour of an arm, policy or mechanism: the same in every figure and every process."""
    text = str(name)
    return _FIXED.get(text) or PALETTE[zlib.crc32(text.encode(errors="replace")) % len(PALETTE)]


def colours(names: Iterable[Any]) -> dict[Any, str]:
    """Colours for names that meet. An unknown name takes another if its own is taken."""
    chosen = {name: colour(name) for name in names}
    taken = {chosen[name] for name in chosen if name in _FIXED}
    for name in (name for name in chosen if name not in _FIXED):
        # The two greens are hard to tell apart, so the second is a last resort.
        shunned = taken | {GREEN, TEAL} if taken & {GREEN, TEAL} else taken
        if chosen[name] in shunned:
            free = [shade for shade in PALETTE if shade not in taken]
            chosen[name] = min(free, key=shunned.__contains__, default=chosen[name])
        taken.add(chosen[name])
    return chosen


class Chart(Figure):
    """A figure that knows its finding, takes any script, and shows itself in a notebook."""

    finding = ""
    note = ""

    @cached_property
    def cut_names(self) -> list[str]:
        """In full, the names that its labels cut short."""
        return []

    def draw(self, renderer: Any) -> None:
        with any_script():
            super().draw(renderer)

    def get_tightbbox(self, *args: Any, **options: Any) -> Any:
        with any_script():
            return super().get_tightbbox(*args, **options)

    def savefig(self, *args: Any, **options: Any) -> None:
        # Journals refuse the Type 3 fonts that matplotlib would embed.
        with any_script(), rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*args, **options)

    def settle(self) -> None:
        """Lay the panels out once and for all, so that later drawings skip the layout."""
        if (engine := self.get_layout_engine()) is not None:
            with any_script():
                engine.execute(self)
            self.set_layout_engine(None)

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png")
        return buffer.getvalue()


def new_figure(
    panels: int = 1, columns: int | None = None, height: float = 3.0, **grid: Any
) -> tuple[Chart, list[Axes]]:
    """`height` is that of one row of panels, in inches. `grid` goes to `Figure.subplots`."""
    columns = 1 if is_narrow() else min(panels, columns or (2 if panels == 4 else 3))
    rows = math.ceil(panels / columns)
    size = _width(), rows * height
    figure = Chart(figsize=size, dpi=110, facecolor="white", layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **grid).flat)
    for spare in axes[panels:]:
        spare.remove()
    for panel in axes[:panels]:
        panel.spines[["top", "right"]].set_visible(False)
        panel.spines[["left", "bottom"]].set_color(GREY)
        panel.tick_params(labelsize=SMALL, color=GREY, length=3)
        panel.ticklabel_format(useOffset=False)
        panel.locator_params(nbins=4 if columns > 2 or is_narrow() else 5)
    return figure, axes[:panels]


def letters_across(panel: Any) -> int:
    """About how many letters fit across a panel."""
    return fitting(78) // panel.get_gridspec().ncols


def label(panel: Axes, x: str = "", y: str = "", title: object = "") -> None:
    """Name the axes and the panel. A shared y-axis is named only in the first column."""
    place: Any = panel.get_subplotspec()
    room = letters_across(panel)
    if is_narrow() and isinstance(panel.yaxis.get_major_locator(), FixedLocator):
        room -= 8  # for the names of the rows
    if len(panel.get_shared_y_axes().get_siblings(panel)) > 1 and not place.is_first_col():
        y = ""
    panel.set_xlabel(wrap(x, room, 3), fontsize=NORMAL, color=INK)
    panel.set_ylabel(wrap(y, 30), fontsize=NORMAL, color=INK)
    # A fixed height spares matplotlib a slow search for one.
    panel.set_title(wrap(title, room - 1, 3), fontsize=NORMAL, color=INK, y=1.0)


def name_ticks(
    axis: Axis, names: Sequence[Any], at: Any = None, width: int = 24, lines: int | None = None
) -> None:
    """Names along an axis, at 0, 1, 2, … unless `at` says where."""
    width = min(width, NARROW_NAMES) if is_narrow() else width
    texts = distinct(names, width, lines or (2 if len(names) <= FEW_NAMES else 1))
    axis.set_ticks(range(len(names)) if at is None else at, texts, parse_math=False)
    if isinstance(chart := axis.get_figure(root=True), Chart):
        chart.cut_names.extend(shortened(names, texts))


def column_ticks(
    axis: Axis, names: Sequence[Any], room: int, at: Any = None, lines: int = 2
) -> None:
    """Names under columns that are `room` wide letters apart.

    Most letters are narrower than that, so a word that is a little longer is left whole.
    """
    longest = max((cell_len(word) for name in names for word in str(name).split()), default=0)
    name_ticks(axis, names, at, longest if room < longest <= 1.3 * room else room, lines)


def whole_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def percent_ticks(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter(lambda x, _: f"{round(100 * x, 9) + 0:g}%".replace("-", "−"))


def metric_ticks(axis: Axis, metric: Metric) -> None:
    if metric.is_share:
        percent_ticks(axis)


def key(shade: str, marker: str = "s", line: Any = "none", hollow: bool = False) -> Line2D:
    """A legend's entry."""
    face = "none" if hollow else shade
    return Line2D([], [], color=shade, marker=marker, linestyle=line, markerfacecolor=face, ms=7)


def _fitted(text: str, letters: int, size: float, weight: str = "normal") -> str:
    """Lines of so many letters, or of fewer if they are wide ones, as capitals and boxes are."""
    wrapped = wrap(in_order(text), letters, 4)
    filled = inches_wide(wrapped, size, weight) / (WIDTH - 2 * _MARGIN)
    return wrapped if filled <= 1 else _fitted(text, int(letters / filled), size, weight)


def _legend_rows(names: Sequence[str]) -> int:
    """The fewest that leave room for every name."""
    widths = np.array([inches_wide(name, SMALL) + _KEY for name in names])
    for rows in range(1, len(names)):
        columns = np.array_split(widths, math.ceil(len(names) / rows))
        if sum(map(max, columns)) <= _width() - 2 * _MARGIN:
            return rows
    return len(names)


def finish(
    figure: Chart, finding: str, note: str = "", legend: Mapping[Any, Any] | None = None
) -> Chart:
    """Put the finding and a note above the panels, and the legend below them."""
    figure.finding, figure.note = finding, note
    title = small = ""
    if _page_width.get() is None:
        title = _fitted(finding.removesuffix("."), 72, LARGE, "bold")
        small = _fitted(note, 112, SMALL)
    names = distinct(legend or (), 42 if is_narrow() else 48, 1)
    figure.cut_names.extend(shortened(legend or (), names))
    down = _legend_rows(names)
    title_height = _MARGIN * bool(title) + 0.22 * len(title.splitlines())
    head = title_height + 0.16 * len(small.splitlines()) + 0.08
    foot = 0.2 * down + _MARGIN * bool(down)
    height = figure.get_figheight() + head + foot
    figure.set_figheight(height)
    corner: dict[str, Any] = {"x": _MARGIN / WIDTH, "ha": "left", "va": "top"}
    figure.suptitle(title, y=1 - _MARGIN / height, size=LARGE, weight="bold", color=INK, **corner)
    figure.text(y=1 - title_height / height, s=small, size=SMALL, color=GREY, **corner)
    texts = list(figure.texts)
    if legend:
        look: dict[str, Any] = {"fontsize": SMALL, "columnspacing": 1.4, "handletextpad": 0.4}
        keys, across = list(legend.values()), math.ceil(len(names) / down)
        box = figure.legend(keys, names, loc="lower center", ncols=across, frameon=False, **look)
        texts += box.get_texts()
    for panel in figure.axes:
        texts += [panel.title, panel.xaxis.label, panel.yaxis.label, *panel.texts]
    for text in texts:
        text.set_parse_math(False)
    cover_every_script(figure)
    body = (0.0, foot / height, 1.0, 1 - (head + foot) / height)
    figure.set_layout_engine("constrained", rect=body, w_pad=0.12, h_pad=0.05)
    return figure
