"""`audit`: can anyone gain by lying, and how?"""

from functools import cached_property
from typing import Any

from misreport.base.errors import InputError
from misreport.base.tables import Panel
from misreport.mechanisms.incentives.verdicts import BUDGET
from misreport.scenarios.loading import Source, load
from misreport.sim.audits.summary import ASKS, Scope
from misreport.sim.destinations import Folder, claimed
from misreport.sim.results import Result
from misreport.sim.simulation import Progress
from misreport.sim.summaries import from_json

RANGES = {"coalition": (1, 10), "budget": (100, 10**8), "asks": (0, 10**6)}


class Audit(Result):
    command = "audit"

    @cached_property
    def typed(self) -> Any:
        """The game's subclass of `AuditSummary`."""
        return from_json(self.definition.command("audit"), self.summary)

    def _findings(self) -> list[str]:
        return self.typed.findings(self.wording)

    def panels(self) -> list[Panel]:
        return self.typed.panels()


def audit(
    scenario: Source,
    *,
    seed: int | None = None,
    rounds: int | None = None,
    replications: int | None = None,
    coalition: int = 1,
    budget: int = BUDGET,
    asks: int = ASKS,
    out: Folder | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Audit:
    """Find the lies that pay, for one player or for a group.

    Args:
        scenario: A bundled name, a path, a mapping or a loaded `Scenario`.
        seed: Replaces the scenario's seed.
        rounds: Replaces the scenario's number of rounds.
        replications: Replaces the scenario's number of replications, which are the draws.
        coalition: The size of the largest group that may lie together.
        budget: The most outcomes to try for each mechanism, size of group and draw.
        asks: The most reports to ask of your own policies, once the rounds are played.
        out: A folder to write the result to. Without one, nothing is written.
        overwrite: Whether to replace what an earlier command wrote there.
        progress: Is called with the number of steps done, and the number in all.

    Returns:
        A `Result` with the scenario's `verdict`, and a witness for each lie that pays.

    Example:
        >>> tiny = {"profile": {"counts": [[2, 1], [0, 2]]}}
        >>> found = misreport.audit(misreport.load("ta-strike", tiny), replications=1)
        >>> found.summary["verdict"], found.summary["mechanisms"]["srd"]["verdict"]
        ('manipulable', 'strategyproof')
    """
    loaded = load(scenario, seed=seed, rounds=rounds, replications=replications)
    with loaded.blamed():
        kind = loaded.definition.command("audit")
    scope, options = Scope(coalition, budget, asks, progress), []
    for name, (least, most) in RANGES.items():
        if type(given := getattr(scope, name)) is not int or not least <= given <= most:
            raise InputError(f"{name}: must be from {least} to {most:,}; got {given!r}.")
        if given != getattr(Scope, name):
            options.append(f"--{name} {given}")
    with claimed(out, overwrite, loaded.paths()) as folder:
        return Audit.of(loaded, kind.carry_out(loaded, scope), " ".join(options)).saved(folder)
