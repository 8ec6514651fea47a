"""What every audit is given, and what it gives back."""

from dataclasses import dataclass

from misreport.base.tables import Panel
from misreport.mechanisms.incentives.verdicts import BUDGET, Verdict
from misreport.scenarios.schema import Scenario
from misreport.sim.findings import Findings
from misreport.sim.results import Answer
from misreport.sim.simulation import Progress

ASKS = 100


@dataclass(frozen=True)
class Scope:
    """How far an audit goes. The fields are the options of `misreport.audit`."""

    coalition: int = 1
    budget: int = BUDGET
    asks: int = ASKS
    progress: Progress | None = None

    def advance(self, done: int, total: int) -> None:
        if self.progress is not None:
            self.progress(done, total)


@dataclass(frozen=True, kw_only=True)
class AuditSummary:
    """A game declares a subclass as its `audit`. `verdict` is on the scenario as written."""

    verdict: Verdict

    @classmethod
    def carry_out(cls, scenario: Scenario, scope: Scope) -> Answer:
        raise NotImplementedError

    def findings(self, words: Findings) -> list[str]:
        raise NotImplementedError

    def panels(self) -> list[Panel]:
        raise NotImplementedError
