"""What a game says of each of its metrics, and how numbers are shown."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

MISSING = "–"


@dataclass(frozen=True)
class Metric:
    """A number that each round gives.

    Args:
        label: Its name in a table.
        unit: Its unit. One that starts with "%" marks a share from 0 to 1.
        meaning: A sentence that defines it.
        better: 1 if more is better, and −1 if less is.

    Example:
        >>> misreport.Metric("Liars", "% of agents", better=-1).show(0.25)
        '25.0%'
    """

    label: str
    unit: str
    meaning: str = ""
    better: int = 0  # 1 if more is better, −1 if less is
    subject: str = ""  # how a sentence starts with it, if not by its label
    origin: float = 0.0  # where its bars start
    is_regret: bool = False  # it is a gain that was found, and needs `record.regret`
    worst_case: bool = False  # it is summed up by its largest value, not by its mean
    applies: Callable[[Mapping[str, Any]], Any] | None = None  # shown only if true of all metrics
    # A sweep's columns of its theory, each with the name of its line.
    references: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def in_words(self) -> str:
        return self.subject or self.label

    @property
    def in_sentence(self) -> str:
        return uncapitalised(self.in_words)

    def of_player(self, noun: str, name: str) -> Self:
        """With a label such as "User utility" as "Utility of branches", if `noun` is "user"."""
        first, _, measure = self.label.partition(" ")
        if first.lower() != noun or not measure:
            return self
        return replace(self, label=f"{measure[0].upper()}{measure[1:]} of {name}")

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})"

    def is_shown(self, means: Mapping[str, Any]) -> bool:
        return self.applies is None or bool(self.applies(means))

    def is_idle(self, means: Iterable[Any]) -> bool:
        """Whether it counts something that never happened, and is neither good nor bad."""
        return not self.better and all(mean == 0 for mean in means)

    @property
    def is_share(self) -> bool:
        return self.unit.startswith("%")

    def show(self, value: Any, signed: bool = False) -> str:
        return percent(value, signed) if self.is_share else number_text(value, signed)


def uncapitalised(words: str) -> str:
    """Only the first letter is made small, since the rest may hold a name."""
    return words[:1].lower() + words[1:]


def known(value: Any) -> bool:
    return value is not None and math.isfinite(value)


def number_text(value: Any, signed: bool = False) -> str:
    """Four significant digits, however small: only what made a number knows if it is rounding."""
    if not known(value):
        return MISSING
    if not value:
        return "0"
    sign = "+" if signed else ""
    text = f"{value:{sign},.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:{sign}.4g}"
    if "e-" in text and abs(value) >= 1e-6:
        text = f"{float(text):{sign}.9f}".rstrip("0")
    return text.replace("-", "−", 1) if value < 0 else text


def brief(value: float, signed: bool = False, digits: int = 3) -> str:
    """With fewer significant digits, for a title, a sentence or a full table."""
    return number_text(float(f"{value:.{digits}g}"), signed)


LEAST_CHANCE = 1e-6  # a smaller one is a solver's rounding, and not worth a word


def chance_text(chance: float) -> str:
    """A percentage that does not round a small chance away."""
    return percent(chance) if chance >= 0.01 or not chance else f"{brief(100 * chance, digits=2)}%"


def percent(value: Any, signed: bool = False) -> str:
    if not known(value):
        return MISSING
    rounded = round(100 * value, 1) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''},.1f}%".replace("-", "−")
