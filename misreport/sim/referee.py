"""What shared code does in a round of a game that states `report_space` and `utilities`."""

from dataclasses import replace
from typing import Any

import numpy as np

from misreport.agents.policies.base import CommonPolicy, CommonView
from misreport.base import limits
from misreport.base.arrays import Array, spread
from misreport.base.errors import InputError, blame
from misreport.base.game import REGRET
from misreport.base.guards import guarded
from misreport.mechanisms.incentives.spaces import ReportSpace
from misreport.mechanisms.incentives.stage import Stage

MOST_REGRETS = 100  # agents a round, since each takes a search


class StatedStage(Stage):
    """A model's present round. Its `utilities` is checked, since every verdict rests on it."""

    def __init__(self, model: Any, reports: Array) -> None:
        self._model = model
        super().__init__(space_of(model), reports, self._paid)

    def _paid(self, reports: Array) -> Array:
        paid = np.array(self._model.utilities(guarded(reports)), dtype=float)
        if paid.shape != (len(reports),) or not np.isfinite(paid).all():
            raise _slip(self._model, "utilities", "give one finite number for each agent")
        return paid

    def theorem(self, size: int) -> str | None:
        return self._model.theorem(size)


def space_of(model: Any) -> ReportSpace:
    if not isinstance(space := model.report_space(), ReportSpace):
        raise _slip(model, "report_space", "return misreport.Between(...) or misreport.OneOf(...)")
    return space


def stage_of(model: Any, reports: Array) -> Stage:
    stage = StatedStage(model, reports)
    if (np.abs(stage.utilities(reports) - stage.before) > stage.tolerance).any():
        duty = "give the same reports the same utilities. Take the expectation, and toss no coins"
        raise _slip(model, "utilities", duty)
    return stage


class Referee:
    """Keeps reports within the space, shows the common policies their views, and finds regret."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._last: tuple[Array, Array] | None = None  # the truth and the reports

    def forget(self) -> None:
        self._last = None

    def decide(self, observations: list[Any]) -> Array:
        """Everyone's reports. Those who take turns come last, and see the others'."""
        model, space = self._model, space_of(self._model)
        truth = model.columns["truth"]
        with blame(f"{type(model).__name__}.report_space"):
            space.check(truth)
        honest = space.nearest(truth)
        is_repeated = self._last is not None and np.array_equal(self._last[0], truth)
        reports = (self._last[1] if self._last and is_repeated else honest).copy()
        turns = [getattr(seen.cohort.policy, "sequential", False) for seen in observations]
        views = {}
        for place in np.argsort(turns, kind="stable"):
            seen = observations[place]
            policy, view = seen.cohort.policy, seen.view
            if isinstance(policy, CommonPolicy):
                limits.SEARCHERS.check(len(view.agents) * policy.searches, "Use fewer.")
                stage, rng = stage_of(model, reports.copy()), model.streams.policies
                view = CommonView(view.agents, honest[seen.rows], stage, is_repeated, rng)
                views[place] = view
            sent = model.ask(seen.cohort, view, truth[seen.rows])
            with blame(f"the policy '{policy}'"):
                reports[seen.rows] = space.admit(sent)
        for place, view in views.items():
            seen, ended = observations[place], replace(view, stage=stage_of(model, reports))
            observations[place] = replace(seen, view=seen.cohort.policy.review(ended))
        self._last = truth.copy(), reports.copy()
        return reports

    def regrets(self, reports: Array) -> Array | None:
        """Each agent's gain from the best report found, unless that is not to be recorded.

        The search has its own coins, so that recording it changes no play.
        """
        model, count = self._model, len(reports)
        if not model.setting.record.regret or model.setting.definition.metrics["regret"] != REGRET:
            return None
        stage, rng = stage_of(model, reports), np.random.default_rng([model.run_seed, model.round])
        regrets = np.full(count, np.nan)
        model.exact_regret &= count <= MOST_REGRETS
        # Each round searches for other agents, so that in time all are.
        for agent in ((spread(count, MOST_REGRETS) + model.round) % count).tolist():
            _, regrets[agent], complete = stage.reply(agent, rng)
            model.exact_regret &= complete
        return regrets


def _slip(model: Any, method: str, duty: str) -> InputError:
    return InputError(f"{type(model).__name__}.{method} must {duty}.")
