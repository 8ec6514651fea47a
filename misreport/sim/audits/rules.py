"""The audit of a game's mechanisms: starting from honest reports, does any lie pay?"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import counted, listing
from misreport.base.game import AS_WRITTEN
from misreport.base.metrics import brief, number_text, percent
from misreport.base.own_code import located
from misreport.base.tables import Column, Panel
from misreport.mechanisms.incentives.stage import Lie, Stage
from misreport.mechanisms.incentives.verdicts import Verdict
from misreport.scenarios.schema import Scenario
from misreport.sim.arms import played_as
from misreport.sim.audits.judging import Judgement, Witness, judged, witnessed
from misreport.sim.audits.summary import AuditSummary, Scope
from misreport.sim.building import opened
from misreport.sim.findings import Findings
from misreport.sim.referee import stage_of
from misreport.sim.results import Answer
from misreport.sim.streams import replicated, replication_seed
from misreport.sim.summaries import Remarks

LISTED_LIES = 5


@dataclass(frozen=True)
class VerdictRow:
    alone: Verdict
    method: str
    together: Verdict | None
    gaining: str | None
    draws: float | None

    columns = (
        Column("alone", "Alone", str),
        Column("method", "Shown by", str),
        Column("together", "In coalitions", str),
        Column("gaining", "Who gains alone", str),
        Column("draws", "Draws manipulable", percent),
    )


@dataclass(frozen=True)
class LieRow:
    mechanism: str
    who: str
    lie: str
    gain: float
    cost: float | None

    columns = (
        Column("mechanism", "Mechanism", str),
        Column("who", "Who", str),
        Column("lie", "The lie", str),
        Column("gain", "Gain"),
        Column("cost", "Cost to others"),
    )


@dataclass(frozen=True, kw_only=True)
class SeededWitness(Witness):
    seed: int  # of the run in whose first round it pays


@dataclass(frozen=True, kw_only=True)
class RulesAudit(AuditSummary):
    """`mechanism` is the scenario's own. Those that are `safe` leave no gain to any group tried.

    As it stands, it audits any game that states `report_space` and `utilities`. A game with exact
    searches or theorems gives its own stages to `judged`.
    """

    mechanism: str
    agents: int
    draws: int
    coalition: int
    mechanisms: Mapping[str, Judgement]
    safe: list[str]

    @classmethod
    def carry_out(cls, scenario: Scenario, scope: Scope) -> Answer:
        game, draws = scenario.definition, scenario.replications
        role, names = game.roles[0], list[str]()
        honest = {
            name: played_as(scenario, {**changes, f"{role.key}.policy": role.naive})
            for name, changes in game.mechanisms(scenario).items()
        }

        def stages() -> Iterator[dict[str, Stage]]:
            for draw in range(draws):
                yield {name: _first_round(replicated(s, draw), names) for name, s in honest.items()}
                scope.advance(draw + 1, draws)

        def witness(stage: Stage, lie: Lie, draw: int) -> Witness:
            told = zip(lie.reports, stage.reports[lie.agents], strict=True)
            return SeededWitness(
                draw=draw,
                seed=replication_seed(scenario.seed, draw - 1),
                names=[names[agent] for agent in lie.agents],
                lies=[f"reports {_shown(said)}, not {_shown(true)}" for said, true in told],
                **witnessed(lie),
            )

        with scenario.blamed(), located():
            found = judged(stages(), witness, scope)
        audit = cls.of(next(iter(honest)), found, scope, agents=len(names), draws=draws)
        start = f"Each draw is the first round of a run in which everyone plays {role.naive}."
        return Answer(vars(audit), Remarks([start]) + search_remarks(scenario, scope, found))

    @classmethod
    def of(cls, mechanism: str, found: Mapping[str, Judgement], scope: Scope, **rest: Any) -> Self:
        verdicts = {name: each.least_safe.verdict for name, each in found.items()}
        return cls(
            verdict=verdicts[mechanism],
            mechanism=mechanism,
            coalition=scope.coalition,
            mechanisms=found,
            safe=[name for name in found if verdicts[name] == "strategyproof"],
            **rest,
        )

    # How a gain is put into words.

    @property
    def measure(self) -> tuple[str, str]:
        """What a gain does, and to what."""
        return "raises", "utility"

    @property
    def in_points(self) -> bool:
        """Whether that is a share, so that a gain is counted in percentage points."""
        return False

    def amount(self, gain: float) -> str:
        return f"{brief(100 * gain)} points" if self.in_points else brief(gain)

    @property
    def liars(self) -> str:
        """Those whom the audit covers."""
        largest = min(self.coalition, self.agents)
        return "a lone liar" + (f" or a coalition of up to {largest}" if largest > 1 else "")

    def findings(self, words: Findings) -> list[str]:
        found = [self._answer(self.mechanism, words)]
        others = {name: each for name, each in self.mechanisms.items() if name != self.mechanism}
        if safe := [name for name in self.safe if name in others]:
            found.append(f"There is no gain for {self.liars} under {listing(safe)}.")
        if unsure := [name for name in others if others[name].least_safe.verdict == "undecided"]:
            found.append(f"A partial search found no paying lie under {listing(unsure)}.")
        return found

    def _answer(self, name: str, words: Findings) -> str:
        judgement = self.mechanisms[name]
        under = "In this game" if name == AS_WRITTEN else f"Under {words.introduced(name)}"
        lie = judgement.least_safe.witness
        data = f"in any of {self.draws:,} draws" if self.draws > 1 else "on this data"
        if judgement.least_safe.verdict == "strategyproof":
            return f"{under}, there is no gain for {self.liars} {data}."
        if lie is None:
            alone = "nobody gains by lying alone, and " * (judgement.verdict == "strategyproof")
            whom = "a coalition" if alone else self.liars
            return (
                f"{under}, {alone}no lie was found that pays {whom} {data}. The search was "
                "partial, so there may be one."
            )
        if not judgement.witness:
            when = f", as in draw {lie.draw:,}" if self.draws > 1 else ""
            return f"{under}, a coalition can gain together{when}. {self.story(lie)}"
        pays = f"lying pays for {judgement.gaining:,} of the {judgement.tried:,}"
        pays += f" {words.reporters}" + " tried" * (judgement.tried < self.agents)
        if self.draws > 1:
            share = "at least " * bool(judgement.undecided_share)
            share += f"{round(judgement.manipulable_share * self.draws):,}"
            pays += f" in draw {lie.draw:,}, and for someone in {share} of {self.draws:,} draws"
        return f"{under}, {pays}. {self.story(lie)}"

    def story(self, lie: Witness) -> str:
        names = [f"“{name}”" if name.isdigit() else name for name in lie.names]
        told = " and ".join(f"{n} {said}" for n, said in zip(names, lie.lies, strict=True))
        moves = f"the choice moves from “{lie.before}” to “{lie.after}”. That " if lie.after else ""
        (verb, measure), cost = self.measure, lie.cost_to_others or 0.0
        return (
            f"If {told}, {moves or 'that '}{verb} {'their' if lie.names[1:] else 'its'} {measure} "
            f"by {', '.join(map(self.amount, lie.gains))}, and the others "
            f"{'lose' if cost >= 0 else 'gain'} {self.amount(abs(cost))} on average."
        )

    def panels(self) -> list[Panel]:
        verdicts = {
            name: VerdictRow(
                each.verdict,
                each.theorem or each.method,
                each.least_safe.verdict if each.coalitions else None,
                f"{each.gaining:,} of {each.tried:,}" if each.witness else None,
                each.manipulable_share if self.draws > 1 else None,
            )
            for name, each in self.mechanisms.items()
        }
        lies = [
            LieRow(name, listing(lie.names), "; ".join(lie.lies), lie.gain, lie.cost_to_others)
            for name, each in self.mechanisms.items()
            for of_one_size in each.lies_by_size
            for lie in sorted(of_one_size, key=lambda lie: -lie.gain)[:LISTED_LIES]
        ]
        scope = f"For {self.liars}, on {counted(self.draws, 'draw')} of the private data."
        made = [Panel.of("Verdicts", verdicts, "Mechanism", scope)]
        note = "Each was replayed against honest reports. A coalition's gain is its least member's."
        return [*made, Panel.of("The largest profitable lies", lies, note=note)] if lies else made


def search_remarks(scenario: Scenario, scope: Scope, found: Mapping[str, Judgement]) -> Remarks:
    """What the audit leaves aside, and its budget if that ran out."""
    naive = scenario.definition.roles[0].naive
    notes = [
        f"This audit judges mechanisms, and not the policy {policy}. To try that, use run."
        for policy in dict.fromkeys(group.policy for group in scenario.reporters)
        if policy != naive
    ]
    if any(each.least_safe.verdict == "undecided" for each in found.values()):
        notes.append(
            f"A search tries at most {scope.budget:,} outcomes for each mechanism, size of group "
            "and draw. --budget changes that."
        )
    return Remarks(notes)


def _first_round(scenario: Scenario, names: list[str]) -> Stage:
    """The stage, once the reports are made. `names` is filled with what to call the agents."""
    with opened(scenario) as model:
        model.open_round()
        groups, noun = model.groups, scenario.definition.roles[0].noun
        suffixes = [f" ({name})" * (len(groups.names) > 1) for name in groups.names]
        names[:] = [f"{noun} {agent}{suffixes[group]}" for agent, group in enumerate(groups.of)]
        return stage_of(model, model.decide_round(model.observations))


def _shown(report: Array) -> str:
    numbers = listing(map(number_text, np.ravel(report).tolist()), 6)
    return numbers if np.size(report) == 1 else f"({numbers})"
