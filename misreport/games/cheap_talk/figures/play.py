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
from misreport.views.figures.reports import gap, scatter
from misreport.views.figures.rounds import stacked_shares


def reports(result: Result) -> Figure | None:
    """Reports and deployed models against the truth."""
    if (drawn := scatter(result, "True type", "Report or model")) is None:
        return None
    for name, rows in drawn.arms.items():
        dots(drawn.panels[name], rows["truth"], rows["deployed"], style.INK, 3)
    drawn.legend["deployed model"] = style.key(style.INK, ".")
    errors = {name: gap(rows, "deployed") for name, rows in drawn.arms.items()}
    if len(errors) == 1:
        ((name, rows),) = drawn.arms.items()
        finding = (
            f"On average a report is {brief(gap(rows, 'report'))} from the truth, "
            f"and a deployed model {brief(errors[name])}"
        )
    else:
        ranked = sorted(errors, key=errors.__getitem__)
        near, far = (f"{brief(errors[name])} in {name}" for name in (ranked[0], ranked[-1]))
        finding = f"On average a deployed model misses the truth by {near}, and by {far}"
    return drawn.finish(finding, f"All {CONFLICT_AXIS}.")


def learner_shares(result: Result) -> Figure | None:
    """How many users go to each group of learners."""
    return stacked_shares(result, "users:", f"Share of {result.wording.reporters}")


class UserHistory(History):
    def names(self, rows: Any, noun: str) -> Any:
        """In a lender's table each user stands for a supplier, who is the one to follow."""
        return rows["supplier"].astype(str) if "supplier" in rows else super().names(rows, noun)

    def axis_of(self, result: Result) -> str:
        return "Leniency (log-odds)" if "stakes" in result.summary else CONFLICT_AXIS.capitalize()

    def draw(self, panel: Axes, own: Any) -> dict[str, Artist]:
        legend = super().draw(panel, own)
        dots(panel, own["round"], own["deployed"], style.INK, 7, marker="_", mew=1.5)
        return legend | {"deployed model": style.key(style.INK, "_")}

    def over_rounds(self, own: Any) -> str:
        return f"{super().over_rounds(own)}, and gets a model {brief(gap(own, 'deployed'))} from it"

    def in_round(self, row: Any) -> str:
        truth, report, deployed = (number_text(row[n]) for n in ("truth", "report", "deployed"))
        return f"truly has {truth}, reports {report} and gets {deployed}"
