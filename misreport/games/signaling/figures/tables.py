"""A table by type, as shaded cells that hold their numbers while there is room."""

from collections.abc import Callable, Sequence

from matplotlib.axes import Axes

from misreport.base.arrays import Array
from misreport.views import style
from misreport.views.figures.parts import shaded_cells, shading

MOST_NAMED, FEW_COLUMNS = 12, 4


def share_text(share: float) -> str:
    if 0 < share < 0.005 or 0.995 <= share < 1 - 1e-9:
        return "<1%" if share < 0.5 else ">99%"
    return f"{share:.0%}" if share else ""


def table_height(types: int, panels: int) -> float:
    return 1.25 + 0.3 * min(max(types, 2), 9 if panels < 3 else 6)


def draw_table(
    panel: Axes,
    values: Array,
    names: tuple[Sequence[str], Sequence[str]],
    text: Callable[[float], str] = share_text,
    ends: tuple[float, float] = (0.0, 1.0),
    shade: str = style.BLUE,
) -> None:
    """`names` are those of the rows and of the columns. `ends` are the palest and darkest."""
    depths = (values - ends[0]) / ((ends[1] - ends[0]) or 1.0)
    (rows, columns), room = names, style.letters_across(panel) - 8
    has_room = len(rows) <= MOST_NAMED and 5 * len(columns) <= room + 3
    texts = [[text(value) for value in row] for row in values] if has_room else None
    shaded_cells(panel, depths, shading("#F4F4F4", shade), texts)
    widest = min(max(len(word) for name in columns for word in name.split() or [""]), 10) + 1
    at_rows = _every(len(rows), MOST_NAMED)
    at_columns = _every(len(columns), max(FEW_COLUMNS, room // widest))
    style.name_ticks(panel.yaxis, [rows[place] for place in at_rows], at_rows, 14)
    shown = [columns[place] for place in at_columns]
    style.column_ticks(panel.xaxis, shown, max(4, room // len(shown)), at_columns)


def _every(count: int, most: int) -> range:
    """At most so many places at equal steps, which end on the last."""
    step = -(-count // most)
    return range((count - 1) % step, count, step)
