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
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from misreport.base.errors import InputError
from misreport.base.naming import Named

CONSTANTS = (type(None), bool, int, float, complex, str, bytes, range, np.generic)


class Location(str):
    """The note on an exception that says where in the user's code it arose."""


def code_hash(member: type) -> str:
    """Equal for a class that behaves the same, in any process.

    It covers the class and its bases as they stand in memory, the functions and constants that
    they use, and the user's files that all those come from. Files alone would not do: a notebook's
    class has none, a setting may be changed in memory, and an edited module may not be reloaded.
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
    """The class, the round and the user's own frames; None if no code of theirs took part."""
    for note in getattr(error, "__notes__", ()):
        if isinstance(note, Location):
            return note
    # A worker's copy of a function has lost the name of its file, which its globals still hold.
    frames = [
        (frame, line, file)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not _is_library(file := frame.f_globals.get("__file__") or frame.f_code.co_filename)
    ]
    if isinstance(error, InputError) or not frames:
        return None
    held = [frame.f_locals.get("self") for frame, _, _ in frames]
    culprits = [f"{each.noun} '{each}'" for each in held if isinstance(each, Named)]
    lines = [traceback.FrameSummary(file, line, f.f_code.co_name) for f, line, file in frames]
    when = f" in round {round_:,}" if round_ else ""
    cause = f"{type(error).__name__}: {error}".removesuffix(": ")
    note = f"Your {culprits[-1] if culprits else 'code'} failed{when}. {cause}\n"
    note += "".join(traceback.format_list(lines))
    if "read-only" in cause:
        note += "The arrays that a class is given are read-only. Change a .copy() instead."
    error.add_note(found := Location(note.rstrip()))
    return found
