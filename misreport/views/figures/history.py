"""What one agent knew, said and got, round by round."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from misreport.base.metrics import brief, number_text, percent
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures import parts
from misreport.views.figures.parts import dots_at, segments
from misreport.views.records import agent_name, evenly, numbers, part_of, sample

HISTORY_ROUNDS = 60


class History:
    """How one agent's records are drawn and described, where a report is one number."""

    axis = "Report"

    def distances(self, rows: Any) -> Any:
        """How far from the truth each row's report is."""
        return (rows["report"] - rows["truth"]).abs()

    def draw(self, panel: Axes, own: Any) -> dict[str, Artist]:
        """Draw one agent's rows, and give the legend."""
        truth, report = (own[["round", column]].to_numpy(float) for column in ("truth", "report"))
        segments(panel, truth, report, "#BBBBBB")
        dots_at(panel, truth, style.INK, 6.5, mfc="none", mew=1, zorder=3)
        legend: dict[str, Artist] = {"truth": style.key(style.INK, "o", hollow=True)}
        for policy, shade in style.colours(own["policy"].unique()).items():
            dots_at(panel, report[own["policy"] == policy], shade, 6)
            legend[f"{policy} report"] = style.key(shade, "o")
        style.label(panel, y=self.axis)
        return legend

    def over_rounds(self, own: Any) -> str:
        """What the agent of these rows does, to follow its name."""
        return f"reports {brief(self.distances(own).mean())} from the truth on average"

    def in_round(self, row: Any) -> str:
        """What it does in one round."""
        return f"has {number_text(row['truth'])} and reports {number_text(row['report'])}"


class ShareHistory(History):
    """For a report of many labels, recorded as shares, among them the share that was `changed`."""

    def distances(self, rows: Any) -> Any:
        return rows["changed"]

    def draw(self, panel: Axes, own: Any) -> dict[str, Artist]:
        style.percent_ticks(panel.yaxis)
        return super().draw(panel, own)

    def over_rounds(self, own: Any) -> str:
        return f"changes {percent(own['changed'].mean())} of its labels on average"

    def in_round(self, row: Any) -> str:
        if not row["changed"]:
            return "tells the truth"
        return f"changes {percent(row['changed'])} of its labels"


def agent_history(history: History, result: Result, agent: int | None = None) -> Figure | None:
    """What one agent knew, said and got. `agent` counts from 0; by default, the least truthful.

    None if that agent was not recorded.
    """
    drawn = sample(result)
    if drawn is None or not drawn.has_reports:
        return None
    rows, rounds = drawn.rows, evenly(drawn.rounds, HISTORY_ROUNDS).tolist()
    note = f"Showing {part_of(len(rounds), result.summary['rounds'], 'round')}."
    if agent is None:
        distances = history.distances(rows)
        agent = int(distances.groupby(rows["agent"]).mean().fillna(0).idxmax())
        note += " Of the agents sampled, it strays most from the truth." * bool(distances.any())
    if agent not in drawn.agents:
        rows = result.frame("agents", agent=[agent], round=rounds)
    own = rows[(rows["agent"] == agent) & rows["round"].isin(rounds)]
    if not len(own):
        return None
    chart, (above, below) = style.new_figure(2, 1, 2.0, sharex=True, height_ratios=(5, 3))
    legend = history.draw(above, own)
    below.plot(own["round"], numbers(own["utility"]), ".-", color=style.GREY, linewidth=1)
    below.ticklabel_format(axis="y", useOffset=False)
    style.label(below, "Round", "Utility")
    parts.round_axis(below, result.summary["rounds"])
    events = result.sketch["events"]
    legend.update(parts.mark_events([above, below], events, result.summary["rounds"]))
    who = f"{agent_name(result, own.iloc[-1])} ({', '.join(own['policy'].unique()[:3])})"
    return style.finish(chart, f"{who} {history.over_rounds(own)}", note, legend)
