"""Mixed equilibria, refinements, noise and payoffs by message, against independent answers."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import misreport
from misreport import InputError
from misreport.games.signaling.payoffs import game_of
from tests.games import signaling
from tests.oracles.equilibria import chances, in_openspiel, judged, random_payoffs, strategies

THINK_TANK = str(Path(__file__).parents[1] / "files" / "think-tank.toml")
POKER = misreport.load("poker").payoffs.model_dump(exclude_none=True)
FORMS = ("free", "costly", "by message", "noisy")
ERASING = {"channel": [[0.6, 0.1, 0.3], [0, 0.8, 0.2]], "heard": ["raise", "fold", "nothing"]}


def sidney(needy, a, b, c, d, k):
    """Maynard Smith's game. With no gift, a needy chick survives with chance 1 - a, and a healthy
    one with 1 - b. Begging costs c, giving costs the donor d, and each counts the other by k."""
    chick = np.array([[[1, 1 - need]] for need in (a, b)]) * np.array([[1 - c], [1]])
    donor = np.array([1 - d, 1])
    return {
        "types": ["needy", "healthy"],
        "probs": [needy, 1 - needy],
        "messages": ["beg", "keep quiet"],
        "actions": ["give", "keep"],
        "user": (chick + k * donor).tolist(),
        "learner": (donor + k * chick).tolist(),
    }


@pytest.mark.parametrize(
    ("scenario", "user", "learner", "is_only"),
    [
        ("beer-quiche", 7 / 5, 3 / 5, True),
        (THINK_TANK, 1, 1 / 4, False),
        ("poker", 1 / 3, -1 / 3, True),
    ],
)
def test_the_known_values_hold_in_every_command(scenario, user, learner, is_only):
    summary = misreport.solve(scenario).summary
    assert (summary["user_utility"], summary["learner_utility"]) == pytest.approx((user, learner))
    assert summary["status"] == "exact" and (len(summary["equilibria"]) == 1) == is_only
    talk = misreport.remedy(scenario).summary["remedies"]["talk"]
    assert (talk["user_utility"], talk["learner_utility"], talk["gain"]) == pytest.approx(
        (user, learner, 0)
    )
    arms = misreport.compare(scenario, rounds=30, replications=2, jobs=1).summary["arms"]
    strategic = next(arm["metrics"] for arm in arms if arm["name"] == "strategic")
    assert strategic["learner_utility"]["mean"] == pytest.approx(learner, abs=0.04)
    audited = misreport.audit(misreport.load(scenario, rounds=2)).summary
    assert (audited["verdict"], audited["exact"], audited["learner"]["gain"]) == ("stable", True, 0)
    assert audited["equilibrium"] == pytest.approx(audited["utilities"])


def test_a_remedys_gain_leaves_out_what_a_mixed_equilibrium_gives():
    result = misreport.remedy(THINK_TANK)
    assert result.summary["remedies"]["commitment"]["gain"] == pytest.approx(0.75 - 0.25)
    assert "In equilibrium the learner gets a utility of 0.25" in result.findings[0]


# Banks and Sobel: a defendant offers 3 or 5, and a trial gives the plaintiff 5 if he was negligent.
SETTLEMENT = {
    "user": [[[-3, -6], [-5, -6]], [[-3, -11], [-5, -11]]],
    "learner": [[[3, 0], [5, 0]], [[3, 5], [5, 5]]],
}


def test_the_headline_says_that_d1_removes_the_generous_settlement():
    result = misreport.solve(signaling(SETTLEMENT))
    found = [(e["learner_utility"], e["intuitive"], e["d1"]) for e in result.summary["equilibria"]]
    assert found == [(5, True, False), (3, True, True)]
    assert "at most 5 if it knew the truth. This equilibrium fails D1" in result.findings[0]
    assert misreport.run(signaling(SETTLEMENT, rounds=2)).summary["information"] == 1


@pytest.mark.parametrize("seed", range(6))
def test_the_truth_is_worth_the_best_commitment_to_each_type(seed):
    user, learner = np.random.default_rng(seed).integers(0, 9, (2, 3, 3, 3))
    game = game_of(misreport.load(signaling({"user": user.tolist(), "learner": learner.tolist()})))

    def demanding(own, message):
        """Over a lottery for every message, under which this one is the type's best."""
        marks = np.eye(3)[..., None]
        envy = (marks * user[own] - marks[message] * user[own]).reshape(3, 9)
        aim, totals = -(marks[message] * learner[own]).ravel(), np.repeat(np.eye(3), 3, axis=1)
        found = linprog(aim, envy, np.zeros(3), totals, np.ones(3))
        return -found.fun if found.success else -np.inf

    best = [max(demanding(own, message) for message in range(3)) for own in range(3)]
    assert game.informed_payoffs[0] == pytest.approx(best)
    assert game.equilibria.best.found[0].utilities[0] <= np.mean(best) + 1e-9


