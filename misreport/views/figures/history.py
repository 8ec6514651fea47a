"""What one agent knew, said and got, round by round."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from misreport.base.metrics import brief, number_text, percent
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures import parts
from misreport.views.figures.parts import dots_at, segments
from misreport.views.records import evenly, numbers, part_of, reporter, sample

HISTORY_ROUNDS, MOST_NAMES = 60, 10


class History:
    """How one agent's records are drawn and described, where a report is one number."""

    axis = "Report"
    # The columns that give the truth and the report by name, if the records have them.
    named: tuple[str, ...] = ()

    def names(self, rows: Any, noun: str) -> Any:
        """Whose each row is. An agent with no name goes by its number in the records."""
        if "name" in rows:
            return rows["name"].astype(str)
        number, group = rows["agent"].astype(str), rows["group"].astype(str)
        return (f"{noun} " + number).where(
            group == f"{noun}s", "no. " + number + " of the " + group
        )

    def axis_of(self, result: Result) -> str:
        return self.axis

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
        return legend

    def over_rounds(self, own: Any) -> str:
        """What the agent of these rows does, to follow its name."""
        return f"reports {brief(self.distances(own).mean())} from the truth on average"

    def in_round(self, row: Any) -> str:
        """What it does in one round."""
        return f"has {number_text(row['truth'])} and reports {number_text(row['report'])}"


class ShareHistory(History):
    """For a report of many labels, recorded as shares, among them the share that was `changed`."""

    wording = "has {} and reports {}, changing {} of its labels"
    answers = "labels"

    def distances(self, rows: Any) -> Any:
        return rows["changed"]

    def draw(self, panel: Axes, own: Any) -> dict[str, Artist]:
        style.percent_ticks(panel.yaxis)
        return super().draw(panel, own)

    def over_rounds(self, own: Any) -> str:
        return f"changes {percent(own['changed'].mean())} of its {self.answers} on average"

    def in_round(self, row: Any) -> str:
        shares = (percent(row[column]) for column in ("truth", "report", "changed"))
        return self.wording.format(*shares)


def named_rows(history: History, result: Result) -> Any:
    """The sampled records, with whose each is in the column `who`. None if there are no reports."""
    drawn = sample(result)
    if drawn is None or not drawn.has_reports:
        return None
    rows = drawn.rows[drawn.rows["round"].isin(evenly(drawn.rounds, HISTORY_ROUNDS))]
    return rows.assign(who=history.names(rows, reporter(result)))


def agent_history(history: History, result: Result) -> Figure | None:
    """What the least truthful agent knew, said and got, if there were several rounds."""
    if result.summary["rounds"] == 1 or (rows := named_rows(history, result)) is None:
        return None
    distances = history.distances(rows)
    who = distances.groupby(rows["who"], sort=False).mean().fillna(0).idxmax()
    note = " Of the agents sampled, it strays most from the truth." * bool(distances.any())
    return histories(history, result, [rows[rows["who"] == who]], note)[0]


def histories(
    history: History, result: Result, plays: Sequence[Any], note: str = ""
) -> list[Figure]:
    """A figure for each play of one agent's `named_rows`. A name has the same place in all."""
    plays, names = [own.drop_duplicates("round") for own in plays], []
    findings = [_finding(history, own) for own in plays]
    if history.named and history.named[0] in plays[0]:
        # Rounds are left out until the names fit: the honest ones first, from the earliest on.
        rows = pd.concat(plays)
        strays = history.distances(rows).groupby(rows["round"]).max()
        rounds = list(strays.sort_values(kind="stable").index)
        while len(names := _names(history, plays)) > MOST_NAMES:
            rounds = rounds[1:]
            plays = [own[own["round"].isin(rounds)] for own in plays]
        places = {name: place for place, name in enumerate(names)}
        columns = list(zip(("truth", "report"), history.named, strict=True))
        plays = [
            own.assign(**{number: own[name].astype(str).map(places) for number, name in columns})
            for own in plays
        ]
    each = zip(plays, findings, strict=True)
    return [_figure(history, result, own, names, finding, note) for own, finding in each]


def _finding(history: History, own: Any) -> str:
    policies = ", ".join(own["policy"].unique()[:3])
    return f"{own['who'].iloc[-1]} ({policies}) {history.over_rounds(own)}"


def _names(history: History, plays: Sequence[Any]) -> list[str]:
    """Those of the truths and then those of the reports, each in the game's order."""
    rows, (true, said) = pd.concat(plays), history.named
    return list(
        dict.fromkeys([*rows.sort_values("truth")[true], *rows.sort_values("report")[said]])
    )


def _figure(
    history: History, result: Result, own: Any, names: list[str], finding: str, note: str
) -> Figure:
    chart, (above, below) = style.new_figure(2, 1, 2.0, sharex=True, height_ratios=(5, 3))
    legend = history.draw(above, own)
    if names:
        parts.name_rows(above, names)
    style.label(above, y="" if names else history.axis_of(result))
    below.plot(own["round"], numbers(own["utility"]), ".-", color=style.GREY, linewidth=1)
    style.label(below, "Round", "Utility")
    parts.round_axis(below, result.summary["rounds"])
    events = result.sketch["events"]
    legend.update(parts.mark_events([above, below], events, result.summary["rounds"]))
    note = f"Showing {part_of(len(own), result.summary['rounds'], 'round')}.{note}"
    return style.finish(chart, finding, note, legend)
