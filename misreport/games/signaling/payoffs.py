"""From a signaling scenario to the game that its players know."""

from typing import Any

import numpy as np

from misreport.base import limits
from misreport.base.arrays import TIE, Array
from misreport.base.errors import InputError, blame, listing
from misreport.games.signaling.generators import PayoffGenerator
from misreport.games.signaling.payoff_files import read_payoffs
from misreport.games.signaling.schema import (
    FEWER,
    Generated,
    Messages,
    PayoffFile,
    SignalingScenario,
    Tables,
    check_table,
)
from misreport.mechanisms.remedies import Checks
from misreport.mechanisms.signaling.game import SignalingGame
from misreport.mechanisms.signaling.tables import Channel
from misreport.scenarios.memory import fingerprint, remembered
from misreport.scenarios.schema import distinct


def game_of(scenario: SignalingScenario) -> SignalingGame:
    return game_and_notes(scenario)[0]


def game_and_notes(scenario: SignalingScenario) -> tuple[SignalingGame, list[str]]:
    """The notes say what was read, and what was assumed."""
    with blame("payoffs"):
        return remembered(fingerprint(scenario, "payoffs", "checks"), lambda: _built(scenario))


def _built(scenario: SignalingScenario) -> tuple[SignalingGame, list[str]]:
    section = scenario.payoffs
    if isinstance(section, PayoffFile):
        tables, notes = read_payoffs(section, scenario.files)
    elif isinstance(section, Generated):
        tables, notes = _generated(section), ["The payoffs are generated."]
    else:
        tables, notes = section, []
    given = (np.array(table, float) for table in (tables.user, tables.learner))
    user, learner = np.broadcast_arrays(*(t.reshape(len(t), -1, t.shape[-1]) for t in given))
    types = np.array(tables.types or _numbered("type", len(user)), object)
    actions = tables.actions or _numbered("action", user.shape[2])
    probs = np.array(tables.probs or np.ones(len(types)), float)
    messages, costs = _messages(section, types.tolist(), tables.messages or tables.messages_paid)
    if not (occurs := probs > 0).all():
        notes.append(f"With no chance, and so left out: {listing(types[~occurs], 6)}.")
    checks = Checks(scenario.checks.cost, scenario.checks.fine) if scenario.checks else None
    names = tuple(types[occurs]), tuple(actions), tuple(messages)
    kept = probs[occurs] / probs.sum(), *_simplest(user[occurs], learner[occurs], costs[occurs])
    game = SignalingGame(*kept, *names, checks, _channel(section, messages))
    if not game.is_free:
        limits.COSTLY.check(game.user_cells.size, FEWER)
    return game, notes


def _simplest(user: Array, learner: Array, costs: Array) -> tuple[Array, Array, Array]:
    """Where a message only adds a fixed amount to a user's payoff, that is just a cost."""
    lost = user.max(axis=1, keepdims=True) - user
    if np.ptp(learner, axis=1).any() or np.ptp(lost, axis=2).max() > TIE * np.abs(user).max():
        return user, learner, costs
    return user.max(axis=1, keepdims=True), learner[:, :1].copy(), costs + lost[..., 0]


def _channel(section: Messages, messages: list[str]) -> Channel | None:
    """None if every message is heard as it is sent."""
    rows, heard = section.channel, section.heard or messages
    if rows is None and section.heard:
        raise InputError("it names the columns of `channel`. Add that, or remove this.", ["heard"])
    if rows is None:
        return None
    distinct("heard", heard)
    with blame("channel"):
        noun = "name in `heard`" if section.heard else "message, or name the columns in `heard`"
        check_table(rows, len(messages), len(heard), noun, "message")
        for name, row in zip(messages, rows, strict=True):
            if abs(sum(row) - 1) > 1e-6:
                raise InputError(f"the row of {name!r} sums to {sum(row):.8g}. Make it sum to 1.")
    chances = np.array(rows, float) / np.sum(rows, axis=1, keepdims=True)
    is_perfect = heard == messages and (chances == np.eye(len(heard))).all()
    return None if is_perfect else Channel(chances, tuple(heard))


def _generated(section: Generated) -> Tables:
    made = PayoffGenerator.create(section.generator, section.model_extra)
    user, learner = made.payoffs()
    types, actions = ([f"{place:.4g}" for place in grid] for grid in (made.types, made.actions))
    return Tables.model_construct(
        user=user, learner=learner, probs=section.probs, types=types, actions=actions
    )


def _numbered(noun: str, count: int) -> list[str]:
    return [f"{noun} {number}" for number in range(count)]


def _messages(
    section: Messages, types: list[str], paid: int | list[str] | None
) -> tuple[list[str], Array]:
    """Their names, and what each costs each type. By default each type's name is a free message.

    `paid` are those that the payoffs name or count.
    """
    given = paid or section.messages
    rows: list[Any] = section.message_cost or []
    if is_alike := bool(rows) and not isinstance(rows[0], list):
        rows = [rows] * len(types)
    if isinstance(given, list):
        distinct("messages", given)
        count = len(given)
    else:
        count = given or len(rows[0] if rows else section.channel or types)
    with blame("messages"):
        limits.MESSAGES.check(count, "Use fewer.")
    with blame("message_cost"):
        if is_alike and len(rows[0]) != count:
            raise InputError(f"there are {len(rows[0])}. Give {count}, one for each message.")
        if rows:
            check_table(rows, len(types), count, "message")
    is_free = not rows and (paid is None or section.messages is not None)
    unnamed = types if is_free and count == len(types) else _numbered("message", count)
    costs = np.array(rows, float) if rows else np.zeros((len(types), count))
    return given if isinstance(given, list) else unnamed, costs
