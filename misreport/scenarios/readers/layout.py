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
    header: bool | None = Field(
        default=None,
        description="Whether the first row names the columns. Worked out when left out.",
    )
    sheet: str | Whole | None = Field(
        default=None, description="The sheet of an .xlsx workbook, by name or by position from 0."
    )
    encoding: str = Field(
        default="utf-8", description='The encoding of a text file, such as "cp1252".'
    )
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = Field(
        default=None,
        description='The character between cells; " " is any run of spaces and tabs. '
        "Worked out when left out.",
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark in numbers. Worked out when left out."
    )
    skip_rows: Whole | None = Field(
        default=None, description="How many rows lie above the table. Worked out when left out."
    )
    drop_rows: Several[str | Whole] | None = Field(
        default=None, description="Rows that are not data: the text of a cell, or a row's number."
    )
    keep_rows: Several[str | Whole] | None = Field(
        default=None, description="Rows that are data though they look like totals."
    )
    ragged: bool | None = Field(
        default=None, description="Whether a row may stop short of the last columns."
    )
    missing: Several[Annotated[str, Field(coerce_numbers_to_str=True)]] | None = Field(
        default=None,
        description='Further spellings of a missing cell, such as "-99". With [], there are none.',
    )

    def missing_cells(self) -> set[str]:
        usual = [""] if self.missing == [] else ["", "?"]
        return {text.strip().casefold() for text in (*usual, *(self.missing or ()))}

    def not_available(self) -> frozenset[str]:
        """Words that are missing among numbers, and may be values among other words."""
        return frozenset() if self.missing == [] else NOT_AVAILABLE
