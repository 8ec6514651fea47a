"""No row, name or class is dropped, merged or filled by a guess."""

import io
import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import misreport
from misreport import InputError
from misreport.cli import invoke
from misreport.games.cheap_talk.lending.columns import values_of
from misreport.games.cheap_talk.trained import read_rows
from misreport.games.committee.electorate import Electorate
from tests.crowd.test_exports import read, triples
from tests.games import vote

FILES = Path(__file__).parent / "files"
AWKWARD = ["Total", "Nan", "NA", "2024", "T", "F", "N", "sum", "mean", "null", "id", "Ann", "q7"]


def counted(source, **keys):
    scenario = source if str(source).endswith(".toml") else vote(profile={"path": source, **keys})
    profile = Electorate(misreport.load(scenario)).population.draw(None)
    return profile.names, profile


def lending(path, by="branch", target="repaid", **keys):
    prior = {"data": {"path": path, "target": target, **keys}, "by": by}
    stakes = {"gain": 1, "loss": 2}
    return {"game": "cheap-talk", "bias": {"approvals": 0.1}, "stakes": stakes, "prior": prior}


def loans_in(path, **keys):
    scenario = misreport.load(lending(path, **keys))
    table, dataset = read_rows(scenario.prior, scenario.files)
    for warning in dataset.warnings:
        if "`missing` = []" in warning:  # rows were left out, and that is a message too
            raise InputError(warning)
    branches = values_of(table, "branch")
    names = np.array(branches.names)[branches.of[dataset.kept]]
    outcomes = np.array(dataset.classes)[dataset.labels]
    return list(zip(names, dataset.features["income"], outcomes, strict=True))


def votes_in(source, **keys):
    scenario = source if str(source).endswith(".toml") else vote(profile={"path": source, **keys})
    return misreport.solve(scenario).summary


def save(table, way, folder):
    buffer = io.BytesIO()
    if way == "xlsx":
        table.to_excel(buffer, index=False, startrow=1)
    elif way == "jsonl":
        table.to_json(buffer, orient="records", lines=True)
    elif way == "parquet":
        table.to_parquet(buffer)
    else:
        buffer.write(b"Exported in May\n\n" * (way == "titled"))
        marks = {"sep": ";", "decimal": ","} if way == "semicolons" else {}
        table.to_csv(buffer, index=False, header=way != "headless", **marks)
    (folder / "table").write_bytes(buffer.getvalue())
    return folder / "table"


WAYS = ["csv", "semicolons", "titled", "headless", "xlsx", "jsonl", "parquet"]


def or_settled(reading, way):
    """What is read; where a message asks for a key, with that key set to say "it is all data"."""
    settling, keys = {"missing": [], "drop_rows": [], "header": way != "headless"}, {}
    while True:
        try:
            return reading(**keys), keys
        except InputError as error:
            asked = [key for key in settling if f"`{key}`" in str(error) and key not in keys]
            assert asked, error
            keys[asked[0]] = settling[asked[0]]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.slow
def test_awkward_names_are_read_back_or_asked_about(way, tmp_path):
    rng, unasked = np.random.default_rng(WAYS.index(way)), 0
    for _ in range(12):
        items, people, classes = (rng.choice(AWKWARD, n, replace=False) for n in (5, 3, 3))
        crowd = pd.DataFrame({"item": items.repeat(3), "worker": np.tile(people, 5)})
        crowd["label"] = rng.permutation(np.tile(classes, 5))
        columns = {"item": 0, "labeler": 1, "label": 2} if way == "headless" else {}
        path = save(crowd, way, tmp_path)
        found, keys = or_settled(lambda **keys: read(path, **columns, **keys), way)  # noqa: B023
        assert found[0] == triples(crowd)
        unasked += not keys

        truth = pd.DataFrame({"photo": items, "species": rng.permutation(np.tile(classes, 2)[:5])})
        path, profile = save(truth, way, tmp_path), {"source": crowd, "missing": []}
        found, _ = or_settled(lambda **k: read(**profile, truth={"path": path, **k}), way)  # noqa: B023
        assert set(found[1].items()) == triples(truth)

        counts = pd.DataFrame({"town": items, "for": rng.integers(1, 9, 5), "against": 3})
        columns = {"name": 0, "for": 1, "against": 2} if way == "headless" else {}
        path = save(counts, way, tmp_path)
        (names, _), _ = or_settled(lambda **keys: counted(path, **columns, **keys), way)  # noqa: B023
        assert names == items.tolist()

        if way != "headless":
            loans = pd.DataFrame({"branch": [*np.tile(items[1:], 3), items[0]]})
            loans["income"], loans["repaid"] = (
                rng.integers(200, 900, 13) / 10,
                np.tile(classes, 5)[:13],
            )
            path = save(loans, way, tmp_path)
            found, _ = or_settled(lambda **keys: loans_in(path, **keys), way)  # noqa: B023
            assert found == list(loans.itertuples(index=False, name=None))
    assert unasked  # asking about everything would pass too


