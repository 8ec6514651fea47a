"""`solve` on cheap talk, through the public API, against known values."""

import numpy as np
import pytest

import misreport
from tests.games import talk, vote
from tests.oracles.cheap_talk import VALUES, named


def solved(inputs, **keys):
    prior = {"support": inputs["support"], "probs": inputs["probs"]}
    return misreport.solve(talk(prior=prior, bias=inputs["bias"], **keys)).to_dict()


@pytest.mark.parametrize("case", VALUES["finite"], ids=lambda case: case["name"])
def test_finite_priors(case):
    answer, expected = solved(case["inputs"]), case["expected"]
    assert answer["blocks"] == expected["blocks"]
    assert answer["user_loss"] == pytest.approx(expected["user_loss"], abs=1e-12)
    assert answer["influential"] == (len(expected["blocks"]) > 1) and answer["regret"] < 1e-12


def test_blocks_and_reports_follow_the_order_of_the_support():
    inputs = {"support": [1.0, 0.5, 0.0, 0.05], "probs": [0.5, 0, 0.25, 0.25], "bias": 0.1}
    assert solved(inputs)["blocks"] == [[2, 3], [0]]
    top, never, bottom, low = solved(inputs, noise=0.3)["reports"]
    assert never is None and bottom <= low < top == 1


@pytest.mark.parametrize(
    "case",
    [case for case in VALUES["noisy"][:12] if "worse" not in case["name"]],
    ids=lambda c: c["name"],
)
def test_noisy_priors(case):
    answer = solved(case["inputs"], noise=case["inputs"]["sigma"])
    assert answer["reports"] == pytest.approx(case["expected"]["reports"], abs=1e-6)
    assert -answer["user_loss"] == pytest.approx(case["expected"]["user_utility"], abs=1e-7)
    assert answer["status"] == "exact"


def test_continuous_priors_list_their_equilibria_best_first():
    expected = named("continuous", "Beta(2,2)")["expected"]["equilibria_best_first"]
    answer = misreport.solve(
        talk(prior={"distribution": "beta", "params": {"a": 2, "b": 2}})
    ).summary
    assert (
        answer["status"] == "best found"
        and answer["cutpoints"] == answer["equilibria"][0]["cutpoints"]
    )
    for found, known in zip(answer["equilibria"], expected, strict=True):
        assert found["cutpoints"] == pytest.approx(known["cutpoints"], abs=1e-7)


@pytest.mark.parametrize(("bias", "influential"), [(0.2499, True), (0.25, False), (-0.3, False)])
def test_influence_ends_at_a_quarter_of_a_uniform_range(bias, influential):
    answer = misreport.solve(talk(bias=bias)).summary
    assert answer["influential"] is influential and answer["largest_bias"] == pytest.approx(0.25)


def test_truncating_and_discretising_are_stated():
    result = misreport.solve(talk(prior={"distribution": "norm"}, bias=0.3, noise=0.1))
    assert "truncated" in result.summary["notes"][0] and "discretised" in result.findings[1]


def test_an_unsettled_noisy_search_is_not_called_babbling(monkeypatch):
    from misreport.mechanisms.cheap_talk import noisy

    monkeypatch.setattr(
        noisy._Game, "solve_from", lambda _, window, start: ("not converged", start)
    )
    result = misreport.solve(talk(prior={"support": [0, 0.31, 0.6, 1]}, noise=0.123))
    assert result.summary["influential"] is None and "did not converge" in result.findings[0]


def test_the_search_has_no_regret_where_the_papers_partition_has():
    answer = misreport.solve(misreport.load("loan-bootstrap", {"disclosure": "search"})).summary
    paper = answer["paper_partition"]
    assert answer["epsilon_ic"] == 0 < paper["epsilon_ic"] and answer["cells"] >= 2
    assert answer["held_out"]["learner_loss"] > 0 and paper["held_out"]["learner_loss"] > 0
    assert np.shape(answer["centres"]) == (answer["cells"], answer["dimensions"])


def test_only_finite_noiseless_talk_has_an_efg_file():
    assert misreport.to_efg(talk(prior={"support": [0, 1]})).count("\nt ") == 2 * 2 * 3
    for scenario in (talk(), vote(), talk(prior={"support": [0, 1]}, noise=0.1)):
        with pytest.raises(
            misreport.InputError, match=r"needs a cheap-talk (game with a `supp|or signaling)"
        ):
            misreport.to_efg(scenario)
