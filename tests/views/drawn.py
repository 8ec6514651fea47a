"""Reading back what a figure shows."""

import base64
import io
import re
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex

from misreport.views.display import display_of

AWKWARD = ["<script>", "$x_$", "</script>", "Zürich", "_low", "東京 🎲"]
TITLE = "</script><script>alert(1)</script> $x_$ Zürich"
LONG = [
    f"Department of Applied {field} Engineering and Technology"
    for field in ("Mechanical", "Electrical", "Chemical", "Civil", "Civic", "Marine")
]
JAPANESE = [
    f"国立大学法人情報理工学系研究科{city}校コンピュータ科学専攻博士後期課程"
    for city in ("東京", "京都", "大阪", "名古屋")
]


def named_vote(names, **changes):
    counts = [[3 + place % 5, 5 - place % 3] for place in range(len(names))]
    return awkward_vote(title="A vote", profile={"counts": counts, "names": names}, **changes)


def awkward_vote(**changes):
    """Everyone lies, and every name is one that some layer might interpret."""
    counts = [[6, 1], [5, 2], [3, 4], [2, 3], [4, 5], [7, 2]]
    return {
        "game": "vote",
        "title": TITLE,
        "rounds": 3,
        "profile": {"counts": counts, "names": AWKWARD},
        "labelers": [{"policy": "exaggerate"}],
        **changes,
    }


def drawn(result, figure):
    return display_of(result.definition).figures(result.kind)[figure](result)


def only_figures(monkeypatch, *names):
    """Reports get just these figures, since drawing takes most of a short command's time."""
    monkeypatch.setattr(
        "misreport.views.report.figures", lambda result: {n: drawn(result, n) for n in names}
    )


def flawed(result, but=()):
    """The flaws of each of a result's figures that has any."""
    drawings = display_of(result.definition).figures(result.kind)
    figures = {name: draw(result) for name, draw in drawings.items() if name not in but}
    return {name: found for name, each in figures.items() if each and (found := flaws(each))}


def svg_texts(svg):
    nodes = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return ["".join(node.itertext()) for node in nodes]


def texts(figure):
    """The lines of text in the figure as drawn. Mathematics would lose its dollar signs."""
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(buffer := io.BytesIO(), format="svg")
    return svg_texts(buffer.getvalue())


def embedded_svgs(html):
    return [base64.b64decode(data) for data in re.findall(r"svg\+xml;base64,([^\"]+)", html)]


def points(panel, shade):
    """The (x, y) of every dot of one colour."""
    own = [line for line in panel.lines if to_hex(line.get_color()) == shade.lower()]
    return np.vstack([line.get_xydata() for line in own if line.get_linestyle() == "None"])


def row_names(panel):
    return [text.get_text() for text in panel.get_yticklabels()]


def flaws(figure):
    """Text that is clipped or overlaps other text, and panels that are empty or unlabelled."""
    figure.settle()
    canvas = FigureCanvasAgg(figure)
    figure.draw_without_rendering()
    found, written = [], [*figure.texts, *(t for box in figure.legends for t in box.get_texts())]
    for panel in figure.axes:
        if not panel.has_data():
            found.append("an empty panel")
        if not panel.axison:
            continue
        written += [panel.title, panel.xaxis.label, panel.yaxis.label, *panel.texts]
        for axis in (panel.xaxis, panel.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = zip(axis.get_majorticklocs(), axis.get_major_ticks(), strict=False)
            labels = [tick.label1 for place, tick in ticks if low <= place <= high]
            written += [label for label in labels if not label.get_rotation()]
    if not any(panel.get_xlabel() or not panel.axison for panel in figure.axes):
        found.append("no axis label")
    shown = [text for text in written if text.get_visible() and text.get_text()]
    boxes = [(t.get_text(), t.get_window_extent(canvas.get_renderer()).padded(-1)) for t in shown]
    for text, box in boxes:
        if not all(figure.bbox.contains(*corner) for corner in box.corners()):
            found.append(f"clipped: {text}")
    pairs = combinations(boxes, 2)
    return found + [f"{a} overlaps {b}" for (a, one), (b, other) in pairs if one.overlaps(other)]
