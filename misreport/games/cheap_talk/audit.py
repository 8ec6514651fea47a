"""Each group's best deviation in cheap talk, against the rules that its learners end with."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.agents.own_step import OwnStep
from misreport.base.arrays import Array, squared_norms
from misreport.base.errors import InputError
from misreport.base.game import Command
from misreport.games.cheap_talk.audit_findings import findings, panels
from misreport.games.cheap_talk.model import TalkModel
from misreport.games.cheap_talk.policies.base import UserView
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.scenarios.loading import vary
from misreport.scenarios.schema import Scenario
from misreport.sim.building import opened
from misreport.sim.intervals import interval
from misreport.sim.learner_findings import deviation_verdict
from misreport.sim.model import Observation
from misreport.sim.recorder import RoundLog
from misreport.sim.results import Answer
from misreport.sim.simulation import Progress, play, summarise
from misreport.sim.summaries import Convergence

Summary = dict[str, Any]
DRAWN_TYPES = 2000


def audit(scenario: Scenario, coalition: int, progress: Progress | None) -> Answer:
    """Each group's best deviation, once the scenario's rounds are played."""
    if coalition > 1:
        raise InputError("coalition: cheap-talk users do not affect one another. Leave it out.")
    with opened(vary(scenario, {"record.regret": True})) as model:
        tick = None if progress is None else lambda: progress(model.round, scenario.rounds)
        play(model, log := RoundLog(), after_round=tick)
        rounds = log.columns()
        played = summarise(model, rounds)
        names = [name for name in model.groups.names if len(model.groups.members(name))]
        values = {
            "groups": {
                name: _deviation(model, played.convergence, model.groups.members(name))
                for name in names
            },
            "convergence": vars(played.convergence),
            "rounds": played.rounds,
            "warmup": played.warmup,
            "learner_regret": played.metrics["learner_regret"],
            "learner_regret_interval": interval(rounds["learner_regret"][played.warmup :].tolist()),
            "learner_loss": -played.metrics["learner_utility"],
        }
        if "profit" in played.metrics:
            values.update(profit=played.metrics["profit"], stakes=model.background()["stakes"])
        return Answer(values, model.remarks(), model.sketch())


AUDIT = Command(audit, findings, panels)


@dataclass(frozen=True, eq=False)
class _Trial:
    """What some agents of one policy and one learner leave on the table, type by type."""

    policy: str
    exact: bool
    shares: Array  # of their group
    truth: Array
    report: Array
    best_report: Array
    gains: Array


def _deviation(model: TalkModel, ending: Convergence, members: Array) -> Summary:
    nature = model.talk.nature
    if isinstance(nature, Cloud):
        types, chances = nature.points, nature.probs
    else:
        types = nature.draw(np.random.default_rng(model.run_seed), DRAWN_TYPES)
        chances = np.full(DRAWN_TYPES, 1 / DRAWN_TYPES)
    tried = [
        _try(model, seen, agents, types, chances, len(agents) / len(members))
        for seen in model.observations
        if len(agents := np.intersect1d(seen.view.agents, members))
    ]
    worst = max(tried, key=lambda trial: trial.gains.max())
    row, exact = worst.gains.argmax(), all(trial.exact for trial in tried)
    alike = not model.adapts and not np.ptp(model.columns["bias"][members], axis=0).any()
    whole = isinstance(nature, Cloud) and not nature.sampled and alike
    count = max(len(trial.gains) for trial in tried)
    witness = {key: getattr(worst, key)[row, 0] for key in ("truth", "report", "best_report")}
    gainful = worst.gains[row] > 0
    return {
        "verdict": deviation_verdict(gainful, ending, exact),
        "method": ("every type" if whole else f"{count:,} sampled types")
        + ("" if exact else ", by a search of reports"),
        "policies": list(dict.fromkeys(trial.policy for trial in tried)),
        "mean_gain": sum(trial.shares @ trial.gains for trial in tried),
        "share_gaining": sum(trial.shares @ (trial.gains > 0) for trial in tried),
        "witness": {"gain": worst.gains[row], **witness} if gainful else None,
    }


def _try(
    model: TalkModel, seen: Observation, agents: Array, types: Array, chances: Array, share: float
) -> _Trial:
    """Hand each type to one of these agents. Those with their own step are judged as played."""
    rule, stepping = seen.view.rule, isinstance(seen.cohort.policy, OwnStep)
    if stepping:
        types, chances = model.columns["truth"][agents], np.full(len(agents), 1 / len(agents))
    agents = np.resize(agents, len(types))
    biases = model.columns["bias"][agents]
    view = UserView(agents, types.copy(), biases, rule, model.game, model.streams.policies)
    reports = model.columns["report"][agents] if stepping else model.ask(seen.cohort, view, types)
    rule = rule.facing(biases)
    best, losses = rule.best_deviations(view.wanted), rule.losses(reports, view.wanted)
    gains = losses - rule.losses(best, view.wanted)
    # Rounding is judged type by type, or one far outlier would hide everyone else's gains.
    tolerance = 1e-9 * (losses + model.game.bias**2) + 1e-28 * squared_norms(view.wanted)
    gains[gains <= tolerance] = 0.0
    return _Trial(str(seen.cohort.policy), rule.exact, share * chances, types, reports, best, gains)
