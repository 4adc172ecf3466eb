"""Files, arrays and data frames, as people save them."""

import bz2
import gzip
import io
import json
import lzma
import re
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import compare
from compare.inputs import limits
from compare.inputs.tables import formats, open_table, text, values

CLEAN = {"y": ["1", "0", "1"], "dose": ["2.5", "3", "4"], "site": ["Köln", "New York", "Köln"]}
CSV = "y,dose,site\n1,2.5,Köln\n0,3,New York\n1,4,Köln\n"
FRAME = pd.DataFrame({"y": [1, 0, 1], "dose": [2.5, 3, 4], "site": CLEAN["site"]})
EXACT = FRAME.assign(dose=np.array([2.5, 3, 4], object))


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save("book.xlsx")
    return book


def edited_workbook(pattern, replacement):
    """book.xlsx as another program would have written it."""
    with zipfile.ZipFile("book.xlsx") as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    return zipped(**{name: re.sub(pattern, replacement, xml) for name, xml in parts.items()})


def cells(data, names=tuple(CLEAN), **options):
    columns = open_table(data, **options).load(list(names))
    return {name: column.values[column.codes].tolist() for name, column in columns.items()}


def counts(data, **options):
    summary = compare.describe(data, **options)
    return summary.successes, summary.trials


SPELLINGS = {
    "clean": CSV,
    "tabs": CSV.replace(",", "\t"),
    "semicolons": CSV.replace(",", ";"),
    "bars": CSV.replace(",", "|"),
    "windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zip": zipped(**{"trial/": "", "trial/a.csv": CSV, "__MACOSX/trial/._a.csv": "\0"}),
    "old mac": CSV.replace("\n", "\r"),
    "caption as wide as the table": "Trial 7,spring,Köln\n" + CSV,
    "settings above": "Exported:,2024-01-01,\nLab:,A,\n,,\n" + CSV,
    "one row padded": CSV.replace("York", "York,,"),
    "most rows padded": CSV.replace("Köln", '"Köln",').replace(",", ", "),
    "line break in a cell": CSV.replace("New York", '"New\nYork"'),
    "under a caption": 'seed trays, spring\ny dose site\n1 2.5 Köln\n0 3 "New York"\n1 4 Köln',
    "no last newline": CSV.strip(),
    "title": "[Export] Trial 7\n\n" + CSV,
    "comments": "# from the lab, today, y\n#\n" + CSV,
    "headings over the header": "Result,Design,\n" + CSV,
    "numpy header": "# " + CSV,
    "space after the comma": CSV.replace(",", ", "),
    "space before quotes": '"y", "dose", "site"\n1, 2.5, "Köln"\n0, 3, "New York"\n1, 4, Köln\n',
    "all lines end in a comma": CSV.replace("\n", ",\n"),
    "rows end in a comma": CSV.replace("\n", ",\n").replace("site,", "site"),
    "header ends in a comma": CSV.replace("site", "site,"),
    "write.csv": '"","y","dose","site"\n"1",1,2.5,"Köln"\n"2",0,3,"New York"\n"3",1,4,"Köln"\n',
    "write.table": '"y" "dose" "site"\n"1" 1 2.5 "Köln"\n"2" 0 3 "New York"\n"3" 1 4 "Köln"\n',
    "printed by R": '  y dose site\n1 1  2.5 Köln\n2 0    3 "New York"\n3 1    4 Köln\n',
    "stan json with N_obs": json.dumps({"N_obs": 3, "grid": [0] * 9, **EXACT.to_dict("list")}),
    "aligned": ' y  dose  site\n 1   2.5  Köln\n 0     3  "New York"\n 1     4  Köln\n',
    "json records": EXACT.to_json(orient="records"),
    "json columns": EXACT.to_json(),
    "stan json": json.dumps({"N": 3, "prior": [1, 1], **EXACT.to_dict("list")}),
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_cells(save, content):
    assert cells(save(content)) == CLEAN


@pytest.mark.parametrize("content", [CSV.encode(), gzip.compress(CSV.encode())], ids=["", "gzip"])
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert cells("-") == CLEAN


def test_excel_takes_the_longest_sheet_and_skips_its_title(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"note": ["see the next sheet"]}).to_excel(book, sheet_name="About")
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=2)
        book.sheets["Data"]["A1"] = "Trial 7"
    assert cells(tmp_path / "book.xlsx") == CLEAN
    assert "'Data'" in open_table(tmp_path / "book.xlsx").notes[0]


