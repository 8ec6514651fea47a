"""The keys of a vote or a labeling scenario."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from misreport.base.errors import InputError, blame, listing
from misreport.base.ranges import Count, NonNegative, Number, Positive, Share
from misreport.games.committee.generators import Generator
from misreport.games.committee.policies.base import LabelerPolicy
from misreport.mechanisms.classification.concepts import ConceptClass
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.training.classifiers import Classifier
from misreport.scenarios.mechanisms import check_mechanisms
from misreport.scenarios.picking import Picked
from misreport.scenarios.schema import (
    ColumnKey,
    ColumnKeys,
    Event,
    File,
    Label,
    LabelColumns,
    Name,
    OpenTable,
    Scenario,
)
from misreport.scenarios.section import Section, by_key, one_of

Votes = Annotated[int, Field(strict=True, ge=0, le=10**12)]


def _file_or_inline(given: Any) -> str:
    filed = isinstance(given, File) or (isinstance(given, dict) and "path" in given)
    return "file" if filed else "inline"


class Corpus(File):
    """Labelled examples: texts, or rows of features."""

    text: ColumnKey | None = None
    label: ColumnKey | None = None
    positive: Label | None = None


class FeatureFile(File):
    item: ColumnKeys | None = None
    text: ColumnKey | None = None
    topic: ColumnKey | None = None


class WeightFile(File):
    labeler: ColumnKeys | None = None
    weight: ColumnKey | None = None


class TruthFile(File):
    item: ColumnKeys | None = None
    label: ColumnKey | None = None
    positive: Label | None = None


class Edges(Section):
    edges: list[Annotated[list[Any], Field(min_length=2, max_length=3)]]


Values = Annotated[
    list[str] | list[float],
    one_of(
        lambda given: "text" if isinstance(given, list) and str in map(type, given) else "numbers",
        text=list[Name],
        numbers=list[Number],
    ),
]
Features = Annotated[
    FeatureFile | dict[str, list[Any]],
    one_of(_file_or_inline, file=FeatureFile, inline=dict[str, Values]),
]
Weights = Annotated[
    WeightFile | dict[str, float],
    one_of(_file_or_inline, file=WeightFile, inline=dict[str, Positive]),
]


class People(Section):
    names: list[Name] | None = None
    departments: list[Name] | None = None


class Weighted(People):
    weights: list[Positive] | None = None


class Counts(People):
    counts: Annotated[list[tuple[Votes, Votes]], Field(min_length=1)]


class CountFile(File):
    name: ColumnKeys | None = None
    yes: ColumnKey | None = Field(None, alias="for")
    no: ColumnKey | None = Field(None, alias="against")


class Labels(Weighted):
    labels: Annotated[list[Annotated[list[Share], Field(min_length=1)]], Field(min_length=1)]
    items: list[Name] | None = None
    features: Features | None = None
    positive: Name = "yes"


class Rankings(Weighted):
    rankings: Annotated[list[list[Name]], Field(min_length=1)]


class Locations(Weighted):
    locations: Annotated[list[Name], Field(min_length=1)]
    graph: Annotated[File | Edges, one_of(_file_or_inline, file=File, inline=Edges)]


class LabelFile(LabelColumns):
    path: str
    positive: Label | None = None
    weights: Weights | None = None
    features: Features | None = None
    truth: TruthFile | None = None
    labelers: Annotated[list[Name], Field(min_length=1)] | None = None
    committee: Count | None = None
    sparse: Literal["refuse", "shared", "keep"] = "refuse"


class Generated(Section):
    """A generator, with its options as further keys."""

    model_config = ConfigDict(extra="allow")
    generator: str
    corpus: Corpus | None = None

    @model_validator(mode="after")
    def _options_fit(self) -> Self:
        Generator.find(self.generator).check(self.model_extra or {})
        return self


class Concepts(LabelColumns):
    """A concept class, with its options as further keys."""

    model_config = ConfigDict(extra="allow")
    kind: str
    path: str | None = None
    positive: Label | None = None
    train: Corpus | None = None

    @model_validator(mode="before")
    @classmethod
    def _classifier_by_name(cls, given: Any) -> Any:
        if isinstance(given, dict) and hasattr(given.get("model"), "fit"):
            with blame("model"):
                return given | {"model": Classifier.wrapping(given["model"])}
        return given

    @model_validator(mode="after")
    def _options_fit(self) -> Self:
        ConceptClass.find(self.kind).check(self.model_extra or {})
        if self.path is not None and (self.kind != "explicit" or self.model_extra):
            raise InputError('`path` goes with kind = "explicit", in place of `rows`.')
        return self


class Labelers(Picked):
    family: ClassVar[Any] = LabelerPolicy


class CommitteeEvent(Event):
    play_keys = (*Event.play_keys, "mechanism", "mechanism_options")

    mechanism: str | None = None
    mechanism_options: OpenTable | None = None
    lying_cost: NonNegative | None = None


class Sampling(Section):
    size: Count
    epsilon: Annotated[float, Field(strict=True, ge=1e-4, le=1)] = 0.1


class CommitteeScenario(Scenario):
    spelt_out = ("mechanism",)
    forms = {"profile": ("counts", "labels", "rankings", "locations", "path", "generator")}
    selectors = ("concepts.kind", "profile.generator")

    profile: Any
    mechanism: str = "erm"
    mechanism_options: OpenTable = {}
    lying_cost: NonNegative = 0.0
    sampling: Sampling | None = None
    labelers: Annotated[list[Labelers], Field(min_length=1)] = [Labelers()]
    events: list[CommitteeEvent] = []  # type: ignore[assignment]

    def mechanisms(self) -> list[str]:
        """Those that a solution, an audit or a comparison covers unasked."""
        known = Mechanism.known().items()
        able = {name: rule for name, rule in known if rule.standard and self.game in rule.games}
        usual = [name for name, rule in able.items() if not rule.needs_options()]
        return list(dict.fromkeys([*usual, self.mechanism]))

    def create_mechanism(self, name: str) -> Mechanism:
        """The scenario's own mechanism has the scenario's options, and any other its defaults."""
        return Mechanism.create(name, self.mechanism_options if name == self.mechanism else {})

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        check_mechanisms(Mechanism, self.mechanism, self.mechanism_options, self.events)
        able = [name for name, rule in Mechanism.known().items() if self.game in rule.games]
        named = {f"events.{number}": event.mechanism for number, event in enumerate(self.events)}
        for key, name in ({"mechanism": self.mechanism} | named).items():
            if name and name not in able:
                raise InputError(
                    f"{key}: {name!r} is not for the {self.game} game. Use {listing(able)}."
                )
        if sum(group.takes_the_rest for group in self.labelers) > 1:
            raise InputError("labelers: give all groups but one a `count`, `share` or `members`.")
        if isinstance(self.profile, Generated):
            game = Generator.find(self.profile.generator).game
            if game != self.game:
                raise InputError(f'profile.generator: this one needs game = "{game}".')
        return self


VoteProfile = Annotated[
    Counts | CountFile | Generated, by_key(counts=Counts, path=CountFile, generator=Generated)
]
LabelingProfile = Annotated[
    Labels | LabelFile | Rankings | Locations | Generated,
    by_key(
        labels=Labels, path=LabelFile, rankings=Rankings, locations=Locations, generator=Generated
    ),
]


class VoteScenario(CommitteeScenario):
    profile: VoteProfile


class LabelingScenario(CommitteeScenario):
    profile: LabelingProfile
    concepts: Concepts | None = None
