"""Opening the tables that a scenario names."""

from collections.abc import Collection, Iterable
from typing import Any

from misreport.scenarios.files import Files, shown
from misreport.scenarios.readers.outline import Expected
from misreport.scenarios.readers.table import Table, read_table

COLUMN_KEYS = ("item", "labeler", "label", "text", "topic", "weight", "name", "yes", "no")


class Sources:
    """Opens a scenario's tables, and gathers what there is to say about them."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def table(
        self,
        section: Any,
        headings: Collection[str],
        *more: Any,
        values: Iterable[Iterable[str]] = (),
    ) -> Table:
        """`headings` are usual in this kind of table, and `more` keys name columns of it."""
        given = [*(getattr(section, key, None) for key in COLUMN_KEYS), *more]
        keys = [key for each in given for key in (each if isinstance(each, list) else [each])]
        content = self.files.read(section.path)
        return read_table(shown(section.path), content, section, Expected(keys, headings, values))

    def gather(self, table: Table) -> None:
        """Take over what the table's readers have said so far."""
        self.notes += table.notes
        self.warnings += table.warnings
        table.notes.clear()
        table.warnings.clear()
