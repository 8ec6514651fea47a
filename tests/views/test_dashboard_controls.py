"""From the dashboard's controls to scenarios and to numbers, without a browser."""

import gc
import socket
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.metadata import PackageNotFoundError

import numpy as np
import pandas as pd
import pytest

import misreport
from misreport.base.errors import InputError
from misreport.games.cheap_talk.policies.base import UserPolicy
from misreport.sim.building import opened
from misreport.views import style
from misreport.views.dashboard import frames, serve, server, side_by_side
from misreport.views.dashboard.choices import Choices, menu_of
from misreport.views.dashboard.controls import board_of
from misreport.views.dashboard.frames import FrameMaker
from misreport.views.dashboard.side_by_side import SideBySide
from misreport.views.dashboard.sides import naive
from misreport.views.records import AGENTS
from tests.games import signaling
from tests.views.drawn import flaws, points, row_names

LINE = {"game": "cheap-talk", "prior": {"support": [0.1, 0.4, 0.9]}, "bias": 0.0123}
PLANE = {"game": "cheap-talk", "prior": {"support": [[0, 0], [1, 0], [0, 2], [3, 1]]}}
VOTE = {"game": "vote", "profile": {"counts": [[2, 1], [0, 2], [3, 2], [1, 1]]}}


def moved(scenario, **values):
    return board_of(misreport.load(scenario)).scenario_at(values)


def playing(scenario, rounds=1, **values):
    pair = SideBySide(Choices({"given": misreport.load(scenario)}, "given", values=values))
    assert pair.problem is None
    for _ in range(rounds - 1):
        pair.step()
    return closing(pair)


def played(scenario, rounds, **values):
    with playing(scenario, rounds, **values) as pair:
        return pair.runs()


def shares(scenario):
    with opened(scenario) as model:
        return model.roster.shares()


def test_the_menu_has_the_given_scenario_first_and_no_sweeps():
    given = misreport.load("ta-strike", seed=7)
    menu = menu_of(given)
    assert next(iter(menu.values())) is given
    assert menu.keys() == menu_of(None).keys() >= {"Loan scoring", "Spam filter"}
    assert "Information against bias" not in menu


def test_a_given_scenario_does_not_hide_a_bundled_one_with_its_title():
    menu = menu_of(misreport.load({**VOTE, "title": "TA strike"}))
    assert menu["TA strike"].profile.counts
    assert menu["TA strike (bundled)"].profile.generator == "strike"


@pytest.mark.parametrize(
    ("scenario", "starts"),
    [
        (LINE, {"bias": 0.0123, "noise": 0, "share": 1}),
        ({**LINE, "bias": -3.0, "noise": 0.7}, {"bias": -3, "noise": 0.7, "share": 1}),
        ({**LINE, "bias": {"sd": 0.3}}, {"bias": 0.3, "noise": 0, "share": 1}),
        ({**PLANE, "bias": [3, 4]}, {"bias": 5, "noise": 0, "share": 1}),
        ("biased-recommender", {"bias": 0.08, "noise": 0, "share": 0.5}),
        ("lying-spreads", {"share": 0.1, "mechanism": "erm"}),
    ],
)
def test_only_controls_that_apply_are_offered_and_untouched_they_change_nothing(scenario, starts):
    written = misreport.load(scenario)
    board = board_of(written)
    own = {name: control.start for name, control in board.controls.items()}
    assert {name: own[name] for name in own.keys() - {"learner"}} == starts
    assert all(control.start in control.stops for control in board.controls.values())
    assert board.scenario_at({}) == board.scenario_at(own) == written


def test_only_the_games_own_mechanisms_are_offered():
    vote, labeling = (
        board_of(misreport.load(name)).controls["mechanism"].stops
        for name in ("ta-strike", "doctrinal-paradox")
    )
    assert "srd" in vote and "crd" not in vote and "crd" in labeling


