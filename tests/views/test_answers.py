"""A result opens with its answer in the scenario's own words, and then a figure that shows it."""

import re

import numpy as np
import pytest

import misreport
from misreport.base.metrics import number_text, percent
from misreport.sim.terms import terms_in
from misreport.views import style
from misreport.views.display import display_of
from misreport.views.figures import parts
from misreport.views.replay import replay
from tests.games import talk, vote
from tests.views.drawn import drawn, flaws, row_names, texts

QUICK = {"rounds": 2, "replications": 2}


@pytest.fixture(scope="module")
def strike():
    # Both say yes, which overrules 6 of the 10 voters; no would overrule 4.
    return misreport.compare(vote("exaggerate", **QUICK), jobs=1)


def test_a_vote_says_whom_lying_overrules_who_gains_and_what_to_adopt(strike):
    answer = strike.findings[0]
    assert "under erm (the best fit to all reports)" in answer and "risk" not in answer
    assert "against 60.0% of the voters, where the least possible is 40.0%" in answer
    assert "helps “group 1”" in answer and "Adopt wrd (a random dictator)" in answer


def test_its_first_figure_has_the_same_unit_and_plain_names(strike):
    figure = drawn(strike, "arms")
    assert figure.finding.startswith("The share of voters overruled is best in erm truthful")
    assert "(40.0%)" in figure.finding
    assert "wrd\n(a random dictator)" in row_names(figure.axes[0])
    assert figure.axes[0].get_xlabel().startswith("% of voters")


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        ("doctrinal-paradox", ("5 judges", "% of the true labels")),
        ("kemeny-committee", ("7 members", "% of the pairwise preferences")),
        ("facility-location", ("5 residents", "leaves a mean distance of")),
    ],
)
def test_a_labeling_names_its_players_and_what_its_loss_counts(scenario, words):
    for result in (misreport.solve(scenario), misreport.run(scenario, rounds=1)):
        assert all(phrase in result.findings[0] for phrase in words)


@pytest.fixture(scope="module")
def checked():
    users = [{"name": "shops", "count": 20, "policy": "equilibrium"}]
    changes = {"users": users, "checks": {"cost": 0.05, "fine": 1}, "record.agents": False}
    return misreport.compare(misreport.load("crawford-sobel", changes | QUICK), jobs=1)


def test_cheap_talk_without_stakes_gives_no_untried_advice(checked):
    assert checked.findings[0].startswith(
        "With honest shops, in rounds 1 to 2 the learner recovers 100.0%"
    )
    assert checked.findings[0].endswith("`misreport remedy` looks for a rule that helps.")


def test_a_column_for_what_never_happened_is_left_out(checked):
    assert "check_rate" in checked.summary["arms"][0]["metrics"]
    assert not any("Check rate" in name for panel in checked.panels() for name in panel.columns)


def test_the_answers_terms_are_defined_and_no_others(checked):
    terms = terms_in(checked, checked.findings[:1])
    assert {"information", "equilibrium"} <= terms.keys() and "cell" not in terms
    assert terms_in(checked, ["User utility"])["user"] == "Here, one of the shops."
    assert terms_in(checked, ["babbling"]) == {"babbling (arm)": "Reports are ignored."}


def test_sentences_and_titles_use_the_scenarios_names_for_its_players():
    names = {"users.name": "shops", "learners.name": "the agency"}
    ranked = misreport.remedy(misreport.load("crawford-sobel", names))
    titles = [figure.finding for figure in misreport.figures(ranked).values()]
    assert not re.search("user|learner", " ".join(ranked.findings + titles), re.IGNORECASE)
    assert "Deploy what each of the shops wants" in ranked.findings[0]
    kept = "“users” set users.policy and `users`; a user's type."
    said = ranked.wording.in_own_words(f"The learner's rule suits a user. {kept}")
    assert said == f"The agency's rule suits one of the shops. {kept}"


