"""Users' own classes: noticing that one has changed, and showing where one failed."""

import hashlib
import inspect
import site
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from misreport.base.errors import InputError
from misreport.base.game import ReportingGame
from misreport.base.naming import Named, added_classes, built_in

CONSTANTS = (type(None), bool, int, float, complex, str, bytes, range, np.generic)
_files_of_sent: dict[type, str] = {}


class Location(str):
    """The note on an exception that says where in the user's code it arose."""


def code_hash(member: type) -> str:
    """Equal for a class that behaves the same, in any process.

    It covers the class and its bases as they stand in memory, the functions and constants that
    they use, and the user's files that all those come from.
    """
    reader = _CodeReader(member)
    described = repr(reader.describe(member)).encode()
    files = sorted(Path(file).read_bytes() for file in reader.files if Path(file).is_file())
    return hashlib.sha256(b"".join([described, *files])).hexdigest()[:16]


class _CodeReader:
    def __init__(self, member: type) -> None:
        self.files: set[str] = set()
        self._package = member.__module__.partition(".")[0]
        self._seen: dict[int, Any] = {}

    def describe(self, value: Any, data: bool = False) -> Any:
        """Lists, tables and objects are state that play may change, and count only as `data`."""
        if isinstance(value, CONSTANTS):
            return repr(value)
        if isinstance(value, tuple | frozenset):
            described = [repr(self.describe(inner, data)) for inner in value]
            return described if isinstance(value, tuple) else sorted(described)
        if id(value) in self._seen:
            return None
        if isinstance(value, type | FunctionType | ModuleType):
            self._seen[id(value)] = value
            return self._code(value) if self._is_own(value) else value.__name__
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, self.describe(value.co_consts)
        if isinstance(value, property | cached_property | staticmethod | classmethod):
            wrapped = ("fget", "func", "__func__")
            return [self.describe(getattr(value, name, None)) for name in wrapped]
        return self._data(value) if data else self.describe(getattr(value, "__wrapped__", None))

    def _is_own(self, value: Any) -> bool:
        module = inspect.getmodule(value)
        file = getattr(module, "__file__", None)
        if module is None or module.__name__.partition(".")[0] == self._package:
            return True
        return file is not None and not _is_library(file)

    def _code(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self.files.add(value.__file__ or "")
            return None
        if isinstance(value, type):
            own = {k: v for k, v in vars(value).items() if _is_written(k, v)}
            described = [(name, self.describe(own[name], True)) for name in sorted(own)]
            return described, self.describe(value.__bases__)
        code = value.__code__
        self.files.add(code.co_filename)
        used = [value.__globals__.get(name) for name in sorted(_names(code))]
        held = [cell.cell_contents for cell in value.__closure__ or () if _is_filled(cell)]
        settings = self.describe(tuple(used), data=True)
        defaults = self.describe((value.__defaults__, value.__kwdefaults__), data=True)
        return self.describe(code), settings, defaults, self.describe(tuple(held))

    def _data(self, value: Any) -> Any:
        self._seen[id(value)] = value
        if isinstance(value, np.ndarray) and value.dtype != object:
            return value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, dict | list | set):
            entries = value.items() if isinstance(value, dict) else value
            return self.describe((frozenset if isinstance(value, set) else tuple)(entries), True)
        if self._is_own(type(value)):
            return self.describe((type(value), getattr(value, "__dict__", None)), True)
        return self.describe(getattr(value, "__wrapped__", None))


def _is_written(name: str, value: Any) -> bool:
    """Whether a class attribute is its author's, and not Python's or our own bookkeeping."""
    return inspect.isroutine(value) or not (name.startswith("__") or name == "_members")


