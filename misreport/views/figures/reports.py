"""What agents knew against what they said, from their records; an arm to a panel."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from misreport.errors import counted, listing
from misreport.sim.conclusions import rounds_words
from misreport.sim.metrics import percent
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures import parts
from misreport.views.figures.parts import CONFLICT_AXIS, brief, diagonal, dots
from misreport.views.records import Sample, by_arm, is_talk, part_of, reporter, sample

POINTS, MOST_ROWS, MOST_NAMED = 500, 40, 16


def reports(result: Result) -> Figure | None:
    """Report against truth, and in cheap talk the deployed model too."""
    drawn = sample(result)
    if drawn is None:
        return None
    rounds = drawn.rounds[-max(1, POINTS // len(drawn.agents)) :]
    late = drawn.rows[drawn.rows["round"].isin(rounds)]
    if is_talk(result):
        return _talk(late, drawn)
    # A location has the same share of positive labels, whatever it is.
    return _shares(result, late, drawn) if np.ptp(late["truth"].to_numpy()) > 1e-9 else None


def _rounds(rows: Any) -> str:
    return rounds_words((rows["round"].min(), rows["round"].max()))


def _scope(late: Any, drawn: Sample) -> str:
    return f"A sample: {counted(len(drawn.agents), 'agent')}, from {_rounds(late)}."


def _by_policy(panel: Any, rows: Any, shades: dict[str, str], size: float) -> None:
    for policy, own in rows.groupby("policy", sort=False, observed=True):
        dots(panel, own["truth"], own["report"], shades[policy], size, alpha=0.7)


def _talk(late: Any, drawn: Sample) -> Figure:
    arms, shades = by_arm(late), style.colours(late["policy"].unique())
    alone = len(arms) == 1
    count = 2 if alone else len(arms)
    chart, panels = style.new_figure(count, height=3.2 if alone else 2.5, sharey=True)
    size = 4 if late["truth"].nunique() > 30 else 8
    for place, (name, rows) in enumerate(arms.items()):
        said, done = panels if alone else [panels[place]] * 2
        _by_policy(said, rows, shades, size + 2 * (not alone))
        dots(done, rows["truth"], rows["deployed"], style.INK, size / 2 + 1.5 * alone)
        style.label(said, "True type", "Report or model", name)
    if alone:
        style.label(panels[0], "True type", "Report", "What users say")
        style.label(panels[1], "True type", "Deployed model", "What they get")
    for panel in panels:
        diagonal(panel, late["truth"].min(), late["truth"].max())

    def gap(rows: Any, column: str) -> float:
        return float((rows[column] - rows["truth"]).abs().mean())

    if alone:
        finding = (
            f"On average a report is {brief(gap(late, 'report'))} from the truth, and a deployed "
            f"model {brief(gap(late, 'deployed'))}"
        )
    else:
        errors = {name: gap(rows, "deployed") for name, rows in arms.items()}
        ranked = sorted(errors, key=errors.__getitem__)
        near, far = (f"{brief(errors[name])} in {name}" for name in (ranked[0], ranked[-1]))
        finding = f"On average a deployed model misses the truth by {near}, and by {far}"
    legend = {f"{policy} report": style.key(shade, "o") for policy, shade in shades.items()}
    legend["deployed model"] = style.key(style.INK, ".")
    legend["the truth"] = style.key(style.GREY, "", "--")
    return style.finish(chart, finding, f"{_scope(late, drawn)} All {CONFLICT_AXIS}.", legend)


def _shares(result: Result, late: Any, drawn: Sample) -> Figure | None:
    arms, shades = by_arm(late), style.colours(late["policy"].unique())
    lying = {name: rows["lied"].mean() for name, rows in arms.items()}
    shown = {name: rows for name, rows in arms.items() if lying[name]}
    if not shown:
        return None
    worst = max(lying, key=lying.__getitem__)
    finding = f"{percent(lying[worst])} of these reports are false" + f" in {worst}" * bool(worst)
    if honest := _honest(lying):
        # Arms without lies all look alike, so they share a panel.
        shown = {honest: late[late["arm"].isin(arms.keys() - shown.keys())], **shown}
        finding += f", and none in {honest}"
    height = 3.2 if len(shown) == 1 else 2.7
    chart, panels = style.new_figure(len(shown), height=height, sharey=True)
    for panel, (name, rows) in zip(panels, shown.items(), strict=True):
        diagonal(panel, late["truth"].min(), late["truth"].max())
        _by_policy(panel, rows, shades, 5)
        style.label(panel, "True share", "Reported share", name)
        style.percent_ticks(panel.xaxis)
        style.percent_ticks(panel.yaxis)
    what = "voters in favour" if result.summary["game"] == "vote" else "labels that are positive"
    legend = {policy: style.key(shade, "o") for policy, shade in shades.items()}
    legend["the truth"] = style.key(style.GREY, "", "--")
    note = f"Each dot is one {reporter(result)}'s share of {what}. {_scope(late, drawn)}"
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
    finding = f"In {_rounds(rows)}, {percent(rows['lied'].mean())} of the reports shown are lies"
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
    worst = f"In {_rounds(rows)}, lying is commonest in {max(lying, key=lying.__getitem__)}"
    return f"{worst}; no report shown is a lie in {honest}" if honest else worst
