"""The search for profitable lies under each mechanism."""

from itertools import count
from typing import Any

import numpy as np

from misreport.arrays import Array
from misreport.errors import counted, listing
from misreport.game import Command
from misreport.games.committee.audit_findings import findings, panels
from misreport.games.committee.model import CommitteeModel
from misreport.games.committee.schema import CommitteeScenario
from misreport.games.committee.sketch import committee_sketch
from misreport.games.committee.wording import LYING
from misreport.mechanisms.classification.audit import (
    Finding,
    Witness,
    audit_coalitions,
    audit_labelers,
)
from misreport.mechanisms.classification.concepts.base import differs
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Lottery
from misreport.scenarios.loading import vary
from misreport.sim.arms import played_as
from misreport.sim.building import opened
from misreport.sim.conclusions import unplayed_policies
from misreport.sim.metrics import percent
from misreport.sim.results import Answer
from misreport.sim.simulation import Progress, simulate
from misreport.sim.summaries import Remarks

LISTED_WITNESSES = 20
KINDS = ("truthful", *LYING)


def audit(scenario: CommitteeScenario, coalition: int, progress: Progress | None) -> Answer:
    rules = {name: scenario.create_mechanism(name) for name in scenario.mechanisms()}
    with opened(scenario) as model:
        random = model.electorate.population.random or scenario.sampling is not None
    draws = scenario.replications if random else 1
    changes = {"rounds": draws, "warmup": 0, "redraw": True, "events": [], "record.regret": False}
    each_draw = vary(scenario, changes)
    steps, total = count(1), draws + len(rules) * len(KINDS)

    def playing(policy: str, mechanism: str) -> CommitteeScenario:
        return played_as(each_draw, {"labelers.policy": policy, "mechanism": mechanism})

    def tick() -> None:
        if progress is not None:
            progress(next(steps), total)

    verdicts: dict[str, list[str]] = {name: [] for name in rules}
    with opened(playing("truthful", "erm")) as model:
        while model.round < draws:
            model.step()
            alone = {
                n: audit_labelers(rule, model.truth, model.honest) for n, rule in rules.items()
            }
            for name, finding in alone.items():
                verdicts[name].append(finding.verdict)
            if model.round == 1:
                audited = {n: _audited(model, rules[n], alone[n], coalition) for n in rules}
                sketch, itemwise = _sketch(model, rules, audited), model.truth.concepts.itemwise
            tick()
        remarks = model.remarks_facing(list(rules))
        values: dict[str, Any] = {
            "agents": len(model.labelers),
            "draws": draws,
            "coalition": coalition,
            **model.background(),
        }
    for name in rules:
        audited[name]["manipulable_share"] = verdicts[name].count("manipulable") / draws
        audited[name]["undecided_share"] = verdicts[name].count("undecided") / draws
        played = {}
        for kind in KINDS:
            played[kind] = simulate(playing(kind, name)).metrics
            tick()
        audited[name]["bound"] = played["truthful"]["bound"]
        audited[name]["ratios"] = {kind: run["ratio"] for kind, run in played.items()}
        if "accuracy" in played["truthful"]:
            audited[name]["accuracies"] = {kind: run["accuracy"] for kind, run in played.items()}
    values.update(mechanisms=audited, **_conclusion(audited))
    values["itemwise"] = itemwise and scenario.game == "labeling"
    remarks += Remarks(unplayed_policies(scenario))
    return Answer(values, remarks, {"committee": sketch})


AUDIT = Command(audit, findings, panels)


def _audited(
    model: CommitteeModel, rule: Mechanism, alone: Finding, largest: int
) -> dict[str, Any]:
    sizes = range(2, min(largest, len(model.labelers)) + 1)
    together = {size: audit_coalitions(rule, model.truth, model.honest, size) for size in sizes}
    return {
        **_finding(model, rule, alone),
        "coalitions": {size: _finding(model, rule, found) for size, found in together.items()},
    }


def _finding(model: CommitteeModel, rule: Mechanism, finding: Finding) -> dict[str, Any]:
    witnesses = [_witness(model, rule, lie) for lie in finding.witnesses[:LISTED_WITNESSES]]
    return {
        "verdict": finding.verdict,
        "method": finding.method,
        "theorem": finding.theorem,
        "lies_found": len(finding.witnesses),
        "witness": witnesses[0] if witnesses else None,
        "witnesses": witnesses,
    }


