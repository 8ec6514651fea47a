"""A game plays alike for one seed, pickles in mid-run, and is not changed by being asked."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

import numpy as np

from misreport.base.errors import InputError
from misreport.base.game import ReportingGame
from misreport.scenarios.loading import load, vary
from misreport.scenarios.schema import Scenario
from misreport.sim.building import opened
from misreport.testing.expect import alike, expect, travelled

ROUNDS = 4


def check_game(game: type[ReportingGame], keys: Mapping[str, Any]) -> None:
    _check_play(game.name, load({"game": game.name, **game.trial_keys, **keys}))


def check_in_its_game(policy: Any, options: Mapping[str, Any]) -> None:
    """For a policy whose views only its game can make."""
    for game in ReportingGame.known().values():
        for role, family in zip(game.roles, game.families(), strict=True):
            if issubclass(policy, family):
                usual = [{"count": 3} if role is game.roles[0] else {}]
                group = game.trial_keys.get(role.key, usual)[0]
                group = group | {"policy": policy.name, "options": dict(options)}
                keys = {"game": game.name, **game.trial_keys, role.key: [group]}
                return _check_play(policy.name, load(keys))
    raise InputError(f"no game has a role for a {policy.noun}. Define or import the game first.")


def _check_play(subject: str, scenario: Scenario) -> None:
    with opened(scenario) as model, opened(scenario) as twin:
        opening = _played(model)
        expect(alike(_played(twin), opening), subject, "one seed must give one play; use streams")
        expect(np.isfinite(opening).all(), subject, "it must give each agent a finite utility")
        with closing(travelled(model)) as copy:
            same = alike(_played(copy), _played(model))
        expect(same, subject, "a pickled copy must play on alike")
    if scenario.definition.is_refereed:
        # Recording regret asks `utilities` about many reports that nobody sends.
        with opened(vary(scenario, {"record.regret": not scenario.record.regret})) as other:
            expect(alike(_played(other), opening), subject, "its utilities must change nothing")


def _played(model: Any) -> list[Any]:
    utilities = []
    for _ in range(ROUNDS):
        model.step()
        utilities.append(model.columns["utility"].copy())
    return utilities
