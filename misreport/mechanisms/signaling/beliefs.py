"""What a learner may believe after a message that it never hears, and so what it may answer."""

import math

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.linear import minimised
from misreport.mechanisms.signaling.pivoting import corners
from misreport.mechanisms.signaling.tables import GameTables

MOST_CHOICES = 200_000  # of as many types and actions as there are actions


class Beliefs:
    """A belief is shaped as the payoffs' types and messages. `among` limits its types."""

    def __init__(self, game: GameTables) -> None:
        self._game = game
        self._supporting: dict[tuple[bytes, bytes], Array | None] = {}
        self._rational: dict[bytes, Array] = {}
        self._answers: dict[bytes, Array] = {}

    def _suspects(self, heard: int, among: Array | None) -> Array:
        game = self._game
        types = np.ones((len(game.types), 1), bool) if among is None else among[:, None]
        if not game.by_message:
            return types
        sources = game.channel[:, heard] > 0
        return types & (sources | ~sources.any())

    def supporting(self, heard: int, actions: Array, among: Array | None = None) -> Array | None:
        """A belief under which all of these actions are best; or None."""
        suspects = self._suspects(heard, among)
        if (key := (actions.tobytes(), suspects.tobytes())) not in self._supporting:
            self._supporting[key] = self._find(actions, suspects)
        return self._supporting[key]

    def _find(self, actions: Array, suspects: Array) -> Array | None:
        learner, belief = self._game.learner_table[suspects], np.zeros(suspects.shape)
        tolerance = self._game.learner_tolerance[suspects.nonzero()[0]]
        behind = (learner[:, None] - learner[:, actions, None]).reshape(len(learner), -1)
        if (is_best := behind.max(axis=1) <= tolerance).any():
            belief[suspects] = np.arange(len(learner)) == is_best.argmax()
            return belief
        if (behind > tolerance[:, None]).all(axis=0).any():
            return None
        behind[np.abs(behind) <= tolerance[:, None]] = 0.0
        rows = behind.T / np.abs(behind).max(axis=0).clip(min=1e-300)[:, None]
        total = np.ones((1, len(learner))), np.ones(1)
        if (found := minimised(np.zeros(len(learner)), (rows, np.zeros(len(rows))), total)) is None:
            return None
        belief[suspects] = found.x.clip(min=0)
        return belief / belief.sum()

    def rational(self, heard: int, among: Array | None = None) -> Array:
        """Marks the actions that are best for some belief."""
        if (key := self._suspects(heard, among).tobytes()) not in self._rational:
            each = np.arange(len(self._game.actions))[:, None]
            found = [self.supporting(heard, action, among) is not None for action in each]
            self._rational[key] = np.array(found)
        return self._rational[key]

    def can_list(self, heard: int) -> bool:
        """Whether the game is small enough for `answers`."""
        actions = len(self._game.actions)
        return math.comb(int(self._suspects(heard, None).sum()) + actions, actions) <= MOST_CHOICES

    def answers(self, heard: int, among: Array | None = None) -> Array:
        """Each row marks actions that are all best for one belief, and so may be mixed."""
        suspects = self._suspects(heard, among)
        if (key := suspects.tobytes()) not in self._answers:
            is_best = corners(self._game.learner_table[suspects].T[None, :, None])[1]
            self._answers[key] = np.unique(is_best[:, 0], axis=0)
        return self._answers[key]
