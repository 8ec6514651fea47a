"""The remedies of a signaling game. Without noise, all but babbling and talk have users name their
type, and may demand a message with it."""

from dataclasses import replace

import numpy as np

from misreport.base.arrays import TIE, Array
from misreport.mechanisms.remedies import (
    BEST_FOUND,
    EXACT,
    KINDS,
    NO_CHECKS,
    Checks,
    Found,
    InapplicableError,
    Remedies,
)
from misreport.mechanisms.signaling import extreme, opponents
from misreport.mechanisms.signaling.equilibria import Equilibria
from misreport.mechanisms.signaling.menus import Menus, best_range
from misreport.mechanisms.signaling.pivoting import corners
from misreport.mechanisms.signaling.programs import Program, Solved, is_solvable
from misreport.mechanisms.signaling.rules import CheckingRule, DirectRule, SignalingRule
from misreport.mechanisms.signaling.tables import GameTables, against

UNDER_NOISE = ("babbling", "talk", "commitment")
MOST_PERSUADING = 8  # messages that are tried for a user who binds itself


class SignalingRemedies(Remedies):
    slacks = (0.03, 0.1, 0.25, 0.6)

    def __init__(self, game: GameTables, equilibria: Equilibria | None) -> None:
        """A strained game needs no `equilibria`, since talk has no slack."""
        super().__init__(game.ceiling, float(game.probs @ game.learner_rounding))
        self.game, self._equilibria = game, equilibria

    def contained(self, name: str) -> tuple[str, ...]:
        if name == "commitment" and self.game.noise:
            return "babbling", "talk"
        # No menu can copy a learner who tosses a coin.
        talk = self._equilibria.best.found if self._equilibria and name == "menu" else []
        if talk and talk[0].rule.is_random:
            return tuple(each for each in KINDS[name].contains if each != "talk")
        return KINDS[name].contains

    def utilities(self, rule: SignalingRule) -> tuple[float, float]:
        return rule.utilities()

    def strained(self, slack: float) -> "SignalingRemedies":
        game = self.game
        user, learner = game.user_table, game.learner_table
        scale = opponents.largest_stake(user) / opponents.largest_stake(learner)
        checks = game.checks and replace(game.checks, fine=(1 - slack) * game.checks.fine)
        # Costs shrink as fines do, but never to nothing, which would make the messages free.
        user, costs = user - slack * scale * learner, max(1 - slack, TIE) * game.costs
        return SignalingRemedies(replace(game, user_table=user, costs=costs, checks=checks), None)

    def in_force(self, name: str, rule: SignalingRule) -> SignalingRule:
        if isinstance(rule, CheckingRule) and rule.price:
            rule = replace(rule, price=self.game.checks)
        return rule if rule.game is self.game else replace(rule, game=self.game)

    def against(self, rule: SignalingRule, times: float | None) -> float:
        if times is None:
            return opponents.against_learners(rule)
        return opponents.against_best_replies(rule, times)

    def keeps_honest(self, rule: SignalingRule) -> bool:
        return rule.is_followed

    def find(self, name: str) -> Found:
        if self.game.noise and name not in UNDER_NOISE:
            raise InapplicableError("it needs reports that are heard as they are sent.")
        if name == "cap":  # which is a range of the actions as they are listed
            return Solver(self.game).cap()
        if name != "talk":
            found = getattr(Solver(self.game.sorted[0]), name.replace("-", "_"))()
            return replace(found, rule=self._as_listed(found.rule))
        if self._equilibria is None or not (best := self._equilibria.best).found:
            raise InapplicableError("the search was cut short before it found an equilibrium.")
        return Found(best.found[0].rule, EXACT if best.exact else BEST_FOUND, best.searched)

    def _as_listed(self, rule: SignalingRule) -> SignalingRule:
        """From a rule of the sorted game."""
        _, types, actions = self.game.sorted
        if rule.game is self.game:
            return rule
        expected = None if rule.expected is None else rule.expected[types]
        rule = replace(rule, game=self.game, chances=rule.chances[:, actions], expected=expected)
        if not isinstance(rule, DirectRule):
            return rule
        rows = np.array([*dict.fromkeys([*rule.expected, *range(len(rule.chances))])])
        if isinstance(rule, CheckingRule):
            when_checked = rule.when_checked[types][:, actions]
            rule = replace(rule, checks=rule.checks[rows], when_checked=when_checked)
        demands = None if rule.demands is None else rule.demands[rows]
        expected = rows.argsort()[rule.expected]
        return replace(rule, chances=rule.chances[rows], demands=demands, expected=expected)


