"""One round's true and reported votes or labels, with the lies marked."""

import tomllib
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from misreport.base.arrays import Array
from misreport.base.metrics import number_text, percent
from misreport.games.committee.wording import FITTED
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures.parts import dots, name_rows, rows_height, segments
from misreport.views.records import numbers, sampled

NAMED_ITEMS = 30


class Ballots:
    """One round's `figure_data`, as arrays and words. Only the supports count every labeler."""

    def __init__(self, result: Result) -> None:
        self.data = data = result.sketch["committee"]
        self.truth, self.reports = numbers(data["truth"]), numbers(data["reports"])
        self.lies, self.players = np.array(data["lies"], bool), result.wording.reporters
        self.true_support = numbers(data["support"]["truth"])
        self.reported_support = numbers(data["support"]["reports"])
        # Only a run has let anybody choose whether to lie.
        if result.command == "run":
            self.when, self.liars = (
                f"Round {result.summary['rounds']:,}.",
                "With no lies in this round",
            )
        else:
            self.when, self.liars = _occasion(result, data), "Under truthful reports"
        if count := data["liars"]:
            who = f"{count:,} of {data['of']['labelers']:,} {self.players}"
            self.liars = f"{who} {'lies' if count == 1 else 'lie'}"

    @property
    def some_labelers(self) -> str:
        shown, total = len(self.truth), self.data["of"]["labelers"]
        return f" A sample of {shown:,} of {total:,} {self.players}." if shown < total else ""

    @property
    def some_items(self) -> str:
        return sampled(self.truth.shape[1], self.data["of"]["items"], "item")

    @property
    def positive(self) -> str:
        return f"“{style.wrap(self.data['positive'], 16, 1)}”"

    def named(self, which: str) -> str:
        """What to call the "chosen" or "best" concept."""
        return "truth-fitted" if which == "best" and self.data["is_fitted"] else which

    @property
    def verdict(self) -> str:
        """What was chosen, and how that compares with the best."""
        chosen, best = self.data["chosen"], self.data["best"]
        words = style.wrap(chosen["words"], 140, 1)
        if self.data["is_fitted"]:
            risks = (number_text(each["risk"]) for each in (chosen, best))
            return f"“{words}” is chosen, at a risk of {', against '.join(risks)} for {FITTED}"
        if chosen["risk"] <= best["risk"] + 1e-12:
            return f"“{words}” is chosen, and nothing is better"
        if len(words + best["words"]) < 60:
            return f"“{words}” is chosen, though “{best['words']}” is best"
        if not best["risk"]:
            return f"“{words}” is chosen, though a perfect choice exists"
        return f"“{words}” is chosen, at {chosen['risk'] / best['risk']:.4g} times the least risk"


def _occasion(result: Result, data: dict[str, Any]) -> str:
    """What the round of a solution or an audit is."""
    rule = data.get("mechanism") or tomllib.loads(result.scenario_text).get("mechanism", "erm")
    if not data["liars"]:
        return f"The likeliest choice of {rule}, under truthful reports."
    draw = f" Draw {data['draw']:,}." if data.get("draw", 1) > 1 else ""
    return f"A profitable lie under {rule}, with everyone else honest.{draw}"


def ballots(result: Result) -> Ballots | None:
    return Ballots(result) if "committee" in result.sketch else None


def head_counts(result: Result) -> Figure | None:
    """True against reported head counts, by department."""
    votes = ballots(result)
    if votes is None or votes.data["shape"] != "decision":
        return None
    data, lied = votes.data, votes.lies[:, 0]
    sizes, rows = numbers(data["voters"] or [1] * len(lied)), np.arange(len(lied))
    ayes, said = votes.truth[:, 0] * sizes, votes.reports[:, 0] * sizes
    chart, (panel,) = style.new_figure(height=rows_height(len(rows), 0.26))
    panel.barh(rows, ayes, 0.72, color=style.SKY)
    panel.barh(rows, sizes - ayes, 0.72, ayes, color=style.PALE)
    starts, ends = (np.column_stack([counts, rows])[lied] for counts in (ayes, said))
    segments(panel, starts, ends, style.LIE, linewidth=2, zorder=3)
    legend = {"truly for": style.key(style.SKY), "truly against": style.key(style.PALE)}
    kinds = {"honest report": (~lied, style.INK, "o"), "false report": (lied, style.LIE, "D")}
    for name, (who, shade, marker) in kinds.items():
        if who.any():
            dots(panel, said[who], rows[who], shade, 7, marker=marker, clip_on=False, zorder=4)
            legend[f"{name} of those for"] = style.key(shade, marker)
    name_rows(panel, data["names"])
    panel.set_xlim(-0.015 * sizes.max(), 1.015 * sizes.max())
    style.whole_ticks(panel.xaxis)
    style.label(panel, "Voters")
    support = f" Truly for: {percent(votes.true_support[0])} of the weight"
    support += f"; reported for: {percent(votes.reported_support[0])}."
    note = votes.when + support + votes.some_labelers
    return style.finish(
        chart, f"{votes.liars}{';' if data['liars'] else ','} {votes.verdict}", note, legend
    )


