"""Noticing that a user's class has changed, so that a sweep never resumes past an edit."""

import hashlib
import inspect
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from misreport.base.own_code import is_library

CONSTANTS = (type(None), bool, int, float, complex, str, bytes, range, np.generic)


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
        return file is not None and not is_library(file)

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
