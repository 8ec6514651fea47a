"""The Mesa model that the dashboard steps: naive and strategic play, in step, on one seed."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import mesa
import pyarrow as pa

from misreport.base.arrays import spread
from misreport.base.errors import InputError
from misreport.scenarios.loading import vary, written
from misreport.scenarios.schema import Scenario
from misreport.sim.building import model_of
from misreport.sim.experiments.run import Run, snapshot
from misreport.sim.recorder import RoundLog, Selection
from misreport.views.dashboard.sides import naive

MOST_AGENTS = 400  # whose records are kept
MOST_ROWS = 120_000  # of those records, on each side
MOST_ROUNDS = 1_000

# Browser tabs share the cache of built games, and matplotlib. Neither is safe across threads.
ONE_TAB_AT_A_TIME = threading.Lock()


class Side:
    """One way of playing, with its records."""

    def __init__(self, scenario: Scenario) -> None:
        self.model = model_of(scenario)
        self.kept = spread(len(self.model.groups.of), MOST_AGENTS)
        self._rounds, self._selection = RoundLog(), Selection(self.kept)
        # Only the latest rounds' records stay, so that memory is flat however long the play.
        self._records: deque[pa.RecordBatch] = deque(
            maxlen=min(MOST_ROUNDS, MOST_ROWS // len(self.kept))
        )

    def step(self) -> None:
        with self.model.setting.blamed():
            self.model.step()
        self._records.append(self._selection.batch(self.model))
        self._rounds.add(self.model.metrics)

    def so_far(self) -> Run:
        """What `run` would give if it were asked for just the rounds played."""
        whole = self.model.setting
        # A shortened run has a shorter warm-up, and the summary takes that from the setting.
        count, events = self._rounds.count, written(whole).get("events", ())
        # Events still to come are left out, or they would be taken for ones that never do.
        events = [event for event in events if not count < event["round"] <= whole.rounds]
        self.model.setting = vary(whole, {"rounds": count, "events": events})
        try:
            return snapshot(
                self.model, self._rounds, pa.Table.from_batches(self._records), partial=False
            )
        finally:
            self.model.setting = whole


class SideBySide(mesa.Model):
    """It plays its first round at once, so that there is always something to draw.

    `choose` gives the strategic scenario.
    Wrong input stops play and is kept as `problem`, since Mesa would show it as a traceback.
    """

    def __init__(self, choose: Callable[[], Scenario]) -> None:
        super().__init__()
        self.sides: dict[str, Side] = {}
        self.problem: str | None = None
        self.running: bool = True
        self.round = self.rounds = 0
        self.lock = threading.RLock()  # playing and drawing have a thread each
        with ONE_TAB_AT_A_TIME:
            try:
                scenario = choose()
                self.rounds = scenario.rounds
                self.sides["naive"] = Side(naive(scenario))
                self.sides["strategic"] = Side(scenario)
            except InputError as error:
                self._give_up(error)
            self.step()

    def step(self) -> None:
        with self.lock:
            if not self.running:
                return
            try:
                for side in self.sides.values():
                    side.step()
            except InputError as error:
                self._give_up(error)
            else:
                self.round += 1
                self.running = self.round < self.rounds

    def runs(self) -> dict[str, Run]:
        with self.lock:
            return {name: side.so_far() for name, side in self.sides.items()}

    def strategic_model(self) -> Any:
        """None if play could not start, or has been given up."""
        side = self.sides.get("strategic")
        return side and side.model

    def followable(self) -> dict[int, str]:
        """The names of the agents whose records are kept, by number."""
        side = self.sides.get("strategic")
        if side is None:
            return {}
        names = {agent: side.model.read("name", agent) for agent in side.kept.tolist()}
        noun = side.model.setting.definition.roles[0].noun
        return {agent: name or f"{noun} {agent}" for agent, name in names.items()}

    def close(self) -> None:
        with self.lock:
            for side in self.sides.values():
                side.model.close()
            self.sides, self.running = {}, False

    def _give_up(self, error: InputError) -> None:
        self.problem = str(error)
        self.close()