def test_a_supplier_called_total_or_nan_is_one(tmp_path):
    loans = pd.DataFrame(
        {"branch": ["Nan", "Docks"] * 6 + ["Total"], "income": np.arange(13) * 1.5}
    )
    loans["repaid"] = np.arange(13) % 2
    found = loans_in(save(loans, "csv", tmp_path))
    assert [name for name, *_ in found] == loans["branch"].tolist()
    counts = pd.DataFrame({"firm": ["Shell", "BP", "Total"], "for": [12, 4, 20], "against": 9})
    assert counted(save(counts, "csv", tmp_path))[0] == ["Shell", "BP", "Total"]


@pytest.mark.parametrize("way", ["csv", "xlsx", "parquet"])
def test_subtotals_are_named_and_a_key_leaves_them_out(way, tmp_path):
    loans = pd.read_csv(FILES / "subtotals.csv")
    clean = loans_in(loans[~loans["branch"].str.endswith("Total")])
    path = save(loans, way, tmp_path)
    with pytest.raises(InputError, match=r'rows \d+, \d+.*`drop_rows` = \["Docks Total", '):
        loans_in(path)
    assert [row[:2] for row in loans_in(path, drop_rows="* total")] == [row[:2] for row in clean]
    assert len(loans_in(path, drop_rows=[])) == len(loans)


@pytest.mark.parametrize(
    "last", ["Total,30.5,2", "Total,,2", "Average,10.17,0.67", "Grand total:,30.5,", "Summe,30.5,2"]
)
def test_a_last_row_that_adds_up_is_asked_about(last, tmp_path):
    (path := tmp_path / "t.csv").write_text(
        f"branch,income,repaid\na,9,1\nb,10,0\na,11.5,1\n{last}"
    )
    with pytest.raises(InputError, match=r"row 5 may hold a total.*`drop_rows`"):
        loans_in(path)
    assert len(loans_in(path, drop_rows=5)) == 3


@pytest.mark.parametrize("last", ["合計,60,4", ",60,4", "All,60,", "Total,64,9"])
def test_a_total_in_any_words_or_out_of_date_is_asked_about(last, tmp_path):
    rows = "a,9,1\nb,10,0\na,11,1\n" * 2
    (path := tmp_path / "t.csv").write_text(
        f"branch,income,repaid\n{rows}{last}\nBy the bank", "utf-8"
    )
    with pytest.raises(InputError, match=r"row 8 may hold a total"):
        loans_in(path)
    assert len(loans_in(path, drop_rows=8)) == 6


@pytest.mark.parametrize(
    ("rows", "listed"),
    [
        (
            "a,10,5/b,20,7/North total,30,12/c,31,9/d,5,5/South total,36,14/Both,66,26",
            "7.*8.*total., 8",
        ),
        ("a,1,0/b,0,1/c,0,0/Total,1,1", '"Total"'),
        ("a,1,0/b,0,1/c,1,0/Mean,0.67,0.33", '"Mean"'),
    ],
)
def test_every_total_is_listed_and_a_key_that_matches_none_settles_nothing(rows, listed, tmp_path):
    (path := tmp_path / "t.csv").write_text("ward,for,against\n" + rows.replace("/", "\n"))
    for keys in ({}, {"drop_rows": "Totl"}):
        with pytest.raises(InputError, match=listed):
            counted(path, **keys)


