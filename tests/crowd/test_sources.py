"""The fit of sources, against a sum over every state of a tiny table."""

from itertools import product

import numpy as np
import pytest

from misreport.mechanisms.crowds import sources
from misreport.mechanisms.crowds.sources import CARE
from tests.crowd.planting import labels_of


def test_on_a_table_with_no_loops_the_fit_is_exact(monkeypatch):
    """Belief propagation is exact on a tree, given the priors that it learned."""
    for name, value in {"ROUNDS": 500, "SETTLED": 1e-13}.items():
        monkeypatch.setattr(sources, name, value)
    what, who, given = np.array([[0, 0, 0, 1, 1, 2], [0, 1, 2, 2, 3, 3], [1, 1, 0, 2, 2, 0]])
    fit = sources.one_source(labels_of(what, who, given, (3, 4, 3)))
    counts = np.append(4 - fit.follows.sum(), fit.chances[0].sum(axis=1)) + 1 / len(CARE)
    prior, levels = counts / counts.sum(), np.append(0, CARE)
    total, care = 0.0, np.zeros(4)
    for classes, states in product(product(range(3), repeat=3), product(range(5), repeat=4)):
        cares, is_same = levels[list(states)], np.array(classes)[what] == given
        chance = (cares[who] * is_same + (1 - cares[who]) * fit.guessed).prod()
        chance *= prior[list(states)].prod() * fit.shares[0, list(classes)].prod()
        total, care = total + chance, care + chance * cares
    assert fit.support == pytest.approx(np.log(total))
    assert fit.care[0] == pytest.approx(care / total)
