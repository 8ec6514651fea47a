"""The manual is true: its snippets run, and its reference matches the code."""

import doctest
import inspect
import json
import re
import shlex
import shutil
import tomllib
import typing
from pathlib import Path

import pytest
import typer
from pydantic import BaseModel

import misreport
import misreport.testing
from misreport.base import limits
from misreport.cli import app, invoke
from misreport.cli.catalogue import FAMILIES
from misreport.games import FOLDERS
from misreport.scenarios.readers.layout import Layout

GAMES = [type(misreport.ReportingGame.named(name)) for name in FOLDERS]
ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
LISTS = ("scenarios.md", "policies.md")
BLOCK = re.compile(r'^```(\w+)(?: title="(.+)")?\n((?s:.*?))^```', re.MULTILINE)


def text(page):
    return PAGES[page].read_text("utf-8")


def quoted(words):
    return set(re.findall(r"`\"?([^`\"]+)\"?`", BLOCK.sub("", words)))


def runnable(page):
    """Installing, testing and benchmarking have their own steps in CI."""
    blocks = BLOCK.findall(text(page))
    return [b for b in blocks if b[1] or b[0] in ("python", "toml") or b[2].startswith("misreport")]


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)])
@pytest.mark.slow
def test_every_snippet_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples" / "own_game.py", tmp_path)
    namespace = {"__name__": "snippet"}
    for language, name, code in runnable(page):
        if name:
            Path(name).write_text(code, "utf-8")
        elif language == "python":
            exec(code, namespace)
        elif language == "toml":
            assert misreport.run(tomllib.loads(code), rounds=2).summary["rounds"] == 2
        else:
            for line in code.replace("\\\n", " ").splitlines():
                assert invoke(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize("name", [name for name in misreport.__all__ if name != "__version__"])
def test_a_public_name_is_explained_and_its_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = getattr(misreport, name)
    words = inspect.cleandoc(public.__doc__)
    explained = re.findall(r"^    \**(\w+): ", words.partition("Returns:")[0], re.MULTILINE)
    if inspect.isfunction(public):
        assert explained == list(inspect.signature(public).parameters) and "Returns:" in words
    else:
        assert set(explained) <= set(inspect.signature(public.__init__).parameters)
    given = {"misreport": misreport, "__name__": "example"}
    example = doctest.DocTestParser().get_doctest(words, given, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


@pytest.mark.slow
def test_the_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = json.loads((ROOT / "examples" / "study.ipynb").read_text("utf-8"))["cells"]
    names = {"__name__": "notebook"}
    for cell in cells:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert names["page"].is_file() and "remedy" in set(names["compared"].runs["arm"])


def test_the_manual_lists_every_page_once():
    listed = re.findall(r"[\w-]+\.md", (ROOT / "mkdocs.yml").read_text("utf-8"))
    assert sorted(listed) == sorted(PAGES.keys() - {"README.md"})
    assert set(re.findall(r"\(([\w-]+\.md)\)", text("index.md"))) == set(listed) - {"index.md"}


def sections_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in typing.get_args(annotation):
        yield from sections_in(inner)


def keys_of(section, prefix=""):
    """Each dotted key, and whether it holds further keys."""
    for name, field in section.model_fields.items():
        if not (issubclass(section, Layout) and name in Layout.model_fields):
            key, inner = prefix + (field.alias or name), list(sections_in(field.annotation))
            yield key, bool(inner)
            for form in inner:
                yield from keys_of(form, f"{key}.")


def test_the_scenario_reference_lists_exactly_the_schemas_keys():
    keys = {pair for game in GAMES for pair in keys_of(game.scenario)}
    tables = [t for t in text("scenarios.md").split("\n\n") if t.startswith("| Key |")]
    listed = quoted(" ".join(row.split("|")[1] for table in tables for row in table.splitlines()))
    assert {key for key, is_table in keys if not is_table} <= listed <= {key for key, _ in keys}
    assert set(Layout.model_fields) <= quoted(text("files.md"))


def test_every_name_option_metric_limit_and_flag_is_documented():
    rows = [quoted(line) for line in "".join(map(text, LISTS)).splitlines()]
    for family in FAMILIES.values():
        for name, member in family.known().items():
            assert any({name, *member.options()} <= row for row in rows), name
    assert {name for game in GAMES for name in game.metrics} <= quoted(text("results.md"))
    for limit in vars(limits).values():
        if isinstance(limit, limits.Limit):
            assert f"| {limit.most:,} | {limit.what} |" in text("scenarios.md")
    for name, command in typer.main.get_command(app).commands.items():
        flags = [flag for option in command.params for flag in option.opts if flag[0] == "-"]
        assert all(f"`{word}" in text("commands.md") for word in (name, *flags)), name
    assert [name for name in misreport.__all__ if name not in text("python.md")] == ["__version__"]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
