"""What a game declares, so that the shared code never has to ask which game it has."""

import inspect
import pkgutil
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, Self, get_args

from misreport.base.errors import InputError, listing
from misreport.base.metrics import Metric
from misreport.base.naming import Named

if TYPE_CHECKING:
    from misreport.scenarios.schema import Scenario
    from misreport.sim.results import Answer
    from misreport.sim.trial import Advice

Changes = Mapping[str, Any]  # by dotted key, as --set takes them
OPTIONAL_COMMANDS = ("solve", "audit", "remedy", "tournament", "disclose", "to_efg")
AS_WRITTEN = "as written"
REGRET = Metric(
    "Regret",
    "utility",
    "What an agent would have gained by the best other report that was found.",
    better=-1,
    is_regret=True,
)


def deferred(path: str) -> Any:
    """A class attribute that is imported on first use, given as "module:name".

    Reading a scenario then costs no import of Mesa or matplotlib.
    """
    return _Deferred(path)


@dataclass(frozen=True)
class _Deferred:
    path: str

    def __get__(self, instance: object, owner: type) -> Any:
        return pkgutil.resolve_name(self.path)


@dataclass(frozen=True)
class Role:
    """Players of one kind.

    Args:
        key: The scenario's key for their groups.
        noun: The word for one of them.
        naive: The policy that stands for naive play.
        strategic: The policy that stands for strategic play.

    Example:
        >>> misreport.Role("raters", "rater", naive="honest").strategic
        'best-response'
    """

    key: str
    noun: str
    naive: str = "truthful"
    strategic: str = "best-response"


@dataclass(frozen=True)
class Focus:
    """The metrics that each place shows or watches, in order. Left empty, it takes them all."""

    arms: Sequence[str] = ()  # a comparison's table and bars
    rounds: Sequence[str] = ()  # the figure of rounds
    sweep: Sequence[str] = ()
    replay: Sequence[str] = ()
    convergence: Sequence[str] = ()


@dataclass(frozen=True)
class Command:
    """How a game answers a command.

    The answer's values are of the class `summary`, which has `findings()` and `panels()`.
    """

    answer: Callable[..., "Answer"]
    summary: type
    files: Sequence[str] = ()  # that its answer has, beside those of every result


@dataclass(frozen=True)
class Pairings:
    """What the reporters' policies meet in a tournament: the values of one scenario key.

    The reporters are judged by `payoff`, and their opponents by the game's headline.
    """

    payoff: str
    opponent_key: str
    opponent_noun: str
    opponents: Callable[[Any], list[str]]


