"""What `solve` tells a buyer: confidence, suspects, and what to buy next."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import misreport
from misreport import Aggregator
from misreport.mechanisms.crowds.confidence import (
    UNTESTED,
    Evidence,
    confidence,
    gains_of_another_round,
    usual_accuracy,
)
from tests.crowd.planting import as_table, labels_of
from tests.crowd.tables import PUBLIC, arrays, crowd, real, with_gold, without_truth, written


def solved(scenario, name):
    return written(misreport.solve(scenario | {"stress": {"mechanisms": ["auto"]}}), name)


def chosen_for(labels):
    return Aggregator.create("auto").aggregate(labels).chances.argmax(axis=1)


@pytest.mark.parametrize("name", PUBLIC)
def test_with_no_truth_confidence_is_modest_and_finds_errors_as_the_votes_do(name, data):
    _, truth = arrays(scenario := real(data, name))
    items, classes = (
        solved(without_truth(scenario), "labels.csv"),
        arrays(scenario)[0].names.classes,
    )
    right, sure = items["label"] == np.array(classes)[truth], items["confidence"].astype(float)
    assert right[sure >= 0.99].sum() >= 0.95 * (sure >= 0.99).sum()
    assert roc_auc_score(right, sure) > roc_auc_score(right, items["share"].astype(float)) - 0.03


@pytest.mark.parametrize("name", PUBLIC)
def test_with_a_truth_confidence_matches_accuracy_in_each_band(name, data):
    for band in misreport.solve(real(data, name)).summary["by_confidence"]:
        chance = 2 * np.sqrt(band["confidence"] * (1 - band["confidence"]) / band["items"])
        assert band["items"] < 50 or abs(band["confidence"] - band["accuracy"]) < max(0.05, chance)


def test_an_items_own_answer_never_moves_its_confidence_but_the_others_do():
    labels, truth = arrays(crowd())
    chosen, evidence, changed = chosen_for(labels), Evidence.of(labels), truth.copy()
    changed[0] = (chosen[0] + (truth[0] == chosen[0])) % 3
    before, after = (confidence(evidence, chosen, each, labels.known) for each in (truth, changed))
    assert before[0] == after[0] and before[1] != after[1]
    assert confidence(evidence, chosen, (chosen + 1) % 3, labels.known).mean() < 0.1


def with_hard_items(per_item, seed):
    """On a fifth of 1,000 items, over half of the labelers see the same wrong class."""
    rng, what = np.random.default_rng(seed), np.arange(1000).repeat(per_item)
    who = rng.random((1000, 20)).argsort()[:, :per_item].ravel()
    truth = rng.integers(3, size=1000)
    seen = truth[what] + ((what < 200) & (rng.random(len(what)) < 0.55))
    given = np.where(rng.random(len(what)) < 0.35, rng.integers(3, size=len(what)), seen % 3)
    labels = labels_of(what, who, given, (1000, 20, 3))
    return labels, truth, chosen_for(labels), Evidence.of(labels)


@pytest.mark.parametrize("seed", range(3))
def test_a_truth_for_only_the_disputed_items_does_not_cast_doubt_on_the_rest(seed):
    labels, truth, chosen, evidence = with_hard_items(15, seed)
    is_told = labels.votes().max(axis=1).argsort().argsort() < 40
    sure = confidence(evidence, chosen, np.where(is_told, truth, -1), labels.known)
    assert sure.mean() == pytest.approx(np.mean(chosen == truth), abs=0.07)


@pytest.mark.parametrize("per_item", [2, 5])
def test_a_few_easy_answers_do_not_make_the_rest_sure(per_item):
    labels, truth, chosen, evidence = with_hard_items(per_item, 0)
    is_easy = (labels.votes().max(axis=1) == per_item) & (chosen == truth)
    told = np.where(is_easy & (is_easy.cumsum() <= 30), truth, -1)
    sure = confidence(evidence, chosen, told, labels.known)
    assert (chosen == truth)[sure >= 0.99].sum() >= 0.95 * (sure >= 0.99).sum()
    assert sure.mean() < np.mean(chosen == truth) + 0.08


def test_the_best_mechanisms_lead_over_the_scenarios_own_is_given_in_items():
    result = misreport.solve(with_gold("ring.csv", mechanism="majority"))
    means = {name: each["accuracy"] for name, each in result.summary["mechanisms"].items()}
    lead = (max(means.values()) - means["majority"]) * result.summary["crowd"]["scored_items"]
    assert f"That is {round(lead)} more items than majority gets" in result.findings[0]


def test_a_lone_label_does_not_vouch_for_itself():
    rng, items = np.random.default_rng(0), np.arange(600)
    labels = labels_of(items, items % 5, rng.integers(2, size=600), (600, 5, 2))
    sure = confidence(Evidence.of(labels), labels.labels, labels.known, labels.known)
    assert sure.mean() == pytest.approx(UNTESTED, abs=0.02)


@pytest.mark.parametrize("name", ["rte", "polarity"])
def test_a_label_that_rightly_overrules_the_votes_is_called_likelier_than_not(name, data):
    labels, truth = arrays(real(data, name))
    chosen, votes = chosen_for(labels), labels.votes()
    overrules = votes[np.arange(len(chosen)), chosen] < votes.max(axis=1)
    sure = confidence(Evidence.of(labels), chosen, labels.known, labels.known)
    assert sure[overrules].mean() > 0.5 and (chosen == truth)[overrules].mean() > 0.5


def test_a_lone_label_is_never_called_sure_without_a_truth():
    items = solved(without_truth(with_gold("no-overlap.csv")), "labels.csv")
    assert items["confidence"].astype(float).max() < 0.95 and set(items["share"]) == {"1.0"}


@pytest.mark.parametrize("told", [lambda scenario: scenario, without_truth])
def test_rings_and_guessers_are_suspects_and_good_labelers_are_not(told):
    people = solved(told(with_gold("ring.csv")), "labelers.csv")
    is_member = people.index.str.startswith("ring")
    assert ((people["ring"] == "1") == is_member).all() and set(people["ring"]) == {"", "1"}
    assert ((people["suspicion"].astype(float) > 0.5) == is_member).all()
    assert people["reason"][is_member].str.startswith("in ring 1").all()
    people = solved(told(with_gold("good-among-guessers.csv")), "labelers.csv")
    assert float(people["suspicion"]["good"]) < 0.1
    assert people.index[:2].str.startswith("guess").all()


def everyone_labels(readings, items=300, seed=0):
    """Each labeler reads the three classes as given, and slips on a tenth of the items."""
    rng, (who, what) = (
        np.random.default_rng(seed),
        np.indices((len(readings), items)).reshape(2, -1),
    )
    truth = rng.integers(3, size=items)
    given = np.array(readings)[who, truth[what]]
    given = np.where(rng.random(len(who)) < 0.1, rng.integers(3, size=len(who)), given)
    return as_table(labels_of(what, who, given, (items, len(readings), 3)), truth)


@pytest.mark.parametrize("size", [1, 3])
def test_a_consistent_view_is_a_camp_and_no_accusation(size):
    table = everyone_labels([[0, 1, 1]] * size + [[0, 1, 2]] * 8)
    people = solved(without_truth(with_gold(table)), "labelers.csv")
    camp = people[people["camp"] == "1"]
    assert sorted(camp.index) == list(map(str, range(size))) and set(people["ring"]) == {""}
    assert set(camp["reason"]) == {"has a view of its own: gives 1 for 2"}
    assert people["suspicion"].astype(float).max() < 0.5


def test_a_truth_clears_the_one_who_is_right_against_all():
    scenario = with_gold(everyone_labels([[0, 1, 2]] + [[1, 2, 0]] * 4))
    assert solved(without_truth(scenario), "labelers.csv").index[0] == "0"
    assert solved(scenario, "labelers.csv").index[-1] == "0"


def test_nobody_is_judged_on_few_labels_or_with_no_company():
    people = solved(without_truth(with_gold("no-overlap.csv")), "labelers.csv")
    assert people["reason"].str.startswith("cannot judge").all()
    people = solved(with_gold("sparse-honest.csv"), "labelers.csv")
    few = people[people["labels"].astype(int) < 5]
    assert set(few["reason"]) == {"cannot judge: too few labels"}
    assert few["suspicion"].astype(float).max() <= 0.25


def test_the_suspects_of_dog_are_busy_labelers_who_are_often_wrong(data):
    first = solved(real(data, "dog"), "labelers.csv")[:4]
    assert first["labels"].astype(int).min() > 15 and first["accuracy"].astype(float).max() < 0.5


def test_sending_out_the_first_tenth_mends_far_more_than_a_random_tenth():
    labels, truth = arrays(crowd({"generator": "skills", "items": 3000, "per_item": 8}))
    rng = np.random.default_rng(0)
    is_first = rng.random(len(labels.labels)) < 0.5
    is_first[np.unique(labels.items, return_index=True)[1]] = True
    half = labels.only(is_first)
    chosen, evidence = chosen_for(half), Evidence.of(half)
    gains = gains_of_another_round(
        evidence, chosen, confidence(evidence, chosen, truth, half.known), 4
    )

    def mended(items):
        again = chosen_for(labels.only(is_first | np.isin(labels.items, items)))
        return (again == truth).sum() - (chosen == truth).sum()

    first = np.argsort(-gains)[:300]
    assert mended(first) > 2 * mended(rng.permutation(3000)[:300]) > 0
    assert mended(first) / 4 < gains[first].sum() < mended(first)  # no item here is hard for all


def test_an_item_is_sent_again_where_the_model_is_torn_and_not_where_it_overrules_the_votes():
    model, votes = np.array([[[0.6, 0.4], [0.99, 0.01]], [[0.9, 0.1], [0.1, 0.9]]])
    evidence, chosen = Evidence(model, votes, 0.0, np.array([5, 5])), np.zeros(2, int)
    torn, overruled = gains_of_another_round(evidence, chosen, evidence.chances[:, 0], 5)
    assert torn > 10 * overruled


def test_an_item_whose_labels_tell_nothing_gains_more_than_one_torn_between_two_of_ten_classes():
    chances = np.array([[0.1] * 10, [0.5, 0.5] + [0] * 8, *[[0.91] + [0.01] * 9] * 8])
    evidence = Evidence(chances, chances, 0.0, np.full(10, 3))
    blank, torn, *_ = gains_of_another_round(evidence, np.zeros(10, int), chances[:, 0], 3)
    assert blank > torn > 0.2


def test_more_labels_gain_less_on_an_item_that_has_many():
    chances = np.full((2, 2), [0.6, 0.4])
    evidence = Evidence(chances, chances, 0.0, np.array([2, 30]))
    few, many = gains_of_another_round(evidence, np.zeros(2, int), chances[:, 0], 16)
    assert few > 10 * many


def test_the_chances_by_the_votes_are_those_of_a_dirichlet_multinomial():
    from scipy.stats import dirichlet_multinomial

    labels, _ = arrays(crowd())
    votes, accuracy = labels.votes(), usual_accuracy(labels)
    looks = (3 * accuracy - 1) / 2
    weights = looks * np.eye(3) + (1 - looks) * (1 / 3 + labels.class_shares) / 2
    weights *= 9  # a correlation of 0.1
    chances = np.transpose(
        [dirichlet_multinomial.pmf(votes, w, votes.sum(axis=1)) for w in weights]
    )
    chances *= labels.class_shares
    wanted = chances / chances.sum(axis=1, keepdims=True)
    assert Evidence.of(labels).votes == pytest.approx(wanted, abs=1e-3)


def test_where_everyone_labelled_everything_more_labels_need_new_labelers():
    full = everyone_labels([[0, 1, 2]] * 4, items=60)
    for table, is_said in ((full, True), (full[full["task"] % 4 != full["worker"]], False)):
        findings = " ".join(misreport.solve(with_gold(table)).findings)
        assert ("must come from new ones" in findings) == is_said


@pytest.mark.parametrize(
    ("answer", "buy", "order"), [(1, "answers", "gain_if_verified"), (500, "labels", "gain")]
)
def test_prices_decide_what_to_buy_and_the_order_of_the_list(answer, buy, order):
    result = misreport.solve(crowd(gold=0.1, prices={"label": 1, "answer": answer}))
    listed = written(result, "next.csv")[order].astype(float)
    assert result.summary["next"]["buy"] == buy
    assert f"{buy} are the better buy" in result.findings[0] and "uspicion" in result.findings[0]
    assert len(listed) == 180 and listed.is_monotonic_decreasing
    assert result.summary["next"][f"mended_by_{buy}"] == pytest.approx(listed[:18].sum())
