"""The entries that a prior from a table adds to any command's summary, with their sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from misreport.base.errors import listing
from misreport.base.metrics import MISSING, brief, number_text, percent
from misreport.base.tables import Column, Panel
from misreport.games.cheap_talk.lending.approvals import Conversion, segment_words
from misreport.games.cheap_talk.lending.standouts import FALSE_ALARMS, Outcomes, outcomes_words
from misreport.games.cheap_talk.measures import Losses
from misreport.games.cheap_talk.metrics import METRICS
from misreport.sim.intervals import Estimate
from misreport.sim.results import Record
from misreport.sim.summaries import Segments

MATERIAL = 0.01  # of what the learner gets with no reports
MOST_SD = 100  # past which suppliers hardly differ, and the unit says nothing
SHOWN = ("profit", "approval_rate", "bad_rate", "extra_approvals")
NOT_PROFIT = "Losses here are squared distances between models, not profit."


@dataclass(frozen=True)
class SupplierWorth(Record):
    """`worth` is what honest reports add, in the `measure`, to what the learner gets with
    `no_reports`. `shading` is what it costs to believe exaggerated ones in their place.

    Suppliers `are_known` if the table holds all that they know. Format 1 lacks the last four.
    """

    kind: str
    noisy: bool
    measure: str
    worth: Estimate
    pooled: float
    worth_asking: bool
    no_reports: float | None = None
    shading: Estimate | None = None
    are_known: bool | None = None
    outcomes: Mapping[str, Outcomes] | None = None

    def finding(self, users: str, learner: str) -> str:
        """Whether the suppliers know anything that the learner's own history does not tell."""
        show, unit = (brief, " per application") if self.measure == "profit" else (percent, "")
        unaided, worth = self.no_reports or 0.0, self.worth
        if self.are_known:
            return (
                f"One model of all {users} gets {show(self.pooled)}{unit}, and allowing for whose "
                f"row it is gets {show(unaided)}. Reports could add only what has changed since; "
                "to measure that, name a column of periods in prior.time."
            )
        verdict = "worth" if self.worth_asking else "not shown to be worth"
        if worth.high is not None and worth.high <= MATERIAL * abs(unaided):
            verdict = "not worth"
        doubt = "too few periods for an interval"
        if worth.low is not None and worth.high is not None:
            doubt = f"95% interval {show(worth.low)} to {show(worth.high)}"
        finding = (
            f"{'On these generated conditions, honest' if self.kind == 'generated' else 'Honest'} "
            f"reports from {users} are {verdict} asking for: "
            f"{'without noise, they' if self.noisy else 'they'} add {show(worth.mean or 0)}"
            f"{unit or ' of accuracy'} ({doubt}) to the {show(unaided)} that {learner} gets from "
            "its own history."
        )
        if not self.worth_asking and worth.side > 0:
            finding += f" That may be a gain of under {MATERIAL:.0%}."
        if not self.worth_asking and self.kind == "samples":
            finding += " They are samples of one table; set prior.by to the column that names them."
        return finding


@dataclass(frozen=True)
class Wish(Conversion):
    """A bias given in approvals: its size in prior `sd`, and what it `mainly` adds to."""

    sd: float | None
    direction: Sequence[float]
    side: str
    overridden: bool
    mainly: Mapping[str, float]

    columns: ClassVar = (
        Column("approvals", "Wish (% of rows)", partial(percent, signed=True)),
        Column("sd", "Bias (prior sd)", lambda sd: brief(sd) if abs(sd) < MOST_SD else MISSING),
        Column("inside", "Approvals move by", partial(percent, signed=True)),
        Column("outside", "Elsewhere by", partial(percent, signed=True)),
    )

    def panel(self, users: str, learner: str) -> Panel:
        title = f"The wish of {learner if self.side == 'learner' else users} for approvals"
        title += f" where {segment_words(self.where)}" if self.where else ""
        parts = (f"{brief(size, signed=True)} on {name}" for name, size in self.mainly.items())
        note = f"The bias is {listing(parts, 3) or '0'}. Moves are on held-out rows, from it alone."
        if self.overridden:
            note += " Some groups or events have a bias of their own instead."
        return Panel.of(title, [self], note=note)


