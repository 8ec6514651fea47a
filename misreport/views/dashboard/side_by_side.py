"""The Mesa model that the dashboard steps: several ways of playing, in step, on one seed."""

import threading
from collections import deque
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
from misreport.views.dashboard.choices import Choices
from misreport.views.records import AGENTS

MOST_ROWS = 60_000  # of the agents' records, on each side
MOST_ROUNDS = 1_000

# Play and drawing have a thread each in every tab. They share the cache of built games, and
# matplotlib, and neither is safe across threads.
ONE_AT_A_TIME = threading.RLock()


class Side:
    """One way of playing, with its records."""

    def __init__(self, scenario: Scenario) -> None:
        self.model = model_of(scenario)
        self.kept = spread(len(self.model.groups.of), AGENTS)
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

    Wrong input stops play and is kept as `problem`, since Mesa would show it as a traceback.
    """

    def __init__(self, choices: Choices, is_reset: bool = False) -> None:
        super().__init__()
        self._stopped = set(threading.enumerate() if is_reset else ())
        self.choices = choices
        self.sides: dict[str, Side] = {}
        self.tried: list[str] = []  # the rules of the third side
        self.problem: str | None = None
        self.running: bool = True
        self.round = self.rounds = 0
        with ONE_AT_A_TIME:
            try:
                self.choices = choices = choices.refreshed()
                assert choices.board is not None
                self.tried = choices.board.tried_at(choices.values)
                for name, scenario in choices.board.sides_at(choices.values).items():
                    self.sides[name], self.rounds = Side(scenario), scenario.rounds
            except InputError as error:
                self._give_up(error)
            self.play_round()

    def step(self) -> None:
        """For Mesa, whose thread of play steps the new model once after Reset has stopped it."""
        if threading.current_thread() not in self._stopped:
            self.play_round()

    def play_round(self) -> None:
        with ONE_AT_A_TIME:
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
        with ONE_AT_A_TIME:
            return {name: side.so_far() for name, side in self.sides.items()}

    def last_model(self) -> Any:
        """That of the chosen rule. None if play could not start, or has been given up."""
        return next((side.model for side in reversed(self.sides.values())), None)

    def close(self) -> None:
        with ONE_AT_A_TIME:
            for side in self.sides.values():
                side.model.close()
            self.sides, self.running = {}, False

    def _give_up(self, error: InputError) -> None:
        self.problem = str(error)
        self.close()
