"""The audit of a crowd: who gets more of its real labels adopted by lying."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from misreport.base.errors import counted
from misreport.base.own_code import located
from misreport.games.crowd.profiles import profile_of, size_of
from misreport.mechanisms.crowds.lies import CrowdStage
from misreport.mechanisms.incentives.stage import Lie
from misreport.sim.audits.judging import Judgement, Witness, judged, witnessed
from misreport.sim.audits.rules import RulesAudit, search_remarks
from misreport.sim.audits.summary import Scope
from misreport.sim.results import Answer
from misreport.sim.streams import Streams
from misreport.sim.summaries import Remarks

WISH = "A labeler is taken to want each item to come out as it really labelled it."


@dataclass(frozen=True, kw_only=True)
class CrowdWitness(Witness):
    """`reports` holds a labeler's changed labels by item, and for a coalition a list of those.

    The fields here are of the first liar: how many labels it gave, and how many are adopted.
    """

    labeler: str
    labels: int
    adopted_before: float
    adopted_after: float


@dataclass(frozen=True, kw_only=True)
class CrowdAudit(RulesAudit):
    @classmethod
    def carry_out(cls, scenario: Any, scope: Scope) -> Answer:
        found, names = dict[str, Judgement](), scenario.mechanisms()
        with scenario.blamed(), located():
            profile = profile_of(scenario)
            labels = profile.with_known(scenario.gold, Streams(scenario.seed).nature)
            for name in names:
                stage = CrowdStage(labels, scenario.create_mechanism(name))
                found |= judged([{name: stage}], _witness, scope)
                scope.advance(len(found), len(names))
        audit = cls.of(scenario.mechanism, found, scope, agents=labels.shape[1], draws=1)
        remarks = profile.remarks + Remarks([WISH]) + search_remarks(scenario, scope, found)
        return Answer(vars(audit) | {"crowd": size_of(profile, labels)}, remarks)

    @property
    def measure(self) -> tuple[str, str]:
        return "raises", "share of real labels adopted"

    @property
    def in_points(self) -> bool:
        return True


def _witness(stage: CrowdStage, lie: Lie, draw: int) -> Witness:
    real, said = stage.real, stage.replaced(lie.agents, lie.reports)
    names, changes, counts = real.names, list[Mapping[str, str]](), real.workloads[lie.agents]
    for agent in lie.agents:
        rows = (real.labelers == agent) & (said != real.labels)
        pairs = zip(real.items[rows].tolist(), said[rows].astype(int).tolist(), strict=True)
        changes.append({names.items[item]: names.classes[label] for item, label in pairs})
    fields = witnessed(lie)
    fields["reports"] = changes if changes[1:] else changes[0]
    before = stage.before[lie.agents[0]]
    return CrowdWitness(
        **fields,
        draw=draw,
        names=[names.labelers[agent] for agent in lie.agents],
        lies=[
            f"changes {len(changed):,} of its {counted(count, 'label')}"
            for changed, count in zip(changes, counts, strict=True)
        ],
        labeler=names.labelers[lie.agents[0]],
        labels=int(counts[0]),
        adopted_before=round(before * counts[0], 9),
        adopted_after=round((before + lie.gains[0]) * counts[0], 9),
    )
