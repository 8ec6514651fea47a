"""The chosen concept in its own terms: a line in the plane, a schedule, a node of a graph."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from misreport.base.arrays import Array
from misreport.games.committee.figures.ballots import NAMED_ITEMS, Ballots, ballots
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures.parts import dots, dots_at, name_rows, rows_height, segments, shading
from misreport.views.layouts import graph_layout
from misreport.views.records import numbers, sampled

Drawn = tuple[style.Chart, Mapping[str, Artist]]


def concept(result: Result) -> Figure | None:
    votes = ballots(result)
    if votes is None or votes.data["shape"] == "decision":
        return None
    drawn = _SHAPES.get(votes.data["shape"], _labels)(votes)
    if drawn is None:
        return None
    dictator = f" {votes.data['dictator']} dictates." if votes.data["dictator"] else ""
    return style.finish(drawn[0], votes.verdict, votes.when + dictator + _sampling(votes), drawn[1])


def _sampling(votes: Ballots) -> str:
    if topics := votes.data.get("by_topic"):
        return sampled(len(topics["names"]), topics["of"], "topic")
    return votes.some_labelers if votes.data["shape"] == "graph" else votes.some_items


def _chosen(votes: Ballots, which: str = "chosen") -> Array:
    return numbers(votes.data[which]["labels"])


def _support_rows(
    votes: Ballots, names: list[str], truth: Any, said: Any, kinds: Mapping[str, tuple[Array, str]]
) -> Drawn:
    """A bar of true support for each name. Each of the `kinds` marks some bars, with a colour."""
    chart, (panel,) = style.new_figure(height=rows_height(len(names), 0.26))
    rows = np.arange(len(names))
    marks, shades = zip(*kinds.values(), strict=True)
    panel.barh(rows, truth, 0.72, color=np.select(marks, shades, ""))
    legend = {name: style.key(shade) for name, (marked, shade) in kinds.items() if marked.any()}
    if votes.data["liars"]:
        dots(panel, said, rows, style.WINE, 7, marker="D", clip_on=False)
        legend["reported support"] = style.key(style.WINE, "D")
    panel.axvline(0.5, color=style.GREY, linestyle="--", linewidth=1)
    legend["a majority"] = style.key(style.GREY, "", "--")
    name_rows(panel, names)
    panel.set_xlim(0, 1)
    style.percent_ticks(panel.xaxis)
    style.label(panel, f"Weighted share who say {votes.positive}")
    return chart, legend


def _in_or_out(votes: Ballots, chosen: Array) -> dict[str, tuple[Array, str]]:
    return {
        f"true support; {votes.positive} in the choice": (chosen >= 0.5, style.CHOICE),
        "true support; left out": (chosen < 0.5, style.PALE),
    }


def _topics(votes: Ballots) -> Drawn:
    topics = votes.data["by_topic"]
    truth, said, chosen = (numbers(topics[key]) for key in ("truth", "reports", "chosen"))
    return _support_rows(votes, topics["names"], truth, said, _in_or_out(votes, chosen))


def _labels(votes: Ballots) -> Drawn:
    items, kinds = votes.data["items"], _in_or_out(votes, _chosen(votes))
    if len(items) <= NAMED_ITEMS:
        return _support_rows(votes, items, votes.true_support, votes.reported_support, kinds)
    chart, legend = _support_columns(votes, np.argsort(-votes.true_support, kind="stable"))
    chart.axes[0].set(xticks=[], xlabel="Items, from the most to the least supported")
    return chart, legend


def _schedule(votes: Ballots) -> Drawn:
    slots = votes.data["items"]
    chart, legend = _support_columns(votes, np.arange(len(slots)))
    at = np.arange(0, len(slots), -(-len(slots) // 8))
    style.name_ticks(chart.axes[0].xaxis, [slots[place] for place in at], at, width=10)
    chart.axes[0].set_xlabel("Time slot")
    return chart, legend


def _support_columns(votes: Ballots, order: Array) -> Drawn:
    chart, (panel,) = style.new_figure()
    edges, positive = np.arange(len(order) + 1) - 0.5, votes.positive
    panel.stairs(votes.true_support[order], edges, fill=True, color=style.SKY)
    legend = {"true support": style.key(style.SKY)}
    if votes.data["liars"]:
        panel.stairs(votes.reported_support[order], edges, color=style.LIE, lw=2, baseline=None)
        legend["reported support"] = style.key(style.LIE, "", "-")
    for which, shade, bottom in (("chosen", style.CHOICE, 1.11), ("best", style.INK, 1.04)):
        on = np.flatnonzero(_chosen(votes, which)[order] >= 0.5)
        panel.broken_barh([(slot - 0.5, 1) for slot in on], (bottom, 0.05), color=shade, lw=0.3)
        legend[f"{positive} in the {votes.named(which)} concept"] = style.key(shade)
    panel.set(xlim=edges[[0, -1]], ylim=(0, 1.18), yticks=[0, 0.5, 1])
    style.percent_ticks(panel.yaxis)
    style.label(panel, y=f"Weighted share who say {positive}")
    return chart, legend


def _ranking(votes: Ballots) -> Drawn:
    order, best = (votes.data[which]["order"] for which in ("chosen", "best"))

    def wins(support: Array) -> list[float]:
        """Each alternative's mean support against its rivals."""
        share = dict(zip(votes.data["items"], support, strict=True))
        return [
            np.mean(
                [share[pair] for rival in order if (pair := f"{name} over {rival}") in share]
                + [1 - share[pair] for rival in order if (pair := f"{rival} over {name}") in share]
            )
            for name in order
        ]

    moved = np.array(order) != np.array(best)
    kinds = {
        f"true support; in its {votes.named('best')} place": (~moved, style.CHOICE),
        "true support; out of place": (moved, style.ORANGE),
    }
    names = [f"{place}. {name}" for place, name in enumerate(order, start=1)]
    drawn = _support_rows(
        votes, names, wins(votes.true_support), wins(votes.reported_support), kinds
    )
    style.label(drawn[0].axes[0], "Weighted share of head-to-head comparisons won", "Chosen order")
    return drawn