def test_a_rule_below_the_equilibrium_is_not_said_to_stay_ahead():
    leader = {
        "user": [[[3, 2], [2, 0]], [[4, 3], [7, 5]]],
        "learner": [[[2, 3], [1, 0]], [[3, 6], [3, 2]]],
    }
    result = misreport.remedy(signaling(leader))
    assert result.summary["remedies"][result.summary["best"]]["trial"]["assumed"] < 3
    assert "In equilibrium the learner gets a utility of 3, but" in result.findings[0]
    assert "ahead only in the worst case" in result.findings[1]


def test_honest_users_are_not_said_to_bring_the_truth_through_noise():
    noisy = misreport.load("lewis", {"payoffs.channel": [[0.9, 0.1], [0.3, 0.7]]})
    headline = misreport.remedy(noisy).findings[0]
    assert "0.8 in equilibrium" in headline and "truth would give it at most 1." in headline


def test_messages_that_mislead_are_measured_in_payoffs_and_not_as_a_negative_share():
    result = misreport.run("beer-quiche", seed=2)
    assert -0.02 < result.summary["information"] < 0
    assert "In these rounds it would get 0.00" in result.findings[0]
    compared = misreport.compare("job-market", rounds=10, replications=2, jobs=1)
    exploited = compared.summary["arms"][1]["metrics"]["information_gained"]
    assert exploited["mean"] == pytest.approx(-0.5 + 0.25, abs=0.02)
    assert not any("%" in heading for heading in compared.panels()[0].columns)


def test_sir_philip_sidneys_hybrid_is_the_one_derived_by_hand():
    """The needy beg. The healthy beg with chance x, and begging gets the gift with chance y.

    A healthy chick is indifferent if y((1 - c)b - kd) = c(1 - b). A donor who hears begging is
    indifferent if needy (k(1 - c)a - d) + (1 - needy) x (k(1 - c)b - d) = 0.
    """
    needy, a, b, c, d, k = 0.2, 0.9, 0.4, 0.1, 0.3, 0.5
    y = c * (1 - b) / ((1 - c) * b - k * d)
    x = needy * (k * (1 - c) * a - d) / ((1 - needy) * (d - k * (1 - c) * b))
    solved = misreport.solve(signaling(sidney(needy, a, b, c, d, k)))
    (hybrid,) = (each for each in solved.summary["equilibria"] if each["kind"] == "hybrid")
    sending, answering = strategies(solved, hybrid)
    assert sending == pytest.approx(np.array([[1, 0], [x, 1 - x]]))
    assert answering == pytest.approx(np.array([[y, 1 - y], [0, 1]]))


@pytest.mark.parametrize("number", range(18))
def test_gambit_and_openspiel_agree_on_random_games(number):
    """`python -m benchmarks.equilibria` does this for 200 games, larger ones included."""
    for judge in ("pygambit", "pyspiel"):
        pytest.importorskip(judge, reason=f"{judge} comes with the benchmark extra")
    shape = [(2, 2, 2), (3, 2, 2), (2, 2, 3)][number // 6]
    judged(
        random_payoffs(np.random.default_rng(number), shape, FORMS[number % 3], number % 2), shape
    )


def test_a_threat_that_no_belief_supports_makes_no_equilibrium():
    """Only an empty threat could keep users to the message that suits the learner."""
    for judge in ("pygambit", "pyspiel"):
        pytest.importorskip(judge, reason=f"{judge} comes with the benchmark extra")
    payoffs = {"user": [[[0, 0], [1, -1]]] * 2, "learner": [[[2, 2], [1, -1]]] * 2}
    assert judged(payoffs, (2, 2, 2))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("size", "status"), [(4, {"exact"}), (10, {"exact", "best found"})])
