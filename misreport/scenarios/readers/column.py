"""One column's cells, read as names, as numbers or as categories."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.scenarios.readers import numerals, words

if TYPE_CHECKING:
    from misreport.scenarios.readers.table import Table

_FEW_CATEGORIES = 12
_DRESSED_NUMBER = re.compile(r"([-('$€£]*|[A-Z]{3} )\d[\d.,' ]*\D{0,8}")


class Column:
    """`values` are the distinct cells in order of appearance, and `codes` each cell's place among
    them, or -1 where it is missing. A stored number stays a number, and anything else is text.
    """

    def __init__(self, table: "Table", cells: pd.Series) -> None:
        self.table, self._cells = table, cells
        self.is_categorical = isinstance(cells.dtype, pd.CategoricalDtype)
        self.codes, self.values = _factorized(cells, is_tidy=table.separator is not None)
        self.holds_numbers = self.values.dtype != object
        missing, absent = table.layout.missing_cells(), np.zeros(len(self.values), bool)
        if not self.holds_numbers:
            absent[:] = [type(v) is str and v.casefold() in missing for v in self.values]
        self._has_missing_word = any(self.values[absent])
        if np.isfinite(sentinels := numerals.read_all(list(missing), ".")).any():
            absent |= np.isin(self.readings, sentinels)  # with "-99", -99.0 is missing too
            self.readings = self.readings[~absent]
        if absent.any():
            self.codes = np.append(np.where(absent, -1, (~absent).cumsum() - 1), -1)[self.codes]
            self.values = self.values[~absent]

    @cached_property
    def spellings(self) -> list[str]:
        return self.values.tolist() if self.holds_text else list(map(words.spelt, self.values))

    @property
    def holds_text(self) -> bool:
        """Whether all of it is text."""
        return pd.api.types.infer_dtype(self.values) == "string"

    @property
    def order(self) -> list[str]:
        """The categories from least to greatest, if the table gives them an order."""
        is_ordered = self.is_categorical and self._cells.cat.ordered
        return list(map(words.spelt, self._cells.cat.categories)) if is_ordered else []

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def per_cell(self, values: Sequence[object] | Array, missing: object, dtype: type) -> Array:
        """Spread something for each distinct value over the cells."""
        return np.append(np.array(values, dtype), np.array([missing], dtype))[self.codes]

    def refusal(self, value: int, problem: str) -> InputError:
        """An error that names the first cell with this value."""
        place = self._cells.index[int(np.argmax(self.codes == value))]
        title, row = place if isinstance(place, tuple) else (self._cells.name, place)
        shown = words.quoted(words.spelt(self.values[value]))
        return InputError(f"{self.table.name}, row {row}, column {title!r}: {shown} {problem}")

    def warn(self, value: int, problem: str) -> None:
        self.table.warnings.append(str(self.refusal(value, problem)))

    @cached_property
    def _mark(self) -> str | None:
        return self.table.decimal_mark([text for text in self.values if type(text) is str])

    @cached_property
    def readings(self) -> Array:
        """Each value as a number, or NaN if it is none."""
        if self.holds_numbers:
            return self.values.astype(float)
        is_text, numbers = np.array([type(v) is str for v in self.values], bool), self.values.copy()
        numbers[is_text] = numerals.read_all(self.values[is_text].tolist(), self._mark or ".")
        return numbers.astype(float)

    def not_available(self, value: int) -> bool:
        """Whether it is a word such as N/A, which may stand for a missing number or answer."""
        return words.fold(self.spellings[value]) in self.table.layout.not_available()

    @cached_property
    def _unread(self) -> list[int]:
        unread = np.flatnonzero(np.isnan(self.readings)).tolist()
        return [value for value in unread if not self.not_available(value)]

    @cached_property
    def strays(self) -> list[int]:
        """The values that are neither missing nor a number in any notation."""
        return [value for value in self._unread if not numerals.is_number(self.spellings[value])]

    @property
    def _is_stored_text(self) -> bool:
        return self.table.is_typed and self.holds_text

    @property
    def is_numeric(self) -> bool:
        """Mostly numbers, unless a few much repeated values such as 0, 1, 2 and 3+."""
        if self.is_categorical:
            return False
        if self._is_stored_text:
            # Digits alone would have been stored as numbers, unless they are codes.
            is_coded = all(map(str.isdecimal, self.values))
            return not self.strays and (self._has_missing_word or not is_coded)
        few = len(self.values) <= _FEW_CATEGORIES and self.counts.min(initial=2) > 1
        numbers = self.counts[~np.isnan(self.readings)].sum()
        return not self.strays or (numbers >= self.counts[self.strays].sum() and not few)

    def numbers(self) -> Array:
        """One number for each value, NaN for the likes of N/A. Anything doubtful is refused."""
        for value in self.strays[:1]:
            fix = "Correct it, or list it in `missing`, or its row in `drop_rows`."
            raise self.refusal(value, f"is not a number. {fix}")
        for value in self._unread[:1]:
            fix = "Write the column's numbers one way, and set `decimal` to match."
            raise self.refusal(value, f"is not a number when the mark is {self._mark!r}. {fix}")
        for value in np.flatnonzero(np.isinf(self.readings))[:1]:
            raise self.refusal(value, "is not finite. Correct it, or list it in `missing`.")
        amounts = np.flatnonzero(np.nan_to_num(self.readings)).tolist()
        texts = {value: text for value in amounts if type(text := self.values[value]) is str}
        for value, text in texts.items() if texts and self._mark is None else ():
            if numerals.read(text, ",") != self.readings[value]:
                raise self.refusal(value, numerals.AMBIGUOUS)
        if len(units := numerals.units("".join(texts.values()))) > 1 or "%" in units:
            first = next(iter(texts.values()))
            for value, text in texts.items():
                if numerals.units(text) != numerals.units(first):
                    raise self.refusal(value, f"is not in the unit of {first!r}. Use one unit.")
        return self.readings

    @cached_property
    def categories(self) -> list[str]:
        """For each value, the commonest one that differs only in letter case or spacing."""
        folded, commonest = list(map(words.fold, self.spellings)), dict[str, str]()
        for value in np.argsort(-self.counts, kind="stable").tolist():
            commonest.setdefault(folded[value], self.spellings[value])
        return [commonest[word] for word in folded]

    def refuse_lists(self, problem: str) -> None:
        for place, cell in enumerate(self._cells if self._cells.dtype == object else ()):
            if isinstance(cell, list | dict | np.ndarray):
                raise self.refusal(self.codes[place], problem)

    def typed(self) -> pd.Series:
        """Floats, or a pandas categorical."""
        self.refuse_lists("is a list or a record, not numbers or text.")
        if self.is_numeric:
            return pd.Series(self.per_cell(self.numbers(), np.nan, float))
        places, categories = pd.factorize(np.array(self.categories, object), sort=True)
        codes = self.per_cell(places, -1, int)
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(categories, object)))

    @property
    def doubts(self) -> list[str]:
        """Why `typed` may not be what the user meant."""
        if self._is_stored_text and not (self.strays or self.is_categorical):
            reading = 'numbers. If they are codes, convert it with astype("category")'
            if not self.is_numeric:
                reading = "categories. If they are amounts, convert it with pandas.to_numeric"
            problem = f"is stored as text, and the column is read as {reading}."
            return [str(self.refusal(0, problem))]
        if self.is_numeric or self.is_categorical:
            return []
        dressed = [bool(_DRESSED_NUMBER.fullmatch(text)) for text in self.spellings]
        if 5 * self.counts[dressed | ~np.isnan(self.readings)].sum() < self.counts.sum():
            return []
        problem = "is not a number, so the column is read as categories. If it means no value, "
        return [str(self.refusal(self.strays[0], problem + "list it in `missing`."))]


def _factorized(cells: pd.Series, is_tidy: bool) -> tuple[Array, Array]:
    """Each cell's place among the distinct values, and those: all numbers, or tidy objects.

    The cells of a text file were tidied as it was read.
    """
    if cells.dtype == object:  # True would equal 1, and a list has no hash
        cells = np.fromiter(map(_plain, cells.to_numpy(na_value=None)), object, len(cells))
    codes, distinct = pd.factorize(cells)
    values = np.asarray(distinct.total_seconds() if distinct.dtype.kind == "m" else distinct)
    if values.dtype.kind == "f" and values.itemsize < 8:
        return codes, values.astype(str).astype(float)  # so that 0.1 is not 0.10000000149
    if values.dtype.kind in "iuf" or is_tidy:
        return codes, values
    stored = values.tolist() if values.dtype == object else distinct.tolist()
    if (tidy := list(map(_plain, stored))) == stored and values.dtype == object:
        return codes, values
    places, values = pd.factorize(np.array(tidy, object))
    return np.append(places, -1)[codes], values


def _plain(cell: Any) -> Any:
    is_number = type(cell) in (float, Decimal) or (type(cell) is int and abs(cell) < 1e308)
    return cell if is_number or cell is None else words.spelt(cell)
