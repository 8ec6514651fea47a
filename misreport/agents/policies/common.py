"""The policies that suit any game which states its reports and its utilities."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from misreport.agents.policies.base import CommonPolicy, CommonView
from misreport.agents.policies.choice import exponential_weights, mostly_greedy, updated
from misreport.base.arrays import Array
from misreport.base.ranges import NonNegative, Share

MOST_PASSES = 10


class BestResponse(CommonPolicy, built_in=True):
    """Sees the others' latest reports, and in its turn takes a better one if it finds any."""

    name = "best-response"
    sequential = searches = True

    def choose(self, view: CommonView) -> Array:
        """One pass a round while the private data stays, and otherwise passes until all rest."""
        assert view.stage is not None
        stage = view.stage
        for _ in range(1 if view.is_repeated else MOST_PASSES):
            opening = stage
            for agent in view.agents.tolist():
                if (better := stage.reply(agent, view.rng)[0]) is not None:
                    stage = stage.after(np.array([agent]), better)
            if stage is opening:
                break
        return stage.reports[view.agents]


class _Learning(CommonPolicy):
    """Keeps a score for each way to report, apart for each kind of truth that an agent has had."""

    untried: float

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.scores: list[dict[Hashable, Array]] = [{} for _ in range(count)]

    def choose(self, view: CommonView) -> Array:
        assert view.stage is not None
        options = view.stage.space.alternatives(view.honest)
        scores = np.array(self.scores_of(view, view.stage.space.kinds(view.honest), len(options)))
        return options[self.pick(scores, view.rng), np.arange(len(scores))]

    def scores_of(self, view: CommonView, kinds: Array, options: int) -> list[Array]:
        each = zip(view.agents.tolist(), kinds.tolist(), strict=True)
        return [self.scores[a].setdefault(kind, np.full(options, self.untried)) for a, kind in each]

    def review(self, view: CommonView) -> CommonView:
        """The stage is gone by the time of `learn`, so what is to be learned is noted now."""
        assert view.stage is not None
        options = view.stage.space.alternatives(view.honest).swapaxes(0, 1)
        kinds = view.stage.space.kinds(view.honest)
        return replace(view, stage=None, kinds=kinds, hindsight=self.hindsight(view, options))

    def learn(self, view: CommonView, reports: Array, utilities: Array) -> None:
        assert view.kinds is not None and view.hindsight is not None
        held = self.scores_of(view, view.kinds, view.hindsight.shape[1])
        for scores, seen, utility in zip(held, view.hindsight, utilities, strict=True):
            scores[:] = self.revised(scores, seen, utility)

    def pick(self, scores: Array, rng: np.random.Generator) -> Array:
        raise NotImplementedError

    def hindsight(self, view: CommonView, options: Array) -> Array:
        """What each agent notes of each of its options."""
        raise NotImplementedError

    def revised(self, scores: Array, hindsight: Array, utility: float) -> Array:
        raise NotImplementedError


class Hedge(_Learning, built_in=True):
    """Favours the ways of reporting that would have served it best in recent rounds."""

    name = "hedge"
    searches, untried = True, 0.0

    def __init__(self, discount: Share = 0.8, eagerness: NonNegative = 50.0) -> None:
        self.discount, self.eagerness = discount, eagerness

    def pick(self, scores: Array, rng: np.random.Generator) -> Array:
        """Scores count as shares of their range, so that the units of utility do not matter."""
        spans = np.ptp(scores, axis=1, keepdims=True)
        return exponential_weights(-scores / np.where(spans, spans, 1), self.eagerness, rng)

    def hindsight(self, view: CommonView, options: Array) -> Array:
        """Its gain, had it alone taken that option."""
        assert view.stage is not None
        stage, gains = view.stage, np.empty(options.shape[:2])
        for row, option in np.ndindex(gains.shape):
            agent = view.agents[row : row + 1]
            gain = stage.gains(agent, options[row, option][None])[agent[0]]
            gains[row, option] = gain if abs(gain) > stage.tolerance[agent[0]] else 0.0
        return gains

    def revised(self, scores: Array, hindsight: Array, utility: float) -> Array:
        return self.discount * scores + hindsight


class QLearning(_Learning, built_in=True):
    """Learns the value of each way of reporting from its own utility alone."""

    name = "q-learning"
    untried = np.inf

    def __init__(self, rate: Share = 0.1, exploration: Share = 0.05) -> None:
        self.rate, self.exploration = rate, exploration

    def pick(self, scores: Array, rng: np.random.Generator) -> Array:
        """Each agent tries the options in an order of its own, or all would move as one."""
        untried = np.isinf(scores)
        shuffled = untried * rng.random(scores.shape)
        order = np.where(untried.any(axis=1, keepdims=True), shuffled, scores)
        return mostly_greedy(order, self.exploration, rng)

    def hindsight(self, view: CommonView, options: Array) -> Array:
        """Whether that option is what it sent."""
        assert view.stage is not None
        same = options == view.stage.reports[view.agents][:, None]
        return same.reshape(*options.shape[:2], -1).all(axis=2)

    def revised(self, scores: Array, hindsight: Array, utility: float) -> Array:
        return np.where(hindsight, updated(scores, np.array(utility), self.rate), scores)
