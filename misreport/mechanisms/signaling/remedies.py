"""The remedies of a signaling game. All but babbling and talk have users name their type."""

from dataclasses import replace

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.remedies import (
    BEST_FOUND,
    EXACT,
    NO_CHECKS,
    Found,
    InapplicableError,
    Remedies,
)
from misreport.mechanisms.signaling import opponents
from misreport.mechanisms.signaling.equilibria import Equilibria
from misreport.mechanisms.signaling.menus import Menus
from misreport.mechanisms.signaling.programs import Program, Solved
from misreport.mechanisms.signaling.rules import CheckingRule, DirectRule, SignalingRule
from misreport.mechanisms.signaling.tables import GameTables

NO_EQUILIBRIUM = {
    True: "this game has no pure equilibrium.",
    False: "the search was cut short before it found a pure equilibrium.",
}


class SignalingRemedies(Remedies):
    slacks = (0.03, 0.1, 0.25, 0.6)

    def __init__(self, game: GameTables, equilibria: Equilibria) -> None:
        self._equilibria = equilibria
        tolerance = game.probs @ (1e-9 * np.ptp(game.learner, axis=1) + game.learner_tolerance)
        super().__init__(game.utilities(game.informed_actions)[0], float(tolerance))
        self.game, self.menus = game, Menus(game)

    def utilities(self, rule: SignalingRule) -> tuple[float, float]:
        return rule.utilities()

    def strained(self, slack: float) -> "SignalingRemedies":
        game = self.game
        scale = opponents.largest_stake(game.user) / opponents.largest_stake(game.learner)
        checks = game.checks and replace(game.checks, fine=(1 - slack) * game.checks.fine)
        strained = replace(game, user=game.user - slack * scale * game.learner, checks=checks)
        return SignalingRemedies(strained, Equilibria(strained))

    def in_force(self, name: str, rule: SignalingRule) -> SignalingRule:
        if isinstance(rule, CheckingRule) and rule.price:
            rule = replace(rule, price=self.game.checks)
        return rule if rule.game is self.game else replace(rule, game=self.game)

    def against(self, rule: SignalingRule, times: float | None) -> float:
        if times is None:
            return opponents.against_learners(rule)
        return opponents.against_best_replies(rule, times)

    def keeps_honest(self, rule: SignalingRule) -> bool:
        return rule.expected is None or bool((rule.best_messages == rule.expected).all())

    def find(self, name: str) -> Found:
        found: Found = getattr(self, f"_{name.replace('-', '_')}")()
        if self.game.is_free or name not in ("menu", "mediator", "commitment", "spot-checks"):
            return found
        method = f"{found.method} A rule that also asks for a costly message was not sought."
        return replace(found, status=BEST_FOUND, method=method, bound=None)

    def _granting(self, actions: Array, offered: Array | None = None) -> DirectRule:
        """Each type's message gets its action, and any other that is `offered` has a message."""
        others = np.setdiff1d(actions if offered is None else np.flatnonzero(offered), actions)
        return DirectRule.certain(self.game, np.append(actions, others), np.arange(len(actions)))

    def _direct(self, solved: Solved | None) -> DirectRule | None:
        return None if solved is None else DirectRule(self.game, solved.chances, solved.rows)

    def _babbling(self) -> Found:
        answers = np.full(len(self.game.messages), self.game.blind_action)
        return Found(SignalingRule.certain(self.game, answers), EXACT, "The prior's best action.")

    def _talk(self) -> Found:
        best, is_sure = self._equilibria.best
        if best is None:
            raise InapplicableError(NO_EQUILIBRIUM[is_sure])
        if is_sure:
            return Found(best.rule, EXACT, "No pure equilibrium is better.")
        return Found(best.rule, BEST_FOUND, "The search of pure equilibria was cut short.")

    def _trust(self) -> Found:
        picks = self.menus.picks(offered := np.ones(len(self.game.actions), bool))
        return Found(self._granting(picks, offered), EXACT, "Each type's favourite action.")

    def _cap(self) -> Found:
        places = np.arange(len(self.game.actions))
        if len(places) < 3 or (ends := self.menus.best_range()) is None:
            raise InapplicableError(
                "it needs three or more actions, listed so that each type's payoff rises and then "
                "falls along them, with no tie between neighbours below its peak."
            )
        picks = self.menus.picks(offered := (ends[0] <= places) & (places <= ends[1]))
        return Found(self._granting(picks, offered), EXACT, "Every range of actions was tried.")

    def _menu(self) -> Found:
        picks, method, is_sure = self.menus.best()
        return Found(self._granting(picks), EXACT if is_sure else BEST_FOUND, method)

    def _commitment(self) -> Found:
        solved = Program(self.game, honest=True, obedient=False).solved()
        return self._of(solved, self._direct(solved))

    def _mediator(self) -> Found:
        solved = Program(self.game, honest=True, obedient=True).solved()
        rule = self._direct(solved)
        # Advice is worth obeying only if the reports behind it are honest.
        is_kept = solved and rule and solved.settled and self.keeps_honest(rule)
        return self._of(solved, rule if is_kept else None)

    def _spot_checks(self) -> Found:
        if (price := (game := self.game).checks) is None:
            raise InapplicableError(NO_CHECKS)
        if (solved := Program(game, honest=True, obedient=False, checks=price).solved()) is None:
            return self._of(None, None)
        certain, unchecked = np.eye(len(game.actions)), solved.chances[:, :-1].copy()
        unchecked[~unchecked.any(axis=1)] = certain[game.blind_action]
        rule = CheckingRule(
            game,
            unchecked / unchecked.sum(axis=1, keepdims=True),
            solved.rows,
            checks=solved.chances[:, -1],
            when_checked=certain[game.informed_actions],
            price=price,
        )
        return self._of(solved, rule)

    def _persuasion(self) -> Found:
        game = self.game
        if (solved := Program(game, honest=False, obedient=True).solved()) is None:
            return self._of(None, None)
        advice = solved.chances[solved.rows]
        if not solved.settled:
            advice = advice @ np.eye(len(game.actions))[game.best_actions(advice.T * game.probs)]
        unheard = np.eye(len(game.actions))[np.full(len(advice), game.blind_action)]
        always, types = np.ones(len(advice)), np.arange(len(advice))
        rule = CheckingRule(game, unheard, types, checks=always, when_checked=advice, price=None)
        is_exact = solved.settled and len(solved.chances) == len(advice)
        return replace(self._of(solved, rule), status=EXACT if is_exact else BEST_FOUND, bound=None)

    def _of(self, solved: Solved | None, rule: SignalingRule | None) -> Found:
        """Whether it is exact is left to whether the rule, as played, reaches the bound."""
        rule = rule or self["babbling"].rule
        if solved is None:
            return Found(rule, BEST_FOUND, "The linear program could not be solved.")
        method = "A linear program" + ", which was cut short" * (not solved.settled)
        if len(solved.chances) == len(solved.rows):
            return Found(rule, BEST_FOUND, f"{method}.", solved.bound)
        merged = f"{len(solved.rows):,} types merged into {len(solved.chances)}"
        return Found(rule, BEST_FOUND, f"{method}, on a coarser grid: {merged}.", is_coarse=True)
