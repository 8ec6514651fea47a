"""A table saved in any ordinary way reads as the clean file does, or is refused with the cause."""

import gzip
import io
import re
import tracemalloc

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from misreport.base import limits
from misreport.base.errors import InputError
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.readers.outline import Expected
from misreport.scenarios.readers.spreadsheet import csv_bytes
from misreport.scenarios.readers.table import read_table

ROWS = [
    ["income", "rate", "region", "approved"],
    [52000.5, 0.125, "Zürich", "yes"],
    [1250.75, 0.08, "North", "no"],
    [None, 0.2, "Zürich", "no"],
    [-450.5, 1.234, "North", "yes"],
    [64000, 0.1, None, "yes"],
]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0]).where(pd.notna)


def table_of(content, named=(), headings=(), **layout):
    content = content.encode() if isinstance(content, str) else content
    return read_table("t.csv", content, Layout(**layout), Expected(named, headings))


def typed(table, keys=None):
    columns = {table.column(key): table[key].typed() for key in keys or table.columns}
    return pd.DataFrame(
        {t: c if c.dtype == float else c.astype(object) for t, c in columns.items()}
    )


def refused(*parts):
    """The message must hold these parts, in this order."""
    return pytest.raises(InputError, match=".*".join(map(re.escape, parts)))


def text(separator=",", missing="", cell="{}"):
    lines = (separator.join(cell.format(missing if c is None else c) for c in row) for row in ROWS)
    return "\n".join(lines) + "\n"


def workbook(**sheets):
    book, saved = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


