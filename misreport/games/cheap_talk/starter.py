"""A commented scenario that starts from a lender's own table."""

import os
import re
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from misreport.base.errors import InputError, complaint, listing
from misreport.base.limits import SUPPLIERS
from misreport.base.version import SCENARIO_FORMAT
from misreport.games.cheap_talk.lending.columns import groups_of
from misreport.games.cheap_talk.lending.outcomes import says_it_is_good
from misreport.games.cheap_talk.schema import Bootstrapped, Data
from misreport.games.cheap_talk.suspect_columns import suspicion
from misreport.games.cheap_talk.trained import read_rows
from misreport.scenarios.changes import parsed_changes
from misreport.scenarios.files import Files

DATE_NAME = re.compile(r"(?i:(^|[\W_])date)$|[a-z]Date$")
TEXT = """format = {format}
game = "cheap-talk"
{title}
rounds = 50

# What suppliers want: ten points more approvals than their own evidence supports. To favour one
# segment, add where = {{ COLUMN = VALUE }}.
bias = {{ approvals = 0.10 }}

# CHANGE THESE to what approving a good row gains and a bad one loses: numbers in any unit, or names
# of columns. To see the results for each value of some columns, add segments = ["COLUMN"].
stakes = {{ gain = 1, loss = {loss} }}

[prior]
{by}  # who supplied each row
# Reports can add only what has changed since your history. If a column gives each row's period,
# such as its year, add time = "COLUMN". If one holds outcomes that you have verified for some rows,
# add verified = "COLUMN". Neither is then used as a feature.

[prior.data]
{path}{layout}
{target}
{positive}  # CHECK THIS: the outcome that is worth approving
# CHECK THESE, and remove any that is not known when a row is approved.{left_out}
{features}

[[users]]
name = "suppliers"

[[learners]]
name = "the lender"
"""


def starter(table: Path, by: str, home: Path, given: dict[str, Any]) -> tuple[str, list[str]]:
    """The text of a scenario that will be saved in the folder `home`, and what was left out.

    `given` holds keys of `prior.data`.
    """
    try:
        data = Data(**{"path": str(table.absolute()), **parsed_changes(Data, given)})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(complaint(first), ["--set", *map(str, first["loc"][:1])]) from None
    files = Files()
    files.read(str(table.absolute()))  # no key mends a file that is not there
    try:
        read, dataset = read_rows(Bootstrapped(data=data, by=by), files)
    except InputError as error:
        raise _for_the_command(error) from None
    if not dataset.classes:
        raise InputError(f"{table}: {dataset.target!r} is continuous. Name a column of outcomes.")
    if data.positive is None and not says_it_is_good(dataset):
        raise InputError(
            f"{table}: which of {listing(dataset.classes)} is worth approving? Give --positive."
        )
    good = float((dataset.labels == len(dataset.classes) - 1).mean())
    groups_of(read, by, dataset.kept, SUPPLIERS)
    frame = dataset.features
    suspects = {c: "is a date, and may follow the decision" for c in frame if DATE_NAME.search(c)}
    suspects |= {c: why for c in frame if (why := suspicion(frame[c], dataset.labels, False))}
    left_out = dataset.left_out | (suspects if data.features is None else {})
    if not (features := [column for column in frame if column not in left_out]):
        raise InputError(
            f"{table}: no column is safe to learn from ({listing(left_out)}). "
            "To use some, list them in --set features=[...]."
        )
    keys = {
        "title": table.name.partition(".")[0],
        "by": read.column(by),
        "path": Path(os.path.relpath(table, home)).as_posix(),
        "target": dataset.target,
        "positive": dataset.classes[-1],
        "features": features,
    }
    layout = tomli_w.dumps(data.model_dump(exclude_defaults=True, exclude=set(keys))).rstrip()
    reasons = [f"Left out: {column!r} {why}." for column, why in left_out.items()]
    text = TEXT.format(
        format=SCENARIO_FORMAT,
        loss=max(1, round(good / (1 - good))),  # so that a typical row is near the break-even
        layout=layout and f"\n{layout}",
        left_out="".join(f"\n# {reason}" for reason in reasons),
        **{key: tomli_w.dumps({key: value}).rstrip() for key, value in keys.items()},
    )
    # The doubts about features are settled above; the rest are as true of the scenario.
    settled = {doubt for column in left_out for doubt in dataset.doubts.get(column, ())}
    doubts = [warning for warning in dataset.warnings if warning not in settled]
    return text, [*dataset.notes, *doubts, *reasons]


def _for_the_command(error: InputError) -> InputError:
    """The same error, for someone who has a command line and no scenario yet."""
    section, *places = error.places
    if section == "prior.by":
        return InputError(error.problem, ["--by", *places])
    return InputError(f"{error.problem} Give a key as --set KEY=VALUE.", places)