def _witness(model: CommitteeModel, rule: Mechanism, lie: Witness) -> dict[str, Any]:
    """All that it takes to replay the lie. `agents` are rows of the profile, counted from 0."""
    honest, after = model.honest, model.honest.replacing(lie.labelers, lie.reports)
    witness = {
        "agents": lie.labelers,
        "names": [model.profile.names[agent] for agent in lie.labelers],
        "reports": lie.reports,
        "gains": lie.gains,
        "cost_to_others": lie.cost_to_others,
        "lies": [_lie(model, *each) for each in zip(lie.labelers, lie.reports, strict=True)],
        "before": _outcome(model, rule.decide(honest)),
        "after": _outcome(model, rule.decide(after)),
    }
    if model.setting.game == "vote":
        each = zip(lie.labelers, lie.reports, strict=True)
        witness["counts"] = [_heads(model, agent, report) for agent, report in each]
    return witness


def _heads(model: CommitteeModel, agent: int, report: Array) -> list[int]:
    voters = int(getattr(model.honest.concepts, "sizes")[agent])  # noqa: B009
    ayes = round(float(report[0]) * voters)
    return [ayes, voters - ayes]


def _lie(model: CommitteeModel, agent: int, report: Array) -> str:
    honest, concepts = model.honest.reports[agent], model.honest.concepts
    if model.setting.game == "vote":
        said, true = (_heads(model, agent, row) for row in (report, honest))
        return f"reports {said[0]:,} for and {said[1]:,} against, not {true[0]:,} and {true[1]:,}"
    if concepts.reports_are_concepts and not np.isnan(report).any():
        return f"reports “{concepts.describe(report)}”"
    changed = [
        concepts.items.names[item] for item in np.flatnonzero(differs(report, honest)).tolist()
    ]
    return f"changes {counted(len(changed), 'label')} ({listing(changed, 3)})"


def _outcome(model: CommitteeModel, lottery: Lottery) -> str:
    merged = lottery.merged()
    words = model.truth.concepts.describe(merged.concepts[0])
    return words if len(merged.chances) == 1 else f"{words} (chance {percent(merged.chances[0])})"


def _sketch(model: CommitteeModel, rules: dict[str, Mechanism], audited: dict[str, Any]) -> Any:
    """The first profitable lie found, played out; or honest play if there is none."""
    alone = [(name, rule["witness"]) for name, rule in audited.items()]
    together = [
        (n, c["witness"]) for n, rule in audited.items() for c in rule["coalitions"].values()
    ]
    name, lie = next((pair for pair in alone + together if pair[1]), ("erm", None))
    reported = model.honest.replacing(lie["agents"], lie["reports"]) if lie else model.honest
    chosen = rules[name].decide(reported).merged().concepts[0]
    sketch = committee_sketch(model.profile, model.truth, reported, chosen, honest=model.honest)
    return sketch | {"mechanism": name}


def _is_safe(rule: dict[str, Any]) -> bool:
    """Whether every search, alone and together, was finished and found no lie."""
    together = (found["verdict"] == "strategyproof" for found in rule["coalitions"].values())
    return not rule["manipulable_share"] + rule["undecided_share"] and all(together)


def _conclusion(audited: dict[str, Any]) -> dict[str, Any]:
    """The best mechanism under each kind of lying, a safe one where they tie; and what the best
    safe one gives up against erm."""
    safe = [name for name, rule in audited.items() if _is_safe(rule)]

    def best(kind: str, among: Any) -> str:
        return min(among, key=lambda n: (round(audited[n]["ratios"][kind], 12), n not in safe))

    conclusion: dict[str, Any] = {"best": {kind: best(kind, audited) for kind in KINDS}}
    conclusion.update(safe=safe, price_of_truthfulness=None)
    if safe:
        name, erm = best("truthful", safe), audited["erm"]["ratios"]
        ratio = audited[name]["ratios"]["truthful"]
        against = {kind: 0.0 if ratio == erm[kind] else ratio - erm[kind] for kind in KINDS}
        conclusion["price_of_truthfulness"] = {
            "mechanism": name,
            "ratio": ratio,
            "over_erm": against,
        }
    return conclusion
