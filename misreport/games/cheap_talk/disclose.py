"""`disclose`: the table that serves its owner best against the scenario's learner."""

import copy
import io
from collections.abc import Mapping
from dataclasses import astuple
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from misreport.base.arrays import Array
from misreport.base.atomic import claimed_file, write_bytes
from misreport.base.errors import InputError, blame, listing
from misreport.base.tables import Panel
from misreport.games.cheap_talk.built_game import BuiltGame, built_game
from misreport.games.cheap_talk.dataset import Dataset
from misreport.games.cheap_talk.lending.approvals import segment_of, segment_words
from misreport.games.cheap_talk.lending.decisions import Decisions
from misreport.games.cheap_talk.lending.scores import trainer_of
from misreport.games.cheap_talk.protection import Outcomes, Protection
from misreport.games.cheap_talk.schema import Bootstrapped, TalkScenario
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.remedies.rules import LevelOnly, RandomRule, unwrapped
from misreport.mechanisms.cheap_talk.rules import Channel, Rule, on_axis
from misreport.mechanisms.training import Trainer
from misreport.mechanisms.training.calibration import Calibration
from misreport.mechanisms.training.relabel import Relabeling, check_supported, relabelings
from misreport.scenarios.readers.spreadsheet import csv_bytes
from misreport.scenarios.readers.table import Table
from misreport.scenarios.readers.words import spelt
from misreport.sim.building import opened
from misreport.sim.destinations import Folder
from misreport.sim.results import Answer, Result
from misreport.sim.summaries import Remarks, from_json

DISCLOSED = "disclosed.csv"
ALL = "all rows"
MATERIAL = 0.25  # the share of the harm that a table must undo, to be worth changing labels for
NOTICEABLE = 0.01  # a gap in approvals
NOT_CSV = (".xlsx", ".xls", ".parquet", ".gz", ".zip", ".tsv")


class Disclosure(Result):
    command = "disclose"

    @cached_property
    def table(self) -> Any:
        """The table to hand over, as a DataFrame."""
        header, separator = 0 if self.summary["header"] else None, self.summary["separator"]
        content = io.BytesIO(self.files[DISCLOSED])
        return pd.read_csv(content, header=header, sep=separator, dtype=self.sketch["types"])

    @cached_property
    def typed(self) -> Protection:
        return from_json(Protection, self.summary)

    def _findings(self) -> list[str]:
        return [self.typed.answer()]

    def panels(self) -> list[Panel]:
        return self.typed.panels()


def disclose(loaded: TalkScenario, out: Folder | None, overwrite: bool) -> Disclosure:
    if out is not None and Path(out).suffix.lower() in NOT_CSV:
        raise InputError(f"{out}: the table is written as CSV. Name a .csv file.")
    with claimed_file(out, overwrite, [loaded.origin, *loaded.paths()]) as path:
        disclosure = _disclosure(loaded)
        if path is not None:
            write_bytes(path, disclosure.files[DISCLOSED])
    return disclosure


def _disclosure(loaded: TalkScenario) -> Disclosure:
    with loaded.blamed():
        if not isinstance(loaded.prior, Bootstrapped):
            raise InputError("disclose needs a cheap-talk scenario with a table in prior.data.")
        built = built_game(loaded)
        source = _Source(built)
        with blame("prior.model"):
            check_supported(source.trainer)
        learner, game, rule = _opponent(loaded)
        labels, found = _answered(built, source, learner, game, rule)
    table, dataset = source.table, source.dataset
    cells = _rewritten(table, dataset, labels)
    content = csv_bytes(cells, table.has_header, found.separator, table.newline)
    notes, warnings = list(dataset.notes), list(dataset.warnings)
    unused = [c for c in table.columns if c != dataset.target and c not in dataset.features]
    if unused and found.protects:
        warnings.append(
            "Columns that the model does not use are copied unchanged, and may give the new "
            f"labels away: {listing(unused, 8)}."
        )
    if found.protects and not np.isin(labels, range(len(dataset.classes))).all():
        warnings.append(
            "Ridge labels are shifted by fractions, which a reader can tell were edited."
        )
    others = [title for title in table.columns if title != dataset.target and table.is_typed]
    # A text file would lose these types.
    types = {title: "str" for title in others if is_string_dtype(table.cells[title].dropna())}
    types |= {title: "category" for title in others if table.cells[title].dtype == "category"}
    if len(loaded.learners) > 1:
        warnings.append("The scenario has several groups of learners. This answers the first.")
    if game.noise or isinstance(unwrapped(rule, np.zeros((1, 1)))[0], RandomRule):
        notes.append("Losses are expected ones. Approvals leave out any noise, lottery or check.")
    remarks = Remarks(notes, warnings)
    answer = Answer(vars(found), remarks, {"types": types}, files={DISCLOSED: content})
    return Disclosure.of(loaded, answer, f"--out {DISCLOSED}")


