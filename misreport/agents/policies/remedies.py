"""Each remedy as a learner's policy of the same name."""

from contextlib import suppress
from typing import Any

from misreport.base.errors import InputError
from misreport.base.ranges import Share
from misreport.mechanisms.remedies import KINDS, NO_REPORTS, UNAIDED, InapplicableError


class Adopting:
    """Announces the rule that the game's `remedies` give for the policy's name."""

    name: Any
    slack: float | None = None

    def rule(self, game: Any) -> Any:
        try:
            return game.remedies.adopted(self.name, self.slack).rule
        except InapplicableError as error:
            raise InputError(f"the learner cannot play {self.name!r}: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        """Its class has no name in a module, so a copy is made through its family."""
        kind: Any = type(self)
        options = {key: getattr(self, key) for key in kind.options()}
        return kind.__bases__[1].create, (self.name, options)


class WithSlack(Adopting):
    """By default its `slack` is that which does best in the trial. With 0, it has no margin."""

    def __init__(self, slack: Share | None = None) -> None:
        self.slack = slack


def unremedied(family: Any) -> list[str]:
    """The learners of a tournament. A remedy takes part only if it is named."""
    known = family.known()
    return [name for name in family.needing_no_options() if not issubclass(known[name], Adopting)]


def playable(family: Any, game: Any) -> list[str]:
    """Those learners, and then the remedies that apply to the game and are not like one of them."""
    names = unremedied(family)
    for name in KINDS:
        if name not in UNAIDED or (name == NO_REPORTS and game.remedies.has_history):
            with suppress(InapplicableError):
                game.remedies[name]
                names.append(name)
    return names


def add_remedies(family: type, *left_out: str) -> None:
    for name, kind in KINDS.items():
        if name in left_out:
            continue
        members = {"name": name, "__doc__": kind.asks, "__module__": __name__}
        way = WithSlack if kind.takes_slack else Adopting
        type(name.title().replace("-", ""), (way, family), members, built_in=True)
