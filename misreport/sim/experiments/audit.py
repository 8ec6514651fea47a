"""`audit`: can anyone gain by lying, and how?"""

from dataclasses import dataclass

from misreport.errors import InputError
from misreport.scenarios.loading import Source, load
from misreport.scenarios.schema import CommitteeScenario
from misreport.sim.destinations import Folder, claimed
from misreport.sim.experiments import (
    audit_committee,
    audit_committee_text,
    audit_talk,
    audit_talk_text,
)
from misreport.sim.results import Panel, Result
from misreport.sim.simulation import Progress

LARGEST_COALITION = 10


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Result):
    command = "audit"

    def _findings(self) -> list[str]:
        talk = self.summary["game"] == "cheap-talk"
        return (audit_talk_text if talk else audit_committee_text).findings(self.summary)

    def panels(self) -> list[Panel]:
        talk = self.summary["game"] == "cheap-talk"
        return (audit_talk_text if talk else audit_committee_text).panels(self.summary)


def audit(
    scenario: Source,
    *,
    seed: int | None = None,
    rounds: int | None = None,
    replications: int | None = None,
    coalition: int = 1,
    out: Folder | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Audit:
    """Each mechanism's profitable lies, alone and in groups of up to `coalition`; or, in cheap
    talk, each group's best deviation once the scenario's rounds are played.

    Verdicts are for the first draw of generated data. Shares and ratios cover `replications` draws.
    """
    loaded = load(scenario, seed=seed, rounds=rounds, replications=replications)
    if type(coalition) is not int or not 1 <= coalition <= LARGEST_COALITION:
        raise InputError(f"coalition: must be from 1 to {LARGEST_COALITION}; got {coalition!r}.")
    with claimed(out, overwrite, loaded.paths()) as folder:
        if isinstance(loaded, CommitteeScenario):
            found = audit_committee.examine(loaded, coalition, progress)
        elif coalition > 1:
            raise InputError("coalition: cheap-talk users do not affect one another. Leave it out.")
        else:
            found = audit_talk.examine(loaded, progress)
        options = f"--coalition {coalition}" if coalition > 1 else ""
        return Audit.of(loaded, options=options, **found).saved(folder)
