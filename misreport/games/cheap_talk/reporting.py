"""What a model of cheap talk tells its results."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from misreport.base.arrays import Array, mean_of
from misreport.games.cheap_talk.built_game import BuiltGame
from misreport.games.cheap_talk.figure_data import drawable_game
from misreport.games.cheap_talk.lending.decisions import SHARES_OF, Ledger
from misreport.games.cheap_talk.measures import doubts, information, solver_information
from misreport.games.cheap_talk.players import Learner
from misreport.games.cheap_talk.schema import TalkScenario
from misreport.games.cheap_talk.table_entries import table_entries
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.remedies import KINDS
from misreport.scenarios.groups import Groups
from misreport.sim.intervals import Measured
from misreport.sim.reporting import Reporting, Rounds
from misreport.sim.summaries import Remarks, Segments

VECTORS = ("truth", "report", "deployed", "bias")


class TalkReporting(Reporting):
    repeating_columns = ("learner", "bias")
    setting: TalkScenario
    built: BuiltGame
    game: Game
    measured_games: dict[Game, None]  # in which regrets were measured; events change the game
    learners: list[Learner]
    ledger: Ledger | None = None

    @property
    def width(self) -> int:
        return len(self.game.prior.mean)

    def measured(self) -> list[str]:
        quality = self.built.source.metrics if self.built.source else []
        regrets = ["user_regret", "learner_regret", "distance"] * self.setting.record.regret
        checks = ["check_rate"] * bool(self.setting.checks)
        return ["user_utility", "learner_utility", "information", *quality, *regrets, *checks]

    def records(self, vectors: bool) -> dict[str, Array | Groups]:
        columns = self.columns
        records = {**self.groups_and_policies(), "learner": columns["learner"].astype(np.int16)}
        records.update({name: columns[name][:, 0] for name in VECTORS})
        records["bias"] = self.built.sign * columns["bias"][:, 0]
        records.update({name: columns[name] for name in ("utility", "regret") if name in columns})
        if (decisions := self.built.decisions) and decisions.suppliers.kind == "real":
            real, rows = decisions.loans.suppliers, decisions.types.rows[decisions.types.starts]
            records["supplier"] = Groups(real.names, real.of[rows][columns["supplier"]])
        for name in VECTORS[:3] if vectors and self.width > 1 else ():
            records[f"{name}_vector"] = self.built.axis.turn(columns[name])
        return records

    def remarks(self) -> Remarks:
        learners = [str(learner.policy) for learner in self.learners]
        notes, warnings = [], []
        if "equilibrium" in learners and (self.columns["bias"] != self.game.bias_vector).any():
            notes.append(
                "Biases differ, but an equilibrium learner assumes that every user has the "
                "scenario's bias. Equilibrium users answer its rule with their own."
            )
        if self.setting.checks and self.setting.stakes and self.setting.stakes.segments:
            notes.append("A segment's profit is before the cost of any checks.")
        remedies = set(learners) & (KINDS.keys() - {"talk", "no-reports"})
        if remedies and "equilibrium" in self.reporters.roster.shares():
            notes.append(
                "Users with the policy equilibrium play as if there were no remedy. To test one, "
                "give them best-response."
            )
        policies = [*map(str, self.reporters.roster.policies), *learners]
        if self.setting.record.regret or "equilibrium" in policies:
            warnings = [each for game in [*self.measured_games, self.game] for each in doubts(game)]
        return (
            self.built.remarks() + Remarks(warnings=warnings) + super().remarks() + Remarks(notes)
        )

    def overall(self, rounds: Rounds, means: Mapping[str, float]) -> dict[str, float]:
        losses = (mean_of(rounds[name]) for name in ("axis_loss", "blind_loss"))
        overall = {"information": information(*losses)}
        if "learner_regret" in means:
            overall["learner_regret"] = max(0.0, means["learner_regret"])
        for share, whole in SHARES_OF.items():
            if share in means and means[whole]:
                weights = rounds[whole]
                overall[share] = float(np.nansum(rounds[share] * weights) / weights.sum())
        return overall

    def sampled(self) -> dict[str, Measured]:
        return self.ledger.decisions.figures(self.ledger.tally()) if self.ledger else {}

    def segments(self) -> Segments:
        return self.ledger.decisions.by_segment(self.ledger.tally()) if self.ledger else {}

    def details(self) -> dict[str, Any]:
        learners = {learner.group: str(learner.policy) for learner in self.learners}
        return {"learners": learners, **self.references()}

    def background(self) -> dict[str, Any]:
        return table_entries(self.setting, self.built, self.game)

    def references(self) -> dict[str, float]:
        """What equilibrium play would give on average, unless events change the game on the way."""
        changing = any(e.bias is not None or e.noise is not None for e in self.setting.events)
        return {"solver_information": np.nan if changing else solver_information(self.built)}

    def sketch(self) -> dict[str, Any]:
        return super().sketch() | {"talk": drawable_game(self.game, self.built.sign)}