class _Source:
    """A table with its model. A lender's type is a correction to that model's calibrated log-odds,
    and it approves a row where they are above the row's break-even in `cuts`."""

    calibration: Calibration | None = None
    cuts: Array | float = 0.0

    def __init__(self, built: BuiltGame) -> None:
        assert built.source is not None
        self.dataset, self.description = built.source.dataset, built.source.description()
        if not isinstance(own := built.source, Decisions):
            self.table, self.features, self.trainer = own.table, own.features, own.trainer
            self.segments = {ALL: np.ones(len(own.features), bool)} if own.dataset.classes else {}
            return
        prior, inputs = own.suppliers.prior, own.loans.inputs
        if prior.score is not None or prior.model not in Trainer.known():
            raise InputError("disclose needs a linear model of ours, such as logistic.", ["prior"])
        self.table, self.segments = own.loans.table, _segments(own, built.where)
        self.features, self.trainer = inputs.design[:, :-1], trainer_of(prior, inputs)
        self.calibration, self.cuts = own.suppliers.scorer.calibration, own.cuts

    def approvals(self, *models: Array) -> dict[str, Outcomes]:
        """By segment, under the model that is wanted and the two that would be deployed."""
        if not self.segments:
            return {}
        margins = np.array([self.trainer.margins(model, self.features) for model in models])
        approved = (self.calibration or Calibration()).log_odds(margins) > self.cuts
        segments = self.segments.items()
        return {name: Outcomes(*approved[:, rows].mean(axis=1)) for name, rows in segments}


def _segments(decisions: Decisions, where: Mapping[str, Any]) -> dict[str, Array]:
    """The rows that the bias is about come first."""
    members, segments = segment_of(decisions.loans, where), {}
    if not members.all():
        segments = {f"rows where {segment_words(where)}": members, "the other rows": ~members}
    segments[ALL] = np.ones(len(members), bool)
    for column, groups in decisions.segments.items():
        for place, name in enumerate(groups.names):
            segments[f"rows where {segment_words({column: name})}"] = groups.of == place
    return segments


class _OpenChannel(Channel):
    """A table may carry any model, so its report is not clipped to the prior's ends."""

    def carry(self, reports: Array, shocks: Array | float = 0.0) -> Array:
        return on_axis(reports, reports[:, 0] + self.blur * shocks)


def _unclipped(rule: Rule) -> Rule:
    if isinstance(rule, LevelOnly):
        return LevelOnly(_unclipped(rule.answer))
    rule = copy.copy(rule)
    rule.wire = _OpenChannel(*astuple(rule.wire))
    return rule


def _opponent(scenario: TalkScenario) -> tuple[str, Game, Rule]:
    """The first learner's policy, the game, and its rule after any learning."""
    with opened(scenario) as model:
        learner = model.learners[0]
        while learner.policy.learns and model.round < scenario.rounds:
            model.step()
        rule = learner.announce(model.game).facing(model.game.bias_vector[None])
        return str(learner.policy), model.game, _unclipped(rule)


