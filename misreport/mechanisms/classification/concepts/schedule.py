"""On/off schedules with a least run length, minimised by dynamic programming."""

import numpy as np

from misreport.base.arrays import TIE, Array
from misreport.base.errors import listing
from misreport.base.ranges import Count
from misreport.mechanisms.classification.concepts.base import ConceptClass
from misreport.mechanisms.classification.concepts.items import Items


class Schedules(ConceptClass, built_in=True):
    """The items are time slots; once on, a schedule stays on for at least `min_run` of them.

    Ties go to being off in the earlier slots.
    """

    name, figure_shape = "schedules", "schedule"
    exact = True

    def __init__(self, items: Items, min_run: Count = 2) -> None:
        super().__init__(items)
        self._run = min(min_run, len(items) + 1)

    def minimise(self, slopes: Array) -> Array:
        count, slots = slopes.shape
        run, costs = self._run, slopes.T
        sums = np.vstack([np.zeros(count), costs.cumsum(axis=0)])
        # The least cost from slot t on, if the slot before was off, or ended a long enough run.
        resting, running = np.zeros((2, slots + 1, count))
        starts, stays = np.zeros((2, slots, count), dtype=bool)
        for t in reversed(range(slots)):
            off = resting[t + 1]
            stay = costs[t] + running[t + 1]
            start = sums[t + run] - sums[t] + running[t + run] if t + run <= slots else off
            starts[t], stays[t] = start < off - TIE, stay < off - TIE
            resting[t], running[t] = np.minimum(start, off), np.minimum(stay, off)
        schedule, on_for = np.zeros((slots, count)), np.zeros(count, dtype=int)
        for t in range(slots):
            schedule[t] = np.where(on_for == 0, starts[t], (on_for < run) | stays[t])
            on_for = np.where(schedule[t], on_for + 1, 0)
        return schedule.T

    def enumerate(self, most: int) -> Array | None:
        slots = len(self.items)
        schedules, on_for = np.zeros((1, 0), dtype=bool), np.zeros(1, dtype=int)
        for t in range(slots):
            may_stop = (on_for == 0) | (on_for >= self._run)
            may_run = (on_for > 0) | (t + self._run <= slots)
            parent, on = np.nonzero(np.column_stack([may_stop, may_run]))
            if len(parent) > most:
                return None
            schedules = np.column_stack([schedules[parent], on.astype(bool)])
            on_for = np.where(on, on_for[parent] + 1, 0)
        return schedules

    def describe(self, concept: Array) -> str:
        edges = np.flatnonzero(np.diff(concept, prepend=0, append=0)).reshape(-1, 2)
        runs = [f"{self.items.names[a]} through {self.items.names[z - 1]}" for a, z in edges]
        return f"on {listing(runs)}" if runs else "always off"
