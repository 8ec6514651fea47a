"""A signaling game as an .efg file."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from misreport.base import limits
from misreport.mechanisms.efg import decimal, efg_text
from misreport.mechanisms.signaling.tables import GameTables

DIGITS = 14  # of the smallest payoff; any further would be the rounding of computed ones


def signaling_efg(game: GameTables) -> str:
    limits.EFG_OUTCOMES.check(
        game.user.size * len(game.channel.nonzero()[0]), "Use a smaller game."
    )
    tables = game.user_cells, game.learner_cells, game.costs
    sizes = np.abs(np.concatenate([table.ravel() for table in tables]))
    least = sizes.min(where=sizes > 1e-30, initial=1.0)
    places = DIGITS - math.floor(math.log10(least))
    exact = np.vectorize(lambda value: Fraction(f"{value:.{DIGITS}g}"), otypes=[object])
    user, learner, costs = map(exact, tables)

    def payoffs(truth: int, message: int) -> Iterator[str]:
        met = truth, message
        for pair in zip(user[met] - costs[met], learner[met], strict=True):
            yield " ".join(decimal(payoff, places) for payoff in pair)

    names, noise = (game.types, game.messages, game.actions), (game.channel, game.heard)
    return efg_text("Signaling", game.probs, names, payoffs, noise if game.noise else None)
