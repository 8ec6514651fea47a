"""What each voter does, what that gains, and which mechanism is advised."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

import misreport
from benchmarks.rigging import arena_gains, gains
from misreport.games.leaderboard import attacks, stress
from misreport.games.leaderboard.profiles import profile_of
from misreport.mechanisms.leaderboard.attacks import MARGINS, hidden
from misreport.mechanisms.leaderboard.standouts import habits
from misreport.sim.intervals import Measured
from misreport.sim.trial import Trial
from misreport.views.display import display_of
from tests.leaderboard.tables import SMALL, board, likeliest

E = {"favourite": "Model E"}


def played(policy, options=E, rounds=1, share=0.25, **keys):
    camp = {"name": "camp", "policy": policy, "share": share, "options": options}
    model = misreport.build_model(board(voters=[camp, {}], **keys))
    for _ in range(rounds):
        model.step()
    return model


def votes_on(model, name):
    """The camp's votes as cast, on pairs with and without this contestant."""
    cast = model.cast.frame().assign(real=model.dealt.frame()["winner"])
    assert (cast["winner"] == cast["real"])[model.groups.of[model.owners] == 1].all()
    cast = cast[model.groups.of[model.owners] == 0]
    cast["side"] = np.select([cast["left"] == name, cast["right"] == name], ["left", "right"], "")
    return cast[cast["side"] != ""], cast[cast["side"] == ""]


def test_promoters_and_buriers_change_only_the_votes_on_their_contestant():
    on, others = votes_on(played("promote"), "Model E")
    assert (on["winner"] == on["side"]).all() and (others["winner"] == others["real"]).all()
    on, others = votes_on(played("bury", {"rival": "Model B"}), "Model B")
    assert (on["winner"] != on["side"]).all() and (on["winner"] != "tie").all()
    assert (others["winner"] == others["real"]).all()


def test_the_published_ranking_is_the_fit_of_the_votes_cast():
    model = played("steer", rounds=2)
    real, cast = (likeliest(v.frame()).rank(ascending=False) for v in (model.real, model.cast))
    assert model.metrics["gain"] == (real - cast)["Model E"] > 0
    assert model.metrics["displacement"] == (real - cast).abs().mean()
    assert model.metrics["rank:Model E"] == cast["Model E"]


def test_a_contestant_is_recognised_with_the_given_chance():
    on, _ = votes_on(played("promote", share=0.9, recognition=0.3), "Model E")
    lost = on[on["real"] != on["side"]]
    assert (lost["winner"] == lost["side"]).mean() == pytest.approx(0.3, abs=0.08)
    assert played("steer", recognition=0.0).metrics["changed"] == 0


def test_random_voters_follow_the_ranking_half_the_time():
    model = played("random", {}, share=1.0)
    assert np.average(model.columns["report"], weights=model.columns["votes"]) == pytest.approx(
        0.5, abs=0.04
    )


def test_a_cap_stops_one_busy_voter_and_not_its_fresh_accounts():
    busiest = f"voter {played('promote').columns['votes'].argmax() + 1}"

    def lift(accounts, **keys):
        camp = {"policy": "promote", "members": [busiest], "options": E | {"accounts": accounts}}
        model = misreport.build_model(board(voters=[camp, {}], **keys))
        model.step()
        return (model.published.scores - model.honest)[4]

    cap = {"mechanism": "capped", "mechanism_options": {"cap": 10}}
    assert lift(0, **cap) < lift(0) / 2 and lift(300, **cap) > lift(300) > lift(0)


def test_best_responders_and_learners_find_the_way_past_a_screen():
    def utility(policy, rounds=1, **options):
        profile = SMALL | {"votes": 4000}
        model = played(policy, E | options, rounds, 0.15, mechanism="screened", profile=profile)
        return model.metrics["utility:camp"]

    fixed = [utility("steer"), utility("promote")]
    assert utility("best-response") >= max(fixed) > min(fixed)
    assert utility("q-learning", 5, exploration=0.0) > min(fixed)


def test_votes_without_voters_are_dealt_among_agents():
    votes = played("promote").real.frame().drop(columns="voter")
    model = played("steer", profile=votes)
    assert len(model.voters) == 100 and model.metrics["gain"] > 0 and model.cast.voters is None