class ReportingGame(Named):
    """A game of strategic reporting. A subclass with a `name` is found by a scenario's `game`.

    It must set `scenario`, `model`, `roles` and `metrics`.

    Example:
        >>> vote = misreport.ReportingGame.named("vote")
        >>> vote.roles[0].noun, vote.metrics["ratio"].unit
        ('representative', '× best')
    """

    noun = "game"
    scenario: ClassVar[type["Scenario"]]
    model: ClassVar[Any]
    roles: ClassVar[Sequence[Role]]  # those who report come first
    metrics: Mapping[str, Metric]
    # The first of these that is measured ranks arms. By default, the first that can be better.
    headlines: ClassVar[Sequence[str]] = ()
    focus: ClassVar[Focus] = Focus()
    # The usual arms of a comparison, the baseline first. By default, naive and strategic play.
    arms: ClassVar[Mapping[str, Changes]] = {}
    # For the dashboard: scenario keys, each with the values to offer.
    controls: ClassVar[Mapping[str, Sequence[Any]]] = {}
    # The one of those keys that names the mechanism. An audit and a tournament cover its values.
    mechanism_key: ClassVar[str] = ""
    # The keys that a scenario cannot do without, with values fit for a test.
    trial_keys: ClassVar[Mapping[str, Any]] = {}
    # The files that a run writes beside its records.
    run_files: ClassVar[Sequence[str]] = ()

    # Subclasses of these three give a game its own sentences, figures and controls.
    findings: ClassVar[Any] = deferred("misreport.sim.findings:Findings")
    display: ClassVar[Any] = deferred("misreport.views.display:Display")
    dashboard: ClassVar[Any] = deferred("misreport.views.dashboard.controls:Controls")

    # For environments: a `ReporterSpaces` class, and then a `LearnerSpaces` if there are learners.
    spaces: ClassVar[Any] = None

    # In place of a comparison of the usual arms, where those would be too many to read.
    stress_test: ClassVar[Command | None] = None
    solve: ClassVar[Command | None] = None
    audit: ClassVar[Any] = None  # a subclass of `AuditSummary`
    remedy: ClassVar[Command | None] = None
    tournament: ClassVar[Pairings | None] = None
    disclose: ClassVar[Any] = None
    to_efg: ClassVar[Any] = None

    # Whether shared code searches its rounds, from the model's `report_space` and `utilities`.
    is_refereed: ClassVar[bool] = False

    def __init_subclass__(cls, built_in: bool = False) -> None:
        """A game that states its rules gets whatever follows from them, unless it has its own."""
        super().__init_subclass__(built_in)
        model = inspect.getattr_static(cls, "model", None)  # a deferred one is not imported
        cls.is_refereed = hasattr(model, "report_space") and hasattr(model, "utilities")
        if cls.is_refereed and hasattr(cls, "metrics"):
            cls.metrics = {**cls.metrics, "regret": cls.metrics.get("regret", REGRET)}
            derived = {
                "audit": deferred("misreport.sim.audits.rules:RulesAudit"),
                "spaces": deferred("misreport.sim.environments.stated:SPACES"),
                "tournament": Pairings("regret", cls.mechanism_key, "mechanism", _mechanisms),
            }
            for name, part in derived.items():
                if inspect.getattr_static(cls, name) is None:
                    setattr(cls, name, part)

    @classmethod
    def named(cls, name: str) -> Self:
        """The game of that name. Only its own folder is imported."""
        if name in (folders := _folders()):
            import_module(folders[name])
        game = cls.find(name)
        if name not in folders:
            game.check_declaration()
        return game()

    @classmethod
    def check_declaration(cls) -> None:
        game = f"the game {cls.name!r}"
        for part in ("scenario", "model", "roles", "metrics"):
            if not hasattr(cls, part):
                raise InputError(f"{game} declares no `{part}`. Add it to its class.")
        if not isinstance(cls.roles, Sequence) or not cls.roles:
            raise InputError(f"{game} needs its `roles` as a list, such as [Role(...)].")
        for role in cls.roles:
            if role.key not in cls.scenario.model_fields:
                raise InputError(f"{game} has a role for {role.key!r}, which its scenario lacks.")
        if not any(metric.better for metric in cls.metrics.values() if metric is not REGRET):
            raise InputError(f"{game} has no metric to rank arms by. Give one better=1 or -1.")
        offered = cls.controls.get(cls.mechanism_key, [None])
        if cls.mechanism_key and not all(isinstance(name, str) for name in offered):
            raise InputError(f"{game} needs a list of names in `controls` for its `mechanism_key`.")

    @classmethod
    def known(cls) -> dict[str, type[Self]]:
        for folder in _folders().values():
            import_module(folder)
        members = super().known()
        return {name: members[name] for name in [*_folders(), *members]}

    @classmethod
    def register(cls) -> None:
        if cls.name in _folders() and not cls.built_in:
            raise InputError(f"{cls.name!r} is a built-in game. Give yours another name.")
        super().register()

    @classmethod
    def commands(cls) -> list[str]:
        """Those that it supports. Every game has run, compare and sweep."""
        declared = (
            next(vars(b)[c] for b in cls.__mro__ if c in vars(b)) for c in OPTIONAL_COMMANDS
        )
        optional = [name for name, has in zip(OPTIONAL_COMMANDS, declared, strict=True) if has]
        return ["run", "compare", "sweep", *optional]

    @classmethod
    def typed_commands(cls) -> list[str]:
        """The same, as they are typed in a terminal."""
        return ["solve --efg" if name == "to_efg" else name for name in cls.commands()]

    @classmethod
    def families(cls) -> list[Any]:
        """The base class of each role's policies."""
        fields = cls.scenario.model_fields
        return [get_args(fields[role.key].annotation)[0].family for role in cls.roles]

    def command(self, name: str, purpose: str = "") -> Any:
        """One of the optional commands, or an error that says which games have it."""
        if name in ("audit", "tournament") and self.name not in _folders() and not self.is_refereed:
            raise InputError(
                f"{name} needs the game's model to have `report_space` and `utilities`. "
                f"The {self.name} game has: {listing(self.typed_commands())}."
            )
        if name not in self.commands():
            able = [game for game, kind in self.known().items() if name in kind.commands()]
            either = " or ".join(filter(None, [", ".join(able[:-1]), able[-1]]))
            raise InputError(
                f"{purpose or name} needs a {either} scenario. "
                f"The {self.name} game has: {listing(self.typed_commands())}."
            )
        return getattr(type(self), name)

    def headline(self, measured: Collection[str]) -> str:
        """The one metric that ranks ways of playing."""
        ranking = self.headlines or sorted(self.metrics, key=lambda m: not self.metrics[m].better)
        return next((name for name in ranking if name in measured), ranking[-1])

    def focused(self, place: str, measured: Collection[str]) -> list[str]:
        """The measured metrics for one of the places that `Focus` names."""
        wanted = getattr(self.focus_for(measured), place) or self.metrics
        return [name for name in wanted if name in measured]

    def focus_for(self, measured: Collection[str]) -> Focus:
        return self.focus

    def usual_arms(self, scenario: Any) -> Mapping[str, Changes]:
        return self.arms or {
            way: {f"{role.key}.policy": getattr(role, way) for role in self.roles}
            for way in ("naive", "strategic")
        }

    def mechanisms(self, scenario: Any) -> Mapping[str, Changes]:
        """Those of `mechanism_key`, the scenario's own first, each with the change that sets it."""
        if not (key := self.mechanism_key):
            return {AS_WRITTEN: {}}
        return {name: {key: name} for name in [attrgetter(key)(scenario), *self.controls[key]]}

    def advice(self, scenario: Any) -> "Advice | None":
        """What the trial recommends, if the usual arms include it."""
        return None

    def covering_arm(self, scenario: Any) -> str | None:
        """A usual arm that is sure to play as the scenario does, though written otherwise."""
        return None

    def migrate(self, summary: dict[str, Any], sketch: dict[str, Any]) -> None:
        """Add to a stored result of format 1 the keys of this game that format 2 requires."""


def _mechanisms(scenario: Any) -> list[str]:
    return list(scenario.definition.mechanisms(scenario))


def _folders() -> Mapping[str, str]:
    return import_module("misreport.games").FOLDERS