def label_grid(result: Result) -> Figure | None:
    """Labelers by items: what each reported, with the lies marked."""
    votes = ballots(result)
    if votes is None or votes.data["shape"] in ("decision", "graph"):
        return None
    data, width = votes.data, votes.truth.shape[1]
    named = width <= NAMED_ITEMS or data["shape"] == "schedule"
    topics = data["topics"] if not named else None
    if topics:
        order = np.lexsort((-votes.true_support, np.unique(topics, return_inverse=True)[1]))
    else:
        order = np.arange(width) if named else np.argsort(-votes.true_support, kind="stable")
    concepts = numbers([data[name]["labels"] for name in ("chosen", "best")])
    gap = np.full((1, width), np.nan)
    said = np.vstack([(votes.reports >= 0.5) + 2.0 * votes.lies, gap, 4 * (concepts >= 0.5)])
    said[: len(votes.reports)][np.isnan(votes.reports)] = np.nan
    shades = {
        f"not {votes.positive}": "#E8E8E8",
        votes.positive: style.SKY,
        f"lie: {votes.positive} withheld": style.ORANGE,
        f"lie: {votes.positive} added": style.WINE,
        f"{votes.positive} in the concept": style.CHOICE,
    }
    names = [*data["names"], "", "Chosen", votes.named("best").capitalize()]
    chart, (panel,) = style.new_figure(height=rows_height(len(names), 0.22) + 0.6)
    palette = ListedColormap(list(shades.values())).with_extremes(bad="white")
    panel.imshow(said[:, order], palette, vmin=-0.5, vmax=4.5, aspect="auto", interpolation="none")
    panel.hlines(np.arange(len(names)) + 0.5, -0.5, width - 0.5, color="white", linewidth=1)
    name_rows(panel, names)
    panel.spines[:].set_visible(False)
    _name_items(panel, np.array(topics or data["items"])[order], bool(topics) or named)
    sorting = "by topic" if topics else "from the most to the least supported"
    style.label(panel, "Item" if named else f"Items, {sorting}")
    legend = {name: style.key(shades[name]) for code, name in enumerate(shades) if code in said}
    changed = votes.lies.sum() / max(1, np.count_nonzero(~np.isnan(votes.reports)))
    finding = f"{votes.liars}, changing {percent(changed)} of the labels shown"
    if not data["liars"]:
        split = np.mean((votes.true_support > 1e-9) & (votes.true_support < 1 - 1e-9))
        finding = f"{votes.liars}, the {votes.players} disagree on {percent(split)} of the items"
    blank = " White: not labelled." if np.isnan(votes.reports).any() else ""
    note = votes.when + votes.some_labelers + votes.some_items + blank
    return style.finish(chart, finding, note, legend)


def _name_items(panel: Any, names: Array, named: bool) -> None:
    """A name under each run of equal names, or under some if they are many."""
    if not named:
        panel.set_xticks([])
        return
    starts = np.flatnonzero(np.append(True, names[1:] != names[:-1]))
    middles = (starts + np.append(starts[1:], len(names)) - 1) / 2
    step = -(-len(starts) // style.fitting(NAMED_ITEMS))
    shown = names[starts][::step].tolist()
    style.name_ticks(panel.xaxis, shown, middles[::step], width=22)
    if step == 1:
        panel.vlines(starts[1:] - 0.5, *panel.get_ylim(), color="white", linewidth=1.5)
    if len(shown) * (2 + max(map(len, shown))) > style.fitting(85):
        for text in panel.get_xticklabels():
            text.set(rotation=45, ha="right", rotation_mode="anchor")
