"""`solve`: the one-shot answer with its certificate, and no simulation."""

from dataclasses import dataclass
from typing import Any

from misreport.errors import InputError
from misreport.mechanisms.cheap_talk.efg import efg_text
from misreport.mechanisms.cheap_talk.finite import FinitePrior
from misreport.scenarios.loading import Source, load
from misreport.scenarios.schema import Scenario, TalkScenario
from misreport.scenarios.talk import talk_of
from misreport.sim.destinations import Folder, claimed
from misreport.sim.experiments import (
    solve_committee,
    solve_committee_text,
    solve_talk,
    solve_talk_text,
)
from misreport.sim.results import Panel, Result
from misreport.sim.simulation import opened
from misreport.sim.sketches import committee_sketch, talk_sketch


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Result):
    command = "solve"

    def _findings(self) -> list[str]:
        talk = self.summary["game"] == "cheap-talk"
        return (solve_talk_text if talk else solve_committee_text).findings(self.summary)

    def panels(self) -> list[Panel]:
        talk = self.summary["game"] == "cheap-talk"
        return (solve_talk_text if talk else solve_committee_text).panels(self.summary)


def solve(
    scenario: Source, *, seed: int | None = None, out: Folder | None = None, overwrite: bool = False
) -> Solution:
    """The best equilibrium found, or what each mechanism makes of truthful reports.

    Generated private data is that of a run's first round.
    """
    loaded = load(scenario, seed=seed)
    with claimed(out, overwrite, loaded.paths()) as folder:
        solved = _talk(loaded) if isinstance(loaded, TalkScenario) else _committee(loaded)
        return solved.saved(folder)


def _talk(scenario: TalkScenario) -> Solution:
    with scenario.blamed():
        talk = talk_of(scenario)
        figures, sketch = solve_talk.figures(scenario, talk), talk_sketch(talk.game, talk.sign)
    said: dict[str, Any] = {"notes": talk.notes(), "warnings": talk.warnings()}
    return Solution.of(scenario, figures, sketch={"talk": sketch}, **said)


def _committee(scenario: Scenario) -> Solution:
    with opened(scenario) as model:
        figures, truth = solve_committee.figures(model), model.truth
        likeliest = model.committee.mechanism.decide(truth).merged().concepts[0]
        sketch = {"committee": committee_sketch(model.profile, truth, truth, likeliest)}
        said = model.remarks_on(model.setting.mechanisms())
    return Solution.of(scenario, figures, sketch=sketch, **said)


def to_efg(scenario: Source) -> str:
    """A finite, noiseless cheap-talk game on its conflict axis, in Gambit's .efg format."""
    loaded = load(scenario)
    with loaded.blamed():
        game = talk_of(loaded).game if isinstance(loaded, TalkScenario) else None
        if game is None or game.noise or not isinstance(game.prior.line, FinitePrior):
            raise InputError("an .efg file needs a cheap-talk game with a `support` and no noise.")
        return efg_text(game.prior.line, game.bias)
