"""What each mechanism makes of truthful reports, with its sentences and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from misreport.base.errors import listing
from misreport.base.metrics import MISSING, percent
from misreport.base.tables import Column, Panel
from misreport.games.committee.metrics import METRICS, leading_measure
from misreport.games.committee.wording import FITTED, LOSSES, introduced
from misreport.sim.conclusions import leaders
from misreport.sim.experiments.one_shot import SolutionSummary
from misreport.sim.results import Record


@dataclass(frozen=True)
class LikelyChoice:
    concept: str
    chance: float


@dataclass(frozen=True, kw_only=True)
class TruthfulOutcome(Record):
    """`theorem` proves the mechanism strategyproof. `lottery` has its likeliest choices."""

    risk: float
    fitted_risk: float | None = None
    ratio: float | None
    bound: float | None
    excess_risk: float
    accuracy: float | None = None
    held_out_accuracy: float | None = None
    held_out_risk: float | None = None
    realizable_bound: float | None
    theorem: str | None
    lottery: Sequence[LikelyChoice]


@dataclass(frozen=True)
class SampleSizes:
    """The sizes that theorems ask for, and the one that was `enough` in simulation, if any was."""

    size: int
    epsilon: float
    mechanism: str
    vc_dimension: int
    theorems: Mapping[str, int]
    enough: int | None

    def panel(self) -> Panel:
        simulated = f"Enough for {self.mechanism} in simulation"
        sizes = {**self.theorems, simulated: self.enough, "This scenario": self.size}
        rows = [(source, f"{size:,}" if size else MISSING) for source, size in sizes.items()]
        note = "Sizes that rest on the VC dimension omit constants, so they are indicative."
        return Panel(f"Sample sizes for ε = {self.epsilon:g}", ("Source", "Size"), rows, note)


@dataclass(frozen=True, kw_only=True)
class CommitteeSolution(SolutionSummary):
    agents: int
    items: int
    loss_unit: str
    generated: bool
    optimal_risk: float
    optimal_concept: str
    mechanisms: Mapping[str, TruthfulOutcome]
    sampling: SampleSizes | None = None

    @property
    def knows_optimum(self) -> bool:
        """False if the concept class does not minimise exactly. Then no theorem applies."""
        return self.mechanisms["erm"].fitted_risk is None

    @property
    def measure(self) -> str:
        """What the mechanisms are ranked by."""
        return leading_measure(vars(self.mechanisms["erm"]))

    def best(self, proved: bool) -> list[str]:
        """The mechanisms that do best, of all or of those that are proved strategyproof."""
        rules = {name: rule for name, rule in self.mechanisms.items() if rule.theorem or not proved}
        key = self.measure
        return leaders(METRICS[key], {name: getattr(rule, key) for name, rule in rules.items()})

    def best_words(self, proved: bool) -> str:
        name, *tied = self.best(proved)
        level = f", level with {listing(tied)}" if tied else ""
        figure = getattr(self.mechanisms[name], self.measure)
        quality = LOSSES[self.loss_unit].quality(figure, self.measure)
        if self.measure.startswith("held_out"):
            quality += ", though only `compare` can tell a lead there from chance"
        among = "Of the mechanisms under which no lie pays" if proved else "If everyone is truthful"
        return f"{among}, {introduced(name)} does best{level}: the choice {quality}"

    def findings(self) -> list[str]:
        where = "On this draw of" if self.generated else "For these"
        optimum = (
            f"{where} {self.agents:,} {self.players['labelers']}, "
            f"{'the best choice' if self.knows_optimum else FITTED} is “{self.optimal_concept}”, "
            f"which {LOSSES[self.loss_unit].quality(self.optimal_risk)}."
        )
        truthful = f"{self.best_words(proved=False)}."
        lying = "With this concept class a lie may pay under any mechanism; `audit` looks for one."
        if self.knows_optimum:
            lying = f"{self.best_words(proved=True)}."
        if self.measure.endswith("accuracy"):
            is_safe = all(self.mechanisms[name].theorem for name in self.best(proved=False))
            found = [f"{truthful} {'No lie pays under it.' if is_safe else lying}", optimum]
        elif self.knows_optimum:
            found = [f"{optimum} If everyone is truthful, {introduced('erm')} finds it. {lying}"]
        else:
            found = [f"{optimum} {truthful} {lying}"]
        if self.sampling:
            found.append(
                "All this is for a mechanism that sees the whole population. This scenario shows "
                f"it samples of {self.sampling.size:,}, on which those bounds and proofs need not "
                "hold."
            )
        return found

    def panels(self) -> list[Panel]:
        metrics = ["held_out_accuracy", "accuracy", "risk", "held_out_risk", "ratio"]
        note = "Exact expectations over each lottery."
        if self.knows_optimum:
            metrics.append("bound")
            note += " The bound is the worst ratio for these weights."
        columns = (
            *(Column(name, METRICS[name].heading, METRICS[name].show) for name in metrics),
            Column(lambda rule: rule.lottery[0].chance, "Chance", percent),
            Column(lambda rule: rule.lottery[0].concept, "Likeliest choice", str),
        )
        rules = Panel.of("Under truthful reports", self.mechanisms, "Mechanism", note, columns)
        return [rules, self.sampling.panel()] if self.sampling else [rules]
