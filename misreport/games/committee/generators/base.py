"""What every generator offers."""

from collections.abc import Sequence
from typing import ClassVar

from misreport import limits
from misreport.arrays import Array
from misreport.errors import InputError
from misreport.games.committee.profile import Population
from misreport.naming import Named


class Generator(Named, Population):
    noun = "generator"
    game: ClassVar[str] = "labeling"
    notes: Sequence[str] = ("The private data is generated.",)

    def use_corpus(self, texts: Sequence[str], labels: Array) -> None:
        raise InputError(f"corpus: the generator '{self}' takes none. Remove it.")


def check_size(agents: int, items: int) -> None:
    limits.AGENTS.check(agents, "Generate fewer.")
    limits.LABELS.check(agents * items, "Generate fewer labelers or items.")
