"""Columns that a model should probably not learn from."""

import re

import numpy as np
import pandas as pd

from misreport.arrays import Array
from misreport.scenarios.readers import words

DATES = "holds dates, each of which is taken as a category"
IDENTIFIER = "looks like an identifier"
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|index|no|nr|number)\.?)$|[a-z](I[dD]|Key|Number)$")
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
    return 2 * sum(bool(words.DATE.fullmatch(text)) for text in sample) > len(sample)


def _is_identifier(present: pd.Series) -> bool:
    if len(present) < _FEWEST_ROWS:
        return False
    distinct = present.nunique()
    if present.dtype.kind == "O":
        return bool(distinct >= 0.9 * len(present))
    if (present % 1).any():
        return False
    counts_rows = distinct == len(present) == present.max() - present.min() + 1
    return bool(counts_rows or (_ID_NAME.search(present.name) and 2 * distinct > len(present)))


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
