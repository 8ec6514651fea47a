"""The keys of a signaling scenario."""

from collections.abc import Mapping, Sized
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from misreport.base import limits
from misreport.base.errors import InputError, blame, counted
from misreport.base.ranges import Count, NonNegative, Number, Share, Whole
from misreport.games.signaling import pairs, reinforcement  # noqa: F401  (their policies go by name)
from misreport.games.signaling.generators import PayoffGenerator
from misreport.games.signaling.policies import SignalingLearnerPolicy, SignalingUserPolicy
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.schema import (
    ChecksSection,
    ColumnKey,
    Group,
    Players,
    Prose,
    Scenario,
    distinct,
)
from misreport.scenarios.section import Section, by_key, one_of, shape_of

FEWER = "Use fewer of one of them."
Names = Annotated[list[Prose], Field(min_length=1)]
Rows = Annotated[list[Annotated[list[Number], Field(min_length=1)]], Field(min_length=1)]
Layers = Annotated[list[Rows], Field(min_length=1)]
Costs = Annotated[list[NonNegative], Field(min_length=1)]


def _cost_form(given: Any) -> str:
    is_table = isinstance(given, list) and given and isinstance(given[0], list)
    return "by type" if is_table else "alike"


def _payoff_form(given: Any) -> str:
    first = given[0] if isinstance(given, list) and given else None
    return "by message" if _cost_form(first) == "by type" else "by action"


Payoffs = Annotated[list[Any], one_of(_payoff_form, **{"by action": Rows, "by message": Layers})]


class Messages(Section):
    """What every form of the payoffs may say of the messages."""

    messages: (
        Annotated[int | list[str], one_of(shape_of, single=Count, list=Names, table=Count)] | None
    ) = None
    message_cost: (
        Annotated[
            list[float] | list[list[float]],
            one_of(_cost_form, alike=Costs, **{"by type": list[Costs]}),
        ]
        | None
    ) = None
    channel: Annotated[list[list[Share]], Field(min_length=1)] | None = None
    heard: Names | None = None

    @model_validator(mode="before")
    @classmethod
    def _not_too_large(cls, given: Any) -> Any:
        """Checked before any cell is, so that the refusal is quick."""
        for key in (
            ("user", "learner", "message_cost", "channel") if isinstance(given, Mapping) else ()
        ):
            if isinstance(rows := given.get(key), list) and rows and isinstance(rows[0], Sized):
                is_by_action = key in ("user", "learner") and _payoff_form(rows) == "by action"
                with blame(key):
                    if key != "channel":
                        limits.TYPES.check(len(rows), "Merge types that are alike.")
                    width = limits.ACTIONS if is_by_action else limits.MESSAGES
                    width.check(len(rows[0]), "Use fewer.")
                    if _payoff_form(rows) == "by message":
                        limits.ACTIONS.check(actions := len(rows[0][0]), "Use fewer.")  # type: ignore[index]
                        limits.COSTLY.check(len(rows) * len(rows[0]) * actions, FEWER)
        return given


class Tables(Messages):
    """Each side's payoffs are by type and action, or by type, message and action."""

    user: Payoffs
    learner: Payoffs
    probs: list[Share] | None = None
    types: Names | None = None
    actions: Names | None = None

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        types, first = len(self.types or self.user), self.user[0]
        actions = len(self.actions or (first[0] if is_by_message(self.user) else first))
        for key in ("user", "learner"):
            with blame(key):
                if is_by_message(table := getattr(self, key)):
                    self._check_layers(table, types, actions)
                else:
                    check_table(table, types, actions, "action")
        for key in ("types", "actions"):
            distinct(key, getattr(self, key) or [])
        with blame("probs"):
            check_probs(self.probs, types)
        return self

    @property
    def messages_paid(self) -> int | None:
        """The number of messages in the first table that has payoffs for each."""
        return next((len(t[0]) for t in (self.user, self.learner) if is_by_message(t)), None)

    def _check_layers(self, table: list[Any], types: int, actions: int) -> None:
        named = self.messages
        messages = len(named) if isinstance(named, list) else named or self.messages_paid or 0
        if len(table) != types:
            raise InputError(
                f"it has {counted(len(table), 'table')}. Give {types}, one for each type."
            )
        for number, rows in enumerate(table):
            with blame(f"type {number} (counted from 0)"):
                check_table(rows, messages, actions, "action", "message")


class Columns(Section):
    type: ColumnKey = "type"
    message: ColumnKey | None = None
    action: ColumnKey = "action"
    user: ColumnKey = "user"
    learner: ColumnKey = "learner"
    probs: ColumnKey | None = None


class PayoffFile(Messages, Layout):
    """A row for each type and action, or for each type, message and action."""

    path: str
    columns: Columns = Columns()


class Generated(Messages):
    """A generator, with its options as further keys."""

    model_config = ConfigDict(extra="allow")
    generator: str
    probs: list[Share] | None = None

    @model_validator(mode="after")
    def _options_fit(self) -> Self:
        made = PayoffGenerator.create(self.generator, self.model_extra)
        with blame("probs"):
            check_probs(self.probs, len(made.types))
        return self


def is_by_message(table: Any) -> bool:
    return np.ndim(table[0][0]) > 0


def check_table(
    rows: list[list[float]], count: int, width: int, noun: str, of: str = "type"
) -> None:
    if len(rows) != count:
        raise InputError(f"it has {counted(len(rows), 'row')}. Give {count}, one for each {of}.")
    for number, row in enumerate(rows):
        if len(row) != width:
            raise InputError(
                f"row {number} (counted from 0) has {counted(len(row), 'number')}. "
                f"Give {width}, one for each {noun}."
            )


def check_probs(probs: list[float] | None, types: int) -> None:
    if probs is not None and len(probs) != types:
        raise InputError(f"there are {len(probs)}. Give {types}, one for each type.")
    if probs is not None and abs(sum(probs) - 1) > 1e-6:
        raise InputError(f"they sum to {sum(probs):.8g}. Make them sum to 1.")


class Users(Group):
    family: ClassVar[Any] = SignalingUserPolicy
    policy: str = "equilibrium"
    count: Whole = 200


class Learner(Players):
    family: ClassVar[Any] = SignalingLearnerPolicy
    policy: str = "equilibrium"
    count: Count = 1


class SignalingScenario(Scenario):
    forms = {"payoffs": ("user", "path", "generator")}
    selectors = ("payoffs.generator",)
    lasting_keys = ("messages", "message_cost", "channel", "heard")

    payoffs: Annotated[
        Tables | PayoffFile | Generated, by_key(user=Tables, path=PayoffFile, generator=Generated)
    ]
    checks: ChecksSection | None = None
    users: list[Users] = [Users()]
    learners: list[Learner] = [Learner()]

    @model_validator(mode="after")
    def _one_learner(self) -> Self:
        if sum(learner.count for learner in self.learners) != 1:
            raise InputError("this game has one learner. List one, with no `count`.", ["learners"])
        return self
