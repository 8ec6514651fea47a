"""A summary's entries on decisions: what is at stake, what is asked for, and what comes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from misreport.base.metrics import MISSING, brief, percent
from misreport.base.tables import Column
from misreport.games.cheap_talk.approvals import Conversion
from misreport.games.cheap_talk.equilibria import Values
from misreport.games.cheap_talk.schema import TalkScenario
from misreport.games.cheap_talk.talk import Talk
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.sim.intervals import Estimate

NOISY_DRAWS = 4000
MOST_SD = 100  # past which suppliers hardly differ, and the unit says nothing
MOST_NAMED = 6  # parameters of a direction


@dataclass(frozen=True)
class SupplierWorth:
    """What the suppliers' own models add, in the `measure`, to what the `pooled` model gets."""

    kind: str
    noisy: bool
    measure: str
    worth: Estimate
    pooled: float
    worth_asking: bool


@dataclass(frozen=True)
class Wish(Conversion):
    """A bias given in approvals: its size in prior `sd`, and what it `mainly` adds to."""

    sd: float | None
    direction: Sequence[float]
    side: str
    overridden: bool
    mainly: Mapping[str, float]

    columns: ClassVar = (
        Column("approvals", "Wish (% of rows)", partial(percent, signed=True)),
        Column("sd", "Bias (prior sd)", lambda sd: brief(sd) if abs(sd) < MOST_SD else MISSING),
        Column("inside", "Approvals move by", partial(percent, signed=True)),
        Column("outside", "Elsewhere by", partial(percent, signed=True)),
    )


def stakes_values(scenario: TalkScenario, talk: Talk) -> Values:
    if (decisions := talk.decisions) is None:
        return {}
    values: Values = {
        "suppliers": SupplierWorth(
            kind=decisions.suppliers.kind,
            noisy=bool(talk.game.noise),
            measure="profit" if decisions.stakes else "accuracy",
            worth=decisions.worth.gain,
            pooled=decisions.worth.pooled,
            worth_asking=decisions.worth.is_material,
        )
    }
    if stakes := decisions.stakes:
        values["stakes"] = {
            "gain": stakes.gain,
            "loss": stakes.loss,
            "threshold": stakes.break_even,
            "exchange_rate": decisions.exchange_rate(talk.game.bias * talk.axis.direction),
        }
    if conversion := talk.conversion:
        biased: list[Any] = [*scenario.users, *scenario.events]
        deviation = talk.game.prior.line.variance**0.5
        values["asked"] = Wish(
            **vars(conversion),
            sd=conversion.size / deviation if deviation else None,
            direction=talk.axis.direction.tolist(),
            side=scenario.bias_side,
            overridden=any(each.bias is not None for each in biased),
            mainly=_largest_parts(talk),
        )
    return values


def _largest_parts(talk: Talk) -> dict[str, float]:
    """What the bias adds to the parameters that it moves most, by name."""
    assert talk.trained is not None and talk.conversion is not None
    bias, names = talk.conversion.size * talk.axis.direction, [*talk.trained.names, "intercept"]
    if len(names) != len(bias):
        names = [*(f"parameter {place}" for place in range(len(bias) - 1)), "intercept"]
    largest = np.argsort(-np.abs(bias), kind="stable")[:MOST_NAMED]
    return {names[i]: bias[i] for i in largest if abs(bias[i]) > 1e-6 * abs(bias[largest[0]])}


def solved_stakes(talk: Talk) -> Values:
    """Expectations over the suppliers under each way of playing. Noise is averaged by sampling."""
    decisions, game, nature = talk.decisions, talk.game, talk.nature
    if decisions is None or decisions.stakes is None:
        return {}
    assert isinstance(nature, Cloud)
    repeats = -(-NOISY_DRAWS // len(nature.points)) if game.noise else 1
    suppliers = np.tile(np.arange(len(nature.points)), repeats)
    types, play = nature.points[suppliers], game.equilibrium.play
    biases = np.tile(game.bias_vector, (len(types), 1))
    shocks = np.random.default_rng(0).standard_normal(len(types)) if game.noise else 0.0
    estimates = {
        "naive": game.wire.carry(types, shocks),
        "exploited": game.wire.carry(types + biases, shocks),
        "strategic": play.respond(game.wire.carry(play.send(types, biases), shocks)),
        "babbling": np.broadcast_to(game.prior.mean, types.shape),
    }
    chances = nature.probs[suppliers]
    tallies = {
        way: decisions.tally(suppliers, talk.deployed(each, biases), talk.axis, chances)
        for way, each in estimates.items()
    }
    ways = {way: decisions.metrics(tally) for way, tally in tallies.items()}
    return {"segments": decisions.segments(tallies["strategic"]), "ways": ways}
