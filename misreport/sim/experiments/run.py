"""`run`: one simulation, with its records."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import pyarrow as pa

from misreport.base.errors import listing
from misreport.base.metrics import MISSING, number_text
from misreport.base.tables import Panel
from misreport.scenarios.loading import Source, load
from misreport.sim.building import opened
from misreport.sim.destinations import Folder, claimed
from misreport.sim.folders import ResultFolder
from misreport.sim.model import ReportingModel
from misreport.sim.recorder import AgentLog, RoundLog, check_size
from misreport.sim.results import Answer, Result
from misreport.sim.simulation import Progress, play, summarise
from misreport.sim.summaries import RunSummary

CHECKPOINT_SECONDS = 2.0
VERDICTS = {"settled": "settled", "cycled": "cycled", "neither": "neither settled nor cycled"}


class Run(Result):
    command = "run"

    @cached_property
    def typed(self) -> RunSummary:
        return RunSummary.from_json(self.summary, self.definition.metrics)

    def shown(self, name: str) -> str:
        """A metric's value as the table has it."""
        metric, means = self.definition.metrics[name], self.typed.metrics
        return metric.show(means.get(name)) if metric.is_shown(means) else MISSING

    def _findings(self) -> list[str]:
        run = self.typed
        findings = self.wording.run(run)
        if events := run.events_in_means:
            findings.append(
                f"These means mix play before and after round {listing(events, 4)}. Set warmup = "
                f"{events[-1] - 1} to see only the play after it."
            )
        if run.rounds > 1:
            findings.append(f"Play {VERDICTS[run.convergence.verdict]}: {run.convergence.how}.")
        if self.summary["partial"]:
            findings[0] = (
                f"This run is partial: it stopped after round {run.rounds:,}. {findings[0]}"
            )
        return findings

    def panels(self) -> list[Panel]:
        run, game = self.typed, self.definition
        metrics = {name: game.metrics[name] for name in run.metrics}
        worded = self.wording.in_own_words
        rows = [(m.label, self.shown(n), m.unit, worded(m.meaning)) for n, m in metrics.items()]
        span = f"Means over {run.rounds_covered}"
        panels = [Panel(span, ("Metric", "Value", "Unit", "Meaning"), rows, words=(0, 2, 3))]
        panels += self.wording.panels()
        if len(run.groups) > 2:
            utilities = [(name, number_text(utility)) for name, utility in run.groups.items()]
            panels.append(Panel("Utility by group", ("Group", "Utility"), utilities, f"{span}."))
        return panels


def run(
    scenario: Source,
    *,
    seed: int | None = None,
    rounds: int | None = None,
    out: Folder | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Run:
    """Simulate a scenario.

    Records stream to `out`. A run that is cut short leaves its finished rounds there, marked as
    partial, unless it was to replace an earlier result. That result then stays.

    Args:
        scenario: A bundled name, a path, a mapping or a loaded `Scenario`.
        seed: Replaces the scenario's seed.
        rounds: Replaces the scenario's number of rounds.
        out: A folder to write the result to. Without one, nothing is written.
        overwrite: Whether to replace what an earlier command wrote there.
        progress: Is called with the number of steps done, and the number in all.

    Returns:
        A `Result` with the DataFrames `rounds` and `agents`.

    Example:
        >>> played = misreport.run("ta-strike", rounds=5)
        >>> len(played.rounds), len(played.agents)
        (5, 60)
    """
    loaded = load(scenario, seed=seed, rounds=rounds)
    with claimed(out, overwrite, loaded.paths(), loaded.definition.run_files) as folder:
        # Building millions of agents takes a while, so what is known already is checked first.
        check_size(loaded, loaded.known_agents() or 0, folder)
        with opened(loaded) as model:
            return _recorded(model, folder, progress)


def _recorded(model: ReportingModel, folder: ResultFolder | None, progress: Progress | None) -> Run:
    log = RoundLog()
    agents = AgentLog(model, folder) if model.setting.record.agents else None
    checkpoints = _Checkpoints(model, log, folder)

    def after_round() -> None:
        checkpoints.keep()
        if progress is not None:
            progress(model.round, model.setting.rounds)

    def saved(partial: bool) -> Run:
        return snapshot(model, log, agents and agents.close(), partial).saved(folder, not partial)

    try:
        play(model, log, agents, after_round)
    except BaseException:
        if folder and log.count:
            with suppress(OSError):
                checkpoints.keep(now=True)
                saved(partial=True)
        raise
    return saved(partial=False)


class _Checkpoints:
    """The finished rounds are saved every few seconds, so that even a kill leaves them readable."""

    def __init__(self, model: ReportingModel, log: RoundLog, folder: ResultFolder | None) -> None:
        self._model, self._log, self._folder = model, log, folder
        self._due: float | None = None

    def keep(self, now: bool = False) -> None:
        began = time.monotonic()
        if self._folder is None or not (now or self._due is None or began >= self._due):
            return
        so_far = snapshot(self._model, self._log, None, partial=True)
        so_far.saved(self._folder, whole=False)
        ended = time.monotonic()
        self._due = ended + max(CHECKPOINT_SECONDS, 20 * (ended - began))


def snapshot(model: ReportingModel, log: RoundLog, agents: Any, partial: bool) -> Run:
    """The result of the rounds played so far. `agents` is what an AgentLog closed with."""
    rounds = log.columns()
    summary = replace(summarise(model, rounds), details=model.details() | model.background())
    tables = {"rounds": pa.table({"round": rounds["round"], **rounds})}
    tables |= {} if agents is None else {"agents": agents}
    spans = [(summary.warmup + 1, summary.rounds)]
    values = {"partial": partial, "spans": spans, **summary.to_json()}
    answer = Answer(values, model.remarks(), model.sketch(), tables, model.files())
    return Run.of(model.setting, answer)
