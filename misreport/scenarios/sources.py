"""Opening the tables that a scenario names."""

from typing import Any

from misreport.scenarios.files import Files, shown
from misreport.scenarios.readers.table import Table, read_table

COLUMN_KEYS = ("item", "labeler", "label", "text", "topic", "weight", "name", "yes", "no")


class Sources:
    """Opens a scenario's tables, and gathers what there is to say about them."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def table(self, section: Any) -> Table:
        keys = (getattr(section, key, None) for key in COLUMN_KEYS)
        named = [key for key in keys if isinstance(key, str)]
        return read_table(shown(section.path), self.files.read(section.path), section, named)

    def heard(self, read: Any) -> Any:
        self.notes += read.notes
        self.warnings += read.warnings
        return read