def test_games_of_four_are_solved_exactly_and_those_of_ten_get_an_equilibrium(size, status, form):
    pytest.importorskip("pyspiel")
    scenario = signaling(random_payoffs(np.random.default_rng(size), (size,) * 3, form, size == 4))
    solved = misreport.solve(scenario)
    assert solved.summary["status"] in status
    listed = solved.summary["equilibria"]
    for each in [listed[0], *[each for each in listed if each["mixed"]][:1]]:
        assert in_openspiel(scenario, *strategies(solved, each))[0] < 1e-9


def test_an_ill_conditioned_corner_does_not_derail_the_listing():
    payoffs = {
        "probs": [
            0.05128205128205128,
            0.41025641025641024,
            0.07692307692307693,
            0.46153846153846156,
        ],
        "user": [
            [1.19, 0.86, 2.5, -0.7],
            [1.14, 0.17, 3.92, 4.01],
            [-0.99, 0.62, -3.02, -2.38],
            [-3.49, -0.01, -2.46, -2.03],
        ],
        "learner": [
            [0.75, 1.3, -4.56, 0.87],
            [2.56, 2.08, -1.46, 4.74],
            [4.72, -0.02, 0.42, -4.63],
            [-2.41, -0.06, 2.02, 0.07],
        ],
        "messages": 4,
    }
    assert misreport.solve(signaling(payoffs)).summary["complete"]


def test_an_answer_that_is_cut_short_is_the_same_each_time():
    game = game_of(
        misreport.load(signaling(random_payoffs(np.random.default_rng(0), (7, 7, 7), "noisy")))
    )
    first, second = (each.equilibria.best for each in (game, replace(game)))
    assert not first.exact and "traced from" in first.searched == second.searched
    assert [e.sending.tolist() for e in first.found] == [e.sending.tolist() for e in second.found]


@pytest.mark.parametrize(("scale", "barred"), [(1e-9, 3), (1e9, 3), (1, 1e12)])
def test_units_and_a_barred_message_change_nothing(scale, barred):
    payoffs = misreport.load("beer-quiche").payoffs.model_dump(exclude_none=True)
    payoffs |= {
        "messages": ["quiche", "beer", "gin"],
        "message_cost": [[0, 1, barred], [1, 0, barred]],
    }
    for key in ("user", "learner", "message_cost"):
        payoffs[key] = (scale * np.array(payoffs[key])).tolist()
    (only,) = misreport.solve(signaling(payoffs)).summary["equilibria"]
    assert only["sent"]["wimp"] == pytest.approx({"quiche": 1 / 3, "beer": 2 / 3})


def test_a_type_whose_best_payoff_is_sure_does_not_hide_its_worse_messages():
    payoffs = {"user": [[[1, 1], [0, -1]], [[0, 2], [1, 0]]], "learner": [[1, 0], [0, 1]]}
    summary = misreport.solve(signaling(payoffs)).summary
    assert summary["complete"] and {e["sent"]["type 0"] for e in summary["equilibria"]} == {
        "message 0"
    }


@pytest.mark.parametrize("users", ["equilibrium", "best-response"])
@pytest.mark.parametrize("payoffs", [POKER, POKER | ERASING, sidney(0.2, 0.9, 0.4, 0.1, 0.3, 0.5)])
def test_simulated_play_gives_the_computed_utilities(payoffs, users):
    scenario = signaling(payoffs, users, count=2000, rounds=50, record={"agents": False})
    solved, rounds = misreport.solve(scenario).summary, misreport.run(scenario).rounds
    for side in ("learner_utility", "user_utility"):
        assert rounds[side].mean() == pytest.approx(solved[side], abs=4 * rounds[side].sem())
    assert rounds["user_regret"].max() == 0


def test_only_beer_passes_the_refinements_and_the_deviation_is_told():
    result = misreport.solve(misreport.load("beer-quiche", {"payoffs.probs": [0.1, 0.9]}))
    beer, quiche = result.summary["equilibria"]
    assert (beer["sent"]["wimp"], beer["intuitive"], beer["d1"]) == ("beer", True, True)
    assert (quiche["sent"]["surly"], quiche["intuitive"], quiche["d1"]) == ("quiche", False, False)
    assert quiche["breaks_intuitive"] == (
        "No sensible answer to “beer” could make it pay for “wimp”. So the bully should put it "
        "down to “surly”, and answer “leave”. Then “surly” gains by sending it."
    )


