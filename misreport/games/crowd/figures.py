"""How a crowd is shown."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from misreport.base.errors import counted, listing
from misreport.base.metrics import percent
from misreport.games.crowd.metrics import METRICS
from misreport.games.crowd.solution import NO_INTENT, SUSPECT, CrowdSolution
from misreport.games.crowd.stress_summary import StressSummary, share_text
from misreport.sim.experiments.compare import STRESS_TEST
from misreport.sim.experiments.one_shot import Ranking, Solution
from misreport.sim.results import Result
from misreport.sim.summaries import from_json
from misreport.views import style
from misreport.views.display import Display, Drawing
from misreport.views.figures import parts
from misreport.views.figures.history import ShareHistory
from misreport.views.figures.reports import scatter
from misreport.views.records import numbers, sampled
from misreport.views.replay import Scene, against_truth

REAL, REPORTED = "Real labels that are right", "Reported labels that are right"


def _attacked(result: Result, draws: str) -> Figure:
    """A panel for each attack, with the mean or the worst of the draws. A phone gets the worst."""
    test = from_json(StressSummary, result.summary)
    shares, best = [0.0, *(each.labelers for each in test.shares)], test.recommended
    ends = {a: getattr(own, draws)[-1] for a, own in test.mechanisms[best].attacks.items()}
    worst = min(ends, key=ends.__getitem__)
    shades, attacks = style.colours(test.mechanisms), [worst] if style.is_narrow() else test.attacks
    chart, panels = style.new_figure(len(attacks), height=2.5 if attacks[1:] else 3.4, sharey=True)
    legend = {}
    for panel, attack in zip(panels, attacks, strict=True):
        for number, (name, each) in enumerate(test.mechanisms.items()):
            scores = [each.honest, *getattr(each.attacks[attack], draws)]
            # The thick line lies underneath, where it hides no other.
            look: dict[str, Any] = {"lw": 3.2, "zorder": 1} if name == best else {"lw": 1.1}
            look.update(marker=parts.MARKERS[number % len(parts.MARKERS)], ms=4, mfc="none")
            [legend[name]] = panel.plot(shares, scores, color=shades[name], **look)
        if test.trial:
            limit = test.trial.baseline - test.tolerance
            legend["breaks below"] = panel.axhline(limit, color=style.CHOICE, ls=":", lw=1)
        style.percent_ticks(panel.xaxis, panel.yaxis)
        style.label(panel, "Attackers among labelers", test.measure_words.capitalize(), attack)
    which = "On average" if draws == "mean" else "In its worst draw"
    finding = f"{which}, with {share_text(shares[-1])} of labelers attacking, {best} keeps "
    finding += f"{percent(max(ends.values()))} at best, and {percent(ends[worst])} under {worst}"
    note = f"The {draws} of {counted(test.replications, 'draw')}, with "
    note += f"{counted(test.crowd.known_items, 'known item')}. "
    note += "The thick line is the recommended mechanism."
    return style.finish(chart, finding, note, legend)


def known_items(result: Result) -> Figure | None:
    test = from_json(StressSummary, result.summary)
    if (known := test.known_items) is None:
        return None
    chart, (panel,) = style.new_figure(height=2.8)
    places, legend = range(len(known.tried)), {}
    for draws, name, shade in (("mean", "mean", style.BLUE), ("worst", "worst draw", style.RED)):
        [legend[name]] = panel.plot(
            places, [getattr(each, draws) for each in known.tried], "o-", color=shade
        )
    legend["recommended"] = panel.axvline(known.tried.index(known.buy), color=style.GREEN, ls=":")
    style.name_ticks(panel.xaxis, [f"{each.items:,}" for each in known.tried])
    style.percent_ticks(panel.yaxis)
    style.label(panel, "Known items", test.measure_words.capitalize())
    buy, best = known.buy, known.mechanism or test.recommended
    finding = f"With {counted(buy.items, 'known item')}, {best} averages {percent(buy.mean)} "
    finding += f"under {listing(buy.attacks)}, and {percent(buy.worst)} in its worst draw"
    return style.finish(
        chart, finding, "Over some shares of attackers, among them the largest.", legend
    )


def mechanisms(result: Solution[CrowdSolution]) -> Figure | None:
    """Each one's accuracy, or with no truth, how often it differs from the scenario's own."""
    solved, own = result.typed, result.typed.mechanism
    if not (shares := solved.accuracies or solved.disagreements):
        return None
    low, high = percent(min(shares.values())), percent(max(shares.values()))
    if solved.accuracies:
        axis, finding = METRICS["accuracy"].heading, f"Accuracy runs from {low} to {high}"
        note = f"On {counted(solved.crowd.scored_items, 'item')}."
    else:
        axis, note = f"Differing from {own} (% of items)", "There is no truth to score against."
        finding = f"The others differ from {own} on up to {high} of the items"
    bars = {axis: ([*shares.values()], [*style.colours(shares).values()])}
    return parts.bar_chart(list(shares), bars, axis, finding, note, is_share=True)


def suspects(result: Solution[CrowdSolution]) -> Figure:
    people = {name: np.array(column) for name, column in result.sketch["labelers"].items()}
    chart, (panel,) = style.new_figure(height=3.2)
    legend, is_suspect = {}, people["suspicion"] >= SUSPECT
    for name, shade, rows in (
        ("others", style.BLUE, ~is_suspect),
        (f"suspicion of {SUSPECT:.0%} or more", style.RED, is_suspect),
    ):
        parts.dots(panel, people["labels"][rows], people["agreement"][rows], shade, 6, alpha=0.7)
        legend[name] = style.key(shade, "o")
    if people["labels"].max() > 30 * people["labels"].min():
        panel.set_xscale("log")
        panel.xaxis.set_major_formatter(lambda count, _: f"{count:,.0f}")
    else:
        style.whole_ticks(panel.xaxis)
    style.percent_ticks(panel.yaxis)
    style.label(panel, "Labels given", "Agreement with the result")
    everyone = result.typed.crowd.labelers
    finding = f"{result.typed.suspects:,} of {counted(everyone, 'labeler')} look suspect"
    return style.finish(
        chart, finding, NO_INTENT + sampled(len(is_suspect), everyone, "labeler"), legend
    )


def reports(result: Result) -> Figure | None:
    if (drawn := scatter(result, REAL, REPORTED, is_share=True)) is None:
        return None
    rows = pd.concat(drawn.arms.values())
    real, reported = (percent(rows[column].mean()) for column in ("truth", "report"))
    finding = f"The average labeler has {real} right, and reports {reported} right"
    if (final := result.summary.get("accuracy")) is not None:
        drawn.legend["the final labels"] = drawn.panels[""].axhline(final, color=style.CHOICE)
        finding += f"; {percent(final)} of the final labels are right"
    is_scored = "accuracy" in result.frame("rounds", round=[1])
    no_truth = "With no truth, the honest result counts as right."
    return drawn.finish(finding, "" if is_scored else no_truth)


class LabelerHistory(ShareHistory):
    axis = "Share that is right"
    wording = "really has {} right and reports {} right, changing {} of its labels"


def shifts(result: Ranking[Any]) -> Figure:
    """How far each way of training lets the steered segment's flag rate move."""
    ranked = result.typed
    ways, legend = ranked.remedies, {}
    chart, (panel,) = style.new_figure(height=parts.rows_height(len(ways), 0.55))
    shades = style.colours(ways[ranked.best].shifts)
    for place, (name, shade) in enumerate(shades.items()):
        rows, own = (
            np.arange(len(ways)) + 0.8 * ((place + 0.5) / len(shades) - 0.5),
            [w.shifts[name] for w in ways.values()],
        )
        ends = numbers([(each.low, each.high) for each in own]).clip(-1, 1)
        panel.hlines(rows, *ends.T, color=shade)
        [legend[name]] = panel.plot([e.mean for e in own], rows, parts.MARKERS[place], color=shade)
    for row in range(0, len(ways), 2):
        panel.axhspan(row - 0.5, row + 0.5, color="#EFEFEF", zorder=0)
    panel.axvline(0, color=style.GREY, linewidth=1)
    parts.name_rows(panel, list(ways))
    style.percent_ticks(panel.xaxis)
    style.label(panel, "Shift in the share that is flagged, towards the steerers' label")
    finding = f"Trained as {ranked.best}, the model's flags in “{ranked.segment}” shift by "
    finding += f"{100 * ways[ranked.best].worst_shift:.0f} points against the hardest steerers"
    return style.finish(chart, finding, "Lines are 95% intervals.", legend)


