"""`disclose`: the table to hand over, whose fitted model lands on the equilibrium report."""

import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pandas.api.types import is_string_dtype

from misreport.base.arrays import Array
from misreport.base.atomic import claimed_file, write_bytes
from misreport.base.errors import InputError, blame, listing
from misreport.base.metrics import number_text
from misreport.base.tables import Panel
from misreport.games.cheap_talk.dataset import Dataset
from misreport.games.cheap_talk.lending.scores import trainer_of
from misreport.games.cheap_talk.schema import Bootstrapped, TalkScenario
from misreport.games.cheap_talk.talk import Talk, talk_of
from misreport.games.cheap_talk.wording import leak_caveat
from misreport.mechanisms.training import Trainer
from misreport.mechanisms.training.relabel import check_supported, relabel
from misreport.scenarios.readers.spreadsheet import csv_bytes
from misreport.scenarios.readers.table import Table
from misreport.scenarios.readers.words import spelt
from misreport.sim.destinations import Folder
from misreport.sim.results import Answer, Result
from misreport.sim.summaries import Remarks

DISCLOSED = "disclosed.csv"
NOT_CSV = (".xlsx", ".xls", ".parquet", ".gz", ".zip", ".tsv")


class Disclosure(Result):
    command = "disclose"

    @cached_property
    def table(self) -> Any:
        """The table to hand over, as a DataFrame."""
        import pandas as pd

        header, separator = 0 if self.summary["header"] else None, self.summary["separator"]
        content = io.BytesIO(self.files[DISCLOSED])
        return pd.read_csv(content, header=header, sep=separator, dtype=self.sketch["types"])

    def _findings(self) -> list[str]:
        summary = self.summary
        found = [
            f"Changing {summary['labels_changed']:,} of {summary['rows']:,} labels moves the "
            f"table's model from {number_text(summary['truth'])} "
            f"to {number_text(summary['landed'])} on the conflict axis, "
            f"where the equilibrium report is {number_text(summary['target'])}.",
            f"Refitted, it lands {number_text(summary['miss'])} prior standard deviations from the "
            f"report on that axis, and {number_text(summary['miss_elsewhere'])} across it.",
        ]
        if summary["same_cell"] is not None:
            verb = "reads it as" if summary["same_cell"] else "does NOT read it as"
            found.append(f"An equilibrium learner {verb} the intended report.")
        return [*found, *leak_caveat(summary)]

    def panels(self) -> list[Panel]:
        labels = {
            "truth": "Honest table",
            "target": "Equilibrium report",
            "landed": "Table written",
        }
        rows = [(label, number_text(self.summary[key])) for key, label in labels.items()]
        return [Panel("On the conflict axis", ("Model", "Position"), rows)]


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
        talk = talk_of(loaded)
        source = _Source.of(talk)
        with blame("prior.model"):
            check_supported(source.trainer)
        labels, values = _relabelled(talk, source)
    table, dataset = source.table, source.dataset
    content = csv_bytes(_rewritten(source, labels), table.has_header, values["separator"])
    warnings = talk.warnings()
    if unused := [c for c in table.columns if c != dataset.target and c not in dataset.features]:
        warnings.append(
            "Columns that the model does not use are copied unchanged, and may give the new "
            f"labels away: {listing(unused, 8)}."
        )
    if not np.isin(labels, range(len(dataset.classes))).all():
        warnings.append(
            "Ridge labels are shifted by fractions, which a reader can tell were edited."
        )
    others = [title for title in table.columns if title != dataset.target and table.is_typed]
    # A text file would lose these types.
    types = {title: "str" for title in others if is_string_dtype(table.cells[title].dropna())}
    types |= {title: "category" for title in others if table.cells[title].dtype == "category"}
    remarks = Remarks(talk.notes(), warnings)
    answer = Answer(values, remarks, {"types": types}, files={DISCLOSED: content})
    return Disclosure.of(loaded, answer, f"--out {DISCLOSED}")


@dataclass(frozen=True, eq=False)
class _Source:
    """A table with its model. A lender's type is a correction to that model, in log-odds, of which
    there are `slope` to a unit of the model's own margin."""

    table: Table
    dataset: Dataset
    features: Array
    trainer: Trainer
    description: dict[str, Any]
    slope: float | None = None

    @classmethod
    def of(cls, talk: Talk) -> "_Source":
        if (own := talk.trained) is not None:
            return cls(own.table, own.dataset, own.features, own.trainer, own.description())
        assert talk.decisions is not None
        suppliers, loans = talk.decisions.suppliers, talk.decisions.loans
        if suppliers.prior.score is not None or suppliers.prior.model not in Trainer.known():
            raise InputError("disclose needs a linear model of ours, such as logistic.", ["prior"])
        model = loans.inputs.design[:, :-1], trainer_of(suppliers.prior, loans.inputs)
        slope = suppliers.history.scorer.calibration.slope
        return cls(loans.table, loans.dataset, *model, talk.decisions.description(), slope)


def _relabelled(talk: Talk, trained: _Source) -> tuple[Array, dict[str, Any]]:
    game, turn, labels = talk.game, talk.axis.turn, trained.dataset.labels
    play, line = game.equilibrium.play, game.prior.line
    whole = trained.trainer.fit_whole(trained.features, labels)
    origin, slope = (0.0, 1.0) if trained.slope is None else (whole, trained.slope)
    truth = turn(slope * (whole - origin))
    report = play.send(truth[None], game.bias_vector[None])[0]
    target = origin + turn(report) / slope
    done = relabel(trained.trainer, trained.features, labels, talk.axis.direction, target)
    landed = turn(slope * (done.after - origin))
    heard = play.respond(np.array([report, landed]))[:, 0]
    across = np.sqrt(max(game.prior.variance - line.variance, 0.0))
    return done.labels, {
        "rows": len(labels),
        "header": trained.table.has_header,
        "separator": ";" if trained.table.separator == ";" else ",",
        "labels_changed": done.changed,
        "truth": truth[0],
        "target": report[0],
        "landed": landed[0],
        "miss": round(abs(landed[0] - report[0]) / (np.sqrt(line.variance) or 1.0), 10),
        "miss_elsewhere": np.linalg.norm(landed[1:] - report[1:]) / (across or 1.0),
        "same_cell": heard[0] == heard[1] if game.equilibrium.cells and game.bias else None,
        "disclosure": game.disclosure,
        "explained_by_z": talk.explained_by_z,
        "data": trained.description,
    }


def _rewritten(trained: _Source, labels: Array) -> Any:
    """Every other cell stays as it was spelt."""
    stored, dataset = trained.table.cells, trained.dataset
    cells = stored.astype(dict.fromkeys(stored.select_dtypes("float32"), str)).astype(object)
    cells = cells.where(stored.notna()).map(spelt, na_action="ignore").astype(object)
    column = cells.columns.get_loc(dataset.target)
    if np.isin(labels, range(len(dataset.classes))).all():
        flipped = np.flatnonzero(labels != dataset.labels)
        cells.iloc[dataset.kept[flipped], column] = [
            dataset.classes[int(k)] for k in labels[flipped]
        ]
    else:
        cells.iloc[dataset.kept, column] = [repr(label) for label in labels.tolist()]
    return cells
