"""Files as people save them give the clean file's result, or a message that names the cause."""

import errno
import io
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import deap_logpoly as lp
from deap_logpoly.cli._parser import make_parser
from deap_logpoly.cli._reading import file_options, read_rows
from deap_logpoly.expression import Number
from deap_logpoly.model import models_json

from ..export.models import model_of
from ..tables import loans, model_with


def text(table, **options):
    return table.to_csv(index=False, **options)


def with_sheets(table, path):
    with pd.ExcelWriter(path) as workbook:
        pd.DataFrame({"Notes": ["Made in March"]}).to_excel(workbook, sheet_name="About")
        table.to_excel(workbook, sheet_name="Loans", index=False, startrow=2, startcol=1)
        workbook.sheets["Loans"].cell(len(table) + 6, 2, "Source: bank")
        table[:50].to_excel(workbook, sheet_name="Old", index=False)
        workbook.sheets["Old"].sheet_state = "hidden"
        for cell in (" ", "#REF!", None):
            workbook.book.create_sheet().append([cell])


def with_merged_header(table, path):
    workbook = openpyxl.Workbook()
    groups, names = ["Person", None, "History", None, None, "Status"], list(table)[:-1]
    for row in (groups, names, *table.astype(object).where(table.notna(), None).to_numpy()):
        workbook.active.append(list(row))
    for cells in ("A1:B1", "C1:E1", "F1:F2"):
        workbook.active.merge_cells(cells)
    workbook.save(path)


def in_parts(table, path):
    """Write a folder as Spark does, with text that is not marked as text."""
    Path(path).mkdir()
    Path(path, "_SUCCESS").touch()
    table = table.assign(Home=table["Home"].str.encode("utf-8"))
    for start in (0, 120):
        table[start : start + 120].to_parquet(f"{path}/part-{start}.parquet", index=False)


SPELLINGS = {
    "bom": lambda t: "\ufeff" + text(t),
    "crlf": lambda t: text(t, lineterminator="\r\n"),
    "tabs": lambda t: text(t, sep="\t"),
    "decimal commas": lambda t: text(t, sep=";", decimal=","),
    "spaces": lambda t: text(t).replace(",", ", "),
    "empty rows": lambda t: text(t).replace("\n", "\n\n,,,,,\n", 3),
    "title": lambda t: "Loans by Status, Age and Home\nStatus\n\n" + text(t),
    "letter case": lambda t: text(t).replace("rent,", "RENT,", 5).replace("bad", "Bad", 3),
    "markers": lambda t: text(t, na_rep="NA"),
    "total": lambda t: text(t) + "Total,12345,,,,\n",
    "total and source": lambda t: text(t) + "Total,12345,,,,\n\nSource: bank,,,,,\n* rounded\n",
    "units": lambda t: text(t).replace("\n", "\nyears,EUR,,,-,\n", 1),
    "saved index": lambda t: t.set_axis(t.index % 150).to_csv(),
    "thousands": lambda t: text(
        t.assign(Income=t["Income"].map("{:,.2f}".format, na_action="ignore"))
    ),
}
UNSCORED = {"empty rows": [0, 2, 4], "total": [200], "total and source": [200, 201], "units": [0]}
"""The rows that are as long as the header, but hold no data."""
WRITERS = {
    name: ("t.csv", lambda t, path, spell=spell: Path(path).write_bytes(spell(t).encode()))
    for name, spell in SPELLINGS.items()
} | {
    "xlsx": ("t.XLSX", lambda t, path: (with_sheets(t, "t.xlsx"), Path("t.xlsx").rename(path))),
    "gzip": ("t.csv.gz", lambda t, path: t.to_csv(path, index=False)),
    "two header rows": ("t.xlsx", with_merged_header),
    "text named xls": ("t.xls", lambda t, path: t.to_csv(path, index=False, sep="\t")),
    "parquet": ("t.parquet", pd.DataFrame.to_parquet),
    "parquet parts": ("t", in_parts),
}


QUICK = ("--no-cv", "--folds=0", "--generations=0", "--max-terms=1", "--out=.")