@pytest.mark.parametrize(
    ("content", "keys", "names"),
    [
        ("ward,for,against/a,1,2/b,1,4/c,1,1/Chair,3,0", {}, "a b c Chair"),
        ("Strike ballot 2024/ward\tfor\tagainst/a\t1\t2/b\t3\t4", {}, "a b"),
        ("ward,for,against/a,1,2/b,3,4//Source:,the union", {}, "a b"),
        ("# wards, 2024/a,1,5/b,3,4", {"for": 1, "against": 2}, "a b"),
        ("a,1,2,,,/b,3,4,x,y,z/c,5,6,x,y,z", {"for": 1, "against": 2, "header": False}, "a b c"),
        ("ward,101,205/a,101,2/b,3,4", {"name": "ward", "for": 1, "against": 2}, "a b"),
        ("HQ,2010,1995/D1,2200,1700/D2,3000,900", {"for": 1, "against": 2}, "`header`"),
        ("ward,for,against/Old Town,12,3/Hill,4,4/Dock,1,3/New Town", {}, "cut off"),
    ],
)
def test_first_and_last_rows(content, keys, names, tmp_path):
    (path := tmp_path / "t.csv").write_text(content.replace("/", "\n"))
    if names.startswith("a"):
        assert counted(path, **keys)[0] == names.split()
    else:
        with pytest.raises(InputError, match=names):
            counted(path, **keys)


def test_an_unquoted_comma_is_noticed_before_an_empty_last_cell(tmp_path):
    (path := tmp_path / "t.csv").write_text("name,for,against,note\na,1,200,2,\nb,3,4,\nc,5,6,\n")
    with pytest.raises(InputError, match="row 2: 5 cells"):
        counted(path)


def test_a_total_below_a_supplier_of_that_name_is_named_by_its_row(tmp_path):
    rows = "Total,9,1\nb,10,0\nTotal,12.5,1\nb,8,1\nTotal,39.5,3\n"
    (path := tmp_path / "t.csv").write_text(f"branch,income,repaid\n{rows}")
    with pytest.raises(InputError, match=r"row 6 may hold a total.*`drop_rows` = \[6\]"):
        loans_in(path)


def test_other_totals_are_looked_for_once_one_is_dropped(tmp_path):
    rows = "a,10,5/b,20,7/North total,30,12/c,31,9/d,5,5/South total,36,14/Both,66,26"
    (path := tmp_path / "t.csv").write_text("ward,for,against\n" + rows.replace("/", "\n"))
    with pytest.raises(InputError, match=r'rows 4, 7 may.*= \[8, "North total", "South total"\]'):
        counted(path, drop_rows=8)
    assert counted(path, drop_rows=[8, "* total"])[0] == list("abcd")
    assert len(counted(path, drop_rows=8, keep_rows="* total")[0]) == 6


@pytest.mark.parametrize("first", ["people", "people,1,2,3,4"])
def test_a_dropped_first_row_does_not_stand_for_the_header(first, tmp_path):
    (path := tmp_path / "t.csv").write_text(f"ward,for,against\n{first}\na,1,2\nb,5,4\n")
    assert counted(path, drop_rows=2)[0] == ["a", "b"]
    path.write_text(f"ward,for,against\n{first}\na,1,200,2\nb,1,500,4\n")
    with pytest.raises(InputError, match="row 3: 4 cells, where the table has 3"):
        counted(path, drop_rows=2)


def test_two_towns_of_one_name():
    assert counted(FILES / "same-name.toml")[0][::2] == ["Oakford, North", "Oakford, South"]
    assert (
        "190 for (column 'yes') and 240 against" in votes_in(FILES / "same-name.toml")["notes"][0]
    )
    assert counted(FILES / "same-name.csv", name=[1, "town"])[0][0] == "North, Oakford"
    with pytest.raises(InputError, match="`name` to a list of columns"):
        counted(FILES / "same-name.csv", name="town")


def test_a_town_with_no_votes_is_left_out_with_a_note():
    read, *_, left_out = votes_in(FILES / "no-count.toml")["notes"]
    assert "150 for (column 'yes') and 170 against" in read and "left out row 3" in left_out


@pytest.fixture
def new(tmp_path, capsys):
    def start(name, *options):
        code = invoke(["new", str(FILES / name), str(tmp_path / "new.toml"), *options])
        text = (tmp_path / "new.toml").read_text() if code == 0 else ""
        return text, capsys.readouterr().err

    return start


