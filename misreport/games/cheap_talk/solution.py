"""The best equilibrium found in cheap talk, with its sentences and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from misreport.base.errors import counted, listing
from misreport.base.metrics import brief, number_text, percent
from misreport.base.tables import Column, Panel
from misreport.games.cheap_talk.measures import Losses
from misreport.games.cheap_talk.summary import (
    NOT_PROFIT,
    TableEntries,
    information_words,
    profit_panel,
)
from misreport.sim.experiments.one_shot import SolutionSummary
from misreport.sim.intervals import Estimate

WAYS = {
    "naive": "Honest, and believed",
    "exploited": "Exaggerated, and believed",
    "strategic": "In equilibrium",
    "babbling": "Ignored",
}
# The figures of the main table, each with what it means.
FACTS = {
    Column("user_loss", "Loss of {users}"): "The learner's loss plus the bias squared.",
    Column("learner_loss", "Loss of {learner}"): "The variance that reports leave unexplained.",
    Column("information", "Information", percent): "The share of the conflict axis that is heard.",
    Column("gain", "Gain over babbling"): "For both sides, in expectation over the prior.",
    Column("bias", "Bias"): "Along the conflict axis.",
    Column("largest_bias", "Largest bias"): "Past this, no noiseless equilibrium is influential.",
    Column("most_reports", "Most reports"): "No equilibrium has more cells than this.",
    Column("regret", "Regret of {users}"): "The most that any type gains by deviating.",
    Column("residual", "Residual"): "How far reports are from stationary, in prior sd.",
    Column("epsilon_ic", "ε_IC"): "The regret of users if they could name only a cell.",
    Column("learner_regret", "Regret of {learner}"): "Its gain from the undisputed part.",
    Column("explained_by_z", "Given away", percent): "Of the dispute, by the undisputed part.",
}


@dataclass(frozen=True, kw_only=True)
class PaperPartition(Losses):
    """The equilibrium whose cells are slabs across the conflict axis."""

    cells: int | None
    epsilon_ic: float
    held_out: Losses | None = None


@dataclass(frozen=True)
class IntervalEquilibrium:
    cells: int
    cutpoints: Sequence[float]
    axis_loss: float

    columns: ClassVar = (
        Column("cells", "Cells"),
        Column("axis_loss", "Loss"),
        Column(lambda each: listing(map(number_text, each.cutpoints[1:-1]), 6), "Cutpoints", str),
    )


@dataclass(frozen=True, kw_only=True)
class TalkSolution(TableEntries, Losses, SolutionSummary):
    """docs/results.md defines each field."""

    status: str
    influential: bool | None
    regret: float
    gain: float
    cells: int | None
    bias: float
    noise: float
    disclosure: str
    dimensions: int
    prior_variance: float
    axis_variance: float
    # Without noise:
    cutpoints: Sequence[float] | None = None
    responses: Sequence[float] | None = None
    centres: Sequence[Sequence[float]] | None = None
    blocks: Sequence[Sequence[int]] | None = None
    # For a continuous prior:
    ends: Sequence[float] | None = None
    largest_bias: float | None = None
    most_reports: int | None = None
    equilibria: Sequence[IntervalEquilibrium] | None = None
    # With noise:
    discretised: int | None = None
    reports: Sequence[float | None] | None = None
    types: Sequence[float] | None = None
    residual: float | None = None
    relative_regret: float | None = None
    starts: Mapping[str, str] | None = None
    # In many dimensions:
    epsilon_ic: float | None = None
    paper_partition: PaperPartition | None = None
    # With stakes, by usual arm and then by metric:
    ways: Mapping[str, Mapping[str, float | None]] | None = None
    intervals: Mapping[str, Mapping[str, Estimate]] | None = None

    def to_json(self) -> dict[str, Any]:
        """The metrics of the equilibrium also stand at the top."""
        return super().to_json() | dict(self.ways["strategic"] if self.ways else {})

    @property
    def profits(self) -> dict[str, float]:
        return {way: means["profit"] or 0.0 for way, means in (self.ways or {}).items()}

    def findings(self) -> list[str]:
        if self.status == "not converged":
            return [
                "The noisy solver did not converge, so whether reports can be influential is "
                "undecided. The figures are those of its best attempt.",
                "Set `tolerance` to accept an approximate equilibrium, or raise the noise.",
            ]
        leak = self.leak_caveat() if self.disclosure == "lifted" else []
        found = [self.with_outcomes(self._answer()), *self.worth_findings()]
        found += [self._certificate(bool(leak)), *leak]
        if paper := self.paper_partition:
            ours, theirs = ((each.held_out or each).learner_loss for each in (self, paper))
            found.append(
                f"The paper's partition has {counted(paper.cells or 0, 'cell')} and ε_IC "
                f"{number_text(paper.epsilon_ic)}. Its {'held-out ' if self.held_out else ''}loss "
                f"in squared distance is {number_text(theirs)}, against {number_text(ours)} here."
            )
        return found

    def _answer(self) -> str:
        users, learner = self.players["users"], self.players["learner"]
        revealed = self._revealed(users, learner)
        if profits := self.profits:
            honest, believed, wary, _ = (brief(profits[way]) for way in WAYS)
            answer = (
                f"{revealed} Then {learner} earns {wary} per application, against {honest} with "
                f"honest {users}."
            )
            if profits["exploited"] > profits["strategic"] and believed != wary:
                answer += f" It would earn more, {believed}, by believing their exaggerations."
            return answer
        if not self.influential or self.learner_loss == 0:
            return revealed
        if percent(self.information) == percent(1) and self.axis_loss:
            return (
                f"{revealed} Then {learner} still loses {self.learner_loss:.4g} of the "
                f"{self.prior_variance:.4g} that ignoring them would."
            )
        return f"{revealed} Then {learner} {information_words(self.information)}."

    def _revealed(self, users: str, learner: str) -> str:
        if not self.influential:
            return f"No influential equilibrium was found: {learner} ignores the reports."
        if self.noise and self.cells is None:
            return f"In equilibrium {users} shade their reports through the noise."
        if self.learner_loss == 0:
            return f"In equilibrium {users} reveal everything, and {learner} loses nothing."
        if self.cells == 1:
            return f"In equilibrium {users} reveal only the undisputed part of their model."
        is_lifted = self.prior_variance > self.axis_variance and self.disclosure == "lifted"
        besides = "the undisputed part of their model and" if is_lifted else "only"
        cell = f"which of {self.cells} cells, or ranges, they are in"
        return f"In equilibrium {users} reveal {besides} {cell}."

    def _certificate(self, leaks: bool) -> str:
        gains = f"no type gains{f' over {self.regret:.4g}' if self.regret else ''} by deviating"
        if self.status == "approximate":
            off = "reports are not quite stationary, and " if self.residual else ""
            return f"This equilibrium is approximate: {off}{gains}."
        if self.discretised:
            return f"It is the best found for the prior discretised to {self.discretised} types."
        if self.noise:
            return "It is the best equilibrium found; an unstable one could have been missed."
        if self.status == "best found":
            method = "a search with restarts" if self.disclosure == "search" else "a scan"
            return f"It is the best equilibrium that {method} found; a better one may exist."
        return f"The equilibrium is exact{' for users' if leaks else ''}: {gains}."

    def panels(self) -> list[Panel]:
        made = []
        if self.ways:
            ways = {WAYS[way]: each for way, each in (self.intervals or self.ways).items()}
            note = "On each supplier's own held-out rows"
            note += ", ± 95% intervals" if self.intervals else ""
            note += ", averaged over the noise." if self.noise else "."
            made.append(profit_panel("Profit and approvals", "Reports", ways, note))
        made += self.lending_panels(" in equilibrium")
        rows = [
            (column.heading.format(**self.players), column.show(value), meaning)
            for column, meaning in FACTS.items()
            if (value := column.value(self)) is not None
        ]
        title, note = f"Equilibrium ({self.status})", NOT_PROFIT if self.stakes else ""
        made.append(Panel(title, ("Figure", "Value", "Meaning"), rows, note, (0, 2)))
        made += self.samples_panels()
        if self.cutpoints and self.responses:
            each = zip(self.cutpoints, self.cutpoints[1:], self.responses, strict=False)
            cells = [(str(number), *map(number_text, cell)) for number, cell in enumerate(each, 1)]
            made.append(Panel("Cells", ("Cell", "From", "To", "Deployed"), cells).shortened())
        if self.equilibria and len(self.equilibria) > 1:
            made.append(Panel.of("Equilibria found, best first", self.equilibria).shortened())
        return made
