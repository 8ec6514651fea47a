"""What an audit found that lying would gain."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from misreport.errors import listing
from misreport.sim.metrics import percent
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures.parts import brief, name_rows, rows_height
from misreport.views.records import is_talk, numbers

LIES = 10


def gains(result: Result) -> Figure | None:
    """The profitable lies, or each group's gain from its best reports. None if nobody gains."""
    return _by_group(result) if is_talk(result) else _by_lie(result)


def _paired_bars(
    names: Sequence[str], bars: Mapping[str, Sequence[float]], measure: str, finding: str, note: str
) -> Figure:
    chart, (panel,) = style.new_figure(height=rows_height(len(names), 0.42))
    legend = {}
    for name, shade, offset in zip(bars, (style.LIE, style.SKY), (-0.19, 0.19), strict=True):
        values = numbers(bars[name])
        drawn = panel.barh(np.arange(len(names)) + offset, values, 0.36, color=shade)
        panel.bar_label(drawn, [brief(value) for value in values], padding=3, size=style.SMALL)
        legend[name] = style.key(shade)
    panel.axvline(0, color=style.GREY, linewidth=1)
    panel.margins(x=0.15)
    name_rows(panel, names, width=32)
    style.label(panel, measure)
    return style.finish(chart, finding, note, legend)


def _by_group(result: Result) -> Figure | None:
    groups = result.summary["groups"]
    largest = {name: (group["witness"] or {"gain": 0})["gain"] for name, group in groups.items()}
    if not any(largest.values()):
        return None
    top = max(largest, key=largest.__getitem__)
    bars = {
        "the type that gains most": list(largest.values()),
        "the mean over types": [group["mean_gain"] for group in groups.values()],
    }
    finding = (
        f"In {top}, {percent(groups[top]['share_gaining'])} of types gain by another report, by up "
        f"to {brief(largest[top])}"
    )
    note = "Against the learners' rules in the last round."
    return _paired_bars(list(groups), bars, "Gain in utility (distance²)", finding, note)


def _by_lie(result: Result) -> Figure | None:
    found = [
        (name, witness)
        for name, rule in result.summary["mechanisms"].items()
        for finding in (rule, *rule["coalitions"].values())
        for witness in finding["witnesses"]
    ]
    if not found:
        return None
    lies = sorted(found, key=lambda lie: -min(lie[1]["gains"]))[:LIES]
    bars = {
        "the liar's gain": [min(lie["gains"]) for _, lie in lies],
        "the others' mean loss": [lie["cost_to_others"] for _, lie in lies],
    }
    names = [f"{listing(lie['names'], 2)}, under {name}" for name, lie in lies]
    gain, cost = (values[0] for values in bars.values())
    finding = f"The best lie is by {names[0]}: it gains {brief(gain)}, and the others "
    finding += f"{'lose' if cost >= 0 else 'gain'} {brief(abs(cost))}"
    note = "Each lie is told while everyone else is honest."
    note += f" The {LIES} largest are shown." * (len(found) > LIES)
    return _paired_bars(names, bars, "Change in loss", finding, note)