class Solver:
    """Has a method for each remedy but talk."""

    def __init__(self, game: GameTables) -> None:
        self.game = game

    def _granting(self, offered: Array) -> DirectRule:
        """Each type's name gets its pick of these items, and any other item has a report too."""
        picks = Menus(self.game).picks(offered)
        items = np.append(picks, np.setdiff1d(np.flatnonzero(offered), picks))
        demands, actions = np.divmod(items, count := len(self.game.actions))
        demanded = None if self.game.is_free else demands
        return DirectRule(
            self.game, np.eye(count)[actions], np.arange(len(picks)), demands=demanded
        )

    def _items(self, actions: Array) -> Array:
        """These actions, with every message that a type could want to send if it may have any."""
        game = self.game
        if game.is_free:
            return actions
        is_cheapest = (game.costs == game.costs.min(axis=1, keepdims=True)).any(axis=0)
        return np.outer(is_cheapest | game.by_message, actions).ravel()

    def _solved_for(self, obedient: bool, checks: Checks | None = None) -> Solved | None:
        if not is_solvable(self.game):
            return None
        return Program(self.game, honest=True, obedient=obedient, checks=checks).solved()

    def _direct(self, solved: Solved | None) -> DirectRule | None:
        if solved is None:
            return None
        return DirectRule(self.game, solved.chances, solved.rows, demands=solved.demands)

    def babbling(self) -> Found:
        answers = np.full(len(self.game.heard), self.game.blind_action)
        rule = SignalingRule.certain(self.game, answers)
        if self.game.by_message:
            kindest = np.where(rule.regrets > 0, -np.inf, rule.learners_payoffs).argmax(axis=1)
            rule = replace(rule, expected=kindest)
        return Found(rule, EXACT, "The prior's best action.")

    def trust(self) -> Found:
        offered = self._items(np.ones(len(self.game.actions), bool))
        return Found(self._granting(offered), EXACT, "Each type's favourite action.")

    def cap(self) -> Found:
        places = np.arange(len(self.game.actions))
        if self.game.by_message:
            raise InapplicableError("what the actions pay depends on the message.")
        if len(places) < 3 or (ends := best_range(self.game)) is None:
            raise InapplicableError(
                "it needs three or more actions, listed so that each type's payoff rises and then "
                "falls along them, with no tie between neighbours below its peak."
            )
        offered = self._items((ends[0] <= places) & (places <= ends[1]))
        return Found(self._granting(offered), EXACT, "Every range of actions was tried.")

    def menu(self) -> Found:
        menu, method, is_sure = (menus := Menus(self.game)).best()
        rule = self._granting(menus.needed(menu))
        return Found(rule, EXACT if is_sure else BEST_FOUND, method)

    def commitment(self) -> Found:
        if self.game.noise:
            return self._commitment_under_noise()
        return self._of(solved := self._solved_for(obedient=False), self._direct(solved))

    def _commitment_under_noise(self) -> Found:
        """For given messages it is a linear program, so the best rule is at some corner."""
        game = self.game
        unsought = Found(self.babbling().rule, BEST_FOUND, "Its corners could not be listed.")
        if not extreme.is_small(game):
            return unsought
        try:
            answering, is_best = corners(extreme.agent_payoffs(game)[0])
        except np.linalg.LinAlgError:
            return unsought
        values = np.where(is_best, against(game.learner_table, game.channel @ answering), -np.inf)
        best = (values.max(axis=2) @ game.probs).argmax()
        rule = SignalingRule(game, answering[best], values[best].argmax(axis=1))
        return Found(rule, EXACT, "Every corner of the users' best replies was tried.")

    def mediator(self) -> Found:
        rule = self._direct(solved := self._solved_for(obedient=True))
        # Advice is worth obeying only if the reports behind it are honest.
        is_kept = solved and rule and solved.settled and rule.is_followed
        found = self._of(solved, rule if is_kept else None)
        if self.game.is_free:
            return found
        unsought = "A mediator who also draws the message by lot was not sought."
        return replace(found, method=f"{found.method} {unsought}", bound=None)

    def spot_checks(self) -> Found:
        if (price := (game := self.game).checks) is None:
            raise InapplicableError(NO_CHECKS)
        if (solved := self._solved_for(obedient=False, checks=price)) is None:
            return self._of(None, None)
        certain, unchecked = np.eye(len(game.actions)), solved.chances[:, :-1].copy()
        unchecked[~unchecked.any(axis=1)] = certain[game.blind_action]
        rule = CheckingRule(
            game,
            unchecked / unchecked.sum(axis=1, keepdims=True),
            solved.rows,
            demands=solved.demands,
            checks=solved.chances[:, -1],
            when_checked=certain[game.informed_actions],
            price=price,
        )
        found = self._of(solved, rule)
        # After a check the action goes by the type alone, which need not be best for the message.
        return replace(found, bound=None) if game.by_message else found

    def persuasion(self) -> Found:
        """Every type sends one and the same message, so that only the advice tells them apart."""
        game = self.game
        if game.is_free:
            return self._persuading(game, None)
        is_cheapest = (game.costs == game.costs.min(axis=1, keepdims=True)).all(axis=0)
        is_plain = is_cheapest.any() and not game.by_message
        tried = []
        for sent in (game.probs @ game.costs).argsort()[: 1 if is_plain else MOST_PERSUADING]:
            user, learner = game.user_cells[:, [sent]], game.learner_cells[:, [sent]]
            alone = replace(
                game, user_table=user, learner_table=learner, costs=game.costs[:, [sent]]
            )
            tried.append(self._persuading(alone, np.full(len(game.types), sent)))
        best = max(tried, key=lambda found: found.rule.utilities()[1])
        if is_plain:
            return best
        unsought = "A way in which types send different messages was not sought."
        return replace(best, status=BEST_FOUND, method=f"{best.method} {unsought}")

    def _persuading(self, game: GameTables, demands: Array | None) -> Found:
        if (solved := Program(game, honest=False, obedient=True).solved()) is None:
            return self._of(None, None)
        advice = solved.chances[solved.rows]
        if not solved.settled:
            advice = advice @ np.eye(len(game.actions))[game.best_actions(advice.T * game.probs)]
        unheard = np.eye(len(game.actions))[np.full(len(advice), game.blind_action)]
        always, types = np.ones(len(advice)), np.arange(len(advice))
        rule = CheckingRule(
            self.game,
            unheard,
            types,
            demands=demands,
            checks=always,
            when_checked=advice,
            price=None,
        )
        is_exact = solved.settled and len(solved.chances) == len(advice)
        return replace(self._of(solved, rule), status=EXACT if is_exact else BEST_FOUND, bound=None)

    def _of(self, solved: Solved | None, rule: SignalingRule | None) -> Found:
        """Whether it is exact is left to whether the rule, as played, reaches the bound."""
        rule = rule or self.babbling().rule
        if solved is None:
            return Found(rule, BEST_FOUND, "No linear program gave a rule of its own.")
        method = "A linear program" + ", which was cut short" * (not solved.settled)
        if (named := solved.rows.max() + 1) == len(solved.rows):
            return Found(rule, BEST_FOUND, f"{method}.", solved.bound)
        merged = f"{len(solved.rows):,} types merged into {named}"
        return Found(rule, BEST_FOUND, f"{method}, on a coarser grid: {merged}.", is_coarse=True)
