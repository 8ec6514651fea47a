"""Showing where a user's own code failed."""

import site
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from misreport.base.errors import InputError
from misreport.base.naming import Named


class Location(str):
    """The note on an exception that says where in the user's code it arose."""


@cache
def is_library(file: str) -> bool:
    """Whether the file is Python's, ours or an installed package's."""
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
        if not is_library(file := frame.f_globals.get("__file__") or frame.f_code.co_filename)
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
