"""The commands for all three tasks, with test tables, weights and groups."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deap_logpoly as lp

from ..evidence.cases import fitted, table
from ..tables import verdict_of
from ..test_start_up import MODEL, ROWS, imported

FIT = (
    "fit",
    "t.csv",
    "--target=Status",
    "--generations=1",
    "--max-terms=3",
    "--folds=0",
    "--out=out",
)
DESIGN = ("--weights=Weight", "--groups=Person")


def write(path, kind, seed=0):
    X, y = table(kind, 240, seed)
    design = {"Weight": 1 + X.index % 3, "Person": [f"{seed}-{row // 4}" for row in X.index]}
    X.assign(Status=y, **design).to_csv(path, index=False)
    return pd.read_csv(path)


def judged(model, rows, **options):
    design = {"sample_weight": rows["Weight"], "groups": rows["Person"]}
    return lp.validate(model, rows, rows["Status"], **design, **options)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["binary", "multiclass", "regression"])
def test_fit_and_validate(command, kind, figures):
    _, later = write("t.csv", kind), write("later.csv", kind, seed=1)
    code, out, _ = command(
        *FIT, *DESIGN, "--folds=2", "--refit-share=0.3", "--test=later.csv", "--verbose"
    )
    model, report = lp.load("out/model.json"), Path("out/report.html").read_text()
    assert (code, type(model)) == (0, type(fitted(kind).model_))
    expected = judged(model, later, by="Home")
    assert expected.tables()["Performance"].to_string() in out
    assert all(part in out for part in ("On the held-out rows", "18 groups"))
    for text in (" ".join(out[: out.index("<- chosen")].split()), report[: report.index("<pre>")]):
        assert text.count("with a tuned penalty") == 3
    assert all(part in report for part in ("Cross-validated", "on later.csv", "on the held-out"))

    validate = ("validate", "out/model.json", "later.csv", "--target=status", "--by=Home")
    code, out, _ = command(*validate, *DESIGN, "--out=new")
    assert (code, out) == (0, expected.summary().replace("the new rows", "later.csv") + "\n")
    assert Path("new/validation.html").read_text().count("<img") == 3


@pytest.mark.slow
@pytest.mark.parametrize("options", ["--no-cv", "--refit-share=0.3"])
def test_a_test_table_gives_the_one_verdict_on_a_linear_model(command, options):
    for seed, path in enumerate(["t.csv", "later.csv"]):
        rng = np.random.default_rng(seed)
        rows = pd.DataFrame(rng.normal(size=(300, 3)), columns=["a", "b", "c"])
        rows.assign(Status=2 * rows["a"] + rng.normal(size=300)).to_csv(path, index=False)
    fit, verdict = (*FIT, "--folds=2", "--generations=0"), "(?:A linear model|The formula wins)"
    assert "A linear model does as well as any" in command(*fit, "--no-cv")[1]
    (own,) = verdict_of(lp.load("out/model.json"))

    out = command(*fit, options, "--test=later.csv")[1]
    for text in (" ".join(out.split()), Path("out/report.html").read_text()):
        assert len(re.findall(verdict, text)) == 1
        assert re.search(f"On later.csv: {verdict}", text)
    assert [*verdict_of(lp.load("out/model.json"))] == [own]


@pytest.mark.slow
def test_weights_and_groups_reach_the_search_the_threshold_and_the_folds(command):
    rows = write("t.csv", "binary")
    out = command(*FIT, *DESIGN, "--ignore=person", "--folds=2", "--sensitivity=0.8", "--verbose")[
        1
    ]
    X, y, weights = rows.iloc[:, :5], rows["Status"], rows["Weight"]
    search = lp.LogisticPolynomialClassifier(generations=1, max_terms=3, folds=2, random_state=0)
    search.fit(X, y, weights, rows["Person"])
    expected = search.model_.with_threshold(X, y, weights, sensitivity=0.8)
    assert lp.load("out/model.json").to_text() == expected.to_text()
    assert "Weight" not in Path("out/model.json").read_text()
    design = {"groups": rows["Person"], "sample_weight": weights, "threshold": {"sensitivity": 0.8}}
    folds = lp.cross_validate_search(search, X, y, cv=2, **design)
    assert folds.summary().round(3).to_string() in out
    assert " ".join(out.split()).count(folds.verdict()) == 1


def test_the_held_out_share_splits_no_group_but_a_test_table_may(command):
    write("t.csv", "binary")
    out = command(*FIT, *DESIGN, "--no-cv", "--refit-share=0.3", "--test=t.csv")[1]
    assert "On the held-out rows: Groups" not in out
    assert "On t.csv: Groups that also have training rows" in out
    assert "favour the model: 42." in out
    assert "they take the 18 groups" in Path("out/report.html").read_text()


def test_the_flags_for_shapes_and_codes(command):
    rows = write("t.csv", "regression")
    rows.loc[:39, "Age"], rows.loc[40:79, "Income"] = -7, -8
    rows["Status"] += 90 * (rows["Age"] == -7) - 90 * (rows["Income"] == -8)
    rows.to_csv("t.csv", index=False)
    flags = ("--special=-7", "--special", "Income=-8", "--decreasing=Age", "--no-bends", "--no-cv")
    assert command(*FIT, *flags, "--max-terms=8", "--require=Home")[0] == 0
    model = lp.load("out/model.json")
    assert {"[Age = -7]", "[Income = -8]"} <= set(model.terms)
    assert sum(term.startswith("[Home =") for term in model.terms) >= 2
    assert "max(" not in "".join(model.terms)
    assert np.all(model.predict(rows.assign(Age=60)) <= model.predict(rows.assign(Age=30)))


@pytest.mark.parametrize(
    ("kind", "arguments", "cause"),
    [
        ("regression", "--sensitivity=0", "--sensitivity has no meaning"),
        ("regression", "--costs 1 2", "--costs has no meaning"),
        ("regression", "--balanced", "--balanced has no meaning"),
        ("regression", "--positive=1", "--positive has no meaning"),
        ("regression", "--task=multiclass", "--task regression"),
        ("multiclass", "--rule=equal_error", "--rule has no meaning"),
        ("multiclass", "--increasing=Age", "--increasing has no meaning"),
        ("multiclass", "--task=regression", "should hold numbers"),
        ("binary", "--target=Weight", "--task multiclass or --task regression"),
        ("binary", "--increasing=Age --decreasing=Age", "'Age' cannot be both"),
        ("binary", "--weights=Income", "'Income' of t.csv has a missing or negative weight"),
        ("binary", "--weights=status", "different columns"),
        ("binary", "--groups=Home", "needs a group"),
        ("binary", "--groups=Records --folds=5", "2 groups are too few"),
        ("binary", "--test=absent.csv", "absent.csv does not exist"),
    ],
)
def test_bad_options_are_refused_before_the_search(command, monkeypatch, kind, arguments, cause):
    monkeypatch.delattr("deap_logpoly.estimators._estimators.search_and_choose")
    write("t.csv", kind)
    code, _, err = command(*FIT, *arguments.split())
    assert (code, cause in err) == (1, True), err


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rows: rows.drop(columns="Noise"), "no column 'Noise'"),
        (lambda rows: rows.drop(columns="Status"), "no column 'Status'"),
        (lambda rows: rows.assign(Age="old"), "'Age' should hold numbers"),
        (lambda rows: rows.replace("bad", "worse"), "not one of the classes"),
        (lambda rows: rows.assign(Status="bad"), "only one class"),
    ],
)
def test_a_bad_test_table_is_refused_before_the_search(command, monkeypatch, spoil, cause):
    monkeypatch.delattr("deap_logpoly.estimators._estimators.search_and_choose")
    spoil(write("t.csv", "binary")).to_csv("later.csv", index=False)
    code, _, err = command(*FIT, "--test=later.csv")
    assert (code, "--test later.csv: " in err, cause in err) == (1, True, True), err


@pytest.mark.slow
def test_users_text_stays_text_in_the_validation_page(command, figures):
    rows = write("t.csv", "multiclass").replace({"top": "<script>$\\x{$", "rent": "<script>"})
    rows.rename(columns={"Home": "<script>"}).to_csv("t.csv", index=False)
    assert command(*FIT, "--no-cv")[0] == 0
    assert command("validate", "out/model.json", *FIT[1:3], "--by=<script>", "--out=out")[0] == 0
    for page in map(Path.read_text, Path("out").glob("*.html")):
        assert "&lt;script&gt;" in page
        assert "<script" not in page


@pytest.mark.slow
def test_validate_takes_a_stored_model_and_loads_no_search(tmp_path):
    rows = pd.read_csv(ROWS)
    rows.assign(y=lp.load(MODEL).classes * (len(rows) // 2)).to_csv(tmp_path / "t.csv", index=False)
    arguments = ("validate", MODEL, tmp_path / "t.csv", "--target=y", "--out", tmp_path)
    assert imported("-m", "deap_logpoly", *arguments) & {"deap", "sklearn"} == set()
    assert (tmp_path / "validation.html").exists()


def test_validate_takes_several_columns_and_fits_a_terminal(command):
    fitted("binary").model_.save("model.json")
    rows = write("t.csv", "binary", seed=1)
    out = command("validate", "model.json", *FIT[1:3], "--by=Home", "--by=Records")[1]
    for level, count in {
        "Home = rent": sum(rows["Home"] == "rent"),
        "Records = True": sum(rows["Records"]),
    }.items():
        first, _ = (line for line in out.splitlines() if line.startswith(level))
        assert int(first.split()[3]) == count
    assert max(map(len, out.splitlines())) <= 100
    assert "\\\n" not in out


@pytest.mark.parametrize(
    ("events", "notice"), [(3, "cross-validation has only 3 folds"), (1, "is no cross-validation")]
)
def test_a_table_too_small_for_the_usual_folds_gets_a_notice(command, events, notice):
    write("t.csv", "binary")[:30].assign(Status=np.arange(30) < events).to_csv("t.csv", index=False)
    code, _, err = command(*FIT, "--folds=1", "--max-terms=1", "--generations=0")
    assert (code, notice in err) == (0, True), err
    assert command(*FIT, "--folds=5")[0] == 1


@pytest.mark.parametrize("levels", [["I", "II", "III", "IV"], ["04", "3", "2.5", "1"]])
def test_an_ordered_column_is_read_from_both_files(command, levels):
    for seed, path in enumerate(["t.csv", "later.csv"]):
        rng = np.random.default_rng(seed)
        stage = rng.integers(0, 4, 200)
        y = 5.0 * (stage >= 2) + rng.normal(size=200)
        table = {"stage": np.array(levels)[stage], "x": rng.normal(size=200), "Status": y}
        pd.DataFrame(table).to_csv(path, index=False)
    options = "--no-cv", "--max-terms=1", "--test=later.csv", f"--ordered=Stage={','.join(levels)}"
    code, out, err = command(*FIT, *options, "--verbose")
    assert code == 0, err
    assert lp.load("out/model.json").terms[0].replace('"', "") == f"[stage >= {levels[2]}]"
    assert "On later.csv: 200 rows" in out
    assert "There is no" not in err


def test_the_row_names_of_r_are_left_out(command):
    rows = write("t.csv", "binary")
    rows.insert(0, "rownames", rows.index + 1)
    rows.to_csv("t.csv", index=False)
    assert "'rownames' looks like an identifier" in command(*FIT, "--no-cv")[1]


@pytest.mark.parametrize("kind", ["binary", "multiclass", "regression"])
def test_every_command_takes_the_constant_model(command, kind):
    rows = write("t.csv", kind)[["Status"]].sort_values("Status")
    rows.assign(x=np.arange(240) % 40 * 17 % 40).to_csv("t.csv", index=False)
    code, out, err = command(*FIT, "--folds=2", "--generations=0", "--test=t.csv")
    (verdict,) = verdict_of(lp.load("out/model.json"))
    assert (code, "There is no" in err) == (0, False), err
    assert "How well it does\n- No formula beats the constant" in out
    assert verdict in html.unescape(Path("out/report.html").read_text().partition("<pre>")[0])
    assert command("validate", "out/model.json", *FIT[1:3], "--out=out")[0] == 0
    scored = command("predict", "out/model.json", "t.csv", "--reasons=1", "--details")[1]
    assert all(line.endswith(",,") for line in scored.splitlines()[1:])
