"""Half-planes, minimised by rotating a line about each point."""

from typing import Any

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array, first_least
from misreport.mechanisms.classification.concepts.base import ConceptClass
from misreport.mechanisms.classification.concepts.items import Items

COLLINEAR = 1e-11  # radians


class HalfPlanes(ConceptClass, built_in=True):
    """Positive on one side of a straight line through the plane of two features.

    Any such labeling but the empty one comes from a line through exactly one positive point.
    Turning the line about that point by half a circle passes every other point once, so prefix
    sums score all its positions. Ties go to the empty labeling, then to the earliest position
    about the point lowest in the first feature.
    """

    name, figure_shape, vc_dimension = "half-planes", "plane", 3
    exact = True

    def __init__(self, items: Items, features: list[str] | None = None) -> None:
        super().__init__(items)
        self._names, values = items.numeric(features, count=2)
        points, point_of_item = np.unique(values, axis=0, return_inverse=True)
        limits.PLANE_POINTS.check(len(points), "Use fewer items, or `stumps`.")
        self._points, self._point_of_item = points, point_of_item.ravel()
        self._scale = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1.0)
        offsets = (points[None] - points[:, None]) / self._scale
        # A line at angle 0 has a point on its left if the point's bearing is in (0, pi].
        bearings = np.arctan2(offsets[..., 1], offsets[..., 0])
        left = (bearings > COLLINEAR) | (bearings <= COLLINEAR - np.pi)
        angles = np.mod(bearings - COLLINEAR, np.pi) + COLLINEAR
        np.fill_diagonal(angles, 0.0)
        self._order = np.argsort(angles, axis=1, kind="stable")
        self._angles = np.take_along_axis(angles, self._order, axis=1)
        self._left = np.take_along_axis(left, self._order, axis=1)
        self._starts_left = left.astype(float)
        # Indices into (slopes, their negatives, 0): a point passed joins the left or leaves it.
        self._changes = self._order + len(points) * self._left
        self._changes[:, 0] = -1  # the pivot itself comes first and never changes side
        # The line can rest only in a gap between bearings, never among collinear points.
        self._rests = np.diff(self._angles, axis=1, append=np.inf) > COLLINEAR
        self._rests[:, 0] = len(points) == 1
        self._no_rest = np.nonzero(~self._rests)

    def _locate(self, slope: Array) -> int:
        """0 for the empty labeling, else 1 + the flat index of (pivot, side, position)."""
        by_point = np.bincount(self._point_of_item, slope)
        moved = np.concatenate([by_point, -by_point, [0.0]]).take(self._changes)
        moved.cumsum(axis=1, out=moved)
        # The last position is always a rest, so standing in for the others changes no extreme.
        moved[self._no_rest] = moved[self._no_rest[0], -1]
        left = self._starts_left @ by_point
        starts = np.column_stack([left + by_point, by_point.sum() - left])
        least = starts + np.column_stack([moved.min(axis=1), -moved.max(axis=1)])
        best = int(first_least(np.append(0.0, least)))
        if not best:
            return 0
        pivot, side = divmod(best - 1, 2)
        scores = np.where(self._rests[pivot], -moved[pivot] if side else moved[pivot], np.inf)
        return 1 + (best - 1) * len(by_point) + int(first_least(scores))

    def _position(self, index: int) -> tuple[int, int, int]:
        pivot, side, stop = np.unravel_index(index - 1, (len(self._points), 2, len(self._points)))
        return int(pivot), int(side), int(stop)

    def _labels(self, index: int) -> Array:
        positive = np.zeros(len(self._points), dtype=bool)
        if index:
            pivot, side, stop = self._position(index)
            passed = np.arange(len(positive)) <= stop
            positive[self._order[pivot]] = self._left[pivot] ^ passed ^ bool(side)
            positive[pivot] = True
        return positive[self._point_of_item]

    def minimise(self, slopes: Array) -> Array:
        return np.array([self._labels(self._locate(slope)) for slope in slopes], dtype=float)

    def enumerate(self, most: int) -> Array | None:
        if 2 * self._rests.size > most:
            return None
        rests = np.append(True, np.stack([self._rests, self._rests], axis=1))
        labels = np.array([self._labels(int(index)) for index in np.flatnonzero(rests)])
        return labels[np.sort(np.unique(labels, axis=0, return_index=True)[1])]

    def _line(self, concept: Array) -> tuple[Array, float]:
        """The normal n and level c of a line with n · x > c on just the positive items."""
        pivot, side, stop = self._position(self._locate(self.slope_for(concept)))
        angles = np.append(self._angles[pivot], self._angles[pivot, 1] + np.pi)
        angle = (angles[stop] + angles[stop + 1]) / 2
        normal = np.array([-np.sin(angle), np.cos(angle)]) / self._scale * (-1 if side else 1)
        normal /= np.abs(normal).max()
        heights = self._points[self._point_of_item] @ normal
        return normal, float(heights[concept > 0].min() + heights[concept == 0].max()) / 2

    def describe(self, concept: Array) -> str:
        if concept.all() or not concept.any():
            return f"{'always' if concept.all() else 'never'} {self.items.positive}"
        normal, level = self._line(concept)
        across, up = self._points[self._point_of_item].T
        # Enough digits that the line as printed still splits the items as the concept does.
        for digits in range(6, 18):
            a, b, c = (f"{value + 0.0:.{digits}g}" for value in (*normal, level))
            if ((float(a) * across + float(b) * up > float(c)) == concept).all():
                break
        x, y = self._names
        b = f"- {b[1:]}" if b.startswith("-") else f"+ {b}"
        return f"{self.items.positive} if {a} × {x} {b} × {y} > {c}"

    def geometry(self, concept: Array) -> dict[str, Any]:
        if concept.all() or not concept.any():
            return {"axes": self._names}
        normal, level = self._line(concept)
        return {"axes": self._names, "line": [*normal.tolist(), level]}
