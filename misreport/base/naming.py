"""Policies, mechanisms and concept classes are found by name; subclassing registers them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.metadata import entry_points
from typing import Any, ClassVar, Self

import pydantic

from misreport.base.errors import InputError, blame, complaint, unknown, unknown_key

_families: list[type["Named"]] = []


class Extensible:
    """A class that users may subclass.

    Ours are declared with `built_in=True`, which no subclass inherits. Their names are reserved,
    and their answers depend only on what they are given, so they may be kept and used again.
    """

    built_in: ClassVar[bool] = False

    def __init_subclass__(cls, built_in: bool = False) -> None:
        cls.built_in = built_in


class Named(Extensible):
    """A class that sets `noun` starts a family; each subclass that sets `name` joins it.

    The keyword arguments of a member's constructor are its options in a scenario file, checked
    against their annotations.
    """

    name: ClassVar[str]
    noun: ClassVar[str]
    plain_name: ClassVar[str] = ""  # where `name` is a code
    _members: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, built_in: bool = False) -> None:
        super().__init_subclass__(built_in)
        if "noun" in vars(cls):
            cls._members = {}
            _families.append(cls)
        if "name" in vars(cls) and "plain_name" not in vars(cls):
            cls.plain_name = ""  # a parent's would misname it
        _adopt_from_later_bases(cls)
        if "name" in vars(cls):
            cls.register()

    def __str__(self) -> str:
        return getattr(self, "name", type(self).__name__)

    @classmethod
    def register(cls) -> None:
        if not hasattr(cls, "_members"):
            raise InputError(f"{cls.__name__} has no family. Give its base class a `noun`.")
        taken = cls._members.get(cls.name, cls)
        if taken is not cls and taken.built_in:
            raise InputError(f"{cls.name!r} is a built-in {cls.noun}. Give yours another name.")
        cls._members[cls.name] = cls

    @classmethod
    def known(cls) -> dict[str, type[Self]]:
        _load_entry_points()
        return dict(cls._members)

    @classmethod
    def find(cls, name: str) -> type[Self]:
        if name not in cls._members and name not in cls.known():
            own = "A class of your own needs a `name`, and its file given to --plugin."
            raise unknown(cls.noun, name, cls.known(), own)
        return cls._members.get(name) or cls.known()[name]

    @classmethod
    def options(cls) -> dict[str, Any]:
        """Each option's default; `...` where it is required."""
        fields = _options_model(cls).model_fields
        return {key: ... if f.is_required() else f.default for key, f in fields.items()}

    @classmethod
    def needs_options(cls) -> bool:
        return any(default is ... for default in cls.options().values())

    @classmethod
    def needing_no_options(cls) -> list[str]:
        return [name for name, member in cls.known().items() if not member.needs_options()]

    @classmethod
    def check(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        for key in options.keys() - cls.options().keys():
            raise unknown_key(f"{cls.name} option", key, cls.options())
        try:
            return dict(_options_model(cls)(**options))
        except pydantic.ValidationError as failure:
            error = failure.errors()[0]
            with blame(error["loc"][0]):
                raise InputError(complaint(error)) from None

    @classmethod
    def create(cls, name: str, options: Mapping[str, Any] | None = None, *given: Any) -> Self:
        member = cls.find(name)
        if missing := sorted(getattr(member, "__abstractmethods__", ())):
            raise InputError(f"the {cls.noun} {name!r} has no method `{missing[0]}`. Add it.")
        return member(*given, **member.check(options or {}))

    @classmethod
    def summary(cls) -> str:
        return " ".join((inspect.getdoc(cls) or "").split("\n\n")[0].split())


def added_classes() -> list[type[Named]]:
    """Every registered class that did not come with the package."""
    members = (member for family in _families for member in family._members.values())
    return [member for member in members if not member.built_in]


def definer(member: type, name: str) -> type | None:
    """The class from which a member has this attribute."""
    return next((base for base in member.__mro__ if name in vars(base)), None)


def drop_inherited_claims(
    member: type, family: type, premises: Mapping[str, Sequence[str]]
) -> None:
    """What was declared of a parent's methods says nothing about changed ones.

    Each attribute goes back to the family's default if one of its `premises` was overridden since.
    """
    for name, methods in premises.items():
        source = definer(member, name)
        for method in methods:
            assumed = getattr(source, method, None)
            concrete = assumed and not getattr(assumed, "__isabstractmethod__", False)
            if concrete and assumed is not getattr(member, method):
                setattr(member, name, vars(family)[name])


def _adopt_from_later_bases(member: type) -> None:
    """A family's defaults would hide the hooks of a mixin that is listed after the family."""
    roots = {base for family in _families for base in family.__mro__}
    for mixin in member.__mro__:
        if not issubclass(mixin, Named) and mixin not in roots:
            for name, hook in vars(mixin).items():
                if not name.startswith("_") and definer(member, name) in roots - {Named}:
                    setattr(member, name, hook)


@cache
def _load_entry_points() -> None:
    for entry in entry_points(group="misreport.plugins"):
        try:
            entry.load()
        except Exception as error:
            raise InputError(
                f"the installed plugin {entry.value} failed to load ({error}). Mend or remove it."
            ) from error


def _build_options_model(member: Any) -> type[pydantic.BaseModel]:
    fields: dict[str, Any] = {
        p.name: (
            Any if p.annotation is p.empty else p.annotation,
            ... if p.default is p.empty else p.default,
        )
        for p in inspect.signature(member, eval_str=True).parameters.values()
        if p.name != "items" and p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
    }
    config = pydantic.ConfigDict(allow_inf_nan=False, protected_namespaces=())
    return pydantic.create_model("Options", __config__=config, **fields)


_options_model: Callable[[Any], type[pydantic.BaseModel]] = cache(_build_options_model)
