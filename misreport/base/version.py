"""The package's version, and that of the files it writes."""

__version__ = "1.2.0"
FORMAT = 1