@pytest.fixture(scope="module")
def clean_model():
    X, y = loans(rows=200)
    search = lp.LogisticPolynomialClassifier(generations=0, max_terms=4, folds=0, random_state=0)
    return search.fit(X.assign(Income=(X["Income"] * 20).round(2)), y).model_


@pytest.mark.parametrize("name", WRITERS)
def test_the_result_is_the_clean_tables(command, table, name, clean_model):
    table["Income"] = (table["Income"] * 20).round(2)
    path, write = WRITERS[name]
    write(table, path)
    assert command("fit", path, "--target=Status", *QUICK, "--max-terms=4")[0] == 0
    assert lp.LogisticPolynomial.load("model.json").to_text() == clean_model.to_text()
    scored = pd.read_csv(io.StringIO(command("predict", "model.json", path)[1]))
    assert scored.index[scored["prediction"].isna()].tolist() == UNSCORED.get(name, [])
    probabilities = scored["probability"].dropna().to_numpy()
    assert probabilities == pytest.approx(clean_model.predict_proba(table)[:, 1])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"x,y\n", "no rows"),
        (b"x,z\n1,a\n", "no column 'y'"),
        (b"x,x,y\n1,2,a\n", "More than one column is named 'x'"),
        (b"x,w,y\n1,1,a\n2,2,b\n3,b\n4,4,a\n", "line 4: 2 cells"),
        (b"x,y\n1,a\n2,b\noops,a\n", "'x' should hold numbers, but holds 'oops'"),
        (b"x;y\n1.234;a\n2.500;b\n", "--decimal"),
        (b'x,y\n1,a\n2,"b\n3,a\n', "line 3: unexpected end of data"),
        (b"x,y\n1,caf\xe9\n", "--encoding"),
        (b"x,y\n1,a\n2,a\n", "only one class"),
        (b"x,y\n1,a\nNorth,\n2,b\n3,a\n4,b\n", "'North' in row 3; in all, 1 cell"),
        (b'"x" "y"\n"1" 1 "a"\n"2" 2 "b"\n', "write.table"),
        (b"x y\n1 a\n2 b\n", "write.table"),
        (b'"x"\t"y"\n"1"\t1\t"a"\n"2"\t2\t"b"\n', "write.table"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_the_cause(command, content, cause):
    Path("t.csv").write_bytes(content)
    code, out, err = command("fit", "t.csv", "--target=y", "--no-cv", "--quiet")
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert cause in err
    assert not Path("logpoly-out").exists()


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.csv.gz"])
def test_a_file_of_the_wrong_kind_is_refused(command, name):
    Path(name).write_text("x,y\n1,a\n")
    assert "is not a readable" in command("fit", name, "--target=y")[2]


def test_a_file_past_the_limit_is_refused_unread(command, table):
    with Path("t.csv").open("w") as file:
        file.write(text(table))
        file.truncate(2**31 + 1)
    assert "limit of 2,048 MB" in command("fit", "t.csv", "--target=Status")[2]


def test_the_decimal_mark_can_be_named(command, loan_classifier):
    model = loan_classifier.model_
    model.save("model.json")
    Path("t.csv").write_text("Age;Income;Home;Records;Noise\n30;1.234;rent;TRUE;0\n")
    for mark, income in (("point", 1.234), ("comma", 1234)):
        out = command("predict", "model.json", "t.csv", "--decimal", mark)[1]
        expected = model.predict_proba([[30, income, "rent", True, 0]])[0, 1]
        assert float(out.split()[1].split(",")[0]) == expected


def test_a_data_row_that_names_the_target_is_not_the_header(command, table):
    table.replace({"bad": "Status"}).dropna().to_csv("t.csv")
    out = command("fit", "t.csv", "--target=Status", *QUICK, "--verbose")[1]
    assert f"Rows {len(table.dropna())}," in out


def test_a_missing_cell_in_a_one_column_file_keeps_its_row(command, table):
    model_with(table, table["Status"], ["Income"]).save("model.json")
    table[["Income"]].to_csv("t.csv", index=False)
    assert len(command("predict", "model.json", "t.csv")[1].splitlines()) == 1 + len(table)


def test_fit_and_its_model_honour_the_marks_for_a_missing_cell(command, table):
    table.loc[:3, "Status"] = None
    table.to_csv("clean.csv", index=False)
    table.to_csv("t.csv", index=False, na_rep="\\N")
    fit = ("--target=Status", *QUICK, "--max-terms=3", "--require=Income")
    marked = table["Income"].isna()
    refusal = command("fit", "t.csv", *fit)[2]
    assert f"in row {marked.argmax() + 2}; in all, {marked.sum()} cells" in refusal
    assert "--missing='\\N'" in refusal
    expected = command("fit", "clean.csv", *fit)[1], command("predict", "model.json", "clean.csv")
    assert command("fit", "t.csv", *fit, "--missing=\\N")[1] == expected[0]
    assert command("predict", "model.json", "t.csv") == expected[1]
    table.to_csv("t.csv", index=False, na_rep="-")
    assert command("predict", "model.json", "t.csv", "--missing=-") == expected[1]


def test_a_mark_does_not_take_away_one_of_two_classes(command, table):
    table.assign(Status=table["Status"].map({"bad": 1, "good": -1})).to_csv("t.csv", index=False)
    out = command("fit", "t.csv", "--target=Status", *QUICK, "--missing=-1", "--verbose")
    assert f"Rows {len(table)}," in out[1]


def test_reasons_and_kept_cells_stay_text(command, table):
    table = table.rename(columns={"Income": "=Income"}).assign(Note='a, "b"\nc')
    model = model_with(table, table["Status"], ["=Income", "Age"], forbidden_inputs=["Status"])
    model.save("model.json")
    table.to_csv("t.csv", index=False)
    out = command("predict", "model.json", "t.csv", "--reasons=2", "--keep=Note")[1]
    scored = pd.read_csv(io.StringIO(out), keep_default_na=False)
    parts = model.explain(table).iloc[:, 1:].rename(columns={"=Income": "'=Income"})
    assert list(scored) == ["Note", "probability", "prediction", "reason_1", "reason_2"]
    assert scored["reason_1"].tolist() == [
        r.idxmax() * int(r.max() > 0) for _, r in parts.iterrows()
    ]
    assert scored["Note"].tolist() == table["Note"].tolist()
    assert "--reasons must be" in command("predict", "model.json", "t.csv", "--reasons=0")[2]


def read_rows_for(model, path, extra_columns):
    target, *by = extra_columns
    arguments = make_parser().parse_args(["validate", "model.json", str(path), "--target", target])
    return read_rows(arguments, path, file_options(arguments, model), model.variables, (), by)


def test_rows_for_a_model_are_typed_with_their_extra_columns(table, tmp_path):
    model = model_with(table.drop(columns="Status"), table["Status"], ["Income", "Home=rent"])
    table.assign(Weight=0.5).to_csv(tmp_path / "t.csv", index=False, sep=";", decimal=",")
    X, extras, _ = read_rows_for(model, tmp_path / "t.csv", ["status", "Weight", "Home"])
    assert model.decision_function(X).tolist() == model.decision_function(table).tolist()
    assert extras["status"].tolist() == table["Status"].tolist()
    assert (extras["Weight"].sum(), extras["Home"].count()) == (100, table["Home"].count())


@pytest.fixture
def amounts():
    x = pd.Series(range(1001, 9000, 100)) / 1000
    return pd.DataFrame({"x": x, "y": (2 * x + x.index % 3 / 10).round(2)})


def test_an_ignored_column_has_no_say_in_the_decimal_mark(command, amounts):
    amounts.assign(opts=["1,2", "1,3"] * 40).drop(columns="y").assign(y=amounts["x"] > 5).to_csv(
        "t.csv", index=False
    )
    assert "--decimal point or" in command("fit", "t.csv", "--target=y", *QUICK)[2]
    assert command("fit", "t.csv", "--target=y", "--ignore=opts", *QUICK)[0] == 0
    scored = pd.read_csv(io.StringIO(command("predict", "model.json", "t.csv")[1]))
    assert scored["prediction"].tolist() == (amounts["x"] > 5).tolist()


def test_levels_that_look_like_numbers_are_scored_as_they_were_learnt(command, amounts):
    amounts.assign(x=["1,5", "2,5", "3+", "1,5"] * 20).to_csv("t.csv", index=False, sep=";")
    assert command("fit", "t.csv", "--target=y", "--require", "x=1,5", *QUICK)[0] == 0
    assert "unseen" not in command("predict", "model.json", "t.csv")[2]


def test_a_decimal_target_is_read_as_from_text(command, amounts):
    amounts.to_csv("t.csv", index=False)
    amounts.astype({"y": pd.ArrowDtype(pa.decimal128(12, 2))}).to_parquet("t.parquet")
    results = [command("fit", name, "--target=y", *QUICK)[:2] for name in ("t.csv", "t.parquet")]
    assert results[0] == results[1] == (0, results[0][1])


def test_a_code_in_a_narrow_float_survives_the_file(command):
    model_of([Number("m", 2.0, codes=(999999999.0,))], [(0,)], [[0, 1]], ()).save("model.json")
    rows = pd.DataFrame({"m": [999999999, 3], "zone": ["a", "b"]}).astype({"m": "float32"})
    rows.to_parquet("t", partition_cols=["zone"])
    out = command("predict", "model.json", "t", "--keep=zone")[1]
    assert out.split() == ["zone,prediction", "a,2", "b,3"]


def save_constant_model(columns):
    empty = models_json([model_of([], [], [[0.5]], ("good", "bad"))])
    stored = empty.replace('"columns": []', f'"columns": {json.dumps(columns)}', 1)
    assert stored != empty
    Path("model.json").write_text(stored)
    return lp.load("model.json")


@pytest.mark.parametrize("name", ["bom", "title", "xlsx", "parquet"])
def test_a_constant_model_scores_and_validates_every_row(command, table, name):
    path, write = WRITERS[name]
    write(table, path)
    model = save_constant_model(list(table)[:-1])
    assert len(command("predict", "model.json", path)[1].split()) == 1 + len(table)
    X, labels, _ = read_rows_for(model, Path(path), ["Status"])
    assert (X.shape, labels["Status"].tolist()) == ((200, 0), table["Status"].tolist())


def test_an_empty_line_in_a_file_of_one_column_keeps_its_place(command):
    model_of([Number("x", 0.0)], [(0,)], [[0, 1]], ()).save("model.json")
    Path("t.csv").write_text("x\n1\n\n3\n\n")
    assert command("predict", "model.json", "t.csv")[1].splitlines()[1:] == ["1", '""', "3"]


def test_a_command_names_its_flags_and_python_its_arguments(command, amounts):
    amounts.loc[:9, "x"] = -999
    amounts.to_csv("t.csv", index=False)
    assert "--special x=-999" in " ".join(command("fit", "t.csv", "--target=y", *QUICK)[1].split())
    notices = lp.make_regression_toolbox(amounts[["x"]], amounts["y"]).notices
    assert "special_values={'x': [-999]}" in " ".join(notices)


def test_a_full_disk_names_the_file_and_keeps_the_results(command, amounts, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    amounts.to_csv("t.csv", index=False)
    results = command(
        "fit", "t.csv", "--target=y", *QUICK, "--out=new", "--checkpoint=new/run.json"
    )
    assert Path("new/run.json").exists()
    monkeypatch.setattr("os.fsync", refuse)
    code, out, err = command("fit", "t.csv", "--target=y", *QUICK, "--out=full")
    assert (code, out) == (1, results[1])
    assert err.endswith("model.json: No space left on device\n")
    assert not list(Path("full").iterdir())


def test_a_constant_model_finds_a_header_with_gaps_by_its_training_columns(command):
    save_constant_model(["x"])
    Path("t.csv").write_text(",x\n0,1.5\n1,2.5\n")
    assert len(command("predict", "model.json", "t.csv")[1].split()) == 3
