"""A cheap-talk game's prior and its equilibrium, from the sketch."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from misreport.base.errors import counted
from misreport.base.metrics import brief
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures.parts import diagonal, dots, dots_at, segments
from misreport.views.records import numbers, sketches

CONFLICT_AXIS = "on the conflict axis"
MOST_BORDERS = 30  # more would hide the cells
CELL_SHADES = (style.BLUE, style.ORANGE, style.GREEN, style.PINK, style.SKY, style.WINE)


def _talk(result: Result) -> tuple[dict[str, Any], str]:
    """The first arm's game, and the words that say so if the arms' games differ."""
    games = {name: sketch.get("talk", {}) for name, sketch in sketches(result).items()}
    name, first = next(iter(games.items()))
    return first, "" if all(game == first for game in games.values()) else f" In the arm {name}."


def _answer(talk: dict[str, Any]) -> str:
    # A biased learner deploys its estimate plus its bias.
    return "deployed model" if talk["bias_side"] == "user" else "estimate"


def _why_no_cells(talk: dict[str, Any]) -> str:
    if "status" not in talk:
        return "No cells are drawn, since the equilibrium was not solved."
    if talk["noise"]:
        return "There are no cells, since noise blurs each report into its neighbours."
    if not talk["bias"]:
        return "There are no cells, since with no bias every type is told exactly."
    return "No cells are drawn, since they are not ranges along this axis."


def cells(result: Result) -> Figure | None:
    """The prior, cut into the equilibrium's cells, with the learner's response to each."""
    talk, whose = _talk(result)
    if not talk:
        return None
    chart, (panel,) = style.new_figure(height=2.7)
    prior, found = talk["prior"], talk.get("cells")
    probs, cuts = numbers(prior["probs"]), numbers(found["cutpoints"] if found else [])[1:-1]
    if "points" in prior:
        points = numbers(prior["points"])
        shades = np.take(CELL_SHADES, np.searchsorted(cuts, points), mode="wrap").tolist()
        panel.vlines(points, 0, probs, colors=shades, linewidth=3)
        panel.scatter(points, probs, c=shades, s=45, zorder=3)
    else:
        _fill_cells(panel, numbers(prior["edges"]), probs, cuts)
    style.label(panel, f"True type, {CONFLICT_AXIS}", "Chance" if "points" in prior else "Density")
    panel.set_ylim(0, panel.get_ylim()[1] * 1.1)
    bias = f"a bias of {brief(abs(talk['bias']))}"
    if not found:
        low, high = map(brief, talk["ends"])
        note = f"{_why_no_cells(talk)}{whose}"
        return style.finish(chart, f"Types range from {low} to {high}, against {bias}", note)
    upright = panel.get_xaxis_transform()
    few = len(cuts) <= MOST_BORDERS
    if few:
        panel.vlines(cuts, 0, 1, transform=upright, colors=style.INK, linestyles="--", linewidth=1)
    count = len(responses := numbers(found["responses"]))
    look = {"marker": "v", "transform": upright, "clip_on": False}
    dots(panel, responses, np.full(count, 0.96), style.INK, 9 if few else 3, **look)
    told = "nothing" if count == 1 else f"only which of {count:,} cells they are in"
    if talk["dimensions"] > 1 and talk["disclosure"] == "lifted":
        disputed = "nothing of it" if count == 1 else f"only which of {count:,} cells it is in"
        told = f"all but the disputed part, and {disputed}"
    legend = {f"{_answer(talk)} for the cell": style.key(style.INK, "v")}
    if few and count > 1:
        legend["border between cells"] = style.key(style.INK, "", "--")
    note = f"The best equilibrium found. All types in a cell send the same report.{whose}"
    finding = f"With {bias}, {result.wording.reporters} in equilibrium reveal {told}"
    return style.finish(chart, finding, note, legend)


def _fill_cells(panel: Any, edges: Any, probs: Any, cuts: Any) -> None:
    density, borders = probs / np.diff(edges), [edges[0], *cuts, edges[-1]]
    for cell in range(len(cuts) + 1):
        within = edges.clip(borders[cell], borders[cell + 1])
        wide = np.flatnonzero(np.diff(within) > 0)
        if len(wide):
            steps = np.append(within[wide], within[wide[-1] + 1])
            shade = CELL_SHADES[cell % len(CELL_SHADES)]
            panel.stairs(density[wide], steps, fill=True, color=shade, alpha=0.75, linewidth=0)


def response_curve(result: Result) -> Figure | None:
    """Through a noisy channel: what each type sends, and what the learner makes of it."""
    talk, whose = _talk(result)
    if "response" not in talk:
        return None
    curve = {name: numbers(values) for name, values in talk["response"].items()}
    chart, (sending, hearing) = style.new_figure(2)
    diagonal(sending, *talk["ends"])
    diagonal(hearing, *talk["ends"])
    dots(sending, curve["types"], curve["sent"], style.colour("equilibrium"), 6)
    hearing.plot(curve["heard"], curve["deployed"], color=style.INK, linewidth=2)
    style.label(sending, "True type", "Report sent", f"What {result.wording.reporters} send")
    style.label(hearing, "Report heard", _answer(talk).capitalize(), "How reports are read")
    shift = float(np.mean(curve["sent"] - curve["types"]))
    finding = (
        f"With noise of {brief(talk['noise'])}, types report {brief(abs(shift))} "
        f"{'above' if shift >= 0 else 'below'} the truth on average"
    )
    note = f"In equilibrium, {CONFLICT_AXIS}. The mean counts each type drawn here once.{whose}"
    return style.finish(chart, finding, note, {"at face value": style.key(style.GREY, "", "--")})


def plane(result: Result) -> Figure | None:
    """Types in two dimensions, each joined to the model that it gets in equilibrium."""
    talk, whose = _talk(result)
    if "plane" not in talk:
        return None
    types, deployed = (numbers(talk["plane"][name]) for name in ("types", "deployed"))
    if np.ptp(types[:, 1]) <= 1e-9 * np.ptp(types):  # they lie on a line, which `cells` shows
        return None
    given = talk["plane"]["cells"]
    cell_of = np.array(given or [0] * len(types))
    chart, (panel,) = style.new_figure(height=4.0)
    few = len(types) <= 60
    segments(panel, types, deployed, style.PALE, linewidth=1.2 if few else 0.5)
    for place, shade in enumerate(CELL_SHADES):
        dots_at(panel, types[cell_of % len(CELL_SHADES) == place], shade, 9 if few else 4.5)
    dots_at(panel, deployed, style.INK, 7 if few else 3, marker="x", mew=1.5 if few else 0.6)
    many = talk["dimensions"] > 2
    style.label(panel, "Along the conflict axis", "Across it" + ", where most varied" * many)
    along, across = np.sqrt(np.mean((deployed - types) ** 2, axis=0))
    finding = (
        f"In equilibrium {result.wording.learner} errs by {brief(along)} where interests conflict, "
        f"and {brief(across) if across > 1e-9 * np.ptp(types) else 'not at all'} where they agree"
    )
    note = f"Root mean squares over the {counted(len(types), 'type')} drawn"
    note += f", in 2 of {talk['dimensions']:,} dimensions." if many else "."
    legend = {
        "true type" + ", coloured by cell" * bool(given): style.key(CELL_SHADES[0], "o"),
        _answer(talk): style.key(style.INK, "x"),
    }
    return style.finish(chart, finding, note + whose, legend)
