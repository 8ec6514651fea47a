"""A tournament's payoff tables."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from misreport.base.errors import counted
from misreport.base.metrics import brief, percent
from misreport.sim.experiments.tournament import Tournament
from misreport.views import style
from misreport.views.figures import parts
from misreport.views.records import numbers


def table(result: Tournament, side: int = 1) -> Figure:
    """One side's payoff in every pairing, with the mutual best responses outlined.

    The reporters are side 0. The answer speaks of the other.
    """
    held, game = result.typed, result.definition
    policies, rivals, cells = held.policies, held.against, held.by_pair
    stable = [pair for pair, cell in cells.items() if cell.mutual_best]
    chart, (panel,) = style.new_figure(height=parts.rows_height(len(policies), 0.28) + 0.5)
    payoff = held.payoffs[side]
    sides = (
        game.command("tournament").opponent_noun.capitalize(),
        f"How {result.wording.reporters} play",
    )
    metric = game.metrics[payoff]
    means = numbers([[cells[p, r].metrics[payoff].mean for r in rivals] for p in policies])
    # By rank, since one ruinous pairing would leave all the others the same shade.
    scores = np.vectorize(lambda mean: float(f"{mean:.3g}"))(metric.better * means)
    levels = np.unique(scores[~np.isnan(scores)])
    ranks = np.where(np.isnan(scores), np.nan, np.searchsorted(levels, scores))
    shades = parts.shading("#F4F4F4", style.SKY, style.BLUE)
    texts = [[(percent if metric.is_share else brief)(mean) for mean in row] for row in means]
    parts.shaded_cells(panel, ranks / max(1, len(levels) - 1), shades, texts)
    parts.name_cells(panel, policies, rivals)
    for policy, rival in stable:
        corner = rivals.index(rival) - 0.47, policies.index(policy) - 0.42
        panel.add_artist(Rectangle(corner, 0.94, 0.84, fill=False, ec=style.INK, lw=1.8))
    style.label(panel, *sides, f"{metric.label} ({parts.with_unit(metric)})")
    finding = f"Neither side clearly gains by switching in {len(stable):,} of "
    finding += counted(len(cells), "pairing")
    if not side:
        finding = f"How {result.wording.reporters} fare in each pairing"
    size = f"{result.rounds_covered} and {counted(held.replications, 'replication')}"
    note = f"Means over {size}. Darker ranks better."
    legend = {"mutual best responses": style.key(style.INK, hollow=True)} if stable else {}
    return style.finish(chart, finding, note, legend)
