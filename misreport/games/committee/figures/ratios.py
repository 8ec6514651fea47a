"""How far each mechanism's risk is from the optimum, against the bound that is proved for it."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from misreport.base.arrays import Array
from misreport.base.errors import counted, listing
from misreport.base.metrics import brief, percent
from misreport.games.committee.metrics import METRICS, bound_applies, knows_optimum
from misreport.games.committee.solution import CommitteeSolution
from misreport.sim.conclusions import leaders, rounds_words
from misreport.sim.experiments.audit import Audit
from misreport.sim.experiments.one_shot import Solution
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures.parts import MARKERS, dots, name_explained_rows, name_rows, rows_height
from misreport.views.figures.sweeps import SweepData, draw_lines, draw_theory
from misreport.views.records import by_arm, evenly, numbers

DOTS = 250
BOUND = "proven bound, if all are truthful"
GOLDEN = (5**0.5 - 1) / 2  # its multiples scatter dots evenly, with no random numbers
ROUND_RATIOS = (1.01, 1.02, 1.05, 1.1, 1.2, 1.5, 2, 3, 5, 10, 20, 50, *10.0 ** np.arange(2, 13))


def _round_ticks(axis: Any, top: float) -> None:
    """Make a logarithmic axis run from 1 to `top`, with ticks at round ratios."""
    ticks = [1.0]
    for tick in ROUND_RATIOS:
        if ticks[-1] * top ** (0.16 if style.is_narrow() else 0.07) < tick <= top**1.04:
            ticks.append(tick)
    axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
    axis.set_minor_locator(NullLocator())
    axis.axes.set(**{f"{axis.axis_name}lim": (top**-0.03, top**1.04)})


def _against_bounds(
    panel: Axes, names: Sequence[str], ratios: Array, bounds: Array
) -> dict[str, Artist]:
    """Named rows on a logarithmic axis from 1, each shaded up to its bound."""
    rows, top = np.arange(len(names)), np.nanmax([1.05, *ratios.ravel(), *bounds])
    panel.barh(rows, bounds - 1, 0.8, 1, color="#EFEFEF", zorder=0)
    panel.vlines(bounds, rows - 0.4, rows + 0.4, color=style.INK, linewidth=2.5)
    panel.set_xscale("log")
    _round_ticks(panel.xaxis, top)
    name_rows(panel, names)
    style.label(panel, "Risk over the optimal risk (1 is best; logarithmic)")
    bounded = not np.isnan(bounds).all()
    return {BOUND: style.key(style.INK, "|")} if bounded else {}


def _unbounded(ratios: Array) -> str:
    return " Infinite ratios (an optimum of 0) are not drawn." if np.isnan(ratios).any() else ""


def _by_rule(rounds: Any) -> tuple[dict[str, Any], dict[str, str]]:
    """Rounds and a colour for each arm, split by mechanism where an event changes the bound."""
    arms, kinds, shades = by_arm(rounds), {}, {}
    for arm, shade in style.colours(arms).items():
        rules = arms[arm].groupby("mechanism", sort=False)
        for rule, own in rules:
            name = f"{arm} ({rule})" if arm and len(rules) > 1 else arm or rule
            kinds[name], shades[name] = own, shade if arm else style.colour(rule)
    return kinds, shades


def by_round(result: Result) -> Figure | None:
    """Each round's ratio, by arm or by the mechanism in force."""
    if not len(rounds := result.frame("rounds")) or not knows_optimum(rounds):
        return None
    kinds, shades = _by_rule(rounds)
    every = numbers(rounds["ratio"])
    if np.isnan(every).all() or np.nanmax([*every, *numbers(rounds["bound"])]) < 1 + 1e-9:
        return None
    chart, (panel,) = style.new_figure(height=rows_height(len(kinds), 0.42))
    for row, (name, own) in enumerate(kinds.items()):
        ratios = numbers(own["ratio"])
        shown = evenly(np.sort(ratios[~np.isnan(ratios)]), DOTS)
        jitter = 0.6 * ((np.arange(len(shown)) * GOLDEN + 0.5) % 1 - 0.5)
        dots(panel, shown, row + jitter, shades[name], 5 if len(shown) > 20 else 8, alpha=0.6)
    covered = {name: own for name, own in kinds.items() if bound_applies(own).all()}
    bounds = numbers([covered[name]["bound"].max() if name in covered else None for name in kinds])
    legend: dict[str, Artist] = {"one round": style.key(style.GREY, "o")}
    legend.update(_against_bounds(panel, list(kinds), every, bounds))
    over = {name: (own["ratio"] > own["bound"] + 1e-9).mean() for name, own in covered.items()}
    if broken := [f"{percent(over[name])} of rounds in {name}" for name in over if over[name]]:
        finding = f"The claimed bound is exceeded in {listing(broken, 2)}"
    else:
        worst = "infinite" if np.isinf(rounds["ratio"]).any() else brief(np.nanmax(every))
        finding = f"The worst ratio of any round is {worst}"
        finding += "; none exceeds a bound that applies to it" if covered else ""
    longest = max(map(len, kinds.values()))
    note = f"From {rounds_words((1, int(rounds['round'].max())))}. "
    note += f"{DOTS} quantiles of {counted(longest, 'round')}. " if longest > DOTS else ""
    note += "A bound is drawn where its theorem applies; if the weights vary, the largest."
    return style.finish(chart, finding, note + _unbounded(every), legend)


