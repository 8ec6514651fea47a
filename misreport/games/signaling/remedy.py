"""`remedy` for signaling: each rule, as what it gives each type."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from misreport.base.errors import listing
from misreport.base.game import Command
from misreport.base.metrics import chance_text
from misreport.base.tables import Panel
from misreport.games.signaling.payoffs import game_and_notes
from misreport.games.signaling.reporting import game_sketch
from misreport.games.signaling.schema import SignalingScenario
from misreport.games.signaling.wording import by_value
from misreport.mechanisms.remedies import Remedy
from misreport.mechanisms.signaling.game import SignalingGame
from misreport.mechanisms.signaling.rules import CheckingRule, DirectRule, SignalingRule
from misreport.sim.remedies import Ladder, ranking
from misreport.sim.remedy_findings import RemedyFindings
from misreport.sim.results import Answer
from misreport.sim.simulation import Progress
from misreport.sim.summaries import Remarks

Values = dict[str, Any]


def remedy(scenario: SignalingScenario, progress: Progress | None) -> Answer:
    game, notes = game_and_notes(scenario)
    solved, left_out = game.remedies.all(progress)
    rules = {name: _described(name, each.rule) for name, each in solved.items()}
    entries = {name: {"rule": rule, "in_words": _words(rule)} for name, rule in rules.items()}
    informed = dict(
        zip(("learner_utility", "user_utility"), game.utilities(game.informed_actions), strict=True)
    )
    values = ranking(solved, entries, informed, ladder_of(game, solved))
    notes = [*notes, "A user who is indifferent is taken to do as the rule expects."]
    if game.costs.any() or len(game.messages) < len(game.types):
        notes.append(
            "Only talk and babbling use the game's messages. Under the other remedies users name "
            "their type, at no cost."
        )
    return Answer(values | {"left_out": left_out}, Remarks(notes), game_sketch(game))


def ladder_of(game: SignalingGame, solved: Mapping[str, Remedy]) -> Ladder:
    utilities = {name: each.learner_utility for name, each in solved.items()}
    return Ladder(utilities, game.remedies.ceiling, game.remedies.tolerance)


def _described(name: str, rule: SignalingRule) -> Values:
    """`lotteries` are by the type that a user names or, in the game's own messages, holds."""
    game = rule.game
    rows = rule.expected if isinstance(rule, DirectRule) else rule.best_messages
    chances = rule.chances[rows]
    described: Values = {}
    if isinstance(rule, CheckingRule) and rule.price is None:
        chances, described = rule.when_checked, {"binds_user": True}
    elif isinstance(rule, CheckingRule):
        checks = dict(zip(game.types, rule.checks[rows], strict=True))
        described = {"checks": checks, "check_rate": rule.check_rate}
    elif not isinstance(rule, DirectRule):
        described = {
            "sent": dict(zip(game.types, np.array(rule.messages, object)[rows], strict=True))
        }
    elif name in ("cap", "menu"):
        offered = [game.actions[place] for place in np.flatnonzero(chances.any(axis=0)).tolist()]
        described = {"cap": [offered[0], offered[-1]]} if name == "cap" else {"menu": offered}
    lotteries = {
        own: {game.actions[place]: row[place] for place in np.flatnonzero(row).tolist()}
        for own, row in zip(game.types, chances, strict=True)
    }
    return {"lotteries": lotteries, **described}


def _lottery(chances: Mapping[str, float]) -> str:
    if len(chances) == 1:
        return f"“{next(iter(chances))}”"
    return " or ".join(f"“{action}” ({chance_text(chance)})" for action, chance in chances.items())


def _words(rule: Values) -> str:
    checks = rule.get("checks", {})
    unchecked = {own: _lottery(c) for own, c in rule["lotteries"].items() if checks.get(own, 0) < 1}
    outcome = by_value(unchecked, "gets {}".format, 4)
    if "cap" in rule:
        return f"Grant any request from “{rule['cap'][0]}” to “{rule['cap'][1]}”."
    if "menu" in rule:
        return f"Offer only {listing((f'“{action}”' for action in rule['menu']), 8)}."
    if not any(checks.values()):
        return f"Under it, {outcome}."
    most = max(checks, key=checks.__getitem__)
    return (
        f"Check {chance_text(rule['check_rate'])} of reports, and most often "
        f"({chance_text(checks[most])}) those that claim “{most}”."
        + f" If there is no check, {outcome}."
        * bool(unchecked)
    )


def _rule_panel(name: str, rule: Values) -> Panel:
    checks = rule.get("checks", {})
    rows = [
        (
            own,
            *[chance_text(checks.get(own, 0))] * bool(checks),
            _lottery(chances) if checks.get(own, 0) < 1 else "",
        )
        for own, chances in rule["lotteries"].items()
    ]
    columns = ("Type", *["Checked"] * bool(checks), "Otherwise gets" if checks else "Gets")
    return Panel(f"The rule of {name}", columns, rows, words=(0, len(columns) - 1)).shortened()


def _panels(summary: Values) -> list[Panel]:
    names = dict.fromkeys(summary[key] for key in ("best", "best_without_checks"))
    rules = [_rule_panel(name, summary["remedies"][name]["rule"]) for name in names]
    return RemedyFindings(summary).panels() + rules


REMEDY = Command(remedy, lambda summary: RemedyFindings(summary).findings(), _panels)
