"""A comparison's arms, in the scenario's own units before the theory's ratio."""

from matplotlib.figure import Figure

from misreport.base.errors import listing
from misreport.games.committee.wording import loss_of
from misreport.sim.conclusions import leaders
from misreport.sim.experiments.compare import Comparison
from misreport.views.figures import arms as usual


def _shown(result: Comparison, *names: str) -> usual.Shown:
    metrics = {**usual.usual_metrics(result), "risk": loss_of(result.summary).metric}
    return {name: metrics[name] for name in names if name in metrics}


def arms(result: Comparison) -> Figure | None:
    shown = _shown(result, "accuracy", "risk", "liars", "outcome_changed")
    if "accuracy" in shown:
        return usual.side_by_side(result, metrics=shown)
    risks, loss = result.typed.means("risk"), loss_of(result.summary)
    best, worst = (leaders(loss.metric, risks, last) for last in (False, True))
    where = "every arm"
    if best != worst:
        where = f"{listing(best, 2)}, and {loss.amount(risks[worst[0]])} in {listing(worst, 2)}"
    finding = f"The choice {loss.suffered(risks[best[0]])} in {where}"
    return usual.side_by_side(result, finding, shown)


def differences(result: Comparison) -> Figure | None:
    return usual.differences(result, _shown(result, "accuracy", "ratio", "risk"))
