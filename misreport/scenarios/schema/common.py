"""The keys that all three games share."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Annotated, Any, ClassVar, Literal, Self

import tomli_w
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, PrivateAttr, model_validator

from misreport import limits
from misreport.errors import InputError, blame
from misreport.ranges import Count, Few, NonNegative, Share, Whole
from misreport.scenarios.files import Files
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.section import Section, one_of
from misreport.version import FORMAT

# People write worker 896 or node 3 without quotes.
Name = Annotated[str, BeforeValidator(lambda given: str(given) if type(given) is int else given)]
# A title such as 2024 or 1.5 is read as a number wherever it is typed without quotes.
Prose = Annotated[str, Field(coerce_numbers_to_str=True)]
Column = Annotated[
    str | int,
    one_of(lambda given: "position" if type(given) is int else "name", name=str, position=Whole),
]
Label = Annotated[Any, BeforeValidator(lambda given: _scalar(given))]


def _scalar(given: Any) -> Any:
    if not isinstance(given, str | int | float):
        raise ValueError(f"must be one label as the file spells it; got {given!r}.")
    return given


def _writable(given: dict[str, Any]) -> dict[str, Any]:
    """A result keeps its scenario as TOML, and that must not fail after the run."""
    try:
        tomli_w.dumps(given)
    except TypeError as error:
        raise ValueError(f"use only numbers, text, lists and tables ({error}).") from None
    return given


OpenTable = Annotated[dict[str, Any], AfterValidator(_writable)]


class File(Layout):
    path: str


class Group(Section):
    """Players who start with one policy."""

    family: ClassVar[Any]
    name: Name | None = None
    policy: str
    options: OpenTable = {}

    @model_validator(mode="after")
    def _policy_exists(self) -> Self:
        with blame("policy"):
            policy = self.family.find(self.policy)
        with blame("options"):
            policy.check(self.options)
        return self


class Record(Section):
    agents: bool = True
    every: Count = 1
    vectors: bool | None = None
    regret: bool = True


class Feedback(Section):
    delay: Annotated[int, Field(strict=True, ge=0, le=1000)] = 0
    share: Share = 1.0


class Network(Layout):
    kind: Literal["complete", "small-world", "scale-free", "department", "edges"] = "complete"
    neighbours: Few = 4
    rewire: Share = 0.1
    path: str | None = None

    @model_validator(mode="after")
    def _edges_come_from_a_file(self) -> Self:
        if (self.kind == "edges") != (self.path is not None):
            raise InputError('`path` and kind = "edges" go together. Give both or neither.')
        return self


class Imitation(Section):
    rate: Share = 0.1
    selection: NonNegative = 100.0
    mutation: Share = 0.0
    policies: list[str] = []


class Event(Section):
    """A change that takes effect from `round` on."""

    round: Count
    group: Name | None = None
    policy: str | None = None
    options: OpenTable = {}

    def changes(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True, exclude={"round", "group", "options"})

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.changes():
            changeable = [
                key for key in self.known_keys() if key not in ("round", "group", "options")
            ]
            raise InputError(f"this event changes nothing. Give one of: {', '.join(changeable)}.")
        if self.policy is None and (self.group is not None or self.options):
            raise InputError("`group` and `options` go with `policy`. Add it, or remove them.")
        return self


class Arm(Section):
    name: Name
    set: OpenTable = {}


class Sweep(Section):
    vary: OpenTable = {}
    compare: bool = False


class Scenario(Section):
    """A validated scenario. `misreport.load` makes one."""

    format: Count = FORMAT
    game: str
    title: Prose = ""
    description: Prose = ""
    seed: Whole = 0
    rounds: Count = 200
    warmup: Whole = 0
    replications: Count = 10
    redraw: bool | None = None
    feedback: Feedback = Feedback()
    network: Network | None = None
    imitation: Imitation | None = None
    record: Record = Record()
    arms: list[Arm] = []
    sweep: Sweep = Sweep()

    # Where it came from, for messages; and the contents of the files that it names.
    _origin: str = PrivateAttr("")
    _files: Files = PrivateAttr(default_factory=Files)

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        with blame("rounds"):
            limits.ROUNDS.check(self.rounds, "Lower it.")
        with blame("replications"):
            limits.RUNS.check(self.replications, "Lower it.")
        if self.warmup >= self.rounds:
            raise InputError(f"warmup: must be below rounds ({self.rounds}). Lower it.")
        distinct("arms", [arm.name for arm in self.arms])
        return self

    def blamed(self) -> AbstractContextManager[None]:
        """Errors raised inside name this scenario's file."""
        return blame(self._origin)

    def paths(self) -> list[str]:
        """Every file that the scenario names."""
        return list(dict.fromkeys(_paths(self)))


def _paths(value: Any) -> Iterator[str]:
    if isinstance(value, BaseModel):
        for key, inner in value:
            yield from [inner] if key == "path" and inner else _paths(inner)


def distinct(key: str, names: list[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise InputError(f"{key}: the name {name!r} is used twice. Rename one.")
        seen.add(name)


def group_names(side: str, groups: list[Any]) -> list[str]:
    """A group without a name is called after its side, and numbered if it is not alone."""
    names: list[str] = []
    for number, group in enumerate(groups, start=1):
        default = side if len(groups) == 1 else f"{side} {number}"
        names.append(default if group.name is None else group.name)
    return names
