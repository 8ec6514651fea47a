"""The exports of labeling platforms: their columns, their answers in JSON, and rejected work."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from misreport.base.errors import InputError, counted, listing
from misreport.scenarios.readers import words
from misreport.scenarios.readers.formats import frame_of
from misreport.scenarios.readers.labels import Label, alike
from misreport.scenarios.readers.table import Table


@dataclass(frozen=True)
class Platform:
    """Headings in lower case, where * is any text. Of several, the first that occurs counts.

    With no `answers`, they lie among the task's own data, in a column that is not in `others`.
    """

    item: tuple[str, ...]
    labeler: tuple[str, ...]
    answers: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    rejected: tuple[tuple[str, Label], ...] = ()


PLATFORMS = {
    "Mechanical Turk": Platform(
        ("hitid",), ("workerid",), ("answer.*",), rejected=(("assignmentstatus", "rejected"),)
    ),
    "Label Studio's JSON": Platform(
        ("id",),
        ("completed_by", "completed_by.email", "completed_by.id"),
        ("result.*",),
        rejected=(("was_cancelled", True),),
    ),
    "Label Studio": Platform(
        ("id",),
        ("annotator",),
        others=("annotation_id", "*_at", "lead_time", "agreement", "was_cancelled"),
        rejected=(("was_cancelled", True),),
    ),
    "Appen": Platform(
        ("_unit_id",),
        ("_worker_id",),
        others=("_*", "*_gold", "*_gold_reason"),
        rejected=(("_tainted", True),),
    ),
    "Prodigy": Platform(
        ("_task_hash", "_input_hash"),
        ("_annotator_id", "_session_id"),
        ("accept", "answer"),
        rejected=(("answer", "ignore"),),
    ),
    "Toloka": Platform(
        ("assignment:task_id", "input:*"),
        ("assignment:worker_id",),
        ("output:*",),
        rejected=(("assignment:status", "rejected"),),
    ),
}
HEADINGS = {words.heading(h) for each in PLATFORMS.values() for h in each.item + each.labeler}
_THROWN_OUT = ("reject", "taint", "cancel", "exclude", "discard", "invalid", "banned", "spammer")


def matching(table: Table, patterns: tuple[str, ...]) -> list[str]:
    found = ([t for t in table.columns if fnmatchcase(t.casefold(), p)] for p in patterns)
    return next(filter(None, found), [])


def platform_of(table: Table) -> Platform | None:
    for platform in PLATFORMS.values():
        parts = platform.item, platform.labeler, platform.others[:1]
        if all(matching(table, patterns) for patterns in parts if patterns):
            return platform
    return None


def by_annotation(table: Table) -> Table:
    """Label Studio's JSON has a record for each task, which holds those of its annotations."""
    if not {"id", "annotations"} <= set(table.columns):
        return table
    cells = table.cells.explode("annotations").dropna(subset="annotations")
    try:
        own = frame_of(list(map(_annotation, cells["annotations"]))).set_axis(cells.index)
    except (AttributeError, KeyError, TypeError):
        return table
    task = cells[[t for t in table.columns if t == "id" or t.startswith(("data.", "meta."))]]
    return table.holding(pd.concat([task, own], axis=1))


def _annotation(record: dict[str, Any]) -> dict[str, Any]:
    answers: dict[str, list[Any]] = {}
    for part in record["result"] or ():
        if value := part.get("value"):  # a relation between two regions has none
            answers.setdefault(part["from_name"], []).append(value.get(part.get("type"), value))
    return {key: record.get(key) for key in ("completed_by", "was_cancelled")} | {"result": answers}


def without_rejected(table: Table, rejected: Mapping[str, list[Label]] | None) -> Table:
    """`rejected` has the values that mark such work, by column. By default, the platform's."""
    is_given = rejected is not None
    if rejected is None:
        own = platform_of(table)
        # A platform's column of status means the same in a table that was cut down or renamed.
        marks = [m for p in PLATFORMS.values() for m in p.rejected if p is own or m[0] != "answer"]
        rejected = {
            title: [value] for heading, value in marks for title in matching(table, (heading,))
        }
    marked = np.zeros(len(table), bool)
    for key, values in rejected.items():
        for value in values:
            places = alike(value, table[key].categories) if value != "" else [-1]
            marked |= np.isin(table[key].codes, places)
    if not (marked.any() or (is_given and rejected)):
        return table
    table.note(
        f"left out {counted(int(marked.sum()), 'row')} of rejected work, by "
        f"{listing(map(repr, rejected))}. To keep it, set `rejected` = {{}}."
    )
    return table.holding(table.cells[~marked])


def warn_of_rejection(table: Table, used: list[str]) -> None:
    """Another column may seem to mark work which was thrown out."""
    for title in (title for title in table.columns if title not in used):
        is_flag = any(word in title.casefold() for word in _THROWN_OUT)
        for value in table[title].spellings if len(table[title].values) < 10 else ():
            word = words.fold(value)
            if word in words.YES if is_flag else " " not in word and word.startswith(_THROWN_OUT):
                mark = f"{json.dumps(title)} = {json.dumps(value)}"
                table.warn(
                    f"rows with {value!r} in column {title!r} are counted. If that work was "
                    f"thrown out, set `rejected` = {{ {mark} }}; if not, set it to {{}}."
                )
                return


def opened(table: Table, titles: list[str]) -> Table:
    """The table with what these columns hold in JSON or in lists: a column for each part."""
    for title in titles:
        if table[title].holds_numbers or not any(s[:1] in "[{" for s in table[title].spellings):
            continue
        parts = frame_of([{title: _content(cell)} for cell in table.cells[title].astype(object)])
        parts = parts.set_axis(table.cells.index).dropna(axis=1, how="all")
        if parts.columns.tolist() == [title]:
            table = table.holding(table.cells.assign(**{title: parts[title].to_numpy()}))
        elif taken := parts.columns.intersection(table.cells.columns.drop(title)).tolist():
            raise InputError(f"{table.name}: {taken[0]!r} is also a part of {title!r}. Rename it.")
        else:
            table = table.holding(pd.concat([table.cells.drop(columns=title), parts], axis=1))
    return table


def _content(cell: Any) -> Any:
    """A cell out of its JSON, and out of any list of one."""
    if isinstance(cell, str) and cell.lstrip().startswith(('["', "[{", '{"', "[]", "[[")):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            return cell
    if isinstance(cell, dict):
        return {key: _content(value) for key, value in cell.items()}
    if isinstance(cell, list | np.ndarray) and len(cell) < 2:
        return _content(cell[0]) if len(cell) else None
    return cell
