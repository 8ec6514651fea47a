"""An agent-based simulator of strategic data reporting.

The names here are the public API. Each is imported on first use, so that the command line starts
quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from misreport.base.version import __version__

if TYPE_CHECKING:
    from misreport.agents.players import Reporter
    from misreport.agents.policies.base import ReporterPolicy, View
    from misreport.base.errors import InputError
    from misreport.base.game import ReportingGame, Role
    from misreport.base.metrics import Metric
    from misreport.games.cheap_talk.players import User
    from misreport.games.cheap_talk.policies.base import LearnerPolicy, UserPolicy, UserView
    from misreport.games.committee.players import Labeler
    from misreport.games.committee.policies.base import LabelerPolicy, LabelerView
    from misreport.games.crowd.players import CrowdLabeler
    from misreport.games.crowd.policies import CrowdPolicy
    from misreport.games.leaderboard.model import Voter
    from misreport.games.leaderboard.policies import VoterPolicy
    from misreport.games.signaling.players import SignalingUser
    from misreport.games.signaling.policies import SignalingLearnerPolicy, SignalingUserPolicy
    from misreport.mechanisms.cheap_talk.game import Game
    from misreport.mechanisms.cheap_talk.rules import Rule
    from misreport.mechanisms.classification.concepts import ConceptClass, Items, Pool
    from misreport.mechanisms.classification.mechanism import Mechanism
    from misreport.mechanisms.classification.poll import Lottery, Poll
    from misreport.mechanisms.crowds.aggregator import Aggregator
    from misreport.mechanisms.incentives.spaces import Between, OneOf
    from misreport.mechanisms.leaderboard.rankers import Ranker
    from misreport.mechanisms.signaling.rules import SignalingRule
    from misreport.scenarios.loading import load
    from misreport.scenarios.schema import Group, Scenario
    from misreport.sim.building import build_model
    from misreport.sim.environments import gym_env, parallel_env
    from misreport.sim.environments.spaces import ReporterSpaces
    from misreport.sim.experiments.audit import audit
    from misreport.sim.experiments.compare import compare
    from misreport.sim.experiments.one_shot import disclose, remedy, solve, to_efg
    from misreport.sim.experiments.run import run
    from misreport.sim.experiments.tournament import tournament
    from misreport.sim.model import ReportingModel
    from misreport.sim.results import Result
    from misreport.sim.stored import read
    from misreport.sim.sweeps import sweep
    from misreport.views.report import figures, report

_HOMES = {
    "agents.players": ("Reporter",),
    "agents.policies.base": ("ReporterPolicy", "View"),
    "games.cheap_talk.players": ("User",),
    "games.cheap_talk.policies.base": ("LearnerPolicy", "UserPolicy", "UserView"),
    "games.committee.players": ("Labeler",),
    "games.committee.policies.base": ("LabelerPolicy", "LabelerView"),
    "base.errors": ("InputError",),
    "base.game": ("ReportingGame", "Role"),
    "games.crowd.players": ("CrowdLabeler",),
    "games.crowd.policies": ("CrowdPolicy",),
    "mechanisms.crowds.aggregator": ("Aggregator",),
    "games.leaderboard.model": ("Voter",),
    "games.leaderboard.policies": ("VoterPolicy",),
    "mechanisms.leaderboard.rankers": ("Ranker",),
    "games.signaling.policies": ("SignalingLearnerPolicy", "SignalingUserPolicy"),
    "games.signaling.players": ("SignalingUser",),
    "mechanisms.incentives.spaces": ("Between", "OneOf"),
    "mechanisms.signaling.rules": ("SignalingRule",),
    "mechanisms.cheap_talk.game": ("Game",),
    "mechanisms.cheap_talk.rules": ("Rule",),
    "mechanisms.classification.concepts": ("ConceptClass", "Items", "Pool"),
    "mechanisms.classification.mechanism": ("Mechanism",),
    "mechanisms.classification.poll": ("Lottery", "Poll"),
    "scenarios.loading": ("load",),
    "scenarios.schema": ("Group", "Scenario"),
    "sim.building": ("build_model",),
    "sim.environments": ("gym_env", "parallel_env"),
    "sim.environments.spaces": ("ReporterSpaces",),
    "sim.experiments.compare": ("compare",),
    "sim.experiments.audit": ("audit",),
    "sim.experiments.one_shot": ("disclose", "remedy", "solve", "to_efg"),
    "sim.experiments.run": ("run",),
    "sim.experiments.tournament": ("tournament",),
    "base.metrics": ("Metric",),
    "sim.model": ("ReportingModel",),
    "sim.results": ("Result",),
    "sim.stored": ("read",),
    "sim.sweeps": ("sweep",),
    "views.report": ("figures", "report"),
}

__all__ = [
    "Aggregator",
    "Between",
    "ConceptClass",
    "CrowdLabeler",
    "CrowdPolicy",
    "Game",
    "Group",
    "InputError",
    "Items",
    "Labeler",
    "LabelerPolicy",
    "LabelerView",
    "LearnerPolicy",
    "Lottery",
    "Mechanism",
    "Metric",
    "OneOf",
    "Poll",
    "Pool",
    "Ranker",
    "Reporter",
    "ReporterPolicy",
    "ReporterSpaces",
    "ReportingGame",
    "ReportingModel",
    "Result",
    "Role",
    "Rule",
    "Scenario",
    "SignalingLearnerPolicy",
    "SignalingRule",
    "SignalingUser",
    "SignalingUserPolicy",
    "User",
    "UserPolicy",
    "UserView",
    "View",
    "Voter",
    "VoterPolicy",
    "__version__",
    "audit",
    "build_model",
    "compare",
    "disclose",
    "figures",
    "gym_env",
    "load",
    "parallel_env",
    "read",
    "remedy",
    "report",
    "run",
    "solve",
    "sweep",
    "to_efg",
    "tournament",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"misreport.{module}"), name)
    raise AttributeError(f"module 'misreport' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
