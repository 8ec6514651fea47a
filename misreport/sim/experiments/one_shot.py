"""The commands that a game answers by itself, if it has them: `solve`, `remedy` and the like."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from misreport.base.errors import InputError
from misreport.base.tables import Panel
from misreport.scenarios.loading import Source, load
from misreport.scenarios.origins import SCENARIO
from misreport.sim.destinations import Folder, claimed
from misreport.sim.results import Declared, Record, Result, Typed
from misreport.sim.simulation import Progress


@dataclass(frozen=True, kw_only=True)
class SolutionSummary(Record):
    """What `solve` has found. A game's subclass adds its own fields, sentences and tables."""

    players: Mapping[str, str]

    def findings(self) -> list[str]:
        raise NotImplementedError

    def panels(self) -> list[Panel]:
        raise NotImplementedError


class Solution(Declared[Typed]):
    command = "solve"


class Ranking(Declared[Typed]):
    command = "remedy"

    @property
    def rule(self) -> Any:
        """The recommended rule, as an object that can be applied and pickled."""
        return self.rules[self.summary["best"]]

    @cached_property
    def rules(self) -> Mapping[str, Any]:
        """By name. A folder holds no objects, so those of a stored result are made again."""
        if self.objects or self.folder is None:
            return self.objects
        again = remedy(self.folder / SCENARIO)
        if (
            again.summary["best"] != self.summary["best"]
            or again.summary["inputs"] != self.summary["inputs"]
        ):
            raise InputError(
                f"{self.folder}: its scenario now gives another rule. Run `remedy` on it again."
            )
        return again.objects


def solve(
    scenario: Source, *, seed: int | None = None, out: Folder | None = None, overwrite: bool = False
) -> Solution[Any]:
    """Give the answer with its certificate, without simulating.

    That is the best equilibrium found, or what each mechanism makes of truthful reports. Generated
    private data is that of a run's first round.

    Args:
        scenario: A bundled name, a path, a mapping or a loaded `Scenario`.
        seed: Replaces the scenario's seed.
        out: A folder to write the result to. Without one, nothing is written.
        overwrite: Whether to replace what an earlier command wrote there.

    Returns:
        A `Result`.

    Example:
        >>> tiny = {"profile": {"counts": [[2, 1], [0, 2]]}}
        >>> misreport.solve(misreport.load("ta-strike", tiny)).summary["optimal_concept"]
        'no'
    """
    loaded = load(scenario, seed=seed)
    with loaded.blamed():
        command = loaded.definition.command("solve")
    with claimed(out, overwrite, loaded.paths(), command.files) as folder:
        return Solution.of(loaded, command.answer(loaded)).saved(folder)


def remedy(
    scenario: Source,
    *,
    seed: int | None = None,
    out: Folder | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Ranking[Any]:
    """Try the rules that a learner could adopt against lying, and recommend one.

    Args:
        scenario: A bundled name, a path, a mapping or a loaded `Scenario`.
        seed: Replaces the scenario's seed.
        out: A folder to write the result to. Without one, nothing is written.
        overwrite: Whether to replace what an earlier command wrote there.
        progress: Is called with the number of steps done, and the number in all.

    Returns:
        A `Result`. `summary["remedies"]` gives what each rule promises, its figure when `tried`,
        and its `floor`. `summary["best"]` names the one recommended, and `rule` is that rule.

    Example:
        >>> remedies = misreport.remedy("prosecutor").summary["remedies"]
        >>> round(remedies["persuasion"]["user_utility"], 6)
        0.6
    """
    loaded = load(scenario, seed=seed)
    with loaded.blamed():
        command = loaded.definition.command("remedy")
    with claimed(out, overwrite, loaded.paths(), command.files) as folder:
        with loaded.blamed():
            answer = command.answer(loaded, progress)
        return Ranking.of(loaded, answer).saved(folder)


def disclose(
    scenario: Source, *, seed: int | None = None, out: Folder | None = None, overwrite: bool = False
) -> Result:
    """Rewrite the labels of the scenario's table, so that its learner deploys what a user wants.

    Args:
        scenario: A bundled name, a path, a mapping or a loaded `Scenario`.
        seed: Replaces the scenario's seed.
        out: The CSV file to write. Without one, nothing is written.
        overwrite: Whether to replace what an earlier command wrote there.

    Returns:
        A `Result` whose `table` is a DataFrame with the new labels, and whose summary says
        whether it `protects`. Where no table helps, it is the honest one.

    Example:
        >>> small = misreport.load("loan-bootstrap", {"prior.draws": 40})
        >>> len(misreport.disclose(small).table)
        1989
    """
    loaded = load(scenario, seed=seed)
    with loaded.blamed():
        command = loaded.definition.command("disclose")
    return command(loaded, out, overwrite)


def to_efg(scenario: Source) -> str:
    """Write a finite game in Gambit's .efg format.

    Args:
        scenario: A bundled name, a path, a mapping or a loaded `Scenario`.

    Returns:
        The text of the file.

    Example:
        >>> misreport.to_efg("prosecutor")[:7]
        'EFG 2 R'
    """
    loaded = load(scenario)
    with loaded.blamed():
        return loaded.definition.command("to_efg", "an .efg file")(loaded)
