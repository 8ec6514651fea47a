"""Letting the user pick its action from a set, and finding the set that suits the learner."""

from dataclasses import replace

import numpy as np

from misreport.base.arrays import Array, chunks
from misreport.mechanisms.signaling.ordered import best_runs, is_ordered
from misreport.mechanisms.signaling.tables import GameTables

MOST_WORK = 200_000_000  # cells read in trying every menu
MOST_ITEMS = 1_000  # on a menu that is improved step by step


class Menus:
    """A menu marks the items on offer. A user's ties go the learner's way.

    An item is an action; or, unless messages are free, a message with an action. No message can be
    forbidden, so each then has at least one item.
    """

    def __init__(self, game: GameTables) -> None:
        self._messages = 1 if game.is_free else len(game.messages)
        self._blind = np.tile(np.arange(len(game.actions)) == game.blind_action, self._messages)
        if not game.is_free:
            user, learner = (c.reshape(len(c), 1, -1) for c in (game.net_cells, game.learner_cells))
            items = [*game.actions] * self._messages
            game = replace(game, user_table=user, learner_table=learner, actions=items)
        self._game, self._count = game, len(game.actions)
        self._wishes = np.lexsort((-game.learner, -game.liking), axis=1)

    def picks(self, menus: Array) -> Array:
        """Each type's item, from each of these menus."""
        return self._wishes[np.arange(len(self._wishes)), menus[..., self._wishes].argmax(axis=-1)]

    def best_of(self, menus: Array) -> Array:
        """The learner's favourite. Among equals it is the user's, and then the first."""
        menus = menus[menus.reshape(len(menus), self._messages, -1).max(axis=2).min(axis=1)]
        game, values = self._game, np.empty((2, len(menus)))
        for rows in chunks(len(menus), game.user.size):
            met = np.arange(len(game.types)), self.picks(menus[rows])
            values[:, rows] = game.learner[met] @ game.probs, game.user[met] @ game.probs
        tied = values[0] >= values[0].max() - game.probs @ game.learner_tolerance
        return menus[np.where(tied, values[1], -np.inf).argmax()]

    def best(self) -> tuple[Array, str, bool]:
        """The best menu found, the method, and whether none is better."""
        game, count = self._game, self._count
        if 2**count * game.user.size <= MOST_WORK:
            every = np.arange(1, 2**count)[:, None] >> np.arange(count) & 1
            return self.best_of(every.astype(bool)), "Every menu was tried.", True
        if self._messages == 1 and is_ordered(game):
            runs = np.isin(np.arange(count), best_runs(game, obeyed=False))
            return runs, "A dynamic program over runs of types.", True
        starts = np.array([np.ones(count, bool), self._blind])
        if count > MOST_ITEMS:
            return self.best_of(starts), "There are too many menus to search.", False
        found = self.best_of(np.array([self._improved(start) for start in starts]))
        return found, "Actions were added and dropped while that helped.", False

    def _improved(self, menu: Array) -> Array:
        for _ in range(max(1, MOST_WORK // (self._count * self._game.user.size))):
            offered = self.needed(menu)
            nearby = np.vstack([offered, offered ^ np.eye(self._count, dtype=bool)])
            if ((menu := self.best_of(nearby)) == offered).all():
                break
        return menu

    def needed(self, menu: Array) -> Array:
        """The items that some type picks, and one for each message that none does."""
        picked = np.isin(np.arange(self._count), self.picks(menu)).reshape(self._messages, -1)
        unsent = np.flatnonzero(~picked.any(axis=1))
        picked[unsent, menu.reshape(picked.shape)[unsent].argmax(axis=1)] = True
        return picked.ravel()


def best_range(game: GameTables) -> tuple[int, int] | None:
    """The first and last action of the best cap. None unless each type's liking rises and then
    falls along the actions, since only then does it want the allowed one nearest its favourite.
    """
    count, rises = len(game.actions), np.sign(np.diff(game.liking, axis=1))
    flat_below_peak = (rises == 0) & (game.liking[:, 1:] < game.liking.max(axis=1)[:, None])
    if (np.diff(rises, axis=1) > 0).any() or flat_below_peak.any():
        return None
    weighted, types = game.probs[:, None] * game.learner, np.arange(len(rises))[:, None]
    peak = game.liking == game.liking.max(axis=1, keepdims=True)
    values = np.full((count, count), -np.inf)
    for low in range(count):
        # Along a range that grows, a type moves up until it has passed its favourites.
        score = np.where(peak, game.learner, -np.inf)[:, low:]
        liked = np.maximum.accumulate(score, axis=1) * game.probs[:, None]
        nearest = np.minimum(np.arange(low, count), peak.argmax(axis=1)[:, None])
        clamped = weighted[types, nearest.clip(min=low)]
        values[low, low:] = np.where(np.isfinite(liked), liked, clamped).sum(axis=0)
    lows, highs = np.nonzero(values >= values.max() - game.probs @ game.learner_tolerance)
    widest = (highs - lows).argmax()
    return int(lows[widest]), int(highs[widest])
