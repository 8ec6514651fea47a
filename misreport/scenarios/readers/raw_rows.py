"""A file's cells as text, before anything is known about what they mean."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RawRows:
    """`rows[i]` is the row that the user sees as number i + 1, blank rows included."""

    rows: list[list[str]]
    separator: str | None = None
