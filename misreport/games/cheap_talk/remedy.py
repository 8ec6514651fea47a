"""`remedy` for cheap talk: each rule, scored on the types that users hold."""

from functools import cached_property
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.base.game import Command
from misreport.games.cheap_talk.earnings import Earnings
from misreport.games.cheap_talk.equilibria import Values, is_sampled
from misreport.games.cheap_talk.ranking import TalkRanking
from misreport.games.cheap_talk.remedy_rules import Rules, deployments
from misreport.games.cheap_talk.schema import TalkScenario
from misreport.games.cheap_talk.stakes import stakes_values
from misreport.games.cheap_talk.talk import GAME_KEYS, talk_of
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.mechanisms.cheap_talk.rules import Rule
from misreport.mechanisms.remedies import KINDS
from misreport.scenarios.memory import fingerprint, remembered
from misreport.sim.conclusions import players_of
from misreport.sim.intervals import interval
from misreport.sim.ranking import ranking
from misreport.sim.remedies import Ladder
from misreport.sim.results import Answer
from misreport.sim.simulation import Progress
from misreport.sim.summaries import Remarks


def remedy(scenario: TalkScenario, progress: Progress | None) -> Answer:
    scored = _Scored(scenario, progress)
    talk, rules = scored.talk, Rules(scored.talk)
    entries = {
        name: scored.values(name) | rules.entry(each.rule) for name, each in scored.solved.items()
    }
    ranked = ranking(
        TalkRanking,
        scored.solved,
        entries,
        scored.informed(),
        scored.ladder,
        players=players_of(scenario),
        left_out=scored.left_out,
        held_out=is_sampled(talk),
        deviation=talk.game.prior.line.variance**0.5,
        bias=talk.sign * talk.game.bias,
        axis=talk.axis.direction if len(talk.axis.direction) > 1 else None,
        **(stakes_values(scenario, talk) | scored.recovery() if scored.earnings else {}),
    )
    notes = [*talk.notes(), *_assumptions(scenario)]
    sketch = {"rules": {name: rules.sketch(each.rule) for name, each in scored.solved.items()}}
    return Answer(ranked, Remarks(notes, talk.warnings()), sketch)


REMEDY = Command(remedy, TalkRanking)


def best_without_checks(scenario: TalkScenario) -> str:
    with scenario.blamed():
        content = f"remedy {fingerprint(scenario, *GAME_KEYS)}"
        return remembered(content, lambda: _Scored(scenario, None).ladder.best(checks=False))


def _assumptions(scenario: TalkScenario) -> list[str]:
    biased: list[Any] = [*scenario.users, *scenario.events]
    notes = ["A user who is indifferent is taken to do as the rule expects."]
    if any(each.bias is not None for each in biased) or any(e.noise for e in scenario.events):
        notes.append(
            "Remedies are for the scenario's own bias and noise, not a group's or event's."
        )
    return notes


class _Scored:
    """A sampled prior's rules are scored on held-out models, and with stakes on held-out rows."""

    def __init__(self, scenario: TalkScenario, progress: Progress | None) -> None:
        self._scenario, self.talk = scenario, talk_of(scenario)
        self._remedies = self.talk.game.remedies
        self.solved, self.left_out = self._remedies.all(progress)

    @cached_property
    def _losses(self) -> dict[str, tuple[Array, Array]]:
        """The learner's and the user's, for each held-out model."""
        if not is_sampled(self.talk):
            return {}
        nature = self.talk.nature
        assert isinstance(nature, Cloud)
        return {n: self._remedies.losses(r.rule, nature.points) for n, r in self.solved.items()}

    @cached_property
    def earnings(self) -> dict[str, Earnings]:
        if self._scenario.stakes is None:
            return {}
        rules = {id(each.rule): each.rule for each in self.solved.values()}
        earned = {key: self._earned(rule) for key, rule in rules.items()}
        return {name: earned[id(each.rule)] for name, each in self.solved.items()}

    def _earned(self, rule: Rule) -> Earnings:
        talk, checks = self.talk, self._scenario.checks
        assert talk.decisions is not None and isinstance(talk.nature, Cloud)
        decisions, (models, chances, paid) = (
            talk.decisions,
            deployments(talk.game, rule, talk.nature.points),
        )
        models = talk.axis.turn(talk.deployed(models, talk.game.bias_vector))

        def approvals(supplier: int, rows: Array) -> Array:
            drawn = np.flatnonzero(chances[supplier])
            approved = [decisions.approved(models[supplier, place], rows) for place in drawn]
            return chances[supplier, drawn] @ np.array(approved)

        return decisions.earnings(approvals, paid * checks.cost if checks else None)

    @cached_property
    def _honest(self) -> Earnings:
        """What the learner's own choice earns when it knows the truth."""
        talk = self.talk
        assert talk.decisions is not None and isinstance(talk.nature, Cloud)
        decisions = talk.decisions
        models = talk.axis.turn(talk.deployed(talk.nature.points, talk.game.bias_vector))
        return decisions.earnings(lambda supplier, rows: decisions.approved(models[supplier], rows))

    @cached_property
    def ladder(self) -> Ladder:
        if self.earnings:
            profits = {name: earned.mean for name, earned in self.earnings.items()}
            return Ladder(profits, self._honest.mean, 1e-12 * abs(self._honest.mean))
        utilities = {name: each.learner_utility for name, each in self.solved.items()}
        utilities |= {name: 0.0 - float(each[0].mean()) for name, each in self._losses.items()}
        return Ladder(utilities, 0.0, self._remedies.tolerance)

    def values(self, name: str) -> Values:
        values: Values = {}
        if self._losses:
            learner, user = self._losses[name]
            gain = interval((self._losses[self.ladder.baseline][0] - learner).tolist())
            values.update(learner_utility=-learner.mean(), user_utility=-user.mean())
            values["gain_interval"] = gain.low, gain.high
        return values | (self._profit(self.earnings[name]) if self.earnings else {})

    def informed(self) -> Values:
        values = {"learner_utility": 0.0, "user_utility": -(self.talk.game.bias**2)}
        return values | (self._profit(self._honest) if self.earnings else {})

    def _profit(self, earned: Earnings) -> Values:
        unaided = self.earnings[self.ladder.baseline]
        gain, share = (
            (earned - unaided).estimate(),
            (earned - unaided).share_of(self._honest - unaided),
        )
        return {
            "profit": earned.mean,
            "approval_rate": earned.approval_rate,
            "gain_interval": (gain.low, gain.high),
            "won_back_interval": None if share.low is None else (share.low, share.high),
        }

    def recovery(self) -> Values:
        """How the best remedy that needs no checks stands against each simpler one."""
        best = self.ladder.best(checks=False)
        simpler = [name for name in list(KINDS)[: list(KINDS).index(best)] if name in self.solved]
        leads = {name: (self.earnings[best] - self.earnings[name]).estimate() for name in simpler}
        return {"lead_over_simpler": leads}
