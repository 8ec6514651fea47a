"""The command line: what it prints, writes and exits with."""

import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import misreport
from misreport.cli import invoke
from misreport.cli.options import scenario_from
from tests.views.drawn import only_figures

EXAMPLES = Path(__file__).parents[1] / "examples"
SMALL = ["--rounds", "3"]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    only_figures(monkeypatch)

    def call(*arguments, status=0):
        assert invoke([str(argument) for argument in arguments]) == status
        return capsys.readouterr()

    return call


@pytest.mark.parametrize(
    ("command", "name", "keys"),
    [
        ("solve", "loan-scoring", "influential user_loss learner_loss regret blocks data"),
        ("solve", "spam-filter", "agents optimal_risk mechanisms"),
        (
            "run",
            "loan-scoring",
            "user_utility learner_utility information data approval_rate accuracy",
        ),
        ("run", "ta-strike", "risk optimal_risk ratio liars format versions seed inputs"),
        ("compare", "ta-strike", "arms"),
        ("audit", "ta-strike", "mechanisms"),
    ],
)
def test_json_is_one_object_and_equals_the_python_result(cli, command, name, keys):
    printed = json.loads(cli(command, name, "--json", "--seed", 4, *SMALL).out)
    assert set(keys.split()) <= set(printed)
    assert printed == getattr(misreport, command)(misreport.load(name, seed=4, rounds=3)).to_dict()


def test_run_writes_a_whole_folder_and_never_over_an_old_one(cli, monkeypatch):
    only_figures(monkeypatch, "head-counts")
    printed = " ".join(cli("run", "ta-strike", *SMALL).out.split())
    assert "Ratio" in printed and "× best" in printed and "the least possible is" in printed
    wanted = {"scenario.toml", "summary.json", "rounds.parquet", "agents.parquet", "report.html"}
    assert wanted <= {path.name for path in Path("runs/ta-strike-run").iterdir()}
    assert "ta-strike-run-2" in cli("run", "ta-strike", *SMALL).err
    refusal = cli("run", "ta-strike", "--out", "runs/ta-strike-run", status=2).err
    assert "--overwrite" in refusal
    Path("runs/ta-strike-run/report.html").unlink()
    cli("report", "runs/ta-strike-run")
    assert "figure-head-counts" in Path("runs/ta-strike-run/report.html").read_text("utf-8")


def test_the_answer_fits_one_screen_and_the_rest_is_for_those_who_ask(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    brief, whole = cli("remedy", "crawford-sobel"), cli("remedy", "crawford-sobel", "--details")
    ranked, said = misreport.remedy("crawford-sobel"), " ".join(brief.out.split())
    assert (
        len(brief.out.splitlines()) <= 32
        and "--details" in brief.err
        and ranked.findings[0] in said
    )
    assert "floor: What a rule gives" in said and "mediator: A go-between" in said
    first, *others = (panel.title for panel in ranked.panels())
    assert first in brief.out and all(t in whole.out and t not in brief.out for t in others)


def test_new_writes_a_commented_copy_that_runs(cli):
    cli("new", "crawford-sobel")
    assert "#" in Path("crawford-sobel.toml").read_text()
    assert (
        json.loads(cli("solve", "crawford-sobel.toml", "--set", "bias=0.1", "--json").out)["cells"]
        == 2
    )
    assert "already exists" in cli("new", "ta-strike", "crawford-sobel.toml", status=2).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run loan-scorng", "Did you mean 'loan-scoring'?"),
        ("run missing.toml", "missing.toml: there is no such file"),
        ("run ta-strike --set mechansim=srd", "Did you mean 'mechanism'?"),
        ("run ta-strike --set mechanism", "Write KEY=VALUE"),
        ("run ta-strike --seed -1", "seed: must be greater than or equal to 0"),
        ("run ta-strike --seed x", "--seed"),
        ("run ta-strike --sed 1", "--seed"),
        ("compar ta-strike", "compar"),
        ("compare ta-strike --jobs 0", "jobs: must be"),
        ("audit ta-strike --coalition 0", "coalition: must be"),
        ("tournament ta-strike --policies honest", "unknown labeler policy 'honest'"),
        ("sweep ta-strike --vary profile.mu", "--vary: cannot read"),
        ("disclose ta-strike --out t.csv", "needs a cheap-talk scenario"),
        ("solve ta-strike --efg game.efg", ".efg file needs"),
        ("new missing.csv", "missing.csv: there is no such file"),
        ("new tables/loans", "loans: there is no such file"),
        ("new missing.csv --target good --by branch", "missing.csv: there is no such file"),
        ("new ta-strik", "Did you mean 'ta-strike'?"),
        ("report nowhere", "no summary.json"),
        ("list --plugin nowhere.py", "no such file"),
    ],
)
def test_wrong_input_gets_one_line_and_exit_2(cli, arguments, message):
    printed = cli(*arguments.split(), status=2)
    assert message in printed.err and printed.err.count("\n") == 1 and not printed.out
    assert not list(Path().iterdir())