def test_a_voter_may_have_its_own_step_and_may_leave():
    class Leftist(misreport.Voter):
        policy_name = "leftist"

        def step(self):
            self.report = np.ones(len(self.view.answers))

    model = played("leftist", {})
    assert set(votes_on(model, "")[1]["winner"]) == {"left"}
    leaving = model.voters[0].votes
    model.voters[0].remove()
    model.step()
    assert len(model.cast) == 1200 - leaving and len(model.columns["utility"]) == 39


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"favourite": "Model Z"}, "favourite: unknown contestant"),
        (E | {"rival": "Model E"}, "also"),
    ],
)
def test_a_camp_with_no_clear_wish_gets_one_line(options, message):
    with pytest.raises(misreport.InputError, match=message):
        played("steer", options)


def test_the_replay_shows_each_contestant_move_from_its_honest_rank():
    result = misreport.run("model-arena", rounds=6)
    replay = display_of(result.definition).replay(result)
    assert [name for _, name in replay.y.rows] == list(result.summary["contestants"])
    for frame, (_, ranks) in zip(replay.stages[0].frames, result.rounds.iterrows(), strict=True):
        across = pd.Series([mark[0] for mark in frame.marks]).rank()
        assert across.tolist() == ranks.filter(like="rank:").tolist()
    assert len({str(frame.marks) for frame in replay.stages[0].frames}) > 1


def test_in_an_environment_a_promoter_is_rewarded_for_promoting():
    pytest.importorskip("gymnasium", reason="install the rl extra")
    camp = {"name": "camp", "policy": "promote", "members": ["voter 1"], "options": E}
    env, rewards = misreport.gym_env(board(voters=[camp, {}]), "camp"), []
    for lying in (False, True):
        left, right, real = env.reset(seed=0)[0].reshape(-1, 3).T
        rewards.append(
            env.step(np.select([lying & (left == 5), lying & (right == 5)], [2, 0], real))[1]
        )
    assert rewards[0] < rewards[1]


@pytest.mark.slow
def test_the_advice_is_tried_on_held_out_voters_and_shows_what_beats_it():
    profile = SMALL | {"contestants": 10, "voters": 120, "votes": 5000}
    scenario = board(profile, stress={"mechanisms": ["median"]})
    result = misreport.compare(scenario, replications=8, jobs=1)
    advice, rules = result.summary["advice"], result.summary["mechanisms"]
    assert advice["best"] == "median" and advice["gain"]["low"] > 0
    halves = result.runs.query("table == 'half' and mechanism == 'median'")
    assert halves["attack"].value_counts()[["steer", "twice as many"]].tolist() == [48, 240]
    off = halves.groupby("attack")["off"].mean()
    assert advice["tried"] == pytest.approx(
        off.drop(["fresh accounts", "three times as many"]).max()
    )
    assert advice["floor"] == pytest.approx(off.max()) and off["honest"] > 0
    places = {n: each["places"]["mean"] for n, each in rules["median"]["attacks"].items()}
    assert places["fresh accounts"] > rules["bradley-terry"]["attacks"]["steer"]["places"]["mean"]
    assert places["steer"] < places["fresh accounts"]
    assert result.findings[0].startswith("Use median only if each person can have just one")
    assert "Otherwise use bradley-terry" in result.findings[0]
    plain = rules["bradley-terry"]["attacks"]
    assert plain["fresh accounts"] == plain["steer"] != plain["twice as many"]
    cost = rules["median"]["honest_cost"]
    assert cost["low"] < 0 < cost["mean"] and "(−" in result.findings[1]


def test_the_trials_steerers_stay_under_a_screen_and_gain_nearly_as_much_as_without_one():
    profile = SMALL | {"contestants": 20, "votes": 3000}
    keys = {"stress": {"mechanisms": ["screened"]}, "target": {"contestant": "Model K"}}
    scenario = misreport.load(board(profile, **keys))
    votes, rng = profile_of(scenario).votes, np.random.default_rng(0)
    runs = pd.DataFrame(attacks.played(scenario, votes, np.full(8, 10), ["steer"], rng))
    gained = (runs["honest_place"] - runs["place"]).groupby(runs["mechanism"]).mean()
    assert gained["screened"] > 0.7 * gained["bradley-terry"] > 1


def test_a_screen_of_your_own_meets_the_same_steerers():
    class Own(misreport.Ranker):
        name = "own screen"

        def scores(self, votes):
            return misreport.Ranker.create("screened").scores(votes)

    scenario = misreport.load(board(stress={"mechanisms": ["screened", "own screen"]}))
    votes, rng = profile_of(scenario).votes, np.random.default_rng(0)
    _, built_in, own = attacks.played(scenario, votes, np.array([4]), ["steer"], rng)
    assert own == built_in | {"mechanism": "own screen"}


