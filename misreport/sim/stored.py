"""Opening a result folder as the kind of result that it holds."""

from pathlib import Path

from misreport.errors import blame, unknown
from misreport.sim.destinations import Folder
from misreport.sim.experiments.compare import Comparison, StressTest
from misreport.sim.experiments.one_shot import Audit, Ranking, Solution
from misreport.sim.experiments.run import Run
from misreport.sim.experiments.tournament import Tournament
from misreport.sim.folders import contents
from misreport.sim.results import Result
from misreport.sim.sweeps import Sweep

KINDS = {
    kind.command: kind for kind in (Run, Comparison, Solution, Audit, Ranking, Tournament, Sweep)
}


def read(folder: Folder) -> Result:
    """Open the result that a command wrote.

    Args:
        folder: The folder that was given as `out`.

    Returns:
        The `Result`.

    Example:
        >>> solved = misreport.solve("crawford-sobel", out="solved")
        >>> misreport.read("solved").findings == solved.findings
        True
    """
    path = Path(folder).expanduser()
    fields = contents(path)
    if (command := fields["summary"].get("command")) not in KINDS:
        with blame(path):
            raise unknown("kind of result", command, KINDS)
    is_stress_test = command == StressTest.command and "arms" not in fields["summary"]
    return (StressTest if is_stress_test else KINDS[command])(**fields, folder=path.absolute())
