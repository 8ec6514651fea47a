"""A step's info whose regret is searched for only if somebody reads it."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any


class LazyInfo(dict[str, Any]):
    """A real dict, as the environments' checkers demand. Copies and pickles are plain ones."""

    def __init__(self, known: Mapping[str, Any], regret: Callable[[], float]) -> None:
        super().__init__(known, regret=regret)

    def __getitem__(self, key: str) -> Any:
        if callable(value := super().__getitem__(key)) and key == "regret":
            value = self[key] = value()
        return value

    def __iter__(self) -> Iterator[str]:
        # With an iterator of its own, dict(info) and {**info} go through __getitem__.
        return iter(self.keys())

    def copy(self) -> dict[str, Any]:
        return {key: self[key] for key in self}

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def pop(self, key: str, *default: Any) -> Any:
        self.get(key)
        return super().pop(key, *default)

    def items(self) -> Any:
        return self.copy().items()

    def values(self) -> Any:
        return self.copy().values()

    def __eq__(self, other: object) -> bool:
        return self.copy() == other

    def __ne__(self, other: object) -> bool:
        return self.copy() != other

    def __repr__(self) -> str:
        return repr(self.copy())

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)
