"""Playing a model to its end, and what its rounds come to."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from misreport.arrays import Array
from misreport.mechanisms.classification.poll import approximation_ratio
from misreport.own_code import located
from misreport.scenarios.schema import Scenario
from misreport.scenarios.talk import information
from misreport.sim.convergence import convergence
from misreport.sim.metrics import METRICS, metrics_in
from misreport.sim.models import ReportingModel, TalkModel, build_model
from misreport.sim.recorder import AgentLog, RoundLog

# Told how many steps are done, and of how many.
Progress = Callable[[int, int], None]


@contextmanager
def opened(scenario: Scenario) -> Iterator[Any]:
    """The scenario's model, freed afterwards. Errors inside name the scenario."""
    with scenario.blamed(), closing(build_model(scenario)) as model, located():
        yield model


def play(
    model: ReportingModel,
    rounds: RoundLog,
    agents: AgentLog | None = None,
    after_round: Callable[[], None] | None = None,
) -> None:
    while model.round < model.setting.rounds:
        model.step()
        if agents is not None:
            agents.add(model)
        rounds.add(model.metrics)
        if after_round is not None:
            after_round()


def simulate(scenario: Scenario) -> dict[str, Any]:
    """The summary of one run, with nothing recorded."""
    with opened(scenario) as model:
        play(model, rounds := RoundLog())
        return summarise(model, rounds.columns())


def summarise(model: ReportingModel, rounds: Mapping[str, Array]) -> dict[str, Any]:
    """Means over the rounds after the warm-up.

    The ratio and the information are ratios of means, and the bound is the largest.
    """
    count = len(rounds["round"])
    warmup = model.setting.warmup if count > model.setting.warmup else 0
    summary: dict[str, Any] = {"seed": model.run_seed, "rounds": count, "warmup": warmup}
    summary["agents"] = len(model.groups.of)
    summary.update({name: _mean(rounds[name][warmup:]) for name in METRICS if name in rounds})
    if "information" in summary:
        losses = (_mean(rounds[name][warmup:]) for name in ("axis_loss", "blind_loss"))
        summary["information"] = information(*losses)
    if "learner_regret" in summary:
        summary["learner_regret"] = max(0.0, summary["learner_regret"])
    if "ratio" in summary:
        summary["ratio"] = approximation_ratio(summary["risk"], summary["optimal_risk"])
        summary["bound"] = float(rounds["bound"][warmup:].max())
        summary["mechanism"] = str(rounds["mechanism"][-1])
    summary["groups"] = {g: _mean(values[warmup:]) for g, values in _family(rounds, "utility")}
    summary["policy_shares"] = {p: float(values[-1]) for p, values in _family(rounds, "share")}
    if isinstance(model, TalkModel):
        summary["learners"] = {learner.group: str(learner.policy) for learner in model.learners}
    switches = [
        e.round for e in getattr(model.setting, "events", ()) if warmup + 1 < e.round <= count
    ]
    summary["events_in_means"] = sorted(set(switches))
    summary["shares_changed"] = any(np.ptp(v[warmup:]) > 0 for _, v in _family(rounds, "share"))
    summary["convergence"] = convergence(model, rounds)
    if model.setting.record.regret:
        summary["exact_regret"] = bool(model.exact_regret)
    return summary


def run_row(summary: dict[str, Any]) -> dict[str, Any]:
    """A run's summary as one flat row."""
    row = {"seed": summary["seed"], **{name: summary[name] for name in metrics_in(summary)}}
    return {**row, "convergence": summary["convergence"]["verdict"]}


def _family(rounds: Mapping[str, Array], kind: str) -> Iterator[tuple[str, Array]]:
    for name, values in rounds.items():
        if name.startswith(f"{kind}:"):
            yield name.removeprefix(f"{kind}:"), values


def _mean(values: Array) -> float:
    given = values[~np.isnan(values)]
    if len(given) and given.min() == given.max():
        return float(given[0])  # a constant's mean, free of rounding
    return float(given.mean()) if len(given) else np.nan
