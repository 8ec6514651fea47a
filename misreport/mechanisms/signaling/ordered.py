"""Games in which later types want later actions, so that outcomes are runs of types."""

import numpy as np

from misreport.base.arrays import TIE, Array
from misreport.mechanisms.signaling.tables import GameTables


def is_ordered(game: GameTables) -> bool:
    """Single crossing: once a type likes the later of two actions as well, the next prefers it."""
    liking = game.liking
    for action in range(1, len(game.actions)):
        leaning = liking[:, action, None] - liking[:, :action]
        if ((leaning[:-1] >= 0) & (leaning[1:] <= 0)).any():
            return False
    return True


def best_runs(game: GameTables, obeyed: bool) -> Array:
    """Each type's action, in the learner's best outcome in which no type envies another.

    If `obeyed`, each action must also be the learner's best for its run: that is an equilibrium.
    By single crossing it is enough that the two types at each border are content.
    """
    (count, actions), liking = game.user.shape, game.liking
    sums = np.pad(game.probs[:, None] * game.learner, ((1, 0), (0, 0))).cumsum(axis=0)
    liked = np.pad(game.probs[:, None] * game.user, ((1, 0), (0, 0))).cumsum(axis=0)
    # The user's payoff, made too small to do more than settle the learner's ties.
    worth = sums + liked * TIE * np.abs(sums).max() / (np.abs(liked).max() or 1.0)
    tolerance, later = game.probs @ game.learner_tolerance, np.tri(actions, k=-1, dtype=bool)
    # opening[i, a]: the best value of the types before i, if a run with action a starts at i.
    opening, previous = np.zeros((count, actions)), np.zeros((count, actions), int)
    starts = np.zeros((count + 1, actions), int)
    for stop in range(1, count + 1):
        totals = opening[:stop] + (worth[stop] - worth[:stop])
        if obeyed:
            runs = sums[stop] - sums[:stop]
            totals[runs < runs.max(axis=1, keepdims=True) - tolerance] = -np.inf
        starts[stop], closing = totals.argmax(axis=0), totals.max(axis=0)
        if stop < count:
            below, above = liking[stop - 1], liking[stop]
            content = later & (below >= below[:, None]) & (above[:, None] >= above)
            joined = np.where(content, closing, -np.inf)
            previous[stop], opening[stop] = joined.argmax(axis=1), joined.max(axis=1)
    outcome, stop, action = np.empty(count, int), count, int(closing.argmax())
    while stop:
        start = starts[stop, action]
        outcome[start:stop] = action
        stop, action = start, previous[start, action]
    return outcome
