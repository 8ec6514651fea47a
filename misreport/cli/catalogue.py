"""Everything that a scenario can name."""

import json
import tomllib
from contextlib import suppress
from typing import Any

from misreport.base.game import ReportingGame
from misreport.base.tables import Panel
from misreport.cli.tables import print_table
from misreport.games.cheap_talk.policies.base import LearnerPolicy, UserPolicy
from misreport.games.committee.generators import Generator
from misreport.games.committee.policies.base import LabelerPolicy
from misreport.games.crowd.policies import CrowdPolicy
from misreport.games.leaderboard.policies import VoterPolicy
from misreport.games.signaling.generators import PayoffGenerator
from misreport.games.signaling.policies import SignalingLearnerPolicy, SignalingUserPolicy
from misreport.mechanisms.classification.concepts import ConceptClass
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.crowds.aggregator import Aggregator
from misreport.mechanisms.leaderboard.rankers import Ranker
from misreport.mechanisms.training import Trainer
from misreport.scenarios.bundled import bundled

COLUMNS = ("name", "games", "summary", "options", "commands")
FAMILIES: dict[str, Any] = {
    "user_policies": UserPolicy,
    "learner_policies": LearnerPolicy,
    "labeler_policies": LabelerPolicy,
    "signaling_user_policies": SignalingUserPolicy,
    "signaling_learner_policies": SignalingLearnerPolicy,
    "mechanisms": Mechanism,
    "crowd_policies": CrowdPolicy,
    "crowd_mechanisms": Aggregator,
    "voter_policies": VoterPolicy,
    "leaderboard_mechanisms": Ranker,
    "concept_classes": ConceptClass,
    "generators": Generator,
    "payoff_generators": PayoffGenerator,
    "models": Trainer,
}


def catalogue() -> dict[str, list[dict[str, Any]]]:
    scenarios = {name: tomllib.loads(text) for name, text in bundled().items()}
    listed: dict[str, list[dict[str, Any]]] = {
        "scenarios": [
            {"name": name, "games": [raw["game"]], "summary": raw["description"]}
            for name, raw in scenarios.items()
        ]
    }
    games = ReportingGame.known()
    listed["games"] = [
        {"name": name, "summary": game.summary(), "commands": game.typed_commands()}
        for name, game in games.items()
    ]
    own = (family for game in games.values() for family in game.families())
    added = {f"{f.noun.replace(' ', '_')}": f for f in own if f not in FAMILIES.values()}
    for key, family in (FAMILIES | added).items():
        listed[key] = [_entry(name, member) for name, member in family.known().items()]
    return listed


def _entry(name: str, member: Any) -> dict[str, Any]:
    games = getattr(member, "games", [member.game] if hasattr(member, "game") else [])
    options = {key: _default(value) for key, value in member.options().items()}
    return {"name": name, "games": list(games), "summary": member.summary(), "options": options}


def _default(value: Any) -> Any:
    """As JSON. None stands for an option that has no plain default."""
    with suppress(TypeError, ValueError):
        return json.loads(json.dumps(value, allow_nan=False))
    return None


def print_catalogue(listed: dict[str, list[dict[str, Any]]]) -> None:
    for family, entries in listed.items():
        keys = [key for key in COLUMNS if any(entry.get(key) for entry in entries)]
        rows = [[_cell(entry[key]) for key in keys] for entry in entries]
        title = family.replace("_", " ").capitalize()
        print_table(Panel(title, [key.capitalize() for key in keys], rows, words=range(len(keys))))


def _cell(value: str | list[str] | dict[str, Any]) -> str:
    if isinstance(value, dict):
        plain = (int, float, str)
        value = [f"{k}={json.dumps(v)}" if isinstance(v, plain) else k for k, v in value.items()]
    return value if isinstance(value, str) else ", ".join(value)