def test_headings_and_figures_name_the_players_as_the_scenario_does():
    named = misreport.load("lewis", {"users.count": 4, "warmup": 0, **QUICK})
    played, compared = misreport.run(named), misreport.compare(named, jobs=1)
    assert {"Utility of Revere", "Utility of sextons"} <= set(played.panels()[0].texts())
    assert "Utility of Revere (payoff)" in compared.panels()[0].columns
    assert "utility of Revere" in drawn(played, "metrics-by-round").finding
    assert "utility of Revere" in terms_in(played, ["Utility of Revere"])
    said = [*compared.panels()[1].columns, *texts(drawn(compared, "arms"))]
    assert not re.search("user|learner", " ".join(said), re.IGNORECASE)
    assert "User utility" in misreport.run(talk(), rounds=1).panels()[0].texts()


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "compare", "solve", "audit", "remedy"])
@pytest.mark.parametrize("scenario", ["job-market", "crawford-sobel"])
def test_no_finding_heading_or_figure_calls_a_named_player_user_or_learner(scenario, command):
    names = {"users.name": "shops", "learners.name": "the agency", "users.count": 20}
    result = getattr(misreport, command)(misreport.load(scenario, names | QUICK))
    said = [text for panel in result.panels() for text in (panel.title, *panel.columns)]
    said += [text for figure in misreport.figures(result).values() for text in texts(figure)]
    assert [text for text in said + result.findings if re.search("(?i)user|learner", text)] == []


def test_a_phone_gets_the_maps_of_a_sweep_that_hold_its_extremes():
    grid = {"profile.mu": [0.2, 0.6], "lying_cost": [0, 0.01]}
    swept = misreport.sweep("ta-strike", grid, compare=True, rounds=1, replications=1, jobs=1)
    with style.narrow():
        figure = drawn(swept, "heat-maps")
    shown = np.array([panel.images[0].get_array() for panel in figure.axes[:-1]])
    assert (shown.min(), shown.max()) == (swept.runs["ratio"].min(), swept.runs["ratio"].max())
    assert len(shown) == 2 and "Of 6 maps" in figure.note and flaws(figure) == []


def test_a_sweep_calls_its_key_as_the_scenario_does():
    swept = misreport.sweep("ratio-by-mu", {"profile.mu": [0.2, 0.6]}, jobs=1, **QUICK)
    figure = drawn(swept, "curves")
    said = [*swept.findings, *swept.panels()[0].columns, *texts(figure)]
    assert "profile.mu" not in " ".join(said) and figure.axes[0].get_xlabel() == "lukewarm support"


def test_a_run_gives_the_payment_and_the_equilibriums_value():
    paid = misreport.run("paying-for-labels", rounds=2).findings[0]
    assert "paid up to 1 a label for agreeing with others beyond chance" in paid
    # Crawford and Sobel's three cells leave a loss of 1/108 + 2b²·4/3, of a variance of 1/12.
    through = percent(1 - 12 * (1 / 108 + 0.05**2 * 8 / 3))
    assert (
        f"equilibrium found lets {through}"
        in misreport.run("learning-to-talk", rounds=2).findings[0]
    )


def test_no_arm_is_called_best_unless_its_lead_is_clear():
    arms = [{"name": "one"}, {"name": "other", "set": {"users.count": 6}}]
    compared = misreport.compare(talk(count=5, arms=arms, **QUICK), jobs=1)
    assert compared.typed.arms[0].versus["other"].spans_zero
    assert drawn(compared, "arms").finding.startswith("No arm is clearly best")


def test_the_interval_of_a_share_stays_within_0_and_100_percent():
    compared = misreport.compare("ta-strike", rounds=3, replications=2, seed=1, jobs=1)
    assert min(arm.metrics["liars"].low for arm in compared.typed.arms) < 0
    liars = next(panel for panel in drawn(compared, "arms").axes if panel.get_title() == "Liars")
    ends = np.array(liars.collections[0].get_segments())[:, :, 0]
    assert 0 == ends.min() < ends.max() <= 1


def test_no_axis_has_an_offset():
    chart, (panel,) = style.new_figure()
    panel.plot([0.836201, 0.836209])
    assert "0.836204" in texts(chart) and not panel.yaxis.get_offset_text().get_text()


