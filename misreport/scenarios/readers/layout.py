"""The scenario keys that settle how a file is read."""

from typing import Annotated, Literal, TypeVar

from pydantic import BeforeValidator, Field

from misreport.base.ranges import Whole
from misreport.scenarios.readers.words import NOT_AVAILABLE
from misreport.scenarios.section import Section

T = TypeVar("T")
_AS_LIST = BeforeValidator(lambda given: given if isinstance(given, list) else [given])
Several = Annotated[list[T], _AS_LIST]  # one value may stand for a list of it


class Layout(Section):
    """A key that is left out is worked out from the file. docs/files.md describes each."""

    header: bool | None = None
    sheet: str | Whole | None = None
    encoding: str = "utf-8"
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    decimal: Literal[".", ","] | None = None
    skip_rows: Whole | None = None
    drop_rows: Several[str | Whole] | None = None
    keep_rows: Several[str | Whole] | None = None
    ragged: bool | None = None
    missing: Several[Annotated[str, Field(coerce_numbers_to_str=True)]] | None = None

    def missing_cells(self) -> set[str]:
        usual = [""] if self.missing == [] else ["", "?"]
        return {text.strip().casefold() for text in (*usual, *(self.missing or ()))}

    def not_available(self) -> frozenset[str]:
        """Words that are missing among numbers, and may be values among other words."""
        return frozenset() if self.missing == [] else NOT_AVAILABLE
