"""The ways to train a crowd's model, each fitted to resamples of each opponent's table."""

from collections.abc import Collection
from typing import get_args

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.games.crowd.learner import CrowdLearner
from misreport.games.crowd.model import CrowdModel
from misreport.games.crowd.schema import Way
from misreport.games.crowd.steerers import ASSUMED, OTHER_ACCOUNTS, steerers_of
from misreport.sim.intervals import Estimate, Measured
from misreport.sim.simulation import Progress
from misreport.sim.trial import Trial

WAYS, BASELINE, HONEST = get_args(Way), "chosen", "honest"
FEWEST_RESAMPLES = 5
NEGLIGIBLE = 0.01  # of a flag rate, and of accuracy


class TrainingTrial:
    """Each model is scored on the items that its resample left out."""

    def __init__(self, model: CrowdModel, learner: CrowdLearner, progress: Progress | None) -> None:
        self._learner = learner
        self.honest, self.opponents = steerers_of(model, learner)
        self.aim, _ = self.opponents[ASSUMED]
        self.resamples = max(model.setting.replications, FEWEST_RESAMPLES)
        counts = model.streams.sampling.poisson(size=(self.resamples, len(self.aim.members)))
        self._left_out = counts == 0
        if not (self._left_out & self.aim.members).any(axis=1).all():
            raise InputError(
                f"the segment {self.aim.segment!r} has too few items to hold some out. Widen it."
            )
        tables = {name: table for name, (_, table) in self.opponents.items()}
        self._flags: dict[tuple[str, str], Array] = {}
        for done, way in enumerate(WAYS, start=1):
            for name, table in {HONEST: self.honest, **tables}.items():
                masses = self._learner.masses(table, model.buyer.mechanism, way)
                self._flags[way, name] = self._learner.flags(masses, counts)
            if progress is not None:
                progress(done, len(WAYS))
        # Steering through other people's accounts beats every way alike, so it only sets the floor.
        self.trial = self._against([name for name in tables if name not in OTHER_ACCOUNTS])

    def flagged(self, way: str, table: str, members: Array) -> Measured:
        """Each resample stands for a new table, so their spread is the figure's own error."""
        scored = self._left_out & members
        rates = (self._flags[way, table] * scored).sum(axis=1) / scored.sum(axis=1).clip(min=1)
        return Measured(float(rates.mean()), (rates - rates.mean()) / np.sqrt(len(rates) - 1))

    def accuracy(self, way: str, table: str) -> float:
        scores = map(self._learner.accuracy, self._flags[way, table], self._left_out)
        return float(np.nanmean([*scores]))

    def shift(self, way: str, opponent: str) -> Measured:
        """Of the flag rate in the opponent's segment, towards its label."""
        aim, _ = self.opponents[opponent]
        honest, steered = (self.flagged(way, table, aim.members) for table in (HONEST, opponent))
        return steered - honest if aim.label == self._learner.positive else honest - steered

    def prevented(self, way: str) -> dict[str, Estimate]:
        """The share of the baseline's shift, by opponent. It has no ends unless that is clear."""
        wholes = {opponent: self.shift(BASELINE, opponent) for opponent in self.opponents}
        return {
            opponent: (whole - self.shift(way, opponent)).share_of(whole)
            for opponent, whole in wholes.items()
            if whole.mean > NEGLIGIBLE
        }

    def best(self) -> str:
        """A model that flags nothing cannot be steered, so a way must keep its accuracy. Nor may
        it be clearly worse than the baseline against any opponent."""
        least = self.accuracy(BASELINE, HONEST) - NEGLIGIBLE
        duels = [self._against([opponent]) for opponent in self.opponents]
        able = [way for way in WAYS if self.accuracy(way, HONEST) >= least]
        return self.trial.best([w for w in able if not any(d.beats(BASELINE, w) for d in duels)])

    def _against(self, opponents: Collection[str]) -> Trial:
        figures = {way: {name: -self.shift(way, name) for name in opponents} for way in WAYS}
        return Trial(figures, [BASELINE], NEGLIGIBLE)
