"""What either side gains by deviating. It reads only the game and the play, and no solver."""

from collections.abc import Mapping

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.signaling.tables import GameTables, against


def regrets(
    game: GameTables, sending: Array, answering: Array, unheard: Mapping[int, Array]
) -> tuple[float, float]:
    """The most that a type gains by another message, and the learner by another action.

    `sending` is by type and message, and `answering` by message heard and action. The learner is
    judged by Bayes's rule, or by its belief in `unheard` after a message that it never hears.
    """
    payoffs = against(game.user_table, game.channel @ answering) - game.costs
    tempted = (sending * (payoffs.max(axis=1, keepdims=True) - payoffs)).sum(axis=1)
    missed = 0.0
    for heard, answer in enumerate(answering):
        belief = posterior(game, sending, heard)
        belief = unheard[heard] if belief is None else belief
        values = np.tensordot(belief, game.learner_table)
        if (gain := values.max() - values @ answer) > belief.sum(axis=1) @ game.learner_rounding:
            missed = max(missed, float(gain))
    return float(tempted.max(where=tempted > game.user_rounding, initial=0.0)), missed


def posterior(game: GameTables, sending: Array, heard: int) -> Array | None:
    """The belief by Bayes's rule, shaped as the payoffs' types and messages; None if unheard."""
    sources = np.flatnonzero(game.channel[:, heard]) if not game.by_message else slice(None)
    joint = game.probs[:, None] * sending[:, sources] * game.channel[sources, heard]
    if not joint.any():
        return None
    return (joint if game.by_message else joint.sum(axis=1, keepdims=True)) / joint.sum()
