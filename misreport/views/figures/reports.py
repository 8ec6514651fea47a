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
class Latest:
    """The sampled agents' rows in the last few sampled rounds, and a colour for each policy."""

    rows: Any
    shades: dict[str, str]
    note: str

    def draw(self, panel: Axes, rows: Any, size: float) -> None:
        for policy, own in rows.groupby("policy", sort=False, observed=True):
            dots(panel, own["truth"], own["report"], self.shades[policy], size, alpha=0.7)

    def draw_truth(self, panel: Axes) -> None:
        diagonal(panel, self.rows["truth"].min(), self.rows["truth"].max())


def latest(result: Result) -> Latest | None:
    drawn = sample(result)
    if drawn is None or not drawn.has_reports:
        return None
    rounds = drawn.rounds[-max(1, POINTS // len(drawn.agents)) :]
    rows = drawn.rows[drawn.rows["round"].isin(rounds)]
    note = f"A sample: {counted(len(drawn.agents), 'agent')}, from {rounds_of(rows)}."
    return Latest(rows, style.colours(rows["policy"].unique()), note)


def rounds_of(rows: Any) -> str:
    return rounds_words((rows["round"].min(), rows["round"].max()))


def gap(rows: Any, column: str) -> float:
    """How far a column lies from the truth, on average."""
    return float((rows[column] - rows["truth"]).abs().mean())


def reports(result: Result) -> Figure | None:
    if (late := latest(result)) is None:
        return None
    arms = by_arm(late.rows)
    chart, panels = style.new_figure(len(arms), height=3.2 if len(arms) == 1 else 2.5, sharey=True)
    for panel, (name, rows) in zip(panels, arms.items(), strict=True):
        late.draw_truth(panel)
        late.draw(panel, rows, 5)
        style.label(panel, "Truth", "Report", name)
    gaps = {name: gap(rows, "report") for name, rows in arms.items()}
    worst = max(gaps, key=gaps.__getitem__)
    finding = f"On average a report is {brief(gaps[worst])} from the truth"
    finding += f" in {worst}, and no further in any arm" * (len(arms) > 1)
    legend = {policy: style.key(shade, "o") for policy, shade in late.shades.items()}
    legend["the truth"] = style.key(style.GREY, "", "--")
    return style.finish(chart, finding, late.note, legend)
