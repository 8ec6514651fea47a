"""The contract that every game, policy, mechanism and concept class keeps, to run on your own."""

from collections.abc import Mapping
from typing import Any

from misreport.agents.policies.base import Policy
from misreport.base.errors import InputError
from misreport.base.game import ReportingGame
from misreport.mechanisms.classification.concepts import ConceptClass, Items
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.crowds.aggregator import Aggregator
from misreport.mechanisms.leaderboard.rankers import Ranker
from misreport.testing.aggregators import check_aggregator
from misreport.testing.concepts import check_concepts
from misreport.testing.games import check_game, check_in_its_game
from misreport.testing.mechanisms import check_mechanism
from misreport.testing.policies import check_policy, has_views
from misreport.testing.rankers import check_ranker

__all__ = ["check"]


def check(
    member: type, options: Mapping[str, Any] | None = None, items: Items | None = None
) -> None:
    """Raise AssertionError, saying what is wrong, if the class breaks its contract.

    A concept class is tried on `items`; by default, a few with features x and y, text and topics.
    A game's `options` are the keys of a scenario to try it on.
    """
    if isinstance(member, type) and issubclass(member, ReportingGame):
        return check_game(member, options or {})
    if not isinstance(member, type) or not issubclass(
        member, Policy | Mechanism | Aggregator | Ranker | ConceptClass
    ):
        raise InputError(
            f"{member!r} is no game, policy, mechanism or concept class. Pass the class itself."
        )
    checked = member.check(options or {})
    if issubclass(member, Policy) and not has_views(member):
        check_in_its_game(member, options or {})
    elif issubclass(member, Policy):
        check_policy(lambda: member(**checked))
    elif issubclass(member, Mechanism):
        check_mechanism(member(**checked))
    elif issubclass(member, Aggregator):
        check_aggregator(member(**checked))
    elif issubclass(member, Ranker):
        check_ranker(member(**checked))
    elif issubclass(member, ConceptClass):
        check_concepts(lambda given: member(given, **checked), items)
