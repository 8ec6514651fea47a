"""From a cheap-talk scenario to the game that its players know, and the types that nature draws."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from misreport.base.arrays import TIE, Array, read_only, without_rounding
from misreport.base.errors import InputError, blame, listing, unknown
from misreport.games.cheap_talk import schema
from misreport.games.cheap_talk.dataset import Dataset
from misreport.games.cheap_talk.lending.approvals import Conversion, converted, raising, segment_of
from misreport.games.cheap_talk.lending.decisions import Decisions
from misreport.games.cheap_talk.lending.suppliers import suppliers_of
from misreport.games.cheap_talk.trained import TrainedTable, train
from misreport.mechanisms.cheap_talk.axis import Axis
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.dependence import explained_by_z, tuned_ridge
from misreport.mechanisms.cheap_talk.game import DISCRETISED, Game
from misreport.mechanisms.cheap_talk.priors import Cloud, Density, Prior, Sphere
from misreport.mechanisms.remedies import Checks
from misreport.scenarios.memory import fingerprint, remembered

# The keys that make the game, as opposed to how it is played.
GAME_KEYS = (
    "prior", "bias", "bias_side", "noise", "disclosure", "cells", "tolerance", "stakes", "checks",
)  # fmt: skip
Source = Decisions | TrainedTable | None  # of a prior that comes from a table


@dataclass(frozen=True, eq=False)
class Talk:
    """`sign` is −1 when the bias is the learner's: its users then want that much less than it.

    A line is not turned, so there `heading` is −1 when the conflict axis points down it.
    """

    game: Game
    axis: Axis
    nature: Prior
    sign: float
    heading: float
    trained: TrainedTable | None
    truncated: bool
    decisions: Decisions | None = None
    conversion: Conversion | None = None
    _variants: dict[tuple[float, float], Game] = field(default_factory=dict)

    def biases(self, bias: Any, count: int, rng: np.random.Generator) -> Array:
        """A group's or an event's bias, as one row for each of `count` users."""
        biases = np.zeros((count, len(self.game.prior.mean)))
        if isinstance(bias, list):
            biases[:] = self.axis.turn(_vector(bias, biases.shape[1]))
        elif isinstance(bias, schema.Family):
            biases[:, 0] = self.heading * frozen(bias).rvs(count, random_state=rng)
        else:
            biases[:, 0] = self.heading * _size(bias, self.game.prior)
        return self.sign * biases

    def game_after(self, game: Game, event: schema.TalkEvent) -> Game:
        """The game after an event, solved once however many runs reach it."""
        bias, noise = game.bias, game.noise if event.noise is None else event.noise
        if event.bias is not None:
            vector = self.biases(event.bias, 1, np.random.default_rng(0))[0]
            if np.linalg.norm(vector[1:]) > 1e-9 * np.linalg.norm(vector):
                raise InputError("bias: an event may change its size but not its direction.")
            bias = float(vector[0])
        self._variants.setdefault((self.game.bias, self.game.noise), self.game)
        return self._variants.setdefault((bias, noise), replace(game, bias=bias, noise=noise))

    @cached_property
    def blind_loss(self) -> float:
        """What ignoring the reports loses on the conflict axis: the prior variance, if the
        learner's prior is nature's own."""
        return self.nature.line.variance + (self.nature.mean[0] - self.game.prior.mean[0]) ** 2

    @cached_property
    def explained_by_z(self) -> float | None:
        """The share of the disputed part's variance that the rest of a model gives away."""
        prior = self.game.prior
        if not isinstance(prior, Cloud) or not prior.line.variance:
            return None
        return explained_by_z(prior, np.zeros(len(prior.points), dtype=int)) / prior.line.variance

    @cached_property
    def clue(self) -> Array | None:
        """The direction of the undisputed part that says most about the disputed part."""
        prior = self.game.prior
        if not isinstance(prior, Cloud) or len(prior.points) < 3:
            return None
        agreed = prior.points[:, 1:] - prior.mean[1:]
        if not agreed.any():
            return None
        return tuned_ridge(agreed, prior.points[:, 0])[0]

    def deployed(self, estimates: Array, biases: Array) -> Array:
        """A biased learner adds its bias to its estimate, and users want that much less."""
        return estimates if self.sign > 0 else estimates - biases

    def information(self, axis_loss: float) -> float:
        """In expectation over nature's types."""
        return information(axis_loss, self.blind_loss)

    @property
    def dataset(self) -> Dataset | None:
        source = self.decisions.loans if self.decisions else self.trained
        return source.dataset if source else None

    def notes(self) -> list[str]:
        """What was read, and what was assumed in making the prior."""
        notes = list(self.dataset.notes) if self.dataset else []
        notes += self.decisions.suppliers.notes if self.decisions else []
        if self.decisions:
            notes.append("Rows are scored while held out, and intervals allow for their chance.")
        line = self.game.prior.line
        if isinstance(line, ContinuousPrior) and self.truncated:
            notes.append(f"The prior is truncated to {line.ends[0]:.6g} to {line.ends[1]:.6g}.")
        if isinstance(line, ContinuousPrior) and self.game.noise:
            notes.append(f"Under noise the solver discretises the prior to {DISCRETISED} types.")
        if self.game.prior.across and self.game.disclosure == "lifted":
            notes.append(
                "The equilibrium assumes that the undisputed part of a model says nothing of the "
                "disputed part."
                + (f" Here it explains {leak:.0%} of it." if (leak := self.explained_by_z) else "")
            )
        if self.sign < 0:
            notes.append("The bias is the learner's: it adds it to its estimate of the truth.")
        return notes

    def warnings(self) -> list[str]:
        return list(self.dataset.warnings) if self.dataset else []


