"""What agents knew against what they said, from their records; an arm to a panel."""

from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from misreport.base.errors import counted
from misreport.base.metrics import brief
from misreport.sim.conclusions import rounds_words
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures.parts import diagonal, dots
from misreport.views.records import by_arm, sample

POINTS = 500


@dataclass(frozen=True, eq=False)
class Scatter:
    """Reports against the truth, with each arm's rows and panel. A game adds its own title."""

    chart: style.Chart
    arms: dict[str, Any]
    panels: dict[str, Axes]
    legend: dict[str, Any]
    note: str

    def finish(self, finding: str, more_note: str = "") -> Figure:
        return style.finish(self.chart, finding, f"{self.note} {more_note}".strip(), self.legend)


def scatter(
    result: Result, across: str, up: str, is_share: bool = False, only_with: str = ""
) -> Scatter | None:
    """The sampled agents in the last few sampled rounds, coloured by policy.

    `only_with` names a column. An arm in which that is never true then gets no panel.
    """
    drawn = sample(result)
    if drawn is None or not drawn.has_reports:
        return None
    rounds = drawn.rounds[-max(1, POINTS // len(drawn.agents)) :]
    late = drawn.rows[drawn.rows["round"].isin(rounds)]
    arms = by_arm(late)
    shown = {name: rows for name, rows in arms.items() if not only_with or rows[only_with].any()}
    if not shown or late["truth"].isna().all():
        return None
    shades = style.colours(policy for rows in shown.values() for policy in rows["policy"].unique())
    chart, panels = style.new_figure(len(shown), height=3.4 if len(shown) < 2 else 2.5, sharey=True)
    size = 6 if late["truth"].nunique() > 30 else 9
    for panel, (name, rows) in zip(panels, shown.items(), strict=True):
        diagonal(panel, late["truth"].min(), late["truth"].max())
        for policy, own in rows.groupby("policy", sort=False, observed=True):
            dots(panel, own["truth"], own["report"], shades[policy], size, alpha=0.7)
        style.label(panel, across, up, name)
        if is_share:
            style.percent_ticks(panel.xaxis, panel.yaxis)
    legend = {f"{policy} report": style.key(shade, "o") for policy, shade in shades.items()}
    legend["the truth"] = style.key(style.GREY, "", "--")
    note = f"A sample: {counted(len(drawn.agents), 'agent')}, from {rounds_of(late)}."
    return Scatter(chart, arms, dict(zip(shown, panels, strict=True)), legend, note)


def rounds_of(rows: Any) -> str:
    return rounds_words((rows["round"].min(), rows["round"].max()))


def gap(rows: Any, column: str) -> float:
    """How far a column lies from the truth, on average."""
    return float((rows[column] - rows["truth"]).abs().mean())


def reports(result: Result) -> Figure | None:
    if (drawn := scatter(result, "Truth", "Report")) is None:
        return None
    gaps = {name: gap(rows, "report") for name, rows in drawn.arms.items()}
    worst = max(gaps, key=gaps.__getitem__)
    where = f" in {worst}, and no further in any arm" if len(gaps) > 1 else ""
    return drawn.finish(f"On average a report is {brief(gaps[worst])} from the truth{where}")