def test_parquet_keeps_the_order_of_categories(tmp_path):
    path = tmp_path / "data.parquet"
    FRAME.assign(site=pd.Categorical(FRAME.site, ["New York", "Köln"])).to_parquet(path)
    assert cells(path) == CLEAN
    assert compare.describe(path, predictors="site").columns["site"].endswith("baseline New York")


def test_a_long_file_is_not_garbled_where_its_head_cuts_a_letter(save):
    content = "y,site\n" + "1,北京\n" * 130_000
    assert content.encode()[2**20] & 0xC0 == 0x80
    assert open_table(save(content)).load(["site"])["site"].values.tolist() == ["北京"]


@pytest.mark.parametrize(
    ("content", "success"),
    [
        ("1\n0\n0\n", None),
        ("Y\nN\nN\n", None),
        ("T\nF\nF\n", None),
        ("a,yes\nb,no\nc,no\n", None),
        ("fail\npass\nfail\n", "pass"),
        ("Heads\nTails\nTails\n", "heads"),
        ("1.000000000000000000e+00\n0.000000000000000000e+00\n0.000000000000000000e+00\n", None),
    ],
)
def test_a_file_with_no_header_keeps_its_first_row(save, content, success):
    summary = compare.describe(save(content), success=success)
    assert (summary.successes, summary.trials) == (1, 3)
    assert summary.notes == ["There is no header, so the first row counts as data."]


@pytest.mark.parametrize(
    "content", ["y\nY\nN\nN\n", ",0\n0,1\n1,0\n2,0\n", '"x"\n"1" 1\n"2" 0\n"3" 0']
)
def test_a_header_that_looks_like_a_value_is_not_counted(save, content):
    assert counts(save(content)) == (1, 3)


def test_counts_may_be_headed_yes_and_no(save):
    assert counts(save("yes,all\n3,10\n4,20\n"), outcome="yes", trials="all") == (7, 30)
    assert open_table(save("yes,no\n3,10\n4,20\n")).names == ["yes", "no"]


@pytest.mark.parametrize(
    "content",
    [
        "dose,2019,2020\nlow,3,10\nhigh,4,12\n",
        "dose,0,1\nlow,1,10\nhigh,0,12\n",
        "2019,2020\n2300,1800\n2400,1900\n",
        "0,1\n3,10\n4,12\n",
        "y,1\n0,5\n1,3\n",
        "Y,X\nY,a\nN,b\n",
        "survived\nsurvived\ndied\n",
    ],
)
def test_a_line_that_may_be_names_or_data_needs_the_option(save, content):
    path, first = save(content), content.split("\n")[0].split(",")
    with pytest.raises(compare.InputError, match=r"line 1 may be the header.*--header"):
        open_table(path)
    assert len(cells(path, first, header=1)[first[0]]) == 2
    assert cells(path, ["column1"], header=0)["column1"][0] == first[0]


@pytest.mark.parametrize("names", [["0"], ["0", "1", "2"]])
def test_the_numbers_that_pandas_gives_columns_are_no_draw(save, names):
    path = save(pd.DataFrame(np.full((2, len(names)), 0.5)).to_csv(index=False))
    assert cells(path, names) == {name: ["0.5", "0.5"] for name in names}


def test_years_may_head_a_table_of_numbers(save):
    assert counts(save("dose,2019,2020\n1,3,10\n2,4,12\n"), outcome="2019", trials="2020") == (
        7,
        22,
    )


def test_a_line_of_units_is_not_taken_for_the_header(save):
    with pytest.raises(compare.InputError, match="line 1 or 2 may be the header"):
        open_table(save("y,dose\n,mg\n1,2\n0,3\n"))


