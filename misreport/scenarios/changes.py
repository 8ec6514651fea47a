"""Changing a scenario's keys by dotted name, as --set, arms, sweeps and the dashboard do."""

import copy
import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from datetime import date, time
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel

from misreport.base.errors import InputError, blame
from misreport.base.game import ReportingGame

# Giving one of these keys a new value removes the keys that belonged to the old one.
DISPLACES = {
    "policy": ("options",),
    "mechanism": ("mechanism_options",),
    "distribution": ("params",),
    "sd": ("norm", "approvals", "where"),
    "norm": ("sd", "approvals", "where"),
    "approvals": ("sd", "norm"),
    "by": ("spread",),
    "spread": ("by",),
    "path": ("dataset",),
    "dataset": ("path",),
    "count": ("share", "members"),
    "share": ("count", "members"),
    "members": ("count", "share"),
}
_BARE_POINT = re.compile(r"[+-]?(\.\d+|\d+\.)([eE][+-]?\d+)?")


class Typed(str):
    """A value from the command line. What it means depends on what its key takes."""


def kinds_of(annotation: Any, key: str) -> set[Any]:
    """The types that a dotted key of a scenario's class may have; none if it does not say."""
    step, _, rest = key.partition(".")
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return kinds_of(inner[0], key)
    if origin in (Union, UnionType):
        return set().union(*(kinds_of(each, key) for each in inner))
    if origin is list and key:
        return kinds_of(inner[0], rest if step.isdecimal() else key)
    if origin is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
        if not key:
            return {dict}
        return kinds_of(fields[step].annotation, rest) if step in fields else set()
    return set() if key else {origin or annotation}


def parse_value(text: str, kinds: Collection[Any] = ()) -> Any:
    """The value of a key that takes these kinds. If it takes text, 1.10 stays as it was typed."""
    if str not in kinds or Any in kinds:
        return _as_toml(text)
    if text.startswith(("[", "{")) and list not in kinds and dict not in kinds:
        return text
    value = _as_toml(text)
    return value if type(value) in kinds or (type(value) is int and float in kinds) else text


def _as_toml(text: str) -> Any:
    """A TOML value, or a number such as .1; anything else is text, so names need no quotes."""
    if _BARE_POINT.fullmatch(text):
        return float(text)
    try:
        parsed = tomllib.loads(f"value = {text}")
    except (tomllib.TOMLDecodeError, RecursionError):
        if text.lstrip().startswith(("[", "{")):
            raise InputError(
                f"cannot read {text!r}. Write lists and tables as in TOML, "
                'such as [0.1, 0.2] or { name = "a" }.'
            ) from None
        return text
    is_date = isinstance(parsed["value"], date | time)  # which no key takes
    return text if is_date or len(parsed) > 1 else parsed["value"]


def parse_change(text: str) -> tuple[str, Any]:
    # A value of nothing but spaces is kept, since it may be a separator.
    key, equals, value = (part.strip() or part for part in text.partition("="))
    if not equals or not key.strip():
        raise InputError(f"cannot read {text!r}. Write KEY=VALUE, such as bias=0.1.")
    return key, Typed(value) if value else None


def parsed_changes(schema: Any, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The changes, with a value for each text that was typed."""
    parsed = dict(changes)
    for key, value in changes.items():
        if isinstance(value, Typed):
            with blame(key):
                parsed[key] = parse_value(str(value), kinds_of(schema, key))
    return parsed


def flattened(changes: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads users.policy = "x" as nested tables; this gives the dotted keys back."""
    flat: dict[str, Any] = {}
    for key, value in changes.items():
        is_table = isinstance(value, Mapping) and value
        flat |= flattened(value, f"{prefix}{key}.") if is_table else {f"{prefix}{key}": value}
    return flat


def changed(
    game: ReportingGame, raw: Mapping[str, Any], changes: Mapping[str, Any]
) -> dict[str, Any]:
    """A copy with the changes made. A value of None removes its key.

    In a list of groups a number picks one group, and a key sets that key in all of them.
    """
    if not changes:
        return dict(raw)
    result, schema = copy.deepcopy(dict(raw)), game.scenario
    for table, _, form in (key.partition(".") for key in changes):
        form, old = form.partition(".")[0], result.get(table)
        if form in schema.forms.get(table, ()) and isinstance(old, dict) and form not in old:
            result[table] = {form: {}} | {k: v for k, v in old.items() if k in schema.lasting_keys}
    # A key that displaces others goes first, so that those set along with it survive.
    first = (*DISPLACES, *(key.rpartition(".")[2] for key in schema.selectors))
    for key in sorted(changes, key=lambda key: (key.count("."), key.split(".")[-1] not in first)):
        steps = key.split(".")
        if steps[0] in (role.key for role in game.roles):
            result.setdefault(steps[0], _default_groups(schema, steps[0]))
        _set(
            result,
            steps,
            changes[key],
            key,
            spared=schema.lasting_keys if key in schema.selectors else None,
        )
    if "rounds" in changes and "warmup" not in changes:
        _fit_warmup(raw, result)
    return result


def _default_groups(schema: Any, key: str) -> list[dict[str, Any]]:
    """Those that play where the scenario lists none."""
    groups = schema.model_fields[key].get_default(call_default_factory=True)
    return [g.model_dump(exclude_unset=True) for g in groups] if isinstance(groups, list) else [{}]


def _set(node: Any, steps: list[str], value: Any, key: str, spared: Sequence[str] | None) -> None:
    """Unless `spared` is None, a new value removes all the keys beside it but those."""
    step: Any = steps[0]
    if isinstance(node, list):
        if not step.isdecimal():
            if not node or not all(isinstance(entry, dict) for entry in node):
                raise InputError(f"{key}: {step!r} is no position in that list. Count from 0.")
            for entry in node:
                _set(entry, steps, value, key, spared)
            return
        if (step := int(step)) >= len(node):
            raise InputError(f"{key}: that list has {len(node)} entries, counted from 0.")
    if len(steps) > 1:
        inner = node[step] if isinstance(node, list) else node.get(step)
        if not isinstance(inner, dict | list):
            node[step] = {}
        _set(node[step], steps[1:], value, key, spared)
    elif isinstance(node, list):
        node[step] = value
    else:
        if node.get(step) != value:
            for stale in DISPLACES.get(step, ()) if spared is None else node.keys() - spared:
                node.pop(stale, None)
        node[step] = copy.deepcopy(value)
        if value is None:
            del node[step]


def _fit_warmup(before: Mapping[str, Any], after: dict[str, Any]) -> None:
    """A shortened run keeps the same share of its rounds as warm-up."""
    warmup, was, now = before.get("warmup", 0), before.get("rounds", 200), after.get("rounds", 0)
    if all(type(count) is int for count in (warmup, was, now)) and 0 < now <= warmup < was:
        after["warmup"] = warmup * now // was