@pytest.mark.parametrize(
    ("scenario", "size", "wanted"),
    [
        (LINE, 0.2, [0.2]),
        ({**LINE, "bias": [-0.1]}, 0.2, [-0.2]),
        ({**LINE, "bias": {"sd": 0.3}}, 0.5, [0.5 * np.std([0.1, 0.4, 0.9])]),
        ({**PLANE, "bias": [3, 4]}, 1.0, [0.6, 0.8]),
        ({**PLANE, "bias": {"direction": [0, 1], "norm": 0.1}}, 0.4, [0, 0.4]),
        ({**PLANE, "bias": 0.0}, 0.4, [0.4, 0]),
    ],
)
def test_the_bias_slider_keeps_the_direction_and_the_unit(scenario, size, wanted):
    with opened(moved(scenario, bias=size)) as model:
        assert np.atleast_1d(model.users[0].bias) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("scenario", "policy"),
    [(LINE, "equilibrium"), ("biased-recommender", "best-response"), ("ta-strike", "exaggerate")],
)
@pytest.mark.parametrize("share", [0.0, 0.25, 0.75])
def test_the_share_slider_mixes_the_scenarios_own_strategy_with_truth(scenario, policy, share):
    assert shares(moved(scenario, share=share)) == {policy: share, "truthful": 1 - share}


def test_regrouped_users_keep_their_biases_and_the_events_that_name_no_group():
    groups = [
        {"name": "mild", "count": 3, "policy": "truthful"},
        {"name": "keen", "count": 5, "bias": 0.3, "policy": "exaggerate", "options": {"times": 2}},
    ]
    events = [{"round": 2, "group": "mild", "policy": "babble", "noise": 0.1}]
    scenario = moved({**LINE, "users": groups, "events": events}, share=1.0)
    assert [event.changes() for event in scenario.events] == [{"noise": 0.1}]
    with opened(scenario) as model:
        assert [user.bias for user in model.users] == [0.0123] * 3 + [0.3] * 5
        assert {user.policy.times for user in model.users} == {2}


def test_a_scenario_without_lies_gets_a_strategic_side():
    assert shares(moved(VOTE)) == {"best-response": 1}
    honest = {"users": [{"policy": "truthful"}], "learners": [{"policy": "credulous"}]}
    scenario = moved({**LINE, **honest})
    assert scenario.users[0].policy == scenario.learners[0].policy == "equilibrium"


def test_the_naive_side_never_lies_but_follows_the_mechanism():
    events = [{"round": 2, "policy": "exaggerate"}, {"round": 3, "mechanism": "srd"}]
    scenario = moved(misreport.load("lying-spreads", {"events": events}), mechanism="pm")
    rounds = misreport.run(naive(scenario), rounds=4).rounds
    assert list(rounds["mechanism"]) == ["pm", "pm", "srd", "srd"]
    assert not rounds["liars"].any()


@pytest.mark.parametrize("name", ["learning-to-talk", "lying-spreads", "central-heating"])
def test_the_strategic_side_equals_a_run_of_that_many_rounds(name):
    """The first two have a warm-up, which a shorter run shortens."""
    scenario = misreport.load(name, seed=5)
    live, headless = played(moved(scenario), 8)["strategic"], misreport.run(scenario, rounds=8)
    for metric in [*scenario.definition.metrics.keys() & headless.summary, "warmup", "findings"]:
        assert live.summary[metric] == headless.summary[metric]


@pytest.mark.parametrize("name", ["crawford-sobel", "ta-strike"])
def test_both_sides_face_the_same_draws(name):
    one, other = (run.agents for run in played(moved(name, share=0.5), 3).values())
    assert one["truth"].equals(other["truth"])
    assert not one["report"].equals(other["report"])


def test_play_ends_with_the_scenario():
    runs = played(misreport.load(VOTE, rounds=2), 5)
    assert [run.summary["rounds"] for run in runs.values()] == [2, 2]


def test_a_thread_that_was_playing_before_a_reset_plays_no_round_after_it():
    with playing(VOTE) as first, ThreadPoolExecutor(1) as old, ThreadPoolExecutor(1) as new:
        old.submit(first.step).result()
        with closing(SideBySide(first.choices, is_reset=True)) as reset:
            old.submit(reset.step).result()
            assert (first.round, reset.round) == (2, 1)
            new.submit(reset.step).result()
            assert reset.round == 2


def test_only_some_agents_and_recent_rounds_are_kept(monkeypatch):
    monkeypatch.setattr(side_by_side, "MOST_ROWS", 3 * AGENTS)
    large = {"users.count": 3000, "record.every": 4, "record.agents": False}
    for run in played(misreport.load(LINE, large, rounds=1_000_000), 7).values():
        kept = run.agents.groupby("round").size().to_dict()
        assert kept == dict.fromkeys([5, 6, 7], AGENTS)