@pytest.mark.parametrize("column", [["0,5", "0,7"], ["not cured", "cured", "not cured"]])
def test_a_lone_column_is_not_split(save, column):
    assert cells(save("\n".join(["y", *column])), ["y"]) == {"y": column}


def test_comments_are_skipped_but_ids_may_start_with_a_hash(save):
    assert counts(save("g,y\na,1\n# b,1\n#paused\nc,0\n")) == (1, 2)
    assert counts(save("id,y\n#1,0\n#2,1\n")) == (1, 2)


@pytest.mark.parametrize("prefix", ["##", "###", "#>", "#'", "#--"])
def test_comment_with_a_longer_prefix_is_skipped(save, prefix):
    content = f"{prefix} by ward, 2020\ng,y\na,1\n{prefix} removed:\n{prefix} b,1\nc,0\n"
    assert counts(save(content)) == (1, 2)


def test_overflowed_spreadsheet_cell_is_no_comment(save):
    with pytest.raises(compare.InputError, match="line 3, may be a comment or a row"):
        counts(save("day\ty\n5\t1\n####\t0\n7\t1\n"))


@pytest.mark.parametrize(("preamble", "line"), [("", 1), ("# exported\n\n", 3)])
def test_note_names_the_header_option_for_an_unnamed_series(save, preamble, line):
    path = save(preamble + pd.Series([1, 0, 1]).to_csv(index=False))
    assert f"--header {line}" in compare.describe(path).notes[0]
    assert counts(path, header=line) == (2, 3)
    assert "--header" not in compare.describe(path, header="none").notes[0]


def test_a_hidden_sheet_is_read_only_by_name():
    workbook(hidden=["old"], new=[["y"], [1], [0]], old=[["y"], *[[0]] * 9])
    assert cells("book.xlsx", ["y"]) == {"y": ["1", "0"]}
    assert cells("book.xlsx", ["y"], sheet="old") == {"y": ["0"] * 9}


def test_two_sheets_of_data_need_the_option():
    workbook(spring=[["y"], [1], [0]], autumn=[["y"], [1], [1], [0]], notes=[["words"]] * 20)
    with pytest.raises(compare.InputError, match=r"--sheet.*'spring', 'autumn'$"):
        open_table("book.xlsx")


@pytest.mark.parametrize("declares_its_size", [True, False])
def test_a_stray_space_in_a_sheets_last_cell_is_nothing(save, declares_its_size):
    """Held as a grid, this sheet would take 550 GB."""
    book = workbook(data=[["y"], [1], [0]])
    book["data"]["XFD1048576"] = " "
    book.save("book.xlsx")
    path = "book.xlsx" if declares_its_size else save(edited_workbook("<dimension[^>]*>", ""))
    assert cells(path, ["y"]) == {"y": ["1", "0"]}


def test_a_merged_cell_belongs_to_each_of_its_rows():
    frame = pd.DataFrame({"g": ["a", "a", "b"], "id": [1, 2, 3], "y": [1, 0, 1]})
    frame.set_index(["g", "id"]).to_excel("book.xlsx", startcol=2, startrow=1)
    assert cells("book.xlsx", ["g", "y"]) == {"g": ["a", "a", "b"], "y": ["1", "0", "1"]}
    book = openpyxl.load_workbook("book.xlsx")
    book.active["XFD1048576"] = " "
    book.save("book.xlsx")
    with pytest.raises(compare.InputError, match="merged or stray far cells"):
        open_table("book.xlsx")


@pytest.mark.parametrize(
    "row",
    [
        '<table:table-row><table:table-cell table:number-rows-spanned="2"/></table:table-row>',
        '<table:table-row table:number-rows-repeated="1048000"/><text:p>x</text:p>',
    ],
)
def test_an_opendocument_sheet_with_merged_or_far_cells_is_refused(save, row):
    with pytest.raises(compare.InputError, match="merged or stray far cells"):
        open_table(save(zipped(**{"mimetype": "", "content.xml": row})))


