"""What a learner may believe after a message that nobody sends."""

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.linear import minimised
from misreport.mechanisms.signaling.tables import GameTables


class Beliefs:
    def __init__(self, game: GameTables) -> None:
        self._game, self._everyone = game, np.ones(len(game.types), bool)
        self._found: dict[tuple[int, bytes], Array | None] = {}

    def supporting(self, action: int, among: Array | None = None) -> Array | None:
        """A belief about the types that `among` marks, under which this action is best; or None."""
        among = self._everyone if among is None else among
        if (key := (action, among.tobytes())) not in self._found:
            self._found[key] = self._find(action, among)
        return self._found[key]

    def _find(self, action: int, among: Array) -> Array | None:
        learner, tolerance = self._game.learner[among], self._game.learner_tolerance[among]
        behind, belief = learner - learner[:, action, None], np.zeros(len(among))
        if (is_best := behind.max(axis=1) <= tolerance).any():
            belief[np.flatnonzero(among)[is_best.argmax()]] = 1.0
            return belief
        if (behind > tolerance[:, None]).all(axis=0).any():
            return None
        rows = behind.T / np.abs(behind).max(axis=0).clip(min=1e-300)[:, None]
        total = np.ones((1, len(learner))), np.ones(1)
        if (found := minimised(np.zeros(len(learner)), (rows, np.zeros(len(rows))), total)) is None:
            return None
        belief[among] = found.x.clip(min=0)
        return belief / belief.sum()

    def is_intuitive(self, payoffs: Array, unsent: Array) -> bool:
        """Whether an equilibrium with these payoffs by type passes the intuitive criterion.

        It fails if some type is sure to gain by an unsent message, once the learner rules out the
        types who could never gain by it (Cho and Kreps, "Signaling Games and Stable Equilibria").
        """
        game, tolerance = self._game, self._game.user_tolerance[:, None]
        answers = [a for a in range(len(game.actions)) if self.supporting(a) is not None]
        for message in unsent:
            gains = game.user[:, answers] - (game.costs[:, message] + payoffs)[:, None]
            if (suspects := (gains >= -tolerance).any(axis=1)).any():
                fitting = [self.supporting(action, suspects) is not None for action in answers]
                if (gains[:, fitting] > tolerance).all(axis=1).any():
                    return False
        return True
