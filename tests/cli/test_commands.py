import io
import re
import signal
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest

import deap_logpoly as lp
from deap_logpoly.expression import IsMissing
from deap_logpoly.model import record_of, statistics_text

from ..export.models import model_of
from ..tables import model_with

FIT = (
    "fit",
    "t.csv",
    "--target=Status",
    "--generations=2",
    "--max-terms=4",
    "--folds=0",
    "--out=out",
)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.*")}


@pytest.mark.slow
def test_the_demo_shows_a_formula_of_named_columns_and_its_evidence(command):
    code, out, err = command("demo", "--seed=1")
    assert code == 0
    assert all(
        part in out for part in ("logistic regression", "P(tumour = malignant)", "odds ratio")
    )
    assert any(column in out for column in ("radius", "area", "perimeter", "concave_points"))
    assert float(re.search(r"AUC\s([\d.]+)\sagainst", out)[1]) > 0.95
    assert len(out.splitlines()) <= 40
    assert "gen" in err


@pytest.mark.slow
def test_fit_export_and_predict(command, table):
    table.assign(ID=table.index + 500).to_csv("t.csv", index=False)
    code, out, _ = command(
        *FIT, "--folds=2", "--positive=bad", "--sensitivity=0.9", "--refit-share=0.2", "--verbose"
    )
    model, front = lp.LogisticPolynomial.load("out/model.json"), pd.read_csv("out/front.csv")
    assert code == 0
    assert statistics_text(record_of(model)) in out
    assert "Rows 160," in out
    assert "held-out AUC" in out
    assert front["held_out_auc"].tolist() == pytest.approx(
        [*map(record_of(model).resampling.score, front["terms"])]
    )
    assert front.loc[front["chosen"], "terms"].tolist() == [model.n_terms]
    report = Path("out/report.html").read_text()
    assert all(part in report for part in ("Cross-validated AUC", "untouched rows", "identifier"))

    for form in ("text", "latex", "sql", "python"):
        assert (
            command("export", "out/model.json", "--format", form)[1].strip()
            == getattr(model, f"to_{form}")().strip()
        )
    Path("two.json").write_text(
        command("export", "out/front.json", "--terms=2", "--format=json")[1]
    )
    assert lp.LogisticPolynomial.load("two.json").n_terms == 2
    assert "1, 2, 3, 4" in command("export", "out/front.json")[2]

    scored = pd.read_csv(io.StringIO(command("predict", "out/model.json", "t.csv", "--keep=ID")[1]))
    assert scored["ID"].tolist() == list(range(500, 700))
    assert scored["prediction"].tolist() == model.predict(table).tolist()


def test_predict_keeps_the_order_across_chunks_and_prints_all_or_nothing(
    command, table, loan_classifier, monkeypatch
):
    monkeypatch.setattr("deap_logpoly.tables.files._delimited._BLOCK", 500)
    loan_classifier.model_.save("model.json")
    table.to_csv("t.csv", index=False)
    scored = pd.read_csv(io.StringIO(command("predict", "model.json", "t.csv")[1]))
    assert scored["probability"].to_numpy() == pytest.approx(
        loan_classifier.model_.predict_proba(table)[:, 1]
    )
    with Path("t.csv").open("a") as file:
        file.write("old,1,rent,True,0,bad\n")
    assert command("predict", "model.json", "t.csv")[:2] == (1, "")


@pytest.mark.slow
def test_users_text_stays_text_in_the_report_and_the_csv(command, table, figures):
    name = "=<script>$\\x{$</script>"
    table = table.rename(columns={"Home": name}).replace({"rent": "<img src=x>", "bad": "=1+1"})
    table.to_csv("t.csv", index=False)
    assert command(*FIT, "--no-cv", "--require", f"{name}=<img src=x>")[0] == 0
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(
        (tag, dict(attributes).get("src", "data:"))
    )
    parser.feed(Path("out/report.html").read_text())
    assert all(tag != "script" and source.startswith("data:") for tag, source in tags)
    assert pd.read_csv("out/front.csv")["formula"].str.startswith("logit").all()
    scored = pd.read_csv(
        io.StringIO(command("predict", "out/model.json", "t.csv", "--keep", name)[1])
    )
    assert (scored.columns[0], set(scored["prediction"])) == (f"'{name}", {"good", "'=1+1"})


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("--positive=worse", "not one of the classes"),
        ("--folds=150", "--no-cv"),
        ("--sensitivity=90", "between 0 and 1"),
        ("--out=t.csv/out", "Cannot write"),
        ("--ignore=Wage", "no column 'Wage'"),
        ("--max-terms=0", "max_terms"),
    ],
)
def test_bad_arguments_are_refused_before_the_search(command, table, monkeypatch, argument, cause):
    monkeypatch.delattr("deap_logpoly.estimators._estimators.search_and_choose")
    table.to_csv("t.csv", index=False)
    code, _, err = command(*FIT, argument)
    assert code == 1
    assert cause in err