def test_a_formula_counts_only_once_it_is_calculated(save):
    workbook(data=[["y"], [1], ["=A2"], [0]])
    no_value, zero = "</f><v ?/>|</f><v></v>", "</f><v>0</v>"  # as openpyxl and XlsxWriter leave it
    for content in (edited_workbook("^", ""), edited_workbook(no_value, zero)):
        with pytest.raises(compare.InputError, match="uncalculated formulas"):
            open_table(save(content))
    calculated = edited_workbook(
        f'{no_value}| fullCalcOnLoad="1"', lambda m: "</f><v>1</v>" if "<" in m[0] else ""
    )
    assert counts(save(calculated)) == (2, 3)


def test_a_spreadsheets_error_is_no_missing_value():
    workbook(data=[["y"], [1], ["#DIV/0!"], [0], [1]])
    with pytest.raises(compare.InputError, match=r"line 3.*#DIV/0!"):
        compare.describe("book.xlsx")


@pytest.mark.parametrize("separator", ["\t", " ", ","])
def test_unquoted_row_names_may_be_ids_beside_an_unnamed_last_column(save, separator):
    path = save("subject,y\n1,0,1\n2,0,1\n3,1,1\n".replace(",", separator))
    with pytest.raises(compare.InputError, match=r"a name fewer.*--header 1"):
        open_table(path)
    assert cells(path, ["rownames", "y"], header=1) == {"rownames": list("123"), "y": list("111")}


def test_a_comment_that_names_too_few_columns_is_no_header(save):
    assert open_table(save("# y x\n1 0 0.5\n0 1 0.7\n")).names == ["column1", "column2", "column3"]


def test_a_lone_column_may_have_a_title(save):
    assert counts(save("Coin flips on Monday\nheads\n1\n0\n1\n")) == (2, 3)
    with pytest.raises(compare.InputError, match="line 1 or 2 may be the header"):
        open_table(save("won\nmaybe\n1\n0\n1\n"))


@pytest.mark.parametrize(
    "spelled", [["1.234,5", "-,5"], ["1 234,5", "\u22120,5"], ["1,234.5", "-.5"]]
)
def test_a_column_shows_what_its_marks_mean(spelled):
    assert values.numbers(open_table({"x": spelled}).load(["x"])["x"]).tolist() == [1234.5, -0.5]


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_rows_have_a_limit(save, monkeypatch, form):
    monkeypatch.setattr(limits, "ROWS", 2)
    with pytest.raises(compare.InputError, match="rows or more"):
        cells(save(CSV if form == "csv" else FRAME.to_parquet()))


def test_stata_labels_are_levels_unless_only_some_values_have_one():
    frame = pd.DataFrame({"y": [1, 0, 1], "arm": [2, 1, 2], "age": [30, 99, 40]})
    labels = {"arm": {1: "placebo", 2: "drug"}, "age": {99: "refused"}}
    frame.to_stata("trial.dta", write_index=False, value_labels=labels)
    assert compare.describe("trial.dta", predictors="arm").columns["arm"].endswith("placebo")
    with pytest.raises(compare.InputError, match="holds 'refused'"):
        compare.describe("trial.dta", predictors="age")


@pytest.mark.parametrize("form", ["csv", "columns", "records", "parquet", "dict", "list"])
def test_long_ids_stay_exact_beside_a_missing_one(save, form):
    ids = [2**62 + 1, 2**62 + 2, None]
    frame = pd.DataFrame({"y": [1, 0, 1], "g": pd.array(ids)})
    records = [{"g": each} for each in ids]
    data = {
        "csv": lambda: save(frame.to_csv(index=False)),
        "columns": lambda: save(json.dumps({"g": ids})),
        "records": lambda: save(json.dumps(records)),
        "parquet": lambda: save(frame.to_parquet()),
        "dict": lambda: {"g": ids},
        "list": lambda: records,
    }[form]()
    assert cells(data, ["g"]) == {"g": [str(ids[0]), str(ids[1]), ""]}


