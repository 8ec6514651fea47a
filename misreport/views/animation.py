"""A replay as a GIF."""

import io
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from PIL import Image

from misreport.views import style
from misreport.views.figures.parts import segments
from misreport.views.records import evenly
from misreport.views.replay import SIDE, Replay, Stage

FRAMES, MILLISECONDS = 30, 350


def gif(replay: Replay, title: str) -> bytes:
    height = 3.8 if len(replay.stages) == 1 else 3.0
    chart, panels = style.new_figure(len(replay.stages), height=height, sharey=True)
    movers = [
        _draw_background(panel, replay, stage)
        for panel, stage in zip(panels, replay.stages, strict=True)
    ]
    legend = {f"{name} {replay.dot}": style.key(shade, "o") for name, shade in replay.palette}
    if replay.ring:
        legend[replay.ring] = style.key(style.INK, "o", hollow=True)
    style.finish(chart, title, replay.note, legend)
    canvas, pictures = FigureCanvasAgg(chart), []
    for step in evenly(range(len(replay.rounds)), FRAMES):
        for panel, stage, moving in zip(panels, replay.stages, movers, strict=True):
            _draw_frame(panel, replay, stage, step, *moving)
        chart.texts[-1].set_text(f"Round {replay.rounds[step]:,}. {replay.note}")
        chart.settle()  # so that the panels hold still
        canvas.draw()
        picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        pictures.append(picture.quantize(128, Image.Quantize.MAXCOVERAGE))
    playing: dict[str, Any] = {"append_images": pictures[1:], "duration": MILLISECONDS, "loop": 0}
    pictures[0].save(buffer := io.BytesIO(), "GIF", save_all=True, **playing)
    return buffer.getvalue()


def _draw_background(panel: Axes, replay: Replay, stage: Stage) -> tuple[Any, Any, Any]:
    """Draw what stays still, and give the stems, dots and rings that move."""
    lines = np.reshape(stage.lines, (-1, 4))
    segments(panel, lines[:, :2], lines[:, 2:], "#C4C4C4", linewidth=0.8)
    for axis, scale in ((panel.xaxis, replay.x), (panel.yaxis, replay.y)):
        ticks = scale.ticks[:: 1 + len(scale.ticks) // 17]
        style.name_ticks(axis, [text for _, text in ticks], [at for at, _ in ticks])
    style.label(panel, replay.x.label, replay.y.label)
    panel.spines[["left", "bottom"]].set_visible(bool(replay.x.ticks))
    panel.set(xlim=(0, SIDE), ylim=(0, SIDE))
    stems = panel.add_collection(LineCollection([], linewidths=1.5), autolim=False)
    size = 45 if replay.joined or not replay.ring else 16
    dots = panel.scatter([], [], size, linewidths=0, zorder=2)
    rings = panel.scatter([], [], size, facecolors="none", edgecolors=style.INK, lw=0.6, zorder=3)
    return stems, dots, rings


def _draw_frame(
    panel: Axes, replay: Replay, stage: Stage, step: int, stems: Any, dots: Any, rings: Any
) -> None:
    frame = stage.frames[step]
    marks = np.array(frame.marks if frame else [], int).reshape(-1, 5 if replay.ring else 3)
    shades = [replay.palette[code][1] for code in marks[:, 2]]
    dots.set(offsets=marks[:, :2], facecolors=shades)
    rings.set_offsets(marks[:, 3:].reshape(-1, 2))
    if replay.joined:
        stems.set(segments=marks[:, [0, 1, 3, 4]].reshape(-1, 2, 2), color=shades)
    caption = style.wrap(
        frame.caption if frame else "not recorded", style.letters_across(panel) + 6
    )
    heading = [style.wrap(stage.name, 26, 1), caption]
    panel.set_title("\n".join(heading).strip(), size=style.SMALL, y=1.0, parse_math=False)
