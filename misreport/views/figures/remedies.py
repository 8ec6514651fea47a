"""The ladder of remedies: what each promises, what it gets when tried, and its floor."""

from math import inf
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from misreport.mechanisms.remedies import KINDS
from misreport.sim.experiments.one_shot import Ranking
from misreport.sim.ranking import RankingSummary
from misreport.views import style
from misreport.views.figures import parts

SHADES = {
    "recommended": style.GREEN,
    "other rules": style.SKY,
    "not for the learner to choose": style.PALE,
}


def ladder(result: Ranking[Any]) -> Figure:
    ranked: RankingSummary = result.typed
    remedies, metric = ranked.shown, result.definition.metrics[ranked.measure]
    start, truth = remedies[ranked.baseline].figure, ranked.informed.promised
    chart, (panel,) = style.new_figure(height=parts.rows_height(len(remedies)))
    kinds = {name: _kind(name, ranked) for name in remedies}
    for row, (name, remedy) in enumerate(remedies.items()):
        panel.barh(row, remedy.figure - start, 0.62, start, color=SHADES[kinds[name]])
        least, most = (start + (end or 0.0) for end in (remedy.lead.low, remedy.lead.high))
        panel.hlines(row, least, most, color=style.INK, linewidth=1.2)
        panel.plot(remedy.promised, row, "o", color=style.INK, mfc="white", ms=5)
    panel.axvline(start, color=style.GREY, linewidth=1)
    panel.axvline(truth, color=style.INK, linewidth=1, linestyle="--")
    panel.use_sticky_edges = False
    panel.margins(x=0.1)
    is_tried = remedies[ranked.best].trial is not None
    floors = [-inf if each.floor is None else each.floor for each in remedies.values()]
    is_cut = is_tried and _floors(panel, floors)
    parts.name_rows(panel, list(remedies))
    style.label(panel, f"{metric.label} ({parts.with_unit(metric)})")
    if metric.is_share:
        style.percent_ticks(panel.xaxis)
    learner, best = ranked.players["learner"], ranked.best
    after, before = ranked.gets(remedies[best].figure), ranked.amount(start)
    finding = f"With {best}, {learner} {after} in place of {before}"
    if best == ranked.baseline:
        finding = f"No rule is shown to give {learner} more than the {before} of {best}"
    end = "least figure when tried" if is_tried else "promise"
    note = f"Bars run from {ranked.baseline} to each rule's {end}."
    if is_cut:
        note += " A hollow floor is off the scale."
    if any(each.lead.low != each.lead.high for each in remedies.values()):
        note += " Black lines: 95% intervals for that difference."
    drawn = (kind for kind in SHADES if kind in kinds.values())
    legend = {result.wording.in_own_words(kind): style.key(SHADES[kind]) for kind in drawn}
    legend["promise"] = style.key(style.INK, "o", hollow=True)
    if is_tried:
        legend["floor"] = style.key(style.LIE, "<")
    legend["the truth"] = style.key(style.INK, "", "--")
    return style.finish(
        chart, f"{finding}; the truth would give {ranked.amount(truth)}", note, legend
    )


def _floors(panel: Axes, floors: list[float]) -> bool:
    """Whether any is so far below the rest that it is drawn at the edge, and left hollow."""
    low, high = panel.get_xlim()
    edge = min([low, *(floor - (high - low) / 20 for floor in floors if floor > 2 * low - high)])
    for row, floor in enumerate(floors):
        face = style.LIE if floor >= edge else "white"
        panel.plot(max(floor, edge), row, "<", color=style.LIE, mfc=face, ms=6, clip_on=False)
    panel.set_xlim(edge - (high - edge) / 50, high)
    return min(floors) < edge


def _kind(name: str, ranked: RankingSummary) -> str:
    if name == ranked.best:
        return "recommended"
    return "other rules" if KINDS[name].is_learners else "not for the learner to choose"


def distinct_rules(ranked: RankingSummary) -> list[str]:
    """The remedies whose rules are worth drawing: the recommended first, and no rule twice."""
    names = dict.fromkeys([*ranked.recommended, *ranked.remedies])
    dull = [] if ranked.best == "babbling" else ["babbling"]
    return [name for name in names if not ranked.remedies[name].same_as and name not in dull]


def best_rule_words(result: Ranking[Any]) -> str:
    """The title of a figure of rules."""
    ranked = result.typed
    first_sentence = ranked.remedies[ranked.best].in_words.split(". ")[0].rstrip(".")
    return result.wording.in_own_words(f"The rule of {ranked.best}. {first_sentence}")
