"""The values that a key is swept over: lists, text as typed after KEY=, and ranges."""

import json
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal, DecimalException
from typing import Any

from misreport.base import limits
from misreport.base.errors import InputError
from misreport.scenarios.changes import parse_value

# The values of the varied keys at one point, as the table holds them.
Cells = tuple[Any, ...]
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|.""", re.DOTALL)
_NUMBER = r"\s*[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\s*"
_RANGE = re.compile(rf"{_NUMBER}(?::(?:{_NUMBER})?)+")
FEWER = "Give fewer values, or a larger step."


def values_of(given: Any, kinds: Collection[Any] = ()) -> list[Any]:
    """`kinds` are the types that the key takes, where the scenario says."""
    takes_numbers = str not in kinds or int in kinds or float in kinds
    values: list[Any] = []
    if isinstance(given, str):
        for item in _items(given):
            is_range = takes_numbers and _RANGE.fullmatch(item)
            values += _range(item) if is_range else [parse_value(item, kinds)]
            limits.RUNS.check(len(values), FEWER)
    elif getattr(given, "ndim", isinstance(given, Sequence)):
        # len() overflows on a vast range.
        vast = isinstance(given, range) and given[10**15 :]
        limits.RUNS.check(math.inf if vast else len(given), FEWER)
        values = given.tolist() if hasattr(given, "tolist") else list(given)
    if not values:
        raise InputError(f"give a list of values, or start:stop:step; got {given!r}.")
    return values


def _items(text: str) -> Iterator[str]:
    """Split at the commas that are outside brackets and quotes."""
    items: list[list[str]] = [[]]
    depth = 0
    for token in _TOKEN.findall(text):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "," and not depth:
            items.append([])
        else:
            items[-1].append(token)
    for tokens in items:
        if not (item := "".join(tokens).strip()):
            raise InputError(f"a value is missing in {text!r}. Write A,B,C or start:stop:step.")
        yield item


def _range(text: str) -> list[Any]:
    """Counted in decimals, so that 0.1:0.3:0.1 ends at 0.3 exactly."""
    parts = [part.strip() for part in text.split(":")]
    if len(parts) != 3 or not all(parts):
        raise InputError(f"cannot read {text!r}. Write start:stop:step, such as 0:1:0.25.")
    try:
        start, stop, step = map(Decimal, parts)
        if not step or (steps := (stop - start) / step) < 0:
            raise InputError(f"{text} never reaches {parts[1]}. Change the step.")
    except DecimalException:
        raise InputError(f"the numbers in {text} are too large. Use smaller ones.") from None
    limits.RUNS.check(float(steps) // 1 + 1 if steps < 10**15 else math.inf, FEWER)
    whole = all(part.lstrip("+-").isdecimal() for part in parts)
    return [(int if whole else float)(start + k * step) for k in range(int(steps) + 1)]


def cells_of(values: Sequence[Any]) -> list[Any]:
    """The values as one column of a table: booleans, whole numbers, numbers or else text."""
    written = [_written(value) for value in values]
    kinds = set(map(type, values))
    cells: list[Any]
    if kinds <= {int, float} and all(abs(value) < 2**63 for value in values):
        cells = [float(value) if float in kinds else value for value in values]
    elif kinds == {bool}:
        cells = list(values)
    else:
        cells = [v if isinstance(v, str) else text for v, text in zip(values, written, strict=True)]
    seen = set()
    for cell in cells:
        if cell in seen:
            raise InputError(f"{cell} is given twice. Remove one.")
        seen.add(cell)
    return cells


def _written(value: Any) -> str:
    """As in TOML, on one line."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key} = {_written(v)}" for key, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_written, value)) + "]"
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return json.dumps(value, ensure_ascii=False)
    raise InputError(f"{value!r} cannot be a value. Give finite numbers, text, lists or tables.")


def cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.12g}"
    return str(cell).lower() if isinstance(cell, bool) else str(cell)
