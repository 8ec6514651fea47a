"""`compare`: several ways of playing one scenario, on the same private data."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from misreport.base.arrays import spread
from misreport.base.errors import listing
from misreport.base.game import ReportingGame
from misreport.base.tables import Panel
from misreport.scenarios.loading import Source, load
from misreport.scenarios.schema import Scenario
from misreport.sim.arms import arms_of, written_arm
from misreport.sim.building import opened
from misreport.sim.conclusions import spans_of
from misreport.sim.convergence import FEWEST_ROUNDS
from misreport.sim.destinations import Folder, claimed
from misreport.sim.experiments.compare_panels import compare_panels
from misreport.sim.intervals import Figure, interval, paired
from misreport.sim.recorder import ROUND_BYTES, AgentLog, RoundLog
from misreport.sim.replications import replicate
from misreport.sim.results import Answer, Declared, Result, input_hashes
from misreport.sim.simulation import Progress, play, summarise
from misreport.sim.streams import replicated
from misreport.sim.summaries import (
    ArmSummary,
    ComparisonSummary,
    GroupChange,
    Remarks,
    RunSummary,
    from_json,
)

# What is kept for the figures: the rounds of some replications, and some agents of the first.
KEPT_REPLICATIONS, KEPT_AGENTS, KEPT_ROUNDS = 20, 200, 50
STRESS_TEST = "stress test"


class Comparison(Result):
    command = "compare"

    @cached_property
    def typed(self) -> ComparisonSummary:
        return from_json(ComparisonSummary, self.summary)

    def _findings(self) -> list[str]:
        compared, words = self.typed, self.wording
        findings = (words.usual_arms if compared.usual_arms else words.any_arms)(compared)
        if mixed := [arm.name for arm in compared.arms if arm.events_in_means]:
            findings.append(f"The means of {listing(mixed, 4)} mix play before and after an event.")
        findings += _unsettled(compared)
        if compared.replications == 1:
            findings[0] += " One replication gives no intervals, so no difference counts as clear."
        return findings

    def panels(self) -> list[Panel]:
        shared = compare_panels(
            self.definition, self.typed, self.rounds_covered, self.wording.utility_unit
        )
        return shared + self.wording.panels()


def _unsettled(compared: ComparisonSummary) -> list[str]:
    """The mean of a cycle is no state that play is ever in."""
    cycling, moving = [], []
    for arm in compared.arms:
        if cycles := arm.convergence.get("cycled"):
            cycling.append(f"“{arm.name}” ({cycles} of {compared.replications} replications)")
        elif "settled" not in arm.convergence and arm.rounds >= 2 * FEWEST_ROUNDS:
            moving.append(f"“{arm.name}”")
    found = []
    if cycling:
        found.append(f"Play cycles in {listing(cycling, 4)}, so the means average over a cycle.")
    if moving:
        found.append(f"Play has not settled in {listing(moving, 4)}; more rounds may show a cycle.")
    return found


class StressTest(Declared[Any]):
    """The comparison of a game that has a `stress_test`, where the scenario lists no arms."""

    command = "compare"
    kind = STRESS_TEST


@dataclass(frozen=True, eq=False)
class _Played:
    """Only an arm's first replication has the last three."""

    summary: RunSummary
    rounds: pa.Table | None = None
    agents: pa.Table | None = None
    remarks: Remarks = field(default_factory=Remarks)
    sketch: dict[str, Any] = field(default_factory=dict)
    background: dict[str, Any] = field(default_factory=dict)


