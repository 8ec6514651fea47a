"""The scenario keys that settle how a file is read."""

from typing import Annotated, Literal

from pydantic import Field

from misreport.ranges import Whole
from misreport.scenarios.section import Section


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
    missing: list[str] = Field(
        default=[], description='Further spellings of a missing cell, such as "-99".'
    )
