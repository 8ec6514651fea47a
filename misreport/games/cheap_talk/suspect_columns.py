"""Columns that a model should probably not learn from."""

import re

import numpy as np
import pandas as pd

from misreport.base.arrays import Array

DATES = "holds dates, each of which is taken as a category"
IDENTIFIER = "looks like an identifier"
_ID_WORD = "Id|ID|Key|Index|No|Nr|Num|Number"
_ID_NAME = re.compile(rf"(?i:(^|[\W_])({_ID_WORD})\.?)$|[a-z]({_ID_WORD})$|#$")
_LONG_CODE = 10**7  # amounts of eight digits vary in length, or repeat
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){{1,2}}|(19|20)\d\d-[01]\d"
    rf"|(\d\d?[- ])?{_MONTH}[- ](\d\d?,? )?(\d\d){{1,2}})([ T]\d\d?:.*)?",
    re.IGNORECASE,
)
# A column gives the target away if it leaves at most this share of a blind guess's errors.
_ERRORS_LEFT = 0.05
_FEWEST_ROWS = 5


def suspicion(values: pd.Series, labels: Array, continuous: bool) -> str | None:
    """What is wrong with this feature, if anything, to follow its name in a sentence."""
    present = values.dropna()
    if present.dtype.kind == "O" and _are_dates(present):
        return DATES
    if _is_identifier(present):
        return IDENTIFIER
    if _tracks(values, labels) if continuous else _separates(values, labels):
        return "gives the target away"
    return None


def _are_dates(present: pd.Series) -> bool:
    sample = present.iloc[:200]
    return 2 * sum(bool(_DATE.fullmatch(text)) for text in sample) > len(sample)


def _is_identifier(present: pd.Series) -> bool:
    if len(present) < _FEWEST_ROWS:
        return False
    distinct = present.nunique()
    if present.dtype.kind == "O":
        return bool(distinct >= 0.9 * len(present))
    if (present % 1).any():
        return False
    least, most = present.min(), present.max()
    is_code = least >= _LONG_CODE and len(f"{least:.0f}") == len(f"{most:.0f}")
    if distinct == len(present) and (is_code or distinct == most - least + 1):
        return True
    return bool(_ID_NAME.search(present.name) and 2 * distinct > len(present))


def _tracks(values: pd.Series, target: Array) -> bool:
    known = values.notna().to_numpy()
    if values.dtype.kind == "O" or known.sum() < _FEWEST_ROWS:
        return False
    ranks = values[known].rank(), pd.Series(target[known]).rank()
    return all(rank.nunique() > 1 for rank in ranks) and abs(np.corrcoef(*ranks)[0, 1]) > 0.999


def _separates(values: pd.Series, labels: Array) -> bool:
    """Whether the commonest class at each value is nearly always right, and not by memorising."""
    sizes = np.bincount(labels)
    groups = pd.factorize(values, sort=True)[0] + 1
    cells = np.bincount(groups * len(sizes) + labels, minlength=(groups.max() + 1) * len(sizes))
    table = cells.reshape(-1, len(sizes))
    errors = len(labels) - table.max(axis=1).sum()
    memorised = int(np.count_nonzero(table.sum(axis=1) == 1))
    if values.dtype.kind != "O":
        # Numbers that all differ can still do it, by a threshold between each two classes.
        switches = np.count_nonzero(np.diff(table[1:].argmax(axis=1)))
        memorised = min(memorised, max(0, int(switches) - len(sizes) + 1))
    blind = len(labels) - sizes.max()
    return bool(blind >= _FEWEST_ROWS and errors + memorised <= _ERRORS_LEFT * blind)
