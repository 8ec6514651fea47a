"""The search for profitable lies under each mechanism."""

from itertools import count
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import counted, listing
from misreport.base.game import Command
from misreport.base.metrics import percent
from misreport.games.committee.audit_findings import findings, panels
from misreport.games.committee.metrics import knows_optimum
from misreport.games.committee.model import CommitteeModel
from misreport.games.committee.schema import CommitteeScenario
from misreport.games.committee.sketch import committee_sketch
from misreport.games.committee.wording import LYING
from misreport.mechanisms.classification.audit import (
    SAFETY,
    Finding,
    Witness,
    audit_up_to,
)
from misreport.mechanisms.classification.concepts.base import differs
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Lottery
from misreport.scenarios.loading import vary
from misreport.sim.arms import played_as
from misreport.sim.building import opened
from misreport.sim.conclusions import unplayed_policies
from misreport.sim.results import Answer
from misreport.sim.simulation import Progress, simulate
from misreport.sim.summaries import Remarks

Found = dict[str, Any]  # a `Finding` or a `Witness`, as a summary holds it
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
    by_size: dict[str, dict[int, Found]] = {name: {} for name in rules}
    with opened(playing("truthful", "erm")) as model:
        while model.round < draws:
            model.step()
            for name, rule in rules.items():
                verdicts[name].append(_search(model, rule, coalition, by_size[name]))
            name, lie = _first_lie(by_size)
            if model.round == (lie["draw"] if lie else 1):
                sketch = _sketch(model, rules[name], lie)
            tick()
        itemwise = model.truth.concepts.itemwise
        remarks = model.remarks_facing(list(rules))
        values: dict[str, Any] = {
            "agents": len(model.labelers),
            "draws": draws,
            "coalition": coalition,
            **model.background(),
        }
    audited = {name: {**found.pop(1), "coalitions": found} for name, found in by_size.items()}
    for name in rules:
        audited[name]["manipulable_share"] = verdicts[name].count("manipulable") / draws
        audited[name]["undecided_share"] = verdicts[name].count("undecided") / draws
        played = {}
        for kind in KINDS:
            played[kind] = simulate(playing(kind, name)).metrics
            tick()
        audited[name]["bound"] = played["truthful"]["bound"]
        audited[name]["ratios"] = {kind: run["ratio"] for kind, run in played.items()}
        if not knows_optimum(played["truthful"]):
            values["fitted_risk"] = played["truthful"]["fitted_risk"]
        if "accuracy" in played["truthful"]:
            audited[name]["accuracies"] = {kind: run["accuracy"] for kind, run in played.items()}
    values.update(mechanisms=audited, **_conclusion(audited))
    values["itemwise"] = itemwise and scenario.game == "labeling"
    remarks += Remarks(unplayed_policies(scenario))
    return Answer(values, remarks, {"committee": sketch})


AUDIT = Command(audit, findings, panels)


def _search(model: CommitteeModel, rule: Mechanism, coalition: int, kept: dict[int, Found]) -> str:
    """Audit this draw, and give its verdict on lone liars.

    `kept` holds the least safe finding of any draw so far, for groups of up to each size.
    """
    fallen = (size for size in kept if kept[size]["witness"])  # these need no more searching
    largest = min(coalition, len(model.labelers), min(fallen, default=coalition + 1) - 1)
    found = audit_up_to(rule, model.truth, model.honest, largest)
    for size, finding in enumerate(found, start=1):
        if size not in kept or SAFETY[finding.verdict] < SAFETY[kept[size]["verdict"]]:
            kept[size] = _finding(model, rule, finding)
    return found[0].verdict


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
        "draw": model.round,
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


def _first_lie(by_size: dict[str, dict[int, Found]]) -> tuple[str, Found | None]:
    """The mechanism and the lie that the findings tell first: a lone one, if there is any."""
    lies = [
        (n, f["witness"]) for n, found in by_size.items() for f in found.values() if f["witness"]
    ]
    return min(lies, key=lambda pair: len(pair[1]["agents"]) > 1, default=("erm", None))


def _sketch(model: CommitteeModel, rule: Mechanism, lie: Found | None) -> Any:
    """The lie played out; or honest play if there is none."""
    reported = model.honest.replacing(lie["agents"], lie["reports"]) if lie else model.honest
    chosen = rule.decide(reported).merged().concepts[0]
    sketch = committee_sketch(model.profile, model.truth, reported, chosen, honest=model.honest)
    return sketch | {"mechanism": str(rule), "draw": model.round}


def _is_safe(rule: dict[str, Any]) -> bool:
    return all(each["verdict"] == "strategyproof" for each in (rule, *rule["coalitions"].values()))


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
