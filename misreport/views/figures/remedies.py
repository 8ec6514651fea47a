"""The ladder of remedies, from ignoring the reports to knowing the truth."""

from typing import Any

from matplotlib.figure import Figure

from misreport.base.metrics import brief, number_text
from misreport.mechanisms.remedies import KINDS, UNAIDED
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures import parts

TRUTH = "the truth"
SHADES = {
    "no commitment": style.GREY,
    "needs commitment": style.SKY,
    "best remedy": style.GREEN,
    "not the learner's to choose": style.PALE,
}


def ladder(result: Result, rival: tuple[str, float] | None = None) -> Figure:
    """`rival` names something other than a remedy that does as well as any, with what it gets."""
    summary, game = result.summary, result.definition
    remedies, best, baseline = summary["remedies"], summary["best"], summary["baseline"]
    metric = game.metrics[measure := game.headline(summary["informed"])]
    rungs = {TRUTH: summary["informed"], **remedies}
    floor = remedies[UNAIDED[-1]][measure]
    chart, (panel,) = style.new_figure(height=parts.rows_height(len(rungs)))
    kinds = {
        name: _kind(name, {best, summary["best_without_checks"]} - {baseline}) for name in rungs
    }
    for row, (name, rung) in enumerate(rungs.items()):
        value, end = rung[measure], max(floor, rung[measure], rival[1] if rival else floor)
        panel.barh(row, value - floor, 0.62, floor, color=SHADES[kinds[name]])
        if spread := rung.get("gain_interval"):
            low, high = (remedies[baseline][measure] + gain for gain in spread)
            panel.hlines(row, low, high, color=style.INK, linewidth=1.2)
            end = max(end, high)
        beside: dict[str, Any] = {"xytext": (4, 0), "textcoords": "offset points", "va": "center"}
        panel.annotate(number_text(value), (end, row), size=style.SMALL, **beside)
    panel.axvline(floor, color=style.GREY, linewidth=1)
    panel.use_sticky_edges = False
    panel.margins(x=0.14)
    panel.ticklabel_format(axis="x", useOffset=False)
    parts.name_rows(panel, list(rungs))
    style.label(panel, f"{metric.label} ({parts.with_unit(metric)})")
    learner, before = summary["players"]["learner"], brief(remedies[baseline][measure])
    finding = (
        f"With {best}, {learner} gets {brief(remedies[best][measure])} in place of {before}"
        if best != baseline
        else f"No remedy here gives {learner} more than the {before} of {baseline}"
    )
    finding += f"; the truth would give {brief(summary['informed'][measure])}"
    note = "Bars start from what ignoring the reports gives."
    if "gain_interval" in remedies[baseline]:
        note += f" Black lines: 95% intervals for the difference from {baseline}."
    legend = {kind: style.key(shade) for kind, shade in SHADES.items() if kind in kinds.values()}
    if rival:
        panel.axvline(rival[1], color=style.INK, linewidth=1, linestyle="--")
        legend[rival[0]] = style.key(style.INK, "", "--")
        finding = f"No remedy beats the {brief(rival[1])} of {rival[0]}. {finding}"
    return style.finish(chart, finding, note, legend)


def _kind(name: str, recommended: set[str]) -> str:
    if name in recommended:
        return "best remedy"
    if name == TRUTH or not KINDS[name].is_learners:
        return "not the learner's to choose"
    return "no commitment" if name in UNAIDED else "needs commitment"


def distinct_rules(result: Result) -> list[str]:
    """The remedies whose rules are worth drawing: the recommended first, and no rule twice."""
    summary = result.summary
    names = dict.fromkeys([summary["best"], summary["best_without_checks"], *summary["remedies"]])
    dull = [name for name in UNAIDED[1:] if name != summary["best"]]
    return [name for name in names if not summary["remedies"][name]["same_as"] and name not in dull]
