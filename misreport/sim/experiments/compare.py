"""`compare`: several ways of playing one scenario, on the same private data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from misreport.arrays import spread
from misreport.scenarios.loading import Source, load
from misreport.scenarios.schema import Scenario
from misreport.sim.arms import arms_of, written_arm
from misreport.sim.conclusions import headline, spans_of
from misreport.sim.destinations import Folder, claimed
from misreport.sim.experiments.compare_text import compare_findings, compare_panels
from misreport.sim.experiments.solve_talk import table_figures
from misreport.sim.intervals import interval, paired
from misreport.sim.metrics import metrics_in
from misreport.sim.models import TalkModel
from misreport.sim.recorder import ROUND_BYTES, AgentLog, RoundLog
from misreport.sim.replications import replicate
from misreport.sim.results import Panel, Result, input_hashes
from misreport.sim.simulation import Progress, opened, play, run_row, summarise
from misreport.sim.sketches import model_sketch
from misreport.sim.streams import replicated

# What is kept for the figures: the rounds of some replications, and some agents of the first.
KEPT_REPLICATIONS, KEPT_AGENTS, KEPT_ROUNDS = 20, 200, 50


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    command = "compare"

    def _findings(self) -> list[str]:
        return compare_findings(self.summary)

    def panels(self) -> list[Panel]:
        return compare_panels(self.summary, self.rounds_covered)


@dataclass(frozen=True, eq=False)
class _Played:
    summary: dict[str, Any]
    rounds: pa.Table | None = None
    agents: pa.Table | None = None
    extras: dict[str, Any] | None = None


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
) -> Comparison:
    """Run each arm on the same draws, with 95% intervals for metrics and paired differences."""
    loaded = load(scenario, seed=seed, rounds=rounds, replications=replications)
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
    summaries = {name: [outcome.summary for outcome in runs] for name, runs in played.items()}
    extras = {name: runs[0].extras or {} for name, runs in played.items()}
    first = next(iter(extras.values()))
    measured = set.intersection(*(set(runs[0]) for runs in summaries.values()))
    ranked_by = headline(loaded.game, measured)
    figures = {
        "rounds": loaded.rounds,
        "warmup": loaded.warmup,
        "spans": spans_of(arms.values()),
        "replications": loaded.replications,
        "usual_arms": not loaded.arms,
        "baseline": next(iter(arms)),
        "as_written": None if loaded.arms else written_arm(loaded, arms),
        "headline": ranked_by,
        "arms": [_arm(name, summaries, ranked_by) for name in arms],
        **first["figures"],
    }
    return Comparison.of(
        loaded,
        figures,
        inputs=inputs,
        notes=[note for extra in extras.values() for note in extra["notes"]],
        warnings=[warning for extra in extras.values() for warning in extra["warnings"]],
        sketch={"arms": {name: extra["sketch"] for name, extra in extras.items()}},
        tables=_tables(played),
    )


def _play(arm: Scenario, replication: int) -> _Played:
    with opened(replicated(arm, replication)) as model:
        log, agents, extras = RoundLog(), None, None
        if not replication and arm.record.agents:
            every = -(-arm.rounds // (KEPT_ROUNDS * arm.record.every))
            agents = AgentLog(model, None, spread(len(model.groups.of), KEPT_AGENTS), every)
        play(model, log, agents)
        rounds = log.columns()
        if not replication:
            talks = isinstance(model, TalkModel)
            figures = table_figures(model.talk, model.game) if talks else {}
            extras = {**model.remarks(), "sketch": model_sketch(model), "figures": figures}
        summary = summarise(model, rounds)
        kept = pa.table(rounds) if replication < KEPT_REPLICATIONS else None
        return _Played(summary, kept, agents and agents.close(), extras)


def _arm(name: str, summaries: dict[str, list[dict[str, Any]]], ranked_by: str) -> dict[str, Any]:
    runs, baseline = summaries[name], next(iter(summaries.values()))

    def each(these: list[dict[str, Any]], metric: str) -> list[float]:
        return [summary[metric] for summary in these]

    def utilities(these: list[dict[str, Any]], group: str) -> list[float]:
        return [summary["groups"].get(group, np.nan) for summary in these]

    metrics = metrics_in(runs[0])
    verdicts = [summary["convergence"]["verdict"] for summary in runs]
    groups = {
        group: {
            "utility": interval(utilities(runs, group)),
            "difference": paired(utilities(runs, group), utilities(baseline, group)),
        }
        for group in runs[0]["groups"]
    }
    estimates = {metric: interval(each(runs, metric)) for metric in metrics}
    if "bound" in estimates:
        # A worst case is the worst of all the replications, as it is of a run's rounds.
        estimates["bound"] = interval([np.max(each(runs, "bound"))] * len(runs))
    return {
        "name": name,
        **{key: runs[0][key] for key in ("rounds", "warmup", "events_in_means")},
        "metrics": estimates,
        "differences": {
            m: paired(each(runs, m), each(baseline, m)) for m in metrics if m in baseline[0]
        },
        "versus": {
            other: paired(each(runs, ranked_by), each(theirs, ranked_by))
            for other, theirs in summaries.items()
            if other != name
        },
        "groups": groups,
        "convergence": {verdict: verdicts.count(verdict) for verdict in sorted(set(verdicts))},
    }


def _tables(played: dict[str, list[_Played]]) -> dict[str, pa.Table]:
    parts: dict[str, list[pa.Table]] = {"runs": [], "rounds": [], "agents": []}
    for name, runs in played.items():
        rows = [{"arm": name, "replication": k, **run_row(r.summary)} for k, r in enumerate(runs)]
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
