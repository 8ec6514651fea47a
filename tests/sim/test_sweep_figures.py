"""A sweep's figures show what its table holds."""

import io

import numpy as np
import pytest

import misreport
from tests.sim.test_sweep import TALK, VOTE, sweep
from tests.sim.test_sweep_resuming import interrupt


def drawn(result):
    figures = misreport.figures(result)
    for figure in figures.values():
        figure.savefig(io.BytesIO(), format="png", dpi=30)
    return figures


def test_one_key_gives_a_line_an_arm_and_the_solvers():
    result = sweep(TALK, {"bias": [0.3, 0.1, 0.2]}, compare=True)
    figures = drawn(result)
    assert "heat-maps" not in figures
    *arms, solver = figures["curves"].axes[0].lines
    means = result.runs.groupby(["arm", "bias"]).information.mean()
    for line, arm in zip(arms, result.summary["arms"], strict=True):
        assert line.get_xdata().tolist() == [0.1, 0.2, 0.3]
        assert line.get_ydata() == pytest.approx(means[arm].to_numpy())
    assert solver.get_ydata() == pytest.approx([0.63, 0.27, 0])


def test_three_keys_give_a_heat_map_that_names_what_it_averages():
    vary = {"profile.mu": [0.3, 0.4, 0.5], "mechanism": "pm,srd", "profile.keen": [2, 4]}
    result = sweep(VOTE, vary)
    figures = drawn(result)
    means = result.runs.pivot_table("ratio", "mechanism", "profile.mu").to_numpy()
    assert np.asarray(figures["heat-maps"].axes[0].images[0].get_array()) == pytest.approx(means)
    assert "averaged over profile.keen" in figures["heat-maps"].note
    bounds = [panel.lines[-1].get_ydata().tolist() for panel in figures["bounds"].axes]
    assert bounds == [[3] * 3, [2] * 3]


def test_no_solver_line_is_drawn_for_arms_that_play_different_games():
    arms = [{"name": "mild", "set": {"bias": 0.05}}, {"name": "harsh", "set": {"bias": 0.2}}]
    result = sweep({**TALK, "arms": arms}, {"rounds": [1, 2]}, compare=True)
    assert len(drawn(result)["curves"].axes[0].lines) == 2


@pytest.mark.parametrize("after", [0, 1])
def test_an_unfinished_sweep_has_a_report(after, tmp_path):
    vary = {"profile.mu": [0.3, 0.4], "lying_cost": [0, 0.1]}
    interrupt(tmp_path, after, VOTE, vary, compare=True)
    assert f"unfinished, at {after} of 48 runs" in misreport.report(tmp_path).read_text("utf-8")
