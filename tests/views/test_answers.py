"""A result opens with its answer in the scenario's own words, and then a figure that shows it."""

import pytest

import misreport
from misreport.base.metrics import number_text
from misreport.views import style
from misreport.views.display import display_of
from misreport.views.figures import parts
from misreport.views.page.primer import role_names, split_terms
from misreport.views.replay import replay
from tests.games import talk, vote
from tests.views.drawn import flaws, row_names

QUICK = {"rounds": 2, "replications": 2}


def drawn(result, figure):
    return display_of(result.definition).figures(result.kind)[figure](result)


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


def test_the_answers_terms_are_defined_beside_it_and_an_arm_is_no_policy(checked):
    beside, below = split_terms(checked)
    assert {"information", "equilibrium"} <= beside.keys() - below.keys()
    assert not any(term.startswith("babbling") for term in below)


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
    assert role_names(misreport.solve("pet-photos")) == ""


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