@dataclass(frozen=True, kw_only=True)
class LendingEntries(Record):
    players: Mapping[str, str]
    suppliers: SupplierWorth | None = None
    stakes: Mapping[str, Any] | None = None
    asked: Wish | None = None

    def with_outcomes(self, answer: str) -> str:
        """The answer, and then whether the table's own outcomes can be believed."""
        outcomes = self.suppliers and self.suppliers.outcomes
        return f"{answer} {outcomes_words(outcomes)}" if outcomes else answer

    def worth_findings(self) -> list[str]:
        return [self.suppliers.finding(**self.players)] if self.suppliers else []

    def outcomes_panels(self) -> list[Panel]:
        if not (outcomes := self.suppliers and self.suppliers.outcomes):
            return []
        note = (
            "Expected by the model of all suppliers. Where none differs, anyone stands out in at "
            f"most {FALSE_ALARMS:.0%} of tables."
        )
        return [Panel.of("Good rows by supplier", outcomes, "Supplier", note).shortened(10)]


@dataclass(frozen=True, kw_only=True)
class TableEntries(LendingEntries):
    data: Mapping[str, Any] | None = None
    explained_by_z: float | None = None
    in_sample: Losses | None = None
    held_out: Losses | None = None
    segments: Segments | None = None

    def leak_caveat(self) -> list[str]:
        """The lifted equilibrium is one for the learner only if z says nothing of s."""
        if (self.explained_by_z or 0.0) < 0.01:
            return []
        outcome = "learn more; add an arm with that policy to see how much"
        if (saving := self.held_out and self.held_out.learner_regret) and not self.stakes:
            outcome = f"save an estimated {number_text(saving)} of squared distance"
        return [
            f"The undisputed part of a model gives away {percent(self.explained_by_z)} of what is "
            f"in dispute, which this equilibrium ignores. With the policy regressor, which uses "
            f"that, the learner would {outcome}."
        ]

    def lending_panels(self, when: str = "") -> list[Panel]:
        segments = (self.segments or {}).items()
        made = [profit_panel(f"By {column}{when}", column, parts) for column, parts in segments]
        if self.asked:
            made.append(self.asked.panel(**self.players))
        return made + self.outcomes_panels()

    def samples_panels(self) -> list[Panel]:
        """The equilibrium on the models that the solver saw, and on others."""
        if self.held_out is None:
            return []
        columns = (
            Column("learner_loss", f"Loss of {self.players['learner']}"),
            Column("axis_loss", "On the conflict axis"),
            Column("user_loss", f"Loss of {self.players['users']}"),
            Column("information", "Information", percent),
        )
        note = "Held out: further models, which the solver never saw and simulated play uses."
        note += f" {NOT_PROFIT}" if self.stakes else ""
        rows = {"In sample": self.in_sample, "Held out": self.held_out}
        return [Panel.of("The equilibrium", rows, "Models", note, columns)]


def profit_panel(title: str, named: str, parts: Mapping[str, Any], note: str = "") -> Panel:
    """Each part holds its metrics, as plain means or with their intervals."""

    def cell(value: Any, name: str) -> str:
        return (value if isinstance(value, Estimate) else Estimate(value)).show(METRICS[name])

    rows = [(key, *(cell(part[name], name) for name in SHOWN)) for key, part in parts.items()]
    return Panel(title, (named, *(METRICS[name].heading for name in SHOWN)), rows, note)


def information_words(information: float | None) -> str:
    if information is None:
        return "has nothing to learn, as every type is the prior mean"
    if round(100 * information, 1) < 0:
        return "does worse than if it ignored the reports"
    return f"recovers {percent(information)} of the information in dispute"
