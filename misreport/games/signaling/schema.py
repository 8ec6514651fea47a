"""The keys of a signaling scenario."""

from collections.abc import Mapping, Sized
from typing import Annotated, Any, ClassVar, Self

from pydantic import ConfigDict, Field, model_validator

from misreport.base import limits
from misreport.base.errors import InputError, blame, counted
from misreport.base.ranges import Count, NonNegative, Number, Share, Whole
from misreport.games.signaling import pairs  # noqa: F401  (its policies go by name)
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

Names = Annotated[list[Prose], Field(min_length=1)]
Rows = Annotated[list[Annotated[list[Number], Field(min_length=1)]], Field(min_length=1)]
Costs = Annotated[list[NonNegative], Field(min_length=1)]


def _cost_form(given: Any) -> str:
    is_table = isinstance(given, list) and given and isinstance(given[0], list)
    return "by type" if is_table else "alike"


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

    @model_validator(mode="before")
    @classmethod
    def _not_too_large(cls, given: Any) -> Any:
        """Checked before any cell is, so that the refusal is quick."""
        widths = {
            "user": limits.ACTIONS,
            "learner": limits.ACTIONS,
            "message_cost": limits.MESSAGES,
        }
        for key, width in widths.items() if isinstance(given, Mapping) else ():
            if isinstance(rows := given.get(key), list) and rows and isinstance(rows[0], Sized):
                with blame(key):
                    limits.TYPES.check(len(rows), "Merge types that are alike.")
                    width.check(len(rows[0]), "Use fewer.")
        return given


class Tables(Messages):
    """A row for each type, and a column for each action."""

    user: Rows
    learner: Rows
    probs: list[Share] | None = None
    types: Names | None = None
    actions: Names | None = None

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        types, actions = len(self.types or self.user), len(self.actions or self.user[0])
        for key in ("user", "learner"):
            with blame(key):
                check_table(getattr(self, key), types, actions, "action")
        for key in ("types", "actions"):
            distinct(key, getattr(self, key) or [])
        with blame("probs"):
            check_probs(self.probs, types)
        return self


class Columns(Section):
    type: ColumnKey = "type"
    action: ColumnKey = "action"
    user: ColumnKey = "user"
    learner: ColumnKey = "learner"
    probs: ColumnKey | None = None


class PayoffFile(Messages, Layout):
    """A row for each type and action."""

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


def check_table(rows: list[list[float]], types: int, width: int, noun: str) -> None:
    if len(rows) != types:
        raise InputError(f"it has {counted(len(rows), 'row')}. Give {types}, one for each type.")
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
    lasting_keys = ("messages", "message_cost")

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
