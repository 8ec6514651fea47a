"""Generated populations. Importing this package registers them."""

from misreport.scenarios.generators import extremes, spam, strike, tastes  # noqa: F401
from misreport.scenarios.generators.base import Generator

__all__ = ["Generator"]
