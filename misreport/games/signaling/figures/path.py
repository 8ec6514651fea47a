"""The path of learning play, beside the equilibria."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from misreport.base.arrays import Array
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures.parts import dots_at, mark_events, round_axis, shading
from misreport.views.records import numbers, sketches

MOST_ARMS = 3
NEAR = 0.1  # in every chance


def path_of_play(result: Result) -> Figure | None:
    """For each arm in which someone learns: both chances against each other, and by round."""
    arms = {name: each for name, each in sketches(result).items() if "path" in each}
    arms = dict([*arms.items()][:MOST_ARMS])
    if not arms:
        return None
    chart, panels = style.new_figure(2 * len(arms), 2, height=2.2 if style.is_narrow() else 3.3)
    legend = {
        "the path, darker later": style.key(style.BLUE, "", "-"),
        "start": style.key(style.INK, "o", hollow=True),
        "end": style.key(style.INK, "o"),
        "an equilibrium": style.key(style.ORANGE, "*"),
        "the type's share": style.key(style.LIE, "", "-"),
        "the action's chance": style.key(style.GREEN, "", "-"),
    }
    endings = {}
    for (name, sketch), plane, by_round in zip(
        arms.items(), panels[::2], panels[1::2], strict=True
    ):
        path = sketch["path"]
        points = np.column_stack([numbers(path["sending"]), numbers(path["answering"])])
        is_known = ~np.isnan(points[:, 0])
        points, rounds = points[is_known], np.array(path["rounds"])[is_known]
        _draw_plane(plane, points, path, name)
        for values, shade in zip(points.T, (style.LIE, style.GREEN), strict=True):
            by_round.plot(rounds, values, color=shade, linewidth=1.2)
        legend |= mark_events([by_round], sketch["events"], last := int(np.ceil(rounds[-1])))  # type: ignore[arg-type]
        round_axis(by_round, last)
        by_round.set_ylim(-0.05, 1.05)
        style.percent_ticks(by_round.yaxis)
        style.label(by_round, "Round", "The same two chances", name)
        endings[name] = _ending(points, np.reshape(path["equilibria"], (-1, 2)), path["apart"])
    name, ending = next(iter(endings.items()))
    note = "Of each side's chances, only the one that moves most is shown."
    note += " It is from the first replication." if name else ""
    finding = f"In the arm “{name}”, the path" if name else "The path"
    return style.finish(chart, f"{finding} of play {ending}", note, legend)


def _draw_plane(panel: Axes, points: Array, path: dict[str, Any], title: str) -> None:
    shades = shading("#CFE3F3", style.BLUE)(np.linspace(0, 1, len(points) - 1))
    steps = np.stack([points[:-1], points[1:]], axis=1)
    panel.add_collection(LineCollection([*steps], colors=shades, linewidths=1.2))
    dots_at(panel, np.reshape(path["equilibria"], (-1, 2)), style.ORANGE, 16, marker="*", zorder=3)
    dots_at(panel, points[0], style.INK, 7, mfc="white", mew=1.2, zorder=4)
    dots_at(panel, points[-1], style.INK, 6, zorder=4)
    panel.set(xlim=(-0.05, 1.05), ylim=(-0.05, 1.05))
    style.percent_ticks(panel.xaxis, panel.yaxis)
    own, sent, heard, action = path["names"]
    style.label(panel, f"“{own}” sends “{sent}”", f"“{heard}” gets “{action}”", title)
    if style.is_narrow():  # where the panel is lower
        panel.set_ylabel(style.wrap(f"“{heard}” gets “{action}”", 20))


def _ending(points: Array, equilibria: Array, apart: float) -> str:
    """How the last quarter of the path lies to the equilibria, whose outcome is so far `apart`.

    Two chances can be at a star while the others are not, and one star stands for every
    equilibrium with its outcome.
    """
    late = points[-max(1, len(points) // 4) :]

    def is_near(centres: Array) -> bool:
        return bool((np.abs(late[:, None] - centres).max(axis=2).mean(axis=0) < NEAR).any())

    if apart < NEAR and is_near(equilibria):
        return "ends near an equilibrium"
    if apart < NEAR and is_near(late.mean(axis=0)):
        return "ends away from the stars, but near an equilibrium's outcome"
    for centre in equilibria:
        angles = np.unwrap(np.arctan2(*(points - centre).T))
        if abs(angles[-1] - angles[0]) > 3 * np.pi:
            return "circles an equilibrium"
    return "does not end near a listed equilibrium"
