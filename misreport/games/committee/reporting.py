"""What a model of a vote or a labeling tells its results."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.base.metrics import percent
from misreport.games.committee.electorate import Electorate
from misreport.games.committee.figure_data import figure_data
from misreport.games.committee.held_out import HeldOutLog, held_out_figures, held_out_warnings
from misreport.games.committee.players import Committee
from misreport.games.committee.profile import Profile
from misreport.games.committee.schema import CommitteeScenario
from misreport.games.committee.scoring import checked_lottery, unlabelled_warnings
from misreport.games.committee.wording import Choice
from misreport.mechanisms.classification.concepts import ConceptClass, Decision
from misreport.mechanisms.classification.concepts.facility import Facility
from misreport.mechanisms.classification.concepts.rankings import Rankings
from misreport.mechanisms.classification.dynamics import TRAINED_PASSES, Turns
from misreport.mechanisms.classification.poll import Lottery, Poll, approximation_ratio
from misreport.scenarios.groups import Groups
from misreport.sim.intervals import Measured
from misreport.sim.reporting import Reporting, Rounds
from misreport.sim.summaries import Convergence, Remarks


class CommitteeReporting(Reporting):
    value_bytes = 1  # labels pack well
    repeating_columns = ("name", "department", "weight", "voters")
    setting: CommitteeScenario
    electorate: Electorate
    committee: Committee
    profile: Profile
    blocs: Groups | None  # departments, or else the labelers themselves if they are few
    truth: Poll
    honest: Poll
    reported: Poll
    turns: Turns
    redraw: bool
    held_out_log: HeldOutLog  # of the rounds after the warm-up
    fingerprints: list[bytes]  # of each round's reports, while the data is held fixed

    @property
    def fixed(self) -> bool:
        """Whether every round has the same private data, so that reports stand until changed."""
        return not self.redraw and self.setting.sampling is None

    @property
    def width(self) -> int:
        return len(self.profile.items)

    def measured(self) -> list[str]:
        held_out = self.held_out(np.zeros(self.width))
        has = {
            "accuracy": self.electorate.population.gold is not None,
            **{name: name in held_out for name in ("held_out_accuracy", "held_out_risk")},
            "fitted_risk": not self.truth.concepts.exact,
            "reference_risk": self.setting.sampling is not None,
            "regret": self.setting.record.regret,
        }
        return [name for name in super().measured() if has.get(name, True)]

    def held_out(self, concept: Array) -> dict[str, Measured]:
        gold = self.electorate.population.gold
        return held_out_figures(concept, self.truth, self.profile.labels, gold)

    def sampled(self) -> dict[str, Measured]:
        return self.held_out_log.overall(by_round=self.fixed)

    def records(self, vectors: bool) -> dict[str, Array | Groups]:
        names, columns = self.profile.names, self.columns
        records = {"name": Groups(names, np.arange(len(names))), **self.groups_and_policies()}
        if self.blocs and self.profile.departments:
            records["department"] = self.blocs
        if self.profile.sizes is not None:
            records["voters"] = self.profile.sizes
        reports = self.reported.reports
        if (items := self.profile.items).graph is not None:
            records["home"] = Groups(items.names, columns["truth"].argmax(axis=1))
            records["claim"] = Groups(items.names, reports.argmax(axis=1))
        if self.reported.is_full and self.truth.is_full:
            total, labelled, known = np.sum, self.width, self.width
        else:
            total, known = np.nansum, (~np.isnan(columns["truth"])).sum(axis=1).clip(min=1)
            labelled = (~np.isnan(reports)).sum(axis=1).clip(min=1)
        records["truth"] = total(columns["truth"], axis=1) / known
        records["report"] = total(reports, axis=1) / labelled
        records["changed"] = total(abs(reports - self.honest.reports), axis=1) / labelled
        kept = ("weight", "lied", "pivotal", "utility", "regret")
        records.update({name: columns[name] for name in kept if name in columns})
        if vectors and self.width > 1:
            records.update(truth_vector=columns["truth"], report_vector=columns["report"])
        return records

    def remarks(self) -> Remarks:
        lottery, name = self.committee.lottery, str(self.committee.mechanism)
        return self._remarks({} if lottery is None else {name: lottery})

    def remarks_facing(self, opponents: Sequence[str]) -> Remarks:
        rules = map(self.setting.create_mechanism, () if self.truth.shared else opponents)
        return self._remarks({str(rule): checked_lottery(rule, self.truth) for rule in rules})

    def _remarks(self, lotteries: Mapping[str, Lottery]) -> Remarks:
        warnings = [*self.electorate.warnings, *unlabelled_warnings(self.truth, lotteries)]
        warnings += held_out_warnings(self.truth, self.profile.labels)
        notes = list(self.electorate.notes)
        if not (concepts := self.truth.concepts).exact:
            why = "trains a model" if concepts.built_in else "does not set `exact = True`"
            notes.append(
                f"The concept class '{concepts}' {why}, so no guarantee is claimed. The ratio is "
                "to the best classifier that was found, and there may be a better one."
            )
        if concepts.held_out is not None:
            notes.append(
                f"Of the {self.width:,} items, {concepts.held_out.sum():,} are held out: nobody "
                "reports on them, and no model is trained on them."
            )
        if concepts.lies_tried:
            notes.append(
                f"In its turn a labeler tries {concepts.lies_tried} lies, and the model is "
                f"refitted to each. A draw gets at most {TRAINED_PASSES} passes of turns."
            )
        return Remarks(notes, warnings) + super().remarks()

    def overall(self, rounds: Rounds, means: Mapping[str, float]) -> dict[str, float]:
        return {"ratio": approximation_ratio(means["risk"], means["optimal_risk"])}

    def steadiness(self, rounds: Rounds, start: int) -> Convergence:
        if self.fixed:
            return _by_fingerprints(self.fingerprints[start:], start, moving=not self.turns.settled)
        if cycled := float(rounds["cycled"][start:].mean()):
            return Convergence(
                "cycled", f"best responses went round in {percent(cycled)} of rounds"
            )
        if not self.turns.settled:
            return Convergence("neither", "the last round's best responses ran out of passes")
        return super().steadiness(rounds, start)

    def details(self) -> dict[str, Any]:
        return {"mechanism": str(self.committee.mechanism), "chosen": _chosen(self)}

    def background(self) -> dict[str, Any]:
        return {"loss_unit": _loss_unit(self.truth.concepts)}

    def files(self) -> dict[str, bytes]:
        return {name: _labeling(self, _chosen(self)) for name in self.setting.definition.run_files}

    def sketch(self) -> dict[str, Any]:
        committee, sketch = self.committee, super().sketch()
        if committee.concept is not None:
            shown = self.profile, self.truth, self.reported, committee.concept
            sketch["committee"] = figure_data(*shown, committee.dictator, self.honest)
        return sketch


def _loss_unit(concepts: ConceptClass) -> str:
    """What a risk counts, as a key of `wording.LOSSES`."""
    if type(concepts).costs is not ConceptClass.costs:
        return "distance" if isinstance(concepts, Facility) else "loss"
    if isinstance(concepts, Decision):
        return "voters"
    return "pairs" if isinstance(concepts, Rankings) else "labels"


def _by_fingerprints(polls: Sequence[bytes], start: int, moving: bool) -> Convergence:
    """Exact, where the same poll always leads to the same next one."""
    if not moving and (len(polls) < 2 or polls[-1] == polls[-2]):
        last_other = max((k for k, poll in enumerate(polls) if poll != polls[-1]), default=-1)
        since = start + last_other + 2
        return Convergence("settled", f"no report changed after round {since}", round=since)
    for period in range(2, len(polls) // 2 + 1):
        if polls[-1] == polls[-1 - period] and polls[-period:] == polls[-2 * period : -period]:
            return Convergence("cycled", f"the reports repeat every {period} rounds", period=period)
    return Convergence("neither", "reports were still changing at the end")


def _chosen(model: CommitteeReporting) -> Choice:
    committee = model.committee
    lottery, concept, dictator = committee.lottery, committee.concept, committee.dictator
    assert lottery is not None and concept is not None
    same = (lottery.concepts == concept).all(axis=1)
    truth, gold = model.truth, model.electorate.population.gold
    has_gaps = dictator is not None and not truth.shared
    return Choice(
        concept=truth.concepts.describe(concept),
        chance=float(lottery.chances[same if dictator is None else dictator].sum()),
        dictator=None if dictator is None else model.profile.names[dictator],
        risk=truth.risk(concept),
        unlabelled=int(np.isnan(truth.reports[dictator]).sum()) if has_gaps else None,
        accuracy=None if gold is None else float(1 - np.nanmean(np.abs(concept - gold))),
    )


def _labeling(model: CommitteeReporting, chosen: Choice) -> bytes:
    import pandas as pd

    from misreport.scenarios.readers.spreadsheet import csv_bytes

    committee, population = model.committee, model.electorate.population
    assert committee.concept is not None and committee.lottery is not None
    spelt = dict(enumerate(population.spellings))
    columns: dict[str, Any] = {
        "item": model.profile.items.names,
        "label": [spelt[round(label)] for label in committee.concept.tolist()],
        "concept": chosen.concept,
        "dictator": chosen.dictator,
        "chance": chosen.chance,
        "chance_positive": committee.lottery.mean.round(12),
    }
    if population.gold is not None:
        columns["truth"] = [spelt.get(label) for label in population.gold.tolist()]
    if model.truth.concepts.held_out is not None:
        columns["held_out"] = model.truth.concepts.held_out
    return csv_bytes(pd.DataFrame(columns))
