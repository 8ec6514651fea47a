"""`run`: one simulation, with its records."""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from misreport.scenarios.loading import Source, load
from misreport.scenarios.readers.spreadsheet import csv_bytes
from misreport.sim.destinations import Folder, claimed
from misreport.sim.experiments.run_text import run_findings, run_panels
from misreport.sim.experiments.solve_talk import table_figures
from misreport.sim.folders import LABELING, ResultFolder
from misreport.sim.models import CommitteeModel, ReportingModel, TalkModel
from misreport.sim.recorder import AgentLog, RoundLog, check_size
from misreport.sim.results import Panel, Result
from misreport.sim.simulation import Progress, opened, play, summarise
from misreport.sim.sketches import model_sketch

CHECKPOINT_SECONDS = 2.0


@dataclass(frozen=True, eq=False, repr=False)
class Run(Result):
    command = "run"

    def _findings(self) -> list[str]:
        return run_findings(self.summary)

    def panels(self) -> list[Panel]:
        return run_panels(self.summary)


def run(
    scenario: Source,
    *,
    seed: int | None = None,
    rounds: int | None = None,
    out: Folder | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Run:
    """Simulate a scenario. With `out`, records stream to that folder, and a run that is cut short
    leaves its finished rounds there, marked as partial."""
    loaded = load(scenario, seed=seed, rounds=rounds)
    extra_files = [LABELING] if loaded.game == "labeling" else []
    with claimed(out, overwrite, loaded.paths(), extra_files) as folder:
        # Building millions of agents takes a while, so what is known already is checked first.
        check_size(loaded, sum(group.count for group in getattr(loaded, "users", ())), folder)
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
        return snapshot(model, log, agents and agents.close(), partial).saved(folder, anew=False)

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
    """The finished rounds are saved every few seconds, so that even a kill leaves them readable.

    An old result is removed only once the new run has a round to show.
    """

    def __init__(self, model: ReportingModel, log: RoundLog, folder: ResultFolder | None) -> None:
        self._model, self._log, self._folder = model, log, folder
        self._due: float | None = None

    def keep(self, now: bool = False) -> None:
        began = time.monotonic()
        if self._folder is None or not (now or self._due is None or began >= self._due):
            return
        so_far = snapshot(self._model, self._log, None, partial=True)
        so_far.saved(self._folder, anew=self._due is None)
        ended = time.monotonic()
        self._due = ended + max(CHECKPOINT_SECONDS, 20 * (ended - began))


def snapshot(model: ReportingModel, log: RoundLog, agents: Any, partial: bool) -> Run:
    """The result of the rounds played so far. `agents` is what an AgentLog closed with."""
    rounds = log.columns()
    figures = {"partial": partial, **summarise(model, rounds)}
    tables = {"rounds": pa.table({"round": rounds["round"], **rounds})}
    files = {}
    if isinstance(model, TalkModel):
        figures.update(table_figures(model.talk, model.game))
    if isinstance(model, CommitteeModel):
        figures["chosen"] = _chosen(model)
        if model.setting.game == "labeling":
            files[LABELING] = _labeling(model, figures["chosen"])
    return Run.of(
        model.setting,
        figures,
        sketch=model_sketch(model),
        tables=tables if agents is None else {**tables, "agents": agents},
        files=files,
        **model.remarks(),
    )


def _chosen(model: CommitteeModel) -> dict[str, Any]:
    """The concept that the last round's lottery drew."""
    lottery, concept, dictator = (
        getattr(model.committee, k) for k in ("lottery", "concept", "dictator")
    )
    same = (lottery.concepts == concept).all(axis=1)
    chosen = {
        "concept": model.truth.concepts.describe(concept),
        "chance": float(
            lottery.chances[same].sum() if dictator is None else lottery.chances[dictator]
        ),
        "dictator": None if dictator is None else model.profile.names[dictator],
        "risk": model.truth.risk(concept),
    }
    if dictator is not None and not model.truth.shared:
        chosen["unlabelled"] = np.isnan(model.truth.reports[dictator]).sum()
    if (gold := model.electorate.population.gold) is not None:
        chosen["accuracy"] = 1 - np.nanmean(np.abs(concept - gold))
    return chosen


def _labeling(model: CommitteeModel, chosen: dict[str, Any]) -> bytes:
    import pandas as pd

    committee, population = model.committee, model.electorate.population
    assert committee.concept is not None and committee.lottery is not None
    spelt = dict(enumerate(population.spellings))
    columns = {
        "item": model.profile.items.names,
        "label": [spelt[round(label)] for label in committee.concept.tolist()],
        "concept": chosen["concept"],
        "dictator": chosen["dictator"],
        "chance": chosen["chance"],
        "chance_positive": committee.lottery.mean.round(12),
    }
    if population.gold is not None:
        columns["truth"] = [spelt.get(label) for label in population.gold.tolist()]
    return csv_bytes(pd.DataFrame(columns))
