"""What an audit found that lying would gain."""

from matplotlib.figure import Figure

from misreport.base.errors import listing
from misreport.games.committee.audit_findings import lies_by_size
from misreport.games.committee.wording import loss_of
from misreport.sim.results import Result
from misreport.views.figures.parts import paired_bars

LIES = 10


def gains(result: Result) -> Figure | None:
    """The profitable lies. None if nobody gains."""
    found = [
        (name, witness)
        for name, rule in result.summary["mechanisms"].items()
        for witnesses in lies_by_size(rule)
        for witness in witnesses
    ]
    if not found:
        return None
    lies = sorted(found, key=lambda lie: -min(lie[1]["gains"]))[:LIES]
    loss = loss_of(result.summary)
    scale = 100 if loss.is_share else 1
    bars = {
        "the liar's gain": [scale * min(lie["gains"]) for _, lie in lies],
        "the others' mean loss": [scale * lie["cost_to_others"] for _, lie in lies],
    }
    names = [f"{listing(lie['names'], 3)}, under {name}" for name, lie in lies]
    gain, cost = (values[0] for values in bars.values())
    finding = (
        f"The best lie is by {names[0]}: it gains {loss.change(gain / scale)}, and the others "
    )
    finding += f"{'lose' if cost >= 0 else 'gain'} {loss.change(abs(cost) / scale)}"
    note = "Each lie is told while everyone else is honest."
    note += f" The {LIES} largest are shown." * (len(found) > LIES)
    measure = f"Change in the {loss.ones_own}" + " (points)" * loss.is_share
    return paired_bars(names, bars, measure, finding, note)
