"""How far a long step within a command has come, for whoever is watching."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
TRAINING, READING = "Training models", "Reading the table"
MANY = 2000
# Told what is being done, how many of its parts are done, and of how many.
Watcher = Callable[[str, int, int], None]
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def advance(what: str, done: int, total: int) -> None:
    if (watcher := _watcher.get()) is not None:
        watcher(what, done, total)


def counting(what: str, parts: Collection[T]) -> Iterator[T]:
    """The parts, each of which counts as done once the next is asked for."""
    for done, part in enumerate(parts):
        advance(what, done, len(parts))
        yield part
    advance(what, len(parts), len(parts))


def counting_many(what: str, parts: Iterable[T], expected: int) -> Iterator[T]:
    """The same for parts so quick that only thousands count. About `expected` will come."""
    for done, part in enumerate(parts, 1):
        if not done % MANY:
            advance(what, done, expected)
        yield part
    advance(what, expected, expected)
