"""Playing a model to its end, and what its rounds come to."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from misreport.base.arrays import Array, mean_of
from misreport.scenarios.schema import Scenario
from misreport.sim.building import opened
from misreport.sim.convergence import convergence
from misreport.sim.model import ReportingModel
from misreport.sim.recorder import AgentLog, RoundLog
from misreport.sim.summaries import RunSummary

# Told how many steps are done, and of how many.
Progress = Callable[[int, int], None]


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


def simulate(scenario: Scenario, paired: bool = False) -> RunSummary:
    """The summary of one run, with nothing recorded."""
    with opened(scenario, paired) as model:
        play(model, rounds := RoundLog())
        return summarise(model, rounds.columns())


def summarise(model: ReportingModel, rounds: Mapping[str, Array]) -> RunSummary:
    """Means over the rounds after the warm-up, unless a metric or its model says otherwise."""
    setting, count = model.setting, len(rounds["round"])
    warmup = setting.warmup if count > setting.warmup else 0
    counted = {name: values[warmup:] for name, values in rounds.items()}
    means = {
        name: float(counted[name].max()) if metric.worst_case else mean_of(counted[name])
        for name, metric in setting.definition.metrics.items()
        if name in rounds
    }
    shares = dict(_family(counted, "share"))
    return RunSummary(
        seed=model.run_seed,
        rounds=count,
        warmup=warmup,
        agents=len(model.groups.of),
        metrics=means | model.overall(counted, means),
        groups={group: mean_of(values) for group, values in _family(counted, "utility")},
        policy_shares={policy: float(values[-1]) for policy, values in shares.items()},
        events_in_means=sorted({e.round for e in setting.events if warmup + 1 < e.round <= count}),
        shares_changed=any(np.ptp(values) > 0 for values in shares.values()),
        convergence=convergence(model, rounds),
        exact_regret=bool(model.exact_regret) if "regret" in model.columns else None,
        segments=model.segments() or None,
        sampled=model.sampled(),
    )


def _family(rounds: Mapping[str, Array], kind: str) -> Iterator[tuple[str, Array]]:
    for name, values in rounds.items():
        if name.startswith(f"{kind}:"):
            yield name.removeprefix(f"{kind}:"), values
