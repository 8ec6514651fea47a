"""Each remedy as a learner's policy of the same name."""

from typing import Any

from misreport.agents.policies.base import LearnerPolicy
from misreport.errors import InputError
from misreport.mechanisms.remedies import KINDS, InapplicableError


class Adopting:
    """Announces the rule that the game's `remedies` give for the policy's name."""

    name: Any
    gives_way = True

    def rule(self, game: Any) -> Any:
        try:
            return game.remedies[self.name].rule
        except InapplicableError as error:
            raise InputError(f"the learner cannot play {self.name!r}: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        """Its class has no name in a module, so a copy is made through its family."""
        return type(self).__bases__[1].create, (self.name,)  # type: ignore[attr-defined]


def unremedied(family: Any) -> list[str]:
    """The learners of a tournament. A remedy takes part only if it is named."""
    known = family.known()
    return [name for name in family.needing_no_options() if not issubclass(known[name], Adopting)]


def add_remedies(family: type) -> None:
    for name, kind in KINDS.items():
        members = {"name": name, "__doc__": kind.asks, "__module__": __name__}
        type(name.title().replace("-", ""), (Adopting, family), members)


add_remedies(LearnerPolicy)
