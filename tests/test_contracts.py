"""Every registered class keeps its contract, and the contract catches classes that do not."""

import runpy
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import misreport
from misreport.base.naming import added_classes
from misreport.mechanisms.classification.concepts.rankings import ranking_items
from misreport.testing import check
from misreport.testing.concepts import sample_items

EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))
FAMILIES = (
    misreport.UserPolicy,
    misreport.LearnerPolicy,
    misreport.LabelerPolicy,
    misreport.CrowdPolicy,
    misreport.SignalingUserPolicy,
    misreport.SignalingLearnerPolicy,
    misreport.VoterPolicy,
    misreport.Mechanism,
    misreport.Ranker,
)
ITEMS = sample_items()
ROWS = {"a": np.arange(8) % 2, "b": np.arange(8) // 4, "c": np.zeros(8)}
NEEDS = {
    "classifiers": (
        {"draws": 2},
        misreport.Items(ITEMS.names, ITEMS.features, examples=(ITEMS, ROWS["a"])),
    ),
    "explicit": ({"rows": [row.tolist() for row in ROWS.values()]}, None),
    "others": ({}, misreport.Items(ITEMS.names, others=ROWS)),
    "decision": ({}, misreport.Items(["decision"])),
    "facility": ({}, misreport.Items(list("abcde"), graph=nx.cycle_graph("abcde"))),
    "judgments": ({"rules": ["item0 == (item1 and item2)"]}, None),
    "rankings": ({}, ranking_items("abcd")),
    "thresholds": ({"feature": "x"}, None),
    "intervals": ({"feature": "x"}, None),
}


@pytest.mark.parametrize(
    "member",
    # A crowd's steering needs a table of items, so tests/crowd/test_learner.py has its contract.
    [each for family in FAMILIES for each in family.known().values() if not each.needs_options()],
    ids=lambda member: f"{member.noun} {member.name}",
)
def test_policies_and_mechanisms_keep_the_contract(member):
    check(member)


@pytest.mark.parametrize("name", misreport.ConceptClass.known())
def test_concept_classes_keep_the_contract(name):
    check(misreport.ConceptClass.find(name), *NEEDS.get(name, ()))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
@pytest.mark.slow
def test_examples_run_and_keep_the_contract(path, capsys):
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out
    assert bool(added_classes()) == path.stem.startswith(("own_", "regression"))
    for member in added_classes():
        check(member)


class Unseeded(misreport.UserPolicy):
    def report(self, view):
        return view.truth + np.random.default_rng().random()


class Forgetless(misreport.UserPolicy):
    def __init__(self):
        self.rounds = 0

    def report(self, view):
        self.rounds += 1
        return view.truth + self.rounds


class Telepathic(misreport.UserPolicy):
    def report(self, view):
        return view.truth - view.truth.mean(axis=0)


class Herding(misreport.LabelerPolicy):
    def report(self, view):
        return np.tile(view.honest.mean(axis=0), (len(view.agents), 1))


class Unpicklable(misreport.UserPolicy):
    def reset(self, count, rng):
        self.counter = (number for number in range(100))

    def report(self, view):
        return view.truth


class Boastful(misreport.Mechanism):
    theorem = "wishful thinking"

    def decide(self, poll):
        return misreport.Lottery.certain(poll.best)


class Unruly(misreport.Mechanism):
    def decide(self, poll):
        return misreport.Lottery.certain(poll.weights @ poll.reports)


class Greedy(misreport.ConceptClass):
    exact = True

    def minimise(self, slopes):
        return np.repeat(1.0 * (slopes[:, :1] < 0), slopes.shape[1], axis=1)

    def describe(self, concept):
        return "all or nothing"


@pytest.mark.parametrize(
    ("member", "fault"),
    [
        (Unseeded, "one seed"),
        (Forgetless, "after reset"),
        (Telepathic, "private data"),
        (Herding, "private data"),
        (Unpicklable, "must pickle"),
        (Boastful, "no single lie may pay"),
        (Unruly, "choose from the class"),
        (Greedy, "minimise exactly"),
    ],
)
def test_the_contract_catches_a_faulty_class(member, fault):
    with pytest.raises(AssertionError, match=fault):
        check(member)


def test_a_built_in_name_cannot_be_taken():
    with pytest.raises(misreport.InputError, match="built-in user policy"):
        type("Impostor", (Telepathic,), {"name": "truthful"})
