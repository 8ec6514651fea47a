"""Reading as much of a result's records as a figure can show, and no more."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow.dataset as ds

from misreport.base.arrays import Array, spread
from misreport.base.errors import counted, listing
from misreport.sim.results import Result

AGENTS, ROWS, POINTS = 200, 40_000, 200
# A round is read whole before some of its agents are kept, so a large run gives fewer rounds.
SCANNED_ROWS, FEWEST_ROUNDS = 1_200_000, 6


@dataclass(frozen=True, eq=False)
class Sample:
    """Evenly spaced agents in evenly spaced rounds. `rows` is a DataFrame."""

    rows: Any
    rounds: Array
    agents: Array
    note: str

    @property
    def has_reports(self) -> bool:
        """Whether each row holds the truth and the report as one number."""
        return "truth" in self.rows and "report" in self.rows


_samples: WeakKeyDictionary[Result, Sample | None] = WeakKeyDictionary()


def sample(result: Result) -> Sample | None:
    """None if no agent was recorded. Several figures need it, so it is read once."""
    if result not in _samples:
        _samples[result] = _sampled(result) if "agents" in result.tables else None
    return _samples[result]


def _sampled(result: Result) -> Sample | None:
    table = ds.dataset(result.tables["agents"])
    recorded = _distinct(table, "round")
    if not len(recorded):
        return None
    present = _distinct(table, "agent", ds.field("round") == recorded[-1])
    agents = evenly(present, AGENTS)
    most = min(ROWS // len(agents), SCANNED_ROWS // len(present))
    rounds = evenly(recorded, max(FEWEST_ROUNDS, most))
    rows = result.frame("agents", agent=agents.tolist(), round=rounds.tolist())
    return Sample(rows, rounds, agents, coverage(result, len(agents), len(rounds)))


def coverage(result: Result, agents: int, rounds: int) -> str:
    """A sentence that says how much of the records so many agents and rounds are."""
    everyone = max(sketch["agents"] for sketch in sketches(result).values())
    when = part_of(rounds, result.summary["rounds"], "round")
    first = " of the first replication" if "arms" in result.sketch else ""
    return f"{part_of(agents, everyone, 'agent')} in {when}{first}."


def _distinct(table: Any, column: str, where: Any = None) -> Array:
    batches = table.to_batches(columns=[column], filter=where, batch_readahead=1)
    found = [batch[column].unique().to_numpy() for batch in batches]
    return np.unique(np.concatenate([np.empty(0, int), *found]))


def evenly(values: Any, most: int) -> Array:
    return np.asarray(values)[spread(len(values), most)]


def part_of(shown: int, total: int, noun: str) -> str:
    """Such as "12 agents", or "200 of 5,000 agents"."""
    return counted(total, noun) if shown >= total else f"{shown:,} of {counted(total, noun)}"


def sampled(shown: int, total: int, noun: str) -> str:
    """A sentence to add to a note, if not all are shown."""
    return f" A sample of {part_of(shown, total, noun)}." * (shown < total)


def numbers(values: Any) -> Array:
    """Floats, with NaN for whatever is missing or infinite."""
    array = np.array(values, dtype=float)
    return np.where(np.isfinite(array), array, np.nan)


def by_arm(rows: Any) -> dict[str, Any]:
    """A comparison's rows by arm, in order. A run is one arm with no name."""
    if "arm" not in rows:
        return {"": rows}
    return dict(iter(rows.groupby("arm", sort=False, observed=True)))


def sketches(result: Result) -> dict[str, dict[str, Any]]:
    """The sketch of each arm, named as `by_arm` names them."""
    return dict(result.sketch.get("arms", {"": result.sketch}))


def by_round(rows: Any, column: str, last: int) -> tuple[Array, Array]:
    """Rounds and a column's means, over replications and within bins of `bin_width` rounds."""
    rounds, values = rows["round"].to_numpy(), numbers(rows[column])
    given = ~np.isnan(values)
    bins = (rounds[given].astype(int) - 1) // bin_width(last)
    counts = np.bincount(bins)
    middles, means = (
        np.bincount(bins, each[given])[counts > 0] / counts[counts > 0] for each in (rounds, values)
    )
    return middles, means


def bin_width(last: int) -> int:
    return -(-last // POINTS)


def event_words(events: Sequence[dict[str, Any]], last: int) -> dict[int, str]:
    """What changed in each round up to `last` that had an event."""
    told: dict[int, dict[str, None]] = {}
    for event in (event for event in events if event["round"] <= last):
        whose = f" for {event['group']}" if event["group"] else ""
        for key in (key for key in event if key not in ("round", "group")):
            words = f"{key.replace('_', ' ')} → {event[key]}{whose}"
            told.setdefault(event["round"], {})[words] = None
    return {number: listing(told[number], 2) for number in sorted(told)}


def reporter(result: Result) -> str:
    """What the result's game calls an agent who reports."""
    return result.definition.roles[0].noun