def passes_d1(game, payoffs, message):
    """By the definition, for two types, on a grid of the learner's mixed best replies."""
    learner, gains = game.learner, game.net_cells[:, message] - payoffs[:, None]
    pairs = list(itertools.combinations(range(learner.shape[1]), 2))

    def replies(beliefs):
        found, each = [], np.eye(learner.shape[1])
        for values in np.column_stack([beliefs, 1 - beliefs]) @ learner:
            best = np.flatnonzero(values > values.max() - 1e-9)
            shares = np.linspace(0, 1, 2001)[:, None]
            found += [shares * each[i] + (1 - shares) * each[j] for i in best for j in best]
        return np.vstack(found) @ gains.T

    leads = np.array([learner[:, i] - learner[:, j] for i, j in pairs])
    crossings = leads[:, 1] / (leads[:, 1] - leads[:, 0])
    every = replies(np.append([0, 1], crossings[(crossings > 0) & (crossings < 1)]))
    for own, other in ((0, 1), (1, 0)):
        if (every[:, other] > 1e-9).any() and (every[every[:, own] >= -1e-9, other] > 1e-9).all():
            return bool((replies(np.array([float(other == 0)])) <= 1e-9).all(axis=1).any())
    return True


def test_d1_agrees_with_its_definition_and_implies_the_intuitive_criterion():
    rng, verdicts = np.random.default_rng(3), []
    for _ in range(60):
        payoffs = random_payoffs(rng, (2, 3, 3), "costly")
        scenario = misreport.load(signaling(payoffs | {"user": np.sort(payoffs["user"]).tolist()}))
        game, listed = game_of(scenario), misreport.solve(scenario).summary["equilibria"]
        for each, found in zip(listed, game.equilibria.listed.found, strict=True):
            if not each["mixed"]:
                assert each["d1"] == all(passes_d1(game, found.payoffs, m) for m in found.unheard)
            verdicts.append((each["intuitive"], each["d1"]))
    assert set(verdicts) == {(True, True), (True, False), (False, False)}


def test_a_noisy_channel_costs_what_it_garbles():
    scenario = misreport.load("lewis", {"payoffs.channel": [[0.9, 0.1], [0.3, 0.7]], "warmup": 0})
    assert misreport.solve(scenario).summary["learner_utility"] == pytest.approx(0.8)
    played = {"users.policy": "truthful", "learners.policy": "credulous"}
    agents = misreport.run(misreport.load(scenario, played), rounds=50).agents
    heard = pd.crosstab(agents["message"], agents["heard"], normalize="index")
    assert heard.to_numpy() == pytest.approx(np.array([[0.9, 0.1], [0.3, 0.7]]), abs=0.02)
    ranked = misreport.remedy(scenario).summary
    assert ranked["remedies"].keys() == {"babbling", "talk", "commitment"}


@pytest.mark.parametrize(
    "learner", ["credulous", "adaptive", "q-learning", "softmax", "roth-erev", "replicator"]
)
def test_every_learner_answers_what_it_hears_and_is_paid_by_what_was_sent(learner):
    """The channel swaps the messages, and only the message says which action pays."""
    payoffs = {
        "user": [[0, 0]] * 2,
        "learner": [[[1, 0], [0, 1]]] * 2,
        "channel": [[0, 0, 1], [1, 0, 0]],
    }
    scenario = signaling(payoffs | {"heard": list("xyz")}, "truthful", learner, 20, rounds=150)
    assert misreport.run(scenario).rounds["learner_utility"][-20:].mean() > 0.9


def best_commitment(game):
    """For every assignment of messages to types, the best lotteries that keep each to its own."""
    (types, messages, actions), best = game.net_cells.shape, -np.inf
    for sent in itertools.product(range(messages), repeat=types):
        carried, gains, rows = [*sent, *range(messages)], np.zeros((types + messages, actions)), []
        for own, other in itertools.product(range(types), range(len(carried))):
            gains[own] = game.probs[own] * game.learner_cells[own, sent[own]]
            rows.append(row := np.zeros(gains.shape))
            row[other] += game.net_cells[own, carried[other]]
            row[own] -= game.net_cells[own, sent[own]]
        totals = np.kron(np.eye(len(carried)), np.ones(actions)), np.ones(len(carried))
        found = linprog(
            -gains.ravel(), np.reshape(rows, (len(rows), -1)), np.zeros(len(rows)), *totals
        )
        best = max(best, -found.fun) if found.success else best
    return best


