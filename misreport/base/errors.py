"""The one error that means "the input was wrong", and help with its wording."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any


class InputError(ValueError):
    """A scenario, table or argument cannot be used. The message says where, why and the fix.

    Args:
        problem: What is wrong, and how to mend it.
        places: The file and the keys in which it lies.
        stray_key: The unknown key, if that is the problem.

    Example:
        >>> try:
        ...     misreport.load("ta-strike", rounds=0)
        ... except misreport.InputError as error:
        ...     print("rounds" in str(error))
        True
    """

    def __init__(
        self, problem: str = "", places: Sequence[str] = (), stray_key: str | None = None
    ) -> None:
        """`places` are the file and keys, outermost first. `stray_key` is a key unknown there."""
        super().__init__(": ".join([*places, str(problem)]))
        self.problem, self.places, self.stray_key = problem, tuple(places), stray_key


@contextmanager
def blame(place: object) -> Iterator[None]:
    """Put a file or a key in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        if not place:
            raise
        inner = [each for each in error.places if each != str(place)]
        raise InputError(error.problem, [str(place), *inner], error.stray_key) from None


def listing(values: Iterable[object], most: int = 12) -> str:
    shown = [str(value) for value in values]
    most += len(shown) == most + 1  # "and 1 more" would save nothing
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def likeliest(name: object, known: Iterable[object]) -> str | None:
    """The known name that was most likely meant, if any is close."""
    spelt = {str(option).casefold(): str(option) for option in known}
    close = difflib.get_close_matches(str(name).casefold(), spelt, n=1)
    return spelt[close[0]] if close else None


def unknown(noun: str, name: object, known: Iterable[object], otherwise: str = "") -> InputError:
    """The error for a name that is not one of `known`. `otherwise` is said if none is close."""
    options = list(dict.fromkeys(map(str, known)))
    if meant := likeliest(name, options):
        fix = f"Did you mean {meant!r}?"
    else:
        fix = f"Choose from: {listing(options, 24)}." if options else "There are none here."
        fix += f" {otherwise}" * bool(otherwise)
    return InputError(f"unknown {noun} {name!r}. {fix}")


def unknown_key(noun: str, key: str, known: Iterable[object]) -> InputError:
    return InputError(unknown(noun, key, known).problem, stray_key=key)


def complaint(error: Mapping[str, Any]) -> str:
    """One of pydantic's validation errors, in this project's voice."""
    if error["type"] == "missing":
        return "this key is required. Add it."
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    wanted = error["msg"].replace("Input should", "must").replace(" should ", " must ")
    wanted = wanted.split(" or instance of ")[0].replace("a valid dictionary", "a table")
    wanted = re.sub(r"\d{20,}", lambda digits: f"{float(digits[0]):g}", wanted)
    given = repr(error["input"])
    given = given if len(given) <= 60 else given[:57] + "..."
    meant = {
        "list_type": f"[{given}]",
        "model_type": f"{{ path = {given} }}",
        "dict_type": f"{{ path = {given} }}",
    }
    is_word = isinstance(error["input"], str) and (error["type"] == "list_type" or "." in given)
    fix = f" Did you mean {meant[error['type']]}?" if is_word and error["type"] in meant else ""
    return f"{wanted[0].lower()}{wanted[1:]}; got {given}.{fix}"


def missing_extra(purpose: str, extra: str) -> InputError:
    return InputError(
        f"{purpose} needs the {extra!r} extra. "
        f'Install it from the project\'s folder with: pip install ".[{extra}]"'
    )
