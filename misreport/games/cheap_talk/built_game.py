"""From a cheap-talk scenario to the game that its players know, and the types that nature draws."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from misreport.base.arrays import Array, read_only, without_rounding
from misreport.base.errors import InputError, blame
from misreport.games.cheap_talk import schema
from misreport.games.cheap_talk.lending.approvals import Conversion, converted, raising, segment_of
from misreport.games.cheap_talk.lending.decisions import Decisions
from misreport.games.cheap_talk.lending.suppliers import suppliers_of
from misreport.games.cheap_talk.stated_priors import frozen, is_truncated, stated_prior, width_of
from misreport.games.cheap_talk.trained import TrainedTable
from misreport.mechanisms.cheap_talk.axis import Axis
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.dependence import explained_by_z, tuned_ridge
from misreport.mechanisms.cheap_talk.game import DISCRETISED, Game
from misreport.mechanisms.cheap_talk.priors import Cloud, Prior
from misreport.mechanisms.remedies import Checks
from misreport.scenarios.memory import fingerprint, remembered
from misreport.sim.summaries import Remarks

# The keys that make the game, as opposed to how it is played.
GAME_KEYS = (
    "prior", "bias", "bias_side", "noise", "disclosure", "cells", "tolerance", "stakes", "checks",
)  # fmt: skip
MOST_LEVELS = 64


def built_game(scenario: schema.TalkScenario) -> "BuiltGame":
    return remembered(fingerprint(scenario, *GAME_KEYS), partial(BuiltGame, scenario))


class BuiltGame:
    """`sign` is −1 when the bias is the learner's: its users then want that much less than it.

    The `source` of a prior from a table is either `trained` models or a lender's `decisions`.
    """

    trained: TrainedTable | None = None
    decisions: Decisions | None = None
    conversion: Conversion | None = None

    def __init__(self, scenario: schema.TalkScenario) -> None:
        self._section, bias = scenario.prior, scenario.bias
        self.source = self._read_table(scenario)
        self.where = bias.where if isinstance(bias, schema.Directed) else {}
        if self.decisions and scenario.asks and isinstance(bias, schema.Directed):
            direction, self.conversion = self._in_approvals(bias, self.decisions)
            bias = self.conversion.size
        else:
            with blame("bias"):
                direction = self._direction(bias)
        self.axis = Axis(direction)
        with blame("prior"):
            prior, self.nature = self._priors(scenario)
        size = float(np.linalg.norm(bias)) if isinstance(bias, list) else _size(bias, prior)
        # A line is not turned, so there a conflict axis that points down it changes every sign.
        self._heading = -1.0 if len(direction) == 1 and direction[0] < 0 else 1.0
        self.sign = 1.0 if scenario.bias_side == "user" else -1.0
        options = scenario.noise, scenario.disclosure, scenario.cells, scenario.tolerance
        game = Game(prior, self.sign * self._heading * size + 0.0, *options)
        if decisions := self.decisions:
            game = replace(game, history="types" if decisions.suppliers.are_known else "score")
        if scenario.checks is not None:
            # With stakes a check costs profit, and the solvers count in squared distance.
            rate = (decisions and decisions.exchange_rate(self.axis.direction * size)) or 1.0
            game = replace(game, checks=Checks(scenario.checks.cost / rate, scenario.checks.fine))
        self.game, self._variants = game, {(game.bias, game.noise): game}
        self.added = read_only(self.deployed(np.zeros(len(direction)), game.bias_vector))

    def _read_table(self, scenario: schema.TalkScenario) -> Decisions | TrainedTable | None:
        if not isinstance(section := scenario.prior, schema.Bootstrapped):
            return None
        key, files = fingerprint(scenario, "prior"), scenario.files
        if scenario.decides:
            suppliers = remembered(f"suppliers {key}", partial(suppliers_of, section, files))
            self.decisions = Decisions(suppliers, scenario.stakes)
        else:
            self.trained = remembered(f"models {key}", partial(TrainedTable, section, files))
        return self.decisions or self.trained

    def _in_approvals(
        self, bias: schema.Directed, decisions: Decisions
    ) -> tuple[Array, Conversion]:
        with blame("bias.where"):
            members = segment_of(decisions.loans, bias.where)
        with blame("bias" if bias.direction else "bias.where"):
            direction = self._direction(bias) if bias.direction else raising(decisions, members)
        with blame("bias.approvals"):
            return direction, converted(decisions, Axis(direction).direction, members, bias)

    def _direction(self, bias: Any) -> Array:
        """Where the bias points. A bare size points the lenient way, or along the only axis."""
        size = self.source.width if self.source else width_of(self._section)
        direction = bias if isinstance(bias, list) else getattr(bias, "direction", None)
        if isinstance(direction, list):
            if direction is not bias and not any(direction):
                raise InputError("direction: it is all zeros. Give one that points somewhere.")
            return _vector(direction, size)
        if direction == "random":
            return np.random.default_rng(bias.seed).standard_normal(size)
        if self.source:
            return self.source.lenient()
        if direction == "lenient" and size > 1:
            raise InputError("'lenient' needs a prior with `data`. Give the direction as a vector.")
        if size > 1 and bias != 0:
            raise InputError(f"the prior has {size} dimensions. Give a vector, or a `direction`.")
        return np.eye(1, size)[0]

    def _priors(self, scenario: schema.TalkScenario) -> tuple[Prior, Prior]:
        """The learner's, and nature's."""
        turn = self.axis.turn
        if self.decisions:
            (known, chances), types = self.decisions.suppliers.known, self.decisions.types
            are_drawn = self.decisions.suppliers.kind != "real"
            # Corrections that lie along the axis must leave nothing across it, not even rounding.
            known, held = (without_rounding(turn(m), abs(m).max()) for m in (known, types.models))
            return Cloud(known, chances, sampled=True), Cloud(held, types.chances, are_drawn)
        if self.trained:
            known, held = turn(self.trained.known), turn(self.trained.further)
            return Cloud(known, sampled=True), Cloud(held, sampled=True)
        return (prior := stated_prior(scenario, self.axis)), prior

    def biases(self, bias: Any, count: int, rng: np.random.Generator) -> Array:
        """A group's or an event's bias, as one row for each of `count` users."""
        biases = np.zeros((count, len(self.game.prior.mean)))
        if isinstance(bias, list):
            biases[:] = self.axis.turn(_vector(bias, biases.shape[1]))
        elif isinstance(bias, schema.Family):
            biases[:, 0] = self._heading * frozen(bias).rvs(count, random_state=rng)
        else:
            biases[:, 0] = self._heading * _size(bias, self.game.prior)
        return self.sign * biases

    def game_after(self, game: Game, event: schema.TalkEvent) -> Game:
        """The game after an event, solved once however many runs reach it."""
        bias, noise = game.bias, game.noise if event.noise is None else event.noise
        if event.bias is not None:
            vector = self.biases(event.bias, 1, np.random.default_rng(0))[0]
            if np.linalg.norm(vector[1:]) > 1e-9 * np.linalg.norm(vector):
                raise InputError("bias: an event may change its size but not its direction.")
            bias = float(vector[0])
        return self._variants.setdefault((bias, noise), replace(game, bias=bias, noise=noise))

    def deployed(self, estimates: Array, biases: Array) -> Array:
        """A biased learner adds its bias to its estimate. For the scenario's, that is `added`."""
        return estimates if self.sign > 0 else estimates - biases

    @property
    def is_sampled(self) -> bool:
        """Whether users hold other models than those that the solver saw."""
        return isinstance(self.nature, Cloud) and self.nature.sampled

    @cached_property
    def explained_by_z(self) -> float:
        """The share of the variance on the conflict axis that the rest of a model gives away."""
        prior = self.game.prior
        if not isinstance(prior, Cloud) or not prior.line.variance:
            return np.nan
        return explained_by_z(prior, np.zeros(len(prior.points), dtype=int)) / prior.line.variance

    @cached_property
    def telling_direction(self) -> Array | None:
        """The direction of z that says most about the place on the conflict axis."""
        prior = self.game.prior
        if not isinstance(prior, Cloud) or len(prior.points) < 3 or not prior.across:
            return None
        return tuned_ridge(prior.points[:, 1:] - prior.mean[1:], prior.points[:, 0])[0]

    @cached_property
    def levels_of_z(self) -> Array | None:
        """Its values, where they are few enough for the learner to read each apart."""
        prior = self.game.prior
        if not isinstance(prior, Cloud) or prior.sampled or len(prior.mean) == 1:
            return None
        levels = np.unique(prior.points[:, 1:], axis=0)
        return levels if len(levels) <= MOST_LEVELS else None

    def remarks(self) -> Remarks:
        """What was read, and what was assumed in making the prior."""
        game, line, notes = self.game, self.game.prior.line, []
        if self.decisions:
            notes += self.decisions.suppliers.notes
            notes.append("Rows are scored while held out, and intervals allow for their chance.")
        if is_truncated(self._section):
            notes.append(f"The prior is truncated to {line.ends[0]:.6g} to {line.ends[1]:.6g}.")
        if isinstance(line, ContinuousPrior) and game.noise:
            notes.append(f"Under noise the solver discretises the prior to {DISCRETISED} types.")
        if game.prior.across and game.disclosure == "lifted":
            leak = self.explained_by_z
            notes.append(
                "The two sides dispute only how far a model lies in the direction of the bias. The "
                "rest of it is reported in full, and the equilibrium assumes that this gives no "
                "clue to what is disputed."
                + (f" Here it gives away {leak:.0%} of that variance." if leak > 0 else "")
            )
        if self.sign < 0:
            notes.append("The bias is the learner's: it adds it to its estimate of the truth.")
        if self.source is None:
            return Remarks(notes)
        return Remarks([*self.source.dataset.notes, *notes], self.source.dataset.warnings)


def _vector(values: list[float], size: int) -> Array:
    if len(values) != size:
        raise InputError(f"it has {len(values)} numbers. Give {size}, as the prior's models have.")
    return np.array(values, dtype=float)


def _size(bias: float | schema.Size, prior: Prior) -> float:
    if not isinstance(bias, schema.Size):
        return bias
    return bias.norm if bias.norm is not None else (bias.sd or 0.0) * prior.line.variance**0.5
