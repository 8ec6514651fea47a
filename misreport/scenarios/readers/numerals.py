"""Numbers as people write them, with either decimal mark."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from misreport.base.arrays import Array


def _grammar(mark: str, group: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?P<sign>[+-]?)(?:[$€£¥₹] ?(?P<inner>-?))?(?=[{mark}]?\d)"
        rf"(?P<whole>[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|\d*)"
        rf"(?:[{mark}](?P<part>\d*))?(?P<power>[eE][+-]?\d+)?(?: ?(?P<unit>[$€£¥₹%]))?",
        re.ASCII,
    )


AMBIGUOUS = 'may have a decimal or a thousands mark. Set `decimal` to "." or ",".'
_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_PLAIN = re.compile(r"[0-9.eE+-]*")
_INFINITY = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
_UNIT = re.compile(r"[$€£¥₹%]")
# Full-width forms, the minus sign and fixed spaces. NFKC would also read a footnoted 10² as 102.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−￥\u00a0\u2009\u202f", "-¥   "
)


def read(text: str, mark: str) -> float:
    """The number that `text` spells with this decimal mark, or NaN."""
    text = text if text.isascii() else text.translate(_TO_ASCII)
    if not (match := _GRAMMARS[mark].fullmatch(text)):
        return math.inf if _INFINITY.fullmatch(text) else math.nan
    whole = "".join(filter(str.isdigit, match["whole"]))
    sign = match["inner"] or match["sign"]
    number = float(f"{sign}{whole}.{match['part'] or 0}{match['power'] or ''}")
    return number / 100 if match["unit"] == "%" else number


def read_all(texts: Sequence[str], mark: str) -> Array:
    if mark == "." and _PLAIN.fullmatch("".join(texts)):
        with suppress(ValueError):
            return np.array(texts, float)
    return np.array([read(text, mark) for text in texts], float)


def is_number(text: str) -> bool:
    return not (math.isnan(read(text, ".")) and math.isnan(read(text, ",")))


def evident_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark of the first text that is a number with only one of the two."""
    for text in texts:
        if "." in text or "," in text:
            marks = [mark for mark in _GRAMMARS if not math.isnan(read(text, mark))]
            if len(marks) == 1:
                return marks[0]
    return None


def units(text: str) -> set[str]:
    """The currency and per cent signs in a text."""
    return set(_UNIT.findall(text))