def test_ctrl_c_keeps_the_front_and_the_earlier_output(command, table, monkeypatch, request):
    # A shell starts a background job with SIGINT ignored, and Python then sets no handler.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    table.to_csv("t.csv", index=False)
    command(*FIT, "--no-cv")
    before = contents("out")
    monkeypatch.setattr(
        "deap_logpoly.evolution._toolbox.selNichedPareto",
        lambda *_, **__: signal.raise_signal(signal.SIGINT),
    )
    assert command(*FIT)[0] == 130
    assert contents("out") == before
    assert lp.LogisticPolynomial.load("out/interrupted/model.json").training_auc > 0.6


def test_predict_reports_what_the_model_had_to_do_without(command, table):
    X, y = table.iloc[:, :-1], table["Status"]
    model_with(X, y, ["Income", "Home=rent"]).save("model.json")
    rows = "30,,castle,True,0\n31,5,Parents,False,0\n32,5,rent.,False,0\n"
    Path("t.csv").write_text(f"Age,Income,Home,Records,Noise\n{rows}")
    assert command("predict", "model.json", "t.csv")[2].splitlines()[:2] == [
        "Column 'Income': missing cells were filled: 1.",
        "Column 'Home': cells with an unseen level, such as 'castle': 2.",
    ]


def test_the_sheet_can_be_named(command, table):
    with pd.ExcelWriter("t.xlsx") as workbook:
        table[:120].to_excel(workbook, sheet_name="North", index=False)
        table[120:].to_excel(workbook, sheet_name="South", index=False)
    fit = ("fit", "t.xlsx", *FIT[2:], "--no-cv")
    assert "--sheet" in command(*fit)[2]
    assert "Rows 80," in command(*fit, "--sheet=South", "--verbose")[1]


def test_the_separator_can_be_named(command, table):
    table.to_csv("t.csv", index=False, sep="|")
    assert "Rows 200," in command(*FIT, "--no-cv", "--separator=bar", "--verbose")[1]
    assert command(*FIT, "--no-cv", "--separator=comma")[0] == 1


def test_a_checkpoint_is_resumed_and_tied_to_its_search(command, table):
    table.to_csv("t.csv", index=False)
    whole = command(*FIT, "--no-cv")[1]
    command(*FIT, "--no-cv", "--checkpoint=run.json", "--generations=1")
    assert command(*FIT, "--no-cv", "--checkpoint=run.json")[1] == whole
    assert "differs in max_degree" in command(*FIT, "--checkpoint=run.json", "--max-degree=1")[2]


@pytest.mark.parametrize("with_term", ["none", "treated"])
def test_blank_text_cells_are_counted_and_score_as_the_commonest_level(command, table, with_term):
    X = pd.DataFrame({"edema": ["none"] * 7 + ["treated"] * 2 + ["resistant"]}).loc[
        table.index % 10
    ]
    model_with(X, table["Status"].to_numpy(), [f"edema={with_term}"]).save("model.json")
    Path("t.csv").write_text("id,edema\n1,\n2,NA\n3,none\n")
    _, out, err = command("predict", "model.json", "t.csv")
    assert len(set(out.split()[1:])) == 1
    assert "'edema': missing cells were scored as the commonest level, 'none': 2." in err


def test_reasons_come_with_details_and_from_the_export(command, table):
    model = model_with(table.iloc[:, :-1], table["Status"], ["Income", "Home=rent"])
    model.save("model.json")
    table.to_csv("t.csv", index=False)
    out = command("predict", "model.json", "t.csv", "--reasons=2", "--details")[1]
    scored = pd.read_csv(io.StringIO(out), keep_default_na=False).iloc[:, 2:-1]
    assert scored.to_dict() == model.explain(table, reasons=2, details=True).to_dict()
    out = command("export", "model.json", "--format=sql", "--table=t", "--reasons=2")[1]
    assert out == model.to_sql(table="t", reasons=2) + "\n"


def test_predict_says_when_a_reason_is_only_a_missing_cell(command, table):
    model_of([IsMissing("Income", is_text=False)], [(0,)], [[-1, 2]], ("good", "bad")).save(
        "model.json"
    )
    table.to_csv("t.csv", index=False)
    predict = ("predict", "model.json", "t.csv", "--reasons=2")
    notice = f"only because its cell is missing: {table['Income'].isna().sum()}."
    assert notice in command(*predict)[2]
    _, out, err = command(*predict, "--details")
    assert (notice in err, out.count("Income,missing;")) == (False, table["Income"].isna().sum())