OWN: dict[str, Drawing] = {
    "attacks": lambda result: _attacked(result, "mean"),
    "worst-draws": lambda result: _attacked(result, "worst"),
    "known-items": known_items,
    "mechanisms": mechanisms,
    "suspects": suspects,
    "shifts": shifts,
    "reports": reports,
}
OVER_TIME = ("metrics-by-round", "policy-shares")
ORDERS = {
    STRESS_TEST: "attacks worst-draws known-items",
    "solve": "mechanisms suspects",
    "remedy": "shifts",
}


def _over_time(draw: Drawing) -> Drawing:
    """A crowd often plays just one round, which such a figure has nothing to say about."""
    return lambda result: draw(result) if result.summary["rounds"] > 1 else None


class CrowdDisplay(Display):
    how_it_works = (
        "Many labelers each label a few items, and a mechanism turns their labels into one for "
        "each item. Labelers start from the labels that they really gave, and some change them: to "
        "save effort, to do harm, or to get their way. The buyer may know the answers to a few "
        "items. Results are judged on the other items."
    )
    own, orders = OWN, ORDERS
    history = LabelerHistory()

    def figures(self, kind: str) -> dict[str, Drawing]:
        shown = super().figures(kind)
        return shown | {name: _over_time(shown[name]) for name in OVER_TIME if name in shown}

    def scene(self, rows: Any) -> Scene:
        return against_truth(rows, REAL, REPORTED, is_share=True)
