"""The commands for all three tasks, with test tables, weights and groups."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deap_logpoly as lp

from ..evidence.cases import fitted, table
from ..test_start_up import MODEL, ROWS, imported

FIT = ("fit", "t.csv", "--target=Status", "--generations=1", "--max-terms=3", "--out=out")
DESIGN = ("--weights=Weight", "--groups=Person")


def write(path, kind, seed=0):
    X, y = table(kind, 240, seed)
    design = {"Weight": 1 + X.index % 3, "Person": [f"{seed}-{row // 4}" for row in X.index]}
    X.assign(Status=y, **design).to_csv(path, index=False)
    return pd.read_csv(path)


def judged(model, rows, **options):
    design = {"sample_weight": rows["Weight"], "groups": rows["Person"]}
    return lp.validate(model, rows, rows["Status"], **design, **options)


@pytest.mark.parametrize("kind", ["binary", "multiclass", "regression"])
def test_fit_and_validate(command, kind):
    _, later = write("t.csv", kind), write("later.csv", kind, seed=1)
    code, out, _ = command(*FIT, *DESIGN, "--folds=2", "--refit-share=0.3", "--test=later.csv")
    model, report = lp.load("out/model.json"), Path("out/report.html").read_text()
    assert (code, type(model)) == (0, type(fitted(kind).model_))
    expected = judged(model, later, by="Home")
    assert expected.tables()["Performance"].to_string() in out
    assert all(part in out for part in ("On the held-out rows", "18 groups", "in training"))
    assert all(part in report for part in ("Cross-validated", "on later.csv", "on the held-out"))

    validate = ("validate", "out/model.json", "later.csv", "--target=status", "--by=Home")
    code, out, _ = command(*validate, *DESIGN, "--out=new")
    assert (code, out) == (0, expected.summary().replace("the new rows", "later.csv") + "\n")
    assert Path("new/validation.html").read_text().count("<img") == 3


def test_weights_and_groups_reach_the_search_the_threshold_and_the_folds(command):
    rows = write("t.csv", "binary")
    out = command(*FIT, *DESIGN, "--ignore=person", "--folds=3", "--sensitivity=0.8")[1]
    X, y, weights = rows.iloc[:, :5], rows["Status"], rows["Weight"]
    search = lp.LogisticPolynomialClassifier(generations=1, max_terms=3, random_state=0)
    expected = search.fit(X, y, weights).model_.with_threshold(X, y, weights, sensitivity=0.8)
    assert lp.load("out/model.json").to_text() == expected.to_text()
    assert "Weight" not in Path("out/model.json").read_text()
    design = {"groups": rows["Person"], "sample_weight": weights, "threshold": {"sensitivity": 0.8}}
    assert repr(lp.cross_validate_search(search, X, y, cv=3, **design)) in out


def test_the_held_out_share_splits_no_group_but_a_test_table_may(command):
    write("t.csv", "binary")
    out = command(*FIT, *DESIGN, "--no-cv", "--refit-share=0.3", "--test=t.csv")[1]
    assert out.count("Groups that also have training rows") == 1
    assert "flatters the model: 42." in out


def test_the_flags_for_shapes_and_codes(command, monkeypatch):
    monkeypatch.setattr("deap_logpoly.analysis.html_report", lambda *_, **__: "")  # For speed.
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
        ("binary", "--groups=Records", "2 groups are too few"),
        ("binary", "--test=absent.csv", "absent.csv does not exist"),
    ],
)
def test_bad_options_are_refused_before_the_search(command, monkeypatch, kind, arguments, cause):
    monkeypatch.delattr("deap_logpoly.estimators._estimator.evolve")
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
    monkeypatch.delattr("deap_logpoly.estimators._estimator.evolve")
    spoil(write("t.csv", "binary")).to_csv("later.csv", index=False)
    code, _, err = command(*FIT, "--test=later.csv")
    assert (code, "--test later.csv: " in err, cause in err) == (1, True, True), err


def test_users_text_stays_text_in_the_validation_page(command):
    rows = write("t.csv", "multiclass").replace({"top": "<script>$\\x{$", "rent": "<script>"})
    rows.rename(columns={"Home": "<script>"}).to_csv("t.csv", index=False)
    assert command(*FIT, "--no-cv")[0] == 0
    assert command("validate", "out/model.json", *FIT[1:3], "--by=<script>", "--out=out")[0] == 0
    for page in map(Path.read_text, Path("out").glob("*.html")):
        assert "&lt;script&gt;" in page
        assert "<script" not in page


def test_validate_takes_a_stored_model_and_loads_no_search(tmp_path):
    rows = pd.read_csv(ROWS)
    rows.assign(y=lp.load(MODEL).classes * (len(rows) // 2)).to_csv(tmp_path / "t.csv", index=False)
    arguments = ("validate", MODEL, tmp_path / "t.csv", "--target=y", "--out", tmp_path)
    assert imported("-m", "deap_logpoly", *arguments) & {"deap", "sklearn"} == set()
    assert (tmp_path / "validation.html").exists()