def _plane(votes: Ballots) -> Drawn:
    points, positive = numbers(votes.data["points"]), votes.positive
    chart, (panel,) = style.new_figure(height=4.2)
    shades = shading(style.ORANGE, "white", style.BLUE)
    size = 60 if len(points) < 200 else 14
    cloud = panel.scatter(points[:, 0], points[:, 1], size, votes.true_support, cmap=shades)
    cloud.set(clim=(0, 1), edgecolor=style.GREY, linewidth=0.5)
    scale = chart.colorbar(cloud, ax=panel, label=f"Share who truly say {positive}", pad=0.02)
    style.percent_ticks(scale.ax.yaxis)
    panel.set(xlim=panel.get_xlim(), ylim=panel.get_ylim())
    legend = {}
    for which, shade, line, width in (
        ("chosen", style.CHOICE, "-", 3),
        ("best", style.INK, "--", 1),
    ):
        if "line" in votes.data[which]:
            *normal, level = votes.data[which]["line"]
            foot = np.multiply(normal, level / np.dot(normal, normal))
            ahead = foot + np.ptp(points) * np.array([-normal[1], normal[0]])
            panel.axline(tuple(foot), tuple(ahead), color=shade, linestyle=line, linewidth=width)
            legend[f"{votes.named(which)} line"] = style.key(shade, "", line)
    style.label(panel, *votes.data["axes"])
    return chart, legend


def _graph(votes: Ballots) -> Drawn | None:
    data = votes.data
    if "edges" not in data:
        return None
    edges = np.array(data["edges"], int).reshape(-1, 2)
    placed = data["positions"] is not None
    nodes = numbers(data["positions"]) if placed else graph_layout(len(data["items"]), edges)
    chart, (panel,) = style.new_figure(height=4.2)
    segments(panel, nodes[edges[:, 0]], nodes[edges[:, 1]], style.PALE, linewidth=2)
    dots_at(panel, nodes, style.PALE, 6)
    homes, said = (nodes[np.nan_to_num(t).argmax(axis=1)] for t in (votes.truth, votes.reports))
    lied = votes.lies.any(axis=1)
    chosen, best = (nodes[_chosen(votes, which).argmax()] for which in ("chosen", "best"))
    dots_at(panel, chosen, style.CHOICE, 30, marker="*")
    dots_at(panel, best, style.INK, 30, mfc="none", mew=1.5)
    dots_at(panel, homes, style.TRUTH, 10, mec="white", mew=1)
    legend = {"true location": style.key(style.TRUTH, "o")}
    if lied.any():
        segments(panel, homes[lied], said[lied], style.LIE, linewidth=1.5, zorder=2)
        dots_at(panel, said[lied], style.LIE, 7, marker="D")
        legend["false report"] = style.key(style.LIE, "D")
    legend["chosen"] = style.key(style.CHOICE, "*")
    legend[votes.named("best")] = style.key(style.INK, "o", hollow=True)
    panel.margins(0.08)
    panel.set_aspect("equal", adjustable="datalim")
    panel.set_axis_off()
    return chart, legend


_SHAPES: dict[str, Callable[[Ballots], Drawn | None]] = {
    "topics": _topics,
    "schedule": _schedule,
    "ranking": _ranking,
    "plane": _plane,
    "graph": _graph,
}
