"""Parsing a scenario file, and naming the slips that people make in typing TOML."""

import re
import tomllib
from typing import Any

from misreport.base.errors import InputError

# What the faulty line shows, and the fix.
SLIPS = {
    r"[“”‘’„]": "Use straight quotes.",
    r"[\u00a0\u2009\u202f]": "Replace the no-break space with a plain one.",
    r"\r.": "Save the file with Unix or Windows line endings.",
    r"^\s*```": "Remove the Markdown fence.",
    r'"[^"]*\\': "Write a path with / or in 'single quotes'.",
    r"=\s*-?\d+,\d": "Write decimals with a point.",
    r"=\s*-?\.\d": "Put a 0 before the point.",
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"^[^=\"#]*:": "Write key = value.",
    r"=\s*(?!true|false)[^\W\d]": 'Put text in "quotes".',
}


def parsed(content: bytes) -> dict[str, Any]:
    try:
        text = content.decode("utf-8-sig")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text. Save the scenario as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
        fix = next((fix for slip, fix in SLIPS.items() if re.search(slip, line)), "Mend that line.")
        raise InputError(f"this is not valid TOML: {error}. {fix}") from None
