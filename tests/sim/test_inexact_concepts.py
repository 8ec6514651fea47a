"""No theorem, bound or optimum is claimed for a concept class that is not declared exact."""

import re

import numpy as np
import pytest
from matplotlib.text import Text

import misreport
from misreport.testing import check
from tests.games import labeling

CLAIMS = re.compile(
    r"theorem|proven|\bbound|optim|(least|best) possible|best choice|best concept|least risk|"
    r"nothing is better|no lie pays",
    re.IGNORECASE,
)
# The first labeler is served better by "all" than by the fit to its own labels.
LABELS = [[0, 0, 1, 1, 1], [1, 1, 0, 0, 1], [1, 0, 1, 1, 1]]


@pytest.fixture
def rough():
    class FirstItem(misreport.ConceptClass):
        """All or nothing, by the first item alone."""

        name = "first-item"

        def minimise(self, slopes):
            return np.repeat(1.0 * (slopes[:, :1] < 0), slopes.shape[1], axis=1)

        def describe(self, concept):
            return "all" if concept[0] else "nothing"

    return FirstItem


def scenario(labels=LABELS, **keys):
    keys = {"concepts": {"kind": "first-item"}, "replications": 2, "rounds": 3, **keys}
    return {**labeling(labels, []), **keys}


def shown(result):
    """Every sentence, every table's row that has a value, and every figure's text."""
    yield from result.findings
    for panel in result.panels():
        yield from (panel.title, panel.note, *panel.columns)
        yield from (" ".join(row) for row in panel.rows if row[1] != "–")
    for figure in misreport.figures(result).values():
        yield from (text.get_text().replace("\n", " ") for text in figure.findobj(Text))


COMMANDS = {
    "solve": misreport.solve,
    "audit": lambda s: misreport.audit(s, coalition=2),
    "run": misreport.run,
    "compare": lambda s: misreport.compare(s, jobs=1),
    "tournament": lambda s: misreport.tournament(s, jobs=1),
    "sweep": lambda s: misreport.sweep(s, vary={"lying_cost": [0, 0.1]}, jobs=1),
}


@pytest.mark.parametrize("kind", ["first-item", "trained"])
@pytest.mark.parametrize("command", COMMANDS)
def test_no_command_claims_a_guarantee(command, kind, rough):
    keys = scenario(mechanism="wrd", concepts={"kind": kind})
    keys["profile"]["features"] = {"x": [0, 1, 2, 3, 4]}
    result = COMMANDS[command](keys)
    assert [text for text in shown(result) if CLAIMS.search(text)] == []


def test_a_lie_that_pays_under_a_dictator_is_found(rough):
    hd = misreport.audit(scenario()).summary["mechanisms"]["hd"]
    # Its own labels fit to "nothing", which misses 3 of 5. Saying 1 for the first item misses 2.
    assert hd["verdict"] == "manipulable" and hd["witness"]["gains"] == pytest.approx([0.2])
    assert hd["bound"] is None and hd["theorem"] is None


def test_where_reports_are_too_many_to_try_no_theorem_fills_the_gap(rough):
    rules = misreport.audit(scenario(np.ones((2, 30))), coalition=2).summary["mechanisms"]
    assert {rule["verdict"] for rule in rules.values()} == {"undecided"}


def test_the_declaration_brings_the_guarantees_and_is_checked(rough):
    check(rough)
    assert any("exact = True" in note for note in misreport.solve(scenario()).summary["notes"])
    rough.exact = True
    assert misreport.solve(scenario()).summary["mechanisms"]["wrd"]["theorem"]
    with pytest.raises(AssertionError, match="minimise exactly"):
        check(rough)


def test_built_in_classes_are_exact_until_their_minimising_is_changed():
    known = misreport.ConceptClass.known()
    assert [name for name in known if not known[name].exact] == ["trained"]

    class Hasty(misreport.ConceptClass.find("explicit")):
        def minimise(self, slopes):
            return self.catalogue.rows(np.zeros(len(slopes), int))

    assert not Hasty.exact
