"""The ladder of remedies, from ignoring the reports to knowing the truth."""

from typing import Any

from matplotlib.figure import Figure

from misreport.base.metrics import brief, number_text
from misreport.mechanisms.remedies import KINDS, UNAIDED
from misreport.sim.experiments.one_shot import Ranking
from misreport.sim.ranking import RankingSummary
from misreport.views import style
from misreport.views.figures import parts

TRUTH = "the truth"
SHADES = {
    "no commitment": style.GREY,
    "needs commitment": style.SKY,
    "best remedy": style.GREEN,
    "not the learner's to choose": style.PALE,
}


def ladder(result: Ranking[Any], rival: tuple[str, float] | None = None) -> Figure:
    """`rival` names something other than a remedy that does as well as any, with what it gets."""
    ranked: RankingSummary = result.typed
    best, baseline = ranked.best, ranked.baseline
    metric = result.definition.metrics[ranked.measure]
    rungs = {TRUTH: ranked.informed, **ranked.remedies}
    scores = {name: ranked.score(rung) for name, rung in rungs.items()}
    floor = scores[UNAIDED[-1]]
    chart, (panel,) = style.new_figure(height=parts.rows_height(len(rungs)))
    kinds = {name: _kind(name, {*ranked.recommended} - {baseline}) for name in rungs}
    for row, (name, rung) in enumerate(rungs.items()):
        value, end = scores[name], max(floor, scores[name], rival[1] if rival else floor)
        panel.barh(row, value - floor, 0.62, floor, color=SHADES[kinds[name]])
        if rung.gain_interval:
            low, high = (scores[baseline] + (gain or 0.0) for gain in rung.gain_interval)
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
    learner, before = ranked.players["learner"], brief(scores[baseline])
    finding = (
        f"With {best}, {learner} gets {brief(scores[best])} in place of {before}"
        if best != baseline
        else f"No remedy here gives {learner} more than the {before} of {baseline}"
    )
    finding += f"; the truth would give {brief(scores[TRUTH])}"
    note = "Bars start from what ignoring the reports gives."
    if rungs[baseline].gain_interval:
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


def distinct_rules(ranked: RankingSummary) -> list[str]:
    """The remedies whose rules are worth drawing: the recommended first, and no rule twice."""
    names = dict.fromkeys([*ranked.recommended, *ranked.remedies])
    dull = [name for name in UNAIDED[1:] if name != ranked.best]
    return [name for name in names if not ranked.remedies[name].same_as and name not in dull]


def best_rule_words(ranked: RankingSummary) -> str:
    """The title of a figure of rules."""
    first_sentence = ranked.remedies[ranked.best].in_words.split(". ")[0].rstrip(".")
    return f"The rule of {ranked.best}. {first_sentence}"