def _answered(
    built: BuiltGame, source: _Source, learner: str, game: Game, rule: Rule
) -> tuple[Array, Protection]:
    """Of the labels tried that help, those that score the rows most nearly as wanted."""
    turn, labels, line = built.axis.turn, source.dataset.labels, game.prior.line
    whole = source.trainer.fit_whole(source.features, labels)
    origin, slope = (whole, source.calibration.slope) if source.calibration else (0.0, 1.0)

    def report_of(model: Array) -> Array:
        return turn(slope * (model - origin))

    def model_of(report: Array) -> Array:
        return origin + turn(report) / slope

    def loss(report: Array) -> float:
        return float(rule.losses(report[None], wanted)[0])

    def deployed(report: Array) -> Array:
        return model_of(built.deployed(rule.respond(report[None])[0], game.bias_vector))

    def misscoring(done: Relabeling) -> float:
        models = deployed(report_of(done.after)), ideal
        got, meant = (source.trainer.margins(model, source.features) for model in models)
        return float(np.square(got - meant).mean())

    def approvals(report: Array) -> dict[str, Outcomes]:
        return source.approvals(ideal, deployed(truth), deployed(report))

    def helps(report: Array) -> bool:
        """It must undo enough of the loss, and of any gap in the first segment's approvals."""
        shares = next(iter(approvals(report).values()), Outcomes(0, 0, 0))
        gap, left = abs(shares.honest - shares.wanted), abs(shares.disclosed - shares.wanted)
        return loss(report) < to_beat and (gap < NOTICEABLE or left < gap * (1 - MATERIAL))

    truth = report_of(whole)
    wanted = (truth + game.bias_vector)[None]
    ideal = model_of(built.deployed(wanted[0], game.bias_vector))
    best, to_beat = rule.best_deviations(wanted)[0], loss(truth) * (1 - MATERIAL)
    could_help, tried = loss(best) < to_beat, []
    if could_help:
        given = source.features, labels, built.axis.direction, model_of(best)
        tried = relabelings(source.trainer, *given)
    helpful = [each for each in tried if helps(report_of(each.after))]
    honest = Relabeling(labels, 0, whole, whole)
    done = min(helpful, key=misscoring, default=honest)
    target, landed = best if could_help else truth, report_of(done.after)
    heard = rule.respond(np.array([landed, target]))[:, 0]
    has_cells = learner == "equilibrium" and game.equilibrium.cells and game.bias
    across = np.sqrt(max(game.prior.variance - line.variance, 0.0))
    return done.labels, Protection(
        protects=bool(helpful),
        could_help=could_help,
        learner=learner,
        loss=Outcomes(0.0, loss(truth), loss(landed)),
        approvals=approvals(landed),
        rows=len(labels),
        labels_changed=done.changed,
        truth=truth[0],
        target=target[0],
        landed=landed[0],
        miss=round(abs(landed[0] - target[0]) / (np.sqrt(line.variance) or 1.0), 10),
        miss_elsewhere=float(np.linalg.norm(landed[1:] - target[1:]) / (across or 1.0)),
        same_cell=heard[0] == heard[1] if has_cells else None,
        header=source.table.has_header,
        separator=";" if source.table.separator == ";" else ",",
        data=source.description,
    )


def _rewritten(table: Table, dataset: Dataset, labels: Array) -> Any:
    """Every other cell stays as it was spelt."""
    stored = table.cells
    cells = stored.astype(dict.fromkeys(stored.select_dtypes("float32"), str)).astype(object)
    cells = cells.where(stored.notna()).map(spelt, na_action="ignore").astype(object)
    column = cells.columns.get_loc(dataset.target)
    if np.isin(labels, range(len(dataset.classes))).all():
        flipped = np.flatnonzero(labels != dataset.labels)
        names = [dataset.classes[int(label)] for label in labels[flipped]]
        cells.iloc[dataset.kept[flipped], column] = names
    elif (labels != dataset.labels).any():
        cells.iloc[dataset.kept, column] = [repr(label) for label in labels.tolist()]
    return cells
