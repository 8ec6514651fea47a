"""The commands that a game answers by itself, if it has them: `solve`, `audit` and the like."""

from dataclasses import dataclass

from misreport.errors import InputError
from misreport.scenarios.loading import Source, load
from misreport.sim.destinations import Folder, claimed
from misreport.sim.results import Panel, Result
from misreport.sim.simulation import Progress

LARGEST_COALITION = 10


@dataclass(frozen=True, eq=False, repr=False)
class _Declared(Result):
    """A result that the game's own `Command` puts into words."""

    def _findings(self) -> list[str]:
        return self.definition.command(self.command).findings(self.summary)

    def panels(self) -> list[Panel]:
        return self.definition.command(self.command).panels(self.summary)


@dataclass(frozen=True, eq=False, repr=False)
class Solution(_Declared):
    command = "solve"


@dataclass(frozen=True, eq=False, repr=False)
class Audit(_Declared):
    command = "audit"


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(_Declared):
    command = "remedy"


def solve(
    scenario: Source, *, seed: int | None = None, out: Folder | None = None, overwrite: bool = False
) -> Solution:
    """The answer with its certificate, and no simulation: the best equilibrium found, or what each
    mechanism makes of truthful reports. Generated private data is that of a run's first round."""
    loaded = load(scenario, seed=seed)
    with loaded.blamed():
        command = loaded.definition.command("solve")
    with claimed(out, overwrite, loaded.paths(), command.files) as folder:
        return Solution.of(loaded, command.answer(loaded)).saved(folder)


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
    """The profitable lies, alone and in groups of up to `coalition`.

    Verdicts are for the first draw of generated data. Shares and ratios cover `replications` draws.
    """
    loaded = load(scenario, seed=seed, rounds=rounds, replications=replications)
    with loaded.blamed():
        command = loaded.definition.command("audit")
    if type(coalition) is not int or not 1 <= coalition <= LARGEST_COALITION:
        raise InputError(f"coalition: must be from 1 to {LARGEST_COALITION}; got {coalition!r}.")
    with claimed(out, overwrite, loaded.paths()) as folder:
        options = f"--coalition {coalition}" if coalition > 1 else ""
        return Audit.of(loaded, command.answer(loaded, coalition, progress), options).saved(folder)


def remedy(
    scenario: Source,
    *,
    seed: int | None = None,
    out: Folder | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Ranking:
    """The rules that a learner could adopt against lying, ranked by what it gains; no simulation.

    `summary["remedies"]` gives each one's utilities, its status and the rule itself.
    """
    loaded = load(scenario, seed=seed)
    with loaded.blamed():
        command = loaded.definition.command("remedy")
    with claimed(out, overwrite, loaded.paths()) as folder:
        with loaded.blamed():
            answer = command.answer(loaded, progress)
        return Ranking.of(loaded, answer).saved(folder)


def disclose(
    scenario: Source, *, seed: int | None = None, out: Folder | None = None, overwrite: bool = False
) -> Result:
    """Rewrite the labels of the scenario's table. `out` is the CSV file to write."""
    loaded = load(scenario, seed=seed)
    with loaded.blamed():
        command = loaded.definition.command("disclose")
    return command(loaded, out, overwrite)


def to_efg(scenario: Source) -> str:
    """A finite game in Gambit's .efg format."""
    loaded = load(scenario)
    with loaded.blamed():
        return loaded.definition.command("to_efg", "an .efg file")(loaded)
