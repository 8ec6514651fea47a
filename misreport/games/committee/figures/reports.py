"""Who lied, and how much, from the agents' records."""

from typing import Any

from matplotlib.figure import Figure

from misreport.base.errors import counted, listing
from misreport.base.metrics import percent
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures import parts
from misreport.views.figures.history import ShareHistory
from misreport.views.figures.reports import rounds_of, scatter
from misreport.views.records import by_arm, part_of, sample

MOST_ROWS, MOST_NAMED = 40, 16


def reports(result: Result) -> Figure | None:
    """True against reported shares of votes or labels, in the arms where anybody lies."""
    drawn = scatter(
        result, "True share in favour", "Reported share", is_share=True, only_with="lied"
    )
    # A location has the same share of positive labels, whatever it is.
    if drawn is None or any("home" in rows for rows in drawn.arms.values()):
        return None
    lying = {name: rows["lied"].mean() for name, rows in drawn.arms.items()}
    finding = f"{percent(max(lying.values()))} of these reports are false{_where(lying)}"
    return drawn.finish(finding, f"Each dot is one of the {result.wording.reporters} in one round.")


def _where(lying: dict[str, float]) -> str:
    """The arm with most lies and those with none, as words to follow the former's share."""
    if len(lying) == 1:
        return ""
    honest = listing((name for name, share in lying.items() if not share), 4)
    worst = max(lying, key=lying.__getitem__)
    return f" in {worst}, and none in {honest}" if honest else f" in {worst}"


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
    lying = {name: own["lied"].mean() for name, own in by_arm(rows).items()}
    finding = f"In {rounds_of(rows)}, {percent(max(lying.values()))} of the reports shown are lies"
    if "arm" in rows:
        table = rows.pivot_table("lied", who, "arm", observed=True)[list(lying)]
        finding += _where(lying)
    else:
        table = grouped[["lied", "pivotal"]].mean().set_axis(["any lie", "a decisive lie"], axis=1)
        finding += f"; {percent(rows['pivotal'].mean())} are lies that alone change the outcome"
    shares = table.reindex(names).to_numpy(float)
    texts = [[percent(share) if share else "0" for share in row] for row in shares]
    chart, (panel,) = style.new_figure(height=parts.rows_height(len(names), 0.26))
    parts.shaded_cells(panel, shares, parts.shading("#F4F4F4", style.LIE), texts)
    parts.name_cells(panel, names, list(table))
    style.label(panel, "Share of reports that are lies")
    return style.finish(chart, finding, note)


class VoterHistory(ShareHistory):
    axis, wording = "Share of voters for", "has {} in favour and reports {}"

    def over_rounds(self, own: Any) -> str:
        return f"lies in {own['lied'].sum():,} of {counted(len(own), 'sampled round')}"


class LabelerHistory(VoterHistory):
    axis, named = "Share of positive labels", ("home", "claim")
    wording = "truly finds {} of the items positive and reports {}, changing {} of its labels"

    def in_round(self, row: Any) -> str:
        if "home" not in row:
            return super().in_round(row)
        claim = f"claims {row['claim']}" if row["lied"] else "says so"
        return f"lives at {row['home']} and {claim}"
