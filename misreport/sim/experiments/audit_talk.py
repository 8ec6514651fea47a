"""Each group's best deviation in cheap talk, against the rules that its learners end with."""

from typing import Any

import numpy as np

from misreport.agents.policies.base import UserView
from misreport.agents.roster import Cohort
from misreport.arrays import Array, squared_norms
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.scenarios.loading import vary
from misreport.scenarios.schema import Scenario
from misreport.sim.intervals import interval
from misreport.sim.models import TalkModel
from misreport.sim.recorder import RoundLog
from misreport.sim.simulation import Progress, opened, play, summarise
from misreport.sim.sketches import model_sketch

Summary = dict[str, Any]
DRAWN_TYPES = 2000


def examine(scenario: Scenario, progress: Progress | None) -> Summary:
    with opened(vary(scenario, {"record.regret": True})) as model:
        tick = None if progress is None else lambda: progress(model.round, scenario.rounds)
        play(model, log := RoundLog(), after_round=tick)
        rounds = log.columns()
        played = summarise(model, rounds)
        regrets = rounds["learner_regret"][played["warmup"] :]
        names = [name for name in model.groups.names if len(model.groups.members(name))]
        figures = {
            "groups": {name: _deviation(model, model.groups.members(name)) for name in names},
            "rounds": played["rounds"],
            "warmup": played["warmup"],
            "learner_regret": played["learner_regret"],
            "learner_regret_interval": interval(regrets.tolist()),
            "learner_loss": -played["learner_utility"],
        }
        said = model.remarks()
        return {"figures": figures, "sketch": model_sketch(model), **said}


def _deviation(model: TalkModel, members: Array) -> Summary:
    nature = model.talk.nature
    if isinstance(nature, Cloud):
        types, chances = nature.points, nature.probs
    else:
        types = nature.draw(np.random.default_rng(model.run_seed), DRAWN_TYPES)
        chances = np.full(DRAWN_TYPES, 1 / DRAWN_TYPES)
    tried, learners = [], model.columns["learner"]
    for cohort in model.roster.cohorts:
        own = np.intersect1d(cohort.agents, members)
        for learner in np.unique(learners[own]):
            agents = own[learners[own] == learner]
            tried.append((len(agents) / len(members), _try(model, cohort, agents, learner, types)))
    worst = max((found for _, found in tried), key=lambda found: found["gains"].max())
    row = worst["gains"].argmax()
    exact = all(found["exact"] for _, found in tried)
    alike = not model.adapts and not np.ptp(model.columns["bias"][members], axis=0).any()
    whole = isinstance(nature, Cloud) and not nature.sampled and alike
    gainful = worst["gains"][row] > 0
    return {
        "verdict": "manipulable" if gainful else "stable" if exact else "undecided",
        "method": ("every type" if whole else f"{len(types):,} sampled types")
        + ("" if exact else ", by a search of reports"),
        "policies": list(dict.fromkeys(found["policy"] for _, found in tried)),
        "mean_gain": sum(share * chances @ found["gains"] for share, found in tried),
        "share_gaining": sum(share * chances @ (found["gains"] > 0) for share, found in tried),
        "witness": None
        if not gainful
        else {
            "gain": worst["gains"][row],
            **{key: worst[key][row, 0] for key in ("truth", "report", "best_report")},
        },
    }


def _try(
    model: TalkModel, cohort: Cohort[Any], agents: Array, learner: int, types: Array
) -> Summary:
    """Hand each type to one of these agents, and see what it leaves on the table."""
    agents, rule = np.resize(agents, len(types)), model.rules[learner]
    biases = model.columns["bias"][agents]
    view = UserView(agents, types.copy(), biases, rule, model.game, model.streams.policies)
    reports, best = (
        cohort.checked(cohort.policy.report(view), types),
        rule.best_deviations(view.wanted),
    )
    losses = rule.losses(reports, view.wanted)
    gains = losses - rule.losses(best, view.wanted)
    # Rounding is judged type by type, or one far outlier would hide everyone else's gains.
    dust = 1e-9 * (losses + model.game.bias**2) + 1e-28 * squared_norms(view.wanted)
    gains[gains <= dust] = 0.0
    found = {"truth": types, "report": reports, "best_report": best, "gains": gains}
    return {**found, "exact": rule.exact, "policy": str(cohort.policy)}
