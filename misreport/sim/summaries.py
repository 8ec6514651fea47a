"""What runs come to, as it passes from models to sentences and figures.

A result keeps these as JSON.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from misreport.base.errors import counted
from misreport.sim.conclusions import Span, rounds_words
from misreport.sim.intervals import Estimate, Figure, means_of
from misreport.sim.trial import Advice

T = TypeVar("T")
# Metrics for parts of the data: by column, then by that column's value, then by metric.
Segments = Mapping[str, Mapping[str, Mapping[str, Any]]]
_adapter: Any = cache(TypeAdapter)


def from_json(kind: type[T], stored: Mapping[str, Any]) -> T:
    return _adapter(kind).validate_python(stored)


@dataclass(frozen=True)
class Remarks:
    """`notes` say what was read and what is assumed."""

    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()

    def __add__(self, other: "Remarks") -> "Remarks":
        return Remarks([*self.notes, *other.notes], [*self.warnings, *other.warnings])


@dataclass(frozen=True)
class Convergence:
    """Play "settled", "cycled" or did "neither". Some verdicts name a round or a period."""

    verdict: str
    how: str
    round: int | None = None
    period: int | None = None


@dataclass(frozen=True)
class RunSummary:
    """`metrics` and `groups` are means after the warm-up. `details` are the game's own entries.

    `sampled` says how any metrics depend on data that all replications share. It is not stored.
    """

    seed: int
    rounds: int
    warmup: int
    agents: int
    metrics: Mapping[str, Any]
    groups: Mapping[str, Any]
    policy_shares: Mapping[str, float]
    events_in_means: Sequence[int]
    shares_changed: bool
    convergence: Convergence
    exact_regret: bool | None = None
    segments: Segments | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    sampled: Mapping[str, Any] = field(default_factory=dict)

    def figure(self, metric: str) -> Figure:
        mean = self.metrics[metric]
        return replace(self.sampled[metric], mean=mean) if metric in self.sampled else mean

    @classmethod
    def from_json(cls, summary: Mapping[str, Any], metrics: Collection[str]) -> "RunSummary":
        means = {name: summary[name] for name in metrics if name in summary}
        return from_json(cls, {**summary, "metrics": means, "details": summary})

    def to_json(self) -> dict[str, Any]:
        """The metrics and the details stand at the top, among the rest."""
        own = {
            each.name: getattr(self, each.name) for each in fields(self) if each.name != "sampled"
        }
        own["segments"] = self.segments and means_of(self.segments)
        own["convergence"] = {k: v for k, v in vars(self.convergence).items() if v is not None}
        flat: dict[str, Any] = {}
        for name, value in own.items():
            flat |= value if name in ("metrics", "details") else {name: value}
        return {
            name: value for name, value in flat.items() if name in self.details or value is not None
        }

    def row(self) -> dict[str, Any]:
        """Its line in a table of runs."""
        parts = {
            f"{name}:{column}={value}": mean
            for column, values in means_of(self.segments or {}).items()
            for value, means in values.items()
            for name, mean in means.items()
        }
        return {"seed": self.seed, **self.metrics, **parts, "convergence": self.convergence.verdict}

    @property
    def rounds_covered(self) -> str:
        return rounds_words((self.warmup + 1, self.rounds))


@dataclass(frozen=True)
class GroupChange:
    utility: Estimate
    difference: Estimate


@dataclass(frozen=True, kw_only=True)
class ArmSummary:
    """`differences` are from the baseline. `versus` holds the headline's from each other arm."""

    name: str
    rounds: int
    warmup: int
    events_in_means: Sequence[int]
    metrics: Mapping[str, Estimate]
    differences: Mapping[str, Estimate]
    versus: Mapping[str, Estimate]
    groups: Mapping[str, GroupChange]
    convergence: Mapping[str, int]
    segments: Mapping[str, Mapping[str, Mapping[str, Estimate]]]

    @property
    def means(self) -> dict[str, Any]:
        return {name: estimate.mean for name, estimate in self.metrics.items()}

    @property
    def rounds_covered(self) -> str:
        return rounds_words((self.warmup + 1, self.rounds))


@dataclass(frozen=True, kw_only=True)
class ComparisonSummary:
    """`as_written` names the usual arm that plays as the scenario does.

    `spans` are the rounds that the arms' means cover, and `changes` the keys that each usual arm
    sets.
    """

    rounds: int
    warmup: int
    spans: Sequence[Span]
    replications: int
    usual_arms: bool
    baseline: str
    as_written: str | None
    headline: str
    arms: Sequence[ArmSummary]
    changes: Mapping[str, Mapping[str, Any]]
    advice: Advice | None = None
    sampled: bool = False  # whether intervals also allow for the chance in some data

    @property
    def intervals_cover(self) -> str:
        return (
            counted(self.replications, "replication") + " and the chance in the data" * self.sampled
        )

    @property
    def by_name(self) -> dict[str, ArmSummary]:
        return {arm.name: arm for arm in self.arms}

    def means(self, metric: str) -> dict[str, Any]:
        return {arm.name: arm.means.get(metric) for arm in self.arms}


@dataclass(frozen=True)
class Pairing:
    """`best_response` says, for each side, whether no switch is clearly better."""

    policy: str
    against: str
    metrics: Mapping[str, Estimate]
    best_response: Sequence[bool]
    mutual_best: bool


@dataclass(frozen=True)
class TournamentSummary:
    """`payoffs` are the metrics that the policies, and those that they play against, aim at."""

    replications: int
    payoffs: Sequence[str]
    policies: Sequence[str]
    against: Sequence[str]
    pairings: Sequence[Pairing]

    @property
    def by_pair(self) -> dict[tuple[str, str], Pairing]:
        return {(cell.policy, cell.against): cell for cell in self.pairings}
