"""Which character lies between the cells of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from itertools import chain, dropwhile

from misreport.errors import InputError
from misreport.scenarios.readers import words
from misreport.scenarios.readers.header import is_headed
from misreport.scenarios.readers.layout import Layout

# In order of preference: a comma or a space is the likeliest to be part of a cell.
_SEPARATORS = "\t;|, "
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 100, 20_000
_PADDING = re.compile(" ?, ?")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")


class _Split:
    """The first lines, split at one separator."""

    def __init__(self, sample: list[str], separator: str) -> None:
        cells = (line.split(None if separator == " " else separator) for line in sample)
        lines = [separator.join(map(str.strip, row)) for row in cells]
        self.separator, self.rows = separator, list(csv.reader(lines, delimiter=separator))
        width, count = Counter(map(len, self.rows)).most_common(1)[0]
        self.is_table = width > 1 and 2 * count > len(sample)
        self.lined_up = {i for i, row in enumerate(self.rows) if len(row) == width > 1}
        # A lone line of the right length may be a title.
        self.start = min((i for i in self.lined_up if i + 1 in self.lined_up), default=1)
        self.is_plausible, self._text = separator != " " or self.is_table, "\n".join(lines)

    def score(self) -> float:
        """CleverCSV's measure: rows of one length, and cells of recognisable types."""
        # It is slow to import, and most files leave no choice.
        from clevercsv.detect_pattern import pattern_score
        from clevercsv.detect_type import type_score
        from clevercsv.dialect import SimpleDialect

        if not self.is_plausible:
            return 0.0
        dialect = SimpleDialect(self.separator, '"', "")
        # Free text has no such type, and must not outweigh rows that line up.
        return pattern_score(self._text, dialect) * max(type_score(self._text, dialect), 0.1)


def likeliest_separator(name: str, lines: list[str], layout: Layout, named: Collection[str]) -> str:
    sample: list[str] = []
    for line in dropwhile(lambda line: line.startswith("# "), filter(str.strip, lines)):
        if len(sample) == _SAMPLE_LINES or sum(map(len, sample[5:])) > _SAMPLE_CHARACTERS:
            break
        sample.append(re.sub(" +", " ", line[:_SAMPLE_CHARACTERS].strip(" ")))
    present = [mark for mark in _SEPARATORS if any(mark in line for line in sample)]
    commas = [[word for word in line.split() if "," in word] for line in sample]
    # "1,5 2,5" is two numbers, though "Ward 1,5" is a name and a number.
    telling = layout.decimal == "," or any(len(found) > 1 for found in commas)
    if telling and all(map(_DECIMAL_COMMA.fullmatch, chain.from_iterable(commas))):
        present = [mark for mark in present if mark != ","]
    if present == [",", " "] and not any(" " in _PADDING.sub("", line) for line in sample):
        return ","
    if not (splits := [_Split(sample, mark) for mark in present]):
        return ","
    if sum(split.is_plausible for split in splits) > 1:
        splits.sort(key=lambda split: -split.score())
    best, *others = splits
    rival = None if layout.header is False else _headers_own(best, others)
    if rival is None:
        return best.separator
    # Spaces split a title as well as they do a header.
    is_named = {*map(words.fold, named)} & {*map(words.fold, rival.rows[best.start - 1])}
    if rival.separator == " " and not (is_named or layout.header):
        raise InputError(
            f"{name}: cannot tell whether {words.quoted(sample[best.start - 1])} is a header or a "
            f'title. Set `separator` to " " or {best.separator!r}.'
        )
    return rival.separator


def _headers_own(best: _Split, others: list[_Split]) -> _Split | None:
    """Cells such as a;b;c can outscore the true separator, but they leave the header unsplit."""
    above = best.start - 1
    for other in others:
        lines_up = other.is_table and {above, best.start} <= other.lined_up
        if lines_up and len(other.rows[above]) >= len(best.rows[above]):
            has_own = best.start in best.lined_up and is_headed(best.rows[best.start :])
            return None if has_own else other
    return None