def test_ids_that_were_rounded_are_refused_as_levels(save):
    workbook(data=[["g"], [2**62 + 1], [2**62 + 2]])
    for data in ("book.xlsx", save("g\n1.23457E+11\n"), {"g": np.array([2.0**62])}):
        with pytest.raises(compare.InputError, match="lost its last digits"):
            values.levels(open_table(data).load(["g"])["g"])
    assert cells({"g": np.array([123456789012345.0])}, ["g"]) == {"g": ["123456789012345"]}


def test_control_characters_are_spelled_out():
    labels = ["a\0b", "a\0c", "\x1b[31m", "two\nlines"]
    assert cells({"g\7": labels}, [r"g\x07"]) == {
        r"g\x07": [r"a\x00b", r"a\x00c", r"\x1b[31m", "two lines"]
    }


def test_a_format_that_is_read_whole_has_a_limit(save, monkeypatch):
    monkeypatch.setattr(formats, "WHOLE_BYTES", 100)
    with pytest.raises(compare.InputError, match="limit"):
        open_table(save(gzip.compress(json.dumps({"y": [1, 0] * 50}).encode())))


def test_one_row(save):
    assert counts(save("k,n\n7,10\n"), outcome="k", trials="n") == (7, 10)


def test_stan_json_has_matrices_and_scalars(save):
    path = save(json.dumps({"k": 3, "N": 10, "y": [1, 0], "X": [[1, 2], [3, 4]]}), "data.json")
    assert cells(path, ["X1", "X2"]) == {"X1": ["1", "3"], "X2": ["2", "4"]}
    assert open_table(path).matrices == {"X": ["X1", "X2"]}
    assert counts(path, outcome="y") == (1, 2)
    assert counts(path, outcome="k", trials="N") == (3, 10)