def compare(
    scenario: Source,
    *,
    seed: int | None = None,
    rounds: int | None = None,
    replications: int | None = None,
    jobs: int | None = None,
    out: Folder | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Comparison | StressTest:
    """Play each arm on the same private data.

    Args:
        scenario: A bundled name, a path, a mapping or a loaded `Scenario`.
        seed: Replaces the scenario's seed.
        rounds: Replaces the scenario's number of rounds.
        replications: Replaces the scenario's number of replications.
        jobs: How many processes to use. By default, every core if the work is long enough.
        out: A folder to write the result to. Without one, nothing is written.
        overwrite: Whether to replace what an earlier command wrote there.
        progress: Is called with the number of steps done, and the number in all.

    Returns:
        A `Result` with 95% intervals for the metrics and for their paired differences.

    Example:
        >>> compared = misreport.compare("ta-strike", rounds=5, replications=2)
        >>> [arm["name"] for arm in compared.summary["arms"]][:3]
        ['erm truthful', 'erm best-response', 'erm exaggerate']
    """
    loaded = load(scenario, seed=seed, rounds=rounds, replications=replications)
    if (own := loaded.definition.stress_test) is not None and not loaded.arms:
        with claimed(out, overwrite, loaded.paths()) as folder:
            return StressTest.of(loaded, own.answer(loaded, jobs, progress)).saved(folder)
    arms = arms_of(loaded)
    inputs = input_hashes(loaded, *arms.values())
    with claimed(out, overwrite, inputs) as folder:
        if folder is not None:
            kept = sum(arm.rounds for arm in arms.values())
            kept *= min(KEPT_REPLICATIONS, loaded.replications)
            folder.check_room(kept * ROUND_BYTES, "Use fewer rounds or replications.")
        played = replicate(_play, arms, loaded.replications, jobs, progress)
        return _comparison(loaded, arms, played, inputs).saved(folder)


def _comparison(
    loaded: Scenario,
    arms: dict[str, Scenario],
    played: dict[str, list[_Played]],
    inputs: dict[str, str],
) -> Comparison:
    game, firsts = loaded.definition, [runs[0] for runs in played.values()]
    summaries = {name: [run.summary for run in runs] for name, runs in played.items()}
    headline = game.headline(set.intersection(*(set(run.summary.metrics) for run in firsts)))
    compared = ComparisonSummary(
        rounds=loaded.rounds,
        warmup=loaded.warmup,
        spans=spans_of(arms.values()),
        replications=loaded.replications,
        usual_arms=not loaded.arms,
        baseline=next(iter(arms)),
        as_written=None if loaded.arms else written_arm(loaded, arms),
        headline=headline,
        arms=[_arm(game, name, summaries, headline) for name in arms],
        changes={} if loaded.arms else game.usual_arms(loaded),
        advice=None if loaded.arms else game.advice(loaded),
        sampled=any(run.summary.sampled for run in firsts),
    )
    answer = Answer(
        {**vars(compared), **firsts[0].background},
        sum((run.remarks for run in firsts), Remarks()),
        {"arms": {name: runs[0].sketch for name, runs in played.items()}},
        _tables(played),
    )
    return Comparison.of(loaded, answer, inputs=inputs)


def _play(arm: Scenario, replication: int) -> _Played:
    with opened(replicated(arm, replication), paired=True) as model:
        log, agents = RoundLog(), None
        if not replication and arm.record.agents:
            every = -(-arm.rounds // (KEPT_ROUNDS * arm.record.every))
            agents = AgentLog(model, None, spread(len(model.groups.of), KEPT_AGENTS), every)
        play(model, log, agents)
        rounds = log.columns()
        kept = pa.table(rounds) if replication < KEPT_REPLICATIONS else None
        more = () if replication else (model.remarks(), model.sketch(), model.background())
        return _Played(summarise(model, rounds), kept, agents and agents.close(), *more)


def _arm(
    game: ReportingGame, name: str, summaries: dict[str, list[RunSummary]], headline: str
) -> ArmSummary:
    runs, baseline = summaries[name], next(iter(summaries.values()))

    def each(these: list[RunSummary], metric: str) -> list[Figure]:
        return [summary.figure(metric) for summary in these]

    def overall(metric: str) -> list[Figure]:
        """A worst case is the worst of all the replications, as it is of a run's rounds."""
        if game.metrics[metric].worst_case:
            return [np.max([summary.metrics[metric] for summary in runs])] * len(runs)
        return each(runs, metric)

    def change(group: str) -> GroupChange:
        own, base = ([s.groups.get(group, np.nan) for s in these] for these in (runs, baseline))
        return GroupChange(interval(own), paired(own, base))

    first, verdicts = runs[0], [summary.convergence.verdict for summary in runs]
    shared = [metric for metric in first.metrics if metric in baseline[0].metrics]
    others = {other: each(theirs, headline) for other, theirs in summaries.items() if other != name}
    return ArmSummary(
        name=name,
        rounds=first.rounds,
        warmup=first.warmup,
        events_in_means=first.events_in_means,
        metrics={metric: interval(overall(metric)) for metric in first.metrics},
        differences={
            metric: paired(each(runs, metric), each(baseline, metric)) for metric in shared
        },
        versus={other: paired(each(runs, headline), theirs) for other, theirs in others.items()},
        groups={group: change(group) for group in first.groups},
        convergence={verdict: verdicts.count(verdict) for verdict in sorted(set(verdicts))},
        segments=_estimated([summary.segments or {} for summary in runs]),
    )


def _estimated(replications: list[Any]) -> Any:
    """Nested tables of numbers, one for each replication, as one of estimates."""
    if not isinstance(first := replications[0], dict):
        return interval(replications)
    return {key: _estimated([each[key] for each in replications]) for key in first}


def _tables(played: dict[str, list[_Played]]) -> dict[str, pa.Table]:
    parts: dict[str, list[pa.Table]] = {"runs": [], "rounds": [], "agents": []}
    for name, runs in played.items():
        rows = [{"arm": name, "replication": k, **r.summary.row()} for k, r in enumerate(runs)]
        parts["runs"].append(pa.Table.from_pylist(rows))
        for number, outcome in enumerate(runs):
            for kind, table in (("rounds", outcome.rounds), ("agents", outcome.agents)):
                if table is not None:
                    table = table.add_column(0, "replication", pa.repeat(number, len(table)))
                    parts[kind].append(table.add_column(0, "arm", pa.repeat(name, len(table))))
    return {
        kind: pa.concat_tables(tables, promote_options="default")
        for kind, tables in parts.items()
        if tables
    }
