"""The keys of a leaderboard's scenario."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from misreport.base import limits
from misreport.base.errors import InputError, blame
from misreport.base.ranges import Count, NonNegative, Share, Whole
from misreport.games.leaderboard.policies import VoterPolicy
from misreport.mechanisms.leaderboard.rankers import Ranker
from misreport.scenarios.mechanisms import check_mechanisms
from misreport.scenarios.picking import Picked
from misreport.scenarios.readers.layout import Several
from misreport.scenarios.schema import ColumnKey, Event, File, Name, OpenTable, Prose, Scenario
from misreport.scenarios.section import Section, by_key

FEWEST_RESAMPLES = 100
Spread = Annotated[NonNegative, Field(le=5)]
# From Python, a function from a DataFrame of votes to scores may stand for a name.
MechanismKey = Annotated[
    str, BeforeValidator(lambda given: Ranker.wrapping(given) if callable(given) else given)
]


class VoteFile(File):
    """A column that is left out is found by its heading. With false, it is not looked for."""

    left: ColumnKey | None = None
    right: ColumnKey | None = None
    winner: ColumnKey | None = None
    loser: ColumnKey | None = None
    left_wins: ColumnKey | None = None
    right_wins: ColumnKey | None = None
    left_score: ColumnKey | None = None
    right_score: ColumnKey | None = None
    ties: Literal[False] | str | Whole | None = None
    voter: Literal[False] | str | Whole | None = None
    count: Literal[False] | str | Whole | None = None
    words: dict[Literal["left", "right", "tie"], Several[Prose]] | None = None


class Generated(Section):
    """Contestants of evenly spaced strength, and voters of uneven taste and workload."""

    generator: Literal["scores"]
    contestants: Annotated[Count, Field(ge=2)] = 12
    voters: Count = 150
    votes: Count = 6000
    spread: Spread = 2.0
    tastes: Spread = 0.3
    ties: Share = 0.2
    seed: Whole = 0

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        limits.CONTESTANTS.check(self.contestants, "Lower `contestants`.")
        limits.VOTES.check(self.votes, "Lower `votes`.")
        limits.ENCODED.check(self.voters * self.contestants, "Lower `voters`.")
        if self.votes < self.voters:
            raise InputError("each voter needs a vote. Raise `votes`, or lower `voters`.")
        return self


class Voters(Picked):
    family: ClassVar[Any] = VoterPolicy


class Target(Section):
    """Whom attackers move, and to which place in an audit."""

    contestant: Name
    place: Count = 1


class Stress(Section):
    share: Annotated[Share, Field(gt=0, le=0.25)] = 0.1
    mechanisms: list[MechanismKey] | None = None


class LeaderboardEvent(Event):
    play_keys = (*Event.play_keys, "mechanism", "mechanism_options")

    mechanism: MechanismKey | None = None
    mechanism_options: OpenTable | None = None


class LeaderboardScenario(Scenario):
    spelt_out = ("mechanism",)
    forms = {"profile": ("path", "generator")}

    rounds: Count = 10
    profile: Annotated[VoteFile | Generated, by_key(path=VoteFile, generator=Generated)]
    mechanism: MechanismKey = "bradley-terry"
    mechanism_options: OpenTable = {}
    smoothing: Annotated[NonNegative, Field(le=1e6)] = 0.0
    recognition: Share = 1.0
    resamples: Annotated[Whole, Field(le=100_000)] = 1000
    target: Target | None = None
    stress: Stress = Stress()
    voters: Annotated[list[Voters], Field(min_length=1)] = [Voters()]
    events: list[LeaderboardEvent] = []  # type: ignore[assignment]

    def ranker(self, name: str = "") -> Ranker:
        """The scenario's own mechanism has the scenario's options, and any other its defaults."""
        name = name or self.mechanism
        return Ranker.create(name, self.mechanism_options if name == self.mechanism else {})

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        check_mechanisms(Ranker, self.mechanism, self.mechanism_options, self.events)
        with blame("stress.mechanisms"):
            for name in self.stress.mechanisms or ():
                Ranker.find(name)
        if 0 < self.resamples < FEWEST_RESAMPLES:
            raise InputError(f"give {FEWEST_RESAMPLES} or more, or 0 for none.", ["resamples"])
        return self