def information(axis_loss: float, blind_loss: float) -> float:
    """The share of the loss from ignoring the reports that is avoided, on the same types."""
    share = float(1 - axis_loss / blind_loss) if blind_loss else np.nan
    return 0.0 if abs(share) < TIE else share


def talk_of(scenario: schema.TalkScenario) -> Talk:
    return remembered(fingerprint(scenario, *GAME_KEYS), lambda: _build(scenario))


def _build(scenario: schema.TalkScenario) -> Talk:
    section, bias = scenario.prior, scenario.bias
    trained = decisions = conversion = None
    if isinstance(section, schema.Bootstrapped) and scenario.decides:
        fitting = partial(suppliers_of, section, scenario.files)
        suppliers = remembered(f"suppliers {fingerprint(scenario, 'prior')}", fitting)
        decisions = Decisions(suppliers, scenario.stakes)
    elif isinstance(section, schema.Bootstrapped):
        training = partial(train, section, scenario.files)
        trained = remembered(f"models {fingerprint(scenario, 'prior')}", training)
    if decisions and scenario.asks and isinstance(bias, schema.Directed):
        direction, conversion = _in_approvals(bias, decisions)
        bias = conversion.size
    else:
        with blame("bias"):
            direction = _direction(bias, section, decisions or trained)
    axis = Axis(direction)
    with blame("prior"):
        prior, nature = _priors(scenario, axis, decisions or trained)
    size = float(np.linalg.norm(bias)) if isinstance(bias, list) else _size(bias, prior)
    heading = -1.0 if len(direction) == 1 and direction[0] < 0 else 1.0
    sign = 1.0 if scenario.bias_side == "user" else -1.0
    options = scenario.noise, scenario.disclosure, scenario.cells, scenario.tolerance
    game = Game(prior, sign * heading * size + 0.0, *options)
    if decisions:
        game = replace(game, history="types" if decisions.suppliers.are_known else "score")
    if scenario.checks is not None:
        # With stakes a check costs profit, and the solvers count in squared distance.
        rate = (decisions and decisions.exchange_rate(axis.direction * size)) or 1.0
        game = replace(game, checks=Checks(scenario.checks.cost / rate, scenario.checks.fine))
    for shared in (prior.mean, getattr(prior, "points", prior.mean), game.bias_vector):
        read_only(shared)
    return Talk(
        game, axis, nature, sign, heading, trained, _truncated(section), decisions, conversion
    )


def _in_approvals(bias: schema.Directed, decisions: Decisions) -> tuple[Array, Conversion]:
    with blame("bias.where"):
        members = segment_of(decisions.loans, bias.where)
    if bias.direction is None:
        with blame("bias.where"):
            direction = raising(decisions, members)
    else:
        with blame("bias"):
            direction = _direction(bias, None, decisions)
    with blame("bias.approvals"):
        return direction, converted(decisions, Axis(direction).direction, members, bias)


def _truncated(section: Any) -> bool:
    if isinstance(section, schema.Distribution | schema.Mixture):
        parts = getattr(section, "mixture", [section])
        return bool(section.truncate) or any(np.isinf(frozen(p).support()).any() for p in parts)
    return getattr(section, "spherical", None) == "normal"


def support_of(section: schema.Support) -> Array:
    return np.array([np.atleast_1d(point) for point in section.support], dtype=float)


def _dimensions(section: Any, source: Source) -> int:
    if isinstance(section, schema.Support):
        return support_of(section).shape[1]
    if isinstance(section, schema.Spherical):
        return len(section.mean)
    if isinstance(source, Decisions):
        return source.types.models.shape[1]
    return source.trainer.size if source else 1


