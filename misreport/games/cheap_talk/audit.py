"""The audit of cheap talk: each type's exact best report, and what the learner leaves unused."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.base.arrays import Array, spread, squared_norms
from misreport.base.metrics import brief, number_text
from misreport.games.cheap_talk.metrics import METRICS
from misreport.games.cheap_talk.policies.base import UserView
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.sim.audits.play import Gains, PlayAudit
from misreport.sim.findings import Findings
from misreport.sim.intervals import Estimate, interval
from misreport.sim.model import Observation
from misreport.sim.summaries import RunSummary

DRAWN_TYPES = 2000


@dataclass(frozen=True, kw_only=True)
class TalkAudit(PlayAudit):
    """The learner's figures are means over the rounds after the warm-up."""

    warmup: int
    learner_regret: float
    learner_regret_interval: Estimate
    learner_loss: float
    profit: float | None
    stakes: Mapping[str, Any] | None

    @staticmethod
    def is_ours(seen: Observation) -> bool:
        """The search for best reports calls the learner's rule, which may be a user's too."""
        return PlayAudit.is_ours(seen) and seen.view.rule.built_in

    @staticmethod
    def gains(model: Any, seen: Observation, agents: Array, asks: int | None) -> Gains:
        nature, rule = model.built.nature, seen.view.rule
        alike = not model.adapts and not np.ptp(model.columns["bias"][agents], axis=0).any()
        is_whole = isinstance(nature, Cloud) and not nature.sampled and alike
        if isinstance(nature, Cloud):
            types, chances = nature.points, nature.probs
        else:
            types = nature.draw(np.random.default_rng(model.run_seed), DRAWN_TYPES)
            chances = np.ones(DRAWN_TYPES)
        if is_cut := asks is not None and asks < len(types):
            kept = spread(len(types), asks or 0)
            types, chances = types[kept], chances[kept]
        if asks == 0:
            types, chances = model.columns["truth"][agents], np.ones(len(agents))
        agents = np.resize(agents, len(types))  # each type is handed to one of them
        biases = model.columns["bias"][agents]
        view = UserView(agents, types.copy(), biases, rule, model.game, model.streams.policies)
        sent = model.columns["report"][agents] if asks == 0 else model.ask(seen.cohort, view, types)
        rule = rule.facing(biases)
        best, losses = rule.best_deviations(view.wanted), rule.losses(sent, view.wanted)
        gains = losses - rule.losses(best, view.wanted)
        # Rounding is judged type by type, or one far outlier would hide everyone else's gains.
        tolerance = 1e-9 * (losses + model.game.bias**2) + 1e-28 * squared_norms(view.wanted)
        gains[gains <= tolerance] = 0.0
        shown = {"truth": types, "report": sent, "best_report": best}
        method = "every type" if is_whole and not is_cut else f"{len(types):,} sampled types"
        return Gains(
            types,
            sent,
            chances / chances.sum(),
            gains,
            method if rule.exact else f"{method}, by a search of reports",
            thorough=rule.exact and not is_cut,
            witness=lambda row: {name: column[row, 0] for name, column in shown.items()},
        )

    @staticmethod
    def of_learner(
        model: Any, run: RunSummary, rounds: Mapping[str, Array], tried: list[tuple[float, Gains]]
    ) -> dict[str, Any]:
        return {
            "warmup": run.warmup,
            "learner_regret": run.metrics["learner_regret"],
            "learner_regret_interval": interval(rounds["learner_regret"][run.warmup :].tolist()),
            "learner_loss": -run.metrics["learner_utility"],
            "profit": run.metrics.get("profit"),
            "stakes": model.background().get("stakes"),
        }

    def best_lie(self, witness: Mapping[str, Any]) -> str:
        shown = {key: number_text(value) for key, value in witness.items()}
        return (
            "one whose truth is {truth} gains {gain} by reporting {best_report} instead of "
            "{report}, in squared distance from the model that it wants"
        ).format(**shown)

    def learners_gain(self, words: Findings) -> str:
        estimate, learner = self.learner_regret_interval, words.players["learner"]
        least = (estimate.mean if estimate.low is None else estimate.low) or 0.0
        if not least > 1e-9 * self.learner_loss:
            return f"For {learner}, no better reading of the reports was found."
        saving = estimate.show(METRICS["learner_regret"])
        gain = f"save it an estimated {saving} in squared distance"
        if self.stakes is not None:
            gain = "bring its models nearer the truth"
            if profit := (estimate.mean or 0.0) * (self.stakes["exchange_rate"] or 0.0):
                gain = f"earn about {brief(profit, digits=2)} more per application"
        return (
            f"On the conflict axis alone, a simple correction of how {learner} reads the same "
            f"reports would {gain}; the best reading may gain more."
        )
