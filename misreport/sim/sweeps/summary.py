"""What a sweep comes to: the means at each point, and the runs that are missing from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from misreport.base.errors import counted
from misreport.base.tables import Column
from misreport.sim.intervals import Estimate
from misreport.sim.summaries import from_json
from misreport.sim.sweeps.grid import column_of
from misreport.sim.sweeps.values import Cells


@dataclass(frozen=True)
class PointMeans:
    """`cells` are the values of the varied keys. A sweep that does not compare has no `arm`."""

    cells: Cells
    metrics: Mapping[str, Estimate]
    arm: str | None = None


@dataclass(frozen=True)
class Failure:
    """An error, how many runs raised it, and the first point at which one did."""

    error: str
    runs: int
    first: str

    columns: ClassVar = (
        Column("error", "Error", str),
        Column("runs", "Runs", "{:,}".format),
        Column("first", "First at", str),
    )


@dataclass(frozen=True, kw_only=True)
class SweepSummary:
    """`remedies` holds the points at which the remedy arm adopts each one."""

    partial: bool
    runs: int
    finished: int
    failed: int
    replications: int
    vary: Mapping[str, Sequence[Any]]
    arms: Sequence[str]
    usual_arms: bool
    remedies: Mapping[str, Sequence[Cells]]
    points: Sequence[PointMeans]
    errors: Sequence[Failure]
    names: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        points = [{**p, "cells": [p[key] for key in stored["vary"]]} for p in stored["points"]]
        return from_json(cls, {**stored, "points": points})

    def to_json(self) -> dict[str, Any]:
        """A point's cells stand under the names of their keys."""
        points = [
            dict(zip(self.vary, point.cells, strict=True))
            | ({} if point.arm is None else {"arm": point.arm})
            | {"metrics": point.metrics}
            for point in self.points
        ]
        return vars(self) | {"points": points}

    def named(self, key: str) -> str:
        """What the scenario calls a varied key."""
        key = "seed" if key == column_of("seed") else key
        return self.names.get(key, key)

    @property
    def caveats(self) -> list[str]:
        """Why some runs are missing from the means."""
        caveats = []
        if self.partial:
            caveats.append(
                f"This sweep is unfinished, at {self.finished:,} of {counted(self.runs, 'run')}. "
                "The same command resumes it."
            )
        if self.failed:
            caveats.append(
                f"{counted(self.failed, 'run')} of {self.runs:,} failed, and the means leave them "
                "out. The same command tries them again."
            )
        return caveats
