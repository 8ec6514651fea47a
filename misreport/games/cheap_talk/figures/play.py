"""What users said and got, and what they could have gained."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from misreport.base.metrics import brief, number_text
from misreport.games.cheap_talk.figures.equilibrium import CONFLICT_AXIS
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures.history import History
from misreport.views.figures.parts import dots
from misreport.views.figures.reports import gap, latest
from misreport.views.figures.rounds import stacked_shares
from misreport.views.records import by_arm


def reports(result: Result) -> Figure | None:
    """Reports and deployed models against the truth."""
    if (late := latest(result)) is None:
        return None
    arms = by_arm(late.rows)
    alone = len(arms) == 1
    count = 2 if alone else len(arms)
    chart, panels = style.new_figure(count, height=3.2 if alone else 2.5, sharey=True)
    size = 4 if late.rows["truth"].nunique() > 30 else 8
    for place, (name, rows) in enumerate(arms.items()):
        said, done = panels if alone else [panels[place]] * 2
        late.draw(said, rows, size + 2 * (not alone))
        dots(done, rows["truth"], rows["deployed"], style.INK, size / 2 + 1.5 * alone)
        style.label(said, "True type", "Report or model", name)
    if alone:
        style.label(panels[0], "True type", "Report", "What users say")
        style.label(panels[1], "True type", "Deployed model", "What they get")
    for panel in panels:
        late.draw_truth(panel)

    if alone:
        finding = (
            f"On average a report is {brief(gap(late.rows, 'report'))} from the truth, "
            f"and a deployed model {brief(gap(late.rows, 'deployed'))}"
        )
    else:
        errors = {name: gap(rows, "deployed") for name, rows in arms.items()}
        ranked = sorted(errors, key=errors.__getitem__)
        near, far = (f"{brief(errors[name])} in {name}" for name in (ranked[0], ranked[-1]))
        finding = f"On average a deployed model misses the truth by {near}, and by {far}"
    legend = {f"{policy} report": style.key(shade, "o") for policy, shade in late.shades.items()}
    legend["deployed model"] = style.key(style.INK, ".")
    legend["the truth"] = style.key(style.GREY, "", "--")
    return style.finish(chart, finding, f"{late.note} All {CONFLICT_AXIS}.", legend)


def learner_shares(result: Result) -> Figure | None:
    """How many users go to each group of learners."""
    return stacked_shares(result, "users:", "Share of users")


class UserHistory(History):
    axis = CONFLICT_AXIS.capitalize()

    def draw(self, panel: Axes, own: Any) -> dict[str, Artist]:
        legend = super().draw(panel, own)
        dots(panel, own["round"], own["deployed"], style.INK, 7, marker="_", mew=1.5)
        return legend | {"deployed model": style.key(style.INK, "_")}

    def habit(self, own: Any) -> str:
        return f"{super().habit(own)}, and gets a model {brief(gap(own, 'deployed'))} from it"

    def deed(self, row: Any) -> str:
        truth, report, deployed = (number_text(row[n]) for n in ("truth", "report", "deployed"))
        return f"has {truth}, reports {report} and gets {deployed}"
