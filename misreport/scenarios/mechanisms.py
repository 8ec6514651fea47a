"""The check of a scenario's mechanism, and of those that its events bring in."""

from collections.abc import Mapping, Sequence
from typing import Any

from misreport.base.errors import blame
from misreport.base.naming import Named


def check_mechanisms(
    family: type[Named], name: str, options: Mapping[str, Any], events: Sequence[Any]
) -> None:
    """An event that names no mechanism gives its options to the one in force."""
    with blame("mechanism"):
        member = family.find(name)
    with blame("mechanism_options"):
        member.check(options)
    for number, event in sorted(enumerate(events), key=lambda pair: pair[1].round):
        with blame(f"events.{number}"):
            member = family.find(event.mechanism or member.name)
            member.check(event.mechanism_options or {})
