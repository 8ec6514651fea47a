"""Networks, the Fermi rule, and the verdict on convergence."""

import numpy as np
import pytest

import misreport
from misreport.sim.convergence import by_drift
from tests.games import talk, vote

HALVES = [{"policy": "truthful", "count": 10_000}, {"policy": "exaggerate", "count": 10_000}]
QUIET = {"agents": False, "regret": False}


def liars(users=HALVES, rounds=2, network=None, **imitation):
    keys = {"bias": 0.1, "rounds": rounds, "imitation": imitation, "record": QUIET}
    keys |= {"network": network} if network else {}
    return misreport.run(talk(users, "credulous", **keys)).rounds["share:exaggerate"]


@pytest.mark.parametrize("selection", [0, 100, 1e6])
def test_one_round_of_copying_follows_the_fermi_rule(selection):
    # Liars are ahead by b², and a quarter of all pairs is each way round.
    expected = 0.5 + 0.6 * 0.25 * np.tanh(selection * 0.01 / 2)
    assert liars(rate=0.6, selection=selection)[1] == pytest.approx(expected, abs=0.012)


def test_mutants_take_a_listed_policy():
    shares = liars(HALVES[:1], rate=1, mutation=0.2, policies=["truthful", "exaggerate"])
    assert list(shares) == pytest.approx([0, 0.1], abs=0.012)


def test_nothing_crosses_between_departments():
    assert set(liars(rounds=5, network={"kind": "department"}, rate=1)) == {0.5}


def test_a_lie_travels_one_link_a_round_along_an_edge_list(tmp_path):
    (tmp_path / "chain.csv").write_text("from,to\n0,1\n1,2\n2,3\n")
    users = [{"policy": "exaggerate", "count": 1}, {"policy": "truthful", "count": 4}]
    network = {"kind": "edges", "path": tmp_path / "chain.csv"}
    shares = liars(users, 40, network, rate=1, selection=1e9)
    assert set(np.diff(shares).round(9)) == {0, 0.2} and shares.iloc[-1] == 0.8


def test_an_edge_list_calls_labelers_by_name(tmp_path):
    (tmp_path / "links.csv").write_text("from,to\ngroup 1,group 2\ngroup 1,gruop 2\n")
    with pytest.raises(misreport.InputError, match=r"row 3: unknown agent 'gruop 2'. Did you mean"):
        misreport.run(vote(network={"kind": "edges", "path": tmp_path / "links.csv"}))


@pytest.mark.parametrize(("kind", "hubs"), [("small-world", False), ("scale-free", True)])
def test_networks_have_their_kinds_degrees(kind, hubs):
    model = misreport.build_model(talk(count=500, network={"kind": kind, "neighbours": 6}))
    degrees = [degree for _, degree in model.network.graph.degree]
    assert np.mean(degrees) == pytest.approx(6, abs=0.1) and (max(degrees) > 25) == hubs


def test_under_a_strategyproof_rule_lies_linger_unless_they_cost():
    keys = {"rounds": 300, "warmup": 250, "events": [], "mechanism": "srd", "record": QUIET}
    keys["labelers.1.share"] = 0.9
    arms = misreport.compare(misreport.load("lying-spreads", keys), replications=3).summary["arms"]
    free, costly = (arm["metrics"]["liars"]["mean"] for arm in arms[:2])
    assert costly < free / 2


@pytest.mark.parametrize(
    ("signal", "verdict"),
    [
        (lambda t: 0 * t, "settled"),
        (lambda t: t / 400, "neither"),
        (lambda t: 0.5 * np.sin(2 * np.pi * t / 25), "cycled"),
        (lambda t: 0.5 * (t % 2), "cycled"),
    ],
)
def test_noisy_series_get_the_right_verdict(signal, verdict):
    for seed in range(20):
        series = -1 + signal(np.arange(200)) + np.random.default_rng(seed).normal(0, 0.1, 200)
        assert by_drift({misreport.Metric("Utility", "points"): series}).verdict == verdict
