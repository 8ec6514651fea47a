"""CSV that is safe to open in a spreadsheet: no formula is run, and no seed is rounded."""

import re

import pandas as pd

from misreport.scenarios.readers.numerals import is_number

# Text that already begins with apostrophes gets one more, so that reading back is exact.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def csv_bytes(
    frame: pd.DataFrame, header: bool = True, separator: str = ",", newline: str = "\r\n"
) -> bytes:
    safe = frame.astype(object).map(_guarded)
    safe.columns = [_guarded(name) for name in frame.columns]
    text = safe.to_csv(index=False, header=header, sep=separator, lineterminator=newline)
    # Without a byte-order mark, Excel reads accents in the computer's own code page.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _guarded(cell: object) -> object:
    # A spreadsheet rounds a number to 15 digits, but not one before a tab, which programs skip.
    if isinstance(cell, int) and abs(cell) >= 10**15:
        cell = f"{cell}\t"
    return f"'{cell}" if isinstance(cell, str) and _is_formula(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and text not in ("+", "-") and not is_number(text)
