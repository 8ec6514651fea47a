"""A result reads the same in any units: no number turns into 0, and no 0 into rounding."""

import re

import numpy as np
import pytest

import misreport
from misreport.sim.intervals import paired
from misreport.views.records import numbers

NUMBER = re.compile(r"[+−]?\d[\d,]*(\.\d+)?(e[+-]\d+)?")
SHORT = {"rounds": 3, "replications": 3}


def points(unit):
    prior = {"support": [unit * point for point in (-0.7, -0.3, 0.1, 0.2, 0.7)]}
    return {"game": "cheap-talk", "prior": prior, "bias": 0.15 * unit, **SHORT}


def density(unit):
    prior = {"distribution": "uniform", "params": {"loc": -unit, "scale": 2 * unit}}
    return {"game": "cheap-talk", "prior": prior, "bias": 0.2 * unit, **SHORT}


def signaling(unit):
    """Ignoring the messages earns the learner exactly 0."""
    user, learner = (
        unit**2 * np.array([[[1, 3], [2, -1], [1, 3]], [[1, -8], [3, 3.5], [-1, 0]]]) / 10
    )
    payoffs = {"probs": [0.1, 0.2, 0.7], "user": user.tolist(), "learner": learner.tolist()}
    return {"game": "signaling", "payoffs": payoffs, **SHORT}


def shape(result):
    """The sentences, tables and figures' titles, with each number as either 0 or #."""
    lines = [
        *result.findings,
        *(" | ".join(row) for panel in result.panels() for row in panel.rows),
    ]
    lines += [figure.finding for figure in misreport.figures(result).values()]
    # A mean is rounded to its margin, and so may rightly be 0.00.
    lines = [re.sub(r"\S+ ±", "# ±", line) for line in lines]
    return [NUMBER.sub(lambda n: "#" if n[0].strip("+−0.") else "0", line) for line in lines]


@pytest.mark.parametrize("command", ["solve", "run", "compare", "audit", "remedy"])
@pytest.mark.parametrize("game", [points, density, signaling])
@pytest.mark.slow
def test_tiny_and_huge_units_change_only_the_digits(game, command):
    usual, tiny, huge = (shape(getattr(misreport, command)(game(u))) for u in (1.0, 1e-9, 1e12))
    assert tiny == usual == huge


@pytest.mark.parametrize("command", ["solve", "run", "compare", "remedy"])
@pytest.mark.parametrize("game", [density, signaling])
@pytest.mark.slow
def test_every_axis_shrinks_with_the_units(game, command):
    def widths(unit):
        figures = misreport.figures(getattr(misreport, command)(game(unit))).values()
        panels = [panel for figure in figures for panel in figure.axes]
        return np.abs([panel.viewLim.size for panel in panels]).ravel()

    # Each is a count or a share, a density, a type, or a payoff.
    powers = np.log(widths(1e-9) / widths(1.0)) / np.log(1e-9)
    assert powers == pytest.approx(powers.round(), abs=0.02)


def test_a_tiny_loss_is_shown_as_the_closed_form_gives_it():
    # With two cells on a unit interval, the loss is 1/48 + b².
    prior = {"distribution": "uniform", "params": {"scale": 1e-9}}
    solved = misreport.solve({"game": "cheap-talk", "prior": prior, "bias": 1e-10})
    assert f"{(1 / 48 + 0.1**2) * 1e-18:.4g}" in [row[1] for row in solved.panels()[0].rows]
    assert numbers([1e-20]) == 1e-20


@pytest.mark.parametrize("command", ["compare", "remedy"])
@pytest.mark.parametrize("game", [points, density, signaling])
def test_rounding_is_not_shown_as_a_number(game, command):
    assert not re.search(r"\de-\d\d", str(getattr(misreport, command)(game(1.0))))


def test_a_difference_is_clear_at_any_scale_unless_it_is_rounding():
    assert paired([2e-20, 2.1e-20, 2.2e-20], [1e-20] * 3).side == 1
    assert paired([1e20 * (0.1 + 0.2)] * 3, [1e20 * 0.3] * 3).side == 0
