"""A sweep as tables of text."""

from typing import Any

from misreport.base.arrays import spread
from misreport.base.errors import counted
from misreport.base.game import ReportingGame
from misreport.base.metrics import MISSING
from misreport.base.tables import Panel
from misreport.sim.intervals import Estimate
from misreport.sim.sweeps.estimates import Cells
from misreport.sim.sweeps.values import cell_text

MOST_ROWS = 40


def sweep_panels(game: ReportingGame, summary: dict[str, Any], rounds: str) -> list[Panel]:
    panels = [_means(game, summary, rounds)] if summary["points"] else []
    if summary["errors"]:
        rows = [(e["error"], f"{e['runs']:,}", e["first"]) for e in summary["errors"]]
        panels.append(Panel("Failed runs", ("Error", "Runs", "First at"), rows, words=(0, 2)))
    return panels


def _means(game: ReportingGame, summary: dict[str, Any], rounds: str) -> Panel:
    """A row a point. A comparison has a column an arm; a plain sweep, a column a metric."""
    keys, arms, points = list(summary["vary"]), summary["arms"], summary["points"]
    metrics = game.focused("sweep", [m for point in points for m in point["metrics"]])
    metrics[1:] = [
        name
        for name in metrics[1:]
        if not game.metrics[name].is_idle(p["metrics"].get(name, {}).get("mean") for p in points)
    ]
    texts: dict[Cells, dict[str, str]] = {}
    for point in points:
        row = texts.setdefault(tuple(point[key] for key in keys), {})
        for name in point["metrics"].keys() & (metrics[:1] if arms else metrics):
            estimate = Estimate(**point["metrics"][name])
            row[point["arm"] if arms else name] = estimate.show(game.metrics[name])
    rows = [
        (*map(cell_text, cells), *(row.get(column, MISSING) for column in arms or metrics))
        for cells, row in texts.items()
    ]
    margins = f"± 95% intervals over {counted(summary['replications'], 'replication')}"
    note = f"Means over {rounds}, "
    note += f"{margins if summary['replications'] > 1 else 'with one replication at each point'}."
    if len(rows) > MOST_ROWS:
        note += f" These are {MOST_ROWS} of the {len(rows):,} points; runs.csv has every run."
        rows = [rows[place] for place in spread(len(rows), MOST_ROWS)]
    headings = [game.metrics[name].heading for name in metrics]
    title = f"{headings[0]}, by arm" if arms else "Points"
    return Panel(title, (*keys, *(arms or headings)), rows, note, words=range(len(keys)))
