"""Every game, a user's own included, does all that it declares; and shared code names none."""

import json
import re
import runpy
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import misreport
from misreport.base.game import OPTIONAL_COMMANDS
from misreport.games import FOLDERS
from misreport.testing import check
from misreport.views.dashboard.choices import Choices
from misreport.views.dashboard.side_by_side import SideBySide
from tests.crowd.tables import crowd, posts
from tests.games import labeling, signaling, talk, vote

OWN_GAME = Path(__file__).parents[1] / "examples" / "own_game.py"
PACKAGE = Path(misreport.__file__).parent
SMALL = {"rounds": 3, "replications": 2}


@pytest.fixture
def film():
    return runpy.run_path(str(OWN_GAME))["FILM"]


@pytest.fixture
def scenarios(film, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 2))
    table = np.column_stack([x, x.sum(axis=1) + rng.normal(size=60)])
    np.savetxt(tmp_path / "rows.csv", table, delimiter=",", header="a,b,y", comments="")
    data = {"path": str(tmp_path / "rows.csv"), "target": "y"}
    trained = {"prior": {"data": data, "model": "ridge", "draws": 12}, "bias": {"sd": 0.3}}
    return {
        "cheap-talk": talk(count=10, **trained),
        "signaling": signaling(checks={"cost": 0.05, "fine": 1}),
        "vote": vote("best-response", [[2, 1], [0, 3]]),
        "labeling": labeling([[1, 1, 0], [0, 0, 1]], [[1, 1, 1], [0, 0, 0]], "best-response"),
        "crowd": crowd(gold=0.1, stress={"attacks": ["flip"], "shares": [0.3], "gold": [0.2]}),
        "leaderboard": {
            "game": "leaderboard",
            "profile": {"generator": "scores", "contestants": 4, "voters": 12, "votes": 200},
            "voters": [{"policy": "steer", "share": 0.3}, {}],
            "resamples": 100,
            "stress": {"mechanisms": ["capped"]},
        },
        "rating": film | {"warmup": 0},
    }


@pytest.mark.parametrize("command", ["run", "compare", "sweep", *OPTIONAL_COMMANDS])
@pytest.mark.parametrize("name", [*FOLDERS, "rating"])
@pytest.mark.slow
def test_a_game_answers_each_command_that_it_declares(name, command, scenarios, tmp_path):
    given = posts() if (name, command) == ("crowd", "remedy") else scenarios[name]
    scenario = misreport.load(given | SMALL)
    call, out = getattr(misreport, command), tmp_path / "result"
    if command not in scenario.definition.commands():
        with pytest.raises(misreport.InputError, match=f"The {name} game has: run, ") as refusal:
            call(scenario)
        assert "\n" not in str(refusal.value)
    elif command == "to_efg":
        assert call(scenario).startswith("EFG 2 R")
    else:
        given = {"vary": {"rounds": [2, 3]}} if command == "sweep" else {}
        given |= {"jobs": 1} if command in ("compare", "sweep", "tournament") else {}
        result = call(scenario, out=out, **given)
        assert result.summary["game"] == name and result.summary["findings"]
        if command != "disclose":  # which writes one table
            assert misreport.read(out).summary == json.loads(json.dumps(result.summary))
            assert re.search("<svg|<img", misreport.report(out).read_text("utf-8"))


@pytest.mark.parametrize("name", [*FOLDERS, "rating"])
def test_a_game_keeps_the_contract_and_plays_at_every_end_of_its_controls(name, scenarios):
    scenario = misreport.load(scenarios[name] | SMALL)
    check(type(scenario.definition))
    choices = Choices({name: scenario}, name).refreshed()
    for key, control in choices.controls.items():
        for value in (control.stops[0], control.stops[-1]):
            tried = ["tried"] if control.usual not in (None, value) else []
            with closing(SideBySide(choices.moving(key, value))) as pair:
                assert pair.problem is None and list(pair.runs()) == ["naive", "strategic", *tried]


def test_raters_take_the_mean_to_its_known_equilibrium_and_cannot_move_the_median(film):
    """Renault and Trannoy: it is the median of the opinions and of 10/n, 20/n, and so on."""
    for rule, settled in (("mean", lambda o: [*o, *np.arange(1, 25) * 10 / 25]), ("median", list)):
        result = misreport.run(film | {"rule": rule, "warmup": 59, "rounds": 60})
        opinions = result.agents.query("round == 1")["truth"]
        assert result.summary["score"] == pytest.approx(np.median(settled(opinions)), abs=1e-5)
        assert result.summary["regret"] < 1e-5


def test_a_game_without_stated_rules_plays_its_own_policies_and_says_what_it_lacks():
    names = {"__name__": "mine"}
    exec(OWN_GAME.read_text("utf-8").replace("def report_space", "def unused"), names)

    class Push(names["RaterPolicy"]):
        name = "push"

        def report(self, view):
            return (view.rating + 0.02 * (view.opinion - view.score)).clip(0, 10)

    pushing = misreport.load(names["FILM"], {"raters.policy": "push", "rounds": 60, "warmup": 0})
    summary = misreport.run(pushing).summary
    assert summary["convergence"]["verdict"] == "neither" and "regret" not in summary
    for command in (misreport.run, misreport.audit, misreport.tournament):
        with pytest.raises(misreport.InputError, match="`report_space` and `utilities`"):
            command(names["FILM"])


