"""The keys that all games share."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Annotated, Any, ClassVar, Literal, Self

import tomli_w
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, PrivateAttr, model_validator

from misreport.base import limits
from misreport.base.errors import InputError, blame, unknown
from misreport.base.game import ReportingGame
from misreport.base.ranges import Count, Few, NonNegative, Share, Whole
from misreport.base.version import SCENARIO_FORMAT
from misreport.scenarios.files import Files
from misreport.scenarios.readers.layout import Layout, Several
from misreport.scenarios.section import Section, one_of

FEW_AGENTS = 100
# People write worker 896 or node 3 without quotes.
Name = Annotated[str, BeforeValidator(lambda given: str(given) if type(given) is int else given)]
# A title such as 2024 or 1.5 is read as a number wherever it is typed without quotes.
Prose = Annotated[str, Field(coerce_numbers_to_str=True)]
ColumnKey = Annotated[
    str | int,
    one_of(lambda given: "position" if type(given) is int else "name", name=str, position=Whole),
]
# A name may span several columns, and labels may lie in several.
ColumnKeys = Annotated[
    str | int | list[str | int],
    one_of(
        lambda given: "list" if isinstance(given, list) else "one",
        one=ColumnKey,
        list=Annotated[list[ColumnKey], Field(min_length=1)],
    ),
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


class LabelColumns(Layout):
    """Where a table says who gave which label to which item, and which work was thrown out."""

    item: ColumnKeys | None = None
    labeler: ColumnKeys | None = None
    label: ColumnKeys | None = None
    rejected: dict[str, Several[Label]] | None = None


class Players(Section):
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


class Group(Players):
    """Players who start with one policy. A subclass sets `family` to their policies' base.

    Example:
        >>> class Raters(misreport.Group):
        ...     family = misreport.UserPolicy
        ...     policy: str = "truthful"
        ...     taste: float = 5.0
        >>> Raters(count=3).taste
        5.0
    """

    count: Whole = 1


class ChecksSection(Section):
    """What it costs the learner to see the truth, and what a liar who is caught loses."""

    cost: NonNegative
    fine: NonNegative = 0.0


class Record(Section):
    agents: bool = True
    every: Count = 1
    vectors: bool | None = None
    regret: bool = True


class Feedback(Section):
    delay: Annotated[int, Field(strict=True, ge=0, le=1000)] = 0
    share: Share = 1.0


class NetworkSection(Layout):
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

    # The keys that say how to play, as opposed to what the game is like.
    play_keys: ClassVar[tuple[str, ...]] = ("group", "policy", "options")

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


class SweepSection(Section):
    vary: OpenTable = {}
    compare: bool = False
    names: dict[str, Name] = {}  # for varied keys, in sentences and figures


class Scenario(Section):
    """A validated scenario. `misreport.load` makes one, and each game's subclass adds its keys.

    Example:
        >>> scenario = misreport.load("ta-strike", seed=7)
        >>> scenario.game, scenario.seed, scenario.profile.generator
        ('vote', 7, 'strike')
    """

    # A result spells these keys out, with the roles' groups, even where they are the defaults.
    spelt_out: ClassVar[tuple[str, ...]] = ()
    # For a table that comes in several forms, the key that marks each form.
    forms: ClassVar[Mapping[str, Sequence[str]]] = {}
    # Giving one of these keys a new value starts its table afresh.
    selectors: ClassVar[Sequence[str]] = ()
    # These keys stay in a table that takes another form or starts afresh.
    lasting_keys: ClassVar[Sequence[str]] = ()

    format: Count = SCENARIO_FORMAT
    game: str
    title: Prose = ""
    description: Prose = ""
    seed: Whole = 0
    rounds: Count = 200
    warmup: Whole = 0
    replications: Count = 10
    redraw: bool | None = None
    feedback: Feedback = Feedback()
    network: NetworkSection | None = None
    imitation: Imitation | None = None
    record: Record = Record()
    events: list[Event] = []
    arms: list[Arm] = []
    sweep: SweepSection = SweepSection()

    _origin: str = PrivateAttr("")
    _files: Files = PrivateAttr(default_factory=Files)

    def model_post_init(self, context: Any) -> None:
        if context:
            self._origin, self._files = context

    @property
    def origin(self) -> str:
        """Where it came from, for messages."""
        return self._origin

    @property
    def files(self) -> Files:
        """The contents of the files that it names."""
        return self._files

    @property
    def definition(self) -> ReportingGame:
        """What its game declares."""
        return ReportingGame.named(self.game)

    @property
    def reporters(self) -> list[Any]:
        """The groups of those who report."""
        return getattr(self, self.definition.roles[0].key)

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

    @model_validator(mode="after")
    def _players_fit(self) -> Self:
        roles = {role.key: getattr(self, role.key) for role in self.definition.roles}
        families = [(n, g[0].family) for key, g in roles.items() for n in group_names(key, g)]
        if not self.reporters or self.known_agents() == 0:
            raise InputError("there are none. Give a group a `count` above 0.", [*roles][:1])
        with blame(next(iter(roles))):
            limits.AGENTS.check(self.known_agents() or 0, "Lower `count`.")
        distinct(" and ".join(roles), [name for name, _ in families])
        family_of: dict[str | None, Any] = {None: self.reporters[0].family, **dict(families)}
        for number, event in enumerate(self.events):
            with blame(f"events.{number}"):
                if event.group not in family_of:
                    raise unknown("group", event.group, dict(families))
                if event.policy is not None:
                    family_of[event.group].find(event.policy).check(event.options)
        with blame("imitation.policies"):
            for name in self.imitation.policies if self.imitation else ():
                family_of[None].find(name)
        return self

    def known_agents(self) -> int | None:
        """How many report, if the scenario itself says so."""
        groups = self.reporters
        return sum(g.count for g in groups) if all(isinstance(g, Group) for g in groups) else None

    def shortcuts(self) -> dict[str, Any]:
        """Changes that make its model quick to build, with the same files and names."""
        key = self.definition.roles[0].key
        sized = self.known_agents() and self.network is None
        large = (n for n, group in enumerate(self.reporters) if sized and group.count > FEW_AGENTS)
        return {f"{key}.{number}.count": FEW_AGENTS for number in large}

    def blamed(self) -> AbstractContextManager[None]:
        """Errors raised inside name this scenario's file."""
        return blame(self.origin)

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