CLEAN = text()
SAVED = {
    "tabs": (text("\t"), {}),
    "bars": (text("|"), {}),
    "spaces": (text("   ", "?"), {}),
    "semicolons": (text(";"), {}),
    "decimal commas": (text(";").replace(".", ","), {}),
    "quoted decimal commas": (text(cell='"{}"').replace(".", ","), {}),
    "spaces and decimal commas": (text(" ", "?").replace(".", ","), {}),
    "thousands": (text(";").replace(".", ",").replace("52000", "52.000"), {}),
    "sep line": ("sep=;\n" + text(";"), {}),
    "padded": (text(cell="  {} "), {}),
    "padded quotes": (text(cell=' "{}" '), {}),
    "question marks": (text(missing="?"), {}),
    "n/a": (text(missing="N/A"), {"missing": "n/a"}),
    "own missing": (text(missing="none"), {"missing": ["None"]}),
    "crlf": (CLEAN.replace("\n", "\r\n"), {}),
    "cr": (CLEAN.replace("\n", "\r"), {}),
    "no last line end": (CLEAN.strip(), {}),
    "trailing separator": (CLEAN.replace("\n", ",\n"), {}),
    "blank rows": ("\n" + CLEAN.replace("\n", "\n,,,\n  \n"), {}),
    "titles": ("Loans, first quarter\nExported by the bank\n\n" + CLEAN, {}),
    "padded title": ("Loans,,,\n,,,\n" + CLEAN, {}),
    "skipped rows": ('"odd,1,2,3\n4,5,6,7\n' + CLEAN, {"skip_rows": 2}),
    "repeated header": (CLEAN.replace("\n1250", "\n" + ",".join(ROWS[0]) + "\n1250"), {}),
    "footnote": (CLEAN + "\nSource: the bank\n", {}),
    "bom": (CLEAN.encode("utf-8-sig"), {}),
    "decomposed accents": (CLEAN.replace("ü", "u\u0308", 1), {}),
    "cp1252": (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
    "utf-16": (text("\t").encode("utf-16"), {"encoding": "utf-16"}),
    "gzip": (gzip.compress(CLEAN.encode()), {}),
    "xlsx": (workbook(Loans=ROWS), {}),
    "xlsx with a title": (workbook(Loans=[["Loans"], [], *([None, *r] for r in ROWS)]), {}),
    "sheet by name": (workbook(Notes=[["hello"]], Loans=ROWS), {"sheet": "loans"}),
    "sheet by position": (workbook(Notes=[["hello"]], Loans=ROWS), {"sheet": 1}),
    "xlsx with decimal": (workbook(Loans=ROWS), {"decimal": ","}),
    "parquet": (FRAME.to_parquet(), {}),
    "parquet with an index": (FRAME.set_index("income").to_parquet(), {}),
    "parquet with row labels": (FRAME.set_axis([5, 3, 9, 1, 2]).to_parquet(), {}),
}


def test_the_clean_file_gives_its_values():
    assert_frame_equal(typed(table_of(CLEAN)), FRAME, check_dtype=False)


@pytest.mark.parametrize("way", SAVED)
def test_saved_another_way(way):
    content, layout = SAVED[way]
    table = table_of(content, **layout)
    assert_frame_equal(typed(table), typed(table_of(CLEAN)))
    assert not any(table[title].doubts for title in table.columns)


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_without_a_header_no_row_is_lost(separator):
    table = table_of(text(separator, "?").partition("\n")[2])
    assert_frame_equal(typed(table).set_axis(ROWS[0], axis=1), typed(table_of(CLEAN)))
    assert "no header" in table.notes[0]


def test_rows_left_out_are_told_and_the_rest_keep_their_numbers():
    table = table_of("Head counts\nname,n\na,1\n\nb,2\nSource: the union\n", ["name"])
    assert list(table.cells.index) == [3, 5]
    title, source, blank = table.notes
    assert "row 1" in title and "row 6" in source and "1 blank row" in blank


def test_a_guessed_header_is_told():
    content = "ann,one\nbob,2\ncy,3\n"
    assert "row 1 is taken as the header" in table_of(content).notes[0]
    assert table_of(content, header=True).notes == []


@pytest.mark.parametrize(
    "content",
    [
        "ann,-\nbob,2\ncy,3\n",
        "ann,#DIV/0!\nbob,2\ncy,3\n",
        "q1,many\nq2,2\nq3,3\n",
        "lone,a\nhub,b\nhub,c\nhub,d\n",
        "a,b\nc,d\ne,f\n",
        "x,y\na,b\nb,c\n",
    ],
)
def test_a_doubtful_first_row_is_not_swallowed(content):
    with refused("row 1", "`header`"):
        table_of(content)
    assert len(table_of(content, header=False)) == content.count("\n")


def test_a_full_title_is_not_taken_for_the_header_below_it():
    content = "Survey,round 2,May\nbranch,income,age\na,1.5,30\nb,2.5,41\nc,4.5,52\n"
    with refused("row 1", "`skip_rows`"):
        table_of(content)
    assert table_of(content, skip_rows=1).columns == table_of(content, ["age"]).columns


def test_na_is_a_word_like_any_in_the_first_row_if_nothing_is_missing():
    content = "NA,red\nNA,blue\nEU,green\n"
    with refused("row 1", "`header`"):
        table_of(content)
    assert table_of(content, missing=[]).text(0) == ["NA", "NA", "EU"]


def test_a_named_column_finds_the_header():
    assert table_of("x,y\na,b\nb,c\n", ["X"]).text("x") == ["a", "b"]


def test_pandas_numbered_columns_beside_its_index():
    content = pd.DataFrame([[1, 5], [2, 6], [3, 7]]).to_csv()
    with refused("row 1", "`header`"):
        table_of(content)
    assert table_of(content, header=True).numbers("0").tolist() == [1, 2, 3]


def test_the_one_heading_of_a_series_is_no_title():
    assert table_of(pd.Series([2.5, 4], name="weight").to_csv()).columns == ["0", "weight"]


def test_spaces_and_decimal_commas_without_a_header():
    assert typed(table_of("1,5 2,5 1\n3,5 4,5 0\n")).values.tolist() == [
        [1.5, 2.5, 1],
        [3.5, 4.5, 0],
    ]
    assert table_of("Ward 1,5\nWard 2,7\n").text(0) == ["Ward 1", "Ward 2"]


@pytest.mark.parametrize(
    ("spelt", "number"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("−2.5", -2.5),
        ("１２", 12),
        ("$5", 5),
        ("12.5%", 0.125),
        ("1E-3", 0.001),
    ],
)
def test_spellings_of_a_number(spelt, number):
    assert table_of(f"x;y\n{spelt};1\n0;2\n", ["x"]).numbers("x")[0] == number


@pytest.mark.parametrize(
    "content",
    [
        "x;y\n1.234;1\n2.345;2\n",
        'x,choices\n1.234,"1,2"\n2.345,"2,3"\n',
        workbook(Data=[["x", "y"], ["1,234", 1.5], ["2,345", 2.5]]),
    ],
    ids=["semicolons", "a list in another column", "text beside stored numbers"],
)
def test_a_mark_that_may_be_either_needs_decimal(content):
    with refused("row 2", "`decimal`"):
        table_of(content).numbers("x")
    assert {table_of(content, decimal=mark).numbers("x")[0] for mark in ".,"} == {1.234, 1234}


def test_a_missing_number_matches_in_any_notation():
    table = table_of("x;y\n-99;1\n-99,0;2\n99;3\n", missing=["-99"])
    np.testing.assert_array_equal(table.numbers("x"), [np.nan, np.nan, 99])


def test_a_long_file_is_not_held_as_lines_or_as_python_cells():
    content = ("a,b,c,d\n" + "1.25,north,37,yes\n" * 50_000).encode()
    table_of(CLEAN)  # imports what it needs
    tracemalloc.start()
    try:
        assert len(table_of(content)) == 50_000
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 6 * len(content)  # a list of its lines alone takes over 4 times its size


def test_a_column_that_only_late_rows_have():
    table = table_of("a,1\n" * 2500 + "b,2,x\n", header=False, ragged=True)
    assert table.text(2) == [None] * 2500 + ["x"] and table.numbers(1).sum() == 2502


def test_a_very_long_cell():
    long = "a" * 140_000
    assert table_of(f"text,y\n{long},1\nb,0\n").text(0) == [long, "b"]


def test_bare_quotes_in_tsv_do_not_swallow_rows():
    texts = ['"Hi there', "middle", 'bye"', "last"]
    table = table_of("".join(f"ham\t{words}\n" for words in texts))
    assert table.text(1) == texts


@pytest.mark.parametrize(
    ("content", "layout", "parts"),
    [
        ("", {}, ["no rows"]),
        ("x,y\n", {"header": True}, ["no rows", "`header`"]),
        (CLEAN, {"skip_rows": 9}, ["`skip_rows`"]),
        (CLEAN.encode("cp1252"), {}, ["not utf-8", "`encoding`"]),
        (CLEAN.encode("utf-16"), {}, ["`encoding`"]),
        (CLEAN, {"encoding": "nonsense"}, ["unknown `encoding`"]),
        (CLEAN[:-9], {}, ["row 6", "cut off"]),
        (text(cell='"{}"')[:-3], {}, ["row 6", "cut off"]),
        (CLEAN.replace("1250.75", "1,250.75"), {}, ["row 3", "5 cells", "`separator`"]),
        ("name,for,against\nA,1,200,2\nB,3,4\n", {}, ["row 2", "4 cells"]),
        (CLEAN.replace("rate", "income"), {}, ["more than one", "'income'"]),
        (CLEAN.replace("64000", "#DIV/0!"), {}, ["row 6", "'income'", "`missing`"]),
        (CLEAN.replace("64000", "64000¹"), {}, ["row 6", "not a number"]),
        (CLEAN.replace("64000", "-inf"), {}, ["row 6", "not finite"]),
        (CLEAN.replace("0.08", "8%"), {}, ["row 3", "unit"]),
        (text(";").replace("0.08", "0,08"), {}, ["row 3", "`decimal`"]),
        (gzip.compress(CLEAN.encode())[:-9], {}, ["gzip", "cut off"]),
        (FRAME.to_parquet()[:-9], {}, ["Parquet", "cut off"]),
        (FRAME.to_parquet().replace(b"rate", b"r\xffte"), {}, ["Parquet", "damaged"]),
        (pd.DataFrame({"x": [[1], [2]]}).to_parquet(), {}, ["'x'", "not numbers or text"]),
        (workbook(Loans=ROWS)[:-30], {}, ["damaged workbook"]),
        (b"\xd0\xcf\x11\xe0 old", {}, [".xls", ".xlsx"]),
        (workbook(Notes=[["hello"]], Loans=ROWS), {}, ["`sheet`", "Notes, Loans"]),
        (workbook(Loans=ROWS), {"sheet": "Lons"}, ["`sheet`", "Loans"]),
        (workbook(Data=[["x", "y"], [1, 2], [3, "=A3*2"]]), {}, ["formula", "B3"]),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_refusals_name_the_cause(content, layout, parts):
    with refused("t.csv", *parts):
        typed(table_of(content, **layout), [0, 1])


def test_gzip_is_refused_by_its_unpacked_size(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", limits.Limit("bytes in a file", 1000))
    with refused("the limit is 1,000"):
        table_of(gzip.compress(b"1,2\n" * 1000))


def test_columns_by_name_in_any_case_or_by_position():
    table = table_of(CLEAN)
    assert table.column("REGION") == table.column(2) == "region"
    with refused("Did you mean 'region'"):
        table.column("regoin")
    with refused("from 0 to 3"):
        table.column(4)


def test_written_csv_holds_no_formula_and_reads_back():
    texts = ["=1+1", "+cmd", "-x", "@SUM(A1)", "'=quoted", "a,b", "Zoë", "+"]
    written = csv_bytes(pd.DataFrame({"=name": texts, "gain": -np.arange(1.0, 9)}))
    assert written.startswith(b"\xef\xbb\xbf")
    raw = pd.read_csv(io.BytesIO(written))
    assert [cell for cell in [*raw.columns, *raw.iloc[:, 0]] if cell[0] in "=+-@"] == ["+"]
    assert raw["gain"].tolist() == list(range(-1, -9, -1))
    assert table_of(written).text("=name") == texts


def test_a_formula_behind_a_tab_is_guarded_too():
    assert csv_bytes(pd.DataFrame({"x": ["\t=1+1"]}), header=False).startswith(b"'")
