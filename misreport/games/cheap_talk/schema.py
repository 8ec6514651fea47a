"""The keys of a cheap-talk scenario."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from misreport.base import limits
from misreport.base.errors import InputError, blame
from misreport.base.ranges import Count, Few, NonNegative, Number, Positive, Share, Whole
from misreport.games.cheap_talk.policies.base import LearnerPolicy, UserPolicy
from misreport.mechanisms.training import Trainer
from misreport.mechanisms.training.classifiers import Classifier, ModelKey
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.schema import (
    ChecksSection,
    ColumnKey,
    Event,
    Group,
    Label,
    Scenario,
)
from misreport.scenarios.section import Section, by_key, one_of, shape_of

LEAST_NOISE = 0.001


def _solvable(noise: float) -> float:
    if noise and not LEAST_NOISE <= noise <= 100:
        raise ValueError(f"must be 0, or from {LEAST_NOISE} to 100; got {noise:g}.")
    return noise


Noise = Annotated[NonNegative, AfterValidator(_solvable)]
Vector = Annotated[list[Number], Field(min_length=1)]
Point = Annotated[
    list[float] | float,
    one_of(lambda given: "list" if isinstance(given, list) else "one", list=Vector, one=Number),
]
Interval = Annotated[list[Number], Field(min_length=2, max_length=2)]


class Support(Section):
    support: Annotated[list[Point], Field(min_length=1)]
    probs: list[Share] | None = None

    @model_validator(mode="after")
    def _is_a_distribution(self) -> Self:
        limits.SUPPORT.check(len(self.support), "Round the support.")
        if len({len(point) if isinstance(point, list) else 1 for point in self.support}) > 1:
            raise InputError("support: its points differ in length. Give all the same length.")
        if self.probs is not None and len(self.probs) != len(self.support):
            raise InputError(f"probs: give one for each of the {len(self.support)} support points.")
        if self.probs is not None and abs(sum(self.probs) - 1) > 1e-6:
            raise InputError(f"probs: they sum to {sum(self.probs):.8g}. Make them sum to 1.")
        return self


class Family(Section):
    """A scipy.stats continuous distribution with its parameters."""

    distribution: str
    params: dict[str, Number] = {}


class Distribution(Family):
    truncate: Interval | None = None


class Component(Family):
    weight: Positive = 1.0


class Mixture(Section):
    mixture: Annotated[list[Component], Field(min_length=1, max_length=100)]
    truncate: Interval | None = None


class Spherical(Section):
    spherical: Literal["normal", "ball"]
    mean: Annotated[list[Number], Field(min_length=2, max_length=limits.FEATURES.most)]
    scale: Positive = 1.0


class Data(Layout):
    path: str | None = None
    dataset: str | None = None
    target: ColumnKey | None = None
    features: list[ColumnKey] | None = None
    drop: list[ColumnKey] = []
    positive: Label | None = None
    continuous: bool | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.path is None) == (self.dataset is None):
            raise InputError("give either `path` or `dataset`.")
        return self


class Bootstrapped(Section):
    data: Data
    model: ModelKey = "logistic"
    draws: Annotated[int, Field(strict=True, ge=2, le=limits.SUPPORT.most)] = 200
    rows: Count | None = None
    holdout: Annotated[float, Field(strict=True, ge=0, le=0.9)] | None = None
    class_weight: Literal["balanced"] | None = None
    device: str = "cpu"
    seed: Whole = 0
    by: ColumnKey | None = None
    spread: Annotated[NonNegative, Field(le=5)] | None = None
    time: ColumnKey | None = None
    verified: ColumnKey | None = None
    score: ColumnKey | None = None

    @property
    def is_lending(self) -> bool:
        """Whether it has a key that only lending knows."""
        given = (key is not None for key in (self.by, self.spread, self.score))
        return any(given) or self.model in Classifier.known()

    @property
    def folds(self) -> int:
        """In lending, each is held out in turn."""
        return min(max(round(1 / (self.holdout or 0.2)), 3), 10)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.by is not None and self.spread is not None:
            raise InputError("give `by` for real groups or `spread` for generated ones, not both.")
        for key in ("time", "verified"):
            if getattr(self, key) is not None and self.by is None:
                raise InputError("this needs real suppliers. Name their column in `by`.", [key])
        if self.score is not None and self.model != "logistic":
            raise InputError("give `score` for a score that you have, or `model`, not both.")
        if self.model in Classifier.known() and self.class_weight:
            raise InputError("set this on your classifier itself.", ["class_weight"])
        with blame("model"):
            if self.model not in Classifier.known():
                Trainer.find(self.model)
        return self


class Size(Section):
    """A signed size along the conflict axis, as a length or in prior standard deviations."""

    sd: Number | None = None
    norm: Number | None = None

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if (self.sd is None) == (self.norm is None):
            raise InputError("give either `sd` or `norm`.")
        return self


Direction = Annotated[
    list[float] | str,
    one_of(
        lambda given: "list" if isinstance(given, list) else "name",
        list=Vector,
        name=Literal["lenient", "random"],
    ),
]


class Directed(Size):
    direction: Direction | None = None
    seed: Whole = 0
    approvals: Annotated[Number, Field(gt=-1, lt=1)] | None = None
    where: dict[str, Any] = {}

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if [self.sd, self.norm, self.approvals].count(None) != 2:
            raise InputError("give either `sd` or `norm`, or for a table `approvals`.")
        if self.where and (self.approvals is None or self.direction is not None):
            raise InputError("`where` goes with `approvals`, and sets the direction itself.")
        return self


Amount = Annotated[
    float | str,
    one_of(lambda given: "column" if isinstance(given, str) else "one", column=str, one=Positive),
]


class Stakes(Section):
    """What approving a row gains if it is of the positive class, and loses if it is not.

    Each is a number, or the name of a column.
    """

    gain: Amount
    loss: Amount
    segments: list[ColumnKey] = []


def _group_bias(given: Any) -> str:
    drawn = isinstance(given, Family) or (isinstance(given, dict) and "distribution" in given)
    return "drawn" if drawn else shape_of(given)


Prior = Annotated[
    Support | Distribution | Mixture | Spherical | Bootstrapped,
    by_key(
        support=Support,
        distribution=Distribution,
        mixture=Mixture,
        spherical=Spherical,
        data=Bootstrapped,
    ),
]
Bias = Annotated[
    float | list[float] | Directed, one_of(shape_of, single=Number, list=Vector, table=Directed)
]
LaterBias = Annotated[
    float | list[float] | Size, one_of(shape_of, single=Number, list=Vector, table=Size)
]
GroupBias = Annotated[
    float | list[float] | Size | Family,
    one_of(_group_bias, single=Number, list=Vector, table=Size, drawn=Family),
]


class Users(Group):
    family: ClassVar[Any] = UserPolicy
    policy: str = "equilibrium"
    count: Whole = 200
    bias: GroupBias | None = None


class Learners(Group):
    family: ClassVar[Any] = LearnerPolicy
    policy: str = "equilibrium"
    count: Count = 1


class TalkEvent(Event):
    bias: LaterBias | None = None
    noise: Noise | None = None


class Matching(Section):
    kind: Literal["fixed", "random", "utility"] = "fixed"
    rate: Share = 0.1
    exploration: Share = 0.05


class TalkScenario(Scenario):
    spelt_out = ("noise",)
    forms = {"prior": ("support", "distribution", "mixture", "spherical", "data")}

    prior: Prior
    bias: Bias
    stakes: Stakes | None = None
    checks: ChecksSection | None = None
    bias_side: Literal["user", "learner"] = "user"
    noise: Noise = 0.0
    disclosure: Literal["lifted", "cells", "search", "split"] = "lifted"
    cells: Few = 4
    tolerance: Share = 0.0
    users: list[Users] = [Users()]
    learners: Annotated[list[Learners], Field(min_length=1)] = [Learners()]
    matching: Matching = Matching()
    events: list[TalkEvent] = []  # type: ignore[assignment]

    @model_validator(mode="after")
    def _few_learners(self) -> Self:
        with blame("learners"):
            limits.LEARNERS.check(sum(group.count for group in self.learners), "Lower `count`.")
        return self

    @model_validator(mode="after")
    def _decisions_have_rows(self) -> Self:
        if self.decides:
            key = "stakes" if self.stakes else "bias.approvals" if self.asks else "prior"
            if not isinstance(self.prior, Bootstrapped):
                raise InputError("this needs rows to approve. Give a table in prior.data.", [key])
            if self.prior.holdout == 0:
                raise InputError(
                    "decisions are scored on held-out rows. Raise it.", ["prior.holdout"]
                )
        return self

    @property
    def asks(self) -> bool:
        """Whether the bias is given in approvals."""
        return getattr(self.bias, "approvals", None) is not None

    @property
    def decides(self) -> bool:
        """Whether models approve or refuse rows, each for its own supplier."""
        return self.stakes is not None or self.asks or getattr(self.prior, "is_lending", False)

    @property
    def has_other_biases(self) -> bool:
        """Whether any group or event has a bias of its own."""
        biases = [group.bias for group in self.users] + [event.bias for event in self.events]
        return any(bias is not None for bias in biases)

    def shortcuts(self) -> dict[str, Any]:
        few_models = {"prior.draws": 2, "prior.seed": 0}
        # Whether a shift in approvals can be reached depends on the models.
        quick = isinstance(self.prior, Bootstrapped) and not self.asks
        return super().shortcuts() | (few_models if quick else {})
