"""Generated populations. Importing this package registers them."""

from misreport.games.committee.generators import extremes, spam, strike, tastes  # noqa: F401
from misreport.games.committee.generators.base import Generator

__all__ = ["Generator"]