def test_a_closed_pair_frees_its_models():
    pair = playing(VOTE).thing
    models = [weakref.ref(side.model) for side in pair.sides.values()]
    pair.close()
    gc.collect()
    assert [model() for model in models] == [None, None]


def test_a_refused_value_becomes_a_message_and_the_next_one_works():
    choices = Choices(menu_of(None), "Crawford and Sobel")
    refused = SideBySide(choices.moving("noise", 1e-9))
    assert "noise: must be 0, or from" in refused.problem
    assert not refused.running and not refused.runs()
    with closing(SideBySide(refused.choices.moving("noise", 0.0))) as pair:
        assert pair.problem is None and pair.running


class Tiring(UserPolicy):
    calls = 0

    def report(self, view):
        self.calls += 1
        return view.truth * (np.nan if self.calls > 1 else 1)


def test_wrong_input_in_a_later_round_becomes_a_message():
    pair = playing(LINE).thing
    pair.sides["strategic"].model.users[0].policy = Tiring()
    pair.step()
    pair.step()
    assert "returned NaN" in pair.problem and not pair.running


def test_importing_the_dashboard_does_not_import_solara():
    code = "import sys, misreport.views.dashboard; sys.exit('solara' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


class TestRefusals:
    @pytest.fixture(autouse=True)
    def nothing_starts(self, monkeypatch):
        monkeypatch.setattr(server, "version", lambda name: "1.0")
        monkeypatch.setattr(server, "_application", lambda menu: pytest.fail("it started"))

    def test_without_the_extra(self, monkeypatch):
        def absent(name):
            raise PackageNotFoundError(name)

        for version in (absent, lambda name: "3.0.0"):
            monkeypatch.setattr(server, "version", version)
            with pytest.raises(InputError, match="needs the 'dashboard' extra"):
                serve(None, port=0)

    def test_a_port_in_use(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            port = taken.getsockname()[1]
            with pytest.raises(InputError, match=f"port {port} is in use"):
                serve(None, port=port)

    def test_a_port_that_cannot_exist(self):
        with pytest.raises(InputError, match="from 0 to 65535"):
            serve(None, port=70000)

    def test_a_scenario_that_cannot_be_built(self):
        with pytest.raises(InputError, match="bias: it has 3 numbers"):
            serve(misreport.load({**PLANE, "bias": [1, 2, 3]}), port=0)


def test_an_event_still_to_come_is_no_warning_and_a_control_follows_it():
    events = [{"round": 2, "mechanism": "pm"}, {"round": 9, "mechanism": "srd"}]
    with playing(VOTE | {"rounds": 5, "events": events}) as pair:
        (warning,) = pair.runs()["strategic"].summary["warnings"]
        assert "round 9" in warning
        pair.step()
        assert pair.choices.controls["mechanism"].in_force(pair.last_model()) == "pm"


def test_a_reset_follows_edits_of_the_files_and_keeps_the_controls(tmp_path):
    table, path = tmp_path / "counts.csv", tmp_path / "vote.toml"
    table.write_text("name,for,against\na,3,1\nb,1,2\n")
    path.write_text('game = "vote"\nprofile = { path = "counts.csv" }\n')
    choices = Choices({"a": misreport.load(path)}, "a", lambda: misreport.load(path))
    choices = choices.moving("mechanism", "srd").moving("share", 0.5)

    def after_reset():
        nonlocal choices
        with closing(SideBySide(choices)) as pair:
            choices = pair.choices
            return pair.problem or FrameMaker(pair).frame("", "").agents

    assert after_reset() == ["a", "b"]
    table.write_text("name,for,against\na,3,1\nb,1,2\nc,1,1\n")
    assert after_reset() == ["a", "b", "c"]
    path.write_text('game = "vot"')
    assert "vot" in after_reset()
    assert choices.values == {"mechanism": "srd", "share": 0.5} and choices.controls
    path.write_text('game = "labeling"\nprofile = { generator = "plane", points = 8 }\n')
    after_reset()
    assert (choices.values, choices.dropped) == ({"share": 0.5}, ("Mechanism",))


def charts_of(pair, monkeypatch, figure, who=""):
    """The frame, and the figures that would be its pictures."""
    charts = []
    monkeypatch.setattr(frames, "_picture", charts.append)
    return FrameMaker(pair).frame(figure, who), charts


def test_a_flat_side_takes_the_scale_of_the_other(monkeypatch):
    with playing("crawford-sobel", 5) as pair:
        frame, (honest, lying) = charts_of(pair, monkeypatch, "metrics-by-round")
    least = frame.runs["strategic"].rounds["learner_utility"].min()
    assert not frame.runs["naive"].rounds["learner_utility"].any()
    low, high = honest.axes[1].get_ylim()
    assert (low, high) == lying.axes[1].get_ylim() and 1.2 * least < low < least < 0 < high < -least


def test_the_learners_rules_are_in_words_and_each_can_run():
    scenario = misreport.load("prosecutor")
    control = board_of(scenario).controls["learner"]
    assert control.label == "Rule of the judge"
    assert control.show("credulous") == "credulous: believes the message"
    assert {"menu", "persuasion"} <= set(control.stops) and "spot-checks" not in control.stops
    for rule in control.stops:
        assert played(scenario, 1, learner=rule)
    noisy = board_of(misreport.load({**LINE, "noise": 0.1})).controls["learner"]
    assert "adaptive" in noisy.stops and "menu" not in noisy.stops


def test_prosecutors_answer_a_judge_who_believes_them():
    runs = played("prosecutor", 3, learner="credulous")
    assert runs["strategic"].summary == played("prosecutor", 3)["strategic"].summary
    assert set(runs["tried"].agents["action"]) == {"convict"}
    assert set(runs["strategic"].agents["action"]) == {"acquit"}


def test_a_rule_that_the_scenario_names_is_answered_and_set_beside_the_equilibrium():
    runs = played(misreport.load("crawford-sobel", {"learners.policy": "cap"}), 2)
    assert runs["strategic"].rounds.equals(misreport.run("crawford-sobel", rounds=2).rounds)
    capped = runs["tried"].agents
    wanted = np.minimum(capped["truth"] + 0.05, 0.95)
    assert capped["deployed"].tolist() == pytest.approx(wanted.tolist())


def test_those_who_exaggerate_under_erm_stop_when_a_dictator_is_tried():
    runs = played("ta-strike", 3, mechanism="wrd")
    assert runs["strategic"].summary["liars"] > 0 == runs["tried"].summary["liars"]
    assert [run.summary["mechanism"] for run in runs.values()] == ["erm", "erm", "wrd"]


def test_attackers_keep_attacking_when_a_crowd_tries_a_mechanism():
    runs = played("pet-photos", 1, mechanism="majority")
    assert runs["tried"].summary["changed"] == runs["strategic"].summary["changed"] > 0
    assert runs["tried"].summary["accuracy"] < runs["strategic"].summary["accuracy"]


def lender():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=600), "branch": ["Abbey", "Docks", "Park"] * 200})
    rows["good"] = (rng.normal(size=600) < 1 + rows["x"]).astype(int)
    prior = {"data": {"path": rows, "target": "good", "positive": 1}, "by": "branch"}
    stakes = {"gain": 1, "loss": 3}
    return {"game": "cheap-talk", "prior": prior, "stakes": stakes, "bias": {"approvals": 0.05}}


@pytest.mark.parametrize(
    ("scenario", "who", "words"),
    [
        (lambda: "job-market", "no. 3 of the workers", "sends “"),
        (lambda: signaling(), "user 3", "sends “"),
        (lambda: "spam-filter", "Sales 2", "truly finds"),
        (lambda: "facility-location", "resident 2", "lives at"),
        (lambda: "pet-photos", "labeler 7", "really has"),
        (lambda: "model-arena", "voter 3", "real votes"),
        (lender, "Docks", "truly has"),
    ],
)
@pytest.mark.slow
def test_a_followed_agent_has_a_name_a_truth_and_a_report_on_shared_axes(
    scenario, who, words, monkeypatch
):
    with playing(scenario(), 4) as pair:
        frame, charts = charts_of(pair, monkeypatch, "agent-history", who)
    assert all(f"{who} " in doing and words in doing for doing in frame.doings.values())
    one, other = (chart.axes[0] for chart in charts)
    assert one.get_ylim() == other.get_ylim() and row_names(one) == row_names(other)
    assert len(points(one, style.INK)) and all(chart.finding.startswith(who) for chart in charts)
    assert [flaws(chart) for chart in charts] == [[], []]
