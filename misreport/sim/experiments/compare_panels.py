"""A comparison as tables of text."""

from collections.abc import Sequence

from misreport.base.game import ReportingGame
from misreport.base.metrics import MISSING, brief
from misreport.base.tables import Panel
from misreport.sim.summaries import ArmSummary, ComparisonSummary


def compare_panels(
    game: ReportingGame, compared: ComparisonSummary, rounds: str, utility_unit: str
) -> list[Panel]:
    arms = compared.arms
    names = game.focused("arms", {name for arm in arms for name in arm.metrics})
    names = [n for n in names if not game.metrics[n].is_idle(compared.means(n).values())]
    metrics = {name: game.metrics[name] for name in names}

    def mean(arm: ArmSummary, name: str) -> str:
        shown = name in arm.metrics and metrics[name].is_shown(arm.means)
        return arm.metrics[name].show(metrics[name]) if shown else MISSING

    def difference(arm: ArmSummary, name: str) -> str:
        given = arm.differences.get(name)
        return MISSING if given is None else given.show(metrics[name], signed=True)

    note = f"Means over {rounds}, ± 95% intervals over "
    note += f"{compared.intervals_cover}."
    for metric in (metric for metric in metrics.values() if metric.applies):
        note += f" The {metric.label.lower()} is shown only where it applies."
    if compared.as_written:
        note += f" The scenario as written plays as {compared.as_written}."
    rows = [(arm.name, *(mean(arm, name) for name in names)) for arm in arms]
    panels = [Panel("Arms", ("Arm", *(metric.heading for metric in metrics.values())), rows, note)]
    if len(arms) > 1:
        changing = [name for name in names if not metrics[name].worst_case]
        columns = ("Arm", *(metrics[name].heading for name in changing))
        rows = [(arm.name, *(difference(arm, name) for name in changing)) for arm in arms[1:]]
        note = f"Over {rounds}, and paired: in a replication all arms face the same private data."
        if any(metrics[name].is_share for name in changing):
            note += " Shares differ by percentage points."
        panels.append(Panel(f"Differences from {compared.baseline}", columns, rows, note))
        if len(arms[0].groups) > 2:
            panels.append(_groups(arms, rounds, utility_unit))
    for column in dict.fromkeys(column for arm in arms for column in arm.segments):
        parts = {
            (value, arm.name): estimates
            for value in dict.fromkeys(v for arm in arms for v in arm.segments.get(column, ()))
            for arm in arms
            if (estimates := arm.segments.get(column, {}).get(value))
        }
        shown = [name for name in names if name in next(iter(parts.values()))]
        rows = [(*key, *(part[n].show(metrics[n]) for n in shown)) for key, part in parts.items()]
        columns = (column, "Arm", *(metrics[name].heading for name in shown))
        panels.append(Panel(f"By {column}", columns, rows, f"Means over {rounds}.", (0, 1)))
    return panels


def _groups(arms: Sequence[ArmSummary], rounds: str, unit: str) -> Panel:
    def cell(arm: ArmSummary, group: str) -> str:
        change = arm.groups.get(group)
        if change is None or (mean := change.difference.mean) is None:
            return MISSING
        text = brief(mean, signed=True, digits=2)
        return text + ("*" if change.difference.side else " ")

    baseline, *others = arms
    rows = [(group, *(cell(arm, group) for arm in others)) for group in baseline.groups]
    note = f"The change in each group's utility from {baseline.name}{unit}, over {rounds}. "
    note += "* The 95% interval excludes 0."
    return Panel("Who gains and who loses", ("Group", *(arm.name for arm in others)), rows, note)
