"""What every generator offers."""

from collections.abc import Sequence
from typing import ClassVar

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.naming import Named
from misreport.games.committee.profile import Population


class Generator(Named, Population):
    noun = "generator"
    game: ClassVar[str] = "labeling"
    notes: Sequence[str] = ("The private data is generated.",)

    def use_corpus(self, texts: Sequence[str], labels: Array) -> None:
        raise InputError(f"corpus: the generator '{self}' takes none. Remove it.")


def check_size(agents: int, items: int) -> None:
    limits.AGENTS.check(agents, "Generate fewer.")
    limits.LABELS.check(agents * items, "Generate fewer labelers or items.")
