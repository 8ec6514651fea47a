"""PrefLib's .soc files: complete rankings without ties, each with its number of voters."""

import re
from dataclasses import dataclass

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, counted
from misreport.scenarios.readers import words
from misreport.scenarios.readers.formats import decoded, unpacked
from misreport.scenarios.readers.layout import Layout

_FIELD = re.compile(r"#\s*([^:]+):(.*)")
_ORDER = re.compile(r"(\d{1,12})\s*:\s*(\d{1,9}(?:\s*,\s*\d{1,9})*)")


@dataclass(frozen=True, eq=False)
class Rankings:
    alternatives: list[str]
    orders: Array  # a row per ranking: indices into `alternatives`, best first
    counts: Array
    notes: list[str]


def holds_rankings(name: str, content: bytes) -> bool:
    with blame(name):
        is_declared = re.search(rb"(?im)^\W*# *NUMBER ALTERNATIVES *:", unpacked(content)[:10_000])
    return bool(is_declared or re.search(r"(?i)\.[st]o[ci](\.gz)?$", name))


def read_rankings(name: str, content: bytes, layout: Layout) -> Rankings:
    with blame(name):
        text = decoded(unpacked(content), layout.encoding)
    lines = [line.strip() for line in text.split("\n")]
    fields = {words.fold(m[1]): m[2].strip() for line in lines if (m := _FIELD.match(line))}
    ballots = {
        number: _ballot(f"{name}, row {number}", line)
        for number, line in enumerate(lines, 1)
        if line and not line.startswith("#")
    }
    if not any(count for count, _ in ballots.values()):
        raise InputError(f"{name}: there are no rankings.")
    counts, orders = zip(*ballots.values(), strict=True)
    size = _stated(name, fields, "number alternatives") or max(map(len, orders))
    with blame(name):
        limits.ALTERNATIVES.check(size, "Use a file with fewer.")
    lowest = 0 if "alternative name 0" in fields else 1
    codes = list(range(lowest, lowest + size))
    for number, (_, order) in ballots.items():
        if sorted(order) != codes:
            raise InputError(
                f"{name}, row {number}: a ranking must hold each alternative from {codes[0]} to "
                f"{codes[-1]} once. Incomplete rankings (.soi) cannot be used."
            )
    if (stated := _stated(name, fields, "number voters")) not in (None, sum(counts)):
        raise InputError(
            f"{name}: the rankings are those of {sum(counts):,} voters, but NUMBER VOTERS is "
            f"{stated:,}. If the file was cut off, fetch it again."
        )
    alternatives = [fields.get(f"alternative name {code}") or str(code) for code in codes]
    note = (
        f"{name}: read {counted(len(orders), 'ranking')} of "
        f"{counted(size, 'alternative')}, from {counted(sum(counts), 'voter')}."
    )
    return Rankings(alternatives, np.array(orders) - lowest, np.array(counts), [note])


def _ballot(place: str, line: str) -> tuple[int, list[int]]:
    if "{" in line:
        raise InputError(f"{place}: this ranking has a tie. Use strict rankings (.soc).")
    if not (match := _ORDER.fullmatch(line)):
        raise InputError(
            f"{place}: expected a number of voters and their ranking, such as '12: 2,1,3'; "
            f"got {words.quoted(line)}."
        )
    return int(match[1]), [int(code) for code in match[2].split(",")]


def _stated(name: str, fields: dict[str, str], field: str) -> int | None:
    if field not in fields:
        return None
    if not re.fullmatch(r"\d{1,18}", fields[field]):
        raise InputError(f"{name}: {field.upper()} must be a whole number; got {fields[field]!r}.")
    return int(fields[field])
