"""One column's cells, read as text, as numbers or as categories."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from misreport.arrays import Array
from misreport.errors import InputError
from misreport.scenarios.readers import numerals, words

_FEW_CATEGORIES = 12
_DRESSED_NUMBER = re.compile(r"([-('$€£]*|[A-Z]{3} )\d[\d.,' ]*\D{0,8}")


class Coded(NamedTuple):
    """Cells as places in a list of texts, which are in order of first appearance."""

    places: Array
    texts: Sequence[str]

    def spelt(self, rows: slice = slice(None)) -> list[str]:
        """The text of each cell."""
        return [self.texts[place] for place in self.places[rows].tolist()]


class Column:
    """Work is done once per distinct spelling; `codes` maps cells to those, -1 where missing.

    `where` names the place of a cell. `decimal` is given the spellings, and answers with their
    decimal mark or None.
    """

    # Only a stored column can declare that it holds categories, and in which order.
    is_categorical = False
    order: Sequence[str] = ()

    def __init__(
        self,
        cells: Sequence[str] | Coded,
        missing: Collection[str],
        where: Callable[[int], str],
        decimal: Callable[[list[str]], str | None],
    ) -> None:
        places, texts = cells if isinstance(cells, Coded) else (slice(None), cells)
        codes, distinct = pd.factorize(np.fromiter(texts, object, len(texts)))
        codes = codes[places]
        present = np.array([text.casefold() not in missing for text in distinct])
        sentinels = numerals.read_all(list(missing), ".")
        if np.isfinite(sentinels).any():
            # With "-99" listed, -99.0 is missing too.
            mark = decimal(distinct[present].tolist()) or "."
            present &= ~np.isin(numerals.read_all(distinct.tolist(), mark), sentinels)
        self.spellings: list[str] = distinct[present].tolist()
        self.codes: Array = np.where(present, present.cumsum() - 1, -1)[codes]
        self.has_missing_word = any(distinct[~present])
        self._where, self._decimal = where, decimal

    def per_cell(self, values: Sequence[object] | Array, missing: object, dtype: type) -> Array:
        """Spread one value per spelling over the cells."""
        return np.append(np.array(values, dtype), np.array([missing], dtype))[self.codes]

    def where(self, spelling: int) -> str:
        """The place of the first cell with this spelling."""
        return self._where(int(np.argmax(self.codes == spelling)))

    def refusal(self, spelling: int, problem: str) -> InputError:
        shown = words.quoted(self.spellings[spelling])
        return InputError(f"{self.where(spelling)}: {shown} {problem}")

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.codes + 1, minlength=len(self.spellings) + 1)[1:]

    @cached_property
    def _mark(self) -> str | None:
        return self._decimal(self.spellings)

    @cached_property
    def _values(self) -> Array:
        return numerals.read_all(self.spellings, self._mark or ".")

    @cached_property
    def _unread(self) -> list[int]:
        """The spellings that are neither missing nor numbers with this column's decimal mark."""
        unread = np.flatnonzero(np.isnan(self._values)).tolist()
        return [i for i in unread if words.fold(self.spellings[i]) not in words.NOT_AVAILABLE]

    @cached_property
    def strays(self) -> list[int]:
        """The spellings that are no number in any notation."""
        return [i for i in self._unread if not numerals.is_number(self.spellings[i])]

    @cached_property
    def numeric_share(self) -> float:
        strays = self.counts[self.strays].sum()
        filled = self.counts[self._unread].sum() + self.counts[~np.isnan(self._values)].sum()
        return float(1 - strays / filled) if filled else 1.0

    @property
    def is_numeric(self) -> bool:
        """Mostly numbers, unless a few much repeated values such as 0, 1, 2 and 3+."""
        few = len(self.spellings) <= _FEW_CATEGORIES and self.counts.min(initial=2) > 1
        return not self.strays or (self.numeric_share >= 0.5 and not few)

    def numbers(self) -> Array:
        """One number per spelling, NaN for the likes of "NA"."""
        if self.strays:
            raise self.refusal(
                self.strays[0],
                "is not a number. Correct it, or list it in `missing` if it means no value.",
            )
        if self._unread:
            raise self.refusal(
                self._unread[0],
                f"is not a number when the decimal mark is {self._mark!r}. "
                "Write the column's numbers one way, and set `decimal` to match.",
            )
        self._check_finite()
        read = np.flatnonzero(~np.isnan(self._values)).tolist()
        if self._mark is None:
            for i in read:
                if numerals.read(self.spellings[i], ",") != self._values[i]:
                    raise self.refusal(i, numerals.AMBIGUOUS)
        self._check_units(read)
        return self._values

    def _check_finite(self) -> None:
        if (infinite := np.flatnonzero(np.isinf(self._values))).size:
            raise self.refusal(infinite[0], "is not finite. Correct it, or list it in `missing`.")

    def _check_units(self, read: list[int]) -> None:
        units = numerals.units("".join(self.spellings))
        if len(units) > 1 or "%" in units:
            amounts = [i for i in read if self._values[i]]
            for i in amounts:
                if numerals.units(self.spellings[i]) != numerals.units(self.spellings[amounts[0]]):
                    first = words.quoted(self.spellings[amounts[0]])
                    raise self.refusal(i, f"is not in the unit of {first}. Use one for the column.")

    @cached_property
    def categories(self) -> list[str | None]:
        """For each spelling, the commonest one of the same word; None where it means missing."""
        folded = [words.fold(text) for text in self.spellings]
        commonest: dict[str, str | None] = dict.fromkeys(words.NOT_AVAILABLE)
        # Among answers NA is no answer. Among other words it may be North America.
        if not set(folded) <= words.POSITIVE | words.NEGATIVE | words.NOT_AVAILABLE:
            del commonest["na"]
        for i in np.argsort(-self.counts, kind="stable").tolist():
            commonest.setdefault(folded[i], self.spellings[i])
        return [commonest[word] for word in folded]

    def typed(self) -> pd.Series:
        """Floats, or a pandas categorical."""
        if self.is_numeric:
            return pd.Series(self.per_cell(self.numbers(), np.nan, float))
        places, categories = pd.factorize(np.array(self.categories, object), sort=True)
        codes = self.per_cell(places, -1, int)
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(categories, object)))

    @property
    def doubts(self) -> list[str]:
        """Why this column's categories may not be what the user meant."""
        if self.is_numeric:
            return []
        dressed = [bool(_DRESSED_NUMBER.fullmatch(text)) for text in self.spellings]
        if self.numeric_share >= 0.2 or 2 * self.counts[dressed].sum() > self.counts.sum():
            odd, problem = self.strays[0], "is not a number, so the column is read as categories"
        elif "NA" in self.categories:
            odd, problem = self.categories.index("NA"), "is read as a category"
        else:
            return []
        fix = "If it means no value, list it in `missing`."
        return [str(self.refusal(odd, f"{problem}. {fix}"))]
