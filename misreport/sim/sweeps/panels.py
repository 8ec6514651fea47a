"""A sweep as tables of text."""

from misreport.base.arrays import spread
from misreport.base.errors import counted
from misreport.base.game import ReportingGame
from misreport.base.metrics import MISSING
from misreport.base.tables import Panel
from misreport.sim.intervals import Estimate
from misreport.sim.sweeps.estimates import Cells
from misreport.sim.sweeps.summary import SweepSummary
from misreport.sim.sweeps.values import cell_text

MOST_ROWS = 40


def sweep_panels(game: ReportingGame, swept: SweepSummary, rounds: str) -> list[Panel]:
    means = [_means(game, swept, rounds)] if swept.points else []
    return means + ([Panel.of("Failed runs", swept.errors)] if swept.errors else [])


def _means(game: ReportingGame, swept: SweepSummary, rounds: str) -> Panel:
    """A row a point. A comparison has a column an arm; a plain sweep, a column a metric."""
    keys, arms, points = list(swept.vary), swept.arms, swept.points
    metrics = game.focused("sweep", [name for point in points for name in point.metrics])
    metrics[1:] = [
        name
        for name in metrics[1:]
        if not game.metrics[name].is_idle(p.metrics.get(name, Estimate()).mean for p in points)
    ]
    texts: dict[Cells, dict[str, str]] = {}
    for point in points:
        row = texts.setdefault(point.cells, {})
        for name in point.metrics.keys() & (metrics[:1] if arms else metrics):
            row[point.arm or name] = point.metrics[name].show(game.metrics[name])
    rows = [
        (*map(cell_text, cells), *(row.get(column, MISSING) for column in arms or metrics))
        for cells, row in texts.items()
    ]
    margins = f"± 95% intervals over {counted(swept.replications, 'replication')}"
    note = f"Means over {rounds}, "
    note += f"{margins if swept.replications > 1 else 'with one replication at each point'}."
    if len(rows) > MOST_ROWS:
        note += f" These are {MOST_ROWS} of the {len(rows):,} points; runs.csv has every run."
        rows = [rows[place] for place in spread(len(rows), MOST_ROWS)]
    headings = [game.metrics[name].heading for name in metrics]
    title = f"{headings[0]}, by arm" if arms else "Points"
    return Panel(title, (*keys, *(arms or headings)), rows, note, words=range(len(keys)))