def test_new_names_each_column_that_it_leaves_out(new, tmp_path):
    loans = pd.concat([pd.read_csv(FILES / "loan-number.csv")] * 4).assign(remarks=None)
    loans["LoanNr"] += np.arange(len(loans)) * 10**6
    loans["account"], loans["file"] = loans["LoanNr"] + 7, [f"F{n}" for n in range(len(loans))]
    text, said = new(save(loans, "csv", tmp_path), "--target", "approved", "--by", "lender")
    assert tomllib.loads(text)["prior"]["data"]["features"] == ["income", "ltv"]
    for column in ("LoanNr", "account", "file", "remarks"):
        assert f"Left out: '{column}'" in text and f"Left out: '{column}'" in said


@pytest.mark.parametrize("target", ["written_off", "flag", "not_repaid"])
def test_a_yes_does_not_say_which_outcome_is_good(new, target, tmp_path):
    loans = pd.read_csv(FILES / "written-off.csv").rename(columns={"written_off": target})
    options = save(loans, "csv", tmp_path), "--target", target, "--by", "branch"
    assert "Give --positive" in new(*options)[1]
    assert 'positive = "no"' in new(*options, "--positive", "no")[0]


@pytest.mark.parametrize(
    ("heading", "bad", "good"),
    [
        ("written_off", "yes", "no"),
        ("status", "yes", "no"),
        ("status", "no", "yes"),
        ("class", 2, 1),
        ("outcome", "sent to collection", "closed"),
        ("outcome", "unpaid", "paid"),
    ],
)
@pytest.mark.parametrize("with_stakes", [True, False])
def test_the_good_outcome_is_never_guessed(heading, bad, good, with_stakes):
    loans = pd.read_csv(FILES / "written-off.csv")
    loans[heading] = np.where(loans.pop("written_off") == "yes", bad, good)
    scenario = lending(loans, target=heading)
    if not with_stakes:
        del scenario["stakes"]
    with pytest.raises(InputError, match="is worth approving\\? Set `positive`"):
        misreport.build_model(scenario)
    scenario["prior"]["data"]["positive"] = good
    assert misreport.build_model(scenario).built.decisions.dataset.classes == [str(bad), str(good)]


def test_new_takes_the_keys_that_its_errors_name(new, tmp_path):
    options = "exempt.csv", "--target", "approved", "--by", "lender"
    said = new(*options)[1]
    assert "'Exempt' is not a number" in said and "prior." not in said
    assert "`missing`" in said and "--set KEY=VALUE" in said
    assert "--set" not in new("absent.csv", *options[1:])[1]
    assert "Did you mean 'missing'" in new(*options, "--set", "mising=Exempt")[1]
    assert "header" in new(*options, "--set", "header=3")[1]
    text, _ = new(*options, "--set", "missing=Exempt", "--set", "prior.data.separator=,")
    data = tomllib.loads(text)["prior"]["data"]
    assert (data["missing"], data["separator"]) == (["Exempt"], ",")
    assert misreport.solve(tmp_path / "new.toml").summary["data"]["rows"] > 0


def test_new_takes_lists_and_numbers(new):
    options = "subtotals.csv", "--target", "repaid", "--by", "branch"
    assert re.search("`drop_rows` = .*--set KEY=VALUE", new(*options)[1], re.DOTALL)
    keys = 'drop_rows=["* Total"]', "missing=[-99]", "skip_rows=0", 'features=["income"]'
    text, said = new(*options, *(word for key in keys for word in ("--set", key)))
    data = tomllib.loads(text)["prior"]["data"]
    assert (data["drop_rows"], data["missing"], data["skip_rows"]) == (["* Total"], ["-99"], 0)
    assert "read 400 rows" in said


def test_rows_that_start_with_a_number_sign_are_data(tmp_path):
    (path := tmp_path / "t.csv").write_text("# 1,120,34\n# 2,48,47\nB,1,2\n")
    assert counted(path, **{"header": False, "for": 1, "against": 2})[0] == ["# 1", "# 2", "B"]


def test_row_numbers_with_a_gap_are_not_the_votes_against():
    with pytest.raises(InputError, match="`for` and `against`"):
        counted(pd.DataFrame({"No.": [1, 2, 4], "For": 5, "Not for": 3}))


def test_records_within_records_are_columns_of_a_loan_table(tmp_path):
    rows = [
        {"branch": "ab"[n % 2], "of": {"age": n}, "income": n / 2, "repaid": n % 3 > 0}
        for n in range(9)
    ]
    (path := tmp_path / "loans.json").write_text(json.dumps(rows))
    assert len(loans_in(path, features=["of.age", "income"])) == 9
