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
    limits.EFG_OUTCOMES.check(game.user.size * len(game.messages), "Use a smaller game.")
    tables = game.user, game.learner, game.costs
    sizes = np.abs(np.concatenate([table.ravel() for table in tables]))
    least = sizes.min(where=sizes > 1e-30, initial=1.0)
    places = DIGITS - math.floor(math.log10(least))
    exact = np.vectorize(lambda value: Fraction(f"{value:.{DIGITS}g}"), otypes=[object])
    user, learner, costs = map(exact, tables)

    def payoffs(truth: int, message: int) -> Iterator[str]:
        for pair in zip(user[truth] - costs[truth, message], learner[truth], strict=True):
            yield " ".join(decimal(payoff, places) for payoff in pair)

    return efg_text("Signaling", game.probs, (game.types, game.messages, game.actions), payoffs)
