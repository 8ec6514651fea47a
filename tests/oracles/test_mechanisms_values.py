"""The source of mechanisms_values.json: every output is recomputed here, without the package."""

import math
from fractions import Fraction
from itertools import combinations_with_replacement, cycle, islice, permutations

import numpy as np
import pytest
from scipy.optimize import linprog

from tests.oracles import mechanisms as oracle
from tests.oracles.mechanisms import VALUES, floats


def cases(section):
    return pytest.mark.parametrize("case", VALUES[section], ids=lambda case: case.get("id"))


def fractions(texts):
    return [fractions(text) for text in texts] if isinstance(texts, list) else Fraction(texts)


def exact(record):
    return {key: fractions(texts) for key, texts in record.items()}


@cases("binary")
def test_votes(case):
    truth = case["truth"]
    optimum = min(oracle.binary_risk(Fraction(side), truth) for side in (0, 1))
    assert Fraction(case["optimal_risk"]) == optimum
    for name, chance_of_yes in oracle.VOTES.items():
        yes = chance_of_yes(case["reports"])
        risk = oracle.binary_risk(yes, truth)
        assert exact(case["expected"][name]) == {
            "p_plus": yes,
            "risk": risk,
            "agent_risks": [oracle.binary_risk(yes, [own]) for own in truth],
            "ratio": oracle.ratio(risk, optimum),
        }
    for path, printed in case["paper_states"].items():
        name, key, *agent = path.split(".")
        value = case["expected"][name][key]
        assert (value[int(agent[0])] if agent else value) == printed


@cases("shared")
def test_labelings(case):
    concepts, truth, reports, w = (
        fractions(case[key]) for key in ("concepts", "truth", "reports", "weights")
    )
    optimum = oracle.optimal_risk(concepts, truth, w)
    assert Fraction(case["optimal_risk"]) == optimum
    for name in ("erm", *oracle.DICTATORS):
        odds = oracle.lottery(name, concepts, reports, w)
        risk = oracle.expected_risk(odds, concepts, truth, w)
        assert exact(case["expected"][name]) == {
            "concept_probabilities": odds,
            "risk": risk,
            "agent_risks": [oracle.expected_risk(odds, concepts, [own], [1]) for own in truth],
            "ratio": oracle.ratio(risk, optimum),
            **({} if name == "erm" else {"selection": oracle.DICTATORS[name](w)}),
        }


def worst_ratio(name, w, label):
    """The worst case has one labeler for "+" with this label, and the rest wholly against."""
    concepts, ratios = [[1], [0]], []
    for odd in range(len(w)):
        truth = [[label * (labeler == odd)] for labeler in range(len(w))]
        risk = oracle.expected_risk(oracle.lottery(name, concepts, truth, w), concepts, truth, w)
        ratios.append(oracle.ratio(risk, oracle.optimal_risk(concepts, truth, w)))
    return max(ratios)


@cases("selection")
def test_dictators_chances_and_worst_ratios(case):
    w = fractions(case["weights"])
    for name, selection in oracle.DICTATORS.items():
        assert exact(case["expected"][name]) == {
            "selection": selection(w),
            "worst_ratio": worst_ratio(name, w, Fraction(1, 2)),
            "worst_realizable_ratio": worst_ratio(name, w, Fraction(1)),
        }
    assert 1 + Fraction(case["alpha"]) == worst_ratio("crd", w, Fraction(1, 2))
    assert 1 + Fraction(case["beta"]) == worst_ratio("rrd", w, Fraction(1))


@cases("sample_sizes")
def test_sample_sizes(case):
    n, e, v = case["n"], Fraction(case["epsilon"]), case["vc"]
    to_exceed = {
        "thm3.7_printed": 50 / e**2 * math.log(10 * n / e),
        "thm3.7_corrected": 50 / e**2 * math.log(20 * n / e),
        "lemmaB.12": 64 * v / e**2 * math.log(256 * v * n / e**3),
        "thm4.11": 49 * v / e**2 * math.log(343 * v / e**3),
    }
    assert case["expected"] == {key: math.floor(size) + 1 for key, size in to_exceed.items()}


@cases("lp")
def test_least_worst_ratios(case):
    """The variables are each profile's lottery, and last the ratio."""
    loss = np.array(case["loss"], dtype=float)
    profiles = list(combinations_with_replacement(range(len(loss)), case["n"]))

    def mean(values, profile, ratios=0.0):
        row = np.zeros((len(profiles), loss.shape[1]))
        row[profiles.index(tuple(sorted(profile)))] = values
        return np.append(row, ratios)

    risks = {profile: loss[list(profile)].sum(axis=0) for profile in profiles}
    at_most_zero = [mean(risk, profile, -risk.min()) for profile, risk in risks.items()]
    for rest in combinations_with_replacement(range(len(loss)), case["n"] - 1):
        for true, said in permutations(range(len(loss)), 2):
            at_most_zero.append(mean(loss[true], (*rest, true)) - mean(loss[true], (*rest, said)))
    totals = [mean(1, profile) for profile in profiles]
    ratio = mean(0, profiles[0], 1)
    solved = linprog(ratio, at_most_zero, np.zeros(len(at_most_zero)), totals, np.ones(len(totals)))
    assert solved.fun == pytest.approx(floats(case["optimal_ratio"]))
    assert solved.eqlin.marginals.sum() == pytest.approx(floats(case["certified_lower_bound"]))


@cases("dynamics")
def test_best_responses_cycle(case):
    concepts, truth, w = (fractions(case[key]) for key in ("concepts", "truth", "weights"))
    reports, moves = list(truth), []

    def loss(who, report):
        chosen = oracle.erm(concepts, [*reports[:who], report, *reports[who + 1 :]], w)
        return oracle.risk(concepts[chosen], truth[who]), concepts[chosen] != report

    for who in islice(cycle(range(len(truth))), 5 * len(truth)):
        best = min(concepts, key=lambda concept: loss(who, concept))
        if loss(who, best)[0] < loss(who, reports[who])[0]:
            reports[who] = best
            moves.append([who, concepts.index(best)])
    assert moves == case["lead_in"] + 2 * case["cycle"]
