"""The agents of one run: their network, and how each group fares."""

from collections import Counter

import numpy as np
from matplotlib.figure import Figure

from misreport.base.errors import counted
from misreport.base.metrics import brief, known, percent
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures import parts
from misreport.views.figures.parts import dots_at, segments
from misreport.views.layouts import graph_layout
from misreport.views.records import part_of

LOSSES = "Mean loss, judged by the truth (less is better)", "losing", "loses"
UTILITIES = "Mean utility, judged by the truth (more is better)", "getting", "gets"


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
    """Each group's mean utility; as a loss, where none is above 0."""
    means = {name: mean for name, mean in result.summary["groups"].items() if known(mean)}
    if len(means) < 3 or not any(means.values()):
        return None
    losing = max(means.values()) <= 0
    shown = {name: -mean if losing else mean for name, mean in means.items()}
    axis, having, has = LOSSES if losing else UTILITIES
    best, worst = (pick(means, key=means.__getitem__) for pick in (max, min))
    top, bottom = brief(shown[best]), brief(shown[worst])
    finding = f"Best off: {best}, {having} {top}. Worst off: {worst}, {having} {bottom}"
    finding += result.wording.utility_unit
    if top == bottom:
        finding = f"Every group {has} {top}"
    bars = {axis: (list(shown.values()), style.SKY)}
    return parts.bar_chart(list(shown), bars, axis, finding, f"Means over {result.rounds_covered}.")
