"""Users' names, cut to the room that a figure has and still told apart."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from os.path import commonprefix
from typing import Any

from rich.cells import cell_len

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_FILLER = "\0"  # follows each character that is as wide as two
_LETTER = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"  # of the scripts that run from right to left
RIGHT_TO_LEFT = re.compile(
    rf"[{_LETTER}](?:[{_LETTER} \d'-]*[{_LETTER}])?(?: \d+(?=[”,:]|\.?$|\. ))?"
)


def in_order(sentence: str) -> str:
    """With a mark after each name that runs from right to left, or a list of them is scrambled."""
    return RIGHT_TO_LEFT.sub("\\g<0>\N{LEFT-TO-RIGHT MARK}", sentence)


def wrap(text: object, width: int = 24, lines: int = 2) -> str:
    """At most `lines` lines as wide as `width` letters. An ellipsis stands for what is left out."""
    # Control characters would make an SVG file unreadable.
    words = _CONTROLS.sub(" ", str(text))
    if not words.isascii():
        words = "".join(letter + _FILLER * (cell_len(letter) - 1) for letter in words)
    wrapped = textwrap.wrap(words, width, break_on_hyphens=False)
    if len(wrapped) > lines:
        # Long names often differ only at their ends.
        words, tail = " ".join(words.split()), width // 4
        rest = " ".join(wrapped[lines - 1 :])
        wrapped[lines - 1 :] = [f"{rest[: width - tail - 1]}…{words[len(words) - tail :]}"]
    return "\n".join(filter(None, (line.replace(_FILLER, "") for line in wrapped)))


def distinct(names: Iterable[Any], width: int = 24, lines: int = 2) -> list[str]:
    """Each name wrapped. Those that would look alike start where they differ, or are numbered."""
    whole = [str(name) for name in names]
    shown = dict(zip(whole, whole, strict=True))

    def alike() -> list[list[str]]:
        groups = defaultdict(list)
        for name, text in shown.items():
            groups[wrap(text, width, lines)].append(name)
        return [group for group in groups.values() if len(group) > 1]

    for _ in range(3):
        for group in alike():
            shared = commonprefix(group)  # noqa: RUF071  (these are no paths)
            start = max(shared.rfind(" ") + 1, len(shared) - width // 4)
            shown |= {name: "…" * bool(start) + name[start:] for name in group}
    for number, name in enumerate((name for group in alike() for name in group), start=1):
        shown[name] = f"{number}. {shown[name]}"
    return [wrap(shown[name], width, lines) for name in whole]


def shortened(names: Iterable[Any], texts: Iterable[str]) -> list[str]:
    """The names whose texts leave part of them out."""
    pairs = zip(map(str, names), texts, strict=True)
    return [name for name, text in pairs if "".join(text.split()) != "".join(name.split())]
