"""Fonts of this computer for the scripts that matplotlib's own font lacks."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.textpath import text_to_path


@contextmanager
def any_script() -> Iterator[None]:
    """A character that no font has is drawn as a box. The report's browser has its own fonts."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")
        yield


def cover_every_script(figure: Figure) -> None:
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            text.set_fontfamily(_families(text.get_text(), text.get_fontfamily()))


def inches_wide(text: str, size: float, weight: str = "normal") -> float:
    """The width of the longest line, in the fonts that will draw it."""
    font = font_manager.FontProperties(size=size, weight=weight)
    font.set_family(_families(text, font.get_family()))
    measure = text_to_path.get_text_width_height_descent
    with any_script():
        return max((measure(line, font, False)[0] for line in text.splitlines()), default=0.0) / 72


def _families(text: str, usual: list[str]) -> list[str]:
    return list(dict.fromkeys([*usual, *filter(None, map(_family_with, sorted(set(text))))]))


@cache
def _family_with(letter: str) -> str | None:
    """None if the usual font has the letter, or if no font does."""
    if letter.isspace() or _has(font_manager.findfont(font_manager.FontProperties()), letter):
        return None
    upright = (
        f for f in font_manager.fontManager.ttflist if (f.style, f.weight) == ("normal", 400)
    )
    fonts = sorted(
        upright, key=lambda font: ("Sans" not in font.name, "Mono" in font.name, font.name)
    )
    return next(
        (f.name for f in fonts if "Last Resort" not in f.name and _has(f.fname, letter)), None
    )


def _has(path: str, letter: str) -> bool:
    with suppress(OSError, RuntimeError):  # a font that was removed after matplotlib listed it
        return bool(font_manager.get_font(path).get_char_index(ord(letter)))
    return False