def test_commitment_may_demand_a_beer():
    commitment = misreport.remedy("beer-quiche").summary["remedies"]["commitment"]
    assert (commitment["learner_utility"], commitment["status"]) == (pytest.approx(0.8), "exact")
    answers = commitment["promised_rule"]["answers"]
    assert list(answers) == ["wimp, with quiche", "surly, with beer"]
    assert chances(answers, ["duel", "leave"]) == pytest.approx(np.array([[1, 0], [0.5, 0.5]]))


@pytest.mark.parametrize("number", range(8))
def test_remedies_that_demand_messages_match_brute_force_and_play_as_promised(number):
    payoffs = random_payoffs(
        np.random.default_rng(number), (3, 2, 3), FORMS[1 + number % 2], number % 3 == 0
    )
    scenario = signaling(
        payoffs, "best-response", count=3000, rounds=10, checks={"cost": 0.3, "fine": 1}
    )
    game = game_of(misreport.load(scenario))
    found = {
        name: game.remedies[name]
        for name in ("talk", "menu", "mediator", "commitment", "spot-checks")
    }
    assert found["commitment"].learner_utility == pytest.approx(best_commitment(game), abs=1e-7)
    for name, remedy in found.items():
        options = {"slack": 0} if name != "talk" else {}
        learners = [{"policy": name, "options": options}]
        rounds = misreport.run(
            scenario | {"learners": learners, "record": {"agents": False}}
        ).rounds
        for side in ("learner_utility", "user_utility"):
            assert rounds[side].mean() == pytest.approx(
                getattr(remedy, side), abs=5 * rounds[side].sem() + 1e-9
            )


