"""Each remedy as a learner's policy of the same name."""

from dataclasses import replace
from typing import Any

from misreport.base.errors import InputError
from misreport.base.ranges import Share
from misreport.mechanisms.remedies import KINDS, InapplicableError


class Adopting:
    """Announces the rule that the game's `remedies` give for the policy's name."""

    name: Any

    def rule(self, game: Any) -> Any:
        try:
            return game.remedies[self.name].rule
        except InapplicableError as error:
            raise InputError(f"the learner cannot play {self.name!r}: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        """Its class has no name in a module, so a copy is made through its family."""
        kind: Any = type(self)
        options = {key: getattr(self, key) for key in kind.options()}
        return kind.__bases__[1].create, (self.name, options)


class Checking(Adopting):
    """With `slack`, the rule counts on a fine that is smaller by that share. So it checks more, and
    a lie that may be checked no longer just breaks even."""

    def __init__(self, slack: Share = 0.0) -> None:
        self.slack = slack
        self._latest: tuple[Any, Any] = None, None

    def rule(self, game: Any) -> Any:
        if not self.slack or game.checks is None:
            return super().rule(game)
        if self._latest[0] is not game:
            lenient = replace(game.checks, fine=game.checks.fine * (1 - self.slack))
            rule = super().rule(replace(game, checks=lenient))
            self._latest = game, game.remedies.borrowed(rule)
        return self._latest[1]


def unremedied(family: Any) -> list[str]:
    """The learners of a tournament. A remedy takes part only if it is named."""
    known = family.known()
    return [name for name in family.needing_no_options() if not issubclass(known[name], Adopting)]


def add_remedies(family: type) -> None:
    for name, kind in KINDS.items():
        members = {"name": name, "__doc__": kind.asks, "__module__": __name__}
        way = Checking if kind.needs_checks else Adopting
        type(name.title().replace("-", ""), (way, family), members, built_in=True)