def test_a_users_game_takes_newcomers_and_runs_in_workers(film):
    alone, shared = (misreport.compare(film, jobs=jobs, **SMALL).runs for jobs in (1, 2))
    assert alone.equals(shared)
    model = misreport.build_model(film)
    model.step()
    next(iter(model.agents)).remove()
    model.add_agents(3, group="latecomers")
    model.step()
    assert [agent.utility <= 0 for agent in model.agents] == [True] * 27


def test_a_result_of_an_absent_game_says_what_it_needs(film, tmp_path):
    misreport.run(film, rounds=2, out=tmp_path / "film")
    del misreport.ReportingGame._members["rating"]
    with pytest.raises(misreport.InputError, match=r"film: unknown game 'rating'.*--plugin"):
        misreport.report(tmp_path / "film")


def test_the_contract_catches_a_game_that_ignores_its_seed(film):
    rating = misreport.ReportingGame.find("rating")

    class Shaky(rating.model):
        def publish(self, ratings):
            return np.random.default_rng().random()

    rating.model, rating.is_refereed = Shaky, False
    with pytest.raises(AssertionError, match="one seed must give one play"):
        check(rating, {"raters": [{"policy": "truthful"}], "record": {"regret": False}})


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        (", better=-1", "", "no metric to rank arms by"),
        ('    noun = "rater policy"', "    pass", "Truthful has no family"),
        ('Role("raters"', 'Role("rater"', "a role for 'rater', which its scenario lacks"),
        ("return self.show", "self.show", "observe_round must return self.show"),
        ('fill("truth"', 'fill("opinion"', r"observe_round must set columns\['truth'\]"),
        ("score=score, ", "", r"must set metrics\['score'\] to a number"),
        ("score=score, ", "score=reports, ", r"must set metrics\['score'\] to a number"),
        ("report=reports,", "report=reports[1:],", "a row for each of the 25 agents"),
        ("report=reports,", "report=reports, group=reports,", "a name that the records do not use"),
        ("=self.utilities(reports)", "=reports * np.nan", "one finite number as its utility"),
        ("return -abs(", "return np.nan * abs(", "utilities must give one finite number for each"),
        ("return -abs(", "return self.rng.random() * abs(", "toss no coins"),
        ("misreport.Between(0, TOP)", "(0, TOP)", "report_space must return misreport.Between"),
        ("Between(0, TOP)", "Between(TOP, 0)", "needs `low` below `high`"),
        ("Between(0, TOP)", "Between(0, np.inf)", "needs finite numbers"),
        ("Between(0, TOP)", "Between([0, 0], TOP)", r"report_space: its lists have shape \(2,\)"),
        ("Between(0, TOP)", "OneOf([])", "needs a list of values"),
        ('_key = "rule"', '_key = "spread"', "a list of names in `controls`"),
    ],
)
def test_a_slip_in_a_users_game_gets_one_line(right, wrong, message):
    names = {"__name__": "mine"}
    with pytest.raises(misreport.InputError, match=message):
        exec(OWN_GAME.read_text("utf-8").replace(right, wrong), names)
        misreport.run(names["FILM"])


def test_a_users_game_redraws_records_vectors_and_draws_gains_as_gains():
    names = {"__name__": "mine"}
    code = OWN_GAME.read_text("utf-8").replace("=self.utilities(reports)", "=1 + self.groups.of")
    pair = "np.c_[self.columns['truth'], reports]"
    exec(code.replace("report=reports,", f"report=reports, pair={pair},"), names)
    raters = [{"name": name, "count": 2} for name in "abc"]
    result = misreport.run(names["FILM"] | {"redraw": True, "raters": raters, "spread": 0.1})
    assert result.agents["truth"].nunique() == 6 * 20
    assert np.array_equal([*result.agents["pair_vector"]], result.agents[["truth", "report"]])
    assert misreport.figures(result)["groups"].finding.startswith("Best off: c, getting 3.")


def test_no_shared_file_names_a_game():
    names = re.compile(
        r"signaling|\bcrowd|cheap.talk|\btalk\b|\bvot(e|ing)|label(ing|er)|committee", re.IGNORECASE
    )
    files = [p for layer in ("sim", "views") for p in (PACKAGE / layer).rglob("*.*")]
    sources = [path for path in files if path.suffix != ".pyc"]
    assert sources and not [path for path in sources if names.search(path.read_text("utf-8"))]


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ("from misreport.cli import invoke; invoke(['--help']); invoke(['run', '--help'])", []),
        ("import misreport; misreport.run('ta-strike', rounds=1)", ["committee", "mesa"]),
        ("import misreport; misreport.run('job-market', rounds=1)", ["mesa", "signaling"]),
        ("import misreport; misreport.run('crawford-sobel', rounds=1)", ["cheap_talk", "mesa"]),
    ],
)
@pytest.mark.slow
def test_a_game_and_mesa_are_imported_on_first_use(code, wanted):
    listing = "; import sys; print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", code + listing], capture_output=True, text=True)
    assert "misreport" in done.stderr.split()
    found = re.findall(r"\bmisreport\.games\.(\w+)|(?<!\S)(mesa)\b", done.stderr)
    assert sorted({"".join(groups) for groups in found}) == wanted


@pytest.mark.slow
def test_a_game_with_no_words_of_its_own_says_what_lying_does_and_to_whom(film):
    compared = misreport.compare(film, replications=5, jobs=1)
    honest, pushed = compared.runs.groupby("arm", sort=False)["distortion"].mean()
    assert f"raises distortion by about {pushed - honest:.3g} points" in compared.findings[0]
    assert "helps “critics”, and hurts “fans”" in compared.findings[0]
    under_median = misreport.compare({**film, "rule": "median"}, replications=5, jobs=1)
    assert "no clear difference" in under_median.findings[0]
