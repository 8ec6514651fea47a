"""What labelers are shown, and what their policies must do."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from misreport.agents.policies.base import ReporterPolicy, View
from misreport.base.arrays import Array
from misreport.mechanisms.classification.concepts import ConceptClass, Costs
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Poll


@dataclass(frozen=True, eq=False)
class LabelerView(View):
    """What a cohort of labelers knows.

    `honest` is what each would report if truthful, and `wishes` its true loss from any concept.
    `table` holds everyone's public reports, and is None for a policy that reports blind.

    Example:
        >>> class Peek(misreport.LabelerPolicy):
        ...     name = "peek"
        ...
        ...     def report(self, view):
        ...         print(view.honest.tolist(), view.table)
        ...         return view.honest
        >>> vote = {"game": "vote", "profile": {"counts": [[3, 1], [0, 2]]}}
        >>> misreport.build_model(vote, labelers=[{"policy": "peek"}]).step()
        [[0.75], [0.0]] None
    """

    honest: Array
    wishes: Costs
    concepts: ConceptClass
    mechanism: Mechanism
    lying_cost: float
    table: Poll | None
    rng: np.random.Generator

    def part(self, rows: Array | slice) -> Self:
        return replace(super().part(rows), wishes=self.wishes[rows])

    def among(self, kept: Array) -> Self:
        table = self.table and self.table.among(kept)
        return replace(super().among(kept), table=table, concepts=self.concepts.among(kept))


class LabelerPolicy(ReporterPolicy):
    """How labelers or representatives report. A subclass writes `report`, and may write `learn`.

    The view that `learn` gets has the round's final reports in `table`.

    Example:
        >>> class Contrary(misreport.LabelerPolicy):
        ...     name = "contrary"
        ...
        ...     def report(self, view):
        ...         return 1 - view.honest
        >>> misreport.testing.check(Contrary)
    """

    noun, takes_common = "labeler policy", False
    # If true, the policy sees the others' reports before it makes its own.
    watches: ClassVar[bool] = False
    # If true, its agents see the others' reports, take turns, and may change their own.
    sequential: ClassVar[bool] = False

    @abstractmethod
    def report(self, view: LabelerView) -> Array:
        """One report for each row of `view.honest`."""
