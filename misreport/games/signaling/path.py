"""The path of play in a small game: what each type sent, and how the learner answered."""

from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.signaling.game import SignalingGame
from misreport.mechanisms.signaling.rules import DirectRule, SignalingRule

TEXTBOOK = 4  # the most types, messages or actions
MOST_STEPS = 1_000  # past which neighbouring rounds are joined, two by two


class Path:
    """A step is `stride` rounds. It holds the sums of their numbers, counts and chances."""

    def __init__(self, game: SignalingGame) -> None:
        self._game, self._stride = game, 1
        self._is_kept = game.width <= TEXTBOOK
        self._steps: list[Array] = []

    def add(self, number: int, truth: Array, sent: Array, rule: SignalingRule) -> None:
        """A rule under which users name their type makes another game, which is left out."""
        if not self._is_kept or isinstance(rule, DirectRule):
            return
        costs, steps = self._game.costs, self._steps
        counts = np.bincount(truth * costs.shape[1] + sent, minlength=costs.size)
        step = np.concatenate([(1, number), counts, rule.chances.ravel()])
        if steps and steps[-1][0] < self._stride:
            steps[-1] += step
            return
        if len(steps) == MOST_STEPS:
            self._steps, self._stride = [*np.add(steps[::2], steps[1::2])], 2 * self._stride
        self._steps.append(step)

    def sketch(self) -> dict[str, Any]:
        """The chance that moved most on each side, and where the equilibria have those two."""
        game, steps = self._game, np.array(self._steps)
        if len(steps) < 2 or min(len(game.messages), len(game.actions)) < 2:
            return {}
        means = steps[:, 1:] / steps[:, :1]
        counts = means[:, 1 : 1 + game.costs.size].reshape(len(steps), *game.costs.shape)
        answering = means[:, 1 + game.costs.size :].reshape(len(steps), len(game.heard), -1)
        totals = counts.sum(axis=2, keepdims=True)
        sending = counts / np.where(totals > 0, totals, np.nan)
        own, sent = _liveliest(sending, game.probs)
        heard, action = _liveliest(answering, counts.sum(axis=(0, 1)) @ game.channel)
        path = {
            "names": [
                game.types[own],
                game.messages[sent],
                game.heard[heard],
                game.actions[action],
            ],
            "rounds": means[:, 0],
            "sending": sending[:, own, sent],
            "answering": answering[:, heard, action],
            "equilibria": self._equilibria(own, sent, heard, action),
            "apart": self._apart(counts, answering),
        }
        return {"path": path}

    def _apart(self, counts: Array, answering: Array) -> float:
        """How far the last quarter's outcome is from the nearest equilibrium's, in any chance.

        An outcome has each type's chance of each action, and of each message if that is paid for.
        """
        game, late = self._game, -max(1, len(counts) // 4)
        seen = (totals := counts[late:].sum(axis=(0, 2))) > 0
        sent = counts[late:].sum(axis=0)
        gets = (counts @ game.channel @ answering)[late:].sum(axis=0)
        matters = game.by_message or np.ptp(game.costs, axis=1).any()
        played = np.hstack([gets, matters * sent])[seen] / totals[seen, None]
        outcomes = (
            np.hstack([each.outcome, matters * each.sending])[seen]
            for each in game.equilibria.listed.found
        )
        return min((float(np.abs(played - outcome).max()) for outcome in outcomes), default=1.0)

    def _equilibria(self, own: int, sent: int, heard: int, action: int) -> list[list[float]]:
        """Free messages could have any names, so every renaming is an equilibrium too."""
        pairs = [(sent, heard)]
        if self._game.is_free:
            count = len(self._game.messages)
            pairs = [(m, h) for m, h in np.ndindex(count, count) if (m == h) == (sent == heard)]
        points = [
            (each.sending[own, m], each.answering[h, action])
            for each in self._game.equilibria.listed.found
            for m, h in pairs
        ]
        return np.unique(np.round(points, 9), axis=0).tolist()


def _liveliest(chances: Array, weights: Array) -> tuple[int, int]:
    """The row and the column whose chance varies most, where rows count by these weights."""
    spread = np.ma.masked_invalid(chances).std(axis=0).filled(0.0) * weights[:, None]
    row, column = np.argwhere(spread >= spread.max() * (1 - 1e-9))[0]
    return int(row), int(column)
