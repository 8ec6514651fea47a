"""A summary's entries on decisions: what is at stake, what is asked for, and what comes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from misreport.base.metrics import MISSING, brief, percent
from misreport.base.tables import Column
from misreport.games.cheap_talk.equilibria import Values
from misreport.games.cheap_talk.lending.approvals import Conversion
from misreport.games.cheap_talk.lending.decisions import Decisions
from misreport.games.cheap_talk.lending.standouts import Outcomes, outcomes_by_supplier
from misreport.games.cheap_talk.schema import TalkScenario
from misreport.games.cheap_talk.talk import Talk
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.mechanisms.training.newton import sigmoid
from misreport.sim.intervals import Estimate, Measured, means_of
from misreport.sim.results import Record

NOISY_DRAWS = 4000
MATERIAL = 0.01  # of what the learner gets with no reports
MOST_SD = 100  # past which suppliers hardly differ, and the unit says nothing
MOST_NAMED = 6  # parameters of a direction


@dataclass(frozen=True)
class SupplierWorth(Record):
    """`worth` is what honest reports add, in the `measure`, to what the learner gets with
    `no_reports`. `shading` is what it costs to believe exaggerated ones in their place.

    Suppliers `are_known` if the table holds all that they know. Format 1 lacks the last four.
    """

    kind: str
    noisy: bool
    measure: str
    worth: Estimate
    pooled: float
    worth_asking: bool
    no_reports: float | None = None
    shading: Estimate | None = None
    are_known: bool | None = None
    outcomes: Mapping[str, Outcomes] | None = None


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
    values: Values = {"suppliers": _worth(talk, decisions)}
    if stakes := decisions.stakes:
        values["stakes"] = {
            "gain": stakes.gain,
            "loss": stakes.loss,
            "threshold": float(sigmoid(decisions.cuts).mean()),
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


def _worth(talk: Talk, decisions: Decisions) -> SupplierWorth:
    measure, suppliers = decisions.measure, decisions.suppliers
    margins, moves = decisions.honest_margins, decisions.moves(talk.axis.direction)
    tallies = (
        decisions.approving(margins),
        decisions.approving(margins + talk.sign * talk.game.bias * moves),
        decisions.without_reports,
        decisions.pooled,
    )
    honest, shaded, unaided, pooled = (decisions.figures(t, measure)[measure] for t in tallies)
    worth = (honest - unaided).estimate()
    return SupplierWorth(
        kind=suppliers.kind,
        noisy=bool(talk.game.noise),
        measure=measure,
        worth=worth,
        pooled=pooled.mean,
        worth_asking=is_material(honest, unaided),
        no_reports=unaided.mean,
        shading=(honest - shaded).estimate(),
        are_known=suppliers.are_known,
        outcomes=outcomes_by_supplier(suppliers) if suppliers.kind == "real" else None,
    )


def is_material(honest: Measured, unaided: Measured) -> bool:
    """With enough rows any difference is clear, so it must also be large enough to matter."""
    return ((honest - unaided).estimate().low or 0.0) > MATERIAL * abs(unaided.mean)


def _largest_parts(talk: Talk) -> dict[str, float]:
    """What the bias adds to the parameters that it moves most, by name."""
    assert talk.decisions is not None and talk.conversion is not None
    bias = talk.conversion.size * talk.axis.direction
    names = [*talk.decisions.loans.encoding.encoder.names, "intercept"]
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
    tallies = {way: decisions.empty() for way in estimates}
    for way, each in estimates.items():
        models = talk.axis.turn(talk.deployed(each, biases))
        decisions.add(tallies[way], suppliers, models, nature.probs[suppliers])
    figures = {way: decisions.figures(tally) for way, tally in tallies.items()}
    segments = means_of(decisions.by_segment(tallies["strategic"]))
    intervals = {
        way: {name: one.estimate() for name, one in each.items()} for way, each in figures.items()
    }
    return {"segments": segments, "ways": means_of(figures), "intervals": intervals}
