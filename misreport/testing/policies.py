"""A policy plays alike for one seed, pickles, resets, and uses nothing private to another."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from misreport.base.arrays import Array, squared_norms
from misreport.games.cheap_talk.policies.base import LearnerPolicy, UserPolicy, UserView
from misreport.games.committee.policies.base import LabelerPolicy, LabelerView
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Poll
from misreport.mechanisms.remedies import Checks
from misreport.testing.expect import alike, expect, travelled
from misreport.testing.mechanisms import random_poll

AGENTS, ROUNDS = 6, 12
PRIOR = Cloud(np.column_stack([np.linspace(0, 1, 21), np.arange(21) % 3]))
GAME = Game(PRIOR, 0.05, checks=Checks(0.05, 1.0))
# Plays one round from a seed. With `swapped`, agent 0 alone has other private data.
Round = Callable[[Any, int, bool], Array]


def has_views(policy: type) -> bool:
    """Whether the views that it is shown can be made here, with no model."""
    return issubclass(policy, tuple(_ROUNDS)) and not hasattr(policy, "agent_class")


def check_policy(make: Callable[[], Any]) -> None:
    first = make()
    one_round = next(play for family, play in _ROUNDS.items() if isinstance(first, family))

    def fresh(policy: Any) -> Any:
        policy.reset(AGENTS, np.random.default_rng(0))
        return policy

    def played(policy: Any, start: int = 0) -> list[Array]:
        return [one_round(policy, seed, False) for seed in range(start, start + ROUNDS)]

    opening = played(fresh(first))
    expect(np.isfinite(opening).all(), first, "it must give a finite row for each agent")
    twin = fresh(make())
    expect(alike(played(twin), opening), first, "one seed must give one play; use the given rng")
    copy = travelled(twin)
    expect(
        alike(played(copy, ROUNDS), played(twin, ROUNDS)),
        first,
        "a pickled copy must play on alike",
    )
    expect(alike(played(fresh(twin)), opening), first, "after reset it must play like a new one")
    for seed in range(ROUNDS):
        usual, swapped = (one_round(travelled(first), seed, swap) for swap in (False, True))
        expect(
            alike(usual[1:], swapped[1:]),
            first,
            "one agent's play must not use another's private data",
        )


def _types(seed: int, swapped: bool) -> Array:
    truth = GAME.prior.draw(np.random.default_rng([seed, 1]), AGENTS)
    truth[0] = 1 - truth[0] if swapped else truth[0]
    truth.flags.writeable = False
    return truth


def _checked(policy: Any, rows: Any, like: Array) -> Array:
    expect(
        np.shape(rows) == like.shape,
        policy,
        f"it must give shape {like.shape}, not {np.shape(rows)}",
    )
    return np.array(rows, dtype=float)


def _user_round(policy: UserPolicy, seed: int, swapped: bool) -> Array:
    truth, bias, rule = (
        _types(seed, swapped),
        np.tile(GAME.bias_vector, (AGENTS, 1)),
        GAME.equilibrium.play,
    )
    view = UserView(np.arange(AGENTS), truth, bias, rule, GAME, np.random.default_rng(seed))
    reports = _checked(policy, policy.report(view), truth)
    policy.learn(view, reports, -squared_norms(rule.respond(reports) - view.wanted))
    return reports


def _learner_round(policy: LearnerPolicy, seed: int, swapped: bool) -> Array:
    truth, rule = _types(seed, swapped), policy.rule(GAME)
    heard = truth + GAME.bias_vector
    deployed = _checked(policy, rule.respond(heard), heard)
    best = rule.losses(rule.best_reports(heard), heard)
    expect(
        (best <= rule.losses(truth, heard) + 1e-9).all() or not rule.exact,
        policy,
        "best reports must be best",
    )
    policy.learn(GAME, heard, truth)
    return deployed


def _labeler_round(policy: LabelerPolicy, seed: int, swapped: bool) -> Array:
    table, erm = (
        random_poll("labeling", AGENTS, np.random.default_rng([seed, 1])),
        Mechanism.create("erm"),
    )
    truth = table.replacing(0, 1 - table.reports[0]) if swapped else table
    seen, rng = table if policy.watches or policy.sequential else None, np.random.default_rng(seed)
    own = np.arange(AGENTS), truth.reports.copy(), truth.costs
    view = LabelerView(*own, table.concepts, erm, 0.0, seen, rng)
    reports = _checked(policy, policy.report(view), truth.reports)
    expect(((reports >= 0) & (reports <= 1)).all(), policy, "it must report labels from 0 to 1")
    final = Poll(table.concepts, reports, table.weights)
    policy.learn(replace(view, table=final), reports, -truth.costs.of(final.best))
    return reports


_ROUNDS: dict[type, Round] = {
    UserPolicy: _user_round,
    LearnerPolicy: _learner_round,
    LabelerPolicy: _labeler_round,
}