def test_users_text_is_not_markup(cli):
    title = "In [bold]Zürich[/x] :smile: \x1b[31m"
    printed = cli("solve", "ta-strike", "--set", f"title={title}").out
    assert title[:-6] in printed and "\x1b" not in printed


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_plugin_is_listed_and_plays_here_and_in_workers(cli, jobs):
    plugin = ["--plugin", EXAMPLES / "own_policy.py"]
    listed = json.loads(cli("list", "--json", *plugin).out)
    assert "coy" in [entry["name"] for entry in listed["user_policies"]]
    pairing = ["--policies", "coy", "--against", "credulous", "--replications", 2, "--jobs", jobs]
    played = json.loads(
        cli("tournament", "crawford-sobel", "--json", *SMALL, *pairing, *plugin).out
    )
    assert played["pairings"][0]["metrics"]["user_utility"]["mean"] == pytest.approx(-0.01, rel=0.2)


def test_a_broken_plugin_is_named_with_its_line(cli):
    Path("broken.py").write_text("print('hello')\n1 / 0\n")
    printed = cli("solve", "ta-strike", "--plugin", "broken.py", "--json", status=2)
    assert "broken.py: line 2: ZeroDivisionError" in printed.err and not printed.out


def test_an_entry_point_registers_its_classes(tmp_path):
    (tmp_path / "coy_policy.py").write_text((EXAMPLES / "own_policy.py").read_text())
    (info := tmp_path / "coy-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: coy\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[misreport.plugins]\ncoy = coy_policy\n")
    command = [sys.executable, "-m", "misreport", "list"]
    assert "coy " in subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")


def test_help_and_list_import_nothing_heavy():
    code = (
        "import sys; from misreport.cli import invoke; invoke(['--help']); invoke(['list']); "
        "print(sorted({'mesa', 'sklearn', 'torch', 'matplotlib', 'pandas'} & set(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8")
    assert "loan-scoring" in printed and printed.endswith("[]\n")


def test_every_public_name_exists():
    assert all(getattr(misreport, name) is not None for name in misreport.__all__)
    assert {"run", "Result", "__version__"} <= set(dir(misreport))


@pytest.mark.parametrize("width", [50, 80, 200])
def test_no_number_is_broken_or_lost_on_a_narrow_terminal(cli, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    printed = cli("audit", "spam-filter", "--replications", 1, "--details").out
    assert max(map(len, printed.splitlines())) <= width
    ratios = misreport.audit("spam-filter", replications=1).panels()[-1]
    assert {cell for row in ratios.rows for cell in row} <= set(printed.split())


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_a_narrow_encoding_keeps_signs_and_names(cli, encoding, monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding))
    assert invoke(["solve", "job-market", "--set", "title=東 → −1"]) == 0
    assert invoke(["compare", "job-market", "--replications", "2", *SMALL]) == 0
    assert invoke(["list"]) == 0
    stream.seek(0)
    title, *lines = stream.read().strip().splitlines()
    assert title == "\\u6771 -> -1" and "-0.25" in "".join(lines)
    assert not re.search(r"\?\d|\\[ux]", "".join(lines)) and max(map(len, lines)) <= 120


@pytest.mark.parametrize("text", ["1.10", "1e3", "1_000", "true", "10:30", "[draft]", "+1"])
def test_text_stays_as_it_was_typed(cli, text):
    swept = ["--vary", f"title={text},b", "--replications", 1, "--jobs", 1, *SMALL, "--json"]
    assert json.loads(cli("sweep", "ta-strike", *swept).out)["vary"] == {"title": [text, "b"]}
    changes = [f"{key}={text}" for key in ("title", "labelers.name", "profile.path")]
    scenario = scenario_from("ta-strike", [*changes, "profile.for=1"], None)
    assert (scenario.title, scenario.labelers[0].name, Path(scenario.profile.path).name) == (
        text,
    ) * 3
    assert scenario.profile.yes == 1
    assert (
        scenario_from("ta-strike", ["profile.path=a", "profile.for=1.10"], None).profile.yes
        == "1.10"
    )


def test_the_words_in_a_tables_cells_are_explained_once(cli):
    audited = " ".join(cli("audit", "ta-strike", "--replications", 1).out.split())
    assert "manipulable: A lie was found" in audited and "witness: A lie" in audited
    assert "pivotal liars:" not in cli("run", "ta-strike", *SMALL).out.replace("\n", "")
