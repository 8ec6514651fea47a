"""Fonts of this computer for the scripts that matplotlib's own font lacks."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text


def cover_every_script(figure: Figure) -> None:
    for text in figure.findobj(Text):
        letters = sorted(set(text.get_text())) if not text.get_text().isascii() else ()
        if more := dict.fromkeys(filter(None, map(_family_with, letters))):
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *more])))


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
