"""What a model of cheap talk tells its results."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from misreport.base.arrays import Array, mean_of
from misreport.games.cheap_talk.equilibria import solver_information, table_values
from misreport.games.cheap_talk.gauges import Gauges
from misreport.games.cheap_talk.lending.decisions import SHARES_OF, Ledger
from misreport.games.cheap_talk.players import Learner
from misreport.games.cheap_talk.schema import TalkScenario
from misreport.games.cheap_talk.sketch import talk_sketch
from misreport.games.cheap_talk.stakes import stakes_values
from misreport.games.cheap_talk.talk import Talk, information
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
    talk: Talk
    game: Game
    gauges: Gauges
    learners: list[Learner]
    ledger: Ledger | None = None

    @property
    def width(self) -> int:
        return len(self.game.prior.mean)

    def measured(self) -> list[str]:
        decisions, mean = self.talk.decisions, self.game.prior.mean[None]
        quality = decisions.metrics if decisions else self.gauges.quality(mean)
        regrets = ["user_regret", "learner_regret", "distance"] * self.setting.record.regret
        checks = ["check_rate"] * bool(self.setting.checks)
        return ["user_utility", "learner_utility", "information", *quality, *regrets, *checks]

    def records(self, vectors: bool) -> dict[str, Array | Groups]:
        columns = self.columns
        records = {**self.groups_and_policies(), "learner": columns["learner"].astype(np.int16)}
        records.update({name: columns[name][:, 0] for name in VECTORS})
        records["bias"] = self.talk.sign * columns["bias"][:, 0]
        records.update({name: columns[name] for name in ("utility", "regret") if name in columns})
        if (decisions := self.talk.decisions) and decisions.suppliers.kind == "real":
            real, rows = decisions.loans.suppliers, decisions.types.rows[decisions.types.starts]
            records["supplier"] = Groups(real.names, real.of[rows][columns["supplier"]])
        for name in VECTORS[:3] if vectors and self.width > 1 else ():
            records[f"{name}_vector"] = self.talk.axis.turn(columns[name])
        return records

    def remarks(self) -> Remarks:
        learners = [str(learner.policy) for learner in self.learners]
        notes, doubts = [], []
        if "equilibrium" in learners and (self.columns["bias"] != self.game.bias_vector).any():
            notes.append(
                "Biases differ, but an equilibrium learner assumes that every user has the "
                "scenario's bias. Equilibrium users answer its rule with their own."
            )
        if self.setting.checks and self.setting.stakes and self.setting.stakes.segments:
            notes.append("A segment's profit is before the cost of any checks.")
        if (
            set(learners) & (KINDS.keys() - {"talk", "no-reports"})
            and "equilibrium" in self.reporters.roster.shares()
        ):
            notes.append(
                "Users with the policy equilibrium play as if there were no remedy. To test one, "
                "give them best-response."
            )
        policies = [*map(str, self.reporters.roster.policies), *learners]
        if self.setting.record.regret or "equilibrium" in policies:
            doubts = self.gauges.doubts(self.game)
        read = Remarks(self.talk.notes(), [*self.talk.warnings(), *doubts])
        return read + super().remarks() + Remarks(notes)

    def overall(self, rounds: Rounds, means: Mapping[str, float]) -> dict[str, float]:
        losses = (mean_of(rounds[name]) for name in ("axis_loss", "blind_loss"))
        overall = {"information": information(*losses)}
        if "learner_regret" in means:
            overall["learner_regret"] = max(0.0, means["learner_regret"])
        for share, whole in SHARES_OF.items():
            if share in means and means[whole]:
                overall[share] = float(
                    np.nansum(rounds[share] * rounds[whole]) / rounds[whole].sum()
                )
        return overall

    def sampled(self) -> dict[str, Measured]:
        if self.talk.decisions is None or self.ledger is None:
            return {}
        return self.talk.decisions.figures(self.ledger.tally())

    def segments(self) -> Segments:
        if self.talk.decisions is None or self.ledger is None:
            return {}
        return self.talk.decisions.by_segment(self.ledger.tally())

    def details(self) -> dict[str, Any]:
        learners = {learner.group: str(learner.policy) for learner in self.learners}
        return {"learners": learners, **self.references()}

    def background(self) -> dict[str, Any]:
        return table_values(self.talk, self.game) | stakes_values(self.setting, self.talk)

    def references(self) -> dict[str, float]:
        """What equilibrium play would give on average, unless events change the game on the way."""
        changing = any(e.bias is not None or e.noise is not None for e in self.setting.events)
        return {"solver_information": np.nan if changing else solver_information(self.talk)}

    def sketch(self) -> dict[str, Any]:
        return super().sketch() | {"talk": talk_sketch(self.game, self.talk.sign)}