def _priors(scenario: schema.TalkScenario, axis: Axis, source: Source) -> tuple[Prior, Prior]:
    """The learner's, and nature's."""
    if isinstance(source, Decisions):
        (known, chances), types = source.suppliers.known, source.types
        are_drawn = source.suppliers.kind != "real"
        # Corrections that lie along the axis must leave nothing across it, not even rounding.
        known, held = (without_rounding(axis.turn(m), abs(m).max()) for m in (known, types.models))
        return Cloud(known, chances, sampled=True), Cloud(held, types.chances, sampled=are_drawn)
    if source:
        seen, other = (Cloud(axis.turn(m), sampled=True) for m in (source.known, source.further))
        return seen, other
    return (prior := _stated_prior(scenario, axis)), prior


def _stated_prior(scenario: schema.TalkScenario, axis: Axis) -> Prior:
    section: Any = scenario.prior
    if isinstance(section, schema.Support):
        probs = np.array(section.probs or [1.0] * len(section.support))
        return Cloud(axis.turn(support_of(section))[probs > 0], probs[probs > 0])
    if isinstance(section, schema.Spherical):
        return Sphere(axis.turn(np.array(section.mean)), section.scale, section.spherical == "ball")
    parts = section.mixture if isinstance(section, schema.Mixture) else [section]
    weights = [getattr(part, "weight", 1.0) for part in parts]

    def density() -> Density:
        shares = [weight / sum(weights) for weight in weights]
        return Density(ContinuousPrior.of([frozen(p) for p in parts], shares, section.truncate))

    return remembered(fingerprint(scenario, "prior"), density)


def _direction(bias: Any, section: Any, source: Source) -> Array:
    """Where the bias points. A bare size points the lenient way, or along the only axis."""
    size = _dimensions(section, source)
    direction = bias if isinstance(bias, list) else getattr(bias, "direction", None)
    if isinstance(direction, list):
        if direction is not bias and not any(direction):
            raise InputError("direction: it is all zeros. Give one that points somewhere.")
        return _vector(direction, size)
    if direction == "random":
        return np.random.default_rng(bias.seed).standard_normal(size)
    if isinstance(source, Decisions):
        return np.eye(1, size, size - 1)[0]  # the features are centred, so this is the intercept
    if source:
        lenient = source.trainer.lenient(source.known.mean(axis=0), source.features)
        return _attainable(lenient, source.known)
    if direction == "lenient" and size > 1:
        raise InputError("'lenient' needs a prior with `data`. Give the direction as a vector.")
    if size > 1 and bias != 0:
        raise InputError(f"the prior has {size} dimensions. Give a vector, or a `direction`.")
    return np.eye(1, size)[0]


def _attainable(direction: Array, models: Array) -> Array:
    """The part of a direction along which trained models can differ.

    A category's one-hot weights always sum to zero. A bias that broke such a rule would let the
    rest of the model give the disputed part away exactly.
    """
    if len(models) <= models.shape[1] + 1:
        return direction  # too few models to tell a rule from chance
    _, spreads, axes = np.linalg.svd(models - models.mean(axis=0), full_matrices=False)
    free = axes[spreads > 1e-5 * spreads[0]]
    kept = free @ direction @ free
    return kept if len(free) < len(axes) and kept.any() else direction


def _vector(values: list[float], size: int) -> Array:
    if len(values) != size:
        raise InputError(f"it has {len(values)} numbers. Give {size}, as the prior's models have.")
    return np.array(values, dtype=float)


def _size(bias: float | schema.Size, prior: Prior) -> float:
    if not isinstance(bias, schema.Size):
        return bias
    return bias.norm if bias.norm is not None else (bias.sd or 0.0) * prior.line.variance**0.5


def frozen(family: schema.Family) -> Any:
    from scipy import stats

    known = {n: kind for n, kind in vars(stats).items() if isinstance(kind, stats.rv_continuous)}
    if family.distribution not in known:
        raise unknown("scipy.stats continuous distribution", family.distribution, known)
    kind = known[family.distribution]
    shapes = kind.shapes.replace(",", " ").split() if kind.shapes else []
    for name in family.params.keys() - {*shapes, "loc", "scale"}:
        raise unknown(f"{family.distribution} parameter", name, [*shapes, "loc", "scale"])
    if missing := [name for name in shapes if name not in family.params]:
        raise InputError(f"params: {family.distribution} needs {listing(missing)}. Add them.")
    made = kind(**family.params)
    with np.errstate(all="ignore"):
        if np.isnan(made.support()).any():
            raise InputError(
                f"params: these are out of range for {family.distribution}. Check them."
            )
    return made