def _names(code: CodeType) -> set[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _is_filled(cell: Any) -> bool:
    return cell != type(cell)()


@cache
def _is_library(file: str) -> bool:
    homes = [str(Path(__file__).parents[1]), sysconfig.get_path("stdlib"), *site.getsitepackages()]
    homes.append(site.getusersitepackages())
    return file.startswith("<frozen") or any(map(Path(file).is_relative_to, homes))


@contextmanager
def located(model: Any = None) -> Iterator[None]:
    """An exception from a user's class keeps its type, and gains a note on where it arose."""
    try:
        yield
    except Exception as error:
        location(error, getattr(model, "round", 0))
        raise


def location(error: BaseException, round_: int = 0) -> str | None:
    """The class, the round and the user's own frames; None if no class of theirs took part."""
    for note in getattr(error, "__notes__", ()):
        if isinstance(note, Location):
            return note
    culprit = None if isinstance(error, InputError) else _raised_in(error) or _miscalled(error)
    if culprit is None:
        return None
    member, theirs = culprit
    named = issubclass(member, Named) and hasattr(member, "name")
    what = f"{member.noun} {member.name!r}" if named else f"class {member.__name__!r}"
    when = f" in round {round_:,}" if round_ else ""
    cause = f"{type(error).__name__}: {error}".removesuffix(": ")
    note = f"Your {what} failed{when}. {cause}\n{''.join(traceback.format_list(theirs))}"
    if "read-only" in cause:
        note += "The arrays that a class is given are read-only. Change a .copy() instead."
    error.add_note(found := Location(note.rstrip()))
    return found


def _raised_in(error: BaseException) -> tuple[Any, list[traceback.FrameSummary]] | None:
    frames, methods = list(traceback.walk_tb(error.__traceback__)), _own_methods()
    owned = ((place, _owner(f) or methods.get(f.f_code)) for place, (f, _) in enumerate(frames))
    if not (owners := [(place, owner) for place, owner in owned if owner]):
        return None
    files = {frames[place][0].f_code.co_filename for place, _ in owners}
    listed = traceback.extract_tb(error.__traceback__)[owners[0][0] :]
    theirs = (each for each in listed if each.filename in files or not _is_library(each.filename))
    return owners[-1][1], [_restored(each, _files_of_sent.get(owners[0][1], "")) for each in theirs]


def _miscalled(error: BaseException) -> tuple[Any, list[traceback.FrameSummary]] | None:
    """A hook with the wrong parameters is never entered, so only Python's message names it."""
    for code, member in _own_methods().items():
        if isinstance(error, TypeError) and str(error).startswith(f"{code.co_qualname}()"):
            frame = traceback.FrameSummary(code.co_filename, code.co_firstlineno, code.co_name)
            return member, [_restored(frame, _files_of_sent.get(member, ""))]
    return None


def _own_methods() -> dict[CodeType, type]:
    """The code of each method of the user's named classes, and of their games' models."""
    games = [game for game in added_classes() if issubclass(game, ReportingGame)]
    models = [game.model for game in games if hasattr(game, "model")]
    return {
        function.__code__: member
        for member in [*added_classes(), *models]
        for base in member.__mro__
        if not built_in(base)
        for each in vars(base).values()
        if isinstance(function := getattr(each, "__func__", each), FunctionType)
        and not _is_library(function.__code__.co_filename)
    }


def source_file(member: type) -> str:
    methods = (each for base in member.__mro__ for each in vars(base).values())
    files = (each.__code__.co_filename for each in methods if isinstance(each, FunctionType))
    return next(files, "")


def note_source_file(member: type, file: str) -> None:
    """Code that is sent to a worker loses the name of its file on the way."""
    _files_of_sent[member] = file


def _restored(frame: traceback.FrameSummary, file: str) -> traceback.FrameSummary:
    nameless = file and frame.filename.startswith("<")
    return traceback.FrameSummary(file, frame.lineno, frame.name) if nameless else frame


def _owner(frame: FrameType) -> Any:
    """The user's class whose method this is, if it extends one of ours."""
    member = type(frame.f_locals.get("self"))
    ours = Path(frame.f_code.co_filename).is_relative_to(Path(__file__).parents[1])
    return (
        member if not ours and not built_in(member) and any(map(built_in, member.__mro__)) else None
    )
