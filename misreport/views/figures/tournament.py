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

    The reporters are side 0. The answer speaks of the other. A phone gets the best columns.
    """
    held, game = result.typed, result.definition
    policies, cells, payoff = held.policies, held.by_pair, held.payoffs[side]
    metric = game.metrics[payoff]
    means = numbers([[cells[p, r].metrics[payoff].mean for r in held.against] for p in policies])
    stable = np.array([[cells[p, r].mutual_best for r in held.against] for p in policies])
    texts = np.vectorize(percent if metric.is_share else brief)(means)
    # By rank, since one ruinous pairing would leave all the others the same shade.
    scores = np.vectorize(lambda mean: float(f"{mean:.3g}"))(metric.better * means)
    levels = np.unique(scores[~np.isnan(scores)])
    ranks = np.where(np.isnan(scores), np.nan, np.searchsorted(levels, scores))
    depths = ranks / max(1, len(levels) - 1)
    # As in the answer, a pairing that would last counts before any that would not.
    merits = (np.nan_to_num(depths) + 2 * stable).max(axis=0)
    shown = np.sort(np.argsort(-merits, kind="stable")[: parts.columns_that_fit(texts, gap=2)])

    chart, (panel,) = style.new_figure(height=parts.rows_height(len(policies), 0.28) + 0.5)
    shades = parts.shading("#F4F4F4", style.SKY, style.BLUE)
    parts.shaded_cells(panel, depths[:, shown], shades, texts[:, shown])
    parts.name_cells(panel, policies, [held.against[column] for column in shown])
    for row, column in np.argwhere(stable[:, shown]):
        corner = column - 0.47, row - 0.42
        panel.add_artist(Rectangle(corner, 0.94, 0.84, fill=False, ec=style.INK, lw=1.8))
    opponent, reporters = game.command("tournament").opponent_noun, result.wording.reporters
    title = f"{metric.label} ({parts.with_unit(metric)})"
    player = result.wording.players.get(opponent)
    style.label(
        panel,
        f"Rule of {player}" if player else opponent.capitalize(),
        f"How {reporters} play",
        title,
    )

    finding = f"Neither side clearly gains by switching in {stable.sum():,} of "
    finding += counted(len(cells), "pairing")
    if not side:
        finding = f"How {reporters} fare in each pairing"
    size = f"{result.rounds_covered} and {counted(held.replications, 'replication')}"
    note = f"Means over {size}. Darker ranks better."
    if len(shown) < len(held.against):
        note = f"The best {len(shown)} of {len(held.against)} columns; the tables have all. {note}"
    legend = {"mutual best responses": style.key(style.INK, hollow=True)} if stable.any() else {}
    return style.finish(chart, finding, note, legend)
