"""The package's version, and those of the files it writes."""

__version__ = "1.2.0"
FORMAT = 2  # of a result folder
SCENARIO_FORMAT = 1