def _by_mechanism(
    result: Result, rules: Mapping[str, Any], plays: Mapping[str, Any], finding: str, note: str
) -> Figure:
    """A row for each mechanism, with its bound, and a dot for its ratio under each kind of play."""
    ratios, bounds = numbers([*plays.values()]), numbers([rule.bound for rule in rules.values()])
    chart, (panel,) = style.new_figure(height=rows_height(len(rules), 0.45))
    legend: dict[str, Artist] = {}
    for place, play in enumerate(plays):
        rows = np.arange(len(rules)) + 0.25 * (place - (len(plays) - 1) / 2)
        dots(panel, ratios[place], rows, style.colour(play), 7, marker=MARKERS[place], zorder=3)
        legend[play] = style.key(style.colour(play), MARKERS[place])
    legend.update(_against_bounds(panel, list(rules), ratios, bounds))
    name_explained_rows(panel, {name: result.wording.meaning(name) for name in rules})
    return style.finish(chart, finding, note + _unbounded(ratios), legend)


def when_truthful(result: Solution[CommitteeSolution]) -> Figure | None:
    """A solution's ratios."""
    solved = result.typed
    if not solved.knows_optimum:
        return None
    plays = {"truthful": [rule.ratio for rule in solved.mechanisms.values()]}
    note = "Under truthful reports; exact expectations over each lottery."
    return _by_mechanism(result, solved.mechanisms, plays, solved.best_words(proved=True), note)


def by_play(result: Audit) -> Figure | None:
    """An audit's ratios, under honesty and under each kind of lying."""
    if result.typed.fitted_risk is not None:
        return None
    rules = result.typed.mechanisms
    plays = list(rules["erm"].ratios)
    ranks = {play: {name: rule.ratios[play] for name, rule in rules.items()} for play in plays}
    best = {play: listing(leaders(METRICS["ratio"], ranks[play])) for play in plays}
    if len(set(best.values())) == 1:
        finding = f"Under every kind of play the lowest risk comes from {best[plays[0]]}"
    else:
        wins = {name: [play for play in plays if best[play] == name] for name in best.values()}
        told = (f"{name} under {' or '.join(won)} play" for name, won in wins.items())
        finding = f"The lowest risk comes from {'; '.join(told)}"
    note = f"On {counted(result.typed.draws, 'draw')} of the private data."
    return _by_mechanism(result, rules, {p: [*ranks[p].values()] for p in plays}, finding, note)


def bounds(data: SweepData) -> Figure | None:
    """A sweep's ratios under their bounds, which in the main figure would flatten the curves."""
    if "bound" not in data.runs:
        return None
    # Only runs that their bound speaks of are drawn, and a bound of 1 is not worth a panel.
    data, every = copy.copy(data), data.runs
    data.runs = every[bound_applies(every) & (every["bound"] > 1)]
    lines = {name: runs for name, runs in data.lines().items() if len(runs)}
    if not lines:
        return None
    key, *rest = data.along
    chart, panels = style.new_figure(len(lines), height=2.5, sharey=True)
    for panel, (name, runs) in zip(panels, lines.items(), strict=True):
        draw_lines(panel, data, key, "ratio", only=name)
        legend = {BOUND: draw_theory(panel, data, runs, key, "bound")}
        style.label(panel, data.named(key), METRICS["ratio"].heading, name if data.line_key else "")
    runs = pd.concat(lines.values())
    panels[0].set_yscale("log")
    _round_ticks(panels[0].yaxis, np.nanmax(numbers(runs[["ratio", "bound"]])))
    above, worst = int((runs["ratio"] > runs["bound"] + 1e-9).sum()), runs["ratio"].max()
    finding = f"Of the {counted(len(runs), 'run')} with a proven bound, "
    finding += f"{above or 'none'} went above it"
    finding += f"; their worst ratio is {brief(worst)}." if np.isfinite(worst) else "."
    note = data.note(*rest) + " The scale is logarithmic."
    if len(data.runs) < len(every):
        note += " Runs with no bound, or with erm's of 1, are left out."
    return style.finish(chart, finding, note, legend)
