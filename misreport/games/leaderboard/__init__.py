"""A leaderboard: voters compare contestants in pairs, and a mechanism ranks the contestants."""

from collections.abc import Mapping
from typing import Any

from misreport.base.errors import InputError, listing
from misreport.base.game import Changes, Focus, ReportingGame, Role, deferred
from misreport.base.metrics import Metric
from misreport.games.leaderboard.schema import LeaderboardScenario


class Leaderboard(ReportingGame, built_in=True):
    """Voters say which of two contestants is better, and a mechanism ranks the contestants."""

    name = "leaderboard"
    scenario = LeaderboardScenario
    roles = (Role("voters", "voter", strategic="steer"),)
    metrics = {
        "displacement": Metric(
            "Displacement", "places", "How far the mean contestant is from its honest place.", -1
        ),
        "gain": Metric(
            "Partisans' gain", "places", "How far favourites rise and rivals fall, on average."
        ),
        "leader_kept": Metric("Leader kept", "% of rounds", "The honest leader is still first.", 1),
        "changed": Metric("False votes", "% of votes", "Changed, or cast from a fresh account."),
    }
    focus = Focus(replay=("displacement", "changed"), convergence=("displacement", "gain"))
    trial_keys = {
        "profile": {"generator": "scores", "contestants": 5, "voters": 12, "votes": 300},
        "voters": [{}],
    }

    model = deferred(f"{__name__}.model:LeaderboardModel")
    findings = deferred(f"{__name__}.findings:LeaderboardFindings")
    display = deferred(f"{__name__}.figures:LeaderboardDisplay")
    dashboard = deferred(f"{__name__}.controls:LeaderboardControls")
    spaces = deferred(f"{__name__}.spaces:SPACES")
    solve = deferred(f"{__name__}.solve:SOLVE")
    audit = deferred(f"{__name__}.audit:LeaderboardAudit")
    stress_test = deferred(f"{__name__}.stress:STRESS_TEST")

    def command(self, name: str, purpose: str = "") -> Any:
        if name == "tournament":
            raise InputError(
                "a tournament gives all voters one policy, and no mechanism resists them all. "
                "Use `compare`, which plays each attack by some of them against each mechanism. "
                f"The leaderboard game has: {listing(self.typed_commands())}."
            )
        return super().command(name, purpose)

    def usual_arms(self, scenario: LeaderboardScenario) -> Mapping[str, Changes]:
        """For a sweep: each mechanism, facing the scenario's own voters."""
        from misreport.games.leaderboard.profiles import profile_of

        return {name: {"mechanism": name} for name in profile_of(scenario).rankers(scenario)}
