"""The intuitive criterion and D1, from Cho and Kreps, *Signaling Games and Stable Equilibria*.

Each rules out some types as senders of an unsent message. An outcome fails if no belief about the
other types keeps everyone from sending it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.linear import minimised
from misreport.mechanisms.signaling.beliefs import Beliefs
from misreport.mechanisms.signaling.equilibria import Equilibrium
from misreport.mechanisms.signaling.tables import ROUNDING


@dataclass(frozen=True, eq=False)
class Breach:
    """Once only the `suspects` are believed to send the `message`, it gets one of the `answers`.

    Then `sender` gains whichever it gets. If that is None, who gains depends on the answer.
    """

    message: int
    suspects: Array
    answers: Array
    sender: int | None


@dataclass(frozen=True, eq=False)
class _Unsent:
    """A message, what it would be heard as, and each type's gain from it by answer."""

    message: int
    heard: int
    gains: Array


class Refinements:
    def __init__(self, equilibrium: Equilibrium, beliefs: Beliefs) -> None:
        self._beliefs, game = beliefs, equilibrium.game
        # Where messages are free, an unsent one can always be read as a sent one.
        unheard = [] if game.is_free else [*equilibrium.unheard]
        sources = game.channel[:, unheard] > 0
        # Neither is defined where noise makes an unheard message ambiguous.
        self.has_intuitive = bool(
            (sources.sum(axis=0) <= 1).all() & (sources.sum(axis=1) <= 1).all()
        )
        self.has_d1 = self.has_intuitive and all(map(beliefs.can_list, unheard))
        self._unsent = []
        for message, place in np.argwhere(sources).tolist():
            heard, paid = unheard[place], game.user_cells[:, message]
            now = paid @ equilibrium.answers[message] - game.costs[:, message] - equilibrium.payoffs
            change = paid - (paid @ equilibrium.answering[heard])[:, None]
            gains = now[:, None] + game.channel[message, heard] * change
            gains[np.abs(gains) <= game.user_rounding[:, None]] = 0.0
            scale = np.abs(gains).max(axis=1, keepdims=True).clip(min=1e-300)
            self._unsent.append(_Unsent(message, heard, gains / scale))

    def intuitive(self) -> Breach | None:
        """A type is ruled out if it loses by every answer that is best for some belief."""
        for unsent in self._unsent:
            suspects = (unsent.gains[:, self._beliefs.rational(unsent.heard)] >= 0).max(axis=1)
            if suspects.any():
                answers = self._beliefs.rational(unsent.heard, suspects)
                if (breach := _breach(unsent, suspects, answers)).sender is not None:
                    return breach
        return None

    def d1(self) -> Breach | None:
        """A type is ruled out if another gains by every answer by which it does not lose."""
        for unsent in self._unsent:
            if (suspects := _likeliest(unsent.gains, self._beliefs.answers(unsent.heard))).all():
                continue
            mixable = self._beliefs.answers(unsent.heard, suspects)
            if not any(_can_deter(unsent.gains[:, actions]) for actions in mixable):
                return _breach(unsent, suspects, mixable.max(axis=0))
        return None


def _breach(unsent: _Unsent, suspects: Array, answers: Array) -> Breach:
    sure = (unsent.gains[:, answers] > 0).all(axis=1)
    sender = int((2 * sure + suspects).argmax()) if sure.any() else None
    return Breach(unsent.message, suspects, answers, sender)


def _likeliest(gains: Array, mixable: Array) -> Array:
    """Marks the types that D1 does not rule out."""
    tempted = (gains[:, mixable.any(axis=0)] > 0).any(axis=1)
    return np.array(
        [
            not (tempted & (at_corners > ROUNDING).all(axis=1)).any()
            for at_corners in _where_willing(gains, mixable.T @ mixable)
        ]
    )


def _where_willing(gains: Array, together: Array) -> Iterator[Array]:
    """For each type, everyone's gains at the corners of the answers by which it does not lose.

    A corner is one action, or a mix of two that leaves it indifferent.
    """
    for own in gains:
        good, bad = np.nonzero(together & (own[:, None] > 0) & (own < 0))
        share = own[bad] / (own[bad] - own[good])
        mixes = share * gains[:, good] + (1 - share) * gains[:, bad]
        yield np.hstack([gains[:, together.diagonal() & (own >= 0)], mixes])


def _can_deter(gains: Array) -> bool:
    """Whether some mix of these actions leaves no type with a gain."""
    if (gains <= 0).all(axis=0).any() or (gains > 0).all(axis=1).any():
        return bool((gains <= 0).all(axis=0).any())
    total = np.ones((1, gains.shape[1])), np.ones(1)
    at_most = gains, np.full(len(gains), ROUNDING)
    return minimised(np.zeros(gains.shape[1]), at_most, total) is not None