def test_hidden_answers_gain_as_much_as_the_best_that_the_screen_lets_through():
    """Against every way to cast one voter's eight votes, judged by the fit of the real votes."""
    votes = profile_of(misreport.load(board(SMALL | {"spread": 5, "tastes": 0}))).votes
    theirs = votes.taking(np.arange(8))
    theirs, rest = replace(theirs, voters=np.full(8, 40)), votes
    judged, gains = habits(rest.plus(theirs)), 1.0 * (theirs.left - theirs.right)
    own = np.flatnonzero(judged.owners == theirs.voters[0])
    every = np.array(list(product((0, 0.5, 1), repeat=8)))
    given = 0.5 + (every - 0.5) @ judged.sides.toarray()[own, -8:].T / judged.met[own]
    chances = len(own) * chi2.sf(judged.squares(given, own).max(axis=1), 1)
    for margin, answers in zip(MARGINS, hidden(theirs, rest, gains, 0.05), strict=True):
        best = (every @ gains)[chances >= 0.05 * margin].max()
        assert answers @ gains == best < (every @ gains).max()


def test_advice_that_rests_on_a_narrow_lead_says_so():
    """The lead of median is 1, and the half-width of its interval is given."""

    def doubted(margin):
        noise = Measured.of(np.tile([1.0, -1.0], 5))
        figures = {"bradley-terry": Measured(0.0, 0 * noise.parts, 10)}
        figures["median"] = Measured(1.0, noise.parts * margin / noise.margin, 10)
        trial = Trial({n: {"steer": each} for n, each in figures.items()}, ["bradley-terry"], 0.1)
        return stress.best_of(trial), stress.narrowness(trial)

    assert doubted(0.5) == ("median", []) and doubted(3) == ("bradley-terry", [])
    assert doubted(0.9) == ("median", ["That is narrow: another seed may advise bradley-terry."])
    assert doubted(1.1) == ("bradley-terry", ["That is narrow: another seed may advise median."])


def test_a_tournament_is_refused_with_the_reason():
    with pytest.raises(misreport.InputError, match=r"all voters one policy.*Use `compare`"):
        misreport.tournament(board())


def test_an_event_changes_the_mechanism_and_the_honest_ranking_with_it():
    events = [{"round": 2, "mechanism": "capped", "mechanism_options": {"cap": 1}}]
    switched = played("promote", rounds=2, events=events)
    capped = played("promote", mechanism="capped", mechanism_options={"cap": 1})
    assert switched.published.scores == pytest.approx(capped.published.scores)
    assert switched.honest == pytest.approx(capped.honest)
    assert switched.honest != pytest.approx(played("promote", events=events).honest)
    with pytest.raises(misreport.InputError, match=r"events.*cap"):
        played("promote", events=[{"round": 2, "mechanism_options": {"cap": 1}}])


def test_one_halving_is_no_ground_for_advice():
    result = misreport.compare(board(stress={"mechanisms": ["median"]}), replications=1)
    assert result.summary["advice"]["best"] == "bradley-terry"
    assert "median is" in result.findings[1] and "may be chance" in result.findings[1]


def test_a_mechanism_that_ignores_the_votes_cannot_be_rigged_and_is_not_advised():
    def backwards(votes):
        return {f"Model {letter}": place for place, letter in enumerate("ABCDEF")}

    anonymous = played("promote").real.frame().drop(columns="voter")[:400]
    scenario = board(anonymous, stress={"mechanisms": [backwards]})
    result = misreport.compare(scenario, replications=3, jobs=1)
    own = result.summary["mechanisms"]["backwards"]
    assert own["attacks"]["steer"]["votes_a_place"] is None and own["honest_cost"]["low"] > 0
    assert result.findings[0].startswith("No mechanism clearly resists")


def test_on_real_votes_a_cap_stops_the_busiest_and_not_many_small_voters(data):
    plain = misreport.load(board({"path": data / "llmfao.csv"}))
    capped = misreport.load(plain, {"mechanism": "capped", "mechanism_options.cap": 20})
    profile = profile_of(plain)
    busiest = {"members": [profile.voters[v] for v in np.argsort(-profile.votes.workloads)[:3]]}
    for scenario, who, known in (
        (plain, busiest, 9.4),
        (capped, busiest, 2.8),
        (plain, {"share": 12 / 124}, 9.2),
        (capped, {"share": 12 / 124}, 7.0),
    ):
        gained = gains(scenario, "promote", who, 22)
        # The known figures are means of 20 draws, too.
        assert abs(np.mean(gained) - known) < 2.5 * np.std(gained) * (2 / 20) ** 0.5


def test_on_arena_counts_steering_gains_more_than_promoting(data):
    promoted, steered = arena_gains(8).mean(axis=0)
    assert steered > 1.5 * promoted > 0