@pytest.mark.parametrize("newline", ["\n", "\r"])
def test_conllu_counts_pronouns_by_form(save, newline):
    words = [("You", "nsubj"), ("saw", "root"), ("it", "obj"), ("her", "nmod:poss"), ("I", "conj")]
    lines = [f"{i}\t{w}\t_\t_\t_\t_\t0\t{rel}\t_\t_\n" for i, (w, rel) in enumerate(words, 1)]
    content = "# newdoc id = email-1\n" + "".join(lines) + "\n"
    path = save(content.replace("\n", newline), "tiny.conllu")
    assert cells(path, ["accusative", "genre"]) == {
        "accusative": ["0", "1", "1", "0"],
        "genre": ["email"] * 4,
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("y,x\n", "a header but no rows"),
        (CSV + "Source: the lab\n", "line 5, has 1 cell"),
        ("y x z\n1 2 3\n0 4\n1 5 6\n", "line 3, has 2 cell"),
        ('y,note\n1,a\n1,"b\n0,c\n0,d\n', "line 3, opens a quote"),
        ("y,note\n" + "1,a\n" * 300_000 + '1,"b\n0,c\n', "line 300002, opens a quote"),
        ('y,note\n1,"\n0,"\n1,a\n', "line 2, opens a quote"),
        ("y,x\n1,2\n0,3,4\n1,5\n0,6\n", "line 3, has 3 cell"),
        ("id,y,x\n1,0,1,a\n2,1,1,b\n", "a name fewer"),
        ("k n site\n3 10 New York\n4 12 Los Angeles\n", "a name fewer"),
        ("x,y\n5,1\n#6,0\n7,1\n", "line 3, may be a comment or a row"),
        ("y\n1\n#DIV/0!\n0\n1\n", "line 3.*#DIV/0!"),
        ("1," * 100_000 + "0\n", "over 100,000 columns"),
        ('{"y": [1, 0, 1], "a": [0, 1], "b": [2, 3]}', "add N"),
        ('{"N": 2, "y": [1, 0], "X": [[1], [2]], "X1": [3, 4]}', "beside the matrix X"),
        (zipped(a=CSV, b=CSV), "zip archive of 'a', 'b'"),
        (gzip.compress(b"X\n\0\0\0\3\0\4\3\1"), "an R data file"),
        (lzma.compress(b"RDX3\nX\n\0\0\0\3"), "an R data file"),
        (b"$FL2@(#) IBM SPSS STATISTICS\0", "an SPSS file"),
        ("y,y\n1,0\n0,1\n", "2 columns called 'y'"),
        ("1 0 1 1 0 1\n", "side by side"),
        ("N <- 3\ny <- c(0,1,0)\n", "R dump"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0", "not a table"),
        (gzip.compress(b"y\n1\n0\n" * 999)[:-20], "cannot read"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line(save, content, message):
    with pytest.raises(compare.InputError, match=message) as caught:
        compare.describe(save(content))
    assert "\n" not in str(caught.value)


def test_a_missing_file(tmp_path):
    with pytest.raises(compare.InputError, match="No such file"):
        compare.describe(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    "data",
    [
        [1, 0, 1],
        ["yes", None, "No", "YES"],
        np.array([True, False, True]),
        np.array([1, np.nan, 0, 1]),
        np.array([1, 0, 1], np.float16),
        np.ma.array([1, 0, 1, 1], mask=[0, 0, 0, 1]),
        pd.Series([1, None, 0, 1], dtype="Int64"),
        pd.Series([True, None, False, True], dtype="boolean"),
        pd.Series(["yes", "no", "yes"], dtype="category"),
        {"N": 3, "y": np.array([1, 0, 1])},
        FRAME.set_index("site"),
    ],
)
def test_python_objects(data):
    assert counts(data) == (2, 3)


def test_a_frame_offers_its_index_bins_and_dates():
    frame = FRAME.assign(bin=pd.cut(FRAME.dose, [0, 3, 5]), day=pd.date_range("2020", periods=3))
    assert cells(frame.set_index("site"), ["site", "bin", "day"]) == {
        "site": CLEAN["site"],
        "bin": ["(0, 3]", "(0, 3]", "(3, 5]"],
        "day": ["2020-01-01", "2020-01-02", "2020-01-03"],
    }


@pytest.mark.parametrize("data", [5, [], {"y": [1, 0], "x": [1]}, np.zeros((2, 2, 2))])
def test_objects_that_are_no_table(data):
    with pytest.raises(compare.InputError, match="the data"):
        compare.describe(data)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    rows=st.lists(st.tuples(st.booleans(), st.sampled_from("abc")), min_size=1, max_size=12),
    words=st.sampled_from([("0", "1"), ("0.0", "1.0"), ("FALSE", "True"), ("no", "YES")]),
    separator=st.sampled_from([",", ", ", ";", "\t", "|", " ", "   "]),
    quote=st.sampled_from(["", '"']),
    newline=st.sampled_from(["\n", "\r\n"]),
    order=st.sampled_from([1, -1]),
)
def test_any_separator_order_and_spelling_gives_the_same_counts(
    tmp_path_factory, rows, words, separator, quote, newline, order
):
    lines = [("won", "team"), *((words[won], team) for won, team in rows)]
    content = "".join(
        separator.join(quote + cell + quote for cell in line[::order]) + newline for line in lines
    )
    path = tmp_path_factory.getbasetemp() / "spelled.txt"
    path.write_bytes(content.encode())
    summary = compare.describe(path, group="team")
    assert (summary.successes, summary.trials) == (sum(won for won, _ in rows), len(rows))
    assert summary.groups == len({team for _, team in rows})


@settings(max_examples=60)
@given(
    notes=st.lists(st.text('ab,;" \n\u00e9', max_size=6), min_size=12, max_size=40),
    separator=st.sampled_from(",;\t"),
    block=st.integers(100, 300),
)
def test_any_cells_in_any_blocks_are_read_as_written(notes, separator, block):
    frame = pd.DataFrame({"id": range(len(notes)), "note": notes, "y": 1})
    frame.to_csv("notes.csv", sep=separator, index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK", block)
        read = cells("notes.csv", ["id", "note", "y"])
    assert (read["id"], set(read["y"])) == (frame.id.astype(str).tolist(), {"1"})
    assert ["".join(n.split()) for n in read["note"]] == ["".join(n.split()) for n in notes]
