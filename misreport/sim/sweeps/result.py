"""What a sweep gives back: one row a run, and the means at each point."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from itertools import chain
from typing import Any

import pyarrow as pa

from misreport.base.arrays import spread
from misreport.base.errors import counted
from misreport.base.metrics import MISSING
from misreport.base.tables import Panel
from misreport.scenarios.readers.spreadsheet import csv_bytes
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.findings import opening_with
from misreport.sim.folders import RUNS
from misreport.sim.intervals import Estimate
from misreport.sim.results import FEW_ROWS, Answer, Result
from misreport.sim.summaries import Remarks
from misreport.sim.sweeps.outcomes import TrialOutcome
from misreport.sim.sweeps.plan import Plan
from misreport.sim.sweeps.summary import Failure, PointMeans, SweepSummary
from misreport.sim.sweeps.table import SweepTable, estimates
from misreport.sim.sweeps.values import Cells, cell_text

MOST_ROWS = 40
MOST_MESSAGES = 20  # of notes, of warnings and of errors, since each point may have its own


class Sweep(Result):
    command = "sweep"

    @cached_property
    def typed(self) -> SweepSummary:
        return SweepSummary.from_json(self.summary)

    def _findings(self) -> list[str]:
        swept = self.typed
        findings = opening_with(swept.caveats, self.of_finished_runs() if swept.points else [])
        if swept.points and swept.replications == 1:
            findings[0] += " One replication gives no intervals, so differences may be chance."
        return findings

    def of_finished_runs(self) -> list[str]:
        """The main finding comes first."""
        swept, words = self.typed, self.wording
        table = SweepTable(self.definition, swept, self.runs)
        if not swept.arms:
            findings = words.sweep(table)
        elif swept.usual_arms:
            findings = table.extent(AS_WRITTEN) + words.sweep_of_usual_arms(table)
        else:
            findings = table.leaders(swept.arms, "Of the arms")
        findings.append(
            f"Means are over {self.rounds_covered}. "
            "Nothing is known between or beyond the points tried."
        )
        return findings

    def panels(self) -> list[Panel]:
        means, errors = [self._means()] if self.typed.points else [], self.typed.errors
        return means + ([Panel.of("Failed runs", errors)] if errors else [])

    def first_panel(self) -> Panel | None:
        return self._means(FEW_ROWS) if self.typed.points else super().first_panel()

    def _means(self, most: int = MOST_ROWS) -> Panel:
        """A row a point. A comparison has a column an arm; a plain sweep, a column a metric."""
        game, swept = self.definition, self.typed
        keys, arms, points = [*map(swept.named, swept.vary)], swept.arms, swept.points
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
        note = f"Means over {self.rounds_covered}, "
        note += f"{margins if swept.replications > 1 else 'with one replication at each point'}."
        if len(rows) > most:
            note += f" These are {most} of the {len(rows):,} points; runs.csv has every run."
            rows = [rows[place] for place in spread(len(rows), most)]
        headings = [game.metrics[name].heading for name in metrics]
        title = f"{headings[0]}, by arm" if arms else "Points"
        return Panel(title, (*keys, *(arms or headings)), rows, note, words=range(len(keys)))


def sweep_of(plan: Plan, outcomes: Mapping[int, TrialOutcome]) -> Sweep:
    """The result of the runs so far, whatever order they finished in."""
    ordered = dict(sorted(outcomes.items()))
    scenario, grid, table = plan.scenario, plan.grid, _table(plan, ordered)
    runs = table.to_pandas()
    summary = SweepSummary(
        partial=len(ordered) < len(plan.trials),
        runs=len(plan.trials),
        finished=len(ordered),
        failed=sum(outcome.failed for outcome in ordered.values()),
        replications=scenario.replications,
        vary=grid.cells,
        arms=list(dict.fromkeys(trial.arm for trial in plan.trials)) if grid.compare else [],
        usual_arms=grid.compare and not scenario.arms,
        remedies=plan.remedies,
        points=_points(plan, runs),
        errors=_errors(plan, ordered),
        names=scenario.sweep.names,
    )
    values = {
        **summary.to_json(),
        "rounds": scenario.rounds,
        "warmup": scenario.warmup,
        "spans": plan.spans,
        "identity": plan.identity,
        "classes": plan.classes,
    }
    said = [Remarks(warnings=plan.warnings), *(outcome.remarks for outcome in ordered.values())]
    notes = dict.fromkeys(note for remarks in said for note in remarks.notes)
    warnings = dict.fromkeys(warning for remarks in said for warning in remarks.warnings)
    remarks = Remarks(list(notes)[:MOST_MESSAGES], list(warnings)[:MOST_MESSAGES])
    answer = Answer(values, remarks, tables={"runs": table}, files={RUNS: csv_bytes(runs)})
    return Sweep.of(scenario, answer, inputs=plan.inputs)


def _table(plan: Plan, outcomes: Mapping[int, TrialOutcome]) -> pa.Table:
    labels = [plan.grid.labels(plan.trials[number]) for number in outcomes]
    first = plan.grid.labels(plan.trials[0])
    # Types are stated, so that they do not depend on which runs have finished or failed.
    columns = {
        name: pa.array([label[place] for label in labels], pa.scalar(first[place]).type)
        for place, name in enumerate(plan.grid.label_columns)
    }
    rows = [outcome.row for outcome in outcomes.values()]
    present = set(chain.from_iterable(rows))
    metrics = plan.scenario.definition.metrics
    references = [column for metric in metrics.values() for column in metric.references]
    segments = sorted(name for name in present - metrics.keys() if name.split(":")[0] in metrics)
    measured = {n: pa.float64() for n in (*metrics, *references, *segments) if n in present}
    kinds = {"seed": pa.int64(), **measured, "convergence": pa.string(), "error": pa.string()}
    for name, kind in kinds.items():
        columns[name] = pa.array([row.get(name) for row in rows], kind, from_pandas=True)
    return pa.table(columns)


def _points(plan: Plan, runs: Any) -> list[PointMeans]:
    by, keys = plan.grid.label_columns[:-1], len(plan.grid.cells)
    points: dict[Cells, dict[str, Estimate]] = defaultdict(dict)
    for metric in plan.scenario.definition.focused("sweep", runs.columns):
        for labels, estimate in estimates(runs, by, metric).items():
            points[labels][metric] = estimate
    return [PointMeans(labels[:keys], means, *labels[keys:]) for labels, means in points.items()]


def _errors(plan: Plan, outcomes: Mapping[int, TrialOutcome]) -> list[Failure]:
    places: dict[str, list[str]] = defaultdict(list)
    for number, outcome in outcomes.items():
        if outcome.failed:
            point, arm, _ = plan.trials[number]
            places[outcome.row["error"]].append(plan.grid.place(point) + (arm and f", {arm}"))
    return [Failure(error, len(at), at[0]) for error, at in places.items()][:MOST_MESSAGES]