def test_a_replay_tells_the_change_of_rule_and_the_choice():
    played = misreport.run(misreport.load("lying-spreads", {"events.0.round": 3}), rounds=4)
    frames = replay(played, display_of(played.definition).scene).stages[0].frames
    assert ["since round 3: mechanism → srd" in f.caption for f in frames] == [0, 0, 1, 1]
    played = misreport.run("ta-strike", rounds=8)
    frames = replay(played, display_of(played.definition).scene).stages[0].frames
    votes = played.agents.assign(ayes=lambda rows: (rows["report"] - 0.5) * rows["voters"])
    chosen = np.where(votes.groupby("round")["ayes"].sum() > 0, "yes", "no")
    assert all(f"chosen {c} " in f.caption for c, f in zip(chosen, frames, strict=True))


def test_a_coalition_keeps_its_names_and_its_mechanism():
    audited = misreport.audit("ta-strike", coalition=2, replications=1)
    figure = drawn(audited, "gains")
    assert any(", " in name for name in row_names(figure.axes[0])) and "under erm" in figure.finding
    assert "…" not in "".join(row_names(figure.axes[0]))


def test_a_phone_gets_only_the_largest_lies():
    audited = misreport.audit(vote(counts=[[2, 1]] * 7 + [[0, 8]]), replications=1)
    with style.narrow():
        narrow = drawn(audited, "gains")
    assert len(row_names(drawn(audited, "gains").axes[0])) == 7
    assert len(row_names(narrow.axes[0])) == 5 and "The 5 largest" in narrow.note


def test_signaling_opens_with_the_best_remedy_and_what_it_asks():
    answer, *rest = misreport.compare("loan-sizes", **QUICK, jobs=1).findings
    assert answer.startswith("With honest borrowers, in rounds 1 to 2 the bank gets")
    assert "The recommended rule is spot-checks: the bank commits" in answer
    assert "The remedy arm plays talk, the best that needs no checks." in rest


def test_an_audit_that_finds_no_gain_draws_no_empty_bars():
    assert drawn(misreport.audit("job-market", rounds=1), "gains") is None


def test_an_audit_of_mechanisms_says_that_it_does_not_judge_the_scenarios_policy():
    lying, honest = (misreport.audit(vote(p)).summary["notes"] for p in ("exaggerate", "truthful"))
    assert [note for note in lying if note not in honest] == [
        "This audit judges mechanisms, and not the policy exaggerate. To try that, use run."
    ]


def test_several_groups_are_not_taken_for_the_name_of_their_role():
    assert "labeler" not in misreport.solve("pet-photos").wording.terms()


def test_a_tournament_opens_with_the_best_pairing_that_would_last():
    played = misreport.tournament(
        talk(count=5), policies=["truthful", "exaggerate"], against=["credulous"], jobs=1, **QUICK
    )
    assert "the best is users who play exaggerate against credulous" in played.findings[0]


def test_with_stakes_the_first_figure_shows_profit():
    small = misreport.load("loan-scoring", {"prior.draws": 40, "record.agents": False}, rounds=2)
    for result in (misreport.solve(small), misreport.run(small)):
        panel = next(iter(misreport.figures(result).values())).axes[0]
        assert (panel.get_title() or panel.get_xlabel()).startswith("Profit")
        stakes = "Per application, where a good approval earns 1 and a bad one loses 5."
        assert terms_in(result, texts(panel.figure))["profit"] == stakes


def test_a_word_that_fits_its_column_is_not_broken():
    names = ["credulous", "debias", "ignore", "equilibrium", "level-k", "adaptive", "regressor"]
    chart, (panel,) = style.new_figure()
    parts.shaded_cells(panel, parts.numbers([range(7)]) / 7, parts.shading("w", "b"), [names])
    parts.name_cells(panel, ["best-response"], names)
    style.label(panel, "Learner")
    assert [tick.get_text() for tick in panel.get_xticklabels()] == names
    assert flaws(style.finish(chart, "Seven columns")) == []


def test_the_replay_of_locations_speaks_of_places():
    played = misreport.run("facility-location", rounds=1)
    across = replay(played, display_of(played.definition).scene).x
    assert [text for _, text in across.ticks] == ["home", "elsewhere"]


def test_small_numbers_are_written_out():
    shown = [number_text(value) for value in (5.242e-05, -1e-06, 3e-09)]
    assert shown == ["0.00005242", "−0.000001", "3e-09"]
