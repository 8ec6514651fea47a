"""Who lied, and how much, from the agents' records."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from misreport.base.errors import counted, listing
from misreport.base.metrics import percent
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures import parts
from misreport.views.figures.history import History
from misreport.views.figures.reports import latest, rounds_of
from misreport.views.records import by_arm, part_of, reporter, sample

MOST_ROWS, MOST_NAMED = 40, 16


def reports(what: str, result: Result) -> Figure | None:
    """True against reported shares of `what`."""
    # A location has the same share of positive labels, whatever it is.
    if (late := latest(result)) is None or np.ptp(late.rows["truth"].to_numpy()) <= 1e-9:
        return None
    arms = by_arm(late.rows)
    lying = {name: rows["lied"].mean() for name, rows in arms.items()}
    shown = {name: rows for name, rows in arms.items() if lying[name]}
    if not shown:
        return None
    worst = max(lying, key=lying.__getitem__)
    finding = f"{percent(lying[worst])} of these reports are false" + f" in {worst}" * bool(worst)
    if honest := _honest(lying):
        # Arms without lies all look alike, so they share a panel.
        shown = {honest: late.rows[late.rows["arm"].isin(arms.keys() - shown.keys())], **shown}
        finding += f", and none in {honest}"
    height = 3.2 if len(shown) == 1 else 2.7
    chart, panels = style.new_figure(len(shown), height=height, sharey=True)
    for panel, (name, rows) in zip(panels, shown.items(), strict=True):
        late.draw_truth(panel)
        if honest and name == honest:
            parts.dots(panel, rows["truth"], rows["report"], style.TRUTH, 5, alpha=0.7)
        else:
            late.draw(panel, rows, 5)
        style.label(panel, "True share", "Reported share", name)
        style.percent_ticks(panel.xaxis)
        style.percent_ticks(panel.yaxis)
    legend = {policy: style.key(shade, "o") for policy, shade in late.shades.items()}
    legend |= {"truthful": style.key(style.TRUTH, "o")} if honest else {}
    legend["the truth"] = style.key(style.GREY, "", "--")
    note = f"Each dot is one {reporter(result)}'s share of {what}. {late.note}"
    return style.finish(chart, finding, note, legend)


def _honest(lying: dict[str, float]) -> str:
    return listing((name for name, share in lying.items() if not share), 4)


def liars(result: Result) -> Figure | None:
    """How often each labeler lies, or each department if they are many."""
    drawn = sample(result)
    if drawn is None or "lied" not in drawn.rows or not drawn.rows["lied"].any():
        return None
    rows = drawn.rows
    blocs = [c for c in ("department", "group") if c in rows and rows[c].nunique() > 1]
    who = blocs[0] if blocs and rows["name"].nunique() > MOST_NAMED else "name"
    grouped = rows.groupby(who, sort=False, observed=True)
    often = grouped["lied"].mean()
    names = list(often.index[often.index.isin(often.nlargest(MOST_ROWS).index)])
    note = drawn.note
    if len(names) < len(often):
        note += f" Only the {part_of(len(names), len(often), 'row')} with most lies are shown."
    chart, (panel,) = style.new_figure(height=parts.rows_height(len(names), 0.26))
    if "arm" in rows:
        return style.finish(chart, _liars_by_arm(panel, rows, who, names), note)
    decisive = grouped["pivotal"].mean()
    panel.barh(range(len(names)), often[names], 0.75, color=style.LIE, alpha=0.45)
    panel.barh(range(len(names)), decisive[names], 0.75, color=style.WINE)
    parts.name_rows(panel, names)
    style.percent_ticks(panel.xaxis)
    style.label(panel, "Share of reports")
    finding = f"In {rounds_of(rows)}, {percent(rows['lied'].mean())} of the reports shown are lies"
    if often.max() > 1.25 * often.min():
        finding += f", most often from {listing(often.index[often >= often.max() - 1e-12], 2)}"
    finding += f"; {percent(rows['pivotal'].mean())} are lies that alone change the outcome"
    legend = {"a lie": style.key(style.LIE + "73")}
    legend["a lie that alone changes the outcome"] = style.key(style.WINE)
    return style.finish(chart, finding, note, legend)


def _liars_by_arm(panel: Any, rows: Any, who: str, names: list[str]) -> str:
    arms = by_arm(rows)
    often = (own.groupby(who, observed=True)["lied"].mean() for own in arms.values())
    shares = np.column_stack([each.reindex(names).to_numpy(float) for each in often])
    colours = parts.shade_cells(panel, shares, parts.shading("#F4F4F4", style.LIE), 0, 1)
    texts = [[percent(share) if share else "0" for share in row] for row in shares]
    parts.cell_table(panel, names, list(arms), texts, colours)
    style.label(panel, "Arm", title="Share of reports that are lies")
    lying = {name: own["lied"].mean() for name, own in arms.items()}
    honest = _honest(lying)
    worst = f"In {rounds_of(rows)}, lying is commonest in {max(lying, key=lying.__getitem__)}"
    return f"{worst}; no report shown is a lie in {honest}" if honest else worst


class VoterHistory(History):
    axis = "Share of voters for"

    def strays(self, rows: Any) -> Any:
        return rows["changed"]

    def draw(self, panel: Axes, own: Any) -> dict[str, Artist]:
        style.percent_ticks(panel.yaxis)
        return super().draw(panel, own)

    def habit(self, own: Any) -> str:
        return f"lies in {own['lied'].sum():,} of {counted(len(own), 'round')} shown"

    def deed(self, row: Any) -> str:
        return self.lie(row) if row["lied"] else "tells the truth"

    def lie(self, row: Any) -> str:
        return f"has {percent(row['truth'])} in favour and reports {percent(row['report'])}"


class LabelerHistory(VoterHistory):
    axis = "Labels changed"

    def draw(self, panel: Axes, own: Any) -> dict[str, Artist]:
        if "home" in own:
            return self._draw_places(panel, own)
        changed = own[["round", "changed"]].to_numpy(float)
        parts.segments(panel, changed * (1, 0), changed, "#BBBBBB")
        shades = style.colours(own["policy"].unique())
        for policy, shade in shades.items():
            parts.dots_at(panel, changed[own["policy"] == policy], shade, 6, clip_on=False)
        panel.set_ylim(0, 1.1 * changed[:, 1].max() or 1)
        style.percent_ticks(panel.yaxis)
        style.label(panel, y=self.axis)
        return {policy: style.key(shade, "o") for policy, shade in shades.items()}

    def _draw_places(self, panel: Axes, own: Any) -> dict[str, Artist]:
        homes, claims = (own[column].astype(str).tolist() for column in ("home", "claim"))
        places = {name: row for row, name in enumerate(dict.fromkeys(homes + claims))}
        rounds = own["round"].to_numpy()
        parts.dots(panel, rounds, [places[name] for name in claims], style.LIE, 6)
        parts.dots(panel, rounds, [places[name] for name in homes], style.INK, 8, mfc="none", mew=1)
        parts.name_rows(panel, list(places))
        return {
            "where it lives": style.key(style.INK, "o", hollow=True),
            "where it claims to": style.key(style.LIE, "o"),
        }

    def deed(self, row: Any) -> str:
        if "home" not in row:
            return super().deed(row)
        claim = f"claims {row['claim']}" if row["lied"] else "says so"
        return f"lives at {row['home']} and {claim}"

    def lie(self, row: Any) -> str:
        return f"changes {percent(row['changed'])} of its labels"
