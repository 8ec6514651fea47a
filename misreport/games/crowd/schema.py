"""The keys of a crowd's scenario."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from misreport.agents.policies.base import Policy
from misreport.base import limits
from misreport.base.errors import InputError, blame
from misreport.base.ranges import Count, Few, NonNegative, Positive, Share, Whole
from misreport.games.crowd.policies import CrowdPolicy
from misreport.mechanisms.crowds.aggregator import Aggregator
from misreport.mechanisms.training.refits import RefittedModel
from misreport.scenarios.mechanisms import check_mechanisms
from misreport.scenarios.picking import Picked
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.schema import (
    ColumnKey,
    ColumnKeys,
    Event,
    File,
    Label,
    LabelColumns,
    OpenTable,
    Prose,
    Scenario,
    distinct,
)
from misreport.scenarios.section import Section, by_key

Classes = Annotated[list[Label], Field(min_length=1, max_length=limits.CLASSES.most)]
GeneratedClasses = Annotated[list[Prose], Field(min_length=2, max_length=limits.CLASSES.most)]
Attacks = Annotated[list[str], Field(min_length=1)]
AttackerShares = Annotated[list[Annotated[Share, Field(gt=0)]], Field(min_length=1, max_length=100)]
KnownShares = Annotated[list[Annotated[Share, Field(gt=0, lt=1)]], Field(max_length=100)]
# From Python, an object with crowd-kit's `fit_predict` may stand for a name.
MechanismKey = Annotated[
    str,
    BeforeValidator(
        lambda given: Aggregator.wrapping(given) if hasattr(given, "fit_predict") else given
    ),
]


class TruthFile(Layout):
    """With no `path`, it is a column of the labels' own table."""

    path: str | None = None
    item: ColumnKeys | None = None
    label: ColumnKey | None = None


class LabelFile(LabelColumns):
    path: str
    classes: Classes | None = None
    repeats: Literal["last", "first", "refuse"] = "last"
    truth: TruthFile | None = None

    def missing_cells(self) -> set[str]:
        return super().missing_cells() - ({"?"} if "?" in (self.classes or ()) else set())

    @model_validator(mode="after")
    def _classes_differ(self) -> Self:
        distinct("classes", [str(name).casefold() for name in self.classes or ()])
        return self


class Generated(Section):
    """Labelers of uneven skill and workload, some of whom guess."""

    generator: Literal["skills"]
    items: Count = 600
    labelers: Count = 60
    per_item: Few = 5
    classes: GeneratedClasses = ["a", "b", "c"]
    accuracy: Annotated[Share, Field(gt=0, lt=1)] = 0.75
    careless: Share = 0.1
    seed: Whole = 0

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        distinct("classes", self.classes)
        limits.CROWD_LABELS.check(self.items * self.per_item, "Lower `items` or `per_item`.")
        limits.AGENTS.check(self.labelers, "Lower `labelers`.")
        return self


class Labelers(Picked):
    family: ClassVar[Any] = CrowdPolicy


class Payment(Section):
    """All are by the label. `stake` is what it is worth to a labeler to see its own adopted."""

    kind: Literal["flat", "output-agreement", "known-items", "correlated-agreement"] = "flat"
    rate: NonNegative = 1.0
    effort: NonNegative = 0.1
    stake: NonNegative = 0.0


class Prices(Section):
    """Of one more label from the crowd, and of an item's verified answer."""

    label: Positive
    answer: Positive


Way = Literal["chosen", "shares", "capped", "without-suspects"]


class Learner(File):
    """A table of the items, and the classifier that is trained on their labels."""

    item: ColumnKeys | None = None
    text: ColumnKey | None = None
    features: list[ColumnKey] = []
    segments: list[ColumnKey] = []
    positive: Label | None = None
    training: Way = "chosen"
    model: RefittedModel = "logistic"
    penalty: Positive | None = None
    device: str = "cpu"
    seed: Whole = 0


class Stress(Section):
    attacks: Attacks = ["flip", "push", "random", "copy", "collude", "sleeper"]
    shares: AttackerShares = [0.1, 0.2, 0.3, 0.4, 0.5]
    gold: KnownShares = [0.01, 0.02, 0.05, 0.1, 0.2]
    tolerance: Annotated[Share, Field(gt=0)] = 0.05
    labels: Count = 10_000
    mechanisms: Annotated[list[MechanismKey], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        for key, family in (("attacks", CrowdPolicy), ("mechanisms", Aggregator)):
            with blame(key):
                for name in getattr(self, key) or ():
                    family.find(name)
        return self


class CrowdEvent(Event):
    play_keys = (*Event.play_keys, "mechanism", "mechanism_options")

    mechanism: MechanismKey | None = None
    mechanism_options: OpenTable | None = None


class CrowdScenario(Scenario):
    spelt_out = ("mechanism", "gold")
    forms = {"profile": ("path", "generator")}

    rounds: Count = 1
    profile: Annotated[LabelFile | Generated, by_key(path=LabelFile, generator=Generated)]
    mechanism: MechanismKey = "auto"
    mechanism_options: OpenTable = {}
    gold: Share = 0.0
    payment: Payment | None = None
    prices: Prices | None = None
    learner: Learner | None = None
    stress: Stress = Stress()
    labelers: Annotated[list[Labelers], Field(min_length=1)] = [Labelers()]
    events: list[CrowdEvent] = []  # type: ignore[assignment]

    @property
    def has_truth(self) -> bool:
        return isinstance(self.profile, Generated) or self.profile.truth is not None

    def mechanisms(self) -> list[str]:
        """Those that a solution, an audit or a comparison covers unasked."""
        usual = [name for name, member in Aggregator.known().items() if member.built_in]
        return list(dict.fromkeys([*(self.stress.mechanisms or usual), self.mechanism]))

    def create_mechanism(self, name: str) -> Aggregator:
        """The scenario's own mechanism has the scenario's options, and any other its defaults."""
        return Aggregator.create(name, self.mechanism_options if name == self.mechanism else {})

    @model_validator(mode="after")
    def _time_to_learn(self) -> Self:
        """Real labels need one round, but labelers who learn get as many as in any game."""
        kinds = (CrowdPolicy.find(group.policy) for group in self.labelers)
        if "rounds" not in self.model_fields_set and any(
            k.learn is not Policy.learn for k in kinds
        ):
            vars(self)["rounds"] = Scenario.model_fields["rounds"].default
        return self

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        check_mechanisms(Aggregator, self.mechanism, self.mechanism_options, self.events)
        if self.gold and not self.has_truth:
            raise InputError("known items need their answers. Give profile.truth.", ["gold"])
        if self.payment and self.payment.kind == "known-items" and not self.gold:
            raise InputError(
                "this payment needs known items. Set `gold` above 0.", ["payment.kind"]
            )
        return self
