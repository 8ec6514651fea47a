"""Figures show the records' numbers, and cope with whatever a result lacks."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa
import pytest
from matplotlib.colors import to_hex

import misreport
from misreport.base.metrics import brief, percent
from misreport.views import style
from tests.views.drawn import awkward_vote, drawn, flaws, points, row_names, texts

TALK = {"game": "cheap-talk", "bias": 0.05, "prior": {"distribution": "uniform"}, "rounds": 4}
NOISY = {**TALK, "noise": 0.1, "prior": {"support": [0, 0.5, 1]}}
FLAT = {**TALK, "bias": [0.1, 0], "prior": {"support": [[0, 0], [0.1, 1], [1, 0], [0.9, 1]]}}
PLANE = {"game": "labeling", "profile": {"generator": "plane"}}
LABELS = {
    "game": "labeling",
    "rounds": 1,
    "profile": {"labels": [[1, 0, 1], [0, 0, 1], [1, 1, 0]]},
    "concepts": {"kind": "explicit", "rows": [[1, 1, 1], [0, 0, 0]]},
    "labelers": [{"policy": "exaggerate"}],
}
RESULTS = {
    "strike": lambda: misreport.run("ta-strike", rounds=8),
    "talk": lambda: misreport.run(TALK),
    "one round": lambda: misreport.run(LABELS),
    "spreading": lambda: misreport.run("lying-spreads"),
    "strike arms": lambda: misreport.compare("ta-strike", rounds=6, replications=3),
    "talk arms": lambda: misreport.compare(TALK, replications=2),
    "strike audit": lambda: misreport.audit("ta-strike", replications=1),
    "noisy": lambda: misreport.solve(NOISY),
    "two dimensions": lambda: misreport.solve(FLAT),
    "tournament": lambda: misreport.tournament(
        TALK,
        policies=["truthful", "babble"],
        against=["credulous", "ignore"],
        replications=2,
        jobs=1,
    ),
}


@cache
def result(name):
    return RESULTS[name]()


def draw(name, figure):
    return drawn(result(name), figure)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("talk", "reports metrics-by-round cells agent-history"),
        (
            "one round",
            "label-grid concept reports liars groups metrics-by-round",
        ),
        (
            "strike arms",
            "arms liars winners-and-losers differences ratios reports metrics-by-round",
        ),
        ("talk arms", "arms winners-and-losers differences reports metrics-by-round cells"),
        ("strike audit", "gains head-counts ratios"),
        ("noisy", "cells response-curve"),
        ("two dimensions", "cells plane"),
        ("tournament", "table reporters-table"),
    ],
)
def test_a_result_gets_the_figures_that_apply_and_they_are_legible(name, expected):
    figures = misreport.figures(result(name))
    assert list(figures) == expected.split()
    assert {key: found for key, figure in figures.items() if (found := flaws(figure))} == {}
    with style.narrow():
        assert flaws(draw(name, next(iter(figures)))) == []


@pytest.mark.parametrize(
    "scenario", ["spam-filter", "central-heating", "facility-location", "kemeny-committee", PLANE]
)
def test_each_kind_of_concept_is_drawn_and_named(scenario):
    solved = misreport.solve(scenario)
    figure = drawn(solved, "concept")
    assert solved.summary["optimal_concept"] in figure.finding
    assert flaws(figure) == []


def test_the_line_in_the_plane_divides_the_points_as_the_concept_does():
    solved = misreport.solve(PLANE)
    panel = drawn(solved, "concept").axes[0]
    start, end = (np.array(p) for p in (panel.lines[0].get_xy1(), panel.lines[0].get_xy2()))
    side = (panel.collections[0].get_offsets() - start) @ ((end - start)[::-1] * (1, -1)) > 0
    assert side.tolist() == [
        bool(label) for label in solved.sketch["committee"]["chosen"]["labels"]
    ]


def test_topics_are_supported_by_a_majority_just_where_the_best_filter_has_them():
    solved = misreport.solve("spam-filter")
    panel = drawn(solved, "concept").axes[0]
    bars = zip(row_names(panel), panel.patches, strict=True)
    majority = {name for name, bar in bars if bar.get_width() > 0.5}
    assert majority == set(solved.summary["optimal_concept"].split(": ")[1].split(", "))


def test_head_counts_are_the_last_rounds():
    last = result("strike").frame("agents", round=[8])
    panel = draw("strike", "head-counts").axes[0]
    assert row_names(panel) == last["name"].tolist()
    ayes = [bar.get_width() for bar in panel.containers[0]]
    assert ayes == pytest.approx((last["truth"] * last["voters"]).tolist())
    said = (last["report"] * last["voters"])[last["lied"]]
    assert points(panel, style.LIE)[:, 0] == pytest.approx(said.tolist())


def test_the_grid_marks_just_the_lies():
    figure = draw("one round", "label-grid")
    # Each reports its favourite of all-yes and all-no: 2 withholds a yes, and 3 adds one.
    assert figure.axes[0].images[0].get_array()[:3].tolist() == [[1, 3, 1], [0, 0, 2], [1, 1, 3]]
    assert figure.finding == "3 of 3 labelers lie, changing 33.3% of the labels shown"


def test_an_honest_report_of_a_sample_is_no_lie():
    truthful = awkward_vote(labelers=[{"policy": "truthful"}], sampling={"size": 5})
    played = misreport.run(truthful)
    assert (played.agents["report"] != played.agents["truth"]).any()
    assert drawn(played, "head-counts").finding.startswith("With no lies")


def test_a_lone_liar_is_not_sampled_away():
    counts = [[2, 0]] * 200
    counts[100] = [3, 1]
    played = misreport.run(awkward_vote(profile={"counts": counts}, rounds=1))
    liars = played.agents["name"][played.agents["lied"]]
    assert liars.iloc[0] in row_names(drawn(played, "head-counts").axes[0])


def test_cells_are_crawford_and_sobels():
    figure = draw("talk", "cells")
    assert points(figure.axes[0], style.INK)[:, 0] == pytest.approx([1 / 15, 3 / 10, 11 / 15])
    assert "3 cells" in figure.finding


def test_metrics_by_round_are_the_recorded_ones():
    played, figure = result("talk"), draw("talk", "metrics-by-round")
    for panel, name in zip(figure.axes, ("information", "learner_utility"), strict=False):
        recorded = played.rounds[["round", name]].to_numpy()
        assert panel.lines[0].get_xydata() == pytest.approx(recorded)
    assert percent(played.summary["information"]) in figure.finding


ROUNDS = np.arange(100)


@pytest.mark.parametrize(
    ("series", "words"),
    [
        (ROUNDS / 100, "rises from 0.0"),
        (np.exp(-ROUNDS / 10), "falls from 0.6"),
        (-np.cos(ROUNDS * np.pi / 20), "goes up and down"),  # from a trough to a peak
        (np.minimum(ROUNDS, 120 - ROUNDS) / 60, "goes up and down"),
        (0 * ROUNDS, "comes to"),
    ],
)
def test_a_title_says_rises_or_falls_only_of_a_series_that_keeps_its_way(series, words):
    noisy = series + np.random.default_rng(0).normal(0, 0.02, len(ROUNDS))
    rounds = pa.table({"round": ROUNDS + 1, "learner_utility": noisy})
    played = replace(result("talk"), tables={"rounds": rounds})
    assert f"earner utility {words}" in drawn(played, "metrics-by-round").finding


def test_a_long_run_is_binned_says_so_and_marks_its_event():
    figure, shares = (
        draw("spreading", "policy-shares"),
        result("spreading").rounds["share:truthful"],
    )
    heights = figure.axes[0].patches[0].get_data().values
    assert heights == pytest.approx(shares.to_numpy().reshape(-1, 3).mean(axis=1))
    assert {"Each point is the mean of 3 rounds.", "round 301: mechanism → srd"} <= set(
        texts(figure)
    )
    assert figure.axes[0].lines[0].get_xdata()[0] == 301


def test_the_network_is_coloured_by_the_last_policies():
    last, figure = result("spreading").frame("agents", round=[600]), draw("spreading", "network")
    for policy in ("truthful", "exaggerate"):
        assert len(points(figure.axes[0], style.colour(policy))) == (last["policy"] == policy).sum()


def test_an_agents_history_shows_its_records_under_the_name_of_its_group():
    played = misreport.run({**TALK, "users": [{"name": "shops", "policy": "babble"}]})
    figure = drawn(played, "agent-history")
    agent = int(re.fullmatch(r"no\. (\d+) of the shops \(babble\) .*", figure.finding)[1])
    own = played.frame("agents", agent=[agent])[["round", "report"]].to_numpy()
    assert points(figure.axes[0], style.colour("babble")) == pytest.approx(own)


@pytest.mark.parametrize(("figure", "part"), [("arms", "metrics"), ("differences", "differences")])
def test_arms_show_their_intervals_in_their_own_colours(figure, part):
    arms = result("strike arms").summary["arms"][figure == "differences" :]
    intervals, means = draw("strike arms", figure).axes[0].collections
    ends = [[arm[part]["risk"][end] for end in ("low", "high")] for arm in arms]
    assert np.array(intervals.get_segments())[:, :, 0] == pytest.approx(np.array(ends))
    shades = [to_hex(shade).upper() for shade in means.get_facecolors()]
    assert shades == [style.colour(arm["name"]) for arm in arms]


def test_winners_and_losers_of_exaggeration():
    figure = draw("talk arms", "winners-and-losers")
    users, learners = np.reshape([text.get_text() for text in figure.axes[0].texts], (2, 3))
    assert (users[0], learners[0]) == ("+0.0025*", "−0.0025*")  # the bias, squared
    assert figure.finding.startswith("The largest clear gain: users, in exploited.")


def test_ratios_stand_against_the_bound_of_the_mechanism_in_force():
    panel = draw("spreading", "ratios").axes[0]
    assert row_names(panel) == ["erm", "srd"]
    # Under erm some lie, so its bound does not apply.
    assert [ends[0, 0] for ends in panel.collections[0].get_segments() if len(ends)] == [2]
    worst = result("spreading").rounds["ratio"][300:].max()
    assert points(panel, style.colour("srd"))[:, 0].max() == worst


def test_the_audit_draws_its_largest_gain_first():
    witnesses = result("strike audit").summary["mechanisms"]["erm"]["witnesses"]
    bars = draw("strike audit", "gains").axes[0].containers[0]
    assert bars[0].get_width() == 100 * max(witness["gains"][0] for witness in witnesses)


def test_the_tournament_outlines_babbling_against_ignoring():
    panel = draw("tournament", "reporters-table").axes[0]
    assert panel.texts[0].get_text() == "−0.0025"
    assert (1, 1) in [tuple(np.round(box.get_center())) for box in panel.patches]


def test_a_phone_gets_the_numbers_of_a_wide_tournaments_best_columns():
    rivals = ["ignore", "credulous", "debias", "level-k", "equilibrium"]
    played = misreport.tournament(
        TALK, policies=["exaggerate"], against=rivals, rounds=1, replications=2, jobs=1
    )
    with style.narrow():
        figure = drawn(played, "table")
    panel = figure.axes[0]
    shown = [tick.get_text().replace("\n", "") for tick in panel.get_xticklabels()]
    means = {c.against: c.metrics["learner_utility"].mean for c in played.typed.pairings}
    assert [text.get_text() for text in panel.texts] == [brief(means[name]) for name in shown]
    assert set(shown) == set(sorted(rivals, key=means.get)[-len(shown) :])
    assert f"best {len(shown)} of 5 columns" in figure.note and flaws(figure) == []


def test_without_agents_their_figures_are_left_out():
    played = misreport.run(awkward_vote(record={"agents": False}))
    assert list(misreport.figures(played)) == ["head-counts", "groups", "metrics-by-round"]


def test_thinned_agents_keep_their_round_numbers():
    played = misreport.run({**TALK, "rounds": 10, "record": {"every": 4}})
    figure = drawn(played, "agent-history")
    assert figure.axes[1].lines[0].get_xdata().tolist() == [4, 8, 10]
    assert "3 of 10 rounds" in figure.note
