"""The agents of one run: their network, how each group fares, and one agent's history."""

from collections import Counter
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from misreport.errors import counted
from misreport.sim.metrics import known, percent
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures import parts
from misreport.views.figures.parts import brief, dots, dots_at, segments
from misreport.views.layouts import graph_layout
from misreport.views.records import agent_name, evenly, is_talk, numbers, part_of, sample

HISTORY_ROUNDS = 60


def network(result: Result) -> Figure | None:
    """Who can copy whom, coloured by the policy that each plays in the last round."""
    sketch = result.sketch.get("network")
    if sketch is None:
        return None
    policies, edges = np.array(sketch["policies"]), np.array(sketch["edges"], int).reshape(-1, 2)
    nodes, counts = graph_layout(len(policies), edges), Counter(sketch["policies"])
    chart, (panel,) = style.new_figure(height=4.0)
    segments(panel, nodes[edges[:, 0]], nodes[edges[:, 1]], "#C4C4C4", linewidth=0.7)
    legend = {}
    for place, (policy, shade) in enumerate(style.colours(counts).items()):
        marker = parts.MARKERS[place % len(parts.MARKERS)]
        dots_at(panel, nodes[policies == policy], shade, 9 if len(nodes) < 80 else 6, marker=marker)
        legend[policy] = style.key(shade, marker)
    panel.set_axis_off()
    commonest, count = counts.most_common(1)[0]
    finding = f"{count:,} of these {counted(len(nodes), 'agent')} play {commonest}"
    if len(edges) and len(counts) > 1:
        alike = np.mean(policies[edges[:, 0]] == policies[edges[:, 1]])
        finding += f"; {percent(alike)} of links join two who play alike"
    note = f"A {sketch['kind']} network after round {result.summary['rounds']:,}: "
    note += "the first " * (len(nodes) < result.sketch["agents"])
    note += f"{part_of(len(nodes), result.sketch['agents'], 'agent')}, and "
    note += f"{part_of(len(edges), sketch['links'], 'link')} among them."
    return style.finish(chart, finding, note, legend)


def groups(result: Result) -> Figure | None:
    """Each group's mean loss."""
    summary = result.summary
    losses = {name: -utility for name, utility in summary["groups"].items() if known(utility)}
    if len(losses) < 3 or not any(losses.values()):
        return None
    chart, (panel,) = style.new_figure(height=parts.rows_height(len(losses), 0.26))
    bars = panel.barh(range(len(losses)), list(losses.values()), 0.72, color=style.SKY)
    panel.bar_label(bars, [brief(loss) for loss in losses.values()], padding=3, size=style.SMALL)
    panel.margins(x=0.12)
    parts.name_rows(panel, list(losses))
    style.label(panel, "Mean loss, judged by the truth (less is better)")
    best, worst = (pick(losses, key=losses.__getitem__) for pick in (min, max))
    least, most = brief(losses[best]), brief(losses[worst])
    finding = f"Best off: {best}, losing {least}. Worst off: {worst}, losing {most}"
    note = f"Means over {result.rounds_covered}."
    return style.finish(chart, finding if least != most else f"Every group loses {most}", note)


def agent_history(result: Result, agent: int | None = None) -> Figure | None:
    """What one agent knew, said and got. `agent` counts from 0; by default, the least truthful.

    None if that agent was not recorded.
    """
    drawn, talk = sample(result), is_talk(result)
    if drawn is None:
        return None
    rows, rounds = drawn.rows, evenly(drawn.rounds, HISTORY_ROUNDS).tolist()
    note = f"Showing {part_of(len(rounds), result.summary['rounds'], 'round')}."
    if agent is None:
        strays = (rows["report"] - rows["truth"]).abs() if talk else rows["changed"]
        agent = int(strays.groupby(rows["agent"]).mean().fillna(0).idxmax())
        note += " Of the agents sampled, it strays most from the truth." * bool(strays.any())
    if agent not in drawn.agents:
        rows = result.frame("agents", agent=[agent], round=rounds)
    own = rows[(rows["agent"] == agent) & rows["round"].isin(rounds)]
    if not len(own):
        return None
    chart, (above, below) = style.new_figure(2, 1, 2.0, sharex=True, height_ratios=(5, 3))
    legend = (_changed_labels if result.summary["game"] == "labeling" else _said)(above, own, talk)
    below.plot(own["round"], numbers(own["utility"]), ".-", color=style.GREY, linewidth=1)
    below.ticklabel_format(axis="y", useOffset=False)
    style.label(below, "Round", "Utility")
    parts.round_axis(below, result.summary["rounds"])
    events = result.sketch["events"]
    legend.update(parts.mark_events([above, below], events, result.summary["rounds"]))
    who = f"{agent_name(own.iloc[-1])} ({', '.join(own['policy'].unique()[:3])})"
    if talk:
        said, got = (brief((own[c] - own["truth"]).abs().mean()) for c in ("report", "deployed"))
        finding = f"{who} reports {said} from the truth on average, and gets a model {got} from it"
    else:
        finding = f"{who} lies in {own['lied'].sum():,} of {counted(len(own), 'round')} shown"
    return style.finish(chart, finding, note, legend)


def _said(panel: Any, own: Any, talk: bool) -> dict[str, Artist]:
    truth, report = (own[["round", column]].to_numpy(float) for column in ("truth", "report"))
    segments(panel, truth, report, "#BBBBBB")
    dots_at(panel, truth, style.INK, 6.5, mfc="none", mew=1, zorder=3)
    legend: dict[str, Artist] = {"truth": style.key(style.INK, "o", hollow=True)}
    for policy, shade in style.colours(own["policy"].unique()).items():
        dots_at(panel, report[own["policy"] == policy], shade, 6)
        legend[f"{policy} report"] = style.key(shade, "o")
    if talk:
        dots(panel, own["round"], own["deployed"], style.INK, 7, marker="_", mew=1.5)
        legend["deployed model"] = style.key(style.INK, "_")
    else:
        style.percent_ticks(panel.yaxis)
    style.label(panel, y="On the axis of conflict" if talk else "Share of voters for")
    return legend


def _changed_labels(panel: Any, own: Any, _: bool) -> dict[str, Artist]:
    changed = own[["round", "changed"]].to_numpy(float)
    segments(panel, changed * (1, 0), changed, "#BBBBBB")
    shades = style.colours(own["policy"].unique())
    for policy, shade in shades.items():
        dots_at(panel, changed[own["policy"] == policy], shade, 6, clip_on=False)
    panel.set_ylim(0, 1.1 * changed[:, 1].max() or 1)
    style.percent_ticks(panel.yaxis)
    style.label(panel, y="Labels changed")
    return {policy: style.key(shade, "o") for policy, shade in shades.items()}
