"""A wrong partition loses its status, however far away some other type is."""

import numpy as np
import pytest
from scipy import stats

import misreport
from misreport.mechanisms.cheap_talk import continuous, finite, game
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.partition import Partition
from misreport.mechanisms.cheap_talk.priors import Density
from tests.games import talk

OUTLIER = talk(prior={"support": [0, 1, 2, 3, 1e12]}, bias=1.5)


def test_a_wrong_finite_partition_is_approximate_by_its_regret(monkeypatch):
    monkeypatch.setattr(finite, "_block_starts", lambda *_: np.array([0, 1, 4]))
    result = misreport.solve({**OUTLIER, "cells": 2})  # a key of its own, so that none is cached
    # Type 0 wants 1.5, and gets 0 where the next cell gets 2.
    assert (result.summary["status"], result.summary["regret"]) == ("approximate", 1.5**2 - 0.5**2)
    assert (
        result.findings[1] == "This equilibrium is approximate: no type gains over 2 by deviating."
    )


def test_a_wrong_search_is_approximate_by_its_regret(monkeypatch):
    monkeypatch.setattr(game, "best_cells", lambda *_: (np.array([0, 1, 1, 1, 2]), True))
    answer = misreport.solve({**OUTLIER, "disclosure": "search", "cells": 7}).summary
    assert (answer["status"], answer["regret"]) == ("approximate", pytest.approx(2))


@pytest.mark.parametrize("bias", [0.15, 0.15 - 1e-6])
def test_a_misplaced_cutpoint_is_approximate_by_its_regret(monkeypatch, bias):
    # Right for a bias of 0.15 on [0, 1]. A type that is d off the midpoint gains 2 × 0.5 × d.
    cells = Partition(np.array([0, 0.2, 1]), np.array([0.1, 0.6]), 0.0)
    monkeypatch.setattr(continuous, "equilibria", lambda *_: [cells])
    solved = game.Game(Density(ContinuousPrior.of([stats.uniform()])), bias).equilibrium
    assert solved.status == ("exact" if bias == 0.15 else "approximate")
    assert solved.regret == pytest.approx(0.15 - bias, rel=1e-6, abs=0)
