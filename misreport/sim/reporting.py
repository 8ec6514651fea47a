"""What a model tells its results. A game overrides whatever it has more to say of."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from misreport.base.arrays import Array, spread
from misreport.scenarios.groups import Groups
from misreport.scenarios.schema import Scenario
from misreport.scenarios.sources import Sources
from misreport.sim.intervals import Measured
from misreport.sim.summaries import Convergence, Remarks, Segments

if TYPE_CHECKING:
    from misreport.sim.reporters import Reporters

Rounds = Mapping[str, Array]  # a column for each of the rounds' metrics
NODES, LINKS = 150, 1500  # of a network, as many as a figure can show


class Reporting:
    """The half of `ReportingModel` that is read after rounds are played."""

    value_bytes: ClassVar[int] = 8  # about what one number of an agent's private data takes on disk
    repeating_columns: ClassVar[tuple[str, ...]] = ()  # of its records: those with few values
    setting: Scenario
    reporters: "Reporters"
    sources: Sources
    columns: dict[str, Array]

    @property
    def width(self) -> int:
        """How many numbers make one agent's private data."""
        return 1

    def measured(self) -> list[str]:
        """The game's metrics that this scenario's rounds will have."""
        metrics, has_regret = self.setting.definition.metrics, self.setting.record.regret
        return [name for name in metrics if has_regret or not metrics[name].is_regret]

    def records(self, vectors: bool) -> dict[str, Array | Groups]:
        """The last round, a row for each reporting agent. By default, every column of numbers."""
        flat = {name: column for name, column in self.columns.items() if column.ndim == 1}
        wide = {f"{n}_vector": c for n, c in self.columns.items() if c.ndim == 2 and vectors}
        return {**self.groups_and_policies(), **flat, **wide}

    def groups_and_policies(self) -> dict[str, Array | Groups]:
        roster = self.reporters.roster
        names = [str(policy) for policy in roster.policies]
        distinct = list(dict.fromkeys(names))
        places = roster.places
        if len(distinct) < len(names):
            places = np.array([distinct.index(name) for name in names])[places]
        return {"group": self.reporters.groups, "policy": Groups(distinct, places)}

    def remarks(self) -> Remarks:
        """What was read, what the results assume, and what to beware of."""
        late = [event.round for event in self.setting.events if event.round > self.setting.rounds]
        never = [f"The event of round {min(late):,} falls after the last round."] if late else []
        return Remarks(self.sources.notes, never)

    def remarks_facing(self, opponents: Sequence[str]) -> Remarks:
        """The same, for a result that covers all these choices of the other side."""
        return self.remarks()

    def overall(self, rounds: Rounds, means: Mapping[str, float]) -> dict[str, float]:
        """The metrics over these rounds that are not simply their means."""
        return {}

    def steadiness(self, rounds: Rounds, start: int) -> Convergence:
        """How play ended from round `start` + 1 on, given that nobody learns or imitates."""
        return Convergence(
            "settled", "policies are fixed, so only the random draws differ by round"
        )

    def sampled(self) -> Mapping[str, Measured]:
        """The metrics that depend on a sample of data, over the rounds after the warm-up."""
        return {}

    def segments(self) -> Segments:
        """The metrics of parts of the data, over the rounds after the warm-up."""
        return {}

    def details(self) -> dict[str, Any]:
        """The game's own entries in the summary of a run."""
        return {}

    def background(self) -> dict[str, Any]:
        """Its entries on the scenario as such, which comparisons and tournaments have as well."""
        return {}

    def references(self) -> dict[str, float]:
        """What theory predicts, for a sweep's table. See `Metric.references`."""
        return {}

    def files(self) -> dict[str, bytes]:
        """The contents of the game's `run_files`."""
        return {}

    def sketch(self) -> dict[str, Any]:
        """What figures need beside the records, kept small."""
        events = [{"round": e.round, "group": e.group, **e.changes()} for e in self.setting.events]
        sketch: dict[str, Any] = {"events": events, "agents": self.reporters.ever}
        return sketch if self.reporters.network is None else sketch | {"network": self._network()}

    def _network(self) -> dict[str, Any]:
        """The links among the first agents, who on a ring are neighbours; and their policies."""
        network, roster = self.reporters.network, self.reporters.roster
        assert network is not None
        policies = [str(roster.policies[place]) for place in roster.places[:NODES]]
        kind = self.setting.network.kind if self.setting.network else "complete"
        links = network.links_below(len(policies))
        edges = [links[place] for place in spread(len(links), LINKS)]
        changed = {} if self.reporters.is_original else {"turnover": True}
        return {"kind": kind, "edges": edges, "links": len(links), "policies": policies, **changed}
