"""Everything that a scenario can name."""

import tomllib
from typing import Any

from misreport.agents.policies import LabelerPolicy, LearnerPolicy, UserPolicy
from misreport.mechanisms.classification.concepts import ConceptClass
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.training import Trainer
from misreport.scenarios.bundled import bundled
from misreport.scenarios.generators import Generator

FAMILIES: dict[str, Any] = {
    "user_policies": UserPolicy,
    "learner_policies": LearnerPolicy,
    "labeler_policies": LabelerPolicy,
    "mechanisms": Mechanism,
    "concept_classes": ConceptClass,
    "generators": Generator,
    "models": Trainer,
}


def catalogue() -> dict[str, list[dict[str, Any]]]:
    scenarios = {name: tomllib.loads(text) for name, text in bundled().items()}
    listed: dict[str, list[dict[str, Any]]] = {
        "scenarios": [
            {"name": name, "game": raw["game"], "summary": raw["description"]}
            for name, raw in scenarios.items()
        ]
    }
    for key, family in FAMILIES.items():
        listed[key] = [_entry(name, member) for name, member in family.known().items()]
    return listed


def _entry(name: str, member: Any) -> dict[str, Any]:
    games = getattr(member, "games", None) or [getattr(member, "game", "")]
    entry = {"name": name, "game": ", ".join(games), "summary": member.summary()}
    return {**entry, "options": list(member.options())}
