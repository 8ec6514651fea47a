"""Coordinates in which the conflict comes first: column 0 is s = b̂·w, and the rest are z."""

import numpy as np

from misreport.base.arrays import Array, freeze


class Axis:
    """The reflection that takes a direction to the first coordinate. It is its own inverse."""

    def __init__(self, direction: Array) -> None:
        length = np.linalg.norm(direction)
        first = np.eye(1, len(direction))[0]
        # On a line there is nothing to turn, and the bias keeps its sign.
        self.direction = direction / length if length and len(direction) > 1 else first
        mirror = self.direction - first
        if self.direction[0] > 0:
            mirror[0] = -(mirror[1:] @ mirror[1:]) / (1 + self.direction[0])  # does not cancel
        size = np.linalg.norm(mirror)
        self._mirror = mirror / size if size > 1e-100 else None
        freeze(self)

    def turn(self, vectors: Array) -> Array:
        if self._mirror is None:
            return vectors
        return vectors - 2 * (vectors @ self._mirror)[..., None] * self._mirror
