"""The figures that a prior from a table adds to a summary: losses, approvals and profit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.games.cheap_talk.built_game import BuiltGame
from misreport.games.cheap_talk.lending.decisions import Decisions, Tally
from misreport.games.cheap_talk.lending.standouts import outcomes_by_supplier
from misreport.games.cheap_talk.measures import held_out, in_sample
from misreport.games.cheap_talk.schema import TalkScenario
from misreport.games.cheap_talk.summary import MATERIAL, SupplierWorth, Wish
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.mechanisms.cheap_talk.remedies.rules import deployments
from misreport.mechanisms.cheap_talk.rules import Menu, Rule, Shift
from misreport.mechanisms.training.newton import sigmoid
from misreport.sim.intervals import Measured, means_of

MOST_NAMED = 6  # parameters of a direction
UNLIKELY = 1e-6  # a smaller chance of a model is not worth scoring


def table_entries(scenario: TalkScenario, built: BuiltGame, game: Game) -> dict[str, Any]:
    """The fields of `TableEntries` that no play changes."""
    if built.source is None:
        return {}
    entries: dict[str, Any] = {"data": built.source.description()}
    if game.disclosure == "lifted":
        entries["explained_by_z"] = built.explained_by_z
    if built.is_sampled and not game.refusal:
        entries.update(in_sample=in_sample(game), held_out=held_out(built, game))
    return entries | lending_entries(scenario, built)


def lending_entries(scenario: TalkScenario, built: BuiltGame) -> dict[str, Any]:
    if (decisions := built.decisions) is None:
        return {}
    entries: dict[str, Any] = {"suppliers": _worth(built, decisions)}
    if stakes := decisions.stakes:
        entries["stakes"] = {
            "gain": stakes.gain,
            "loss": stakes.loss,
            "threshold": float(sigmoid(decisions.cuts).mean()),
            "exchange_rate": decisions.exchange_rate(built.game.bias * built.axis.direction),
        }
    if conversion := built.conversion:
        deviation = built.game.prior.line.variance**0.5
        entries["asked"] = Wish(
            **vars(conversion),
            sd=conversion.size / deviation if deviation else None,
            direction=built.axis.direction.tolist(),
            side=scenario.bias_side,
            overridden=scenario.has_other_biases,
            mainly=_largest_parts(decisions, conversion.size * built.axis.direction),
        )
    return entries


def _worth(built: BuiltGame, decisions: Decisions) -> SupplierWorth:
    measure, suppliers = decisions.measure, decisions.suppliers
    margins, moves = decisions.honest_margins, decisions.moves(built.axis.direction)
    tallies = (
        decisions.approving(margins),
        decisions.approving(margins + built.sign * built.game.bias * moves),
        decisions.without_reports,
        decisions.pooled,
    )
    honest, shaded, unaided, pooled = (decisions.figures(t, measure)[measure] for t in tallies)
    return SupplierWorth(
        kind=suppliers.kind,
        noisy=bool(built.game.noise),
        measure=measure,
        worth=(honest - unaided).estimate(),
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


def _largest_parts(decisions: Decisions, bias: Array) -> dict[str, float]:
    """What the bias adds to the parameters that it moves most, by name."""
    names = [*decisions.loans.encoding.encoder.names, "intercept"]
    largest = np.argsort(-np.abs(bias), kind="stable")[:MOST_NAMED]
    return {names[i]: bias[i] for i in largest if abs(bias[i]) > 1e-6 * abs(bias[largest[0]])}


def tally_of(built: BuiltGame, rule: Rule, sent: Sequence[tuple[Array, Any]]) -> Tally:
    """What is approved if the suppliers' types send each of these reports with its chance."""
    decisions, nature = built.decisions, built.nature
    assert decisions is not None and isinstance(nature, Cloud)
    tally = decisions.empty()
    for reports, sending in sent:
        outcomes, paid = deployments(rule, reports, nature.points)
        tally.check_rate += float(nature.probs @ (sending * paid))
        for estimates, chances in outcomes:
            likely = np.flatnonzero(sending * chances > UNLIKELY)
            models = built.axis.turn(estimates[likely] + built.added)
            decisions.add(tally, likely, models, (nature.probs * (sending * chances))[likely])
    return tally


def solved_stakes(built: BuiltGame) -> dict[str, Any]:
    """Expectations over the suppliers under each of the usual ways of playing."""
    decisions, game, nature = built.decisions, built.game, built.nature
    if decisions is None or decisions.stakes is None or not isinstance(nature, Cloud):
        return {}
    types, play = nature.points, game.equilibrium.play
    ways = {
        "naive": (Shift(game.wire), types),
        "exploited": (Shift(game.wire), types + game.bias_vector),
        "strategic": (play, play.send(types, game.bias_vector[None])),
        "babbling": (Menu(game.wire, game.prior.mean[None]), types),
    }
    tallies = {way: tally_of(built, rule, [(sent, 1.0)]) for way, (rule, sent) in ways.items()}
    figures = {way: decisions.figures(tally) for way, tally in tallies.items()}
    segments = means_of(decisions.by_segment(tallies["strategic"]))
    intervals = {
        way: {name: one.estimate() for name, one in each.items()} for way, each in figures.items()
    }
    return {"segments": segments, "ways": means_of(figures), "intervals": intervals}
