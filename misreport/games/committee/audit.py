"""The audit of a vote or a labeling: the shared verdicts, and what honesty and lying cost."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import counted, listing
from misreport.base.metrics import number_text, percent
from misreport.base.tables import Panel
from misreport.games.committee.figure_data import figure_data
from misreport.games.committee.metrics import METRICS, leading_measure
from misreport.games.committee.model import CommitteeModel
from misreport.games.committee.schema import CommitteeScenario
from misreport.games.committee.wording import LOSSES
from misreport.mechanisms.classification.audit import PollStage
from misreport.mechanisms.classification.concepts.base import differs
from misreport.mechanisms.classification.poll import Poll
from misreport.mechanisms.incentives.stage import Lie
from misreport.scenarios.loading import vary
from misreport.sim.arms import played_as
from misreport.sim.audits.judging import Judgement, Witness, judged, witnessed
from misreport.sim.audits.rules import RulesAudit, search_remarks
from misreport.sim.audits.summary import Scope
from misreport.sim.building import opened
from misreport.sim.conclusions import leaders
from misreport.sim.findings import Findings
from misreport.sim.results import Answer
from misreport.sim.simulation import simulate
from misreport.sim.summaries import RunSummary

PLAYS = ("truthful", "best-response", "exaggerate")
REDRAWN: Mapping[str, Any] = {"warmup": 0, "redraw": True, "events": [], "record.regret": False}
ByPlay = Mapping[str, float | None]  # None is an infinite ratio


@dataclass(frozen=True, kw_only=True)
class VoteWitness(Witness):
    counts: list[list[int]]  # for and against, as each liar reports them


@dataclass(frozen=True, kw_only=True)
class TrainedWitness(Witness):
    held_out_gain: float  # the liars' mean gain on the items that no model was trained on


@dataclass(frozen=True, kw_only=True)
class RatedJudgement(Judgement):
    """With the mechanism's quality under each kind of play, over all the draws.

    Unless best responses `settled`, their figures are of where they stopped. The
    `held_out_gain` is that of the least safe witness, against a trained model."""

    bound: float | None
    ratios: ByPlay
    accuracies: ByPlay | None
    settled: bool = True
    held_out_gain: float | None = None


@dataclass(frozen=True)
class Price:
    """The best safe mechanism, its ratio, and what that gives up against erm under each play."""

    mechanism: str
    ratio: float | None
    over_erm: ByPlay


@dataclass(frozen=True, kw_only=True)
class CommitteeAudit(RulesAudit):
    """There is a `fitted_risk` only where the concept class cannot find the optimum."""

    mechanisms: Mapping[str, RatedJudgement]
    loss_unit: str
    fitted_risk: float | None
    itemwise: bool
    best: Mapping[str, str] | None = None
    price_of_truthfulness: Price | None = None

    @classmethod
    def carry_out(cls, scenario: Any, scope: Scope) -> Answer:
        rules = {name: scenario.create_mechanism(name) for name in scenario.mechanisms()}
        with opened(scenario) as model:
            random = model.electorate.population.random or scenario.sampling is not None
        draws = scenario.replications if random else 1
        each_draw = vary(scenario, {**REDRAWN, "rounds": draws})
        steps = draws + len(rules)

        def playing(policy: str, mechanism: str) -> CommitteeScenario:
            return played_as(each_draw, {"labelers.policy": policy, "mechanism": mechanism})

        def stages() -> Iterator[dict[str, PollStage]]:
            while model.round < draws:
                model.step()
                yield {name: PollStage(r, model.truth, model.honest) for name, r in rules.items()}
                scope.advance(model.round, steps)

        with opened(playing("truthful", "erm")) as model:
            found = judged(stages(), lambda *told: _witness(model, *told), scope)
            remarks = model.remarks_facing(list(rules)) + search_remarks(scenario, scope, found)
        rated = {}
        for name, judgement in found.items():
            runs = {play: simulate(playing(play, name)) for play in PLAYS}
            rated[name] = _rated(judgement, runs)
            scope.advance(draws + len(rated), steps)
        audit = cls.of(
            scenario.mechanism,
            rated,
            scope,
            agents=len(model.labelers),
            draws=draws,
            loss_unit=model.background()["loss_unit"],
            fitted_risk=runs["truthful"].metrics.get("fitted_risk"),
            itemwise=model.truth.concepts.itemwise and scenario.game == "labeling",
        ).concluded()
        return Answer(vars(audit), remarks, audit.lie_played_out(playing("truthful", "erm"), rules))

    def concluded(self) -> Self:
        """With the best mechanism under each play, a safe one where they tie, and the price."""
        ratios: Any = {name: each.ratios for name, each in self.mechanisms.items()}

        def best(play: str, among: Any) -> str:
            return min(among, key=lambda n: (round(ratios[n][play], 12), n not in self.safe))

        price = None
        if self.safe:
            ratio = ratios[name := best("truthful", self.safe)]["truthful"]
            over = {play: 0.0 if ratio == r else ratio - r for play, r in ratios["erm"].items()}
            price = Price(name, ratio, over)
        return replace(self, best={p: best(p, ratios) for p in PLAYS}, price_of_truthfulness=price)

    def lie_played_out(
        self, honest_play: CommitteeScenario, rules: Mapping[str, Any]
    ) -> dict[str, Any]:
        """The figures' data. It is of the scenario's own mechanism if a lie pays there."""
        names = sorted(self.mechanisms, key=lambda name: name != self.mechanism)
        lies = ((name, self.mechanisms[name].least_safe.witness) for name in names)
        name, lie = next((pair for pair in lies if pair[1]), (self.mechanism, None))
        with opened(honest_play) as model:
            for _ in range(lie.draw if lie else 1):
                model.step()
            honest = model.honest
            said = honest.replacing(np.array(lie.agents), np.array(lie.reports)) if lie else honest
            chosen = rules[name].decide(said).merged().concepts[0]
            shown = figure_data(model.profile, model.truth, said, chosen, honest=honest)
            return {"committee": shown | {"mechanism": name, "draw": model.round}}

    @property
    def measure(self) -> tuple[str, str]:
        return "cuts", LOSSES[self.loss_unit].personal

    @property
    def in_points(self) -> bool:
        return LOSSES[self.loss_unit].is_share

    def findings(self, words: Findings) -> list[str]:
        found = super().findings(words)
        if lie := self.mechanisms[self.mechanism].least_safe.witness:
            found.insert(1, f"That lie moves the choice from “{lie.before}” to “{lie.after}”.")
        moving = [name for name, each in self.mechanisms.items() if not each.settled]
        if moving and self.fitted_risk is not None:
            found.append(
                f"Best responses did not settle under {listing(moving)}, so their figures show "
                "only where play stopped. To average over more of it, use compare with more rounds."
            )
        if self.itemwise and self.mechanisms["erm"].verdict == "strategyproof":
            found.append(
                "These concepts decide each item on its own, so no lone lie pays even under erm. "
                "To see one that does, limit the choice: give a pool of labelings in concepts.path."
            )
        if (price := self.price_of_truthfulness) is None:
            return [*found, f"No mechanism was shown to leave no gain for {self.liars}."]
        safe = {name: self.mechanisms[name] for name in self.safe}
        opening = f"Of the mechanisms that leave no gain for {self.liars}"
        if truthful := {n: m.accuracies["truthful"] for n, m in safe.items() if m.accuracies}:
            best = leaders(METRICS["accuracy"], truthful)
            leading = f"{listing(best)} ({percent(truthful[best[0]])})"
            return [*found, f"{opening}, the best accuracy comes from {leading}."]
        ratios = safe[price.mechanism].ratios
        cost = f"{opening}, {price.mechanism} has the lowest risk, {self._times(price.ratio)}."
        if number_text(ratios["exaggerate"]) != number_text(ratios["truthful"]):
            cost += (
                " Lies told together still move it: if all exaggerate, that becomes "
                f"{self._times(ratios['exaggerate'])}."
            )
        return [*found, cost]

    def story(self, lie: Witness) -> str:
        """The choices can take many words, so they get a finding of their own."""
        words = super().story(replace(lie, after=None))
        if (gain := self.mechanisms[self.mechanism].held_out_gain) is None:
            return words
        amount = self.amount(abs(gain)) if gain else "nothing"
        words += f" On held-out items the lie {'loses' if gain < 0 else 'gains'} {amount}."
        if (lie.cost_to_others or 0.0) < 0:
            words += " Since the others gain too, it may only make up for an imperfect fit."
        return words

    @property
    def yardstick(self) -> str:
        return "the optimum" if self.fitted_risk is None else "that of the best classifier found"

    def _times(self, ratio: float | None) -> str:
        if ratio is None:
            return f"more than {self.yardstick}, which is 0"
        return f"{number_text(ratio)} times {self.yardstick}"

    def panels(self) -> list[Panel]:
        rules, made, columns = self.mechanisms.items(), super().panels(), ["Mechanism", *PLAYS]
        if rows := [(n, *map(percent, m.accuracies.values())) for n, m in rules if m.accuracies]:
            note = "Against the truth file, on the held-out items if there are any."
            made.insert(0, Panel("Accuracy under each kind of play", columns, rows, note))
        rows = [(name, *map(number_text, m.ratios.values())) for name, m in rules]
        if self.fitted_risk is None:
            columns = [*columns, METRICS["bound"].label]
            rows = [(*row, number_text(self.mechanisms[row[0]].bound)) for row in rows]
        note = f"Risk over {self.yardstick}, on {counted(self.draws, 'draw')}."
        return [*made, Panel("Ratio under each kind of play", columns, rows, note)]


def _rated(judgement: Judgement, played: Mapping[str, RunSummary]) -> RatedJudgement:
    runs = {play: run.metrics for play, run in played.items()}
    name = leading_measure(runs["truthful"])
    return RatedJudgement(
        **vars(judgement),
        bound=runs["truthful"]["bound"],
        ratios={play: run["ratio"] for play, run in runs.items()},
        accuracies={play: run[name] for play, run in runs.items()} if "accuracy" in name else None,
        settled=played["best-response"].convergence.verdict == "settled",
        held_out_gain=getattr(judgement.least_safe.witness, "held_out_gain", None),
    )


def _witness(model: CommitteeModel, stage: PollStage, lie: Lie, draw: int) -> Witness:
    honest, told = stage.honest, list(zip(lie.agents, lie.reports, strict=True))
    polls = honest, honest.replacing(lie.agents, lie.reports)
    before, after = (_outcome(stage, poll) for poll in polls)
    if after == before:
        changed = differs(*(stage.mechanism.decide(poll).mean for poll in polls)).sum()
        after += f", with {counted(int(changed), 'item')} decided otherwise"
    names = [model.profile.names[agent] for agent in lie.agents]
    fields = {"draw": draw, "names": names, "before": before, "after": after, **witnessed(lie)}
    if model.setting.game != "vote":
        lies = [_relabelled(honest, *each) for each in told]
        if (held := honest.concepts.held_out) is None:
            return Witness(lies=lies, **fields)
        labels = model.profile.labels[lie.agents][:, held]
        fair, bent = (abs(labels - stage.mechanism.decide(poll).mean[held]) for poll in polls)
        gain = np.nansum(fair - bent) / max(np.isfinite(labels).sum(), 1)
        return TrainedWitness(lies=lies, held_out_gain=round(float(gain), 12), **fields)
    said = [_heads(honest, *each) for each in told]
    true = [_heads(honest, agent, honest.reports[agent]) for agent in lie.agents]
    words = "reports {:,} for and {:,} against, not {:,} and {:,}"
    lies = [words.format(*one, *other) for one, other in zip(said, true, strict=True)]
    return VoteWitness(lies=lies, counts=said, **fields)


def _heads(poll: Poll, agent: int, report: Array) -> list[int]:
    voters = int(getattr(poll.concepts, "sizes")[agent])  # noqa: B009
    ayes = round(float(report[0]) * voters)
    return [ayes, voters - ayes]


def _relabelled(honest: Poll, agent: int, report: Array) -> str:
    concepts = honest.concepts
    if concepts.reports_are_concepts and not np.isnan(report).any():
        return f"reports “{concepts.describe(report)}”"
    items = np.flatnonzero(differs(report, honest.reports[agent])).tolist()
    changed = [concepts.items.names[item] for item in items]
    return f"changes {counted(len(changed), 'label')} ({listing(changed, 3)})"


def _outcome(stage: PollStage, poll: Poll) -> str:
    merged = stage.mechanism.decide(poll).merged()
    words = stage.truth.concepts.describe(merged.concepts[0])
    return words if len(merged.chances) == 1 else f"{words} (chance {percent(merged.chances[0])})"