@pytest.mark.parametrize("seed", [9, 19, 32, 34, 50])
def test_the_order_of_types_and_actions_changes_no_remedy(seed):
    """In each of these games several rules promise the same, and do not try the same."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 5), rng.integers(2, 4), rng.integers(2, 5)
    listed = random_payoffs(rng, shape, FORMS[seed % 4], seed % 3 != 0)
    turned = {key: listed[key][::-1] for key in listed.keys() & {"probs", "message_cost"}}
    turned |= {
        side: np.array(listed[side])[::-1, ..., ::-1].tolist() for side in ("user", "learner")
    }
    one, other = (misreport.remedy(signaling(p)).summary for p in (listed, listed | turned))
    assert one["best"] == other["best"]
    for name, remedy in one["remedies"].items():
        assert remedy["trial"] == pytest.approx(other["remedies"][name]["trial"]), name


def test_commitment_under_noise_beats_every_rule_on_a_grid():
    game = game_of(misreport.load("beer-quiche", {"payoffs.channel": [[0.9, 0.1], [0.2, 0.8]]}))
    grid = [[[p, 1 - p], [q, 1 - q]] for p in np.linspace(0, 1, 15) for q in np.linspace(0, 1, 29)]
    best = max(misreport.SignalingRule(game, np.array(rule)).utilities()[0] for rule in grid)
    assert best - 1e-9 <= game.remedies["commitment"].learner_utility < best + 0.02


@pytest.mark.parametrize("seed", range(3))
def test_roth_erev_learners_reach_a_signaling_system(seed):
    model = misreport.build_model(misreport.load("lewis", {"users.count": 50}, seed=seed))
    for _ in range(600):
        model.step()
    assert model.rule.chances.max(axis=1).min() > 0.95 and model.metrics["learner_utility"] > 0.85
    assert sorted(model.rule.chances.argmax(axis=1)) == [0, 1]


@pytest.mark.parametrize(
    ("rounds", "words"), [(250, "Play cycles in “as written”"), (60, "has not settled")]
)
def test_compare_says_when_an_arm_cycles(rounds, words):
    changes = {"users.policy": "replicator", "learners.policy": "replicator", "users.count": 200}
    result = misreport.compare(
        misreport.load("beer-quiche", changes), rounds=rounds, replications=2, jobs=1
    )
    (sentence,) = (each for each in result.findings if "cycle" in each)
    assert words in sentence and "strategic" not in sentence


def test_a_long_path_is_thinned_evenly():
    scenario = misreport.load("lewis", {"users.count": 4, "record.agents": False}, rounds=1200)
    assert misreport.run(scenario).sketch["path"]["rounds"] == pytest.approx(
        np.arange(1.5, 1200, 2)
    )


def test_an_audit_shows_what_each_message_costs_and_brings():
    changes = {"users.policy": "truthful", "checks": {"cost": 0.05, "fine": 1}}
    summary = misreport.audit(misreport.load("job-market", changes, rounds=1)).summary
    able = [(m["message"], m["cost"], m["gets"], m["utility"]) for m in summary["messages"][1:]]
    assert able == [("1 year", 0.3, "wage 1", 0.7), ("2 years", 0.6, "wage 2", 1.4)]
    assert summary["equilibrium"] == pytest.approx({"learner_utility": 0, "user_utility": 1.2})
    checked = misreport.audit(
        misreport.load("loan-sizes", {"learners.policy": "spot-checks"}, rounds=1)
    )
    assert "A liar who is checked loses 1" in checked.panels()[-1].note


def poker_table():
    names = [POKER[key] for key in ("types", "messages", "actions")]
    table = pd.DataFrame(itertools.product(*names), columns=["type", "Message", "action"])
    return table.assign(user=np.ravel(POKER["user"]), learner=np.ravel(POKER["learner"]))


def test_a_file_may_have_a_column_of_messages(tmp_path):
    poker_table().sort_values("action").to_csv(path := tmp_path / "poker.csv", index=False)
    found = misreport.solve(signaling({"path": str(path)})).summary
    assert found["equilibria"] == misreport.solve(signaling(POKER)).summary["equilibria"]
    poker_table().drop(index=5).to_csv(path, index=False)
    with pytest.raises(
        InputError, match="no row for type 'black', message 'raise' and action 'pass'"
    ):
        misreport.solve(signaling({"path": str(path)}))


def test_no_column_of_a_file_is_passed_over_in_silence(tmp_path):
    def solved(table):
        table.to_csv(path := tmp_path / f"{table.columns[-1]}.csv", index=False)
        return misreport.solve(signaling({"path": str(path)}))

    table = poker_table().assign(prob=0.5)
    assert "Not read: 'total'." in " ".join(solved(table.assign(total=7)).summary["notes"])
    with pytest.raises(InputError, match="'Signal cost' would not be read"):
        solved(table.assign(**{"Signal cost": 1}))
    with pytest.raises(InputError, match=r"'signal'.* is the message, name it in columns\.message"):
        solved(table.rename(columns=lambda title: title.lower().replace("message", "signal")))


def test_costs_may_be_written_into_the_payoffs():
    written = misreport.load(
        "beer-quiche",
        {"payoffs.user": [[[1, 3], [0, 2]], [[0, 2], [1, 3]]], "payoffs.message_cost": None},
    )
    assert (
        misreport.solve(written).summary["equilibria"]
        == misreport.solve("beer-quiche").summary["equilibria"]
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"user": POKER["user"][:1]}, "user: it has 1 table. Give 2, one for each type"),
        (
            {"user": [POKER["user"][0], [[1, 2]]]},
            "type 1 .*it has 1 row. Give 2, one for each message",
        ),
        (
            {"learner": [[[1, 2], [1]]] * 2},
            "learner.*row 1 .* has 1 number. Give 2, one for each action",
        ),
        ({"user": [POKER["user"][0], [1, 2]]}, r"payoffs.user.1.0: must be"),
        ({"messages": 3}, "it has 2 rows. Give 3, one for each message"),
        (
            {"channel": [[0.9, 0.2], [0, 1]]},
            "channel: the row of 'raise' sums to 1.1. Make it sum to 1",
        ),
        ({"channel": [[1, 0]]}, "channel: it has 1 row. Give 2, one for each message"),
        (
            {"channel": ERASING["channel"]},
            "has 3 numbers. Give 2, .* or name the columns in `heard`",
        ),
        ({"channel": [[1.5, -0.5], [0, 1]]}, "payoffs.channel.0.0: must be"),
        ({"channel": [0.5, 0.5]}, "payoffs.channel.0: must be"),
        ({"heard": ["a", "b"]}, "heard: it names the columns of `channel`"),
        (ERASING | {"heard": ["a", "b", "a"]}, "the name 'a' is used twice"),
    ],
)
def test_a_table_of_the_wrong_shape_gets_one_line(change, message):
    with pytest.raises(InputError, match=message) as refusal:
        misreport.solve(signaling(POKER | change))
    assert "\n" not in str(refusal.value)
