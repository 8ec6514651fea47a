"""What users sent and got, from their records."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from misreport.base.arrays import Array, spread
from misreport.base.errors import counted
from misreport.base.metrics import percent
from misreport.games.signaling.figures.tables import MOST_NAMED, draw_table, table_height
from misreport.games.signaling.wording import by_value
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures.history import History
from misreport.views.figures.reports import rounds_of
from misreport.views.names import distinct
from misreport.views.records import by_arm, sample, sketches
from misreport.views.replay import Range, Scale, Scene

LATEST = 10  # of the sampled rounds


def shares_by_type(column: str, verb: str, result: Result) -> Figure | None:
    """A panel for each arm, with each type's shares of a column's values in the latest rounds."""
    if (drawn := sample(result)) is None:
        return None
    late = drawn.rows[drawn.rows["round"].isin(drawn.rounds[-LATEST:])]
    arms, games = by_arm(late), {n: sketch["game"] for n, sketch in sketches(result).items()}
    height = table_height(max(len(game["types"]) for game in games.values()), len(arms))
    is_alike = len({tuple(game["types"]) for game in games.values()}) == 1
    chart, panels = style.new_figure(len(arms), height=height, sharey=is_alike)
    for panel, (name, rows) in zip(panels, arms.items(), strict=True):
        types, listed = games[name]["types"], games[name][f"{column}s"]
        if not set(used := rows[column].astype(str)) <= set(listed):
            listed = list(dict.fromkeys(used.iloc[rows["report"].argsort()]))
        counts, places = np.zeros((len(types), len(listed))), {v: p for p, v in enumerate(listed)}
        np.add.at(counts, (rows["truth"].astype(int), used.map(places).to_numpy(int)), 1)
        draw_table(panel, counts / counts.sum(axis=1, keepdims=True).clip(min=1), (types, listed))
        style.label(panel, column.capitalize(), "True type", name)
    finding = f"What each type {verb}, in each arm"
    if len(arms) == 1:
        by_type = zip(types, counts, strict=True)
        usual = {
            own: f"mostly {verb} “{listed[row.argmax()]}”" for own, row in by_type if row.any()
        }
        finding = f"In this sample, {by_value(usual, 3)}"
    agents = counted(len(drawn.agents), "agent")
    note = f"Each type's shares, in a sample: {agents}, from {rounds_of(late)}."
    return style.finish(chart, finding, note)


def _named_places(rows: Any, place: str, name: str) -> tuple[Array, list[str]]:
    """Some of a column's places, with their names."""
    pairs = rows[[place, name]].drop_duplicates(place).sort_values(place)
    shown = pairs.iloc[spread(len(pairs), MOST_NAMED // 2)]
    return shown[place].to_numpy(), shown[name].astype(str).tolist()


class UserHistory(History):
    named = ("type", "message")

    def distances(self, rows: Any) -> Any:
        return 1.0 - rows["honest"]

    def over_rounds(self, own: Any) -> str:
        return f"sends its honest message in {percent(own['honest'].mean())} of these rounds"

    def in_round(self, row: Any) -> str:
        return f"is “{row['type']}”, sends “{row['message']}” and gets “{row['action']}”"


def scene(rows: Any) -> Scene:
    """Users by type and message. Each keeps its own spot within a cell, so that none is hidden."""
    scatter = np.outer(rows["agent"], [0.754878, 0.569840]) % 1 - 0.5
    dots, scales = [], []
    for (place, name), shifts in zip(
        (("truth", "type"), ("report", "message")), scatter.T, strict=True
    ):
        along = Range(rows[place] - 0.4, rows[place] + 0.4)
        places, names = _named_places(rows, place, name)
        dots.append(along(rows[place].to_numpy() + 0.6 * shifts))
        ticks = zip(along(places).round().astype(int).tolist(), distinct(names, 9, 1), strict=True)
        scales.append(Scale(name.capitalize(), list(ticks)))
    return Scene(
        rows["policy"].astype(str), np.column_stack(dots), x=scales[0], y=scales[1], dot="agent"
    )
