"""A commented scenario that starts from a lender's own table."""

import os
import re
from pathlib import Path

import tomli_w

from misreport.errors import InputError, listing
from misreport.games.cheap_talk.schema import Bootstrapped, Data
from misreport.games.cheap_talk.suppliers import groups_of
from misreport.games.cheap_talk.trained import read_rows
from misreport.limits import SUPPLIERS
from misreport.scenarios.files import Files
from misreport.scenarios.readers.suspects import suspicion
from misreport.version import FORMAT

RARE = 1 / 3
BAD_NEWS = re.compile("default|charge|delinq|arrear|fraud|bad|reject|den[iy]|unpaid", re.IGNORECASE)
DATE_NAME = re.compile(r"(?i:(^|[\W_])date)$|[a-z]Date$")
TEXT = """format = {format}
game = "cheap-talk"
{title}
rounds = 50

# What suppliers want: ten points more approvals than their own evidence supports. To favour one
# segment, add where = {{ COLUMN = VALUE }}.
bias = {{ approvals = 0.10 }}

# CHANGE THESE to what approving a good row gains and a bad one loses, in any unit. To see the
# results for each value of some columns, add segments = ["COLUMN"].
stakes = {{ gain = 1, loss = {loss} }}

[prior]
{by}  # who supplied each row

[prior.data]
{path}
{target}
{positive}  # CHECK THIS: the outcome that is worth approving
# CHECK THESE, and remove any that is not known when a row is approved.{left_out}
{features}

[[users]]
name = "suppliers"

[[learners]]
name = "the lender"
"""


def starter(table: Path, target: str, by: str, positive: str | None, home: Path) -> str:
    """The text of a scenario that will be saved in the folder `home`."""
    data = Data(path=str(table.absolute()), target=target, positive=positive)
    read, dataset = read_rows(Bootstrapped(data=data, by=by), Files())
    if not dataset.classes:
        raise InputError(f"{table}: {dataset.target!r} is continuous. Name a column of outcomes.")
    good = float((dataset.labels == len(dataset.classes) - 1).mean())
    # In a column such as "default", yes is the bad outcome.
    doubtful = good < RARE or BAD_NEWS.search(dataset.target) or not dataset.is_positive_clear
    if positive is None and doubtful:
        raise InputError(
            f"{table}: which of {listing(dataset.classes)} is worth approving? Give --positive."
        )
    groups_of(read, by, dataset.kept, SUPPLIERS)
    frame = dataset.features
    suspects = {c: "is a date, and may follow the decision" for c in frame if DATE_NAME.search(c)}
    suspects |= {c: why for c in frame if (why := suspicion(frame[c], dataset.labels, False))}
    keys = {
        "title": table.name.partition(".")[0],
        "by": read.column(by),
        "path": Path(os.path.relpath(table, home)).as_posix(),
        "target": dataset.target,
        "positive": dataset.classes[-1],
        "features": [column for column in frame if column not in suspects],
    }
    return TEXT.format(
        format=FORMAT,
        loss=max(1, round(good / (1 - good))),  # so that a typical row is near the break-even
        left_out="".join(f"\n# Left out: {column!r} {why}." for column, why in suspects.items()),
        **{key: tomli_w.dumps({key: value}).rstrip() for key, value in keys.items()},
    )
